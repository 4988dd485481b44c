//! Memory that one launch's passes hand to each other.

use std::sync::Arc;

use parking_lot::{Mutex, MutexGuard};

use crate::cpu::memory;
use crate::cuda::{Gpu, GpuStream};
use crate::error::{Error, ErrorKind, Result};
use crate::stream::Timeline;

/// A stream's own, kept between launches, since a card's allocation would wait for all its work.
#[derive(Default)]
pub(crate) struct Scratch(Mutex<Held>);

#[derive(Default)]
struct Held {
    host: Vec<Chunk>,
    /// The last is in use. The others are too small, but graphs have their addresses.
    card: Vec<CardMemory>,
}

struct CardMemory {
    gpu: Arc<Gpu>,
    address: usize,
    bytes: usize,
    in_a_graph: bool,
}

#[derive(Clone, Copy)]
#[repr(align(16))]
struct Chunk(#[expect(dead_code, reason = "read through pointers")] [u8; 16]);

/// While it lives, no other thread's launch comes between the passes.
pub(crate) struct Lease<'a> {
    /// Aligned to 16 bytes.
    pub address: *mut u8,
    _held: MutexGuard<'a, Held>,
}

impl Timeline {
    pub(crate) fn lease(&self, needed: usize) -> Result<Lease<'_>> {
        let mut held = self.scratch.0.lock();
        let address = match &self.gpu {
            Some(stream) => held.on_card(stream, needed)?,
            None => held.on_host(needed)?,
        };
        Ok(Lease { address, _held: held })
    }
}

impl Held {
    fn on_card(&mut self, stream: &GpuStream, needed: usize) -> Result<*mut u8> {
        if let Some(memory) = self.card.last_mut().filter(|memory| memory.bytes >= needed) {
            memory.in_a_graph |= stream.is_capturing()?;
            return Ok(std::ptr::without_provenance_mut(memory.address));
        }
        stream.wait()?;
        self.card.retain(|memory| memory.in_a_graph);
        let cause = || format!("its scratch needs {needed} bytes, and {} has too few free", stream.gpu.card);
        let address = stream.gpu.allocate(needed)?.ok_or_else(|| Error::new(ErrorKind::OutOfMemory, cause()))?;
        self.card.push(CardMemory {
            gpu: stream.gpu.clone(),
            address: address.addr(),
            bytes: needed,
            in_a_graph: false,
        });
        Ok(address)
    }

    fn on_host(&mut self, needed: usize) -> Result<*mut u8> {
        if !memory::may_hold(needed) {
            let cause = format!("its scratch needs {needed} bytes, and the host has {} free", memory::available());
            return Err(Error::new(ErrorKind::OutOfMemory, cause));
        }
        // NaN, so that an item that nothing wrote shows.
        self.host = vec![Chunk([0xFF; 16]); needed.div_ceil(16)];
        Ok(self.host.as_mut_ptr().cast())
    }
}

impl Drop for CardMemory {
    fn drop(&mut self) {
        // SAFETY: its stream has been waited for.
        unsafe { self.gpu.free(std::ptr::without_provenance_mut(self.address)) }
    }
}
