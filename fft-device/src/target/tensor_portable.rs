//! A model of tensor cores, in which each thread holds all that its own four sums need.
//!
//! Like a card's, they truncate a sum to `f32`. Each card also drops some low bits on the way, so the last bits differ.

use half::f16;

/// How many of the left matrix's numbers a thread holds.
pub const LEFT_LEN: usize = 16;
/// How many of the right matrix's it holds.
pub const RIGHT_LEN: usize = 16;

/// The line and the depth of one of a thread's numbers on the left. `lane` is the thread's number in its warp.
#[inline(always)]
pub fn left_place(lane: u32, index: u32) -> (u32, u32) {
    (lane / 4 + index / 8 * 8, index % 8)
}

/// The line and the depth of one of its numbers on the right.
#[inline(always)]
pub fn right_place(lane: u32, index: u32) -> (u32, u32) {
    (lane % 4 * 2 + index / 8, index % 8)
}

/// Adds the product to `sums`. Only the upper 19 bits of each factor count.
pub fn multiply_tf32(left: [f32; LEFT_LEN], right: [f32; RIGHT_LEN], sums: [f32; 4]) -> [f32; 4] {
    let cut = |factor: f32| f64::from(f32::from_bits(factor.to_bits() & !0x1FFF));
    multiply_f64(left.map(cut), right.map(cut), sums.map(f64::from)).map(truncated)
}

/// Adds the product to `sums`.
pub fn multiply_f16(left: [f16; LEFT_LEN], right: [f16; RIGHT_LEN], sums: [f32; 4]) -> [f32; 4] {
    multiply_tf32(left.map(f32::from), right.map(f32::from), sums)
}

/// Adds the product to `sums`.
pub fn multiply_f64(left: [f64; LEFT_LEN], right: [f64; RIGHT_LEN], sums: [f64; 4]) -> [f64; 4] {
    super::with_fma(
        #[inline(always)]
        || {
            let mut sums = sums;
            for depth in 0..8 {
                for (index, sum) in sums.iter_mut().enumerate() {
                    *sum = super::Float::fused(left[index / 2 * 8 + depth], right[index % 2 * 8 + depth], *sum);
                }
            }
            sums
        },
    )
}

fn truncated(sum: f64) -> f32 {
    let nearest = sum as f32;
    f32::from_bits(nearest.to_bits() - u32::from(nearest.is_finite() && f64::from(nearest).abs() > sum.abs()))
}

/// Whether the address means the same to every thread. Here their stacks have different addresses.
#[inline(always)]
pub fn is_common(_address: usize) -> bool {
    true
}
