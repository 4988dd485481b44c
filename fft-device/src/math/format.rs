//! What the elementary functions need of `f32` and `f64`, so that each is written once.

use core::ops::Neg;

use crate::target::Float;

pub(super) trait Format: Float + PartialOrd + Neg<Output = Self> {
    /// Bits of precision.
    const DIGITS: u32;
    /// The exponent of the least normal number.
    const MIN_EXPONENT: i32;

    fn of(value: f64) -> Self;
    fn widened(self) -> f64;
    fn of_i32(value: i32) -> Self;
    fn of_i64(value: i64) -> Self;
    fn magnitude(self) -> Self;
    fn with_sign_of(self, other: Self) -> Self;
    fn has_sign_bit(self) -> bool;

    /// For a normal result.
    fn two_to(exponent: i32) -> Self;

    /// The whole number nearest a · b, which is far below 2^DIGITS, and its low bits.
    fn nearest_product(a: Self, b: Self) -> (Self, i32);

    /// m and e, where a positive normal number is m · 2^e, and m is a whole number of `DIGITS` bits.
    fn whole_mantissa(self) -> (u64, i32);

    /// The m and the e for which it is m · 2^e, with m from √½ up to √2.
    fn centred_mantissa(self) -> (Self, i32);

    /// The first for `f32`, and the second for `f64`.
    #[inline(always)]
    fn pick<T>(single: T, double: T) -> T {
        if Self::DIGITS == f32::MANTISSA_DIGITS { single } else { double }
    }

    /// A constant as a sum of three numbers, from the same sum in `f64`. It is all folded during compilation.
    #[inline(always)]
    fn parts([high, middle, low]: [f64; 3]) -> [Self; 3] {
        let first = Self::of(high);
        let second = Self::of(high - first.widened() + middle);
        [first, second, Self::of(high - first.widened() - second.widened() + middle + low)]
    }

    /// Σ terms[i] · xⁱ by Horner's rule.
    #[inline(always)]
    fn polynomial(x: Self, terms: &[f64]) -> Self {
        let mut sum = Self::of(terms[terms.len() - 1]);
        let mut index = terms.len() - 1;
        while index > 0 {
            index -= 1;
            sum = Self::fused(sum, x, Self::of(terms[index]));
        }
        sum
    }
}

macro_rules! formats {
    ($($real:ident as $bits:ident and $signed:ident),*) => {$(
        #[allow(clippy::unnecessary_cast, reason = "it is needed for the other type")]
        impl Format for $real {
            const DIGITS: u32 = Self::MANTISSA_DIGITS;
            const MIN_EXPONENT: i32 = Self::MIN_EXP - 1;

            #[inline(always)]
            fn of(value: f64) -> Self {
                value as Self
            }

            #[inline(always)]
            fn widened(self) -> f64 {
                self as f64
            }

            #[inline(always)]
            fn of_i32(value: i32) -> Self {
                value as Self
            }

            #[inline(always)]
            fn of_i64(value: i64) -> Self {
                value as Self
            }

            #[inline(always)]
            fn magnitude(self) -> Self {
                self.abs()
            }

            #[inline(always)]
            fn with_sign_of(self, other: Self) -> Self {
                // Rust-CUDA's libNVVM refuses `copysign` before CUDA 13.
                let sign = Self::to_bits(-0.0);
                Self::from_bits(self.to_bits() & !sign | other.to_bits() & sign)
            }

            #[inline(always)]
            fn has_sign_bit(self) -> bool {
                self.is_sign_negative()
            }

            #[inline(always)]
            fn two_to(exponent: i32) -> Self {
                Self::from_bits((exponent.wrapping_add(Self::MAX_EXP - 1) as $bits) << (<Self as Format>::DIGITS - 1))
            }

            #[inline(always)]
            fn nearest_product(a: Self, b: Self) -> (Self, i32) {
                // Numbers of this size have no fraction, whatever the product's sign.
                let offset = 1.5 / Self::EPSILON;
                let sum = Self::fused(a, b, offset);
                (sum - offset, sum.to_bits().wrapping_sub(offset.to_bits()) as i32)
            }

            #[inline(always)]
            fn whole_mantissa(self) -> (u64, i32) {
                let (bits, fraction) = (self.to_bits() as u64, <Self as Format>::DIGITS - 1);
                (bits & ((1 << fraction) - 1) | 1 << fraction, (bits >> fraction) as i32 + 1 - Self::MAX_EXP - fraction as i32)
            }

            #[inline(always)]
            fn centred_mantissa(self) -> (Self, i32) {
                let (least, fraction) = (core::$real::consts::FRAC_1_SQRT_2.to_bits(), <Self as Format>::DIGITS - 1);
                let exponent = self.to_bits().wrapping_sub(least) as $signed >> fraction;
                (Self::from_bits(self.to_bits().wrapping_sub((exponent << fraction) as $bits)), exponent as i32)
            }
        }
    )*};
}
formats!(f32 as u32 and i32, f64 as u64 and i64);

/// 1/first!, 1/(first + step)!, and so on.
pub(super) const fn inverse_factorials<const N: usize>(first: usize, step: usize) -> [f64; N] {
    let mut terms = [0.0; N];
    let mut factorial = 1.0;
    let mut n = 1;
    while n <= first + step * (N - 1) {
        factorial *= n as f64;
        if n >= first && (n - first).is_multiple_of(step) {
            terms[(n - first) / step] = 1.0 / factorial;
        }
        n += 1;
    }
    terms
}

/// 1/3, 1/5, and so on: the series of atan and atanh after their first term.
pub(super) const INVERSE_ODDS: [f64; 20] = {
    let mut terms = [0.0; 20];
    let mut index = 0;
    while index < terms.len() {
        terms[index] = 1.0 / (2 * index + 3) as f64;
        index += 1;
    }
    terms
};
