//! A row's share of shared memory, which is free between transforms.
//!
//! Whatever uses it, a transform too, starts with a barrier that ends the reads of the use before.

use core::marker::PhantomData;

use bytemuck::Pod;
use fft_target::hardware::WARP_THREADS;

use crate::description::Description;
use crate::fft::Fft;
use crate::memory::wide_align;
use crate::target::Thread;

/// [`Pod`], under a name whose error says what to write instead.
#[diagnostic::on_unimplemented(
    message = "items of `{Self}` cannot pass between threads",
    note = "use numbers, arrays of them such as `[f32; 2]` for a pair, or another `Pod` type"
)]
pub trait Passable: Pod {}

#[diagnostic::do_not_recommend]
impl<T: Pod> Passable for T {}

/// A row's threads in one block.
pub(crate) const fn block_lanes<K: Description>() -> usize {
    K::STRIDE / K::BLOCKS_PER_FFT
}

/// The longest runs of a block's threads that are in one row and never cross a warp's edge, unless seated across.
pub(crate) const fn paired_lanes<K: Description>() -> usize {
    1 << (block_lanes::<K>() | WARP_THREADS).trailing_zeros()
}

/// The longest such runs that are also neighbouring lanes.
pub(crate) const fn warp_run<K: Description>() -> usize {
    if K::BLOCKS_PER_FFT > 1 && K::CLUSTER_RUN < paired_lanes::<K>() { K::CLUSTER_RUN } else { paired_lanes::<K>() }
}

/// Where a cluster has one of a row of things that it deals out as it does the lanes.
pub(crate) struct Dealt {
    pub block: u32,
    /// Among that block's.
    pub place: u32,
}

#[inline(always)]
pub(crate) fn dealt<K: Description>(number: u32) -> Dealt {
    let blocks = K::BLOCKS_PER_FFT as u32;
    let run = K::CLUSTER_RUN as u32;
    let place = number / run / blocks * run + number % run;
    Dealt { block: number / run % blocks, place }
}

/// The share as an array of `T`.
pub(crate) struct Scratch<T, K> {
    pub thread: Thread,
    start: u32,
    lane: u32,
    items: PhantomData<(T, K)>,
}

// `derive` would ask the same of `K`.
impl<T, K> Clone for Scratch<T, K> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T, K> Copy for Scratch<T, K> {}

impl<T: Pod, K: Description> Scratch<T, K> {
    /// The share is aligned only for the transform's cells.
    const SLACK: usize = wide_align::<T>().saturating_sub(K::CELL_BYTES);

    /// The items that it holds in every variant of the kernel.
    pub const LEAST_LEN: usize = K::LEAST_ROW_SHARED_BYTES.saturating_sub(Self::SLACK) / size_of::<T>();

    /// The bytes of a share that holds this many items.
    pub const fn bytes(len: usize) -> usize {
        len * size_of::<T>() + Self::SLACK
    }

    /// Whether it holds this many items, in the block as it was planned.
    pub const fn holds(len: usize) -> bool {
        size_of::<T>() > 0 && wide_align::<T>() <= 16 && Self::bytes(len) <= K::ROW_SHARED_BYTES
    }

    #[inline(always)]
    #[cfg_attr(not(target_arch = "nvptx64"), track_caller)]
    pub fn new(fft: Fft<K>) -> Self {
        Self::at(fft.collective(), fft.seat.scratch, fft.lane())
    }

    /// The share that starts so many bytes into the block's shared memory.
    #[inline(always)]
    pub fn at(thread: Thread, share: u32, lane: u32) -> Self {
        let align = wide_align::<T>() as u32;
        let start = thread.shared_base() + share;
        let start = if Self::SLACK > 0 { (start + align - 1) & !(align - 1) } else { start };
        Self { thread, start, lane, items: PhantomData }
    }

    /// One that holds an item for each of the row's threads in this block, unless the row has only one.
    #[inline(always)]
    #[cfg_attr(not(target_arch = "nvptx64"), track_caller)]
    pub fn of_lanes(fft: Fft<K>) -> Self {
        const {
            assert!(
                K::STRIDE == 1 || Self::holds(1) && Self::LEAST_LEN >= block_lanes::<K>(),
                "this kernel's shared memory has no room for an item from each thread: use items of up to 16 bytes, or raise `ept`"
            );
        }
        Self::new(fft)
    }

    /// The thread's number among its row's in this block.
    #[inline(always)]
    pub fn lane_in_block(&self) -> u32 {
        if K::BLOCKS_PER_FFT > 1 { self.thread.thread_idx()[0] } else { self.lane }
    }

    /// Waits for the row's threads in this block.
    #[inline(always)]
    pub fn barrier(&self) {
        if WARP_THREADS.is_multiple_of(K::STRIDE) { self.thread.warp_barrier() } else { self.thread.block_barrier() }
    }

    /// Lets the row's threads send, to any of its blocks. None of the user's code may run before [`Self::close`].
    #[inline(always)]
    pub fn open(&self) {
        if K::BLOCKS_PER_FFT == 1 {
            return self.barrier();
        }
        self.thread.cluster_arrive();
        self.thread.cluster_wait();
    }

    /// Waits for what they have sent.
    #[inline(always)]
    pub fn close(&self) {
        if K::BLOCKS_PER_FFT == 1 { self.barrier() } else { self.thread.cluster_barrier() }
    }

    /// Writes an item in one of the row's blocks.
    ///
    /// # Safety
    /// It holds the item, and is open.
    #[inline(always)]
    pub unsafe fn send(&self, block: u32, index: u32, item: T) {
        // SAFETY: the caller's duty.
        unsafe {
            match K::BLOCKS_PER_FFT {
                1 => self.write(index, [item]),
                _ => self.thread.write_cluster(self.thread.in_block(self.address(index), block), item),
            }
        }
    }

    /// # Safety
    /// As for [`Self::send`].
    #[inline(always)]
    pub unsafe fn send_to_all(&self, index: u32, item: T) {
        // SAFETY: the caller's duty.
        (0..K::BLOCKS_PER_FFT as u32).for_each(|block| unsafe { self.send(block, index, item) });
    }

    /// Writes where a lane finds it: in its block, at its [`Self::lane_in_block`] of this round of an item for each.
    ///
    /// # Safety
    /// As for [`Self::send`].
    #[inline(always)]
    pub unsafe fn send_to_lane(&self, lane: u32, round: u32, item: T) {
        let Dealt { block, place } = dealt::<K>(lane);
        // SAFETY: the caller's duty.
        unsafe { self.send(block, round * block_lanes::<K>() as u32 + place, item) }
    }

    /// Reads an item in one of a cluster's blocks.
    ///
    /// # Safety
    /// It holds the item. It has been closed, and will be opened and closed again before any block ends.
    #[inline(always)]
    pub unsafe fn fetch(&self, block: u32, index: u32) -> T {
        // SAFETY: the caller's duty. Any bits are a `T`.
        unsafe { self.thread.read_cluster(self.thread.in_block(self.address(index), block)) }
    }

    #[inline(always)]
    pub fn address(&self, index: u32) -> u32 {
        self.start + index * size_of::<T>() as u32
    }

    /// # Safety
    /// It holds the item.
    #[inline(always)]
    pub unsafe fn read(&self, index: u32) -> T {
        // SAFETY: the caller's duty. Any bits are a `T`.
        unsafe { self.thread.read_shared(self.address(index)) }
    }

    /// # Safety
    /// It holds the items, and they start at a multiple of their number. Two are aligned as one.
    #[inline(always)]
    pub unsafe fn write<const N: usize>(&self, index: u32, items: [T; N]) {
        // SAFETY: the caller's duty.
        unsafe { self.thread.write_shared(self.address(index), items) }
    }
}
