//! Neighbouring rows that meet in shared memory. Each puts its items in its own share, a few slots at a time, and a
//! thread reads those of its own lane from the others' shares.

use core::marker::PhantomData;
use core::mem::MaybeUninit;

use bytemuck::Pod;

use crate::array::Array;
use crate::closure::SyncClosure;
use crate::description::{Description, Shape};
use crate::fft::Fft;
use crate::fragment::Fragment;
use crate::numbering::{Numbering, number};
use crate::scratch::{Passable, Scratch};
use crate::shape::used_slots;
use crate::target::Thread;
use crate::transfer::for_slots;

/// The items of one number in all rows of a group, during a [`Fragment::across`].
pub struct Group<T, K> {
    thread: Thread,
    /// Where the first member's share starts.
    first_share: u32,
    /// The bytes between the members' shares.
    pitch: u32,
    /// The item's place in each.
    index: u32,
    items: PhantomData<(T, K)>,
}

impl<T: Pod, K: Description> Group<T, K> {
    /// The item of the row with this [`member`](Fft::member) number, or zero past the last.
    #[inline(always)]
    pub fn get(&self, member: usize) -> T {
        if member >= K::GROUP {
            return T::zeroed();
        }
        let share = Scratch::<T, K>::at(self.thread, self.first_share + member as u32 * self.pitch, 0);
        // SAFETY: a block has whole groups, and each share holds the slot.
        unsafe { share.read(self.index) }
    }
}

impl<K: Description, N> Fft<K, N> {
    /// The row's number in its group: `row() % GROUP`.
    #[inline(always)]
    pub fn member(self) -> usize {
        self.row() % K::GROUP
    }
}

impl<T: Copy, S: Shape, N: Numbering> Fragment<T, S, N> {
    /// Makes each item anew, from its number and the items of that number in all rows of the group.
    #[inline(always)]
    #[cfg_attr(not(target_arch = "nvptx64"), track_caller)]
    #[rustfmt::skip]
    pub fn across<U: Copy>(self, f: impl Fn(N, &Group<T, S::Of>) -> U + SyncClosure) -> Fragment<U, S, N> where T: Passable {
        let mut items = <S::Of as Description>::Slots::build(|_| MaybeUninit::uninit());
        self.meet(|piece| {
            self.fft.in_closure(|| {
                piece.for_slots(|slot, group| {
                    items.as_mut()[slot] = MaybeUninit::new(f(number::<S, N>(self.fft.lane(), slot), group));
                });
            });
        });
        // SAFETY: each slot that has an item was in a piece.
        Fragment::build(self.fft, |slot| unsafe { items.as_ref()[slot].assume_init() })
    }

    /// Calls `read` while each piece of the group's rows is in shared memory.
    #[inline(always)]
    #[cfg_attr(not(target_arch = "nvptx64"), track_caller)]
    pub(crate) fn meet(self, mut read: impl FnMut(&Piece<T, S>))
    where
        T: Pod,
    {
        const {
            assert!(S::Of::GROUP > 1, "`mix` and `across` need a group of rows: add an option such as `group = 16`");
            assert!(
                Piece::<T, S>::SLOTS > 0,
                "this kernel's shared memory has no room for an item from each thread: use items of up to 16 bytes"
            );
        }
        let scratch = Scratch::<T, S::Of>::new(self.fft);
        scratch.barrier();
        // Unrolled, since a piece's slots are registers.
        <S::Of as Description>::Slots::build(|number| {
            if number * Piece::<T, S>::SLOTS >= used_slots::<S>() {
                return;
            }
            let piece = Piece { fft: self.fft, thread: scratch.thread, number, items: PhantomData };
            // SAFETY: the slot's item is in the row, and the scratch holds the piece.
            piece.for_slots(|slot, group| unsafe { scratch.write(group.index, [self.get_unchecked(slot)]) });
            wait_for_the_group(scratch.thread);
            read(&piece);
            wait_for_the_group(scratch.thread);
        });
    }
}

/// It is a vote, since fft-ptx refuses those where rows may have gone different ways, and never narrows one to a row.
#[inline(always)]
fn wait_for_the_group(thread: Thread) {
    thread.block_any(false);
}

/// As many slots as a row's share holds at once.
pub(crate) struct Piece<T, S: Shape> {
    fft: Fft<S::Of>,
    thread: Thread,
    number: usize,
    items: PhantomData<T>,
}

impl<T: Pod, S: Shape> Piece<T, S> {
    const SLOTS: usize = if Scratch::<T, S::Of>::holds(1) { Scratch::<T, S::Of>::LEAST_LEN / S::Of::STRIDE } else { 0 };

    #[inline(always)]
    pub fn for_slots(&self, mut visit: impl FnMut(usize, &Group<T, S::Of>)) {
        let seat = self.fft.seat;
        let slots = Self::SLOTS.max(1);
        for_slots::<S>(seat.lane, |slot| {
            if slot / slots == self.number {
                let first_share = seat.scratch - seat.row % S::Of::GROUP as u32 * seat.pitch;
                let index = (slot % slots * S::Of::STRIDE) as u32 + seat.lane;
                visit(slot, &Group { thread: self.thread, first_share, pitch: seat.pitch, index, items: PhantomData });
            }
        });
    }
}
