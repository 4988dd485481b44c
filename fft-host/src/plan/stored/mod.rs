//! Plans as bytes: the format of a kernel database, and of each file of the tuning cache.
//!
//! After [`MAGIC`] come the format's version and the CRC-32 of the rest, as little-endian `u32`s. The rest is a list of
//! [`Record`]s in postcard's encoding.

mod record;
mod version_1;

use crate::error::{Error, Result};
pub(super) use record::{Printed, PrintedPass, Record, StoredChoices, fingerprint};
pub(super) use version_1::CACHE_SUFFIX as VERSION_1_CACHE_SUFFIX;
use version_1::OldRecord;

const MAGIC: &[u8] = b"fft-kernel plans";
const VERSION: u32 = 3;

pub(super) fn encode(records: &[Record]) -> Vec<u8> {
    let records = postcard::to_stdvec(records).expect("all lengths are known");
    [MAGIC, &VERSION.to_le_bytes(), &crc32fast::hash(&records).to_le_bytes(), &records].concat()
}

pub(super) fn decode(bytes: &[u8]) -> Result<Vec<Record>> {
    let damaged = || Error::invalid("it is damaged or cut short");
    let rest = bytes.strip_prefix(MAGIC).ok_or_else(|| Error::invalid("it does not start as fft-kernel's plans do"))?;
    let (version, rest) = rest.split_first_chunk().ok_or_else(damaged)?;
    let version = u32::from_le_bytes(*version);
    if !(1..=VERSION).contains(&version) {
        return Err(Error::invalid(format!(
            "its format has version {version}, and this release reads up to {VERSION}"
        )));
    }
    let intact =
        rest.split_first_chunk().filter(|(sum, records)| u32::from_le_bytes(**sum) == crc32fast::hash(records));
    let (_, records) = intact.ok_or_else(damaged)?;
    let decoded = match version {
        1 => postcard::from_bytes(records).map(|old: Vec<OldRecord>| old.into_iter().map(Record::from).collect()),
        _ => postcard::from_bytes(records),
    };
    let mut records: Vec<Record> = decoded.map_err(|_| damaged())?;
    records.iter_mut().for_each(mend_barriers);
    Ok(records)
}

/// In a plan of an earlier release, a cluster's block could write over shared memory that another was still reading.
fn mend_barriers(record: &mut Record) {
    const RACING: &str = "bar.sync 0;\nbarrier.cluster.arrive.relaxed";
    let code = &mut record.plan.code;
    for pass in [&mut code.setup, &mut code.run, &mut code.unaligned_run].into_iter().flatten() {
        pass.ptx = pass.ptx.replace(RACING, &fft_passes::print::cluster_arrival());
    }
}
