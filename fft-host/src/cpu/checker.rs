//! The checking mode: finds races in shared memory, reads of it that nothing wrote, and accesses past its end.
//!
//! Two uses of a byte by different threads, one a write, race unless a barrier that both wait at lies between.

use std::ops::Range;

use fft_device::target::{Access, CallSite};

use super::WARP_THREADS;

pub(super) struct Checker {
    /// The history of each cell. Cells start as large as the commonest access, and split when a smaller one comes.
    cells: Vec<History>,
    cell_bytes: usize,
    bytes: usize,
    /// Barriers passed: of any scope by each warp, and of the whole block.
    barriers: Vec<u64>,
    block_barriers: u64,
    /// Why an access was last refused.
    pub fault: String,
}

#[derive(Clone, Copy)]
struct Use {
    thread: usize,
    access: Access,
    barriers: u64,
    block_barriers: u64,
    site: CallSite,
}

/// If any earlier use of a cell races with a new one, one of these does.
#[derive(Clone, Copy, Default)]
struct History {
    write: Option<Use>,
    read: Option<Use>,
    read_by_other_thread: Option<Use>,
    read_by_other_warp: Option<Use>,
}

impl Checker {
    pub fn new(bytes: usize, threads: usize) -> Self {
        let (cell_bytes, barriers) = (8, vec![0; threads.div_ceil(WARP_THREADS)]);
        let cells = vec![History::default(); bytes.div_ceil(cell_bytes)];
        Self { cells, cell_bytes, bytes, barriers, block_barriers: 0, fault: String::new() }
    }

    pub fn start_block(&mut self) {
        self.cells.fill(History::default());
    }

    pub fn pass_warp_barrier(&mut self, warp: usize) {
        self.barriers[warp] += 1;
    }

    pub fn pass_block_barrier(&mut self) {
        self.barriers.iter_mut().for_each(|passed| *passed += 1);
        self.block_barriers += 1;
    }

    /// Records an access, or refuses it and sets `fault`.
    pub fn allows(&mut self, thread: usize, access: Access, range: Range<usize>, site: CallSite) -> bool {
        while !(range.start | range.end).is_multiple_of(self.cell_bytes) {
            self.cells = self.cells.iter().flat_map(|&cell| [cell; 2]).collect();
            self.cell_bytes /= 2;
        }
        let new = Use {
            thread,
            access,
            barriers: self.barriers[thread / WARP_THREADS],
            block_barriers: self.block_barriers,
            site,
        };
        let outcome = if range.end > self.bytes {
            Err(format!("the block has {} bytes", self.bytes))
        } else {
            self.cells[range.start / self.cell_bytes..range.end / self.cell_bytes]
                .iter_mut()
                .try_for_each(|cell| cell.record(new))
        };
        outcome
            .map_err(|cause| self.fault = format!("{new} bytes {range:?} of shared memory at {site}, but {cause}"))
            .is_ok()
    }
}

impl History {
    fn record(&mut self, new: Use) -> Result<(), String> {
        let earlier = [self.write, self.read, self.read_by_other_thread, self.read_by_other_warp];
        if let Some(rival) = earlier.into_iter().flatten().find(|old| old.races(new)) {
            return Err(format!("that is a race: {rival} them at {}, with no barrier between", rival.site));
        }
        if new.access == Access::Write {
            *self = Self { write: Some(new), ..Self::default() };
            return Ok(());
        }
        if self.write.is_none() {
            return Err("nothing has written them".into());
        }
        if let Some(last) = self.read.replace(new).filter(|last| last.thread != new.thread) {
            self.read_by_other_thread = Some(last);
            if !last.shares_warp(new) {
                self.read_by_other_warp = Some(last);
            }
        }
        Ok(())
    }
}

impl Use {
    fn shares_warp(self, other: Self) -> bool {
        self.thread / WARP_THREADS == other.thread / WARP_THREADS
    }

    fn races(self, later: Self) -> bool {
        let unordered = match self.shares_warp(later) {
            true => self.barriers == later.barriers,
            false => self.block_barriers == later.block_barriers,
        };
        self.thread != later.thread && [self.access, later.access].contains(&Access::Write) && unordered
    }
}

impl std::fmt::Display for Use {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "thread {} {}", self.thread, if self.access == Access::Write { "writes" } else { "reads" })
    }
}
