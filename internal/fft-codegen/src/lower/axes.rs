//! The stages of a tile: each axis runs the program of its line, and the tile is transposed between them.
//!
//! The lines of the first axis can lie in the threads just as a fragment does, which saves the transposition at one end.
//! Transforms of different axes commute, so a complex tile saves another: it does its other axes during the first
//! exchange of that axis.

use std::collections::HashMap;
use std::rc::Rc;

use fft_target::{Norm, Precision};

use super::lowering::{Filters, Lowering};
use super::placement::Placement;
use super::rounds::Rounds;
use super::row;
use crate::planning::plan::Plan;
use crate::planning::recipe::Algorithm;
use crate::program::{Program, RegisterSet, Stage, Step};

pub(super) fn program(plan: &Plan, filters: Filters) -> Program {
    let mut tile =
        Tile { lowering: Lowering::new(plan, filters), plan, lines: HashMap::new(), norm: Norm::None, start: 0 };
    let forward = plan.has_forward().then(|| tile.direction(Norm::Forward, Tile::forward));
    let inverse = plan.has_inverse().then(|| tile.direction(Norm::Backward, Tile::inverse));
    Program { forward, inverse, ..tile.lowering.program }
}

struct Tile<'a> {
    lowering: Lowering<'a>,
    plan: &'a Plan,
    /// By their axis and their scaling.
    lines: HashMap<(usize, Norm), Rc<Line>>,
    /// The scaling of each complex line's forward transform, in the direction that is being lowered.
    norm: Norm,
    /// That direction's first stage.
    start: usize,
}

struct Line {
    axis: usize,
    program: Program,
    /// Where its twiddles start in the tile's table.
    table: usize,
}

impl<'a> Tile<'a> {
    /// `full` is the norm that divides this direction by N.
    fn direction(&mut self, full: Norm, stages: fn(&mut Self)) -> Vec<usize> {
        let config = &self.plan.config;
        // f16 would overflow before a scale that came last, so there each axis takes its own.
        let scales_lines = config.precision == Precision::F16;
        self.norm = match config.norm {
            Norm::Ortho if scales_lines => Norm::Ortho,
            norm if scales_lines && norm == full => Norm::Forward,
            _ => Norm::None,
        };
        self.start = self.lowering.program.stages.len();
        stages(self);
        let factor = if scales_lines { 1.0 } else { self.lowering.factor(full) };
        let slots = if full == Norm::Forward { self.plan.spectrum_slots() } else { self.plan.thread_points() };
        self.lowering.scale(factor, slots);
        (self.start..self.lowering.program.stages.len()).collect()
    }

    fn forward(&mut self) {
        if !self.plan.config.is_real() {
            return self.complex();
        }
        let last = self.plan.axes.len() - 1;
        let bins = self.plan.config.spectrum_sides();
        self.transpose(&self.signal_sides(), None, Some(last));
        self.transform_lines(last, |line| &line.forward);
        for axis in (0..last).rev() {
            self.transpose(&bins, Some(axis + 1), Some(axis));
            self.transform_lines(axis, |line| &line.forward);
        }
        self.transpose(&bins, Some(0), None);
    }

    fn inverse(&mut self) {
        let slots = self.plan.spectrum_slots();
        if !self.plan.config.is_real() {
            self.swap(slots);
            self.complex();
            return self.swap(slots);
        }
        let last = self.plan.axes.len() - 1;
        let bins = self.plan.config.spectrum_sides();
        self.swap(slots);
        self.transpose(&bins, None, Some(0));
        for axis in 0..last {
            self.transform_lines(axis, |line| &line.forward);
            self.transpose(&bins, Some(axis), Some(axis + 1));
        }
        let real = &self.plan.axes[last];
        self.swap(real.rounds * real.line.spectrum_slots());
        self.transform_lines(last, |line| &line.inverse);
        self.transpose(&self.signal_sides(), Some(last), None);
    }

    /// The forward transform of a complex tile.
    fn complex(&mut self) {
        if self.first_axis_carries_the_others() {
            return self.carried();
        }
        let sides = &self.plan.config.sides;
        let mut held = None;
        for axis in (0..sides.len()).rev() {
            self.transpose(sides, held.replace(axis), Some(axis));
            self.transform_lines(axis, |line| &line.forward);
        }
        self.transpose(sides, held, None);
    }

    /// Then its first exchange has a cell for each place along a line, and no other.
    fn first_axis_carries_the_others(&self) -> bool {
        let line = &self.plan.axes[0].line;
        let is_dense =
            line.algorithm == Algorithm::Direct && line.config.variation.unpadded && line.radices().len() > 1;
        self.plan.axes.len() > 1 && self.first_axis_lies_flat() && is_dense
    }

    fn first_axis_lies_flat(&self) -> bool {
        let axis = &self.plan.axes[0];
        axis.seats == axis.lines && axis.lines * axis.line.row_threads == axis.rounds * self.plan.row_threads
    }

    fn carried(&mut self) {
        let plan = self.plan;
        let sides = &plan.config.sides;
        let line = self.line(0);
        let stages = Vec::from_iter(line.program.forward.iter().flatten().map(|&stage| &line.program.stages[stage]));
        let writes = |stage: &&Stage| stage.steps.iter().any(|step| matches!(step, Step::Write(..)));
        let (before, [carrier, after @ ..]) = stages.split_at(stages.iter().position(writes).unwrap_or(stages.len()))
        else {
            unreachable!("a line of several stages has an exchange")
        };
        let placement = |step: &Step| match step {
            Step::Write(0, places) | Step::Read(_, 0, places) => Some(Placement::at_places(plan, sides, 0, places)),
            _ => None,
        };
        let [written, read] = &Vec::from_iter(carrier.steps.iter().filter_map(placement))[..] else {
            unreachable!("an exchange writes and reads")
        };

        before.iter().for_each(|stage| self.lift(&line, stage));
        let mut held = None;
        for axis in (1..sides.len()).rev() {
            let along = Placement::along(plan, sides, axis);
            self.exchange(held.as_ref().unwrap_or(written), &along, None);
            self.transform_lines(axis, |line| &line.forward);
            held = Some(along);
        }
        let mut arithmetic = Vec::from_iter(carrier.steps.iter().filter(|step| step.is_arithmetic()).cloned());
        let twiddles = arithmetic.extract_if(.., |step| matches!(step, Step::Twiddles(_))).next();
        let twiddles = twiddles.map(|loads| self.rounds(0).step(&loads, line.table));
        self.exchange(held.as_ref().unwrap_or(written), read, twiddles);
        // The next exchange no longer writes where this one has read.
        let make_way = after.iter().any(writes).then_some(Step::Barrier);
        let butterflies = Vec::from_iter(arithmetic.iter().map(|step| self.lifted_step(&line, step)));
        let stage = self.lowering.program.stages.last_mut().expect("the exchange is a stage");
        stage.steps.extend(make_way.into_iter().chain(butterflies));
        stage.outputs = carrier.outputs * plan.axes[0].rounds;
        stage.summary = format!("Axis 0: {}", carrier.summary);
        after.iter().for_each(|stage| self.lift(&line, stage));
    }

    /// The sides of the signal as complex values.
    fn signal_sides(&self) -> Vec<usize> {
        self.plan.config.sides_ending(|side| side >> u32::from(self.plan.folded))
    }

    fn rounds(&self, axis: usize) -> Rounds<'a> {
        Rounds { plan: self.plan, axis: &self.plan.axes[axis] }
    }

    fn line(&mut self, axis: usize) -> Rc<Line> {
        let config = &self.plan.config;
        let mut plan = self.plan.axes[axis].line.clone();
        let scales_itself = plan.config.is_real() && config.precision == Precision::F16;
        plan.config.norm = if scales_itself { config.norm } else { self.norm };
        let lowered = self.lines.entry((axis, plan.config.norm)).or_insert_with(|| {
            let program = row::program(&plan, self.lowering.filters);
            Rc::new(Line { axis, table: self.lowering.table(program.twiddles.iter().copied()), program })
        });
        lowered.clone()
    }

    fn transform_lines(&mut self, axis: usize, direction: fn(&Program) -> &Option<Vec<usize>>) {
        let line = self.line(axis);
        for &stage in direction(&line.program).iter().flatten() {
            self.lift(&line, &line.program.stages[stage]);
        }
    }

    /// Appends a line's stage, for all lines of its axis.
    fn lift(&mut self, line: &Line, stage: &Stage) {
        let axis = line.axis;
        let rounds = self.plan.axes[axis].rounds;
        let steps = stage.steps.iter().map(|step| self.lifted_step(line, step)).collect();
        self.push(Stage {
            name: format!("axis_{axis}_{}", stage.name),
            summary: format!("Axis {axis}: {}", stage.summary),
            inputs: stage.inputs * rounds,
            outputs: stage.outputs * rounds,
            steps,
        });
    }

    fn lifted_step(&mut self, line: &Line, step: &Step) -> Step {
        let rounds = self.rounds(line.axis);
        let &Step::Apply(function) = step else { return rounds.step(step, line.table) };
        let function = &line.program.functions[function];
        self.lowering.apply(rounds.function(function, format!("{}_of_axis_{}", function.name, line.axis)))
    }

    /// From the lines of one axis to those of another. `None` is a fragment's placement.
    fn transpose(&mut self, sides: &[usize], from: Option<usize>, to: Option<usize>) {
        if from.xor(to) == Some(0) && self.first_axis_lies_flat() {
            return;
        }
        let plan = self.plan;
        let placement = |axis: Option<usize>| match axis {
            Some(axis) => Placement::along(plan, sides, axis),
            None => Placement::flat(plan, sides),
        };
        self.exchange(&placement(from), &placement(to), None);
    }

    fn exchange(&mut self, writer: &Placement, reader: &Placement, twiddles: Option<Step>) {
        let [to, from] = writer.addresses_to(reader);
        let make_way = self.after_the_last_read(Lowering::make_way(&to));
        let steps = make_way.into_iter().chain(self.lowering.exchange(&to, twiddles, RegisterSet::Values, &from));
        let summary = "Gives each thread other lines of the tile, through shared memory.".into();
        self.push(Stage {
            name: "transpose".into(),
            summary,
            inputs: to.len(),
            outputs: from.len(),
            steps: steps.collect(),
        });
    }

    /// Puts a barrier as early as it can stand, so that warps drift apart over the arithmetic between it and the writes.
    /// It comes back if there is no earlier stage.
    fn after_the_last_read(&mut self, barrier: Step) -> Option<Step> {
        let stages = &mut self.lowering.program.stages[self.start..];
        let last_access = |stage: &Stage| stage.steps.iter().rposition(|step| !step.is_arithmetic());
        let Some((stage, position)) =
            stages.iter_mut().rev().find_map(|stage| last_access(stage).map(|at| (stage, at)))
        else {
            return Some(barrier);
        };
        if stage.steps[position] != barrier {
            stage.steps.insert(position + 1, barrier);
        }
        None
    }

    fn swap(&mut self, slots: usize) {
        let name = self.unused_name("swap");
        let summary = "Swaps real and imaginary parts; between two swaps, a forward FFT is an inverse one.";
        self.lowering.local(&name, summary, slots, |_, x| x.iter().map(|z| z.swapped()).collect());
    }

    fn push(&mut self, stage: Stage) {
        let name = self.unused_name(&stage.name);
        self.lowering.program.stages.push(Stage { name, ..stage });
    }

    fn unused_name(&self, stem: &str) -> String {
        let mut names = (1..).map(|use_count| if use_count == 1 { stem.into() } else { format!("{stem}_{use_count}") });
        names.find(|name| self.lowering.stage_named(name).is_none()).expect("the names never end")
    }
}
