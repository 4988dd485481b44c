//! A CUDA event.

use std::sync::Arc;
use std::time::Duration;

use cudarc::driver::sys::{self, CUevent_flags, CUevent_wait_flags, CUresult};
use cudarc::driver::{DriverError, result};

use super::{Gpu, GpuStream};
use crate::error::Result;

pub(crate) struct GpuEvent {
    gpu: Arc<Gpu>,
    handle: sys::CUevent,
}

// SAFETY: the driver's handles may be used from any thread.
unsafe impl Send for GpuEvent {}
// SAFETY: as above.
unsafe impl Sync for GpuEvent {}

impl GpuEvent {
    /// Marks the end of the work that the stream has now. One that is not `timed` costs less.
    pub fn record(stream: &GpuStream, timed: bool) -> Result<Self> {
        let flags = if timed { CUevent_flags::CU_EVENT_DEFAULT } else { CUevent_flags::CU_EVENT_DISABLE_TIMING };
        let event = Self { gpu: stream.gpu.clone(), handle: stream.gpu.call(|| result::event::create(flags))? };
        // SAFETY: both handles are live.
        event.gpu.call(|| unsafe { result::event::record(event.handle, stream.handle) })?;
        Ok(event)
    }

    /// Makes the stream's later work wait for it.
    pub fn precede(&self, stream: &GpuStream) -> Result<()> {
        let flags = CUevent_wait_flags::CU_EVENT_WAIT_DEFAULT;
        // SAFETY: both handles are live.
        stream.gpu.call(|| unsafe { result::stream::wait_event(stream.handle, self.handle, flags) })
    }

    pub fn wait(&self) -> Result<()> {
        // SAFETY: the handle is live.
        self.gpu.call(|| unsafe { result::event::synchronize(self.handle) })
    }

    pub fn has_happened(&self) -> Result<bool> {
        // SAFETY: the handle is live.
        self.gpu.call(|| match unsafe { sys::cuEventQuery(self.handle) }.result() {
            Err(DriverError(CUresult::CUDA_ERROR_NOT_READY)) => Ok(false),
            status => status.map(|()| true),
        })
    }

    /// For timed events that have happened. It is zero if `start` was the later.
    pub fn since(&self, start: &Self) -> Result<Duration> {
        // SAFETY: both handles are live.
        let milliseconds = self.gpu.call(|| unsafe { result::event::elapsed(start.handle, self.handle) })?;
        Ok(Duration::from_secs_f64(f64::from(milliseconds.max(0.0)) / 1e3))
    }
}

impl Drop for GpuEvent {
    fn drop(&mut self) {
        // SAFETY: the handle is not used again, and the driver keeps a destroyed event until it has happened.
        let _ = self.gpu.call(|| unsafe { result::event::destroy(self.handle) });
    }
}
