//! A [`Plan`]: radices, exchanges and resources as plain data.

use crate::config::Config;
use crate::diagnosis::Error;
use crate::digits::Pass;
use crate::hardware::{REGISTERS_PER_BLOCK, TRANSACTION_BYTES, WARP_THREADS};
use crate::layout::Exchanges;
use crate::options::{Dir, Layout, Setting};
use crate::{defaults, fit};

/// Which threads a barrier waits for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scope {
    /// One warp, which is enough where no row crosses a warp's edge.
    Warp,
    /// The whole block.
    Block,
}

/// How a description runs, with every choice made.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Plan {
    /// What was asked for.
    pub config: Config,
    /// Elements of a row that a thread holds; real samples for real types.
    pub ept: usize,
    /// Threads that share a row.
    pub row_threads: usize,
    /// Rows a block handles.
    pub ffts_per_block: usize,
    /// Whether pairs of real samples form a complex FFT of half the length.
    pub folded: bool,
    /// How many parts of a complex value cross shared memory in turn: 1, or 2 or 4 where a whole row would not fit.
    pub value_parts: usize,
    /// Cells of shared memory that a row takes, padding included. A cell holds one part of a value.
    pub shared_pitch: usize,
    pub(crate) passes: Vec<Pass>,
    pub(crate) exchanges: Exchanges,
}

impl Plan {
    /// Plans a description, or reports its mistakes.
    pub fn new(settings: &[Setting]) -> Result<Self, Vec<Error>> {
        let attempt = |settings: &[Setting]| fit::plan(&Config::new(settings)?, settings).map_err(|error| vec![error]);
        attempt(settings).map_err(|mut errors| {
            if let [only] = &mut errors[..] {
                only.verify_fixes(settings, |fixed| attempt(fixed).err().unwrap_or_default());
            }
            errors
        })
    }

    /// A block of one row, which may not fit a card.
    pub(crate) fn one_row(config: &Config, ept: usize, folded: bool, value_parts: usize) -> Self {
        let row_threads = config.size / ept;
        let points = if folded { config.size / 2 } else { config.size };
        let cell_bytes = config.precision.complex_bytes() / value_parts;
        let bank_bits = (TRANSACTION_BYTES / cell_bytes).min(WARP_THREADS).min(row_threads).ilog2();
        let passes = Pass::sequence(points, points / row_threads, bank_bits);
        let exchanges = Exchanges::new(&passes, bank_bits);
        let (config, shared_pitch) = (config.clone(), exchanges.extent());
        Self { config, ept, row_threads, ffts_per_block: 1, folded, value_parts, shared_pitch, passes, exchanges }
    }

    pub(crate) fn with_rows(self, ffts_per_block: usize) -> Self {
        let shared_pitch = if ffts_per_block == 1 { self.exchanges.extent() } else { self.exchanges.pitch() };
        Self { ffts_per_block, shared_pitch, ..self }
    }

    /// Bytes of shared memory that each of several rows takes.
    pub(crate) fn row_bytes(&self) -> usize {
        self.exchanges.pitch() * self.cell_bytes()
    }

    /// Bytes in a cell of shared memory.
    pub fn cell_bytes(&self) -> usize {
        self.config.precision.complex_bytes() / self.value_parts
    }

    /// The rows a block that the planner prefers at this `ept`.
    pub fn suggested_ffts_per_block(&self) -> usize {
        defaults::ffts_per_block(self.row_threads)
    }

    /// The 32-bit registers that a thread's share of a row takes.
    pub(crate) fn data_registers(&self) -> usize {
        self.thread_points() * self.config.precision.complex_bytes() / 4
    }

    /// The radix of each stage, in order.
    pub fn radices(&self) -> Vec<usize> {
        self.passes.iter().map(Pass::radix).collect()
    }

    /// The length of the complex FFT that does the work.
    pub fn points(&self) -> usize {
        if self.folded { self.config.size / 2 } else { self.config.size }
    }

    /// Complex values that a thread holds during that FFT.
    pub fn thread_points(&self) -> usize {
        self.points() / self.row_threads
    }

    /// Bins in the spectrum, as it is stored.
    pub fn spectrum_len(&self) -> usize {
        match (self.config.is_real(), self.config.layout) {
            (true, Layout::Natural) => self.config.size / 2 + 1,
            (true, Layout::Packed) => self.config.size / 2,
            _ => self.config.size,
        }
    }

    /// Slots that a thread needs for its share of the spectrum.
    pub fn spectrum_slots(&self) -> usize {
        self.spectrum_len().div_ceil(self.row_threads)
    }

    /// Threads in a block.
    pub fn block_threads(&self) -> usize {
        self.config.block_dim.unwrap_or(self.row_threads * self.ffts_per_block)
    }

    /// Bytes of shared memory that a block needs.
    pub fn shared_bytes(&self) -> usize {
        self.shared_pitch * self.ffts_per_block * self.cell_bytes()
    }

    /// How many blocks ptxas must leave registers for on one multiprocessor.
    pub fn min_resident_blocks(&self) -> usize {
        // Every supported card holds this many threads and blocks; asking for more is an error on the smallest.
        let (most_threads, most_blocks) = (1024, 16);
        let threads = self.block_threads().next_multiple_of(WARP_THREADS);
        let resident_threads = defaults::register_cap(self.data_registers(), threads)
            .map_or(0, |cap| (REGISTERS_PER_BLOCK / cap).min(most_threads));
        (resident_threads / threads).clamp(1, most_blocks)
    }

    /// Which threads the transform's barriers wait for.
    pub fn scope(&self) -> Scope {
        if WARP_THREADS.is_multiple_of(self.row_threads) { Scope::Warp } else { Scope::Block }
    }

    /// Barriers in one call of the inverse transform.
    pub fn inverse_barriers(&self) -> usize {
        let mirrors = usize::from(self.config.is_real() && self.row_threads > 1);
        self.exchanges.barriers(self.value_parts) + 2 * self.value_parts * mirrors
    }

    /// Barriers in one call of the forward transform, which reads no mirror unless it is folded.
    pub fn forward_barriers(&self) -> usize {
        if self.folded { self.inverse_barriers() } else { self.exchanges.barriers(self.value_parts) }
    }

    /// Whether the kernel may call `forward`.
    pub fn has_forward(&self) -> bool {
        self.config.dir != Dir::Inverse
    }

    /// Whether the kernel may call `inverse`.
    pub fn has_inverse(&self) -> bool {
        self.config.dir != Dir::Forward
    }
}
