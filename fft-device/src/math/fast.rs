//! `f32` functions of one or two hardware instructions. They take subnormal numbers as zero.
//!
//! The CPU device computes the accurate ones instead, so devices agree only to the stated bounds.

use core::f32::consts::{LN_2, LOG2_E, LOG10_2};

use crate::Complex;
use crate::target::approximate;

/// The sine. From −π to π its absolute error is under 10⁻⁶, and beyond that it grows with the angle.
#[inline(always)]
pub fn sin(x: f32) -> f32 {
    approximate::sin(x)
}

/// The cosine, with the error of [`sin`].
#[inline(always)]
pub fn cos(x: f32) -> f32 {
    approximate::cos(x)
}

/// exp(i · angle), with the error of [`sin`] in each part.
#[inline(always)]
pub fn cis(angle: f32) -> Complex<f32> {
    Complex::new(cos(angle), sin(angle))
}

/// e to the power of x, with a relative error under (2 + |x|) · 1.2 × 10⁻⁷.
#[inline(always)]
pub fn exp(x: f32) -> f32 {
    approximate::exp2(x * LOG2_E)
}

/// The logarithm to base 2. Its error is under 4 × 10⁻⁷ of the result's magnitude, or of 1 if that is more.
#[inline(always)]
pub fn log2(x: f32) -> f32 {
    approximate::log2(x)
}

/// The natural logarithm, with the error of [`log2`].
#[inline(always)]
pub fn ln(x: f32) -> f32 {
    log2(x) * LN_2
}

/// The logarithm to base 10, with the error of [`log2`].
#[inline(always)]
pub fn log10(x: f32) -> f32 {
    log2(x) * LOG10_2
}

/// The square root, with a relative error under 2.4 × 10⁻⁷.
#[inline(always)]
pub fn sqrt(x: f32) -> f32 {
    approximate::sqrt(x)
}
