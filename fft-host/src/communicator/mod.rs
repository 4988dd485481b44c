//! The ranks that share a distributed plan.
//!
//! Each call starts and ends with an *agreement*, in which all ranks tell each other what they are doing, or how they have
//! failed. So a mistake of one rank is an error of all, and leaves them in step. Only a failure in between breaks the link.

mod mail;
mod ranks;

use std::fmt;
use std::sync::Arc;

use parking_lot::{Mutex, MutexGuard};

use crate::allocation::Allocation;
use crate::cuda::{GpuEvent, GpuStream, Message, Nccl};
use crate::device::Device;
use crate::error::{Error, ErrorKind, Result};
use mail::Mail;
pub use ranks::Ranks;

/// What each rank says in an agreement: whether it has failed, a checksum of its text, and the text's start.
const RECORD_BYTES: usize = 512;
const RECORD_HEAD: usize = 5;

/// One rank's end of the connections between several. [`Ranks`] makes one. Clones share it.
///
/// All ranks make the same calls in the same order, and each call returns once all have finished it.
#[derive(Clone)]
pub struct Communicator {
    device: Device,
    rank: usize,
    ranks: usize,
    state: Arc<Mutex<State>>,
}

struct State {
    /// Or why it is broken. It is dropped before the memory that its kernels may be using.
    link: Result<Link>,
    /// Room for an agreement.
    records: Allocation,
    /// All of the communicator's plans share it.
    scratch: Allocation,
    has_heard_of_a_failure: bool,
}

enum Link {
    Mail(Mail),
    Nccl(Nccl),
    /// For timing one rank's passes: nothing is exchanged.
    Absent,
}

/// One call's hold on a communicator.
pub(crate) struct Turn<'a> {
    communicator: &'a Communicator,
    state: MutexGuard<'a, State>,
}

/// A rank whose exchanges do nothing, so that its passes can be timed. Its results are meaningless.
pub fn without_peers(device: &Device, rank: usize, ranks: usize) -> Result<Communicator> {
    Communicator::new(device, rank, ranks, Link::Absent)
}

/// Stands for a call that this rank cannot make, so that the others get an error at once.
pub fn refuse(communicator: &Communicator, cause: &str) {
    let _ = communicator.turn().agree("", Err::<(), _>(Error::invalid(cause)));
}

impl Communicator {
    fn new(device: &Device, rank: usize, ranks: usize, link: Link) -> Result<Self> {
        let state = State {
            link: Ok(link),
            records: Allocation::new::<u8>(device, ranks * RECORD_BYTES)?,
            scratch: Allocation::new::<u8>(device, 0)?,
            has_heard_of_a_failure: false,
        };
        Ok(Self { device: device.clone(), rank, ranks, state: Arc::new(Mutex::new(state)) })
    }

    /// This rank's device.
    pub fn device(&self) -> &Device {
        &self.device
    }

    /// This rank's number, from 0.
    pub fn rank(&self) -> usize {
        self.rank
    }

    /// How many ranks there are.
    pub fn ranks(&self) -> usize {
        self.ranks
    }

    /// Adds up a few numbers from each rank, in the ranks' order, so all get the same bits.
    pub fn sum(&self, numbers: &[f64]) -> Result<Vec<f64>> {
        let operation = format!("sum {} numbers", numbers.len());
        let mut turn = self.turn();
        let mut sum = || {
            turn.agree(&operation, Ok(()))?;
            let mut sums = Vec::new();
            for own in numbers.chunks(RECORD_BYTES / size_of::<f64>()) {
                let all = turn.gather(bytemuck::cast_slice(own))?;
                let all = Vec::from_iter(all.chunks(size_of::<f64>()).map(bytemuck::pod_read_unaligned::<f64>));
                sums.extend((0..own.len()).map(|place| all[place..].iter().step_by(own.len()).sum::<f64>()));
            }
            Ok(sums)
        };
        sum().map_err(|error: Error| error.during(&operation))
    }

    pub(crate) fn turn(&self) -> Turn<'_> {
        Turn { communicator: self, state: self.state.lock() }
    }

    fn has_heard_of_a_failure(&self) -> bool {
        self.state.lock().has_heard_of_a_failure
    }
}

impl Turn<'_> {
    /// Gives `own` if all ranks are at this operation, and none has failed.
    pub fn agree<T>(&mut self, operation: &str, own: Result<T>) -> Result<T> {
        let text = own.as_ref().map_or_else(Error::to_string, |_| operation.into());
        let mut record =
            [&[own.is_err().into()][..], &crc32fast::hash(text.as_bytes()).to_le_bytes(), text.as_bytes()].concat();
        record.resize(RECORD_BYTES, 0);
        let all = self.gather(&record);
        self.state.has_heard_of_a_failure &= own.is_ok();
        let value = own?;
        let all = all?;
        let said = |record: &[u8]| String::from_utf8_lossy(&record[RECORD_HEAD..]).trim_end_matches('\0').to_owned();
        let records = || all.chunks(RECORD_BYTES).enumerate();
        if let Some((rank, failed)) = records().find(|(_, other)| other[0] != 0) {
            self.state.has_heard_of_a_failure = true;
            return Err(Error::new(ErrorKind::Peer, format!("rank {rank} has failed: {}", said(failed))));
        }
        match records().find(|(_, other)| **other != record) {
            Some((rank, other)) => Err(Error::invalid(difference(operation, rank, &said(other)))),
            None => Ok(value),
        }
    }

    fn gather(&mut self, own: &[u8]) -> Result<Vec<u8>> {
        let Communicator { rank, ranks, .. } = *self.communicator;
        let records = self.state.records.address;
        self.on_link(|link| match link {
            Link::Mail(mail) => mail.gather(own),
            Link::Absent => Ok(own.repeat(ranks)),
            // SAFETY: the records have room for so many bytes from each rank, and each copy is waited for.
            Link::Nccl(nccl) => unsafe {
                let mut all = vec![0; ranks * own.len()];
                nccl.stream
                    .upload(own.as_ptr(), records.wrapping_add(rank * own.len()), own.len())
                    .and(nccl.stream.wait())?;
                nccl.gather(records, rank, own.len())?;
                nccl.wait_for(&GpuEvent::record(&nccl.stream, false)?)?;
                nccl.stream.download(records, all.as_mut_ptr(), all.len()).and(nccl.stream.wait()).map(|()| all)
            },
        })
    }

    /// An error breaks the link.
    fn on_link<T>(&mut self, work: impl FnOnce(&Link) -> Result<T>) -> Result<T> {
        work(self.state.link.as_ref().map_err(Error::clone)?).inspect_err(|error| self.break_off(error))
    }

    /// For a failure that leaves the ranks out of step. The others find that this one has gone.
    pub fn break_off(&mut self, cause: &Error) {
        self.state.has_heard_of_a_failure = cause.kind() == ErrorKind::Peer;
        if self.state.link.is_ok() {
            self.state.link =
                Err(Error::new(ErrorKind::Peer, format!("the communicator is broken, since earlier {cause}")));
        }
    }

    /// Makes the scratch at least so long.
    pub fn reserve(&mut self, bytes: usize) -> Result<()> {
        let device = &self.communicator.device;
        let before = self.state.scratch.bytes().len();
        if before < bytes {
            // The old one goes first, since the device may not hold both. Earlier plans get it back if they must.
            self.state.scratch = Allocation::new::<u8>(device, 0)?;
            match Allocation::new::<u8>(device, bytes) {
                Ok(scratch) => self.state.scratch = scratch,
                Err(error) => return self.reserve(before).and(Err(error.during("allocate its scratch"))),
            }
        }
        Ok(())
    }

    pub fn scratch(&self) -> *mut [u8] {
        self.state.scratch.bytes()
    }

    /// Exchanges messages. With NCCL it starts after `ready`, and gives the event of its end. Otherwise it follows all
    /// work on `stream`, and is done on return.
    ///
    /// # Safety
    /// The messages are the device's memory, and nothing else uses them meanwhile.
    pub unsafe fn exchange(
        &mut self,
        stream: Option<&GpuStream>,
        ready: Option<&GpuEvent>,
        sends: &[Message],
        receives: &[Message],
    ) -> Result<Option<GpuEvent>> {
        // SAFETY: the caller's duty.
        self.on_link(|link| unsafe {
            match link {
                Link::Mail(mail) => mail.exchange(stream, sends, receives).map(|()| None),
                Link::Absent => Ok(None),
                Link::Nccl(nccl) => {
                    ready.into_iter().try_for_each(|ready| ready.precede(&nccl.stream))?;
                    nccl.exchange(sends, receives)?;
                    GpuEvent::record(&nccl.stream, false).map(Some)
                }
            }
        })
    }

    /// Waits for an event that may follow an exchange.
    pub fn wait_for(&mut self, event: &GpuEvent) -> Result<()> {
        self.on_link(|link| if let Link::Nccl(nccl) = link { nccl.wait_for(event) } else { event.wait() })
    }
}

/// Names the clauses in which two ranks' operations differ.
fn difference(own: &str, rank: usize, theirs: &str) -> String {
    fn clauses(text: &str) -> impl Iterator<Item = &str> {
        // A comma before a digit is within a shape.
        let starts = text.match_indices(", ").filter(|(at, _)| text[at + 2..].starts_with(char::is_alphabetic));
        let ends = starts.map(|(at, _)| at).chain([text.len()]);
        ends.scan(0, |start, end| Some(&text[std::mem::replace(start, end + 2)..end]))
    }
    let only_in = |text: &str, other: &str| {
        let own = Vec::from_iter(clauses(text).filter(|&clause| clauses(other).all(|theirs| theirs != clause)));
        if own.is_empty() { "nothing".into() } else { format!("`{}`", own.join(", ")) }
    };
    format!("the ranks disagree: where this one has {}, rank {rank} has {}", only_in(own, theirs), only_in(theirs, own))
}

impl Drop for State {
    fn drop(&mut self) {
        if let Ok(Link::Nccl(nccl)) = &self.link {
            // It fails only if a peer has gone, which then needs nothing more.
            let _ = nccl.flush();
        }
    }
}

impl fmt::Debug for Communicator {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Communicator(rank {} of {}, on {})", self.rank, self.ranks, self.device)
    }
}
