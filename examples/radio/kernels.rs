//! Compiled for the host and again for the GPU.

use fft_kernel::prelude::*;

pub const CHANNELS: usize = 1024;
pub const TAPS: usize = 4;

static HANN: [f32; CHANNELS] = Window::Hann.periodic();

/// Welch's method: the windowed frames' power, summed in registers. The bytes become floats as they are loaded.
#[fft_kernel(size = 1024, dir = forward)]
pub fn welch(fft: Fft, frames: Input<Complex<i8>>, power: Sum<f32>) {
    let spectrum = fft.forward(fft.load(frames).map(|n, z| z * HANN[n]));
    fft.store(power, spectrum.map(|_, z| z.norm_sqr()));
}

/// A polyphase filter bank: four rows in turn are weighted and added before the transform, which sharpens its channels.
#[fft_kernel(size = 1024, dir = forward, ept = 16)]
pub fn filter_bank(fft: Fft, samples: Input<Complex<i8>>, weights: &[[f32; TAPS]], power: Sum<f32>) {
    let folded = (0..TAPS).fold(fft.points(|_| Complex::ZERO), |sum, tap| {
        sum.zip(fft.load_row(samples, fft.row() + tap)).map(|n, (sum, z)| sum + z * weights[n][tap])
    });
    fft.store(power, fft.forward(folded).map(|_, z| z.norm_sqr()));
}
