//! NVIDIA GPUs, through rustc's NVPTX back end.

use core::arch::{asm, global_asm, nvptx};
use core::intrinsics;
use core::marker::PhantomData;

use super::Float;
use crate::Complex;

// Rust has no shared address space, and a generic pointer makes slower loads. So the array is declared in PTX,
// and reached by 32-bit addresses.
global_asm!(".extern .shared .align 16 .b8 fft_kernel_shared[];");

// Barriers must be intrinsics: LLVM may duplicate an `asm!` into both arms of a branch.
unsafe extern "C" {
    #[link_name = "llvm.nvvm.bar.warp.sync"]
    fn warp_sync(members: u32);
}

/// Holds for types without a reference, which would point into the host's memory.
pub auto trait NoHostAddress {}
impl<T: ?Sized> !NoHostAddress for &T {}

/// The thread that is running.
#[derive(Clone, Copy)]
pub struct Thread(PhantomData<*const ()>);

impl Thread {
    /// The thread that calls it.
    #[inline(always)]
    pub fn current() -> Self {
        Self(PhantomData)
    }

    /// Its number in its block.
    #[inline(always)]
    pub fn index(self) -> u32 {
        // SAFETY: it reads a register.
        unsafe { nvptx::_thread_idx_x() as u32 }
    }

    /// Its block's number.
    #[inline(always)]
    pub fn block(self) -> u32 {
        // SAFETY: it reads a register.
        unsafe { nvptx::_block_idx_x() as u32 }
    }

    /// Only the CPU device reports source lines.
    #[inline(always)]
    pub fn at_caller(self) -> Self {
        self
    }

    /// The address of the block's shared memory.
    #[inline(always)]
    pub fn shared_base(self) -> u32 {
        let address;
        // SAFETY: it takes a symbol's address.
        unsafe { asm!("mov.u32 {}, fft_kernel_shared;", out(reg32) address, options(pure, nomem, nostack)) };
        address
    }

    /// Waits for the block's threads that have not exited.
    #[inline(always)]
    pub fn block_barrier(self) {
        // SAFETY: a barrier touches no memory.
        unsafe { nvptx::_syncthreads() }
    }

    /// Waits for the warp's threads that have not exited.
    #[inline(always)]
    pub fn warp_barrier(self) {
        // SAFETY: a barrier touches no memory, and every thread is a member.
        unsafe { warp_sync(u32::MAX) }
    }
}

/// Runs the rare arm of a branch, fenced so that LLVM cannot merge its memory accesses with the other arm's.
#[inline(always)]
pub fn apart<T>(arm: impl FnOnce() -> T) -> T {
    // SAFETY: it is a comment.
    let fence = || unsafe { asm!("// rare path", options(nostack)) };
    fence();
    let result = arm();
    fence();
    result
}

/// A GPU always has FMA.
#[inline(always)]
pub fn with_fma<T>(arithmetic: impl FnOnce() -> T) -> T {
    arithmetic()
}

macro_rules! float {
    ($real:ident, $register:ident, $fma:ident, $sqrt:ident, $floor:ident) => {
        impl Float for $real {
            #[inline(always)]
            fn fused(a: Self, b: Self, c: Self) -> Self {
                intrinsics::$fma(a, b, c)
            }

            #[inline(always)]
            fn root(x: Self) -> Self {
                intrinsics::$sqrt(x)
            }

            #[inline(always)]
            fn round_down(x: Self) -> Self {
                intrinsics::$floor(x)
            }

            #[inline(always)]
            unsafe fn read_shared(_: Thread, address: u32) -> Complex<Self> {
                let (re, im);
                // SAFETY: the caller vouches for the address.
                unsafe {
                    asm!(
                        concat!("ld.shared.v2.", stringify!($real), " {{{}, {}}}, [{}];"),
                        out($register) re, out($register) im, in(reg32) address,
                        options(nostack),
                    );
                }
                Complex::new(re, im)
            }

            #[inline(always)]
            unsafe fn write_shared(_: Thread, address: u32, value: Complex<Self>) {
                // SAFETY: the caller vouches for the address.
                unsafe {
                    asm!(
                        concat!("st.shared.v2.", stringify!($real), " [{}], {{{}, {}}};"),
                        in(reg32) address, in($register) value.re, in($register) value.im,
                        options(nostack),
                    );
                }
            }
        }
    };
}
float!(f32, reg32, fmaf32, sqrtf32, floorf32);
float!(f64, reg64, fmaf64, sqrtf64, floorf64);
