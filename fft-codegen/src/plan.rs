//! A [`Plan`]: radices, exchanges and resources as plain data, and the rules about what fits a block.

use crate::config::{Config, MAX_EPT, MAX_THREADS, UNSUPPORTED, value_site};
use crate::defaults;
use crate::digits::Pass;
use crate::layout::Exchanges;
use crate::options::{Dir, Error, RealMode, Setting};

/// The most shared memory that a block has on any supported card (sm_90 and sm_100).
const MAX_SHARED_BYTES: usize = 227 * 1024;
const REGISTERS_PER_MULTIPROCESSOR: usize = 65536;
const WARP_THREADS: usize = 32;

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
    /// Complex values of shared memory that a row takes, padding included.
    pub shared_pitch: usize,
    pub(crate) passes: Vec<Pass>,
    pub(crate) exchanges: Exchanges,
}

impl Plan {
    /// Plans a description, or reports its mistakes.
    pub fn new(settings: &[Setting]) -> Result<Self, Vec<Error>> {
        let config = Config::new(settings)?;
        Self::fit(config).map_err(|(option, cause)| {
            vec![Error { site: value_site(settings, option), message: format!("{UNSUPPORTED}: {cause}") }]
        })
    }

    /// An error is the option at fault and the cause.
    fn fit(config: Config) -> Result<Self, (&'static str, String)> {
        let size = config.size;
        let ept = match config.ept {
            Some(most) => 1 << most.ilog2(),
            None => {
                let least = if config.real_mode == Some(RealMode::Folded) { 4 } else { 2 };
                let least_for_rows = (size * config.ffts_per_block.unwrap_or(1)).div_ceil(MAX_THREADS);
                defaults::ept(&config).max(least).max(least_for_rows.next_power_of_two()).min(MAX_EPT)
            }
        };
        let ept = ept.min(size);
        let row_threads = size / ept;
        if row_threads > MAX_THREADS {
            let least = size / MAX_THREADS;
            let sum = format!("{size} / {ept} = {row_threads} threads a row, and a block has at most {MAX_THREADS}");
            return Err(("ept", format!("it needs {sum}; use `ept = {least}` or more")));
        }

        // A folded thread holds ept / 2 complex values, and the smallest butterfly takes two.
        let can_fold = config.is_real() && (ept >= 4 || size == 2);
        if config.real_mode == Some(RealMode::Folded) && !can_fold {
            let need = if size == 1 { "an even `size`" } else { "`ept = 4` or more" };
            return Err(("real_mode", format!("`real_mode = folded` needs {need}; `real_mode = normal` does not")));
        }
        let folded = can_fold && config.real_mode != Some(RealMode::Normal);

        let points = if folded { size / 2 } else { size };
        let bank_bits = (128 / config.precision.complex_bytes()).ilog2().min(row_threads.ilog2());
        let passes = Pass::sequence(points, points / row_threads, bank_bits);
        let exchanges = Exchanges::new(&passes, bank_bits);
        let mut plan = Self {
            ept,
            row_threads,
            ffts_per_block: config.ffts_per_block.unwrap_or_else(|| defaults::ffts_per_block(row_threads)),
            folded,
            shared_pitch: exchanges.pitch(),
            passes,
            exchanges,
            config,
        };
        plan.check_block()?;
        if plan.ffts_per_block == 1 {
            plan.shared_pitch = plan.exchanges.extent();
        }
        Ok(plan)
    }

    fn check_block(&self) -> Result<(), (&'static str, String)> {
        let (rows, threads, bytes) = (self.ffts_per_block, self.block_threads(), self.shared_bytes());
        let row_bytes = bytes / rows;
        let sum = if threads > MAX_THREADS {
            format!("{rows} rows × {} = {threads} threads, and a block has at most {MAX_THREADS}", self.row_threads)
        } else if bytes > MAX_SHARED_BYTES {
            format!(
                "{rows} rows × {row_bytes} = {bytes} bytes of shared memory, and no card has over {MAX_SHARED_BYTES}"
            )
        } else {
            return Ok(());
        };
        let most = (MAX_THREADS / self.row_threads).min(MAX_SHARED_BYTES / row_bytes.max(1));
        Err(("ffts_per_block", format!("it needs {sum}; use `ffts_per_block = {most}` or fewer")))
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

    /// Bins in the spectrum.
    pub fn spectrum_len(&self) -> usize {
        if self.config.is_real() { self.config.size / 2 + 1 } else { self.config.size }
    }

    /// Slots that a thread needs for its share of the spectrum.
    pub fn spectrum_slots(&self) -> usize {
        self.spectrum_len().div_ceil(self.row_threads)
    }

    /// Threads in a block.
    pub fn block_threads(&self) -> usize {
        self.row_threads * self.ffts_per_block
    }

    /// Bytes of shared memory that a block needs.
    pub fn shared_bytes(&self) -> usize {
        self.shared_pitch * self.ffts_per_block * self.config.precision.complex_bytes()
    }

    /// How many blocks ptxas must leave registers for on one multiprocessor.
    pub fn min_resident_blocks(&self) -> usize {
        // Every supported card holds this many threads and blocks; asking for more is an error on the smallest.
        let (most_threads, most_blocks) = (1024, 16);
        let threads = self.block_threads().next_multiple_of(WARP_THREADS);
        let data_registers = self.thread_points() * self.config.precision.complex_bytes() / 4;
        let resident_threads = defaults::register_cap(data_registers, threads)
            .map_or(0, |cap| (REGISTERS_PER_MULTIPROCESSOR / cap).min(most_threads));
        (resident_threads / threads).clamp(1, most_blocks)
    }

    /// Which threads the transform's barriers wait for.
    pub fn scope(&self) -> Scope {
        if WARP_THREADS.is_multiple_of(self.row_threads) { Scope::Warp } else { Scope::Block }
    }

    /// Barriers in one call of the inverse transform.
    pub fn inverse_barriers(&self) -> usize {
        let mirrors = usize::from(self.config.is_real() && self.row_threads > 1);
        self.exchanges.barriers() + 2 * mirrors
    }

    /// Barriers in one call of the forward transform, which reads no mirror unless it is folded.
    pub fn forward_barriers(&self) -> usize {
        if self.folded { self.inverse_barriers() } else { self.exchanges.barriers() }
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
