//! Integers load as floats, and a store to them rounds to even and saturates.

use fft_kernel::{Buffer, Complex, Device, DeviceCopy, Error};
use fft_oracle::{Complex64, Item, narrow, poison, widen};
use fft_tests::kernels::views::*;

use crate::{On, Suite};

type Launch<I, F> = fn(&Device, &Buffer<I>, &Buffer<F>, &mut Buffer<F>, &mut Buffer<I>) -> Result<(), Error>;

pub fn register(suite: &mut Suite) {
    macro_rules! conversions {
        ($($kernel:ident: $saturate:expr, $widen:expr;)*) => {$(
            suite.add(On::Both, concat!("conversions::", stringify!($kernel)), |device| {
                check(device, $saturate, $widen, |device, a, b, c, d| $kernel::launch(device, a, b, c, d))
            });
        )*};
    }
    conversions! {
        convert_u8: |z| z.re as u8, |x| f64::from(x).into();
        convert_i16: |z| z.re as i16, |x| f64::from(x).into();
        convert_u16: |z| z.re as u16, |x| f64::from(x).into();
        convert_i32: |z| z.re as i32, |x| f64::from(x).into();
        convert_i32_in_f64: |z| z.re as i32, |x| f64::from(x).into();
        convert_complex_i8: |z| Complex::new(z.re as i8, z.im as i8), |z| Complex::new(z.re.into(), z.im.into());
        convert_complex_i16: |z| Complex::new(z.re as i16, z.im as i16), |z| Complex::new(z.re.into(), z.im.into());
    }
}

fn check<I: DeviceCopy + PartialEq + std::fmt::Debug, F: Item>(
    device: &Device,
    saturate: fn(Complex64) -> I,
    exactly: fn(I) -> Complex64,
    launch: Launch<I, F>,
) {
    let near_powers =
        (0..=54).flat_map(|bits| [-1.5, -1.0, -0.75, -0.5, -0.25, 0.0, 0.5].map(|offset| 2_f64.powi(bits) + offset));
    let values =
        near_powers.chain([f64::NAN, f64::INFINITY, 0.5_f64.next_down(), 0.5_f32.next_down().into(), 1e30, 2.5, 3.5]);
    let values: Vec<Complex64> = values.flat_map(|x| [Complex64::new(x, -x), Complex64::new(-x, x)]).collect();
    let floats = narrow::<F>(&values);
    let rounded = |z: Complex64| saturate(Complex64::new(z.re.round_ties_even(), z.im.round_ties_even()));
    let integers: Vec<I> = widen(&floats).into_iter().map(rounded).collect();

    let mut loaded = device.upload(&poison(floats.len())).unwrap();
    let mut stored = device.upload(&vec![saturate(Complex64::new(77.0, 77.0)); floats.len()]).unwrap();
    launch(device, &device.upload(&integers).unwrap(), &device.upload(&floats).unwrap(), &mut loaded, &mut stored)
        .unwrap();
    assert_eq!(stored.download().unwrap(), integers);
    let expected = narrow::<F>(&Vec::from_iter(integers.into_iter().map(exactly)));
    assert_eq!(widen(&loaded.download().unwrap()), widen(&expected));
}
