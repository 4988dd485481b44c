//! The one way to the hardware: thread numbers, barriers, shared memory and fused arithmetic.
//!
//! Each target is one file that defines the same names. The GPU's is inline PTX, which both rustc's NVPTX back end and
//! Rust-CUDA's compile. Only fft-build sets the cfg `fft_kernel_build`.

#[cfg_attr(not(target_arch = "nvptx64"), path = "cpu.rs")]
#[cfg_attr(target_arch = "nvptx64", path = "nvptx.rs")]
mod current;

#[cfg_attr(target_arch = "nvptx64", path = "halves_ptx.rs")]
#[cfg_attr(not(target_arch = "nvptx64"), path = "halves_portable.rs")]
mod halves;

#[cfg_attr(target_arch = "nvptx64", path = "approximate_ptx.rs")]
#[cfg_attr(not(target_arch = "nvptx64"), path = "approximate_portable.rs")]
pub(crate) mod approximate;

#[cfg_attr(target_arch = "nvptx64", path = "tensor_ptx.rs")]
#[cfg_attr(not(target_arch = "nvptx64"), path = "tensor_portable.rs")]
pub(crate) mod tensor;

#[cfg_attr(target_arch = "nvptx64", path = "warp_ptx.rs")]
#[cfg_attr(not(target_arch = "nvptx64"), path = "warp_portable.rs")]
pub(crate) mod warp;

#[cfg(target_arch = "nvptx64")]
pub mod callback_ptx;
#[cfg(target_arch = "nvptx64")]
mod intrinsics;
#[cfg(fft_kernel_build)]
mod runtime_ptx;

/// The larger and the smaller of two numbers as a GPU's instructions give them, for which −0 is below 0.
pub(crate) mod extremes {
    #[inline(always)]
    pub fn larger(a: f32, b: f32) -> f32 {
        if cfg!(target_arch = "nvptx64") || a != b { a.max(b) } else { f32::from_bits(a.to_bits() & b.to_bits()) }
    }

    #[inline(always)]
    pub fn smaller(a: f32, b: f32) -> f32 {
        if cfg!(target_arch = "nvptx64") || a != b { a.min(b) } else { f32::from_bits(a.to_bits() | b.to_bits()) }
    }
}

pub use current::*;
pub(crate) use halves::*;

use core::ops::{Add, Div, Mul, Sub};

/// The launch constant with the set of products that go to tensor cores.
pub const TENSOR_CONSTANT: usize = 4;

/// A row that a kernel gathers from.
pub trait Gathered {
    /// The shared memory that it takes.
    const BYTES: usize;
}

/// The operations on a floating-point type that `core` lacks. Each is exact or rounded once, so targets agree.
pub trait Float: Copy + Add<Output = Self> + Sub<Output = Self> + Mul<Output = Self> + Div<Output = Self> {
    /// a · b + c.
    fn fused(a: Self, b: Self, c: Self) -> Self;

    /// The square root.
    fn root(x: Self) -> Self;

    /// The nearest whole number that is not greater.
    fn round_down(x: Self) -> Self;
}
