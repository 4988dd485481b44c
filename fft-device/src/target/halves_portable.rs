//! `f16` without instructions for it. An operation is done in f64 and rounded once, which gives a GPU's bits.

use half::f16;

use crate::number::cast;

/// Converts exactly.
#[inline]
pub fn widen_f16(value: f16) -> f32 {
    value.to_f32()
}

/// The nearest number.
#[inline]
pub fn narrow_f16(value: f32) -> f16 {
    f16::from_f32(value)
}

/// The bits of the nearest `bf16`, which the caller has worked out.
#[inline]
pub fn narrow_bf16_or(_value: f32, same_bits: u16) -> u16 {
    same_bits
}

/// Half `LOW` of `a`, and half `HIGH` of `b`.
#[inline]
pub fn join_halves<const LOW: u32, const HIGH: u32>(a: u32, b: u32) -> u32 {
    a >> (16 * LOW) & 0xFFFF | b >> (16 * HIGH) << 16
}

/// −a in each half.
#[inline]
pub fn neg_halves(a: u32) -> u32 {
    a ^ 0x8000_8000
}

/// a + b in each half.
pub fn add_halves(a: u32, b: u32) -> u32 {
    each_half([a, b], |[a, b]| a + b)
}

/// a · b in each half.
pub fn mul_halves(a: u32, b: u32) -> u32 {
    each_half([a, b], |[a, b]| a * b)
}

/// a · b + c in each half. The product is exact, and so is the sum wherever it is near a tie.
pub fn fma_halves(a: u32, b: u32, c: u32) -> u32 {
    each_half([a, b, c], |[a, b, c]| a * b + c)
}

fn each_half<const N: usize>(operands: [u32; N], operation: impl Fn([f64; N]) -> f64) -> u32 {
    let half = |shift: u32| {
        let result: f16 = cast(operation(operands.map(|pair| cast(f16::from_bits((pair >> shift) as u16)))));
        u32::from(result.to_bits()) << shift
    };
    half(0) | half(16)
}
