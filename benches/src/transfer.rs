//! Fills device memory in pieces. A host array of a launch's size would take longer to make than its race takes to run.

use anyhow::Result;
use cudarc::driver::result;
use fft_kernel::{Buffer, Device};
use fft_oracle::Item;

const PIECE_ITEMS: usize = 1 << 19;

/// A buffer of `len` items, in which `pattern` repeats.
pub fn repeated<T: Item>(device: &Device, pattern: &[T], len: usize) -> Result<Buffer<T>> {
    let (piece, mut buffer) = (pattern.repeat(PIECE_ITEMS.div_ceil(pattern.len())), device.zeros(len)?);
    for start in (0..len).step_by(piece.len()) {
        let piece = &piece[..piece.len().min(len - start)];
        buffer.slice_mut(start..start + piece.len())?.copy_from(piece)?;
    }
    Ok(buffer)
}

/// # Safety
/// The device memory at `address` has room for the items, and is idle.
pub unsafe fn to_peer<T: Item>(items: &Buffer<T>, address: u64) -> Result<()> {
    for start in (0..items.len()).step_by(PIECE_ITEMS) {
        let piece = items.slice(start..items.len().min(start + PIECE_ITEMS))?.download()?;
        // SAFETY: the caller's duty.
        unsafe { result::memcpy_htod_sync(address + (start * size_of::<T>()) as u64, &piece) }?;
    }
    Ok(())
}
