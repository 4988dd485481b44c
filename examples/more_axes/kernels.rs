//! Compiled for the host and again for the GPU.

use fft_kernel::prelude::*;

/// One axis of a 512² array. The launch's view says which.
#[fft_kernel(size = 512, dir = forward)]
pub fn lines_of_512(fft: Fft, lines: InOut<Complex<f32>>) {
    fft.store(lines, fft.forward(fft.load(lines)));
}

/// One axis of a 64³ array.
#[fft_kernel(size = 64, dir = forward)]
pub fn lines_of_64(fft: Fft, lines: InOut<Complex<f32>>) {
    fft.store(lines, fft.forward(fft.load(lines)));
}
