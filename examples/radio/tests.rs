use fft_oracle::{Complex64, Transform, relative_error};

use super::*;

/// Each frame is weighted, folded to 1024 samples and transformed. The powers' mean starts at the negative frequencies.
fn mean_power(samples: &[Complex64], weights: &[f64], hop: usize) -> Vec<Complex64> {
    let fold = |frame: &[Complex64], n: usize| (n..weights.len()).step_by(1024).map(|n| frame[n] * weights[n]).sum();
    let frames = samples.windows(weights.len()).step_by(hop).flat_map(|frame| (0..1024).map(move |n| fold(frame, n)));
    let spectra = Transform::Forward.apply(1024, &frames.collect::<Vec<_>>());
    let scale = (spectra.len() / 1024) as f64 * weights.iter().sum::<f64>().powi(2);
    (512..1536)
        .map(|k| (spectra[k % 1024..].iter().step_by(1024).map(|z| z.norm_sqr()).sum::<f64>() / scale).into())
        .collect()
}

#[test]
fn both_spectra_agree_with_the_oracle_wherever_the_chunks_end() {
    let hann: Vec<f64> = (0..1024).map(|n| 0.5 - 0.5 * (TAU * f64::from(n) / 1024.0).cos()).collect();
    let sinc = |x: f64| (PI * x).sin() / (PI * x);
    let low_pass = |n: f64| sinc((n - 2047.5) / 1024.0) * (0.54 - 0.46 * (TAU * n / 4095.0).cos());
    let low_pass: Vec<f64> = (0..4096).map(f64::from).map(low_pass).collect();
    for (len, chunk_rows) in [(4096, 8), (19 * 1024, 8), (130_777, 40)] {
        let mut random = fastrand::Rng::with_seed(1);
        let bytes: Vec<u8> = (0..2 * len).map(|_| random.u8(..)).collect();
        let samples: Vec<_> =
            bytes.chunks(2).map(|z| Complex64::new((z[0] as i8).into(), (z[1] as i8).into())).collect();
        let spectra = mean_spectra(&Device::best().unwrap(), &bytes[..], chunk_rows).unwrap();
        for (ours, exact) in
            spectra.iter().zip([mean_power(&samples, &hann, 512), mean_power(&samples, &low_pass, 1024)])
        {
            assert!(relative_error(&Vec::from_iter(ours.iter().map(Complex64::from)), &exact) < 4e-7, "{len} samples");
        }
    }
}

#[test]
fn too_few_samples_and_half_a_sample_are_refused() {
    for (bytes, cause) in [(0, "has 0 samples"), (8190, "has 4095 samples"), (50_001, "middle of a sample")] {
        assert!(
            mean_spectra(&Device::best().unwrap(), &vec![0; bytes][..], 8).unwrap_err().to_string().contains(cause)
        );
    }
}
