//! The few operations that generated transforms are written in.

use core::marker::PhantomData;

use crate::Complex;
use crate::description::Description;
use crate::memory::read_wide;
use crate::scalar::Real;
use crate::target::Thread;

/// A thread's place among the rows of its block.
#[derive(Clone, Copy)]
pub(crate) struct Seat {
    pub row: u32,
    pub lane: u32,
    /// False for the threads that `block_dim` adds. They take the last row's number, and only join the barriers.
    pub seated: bool,
}

impl Seat {
    /// # Safety
    /// `index` is below the description's `BLOCK_DIM`.
    #[inline(always)]
    pub unsafe fn new<K: Description>(index: u32) -> Self {
        // SAFETY: the caller's duty.
        unsafe { core::hint::assert_unchecked((index as usize) < K::BLOCK_DIM) };
        let (stride, rows) = (K::STRIDE as u32, K::FFTS_PER_BLOCK as u32);
        let seated = K::BLOCK_DIM == K::STRIDE * K::FFTS_PER_BLOCK || index < stride * rows;
        Self { row: if rows > 1 && seated { index / stride } else { rows - 1 }, lane: index % stride, seated }
    }
}

/// One of the threads that transform a row, and the row's shared memory.
#[derive(Clone, Copy)]
pub struct Lane<R> {
    thread: Thread,
    /// The thread's number in its row.
    pub number: u32,
    scratch: u32,
    seated: bool,
    precision: PhantomData<R>,
}

/// A place in a row's shared memory, whose cells hold part `PART` of `PARTS` of a complex value. Accesses add a
/// constant to it, which the hardware does for free.
#[derive(Clone, Copy)]
pub struct Cells<R, const PART: usize, const PARTS: usize>(Lane<R>);

/// Roots of unity, as real and imaginary parts.
#[repr(C, align(16))]
pub struct Table<R, const N: usize>(pub [[R; 2]; N]);

/// A place in a [`Table`].
#[derive(Clone, Copy)]
pub struct TableEntry<R>(*const Complex<R>);

impl<R: Real> Lane<R> {
    /// `scratch` is the address of the whole block's.
    #[inline(always)]
    pub(crate) fn new<K: Description>(thread: Thread, seat: Seat, scratch: u32) -> Self {
        let scratch = scratch + seat.row * K::ROW_SHARED_BYTES as u32;
        Self { thread, number: seat.lane, scratch, seated: seat.seated, precision: PhantomData }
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

impl<R: Real, const PART: usize, const PARTS: usize> Cells<R, PART, PARTS> {
    const BYTES: usize = size_of::<Complex<R>>() / PARTS;

    /// The same place for the first lanes. The others write nothing, and read zero.
    #[inline(always)]
    pub fn for_lanes_below(self, limit: u32) -> Self {
        Self(Lane { seated: self.0.seated & (self.0.number < limit), ..self.0 })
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
        if self.0.seated {
            let (thread, address) = (self.0.thread, self.address(offset));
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
        if self.0.seated {
            let (thread, address) = (self.0.thread, self.address(offset));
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
}

impl<R, const N: usize> Table<R, N> {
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
