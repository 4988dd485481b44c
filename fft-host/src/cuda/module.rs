//! One kernel's PTX, compiled and loaded by the driver.

use std::ffi::{CStr, CString, c_void};
use std::ptr;
use std::sync::Arc;

use cudarc::driver::sys::{self, CUfunction_attribute, CUjit_option};
use cudarc::driver::{CudaContext, result};

use super::driver_error;
use crate::error::{Error, ErrorKind, Result};
use crate::kernel_info::KernelInfo;
use crate::shape::LaunchShape;

pub(super) struct Module {
    pub kernel: &'static KernelInfo,
    function: sys::CUfunction,
    /// What its registers leave room for.
    max_threads: usize,
    handle: sys::CUmodule,
    context: Arc<CudaContext>,
}

// SAFETY: the driver's handles may be used from any thread.
unsafe impl Send for Module {}
// SAFETY: as above.
unsafe impl Sync for Module {}

impl Module {
    pub fn load(context: &Arc<CudaContext>, kernel: &'static KernelInfo, card_shared_bytes: usize) -> Result<Self> {
        use CUfunction_attribute::*;
        let malformed = |_| Error::new(ErrorKind::Unsupported, "its PTX is damaged; rebuild it with `cargo clean`");
        let [ptx, entry] = [kernel.ptx()?, kernel.entry()].map(|text| CString::new(text).map_err(malformed));

        context.bind_to_thread().map_err(driver_error)?;
        let handle = compile(&ptx?)?;
        let mut module = Self { kernel, function: ptr::null_mut(), max_threads: 0, handle, context: context.clone() };
        // SAFETY: the handles came from the driver, in the current context.
        unsafe {
            let function = result::module::get_function(handle, entry?).map_err(driver_error)?;
            let attribute = |name| result::function::get_function_attribute(function, name).map_err(driver_error);
            (module.function, module.max_threads) =
                (function, attribute(CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK)? as usize);
            // Over 48 KiB needs this opt-in.
            let limit = card_shared_bytes as i32 - attribute(CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES)?;
            result::function::set_function_attribute(function, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, limit)
                .map_err(driver_error)?;
        }
        Ok(module)
    }

    pub fn function(&self, shape: &LaunchShape) -> Result<sys::CUfunction> {
        let (threads, most) = (shape.block_threads(), self.max_threads);
        if threads <= most {
            return Ok(self.function);
        }
        let fix = format!("write `#[gpu_kernel(max_threads = {threads})]`, so that it is compiled to use fewer");
        Err(Error::new(
            ErrorKind::Unsupported,
            format!("the block has {threads} threads, and its registers allow {most}; {fix}"),
        ))
    }
}

fn compile(ptx: &CStr) -> Result<sys::CUmodule> {
    let mut log = [0_u8; 4096];
    let mut options = [CUjit_option::CU_JIT_ERROR_LOG_BUFFER, CUjit_option::CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES];
    let mut values: [*mut c_void; 2] = [log.as_mut_ptr().cast(), ptr::without_provenance_mut(log.len() - 1)];
    let mut handle = ptr::null_mut();
    // SAFETY: the text ends in a NUL, and the options describe `log`.
    let status = unsafe {
        sys::cuModuleLoadDataEx(&mut handle, ptx.as_ptr().cast(), 2, options.as_mut_ptr(), values.as_mut_ptr())
    };
    status.result().map(|()| handle).map_err(|error| {
        let (error, log) =
            (driver_error(error), CStr::from_bytes_until_nul(&log).unwrap_or_default().to_string_lossy());
        Error::new(error.kind(), format!("the driver refused its PTX: {error}\n{log}").trim_end())
    })
}

impl Drop for Module {
    fn drop(&mut self) {
        // SAFETY: a module that has been launched lives as long as its `Gpu`, which outlives its streams' work.
        let _ = self.context.bind_to_thread().and_then(|()| unsafe { result::module::unload(self.handle) });
    }
}
