//! Compiled for the host and again for the GPU.

use fft_kernel::prelude::*;

static HANN: [f32; 1024] = Window::Hann.periodic();

/// A window, a real FFT and decibels, with no trip through memory between them.
#[fft_kernel(size = 1024, ty = r2c)]
pub fn levels(fft: Fft, frames: Input<f32>, decibels: Output<f32>) {
    let windowed = fft.load(frames).map(|n, sample| sample * HANN[n]);
    // A Hann window sums to N/2, and a sine puts half of that in its bin. So a full-scale sine is 0 dB.
    let full_scale = Fft::SIZE as f32 / 4.0;
    let level = |z: Complex<f32>| 20.0 * (z.norm() / full_scale).max(1e-10).log10();
    fft.store(decibels, fft.forward(windowed).map(|_bin, z| level(z)));
}
