//! What a hand-written kernel has of its thread.

use core::marker::PhantomData;

use bytemuck::Pod;
use fft_target::hardware::WARP_THREADS;

use crate::shared::Shared;
use crate::target;

/// The running thread of a `#[gpu_kernel]`: its indices, barriers, shuffles and shared memory.
///
/// A barrier or a shuffle waits for every thread of its block or warp that has not returned. If they wait at
/// different lines, a GPU may hang; the CPU device reports it.
#[derive(Clone, Copy)]
pub struct Thread<'kernel>(pub(crate) target::Thread, PhantomData<&'kernel ()>);

macro_rules! coordinates {
    ($(#[$doc:meta] $name:ident,)*) => {$(
        #[$doc]
        #[inline(always)]
        pub fn $name(self) -> [usize; 3] {
            self.0.$name().map(|axis| axis as usize)
        }
    )*};
}

impl<'kernel> Thread<'kernel> {
    #[doc(hidden)]
    #[inline(always)]
    pub fn enter(thread: target::Thread, _scope: &'kernel ()) -> Self {
        Self(thread, PhantomData)
    }

    /// The calling thread, in a `#[kernel]` of Rust-CUDA's. It needs the feature `cuda_std`.
    ///
    /// # Panics
    /// On the host, for which such a kernel is only compiled.
    #[cfg(all(feature = "cuda_std", not(fft_kernel_build)))]
    #[inline(always)]
    pub fn current() -> Self {
        #[cfg(target_arch = "nvptx64")]
        return Self(target::Thread::current(), PhantomData);
        #[cfg(not(target_arch = "nvptx64"))]
        panic!("`Thread::current` is for a GPU; a `#[gpu_kernel]` takes its `Thread`, and runs on the CPU device too")
    }

    coordinates! {
        /// Its place in its block: CUDA's `threadIdx`.
        thread_idx,
        /// Its block's place in the grid: `blockIdx`.
        block_idx,
        /// The block's shape: `blockDim`.
        block_dim,
        /// The grid's shape: `gridDim`.
        grid_dim,
    }

    /// Its number in its block, with x running fastest. Each 32 in turn are a warp.
    #[inline(always)]
    pub fn index(self) -> usize {
        let [x, y, z] = self.0.thread_idx();
        let [width, height, _] = self.0.block_dim();
        (x + width * (y + height * z)) as usize
    }

    /// Waits for the block, and makes its writes to memory visible to all its threads: `__syncthreads`.
    #[inline(always)]
    #[cfg_attr(not(target_arch = "nvptx64"), track_caller)]
    pub fn barrier(self) {
        self.0.at_caller().block_barrier();
    }

    /// Waits for the warp, and makes its writes to memory visible to all its threads: `__syncwarp`.
    #[inline(always)]
    #[cfg_attr(not(target_arch = "nvptx64"), track_caller)]
    pub fn warp_barrier(self) {
        self.0.at_caller().warp_barrier();
    }

    /// The `value` of the warp's thread number `source % 32`. If that thread has returned, it is unspecified.
    #[inline(always)]
    #[cfg_attr(not(target_arch = "nvptx64"), track_caller)]
    pub fn shuffle<T: Pod>(self, value: T, source: usize) -> T {
        shuffle(self.0.at_caller(), value, source)
    }

    /// The `value` of the thread whose number in the warp differs in the bits of `mask`.
    #[inline(always)]
    #[cfg_attr(not(target_arch = "nvptx64"), track_caller)]
    pub fn shuffle_xor<T: Pod>(self, value: T, mask: usize) -> T {
        self.shuffle(value, self.index() ^ mask)
    }

    /// All of the block's shared memory, as long as the launch asked. [`Shared::take`] cuts arrays from it.
    #[inline(always)]
    pub fn shared_memory(self) -> Shared<'kernel, u8> {
        Shared::whole(self.0)
    }
}

#[inline(always)]
pub(crate) fn shuffle<T: Pod>(thread: target::Thread, mut value: T, source: usize) -> T {
    for bytes in bytemuck::bytes_of_mut(&mut value).chunks_mut(4) {
        let mut word = [0; 4];
        word[..bytes.len()].copy_from_slice(bytes);
        let word = thread.shuffle(u32::from_ne_bytes(word), (source % WARP_THREADS) as u32).to_ne_bytes();
        bytes.copy_from_slice(&word[..bytes.len()]);
    }
    value
}
