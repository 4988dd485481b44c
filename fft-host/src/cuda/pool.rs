//! Memory that is allocated and freed in a stream's order, for streams that we cannot keep any for.

use std::ffi::c_uint;
use std::sync::Arc;

use super::driver::{self, Handle, PoolProperties, output};
use super::{Context, Gpu, GpuStream};
use crate::error::{Error, ErrorKind, Result};

/// `CU_MEMPOOL_ATTR_RELEASE_THRESHOLD`.
const RELEASE_THRESHOLD: c_uint = 4;

/// The card's default pool would give its memory back at each wait, and other libraries depend on its settings.
pub(super) struct Pool {
    handle: Handle,
    context: Arc<Context>,
}

impl Gpu {
    fn pool(&self) -> Result<Handle> {
        let mut kept = self.pool.lock();
        if let Some(pool) = &*kept {
            return Ok(pool.handle);
        }
        let properties = PoolProperties::of_card(self.card.ordinal);
        // SAFETY: the pointers are valid, and the threshold is a `u64`.
        let create = || unsafe {
            let handle = output(|pool| driver::cuMemPoolCreate(pool, &properties))?;
            let pool = Pool { handle, context: self.context.clone() };
            driver::cuMemPoolSetAttribute(handle, RELEASE_THRESHOLD, &u64::MAX).map(|()| pool)
        };
        let pool = self.beside_captures(|| self.call(create)).map_err(|error| {
            Error::new(
                error.kind(),
                format!("it needs a workspace, since {} has no pool of memory: {error}", self.card),
            )
        })?;
        Ok(kept.insert(pool).handle)
    }

    /// Gives back the memory that no queued work uses.
    pub fn trim_pool(&self) -> Result<()> {
        // SAFETY: the pool lives as long as `self`.
        self.pool.lock().iter().try_for_each(|pool| self.call(|| unsafe { driver::cuMemPoolTrimTo(pool.handle, 0) }))
    }
}

impl GpuStream {
    /// Gives `queue` memory that lasts until the work that it queues here is done.
    pub fn with_temporary(&self, bytes: usize, queue: impl FnOnce(*mut u8) -> Result<()>) -> Result<()> {
        let pool = self.gpu.pool()?;
        // SAFETY: the handles are live.
        let allocate =
            || output(|address| unsafe { driver::cuMemAllocFromPoolAsync(address, bytes, pool, self.handle) });
        let cause = || format!("its workspace needs {bytes} bytes, and {} has too few free", self.gpu.card);
        let address = self.gpu.call_for_memory(allocate)?.ok_or_else(|| Error::new(ErrorKind::OutOfMemory, cause()))?;
        let queued = queue(std::ptr::without_provenance_mut(address as usize));
        // SAFETY: only this stream's earlier work uses the memory.
        queued.and(self.gpu.call(|| unsafe { driver::cuMemFreeAsync(address, self.handle) }))
    }
}

impl Drop for Pool {
    fn drop(&mut self) {
        // SAFETY: the handle is not used again, and the driver keeps a destroyed pool until its memory is free.
        let _ = self.context.call(|| unsafe { driver::cuMemPoolDestroy(self.handle) });
    }
}
