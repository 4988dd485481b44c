//! A scan in which each thread takes a *chunk* of neighbouring items from shared memory, so that only the chunks' totals
//! cross between threads. It takes a third of the instructions of a scan by rounds.

use core::marker::PhantomData;

use bytemuck::Pod;

use super::rounds;
use crate::array::Array;
use crate::description::{Description, Grid, Shape};
use crate::fragment::Fragment;
use crate::scratch::Scratch;
use crate::sealed::Sealed;
use crate::shape::item;
use crate::transfer::for_slots;

/// A row with an item for each chunk of `S`.
#[derive(Clone, Copy)]
struct Chunks<S>(PhantomData<S>);

impl<S> Sealed for Chunks<S> {}

impl<S: Shape> Shape for Chunks<S> {
    const LEN: usize = S::LEN.div_ceil(Self::ITEMS);
    type Of = S::Of;
    type Dual = Self;
    const PAIRED: bool = false;
    const GRID: Grid = Grid { sides: [1, 1, Self::LEN], is_row: true, is_halved: false };
}

impl<S: Shape> Chunks<S> {
    /// In each chunk but the last.
    const ITEMS: usize = S::LEN.saturating_sub(1) / S::Of::STRIDE + 1;
    /// It is odd, so that the threads' chunks start in different banks.
    const PITCH: usize = Self::ITEMS | 1;

    /// Where a slot's item lies in shared memory.
    #[inline(always)]
    fn cell(lane: u32, slot: usize) -> u32 {
        let cell = |index: usize| (index + index / Self::ITEMS * (Self::PITCH - Self::ITEMS)) as u32;
        // Where it can, it adds a constant to one address.
        let start = item::<S>(0, slot);
        let whole_chunks = start - start % Self::ITEMS;
        cell(item::<S>(lane, 0) + start % Self::ITEMS) + cell(whole_chunks)
    }
}

/// Whether the chunks are long enough to pay, and fit the share of every variant.
pub(super) const fn suit<T: Pod, S: Shape>() -> bool {
    let is_shared_in_a_block = S::Of::STRIDE > 1 && S::Of::BLOCKS_PER_FFT == 1;
    let cells = Chunks::<S>::LEN * Chunks::<S>::PITCH;
    is_shared_in_a_block && Chunks::<S>::ITEMS >= 4 && cells <= Scratch::<T, S::Of>::LEAST_LEN
}

#[inline(always)]
pub(super) fn scan<T: Pod, S: Shape>(
    row: Fragment<T, S>,
    scratch: Scratch<T, S::Of>,
    combine: impl Fn(T, T) -> T,
) -> Fragment<T, S> {
    let lane = row.fft.lane();
    let items = Chunks::<S>::ITEMS;
    let start = lane * Chunks::<S>::PITCH as u32;
    let has =
        |place: usize| place < items && (S::LEN == items * S::Of::STRIDE || lane as usize * items + place < S::LEN);

    // SAFETY: the scratch holds the chunks, only items of the row are touched, and barriers part the phases.
    unsafe {
        scratch.barrier();
        for_slots::<S>(lane, |slot| scratch.write(Chunks::<S>::cell(lane, slot), [row.get_unchecked(slot)]));
        scratch.barrier();
        let mut total = T::zeroed();
        let in_chunk = <S::Of as Description>::Slots::build(|place| {
            if has(place) {
                let item = scratch.read(start + place as u32);
                total = if place == 0 { item } else { combine(total, item) };
            }
            total
        });

        let totals = rounds::scan(Fragment::<T, Chunks<S>>::build(row.fft, |_| total), scratch, &combine);
        scratch.barrier();
        if has(items - 1) {
            scratch.write(start + items as u32 - 1, [totals.get_unchecked(0)]);
        }
        scratch.barrier();
        let before = (has(0) && lane > 0).then(|| scratch.read(start - Chunks::<S>::PITCH as u32 + items as u32 - 1));
        <S::Of as Description>::Slots::build(|place| {
            if place + 1 < items && has(place) {
                let own = in_chunk.as_ref()[place];
                scratch.write(start + place as u32, [before.map_or(own, |before| combine(before, own))]);
            }
        });
        scratch.barrier();
        Fragment::build(row.fft, |slot| scratch.read(Chunks::<S>::cell(lane, slot)))
    }
}
