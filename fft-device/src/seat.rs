//! Which row and lane a thread has in its block.

use crate::description::Description;
use crate::target::launch_constant;

/// How a launch seats a block's threads. By default, each row has neighbouring threads.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Seating {
    /// If not zero, a block has this many rows and neighbouring threads have neighbouring rows, so that the accesses
    /// to an array's columns coalesce. The transform's barriers then all wait for the block.
    pub across: u32,
    /// The bytes between those rows' shares of shared memory.
    pub pitch: u32,
}

impl Seating {
    /// The launch constants before those of the views: its own two, and the prefetch's.
    pub const CONSTANTS: usize = 3;

    #[inline(always)]
    pub(crate) fn of_launch(self) -> Self {
        Self { across: launch_constant::<0>(self.across), pitch: launch_constant::<1>(self.pitch) }
    }
}

/// A thread's place among the rows of its block.
#[derive(Clone, Copy)]
pub(crate) struct Seat {
    pub row: u32,
    pub lane: u32,
    /// Where the row's share starts in the block's shared memory.
    pub scratch: u32,
    /// False for the threads that `block_dim` adds. They take the last row's number, and only join the barriers.
    pub seated: bool,
}

impl Seat {
    /// # Safety
    /// `index` is below the description's `BLOCK_DIM`.
    #[inline(always)]
    pub unsafe fn new<K: Description>(index: u32) -> Self {
        // SAFETY: the caller's duty.
        unsafe { core::hint::assert_unchecked((index as usize) < K::BLOCK_DIM) };
        let (stride, rows) = (K::STRIDE as u32, K::FFTS_PER_BLOCK as u32);
        let seated = K::BLOCK_DIM == K::STRIDE * K::FFTS_PER_BLOCK || index < stride * rows;
        let row = if rows > 1 && seated { index / stride } else { rows - 1 };
        Self { row, lane: index % stride, scratch: row * K::ROW_SHARED_BYTES as u32, seated }
    }

    /// # Safety
    /// The block has the threads that the description and the seating give it, and a cluster is not seated across.
    #[inline(always)]
    pub unsafe fn in_launch<K: Description>(index: u32, block: u32, seating: Seating) -> Self {
        if K::BLOCKS_PER_FFT > 1 {
            // SAFETY: the caller's duty.
            let seat = unsafe { Self::new::<K>(index) };
            let (blocks, run) = (K::BLOCKS_PER_FFT as u32, K::CLUSTER_RUN as u32);
            return Self { lane: seat.lane % run + (seat.lane / run * blocks + block % blocks) * run, ..seat };
        }
        let seat = match core::num::NonZero::new(seating.across) {
            // SAFETY: the caller's duty.
            None => unsafe { Self::new::<K>(index) },
            Some(rows) => {
                Self { row: index % rows, lane: index / rows, scratch: index % rows * seating.pitch, seated: true }
            }
        };
        // SAFETY: the caller's duty.
        unsafe { core::hint::assert_unchecked((seat.lane as usize) < K::STRIDE) };
        seat
    }
}
