//! The kernel that the cudarc, cust and CuPy examples launch.

use fft_kernel::prelude::*;

/// The power in each bin, times `gain`.
#[fft_kernel(size = 256, dir = forward)]
pub fn power(fft: Fft, signal: Input<Complex<f32>>, gain: f32, power: Output<f32>) {
    fft.store(power, fft.forward(fft.load(signal)).map(|_, z| z.norm_sqr() * gain));
}
