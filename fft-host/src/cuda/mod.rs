//! CUDA cards, through the driver's API.

mod card;
mod context;
mod driver;
mod event;
mod foreign;
mod function;
mod graph;
mod module;
mod nccl;
mod panic_flag;
mod pool;
mod registers;
mod stream;
mod variant;

use std::alloc::Layout;
use std::collections::BTreeMap;
use std::ffi::{CStr, c_int};
use std::sync::Arc;

use fft_target::Hardware;
use fft_target::hardware::MAX_CLUSTER_BLOCKS;
use parking_lot::{Mutex, RwLock};

use crate::error::{Error, ErrorKind, Result};
use crate::kernel_info::KernelInfo;
use crate::limits::Limits;
use crate::shape::LaunchShape;
use card::Card;
pub(crate) use context::Context;
pub(crate) use driver::{Absent, Handle, card_count};
use driver::{Called, CardAttribute, Code, output};
pub(crate) use event::GpuEvent;
pub(crate) use foreign::current_card;
use function::Loader;
pub(crate) use function::{Function, FunctionHandle};
pub(crate) use graph::{Graph, Node};
use module::Module;
pub(crate) use nccl::{ID_BYTES, Message, Nccl};
use panic_flag::FlagPool;
pub(crate) use panic_flag::PanicFlag;
use pool::Pool;
use registers::Usage;
pub(crate) use stream::{GpuStream, Pointers};
pub(crate) use variant::Variant;

/// `CU_STREAM_CAPTURE_MODE_RELAXED`.
const RELAXED_CAPTURE: u32 = 2;

/// An open card.
pub(crate) struct Gpu {
    pub card: Card,
    /// The variants of each [`KernelInfo::id`]. The driver compiles a module when it is loaded, so each waits for its
    /// first launch.
    modules: RwLock<BTreeMap<usize, Vec<Module>>>,
    /// The names of the kernels and callbacks that may report a panic, by their ids.
    names: RwLock<BTreeMap<usize, &'static str>>,
    flags: Mutex<FlagPool>,
    /// It is made when it is first needed.
    pool: Mutex<Option<Pool>>,
    context: Arc<Context>,
}

impl Gpu {
    /// In the card's primary context, which other libraries share.
    pub fn open(ordinal: usize) -> Result<Self> {
        let card = Self::describe(ordinal)?;
        Self::new(card, Arc::new(Context::primary(card_number(ordinal)?)?))
    }

    #[cfg(feature = "cudarc")]
    pub fn in_context(ordinal: usize, context: Context) -> Result<Self> {
        Self::new(Self::describe(ordinal)?, Arc::new(context))
    }

    /// The same card and context, with another architecture's limits.
    pub fn acting_as(&self, sm: usize) -> Result<Self> {
        let mut gpu = Self::new(Self::describe(self.card.ordinal)?, self.context.clone())?;
        gpu.card.limits = gpu.card.limits.lowered_to(sm)?;
        Ok(gpu)
    }

    fn new(card: Card, context: Arc<Context>) -> Result<Self> {
        let mut gpu = Self {
            card,
            modules: RwLock::default(),
            names: RwLock::default(),
            flags: Mutex::default(),
            pool: Mutex::default(),
            context,
        };
        if gpu.card.limits.hardware.cluster_blocks > 1 {
            gpu.card.limits.hardware.cluster_blocks = function::largest_cluster(gpu.loader())?;
        }
        Ok(gpu)
    }

    /// It refuses a card that cannot run kernels.
    fn describe(ordinal: usize) -> Result<Card> {
        use CardAttribute::*;
        let number = card_number(ordinal)?;
        let attribute = |name| {
            // SAFETY: the pointer is valid.
            output(|value| unsafe { driver::cuDeviceGetAttribute(value, name, number) }).map(|value| value as usize)
        };
        let mut name = [0_u8; 256];
        // SAFETY: the driver writes no more than the length.
        unsafe { driver::cuDeviceGetName(name.as_mut_ptr().cast(), name.len() as c_int, number) }?;
        let card = Card {
            ordinal,
            name: CStr::from_bytes_until_nul(&name).unwrap_or_default().to_string_lossy().into(),
            multiprocessors: attribute(Multiprocessors)?,
            is_integrated: attribute(Integrated)? != 0,
            // SAFETY: the pointer is valid.
            driver_version: output(|version| unsafe { driver::cuDriverGetVersion(version) })? as usize,
            limits: Limits {
                hardware: Hardware {
                    sm: 10 * attribute(ArchitectureMajor)? + attribute(ArchitectureMinor)?,
                    shared_bytes: attribute(SharedBytesOptIn)?,
                    cluster_blocks: if attribute(ClusterLaunch)? == 0 { 1 } else { MAX_CLUSTER_BLOCKS },
                    cache_bytes: attribute(CacheBytes)?,
                },
                acted: false,
            },
        };
        card.check_architecture().map(|()| card)
    }

    pub fn loader(&self) -> Loader<'_> {
        Loader { card: &self.card, context: &self.context }
    }

    /// Runs driver calls in this card's context.
    #[inline]
    fn call<T>(&self, calls: impl FnOnce() -> Called<T>) -> Result<T> {
        Ok(self.context.call(calls)?)
    }

    /// Runs a driver call that allocates, and gives `None` if there is too little memory.
    fn call_for_memory<T>(&self, allocate: impl FnOnce() -> Called<T>) -> Result<Option<T>> {
        match self.context.call(allocate) {
            Err(Code::OUT_OF_MEMORY) => Ok(None),
            address => Ok(Some(address?)),
        }
    }

    /// Runs a launch's own bookkeeping, whose allocations and queries would otherwise end a capture of another stream.
    pub fn beside_captures<T>(&self, bookkeeping: impl FnOnce() -> Result<T>) -> Result<T> {
        let mut mode = RELAXED_CAPTURE;
        // SAFETY: the pointer is valid.
        let mut exchange = || self.call(|| unsafe { driver::cuThreadExchangeStreamCaptureMode(&mut mode) });
        exchange()?;
        let result = bookkeeping();
        exchange().and(result)
    }

    /// `None` if there is too little memory.
    pub fn allocate(&self, bytes: usize) -> Result<Option<*mut u8>> {
        if bytes as u64 > self.total_bytes()? {
            return Ok(None);
        }
        // SAFETY: nothing reads the memory here.
        let address = self.call_for_memory(|| output(|address| unsafe { driver::cuMemAlloc_v2(address, bytes) }))?;
        Ok(address.map(|address| std::ptr::without_provenance_mut(address as usize)))
    }

    /// # Safety
    /// `address` came from `allocate`, and no work that uses it is pending.
    pub unsafe fn free(&self, address: *mut u8) {
        // SAFETY: the caller's duty. It fails only in a lost context, whose memory is gone.
        let _ = self.call(|| unsafe { driver::cuMemFree_v2(address as u64) });
    }

    /// Zeroed, page-locked host memory, or `None` if there is too little.
    pub fn pin(&self, layout: Layout) -> Result<Option<*mut u8>> {
        // SAFETY: the pointer is valid.
        let start =
            self.call_for_memory(|| output(|start| unsafe { driver::cuMemHostAlloc(start, layout.size(), 0) }))?;
        Ok(start.inspect(|start| {
            assert!(start.addr().is_multiple_of(layout.align()), "the driver's host memory is not aligned");
            // SAFETY: the driver has given this many bytes.
            unsafe { start.write_bytes(0, layout.size()) }
        }))
    }

    /// # Safety
    /// `address` came from `pin`, and no copy that uses it is pending.
    pub unsafe fn unpin(&self, address: *mut u8) {
        // SAFETY: the caller's duty.
        let _ = self.call(|| unsafe { driver::cuMemFreeHost(address) });
    }

    pub fn free_bytes(&self) -> Result<u64> {
        // SAFETY: the pointers are valid.
        Ok(self.call(|| output(|free| unsafe { driver::cuMemGetInfo_v2(free, &mut 0) }))? as u64)
    }

    pub fn total_bytes(&self) -> Result<u64> {
        // SAFETY: the pointers are valid.
        Ok(self.call(|| output(|total| unsafe { driver::cuMemGetInfo_v2(&mut 0, total) }))? as u64)
    }

    /// Waits for all streams.
    pub fn wait(&self) -> Result<()> {
        // SAFETY: it takes nothing.
        self.call(|| unsafe { driver::cuCtxSynchronize() })
    }

    /// The kernel's function and what it takes, if the card can run it in this shape.
    pub fn function(
        &self,
        kernel: &'static KernelInfo,
        variant: &Variant,
        shape: &LaunchShape,
    ) -> Result<(FunctionHandle, Usage)> {
        self.card.limits.check(kernel, shape.shared_bytes, &self.card)?;
        let loaded =
            |modules: &Vec<Module>| Some(modules.iter().find(|module| module.variant == *variant)?.function(shape));
        if let Some(function) = self.modules.read().get(&kernel.id()).and_then(loaded) {
            return function;
        }
        let module = Module::load(self.loader(), kernel, variant, shape)?;
        let function = module.function(shape);
        self.keep_name(kernel);
        // Two threads may load it at once. Both copies stay, since each has been handed out.
        self.modules.write().entry(kernel.id()).or_default().push(module);
        function
    }

    /// A clear panic flag.
    pub fn take_flag(&self) -> Result<PanicFlag> {
        let mut pool = self.flags.lock();
        pool.spare.pop().map_or_else(|| self.beside_captures(|| pool.grow(&self.context)), Ok)
    }

    /// Call it when the flag's launch is done.
    pub fn return_flag(&self, flag: PanicFlag) {
        flag.clear();
        self.flags.lock().spare.push(flag);
    }

    pub fn panic_at(&self, flag: PanicFlag) -> Option<Error> {
        let id = flag.culprit()?;
        let name = *self.names.read().get(&id)?;
        let advice = "run it on the CPU device (FFT_KERNEL_DEVICE=cpu) for the message and the line";
        Some(Error::new(ErrorKind::KernelFault, format!("kernel `{name}` panicked on {}; {advice}", self.card)))
    }

    pub fn keep_name(&self, kernel: &'static KernelInfo) {
        self.names.write().insert(kernel.id(), kernel.name());
    }
}

/// The driver's `CUdevice` for a card.
fn card_number(ordinal: usize) -> Result<c_int> {
    let count = card_count()?;
    if ordinal >= count {
        return Err(Error::new(ErrorKind::NoDevice, format!("the NVIDIA driver has {count} cards, numbered from 0")));
    }
    // SAFETY: the pointer is valid.
    Ok(output(|number| unsafe { driver::cuDeviceGet(number, ordinal as c_int) })?)
}
