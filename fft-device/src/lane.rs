//! The few operations that generated transforms are written in.

use core::marker::PhantomData;

use crate::Complex;
use crate::memory::read_wide;
use crate::target::{Float, Thread};

/// One of the threads that transform a row, and the row's shared memory.
#[derive(Clone, Copy)]
pub struct Lane<R> {
    thread: Thread,
    /// The thread's number in its row.
    pub number: u32,
    scratch: u32,
    precision: PhantomData<R>,
}

/// A place in a row's shared memory. Accesses add a constant to it, which the hardware does for free.
#[derive(Clone, Copy)]
pub struct Shared<R> {
    thread: Thread,
    address: u32,
    precision: PhantomData<R>,
}

/// Roots of unity, as real and imaginary parts.
#[repr(C, align(16))]
pub struct Table<R, const N: usize>(pub [[R; 2]; N]);

/// A place in a [`Table`].
#[derive(Clone, Copy)]
pub struct TableEntry<R>(*const Complex<R>);

impl<R: Float> Lane<R> {
    #[inline(always)]
    pub(crate) fn new(thread: Thread, number: u32, scratch: u32) -> Self {
        Self { thread, number, scratch, precision: PhantomData }
    }

    /// The row's shared memory, from the complex value at `index`.
    #[inline(always)]
    pub fn shared(self, index: u32) -> Shared<R> {
        Shared { thread: self.thread, address: self.scratch, precision: PhantomData }.offset(index)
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

impl<R: Float> Shared<R> {
    #[inline(always)]
    fn offset(self, values: u32) -> Self {
        Self { address: self.address + values * size_of::<Complex<R>>() as u32, ..self }
    }

    /// # Safety
    /// The value lies in the block's shared memory.
    #[inline(always)]
    pub unsafe fn read(self, offset: u32) -> Complex<R> {
        // SAFETY: the caller's duty.
        unsafe { R::read_shared(self.thread, self.offset(offset).address) }
    }

    /// # Safety
    /// The value lies in the block's shared memory.
    #[inline(always)]
    pub unsafe fn write(self, offset: u32, value: Complex<R>) {
        // SAFETY: the caller's duty.
        unsafe { R::write_shared(self.thread, self.offset(offset).address, value) }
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
