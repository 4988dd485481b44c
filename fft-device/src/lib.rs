//! What a kernel's body is written with: the [`Fft`] handle, rows, fragments and maths.
//!
//! It is compiled for the host and again for the GPU. Only [`target`] differs between the two.
//! Use it through `fft-kernel`.

#![no_std]
#![cfg_attr(
    all(target_arch = "nvptx64", not(feature = "cuda_std")),
    feature(auto_traits, core_intrinsics, link_llvm_intrinsics, negative_impls, stdarch_nvptx),
    allow(internal_features)
)]
#![cfg_attr(all(target_arch = "nvptx64", feature = "cuda_std"), feature(asm_experimental_arch))]

#[cfg(not(target_arch = "nvptx64"))]
extern crate std;

mod array;
mod block_fft;
mod description;
mod directions;
mod fft;
mod fragment;
mod lane;
pub mod math;
mod memory;
pub mod options;
mod registers;
mod rows;
mod scalar;
mod shape;
mod shared;
#[doc(hidden)]
pub mod target;
mod thread;
mod thread_fft;

pub use block_fft::BlockFft;
pub use description::{Description, Forward, Inverse};
pub use fft::Fft;
pub use fragment::Fragment;
pub use num_complex::Complex;
pub use rows::{InOut, Input, Output};
pub use scalar::{DeviceCopy, Real, Sample};
pub use shape::{Bins, Points, Shape};
pub use shared::Shared;
pub use thread::Thread;
pub use thread_fft::ThreadFft;

/// What generated code and the host crate need.
#[doc(hidden)]
pub mod internal {
    pub use crate::array::{Array, resize};
    pub mod directions {
        pub use crate::directions::{Both, Forward, Inverse};
    }
    pub use crate::lane::{Lane, Table};
    pub use crate::memory::{Address, Bits, wide_align};
    pub use crate::scalar::{Gpu, fma, plain_data};
}

mod sealed {
    pub trait Sealed {}
}

/// `derive` would ask the same of `K`, which is a user's struct that need not have it.
macro_rules! always_copy {
    ($($name:ident<K>),*) => {$(
        impl<K> Clone for $name<K> {
            fn clone(&self) -> Self {
                *self
            }
        }

        impl<K> Copy for $name<K> {}
    )*};
}
use always_copy;
