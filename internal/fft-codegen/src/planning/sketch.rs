//! Deals the lines of a tile's axes to its threads, and finds a number of threads that suits several transforms.
//!
//! Each axis has the recipe of a row, for a number of threads a line. The lines' threads together may be more than there
//! are, and then each thread stands for several, one in each *round*. They may be fewer, and then the last are idle.

use std::collections::BTreeSet;

use fft_target::hardware::{MAX_BLOCK_THREADS, MAX_CLUSTER_BLOCKS, SECTOR_BYTES, WARP_THREADS, thread_registers};
use fft_target::heuristics::SPARE_REGISTERS;
use fft_target::{Dir, Exec, RealMode, Ty};

use crate::options::config::{Config, MAX_EPT, Variation};
use crate::planning::cluster::Cluster;
use crate::planning::cost::{self, ACCESS, Pricing};
use crate::planning::factoring::banks;
use crate::planning::plan::{Axis, Plan};
use crate::planning::recipe::{Algorithm, Recipe, block_points};
use crate::planning::{defaults, ranking};

/// The most values in a thread's array, which is as far as fft-device unrolls.
const MAX_SLOTS: usize = 72;
/// The registers for a thread's values at which the cost model changes.
const REGISTER_STEPS: [usize; 5] = [40, 64, 80, 128, usize::MAX];
/// What a thread costs that has nothing to do: its seat, its addresses and its barriers.
const THREAD_WORK: f64 = 60.0;
/// A value's way from one axis to the next, with its address.
const TRANSPOSITION: f64 = 2.0 * ACCESS + 2.0;
/// A bin's share of the stage that unfolds a real transform, without its exchange.
const UNFOLDING: f64 = 6.0;

/// One way to transform a line.
#[derive(Clone)]
pub(crate) struct Way {
    pub recipe: Recipe,
    /// For each of its threads.
    pub work: f64,
    pub registers: usize,
    /// The most values in a thread's array.
    slots: usize,
}

/// The lines along one axis.
struct Lines {
    config: Config,
    folded: bool,
    count: usize,
    ways: Vec<Way>,
}

/// A transform with its threads dealt out, before its exchanges are laid out.
pub(crate) struct Sketch {
    config: Config,
    pub threads: usize,
    cluster: Cluster,
    axes: Vec<AxisSketch>,
    cost: f64,
}

struct AxisSketch {
    config: Config,
    folded: bool,
    way: Way,
    lines: usize,
    rounds: usize,
}

/// The cheapest sketches that all have the same threads. The transforms agree on the options of their block.
pub(crate) fn best(configs: &[Config]) -> Option<Vec<Sketch>> {
    let all_lines = Vec::from_iter(configs.iter().map(lines_of));
    let sketches = |(cluster, threads)| {
        let sketch = |(config, lines): (_, &Vec<Lines>)| Sketch::cheapest(config, lines, cluster, threads);
        configs.iter().zip(&all_lines).map(sketch).collect::<Option<Vec<_>>>()
    };
    let total = |sketches: &Vec<Sketch>| sketches.iter().map(|sketch| sketch.cost).sum::<f64>();
    let teams = match configs[0].exec {
        Exec::Cluster => clusters(),
        _ => {
            thread_counts(all_lines.iter().flatten()).into_iter().map(|threads| (Cluster::ONE_BLOCK, threads)).collect()
        }
    };
    teams.into_iter().filter_map(sketches).min_by(|a, b| total(a).total_cmp(&total(b)))
}

/// Those that leave few threads idle on some axis.
fn thread_counts<'a>(axes: impl Iterator<Item = &'a Lines>) -> BTreeSet<usize> {
    let mut counts = BTreeSet::new();
    for lines in axes {
        for way in &lines.ways {
            let rounds = 1..=MAX_SLOTS / way.slots;
            counts.extend(rounds.map(|rounds| (lines.count * way.recipe.threads).div_ceil(rounds)));
        }
    }
    counts.retain(|&threads| threads <= MAX_BLOCK_THREADS);
    counts
}

/// Each cluster, with each number of threads that gives its blocks whole warps.
fn clusters() -> Vec<(Cluster, usize)> {
    let mut all = Vec::new();
    for blocks in (1..=MAX_CLUSTER_BLOCKS.ilog2()).map(|bits| 1 << bits) {
        for run in (0..=WARP_THREADS.ilog2()).rev().map(|bits| 1 << bits) {
            let block_threads = (WARP_THREADS..=MAX_BLOCK_THREADS).step_by(WARP_THREADS);
            all.extend(block_threads.map(|threads| (Cluster::of_tile(blocks, run), blocks * threads)));
        }
    }
    all
}

fn lines_of(config: &Config) -> Vec<Lines> {
    let last = config.sides.len() - 1;
    let bins: usize = config.spectrum_sides().iter().product();
    let along = |(axis, &side): (usize, &usize)| {
        let is_real = config.is_real() && axis == last;
        let line = match is_real {
            true => Config { layout: config.layout, ..Config::new(&[side], config.ty, config.dir, config.precision) },
            // Its inverse is the forward transform between two swaps of the whole tile.
            false => Config::new(&[side], Ty::C2c, Dir::Forward, config.precision),
        };
        let may_fold = config.real_mode != Some(RealMode::Normal) && (config.ept != Some(2) && config.ept != Some(3));
        let folded = is_real && side.is_multiple_of(2) && (may_fold || config.is_tile() || side == 2);
        let count = if is_real { config.size } else { bins } / side;
        Lines { ways: ways(&line, folded), config: line, folded, count }
    };
    config.sides.iter().enumerate().map(along).collect()
}

pub(crate) fn ways(line: &Config, folded: bool) -> Vec<Way> {
    let points = line.size >> u32::from(folded);
    let recipes = match points {
        _ if points > block_points(line.precision) => Vec::new(),
        1 => vec![Recipe::direct(1, 1)],
        _ if points.is_power_of_two() => Vec::from_iter((1..=points.min(MAX_EPT).ilog2()).map(|bits| Recipe {
            radices: Cluster::ONE_BLOCK.widths(points, 1 << bits).into_iter().map(|width| 1 << width).collect(),
            ..Recipe::direct(points, points >> bits)
        })),
        _ => ranking::ranked(points, MAX_EPT, Pricing::straight(line.precision), line.is_real() && line.size % 2 == 1),
    };
    let way = |recipe: Recipe| {
        let threads = recipe.threads;
        let unfolding = if threads > 1 { UNFOLDING + 2.0 * ACCESS } else { UNFOLDING };
        let work = cost::work(&recipe, points) + if folded { unfolding * points as f64 } else { 0.0 };
        let in_stages = recipe.radices.iter().enumerate().map(|(stage, radix)| radix * recipe.butterflies(stage));
        let at_ends = points.max(line.spectrum_sides()[0]).max(line.size / 2 + 1).div_ceil(threads);
        let slots = in_stages.fold(at_ends, usize::max) + usize::from(recipe.algorithm == Algorithm::Rader);
        let registers = recipe.data_registers(line.precision).max(line.precision.complex_bytes() / 4);
        Way { work: work / threads as f64, registers, slots, recipe }
    };
    recipes.into_iter().map(way).collect()
}

impl Sketch {
    fn cheapest(config: &Config, axes: &[Lines], cluster: Cluster, threads: usize) -> Option<Self> {
        let samples_per_point = 1 + usize::from(axes[axes.len() - 1].folded);
        let point_slots = (config.size / samples_per_point).div_ceil(threads);
        let bins: usize = config.spectrum_sides().iter().product();
        let slots = point_slots.max(bins.div_ceil(threads));
        let block_threads = config.least_rows() * threads / cluster.blocks;
        let most_values = block_points(config.precision) * cluster.blocks;
        let fits = point_slots * samples_per_point <= config.ept.unwrap_or(MAX_EPT * samples_per_point)
            && slots <= MAX_SLOTS
            && block_threads <= config.block_dim.unwrap_or(MAX_BLOCK_THREADS)
            && (!config.is_tile() || bins.max(config.size / samples_per_point) <= most_values);
        let registers = thread_registers(config.block_dim.unwrap_or(block_threads), 1);
        let dealer = fits.then_some(Dealer { config, cluster, threads, slots, registers })?;
        let dealt = REGISTER_STEPS.iter().filter_map(|&most| dealer.deal(axes, most.min(registers - 1)));
        let (cost, chosen) = dealt.min_by(|a, b| a.0.total_cmp(&b.0))?;
        let axis = |(lines, (way, rounds)): (&Lines, (&Way, usize))| AxisSketch {
            config: lines.config.clone(),
            folded: lines.folded,
            way: way.clone(),
            lines: lines.count,
            rounds,
        };
        Some(Self { config: config.clone(), threads, cluster, axes: axes.iter().zip(chosen).map(axis).collect(), cost })
    }

    /// A block of one row, whose values cross shared memory in this many parts, and which pads within `room` bytes.
    pub fn one_row(&self, value_parts: usize, room: usize) -> Plan {
        if let [AxisSketch { way, folded, rounds: 1, .. }] = &self.axes[..]
            && way.recipe.threads == self.threads
        {
            return Plan::one_row(&self.config, &way.recipe, *folded, value_parts);
        }
        let axis = |axis: &AxisSketch| {
            let line = Config {
                variation: Variation { rank: 0, unpadded: is_unpadded(&self.config, axis.lines, &axis.way.recipe) },
                // So that its butterflies know how many registers they have.
                block_dim: Some(self.config.least_rows() * self.threads / self.cluster.blocks),
                ..axis.config.clone()
            };
            let line = Plan::one_row(&line, &axis.way.recipe, axis.folded, value_parts);
            Axis { line, lines: axis.lines, seats: self.cluster.seats(axis.lines), rounds: axis.rounds }
        };
        Plan::of_axes(&self.config, self.threads, self.cluster, self.axes.iter().map(axis).collect(), room)
    }
}

/// Neighbouring threads have neighbouring lines, so with enough of those, no padding is needed. A full block has room
/// for none.
fn is_unpadded(config: &Config, lines: usize, recipe: &Recipe) -> bool {
    lines >= banks(config.precision.complex_bytes()) || 2 * lines * recipe.length > block_points(config.precision)
}

/// Chooses each axis's way for one number of threads.
struct Dealer<'a> {
    config: &'a Config,
    cluster: Cluster,
    threads: usize,
    /// A thread's share of the tile.
    slots: usize,
    /// What the block leaves a thread.
    registers: usize,
}

impl Dealer<'_> {
    /// The cost, and each axis's way and rounds, where a thread's values take at most so many registers.
    fn deal<'w>(&self, axes: &'w [Lines], most_registers: usize) -> Option<(f64, Vec<(&'w Way, usize)>)> {
        let mut work = THREAD_WORK;
        let mut registers = self.slots.saturating_sub(1) * self.config.precision.complex_bytes() / 4;
        let mut chosen = Vec::new();
        for (axis, lines) in axes.iter().enumerate() {
            let seats = self.cluster.seats(lines.count);
            let with_rounds = lines.ways.iter().map(|way| (way, (seats * way.recipe.threads).div_ceil(self.threads)));
            let fitting = with_rounds.filter(|&(way, rounds)| {
                let cells = if way.recipe.threads > 1 { seats * way.recipe.length / self.cluster.blocks } else { 0 };
                rounds * way.slots <= MAX_SLOTS
                    && rounds * way.registers <= most_registers
                    && cells <= block_points(self.config.precision)
            });
            let priced = fitting.map(|(way, rounds)| {
                let transpositions = if axis == 0 { self.transpositions(lines.count, way, rounds) } else { 0 };
                let crossing = if self.cluster.blocks > 1 { 3.0 } else { 1.0 };
                (
                    rounds as f64 * way.work + (transpositions * self.slots) as f64 * TRANSPOSITION * crossing,
                    way,
                    rounds,
                )
            });
            let (price, way, rounds) = priced.min_by(|a, b| a.0.total_cmp(&b.0))?;
            work += price;
            registers = registers.max(rounds * way.registers);
            chosen.push((way, rounds));
        }
        (registers <= most_registers).then(|| (work * self.threads as f64 * self.slowdown(registers), chosen))
    }

    /// How often the whole tile changes threads, which depends on its first axis.
    fn transpositions(&self, lines: usize, way: &Way, rounds: usize) -> usize {
        let axes = self.config.sides.len();
        let is_flat = self.cluster.seats(lines) == lines && lines * way.recipe.threads == rounds * self.threads;
        let carries = !self.config.is_real()
            && way.recipe.algorithm == Algorithm::Direct
            && way.recipe.radices.len() > 1
            && is_unpadded(self.config, lines, &way.recipe);
        match (is_flat, axes) {
            (false, _) => axes + 1,
            (true, 1) => 0,
            (true, _) => axes - usize::from(carries),
        }
    }

    fn slowdown(&self, registers: usize) -> f64 {
        let precision = self.config.precision;
        let Cluster { blocks, run, .. } = self.cluster;
        let block_threads = self.threads / blocks;
        let spills = if registers + SPARE_REGISTERS > self.registers { 1.5 } else { 1.0 };
        let row_bytes = block_threads * precision.complex_bytes();
        let shape = cost::slowdown(block_threads, registers, row_bytes);
        if blocks == 1 {
            return spills * shape;
        }
        let scattered = (4 * SECTOR_BYTES / (run * precision.complex_bytes())).max(1) as f64;
        let is_large = self.slots * block_threads > defaults::cluster_block_points(precision) + block_threads;
        spills * shape * scattered.powf(0.3) * if is_large { 1.2 } else { 1.0 }
    }
}
