//! Combining a row's items into one value, which all its threads get, by an operation for which their order does not
//! matter.
//!
//! The order that it takes is fixed, so the bits are the same in every run and on every device. Each thread first combines its own
//! items. Then runs of lanes that agree grow, by pairs while they are within a warp and by up to 32 after. How a launch
//! seats the threads changes only the way that the values travel.

use core::ops::Add;

use bytemuck::Pod;
use fft_target::hardware::WARP_THREADS;

use crate::array::Array;
use crate::description::{Description, Shape};
use crate::fft::Fft;
use crate::fragment::Fragment;
use crate::number::Scalar;
use crate::numbering::{Numbering, number_at};
use crate::scratch::{Scratch, block_lanes, paired_lanes};
use crate::shape::item;
use crate::target::Thread;
use crate::thread::shuffle;
use crate::transfer::for_slots;

/// Values that each thread reads after one pair of barriers.
const FAN_IN: usize = 32;

impl<T: Pod, S: Shape, N: Numbering> Fragment<T, S, N> {
    /// The sum of the row's items.
    #[inline(always)]
    #[cfg_attr(not(target_arch = "nvptx64"), track_caller)]
    pub fn sum(self) -> T
    where
        T: Add<Output = T>,
    {
        over_row(self.fft, self.own_items(T::zeroed(), T::add), T::add)
    }

    /// The row's greatest item, or NaN if there is one, as in NumPy.
    #[inline(always)]
    #[cfg_attr(not(target_arch = "nvptx64"), track_caller)]
    #[rustfmt::skip]
    pub fn max(self) -> T where T: Scalar {
        over_row(self.fft, self.own_extreme(T::LEAST, T::larger), |a, b| if a >= b || is_nan(a) { a } else { b })
    }

    /// The row's least item, or NaN if there is one, as in NumPy.
    #[inline(always)]
    #[cfg_attr(not(target_arch = "nvptx64"), track_caller)]
    #[rustfmt::skip]
    pub fn min(self) -> T where T: Scalar {
        over_row(self.fft, self.own_extreme(T::GREATEST, T::smaller), |a, b| if a <= b || is_nan(a) { a } else { b })
    }

    /// The number of the first item that is the [`max`](Self::max), and its value.
    #[inline(always)]
    #[cfg_attr(not(target_arch = "nvptx64"), track_caller)]
    #[rustfmt::skip]
    pub fn argmax(self) -> (N, T) where T: Scalar {
        self.locate(self.max(), self.own_extreme(T::LEAST, T::larger))
    }

    /// The number of the first item that is the [`min`](Self::min), and its value.
    #[inline(always)]
    #[cfg_attr(not(target_arch = "nvptx64"), track_caller)]
    #[rustfmt::skip]
    pub fn argmin(self) -> (N, T) where T: Scalar {
        self.locate(self.min(), self.own_extreme(T::GREATEST, T::smaller))
    }

    /// Only a thread whose own extreme is the row's searches its items.
    #[inline(always)]
    #[cfg_attr(not(target_arch = "nvptx64"), track_caller)]
    fn locate(self, extreme: T, own_extreme: T) -> (N, T)
    where
        T: Scalar,
    {
        let last = S::LEN as u32 - 1;
        let is_extreme = |value: T| value == extreme || is_nan(value);
        let mut first = last;
        if is_extreme(own_extreme) {
            let candidates = Fragment::<u32, S>::build(self.fft, |slot| match self.in_slot(slot) {
                Some(value) if is_extreme(value) => item::<S>(self.fft.lane(), slot) as u32,
                _ => last,
            });
            first = candidates.own_items(last, u32::min);
        }
        (number_at::<S, N>(over_row(self.fft, first, u32::min) as usize), extreme)
    }

    /// A GPU's `max` and `min` pass over a NaN, so it is looked for apart.
    #[inline(always)]
    fn own_extreme(self, neutral: T, pick: impl Fn(T, T) -> T) -> T
    where
        T: Scalar,
    {
        let mut has_nan = false;
        // SAFETY: the slot's item is in the row.
        for_slots::<S>(self.fft.lane(), |slot| has_nan |= is_nan(unsafe { self.get_unchecked(slot) }));
        let extreme = self.own_items(neutral, pick);
        if has_nan { T::of_f32(f32::NAN) } else { extreme }
    }

    #[inline(always)]
    fn own_items(self, neutral: T, combine: impl Fn(T, T) -> T) -> T {
        // Two chains halve the wait, and the rounding error.
        let mut own = [neutral; 2];
        for_slots::<S>(self.fft.lane(), |slot| {
            // SAFETY: the slot's item is in the row.
            own[slot % 2] = combine(own[slot % 2], unsafe { self.get_unchecked(slot) })
        });
        combine(own[0], own[1])
    }
}

/// Combines a value from each of the row's threads.
#[inline(always)]
#[cfg_attr(not(target_arch = "nvptx64"), track_caller)]
pub(crate) fn over_row<T: Pod, K: Description>(fft: Fft<K>, own: T, combine: impl Fn(T, T) -> T) -> T {
    const {
        let fits = K::STRIDE == 1 || size_of::<T>() <= 16 && Scratch::<T, K>::holds(block_lanes::<K>());
        assert!(fits, "`sum` takes items of up to 16 bytes");
    }
    let scratch = Scratch::new(fft);
    if K::STRIDE == 1 {
        return own;
    }
    // SAFETY: the scratch holds a value for each lane in the block.
    unsafe { over_cluster(&scratch, over_block(fft, &scratch, own, &combine), &combine) }
}

impl<K: Description, N> Fft<K, N> {
    /// Whether `condition` holds in any of the block's rows, which keeps them in step. The build refuses it where they
    /// may have gone different ways.
    #[inline(always)]
    #[cfg_attr(not(target_arch = "nvptx64"), track_caller)]
    pub fn any(self, condition: bool) -> bool {
        let in_block = self.collective().block_any(condition & self.has_row);
        // SAFETY: in a cluster, the scratch has several bytes for each of a block's 32 or more lanes.
        unsafe { over_cluster(&Scratch::new(self.flat()), u32::from(in_block), |a, b| a | b) != 0 }
    }

    /// Whether it holds in all of them.
    #[inline(always)]
    #[cfg_attr(not(target_arch = "nvptx64"), track_caller)]
    pub fn all(self, condition: bool) -> bool {
        !self.any(!condition)
    }
}

#[inline(always)]
fn is_nan<T: PartialOrd>(value: T) -> bool {
    value.partial_cmp(&value).is_none()
}

/// # Safety
/// The scratch holds a value for each of the row's lanes in the block.
#[inline(always)]
unsafe fn over_block<T: Pod, K: Description>(
    fft: Fft<K>,
    scratch: &Scratch<T, K>,
    value: T,
    combine: impl Fn(T, T) -> T,
) -> T {
    let lane = scratch.lane_in_block();
    // SAFETY: the caller's duty.
    unsafe {
        let value = match fft.across {
            true => pairs_by_memory(scratch, lane, value, &combine),
            false => pairs_by_shuffles::<T, K>(scratch.thread, value, &combine),
        };
        // Two rounds reach the 1024 threads that a block can have.
        let value = round(scratch, lane, paired_lanes::<K>(), value, &combine);
        round(scratch, lane, paired_lanes::<K>() * FAN_IN, value, &combine)
    }
}

/// Combines each run of [`paired_lanes`] as a binary tree.
#[inline(always)]
fn pairs_by_shuffles<T: Pod, K: Description>(thread: Thread, mut value: T, combine: impl Fn(T, T) -> T) -> T {
    let index = thread.thread_idx()[0];
    <[(); 5]>::build(|bit| {
        if 1 << bit < paired_lanes::<K>() {
            let other = shuffle(thread, value, index as usize ^ 1 << bit);
            // Both partners keep the lower lane's first, so that they agree even on the sign of a zero.
            let (low, high) = if index >> bit & 1 == 0 { (value, other) } else { (other, value) };
            value = combine(low, high);
        }
    });
    value
}

/// The tree of [`pairs_by_shuffles`], for lanes that are in different warps.
///
/// # Safety
/// As for [`over_block`].
#[inline(always)]
unsafe fn pairs_by_memory<T: Pod, K: Description>(
    scratch: &Scratch<T, K>,
    lane: u32,
    value: T,
    combine: impl Fn(T, T) -> T,
) -> T {
    let run = paired_lanes::<K>() as u32;
    if run == 1 {
        return value;
    }
    // The latest whole subtree of each height.
    let mut subtrees = [value; 6];
    // SAFETY: these are lanes of the row.
    unsafe {
        scratch.barrier();
        scratch.write(lane, [value]);
        scratch.barrier();
        <[(); WARP_THREADS]>::build(|leaf| {
            if leaf < run as usize {
                let height = leaf.trailing_ones() as usize;
                let value = scratch.read(lane - lane % run + leaf as u32);
                subtrees[height] = (0..height).fold(value, |high, below| combine(subtrees[below], high));
            }
        });
    }
    subtrees[run.ilog2() as usize]
}

/// Combines up to [`FAN_IN`] runs of `run` lanes that agree.
///
/// # Safety
/// As for [`over_block`].
#[inline(always)]
unsafe fn round<T: Pod, K: Description>(
    scratch: &Scratch<T, K>,
    lane: u32,
    run: usize,
    mut value: T,
    combine: impl Fn(T, T) -> T,
) -> T {
    let runs = block_lanes::<K>().div_ceil(run) as u32;
    let own = lane / run as u32;
    if runs == 1 {
        return value;
    }
    let first = if runs as usize > FAN_IN { own - own % FAN_IN as u32 } else { 0 };
    // SAFETY: there are no more runs than lanes.
    unsafe {
        scratch.barrier();
        if lane.is_multiple_of(run as u32) {
            scratch.write(own, [value]);
        }
        scratch.barrier();
        value = scratch.read(first);
        <[(); FAN_IN - 1]>::build(|step| {
            let other = first + step as u32 + 1;
            if other < runs {
                value = combine(value, scratch.read(other));
            }
        });
    }
    value
}

/// Combines the values of a cluster's blocks.
///
/// # Safety
/// In a cluster, the scratch holds a value for each block.
#[inline(always)]
unsafe fn over_cluster<T: Pod, K: Description>(scratch: &Scratch<T, K>, value: T, combine: impl Fn(T, T) -> T) -> T {
    let thread = scratch.thread;
    let blocks = K::BLOCKS_PER_FFT as u32;
    if blocks == 1 {
        return value;
    }
    let to = thread.thread_idx()[0];
    let own = thread.block_idx()[0] % blocks;
    // SAFETY: the caller's duty, and the write lies between the two barriers.
    unsafe {
        scratch.open();
        if to < blocks {
            scratch.send(to, own, value);
        }
        scratch.close();
        (1..blocks).fold(scratch.read(0), |all, block| combine(all, scratch.read(block)))
    }
}
