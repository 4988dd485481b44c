//! Stretches of a device's memory, known only by address and length.

use std::fmt::Display;
use std::ptr::{null_mut, slice_from_raw_parts_mut};

use crate::error::{Error, Result};

pub(crate) type Bytes = *mut [u8];

pub(crate) const NOTHING: Bytes = slice_from_raw_parts_mut(null_mut(), 0);

pub(crate) fn overlap(a: Bytes, b: Bytes) -> bool {
    a.addr().max(b.addr()) < (a.addr() + a.len()).min(b.addr() + b.len())
}

pub(crate) fn skipping(bytes: Bytes, count: usize) -> Bytes {
    slice_from_raw_parts_mut(bytes.cast::<u8>().wrapping_add(count), bytes.len() - count)
}

/// Refuses a caller's memory that is null or not aligned. An empty stretch may start anywhere.
pub(crate) fn check_start(name: impl Display, bytes: Bytes, align: usize) -> Result<()> {
    match bytes.addr() {
        _ if bytes.is_empty() => Ok(()),
        0 => Err(Error::invalid(format!("{name} is null"))),
        start if start.is_multiple_of(align) => Ok(()),
        _ => Err(Error::invalid(format!("{name} must start at a multiple of {align} bytes"))),
    }
}
