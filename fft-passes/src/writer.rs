//! Writes the code of a pass: which thread loads and stores which item, around the transform.

use fft_codegen::Program;

use crate::block::Block;
use crate::code::{Action, Barrier, Builder, Guard, Int, Value};
use crate::pass::{Lines, Route, Step};
use crate::port::{Sink, Source, with};
use crate::staging::Stage;
use crate::transcribe::{Seat, Transcriber};

/// A larger block has no registers to keep the forward transform's twiddles for the inverse.
const ROOMY_THREADS: usize = 512;

pub(crate) struct Writer<'a> {
    pub lines: &'a Lines,
    /// The axes that the rows count through, fastest first, and how far.
    pub order: Vec<usize>,
    pub counts: Vec<usize>,
    pub block: &'a Block,
    pub blocks: usize,
    /// Whether the first block has the last rows.
    pub backwards: bool,
    /// Whether the sink is in shared memory, where other rows may still be reading their exchange.
    pub stores_shared: bool,
}

/// An item of one of the block's rows.
pub(crate) struct Item {
    pub row: Int,
    /// Its place in the line.
    pub number: Int,
    /// Whether the thread has an item here at all.
    pub exists: Guard,
}

impl Writer<'_> {
    pub fn write(&self, code: &mut Builder, step: &Step, routes: [Route; 2], source: &Source, sink: &Sink) {
        let (plan, program) = (&self.block.plan, &Program::new(&self.block.plan));
        let [seat, last_seat] = routes.map(|route| self.seat(code, route));
        let mut transform = Transcriber { block: self.block, program, seat, next_seat: Some(last_seat) };
        let stages = |stages: &Option<Vec<usize>>| stages.clone().expect("the plan has this direction");

        let starts_as_signal = !matches!(step, Step::Inverse);
        let own = self.items(code, &transform.seat, starts_as_signal);
        let mut values = match routes[0] {
            Route::Staged => {
                let stage = self.stage(code, starts_as_signal);
                let loaded = self.load(code, &stage.items, source);
                stage.spread(code, loaded, &own)
            }
            _ => self.load(code, &own, source),
        };
        if starts_as_signal {
            if plan.folded {
                values = values.chunks(2).map(|pair| [pair[0][0], pair[1][0]]).collect();
            }
            values = transform.run(code, &stages(&program.forward), values);
        }
        if let Step::Filter(filter) = step {
            if plan.block_threads() > ROOMY_THREADS {
                code.reload_tables();
            }
            let bins = self.items(code, &transform.seat, false);
            let product = |(bin, z): (&Item, Value)| {
                let (at, guard) = self.place(code, bin);
                let factor = (filter.read)(code, &at, guard);
                code.product(z, factor)
            };
            values = bins.iter().zip(values).map(product).collect();
        }
        let ends_as_signal = !matches!(step, Step::Forward);
        if ends_as_signal {
            values = transform.run(code, &stages(&program.inverse), values);
            if self.lines.real {
                let samples = values.iter().flat_map(|z| &z[..1 + usize::from(plan.folded)]);
                values = samples.map(|&x| code.real(x)).collect();
            }
        }
        if self.stores_shared {
            code.barrier(Barrier::Block);
        }
        let mut items = self.items(code, &transform.seat, ends_as_signal);
        if routes[1] == Route::Staged {
            let stage = self.stage(code, ends_as_signal);
            (values, items) = (stage.collect(code, values, &items), stage.items);
        }
        for (item, value) in items.iter().zip(values) {
            let (at, guard) = self.place(code, item);
            (sink.write)(code, &at, guard, value);
        }
    }

    fn load(&self, code: &mut Builder, items: &[Item], source: &Source) -> Vec<Value> {
        let places = Vec::from_iter(items.iter().map(|item| self.place(code, item)));
        places.iter().map(|(at, guard)| (source.read)(code, at, *guard)).collect()
    }

    fn seat(&self, code: &mut Builder, route: Route) -> Seat {
        let (plan, rows) = (&self.block.plan, self.block.rows());
        let (cluster, run) = (plan.cluster.blocks, plan.cluster.run);
        let thread = code.counter(Action::Thread, plan.block_threads());
        if cluster > 1 {
            let ([turn, place], block) = (code.divide(&thread, run), code.counter(Action::Block, self.blocks));
            let [_, member] = code.divide(&block, cluster);
            return Seat { row: Int::default(), lane: place + &(&(member + &(&turn * cluster)) * run) };
        }
        let across = route == Route::Across;
        let [slow, fast] = code.divide(&thread, if across { rows } else { plan.row_threads });
        if across { Seat { row: fast, lane: slow } } else { Seat { row: slow, lane: fast } }
    }

    /// The items in a line of the signal, or of the spectrum.
    fn len(&self, signal: bool) -> usize {
        if signal { self.lines.len() } else { self.block.plan.spectrum_len() }
    }

    fn stage(&self, code: &mut Builder, signal: bool) -> Stage {
        Stage::new(code, self.block, self.len(signal), if signal && self.lines.real { 1 } else { 2 })
    }

    /// The item in each of the thread's slots.
    fn items(&self, code: &mut Builder, seat: &Seat, signal: bool) -> Vec<Item> {
        let (plan, len) = (&self.block.plan, self.len(signal));
        let together = 1 + usize::from(signal && plan.folded);
        let item = |slot: usize| {
            let first = &seat.lane.plus((slot / together * plan.row_threads) as i64) * together;
            let number = first.plus((slot % together) as i64);
            Item { row: seat.row.clone(), exists: code.below(&number, len), number: code.at_most(&number, len - 1) }
        };
        (0..(len / together).div_ceil(plan.row_threads) * together).map(item).collect()
    }

    /// An item's coordinates, and whether the array has it.
    fn place(&self, code: &mut Builder, item: &Item) -> (Vec<Int>, Guard) {
        let mut block = code.counter(Action::Block, self.blocks);
        if self.backwards {
            block = code.as_one_term(&(Int::from(self.blocks - 1) - &block));
        }
        let row = &code.divide(&block, self.block.plan.cluster.blocks)[0] * self.block.rows() + &item.row;
        let rows = self.counts.iter().product();
        let (mut has_row, mut rest) = (code.below(&row, rows), code.at_most(&row, rows - 1));
        let mut at = vec![Int::default(); self.lines.shape.len()];
        for (&axis, &count) in self.order.iter().zip(&self.counts) {
            let ([slower, coordinate], len) = (code.divide(&rest, count), self.lines.shape[axis]);
            let there = code.below(&coordinate, len);
            (rest, has_row, at[axis]) = (slower, code.and(has_row, there), code.at_most(&coordinate, len - 1));
        }
        (with(&at, self.lines.axis, item.number.clone()), code.and(has_row, item.exists))
    }
}
