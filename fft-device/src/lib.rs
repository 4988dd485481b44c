//! What a kernel's body is written with: the [`Fft`] handle, rows, fragments and maths.
//!
//! It is compiled for the host and again for the GPU. Only [`target`] differs between the two.
//! Use it through `fft-kernel`.

#![no_std]
#![cfg_attr(
    target_arch = "nvptx64",
    feature(auto_traits, core_intrinsics, link_llvm_intrinsics, negative_impls, stdarch_nvptx),
    allow(internal_features)
)]

#[cfg(not(target_arch = "nvptx64"))]
extern crate std;

mod array;
mod description;
mod fft;
mod fragment;
mod lane;
pub mod math;
mod memory;
mod rows;
mod scalar;
mod shape;
#[doc(hidden)]
pub mod target;

pub use description::{Description, Forward, Inverse};
pub use fft::Fft;
pub use fragment::Fragment;
pub use num_complex::Complex;
pub use rows::{InOut, Input, Output};
pub use scalar::{DeviceCopy, Real, Sample};
pub use shape::{Bins, Points, Shape};

/// What generated code and the host crate need.
#[doc(hidden)]
pub mod internal {
    pub use crate::array::{Array, resize};
    pub use crate::lane::{Lane, Table};
    pub use crate::memory::{Address, wide_align};
    pub use crate::scalar::{fma, plain_data};
}

mod sealed {
    pub trait Sealed {}
}
