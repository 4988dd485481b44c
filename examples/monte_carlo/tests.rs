use fft_kernel::Random;
use fft_oracle::{Complex64, Transform, relative_error, widen};

use super::*;
use kernels::{TRIALS, phase};

#[test]
fn the_statistics_are_the_oracles_for_the_same_phases() {
    for (row, ours) in statistics(&Device::best().unwrap(), 3).unwrap().into_iter().enumerate() {
        let random = Random::new(SEED, row);
        let tones = 4 * (row + 1);
        let bin = |trial, k| Complex64::from_polar((1..=tones).contains(&k).into(), phase(random, trial, k).into());
        let signals = Transform::C2r
            .apply(512, &Vec::from_iter((0..TRIALS).flat_map(|trial| (0..257).map(move |k| bin(trial, k)))));
        // By Parseval's theorem, the mean square is twice the number of tones.
        let crest =
            |signal: &[Complex64]| signal.iter().fold(0.0, |peak, x| x.norm().max(peak)) / (2.0 * tones as f64).sqrt();
        let crests: Vec<f64> = signals.chunks(512).map(crest).collect();
        let mean = crests.iter().sum::<f64>() / 1000.0;
        let deviation = (crests.iter().map(|crest| (crest - mean).powi(2)).sum::<f64>() / 1000.0).sqrt();
        let expected = [mean, deviation, crests.iter().copied().fold(0.0, f64::max)];
        assert!(relative_error(&widen(&[ours.mean, ours.deviation, ours.worst]), &widen(&expected)) < 3e-6, "{ours:?}");
    }
}
