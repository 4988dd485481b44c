//! One entry of PTX, compiled and loaded by the driver.

use std::ffi::{CStr, CString, c_uint, c_void};
use std::ptr;
use std::sync::Arc;

use fft_target::hardware::{MAX_BLOCK_THREADS, MAX_CLUSTER_BLOCKS};
use parking_lot::Mutex;

use super::card::Card;
use super::context::Context;
use super::driver::{self, FunctionAttribute, Handle, JitOption, LaunchConfig, output};
use super::registers::{self, Usage};
use super::variant::Variant;
use crate::error::{Error, ErrorKind, Result};
use crate::shape::LaunchShape;

/// One mistake can fill the driver's log, with a line for each instruction that has it.
const LOG_LINES: usize = 4;
/// The driver's default stack is 1 KiB, and printing a float takes over 3.
const CALL_STACK_BYTES: usize = 6 << 10;

/// Where a function is loaded.
#[derive(Clone, Copy)]
pub(crate) struct Loader<'a> {
    pub(super) card: &'a Card,
    pub(super) context: &'a Arc<Context>,
}

/// What a launch needs of a function.
#[derive(Clone, Copy, Default)]
pub(crate) struct FunctionHandle {
    pub(super) raw: Handle,
    /// Whether it can write to a panic flag, which most kernels never need.
    pub uses_flag: bool,
    /// Whether it may be launched before the stream's previous kernel has ended, since its own code waits for that.
    pub(super) starts_early: bool,
}

/// Its owner keeps it until its launches have finished.
pub(crate) struct Function {
    pub handle: FunctionHandle,
    /// What its registers leave room for.
    pub(super) max_threads: usize,
    /// What its own shared memory leaves of the card's.
    pub(super) max_shared_bytes: usize,
    module: Handle,
    context: Arc<Context>,
}

impl Function {
    /// For a kernel with one block shape, whose cap on registers is fitted to it.
    pub fn fitted(
        loader: Loader,
        ptx: &str,
        entry: &str,
        variant: &Variant,
        shape: &LaunchShape,
    ) -> Result<(Self, Usage)> {
        let threads = shape.block_threads();
        let (mut function, usage) = registers::fit(threads, |cap| {
            Self::compile(loader, &variant.apply(loader.card, ptx, threads, cap)?, entry, shape)
        })?;
        function.handle.starts_early = variant.starts_early;
        reserve_stack(loader.context, ptx, usage)?;
        Ok((function, usage))
    }

    /// For a kernel that is launched as it was built.
    pub fn load(loader: Loader, ptx: &str, entry: &str, shape: &LaunchShape) -> Result<(Self, Usage)> {
        let (function, usage) = Self::compile(loader, ptx, entry, shape)?;
        reserve_stack(loader.context, ptx, usage)?;
        Ok((function, usage))
    }

    fn compile(loader: Loader, ptx: &str, entry: &str, shape: &LaunchShape) -> Result<(Self, Usage)> {
        use FunctionAttribute::*;
        let malformed = |_| Error::new(ErrorKind::Unsupported, "its PTX is damaged; rebuild it with `cargo clean`");
        let uses_flag = fft_ptx::may_panic(ptx);
        let entry = CString::new(entry).map_err(malformed)?;
        let module = load_module(loader, &CString::new(ptx).map_err(malformed)?)?;
        let context = loader.context.clone();
        let mut loaded =
            Self { handle: FunctionHandle::default(), max_threads: 0, max_shared_bytes: 0, module, context };
        // SAFETY: the handles came from the driver, in this context.
        let usage = loader.context.call(|| unsafe {
            let handle = output(|function| driver::cuModuleGetFunction(function, module, entry.as_ptr()))?;
            let attribute = |name| output(|value| driver::cuFuncGetAttribute(value, name, handle)).map(|n| n as usize);
            loaded.handle = FunctionHandle { raw: handle, uses_flag, starts_early: false };
            loaded.max_threads = attribute(MaxThreads)?;
            loaded.max_shared_bytes =
                loader.card.limits.hardware.shared_bytes.saturating_sub(attribute(StaticSharedBytes)?);
            // Over 48 KiB needs this opt-in.
            driver::cuFuncSetAttribute(handle, MaxDynamicSharedBytes, loaded.max_shared_bytes as i32)?;

            // Only a guide, so a shape that the driver will not rate counts as one block.
            let threads = shape.block_threads() as i32;
            let blocks = output(|blocks| {
                driver::cuOccupancyMaxActiveBlocksPerMultiprocessor(blocks, handle, threads, shape.shared_bytes)
            });
            let resident_blocks = blocks.unwrap_or(1).max(1) as usize;
            Ok(Usage { registers: attribute(Registers)?, local_bytes: attribute(LocalBytes)?, resident_blocks })
        })?;
        Ok((loaded, usage))
    }
}

/// Makes room for calls whose depth the driver cannot measure. The limit is the whole context's, so it is never lowered.
fn reserve_stack(context: &Context, ptx: &str, usage: Usage) -> Result<()> {
    const STACK_LIMIT: c_uint = 0;
    static RAISING: Mutex<()> = Mutex::new(());
    if !fft_ptx::has_unbounded_stack(ptx)? {
        return Ok(());
    }
    let bytes = usage.local_bytes + CALL_STACK_BYTES;
    let _alone = RAISING.lock();
    // SAFETY: the pointer is valid.
    let raised = context.call(|| unsafe {
        let limit = output(|limit| driver::cuCtxGetLimit(limit, STACK_LIMIT))?;
        if limit < bytes { driver::cuCtxSetLimit(STACK_LIMIT, bytes) } else { Ok(()) }
    });
    raised.map_err(Error::from).map_err(|error| {
        Error::new(error.kind(), format!("it prints or recurses, which needs {bytes} bytes of stack a thread: {error}"))
    })
}

/// The most blocks of a cluster that the card has room for, if each takes a whole multiprocessor. A slice of a card may
/// have fewer than its architecture promises, and the driver tells that only about a function.
pub(super) fn largest_cluster(loader: Loader) -> Result<usize> {
    const PROBE: &str = ".version 7.8\n.target sm_90\n.address_size 64\n.visible .entry probe()\n{\nret;\n}\n";
    let (probe, _) = Function::load(loader, PROBE, "probe", &LaunchShape::new([1], [1]))?;
    let launch = LaunchConfig {
        grid: [MAX_CLUSTER_BLOCKS as u32, 1, 1],
        block: [MAX_BLOCK_THREADS as u32, 1, 1],
        shared_bytes: probe.max_shared_bytes as u32,
        ..LaunchConfig::default()
    };
    // SAFETY: the function is loaded, and the pointers are valid.
    let ask =
        || output(|blocks| unsafe { driver::cuOccupancyMaxPotentialClusterSize(blocks, probe.handle.raw, &launch) });
    // A driver that will not say has no clusters to give, and other kernels still run.
    Ok(loader.context.call(ask).unwrap_or(1).max(1) as usize)
}

fn load_module(loader: Loader, ptx: &CStr) -> Result<Handle> {
    let mut log = [0_u8; 4096];
    let mut options = [JitOption::ErrorLog, JitOption::ErrorLogBytes];
    let mut values: [*mut c_void; 2] = [log.as_mut_ptr().cast(), ptr::without_provenance_mut(log.len() - 1)];
    // SAFETY: the text ends in a NUL, and the options describe `log`.
    let module = loader.context.call(|| unsafe {
        output(|module| driver::cuModuleLoadDataEx(module, ptx.as_ptr(), 2, options.as_mut_ptr(), values.as_mut_ptr()))
    });
    module.map_err(|code| {
        let error = Error::from(code);
        let log = CStr::from_bytes_until_nul(&log).unwrap_or_default().to_string_lossy();
        let mut lines = log.lines();
        let shown: String = lines.by_ref().take(LOG_LINES).flat_map(|line| ["\n", line]).collect();
        let cut = if lines.next().is_some() { "\n(the rest of the driver's log is left out)" } else { "" };
        Error::new(error.kind(), format!("the driver refused its PTX: {error}{shown}{cut}"))
    })
}

impl Drop for Function {
    fn drop(&mut self) {
        // SAFETY: its launches have finished, and the handle is not used again.
        let _ = self.context.call(|| unsafe { driver::cuModuleUnload(self.module) });
    }
}
