use fft_oracle::{Complex64, Precision, Transform, error_bound, narrow, relative_error, widen};

use super::*;

/// Transforms the last axis and makes it the first, once for each axis.
fn oracle(size: usize, axes: u32, array: Vec<Complex64>) -> Vec<Complex64> {
    (0..axes).fold(array, |array, _| {
        let bins = Transform::Forward.apply(size, &array);
        (0..size).flat_map(|k| bins[k..].iter().step_by(size).copied()).collect()
    })
}

#[test]
fn both_agree_with_the_oracle() {
    let device = Device::best().unwrap();
    for (size, axes) in [(512, 2), (64, 3)] {
        let input = Transform::Forward.random_rows(1 << 18, 1, Precision::F32, 1);
        let mut array = device.upload(&narrow(&input)).unwrap();
        if axes == 2 { fft_2d(&device, &mut array) } else { fft_3d(&device, &mut array) }.unwrap();
        let error = relative_error(&widen(&array.download().unwrap()), &oracle(size, axes, input));
        assert!(error <= error_bound(1 << 18, Precision::F32), "{error:e} in {axes} dimensions");
    }
}
