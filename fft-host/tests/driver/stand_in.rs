//! A stand-in for NVIDIA's driver, with two cards whose kernels do nothing. The tests compile it with rustc alone.
//!
//! `STAND_IN` lists what is wrong with it. A call that needs a context fails unless one of its own is current.

#![allow(non_snake_case)]

use std::cell::RefCell;
use std::ffi::{CStr, c_char};
use std::sync::atomic::{AtomicUsize, Ordering};

const INVALID_CONTEXT: u32 = 201;
/// Card `n`'s primary context is this plus `n`.
const FIRST_CONTEXT: usize = 0x100;

thread_local!(static CONTEXTS: RefCell<Vec<usize>> = const { RefCell::new(Vec::new()) });

static CARD_ALLOCATIONS: AtomicUsize = AtomicUsize::new(0);

/// How many allocations on the card are not yet freed. The real driver has no such function.
#[unsafe(no_mangle)]
extern "system" fn card_allocations() -> usize {
    CARD_ALLOCATIONS.load(Ordering::Relaxed)
}

fn has(flaw: &str) -> bool {
    std::env::var("STAND_IN").unwrap().split(',').any(|stated| stated == flaw)
}

fn fails_with(flaw: &str, code: u32) -> u32 {
    if has(flaw) { code } else { 0 }
}

fn current() -> usize {
    CONTEXTS.with_borrow(|stack| stack.last().copied().unwrap_or(0))
}

fn in_context() -> u32 {
    if (FIRST_CONTEXT..FIRST_CONTEXT + 2).contains(&current()) { 0 } else { INVALID_CONTEXT }
}

fn is_ptx_8_6(ptx: *const c_char) -> bool {
    unsafe { CStr::from_ptr(ptx) }.to_bytes().starts_with(b".version 8.6")
}

fn allocate(bytes: usize) -> *mut u8 {
    unsafe { std::alloc::alloc(std::alloc::Layout::from_size_align(bytes, 256).unwrap()) }
}

macro_rules! export {
    ($($name:ident($($parameter:ident: $type:ty),*) $effect:block => $status:expr;)*) => {$(
        #[unsafe(no_mangle)]
        #[allow(unused_unsafe)]
        unsafe extern "system" fn $name($($parameter: $type),*) -> u32 {
            unsafe { $effect };
            $status
        }
    )*};
}

export! {
    cuDriverGetVersion(version: &mut i32) {
        *version = if has("old") { 11_080 } else if has("12.6") { 12_060 } else { 13_000 }
    } => fails_with("stub", 34);
    cuInit() {} => fails_with("mismatch", 803) + fails_with("no cards", 100);
    cuGetErrorName(code: u32, name: &mut *const c_char) { *name = c"CUDA_ERROR".as_ptr() } => u32::from(code > 999);
    cuGetErrorString(code: u32, text: &mut *const c_char) {
        *text = match code {
            2 => c"out of memory",
            46 => c"the card is busy",
            803 => c"the kernel module has another version",
            _ => c"it failed",
        }
        .as_ptr()
    } => u32::from(code > 999);
    cuThreadExchangeStreamCaptureMode() {} => 0;

    cuDeviceGetCount(count: &mut i32) { *count = 2 } => 0;
    cuDeviceGet(card: &mut i32, ordinal: i32) { *card = ordinal } => 0;
    cuDeviceGetName(name: *mut c_char) { name.copy_from(c"Stand-in".as_ptr(), 9) } => 0;
    cuDeviceGetAttribute(value: &mut i32, attribute: u32) {
        *value = match attribute {
            16 => 132,
            18 => has("integrated").into(),
            38 => 50 << 20,
            75 => 9,
            97 => 227 << 10,
            120 => 1,
            _ => 0,
        }
    } => 0;
    cuDevicePrimaryCtxRetain(context: &mut usize, card: i32) { *context = FIRST_CONTEXT + card as usize }
        => fails_with(&format!("{card} full"), 2) + fails_with(&format!("{card} taken"), 46);
    cuDevicePrimaryCtxRelease_v2() {} => 0;

    cuCtxGetCurrent(context: &mut usize) { *context = current() } => 0;
    cuCtxPushCurrent_v2(context: usize) { CONTEXTS.with_borrow_mut(|stack| stack.push(context)) } => 0;
    cuCtxPopCurrent_v2(context: &mut usize) { *context = CONTEXTS.with_borrow_mut(Vec::pop).unwrap() } => 0;
    cuCtxSynchronize() {} => in_context() + fails_with("new code", 4242) + fails_with("watchdog", 702);

    cuMemGetInfo_v2(free: &mut usize, total: &mut usize) { [*free, *total] = [1 << 30, if has("integrated") { 1 << 50 } else { 1 << 30 }] } => in_context();
    cuMemAlloc_v2(address: &mut *mut u8, bytes: usize) {
        CARD_ALLOCATIONS.fetch_add(1, Ordering::Relaxed);
        *address = allocate(bytes)
    } => in_context();
    cuMemFree_v2() { CARD_ALLOCATIONS.fetch_sub(1, Ordering::Relaxed) } => in_context();
    cuMemHostAlloc(address: &mut *mut u8, bytes: usize) { *address = allocate(bytes) } => in_context();
    cuMemHostGetDevicePointer_v2(on_card: &mut usize, address: usize) { *on_card = address } => in_context();
    cuMemsetD8Async(to: *mut u8, byte: u8, bytes: usize) { to.write_bytes(byte, bytes) } => in_context();
    cuMemcpyHtoDAsync_v2(to: *mut u8, from: *const u8, bytes: usize) { to.copy_from(from, bytes) } => in_context();
    cuMemcpyDtoHAsync_v2(to: *mut u8, from: *const u8, bytes: usize) { to.copy_from(from, bytes) } => in_context();

    cuModuleLoadDataEx(_module: usize, ptx: *const c_char, _count: u32, _options: usize, values: &[*mut u8; 2]) {
        let log: String = (1..100).map(|line| format!("line {line}: bad store\n")).chain(["\0".into()]).collect();
        values[0].copy_from(log.as_ptr(), log.len())
    } => in_context() + fails_with("bad PTX", 218) + if is_ptx_8_6(ptx) { fails_with("no PTX 8.6", 222) } else { 0 };
    cuFuncGetAttribute(value: &mut i32, attribute: u32) { *value = [1024, 0, 0, 0, 32][attribute as usize] } => in_context();
    cuOccupancyMaxPotentialClusterSize(blocks: &mut i32) { *blocks = if has("slice") { 2 } else { 8 } } => in_context();
}

macro_rules! export_idle {
    ($($name:ident)*) => { export! { $($name() {} => in_context();)* } };
}

export_idle! {
    cuCtxGetLimit cuCtxSetLimit cuMemFreeHost cuPointerGetAttribute
    cuCtxGetDevice cuMemPoolCreate cuMemPoolSetAttribute cuMemPoolTrimTo cuMemPoolDestroy cuMemAllocFromPoolAsync cuMemFreeAsync
    cuStreamCreate cuStreamGetCtx cuStreamIsCapturing cuStreamWaitEvent cuStreamSynchronize cuStreamDestroy_v2
    cuEventCreate cuEventRecord cuEventQuery cuEventSynchronize cuEventElapsedTime cuEventDestroy_v2
    cuModuleGetFunction cuModuleUnload cuFuncSetAttribute cuOccupancyMaxActiveBlocksPerMultiprocessor cuLaunchKernelEx
    cuGraphCreate cuGraphAddKernelNode_v2 cuGraphInstantiateWithFlags cuGraphExecKernelNodeSetParams_v2 cuGraphLaunch
    cuGraphExecDestroy cuGraphDestroy
}
