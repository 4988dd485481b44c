//! Where the items of an exchange lie in a rank's memory. Passes read and write them there, so nothing is packed.
//!
//! A *block* holds what goes to one peer, or comes from it. Blocks have one shape on all ranks, so a short part leaves padding.
//! A *plane* is a block's items with one coordinate along the first axis, and a *chunk* is some neighbouring planes.

use std::ops::Range;

use super::steps::{Area, Piece};
use super::{Seat, part};
use crate::describe::part::Blocks;
use crate::describe::shapes::dense_strides;

/// A long row starts at a multiple of so many items, which is a whole sector.
const ROW_ALIGN: usize = 4;
/// A stack starts at a multiple of so many items, which is a whole cache line.
const STACK_ALIGN: usize = 16;

/// Blocks of one shape, side by side.
pub(super) struct Stack {
    pub area: Area,
    /// Its first item there.
    start: usize,
    count: usize,
    /// A block's length along each axis.
    shape: Vec<usize>,
    pub strides: Vec<usize>,
}

impl Stack {
    /// It starts at or after the item `from`.
    fn new(area: Area, from: usize, count: usize, shape: Vec<usize>) -> Self {
        let mut padded = shape.clone();
        padded
            .last_mut()
            .filter(|len| **len >= 8 * ROW_ALIGN)
            .into_iter()
            .for_each(|len| *len = len.next_multiple_of(ROW_ALIGN));
        Self { area, start: from.next_multiple_of(STACK_ALIGN), count, shape, strides: dense_strides(&padded, &[]) }
    }

    fn block_items(&self) -> usize {
        self.shape[0] * self.strides[0]
    }

    fn end(&self) -> usize {
        self.start + if self.shape.contains(&0) { 0 } else { self.count * self.block_items() }
    }

    /// The item at which a plane of the first block starts.
    pub fn plane(&self, number: usize) -> usize {
        self.start + number * self.strides[0]
    }

    /// The blocks as parts of one axis, of which each has `len` items.
    pub fn along(&self, axis: usize, len: usize) -> Blocks {
        Blocks { axis, len, stride: self.block_items() }
    }

    /// As [`Self::along`], where they fill the blocks.
    pub fn filling(&self, axis: usize) -> Blocks {
        self.along(axis, self.shape[axis])
    }

    /// Some planes of each block, from `first` on. `share` gives a block's peer and its number of planes.
    fn pieces(&self, first: usize, share: impl Fn(usize) -> (usize, usize)) -> Vec<Piece> {
        let piece = |block: usize| {
            let (peer, planes) = share(block);
            let start = self.plane(first) + block * self.block_items();
            (planes > 0).then(|| Piece { peer, area: self.area, range: start..start + planes * self.strides[0] })
        };
        (0..self.count).filter_map(piece).collect()
    }
}

/// The two sides of an exchange, in items. On the way to the transposed box, a rank sends the outer and receives the inner.
pub(super) struct Sides {
    pub outer: Vec<Piece>,
    pub inner: Vec<Piece>,
}

/// The size of [`Area::Borrowed`], in the spectrum's items.
pub(super) struct Loan {
    pub len: usize,
    /// The items that one plane of the output covers, rounded up.
    pub plane_len: usize,
}

/// A rank's exchanges of a spectrum.
pub(super) struct Exchanges {
    seat: Seat,
    shape: Vec<usize>,
    /// The planes of a chunk.
    pub chunk_planes: usize,
    /// For the exchange between the grid's rows, which happens in place: a chunk's outer side lies where the inner side of the
    /// chunk before it does.
    pub of_rows: Stack,
    /// The first chunk's outer side. It borrows room in the output if it can, after that chunk's own planes.
    spare: Stack,
    /// For the exchange between the grid's columns: one chunk's outer side, and its inner.
    pub of_columns: Option<[Stack; 2]>,
    /// The items of the scratch.
    pub len: usize,
}

impl Exchanges {
    pub fn new(seat: Seat, shape: &[usize], chunks: usize, loan: Loan) -> Self {
        let Seat { rows, columns, .. } = seat;
        let planes = shape[0].div_ceil(rows);
        let chunk_planes = planes.div_ceil(chunks);
        let depth = seat.transposed_box(shape).get(2).map(Range::len);
        let block = |planes: usize| Vec::from_iter([planes, shape[1].div_ceil(rows)].into_iter().chain(depth));
        let mut len = 0;
        let mut in_scratch = |count: usize, block: Vec<usize>| {
            let stack = Stack::new(Area::Scratch, len, count, block);
            len = stack.end();
            stack
        };
        let of_rows = in_scratch(rows, block(planes));
        let borrowed = Stack::new(Area::Borrowed, chunk_planes * loan.plane_len, rows, block(chunk_planes));
        let spare = if borrowed.end() <= loan.len { borrowed } else { in_scratch(rows, block(chunk_planes)) };
        let of_columns = (columns > 1).then(|| {
            let block = vec![chunk_planes, shape[1].div_ceil(columns), shape[2].div_ceil(columns)];
            [block.clone(), block].map(|block| in_scratch(columns, block))
        });
        Self { seat, shape: shape.into(), chunk_planes, of_rows, spare, of_columns, len }
    }

    /// The stack that has a chunk's outer side of the exchange between rows, and its first plane there.
    pub fn outer_place(&self, chunk: usize) -> (&Stack, usize) {
        chunk.checked_sub(1).map_or((&self.spare, 0), |before| (&self.of_rows, before * self.chunk_planes))
    }

    /// The planes that a row of the grid has at most.
    pub fn planes(&self) -> usize {
        self.shape[0].div_ceil(self.seat.rows)
    }

    pub fn chunks(&self) -> usize {
        self.planes().div_ceil(self.chunk_planes)
    }

    /// The planes of the whole array that are a row's chunk.
    pub fn chunk(&self, row: usize, number: usize) -> Range<usize> {
        let own = part(self.shape[0], self.seat.rows, row);
        let [start, end] = [number, number + 1].map(|number| own.end.min(own.start + number * self.chunk_planes));
        start..end
    }

    pub fn between_rows(&self, chunk: usize) -> Sides {
        let Seat { rows, columns, row, column } = self.seat;
        let has_depth = self.shape.get(2).is_none_or(|&len| !part(len, columns, column).is_empty());
        let planes = |outer: usize, inner: usize| {
            if has_depth && !part(self.shape[1], rows, inner).is_empty() { self.chunk(outer, chunk).len() } else { 0 }
        };
        let (outer, first) = self.outer_place(chunk);
        Sides {
            outer: outer.pieces(first, |peer| (peer * columns + column, planes(row, peer))),
            inner: self.of_rows.pieces(chunk * self.chunk_planes, |peer| (peer * columns + column, planes(peer, row))),
        }
    }

    pub fn between_columns(&self, [outer, inner]: &[Stack; 2], chunk: usize) -> Sides {
        let Seat { columns, row, column, .. } = self.seat;
        let planes = |outer: usize, inner: usize| {
            let is_empty =
                part(self.shape[1], columns, outer).is_empty() || part(self.shape[2], columns, inner).is_empty();
            if is_empty { 0 } else { self.chunk(row, chunk).len() }
        };
        Sides {
            outer: outer.pieces(0, |peer| (row * columns + peer, planes(column, peer))),
            inner: inner.pieces(0, |peer| (row * columns + peer, planes(peer, column))),
        }
    }
}
