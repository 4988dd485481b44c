//! What a kernel's body is written with: the [`Fft`] handle, rows, fragments and maths.
//!
//! It is compiled for the host and again for the GPU. Only [`target`] differs between the two.
//! Use it through `fft-kernel`.

#![no_std]
#![cfg_attr(fft_kernel_intrinsics, feature(link_llvm_intrinsics), allow(internal_features))]
#![cfg_attr(fft_kernel_intrinsics = "unadjusted", feature(abi_unadjusted))]
#![cfg_attr(all(target_arch = "nvptx64", not(fft_kernel_build)), feature(asm_experimental_arch))]

#[cfg(all(target_arch = "nvptx64", not(fft_kernel_build), not(feature = "cuda_std")))]
compile_error!("in a crate that Rust-CUDA compiles, fft-kernel needs `features = [\"cuda_std\"]`");

#[cfg(not(target_arch = "nvptx64"))]
extern crate std;

mod access;
mod array;
mod block_fft;
mod callback;
mod closure;
mod crossing;
mod description;
mod directions;
mod fft;
mod formats;
mod fragment;
mod gather;
mod geometry;
mod group;
mod histogram;
mod lane;
mod list;
mod loads_and_stores;
pub mod math;
mod memory;
mod number;
mod numbering;
mod operators;
pub mod options;
mod outputs;
mod overlap_add;
mod packed;
mod pick;
mod prefetch;
mod print;
mod product;
mod random;
mod reduce;
mod registers;
mod resample;
mod rows;
mod runs;
mod scalar;
mod scan;
mod scratch;
mod seat;
mod shape;
mod shared;
mod short_rows;
mod sum;
#[doc(hidden)]
pub mod target;
mod thread;
mod thread_fft;
mod tile_transfer;
mod transfer;
mod transforms;
mod window;

pub use block_fft::BlockFft;
pub use description::{Description, Forward, Inverse, Real, Sample, Shape};
pub use fft::Fft;
pub use fragment::Fragment;
pub use gather::Row;
pub use group::Group;
pub use half::{bf16, f16};
pub use histogram::Histogram;
pub use list::List;
pub use num_complex::Complex;
pub use numbering::Numbering;
pub use outputs::{OutputRow, Outputs};
pub use overlap_add::OverlapAdd;
pub use product::Weight;
pub use random::{Drawn, Random};
pub use rows::{InOut, Input, Output};
pub use scalar::DeviceCopy;
pub use shape::{Bins, Items, Points};
pub use shared::Shared;
pub use sum::Sum;
pub use thread::Thread;
pub use thread_fft::ThreadFft;
pub use window::Window;

/// What generated code and the host crate need.
#[doc(hidden)]
pub mod internal {
    pub use crate::array::{Array, resize};
    pub use crate::callback::{Words, call_back};
    pub use crate::closure::BodyState;
    #[cfg(target_arch = "nvptx64")]
    pub use crate::target::callback_ptx::spliced;
    pub mod crossing {
        pub use crate::crossing::*;
    }
    pub mod directions {
        pub use crate::directions::{Both, Forward, Inverse};
    }
    pub use crate::geometry::{Divisor, Geometry, MAX_ROW_LEN, MAX_VIEW_ROWS, Rows, TiledAxis, Tiling, feature};
    pub use crate::lane::{Lane, Table};
    pub use crate::list::Entry;
    pub use crate::memory::{Address, Bits, wide_align};
    pub use crate::overlap_add::Overlapping;
    pub use crate::packed::Packed;
    pub use crate::prefetch::PREFETCH_CONSTANT;
    pub use crate::print::print;
    pub use crate::rows::{input_len, output_len};
    pub use crate::runs::{Colour, Runs, summable};
    pub use crate::scalar::{Gpu, fma, plain_data};
    pub use crate::seat::Seating;
    pub use crate::sum::{MERGE_FAN_IN, Summing};
    pub use crate::target::TENSOR_CONSTANT;
    pub use crate::transfer::PAIRS_CONSTANT;
}

mod sealed {
    pub trait Sealed {}
}

/// `derive` would ask the same of `K`, which is a user's struct that need not have it.
macro_rules! always_copy {
    ($($name:ident<K $(, $len:ident)?>),*) => {$(
        impl<K $(, const $len: usize)?> Clone for $name<K $(, $len)?> {
            fn clone(&self) -> Self {
                *self
            }
        }

        impl<K $(, const $len: usize)?> Copy for $name<K $(, $len)?> {}
    )*};
}
use always_copy;
