//! Chooses the block of a pass: fft-codegen's plan for a line, and the lines that share a block.

use fft_codegen::{Plan, Precision, Setting};

use crate::planner::Planner;

/// Registers for addresses, twiddles and temporaries, below which a thread spills.
const SPARE_REGISTERS: usize = 24;
/// A small launch takes narrow blocks, until it has this many.
const BUSY_BLOCKS: usize = 128;
pub(crate) const SECTOR_BYTES: usize = 32;

#[derive(Clone)]
pub(crate) struct Block {
    /// As in the attribute.
    pub options: String,
    pub plan: Plan,
    pub rows: usize,
    /// Cells between the rows' shares of shared memory.
    pub pitch: usize,
    pub max_registers: Option<usize>,
    /// Whether neighbouring threads have neighbouring rows, on either side.
    pub across: bool,
}

/// What a pass asks of its block.
pub(crate) struct Need {
    /// The options `ty` and `dir`.
    pub kind: &'static str,
    pub real: bool,
    pub len: usize,
    pub rows: usize,
    /// For a pass on columns, the bytes of an item there.
    pub column_item: Option<usize>,
    /// Whether it writes columns that do not start at whole sectors.
    pub ragged: bool,
}

impl Planner<'_> {
    pub fn block(&mut self, need: &Need) -> Result<Block, String> {
        let Need { kind, len, .. } = *need;
        let options = format!("size = {len}, {kind}, precision = {}", self.precision);
        let in_thread = len <= if self.precision == Precision::F64 { 16 } else { 32 };
        let ways: Vec<Option<usize>> = match need.column_item {
            Some(_) if in_thread => return self.along(format!("{options}, exec = thread")).ok_or(options),
            Some(item) => self.row_counts(need, item),
            None => vec![None],
        };
        let rows = self.decide(ways.clone(), |rows| format!("{} columns of {len} a block", rows.unwrap_or(1)));
        // The planner's own `ept` is the best for a size that is no power of two.
        let others = [32, 16, 8].into_iter().filter(|&ept| len.is_power_of_two() && len >= 8 * ept);
        let epts = [None].into_iter().chain(others.map(|ept| Some(ept << u32::from(need.real)))).collect();
        let ept = self
            .decide(epts, |ept| ept.map_or(format!("the usual ept for {len}"), |ept| format!("ept {ept} for {len}")));

        let attempt = |rows: Option<usize>, ept: Option<usize>| {
            let options = ept.map_or(options.clone(), |ept| format!("{options}, ept = {ept}"));
            rows.map_or_else(
                || self.along(options.clone()),
                |rows| self.across(format!("{options}, ffts_per_block = {rows}")),
            )
        };
        let narrower = std::iter::successors(rows, |rows| (rows > &2).then_some(rows / 2)).map(Some).chain([None]);
        let most_ept = Some(32 << u32::from(need.real));
        let mut attempts = narrower.flat_map(|rows| [(rows, ept), (rows, most_ept), (rows, None)]);
        attempts.find_map(|(rows, ept)| attempt(rows, ept)).ok_or_else(|| format!("no block holds a line of {len}"))
    }

    /// Whether a block holds one line. Near the limit of shared memory, only its plan can tell.
    pub fn has_block(&self, len: usize, real: bool) -> bool {
        let ty = if real { "r2c" } else { "c2c" };
        self.footprint(len, real) * self.precision.complex_bytes() <= self.target.shared_bytes / 2
            || self.along(format!("size = {len}, ty = {ty}, dir = both, precision = {}", self.precision)).is_some()
    }

    /// The rows a block that are worth trying, best first. They should span a cache line, and gain little past two.
    fn row_counts(&self, need: &Need, item: usize) -> Vec<Option<usize>> {
        let (footprint, line) = (self.footprint(need.len, need.real), 128 / item);
        let most = 1 << (self.block_points() / footprint).min(need.rows.next_power_of_two()).max(1).ilog2();
        let wanted = if need.ragged { 2 * line } else { (self.block_points() / 2 / footprint).clamp(line, 2 * line) };
        let wanted: usize = 1 << wanted.min(need.rows / BUSY_BLOCKS).max(SECTOR_BYTES / item).min(most).ilog2();
        let others = [wanted / 2, wanted * 2].into_iter().filter(|&rows| rows * item >= SECTOR_BYTES && rows <= most);
        [wanted].into_iter().chain(others).map(|rows| (rows > 1).then_some(rows)).collect()
    }

    pub fn along(&self, options: String) -> Option<Block> {
        let plan = Plan::if_possible(&Setting::list(&options))?;
        let (rows, pitch, max_registers) = (plan.ffts_per_block, plan.shared_pitch, plan.max_registers());
        self.fitting(Block { options, plan, rows, pitch, max_registers, across: false })
    }

    pub fn across(&self, options: String) -> Option<Block> {
        let plan =
            Plan::if_possible(&Setting::list(&options)).filter(|plan| plan.spare_registers() >= SPARE_REGISTERS)?;
        let block = *plan.across().first()?;
        let (rows, pitch, max_registers) = (block.rows, block.pitch / plan.cell_bytes(), block.max_registers);
        self.fitting(Block { options, plan, rows, pitch, max_registers, across: true })
    }

    fn fitting(&self, block: Block) -> Option<Block> {
        let whole = block.plan.value_parts == 1 && (self.target.clusters || block.plan.cluster.blocks == 1);
        (whole && block.shared_bytes() <= self.target.shared_bytes).then_some(block)
    }
}

impl Block {
    pub fn shared_bytes(&self) -> usize {
        self.rows * self.pitch * self.plan.cell_bytes()
    }
}
