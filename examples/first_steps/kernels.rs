//! Compiled for the host and again for the GPU.

use fft_kernel::prelude::*;

/// A plain FFT of each row.
#[fft_kernel(size = 256, dir = forward)]
pub fn spectrum(fft: Fft, signal: Input<Complex<f32>>, bins: Output<Complex<f32>>) {
    fft.store(bins, fft.forward(fft.load(signal)));
}

/// Your own code, fused with the transform: 257 bins are scaled, and become 512 real samples.
#[fft_kernel(size = 512, ty = c2r, dir = inverse, ept = 8)]
pub fn synthesize(fft: Fft, bins: Input<Complex<f32>>, gain: f32, out: Output<f32>) {
    let spectrum = fft.load(bins).map(|_k, z| z * gain);
    fft.store(out, fft.inverse(spectrum));
}

/// A short row fits one thread, which needs no barrier and no shared memory. This one works in place.
#[fft_kernel(size = 16, dir = forward, exec = thread)]
pub fn in_one_thread(fft: Fft, rows: InOut<Complex<f32>>) {
    fft.store(rows, fft.forward(fft.load(rows)));
}

/// On a struct, the attribute only describes an FFT, as cuFFTDx does.
#[fft_kernel(size = 128, dir = forward, ept = 8, ffts_per_block = 1)]
pub struct Fft128;

/// Then the indices, the launch shape and the safety are yours.
///
/// # Safety
/// `rows` has 128 items for each block, and a block has the threads and shared memory that [`Fft128`] needs.
#[gpu_kernel]
pub unsafe fn by_hand(thread: Thread, rows: *mut Complex<f32>) {
    let first = thread.block_idx()[0] * Fft128::SIZE + thread.index();
    // SAFETY: each item is in the block's row and has one thread, and all threads make the call.
    unsafe {
        let mut registers = Fft128::registers(|i| *rows.add(first + i * Fft128::STRIDE));
        Fft128::execute(thread, &mut registers, thread.shared_memory());
        for (i, bin) in registers.into_iter().enumerate() {
            *rows.add(first + i * Fft128::STRIDE) = bin;
        }
    }
}
