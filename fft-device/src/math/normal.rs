//! Two independent normal numbers from two random words, by Box and Muller's transform. Each step is rounded as IEEE 754
//! says, so all devices give the same bits.

use core::f64::consts::{FRAC_PI_2, LN_2};

use super::circular::turned;
use super::exponential;
use super::format::Format;
use super::sqrt;
use crate::Complex;
use crate::scalar::fma;
use crate::target::approximate::root_in_range;

/// (ln(1 + f) − f) / f², fitted from √½ − 1 to √2 − 1. The logarithm's relative error is 3 × 10⁻⁸.
const LN_TERMS: [f64; 8] =
    [-0.499_999_9, 0.333_339_5, -0.250_017_55, 0.199_620_72, -0.165_705_07, 0.149_179_76, -0.143_075_3, 0.087_348_49];

/// cos(πx/2) and sin(πx/2) / x in powers of x², fitted from −1 to 1. Their errors are under 5 × 10⁻⁸.
const COS_TERMS: [f64; 5] = [0.999_999_953, -1.233_698_21, 0.253_650_745, -0.020_810_627_5, 0.000_858_190_62];
const SIN_TERMS: [f64; 5] = [1.570_796_29, -0.645_963_36, 0.079_688_480_5, -0.004_672_227_91, 0.000_150_820_557];

/// The radius reaches 6.76.
#[inline(always)]
pub(crate) fn pair_f32(radius: u32, angle: u32) -> Complex<f32> {
    const STEP: f32 = 1.0 / (1_u64 << 32) as f32;
    // Adding it changes only a square of zero.
    const LEAST_SQUARE: f32 = 1.0 / (1_u128 << 100) as f32;
    // The argument is a normal number, so this logarithm needs neither a division nor a special case.
    let (mantissa, exponent) = fma(radius as f32, STEP, STEP / 2.0).centred_mantissa();
    let f = mantissa - 1.0;
    let of_mantissa = fma(f * f, f32::polynomial(f, &LN_TERMS), f);
    let ln = fma(exponent as f32, LN_2 as f32, of_mantissa);
    let radius = root_in_range(fma(-2.0, ln, LEAST_SQUARE));

    // Half a turn more only changes the radius's sign.
    let radius = f32::from_bits(radius.to_bits() ^ angle.wrapping_add(1 << 30) & 1 << 31);
    let quarters = (angle << 1) as i32 as f32 * (2.0 * STEP);
    let square = quarters * quarters;
    Complex::new(radius * f32::polynomial(square, &COS_TERMS), radius * quarters * f32::polynomial(square, &SIN_TERMS))
}

/// The radius reaches 9.49.
#[inline(always)]
pub(crate) fn pair_f64(radius: u64, angle: u64) -> Complex<f64> {
    const STEP: f64 = 1.0 / (1_u128 << 64) as f64;
    let ln = exponential::ln(fma(radius as f64, STEP, STEP / 2.0));
    let (sin, cos) =
        turned((angle.wrapping_add(1 << 61) >> 62) as i32, (angle << 2) as i64 as f64 * (FRAC_PI_2 * STEP));
    Complex::new(cos, sin) * sqrt(-2.0 * ln)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_extreme_words_give_the_extreme_radii() {
        assert!((0.0..1e-15).contains(&pair_f32(u32::MAX, 0).re) && pair_f64(u64::MAX, 0).re == 0.0);
        let radius = |bits: f64| (2.0 * bits * LN_2).sqrt();
        assert!(
            (f64::from(pair_f32(0, 0).re) - radius(33.0)).abs() < 1e-6
                && (pair_f64(0, 0).re - radius(65.0)).abs() < 1e-14
        );
    }
}
