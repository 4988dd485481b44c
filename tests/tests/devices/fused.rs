//! The user's own code around a transform.

use fft_kernel::{Complex, Device};
use fft_oracle::{Complex64, Precision, Transform, error_bound, narrow, poison, relative_error, widen};
use fft_tests::case::guarded;
use fft_tests::kernels::fused::*;

use crate::{Suite, add};

pub fn register(suite: &mut Suite) {
    add! { suite, Both:
        convolution_agrees_with_the_direct_sum,
        every_kind_of_parameter_arrives,
        map_gives_true_numbers,
        a_real_transform_works_in_place,
        methods_supply_what_core_lacks,
    }
}

fn convolution_agrees_with_the_direct_sum(device: &Device) {
    let input = Transform::Forward.random_rows(4096, 3, Precision::F32, 1);
    let mut taps = Transform::Forward.random_rows(16, 1, Precision::F32, 2);
    let tap_sum = |n: usize| (0..16).map(|j| taps[j] * input[n / 4096 * 4096 + (n + 4096 - j) % 4096] * 4096.0).sum();
    let expected: Vec<Complex64> = (0..input.len()).map(tap_sum).collect();

    taps.resize(4096, Complex64::ZERO);
    let filter = device.upload(&narrow::<Complex<f32>>(&Transform::Forward.apply(4096, &taps))).unwrap();
    let output = guarded(device, &input, input.len(), |x, y| convolve::launch(device, x, &filter, y));
    assert!(relative_error(&output, &expected) <= 2.0 * error_bound(4096, Precision::F32), "two transforms' error");
}

fn every_kind_of_parameter_arrives(device: &Device) {
    let noise = Transform::R2c.random_rows(256, 7, Precision::F32, 3);
    let samples: Vec<i16> = noise.iter().map(|z| (z.re * 60000.0) as i16).collect();
    let band = |gain| Band { enabled: true, gain, edges: [3, 129] };
    let row_gains = device.upload(&(0..7).map(|row| band(2_f64.powi(row))).collect::<Vec<_>>()).unwrap();
    let mut bins = device.upload(&poison::<Complex<f32>>(7 * 129)).unwrap();
    every_parameter::launch(device, 128, &device.upload(&samples).unwrap(), band(0.25), (), &row_gains, &mut bins)
        .unwrap();

    let tilted: Vec<Complex64> =
        (0..).zip(&samples).map(|(n, &x)| (f64::from(x) * f64::from(TILT[n % 4])).into()).collect();
    let gain = |index: i32| if index % 129 < 3 { 0.0 } else { 0.25 * 2_f64.powi(index / 129) * 128.0 / 256.0 };
    let expected: Vec<_> = (0..).zip(Transform::R2c.apply(256, &tilted)).map(|(index, z)| z * gain(index)).collect();
    assert!(relative_error(&widen(&bins.download().unwrap()), &expected) <= error_bound(256, Precision::F32));
}

fn map_gives_true_numbers(device: &Device) {
    let mut samples = device.upload(&[[u32::MAX; 2]; 3 * 128]).unwrap();
    let mut bins = device.upload(&[u32::MAX; 3 * 128]).unwrap();
    number_items::launch(device, &device.zeros(3 * 128).unwrap(), &mut samples, &mut bins).unwrap();
    let indices = 0..3 * 128_u32;
    assert_eq!(samples.download().unwrap(), indices.clone().map(|n| [n / 128, n % 128]).collect::<Vec<_>>());
    assert_eq!(
        bins.download().unwrap(),
        indices.map(|k| if k % 128 <= 64 { k % 128 } else { u32::MAX }).collect::<Vec<_>>()
    );
}

fn a_real_transform_works_in_place(device: &Device) {
    let input = Transform::R2c.random_rows(512, 7, Precision::F32, 4);
    let mut rows = device.upload(&narrow::<f32>(&input)).unwrap();
    power_in_place::launch(device, &mut rows).unwrap();
    let output = widen(&rows.download().unwrap());

    let powers: Vec<Complex64> = output.chunks(512).flat_map(|row| &row[..257]).copied().collect();
    let expected: Vec<Complex64> = Transform::R2c.apply(512, &input).iter().map(|z| z.norm_sqr().into()).collect();
    assert!(relative_error(&powers, &expected) <= 2.0 * error_bound(512, Precision::F32), "squaring doubles the error");
    assert!(output.chunks(512).zip(input.chunks(512)).all(|(after, before)| after[257..] == before[257..]));
}

fn methods_supply_what_core_lacks(device: &Device) {
    let input = Transform::Forward.random_rows(64, 4, Precision::F32, 5);
    for (unit, factor) in [(b"amplitude", 20.0), (b"magnitude", 10.0)] {
        let unit = device.upload(unit).unwrap();
        let output = guarded(device, &input, input.len(), |x, y| decibels::launch(device, x, &unit, y));
        let level = |z: &Complex64| Complex64::from(factor * z.norm().log10());
        let expected: Vec<_> = Transform::Forward.apply(64, &input).iter().map(level).collect();
        assert!(relative_error(&output, &expected) < 1e-6);
    }
}
