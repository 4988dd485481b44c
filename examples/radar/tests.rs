use fft_oracle::{Complex64, Transform, relative_error};

use super::*;

#[test]
fn the_map_agrees_with_direct_correlation_and_peaks_at_the_targets() {
    let echoes = echoes();
    let map = range_doppler(&Device::best().unwrap(), &echoes).unwrap();
    // I₀(x) is the mean of exp(x · cos θ).
    let bessel = |x: f64| (0..64).map(|step| (x * (TAU * f64::from(step) / 64.0).cos()).exp()).sum::<f64>();
    let taper = |pulse: usize| bessel(7.0 * (1.0 - (pulse as f64 / 127.5 - 1.0).powi(2)).sqrt()) / bessel(7.0);
    let pulse: Vec<Complex64> = (0..CHIRP).map(|n| chirp(n).conj()).collect();
    for delay in (0..SAMPLES).step_by(91).chain([500, 4095]) {
        let echo = |row: &[Complex<i16>], n: usize| {
            let z = row[(delay + n) % SAMPLES];
            Complex64::new(z.re.into(), z.im.into())
        };
        let compressed =
            echoes.chunks(SAMPLES).map(|row| (0..CHIRP).map(|n| echo(row, n) * pulse[n]).sum::<Complex64>());
        let spectrum =
            Transform::Forward.apply(PULSES, &Vec::from_iter((0..).zip(compressed).map(|(pulse, z)| z * taper(pulse))));
        let expected = Vec::from_iter((128..384).map(|k| spectrum[k % 256].norm().into()));
        let amplitudes = Vec::from_iter(
            map[delay..].iter().step_by(SAMPLES).map(|&level| 10_f64.powf(f64::from(level) / 20.0).into()),
        );
        // The fast logarithm holds 150 dB to 6e-5 dB, which is 7e-6 of an amplitude.
        assert!(relative_error(&amplitudes, &expected) < 1e-5, "delay {delay}");
    }
    for (delay, shift, _) in TARGETS {
        let loudest = (0..PULSES).max_by(|a, b| map[a * SAMPLES + delay].total_cmp(&map[b * SAMPLES + delay]));
        assert_eq!(loudest, Some((128.0 + 256.0 * shift) as usize));
    }
}
