//! The GPU's special function unit. Subnormal numbers count as zero, which saves the code that would scale them.

macro_rules! instructions {
    ($($name:ident: $instruction:literal),*) => {$(
        #[inline(always)]
        pub fn $name(x: f32) -> f32 {
            let result;
            // SAFETY: it is arithmetic.
            unsafe {
                core::arch::asm!(
                    concat!($instruction, ".approx.ftz.f32 {}, {};"),
                    out(reg32) result,
                    in(reg32) x,
                    options(pure, nomem, nostack)
                )
            };
            result
        }
    )*};
}

instructions!(sin: "sin", cos: "cos", exp2: "ex2", log2: "lg2", sqrt: "sqrt", reciprocal_root: "rsqrt");

/// The correctly rounded root of a finite number from 2⁻¹⁰⁰ up, by one of Newton's steps. A GPU's own has a branch for
/// the other numbers, across which it would not overlap a thread's items.
#[inline(always)]
pub fn root_in_range(x: f32) -> f32 {
    use super::Float;
    let reciprocal = reciprocal_root(x);
    let root = x * reciprocal;
    f32::fused(f32::fused(-root, root, x), 0.5 * reciprocal, root)
}
