//! Rules of thumb that annotated kernels and run-time plans share. They come from the benchmark's sweeps on an H100.

use crate::hardware::{CACHE_LINE_BYTES, Hardware, SECTOR_BYTES};

/// With this much shared memory, so few blocks share a multiprocessor that memory idles while they compute.
pub const LARGE_BLOCK_BYTES: usize = 36 << 10;

/// Registers for addresses, twiddles and temporaries, below which a thread spills.
pub const SPARE_REGISTERS: usize = 24;

/// Where a block exchanges in parts, each row's share of shared memory starts at a multiple of this many bytes, so that
/// any item may lie there between transforms.
pub const SHARE_ALIGN: usize = 16;

/// The shared memory in which the first thread of a persistent kernel's block tells the others their ticket.
pub const TICKET_BYTES: usize = SHARE_ALIGN;

/// A launch of fewer blocks fits the card at once, unless clusters leave gaps.
pub const MANY_BLOCKS: usize = 512;

/// A small launch takes narrow blocks, until it has this many.
const BUSY_BLOCKS: usize = 128;

impl Hardware {
    /// Whether the L2 cache has room beside the rows that the card's blocks are working on.
    pub fn has_large_cache(self) -> bool {
        self.cache_bytes >= 24 << 20
    }

    /// How many bytes ahead of its own rows a block should prefetch, if at all. Twice as far, they are evicted before
    /// their use.
    pub fn prefetch_distance(self) -> Option<usize> {
        self.has_large_cache().then(|| (self.cache_bytes / 12).min(4 << 20))
    }

    /// The blocks of a cluster, where neighbouring blocks write parts of the same sectors. A cluster's start together, so the L2
    /// cache joins their parts, and reads none of those sectors from memory. Blocks that each fill a multiprocessor would
    /// leave some idle in a larger one.
    pub fn blocks_that_share_sectors(self, shared_bytes: usize) -> usize {
        self.cluster_blocks.min(if 2 * shared_bytes > self.shared_bytes { 4 } else { 8 })
    }
}

/// How many blocks of one pass a persistent kernel's block seats side by side. It has `all_threads`, and a card gives it at most
/// `shared_limit` bytes.
pub fn persistent_seats(threads: usize, shared_bytes: usize, all_threads: usize, shared_limit: usize) -> usize {
    let by_memory = (shared_limit - TICKET_BYTES) / shared_bytes.next_multiple_of(SHARE_ALIGN).max(1);
    (all_threads / threads).min(by_memory).max(1)
}

/// The columns of an array that a launch transforms. A block takes neighbouring ones, so that its accesses coalesce.
#[derive(Clone, Copy, Debug)]
pub struct Columns {
    /// How many the launch has.
    pub count: usize,
    /// The distance between two neighbours.
    pub item_bytes: usize,
    /// Whether the launch writes columns that do not start at whole sectors.
    pub is_ragged: bool,
}

impl Columns {
    /// The fewest for a block, which fill a sector.
    pub fn least_per_block(self) -> usize {
        SECTOR_BYTES / self.item_bytes
    }

    /// The best number for a block, where up to `roomy` of them leave its multiprocessor room for a second block.
    /// They should span a cache line, and gain little past two.
    pub fn best_per_block(self, roomy: usize) -> usize {
        let line = CACHE_LINE_BYTES / self.item_bytes;
        self.narrowed(if self.is_ragged { 2 * line } else { roomy.clamp(line, 2 * line) })
    }

    /// `wanted`, or fewer where the launch would have too few blocks to keep a card busy.
    pub fn narrowed(self, wanted: usize) -> usize {
        wanted.min(self.count / BUSY_BLOCKS).max(self.least_per_block())
    }
}
