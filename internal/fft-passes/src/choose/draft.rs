//! A schedule while it is being made.

use std::fmt;
use std::ops::Range;

use fft_target::Dir;

use super::machine::Machine;
use crate::describe::ends::{Ends, Item};
use crate::describe::job::Job;
use crate::describe::shapes::dense_strides;
use crate::ir::kernel::Buffer;
use crate::schedule::array::Array;
use crate::schedule::choices::Decision;
use crate::schedule::port::Port;
use crate::schedule::{Lines, Operation, Schedule};

/// A transform of each line along one axis. It becomes a pass, or a phase of one.
#[derive(Clone)]
pub(super) struct Sweep {
    pub lines: Lines,
    pub operation: Operation,
    pub ports: Ends<Port>,
    pub is_setup: bool,
}

impl Sweep {
    pub fn dir(&self) -> Dir {
        match self.operation {
            Operation::Forward => Dir::Forward,
            Operation::Inverse => Dir::Inverse,
            Operation::Filter(_) => Dir::Both,
        }
    }

    /// Whether its lines are columns where it loads, and where it stores.
    pub fn on_columns(&self) -> Ends<bool> {
        Ends::from_fn(|end| self.lines.are_columns(&self.ports[end].distances))
    }
}

pub(super) struct Draft<'a> {
    pub machine: &'a Machine,
    pub schedule: Schedule,
    /// The work for which passes have yet to be chosen, in order.
    pub sweeps: Vec<Sweep>,
    /// Whether new sweeps and passes are part of the setup.
    pub is_setting_up: bool,
    /// The reals of the scratch that are in use.
    pub scratch_used: usize,
    /// The reals of each array that has been allocated there.
    scratch_arrays: Vec<Range<usize>>,
    chooser: &'a mut dyn FnMut(&Decision) -> Option<usize>,
}

impl<'a> Draft<'a> {
    pub fn new(
        machine: &'a Machine,
        job: &Job,
        capacity: Option<usize>,
        chooser: &'a mut dyn FnMut(&Decision) -> Option<usize>,
    ) -> Self {
        let schedule = Schedule {
            precision: machine.precision,
            capacity,
            origin: job.origin().map(Into::into),
            passes: Vec::new(),
            scratch_len: 0,
            filter_len: 0,
            decisions: Vec::new(),
            halves: job.formats.map(|format| format.half),
            half_of_taps: job.filter_format.half,
        };
        Self {
            machine,
            schedule,
            sweeps: Vec::new(),
            is_setting_up: false,
            scratch_used: 0,
            scratch_arrays: Vec::new(),
            chooser,
        }
    }

    pub fn sweep(&mut self, lines: Lines, operation: Operation, ports: Ends<Port>) {
        if !lines.shape.contains(&0) {
            self.sweeps.push(Sweep { lines, operation, ports, is_setup: self.is_setting_up });
        }
    }

    /// The option that the chooser wants, or else the first. The setup is not worth tuning.
    ///
    /// Stored plans hold the question and the option's name, so change either only with its meaning.
    pub fn decide<T>(&mut self, question: impl fmt::Display, mut options: Vec<T>, name: impl Fn(&T) -> String) -> T {
        if options.len() == 1 || self.is_setting_up {
            return options.swap_remove(0);
        }
        let decision =
            Decision { question: question.to_string(), options: options.iter().map(name).collect(), picked: 0 };
        let picked = (self.chooser)(&decision).unwrap_or(0);
        self.schedule.decisions.push(Decision { picked, ..decision });
        options.swap_remove(picked)
    }

    /// Decides something about the next pass, whose transform has this size.
    pub fn decide_for_pass<T>(&mut self, size: usize, topic: &str, options: Vec<T>, name: impl Fn(&T) -> String) -> T {
        let number = self.schedule.run().count() + 1;
        self.decide(format_args!("pass {number} of size {size}: {topic}"), options, name)
    }

    /// Decides whether the next pass has a feature.
    pub fn decide_whether(&mut self, size: usize, topic: &str, usual: bool) -> bool {
        self.decide_for_pass(size, topic, vec![usual, !usual], |&wanted| if wanted { "yes" } else { "no" }.into())
    }

    /// A complex array in the scratch or the filter, whose axes are ordered as the distances in `like` are.
    pub fn allocate(&mut self, buffer: Buffer, lens: &[usize], like: &[usize]) -> Array {
        self.allocate_items(buffer, Item::Complex, lens, like)
    }

    pub fn allocate_items(&mut self, buffer: Buffer, item: Item, lens: &[usize], like: &[usize]) -> Array {
        let used = if buffer == Buffer::Filter { &mut self.schedule.filter_len } else { &mut self.scratch_used };
        // A batch that each run gives is the slowest axis, and a smaller one moves the scratch's starts down in proportion.
        let capacity = self.schedule.capacity;
        let mut like = like.to_vec();
        like.first_mut().filter(|_| capacity.is_some()).into_iter().for_each(|distance| *distance = usize::MAX);
        let start = used.next_multiple_of(32 * capacity.filter(|_| buffer == Buffer::Scratch).unwrap_or(1));
        *used = start + item.reals() * lens.iter().product::<usize>();
        self.scratch_arrays.extend((buffer == Buffer::Scratch).then_some(start..self.scratch_used));
        let strides = dense_strides(lens, &like).into_iter().map(|stride| stride as i64).collect();
        Array { buffer, start, strides, item, callback: None, is_half: false, blocks: None }
    }

    /// The reals of the scratch that the passes use. An array between the phases of a tile takes none.
    pub fn scratch_len(&self) -> usize {
        let phases = self.schedule.passes.iter().flat_map(|pass| &pass.phases);
        let written = phases.filter_map(|phase| phase.ports.output.array());
        let starts = Vec::from_iter(written.filter(|array| array.buffer == Buffer::Scratch).map(|array| array.start));
        self.scratch_arrays
            .iter()
            .filter(|reals| starts.contains(&reals.start))
            .map(|reals| reals.end)
            .max()
            .unwrap_or(0)
    }
}
