//! Tensor cores: a warp multiplies 16 lines of 8 numbers on the left by 8 such lines on the right.
//!
//! Each instruction is a comment, which fft-ptx turns into code for a card that has it.

use core::arch::asm;

use half::f16;

/// How many of the left matrix's numbers a thread holds.
pub const LEFT_LEN: usize = 4;
/// How many of the right matrix's it holds.
pub const RIGHT_LEN: usize = 2;

/// The line and the depth of one of a thread's numbers on the left. `lane` is the thread's number in its warp.
#[inline(always)]
pub fn left_place(lane: u32, index: u32) -> (u32, u32) {
    (lane / 4 + index % 2 * 8, lane % 4 + index / 2 * 4)
}

/// The line and the depth of one of its numbers on the right.
#[inline(always)]
pub fn right_place(lane: u32, index: u32) -> (u32, u32) {
    (lane / 4, lane % 4 + index * 4)
}

/// Adds the product to `sums`. Only the upper 19 bits of each factor count.
#[inline(always)]
pub fn multiply_tf32(left: [f32; LEFT_LEN], right: [f32; RIGHT_LEN], mut sums: [f32; 4]) -> [f32; 4] {
    // SAFETY: it touches only its operands.
    unsafe {
        asm!(
            "// if supported: mma.sync.aligned.m16n8k8.row.col.f32.tf32.tf32.f32 \
             {{{0}, {1}, {2}, {3}}}, {{{4}, {5}, {6}, {7}}}, {{{8}, {9}}}, {{{0}, {1}, {2}, {3}}}",
            inout(reg32) sums[0], inout(reg32) sums[1], inout(reg32) sums[2], inout(reg32) sums[3],
            in(reg32) left[0].to_bits(), in(reg32) left[1].to_bits(), in(reg32) left[2].to_bits(), in(reg32) left[3].to_bits(),
            in(reg32) right[0].to_bits(), in(reg32) right[1].to_bits(),
            options(nomem, nostack)
        )
    };
    sums
}

/// Adds the product to `sums`. The instruction takes the depths in another order, which is the same on both sides.
#[inline(always)]
pub fn multiply_f16(left: [f16; LEFT_LEN], right: [f16; RIGHT_LEN], mut sums: [f32; 4]) -> [f32; 4] {
    let pair = |low: f16, high: f16| u32::from(low.to_bits()) | u32::from(high.to_bits()) << 16;
    // SAFETY: it touches only its operands.
    unsafe {
        asm!(
            "// if supported: mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32 \
             {{{0}, {1}, {2}, {3}}}, {{{4}, {5}}}, {{{6}}}, {{{0}, {1}, {2}, {3}}}",
            inout(reg32) sums[0], inout(reg32) sums[1], inout(reg32) sums[2], inout(reg32) sums[3],
            in(reg32) pair(left[0], left[2]), in(reg32) pair(left[1], left[3]), in(reg32) pair(right[0], right[1]),
            options(nomem, nostack)
        )
    };
    sums
}

/// Adds the product to `sums`, as four products of 8 lines at a depth of 4.
#[inline(always)]
pub fn multiply_f64(left: [f64; LEFT_LEN], right: [f64; RIGHT_LEN], sums: [f64; 4]) -> [f64; 4] {
    let quarter = |left: f64, right: f64, [mut first, mut second]: [f64; 2]| {
        // SAFETY: it touches only its operands.
        unsafe {
            asm!(
                "// if supported: mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {{{0}, {1}}}, {{{2}}}, {{{3}}}, {{{0}, {1}}}",
                inout(reg64) first, inout(reg64) second, in(reg64) left, in(reg64) right,
                options(nomem, nostack)
            )
        };
        [first, second]
    };
    let upper = quarter(left[2], right[1], quarter(left[0], right[0], [sums[0], sums[1]]));
    let lower = quarter(left[3], right[1], quarter(left[1], right[0], [sums[2], sums[3]]));
    [upper[0], upper[1], lower[0], lower[1]]
}

/// Whether the address means the same to every thread, as one in a thread's own stack does not.
#[inline(always)]
pub fn is_common(address: usize) -> bool {
    let is_global: u32;
    // SAFETY: it only looks at the number.
    unsafe {
        asm!(
            "{{ .reg .pred %global; isspacep.global %global, {1}; selp.u32 {0}, 1, 0, %global; }}",
            out(reg32) is_global,
            in(reg64) address,
            options(pure, nomem, nostack)
        )
    };
    is_global != 0
}
