use fft_oracle::{Complex64, Precision, Transform, narrow, relative_error};

use super::*;

#[test]
fn each_column_is_the_windowed_spectrum_of_its_frame() {
    let noise = Transform::R2c.random_rows(300, 1, Precision::F32, 1);
    let columns = spectrogram(&Device::best().unwrap(), &narrow(&noise)).unwrap();
    assert_eq!(columns.len(), 300);

    let padded = [vec![Complex64::ZERO; 512], noise, vec![Complex64::ZERO; 511]].concat();
    let hann = |n: usize| 0.5 - 0.5 * (TAU * n as f64 / 1024.0).cos();
    let frames: Vec<_> = padded.windows(1024).flat_map(|frame| (0..1024).map(|n| frame[n] * hann(n))).collect();
    let expected: Vec<Complex64> =
        Transform::R2c.apply(1024, &frames).iter().map(|z| (z.norm() / 256.0).into()).collect();
    let amplitudes: Vec<Complex64> =
        columns.concat().iter().map(|&level| 10_f64.powf(f64::from(level) / 20.0).into()).collect();
    // A level near −40 dB is held to 2e-6 dB, which is 2e-7 of its amplitude.
    assert!(relative_error(&amplitudes, &expected) < 1e-6);
}

#[test]
fn a_short_full_scale_tone_in_a_long_recording_is_0_db_at_its_time() {
    let mut samples = vec![0.0; 5_000_000];
    for (n, sample) in samples[4_500_000..4_502_000].iter_mut().enumerate() {
        *sample = (TAU * 100.0 * n as f64 / 1024.0).sin() as f32;
    }
    let columns = spectrogram(&Device::best().unwrap(), &samples).unwrap();
    assert!(columns[COLUMNS * 9 / 10][100].abs() < 1e-3, "{}", columns[COLUMNS * 9 / 10][100]);
    assert_eq!(columns[COLUMNS / 2], [-200.0; BINS]);
}
