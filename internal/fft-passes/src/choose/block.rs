//! Chooses the block of a pass: fft-codegen's plan for a line, and the lines that share a block.

use std::cmp::Reverse;
use std::ops::RangeInclusive;

use fft_codegen::{BlockPlan, ConfigBuilder, Variation};
use fft_target::hardware::{CACHE_LINE_BYTES, SECTOR_BYTES};
use fft_target::heuristics::Columns;
use fft_target::{Dir, Precision};

use super::draft::Draft;
use super::machine::Machine;
use crate::error::Limit;

/// The threads of a block that are worth a tuner's time, where the lines run along memory.
const LIKELY_THREADS: RangeInclusive<usize> = 64..=512;
/// The best-ranked radices that are worth a tuner's time.
const RANKS: usize = 3;
/// With fewer bytes of values, a thread of a block of columns has too few loads under way.
const LEAST_THREAD_BYTES: usize = 64;
/// A thread of a block of columns gains nothing from more values than these.
const AMPLE_THREAD_POINTS: usize = 16;
/// With more bytes of `f64` values in a block of columns, too few blocks share a multiprocessor to hide their arithmetic.
const HEAVY_BLOCK_BYTES: usize = 60 << 10;

/// What a pass asks of its block.
pub(super) struct Need {
    pub len: usize,
    pub dir: Dir,
    pub real: bool,
    /// Whether half of its items lie at the places of their conjugates, as in a long real row.
    pub is_mirrored: bool,
    /// The pass's lines, if they are columns where it loads or where it stores.
    pub columns: Option<Columns>,
}

/// What decides a line's radices. A power of two's follow from its `ept`, and another size's `ept` from its radices.
#[derive(Clone, Copy, Default)]
struct Radices {
    ept: Option<usize>,
    rank: usize,
}

/// A block, and the options that gave it.
struct Chosen {
    config: ConfigBuilder,
    block: BlockPlan,
}

pub(super) fn choose(draft: &mut Draft, need: &Need) -> Result<BlockPlan, Limit> {
    let machine = draft.machine;
    let len = need.len;
    let plain = ConfigBuilder::new(len, need.dir, machine.precision).real(need.real);
    let fits_a_thread = len <= if machine.precision == Precision::F64 { 16 } else { 32 };
    let counts = match need.columns {
        Some(_) if fits_a_thread => return machine.along(plain.in_one_thread()).ok_or(Limit::Line(len)),
        Some(columns) => column_counts(machine, need, plain, columns),
        None => vec![1],
    };
    let columns = draft.decide_for_pass(len, "columns a block", counts, usize::to_string);
    // Other radices cost less than fewer columns.
    let ranked = (0..RANKS).map(|rank| Radices { ept: None, rank });
    let most_values = Radices { ept: Some(32 << u32::from(need.real)), rank: 0 };
    let radices = [decide_radices(draft, need, plain, columns), most_values].into_iter().chain(ranked);

    let attempt = |columns: usize, Radices { ept, rank }: Radices| {
        let config = plain.ept(ept).variation(Variation { rank, unpadded: false });
        let config = if columns > 1 { config.ffts_per_block(columns) } else { config };
        let block = if columns > 1 { machine.across(config) } else { machine.along(config) }?;
        Some(Chosen { config, block })
    };
    let mut narrower = std::iter::successors(Some(columns), |&columns| (columns > 1).then_some(columns / 2));
    let chosen = narrower.find_map(|columns| radices.clone().find_map(|radices| attempt(columns, radices)));
    let chosen = decide_lines(draft, chosen.ok_or(Limit::Line(len))?);
    Ok(decide_padding(draft, chosen))
}

/// The columns a block that are worth trying, best first.
fn column_counts(machine: &Machine, need: &Need, plain: ConfigBuilder, columns: Columns) -> Vec<usize> {
    let room = machine.block_points() / machine.footprint(need.len, need.real);
    let most = 1 << room.min(columns.count.next_power_of_two()).max(1).ilog2();
    let widest: usize = 1 << columns.best_per_block(room / 2).min(most).ilog2();
    let costs_a_stage = |count: usize| {
        machine.across(plain.ffts_per_block(count)).is_none_or(|block| takes_more_stages(machine, plain, &block))
    };
    let half = widest / 2;
    let saves_a_stage = half * columns.item_bytes >= CACHE_LINE_BYTES && costs_a_stage(widest) && !costs_a_stage(half);
    // Odd radices in `f64` compute for so long that more blocks on a multiprocessor are worth half a cache line.
    let is_heavy = machine.precision == Precision::F64
        && !(need.real || need.is_mirrored)
        && !need.len.is_power_of_two()
        && widest * machine.footprint(need.len, false) * machine.precision.complex_bytes() > HEAVY_BLOCK_BYTES
        && widest * columns.item_bytes >= CACHE_LINE_BYTES;
    let best = if saves_a_stage || is_heavy { half } else { widest };
    let fills_a_sector = |&count: &usize| count * columns.item_bytes >= SECTOR_BYTES;
    let others = [best / 2, best * 2].into_iter().filter(fills_a_sector).filter(|&count| count <= most);
    [best].into_iter().chain(others).collect()
}

/// Whether a block's lines have more radix stages than a line alone would.
fn takes_more_stages(machine: &Machine, plain: ConfigBuilder, block: &BlockPlan) -> bool {
    machine.along(plain).is_some_and(|alone| block.first().radices().len() > alone.first().radices().len())
}

/// A block of columns has many threads for each that a line has, so it may prefer other radices than a line alone would.
fn decide_radices(draft: &mut Draft, &Need { len, real, .. }: &Need, plain: ConfigBuilder, columns: usize) -> Radices {
    let machine = draft.machine;
    if !len.is_power_of_two() {
        let mut ranks = Vec::from_iter(0..RANKS);
        let first = if columns > 1 { rank_for_columns(machine, plain, columns) } else { 0 };
        ranks[..=first].rotate_right(1);
        return Radices { ept: None, rank: draft.decide_for_pass(len, "rank of radices", ranks, usize::to_string) };
    }
    let others = [32, 16, 8].into_iter().filter(|&ept| len >= 8 * ept);
    let mut epts = Vec::from_iter([None].into_iter().chain(others.map(|ept| Some(ept << u32::from(real)))));
    // These save an exchange, whose barriers are the whole block's.
    let first = match (len, machine.precision) {
        _ if columns == 1 || real => 0,
        (128, _) | (512, Precision::F32) => 1,
        // With 16 values, and not the default 8, a thread has more loads under way.
        (512, Precision::F64) => 2,
        _ => 0,
    };
    epts[..=first].rotate_right(1);
    let name = |ept: &Option<usize>| ept.map_or("the default".into(), |ept| ept.to_string());
    Radices { ept: draft.decide_for_pass(len, "ept", epts, name), rank: 0 }
}

fn rank_for_columns(machine: &Machine, plain: ConfigBuilder, columns: usize) -> usize {
    let block = |rank| machine.across(plain.variation(Variation { rank, unpadded: false }).ffts_per_block(columns));
    // A second block on a multiprocessor is worth other radices, but not another exchange.
    let has_company =
        |block: BlockPlan| machine.resident_blocks(&block) > 1 && !takes_more_stages(machine, plain, &block);
    let usual = (0..RANKS).find(|&rank| block(rank).is_some_and(has_company)).unwrap_or(0);
    let points = |rank| block(rank).map(|block| block.first().thread_points().min(AMPLE_THREAD_POINTS));
    match points(usual) {
        Some(few) if few * machine.precision.complex_bytes() < LEAST_THREAD_BYTES => {
            (0..RANKS).min_by_key(|&rank| Reverse(points(rank))).unwrap_or(usual)
        }
        _ => usual,
    }
}

/// Lines along memory may come half or twice as many to a block.
fn decide_lines(draft: &mut Draft, chosen: Chosen) -> Chosen {
    let plan = chosen.block.first();
    if chosen.block.transforms[0].is_across || plan.cluster.blocks > 1 {
        return chosen;
    }
    let usual = plan.ffts_per_block;
    let others =
        [usual / 2, usual * 2].into_iter().filter(|lines| LIKELY_THREADS.contains(&(lines * plan.row_threads)));
    let counts = [usual].into_iter().chain(others).collect();
    let lines = draft.decide_for_pass(plan.config.size, "lines a block", counts, usize::to_string);
    let config = chosen.config.ffts_per_block(lines);
    let other = (lines != usual).then(|| draft.machine.along(config)).flatten();
    other.map_or(chosen, |block| Chosen { config, block })
}

/// Without padding, more blocks may fit a multiprocessor. A power of two along memory would lose far more to bank
/// conflicts.
fn decide_padding(draft: &mut Draft, Chosen { config, block }: Chosen) -> BlockPlan {
    let plan = block.first();
    let is_across = block.transforms[0].is_across;
    let may_gain = plan.row_threads > 1 && (is_across || !plan.fft_length.is_power_of_two());
    if !may_gain || draft.decide_whether(plan.config.size, "padded exchanges", true) {
        return block;
    }
    let config = config.variation(Variation { unpadded: true, ..plan.config.variation });
    if is_across { draft.machine.across(config) } else { draft.machine.along(config) }.unwrap_or(block)
}
