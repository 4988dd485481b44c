//! The one way to the hardware: thread numbers, barriers, shared memory and fused arithmetic.
//!
//! Each target is one file that defines the same names.

#[cfg_attr(target_arch = "nvptx64", path = "nvptx.rs")]
#[cfg_attr(not(target_arch = "nvptx64"), path = "cpu.rs")]
mod current;

pub use current::*;

use core::ops::{Add, Div, Mul, Sub};

use crate::Complex;

/// The operations on a floating-point type that `core` lacks. Each is exact or rounded once, so targets agree.
pub trait Float: Copy + Add<Output = Self> + Sub<Output = Self> + Mul<Output = Self> + Div<Output = Self> {
    /// a · b + c.
    fn fused(a: Self, b: Self, c: Self) -> Self;

    /// The square root.
    fn root(x: Self) -> Self;

    /// The nearest whole number that is not greater.
    fn round_down(x: Self) -> Self;

    /// # Safety
    /// `address` is that of an aligned complex value in the block's shared memory.
    unsafe fn read_shared(thread: Thread, address: u32) -> Complex<Self>;

    /// # Safety
    /// `address` is that of an aligned complex value in the block's shared memory.
    unsafe fn write_shared(thread: Thread, address: u32, value: Complex<Self>);
}
