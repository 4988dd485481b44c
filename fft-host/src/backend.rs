//! The two kinds of device, behind the operations that the rest of the crate needs.

use std::alloc::Layout;
use std::fmt;
use std::sync::Arc;

use crate::cpu::{self, Cpu};
use crate::cuda::{Gpu, GpuStream};
use crate::error::{Error, ErrorKind, Result};
use crate::limits::Limits;

pub(crate) enum Backend {
    Cpu(Cpu),
    Cuda(Arc<Gpu>),
}

impl Backend {
    pub fn limits(&self) -> &Limits {
        match self {
            Self::Cpu(cpu) => &cpu.limits,
            Self::Cuda(gpu) => &gpu.card.limits,
        }
    }

    pub fn acting_as(&self, sm: usize) -> Result<Self> {
        match self {
            Self::Cpu(cpu) => cpu.acting_as(sm).map(Self::Cpu),
            Self::Cuda(gpu) => Ok(Self::Cuda(Arc::new(gpu.acting_as(sm)?))),
        }
    }

    /// Names the devices that may share tuning results.
    pub fn model(&self) -> String {
        let hardware = if let Self::Cuda(gpu) = self { &gpu.card.name } else { "cpu" };
        format!("{hardware}{}", self.limits().name_suffix())
    }

    /// The CPU device works as it is asked, so it has no queue.
    pub fn new_queue(&self) -> Result<Option<GpuStream>> {
        match self {
            Self::Cpu(_) => Ok(None),
            Self::Cuda(gpu) => GpuStream::new(gpu).map(Some),
        }
    }

    /// Memory for `len` items, with its layout. On the CPU it is zeroed.
    pub fn allocate<T>(&self, len: usize) -> Result<(*mut u8, Layout)> {
        const { assert!(align_of::<T>() <= 256, "device memory is aligned to at most 256 bytes") };
        let layout = Layout::array::<T>(len).and_then(|layout| layout.align_to(16)).ok();
        let address = match (layout, self) {
            (None, _) => None,
            (Some(layout), _) if layout.size() == 0 => Some(std::ptr::without_provenance_mut(layout.align())),
            (Some(layout), Self::Cpu(_)) => cpu::memory::allocate(layout),
            // Asked for too much of the host's memory, the system would end some process.
            (Some(layout), Self::Cuda(gpu)) if gpu.card.is_integrated && !cpu::memory::may_hold(layout.size()) => None,
            (Some(layout), Self::Cuda(gpu)) => gpu.allocate(layout.size())?,
        };
        if let Some(allocated) = address.zip(layout) {
            return Ok(allocated);
        }
        let free = match self {
            // On an integrated card, the driver does not count what the system's caches would give up.
            Self::Cuda(gpu) if !gpu.card.is_integrated => gpu.free_bytes()?,
            _ => cpu::memory::available(),
        };
        let needed = len as u128 * size_of::<T>() as u128;
        Err(Error::new(ErrorKind::OutOfMemory, format!("it needs {needed} bytes, and {self} has {free} free")))
    }

    /// All of the device's memory, if it is known and so many bytes are worth asking about.
    pub fn total_bytes(&self, needed: usize) -> Result<Option<u64>> {
        match self {
            _ if needed < cpu::memory::LARGE_BYTES => Ok(None),
            Self::Cpu(_) => Ok(Some(cpu::memory::total()).filter(|&total| total > 0)),
            Self::Cuda(gpu) => gpu.total_bytes().map(Some),
        }
    }

    /// # Safety
    /// Both come from one call of `allocate`, and no work that uses the memory is pending.
    pub unsafe fn free(&self, address: *mut u8, layout: Layout) {
        // SAFETY: the caller's duty.
        unsafe {
            match self {
                _ if layout.size() == 0 => {}
                Self::Cpu(_) => std::alloc::dealloc(address, layout),
                Self::Cuda(gpu) => gpu.free(address),
            }
        }
    }
}

impl fmt::Display for Backend {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Cpu(cpu) => {
                write!(f, "cpu{}{}", if cpu.checking { ":checked" } else { "" }, cpu.limits.name_suffix())
            }
            Self::Cuda(gpu) => gpu.card.fmt(f),
        }
    }
}
