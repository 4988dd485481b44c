//! Memory that one launch's passes hand to each other.

use std::sync::Arc;

use parking_lot::{Mutex, MutexGuard};

use crate::cpu::memory;
use crate::cuda::Gpu;
use crate::error::{Error, ErrorKind, Result};
use crate::stream::Timeline;

/// A stream's own, kept between launches, since a card's allocation would wait for all its work.
#[derive(Default)]
pub(crate) struct Scratch(Mutex<Option<Memory>>);

enum Memory {
    Host(Vec<Chunk>),
    Card { gpu: Arc<Gpu>, address: usize, bytes: usize },
}

#[derive(Clone, Copy)]
#[repr(align(16))]
struct Chunk(#[expect(dead_code, reason = "read through pointers")] [u8; 16]);

/// While it lives, no other thread's launch comes between the passes.
pub(crate) struct Lease<'a> {
    /// Aligned to 16 bytes.
    pub address: *mut u8,
    _memory: MutexGuard<'a, Option<Memory>>,
}

impl Timeline {
    pub(crate) fn lease(&self, needed: usize) -> Result<Lease<'_>> {
        let mut memory = self.scratch.0.lock();
        let address = match (&mut *memory, &self.gpu) {
            (Some(Memory::Card { address, bytes, .. }), _) if *bytes >= needed => {
                std::ptr::without_provenance_mut(*address)
            }
            (_, Some(stream)) => {
                stream.wait()?;
                *memory = None;
                let cause = || format!("its scratch needs {needed} bytes, and {} has too few free", stream.gpu.card);
                let address =
                    stream.gpu.allocate(needed)?.ok_or_else(|| Error::new(ErrorKind::OutOfMemory, cause()))?;
                *memory = Some(Memory::Card { gpu: stream.gpu.clone(), address: address.addr(), bytes: needed });
                address
            }
            (_, None) if !memory::may_hold(needed) => {
                let cause = format!("its scratch needs {needed} bytes, and the host has {} free", memory::available());
                return Err(Error::new(ErrorKind::OutOfMemory, cause));
            }
            // NaN, so that an item that nothing wrote shows.
            (_, None) => match memory.insert(Memory::Host(vec![Chunk([0xFF; 16]); needed.div_ceil(16)])) {
                Memory::Host(chunks) => chunks.as_mut_ptr().cast(),
                Memory::Card { .. } => unreachable!("it was just made"),
            },
        };
        Ok(Lease { address, _memory: memory })
    }
}

impl Drop for Memory {
    fn drop(&mut self) {
        if let Self::Card { gpu, address, .. } = self {
            // SAFETY: its stream has been waited for, or dropped, which waits too.
            unsafe { gpu.free(std::ptr::without_provenance_mut(*address)) }
        }
    }
}
