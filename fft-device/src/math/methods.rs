//! `std`'s methods of floats, as a trait.

use half::f16;

use super::format::Format;
use super::{circular, exponential, inverse};
use crate::number::cast;
use crate::sealed::Sealed;
use crate::target::Float;

/// An argument of a method of `f16`, as the method of `f32` takes it.
trait Widened<T> {
    fn widened(self) -> T;
}

impl Widened<f32> for f16 {
    #[inline(always)]
    fn widened(self) -> f32 {
        cast(self)
    }
}

impl Widened<i32> for i32 {
    #[inline(always)]
    fn widened(self) -> i32 {
        self
    }
}

macro_rules! real_math {
    ($(#[$doc:meta] fn $name:ident($x:ident $(, $argument:ident: $type:ty as $free:ty)*) $body:block)*) => {
        /// `std`'s floating-point methods, for kernels.
        pub trait RealMath: Copy + Sealed {
            $(#[$doc] fn $name(self $(, $argument: $type)*) -> Self;)*

            /// The sine and the cosine.
            fn sin_cos(self) -> (Self, Self);
        }

        real_math!(@impl f32, $($name($x $(, $argument: $type)*) $body)*);
        real_math!(@impl f64, $($name($x $(, $argument: $type)*) $body)*);

        /// Computed in `f32`, and rounded again.
        impl RealMath for f16 {
            $(#[inline]
            fn $name(self $(, $argument: $type)*) -> Self {
                cast(<f32 as RealMath>::$name(self.widened() $(, $argument.widened())*))
            })*

            #[inline]
            fn sin_cos(self) -> (Self, Self) {
                let (sin, cos) = circular::sin_cos::<f32>(self.widened());
                (cast(sin), cast(cos))
            }
        }

        /// Defines a function for each method. They need `Real`, which is defined in terms of `RealMath`.
        macro_rules! free_functions {
            () => {$(
                #[$doc]
                #[inline]
                pub fn $name<R: Real>($x: R $(, $argument: $free)*) -> R {
                    RealMath::$name($x $(, $argument)*)
                }
            )*};
        }
        pub(super) use free_functions;
    };
    (@impl $real:ty, $($name:ident($x:ident $(, $argument:ident: $type:ty)*) $body:block)*) => {
        impl RealMath for $real {
            $(#[inline]
            fn $name(self $(, $argument: $type)*) -> Self {
                let $x = self;
                $body
            })*

            #[inline]
            fn sin_cos(self) -> (Self, Self) {
                circular::sin_cos(self)
            }
        }
    };
}

real_math! {
    /// The square root, rounded once.
    fn sqrt(x) { Float::root(x) }
    /// x · a + b, rounded once.
    fn mul_add(x, a: Self as R, b: Self as R) { Float::fused(x, a, b) }
    /// The nearest whole number that is not greater.
    fn floor(x) { Float::round_down(x) }
    /// The nearest whole number that is not less.
    fn ceil(x) { -Float::round_down(-x) }
    /// The whole part.
    fn trunc(x) { Float::round_down(x.abs()).with_sign_of(x) }
    /// The nearest whole number, away from zero at a tie.
    fn round(x) { Float::round_down(x.abs() + Self::next_down(0.5)).with_sign_of(x) }
    /// The nearest whole number, and the even one at a tie.
    fn round_ties_even(x) {
        // A number of this size has no room for a fraction.
        let step = 1.0 / Self::EPSILON;
        if x.abs() < step { (x.abs() + step - step).with_sign_of(x) } else { x }
    }
    /// What x has beyond its whole part.
    fn fract(x) { x - RealMath::trunc(x) }
    /// The whole number n for which x − n · `divisor` is the `rem_euclid`.
    fn div_euclid(x, divisor: Self as R) {
        let quotient = RealMath::trunc(x / divisor);
        if x % divisor < 0.0 { quotient - RealMath::signum(divisor) } else { quotient }
    }
    /// The remainder that is not negative.
    fn rem_euclid(x, divisor: Self as R) {
        let remainder = x % divisor;
        if remainder < 0.0 { remainder + divisor.abs() } else { remainder }
    }
    /// The magnitude.
    fn abs(x) { x.abs() }
    /// 1 with the sign of x, or NaN.
    fn signum(x) { if x.is_nan() { Self::NAN } else { Self::with_sign_of(1.0, x) } }
    /// x with the sign of `sign`.
    fn copysign(x, sign: Self as R) { x.with_sign_of(sign) }
    /// 1 / x.
    fn recip(x) { x.recip() }
    /// The lesser number, or the one that is not NaN.
    fn min(x, other: Self as R) { x.min(other) }
    /// The greater number, or the one that is not NaN.
    fn max(x, other: Self as R) { x.max(other) }
    /// The nearest number from `least` to `greatest`.
    fn clamp(x, least: Self as R, greatest: Self as R) { x.clamp(least, greatest) }
    /// The cube root, within 1 ulp.
    fn cbrt(x) { inverse::cbrt(x) }
    /// e to the power of x, within 1 ulp.
    fn exp(x) { exponential::exp(x) }
    /// 2 to the power of x, within 2 ulp.
    fn exp2(x) { exponential::exp2(x) }
    /// eˣ − 1, within 2 ulp even near zero.
    fn exp_m1(x) { exponential::exp_m1(x) }
    /// ln(1 + x), within 2 ulp even near zero.
    fn ln_1p(x) { exponential::ln_1p(x) }
    /// The logarithm to any base, within 3 ulp.
    fn log(x, base: Self as R) { exponential::ln(x) / exponential::ln(base) }
    /// The natural logarithm, within 1 ulp.
    fn ln(x) { exponential::ln(x) }
    /// The logarithm to base 2, within 2 ulp.
    fn log2(x) { exponential::log2(x) }
    /// The logarithm to base 10, within 2 ulp.
    fn log10(x) { exponential::log10(x) }
    /// x to the power of `n`, within 1 ulp.
    fn powf(x, n: Self as R) { libm::Libm::<Self>::pow(x, n) }
    /// x to a whole power, by repeated squaring.
    fn powi(x, n: i32 as i32) {
        let (mut power, mut square, mut bits) = (1.0, x, n.unsigned_abs());
        while bits != 0 {
            power = if bits & 1 == 1 { power * square } else { power };
            (square, bits) = (square * square, bits >> 1);
        }
        if n < 0 { 1.0 / power } else { power }
    }
    /// The sine, within 2 ulp.
    fn sin(x) { circular::sin_cos(x).0 }
    /// The cosine, within 2 ulp.
    fn cos(x) { circular::sin_cos(x).1 }
    /// The tangent, within 4 ulp.
    fn tan(x) {
        let (sin, cos) = circular::sin_cos(x);
        sin / cos
    }
    /// The hyperbolic sine, within 2 ulp.
    fn sinh(x) { exponential::sinh_cosh(x).0 }
    /// The hyperbolic cosine, within 2 ulp.
    fn cosh(x) { exponential::sinh_cosh(x).1 }
    /// The hyperbolic tangent, within 3 ulp.
    fn tanh(x) {
        let (sinh, cosh) = exponential::sinh_cosh(x.clamp(-20.0, 20.0));
        sinh / cosh
    }
    /// The arcsine, within 3 ulp.
    fn asin(x) { inverse::asin(x) }
    /// The arccosine, within 3 ulp.
    fn acos(x) { inverse::acos(x) }
    /// The arctangent, within 2 ulp.
    fn atan(x) { circular::atan2(x, 1.0) }
    /// The inverse hyperbolic sine, within 3 ulp.
    fn asinh(x) { inverse::asinh(x) }
    /// The inverse hyperbolic cosine, within 3 ulp.
    fn acosh(x) { inverse::acosh(x) }
    /// The inverse hyperbolic tangent, within 3 ulp.
    fn atanh(x) { inverse::atanh(x) }
    /// The error function, within 1 ulp.
    fn erf(x) { libm::Libm::<Self>::erf(x) }
    /// 1 − `erf`, within 4 ulp even where it is tiny.
    fn erfc(x) { libm::Libm::<Self>::erfc(x) }
    /// The angle of the point (x, y), within 2 ulp.
    fn atan2(y, x: Self as R) { circular::atan2(y, x) }
    /// √(x² + y²), within 1.1 ulp, and without overflow on the way.
    fn hypot(x, y: Self as R) {
        // Powers of two, so scaling is exact. They bring any finite value's square into the normal range.
        let (large, step) = const {
            let (large, step) = if Self::MAX_EXP == 128 { (50, 90) } else { (450, 600) };
            (Self::from_bits(((Self::MAX_EXP - 1 + large) as u64 * (1 << (Self::MANTISSA_DIGITS - 1))) as _),
             Self::from_bits(((Self::MAX_EXP - 1 + step) as u64 * (1 << (Self::MANTISSA_DIGITS - 1))) as _))
        };
        let greater = x.abs().max(y.abs());
        let (scale, unscale) =
            if greater > large { (1.0 / step, step) } else if greater < 1.0 / large { (step, 1.0 / step) } else { (1.0, 1.0) };
        // The smaller square is the one that is rounded.
        let (x, y) = if x.abs() > y.abs() { (x * scale, y * scale) } else { (y * scale, x * scale) };
        if greater == Self::INFINITY { greater } else { Float::root(Float::fused(x, x, y * y)) * unscale }
    }
}
