//! `f16` on a GPU's instructions, alone and two to a register.

use core::arch::asm;

use half::f16;

/// One instruction or a few, on registers alone.
macro_rules! pure {
    ($code:expr, $class:ident $(, $($operands:tt)*)?) => {{
        let result;
        // SAFETY: it touches only its operands.
        unsafe { asm!($code, out($class) result, $($($operands)*,)? options(pure, nomem, nostack)) };
        result
    }};
}

/// Converts exactly.
#[inline(always)]
pub fn widen_f16(value: f16) -> f32 {
    pure!("cvt.f32.f16 {}, {};", reg32, in(reg16) value.to_bits())
}

/// The nearest number.
#[inline(always)]
pub fn narrow_f16(value: f32) -> f16 {
    f16::from_bits(pure!("cvt.rn.f16.f32 {}, {};", reg16, in(reg32) value))
}

/// The bits of the nearest `bf16`. On a card with the instruction, the code that made `same_bits` is dead.
#[inline(always)]
pub fn narrow_bf16_or(value: f32, same_bits: u16) -> u16 {
    pure!("mov.b16 {0}, {2};\n// if supported: cvt.rn.bf16.f32 {0}, {1}\n", reg16, in(reg32) value, in(reg16) same_bits)
}

/// Half `LOW` of `a`, and half `HIGH` of `b`. Written so, ptxas folds a repeated half into the instruction that uses it.
#[inline(always)]
pub fn join_halves<const LOW: u32, const HIGH: u32>(a: u32, b: u32) -> u32 {
    pure!(
        "{{ .reg .b16 %a<2>, %b<2>; mov.b32 {{%a0, %a1}}, {1}; mov.b32 {{%b0, %b1}}, {2}; mov.b32 {0}, {{%a{3}, %b{4}}}; }}",
        reg32, in(reg32) a, in(reg32) b, const LOW, const HIGH
    )
}

/// −a in each half.
#[inline(always)]
pub fn neg_halves(a: u32) -> u32 {
    pure!("neg.f16x2 {}, {};", reg32, in(reg32) a)
}

/// a + b in each half.
#[inline(always)]
pub fn add_halves(a: u32, b: u32) -> u32 {
    pure!("add.rn.f16x2 {}, {}, {};", reg32, in(reg32) a, in(reg32) b)
}

/// a · b in each half.
#[inline(always)]
pub fn mul_halves(a: u32, b: u32) -> u32 {
    pure!("mul.rn.f16x2 {}, {}, {};", reg32, in(reg32) a, in(reg32) b)
}

/// a · b + c in each half.
#[inline(always)]
pub fn fma_halves(a: u32, b: u32, c: u32) -> u32 {
    pure!("fma.rn.f16x2 {}, {}, {}, {};", reg32, in(reg32) a, in(reg32) b, in(reg32) c)
}
