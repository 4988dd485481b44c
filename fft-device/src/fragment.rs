//! One thread's share of one row.

use core::marker::PhantomData;
use core::mem::MaybeUninit;

use crate::array::Array;
use crate::closure::SyncClosure;
use crate::description::{Description, Shape};
use crate::fft::Fft;
use crate::numbering::{Numbering, number};
use crate::shape::below;
use crate::target::opaque;

/// A row of items. Each of the row's threads holds a share of it in registers, so it is passed by value.
///
/// `N` is the type of an item's number, which in a tile is an array: see [`Numbering`].
#[must_use = "a fragment does nothing until it is stored"]
pub struct Fragment<T: Copy, S: Shape, N = usize> {
    /// A slot is initialised exactly if its item is in the row.
    slots: <S::Of as Description>::Slots<MaybeUninit<T>>,
    pub(crate) fft: Fft<S::Of>,
    /// A closure that captured a fragment would see only its own thread's share.
    not_sync: PhantomData<*const ()>,
    numbering: PhantomData<N>,
}

// `derive` would add a bound on the slots, which a generic helper cannot meet.
impl<T: Copy, S: Shape, N> Clone for Fragment<T, S, N> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T: Copy, S: Shape, N> Copy for Fragment<T, S, N> {}

impl<T: Copy, S: Shape, N: Numbering> Fragment<T, S, N> {
    /// Applies `f` to each item, with its sample or bin number. `f` never sees a slot past the row's end.
    #[inline(always)]
    pub fn map<U: Copy>(self, f: impl Fn(N, T) -> U + SyncClosure) -> Fragment<U, S, N> {
        let lane = self.fft.lane();
        // SAFETY: the new fragment has this one's shape and lane, so `build` asks only for slots that are full.
        let mapped = |slot| f(number::<S, N>(lane, slot), unsafe { self.get_unchecked(slot) });
        self.fft.in_closure(|| Fragment::build(self.fft, mapped))
    }

    /// [`Self::map`] for this crate's own functions of an item.
    #[inline(always)]
    pub(crate) fn convert<U: Copy>(self, f: impl Fn(T) -> U) -> Fragment<U, S, N> {
        // SAFETY: as in `map`.
        Fragment::build(self.fft, |slot| f(unsafe { self.get_unchecked(slot) }))
    }

    /// Pairs each item with the item of the same number in `other`.
    #[inline(always)]
    pub fn zip<U: Copy>(self, other: Fragment<U, S, N>) -> Fragment<(T, U), S, N> {
        // SAFETY: as in `map`. A fragment stays in its thread, so both have one lane.
        Fragment::build(self.fft, |slot| unsafe { (self.get_unchecked(slot), other.get_unchecked(slot)) })
    }

    /// Calls `value` with the number of each of the thread's items.
    #[inline(always)]
    pub(crate) fn from_index(fft: Fft<S::Of>, value: impl Fn(N) -> T) -> Self {
        // `Random` shares work between items by a bit of their numbers. LLVM keeps a mask that shows it, but no assumption.
        let stride = S::Of::STRIDE as u32;
        let lane = if stride.is_power_of_two() { opaque(fft.lane()) % stride } else { fft.lane() };
        fft.in_closure(|| Self::build(fft, |slot| value(number::<S, N>(lane, slot))))
    }

    /// Calls `value` for each slot whose item is in the row.
    #[inline(always)]
    pub(crate) fn build(fft: Fft<S::Of>, mut value: impl FnMut(usize) -> T) -> Self {
        let slots = Array::build(|slot| {
            if below::<S>(S::LEN, fft.lane(), slot) { MaybeUninit::new(value(slot)) } else { MaybeUninit::uninit() }
        });
        Self { slots, fft, not_sync: PhantomData, numbering: PhantomData }
    }

    /// The same items under other numbers.
    #[inline(always)]
    pub(crate) fn numbered<M>(self) -> Fragment<T, S, M> {
        Fragment { slots: self.slots, fft: self.fft, not_sync: PhantomData, numbering: PhantomData }
    }

    #[inline(always)]
    pub(crate) fn in_slot(&self, slot: usize) -> Option<T> {
        // SAFETY: the slot's item is in the row.
        if below::<S>(S::LEN, self.fft.lane(), slot) { Some(unsafe { self.get_unchecked(slot) }) } else { None }
    }

    /// # Safety
    /// The slot's item is in the row.
    #[inline(always)]
    pub(crate) unsafe fn get_unchecked(&self, slot: usize) -> T {
        // SAFETY: a description has slots for all items of any shape, and such a slot is initialised.
        unsafe { self.slots.as_ref().get_unchecked(slot).assume_init() }
    }
}
