//! Conversions between a buffer's items and the oracle's numbers.

use rustfft::num_complex::{Complex, Complex64};

use crate::Precision;

/// A real or complex number of either precision.
pub trait Item: Copy + Default + Send + Sync + 'static {
    /// Its precision.
    const PRECISION: Precision;

    /// The nearest item; a real one drops the imaginary part.
    fn narrow(z: Complex64) -> Self;

    /// The same number.
    fn widen(self) -> Complex64;
}

macro_rules! items {
    ($($real:ident: $precision:ident),*) => {$(
        impl Item for $real {
            const PRECISION: Precision = Precision::$precision;

            fn narrow(z: Complex64) -> Self {
                z.re as $real
            }

            fn widen(self) -> Complex64 {
                f64::from(self).into()
            }
        }

        impl Item for Complex<$real> {
            const PRECISION: Precision = Precision::$precision;

            fn narrow(z: Complex64) -> Self {
                Self::new(z.re as $real, z.im as $real)
            }

            fn widen(self) -> Complex64 {
                Complex64::new(self.re.into(), self.im.into())
            }
        }
    )*};
}
items!(f32: F32, f64: F64);

/// [`Item::narrow`] of each.
pub fn narrow<T: Item>(numbers: &[Complex64]) -> Vec<T> {
    numbers.iter().copied().map(T::narrow).collect()
}

/// [`Item::widen`] of each.
pub fn widen<T: Item>(items: &[T]) -> Vec<Complex64> {
    items.iter().copied().map(T::widen).collect()
}

/// Items to fill an output with, so that one that is not written fails every comparison.
pub fn poison<T: Item>(len: usize) -> Vec<T> {
    vec![T::narrow(Complex64::new(f64::NAN, f64::NAN)); len]
}
