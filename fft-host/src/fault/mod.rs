//! Takes a kernel's fault to whoever reads what it wrote, and to whoever waits for its stream.
//!
//! Each launch has an [`Outcome`], which on a card is known only once it has run. Memory remembers the outcomes of its
//! last [`Writes`], and a launch that reads it inherits them. A stream's [`Faults`] settles the outcomes of finished work.

mod outcome;
mod writes;

use std::collections::VecDeque;
use std::sync::{Arc, OnceLock};

use parking_lot::Mutex;

use crate::cuda::{Gpu, GpuEvent, GpuStream};
use crate::error::{Error, Result};
use outcome::Fault;
pub(crate) use outcome::{Outcome, Sources};
pub(crate) use writes::{Region, Writes};

/// A stream that nobody waits for looks at its own progress once in so many launches, so that its outcomes are freed.
const CHECKPOINT_PERIOD: u64 = 256;
/// A wait reports only the first, so more are kept only in case downloads report that one.
const MAX_UNREPORTED: usize = 64;

pub(crate) struct Faults {
    gpu: Option<Arc<Gpu>>,
    log: Mutex<Log>,
    /// The one outcome of all work that graphs have captured from the stream.
    replayed: OnceLock<Arc<Outcome>>,
    /// The writes to memory that was borrowed through the stream, which outlast each borrow.
    pub lent: Mutex<Writes>,
}

#[derive(Default)]
struct Log {
    /// The outcomes of work that may not have run yet, oldest first.
    open: VecDeque<Arc<Outcome>>,
    /// How many came before them.
    settled: u64,
    checkpoint: Option<(Mark, GpuEvent)>,
    unreported: Vec<Fault>,
}

/// A point in a stream's work: the number of outcomes so far.
#[derive(Clone, Copy)]
pub(crate) struct Mark(u64);

impl Log {
    fn mark(&self) -> Mark {
        Mark(self.settled + self.open.len() as u64)
    }

    fn settle(&mut self, Mark(count): Mark, gpu: Option<&Gpu>) {
        while self.settled < count
            && let Some(outcome) = self.open.pop_front()
        {
            self.settled += 1;
            if let Some(fault) = outcome.settle(gpu)
                && self.unreported.len() < MAX_UNREPORTED
                && !self.unreported.iter().any(|known| Arc::ptr_eq(known, &fault))
            {
                self.unreported.push(fault);
            }
        }
    }
}

impl Faults {
    pub fn new(gpu: Option<Arc<Gpu>>) -> Self {
        Self { gpu, log: Mutex::default(), replayed: OnceLock::new(), lent: Mutex::default() }
    }

    /// Takes the outcome of work that has just been queued on `stream`, or that the CPU has just done.
    pub fn push(&self, outcome: Arc<Outcome>, stream: Option<&GpuStream>) {
        let mut log = self.log.lock();
        log.open.push_back(outcome);
        let now = log.mark();
        let Some(stream) = stream else { return log.settle(now, None) };
        if now.0.is_multiple_of(CHECKPOINT_PERIOD) {
            // If this fails, the outcomes wait for the next checkpoint.
            let _ = stream.gpu.beside_captures(|| {
                if let Some((passed, _)) = log.checkpoint.take_if(|(_, event)| event.has_happened() == Ok(true)) {
                    log.settle(passed, Some(&stream.gpu));
                }
                if log.checkpoint.is_none() {
                    log.checkpoint = Some((now, GpuEvent::record(stream, false)?));
                }
                Ok(())
            });
        }
    }

    pub fn replayed(&self, gpu: &Gpu) -> Result<&Arc<Outcome>> {
        match self.replayed.get() {
            Some(outcome) => Ok(outcome),
            None => gpu.take_flag().map(|flag| self.replayed.get_or_init(|| Outcome::of_replays(flag))),
        }
    }

    pub fn mark(&self) -> Mark {
        self.log.lock().mark()
    }

    /// Call it when the work up to `mark` is done.
    pub fn settle(&self, mark: Mark) {
        self.log.lock().settle(mark, self.gpu.as_deref());
    }

    /// Whether any work that may not have run yet can fault.
    pub fn has_open(&self) -> bool {
        !self.log.lock().open.is_empty()
    }

    pub fn has_unreported(&self) -> bool {
        !self.log.lock().unreported.is_empty() || self.replayed_fault().is_some()
    }

    /// Reports the first fault of the settled work, and forgets them all.
    pub fn take(&self) -> Result<()> {
        let first = std::mem::take(&mut self.log.lock().unreported).into_iter().next();
        let replayed = self.replayed_fault().inspect(|_| self.replayed.get().into_iter().for_each(|all| all.reset()));
        // The owner of lent memory may now rewrite it, which we would not see.
        self.lent.lock().forget_settled();
        first.or(replayed).map_or(Ok(()), |fault| Err(Error::clone(&fault)))
    }

    /// Reports a fault of `writers`, whose work is done, to a reader on this stream. A wait will not report it again.
    pub fn report(&self, writers: &Sources) -> Result<()> {
        let Some(fault) = writers.iter().find_map(|outcome| outcome.fault(self.gpu.as_deref())) else { return Ok(()) };
        self.log.lock().unreported.retain(|other| !Arc::ptr_eq(other, &fault));
        Err(Error::clone(&fault))
    }

    fn replayed_fault(&self) -> Option<Fault> {
        self.replayed.get()?.fault(self.gpu.as_deref())
    }
}
