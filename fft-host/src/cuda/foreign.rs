//! Checks that another library's handles belong to this card's context.

use cudarc::driver::sys;

use super::Gpu;
use crate::error::{Error, ErrorKind, Result};

/// `CU_STREAM_PER_THREAD`.
const PER_THREAD_STREAM: usize = 2;

impl Gpu {
    /// # Safety
    /// `handle` is a stream.
    pub unsafe fn check_stream(&self, handle: sys::CUstream) -> Result<()> {
        if handle.addr() == PER_THREAD_STREAM {
            let cause = "the per-thread stream is another in each thread, so buffers could not wait for it; create one";
            return Err(Error::new(ErrorKind::InvalidInput, cause));
        }
        let mut context = std::ptr::null_mut();
        // SAFETY: the caller's duty.
        self.call(|| unsafe { sys::cuStreamGetCtx(handle, &mut context) }.result())?;
        self.check_context(context, "the stream")
    }

    pub fn check_context(&self, context: sys::CUcontext, what: &str) -> Result<()> {
        if context == self.context.cu_ctx() {
            return Ok(());
        }
        Err(Error::new(ErrorKind::WrongDevice, format!("{what} belongs to another context than that of {}", self.card)))
    }

    pub fn check_memory(&self, address: u64) -> Result<()> {
        let mut ordinal = 0_i32;
        // Memory from a pool has no context, so only its card can be compared.
        let attribute = sys::CUpointer_attribute::CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL;
        // SAFETY: the attribute is an `int`, and the driver refuses an address that it does not know.
        self.call(|| unsafe { sys::cuPointerGetAttribute((&raw mut ordinal).cast(), attribute, address) }.result())?;
        if ordinal as usize == self.card.ordinal {
            return Ok(());
        }
        Err(Error::new(
            ErrorKind::WrongDevice,
            format!("the memory is on cuda:{ordinal}, and the stream on {}", self.card),
        ))
    }
}
