//! The types that an exported kernel can share with another language.

use fft_device::{Complex, DeviceCopy, bf16, f16};

/// Some numbers of one type, side by side.
///
/// # Safety
/// It is `COUNT` of the numbers that NumPy calls `NUMBER`, and zero bits are a value of it.
pub unsafe trait Exportable: DeviceCopy {
    const NUMBER: &'static str;
    const COUNT: usize = 1;
}

macro_rules! exportable {
    ($($type:ty: $name:literal),*) => {$(
        #[diagnostic::do_not_recommend]
        // SAFETY: NumPy's type has the same bits.
        unsafe impl Exportable for $type {
            const NUMBER: &'static str = $name;
        }
    )*};
}
exportable!(bool: "bool", u8: "uint8", u16: "uint16", u32: "uint32", u64: "uint64", usize: "uint64");
exportable!(i8: "int8", i16: "int16", i32: "int32", i64: "int64", isize: "int64");
exportable!(f16: "float16", bf16: "bfloat16", f32: "float32", f64: "float64");
exportable!(Complex<f16>: "complex32", Complex<f32>: "complex64", Complex<f64>: "complex128");

/// Complex numbers that Python has no type for are pairs.
macro_rules! as_pairs {
    ($($part:ty),*) => {$(
        #[diagnostic::do_not_recommend]
        // SAFETY: a `Complex` is its two parts.
        unsafe impl Exportable for Complex<$part> {
            const NUMBER: &'static str = <$part>::NUMBER;
            const COUNT: usize = 2;
        }
    )*};
}
as_pairs!(bf16, u8, u16, u32, i8, i16, i32);

#[diagnostic::do_not_recommend]
// SAFETY: an array has no padding.
unsafe impl<T: Exportable, const LEN: usize> Exportable for [T; LEN] {
    const NUMBER: &'static str = T::NUMBER;
    const COUNT: usize = LEN * T::COUNT;
}
