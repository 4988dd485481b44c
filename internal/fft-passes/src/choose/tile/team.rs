//! Chooses the threads of a pass of tiles, by a model of their instructions. An idle thread costs as much as a busy one.

use std::collections::HashSet;

use fft_codegen::{ConfigBuilder, Sharing};
use fft_target::hardware::{MAX_BLOCK_THREADS, MAX_CLUSTER_BLOCKS, SECTOR_BYTES, WARP_THREADS, thread_registers};
use fft_target::heuristics::SPARE_REGISTERS;

use super::chain::Chain;
use crate::choose::draft::Sweep;
use crate::choose::machine::{BRIEF_TILE_BYTES, Machine};
use crate::describe::ends::Ends;
use crate::schedule::Operation;
use crate::schedule::port::{Cut, Map, Step};

/// A block takes several small tiles, up to so many bytes.
const SMALL_BLOCK_BYTES: usize = 32 << 10;
/// It takes no more of them than leaves the launch so many blocks.
const BUSY_BLOCKS: usize = 256;
/// A brief launch spreads each tile over a cluster's blocks, down to so many bytes in each.
const BRIEF_BLOCK_BYTES: usize = 16 << 10;
/// A block of so many threads takes twice as long as one warp.
const CROWDING_THREADS: usize = 256;
/// What a cluster's start and barriers cost, in instructions.
const CLUSTER_LATENCY: f64 = 100.0;
/// A value's write to shared memory and its read, in the instructions of fft-codegen's model.
const HANDOVER: f64 = 18.0;
/// What a phase costs a thread beside its values: its seat, its addresses and its barriers.
const PHASE: f64 = 40.0;
/// The instructions for each complex value that a card does in the time of a copy.
const COPY: f64 = 160.0;
/// A value's product with a root or a table's entry.
const PRODUCT: f64 = 14.0;
/// The slowdown of a pass in which each thread moves its own part of a sector.
const SCATTERING: f64 = 2.0;
/// The slowdown of a sweep with a pass of its own, whose scattered ends the model leaves out.
const LONE_SWEEP: f64 = 1.25;
/// The registers that a convolution takes for the loads of its tables.
const FILTER_REGISTERS: usize = 16;

/// The threads that take a block's tiles through all phases.
#[derive(Clone)]
pub(super) struct Team {
    pub shape: Shape,
    pub threads: usize,
    /// How each phase shares a line between threads.
    pub sharings: Vec<Sharing>,
    /// Its time over that of a copy, if memory were infinitely fast.
    pub time: f64,
}

/// One of the two is 1.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Shape {
    pub block_tiles: usize,
    pub cluster_blocks: usize,
}

impl Shape {
    /// A cluster cuts a tile across the slowest axis of a phase's lines.
    pub fn cut(self, chain: &Chain, phase: usize, complex_bytes: usize) -> Option<Cut> {
        let crossed = chain.crossed(phase);
        let axis = crossed[crossed.len() - 1];
        let places = chain.side(phase, axis).div_ceil(self.cluster_blocks);
        // Columns should start at whole sectors, where that adds few idle ones.
        let sector = SECTOR_BYTES / complex_bytes;
        let is_on_columns = crossed.len() == 1 && chain.sweeps[phase].on_columns() != Ends::both(false);
        let places = if is_on_columns && places >= 4 * sector { places.next_multiple_of(sector) } else { places };
        (self.cluster_blocks > 1).then_some(Cut { axis, places })
    }

    /// The places that a block has along an axis of a tile.
    pub fn side(self, chain: &Chain, phase: usize, axis: usize, complex_bytes: usize) -> usize {
        self.cut(chain, phase, complex_bytes)
            .filter(|cut| cut.axis == axis)
            .map_or(chain.side(phase, axis), |cut| cut.places)
    }

    pub fn lines(self, chain: &Chain, phase: usize, complex_bytes: usize) -> usize {
        let sides = chain.crossed(phase).into_iter().map(|axis| self.side(chain, phase, axis, complex_bytes));
        self.block_tiles * sides.product::<usize>()
    }
}

impl Team {
    pub fn name(&self) -> String {
        let Shape { block_tiles, cluster_blocks } = self.shape;
        let threads = Vec::from_iter(self.sharings.iter().map(|sharing| sharing.threads.to_string())).join(" then ");
        format!("{block_tiles} in {cluster_blocks} blocks, with {threads} threads a line")
    }

    /// The instructions' time that a block takes on a multiprocessor of its own.
    fn latency(&self) -> f64 {
        let work: f64 = self.sharings.iter().map(|way| way.work).sum();
        let crowding = 1.0 + self.threads as f64 / CROWDING_THREADS as f64;
        work * crowding + if self.shape.cluster_blocks > 1 { CLUSTER_LATENCY } else { 0.0 }
    }
}

/// The complex values of one tile.
fn tile_values(chain: &Chain) -> usize {
    let values: usize = chain.crossed(0).into_iter().map(|axis| chain.side(0, axis)).product();
    let lines = &chain.sweeps[0].lines;
    values * lines.len() / (1 + usize::from(lines.real))
}

/// Whether a launch has so little work that it takes as long as its slowest thread, and a second launch would cost more.
pub(super) fn is_brief(machine: &Machine, chain: &Chain) -> bool {
    machine.has_few(chain.tiles()) && tile_values(chain) * machine.precision.complex_bytes() <= BRIEF_TILE_BYTES
}

/// Those that may fit the card, fastest first.
pub(super) fn ranked(machine: &Machine, chain: &Chain) -> Vec<Team> {
    let complex_bytes = machine.precision.complex_bytes();
    let alone = Shape { block_tiles: 1, cluster_blocks: 1 };
    let values = tile_values(chain);
    let bytes = values * complex_bytes;
    let most_blocks = if machine.hardware.has_clusters() { MAX_CLUSTER_BLOCKS } else { 1 };
    if bytes > most_blocks * machine.hardware.shared_bytes {
        return Vec::new();
    }
    let most_tiles = (SMALL_BLOCK_BYTES / bytes).min(chain.tiles() / BUSY_BLOCKS).max(1);
    let is_brief = is_brief(machine, chain);
    let most_blocks = most_blocks.min(bytes / if is_brief { BRIEF_BLOCK_BYTES } else { SMALL_BLOCK_BYTES }).max(1);
    let in_blocks = (0..=most_tiles.ilog2()).map(|bits| Shape { block_tiles: 1 << bits, ..alone });
    let in_clusters = (2..=most_blocks).map(|cluster_blocks| Shape { cluster_blocks, ..alone });
    let with_shape = |shape| Model::new(machine, chain, shape, values).teams();
    let mut teams = Vec::from_iter(in_blocks.chain(in_clusters).flat_map(with_shape));
    let cost = |team: &Team| if is_brief { team.latency() } else { team.time };
    teams.sort_by(|a, b| cost(a).total_cmp(&cost(b)));
    let mut seen = HashSet::new();
    teams.retain(|team| seen.insert(team.name()));
    teams
}

/// The least time of these sweeps in more than one pass, by the same model.
pub(super) fn time_apart(machine: &Machine, sweeps: &[Sweep]) -> f64 {
    let in_one_pass = |sweeps: &[Sweep]| {
        let time = match sweeps {
            [sweep] => {
                let values = (sweep.lines.len() >> u32::from(sweep.lines.real)).max(1) as f64;
                let works = ways(machine, sweep, 0).into_iter().map(|way| way.work * way.threads as f64 / values);
                works.min_by(f64::total_cmp)? / COPY * LONE_SWEEP
            }
            _ => ranked(machine, &Chain::new(sweeps)?).first()?.time,
        };
        // Powers of two move whole lines of memory, and gain most from slabs.
        let is_even = sweeps.iter().all(|sweep| sweep.lines.len().is_power_of_two() && !sweep.lines.real);
        Some(time.max(if is_even { 1.0 } else { 1.2 }))
    };
    // The least time up to each sweep.
    let mut times = vec![0.0];
    for end in 1..=sweeps.len() {
        let starts = usize::from(end == sweeps.len())..end;
        let ways = starts.filter_map(|start| Some(times[start] + in_one_pass(&sweeps[start..end])?));
        times.push(ways.fold(f64::INFINITY, f64::min));
    }
    times[sweeps.len()]
}

/// The ways to share a sweep's line, with all of a thread's work. So many of its ends run along device memory.
fn ways(machine: &Machine, sweep: &Sweep, ends_along: usize) -> Vec<Sharing> {
    let complex_bytes = machine.precision.complex_bytes();
    let config = ConfigBuilder::new(sweep.lines.len(), sweep.dir(), machine.precision).real(sweep.lines.real);
    let transforms = sweep.operation.is_signal().into_iter().filter(|&is_signal| is_signal).count();
    let steps = sweep.ports.input.steps.iter().chain(&sweep.ports.output.steps);
    let multiplies =
        |step: &&Step| matches!(step, Step::Map(Map::Twiddle { .. } | Map::Times { .. }) | Step::Combine { .. });
    let products = steps.filter(multiplies).count() + transforms - 1;
    let with_all_work = |way: &Sharing| {
        // A line's threads should move whole sectors together, and better a cache line. Under one, they are staged.
        let scattering = match way.threads * complex_bytes {
            ..SECTOR_BYTES => 1.2,
            SECTOR_BYTES..64 => 1.6,
            64..128 => 0.3,
            _ => 0.0,
        };
        let for_a_value = (1.0 + scattering * ends_along as f64) * HANDOVER + products as f64 * PRODUCT;
        let work = transforms as f64 * way.work + PHASE + for_a_value * (4 * way.registers / complex_bytes) as f64;
        Sharing { work, ..*way }
    };
    machine.sharings(config).iter().map(with_all_work).collect()
}

struct Model<'a> {
    machine: &'a Machine,
    chain: &'a Chain<'a>,
    shape: Shape,
    /// For each phase, its lines in a block and the ways to share one.
    phases: Vec<(usize, Vec<Sharing>)>,
    /// The complex values of a block.
    values: f64,
}

impl<'a> Model<'a> {
    fn new(machine: &'a Machine, chain: &'a Chain, shape: Shape, tile_values: usize) -> Self {
        let phase = |phase: usize| {
            let sweep = &chain.sweeps[phase];
            let on_columns = sweep.on_columns();
            let ends_along = usize::from(phase == 0 && !on_columns.input)
                + usize::from(phase + 1 == chain.sweeps.len() && !on_columns.output);
            (shape.lines(chain, phase, machine.precision.complex_bytes()), ways(machine, sweep, ends_along))
        };
        let values = (tile_values * shape.block_tiles) as f64 / shape.cluster_blocks as f64;
        Self { machine, chain, shape, phases: (0..chain.sweeps.len()).map(phase).collect(), values }
    }

    /// One for each number of threads that some phase would fill.
    fn teams(&self) -> Vec<Team> {
        let needs = self.phases.iter().flat_map(|(lines, ways)| ways.iter().map(move |way| lines * way.threads));
        let whole = if self.shape.cluster_blocks > 1 { WARP_THREADS } else { 1 };
        let mut counts =
            Vec::from_iter(needs.map(|need| need.next_multiple_of(whole)).filter(|&need| need <= MAX_BLOCK_THREADS));
        counts.sort_unstable();
        counts.dedup();
        counts.into_iter().filter_map(|threads| self.team(threads, whole)).collect()
    }

    fn team(&self, threads: usize, whole: usize) -> Option<Team> {
        let room = thread_registers(threads, 1).checked_sub(self.spare_registers())?;
        let best = |(lines, ways): &(usize, Vec<Sharing>)| {
            let fitting = ways.iter().filter(|way| lines * way.threads <= threads && way.registers <= room);
            fitting.min_by(|a, b| a.work.total_cmp(&b.work)).copied()
        };
        let sharings = self.phases.iter().map(best).collect::<Option<Vec<_>>>()?;
        let needs = self.phases.iter().zip(&sharings).map(|((lines, _), way)| lines * way.threads);
        let bytes = needs.clone().zip(&sharings).map(|(need, way)| 4 * need * way.registers).max()?;
        if needs.max()?.next_multiple_of(whole) < threads || bytes > self.machine.hardware.shared_bytes {
            return None;
        }
        let work = threads.next_multiple_of(WARP_THREADS) as f64 * sharings.iter().map(|way| way.work).sum::<f64>();
        let registers = sharings.iter().map(|way| way.registers).max()?;
        let time = work / self.values / COPY * self.slowdown(threads, registers, bytes) * self.of_crossing(&sharings);
        let time = if self.scatters(threads, &sharings) { SCATTERING * time } else { time };
        Some(Team { shape: self.shape, threads, sharings, time })
    }

    /// Whether lines that should be staged cannot be, since the block has fewer threads than a line has items.
    fn scatters(&self, threads: usize, sharings: &[Sharing]) -> bool {
        let sweeps = self.chain.sweeps;
        let last = sweeps.len() - 1;
        let is_unstaged = |phase: usize| {
            sharings[phase].threads * self.machine.precision.complex_bytes() < SECTOR_BYTES
                && sweeps[phase].lines.len() > threads
        };
        is_unstaged(0) && !sweeps[0].on_columns().input || is_unstaged(last) && !sweeps[last].on_columns().output
    }

    /// With few blocks or warps on a multiprocessor, nothing computes while one waits.
    fn slowdown(&self, threads: usize, registers: usize, shared_bytes: usize) -> f64 {
        let blocks = self.machine.resident(threads, registers + self.spare_registers() + 4, shared_bytes);
        // A large cluster also leaves some multiprocessors empty.
        let alone = 1.25 + 0.06 * (self.shape.cluster_blocks - 1) as f64;
        let of_blocks = [alone, 1.08].get(blocks - 1).copied().unwrap_or(1.0);
        let of_warps = match blocks * threads.div_ceil(WARP_THREADS) {
            ..12 => 1.4,
            12..16 => 1.2,
            16..24 => 1.08,
            _ => 1.0,
        };
        // A cluster's blocks wait for the slowest, and only a power of two fills a group of multiprocessors.
        let of_cluster = match self.shape.cluster_blocks {
            1 => 1.0,
            blocks => (1.25 + 0.013 * blocks as f64) * if blocks.is_power_of_two() { 1.0 } else { 1.16 },
        };
        of_blocks * of_warps * of_cluster
    }

    /// Writes to other blocks are slower where neighbouring threads do not fill whole sectors.
    fn of_crossing(&self, sharings: &[Sharing]) -> f64 {
        let complex_bytes = self.machine.precision.complex_bytes();
        let cut = |phase| self.shape.cut(self.chain, phase, complex_bytes);
        let of_handover = |writer: usize| {
            if cut(writer) == cut(writer + 1) {
                return 1.0;
            }
            let is_along = writer == 0 && !self.chain.sweeps[0].on_columns().input && sharings[0].threads > 1;
            let nearest = if is_along { self.chain.swept(0) } else { self.chain.crossed(writer)[0] };
            let written = if is_along {
                sharings[0].threads
            } else {
                self.shape.side(self.chain, writer, nearest, complex_bytes)
            };
            let read = self.shape.side(self.chain, writer + 1, nearest, complex_bytes);
            let is_whole = |items: usize| (items * complex_bytes).is_multiple_of(SECTOR_BYTES);
            let remote = 1.0 - 1.0 / self.shape.cluster_blocks as f64;
            1.0 + remote * if is_whole(written) && (is_whole(read) || !is_along) { 0.05 } else { 0.33 }
        };
        (0..sharings.len() - 1).map(of_handover).product()
    }

    fn spare_registers(&self) -> usize {
        let has_filter = self.chain.sweeps.iter().any(|sweep| matches!(sweep.operation, Operation::Filter(_)));
        SPARE_REGISTERS + if has_filter { FILTER_REGISTERS } else { 0 }
    }
}
