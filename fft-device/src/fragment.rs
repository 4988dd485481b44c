//! One thread's share of one row.

use core::marker::PhantomData;
use core::mem::MaybeUninit;

use crate::array::Array;
use crate::description::Description;
use crate::shape::{Shape, below, item};

/// One thread's share of one row, held in registers and passed by value.
#[derive(Clone, Copy)]
#[must_use = "a fragment does nothing until it is stored"]
pub struct Fragment<T: Copy, S: Shape> {
    /// A slot is initialised exactly if its item is in the row.
    slots: <S::Of as Description>::Slots<MaybeUninit<T>>,
    lane: u32,
    stays_in_its_thread: PhantomData<*const ()>,
}

impl<T: Copy, S: Shape> Fragment<T, S> {
    /// Applies `f` to each item, with its sample or bin number. `f` never sees a slot past the row's end.
    #[inline(always)]
    pub fn map<U: Copy>(self, mut f: impl FnMut(usize, T) -> U) -> Fragment<U, S> {
        // SAFETY: the new fragment has this one's shape and lane, so `build` asks only for slots that are full.
        Fragment::build(self.lane, |slot| f(item::<S>(self.lane, slot), unsafe { self.get_unchecked(slot) }))
    }

    /// Calls `value` for each slot whose item is in the row.
    #[inline(always)]
    pub(crate) fn build(lane: u32, mut value: impl FnMut(usize) -> T) -> Self {
        let slots = Array::build(|slot| {
            if below::<S>(S::LEN, lane, slot) { MaybeUninit::new(value(slot)) } else { MaybeUninit::uninit() }
        });
        Self { slots, lane, stays_in_its_thread: PhantomData }
    }

    #[inline(always)]
    pub(crate) fn get(&self, slot: usize) -> Option<T> {
        // SAFETY: the slot's item is in the row.
        if below::<S>(S::LEN, self.lane, slot) { Some(unsafe { self.get_unchecked(slot) }) } else { None }
    }

    /// # Safety
    /// The slot's item is in the row.
    #[inline(always)]
    pub(crate) unsafe fn get_unchecked(&self, slot: usize) -> T {
        // SAFETY: a description has slots for all items of either shape, and such a slot is initialised.
        unsafe { self.slots.as_ref().get_unchecked(slot).assume_init() }
    }
}
