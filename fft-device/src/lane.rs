//! The few operations that generated transforms are written in.

use core::marker::PhantomData;

use bytemuck::Pod;

use crate::Complex;
use crate::array::Array;
use crate::memory::read_wide;
use crate::number::Scalar;
use crate::target::{Thread, settle};

/// One of the threads that transform a row, and the row's shared memory.
#[derive(Clone, Copy)]
pub struct Lane<R> {
    thread: Thread,
    /// The thread's number in its row.
    pub number: u32,
    /// The parts of a value in the variant that runs, or zero for the transform as it was planned.
    pub parts: u32,
    scratch: u32,
    /// If not, it writes nothing to shared memory and reads zero.
    takes_part: bool,
    precision: PhantomData<R>,
}

/// A place in a row's shared memory, whose cells hold part `PART` of `PARTS` of a complex value. Accesses add a
/// constant to it, which the hardware does for free.
#[derive(Clone, Copy)]
pub struct Cells<R, const PART: usize, const PARTS: usize>(Lane<R>);

/// Roots of unity, as real and imaginary parts.
#[repr(C, align(16))]
pub struct Table<R, const N: usize>([[R; 2]; N]);

/// A place in a [`Table`].
#[derive(Clone, Copy)]
pub struct TableEntry<R>(*const Complex<R>);

impl<R: Scalar> Lane<R> {
    /// `scratch` is the address of the row's shared memory.
    #[inline(always)]
    pub(crate) fn new(thread: Thread, number: u32, parts: u32, scratch: u32, takes_part: bool) -> Self {
        Self { thread, number, parts, scratch, takes_part, precision: PhantomData }
    }

    /// The same lane, for a transform that shares no twiddle or address with an earlier one, and so holds none until
    /// then.
    #[inline(always)]
    pub fn reloading(self) -> Self {
        Self { number: self.number | crate::target::unknown_zero(), ..self }
    }

    /// The same lane, in code that is known to run no variant.
    #[inline(always)]
    pub fn planned(self) -> Self {
        Self { parts: 0, ..self }
    }

    /// The row's shared memory, from the complex value at `index`.
    #[inline(always)]
    pub fn shared(self, index: u32) -> Cells<R, 0, 1> {
        self.shared_part(index)
    }

    /// The row's shared memory, from the cell at `index`.
    #[inline(always)]
    pub fn shared_part<const PART: usize, const PARTS: usize>(self, index: u32) -> Cells<R, PART, PARTS> {
        Cells(Self { scratch: Cells::<R, PART, PARTS>(self).address(index), ..self })
    }

    /// Waits for the whole block.
    #[inline(always)]
    pub fn block_barrier(self) {
        self.thread.block_barrier();
    }

    /// Waits for this thread's warp.
    #[inline(always)]
    pub fn warp_barrier(self) {
        self.thread.warp_barrier();
    }

    /// Tells the cluster that the others may write to this block's shared memory.
    #[inline(always)]
    pub fn cluster_arrive(self) {
        self.thread.cluster_arrive();
    }

    /// Waits until all blocks have said so, once the values are computed.
    #[inline(always)]
    pub fn cluster_wait<const N: usize>(self, values: &[Complex<R>; N])
    where
        R: Pod,
    {
        // LLVM would else put off their arithmetic until after the wait, which it is meant to fill.
        <[(); N]>::build(|slot| [values[slot].re, values[slot].im].into_iter().for_each(settle));
        self.thread.cluster_wait();
    }

    /// Waits for the whole cluster, and its writes.
    #[inline(always)]
    pub fn cluster_barrier(self) {
        self.thread.cluster_barrier();
    }

    /// This lane's entry of a list that has one for each.
    #[inline(always)]
    pub fn entry(self, list: &'static [u16]) -> u32 {
        list.get(self.number as usize).copied().unwrap_or_default().into()
    }

    /// Runs `arithmetic` with the target's FMA instructions enabled.
    #[inline(always)]
    pub fn compute<T>(self, arithmetic: impl FnOnce() -> T) -> T {
        crate::target::with_fma(arithmetic)
    }
}

/// Evaluates `$access` with `$cell` as a type of this many bytes.
macro_rules! with_cell {
    ($bytes:expr, $cell:ident, $access:expr) => {
        with_cell!($bytes, $cell, $access, 2 => u16, 4 => u32, 8 => [u32; 2], 16 => [u64; 2])
    };
    ($bytes:expr, $cell:ident, $access:expr, $($size:literal => $type:ty),*) => {
        $(if const { $bytes == $size } {
            type $cell = $type;
            $access;
        })*
    };
}

impl<R: Scalar, const PART: usize, const PARTS: usize> Cells<R, PART, PARTS> {
    const BYTES: usize = size_of::<Complex<R>>() / PARTS;

    /// The same place for the first lanes. The others write nothing, and read zero.
    #[inline(always)]
    pub fn for_lanes_below(self, limit: u32) -> Self {
        Self(Lane { takes_part: self.0.takes_part & (self.0.number < limit), ..self.0 })
    }

    /// The same place for the lanes in which the condition holds.
    #[inline(always)]
    pub fn only_if(self, condition: bool) -> Self {
        Self(Lane { takes_part: self.0.takes_part & condition, ..self.0 })
    }

    #[inline(always)]
    fn address(self, offset: u32) -> u32 {
        self.0.scratch + offset * Self::BYTES as u32
    }

    /// # Safety
    /// The cell lies in the block's shared memory.
    #[inline(always)]
    pub unsafe fn read(self, offset: u32) -> Complex<R> {
        // SAFETY: the caller's duty.
        unsafe { self.merge(offset, Complex::default()) }
    }

    /// `value`, with its part replaced by the cell.
    ///
    /// # Safety
    /// The cell lies in the block's shared memory.
    #[inline(always)]
    pub unsafe fn merge(self, offset: u32, mut value: Complex<R>) -> Complex<R> {
        if self.0.takes_part {
            let thread = self.0.thread;
            let address = self.address(offset);
            // SAFETY: the part lies in `value`, any bits are a float, and the caller vouches for the cell.
            unsafe {
                with_cell!(
                    Self::BYTES,
                    Cell,
                    (&raw mut value).cast::<Cell>().add(PART).write_unaligned(thread.read_shared(address))
                );
            }
        }
        value
    }

    /// # Safety
    /// The cell lies in the block's shared memory.
    #[inline(always)]
    pub unsafe fn write(self, offset: u32, value: Complex<R>) {
        if self.0.takes_part {
            let thread = self.0.thread;
            let address = self.address(offset);
            // SAFETY: the part lies in `value`, and the caller vouches for the cell.
            unsafe {
                with_cell!(
                    Self::BYTES,
                    Cell,
                    thread.write_shared(address, (&raw const value).cast::<Cell>().add(PART).read_unaligned())
                );
            }
        }
    }

    /// Writes to the same cell of a block of the cluster.
    ///
    /// # Safety
    /// The cell lies in a block's shared memory, and the call between a `cluster_wait` and a `cluster_barrier`.
    #[inline(always)]
    pub unsafe fn send(self, block: u32, offset: u32, value: Complex<R>) {
        if !self.0.takes_part {
            return;
        }
        let thread = self.0.thread;
        let address = Self(Lane { scratch: thread.in_block(self.0.scratch, block), ..self.0 }).address(offset);
        // SAFETY: the part lies in `value`, and the caller vouches for the cell.
        unsafe {
            with_cell!(
                Self::BYTES,
                Cell,
                thread.write_cluster(address, (&raw const value).cast::<Cell>().add(PART).read_unaligned())
            );
        }
    }
}

impl<R: Scalar, const N: usize> Table<R, N> {
    /// The entries end to end.
    pub const fn from_le_bytes(bytes: &[u8]) -> Self {
        assert!(cfg!(target_endian = "little") && bytes.len() == size_of::<[[R; 2]; N]>());
        // SAFETY: the length has been checked, and any bits are a float.
        Self(unsafe { bytes.as_ptr().cast::<[[R; 2]; N]>().read_unaligned() })
    }

    /// The table from `index` on.
    #[inline(always)]
    pub fn at(&'static self, index: u32) -> TableEntry<R> {
        TableEntry(self.0.as_ptr().cast::<Complex<R>>().wrapping_add(index as usize))
    }
}

impl<R> TableEntry<R> {
    /// # Safety
    /// The entry lies in the table.
    #[inline(always)]
    pub unsafe fn read(self, offset: usize) -> Complex<R> {
        // SAFETY: the table is aligned for any entry, and the caller vouches for the index.
        unsafe { read_wide(self.0.add(offset)) }
    }
}
