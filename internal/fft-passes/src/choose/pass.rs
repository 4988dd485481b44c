//! Adds a pass of one phase: each line along an axis is loaded, transformed within a block, and stored.

use fft_codegen::{BlockPlan, Plan};
use fft_target::Dir;
use fft_target::hardware::{CACHE_LINE_BYTES, MAX_GRID, SECTOR_BYTES};
use fft_target::heuristics::{Columns, LARGE_BLOCK_BYTES, MANY_BLOCKS};

use super::block::{self, Need};
use super::draft::{Draft, Sweep};
use crate::describe::ends::Ends;
use crate::error::{Limit, Result};
use crate::ir::kernel::Hints;
use crate::schedule::launches::Slabs;
use crate::schedule::port::{Combine, Map, Step};
use crate::schedule::{Counted, Lines, Pass, Phase, Route, staged_pitch};

pub(super) fn add(draft: &mut Draft, sweep: Sweep) -> Result<()> {
    let on_columns = sweep.on_columns();
    let dir = sweep.dir();
    let Sweep { lines, operation, ports, is_setup } = sweep;
    let leading = if on_columns.input && !on_columns.output { &ports.input } else { &ports.output };
    let (mut order, mut columns) =
        number_lines(&lines, &leading.distances, draft.machine.precision.real_bytes(), on_columns);
    if draft.schedule.capacity.is_some() {
        // A smaller batch must have the first lines.
        order.sort_by_key(|counted| counted.axis == 0);
    }
    if let Some(columns) = &mut columns {
        // In place, the cache already has the sectors that it writes parts of.
        let [from, to] =
            [&ports.input, &ports.output].map(|port| port.array().map(|array| (array.buffer, array.start)));
        columns.is_ragged &= from != to;
    }
    let mirrors = |step: &Step| {
        matches!(
            step,
            Step::LowerHalf { .. } | Step::Map(Map::Mirrored { .. }) | Step::Combine { how: Combine::Mirror, .. }
        )
    };
    let is_mirrored = ports.input.steps.iter().chain(&ports.output.steps).any(mirrors);
    let block = block::choose(draft, &Need { len: lines.len(), dir, real: lines.real, is_mirrored, columns })?;
    let block_lines = block.first().ffts_per_block;
    if let [nearest, next, ..] = &mut order[..]
        && leading.distances[next.axis] > leading.distances[lines.axis]
        && block.transforms[0].is_across
        && 7 * nearest.count.next_multiple_of(block_lines) <= 8 * nearest.count
    {
        // A few more idle lines end each array at a whole block, so that a slab can end there too.
        nearest.count = nearest.count.next_multiple_of(block_lines);
    }
    let numbered: usize = order.iter().map(|counted| counted.count).product();
    let blocks = check_blocks(numbered.div_ceil(block_lines) * block.cluster_blocks)?;

    let is_staged = on_columns != Ends::both(true) && decide_staging(draft, &block);
    let routes = on_columns.map(|on_columns| match on_columns {
        true if block.transforms[0].is_across => Route::Across,
        false if is_staged => Route::Staged,
        _ => Route::Along,
    });
    let prefetch_distance = decide_prefetch(draft, &block, numbered, on_columns.input);
    let staged_bytes = if is_staged { staged_bytes(block.first()) } else { 0 };
    let block = block.with_room_for(staged_bytes);
    let hints = Hints {
        whole_lines: on_columns.input
            && columns.is_some_and(|columns| block_lines * columns.item_bytes < CACHE_LINE_BYTES),
        uncached_stores: dir == Dir::Both && !on_columns.output && block.shared_bytes >= LARGE_BLOCK_BYTES,
    };
    // Clusters gained nothing in the passes of a long axis, or where only the arrays' starts are ragged.
    let has_digits = ports.output.steps.iter().any(|step| matches!(step, Step::Digits { .. } | Step::LowerHalf { .. }));
    let line_bytes = ports.output.distances[lines.axis] * draft.machine.precision.real_bytes();
    let shares_sectors = columns.is_some_and(|columns| columns.is_ragged)
        && !line_bytes.is_multiple_of(SECTOR_BYTES)
        && !has_digits
        && block.cluster_blocks == 1;
    let neighbours =
        if shares_sectors { draft.machine.hardware.blocks_that_share_sectors(block.shared_bytes) } else { 1 };
    // What the pass before wrote last is still in the card's cache.
    let slabs = Slabs::whole(blocks, !is_setup && draft.schedule.run().count() % 2 == 1);
    let phases = vec![Phase { lines, order, tile_axes: 0, operation, ports, routes }];
    draft.schedule.passes.push(Pass {
        block,
        blocks,
        phases,
        slabs,
        prefetch_distance,
        is_setup,
        hints,
        neighbours,
        discards: None,
    });
    Ok(())
}

/// The axes that the lines are numbered through, and the columns that they are at either end.
fn number_lines(
    lines: &Lines,
    distances: &[usize],
    real_bytes: usize,
    on_columns: Ends<bool>,
) -> (Vec<Counted>, Option<Columns>) {
    let others = lines.others(distances);
    let mut order = Vec::from_iter(others.iter().map(|&axis| Counted { axis, count: lines.shape[axis] }));
    if on_columns == Ends::both(false) {
        return (order, None);
    }
    let item_bytes = (distances[others[0]] * real_bytes).min(SECTOR_BYTES);
    let steps_by_sectors = |&axis: &usize| (distances[axis] * real_bytes).is_multiple_of(SECTOR_BYTES);
    let is_aligned = others[1..].iter().chain([&lines.axis]).all(steps_by_sectors);
    if is_aligned && order[0].count >= 32 {
        // A few idle lines keep each block's start at a whole sector.
        order[0].count = order[0].count.next_multiple_of(SECTOR_BYTES / item_bytes);
    }
    let count = order.iter().map(|counted| counted.count).product();
    (order, Some(Columns { count, item_bytes, is_ragged: on_columns.output && !is_aligned }))
}

/// Short lines that run along memory have few threads, which would each touch another sector.
fn decide_staging(draft: &mut Draft, block: &BlockPlan) -> bool {
    let plan = block.first();
    let span = span(plan);
    let fits = plan.config.size <= block.threads && staged_bytes(plan) <= draft.machine.hardware.shared_bytes;
    // A line whose threads span a cache line gains nothing.
    let may_gain = span < CACHE_LINE_BYTES && plan.thread_points() > 1;
    fits && may_gain && draft.decide_whether(plan.config.size, "staged lines", span < SECTOR_BYTES)
}

/// The bytes that a line's threads load together.
pub(super) fn span(plan: &Plan) -> usize {
    let precision = plan.config.precision;
    plan.row_threads * if plan.one_sided { precision.real_bytes() } else { precision.complex_bytes() }
}

/// The shared memory that holds all of a block's signals, or all of its spectra.
pub(super) fn staged_bytes(plan: &Plan) -> usize {
    plan.ffts_per_block * staged_pitch(plan.spectrum_len()) * plan.config.precision.complex_bytes()
}

/// How far ahead of its own lines a block prefetches, if it does. Small blocks on rows keep memory busy without.
pub(super) fn decide_prefetch(draft: &mut Draft, block: &BlockPlan, lines: usize, on_columns: bool) -> Option<usize> {
    let plan = block.first();
    let bytes = lines * plan.points() * plan.config.precision.complex_bytes();
    let distance = draft.machine.hardware.prefetch_distance().filter(|&distance| bytes > 2 * distance)?;
    let usual = on_columns || block.shared_bytes >= LARGE_BLOCK_BYTES;
    (!draft.is_setting_up && draft.decide_whether(plan.config.size, "prefetches", usual)).then_some(distance)
}

pub(super) fn check_blocks(blocks: usize) -> Result<usize> {
    if blocks > MAX_GRID[0] { Err(Limit::Blocks(blocks).into()) } else { Ok(blocks) }
}

/// Gives whole clusters to the passes that are one launch each, and none to the others, whose slabs are small.
pub(super) fn settle_neighbours(passes: &mut [Pass]) {
    for group in passes.chunk_by_mut(|_, later| later.slabs.follows()) {
        let is_one_launch = group.len() == 1;
        for pass in group {
            let blocks = pass.blocks.next_multiple_of(pass.neighbours);
            if is_one_launch && (MANY_BLOCKS..=MAX_GRID[0]).contains(&blocks) {
                pass.blocks = blocks;
                pass.slabs.blocks = blocks;
            } else {
                pass.neighbours = 1;
            }
        }
    }
}
