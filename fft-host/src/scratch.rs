//! Memory that one launch's passes hand to each other.

use std::sync::Arc;

use parking_lot::{Mutex, MutexGuard};

use crate::cpu::memory;
use crate::cuda::{Gpu, GpuStream};
use crate::error::{Error, ErrorKind, Result};

/// A GPU stream's own, kept between launches, since a card's allocation would wait for all its work. The last is in
/// use. The others are too small, but graphs have their addresses.
#[derive(Default)]
pub(crate) struct Scratch(Mutex<Vec<CardMemory>>);

struct CardMemory {
    gpu: Arc<Gpu>,
    address: usize,
    bytes: usize,
    in_a_graph: bool,
}

#[derive(Clone, Copy)]
#[repr(align(16))]
struct Chunk(#[expect(dead_code, reason = "read through pointers")] [u8; 16]);

/// While it lives, no other thread's launch uses the memory.
pub(crate) struct Lease<'a> {
    /// Aligned to 16 bytes.
    pub address: *mut u8,
    _on_card: Option<MutexGuard<'a, Vec<CardMemory>>>,
    /// On the CPU each launch has its own, so that threads do not wait for each other's whole runs.
    _on_host: Vec<Chunk>,
}

impl Scratch {
    /// `stream` is the one that owns it, or none on the CPU device.
    pub fn lease(&self, stream: Option<&GpuStream>, needed: usize) -> Result<Lease<'_>> {
        let Some(stream) = stream else {
            let mut chunks = on_host(needed)?;
            return Ok(Lease { address: chunks.as_mut_ptr().cast(), _on_card: None, _on_host: chunks });
        };
        let mut held = self.0.lock();
        Ok(Lease { address: on_card(&mut held, stream, needed)?, _on_card: Some(held), _on_host: Vec::new() })
    }

    /// Frees the card's memory that no captured graph uses.
    ///
    /// # Safety
    /// The stream that owns it has finished its work.
    pub unsafe fn release(&self) {
        self.0.lock().retain(|memory| memory.in_a_graph);
    }
}

fn on_card(held: &mut Vec<CardMemory>, stream: &GpuStream, needed: usize) -> Result<*mut u8> {
    if let Some(memory) = held.last_mut().filter(|memory| memory.bytes >= needed) {
        memory.in_a_graph |= stream.is_capturing()?;
        return Ok(std::ptr::without_provenance_mut(memory.address));
    }
    stream.wait()?;
    held.retain(|memory| memory.in_a_graph);
    let cause = || format!("its scratch needs {needed} bytes, and {} has too few free", stream.gpu.card);
    let address = stream.gpu.allocate(needed)?.ok_or_else(|| Error::new(ErrorKind::OutOfMemory, cause()))?;
    held.push(CardMemory { gpu: stream.gpu.clone(), address: address.addr(), bytes: needed, in_a_graph: false });
    Ok(address)
}

fn on_host(needed: usize) -> Result<Vec<Chunk>> {
    let mut chunks = Vec::new();
    if !memory::may_hold(needed) || chunks.try_reserve_exact(needed.div_ceil(16)).is_err() {
        let cause = format!("its scratch needs {needed} bytes, and the host has {} free", memory::available());
        return Err(Error::new(ErrorKind::OutOfMemory, cause));
    }
    // NaN, so that an item that nothing wrote shows.
    chunks.resize(needed.div_ceil(16), Chunk([0xFF; 16]));
    Ok(chunks)
}

impl Drop for CardMemory {
    fn drop(&mut self) {
        // SAFETY: its stream has been waited for.
        unsafe { self.gpu.free(std::ptr::without_provenance_mut(self.address)) }
    }
}
