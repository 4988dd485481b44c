//! A CUDA stream, and the work that is queued on it.

use std::ffi::c_void;
use std::ptr::null_mut;
use std::sync::Arc;

use smallvec::SmallVec;

use super::driver::{self, Handle, LaunchAttribute, LaunchConfig, output};
use super::{FunctionHandle, Gpu};
use crate::error::{Error, ErrorKind, Result};
use crate::shape::LaunchShape;

/// `CU_STREAM_NON_BLOCKING`.
const NON_BLOCKING: u32 = 1;
/// `CU_STREAM_PER_THREAD`.
const PER_THREAD_STREAM: usize = 2;

/// To the values of an entry's parameters. Most entries have few enough that a launch allocates nothing.
pub(crate) type Pointers = SmallVec<[*mut c_void; 16]>;

pub(crate) struct GpuStream {
    pub gpu: Arc<Gpu>,
    pub(super) handle: Handle,
    is_own: bool,
    /// Another library's stream that keeps the handle.
    _owner: Option<Arc<dyn Send + Sync>>,
}

impl GpuStream {
    pub fn new(gpu: &Arc<Gpu>) -> Result<Self> {
        // SAFETY: the pointer is valid.
        let handle = gpu.call(|| output(|stream| unsafe { driver::cuStreamCreate(stream, NON_BLOCKING) }))?;
        Ok(Self { gpu: gpu.clone(), handle, is_own: true, _owner: None })
    }

    /// # Safety
    /// `handle` is a stream, and lives as long as `owner`.
    pub unsafe fn adopt(gpu: &Arc<Gpu>, handle: Handle, owner: Arc<dyn Send + Sync>) -> Result<Self> {
        if handle.0.addr() == PER_THREAD_STREAM {
            let cause = "the per-thread stream is another in each thread, so buffers could not wait for it; create one";
            return Err(Error::new(ErrorKind::InvalidInput, cause));
        }
        // SAFETY: the caller's duty.
        let mut stream = unsafe { Self::borrow(gpu, handle) }?;
        stream._owner = Some(owner);
        Ok(stream)
    }

    /// # Safety
    /// `handle` is a stream for as long as the result lives.
    pub unsafe fn borrow(gpu: &Arc<Gpu>, handle: Handle) -> Result<Self> {
        // SAFETY: the caller's duty.
        unsafe { gpu.check_stream(handle) }?;
        Ok(Self { gpu: gpu.clone(), handle, is_own: false, _owner: None })
    }

    /// Whether its work goes into a graph. Only another library's stream can be captured.
    #[inline]
    pub fn is_capturing(&self) -> Result<bool> {
        if self.is_own {
            return Ok(false);
        }
        // SAFETY: the handle lives as long as `self`.
        let status = self.gpu.call(|| output(|status| unsafe { driver::cuStreamIsCapturing(self.handle, status) }))?;
        Ok(status != 0)
    }

    /// # Safety
    /// `event` is another library's, of the same context.
    pub unsafe fn record(&self, event: Handle) -> Result<()> {
        // SAFETY: the caller's duty.
        self.gpu.call(|| unsafe { driver::cuEventRecord(event, self.handle) })
    }

    pub fn wait(&self) -> Result<()> {
        // SAFETY: the handle lives as long as `self`.
        self.gpu.call(|| unsafe { driver::cuStreamSynchronize(self.handle) })
    }

    /// # Safety
    /// The range is device memory that only this stream is using.
    pub unsafe fn zero(&self, address: *mut u8, bytes: usize) -> Result<()> {
        // SAFETY: the caller's duty.
        self.gpu.call(|| unsafe { driver::cuMemsetD8Async(address as u64, 0, bytes, self.handle) })
    }

    /// # Safety
    /// `from` is host memory that outlasts the copy, and `to` is device memory that only this stream is using.
    pub unsafe fn upload(&self, from: *const u8, to: *mut u8, bytes: usize) -> Result<()> {
        // SAFETY: the caller's duty.
        self.gpu.call(|| unsafe { driver::cuMemcpyHtoDAsync_v2(to as u64, from, bytes, self.handle) })
    }

    /// # Safety
    /// `from` is device memory that no other stream is writing, and `to` is host memory that outlasts the copy.
    pub unsafe fn download(&self, from: *const u8, to: *mut u8, bytes: usize) -> Result<()> {
        // SAFETY: the caller's duty.
        self.gpu.call(|| unsafe { driver::cuMemcpyDtoHAsync_v2(to, from as u64, bytes, self.handle) })
    }

    /// # Safety
    /// The pointers are to the entry's parameters, and it may run with them. The function is kept until it has.
    pub unsafe fn launch(
        &self,
        function: FunctionHandle,
        shape: &LaunchShape,
        pointers: &mut [*mut c_void],
    ) -> Result<()> {
        // A caller's graph gets ordinary edges, which every driver and every tool for graphs knows.
        let starts_early = function.starts_early && !self.is_capturing()?;
        let mut attribute = LaunchAttribute::early_start();
        let launch = LaunchConfig {
            grid: shape.grid.map(|len| len as u32),
            block: shape.block.map(|len| len as u32),
            shared_bytes: shape.shared_bytes as u32,
            stream: self.handle,
            attributes: &mut attribute,
            attribute_count: starts_early.into(),
        };
        // SAFETY: the caller's duty.
        self.gpu.call(|| unsafe { driver::cuLaunchKernelEx(&launch, function.raw, pointers.as_mut_ptr(), null_mut()) })
    }
}

impl Drop for GpuStream {
    fn drop(&mut self) {
        if self.is_own {
            // SAFETY: the handle is not used again, and the driver keeps a destroyed stream until its work is done.
            let _ = self.gpu.call(|| unsafe { driver::cuStreamDestroy_v2(self.handle) });
        }
    }
}
