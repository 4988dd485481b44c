//! What a card's blocks can hold in one precision.

use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;

use fft_codegen::{BlockPlan, ConfigBuilder, Plan, Sharing, is_direct};
use fft_target::hardware::{MAX_RESIDENT_BLOCKS, RESERVED_SHARED_BYTES, SECTOR_BYTES, resident_blocks};
use fft_target::heuristics::SPARE_REGISTERS;
use fft_target::{Dir, Hardware, Precision};

/// Where there are few tiles, one launch is faster than two for tiles of up to so many bytes.
pub(super) const BRIEF_TILE_BYTES: usize = 256 << 10;

pub(super) struct Machine {
    pub hardware: Hardware,
    pub precision: Precision,
    plans: RefCell<HashMap<ConfigBuilder, Option<Plan>>>,
    sharings: RefCell<HashMap<ConfigBuilder, Rc<[Sharing]>>>,
    pub splits: RefCell<HashMap<SplitRequest, Vec<Split>>>,
}

/// A length that is to be split into passes, and how its lines lie in memory.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct SplitRequest {
    pub len: usize,
    /// Whether the first pass is real.
    pub real: bool,
    /// Whether neighbouring lines are nearer than a line's items.
    pub columns: bool,
    /// `Both` is for a convolution, whose last digit runs along memory. A transform's last digit is columns at both ends.
    pub dir: Dir,
}

/// One way to split a length.
#[derive(Clone)]
pub(super) struct Split {
    /// The size of each pass's transform.
    pub sizes: Vec<usize>,
    /// The model's time for all passes, over that of a copy.
    pub time: f64,
}

impl Machine {
    pub fn new(hardware: Hardware, precision: Precision) -> Self {
        Self {
            hardware,
            precision,
            plans: RefCell::default(),
            sharings: RefCell::default(),
            splits: RefCell::default(),
        }
    }

    /// The complex points that a block holds in its registers and its shared memory.
    pub fn block_points(&self) -> usize {
        (self.hardware.shared_bytes * 7 / 8).min(152 << 10) / self.precision.complex_bytes()
    }

    /// Whether so many tiles or rows would leave the card partly idle, even with a whole cluster for each.
    pub fn has_few(&self, count: usize) -> bool {
        self.hardware.has_clusters() && count <= 8
    }

    /// The complex points that a line of this length takes while it is transformed.
    pub fn footprint(&self, len: usize, real: bool) -> usize {
        let points = if real && len.is_multiple_of(2) { len / 2 } else { len };
        if is_direct(points, self.precision) { points } else { points * 9 / 4 }
    }

    /// Room for a real signal's bins. A long row of them is padded, so that its columns start at whole sectors.
    pub fn padded_bins(&self, size: usize) -> usize {
        (size / 2 + 1).next_multiple_of(if size < 64 { 1 } else { SECTOR_BYTES / self.precision.complex_bytes() })
    }

    /// Whether a block holds one line. Near the limit of shared memory, only its plan can tell.
    pub fn has_block(&self, len: usize, real: bool) -> bool {
        self.footprint(len, real) * self.precision.complex_bytes() <= self.hardware.shared_bytes / 2
            || self.along(ConfigBuilder::new(len, Dir::Both, self.precision).real(real)).is_some()
    }

    /// The block in which each line has neighbouring threads, if the card runs it.
    pub fn along(&self, config: ConfigBuilder) -> Option<BlockPlan> {
        self.plan(config).map(BlockPlan::along).filter(|block| self.runs(block))
    }

    /// The block in which neighbouring threads have neighbouring lines, if the card runs it.
    pub fn across(&self, config: ConfigBuilder) -> Option<BlockPlan> {
        let plan = self.plan(config).filter(|plan| plan.spare_registers() >= SPARE_REGISTERS)?;
        BlockPlan::across(plan).filter(|block| self.runs(block))
    }

    /// How many such blocks a multiprocessor holds.
    pub fn resident_blocks(&self, block: &BlockPlan) -> usize {
        let data_registers = block.heaviest().storage() * self.precision.complex_bytes() / 4;
        self.resident(
            block.threads,
            block.max_registers.unwrap_or(data_registers + SPARE_REGISTERS),
            block.shared_bytes,
        )
    }

    /// The same for blocks of so many threads, which each have these registers.
    pub fn resident(&self, threads: usize, registers: usize, shared_bytes: usize) -> usize {
        let by_memory = self.hardware.shared_bytes / (shared_bytes + RESERVED_SHARED_BYTES);
        resident_blocks(threads, registers).min(by_memory).clamp(1, MAX_RESIDENT_BLOCKS)
    }

    pub fn sharings(&self, config: ConfigBuilder) -> Rc<[Sharing]> {
        self.sharings.borrow_mut().entry(config).or_insert_with(|| config.sharings().into()).clone()
    }

    fn plan(&self, config: ConfigBuilder) -> Option<Plan> {
        self.plans.borrow_mut().entry(config).or_insert_with(|| config.plan()).clone()
    }

    fn runs(&self, block: &BlockPlan) -> bool {
        block.first().value_parts == 1
            && (self.hardware.has_clusters() || block.cluster_blocks == 1)
            && block.shared_bytes <= self.hardware.shared_bytes
    }
}
