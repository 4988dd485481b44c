//! A rank's steps. They *gather* the first axis, transform it, and *scatter* it again, or do two of those.
//!
//! The other axes are transformed on the way, a chunk of planes at a time, so that their passes overlap the exchanges.

use std::ops::Range;

use fft_ptx::End;
use fft_target::Norm;
use fft_target::hardware::CACHE_LINE_BYTES;

use super::exchanges::{Exchanges, Loan, Sides, Stack};
use super::{Distributed, Seat};
use crate::describe::ends::{Ends, Format};
use crate::describe::job::{Job, Work};
use crate::describe::part::{Blocks, Part};
use crate::describe::round_trip::RoundTrip;
use crate::describe::transform::{Kind, Transform};

/// A smaller chunk would cost more in launches and in latency than its overlap gains.
const LEAST_CHUNK_BYTES: usize = 4 << 20;
/// The most chunks by default. Pencils have more, since their scratch holds two of them beside the share.
const SLAB_CHUNKS: usize = 8;
const PENCIL_CHUNKS: usize = 16;
/// The bits of [`Step::uses`] for the two sides of the exchange between columns.
const COLUMN_SIDES: [u64; 2] = [1 << 62, 1 << 63];

/// All that one rank does in a run.
#[derive(Clone, Debug)]
pub struct RankSchedule {
    /// The items that it owns.
    pub boxes: Ends<Vec<Range<usize>>>,
    /// The local plans that its steps run.
    pub stages: Vec<Stage>,
    /// In an order in which they may run one by one, which is that of every rank's exchanges.
    pub steps: Vec<Step>,
    /// The scratch that its exchanges take. A stage may need some more.
    pub exchange_bytes: usize,
}

/// A local plan.
#[derive(Clone, Debug, PartialEq)]
pub struct Stage {
    /// What it computes.
    pub job: Job,
    /// Which of the whole plan's callbacks it has.
    pub calls_back: Ends<bool>,
}

/// Passes run in order, and so do exchanges. The two kinds overlap.
#[derive(Clone, Debug)]
pub struct Step {
    /// What it does.
    pub task: Task,
    /// The step of the other kind that must have ended.
    pub after: Option<usize>,
    /// A bit for each chunk's place that it reads or writes.
    uses: u64,
}

/// What a step does.
#[derive(Clone, Debug)]
pub enum Task {
    /// Runs a stage.
    Passes {
        /// Its number.
        stage: usize,
        /// Where its input and its output start.
        spots: Ends<Spot>,
        /// The number of its first plane in the whole array.
        first: usize,
    },
    /// Trades bytes with other ranks, and with itself.
    Exchange {
        /// What it sends.
        sends: Vec<Piece>,
        /// What it receives.
        receives: Vec<Piece>,
    },
}

/// A byte of a rank's memory.
#[derive(Clone, Copy, Debug)]
pub struct Spot {
    /// Its buffer.
    pub area: Area,
    /// Its number there.
    pub start: usize,
}

/// One of a rank's buffers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Area {
    /// The user's input or output.
    User(End),
    /// The scratch of the exchanges.
    Scratch,
    /// The user's output as more scratch, before the results are written there. It starts at a multiple of [`Area::ALIGN`].
    Borrowed,
}

impl Area {
    /// In bytes, for [`Area::Borrowed`]. A real output may be aligned too little for the complex items that pass through it.
    pub const ALIGN: usize = CACHE_LINE_BYTES;
}

/// One message.
#[derive(Clone, Debug)]
pub struct Piece {
    /// The other rank.
    pub peer: usize,
    /// Its buffer.
    pub area: Area,
    /// Its place there.
    pub range: Range<usize>,
}

impl RankSchedule {
    /// The bytes that a run sends to other ranks, where this one is `rank`.
    pub fn sent_bytes(&self, rank: usize) -> usize {
        let sends = self
            .steps
            .iter()
            .flat_map(|step| if let Task::Exchange { sends, .. } = &step.task { &sends[..] } else { &[] });
        sends.filter(|piece| piece.peer != rank).map(|piece| piece.range.len()).sum()
    }
}

/// Where a stage reads or writes.
#[derive(Clone)]
struct Side {
    spot: Spot,
    /// The user's arrays have no gaps, and no blocks.
    layout: Option<(Vec<usize>, Blocks)>,
    uses: u64,
}

/// A gather or a scatter.
struct Phase {
    gathers: bool,
    /// Those that it transforms.
    axes: Vec<usize>,
    inverse: bool,
}

impl Phase {
    /// A stage's or an exchange's two sides in the order of its data. The outer is nearer to the user's array.
    fn ends<T>(&self, outer: T, inner: T) -> Ends<T> {
        if self.gathers { Ends { input: outer, output: inner } } else { Ends { input: inner, output: outer } }
    }
}

struct Builder<'a> {
    job: &'a Job,
    whole: &'a Transform,
    spectrum_shape: Vec<usize>,
    seat: Seat,
    exchanges: &'a Exchanges,
    schedule: RankSchedule,
}

pub(super) fn schedule(distributed: &Distributed, job: &Job, seat: Seat, is_round_trip: bool) -> RankSchedule {
    let whole = &distributed.transform;
    let spectrum_shape = distributed.spectrum_shape();
    let item_bytes = job.precision.complex_bytes();
    let share = spectrum_shape.iter().product::<usize>() * item_bytes / (seat.rows * seat.columns);
    let most_chunks = if seat.columns > 1 { PENCIL_CHUNKS } else { SLAB_CHUNKS };
    let chunks = distributed.chunks.unwrap_or((share / LEAST_CHUNK_BYTES).clamp(1, most_chunks));
    let boxes = distributed.boxes(seat, is_round_trip);
    let plane_bytes = plane_items(&boxes.output) * job.item_bytes().output;
    let loan = Loan {
        len: (boxes.output[0].len() * plane_bytes).saturating_sub(Area::ALIGN) / item_bytes,
        plane_len: plane_bytes.div_ceil(item_bytes),
    };
    let exchanges = &Exchanges::new(seat, &spectrum_shape, chunks, loan);
    let schedule =
        RankSchedule { boxes, stages: Vec::new(), steps: Vec::new(), exchange_bytes: exchanges.len * item_bytes };
    let mut builder = Builder { job, whole, spectrum_shape, seat, exchanges, schedule };

    // With an axis for each phase, neither needs a pass that only moves items. A real signal's own axis is next to it.
    let last = whole.shape.len() - 1;
    let [all, middle] = [last + 1, last].map(|end| Some(Vec::from_iter(1..end)));
    let [gathered, scattered] = match (distributed.is_transposed, whole.inverse) {
        _ if is_round_trip => [all.clone(), all],
        (true, false) => [all, None],
        (true, true) => [None, all],
        (false, false) => [Some(vec![last]), middle],
        (false, true) => [middle, Some(vec![last])],
    };
    let is_in_scratch = Ends { input: gathered.is_some(), output: scattered.is_some() };
    gathered.into_iter().for_each(|axes| builder.gather(&Phase { gathers: true, axes, inverse: whole.inverse }));
    builder.first_axis(is_in_scratch, is_round_trip);
    let inverse = whole.inverse || is_round_trip;
    scattered.into_iter().for_each(|axes| builder.scatter(&Phase { gathers: false, axes, inverse }));
    builder.schedule
}

fn plane_items(own: &[Range<usize>]) -> usize {
    own[1..].iter().map(Range::len).product()
}

impl Builder<'_> {
    /// The last chunk goes first, since it alone has a free place to arrive at.
    fn gather(&mut self, phase: &Phase) {
        let chunks = self.exchanges.chunks();
        for chunk in (0..chunks).rev() {
            self.outer_stage(phase, chunk);
            self.between_columns(phase, chunk);
            // It comes second, so that the passes that the other exchange feeds run during it.
            if chunk + 1 < chunks {
                self.between_rows(phase, chunk + 1);
            }
            self.middle_stage(phase, chunk);
        }
        self.between_rows(phase, 0);
    }

    fn scatter(&mut self, phase: &Phase) {
        let chunks = self.exchanges.chunks();
        self.between_rows(phase, 0);
        for chunk in 0..chunks {
            self.middle_stage(phase, chunk);
            if chunk + 1 < chunks {
                self.between_rows(phase, chunk + 1);
            }
            self.between_columns(phase, chunk);
            self.outer_stage(phase, chunk);
        }
    }

    /// The stage on the user's box. Of pencils it transforms only the last axis.
    fn outer_stage(&mut self, phase: &Phase, chunk: usize) {
        let mut own = self.seat.natural_box(&self.spectrum_shape);
        let earlier = chunk * self.exchanges.chunk_planes;
        own[0] = self.exchanges.chunk(self.seat.row, chunk);
        let user = self.user_side(if phase.gathers { End::Load } else { End::Store }, earlier);
        let (inner, axes) = match &self.exchanges.of_columns {
            Some([outer, _]) => (self.side(outer, 0, outer.filling(2), COLUMN_SIDES[0]), &[2][..]),
            None => (self.outer_side_of_rows(chunk), &[1, 2][..]),
        };
        let transform = self.local_transform(phase, &own, axes);
        self.add_stage(transform, &own, phase.ends(user, inner), false);
    }

    /// The stage of pencils between their two exchanges, which has the whole second axis.
    fn middle_stage(&mut self, phase: &Phase, chunk: usize) {
        let Some([_, inner]) = &self.exchanges.of_columns else { return };
        let mut own = self.seat.transposed_box(&self.spectrum_shape);
        own[0] = self.exchanges.chunk(self.seat.row, chunk);
        own[1] = 0..self.spectrum_shape[1];
        let sides = phase.ends(self.side(inner, 0, inner.filling(1), COLUMN_SIDES[1]), self.outer_side_of_rows(chunk));
        self.add_stage(self.local_transform(phase, &own, &[1]), &own, sides, false);
    }

    /// The stage on the transposed box, which has the whole transform's scale.
    fn first_axis(&mut self, is_in_scratch: Ends<bool>, is_round_trip: bool) {
        let own = self.seat.transposed_box(&self.spectrum_shape);
        let stack = &self.exchanges.of_rows;
        let in_scratch = self.side(stack, 0, stack.along(0, self.exchanges.planes()), u64::MAX);
        let sides = Ends::from_fn(|end| if is_in_scratch[end] { in_scratch.clone() } else { self.user_side(end, 0) });
        let Transform { inverse, norm, .. } = *self.whole;
        let plain = Transform::c2c(&Vec::from_iter(own.iter().map(Range::len))).axes(&[0]);
        let transform = Transform { inverse, norm, in_place: is_in_scratch == Ends::both(true), ..plain };
        self.add_stage(transform, &own, sides, is_round_trip);
    }

    /// Along those of the phase's axes that are `whole` in this box. With none, it only moves the items.
    fn local_transform(&self, phase: &Phase, own: &[Range<usize>], whole: &[usize]) -> Transform {
        let last = own.len() - 1;
        let mut shape = Vec::from_iter(own.iter().map(Range::len));
        let mut axes = Vec::from_iter(phase.axes.iter().copied().filter(|axis| whole.contains(axis)));
        let mut kind = Kind::C2c;
        if axes.contains(&last) && self.whole.kind != Kind::C2c {
            kind = if phase.inverse { Kind::C2r } else { Kind::R2c };
            shape[last] = self.whole.shape[last];
        } else if axes.is_empty() {
            axes.push(shape.len());
            shape.push(1);
        }
        Transform { inverse: phase.inverse, axes, norm: Norm::None, ..Transform::new(kind, &shape) }
    }

    /// The user's array, after so many planes.
    fn user_side(&self, end: End, planes: usize) -> Side {
        let start = planes * plane_items(&self.schedule.boxes[end]) * self.job.item_bytes()[end];
        Side { spot: Spot { area: Area::User(end), start }, layout: None, uses: 0 }
    }

    fn outer_side_of_rows(&self, chunk: usize) -> Side {
        let (stack, plane) = self.exchanges.outer_place(chunk);
        self.side(stack, plane, stack.filling(1), 1 << chunk)
    }

    fn side(&self, stack: &Stack, plane: usize, blocks: Blocks, uses: u64) -> Side {
        let spot = Spot { area: stack.area, start: stack.plane(plane) * self.job.precision.complex_bytes() };
        Side { spot, layout: Some((stack.strides.clone(), blocks)), uses }
    }

    fn add_stage(&mut self, transform: Transform, own: &[Range<usize>], sides: Ends<Side>, is_round_trip: bool) {
        if own.iter().any(Range::is_empty) {
            return;
        }
        let is_users = Ends::from_fn(|end| sides[end].layout.is_none());
        let finishes_bins = is_users.output && self.whole.kind == Kind::R2c && !transform.inverse;
        let part = Part {
            origin: [0].into_iter().chain(own[1..].iter().map(|range| range.start)).collect(),
            blocks: Ends::from_fn(|end| sides[end].layout.as_ref().map(|(_, blocks)| *blocks)),
            points: self.whole.shape.iter().product(),
            real_shape: finishes_bins.then(|| self.whole.shape.clone()),
        };
        let strides = Ends::from_fn(|end| {
            let (strides, _) = sides[end].layout.as_ref().filter(|_| end == End::Load || !transform.in_place)?;
            Some(strides.iter().map(|&stride| stride as i128).chain([1]).take(transform.shape.len()).collect())
        });
        let transform = Transform { strides, part: Some(part.into()), ..transform };
        let job = Job {
            work: if is_round_trip { Work::RoundTrip(RoundTrip(transform)) } else { Work::Transform(transform) },
            callbacks: Ends::from_fn(|end| self.job.callbacks[end].filter(|_| is_users[end])),
            formats: Ends::from_fn(|end| if is_users[end] { self.job.formats[end] } else { Format::default() }),
            ..self.job.clone()
        };
        let calls_back =
            Ends { input: job.callbacks.input.is_some(), output: job.callbacks.output.is_some() || is_round_trip };
        let new = Stage { job, calls_back };
        let stages = &mut self.schedule.stages;
        let stage = stages.iter().position(|known| *known == new).unwrap_or(stages.len());
        stages.extend((stage == stages.len()).then_some(new));
        let spots = Ends::from_fn(|end| sides[end].spot);
        self.add(Task::Passes { stage, spots, first: own[0].start }, sides.input.uses | sides.output.uses);
    }

    fn between_rows(&mut self, phase: &Phase, chunk: usize) {
        self.add_exchange(phase, self.exchanges.between_rows(chunk), 3 << chunk);
    }

    fn between_columns(&mut self, phase: &Phase, chunk: usize) {
        if let Some(stacks) = &self.exchanges.of_columns {
            self.add_exchange(phase, self.exchanges.between_columns(stacks, chunk), COLUMN_SIDES[0] | COLUMN_SIDES[1]);
        }
    }

    fn add_exchange(&mut self, phase: &Phase, Sides { outer, inner }: Sides, uses: u64) {
        let item_bytes = self.job.precision.complex_bytes();
        let in_bytes =
            |piece: Piece| Piece { range: piece.range.start * item_bytes..piece.range.end * item_bytes, ..piece };
        let Ends { input: sends, output: receives } =
            phase.ends(outer, inner).map(|pieces| Vec::from_iter(pieces.into_iter().map(in_bytes)));
        if !sends.is_empty() || !receives.is_empty() {
            self.add(Task::Exchange { sends, receives }, uses);
        }
    }

    fn add(&mut self, task: Task, uses: u64) {
        let steps = &mut self.schedule.steps;
        let is_of_other_kind = |step: &Step| std::mem::discriminant(&step.task) != std::mem::discriminant(&task);
        let after = steps.iter().rposition(|step| is_of_other_kind(step) && step.uses & uses != 0);
        steps.push(Step { task, after, uses });
    }
}
