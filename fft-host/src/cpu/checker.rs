//! The checking mode: finds races in shared memory, reads of it that nothing wrote, and accesses past its end.
//!
//! Two uses of a word by different threads, one a write, race unless a barrier that both wait at lies between.

use std::ops::Range;

use fft_device::target::{Access, CallSite, Scope};

const WORD_BYTES: usize = 4;
const WARP_THREADS: u32 = 32;

pub(super) struct Checker {
    words: Vec<History>,
    bytes: usize,
    /// Barriers passed, of any scope and of the whole block.
    barriers: u64,
    block_barriers: u64,
    /// Why an access was last refused.
    pub fault: String,
}

#[derive(Clone, Copy)]
struct Use {
    thread: u32,
    access: Access,
    barriers: u64,
    block_barriers: u64,
    site: CallSite,
}

/// If any earlier use of a word races with a new one, one of these does.
#[derive(Clone, Copy, Default)]
struct History {
    write: Option<Use>,
    read: Option<Use>,
    read_by_other_thread: Option<Use>,
    read_by_other_warp: Option<Use>,
}

impl Checker {
    pub fn new(bytes: usize) -> Self {
        let words = vec![History::default(); bytes.div_ceil(WORD_BYTES)];
        Self { words, bytes, barriers: 0, block_barriers: 0, fault: String::new() }
    }

    pub fn start_block(&mut self) {
        self.words.fill(History::default());
    }

    pub fn pass_barrier(&mut self, scope: Scope) {
        self.barriers += 1;
        self.block_barriers += u64::from(scope == Scope::Block);
    }

    /// Records an access, or refuses it and sets `fault`.
    pub fn allows(&mut self, thread: u32, access: Access, range: Range<usize>, site: CallSite) -> bool {
        let new = Use { thread, access, barriers: self.barriers, block_barriers: self.block_barriers, site };
        let outcome = if range.end > self.bytes {
            Err(format!("the block has {} bytes", self.bytes))
        } else {
            self.words[range.start / WORD_BYTES..range.end.div_ceil(WORD_BYTES)]
                .iter_mut()
                .try_for_each(|word| word.record(new))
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
