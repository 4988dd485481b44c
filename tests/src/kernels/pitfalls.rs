//! Kernels for faults that other FFT libraries have had.

use fft_kernel::prelude::*;

/// The same condition on both sides of the FFT tempts a compiler to copy the barriers into both arms.
#[fft_kernel(size = 64, dir = forward, ept = 2, ffts_per_block = 4)]
pub fn branch_around(fft: Fft, x: Input<Complex<f32>>, scales: &[f32], y: Output<Complex<f32>>) {
    let odd = fft.row() % 2 == 1;
    let mut signal = fft.load(x);
    if odd {
        signal = signal.map(|_, z| z * scales[0]);
    }
    let mut spectrum = fft.forward(signal);
    if odd {
        spectrum = spectrum.map(|_, z| z * scales[1]);
    }
    fft.store(y, spectrum);
}

/// As [`branch_around`], with barriers of the whole block.
#[fft_kernel(size = 256, dir = forward, ept = 4, ffts_per_block = 4)]
pub fn branch_around_block(fft: Fft, x: Input<Complex<f32>>, scales: &[f32], y: Output<Complex<f32>>) {
    let scale = |side: usize| if fft.row() % 2 == 1 { Some(scales[side]) } else { None };
    let signal = fft.load(x);
    let spectrum = fft.forward(scale(0).map_or(signal, |scale| signal.map(|_, z| z * scale)));
    fft.store(y, scale(1).map_or(spectrum, |scale| spectrum.map(|_, z| z * scale)));
}

#[fft_kernel(size = 512, dir = both)]
pub fn there_and_back(fft: Fft, x: Input<Complex<f32>>, times: u32, y: Output<Complex<f32>>) {
    let mut signal = fft.load(x);
    for _ in 0..times {
        signal = fft.inverse(fft.forward(signal));
    }
    fft.store(y, signal);
}

#[fft_kernel(size = 16, ty = r2c, dir = both)]
pub fn real_there_and_back(fft: Fft, x: Input<f32>, y: Output<f32>) {
    fft.store(y, fft.inverse(fft.forward(fft.load(x))));
}

#[fft_kernel(size = 512, dir = forward)]
pub fn fill_with_ones(fft: Fft, rows: InOut<Complex<f32>>) {
    fft.store(rows, fft.load(rows).map(|_, _| Complex::ONE));
}

#[fft_kernel(size = 512, dir = forward)]
pub fn in_place(fft: Fft, rows: InOut<Complex<f32>>) {
    fft.store(rows, fft.forward(fft.load(rows)));
}

/// PTX has only ASCII, even in its comments.
#[fft_kernel(size = 8, dir = forward)]
pub fn größe(fft: Fft, zeilen: InOut<Complex<f32>>) {
    static MASSSTÄBE: [f32; 3] = [1.0, 2.0, 3.0];
    fft.store(zeilen, fft.load(zeilen).map(|k, z| z * MASSSTÄBE[k % 3]));
}
