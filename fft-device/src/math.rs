//! The maths that `core` lacks.
//!
//! The free functions are the same code on every device, and give the same bits. The prelude also supplies them
//! as methods; on the host `std`'s methods of the same names win, so those agree only to rounding error.

use crate::Complex;
use crate::scalar::Real;
use crate::sealed::Sealed;
use crate::target::Float;

macro_rules! real_math {
    ($(#[$doc:meta] fn $name:ident($x:ident $(, $argument:ident: $type:ty as $free:ty)*) $body:block)*) => {
        /// `std`'s floating-point methods, for kernels.
        pub trait RealMath: Copy + Sealed {
            $(#[$doc] fn $name(self $(, $argument: $type)*) -> Self;)*

            /// The sine and the cosine.
            #[inline]
            fn sin_cos(self) -> (Self, Self) {
                (self.sin(), self.cos())
            }
        }

        real_math!(@impl f32, $($name($x $(, $argument: $type)*) $body)*);
        real_math!(@impl f64, $($name($x $(, $argument: $type)*) $body)*);

        $(
            #[$doc]
            #[inline]
            pub fn $name<R: Real>($x: R $(, $argument: $free)*) -> R {
                RealMath::$name($x $(, $argument)*)
            }
        )*
    };
    (@impl $real:ty, $($name:ident($x:ident $(, $argument:ident: $type:ty)*) $body:block)*) => {
        impl RealMath for $real {$(
            #[inline]
            fn $name(self $(, $argument: $type)*) -> Self {
                let $x = self;
                $body
            }
        )*}
    };
}

real_math! {
    /// The square root.
    fn sqrt(x) { Float::root(x) }
    /// x · a + b, rounded once.
    fn mul_add(x, a: Self as R, b: Self as R) { Float::fused(x, a, b) }
    /// The nearest whole number that is not greater.
    fn floor(x) { Float::round_down(x) }
    /// The nearest whole number that is not less.
    fn ceil(x) { -Float::round_down(-x) }
    /// The whole part.
    fn trunc(x) { Float::round_down(x.abs()).copysign(x) }
    /// The nearest whole number, away from zero at a tie.
    fn round(x) { Float::round_down(x.abs() + Self::next_down(0.5)).copysign(x) }
    /// e to the power of x.
    fn exp(x) { libm::Libm::<Self>::exp(x) }
    /// The natural logarithm.
    fn ln(x) { libm::Libm::<Self>::log(x) }
    /// The logarithm to base 2.
    fn log2(x) { libm::Libm::<Self>::log2(x) }
    /// The logarithm to base 10.
    fn log10(x) { libm::Libm::<Self>::log10(x) }
    /// x to the power of `n`.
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
    /// The sine.
    fn sin(x) { libm::Libm::<Self>::sin(x) }
    /// The cosine.
    fn cos(x) { libm::Libm::<Self>::cos(x) }
    /// The tangent.
    fn tan(x) { libm::Libm::<Self>::tan(x) }
    /// The hyperbolic tangent.
    fn tanh(x) { libm::Libm::<Self>::tanh(x) }
    /// The angle of the point (x, y).
    fn atan2(y, x: Self as R) { libm::Libm::<Self>::atan2(y, x) }
    /// √(x² + y²), without overflow on the way.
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
        let (x, y) = (x * scale, y * scale);
        if greater == Self::INFINITY { greater } else { Float::root(Float::fused(x, x, y * y)) * unscale }
    }
}

/// The methods that `Complex` has only with `std`, for kernels.
pub trait ComplexMath<R>: Sealed {
    /// The magnitude.
    fn norm(self) -> R;
    /// The angle.
    fn arg(self) -> R;
    /// e to this power.
    fn exp(self) -> Self;
    /// The value with this magnitude and angle.
    fn from_polar(magnitude: R, angle: R) -> Self;
    /// exp(i · angle).
    fn cis(angle: R) -> Self;
}

impl<R: Real> ComplexMath<R> for Complex<R> {
    #[inline]
    fn norm(self) -> R {
        hypot(self.re, self.im)
    }

    #[inline]
    fn arg(self) -> R {
        atan2(self.im, self.re)
    }

    #[inline]
    fn exp(self) -> Self {
        ComplexMath::from_polar(exp(self.re), self.im)
    }

    #[inline]
    fn from_polar(magnitude: R, angle: R) -> Self {
        Complex::new(magnitude * cos(angle), magnitude * sin(angle))
    }

    #[inline]
    fn cis(angle: R) -> Self {
        Complex::new(cos(angle), sin(angle))
    }
}
