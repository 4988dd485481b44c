//! Gives several sweeps one pass, where a block or a cluster holds a whole tile of their axes.
//!
//! The axes may be an array's, or the digits of one long axis. The array between two sweeps is replaced by shared memory,
//! and their ports keep their steps. So this serves every kind of transform, and convolutions too.

mod chain;
mod layout;
mod team;

use fft_codegen::BlockPlan;
use fft_target::hardware::{CACHE_LINE_BYTES, SECTOR_BYTES};

use super::draft::{Draft, Sweep};
use super::machine::Machine;
use super::pass::{check_blocks, decide_prefetch, span, staged_bytes};
use crate::describe::ends::Ends;
use crate::error::Result;
use crate::ir::kernel::Hints;
use crate::schedule::launches::Slabs;
use crate::schedule::port::{Base, Handover};
use crate::schedule::{Counted, Pass, Phase, Route};
use chain::Chain;
use layout::Meeting;
use team::Team;

/// A convolution of three axes has five.
const MOST_PHASES: usize = 5;
/// The teams that are worth a tuner's time.
const KEPT: usize = 4;
/// With fewer blocks than this, a tile of more than `SMALL_TILE_BYTES` in each leaves most of a card idle for long.
const BUSY_BLOCKS: usize = 64;
const SMALL_TILE_BYTES: usize = 40 << 10;
/// A tile in one block is chosen even if the model finds it so many times slower than separate passes. The model leaves out how
/// much short or ragged lines slow those.
const ONE_BLOCK_ALLOWANCE: f64 = 1.6;
/// A cluster's real tile of two axes, not both powers of two, is chosen even if the model finds it so many times slower than
/// separate passes.
const RAGGED_ALLOWANCE: f64 = 1.15;

/// Adds a pass for the first few sweeps, if that is what is decided, and gives their number.
pub(super) fn add(draft: &mut Draft, sweeps: &[Sweep]) -> Result<Option<usize>> {
    let machine = draft.machine;
    let most = if draft.is_setting_up { 0 } else { sweeps.len().min(MOST_PHASES) };
    for chain in (2..=most).rev().filter_map(|phases| Chain::new(&sweeps[..phases])) {
        let teams = team::ranked(machine, &chain);
        let Some(best) = teams.first() else { continue };
        let blocks = chain.tiles() * best.shape.cluster_blocks;
        let is_small = best.sharings.iter().all(|way| 4 * way.registers * best.threads <= SMALL_TILE_BYTES);
        let is_likely = team::is_brief(machine, &chain)
            || best.time < allowance(&chain, best) * team::time_apart(machine, chain.sweeps)
                && (blocks >= BUSY_BLOCKS || is_small);
        let mut ways = Vec::from_iter((0..teams.len().min(KEPT)).map(Some));
        ways.insert(if is_likely { ways.len() } else { 0 }, None);
        let size = sweeps[0].lines.len();
        let name = |way: &Option<usize>| way.map_or("none".into(), |rank| teams[rank].name());
        let Some(rank) = draft.decide_for_pass(size, &format!("tiles in {} phases", chain.sweeps.len()), ways, name)
        else {
            continue;
        };
        // Only its plans show whether a team's padding fits.
        if let Some(mut pass) = teams[rank..].iter().take(KEPT).find_map(|team| pass(machine, &chain, team)) {
            check_blocks(pass.blocks)?;
            let on_columns = sweeps[0].on_columns().input;
            pass.prefetch_distance = decide_prefetch(draft, &pass.block, pass.phases[0].numbered_lines(), on_columns);
            draft.schedule.passes.push(pass);
            return Ok(Some(chain.sweeps.len()));
        }
    }
    Ok(None)
}

fn allowance(chain: &Chain, team: &Team) -> f64 {
    let lines = || chain.sweeps.iter().map(|sweep| &sweep.lines);
    let is_ragged = lines().any(|lines| lines.real) && !lines().all(|lines| lines.len().is_power_of_two());
    match team.shape.cluster_blocks {
        1 => ONE_BLOCK_ALLOWANCE,
        _ if is_ragged && chain.sweeps.len() == 2 => RAGGED_ALLOWANCE,
        _ => 1.0,
    }
}

fn pass(machine: &Machine, chain: &Chain, team: &Team) -> Option<Pass> {
    let mut blocks = Vec::<BlockPlan>::new();
    let mut phases = Vec::<Phase>::new();
    let mut room = 0;
    for number in 0..chain.sweeps.len() {
        let sweep = &chain.sweeps[number];
        let is_last = number + 1 == chain.sweeps.len();
        let of_memory = sweep.on_columns().map(|on_columns| if on_columns { Route::Across } else { Route::Along });
        let with_input = |input| {
            let routes = Ends { input, output: if is_last { of_memory.output } else { input } };
            Some((line_block(machine, chain, team, number, routes)?, phase(machine, chain, team, number, routes)))
        };
        let (block, phase) = match phases.last_mut() {
            None => with_input(of_memory.input)?,
            Some(writer) => {
                let item = sweep.ports.input.array()?.item;
                let meeting = Meeting {
                    chain,
                    shape: team.shape,
                    reader: number,
                    item_bytes: item.reals() * machine.precision.real_bytes(),
                    complex_bytes: machine.precision.complex_bytes(),
                };
                let fitted = |&route: &Route| {
                    let (block, phase) = with_input(route)?;
                    let plans = [blocks[number - 1].first(), block.first()];
                    Some((
                        meeting.fit(plans, [writer.routes.output, route], machine.hardware.shared_bytes)?,
                        block,
                        phase,
                    ))
                };
                // Writes to other blocks must be neighbours, which may suit a reader whose threads run along its lines.
                let routes = [if is_last { of_memory.output } else { Route::Across }, Route::Along, Route::Across];
                let fits = routes[..if meeting.crosses() { 3 } else { 1 }].iter().filter_map(fitted);
                let (fit, block, mut phase) = fits.min_by(|a, b| a.0.turns.total_cmp(&b.0.turns))?;
                let handover = |side: usize, port, crosses| {
                    Base::Handover(Handover {
                        item,
                        axes: chain.axes_in_array(side, port),
                        layout: fit.layout.clone(),
                        crosses,
                    })
                };
                writer.ports.output.base =
                    handover(number - 1, &chain.sweeps[number - 1].ports.output, meeting.crosses());
                phase.ports.input.base = handover(number, &sweep.ports.input, false);
                room = room.max(fit.bytes);
                (block, phase)
            }
        };
        blocks.push(block);
        phases.push(phase);
    }

    let last = phases.len() - 1;
    for (number, is_input) in [(0, true), (last, false)] {
        let plan = blocks[number].first();
        let routes = &mut phases[number].routes;
        let route = if is_input { &mut routes.input } else { &mut routes.output };
        if *route == Route::Along && span(plan) < SECTOR_BYTES && plan.config.size <= team.threads {
            *route = Route::Staged;
            room = room.max(staged_bytes(plan));
        }
    }
    let run_bytes = blocks[0].first().ffts_per_block * machine.precision.complex_bytes();
    let hints = Hints {
        whole_lines: phases[0].routes.input == Route::Across && run_bytes < CACHE_LINE_BYTES,
        uncached_stores: false,
    };
    let block =
        BlockPlan::in_turn(blocks, team.threads, team.shape.cluster_blocks).with_room_for(room.next_multiple_of(16));
    let blocks = chain.tiles().div_ceil(team.shape.block_tiles) * team.shape.cluster_blocks;
    let slabs = Slabs::whole(blocks, false);
    (block.shared_bytes <= machine.hardware.shared_bytes).then_some(Pass {
        block,
        blocks,
        phases,
        slabs,
        prefetch_distance: None,
        is_setup: false,
        hints,
        neighbours: 1,
        discards: None,
    })
}

/// The block of one phase alone.
fn line_block(machine: &Machine, chain: &Chain, team: &Team, number: usize, routes: Ends<Route>) -> Option<BlockPlan> {
    let sharing = team.sharings[number];
    let lines = team.shape.lines(chain, number, machine.precision.complex_bytes());
    let config = sharing.config.ffts_per_block(lines);
    let is_across = routes != Ends::both(Route::Along) && sharing.threads > 1 && lines > 1;
    let block = if is_across { machine.across(config) } else { machine.along(config) }?;
    (block.first().row_threads == sharing.threads && block.cluster_blocks == 1).then_some(block)
}

fn phase(machine: &Machine, chain: &Chain, team: &Team, number: usize, routes: Ends<Route>) -> Phase {
    let Sweep { lines, operation, ports, .. } = chain.sweeps[number].clone();
    let cut = team.shape.cut(chain, number, machine.precision.complex_bytes());
    let in_tile = |axis: usize| {
        let in_cluster = cut.filter(|cut| cut.axis == axis).map(|cut| cut.places * team.shape.cluster_blocks);
        Counted { axis: chain.axis(number, axis), count: in_cluster.unwrap_or(chain.side(number, axis)) }
    };
    let mut order = Vec::from_iter(chain.crossed(number).into_iter().map(in_tile));
    let tile_axes = order.len();
    order.extend(chain.batch.iter().map(|&axis| Counted { axis, count: lines.shape[axis] }));
    Phase { lines, order, tile_axes, operation, ports, routes }
}
