//! Which row and lane a thread has in its block.

use fft_target::hardware::WARP_THREADS;

use crate::description::Description;
use crate::lane::Lane;
use crate::number::Scalar;
use crate::target::{Thread, independent_rows, launch_constant};

/// How a launch seats a block's threads. By default, each row has neighbouring threads.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Seating {
    /// If not zero, a block has this many rows and neighbouring threads have neighbouring rows, so that the accesses
    /// to an array's columns coalesce. The transform's barriers then all wait for the block.
    pub across: u32,
    /// If not zero, the card has too little shared memory for the block as it was planned, and the launch takes the
    /// kernel's variant whose values cross in this many parts. Then `across` is zero.
    pub parts: u32,
    /// In either case, the bytes between the rows' shares of shared memory.
    pub pitch: u32,
    /// If not zero, the kernel's rows may go different ways, and a block has this many. No row then crosses a warp's
    /// edge unless it has the block to itself, so a barrier can wait for one row. Then `across` is zero.
    pub independent: u32,
    /// If not zero, so many rows that share a table's row run together. Their blocks lie along the grid's x, those of the
    /// table's period along y, and further sharers along z.
    pub sharers: u32,
}

impl Seating {
    /// The launch constant for `pitch`.
    pub const PITCH_CONSTANT: usize = 1;
    /// The launch constant for `parts`.
    pub const PARTS_CONSTANT: usize = 3;
    /// The launch constant for `sharers`.
    pub const SHARERS_CONSTANT: usize = 6;
    /// The launch constants before those of the views: its own four, the prefetch's, the tensor cores' and the pairs'.
    pub const CONSTANTS: usize = 7;

    #[inline(always)]
    pub(crate) fn of_launch<K: Description>(self) -> Self {
        let has_variants = const { K::LEAST_ROW_SHARED_BYTES < K::ROW_SHARED_BYTES };
        Self {
            across: launch_constant::<0>(self.across),
            parts: if has_variants { launch_constant::<{ Self::PARTS_CONSTANT }>(self.parts) } else { 0 },
            pitch: launch_constant::<{ Self::PITCH_CONSTANT }>(self.pitch),
            independent: independent_rows(self.independent),
            sharers: launch_constant::<{ Self::SHARERS_CONSTANT }>(self.sharers),
        }
    }

    /// The number of the thread's block, or of its cluster, in the order of the rows.
    #[inline(always)]
    pub(crate) fn block_number<K: Description>(self, thread: Thread) -> u32 {
        let [x, y, z] = thread.block_idx();
        let own = x / K::BLOCKS_PER_FFT as u32;
        if self.sharers == 0 { own } else { (z * self.sharers + own) * thread.grid_dim()[1] + y }
    }
}

/// A thread's place among the rows of its block.
#[derive(Clone, Copy)]
pub(crate) struct Seat {
    pub row: u32,
    pub lane: u32,
    /// Where the row's share starts in the block's shared memory.
    pub scratch: u32,
    /// The bytes between the rows' shares.
    pub pitch: u32,
    pub block_rows: u32,
    /// False for a thread that no row needs. In a hand-written kernel it only joins the barriers.
    pub seated: bool,
    /// As in [`Seating`].
    pub parts: u32,
}

impl Seat {
    /// # Safety
    /// `index` is below the description's `BLOCK_DIM`.
    #[inline(always)]
    pub unsafe fn new<K: Description>(index: u32) -> Self {
        // SAFETY: the caller's duty.
        unsafe { core::hint::assert_unchecked((index as usize) < K::BLOCK_DIM) };
        let stride = K::STRIDE as u32;
        let rows = K::FFTS_PER_BLOCK as u32;
        let seated = K::BLOCK_DIM == K::STRIDE * K::FFTS_PER_BLOCK || index < stride * rows;
        let row = if rows > 1 && seated { index / stride } else { rows - 1 };
        Self {
            row,
            lane: index % stride,
            scratch: row * K::ROW_SHARED_BYTES as u32,
            pitch: K::ROW_SHARED_BYTES as u32,
            block_rows: rows,
            seated,
            parts: 0,
        }
    }

    /// # Safety
    /// The block has the threads that the description and the seating give it, and a cluster is not seated across.
    #[inline(always)]
    pub unsafe fn in_launch<K: Description>(index: u32, block: u32, seating: Seating) -> Self {
        let Seating { across, parts, pitch, independent, .. } = seating;
        if K::BLOCKS_PER_FFT > 1 {
            // SAFETY: the caller's duty.
            let seat = unsafe { Self::new::<K>(index) };
            let blocks = K::BLOCKS_PER_FFT as u32;
            let run = K::CLUSTER_RUN as u32;
            return Self { lane: seat.lane % run + (seat.lane / run * blocks + block % blocks) * run, parts, ..seat };
        }
        let seat = match core::num::NonZero::new(across) {
            None => {
                let seat = if independent == 0 {
                    // SAFETY: the caller's duty.
                    unsafe { Self::new::<K>(index) }
                } else {
                    Self::independent::<K>(index, independent)
                };
                let scratch = if parts == 0 { seat.scratch } else { seat.row * pitch };
                Self { scratch, pitch: if parts == 0 { seat.pitch } else { pitch }, parts, ..seat }
            }
            Some(rows) => {
                let row = index % rows;
                Self {
                    row,
                    lane: index / rows,
                    scratch: row * pitch,
                    pitch,
                    block_rows: rows.get(),
                    seated: true,
                    parts,
                }
            }
        };
        // SAFETY: the caller's duty.
        unsafe { core::hint::assert_unchecked((seat.lane as usize) < K::STRIDE) };
        seat
    }

    /// The lane that a transform runs in. `scratch` is the address of the whole block's shared memory.
    #[inline(always)]
    pub fn as_lane<R: Scalar>(self, thread: Thread, scratch: u32) -> Lane<R> {
        Lane::new(thread, self.lane, self.parts, scratch + self.scratch, self.seated)
    }

    /// fft-ptx gives the barriers the same seats, as masks.
    #[inline(always)]
    fn independent<K: Description>(index: u32, block_rows: u32) -> Self {
        let stride = K::STRIDE as u32;
        let span = K::STRIDE.max(WARP_THREADS) as u32;
        let place = index % span;
        let row = index / span * (span / stride) + place / stride;
        let seated = (place / stride < span / stride) & (row < block_rows);
        let pitch = K::ROW_SHARED_BYTES as u32;
        Self { row, lane: place % stride, scratch: row * pitch, pitch, block_rows, seated, parts: 0 }
    }
}
