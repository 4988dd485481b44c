//! What a stream has queued, apart from the handle that users hold.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use crate::cuda::{GpuEvent, GpuStream};
use crate::error::{Error, ErrorKind, Result};
use crate::fault::Faults;
use crate::scratch::{Lease, Scratch};

/// A stream as buffers remember it.
pub struct Timeline {
    pub(crate) gpu: Option<GpuStream>,
    scratch: Scratch,
    /// For persistent kernels, which may run beside a lease of the scratch.
    counters: Scratch,
    pub(crate) faults: Arc<Faults>,
    retired: AtomicBool,
}

impl Drop for Timeline {
    fn drop(&mut self) {
        // As in `Allocation`, memory that may still be in use is leaked.
        if self.wait().is_err() {
            std::mem::forget((
                std::mem::take(&mut self.scratch),
                std::mem::take(&mut self.counters),
                self.faults.clone(),
            ));
        }
    }
}

impl Timeline {
    pub(crate) fn new(gpu: Option<GpuStream>) -> Arc<Self> {
        let faults = Arc::new(Faults::new(gpu.as_ref().map(|stream| stream.gpu.clone())));
        Arc::new(Self {
            gpu,
            scratch: Scratch::default(),
            counters: Scratch::default(),
            faults,
            retired: AtomicBool::new(false),
        })
    }

    pub(crate) fn wait(&self) -> Result<()> {
        let Some(stream) = &self.gpu else { return Ok(()) };
        let mark = self.faults.mark();
        stream.wait().map(|()| self.faults.settle(mark))
    }

    /// Makes later work here wait for what `other` has queued so far.
    pub(crate) fn wait_for(&self, other: &Self) -> Result<()> {
        match (&self.gpu, &other.gpu) {
            (Some(this), Some(that)) if !std::ptr::eq(self, other) && !other.is_retired() => {
                // The driver's own refusal would end the capture.
                if this.is_capturing()? != that.is_capturing()? {
                    let cause = "a graph cannot order a buffer or a plan with a stream outside it; \
                                 run the work once on its stream before the capture";
                    return Err(Error::new(ErrorKind::InvalidInput, cause));
                }
                GpuEvent::record(that, false)?.precede(this)
            }
            _ => Ok(()),
        }
    }

    /// Queues a copy.
    ///
    /// # Safety
    /// Both ranges are valid until it has happened, and only this stream uses them.
    pub(crate) unsafe fn copy_to_device(&self, from: *const u8, to: *mut u8, bytes: usize) -> Result<()> {
        // SAFETY: the caller's duty.
        unsafe {
            match &self.gpu {
                _ if bytes == 0 => {}
                Some(stream) => stream.upload(from, to, bytes)?,
                None => to.copy_from_nonoverlapping(from, bytes),
            }
        }
        Ok(())
    }

    /// # Safety
    /// As for [`Self::copy_to_device`].
    pub(crate) unsafe fn copy_to_host(&self, from: *const u8, to: *mut u8, bytes: usize) -> Result<()> {
        // SAFETY: the caller's duty.
        unsafe {
            match &self.gpu {
                Some(stream) if bytes > 0 => stream.download(from, to, bytes),
                _ => self.copy_to_device(from, to, bytes),
            }
        }
    }

    /// Its scratch, with at least so many bytes.
    pub(crate) fn lease(&self, bytes: usize) -> Result<Lease<'_>> {
        self.scratch.lease(self.gpu.as_ref(), bytes)
    }

    /// Its memory for so many counters. There is room for many, since a longer lease than the last waits for the stream.
    pub(crate) fn lease_counters(&self, count: usize) -> Result<Lease<'_>> {
        self.counters.lease(self.gpu.as_ref(), (count * size_of::<u32>()).next_multiple_of(1 << 16))
    }

    /// Waits for its work, of which it will get no more. Its memory is freed now, since buffers and plans may remember
    /// it for long.
    pub(crate) fn retire(&self) {
        // A driver error is sticky, and the next call will report it.
        if self.wait().is_ok() {
            // SAFETY: the wait has ended its work.
            unsafe {
                self.scratch.release();
                self.counters.release();
            }
        }
        self.retired.store(true, Ordering::Release);
    }

    /// Whether its work is done and it will get no more.
    pub(crate) fn is_retired(&self) -> bool {
        self.retired.load(Ordering::Acquire)
    }
}
