//! NVIDIA GPUs, through rustc's NVPTX back end or Rust-CUDA's.

use core::arch::{asm, global_asm};
use core::ffi::{CStr, c_char};
use core::marker::PhantomData;

use bytemuck::Pod;

use super::{Float, intrinsics};
use crate::memory::wide_align;

// Rust has no shared address space, and a generic pointer makes slower loads. So the array is declared in PTX,
// and reached by 32-bit addresses.
global_asm!(".extern .shared .align 16 .b8 fft_kernel_shared[];");

/// The thread that is running.
#[derive(Clone, Copy)]
pub struct Thread(PhantomData<*const ()>);

macro_rules! special_registers {
    ($(#[$doc:meta] $name:ident: $($axis:ident)*,)*) => {$(
        #[$doc]
        #[inline(always)]
        pub fn $name(self) -> [u32; 3] {
            [$(intrinsics::$axis()),*]
        }
    )*};
}

macro_rules! votes {
    ($(#[$doc:meta] $name:ident: $vote:literal,)*) => {$(
        #[$doc]
        #[inline(always)]
        pub fn $name(self, condition: bool) -> bool {
            let any: u32;
            // SAFETY: a barrier touches no memory. Without `.aligned`, it is right even if LLVM duplicates it.
            unsafe {
                asm!(
                    concat!("{{ .reg .pred %own, ", $vote, "; setp.ne.u32 %own, {1}, 0;"),
                    concat!("barrier.red.or.pred ", $vote, ", 0, %own; selp.u32 {0}, 1, 0, ", $vote, "; }}"),
                    out(reg32) any,
                    in(reg32) u32::from(condition),
                    options(nostack)
                )
            };
            any != 0
        }
    )*};
}

/// Runs `$access` on each of the widest chunks that a `T` is made of, with the instruction's type and operands.
macro_rules! for_chunks {
    ($access:ident $arguments:tt) => {
        for_chunks!($access $arguments
            1: u8, "u8 ", "{1}", reg16, [a];
            2: u16, "b16 ", "{1}", reg16, [a];
            4: u32, "b32 ", "{1}", reg32, [a];
            8: u32, "v2.b32 ", "{{{1}, {2}}}", reg32, [a, b];
            16: u64, "v2.b64 ", "{{{1}, {2}}}", reg64, [a, b]
        )
    };
    ($access:ident $arguments:tt $($bytes:literal: $word:ty, $type:literal, $operands:literal, $class:ident, $names:tt);*) => {{
        $(if const { wide_align::<T>() == $bytes } {
            for offset in (0..size_of::<T>()).step_by($bytes) {
                $access!($arguments, offset, $word, $type, $operands, $class, $names);
            }
        })*
    }};
}

macro_rules! load {
    (($space:literal, $address:ident, $value:ident), $offset:ident, $word:ty, $type:literal, $operands:literal, $class:ident, [$($name:ident),*]) => {
        $(let $name: $word;)*
        asm!(concat!("ld.", $space, ".", $type, $operands, ", [{0}];"), in(reg32) $address + $offset as u32, $(out($class) $name,)* options(nostack));
        let words = [$($name),*];
        (&raw mut $value).byte_add($offset).cast::<u8>().copy_from_nonoverlapping(words.as_ptr().cast(), size_of_val(&words));
    };
}

macro_rules! store {
    (($space:literal, $address:ident, $value:ident), $offset:ident, $word:ty, $type:literal, $operands:literal, $class:ident, [$($name:ident),*]) => {
        let [$($name),*]: [$word; _] = (&raw const $value).byte_add($offset).cast::<[$word; _]>().read_unaligned();
        asm!(concat!("st.", $space, ".", $type, "[{0}], ", $operands, ";"), in(reg32) $address + $offset as u32, $(in($class) $name,)* options(nostack));
    };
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

    special_registers! {
        /// Its place in its block.
        thread_idx: tid_x tid_y tid_z,
        /// Its block's place in the grid.
        block_idx: ctaid_x ctaid_y ctaid_z,
        /// The block's shape.
        block_dim: ntid_x ntid_y ntid_z,
        /// The grid's shape.
        grid_dim: nctaid_x nctaid_y nctaid_z,
    }

    /// The length of the block's shared memory.
    #[inline(always)]
    pub fn shared_bytes(self) -> u32 {
        let bytes;
        // SAFETY: it reads a register.
        unsafe { asm!("mov.u32 {}, %dynamic_smem_size;", out(reg32) bytes, options(pure, nomem, nostack)) };
        bytes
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

    /// Only the CPU device needs to know.
    #[inline(always)]
    pub fn join_row(self, _row: u32) {}

    /// Ends a spare thread, so the caller never has to return. fft-ptx does not count an `exit` as a way that a row goes.
    #[inline(always)]
    pub fn leave_if(self, is_spare: bool) -> bool {
        // SAFETY: a thread that ends touches nothing.
        unsafe {
            asm!(
                "{{ .reg .pred %spare; setp.ne.u32 %spare, {}, 0; @%spare exit; }}",
                in(reg32) u32::from(is_spare),
                options(nomem, nostack)
            )
        };
        false
    }

    /// Ends the thread, as [`Self::leave_if`] does.
    #[inline(always)]
    pub fn leave(self) {
        // SAFETY: a thread that ends touches nothing.
        unsafe { asm!("exit;", options(nostack)) }
    }

    /// Waits for the block's threads that have not exited.
    #[inline(always)]
    pub fn block_barrier(self) {
        intrinsics::block_barrier(0);
    }

    votes! {
        /// Waits for the block, and tells whether any of its threads passed true.
        block_any: "%vote",
        /// [`Self::block_any`], in code that a launch runs only if its rows stay in step. fft-ptx knows it by its register.
        vote_in_step: "%in_step",
    }

    /// The set of products that the launch gives to tensor cores.
    #[inline(always)]
    pub fn tensor_products(self) -> u32 {
        launch_constant::<{ super::TENSOR_CONSTANT }>(0)
    }

    /// Waits for the warp's threads that have not exited.
    #[inline(always)]
    pub fn warp_barrier(self) {
        intrinsics::warp_barrier(u32::MAX);
    }

    /// The word that thread `source` of the warp passes to the same call.
    #[inline(always)]
    pub fn shuffle(self, word: u32, source: u32) -> u32 {
        intrinsics::shuffle(u32::MAX, word, source, 31)
    }

    /// # Safety
    /// `address` is that of a `T` in the block's shared memory, aligned as device memory would be.
    #[inline(always)]
    pub unsafe fn read_shared<T: Pod>(self, address: u32) -> T {
        let mut value = T::zeroed();
        // SAFETY: the caller vouches for the address, the chunks lie in `value`, and any bits are a `T`.
        unsafe { for_chunks!(load("shared", address, value)) };
        value
    }

    /// # Safety
    /// As for [`Self::read_shared`].
    #[inline(always)]
    pub unsafe fn write_shared<T: Pod>(self, address: u32, value: T) {
        // SAFETY: the caller vouches for the address, and the chunks lie in `value`, which has no padding.
        unsafe { for_chunks!(store("shared", address, value)) };
    }

    /// Adds one to a `u32`, which other threads may be adding to.
    ///
    /// # Safety
    /// As for [`Self::read_shared`].
    #[inline(always)]
    pub unsafe fn increment_shared(self, address: u32) {
        // SAFETY: the caller vouches for the address.
        unsafe { asm!("red.shared.add.u32 [{}], 1;", in(reg32) address, options(nostack)) }
    }

    /// Tells the cluster that the block has read its shared memory.
    #[inline(always)]
    pub fn cluster_arrive(self) {
        // Without `.release`, another block could overwrite what this one is still reading, even after the block's barrier.
        // The comment is one of fft-ptx's holes.
        self.block_barrier();
        // SAFETY: a barrier touches no memory. Without `.aligned`, it is right even if LLVM duplicates it.
        unsafe { asm!("// cluster arrival", "barrier.cluster.arrive.release;", options(nostack)) }
    }

    /// Waits until all blocks have arrived. A [`Self::cluster_barrier`] must follow before the user's code does.
    #[inline(always)]
    pub fn cluster_wait(self) {
        // The comment is one of fft-ptx's holes.
        // SAFETY: as in `cluster_arrive`.
        unsafe { asm!("barrier.cluster.wait.acquire;", "// cluster opened", options(nostack)) }
    }

    /// Waits for the cluster's threads that have not exited, and for their writes.
    #[inline(always)]
    pub fn cluster_barrier(self) {
        // After the block's barrier, one warp's fence covers the writes of all. The comment is one of fft-ptx's holes.
        self.block_barrier();
        // SAFETY: as in `cluster_arrive`.
        unsafe {
            asm!(
                "{{ .reg .pred %first_warp; setp.lt.u32 %first_warp, {}, 32;",
                "// cluster fence",
                "@%first_warp fence.acq_rel.cluster; }}",
                "barrier.cluster.arrive.relaxed;",
                "barrier.cluster.wait;",
                in(reg32) self.thread_idx()[0],
                options(nostack)
            )
        }
    }

    /// The cluster's address for the same place in another block.
    #[inline(always)]
    pub fn in_block(self, address: u32, block: u32) -> u32 {
        let mapped;
        // SAFETY: it computes an address.
        unsafe {
            asm!("mapa.shared::cluster.u32 {}, {}, {};", out(reg32) mapped, in(reg32) address, in(reg32) block, options(pure, nomem, nostack))
        };
        mapped
    }

    /// # Safety
    /// As for [`Self::read_shared`], with an address from [`Self::in_block`] of a block that is running.
    #[inline(always)]
    pub unsafe fn read_cluster<T: Pod>(self, address: u32) -> T {
        let mut value = T::zeroed();
        // SAFETY: as in `read_shared`.
        unsafe { for_chunks!(load("shared::cluster", address, value)) };
        value
    }

    /// # Safety
    /// As for [`Self::write_shared`], with an address from [`Self::in_block`] of a block that is running.
    #[inline(always)]
    pub unsafe fn write_cluster<T: Pod>(self, address: u32, value: T) {
        // SAFETY: as in `write_shared`.
        unsafe { for_chunks!(store("shared::cluster", address, value)) };
    }
}

/// A number that is the same in the whole launch. fft-ptx's `Specialization` writes it over the zero before the driver
/// compiles the PTX, so the code that it rules out is removed.
#[inline(always)]
pub fn launch_constant<const NUMBER: usize>(_value: u32) -> u32 {
    let value;
    // SAFETY: it sets a register.
    unsafe {
        asm!(
            "{{ .reg .b32 %launch_constant_{number}; mov.u32 %launch_constant_{number}, 0; \
             mov.u32 {}, %launch_constant_{number}; }}",
            out(reg32) value,
            number = const NUMBER,
            options(pure, nomem, nostack)
        )
    };
    value
}

/// The rows of a block in which each waits only for its own threads. fft-ptx writes it over the zero if they may go different ways.
#[inline(always)]
pub fn independent_rows(_rows: u32) -> u32 {
    let rows;
    // SAFETY: it sets a register.
    unsafe {
        asm!(
            "{{ .reg .b32 %independent_rows; mov.u32 %independent_rows, 0; mov.u32 {}, %independent_rows; }}",
            out(reg32) rows,
            options(pure, nomem, nostack)
        )
    };
    rows
}

/// A GPU's code has no host to start threads on.
#[inline(always)]
pub fn host_thread() -> usize {
    0
}

/// Has the driver print it on standard output.
#[inline(always)]
pub fn print_line(line: &CStr) {
    unsafe extern "C" {
        fn vprintf(format: *const c_char, arguments: *const *const c_char) -> i32;
    }
    // SAFETY: the format takes one string.
    unsafe { vprintf(c"%s\n".as_ptr(), &line.as_ptr()) };
}

/// The low and the high word of a product. LLVM would keep a chain of these in 64 bits, which costs an addition for each.
#[inline(always)]
pub fn wide_product(a: u32, b: u32) -> [u32; 2] {
    let (low, high);
    // SAFETY: it touches only its operands.
    unsafe {
        asm!(
            "{{ .reg .b64 %product; mul.wide.u32 %product, {2}, {3}; mov.b64 {{{0}, {1}}}, %product; }}",
            out(reg32) low,
            out(reg32) high,
            in(reg32) a,
            in(reg32) b,
            options(pure, nomem, nostack)
        )
    };
    [low, high]
}

/// Tells the launcher the size of a gathered row, in a comment that fft-ptx's `gathered_bytes` reads.
#[inline(always)]
pub fn note_gather<Row: super::Gathered>() {
    // SAFETY: it is a comment.
    unsafe { asm!("// gathered bytes: {}", const Row::BYTES, options(nomem, nostack)) }
}

/// Asks the L2 cache for the line of device memory at this address.
#[inline(always)]
pub fn prefetch<T>(address: *const T) {
    // SAFETY: it is a hint, which changes no memory and no register.
    unsafe { asm!("prefetch.L2 [{}];", in(reg64) address, options(nostack, readonly)) }
}

/// A zero that no compiler can know, so that neither reuses what it has computed without it.
#[inline(always)]
pub fn unknown_zero() -> u32 {
    let bytes: u32;
    // SAFETY: it reads a register.
    unsafe { asm!("mov.u32 {}, %dynamic_smem_size;", out(reg32) bytes, options(nomem, nostack)) };
    bytes >> 24
}

/// Has LLVM compute a float before what follows.
#[inline(always)]
pub fn settle<R: Pod>(value: R) {
    // SAFETY: each is a comment.
    unsafe {
        match size_of::<R>() {
            4 => asm!("// settled {}", in(reg32) bytemuck::cast::<R, f32>(value), options(nomem, nostack)),
            8 => asm!("// settled {}", in(reg64) bytemuck::cast::<R, f64>(value), options(nomem, nostack)),
            _ => {}
        }
    }
}

/// The same number, of which LLVM knows nothing.
#[inline(always)]
pub fn opaque(number: u32) -> u32 {
    let copy;
    // SAFETY: it sets a register.
    unsafe { asm!("mov.u32 {}, {};", out(reg32) copy, in(reg32) number, options(pure, nomem, nostack)) };
    copy
}

/// Runs the rare arm of a branch, fenced so that LLVM cannot merge its memory accesses with the other arm's. The arm
/// gets a copy of the lane that LLVM cannot see through, or else its addresses would take registers all through a loop.
#[inline(always)]
pub fn rare_arm<T>(mut lane: u32, arm: impl FnOnce(u32) -> T) -> T {
    // SAFETY: both are comments.
    unsafe {
        asm!("// rare path for {}", inout(reg32) lane, options(nostack));
        let result = arm(lane);
        asm!("// its end", options(nostack));
        result
    }
}

/// A GPU always has FMA.
#[inline(always)]
pub fn with_fma<T>(arithmetic: impl FnOnce() -> T) -> T {
    arithmetic()
}

macro_rules! float {
    ($real:ident, $fma:ident, $sqrt:ident, $floor:ident) => {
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
        }
    };
}
float!(f32, fma_f32, sqrt_f32, floor_f32);
float!(f64, fma_f64, sqrt_f64, floor_f64);
