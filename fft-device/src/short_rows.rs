//! Loads and stores for rows of one thread, whose neighbours' items lie a row apart.
//!
//! Where a warp's threads have neighbouring rows and come to the call together, they move those rows as one stretch of
//! memory, and trade the items in shared memory. That is found out as they run, so the rows may still go their own ways.

use core::mem::MaybeUninit;

use fft_target::hardware::WARP_THREADS;

use crate::array::Array;
use crate::description::{Description, Shape};
use crate::fft::Fft;
use crate::fragment::Fragment;
use crate::geometry::Located;
use crate::memory::{read_wide, wide_align, write_wide};
use crate::target::warp::Converged;
use crate::transfer::for_slots;

/// The widest access to shared memory.
const VECTOR_BYTES: usize = 16;

/// Whether rows of this shape can be staged.
pub(crate) const fn suit<T, S: Shape>() -> bool {
    let moves_whole = size_of::<T>() == wide_align::<T>() && size_of::<T>() <= VECTOR_BYTES;
    S::Of::STRIDE == 1 && S::LEN > 1 && moves_whole && S::LEN * size_of::<T>() <= S::Of::LEAST_ROW_SHARED_BYTES
}

/// A warp's rows, which lie end to end in device memory and in shared memory.
pub(crate) struct Stretch<T, S: Shape> {
    warp: Converged,
    fft: Fft<S::Of>,
    /// The first item that this thread moves, in each memory. Its others follow at a warp's width.
    in_memory: *mut T,
    staged: u32,
    /// Its own row in shared memory.
    own_row: u32,
}

impl<T: Copy, S: Shape> Stretch<T, S> {
    /// The items of its own row that a thread moves at once.
    const TOGETHER: usize = (1 << ((S::LEN * size_of::<T>()) | VECTOR_BYTES).trailing_zeros()) / wide_align::<T>();

    /// The shape [suits](suit).
    #[inline(always)]
    pub fn find(row: &Located<T>, fft: Fft<S::Of>) -> Option<Self> {
        let lane = fft.thread.thread_idx()[0] % WARP_THREADS as u32;
        let first = row.origin.wrapping_sub(lane as usize * S::LEN);
        // A closure may run while shared memory is in use.
        let is_able = row.is_whole(S::LEN) & (row.stride == 1) & !fft.is_in_closure();
        let warp = Converged::if_all_have(if is_able { first.addr() } else { lane as usize })?;
        let start = fft.thread.shared_base() + fft.seat.scratch - lane * fft.seat.pitch;
        let staged = start + lane * size_of::<T>() as u32;
        let own_row = start + lane * (S::LEN * size_of::<T>()) as u32;
        Some(Self { warp, fft, in_memory: first.wrapping_add(lane as usize), staged, own_row })
    }

    /// # Safety
    /// Each of the warp's threads may read its own row.
    #[inline(always)]
    pub unsafe fn load(self) -> Fragment<T, S> {
        let mut own = <S::Of as Description>::Slots::build(|_| MaybeUninit::<T>::uninit());
        // SAFETY: the stretch is the warp's rows, its shares hold them, and barriers part the accesses to both.
        unsafe {
            self.warp.barrier();
            let items = Fragment::<T, S>::build(self.fft, |slot| read_wide(self.in_memory.add(slot * WARP_THREADS)));
            for_slots::<S>(0, |slot| self.warp.write(self.staged_at(slot), &[items.get_unchecked(slot)]));
            self.warp.barrier();
            self.for_vectors(|first, address| self.warp.read(address, &mut own.as_mut()[first..][..Self::TOGETHER]));
            self.warp.barrier();
            Fragment::build(self.fft, |slot| own.as_ref()[slot].assume_init())
        }
    }

    /// # Safety
    /// Each of the warp's threads may write its own row.
    #[inline(always)]
    pub unsafe fn store(self, row: Fragment<T, S>) {
        let own = <S::Of as Description>::Slots::build(|slot| {
            row.in_slot(slot).map_or(MaybeUninit::uninit(), MaybeUninit::new)
        });
        // SAFETY: as in `load`.
        unsafe {
            self.warp.barrier();
            self.for_vectors(|first, address| self.warp.write(address, &own.as_ref()[first..][..Self::TOGETHER]));
            self.warp.barrier();
            for_slots::<S>(0, |slot| {
                let mut item = [MaybeUninit::<T>::uninit()];
                self.warp.read(self.staged_at(slot), &mut item);
                write_wide(self.in_memory.add(slot * WARP_THREADS), item[0].assume_init());
            });
            self.warp.barrier();
        }
    }

    #[inline(always)]
    fn staged_at(&self, slot: usize) -> u32 {
        self.staged + (slot * WARP_THREADS * size_of::<T>()) as u32
    }

    /// Calls `visit` with the first slot and the address of each piece of the thread's own row.
    #[inline(always)]
    fn for_vectors(&self, mut visit: impl FnMut(usize, u32)) {
        for_slots::<S>(0, |slot| {
            if slot % Self::TOGETHER == 0 {
                visit(slot, self.own_row + (slot * size_of::<T>()) as u32);
            }
        });
    }
}
