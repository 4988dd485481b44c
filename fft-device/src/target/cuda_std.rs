//! NVIDIA GPUs, through Rust-CUDA's rustc_codegen_nvvm and its `cuda_std`.
//!
//! It is type-checked against the published crate, and has not been run.

#![allow(unexpected_cfgs, reason = "`gpu_only` names a target that only Rust-CUDA has")]

use core::marker::PhantomData;

use bytemuck::Pod;
use cuda_std::{GpuFloat, gpu_only, shared, thread, warp};

use super::Float;

/// The thread that is running.
#[derive(Clone, Copy)]
pub struct Thread(PhantomData<*const ()>);

macro_rules! from_vectors {
    ($(#[$doc:meta] $name:ident,)*) => {$(
        #[$doc]
        #[inline(always)]
        pub fn $name(self) -> [u32; 3] {
            thread::$name().into_array()
        }
    )*};
}

impl Thread {
    /// The thread that calls it.
    #[inline(always)]
    pub fn current() -> Self {
        Self(PhantomData)
    }

    /// A thread for a transform that has no barrier and no shared memory.
    ///
    /// # Safety
    /// None of its methods is called.
    #[inline(always)]
    pub unsafe fn unused() -> Self {
        Self::current()
    }

    from_vectors! {
        /// Its place in its block.
        thread_idx,
        /// Its block's place in the grid.
        block_idx,
        /// The block's shape.
        block_dim,
        /// The grid's shape.
        grid_dim,
    }

    /// The length of the block's shared memory.
    #[inline(always)]
    pub fn shared_bytes(self) -> u32 {
        dynamic_shared_bytes()
    }

    /// Only the CPU device reports source lines.
    #[inline(always)]
    pub fn at_caller(self) -> Self {
        self
    }

    /// Addresses count from the start of the dynamic shared memory.
    #[inline(always)]
    pub fn shared_base(self) -> u32 {
        0
    }

    /// Only the CPU device needs to know.
    #[inline(always)]
    pub fn join_row(self, _row: u32) {}

    /// Whether the caller must return.
    #[inline(always)]
    pub fn leave_if(self, is_spare: bool) -> bool {
        is_spare
    }

    /// The caller returns.
    #[inline(always)]
    pub fn leave(self) {}

    /// Waits for the block's threads.
    #[inline(always)]
    pub fn block_barrier(self) {
        thread::sync_threads();
    }

    /// Waits for the block, and tells whether any of its threads passed true.
    #[inline(always)]
    pub fn block_any(self, condition: bool) -> bool {
        thread::sync_threads_or(condition.into()) != 0
    }

    /// [`Self::block_any`], in code that a launch runs only if its rows stay in step.
    #[inline(always)]
    pub fn vote_in_step(self, condition: bool) -> bool {
        self.block_any(condition)
    }

    /// This target gives no products to tensor cores.
    #[inline(always)]
    pub fn tensor_products(self) -> u32 {
        0
    }

    /// Waits for the warp's threads.
    #[inline(always)]
    pub fn warp_barrier(self) {
        // SAFETY: every thread is a member.
        unsafe { warp::sync_warp(u32::MAX) }
    }

    /// The word that thread `source` of the warp passes to the same call.
    #[inline(always)]
    pub fn shuffle(self, word: u32, source: u32) -> u32 {
        shuffle_word(word, source)
    }

    /// # Safety
    /// `address` is that of an aligned `T` in the block's shared memory.
    #[inline(always)]
    pub unsafe fn read_shared<T: Pod>(self, address: u32) -> T {
        // SAFETY: the caller's duty.
        unsafe { shared::dynamic_shared_mem::<T>().byte_add(address as usize).read() }
    }

    /// # Safety
    /// As for [`Self::read_shared`].
    #[inline(always)]
    pub unsafe fn write_shared<T: Pod>(self, address: u32, value: T) {
        // SAFETY: the caller's duty.
        unsafe { shared::dynamic_shared_mem::<T>().byte_add(address as usize).write(value) }
    }

    // Only a function's attribute plans a cluster or takes a histogram, and only fft-build compiles one.

    /// # Safety
    /// It is never called.
    pub unsafe fn increment_shared(self, _address: u32) {
        unreachable!()
    }

    /// Never called.
    pub fn cluster_arrive(self) {
        unreachable!()
    }

    /// Never called.
    pub fn cluster_wait(self) {
        unreachable!()
    }

    /// Never called.
    pub fn cluster_barrier(self) {
        unreachable!()
    }

    /// Never called.
    pub fn in_block(self, _address: u32, _block: u32) -> u32 {
        unreachable!()
    }

    /// # Safety
    /// It is never called.
    pub unsafe fn read_cluster<T: Pod>(self, _address: u32) -> T {
        unreachable!()
    }

    /// # Safety
    /// It is never called.
    pub unsafe fn write_cluster<T: Pod>(self, _address: u32, _value: T) {
        unreachable!()
    }
}

// cuda_std 0.2.2 has neither of these.

#[gpu_only]
#[inline(always)]
fn dynamic_shared_bytes() -> u32 {
    let bytes;
    // SAFETY: it reads a register.
    unsafe { core::arch::asm!("mov.u32 {}, %dynamic_smem_size;", out(reg32) bytes) };
    bytes
}

#[gpu_only]
#[inline(always)]
fn shuffle_word(word: u32, source: u32) -> u32 {
    let received;
    // SAFETY: a shuffle touches no memory, and every thread is a member.
    unsafe {
        core::arch::asm!("shfl.sync.idx.b32 {}, {}, {}, 31, -1;", out(reg32) received, in(reg32) word, in(reg32) source)
    };
    received
}

/// A number that is the same in the whole launch.
#[inline(always)]
pub fn launch_constant<const NUMBER: usize>(value: u32) -> u32 {
    value
}

/// The rows of a block in which each waits only for its own threads, or zero.
#[inline(always)]
pub fn independent_rows(rows: u32) -> u32 {
    rows
}

/// A GPU's code has no host to start threads on.
#[inline(always)]
pub fn host_thread() -> usize {
    0
}

/// Has the driver print it on standard output.
#[inline(always)]
pub fn print_line(line: &core::ffi::CStr) {
    // SAFETY: the format takes one string.
    unsafe { cuda_std::io::vprintf(c"%s\n".as_ptr().cast(), core::ptr::from_ref(&line.as_ptr()).cast()) };
}

/// The low and the high word of a product.
#[inline(always)]
pub fn wide_product(a: u32, b: u32) -> [u32; 2] {
    let product = u64::from(a) * u64::from(b);
    [product as u32, (product >> 32) as u32]
}

/// A hint that this target does not take.
#[inline(always)]
pub fn prefetch<T>(_address: *const T) {}

/// This target has no PTX for the launcher to read.
#[inline(always)]
pub fn note_gather<Row: super::Gathered>() {}

/// This target has no need to hide it from the compiler.
#[inline(always)]
pub fn unknown_zero() -> u32 {
    0
}

/// This target has no need to hide it from the compiler.
#[inline(always)]
pub fn opaque(number: u32) -> u32 {
    number
}

/// This target has no use for the order.
#[inline(always)]
pub fn settle<R: Pod>(_value: R) {}

/// Runs the rare arm of a branch.
#[inline(always)]
pub fn rare_arm<T>(lane: u32, arm: impl FnOnce(u32) -> T) -> T {
    arm(lane)
}

/// A GPU always has FMA.
#[inline(always)]
pub fn with_fma<T>(arithmetic: impl FnOnce() -> T) -> T {
    arithmetic()
}

macro_rules! float {
    ($($real:ident),*) => {$(
        impl Float for $real {
            #[inline(always)]
            fn fused(a: Self, b: Self, c: Self) -> Self {
                GpuFloat::mul_add(a, b, c)
            }

            #[inline(always)]
            fn root(x: Self) -> Self {
                GpuFloat::sqrt(x)
            }

            #[inline(always)]
            fn round_down(x: Self) -> Self {
                GpuFloat::floor(x)
            }
        }
    )*};
}
float!(f32, f64);
