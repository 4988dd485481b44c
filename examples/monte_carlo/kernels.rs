//! Compiled for the host and again for the GPU.

use fft_kernel::prelude::*;

pub const TRIALS: usize = 1000;

/// Statistics of the crest factor: a signal's peak over its root mean square.
#[derive(Clone, Copy, Debug, Default)]
#[repr(C)]
pub struct Statistics {
    pub mean: f32,
    pub deviation: f32,
    pub worst: f32,
}

/// A tone's angle, from −π to π.
pub fn phase(random: Random, trial: usize, bin: usize) -> f32 {
    (random.uniform::<f32>(bin, trial) - 0.5) * core::f32::consts::TAU
}

/// Row r sums 4 · (r + 1) tones of random phase, a thousand times. It reads nothing, and writes twelve bytes.
#[fft_kernel(size = 512, ty = c2r)]
pub fn crest_factors(fft: Fft, seed: u64, statistics: Output<Statistics, 1>) {
    let random = Random::new(seed, fft.row());
    let tones = 1..=4 * (fft.row() + 1);
    let mut mean = 0.0;
    let mut squares = 0.0;
    let mut worst = 0.0_f32;
    for trial in 0..TRIALS {
        let tone = |k| math::fast::cis(phase(random, trial, k));
        let signal = fft.inverse(fft.bins(|k| if tones.contains(&k) { tone(k) } else { Complex::ZERO }));
        let crest = signal.map(|_, x| x.abs()).max() / (signal.map(|_, x| x * x).sum() / 512.0).sqrt();
        // Welford's update, which does not cancel.
        let step = crest - mean;
        mean += step / (trial + 1) as f32;
        (squares, worst) = (squares + step * (crest - mean), worst.max(crest));
    }
    fft.store_one(statistics, Statistics { mean, deviation: (squares / TRIALS as f32).sqrt(), worst });
}
