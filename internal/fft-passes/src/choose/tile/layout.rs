//! Lays tiles out in shared memory between two phases, by counting the bank conflicts of the writes and the reads.

use fft_codegen::Plan;
use fft_target::hardware::{SECTOR_BYTES, TRANSACTION_BYTES};

use super::chain::Chain;
use super::team::Shape;
use crate::schedule::Route;
use crate::schedule::port::TileLayout;

/// The threads that stand for all.
const SAMPLE: usize = 64;
/// A write to another block costs about this many turns for each sector that it touches.
const REMOTE_SECTOR: f64 = 0.5;
/// Up to so many bytes, padding leaves a multiprocessor enough blocks.
const FREE_BYTES: usize = 72 << 10;

/// The meeting of the phase `reader` and the one before it.
pub(super) struct Meeting<'a> {
    pub chain: &'a Chain<'a>,
    pub shape: Shape,
    pub reader: usize,
    pub item_bytes: usize,
    pub complex_bytes: usize,
}

/// A layout, and what it costs.
pub(super) struct Fitted {
    pub layout: TileLayout,
    pub bytes: usize,
    pub turns: f64,
}

/// The first item of a thread.
struct Item {
    tile: usize,
    at: Vec<usize>,
}

impl Meeting<'_> {
    /// Whether items go to other blocks of the cluster.
    pub fn crosses(&self) -> bool {
        let [writer, reader] =
            [self.reader - 1, self.reader].map(|phase| self.shape.cut(self.chain, phase, self.complex_bytes));
        writer != reader
    }

    /// The best layout within `room` bytes, for the plans and the routes of the writer and the reader.
    pub fn fit(&self, plans: [&Plan; 2], routes: [Route; 2], room: usize) -> Option<Fitted> {
        let [writes, reads] = [0, 1].map(|side| self.first_items(self.reader - 1 + side, plans[side], routes[side]));
        let banks = TRANSACTION_BYTES / self.item_bytes;
        let fitted = |(is_along, padding)| {
            let (layout, items) = self.layout(is_along, padding);
            let [to, from] =
                [&writes, &reads].map(|items| Vec::from_iter(items.iter().map(|item| cell(&layout, item))));
            let remote = if self.crosses() { REMOTE_SECTOR * self.sectors(&to) as f64 } else { 0.0 };
            let turns = remote + (turns(&to, banks) + turns(&from, banks)) as f64;
            Fitted { layout, bytes: items * self.item_bytes, turns }
        };
        // Padding a few long lines can double their bytes, and cost a multiprocessor its second block.
        let (_, unpadded) = self.layout(false, 0);
        let room = room.min(FREE_BYTES.max(unpadded * self.item_bytes * 3 / 2));
        let layouts = (0..banks).flat_map(|padding| [(false, padding), (true, padding)]).map(fitted);
        layouts.filter(|fitted| fitted.bytes <= room).min_by(|a, b| a.turns.total_cmp(&b.turns))
    }

    /// The reader's lines lie either one after the other or side by side. It also gives the items that they span.
    fn layout(&self, is_along: bool, padding: usize) -> (TileLayout, usize) {
        let Self { chain, shape, reader, complex_bytes, .. } = *self;
        let swept = chain.swept(reader);
        let crossed = chain.crossed(reader);
        let sides =
            Vec::from_iter((0..=crossed.len()).map(|axis| chain.side(reader - usize::from(axis == swept), axis)));
        let lines = shape.lines(chain, reader, complex_bytes);
        let pitch = padding + if is_along { sides[swept] } else { lines };
        let mut strides = vec![if is_along { 1 } else { pitch }; sides.len()];
        let mut tile_stride = if is_along { pitch } else { 1 };
        for axis in crossed {
            strides[axis] = tile_stride;
            tile_stride *= shape.side(chain, reader, axis, complex_bytes);
        }
        let items = pitch * if is_along { lines } else { sides[swept] };
        (TileLayout { sides, strides, tile_stride, cut: shape.cut(chain, reader, complex_bytes) }, items)
    }

    fn first_items(&self, phase: usize, plan: &Plan, route: Route) -> Vec<Item> {
        let Plan { row_threads, ffts_per_block, .. } = *plan;
        let crossed = self.chain.crossed(phase);
        let item = |thread: usize| {
            let (mut row, lane) = match route {
                Route::Across => (thread % ffts_per_block, thread / ffts_per_block),
                _ => (thread / row_threads, thread % row_threads),
            };
            let mut at = vec![lane; crossed.len() + 1];
            for &axis in &crossed {
                let side = self.shape.side(self.chain, phase, axis, self.complex_bytes);
                at[axis] = row % side;
                row /= side;
            }
            Item { tile: row, at }
        };
        (0..SAMPLE.min(row_threads * ffts_per_block)).map(item).collect()
    }

    fn sectors(&self, cells: &[(usize, usize)]) -> usize {
        let sector = |&(block, index): &(usize, usize)| (block, index * self.item_bytes / SECTOR_BYTES);
        cells.chunk_by(|a, b| sector(a) == sector(b)).count()
    }
}

/// The item's block, and its index there.
fn cell(layout: &TileLayout, Item { tile, at }: &Item) -> (usize, usize) {
    let places = |axis: usize| layout.cut.filter(|cut| cut.axis == axis).map_or(usize::MAX, |cut| cut.places);
    let index: usize = (0..at.len()).map(|axis| at[axis] % places(axis) * layout.strides[axis]).sum();
    (layout.cut.map_or(0, |cut| at[cut.axis] / cut.places), tile * layout.tile_stride + index)
}

/// Each transaction takes a turn for each of its cells in its fullest bank.
fn turns(cells: &[(usize, usize)], banks: usize) -> usize {
    let fullest = |cells: &[(usize, usize)]| {
        let mut counts = [0; TRANSACTION_BYTES / 4];
        cells.iter().for_each(|(_, index)| counts[index % banks] += 1);
        counts.into_iter().max()
    };
    cells.chunks(banks).filter_map(fullest).sum()
}
