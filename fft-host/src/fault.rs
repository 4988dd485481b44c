//! Keeps a stream's first kernel fault until the user waits for the stream.

use std::sync::Arc;

use parking_lot::Mutex;

use crate::cuda::PanicFlag;
use crate::error::{Error, Result};

pub(crate) struct Faults {
    /// Where a GPU kernel reports its panic.
    pub flag: Option<PanicFlag>,
    first: Mutex<Option<Error>>,
    /// Those of the streams whose results this one has used. A fault there spoils the results here.
    upstream: Mutex<Vec<Arc<Faults>>>,
}

impl Faults {
    pub fn new(flag: Option<PanicFlag>) -> Self {
        Self { flag, first: Mutex::new(None), upstream: Mutex::new(Vec::new()) }
    }

    pub fn record(&self, fault: Error) {
        self.first.lock().get_or_insert(fault);
    }

    pub fn is_pending(&self) -> bool {
        if let Some(fault) = self.flag.as_ref().and_then(PanicFlag::take) {
            self.record(fault);
        }
        self.first.lock().is_some()
    }

    pub fn follow(self: &Arc<Self>, other: &Arc<Self>) {
        let inherited = other.upstream.lock().clone();
        let mut upstream = self.upstream.lock();
        for source in inherited.iter().chain([other]) {
            if !Arc::ptr_eq(source, self) && !upstream.iter().any(|known| Arc::ptr_eq(known, source)) {
                upstream.push(source.clone());
            }
        }
    }

    /// Forgets the other streams, which may refer back to this one, and keeps a fault of theirs.
    /// Call it when the stream's work is done.
    pub fn settle(&self) {
        let upstream = std::mem::take(&mut *self.upstream.lock());
        self.inherit(&upstream);
    }

    fn inherit(&self, upstream: &[Arc<Self>]) {
        for source in upstream.iter().filter(|source| source.is_pending()) {
            // A copy, so that the other stream's owner hears of it too.
            let fault = source.first.lock().clone();
            fault.into_iter().for_each(|fault| self.record(fault));
        }
    }

    /// Reports the first fault since the last report. Call it when the stream's work is done.
    pub fn take(&self) -> Result<()> {
        self.settle();
        self.take_own()
    }

    /// The same while later work may still run, so the other streams are forgotten only once they have given a fault.
    pub fn take_so_far(&self) -> Result<()> {
        let faulted: Vec<_> = self.upstream.lock().extract_if(.., |source| source.is_pending()).collect();
        self.inherit(&faulted);
        self.take_own()
    }

    fn take_own(&self) -> Result<()> {
        self.is_pending();
        self.first.lock().take().map_or(Ok(()), Err)
    }
}
