//! Kernels that use what a body may: helpers, closures, tables, structs and maths.

use fft_kernel::prelude::*;

#[fft_kernel(size = 4096, dir = both)]
pub fn convolve(fft: Fft, x: Input<Complex<f32>>, filter: &[Complex<f32>], y: Output<Complex<f32>>) {
    let spectrum = fft.forward(fft.load(x)).map(|k, z| z * filter[k]);
    fft.store(y, fft.inverse(spectrum));
}

#[derive(Clone, Copy)]
#[repr(C)]
pub struct Band {
    pub enabled: bool,
    pub gain: f64,
    pub edges: [u16; 2],
}

pub const TILT: [f32; 4] = [1.0, 0.5, -2.0, 0.25];

fn tilted<S: Shape>(samples: Fragment<i16, S>) -> Fragment<f32, S> {
    samples.map(|n, sample| f32::from(sample) * TILT[n % 4])
}

fn spectrum_of<K: Forward<f32>>(fft: Fft<K>, samples: Fragment<f32, Points<K>>) -> Fragment<Complex<f32>, Bins<K>> {
    fft.forward(samples)
}

/// Every kind of parameter, at odd sizes and alignments, under names that the launcher uses too.
#[fft_kernel(size = 1 << 8, ty = r2c)]
pub fn every_parameter(
    launch: u8,
    rows: Input<i16>,
    self::Band { enabled, gain, edges }: self::Band,
    _: (),
    fft: Fft,
    thread: &[Band],
    queue: Output<Complex<f32>>,
) {
    let spectrum = spectrum_of(fft, tilted(fft.load_raw(rows)));
    let passes = |k: usize| enabled && (edges[0]..edges[1]).contains(&(k as u16));
    let gain = (gain * thread[fft.row()].gain) as f32 * f32::from(launch) / Fft::SIZE as f32;
    fft.store(queue, spectrum.map(|k, z| if passes(k) { z * gain } else { Complex::ZERO }));
}

/// `map` sees each sample and each bin once, by its true number.
#[fft_kernel(size = 128, ty = r2c, dir = both, ept = 8)]
pub fn number_items(fft: Fft, x: Input<f32>, samples: Output<[u32; 2]>, bins: Output<u32>) {
    let signal = fft.load(x);
    fft.store(samples, signal.map(|n, _| [fft.row() as u32, n as u32]));
    let number = |k: usize, _| {
        assert!(k <= Fft::SIZE / 2);
        k as u32
    };
    fft.store(bins, fft.forward(signal).map(number));
}

/// The load and the store give an item to different threads.
#[fft_kernel(size = 512, ty = r2c, ept = 8, ffts_per_block = 3)]
pub fn power_in_place(fft: Fft, rows: InOut<f32>) {
    fft.store(rows, fft.forward(fft.load(rows)).map(|_, z| z.norm_sqr()));
}

/// The methods that `core` lacks, and a comparison of slices, which needs `memcmp`.
#[fft_kernel(size = 64, dir = forward)]
pub fn decibels(fft: Fft, x: Input<Complex<f32>>, unit: &[u8], y: Output<f32>) {
    let factor = if unit == b"amplitude" { 20.0 } else { 10.0 };
    fft.store(y, fft.forward(fft.load(x)).map(|_, z| factor * z.norm().log10()));
}
