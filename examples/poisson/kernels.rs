//! Compiled for the host and again for the GPU.

use core::f64::consts::TAU;

use fft_kernel::prelude::*;

/// Solves ∇²u = f for one wave on a periodic cube of side 1, where the Laplacian is a product with −k². The mean is zero.
#[fft_callback]
pub fn inverse_laplacian(bin: [usize; 3], source: Complex<f64>, side: usize) -> Complex<f64> {
    let [z, y, x] = bin.map(|bin| TAU * bin.min(side - bin) as f64);
    let square = z * z + y * y + x * x;
    source * if square == 0.0 { 0.0 } else { -1.0 / square }
}
