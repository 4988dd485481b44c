//! A [`Schedule`]: a plan with every choice made, as plain data. It is what is run, stored, tuned and explained.

pub(crate) mod array;
pub(crate) mod choices;
pub(crate) mod launches;
pub(crate) mod port;

use fft_codegen::BlockPlan;
use fft_target::Precision;

use crate::describe::ends::{Ends, Half};
use crate::ir::kernel::Hints;
use array::Array;
use choices::{Choice, Choices, Decision};
use launches::{Grid, Slabs};
use port::Port;

/// A whole plan.
#[derive(Clone, Debug)]
pub struct Schedule {
    /// The type of the arithmetic.
    pub precision: Precision,
    /// If each run gives its batch, the one that the passes and the buffers' lengths are for.
    pub capacity: Option<usize>,
    /// The passes of the setup and those of a run.
    pub passes: Vec<Pass>,
    /// The reals in [`Buffer::Scratch`](crate::Buffer::Scratch).
    pub scratch_len: usize,
    /// The reals in [`Buffer::Filter`](crate::Buffer::Filter).
    pub filter_len: usize,
    /// Each point at which the planner had a choice, in order. A later one may depend on an earlier.
    pub decisions: Vec<Decision>,
    /// As [`Job::origin`](crate::Job::origin) gives it.
    pub(crate) origin: Option<Vec<usize>>,
    /// The type of the reals in the input and in the output, where it is narrower than the arithmetic.
    pub(crate) halves: Ends<Option<Half>>,
    /// The type of the reals in a convolution's taps, if it is narrower than the arithmetic.
    pub(crate) half_of_taps: Option<Half>,
}

impl Schedule {
    /// The passes that fill the filter, once. For a convolution, they read its taps from the input.
    pub fn setup(&self) -> impl Iterator<Item = &Pass> {
        self.passes.iter().filter(|pass| pass.is_setup)
    }

    /// The passes of one run.
    pub fn run(&self) -> impl Iterator<Item = &Pass> {
        self.passes.iter().filter(|pass| !pass.is_setup)
    }

    /// The choices that give this schedule again.
    pub fn choices(&self) -> Choices {
        self.decisions.iter().map(|decision| decision.choice(decision.picked)).collect()
    }

    /// For each other option of one decision: that option, after the same earlier choices.
    pub fn alternatives(&self, decision: usize) -> Vec<Choices> {
        let Some(own) = self.decisions.get(decision) else { return Vec::new() };
        let earlier = self.decisions[..decision].iter().map(|earlier| earlier.choice(earlier.picked));
        let with = |choice: Choice| earlier.clone().chain([choice]).collect();
        (0..own.options.len()).filter(|&option| option != own.picked).map(|option| with(own.choice(option))).collect()
    }

    /// Whether the two are one candidate to a tuner, though other choices may have led to them.
    pub fn is_like(&self, other: &Self) -> bool {
        let key = |pass: &Pass| {
            let plans = pass.block.transforms.iter().map(|transform| &transform.plan);
            let transforms = Vec::from_iter(plans.map(|plan| (plan.config.size, plan.radices())));
            let shape = [pass.blocks, pass.block.threads, pass.block.shared_bytes];
            (transforms, pass.routes(), shape, pass.slabs, pass.prefetch_distance)
        };
        self.run().map(key).eq(other.run().map(key))
    }
}

/// One kernel, which goes over the data once.
#[derive(Clone, Debug)]
pub struct Pass {
    /// Its block, which has a transform for each phase.
    pub block: BlockPlan,
    /// The blocks of its grid.
    pub blocks: usize,
    /// What a block does, in order. With several, a block or a cluster holds whole *tiles*, which each phase hands to the
    /// next in shared memory.
    pub phases: Vec<Phase>,
    /// How its blocks are launched.
    pub slabs: Slabs,
    /// The bytes between the lines that a block loads and those that it prefetches, if it does.
    pub prefetch_distance: Option<usize>,
    /// Whether it runs once, when the plan is made.
    pub is_setup: bool,
    pub(crate) hints: Hints,
    /// The blocks that start together in a cluster only because they write parts of the same sectors, or 1.
    pub(crate) neighbours: usize,
    pub(crate) discards: Option<Discards>,
}

/// The parts of the scratch that a pass's blocks are the last to read. The card's cache still has them, and need not write
/// them to memory.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Discards {
    /// The real at which the first block's part starts.
    pub start: usize,
    pub block_reals: usize,
    /// The end of the scratch, which may cut the last parts short.
    pub end: usize,
}

impl Pass {
    /// How it is launched.
    pub fn grid(&self) -> Grid {
        Grid { blocks: self.blocks, cluster: self.block.cluster_blocks * self.neighbours, slabs: self.slabs }
    }

    /// The lines of its first phase that a block takes, or a cluster.
    pub(crate) fn block_lines(&self) -> usize {
        let plan = self.block.first();
        plan.ffts_per_block * self.block.cluster_blocks / plan.cluster.blocks
    }

    /// How its threads load from device memory, and how they store there.
    pub fn routes(&self) -> Ends<Route> {
        Ends { input: self.phases[0].routes.input, output: self.phases[self.phases.len() - 1].routes.output }
    }
}

/// A load, a transform and a store of each line along one axis.
#[derive(Clone, Debug)]
pub struct Phase {
    pub(crate) lines: Lines,
    /// The axes that the lines are numbered through, fastest first.
    pub(crate) order: Vec<Counted>,
    /// How many of those lie within a tile.
    pub(crate) tile_axes: usize,
    pub(crate) operation: Operation,
    pub(crate) ports: Ends<Port>,
    pub(crate) routes: Ends<Route>,
}

impl Phase {
    /// The lines that it transforms.
    pub fn line_count(&self) -> usize {
        self.lines.shape.iter().product::<usize>() / self.lines.len()
    }

    /// The numbered lines of one tile.
    pub(crate) fn tile_lines(&self) -> usize {
        self.order[..self.tile_axes].iter().map(|counted| counted.count).product()
    }

    /// The lines that the blocks are given, with idle ones between.
    pub(crate) fn numbered_lines(&self) -> usize {
        self.order.iter().map(|counted| counted.count).product()
    }
}

/// An axis that lines are numbered through.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Counted {
    pub axis: usize,
    /// The axis's length, or a little more, so that each block's lines start at a whole sector, or a cluster's blocks have
    /// as many.
    pub count: usize,
}

/// How a block's threads share the items that they load or store.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Route {
    /// Each takes its own, and its neighbour has the line's next.
    Along,
    /// Each takes its own, and its neighbour has the next line's, as for columns.
    Across,
    /// They take the block's items in turn, and pass them through shared memory.
    Staged,
}

/// What happens to a line.
#[derive(Clone, Debug)]
pub(crate) enum Operation {
    Forward,
    Inverse,
    /// Forward, a change of each bin, and back.
    Filter(Filter),
}

/// What changes a bin between two transforms.
#[derive(Clone, Debug)]
pub(crate) enum Filter {
    /// A product with this spectrum.
    Spectrum(Array),
    /// The user's callback.
    Callback(Frequencies),
}

/// How a bin's coordinates in the user's spectrum follow from those in a phase, where an axis may have several digits.
#[derive(Clone, Debug)]
pub(crate) struct Frequencies {
    /// For each of the phase's axes.
    pub digits: Vec<Digit>,
    /// For each of the user's axes, its length if it is transformed.
    pub periods: Vec<Option<usize>>,
    /// The axis along which a real signal's spectrum is halved. A phase may hold a bin past its Nyquist, in the place of
    /// that bin's mirror.
    pub halved: Option<usize>,
}

/// A digit of one of the user's axes.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Digit {
    pub axis: usize,
    pub weight: usize,
}

impl Operation {
    pub fn transform(inverse: bool) -> Self {
        if inverse { Self::Inverse } else { Self::Forward }
    }

    /// For the load and the store, whether the line is a signal there, and not a spectrum.
    pub fn is_signal(&self) -> Ends<bool> {
        Ends { input: !matches!(self, Self::Inverse), output: !matches!(self, Self::Forward) }
    }
}

/// The lines along one axis of a shape.
#[derive(Clone, Debug)]
pub(crate) struct Lines {
    pub shape: Vec<usize>,
    pub axis: usize,
    /// Whether the signal is real. Its spectrum then has only the first N/2 + 1 bins.
    pub real: bool,
}

impl Lines {
    pub fn len(&self) -> usize {
        self.shape[self.axis]
    }

    /// The items of a line's signal, or of its spectrum.
    pub fn items(&self, is_signal: bool) -> usize {
        if self.real && !is_signal { self.len() / 2 + 1 } else { self.len() }
    }

    /// The other axes that have several items, nearest in memory first.
    pub fn others(&self, strides: &[usize]) -> Vec<usize> {
        let mut axes =
            Vec::from_iter((0..self.shape.len()).rev().filter(|&axis| axis != self.axis && self.shape[axis] > 1));
        axes.sort_by_key(|&axis| strides[axis].wrapping_sub(1));
        axes
    }

    /// Whether neighbouring lines are nearer than a line's items.
    pub fn are_columns(&self, strides: &[usize]) -> bool {
        self.others(strides).first().is_some_and(|&nearest| (1..strides[self.axis]).contains(&strides[nearest]))
    }
}

/// The items between staged lines of `len` in shared memory. It is odd, so that neighbours start in different banks.
pub(crate) fn staged_pitch(len: usize) -> usize {
    len | 1
}
