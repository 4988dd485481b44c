//! Overlap-add. The totals are a window that slides along the line: after each frame, its first `hop` items are
//! complete and are stored, and the rest move down.
//!
//! Tiles overlap along several axes, so they are added in memory. Each launch takes one *colour* of them, whose tiles do
//! not overlap.

use crate::array::Array;
use crate::description::{Description, Shape};
use crate::fft::Fft;
use crate::fragment::Fragment;
use crate::geometry::{Rows, feature};
use crate::memory::write_wide;
use crate::rows::Destination;
use crate::runs::{Runs, Total, add_row, zeros};
use crate::scratch::{Scratch, block_lanes};
use crate::sealed::Sealed;
use crate::shape::{holder, item, used_slots};
use crate::tile_transfer::Tile;
use crate::transfer::{self, for_slots};

/// Frames to write, which are added where they overlap. The launch gives it a view with `frames`, or of tiles.
///
/// It replaces the buffer's items, with zero where no frame reaches. Each item is summed in a fixed order, so the
/// bits are the same in every run and on every device. A store consumes it.
pub struct OverlapAdd<'a, T>(&'a mut [T]);

impl<T> Sealed for OverlapAdd<'_, T> {}

#[diagnostic::do_not_recommend]
impl<T: Total> Destination for OverlapAdd<'_, T> {
    type Item = T;

    #[inline(always)]
    fn store<S: Shape>(self, fragment: Fragment<T, S>) {
        add_row::<T, S, 0>(self.0, fragment);
    }
}

/// An [`OverlapAdd`] over its whole run.
pub struct Overlapping<'a, K: Description, T: Total> {
    totals: K::Slots<T>,
    rows: Rows<'a, T>,
    runs: &'a Runs,
}

impl<'a, K: Description, T: Total> Overlapping<'a, K, T> {
    /// # Safety
    /// The rows are frames of lines that do not overlap, with a segment for each line. They are neither shifted nor
    /// reflected, and their length is from their hop to the transform's output length. Or they are tiles that are neither
    /// shifted nor reflected, and the runs have one colour of them.
    #[inline(always)]
    pub unsafe fn new(rows: Rows<'a, T>, runs: &'a Runs) -> Self {
        Self { totals: zeros::<T, K>(), rows, runs }
    }

    /// What the body gets.
    #[inline(always)]
    pub fn parameter(&mut self) -> OverlapAdd<'_, T> {
        OverlapAdd(self.totals.as_mut())
    }

    /// Follows the body.
    #[inline(always)]
    #[cfg_attr(not(target_arch = "nvptx64"), track_caller)]
    pub fn end_row(&mut self, fft: Fft<K>) {
        let geometry = self.rows.geometry;
        let hop = geometry.hop as u32;
        let len = geometry.len;
        let totals = Fragment::<T, K::OutputShape>::build(fft, |slot| self.totals.as_ref()[slot]);
        if const { K::MOST_AXES > 1 } && self.rows.are_tiles() {
            let tile = Tile::of::<K>(self.rows, fft.row());
            if !fft.is_spare() {
                // SAFETY: no other tile of the launch has these items, and each has one thread.
                unsafe { tile.store(tile.load(fft, T::zeroed(), |held| held).zip(totals).convert(|(a, b)| a.plus(b))) };
            }
            return;
        }
        if !fft.is_spare() {
            let mut complete = self.rows.locate(fft.row(), K::OUTPUT_LEN);
            if geometry.frames.divide(fft.row() as u32)[1] + 1 < geometry.frames.get() {
                complete.len = hop as i32;
            }
            // SAFETY: no other frame stores these items, and each has one thread.
            unsafe { transfer::store(complete, K::OUTPUT_LEN, K::OUTPUT_LEN, totals) };
        }
        let known_hop = (self.rows.features / feature::HOP) as usize;
        if known_hop > 0 && known_hop.is_multiple_of(K::STRIDE << usize::from(K::OutputShape::PAIRED)) {
            return self.move_down(known_hop / K::STRIDE);
        }
        if const { K::BLOCKS_PER_FFT > 1 }
            || const { K::STRIDE > 1 && K::OUTPUT_LEN > Scratch::<T, K>::LEAST_LEN }
                && (fft.seat.parts != 0 || const { !Scratch::<T, K>::holds(K::OUTPUT_LEN) })
        {
            return self.move_in_pieces(fft, hop, len);
        }
        // SAFETY: the scratch holds the row, or the other way has been taken.
        let row = unsafe { totals.share_unchecked() };
        for_slots::<K::OutputShape>(fft.lane(), |slot| {
            let from = item::<K::OutputShape>(fft.lane(), slot) as u32 + hop;
            self.totals.as_mut()[slot] = if from < len { row.get(from as usize) } else { T::zeroed() };
        });
    }

    /// Where no block's shared memory holds the row. Each item is sent to its new thread, a few slots at a time.
    #[inline(always)]
    #[cfg_attr(not(target_arch = "nvptx64"), track_caller)]
    fn move_in_pieces(&mut self, fft: Fft<K>, hop: u32, len: u32) {
        let scratch = Scratch::<T, K>::new(fft);
        let lanes = block_lanes::<K>();
        // Each slot is sent no later than it is filled, as long as a piece splits no pair.
        let fitting = Scratch::<T, K>::LEAST_LEN / lanes;
        let piece_len = if fitting > 1 { fitting & !1 } else { 1 };
        let earlier = self.totals;
        let own = |slot| item::<K::OutputShape>(fft.lane(), slot) as u32;
        for start in (0..used_slots::<K::OutputShape>()).step_by(piece_len) {
            let piece = start..start + piece_len;
            scratch.open();
            for_slots::<K::OutputShape>(fft.lane(), |slot| {
                let to = holder::<K::OutputShape>(own(slot).wrapping_sub(hop) as usize);
                if (hop..len).contains(&own(slot)) && piece.contains(&to.slot) {
                    let total = if fitting > 1 { self.totals.as_ref()[slot] } else { earlier.as_ref()[slot] };
                    // SAFETY: the scratch holds a piece, and is open.
                    unsafe { scratch.send_to_lane(to.lane, (to.slot - start) as u32, total) };
                }
            });
            scratch.close();
            for_slots::<K::OutputShape>(fft.lane(), |slot| {
                if piece.contains(&slot) {
                    let place = ((slot - start) * lanes) as u32 + scratch.lane_in_block();
                    // SAFETY: the scratch holds a piece.
                    let moved = (own(slot) + hop < len).then(|| unsafe { scratch.read(place) });
                    self.totals.as_mut()[slot] = moved.unwrap_or(T::zeroed());
                }
            });
        }
    }

    /// Where each item stays in its thread. A register cannot be indexed, so it takes a step for each bit of `slots`.
    #[inline(always)]
    fn move_down(&mut self, slots: usize) {
        <[(); 7]>::build(|bit| {
            if slots >> bit & 1 == 1 {
                let totals = self.totals.as_ref();
                self.totals = Array::build(|slot| totals.get(slot + (1 << bit)).copied().unwrap_or(T::zeroed()));
            }
        });
    }

    /// Follows the last row. A line's first run zeroes what lies past the last frame.
    #[inline(always)]
    pub fn end_run(self, run: Fft<K>) {
        let [line, member] = self.runs.per_segment.divide(run.row() as u32);
        let geometry = self.rows.geometry;
        if member > 0 || const { K::MOST_AXES > 1 } && self.rows.are_tiles() {
            return;
        }
        let reached = match self.runs.segment_rows as usize {
            0 => 0,
            frames => ((frames - 1) * geometry.hop + geometry.len as usize).saturating_sub(geometry.before as usize),
        };
        let (start, stride) = self.rows.line(line);
        let mut index = reached + run.lane() as usize;
        while index < geometry.line_len {
            // SAFETY: the item is in the line and in no frame, and has one thread.
            unsafe { write_wide(start.add(index * stride), T::zeroed()) };
            index += K::STRIDE;
        }
    }
}
