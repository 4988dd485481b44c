//! Kernels that add a table's row to each of theirs.

use fft_kernel::prelude::*;

#[fft_kernel(size = 256, ty = r2c, dir = both)]
pub fn from_slice(fft: Fft, x: Input<f32>, table: &[f32], y: Output<f32>) {
    fft.store(y, fft.load(x) + fft.load_slice(&table[fft.row() * Fft::SIZE % table.len()..]));
}

#[fft_kernel(size = 4096, ty = r2c, dir = both, exec = cluster)]
pub fn from_input(fft: Fft, x: Input<f32>, table: Input<f32>, y: Output<f32>) {
    fft.store(y, fft.load(x) + fft.load(table));
}
