//! A group's rows in shared memory, where its warps take them to tensor cores and leave the results.

use core::marker::PhantomData;

use bytemuck::Pod;

use super::tiling::{Matrices, Results};
use crate::Complex;
use crate::description::{Description, Sample, Shape};
use crate::fft::Fft;
use crate::fragment::Fragment;
use crate::scratch::Scratch;
use crate::shape::item;
use crate::target::Thread;
use crate::transfer::for_slots;

/// The shares of a group's rows, laid out anew for items of `T`.
pub(super) struct Staging<T, K> {
    fft: Fft<K>,
    thread: Thread,
    start: u32,
    /// The bytes between two members' places.
    pitch: u32,
    items: PhantomData<T>,
}

impl<T: Sample, K: Description> Staging<T, K> {
    /// Four members' items then fall in different banks.
    const fn pitch(bytes: usize) -> usize {
        let skew = 4 * size_of::<T>();
        bytes.saturating_sub(skew).next_multiple_of(4 * skew) + skew
    }

    /// The share that a row needs, for a place of so many bytes.
    pub const fn share_bytes(bytes: usize) -> usize {
        Self::pitch(bytes) + Scratch::<Complex<T::Real>, K>::bytes(0)
    }

    /// Puts a row at the start of its member's place of `bytes`, if this launch does the product on tensor cores.
    #[inline(always)]
    #[cfg_attr(not(target_arch = "nvptx64"), track_caller)]
    pub fn open<M: Matrices, S: Shape<Of = K>>(row: Fragment<T, S>, bytes: usize) -> Option<Self> {
        let fft = row.fft;
        let thread = fft.collective();
        let has_own_warps = !fft.across || K::FFTS_PER_BLOCK == K::GROUP;
        let has_room = fft.seat.pitch as usize >= Self::share_bytes(bytes);
        if (thread.tensor_products() & M::KIND as u32 == 0) | !has_own_warps | !has_room {
            return None;
        }
        let first_share = fft.seat.scratch - fft.seat.row % K::GROUP as u32 * fft.seat.pitch;
        let start = Scratch::<Complex<T::Real>, K>::at(thread, first_share, 0).address(0);
        let staging = Self { fft, thread, start, pitch: Self::pitch(bytes) as u32, items: PhantomData };
        staging.wait();
        for_slots::<S>(fft.lane(), |slot| {
            // SAFETY: the slot's item is in the row, and the place holds the row.
            unsafe { staging.write(staging.member(), 0, item::<S>(fft.lane(), slot) as u32, row.get_unchecked(slot)) }
        });
        Some(staging)
    }

    #[inline(always)]
    pub fn member(&self) -> u32 {
        self.fft.seat.row % K::GROUP as u32
    }

    /// Waits for the group.
    #[inline(always)]
    pub fn wait(&self) {
        self.thread.vote_in_step(false);
    }

    /// Whether no thread of the block has found a fault in its results. It also waits until all have read their factors.
    #[inline(always)]
    pub fn all_agree(&self, is_right: bool) -> bool {
        !self.thread.vote_in_step(!is_right)
    }

    /// Gives each row the results of its member, in the order of the left matrix's lines.
    ///
    /// # Safety
    /// A member's place holds those, and the shape has as many items.
    #[inline(always)]
    pub unsafe fn deliver<M: Matrices, P: Sample<Real = M::Real>, S: Shape<Of = K>>(
        self,
        results: Results<M>,
    ) -> Fragment<P, S> {
        // SAFETY: the caller's duty.
        unsafe {
            results.for_each(|line, member, product: P| self.write(member, 0, line, product));
            self.wait();
            self.close()
        }
    }

    /// The row at the start of the member's place. The shares are then free.
    ///
    /// # Safety
    /// The place holds such a row.
    #[inline(always)]
    pub unsafe fn close<U: Pod, S: Shape<Of = K>>(self) -> Fragment<U, S> {
        let lane = self.fft.lane();
        // SAFETY: the caller's duty.
        let row =
            Fragment::build(self.fft, |slot| unsafe { self.read(self.member(), 0, item::<S>(lane, slot) as u32) });
        self.wait();
        row
    }

    /// An item of an array that starts `offset` bytes into a member's place.
    ///
    /// # Safety
    /// The place holds it, and it is no more aligned than a complex number.
    #[inline(always)]
    pub unsafe fn read<U: Pod>(&self, member: u32, offset: usize, index: u32) -> U {
        // SAFETY: the caller's duty.
        unsafe { self.thread.read_shared(self.address::<U>(member, offset, index)) }
    }

    /// # Safety
    /// As for [`Self::read`].
    #[inline(always)]
    pub unsafe fn write<U: Pod>(&self, member: u32, offset: usize, index: u32, value: U) {
        // SAFETY: the caller's duty.
        unsafe { self.thread.write_shared(self.address::<U>(member, offset, index), value) }
    }

    #[inline(always)]
    fn address<U>(&self, member: u32, offset: usize, index: u32) -> u32 {
        self.start + member * self.pitch + offset as u32 + index * size_of::<U>() as u32
    }
}
