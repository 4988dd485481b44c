//! Real and complex numbers of any width, and the conversions between them.

use half::{bf16, f16};

use crate::Complex;
use crate::sealed::Sealed;
use crate::target;

/// A number that [`cast`] converts: a float of any width, or an integer of up to 32 bits.
#[diagnostic::on_unimplemented(
    message = "this needs a real number, and has `{Self}`",
    note = "take a float, or an integer of up to 32 bits; of a complex number, its `norm()` or `re`"
)]
pub trait Scalar: Copy + Default + PartialOrd + Send + Sync + Sealed {
    #[doc(hidden)]
    const LEAST: Self;
    #[doc(hidden)]
    const GREATEST: Self;

    #[doc(hidden)]
    fn to<T: Scalar>(self) -> T;

    #[doc(hidden)]
    fn of_f32(value: f32) -> Self;

    #[doc(hidden)]
    fn of_f64(value: f64) -> Self;

    #[doc(hidden)]
    #[inline(always)]
    fn of_f16(value: f16) -> Self {
        Self::of_f32(target::widen_f16(value))
    }

    /// If one is NaN, it gives either.
    #[doc(hidden)]
    #[inline(always)]
    fn larger(self, other: Self) -> Self {
        if self >= other { self } else { other }
    }

    /// If one is NaN, it gives either.
    #[doc(hidden)]
    #[inline(always)]
    fn smaller(self, other: Self) -> Self {
        if self <= other { self } else { other }
    }
}

macro_rules! scalars {
    ($($scalar:ident from $least:ident to $greatest:ident: to $to:expr, of_f32 $of_f32:expr, of_f64 $of_f64:expr $(, of_f16 $of_f16:expr)? $(, with $($pick:ident)*)?;)*) => {$(
        impl Sealed for $scalar {}

        #[allow(clippy::redundant_closure_call)]
        #[diagnostic::do_not_recommend]
        impl Scalar for $scalar {
            const LEAST: Self = Self::$least;
            const GREATEST: Self = Self::$greatest;

            #[inline(always)]
            fn to<T: Scalar>(self) -> T {
                ($to)(self)
            }

            #[inline(always)]
            fn of_f32(value: f32) -> Self {
                ($of_f32)(value)
            }

            #[inline(always)]
            fn of_f64(value: f64) -> Self {
                ($of_f64)(value)
            }

            $(#[inline(always)]
            fn of_f16(value: f16) -> Self {
                ($of_f16)(value)
            })?

            $($(#[inline(always)]
            fn $pick(self, other: Self) -> Self {
                target::extremes::$pick(self, other)
            })*)?
        }
    )*};
}

scalars! {
    f64 from NEG_INFINITY to INFINITY: to T::of_f64, of_f32 f64::from, of_f64 |x| x;
    f32 from NEG_INFINITY to INFINITY: to T::of_f32, of_f32 |x| x, of_f64 |x| x as f32, with larger smaller;
    f16 from NEG_INFINITY to INFINITY: to T::of_f16, of_f32 target::narrow_f16, of_f64 |x| target::narrow_f16(rounded_to_odd(x)), of_f16 |x| x;
    bf16 from NEG_INFINITY to INFINITY: to |x| T::of_f32(widen_bf16(x)), of_f32 narrow_bf16, of_f64 |x| narrow_bf16(rounded_to_odd(x));
}

/// Each goes through the narrowest float that holds it exactly.
macro_rules! integers {
    ($($integer:ident through $of_float:ident),*) => {$(
        scalars! {
            $integer from MIN to MAX: to |x: $integer| T::$of_float(x.into()),
            of_f32 |x| nearest_whole!(f32, x) as $integer, of_f64 |x| nearest_whole!(f64, x) as $integer;
        }
    )*};
}

/// The even one at a tie. Adding 2^(digits − 1) leaves no room for a fraction.
macro_rules! nearest_whole {
    ($real:ident, $x:ident) => {{
        let step = crate::math::RealMath::copysign(1.0 / $real::EPSILON, $x);
        if $real::abs($x) < step.abs() { $x + step - step } else { $x }
    }};
}

integers!(i8 through of_f32, u8 through of_f32, i16 through of_f32, u16 through of_f32);
integers!(i32 through of_f64, u32 through of_f64);

/// The neighbour whose last bit is set, unless the value is exact. A second rounding of that is the only one that counts.
#[inline(always)]
fn rounded_to_odd(value: f64) -> f32 {
    let nearest = value as f32;
    let bits = nearest.to_bits();
    let kept = f64::from(nearest).abs();
    f32::from_bits((bits - u32::from(kept > value.abs())) | u32::from(kept != value.abs()))
}

// sm_75 has no instruction for bf16, and `half` branches.

#[inline(always)]
fn widen_bf16(value: bf16) -> f32 {
    f32::from_bits(u32::from(value.to_bits()) << 16)
}

#[inline(always)]
fn narrow_bf16(value: f32) -> bf16 {
    let bits = value.to_bits();
    let rounded = bits.wrapping_add(0x7FFF + (bits >> 16 & 1));
    let by_integers = (if value.is_nan() { 0x7FFF_0000 } else { rounded } >> 16) as u16;
    bf16::from_bits(target::narrow_bf16_or(value, by_integers))
}

/// A real number that converts to any other, or a complex one that does.
#[diagnostic::on_unimplemented(
    message = "`{Self}` does not convert to `{To}`",
    note = "both must be real, or both complex"
)]
pub trait Cast<To>: Copy + Sealed {
    #[doc(hidden)]
    fn cast(self) -> To;
}

impl<From: Scalar, To: Scalar> Cast<To> for From {
    #[inline(always)]
    fn cast(self) -> To {
        self.to()
    }
}

impl<T: Scalar> Sealed for Complex<T> {}

impl<From: Scalar, To: Scalar> Cast<Complex<To>> for Complex<From> {
    #[inline(always)]
    fn cast(self) -> Complex<To> {
        Complex::new(self.re.to(), self.im.to())
    }
}

/// The nearest number of another type, real or complex, and the even one at a tie. An integer saturates, and takes NaN
/// as zero. On a GPU it is much faster than the methods of `f16`.
#[inline(always)]
pub fn cast<To>(value: impl Cast<To>) -> To {
    value.cast()
}
