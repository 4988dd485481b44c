//! What a launch's parameters need of it, gathered as each is checked.

use std::cell::Cell;

use super::order::Table;
use crate::tiles::TileCounts;

#[derive(Default)]
pub(super) struct Needs {
    pub stated: Option<usize>,
    /// The first parameter that has a row for each of the launch's, and how many.
    pub exact: Option<(&'static str, usize)>,
    /// The parameters whose rows repeat, and how many they have.
    pub repeated: Vec<(&'static str, usize)>,
    /// The first parameter that adds rows together, and how.
    pub accumulation: Option<(&'static str, Accumulation)>,
    /// The bytes of a row of each sum.
    pub sum_bytes: usize,
    /// The items in the longest of those rows.
    pub sum_len: usize,
    /// For each of the launch's rows, the bytes that it moves along rows of memory.
    pub bytes_along: usize,
    /// For each of the launch's rows, the bytes that it moves along columns. Those that it writes count three times.
    pub bytes_across: usize,
    /// The bytes of the smallest item in a column.
    pub column_item: Option<usize>,
    /// Whether the launch writes columns that do not start at whole sectors.
    pub ragged_columns: bool,
    /// The largest slice or input whose rows repeat.
    pub table: Cell<Option<Table>>,
}

/// How a parameter adds rows together.
#[derive(Clone, Copy)]
pub(super) enum Accumulation {
    Sums {
        segments: usize,
    },
    /// A frame overlaps at most `overlaps` earlier ones.
    Frames {
        lines: usize,
        frames: usize,
        overlaps: usize,
    },
    /// Along each axis, tiles that are `colours` apart do not overlap.
    Tiles {
        counts: TileCounts,
        colours: [usize; 3],
    },
}

impl Needs {
    pub fn new(stated: Option<usize>) -> Self {
        Self { stated, ..Self::default() }
    }
}
