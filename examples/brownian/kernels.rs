//! Compiled for the host and again for the GPU.

use fft_kernel::prelude::*;

/// The steps of a path, from time 0 to time 1.
pub const STEPS: usize = 1024;
/// The width of a bin of the paths' peaks.
pub const BIN_WIDTH: f32 = 1.0 / 16.0;

/// Davies and Harte's method lays the steps' covariance round a circle of twice their number. Its spectrum then says how
/// much of each frequency white noise needs, to have exactly that covariance.
#[fft_kernel(size = 2048, dir = forward, precision = f64, norm = forward)]
pub fn amplitudes(fft: Fft, hurst: f64, amplitudes: Output<f32>) {
    let variance = |steps: f64| (steps.abs() / STEPS as f64).powf(2.0 * hurst);
    let covariance = fft.points(|n| {
        let lag = n.min(Fft::SIZE - n) as f64;
        Complex::from((variance(lag + 1.0) + variance(lag - 1.0)) / 2.0 - variance(lag))
    });
    fft.store(amplitudes, fft.forward(covariance).map(|_, z| z.re.max(0.0).sqrt() as f32));
}

/// A row makes two independent paths, as its real and its imaginary part. No path ever reaches memory.
/// With twice the default `ept`, half as many threads take part in the scan and the maxima.
#[fft_kernel(size = 2048, dir = forward, ept = 32)]
pub fn simulate(fft: Fft, seed: u64, amplitudes: &[f32], ends: Output<Complex<f32>, 1>, peaks: Histogram) {
    let random = Random::new(seed, fft.row());
    let amplitudes = &amplitudes[..Fft::SIZE];
    let noise = fft.bins(|k| random.normal::<Complex<f32>>(k, 0) * amplitudes[k]);
    let paths = fft.forward(noise).take::<STEPS>().scan(|a, b| a + b);
    fft.store_one(ends, paths.get(STEPS - 1));
    // A path starts at 0, and `as` takes a negative peak as that too.
    let bin = |peak: f32| ((peak / BIN_WIDTH) as usize).min(peaks.bins() - 1);
    fft.count_one(peaks, bin(paths.map(|_, z| z.re).max()));
    fft.count_one(peaks, bin(paths.map(|_, z| z.im).max()));
}
