use std::f64::consts::TAU;

use fft_oracle::{Complex64, Precision, Transform, narrow, relative_error, widen};

use super::*;

fn gated(level: &str, samples: &[Complex64], channels: usize) -> Result<Vec<Complex64>> {
    let folder = tempfile::tempdir()?;
    let [input, output] = ["in.wav", "out.wav"].map(|name| folder.path().join(name));
    Recording { samples: narrow(samples), channels, rate: 8000 }.write(&input)?;
    run(&Device::best()?, vec![level.into(), input.into(), output.clone().into()])?;
    Ok(widen(&wav::read(&output)?.samples))
}

#[test]
fn an_open_gate_returns_the_input() {
    for (len, channels) in [(5, 1), (256, 1), (30_001, 1), (5000, 2)] {
        let samples = Transform::R2c.random_rows(len, channels, Precision::F32, 1);
        assert!(relative_error(&gated("-inf", &samples, channels).unwrap(), &samples) < 3e-7, "two transforms' error");
    }
    assert!(gated("loud", &[Complex64::ONE], 1).unwrap_err().to_string().contains("`loud` is no level"));
}

#[test]
fn a_closed_gate_agrees_with_the_oracle() {
    let noise = Transform::R2c.random_rows(8192, 1, Precision::F32, 2);
    let samples =
        widen(&narrow::<f32>(&Vec::from_iter((0..).zip(noise).map(|(n, z)| 0.1 * z + (0.2 * f64::from(n)).sin()))));
    let hann = |n: usize| 0.5 - 0.5 * (TAU * n as f64 / 1024.0).cos();
    let padded = [&[Complex64::ZERO; 768], &samples[..], &[Complex64::ZERO; 768]].concat();
    let mut expected = vec![Complex64::ZERO; padded.len()];
    for start in (0..=padded.len() - 1024).step_by(256) {
        let mut bins = Transform::R2c.apply(1024, &Vec::from_iter((0..1024).map(|n| padded[start + n] * hann(n))));
        bins.iter_mut().filter(|z| z.norm() < 2.56).for_each(|z| *z = Complex64::ZERO);
        (0..).zip(Transform::C2r.apply(1024, &bins)).for_each(|(n, x)| expected[start + n] += x * hann(n) / 1536.0);
    }
    let output = gated("-40", &samples, 1).unwrap();
    assert!(relative_error(&output, &expected[768..][..8192]) < 3e-7);
    assert!(relative_error(&output, &samples) > 0.03, "the noise is gone");
}
