//! What another library or language needs of a device.

use std::ffi::c_void;
use std::sync::Arc;

use crate::backend::Backend;
use crate::cuda::{self, Gpu, GpuStream, Handle};
use crate::device::Device;
use crate::error::{Error, ErrorKind, Result};
use crate::stream::Stream;

impl Device {
    pub(crate) fn gpu(&self) -> Result<&Arc<Gpu>> {
        match &self.0.backend {
            Backend::Cuda(gpu) => Ok(gpu),
            Backend::Cpu(_) => {
                Err(Error::new(ErrorKind::WrongDevice, format!("it needs a CUDA device, and this is {self}")))
            }
        }
    }

    /// # Safety
    /// `handle` is a stream, and lives as long as `owner`.
    pub(crate) unsafe fn adopt_stream(&self, handle: Handle, owner: Arc<dyn Send + Sync>) -> Result<Stream> {
        // SAFETY: the caller's duty.
        let queue = self.gpu().and_then(|gpu| unsafe { GpuStream::adopt(gpu, handle, owner) });
        queue.map(|queue| self.stream_on(Some(queue))).map_err(|error| error.during("adopt a stream"))
    }
}

/// What the bindings for other languages ask of a [`Device`].
pub trait ForeignDevice: Sized {
    /// The device with a name as in `FFT_KERNEL_DEVICE`.
    fn open(name: &str) -> Result<Self>;

    /// The number of the card that is current on this thread, as after `cudaSetDevice`.
    fn current_card() -> Option<usize>;

    /// The number of its card, or none for the CPU.
    fn card(&self) -> Option<usize>;

    /// Whether a graph is being captured from a stream of this card.
    ///
    /// # Safety
    /// `stream` is a stream.
    unsafe fn is_capturing(&self, stream: *mut c_void) -> Result<bool>;
}

impl ForeignDevice for Device {
    fn open(name: &str) -> Result<Self> {
        Self::named(name)
    }

    fn current_card() -> Option<usize> {
        cuda::current_card()
    }

    unsafe fn is_capturing(&self, stream: *mut c_void) -> Result<bool> {
        // SAFETY: the caller's duty.
        unsafe { GpuStream::borrow(self.gpu()?, Handle(stream)) }?.is_capturing()
    }

    fn card(&self) -> Option<usize> {
        Some(self.gpu().ok()?.card.ordinal)
    }
}
