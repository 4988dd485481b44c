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

instructions!(sin: "sin", cos: "cos", exp2: "ex2", log2: "lg2", sqrt: "sqrt");
