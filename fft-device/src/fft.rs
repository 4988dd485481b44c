//! The handle of a kernel's row. What is done with it stands in the modules that add its methods.

use core::marker::PhantomData;
use core::ptr::NonNull;

use crate::closure::BodyState;
use crate::description::Description;
use crate::seat::{Seat, Seating};
use crate::target::{self, Thread};

/// A kernel's FFT. Write the parameter as plain `Fft`, and the macro fills in `K`.
///
/// The body says what happens to one row. Any call may stand under an `if`, in a loop or after an early `return`. A
/// transform, a reduction or a gather inside a closure such as [`map`](crate::Fragment::map)'s is a panic.
///
/// `N` is the type of an item's number, which in a tile is an array: see [`Numbering`](crate::Numbering).
pub struct Fft<K, N = usize> {
    pub(crate) thread: Thread,
    pub(crate) state: NonNull<BodyState>,
    pub(crate) seat: Seat,
    /// Whether neighbouring threads have neighbouring rows.
    pub(crate) across: bool,
    row: usize,
    /// False at a step of a run that has no row there, and repeats another.
    pub(crate) has_row: bool,
    /// Whether the row's outputs are this thread's to write.
    stores: bool,
    description: PhantomData<(K, N)>,
}

// SAFETY: whatever uses the thread or its state first checks that it runs on the host's thread that they belong to.
unsafe impl<K, N> Sync for Fft<K, N> {}

// `derive` would ask the same of `K`.
impl<K, N> Clone for Fft<K, N> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<K, N> Copy for Fft<K, N> {}

impl<K: Description, N> Fft<K, N> {
    /// The transform's length; the real length for real types. A tile's is the product of its sides.
    pub const SIZE: usize = K::SIZE;
    /// The length of each axis, in C order.
    pub const SIDES: &'static [usize] = K::SIDES;
    /// Neighbouring rows that form a group.
    pub const GROUP: usize = K::GROUP;
    /// Elements of a row that a thread holds; real samples for real types.
    pub const EPT: usize = K::EPT;
    /// Threads that share a row.
    pub const STRIDE: usize = K::STRIDE;
    /// Rows a block handles. Unless it is stated, a launch on columns chooses its own, as does a kernel whose rows go
    /// different ways.
    pub const FFTS_PER_BLOCK: usize = K::FFTS_PER_BLOCK;
    /// Threads in such a block.
    pub const BLOCK_DIM: usize = K::BLOCK_DIM;
    /// Items in a row of an `Input`.
    pub const INPUT_LEN: usize = K::INPUT_LEN;
    /// Items in a row of an `Output`.
    pub const OUTPUT_LEN: usize = K::OUTPUT_LEN;

    /// A spare thread gets none, and must return. So does each of a partly filled last block's, and each that
    /// `block_dim` adds. No barrier waits for a thread that has ended.
    ///
    /// # Safety
    /// The launch has the block shape and shared memory that the description and the seating give it, and just enough
    /// blocks for `rows` rows. The seating's parts are zero, or those of one of the kernel's variants. `state` lives as
    /// long as the description's lifetime.
    #[doc(hidden)]
    #[inline(always)]
    pub unsafe fn enter(thread: Thread, rows: usize, seating: Seating, state: &BodyState, _: K) -> Option<Self> {
        let seating = seating.of_launch::<K>();
        let block = thread.block_idx()[0];
        let across = K::BLOCKS_PER_FFT == 1 && seating.across != 0;
        // SAFETY: the caller's duty.
        let seat = unsafe { Seat::in_launch::<K>(thread.thread_idx()[0], block, seating) };
        let row = seating.block_number::<K>(thread) as usize * seat.block_rows as usize + seat.row as usize;
        let is_spare = (seat.block_rows > 1) & (row >= rows) | !seat.seated;
        thread.join_row(seat.row);
        if K::BLOCKS_PER_FFT == 1 && thread.leave_if(is_spare) {
            return None;
        }
        Some(Self {
            thread,
            state: state.into(),
            seat: Seat { seated: true, ..seat },
            across,
            // The compiler does not know that a spare thread has left, and may load from its row before.
            row: if is_spare { rows - 1 } else { row },
            has_row: true,
            stores: true,
            description: PhantomData,
        })
    }

    /// The same thread and row, for another transform or with other numbers.
    ///
    /// # Safety
    /// The description is of the same kernel, and the numbering is `usize` or has its axes.
    #[doc(hidden)]
    #[inline(always)]
    pub unsafe fn recast<Other, M>(self) -> Fft<Other, M> {
        let Self { thread, state, seat, across, row, has_row, stores, .. } = self;
        Fft { thread, state, seat, across, row, has_row, stores, description: PhantomData }
    }

    /// With a tile's items numbered in C order.
    #[inline(always)]
    pub(crate) fn flat(self) -> Fft<K> {
        // SAFETY: the description stays.
        unsafe { self.recast() }
    }

    #[inline(always)]
    pub(crate) fn at_row(self, row: usize, has_row: bool, stores: bool) -> Self {
        Self { row, has_row, stores: has_row & stores, ..self }
    }

    /// The row's number in the launch.
    #[inline(always)]
    pub fn row(self) -> usize {
        self.row
    }

    /// This thread's number in its row.
    #[inline(always)]
    pub(crate) fn lane(self) -> u32 {
        self.seat.lane
    }

    /// Whether the body only repeats a row, so that it must leave no trace.
    #[doc(hidden)]
    #[inline(always)]
    pub fn is_spare(self) -> bool {
        !self.stores
    }

    #[inline(always)]
    #[cfg_attr(not(target_arch = "nvptx64"), track_caller)]
    pub(crate) fn barrier(self) {
        let thread = self.collective();
        if K::BLOCKS_PER_FFT > 1 {
            thread.cluster_arrive();
            thread.cluster_wait();
            thread.cluster_barrier();
        } else {
            thread.block_barrier();
        }
    }

    #[inline(always)]
    #[cfg_attr(not(target_arch = "nvptx64"), track_caller)]
    fn state(&self) -> &BodyState {
        // SAFETY: `enter`'s caller keeps it alive, and its cells are reached only after the check.
        let state = unsafe { self.state.as_ref() };
        assert!(state.host_thread == target::host_thread(), "an `Fft` cannot be used from another thread of the host");
        state
    }

    /// Runs code that calls a closure of the user's.
    #[inline(always)]
    pub(crate) fn in_closure<T>(self, code: impl FnOnce() -> T) -> T {
        let flag = &self.state().in_closure;
        let outer = flag.replace(true);
        let result = code();
        flag.set(outer);
        result
    }

    #[inline(always)]
    pub(crate) fn is_in_closure(self) -> bool {
        self.state().in_closure.get()
    }

    /// The number of this call of `append`.
    #[inline(always)]
    pub(crate) fn next_append(self) -> u32 {
        let appends = &self.state().appends;
        appends.replace(appends.get().wrapping_add(1))
    }

    /// The thread, for a call that all threads of the row make together.
    #[inline(always)]
    #[cfg_attr(not(target_arch = "nvptx64"), track_caller)]
    pub(crate) fn collective(self) -> Thread {
        assert!(
            !self.is_in_closure(),
            "a call that takes the whole row cannot stand inside a closure: make it before, and capture its result"
        );
        self.thread.at_caller()
    }
}
