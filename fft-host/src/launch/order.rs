//! Orders a launch's blocks so that rows which share a row of a large table, such as a channel's filter, run together.
//!
//! In their own order, the cache would lose the table's row between its uses. Every order gives the same results.

use fft_target::hardware::MAX_GRID;

use super::Launch;
use crate::shape::LaunchShape;

/// More sharers save little more of the table's traffic. And where a slice is not the table that it seems, a card's blocks
/// still have runs of neighbouring rows.
const MOST_SHARERS: usize = 8;
/// The cache keeps a table that takes less than this part of it, beside the rows that pass through.
const CACHE_PARTS: usize = 5;

/// A buffer that several of a launch's rows may read.
#[derive(Clone, Copy)]
pub(super) struct Table {
    pub bytes: usize,
    pub period: Period,
}

/// After how many of the launch's rows the same row of a table is read again.
#[derive(Clone, Copy)]
pub(super) enum Period {
    /// An input's view repeats after so many.
    Rows(usize),
    /// A slice has so many items. If they are whole rows of the signal or of its spectrum, it is taken to repeat.
    OfSlice(usize),
}

impl Launch<'_> {
    /// Keeps the largest table.
    #[inline]
    pub(super) fn note_table(&self, table: Table) {
        if table.bytes > self.needs.table.get().map_or(0, |largest| largest.bytes) {
            self.needs.table.set(Some(table));
        }
    }

    /// How many sharers run together, and the grid for that: they lie along x, and the blocks of a period along y.
    #[inline]
    pub(super) fn shared_order(
        &self,
        shape: LaunchShape,
        rows: usize,
        block_rows: usize,
    ) -> Option<(usize, LaunchShape)> {
        let table =
            self.needs.table.get().filter(|table| table.bytes > self.device.hardware().cache_bytes / CACHE_PARTS)?;
        let repeats =
            |&period: &usize| period < rows && rows.is_multiple_of(period) && period.is_multiple_of(block_rows);
        let period = match table.period {
            Period::Rows(period) => Some(period).filter(repeats),
            Period::OfSlice(items) => {
                let lens = self.kernel.row_lens().into_iter().filter(|&len| items.is_multiple_of(len));
                lens.map(|len| items / len).find(repeats)
            }
        }?;
        let sharers = (2..=MOST_SHARERS).rfind(|&sharers| (rows / period).is_multiple_of(sharers))?;
        let grid = [sharers * self.kernel.cluster(), period / block_rows, rows / period / sharers];
        grid.iter().zip(MAX_GRID).all(|(&len, most)| len <= most).then_some((sharers, LaunchShape { grid, ..shape }))
    }
}
