//! Chooses the block of a launch on columns, whose neighbouring threads have neighbouring rows.

use fft_target::heuristics::{Columns, MANY_BLOCKS};

use super::Launch;
use super::needs::Needs;
use crate::backend::Backend;
use crate::error::Result;
use crate::kernel_info::Across;
use crate::shape::LaunchShape;

/// With more threads, a block has its multiprocessor to itself.
const BLOCK_THREADS: usize = 512;

impl Launch<'_> {
    /// Seating across coalesces columns and scatters rows, so it is for launches with enough of the first. The
    /// choice depends on the card, and changes no bits.
    pub(super) fn seat_across(&mut self, blocks: &[Across], rows: usize, row_threads: usize) -> Result<()> {
        let Needs { bytes_along, bytes_across, column_item: Some(item_bytes), ragged_columns, .. } = self.needs else {
            return Ok(());
        };
        if 3 * bytes_across < bytes_along {
            return Ok(());
        }
        let columns = Columns { count: rows, item_bytes: item_bytes.max(1), is_ragged: ragged_columns };
        let wanted = match 3 * bytes_along >= bytes_across {
            // With eight rows, a warp still has a sector's worth of neighbouring lanes.
            true => columns.narrowed(8),
            false => columns.best_per_block(BLOCK_THREADS / row_threads),
        };

        let gpu = if let Backend::Cuda(gpu) = &self.device.0.backend { Some(gpu) } else { None };
        let hardware = self.device.hardware();
        let mut fitting = blocks.iter().filter(|block| block.rows * block.pitch <= hardware.shared_bytes).peekable();
        while let Some(&block) = fitting.next() {
            self.variant.across = Some(block);
            // The passes that add rows have grids of their own.
            let may_cluster = ragged_columns && self.needs.accumulation.is_none() && rows >= MANY_BLOCKS * block.rows;
            let neighbours = hardware.blocks_that_share_sectors(block.rows * block.pitch);
            self.variant.neighbours = (may_cluster && neighbours > 1).then_some(neighbours);
            if block.rows > wanted && fitting.peek().is_some() {
                continue;
            }
            // A narrower block leaves more registers for the user's code.
            let compiled = gpu.map(|gpu| gpu.function(self.kernel, &self.variant, &block.shape(1, row_threads)));
            if block.rows <= columns.least_per_block()
                || !compiled.transpose()?.is_some_and(|(_, usage)| usage.spills())
            {
                break;
            }
        }
        Ok(())
    }
}

impl Across {
    pub(super) fn shape(self, rows: usize, row_threads: usize) -> LaunchShape {
        LaunchShape::new([rows.div_ceil(self.rows)], [self.rows * row_threads])
            .with_shared_bytes(self.rows * self.pitch)
    }
}
