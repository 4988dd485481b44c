//! The way from a parameter's rows to device memory: as tiles where its view has them, and else as rows.
//!
//! `plain_len` is the length of a row where there is no view, and `period` the length that a shifted row is split at.

use crate::description::{Description, Grid, Shape};
use crate::fft::Fft;
use crate::fragment::Fragment;
use crate::geometry::Rows;
use crate::short_rows::{self, Stretch};
use crate::tile_transfer::Tile;
use crate::transfer;

impl<T: Copy> Rows<'_, T> {
    /// # Safety
    /// There is such a row, and no other thread is writing the items that this one reads.
    #[inline(always)]
    pub(crate) unsafe fn load<U: Copy, S: Shape>(
        self,
        row: usize,
        plain_len: usize,
        period: usize,
        fft: Fft<S::Of>,
        convert: impl Fn(T) -> U,
    ) -> Fragment<U, S>
    where
        T: Default,
    {
        // SAFETY: the caller's duty.
        unsafe {
            if const { S::Of::MOST_AXES > 1 } && self.are_tiles() {
                return Tile::of::<S::Of>(self, row).load(fft, T::default(), convert);
            }
            let row = self.locate(row, plain_len);
            if const { short_rows::suit::<T, S>() }
                && let Some(stretch) = Stretch::find(&row, fft)
            {
                return stretch.load().convert(convert);
            }
            transfer::load(row, plain_len, period, fft, convert)
        }
    }

    /// # Safety
    /// There is such a row, and no other thread is using the items that this one writes.
    #[inline(always)]
    pub(crate) unsafe fn store<S: Shape>(self, row: usize, plain_len: usize, period: usize, fragment: Fragment<T, S>) {
        // SAFETY: the caller's duty.
        unsafe {
            if const { S::Of::MOST_AXES > 1 } && self.are_tiles() {
                return Tile::of::<S::Of>(self, row).store(fragment);
            }
            let row = self.locate(row, plain_len);
            if const { short_rows::suit::<T, S>() }
                && let Some(stretch) = Stretch::find(&row, fragment.fft)
            {
                return stretch.store(fragment);
            }
            transfer::store(row, plain_len, period, fragment);
        }
    }

    /// The address of one item of a grid, if the buffer has it. It may lie past the grid's end, or in a view of tiles past
    /// its edge.
    #[inline(always)]
    pub(crate) fn find<K: Description>(
        self,
        row: usize,
        plain_len: usize,
        grid: Grid,
        places: [usize; 3],
    ) -> Option<*mut T> {
        if const { K::MOST_AXES > 1 } && self.are_tiles() {
            let (address, held) = Tile::of::<K>(self, row).find(grid, places);
            return held.then_some(address);
        }
        let [depth, height, width] = grid.sides;
        let index = if grid.is_row { places[2] } else { grid.index(places)? };
        self.locate(row, plain_len).find_any(index, depth * height * width)
    }
}
