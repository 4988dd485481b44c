//! One pass over memory: each line along an axis is loaded, transformed within a block, and stored.

use fft_codegen::Program;

use crate::block::{Block, Need, SECTOR_BYTES};
use crate::code::{Action, Barrier, Builder, Guard, Int, Kernel, Value};
use crate::planner::Planner;
use crate::port::{Sink, Source, with};
use crate::transcribe::{Seat, Transcriber};

const MAX_BLOCKS: usize = i32::MAX as usize;
/// A larger block has no registers to keep the forward transform's twiddles for the inverse.
const ROOMY_THREADS: usize = 512;

/// A launch, and what it is made of.
#[derive(Clone, Debug)]
pub struct Pass {
    /// The code.
    pub kernel: Kernel,
    /// The options of its transform, as in the attribute.
    pub options: String,
    /// The plan of that transform.
    pub plan: fft_codegen::Plan,
    /// The lines that it transforms.
    pub lines: usize,
    /// Whether the load and the store run across the lines, as for columns.
    pub across: [bool; 2],
}

/// What happens to a line.
#[derive(Clone)]
pub(crate) enum Step {
    Forward,
    Inverse,
    /// Forward, a product with this, and back.
    Filter(Source),
}

/// The lines along one axis of a shape.
#[derive(Clone)]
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

    /// The other axes that have several items, nearest in memory first.
    fn others(&self, strides: &[usize]) -> Vec<usize> {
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

impl Planner<'_> {
    pub fn pass(&mut self, lines: &Lines, step: &Step, source: &Source, sink: &Sink) -> Result<(), String> {
        if lines.shape.contains(&0) {
            return Ok(());
        }
        let columns = [&source.strides, &sink.strides].map(|strides| lines.are_columns(strides));
        let strides = if columns == [true, false] { &source.strides } else { &sink.strides };
        let order = lines.others(strides);
        let mut counts = Vec::from_iter(order.iter().map(|&axis| lines.shape[axis]));
        let column_item = columns.contains(&true).then(|| (strides[order[0]] * self.real_bytes()).min(SECTOR_BYTES));
        let whole_sectors = |&axis: &usize| (strides[axis] * self.real_bytes()).is_multiple_of(SECTOR_BYTES);
        let aligned = order.iter().skip(1).chain([&lines.axis]).all(whole_sectors);
        if let Some(item) = column_item.filter(|_| aligned && counts[0] >= 32) {
            // A few idle rows keep each block's start at a whole sector.
            counts[0] = counts[0].next_multiple_of(SECTOR_BYTES / item);
        }
        let kind = match (step, lines.real) {
            (Step::Forward, false) => "dir = forward",
            (Step::Inverse, false) => "dir = inverse",
            (Step::Filter(_), false) => "dir = both",
            (Step::Forward, true) => "ty = r2c",
            (Step::Inverse, true) => "ty = c2r",
            (Step::Filter(_), true) => "ty = r2c, dir = both",
        };
        let (rows, ragged) = (counts.iter().product(), columns[1] && !aligned);
        let block = self.block(&Need { kind, real: lines.real, len: lines.len(), rows, column_item, ragged })?;

        let (plan, program) = (&block.plan, Program::new(&block.plan));
        let (cluster, blocks) = (plan.cluster.blocks, check_blocks(rows.div_ceil(block.rows) * plan.cluster.blocks)?);
        let mut code = Builder::new(&mut self.tables, self.precision, plan.row_threads, self.aligned);
        let across = columns.map(|columns| columns && block.across);
        Writer { lines, order, counts, block: &block, blocks, stores_shared: false }
            .write(&mut code, &program, step, across, source, sink);

        let (threads, shared_bytes) = (block.rows * plan.row_threads / cluster, block.shared_bytes());
        let (max_registers, precision) = (block.max_registers, self.precision);
        let kernel = Kernel { blocks, threads, cluster, shared_bytes, max_registers, precision, ops: code.finish() };
        let lines = lines.shape.iter().product::<usize>() / lines.len();
        let pass = Pass { kernel, options: block.options, plan: block.plan, lines, across };
        if self.setting_up { &mut self.passes.setup } else { &mut self.passes.run }.push(pass);
        Ok(())
    }
}

pub(crate) fn check_blocks(blocks: usize) -> Result<usize, String> {
    if blocks > MAX_BLOCKS {
        return Err(format!("a pass needs {blocks} blocks, and the limit is {MAX_BLOCKS}"));
    }
    Ok(blocks)
}

/// Writes the code of a pass.
pub(crate) struct Writer<'a> {
    pub lines: &'a Lines,
    /// The axes that the rows count through, fastest first, and how far.
    pub order: Vec<usize>,
    pub counts: Vec<usize>,
    pub block: &'a Block,
    pub blocks: usize,
    /// Whether the sink is in shared memory, where other rows may still be reading their exchange.
    pub stores_shared: bool,
}

impl Writer<'_> {
    pub fn write(
        &self,
        code: &mut Builder,
        program: &Program,
        step: &Step,
        across: [bool; 2],
        source: &Source,
        sink: &Sink,
    ) {
        let [seat, last_seat] = across.map(|across| self.seat(code, across));
        let mut transform = Transcriber { block: self.block, program, seat, next_seat: Some(last_seat) };
        let stages = |stages: &Option<Vec<usize>>| stages.clone().expect("the plan has this direction");
        let (folded, starts_as_signal) = (self.block.plan.folded, !matches!(step, Step::Inverse));

        let items = self.items(code, &transform.seat, starts_as_signal);
        let mut values = Vec::from_iter(items.iter().map(|(at, guard)| (source.read)(code, at, *guard)));
        if starts_as_signal {
            if folded {
                values = values.chunks(2).map(|pair| [pair[0][0], pair[1][0]]).collect();
            }
            values = transform.run(code, &stages(&program.forward), values);
        }
        if let Step::Filter(filter) = step {
            if self.block.plan.block_threads() > ROOMY_THREADS {
                code.reload_tables();
            }
            let bins = self.items(code, &transform.seat, false);
            let product = |((at, guard), z): ((Vec<Int>, Guard), Value)| {
                let factor = (filter.read)(code, &at, guard);
                code.product(z, factor)
            };
            values = bins.into_iter().zip(values).map(product).collect();
        }
        let ends_as_signal = !matches!(step, Step::Forward);
        if ends_as_signal {
            values = transform.run(code, &stages(&program.inverse), values);
            if self.lines.real {
                let samples = values.iter().flat_map(|z| &z[..1 + usize::from(folded)]);
                values = samples.map(|&x| code.real(x)).collect();
            }
        }
        if self.stores_shared {
            code.barrier(Barrier::Block);
        }
        for ((at, guard), value) in self.items(code, &transform.seat, ends_as_signal).into_iter().zip(values) {
            (sink.write)(code, &at, guard, value);
        }
    }

    fn seat(&self, code: &mut Builder, across: bool) -> Seat {
        let (plan, rows) = (&self.block.plan, self.block.rows);
        let (cluster, run) = (plan.cluster.blocks, plan.cluster.run);
        let thread = code.counter(Action::Thread, rows * plan.row_threads / cluster);
        if cluster > 1 {
            let ([turn, place], block) = (code.divide(&thread, run), code.counter(Action::Block, self.blocks));
            let [_, member] = code.divide(&block, cluster);
            return Seat { row: Int::default(), lane: place + &(&(member + &(&turn * cluster)) * run) };
        }
        let [slow, fast] = code.divide(&thread, if across { rows } else { plan.row_threads });
        if across { Seat { row: fast, lane: slow } } else { Seat { row: slow, lane: fast } }
    }

    /// The coordinates of each of the thread's items, of the signal or of the spectrum, and whether it has the item.
    fn items(&self, code: &mut Builder, seat: &Seat, signal: bool) -> Vec<(Vec<Int>, Guard)> {
        let plan = &self.block.plan;
        let block = code.counter(Action::Block, self.blocks);
        let mut row = &code.divide(&block, plan.cluster.blocks)[0] * self.block.rows + &seat.row;
        let (mut at, mut has_row) = (vec![Int::default(); self.lines.shape.len()], Guard::Always);
        for (position, (&axis, &count)) in self.order.iter().zip(&self.counts).enumerate() {
            let [rest, coordinate] =
                if position + 1 == self.order.len() { [Int::default(), row] } else { code.divide(&row, count) };
            let there = code.below(&coordinate, self.lines.shape[axis]);
            (row, has_row, at[axis]) =
                (rest, code.and(has_row, there), code.at_most(&coordinate, self.lines.shape[axis] - 1));
        }
        // With only one line, the block's other rows are idle.
        let is_first = code.below(&row, 1);
        let has_row = code.and(has_row, is_first);

        let (len, together) =
            if signal { (self.lines.len(), 1 + usize::from(plan.folded)) } else { (plan.spectrum_len(), 1) };
        let item = |slot: usize| {
            let number = (&seat.lane.plus((slot / together * plan.row_threads) as i64) * together)
                .plus((slot % together) as i64);
            let there = code.below(&number, len);
            (with(&at, self.lines.axis, code.at_most(&number, len - 1)), code.and(has_row, there))
        };
        (0..(len / together).div_ceil(plan.row_threads) * together).map(item).collect()
    }
}
