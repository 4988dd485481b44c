//! Writes the code of a phase: which thread loads and stores which item, around the transform.

use fft_codegen::{BlockTransform, Plan, Program};
use fft_target::hardware::CACHE_LINE_BYTES;

use super::code::Code;
use super::moves::Place;
use super::staging::{Slot, Staging};
use super::transcribe::{Seat, Transcriber};
use super::{filter, port};
use crate::ir::builder::Value;
use crate::ir::integers::{Guard, Int};
use crate::ir::kernel::{Action, Barrier};
use crate::schedule::port::Base;
use crate::schedule::{Counted, Operation, Pass, Phase, Route};

pub(super) struct PhaseWriter<'a> {
    pub pass: &'a Pass,
    pub phase: &'a Phase,
    pub transform: &'a BlockTransform,
}

impl PhaseWriter<'_> {
    pub fn write(&self, code: &mut Code, prefetch_distance: Option<usize>) {
        let Phase { lines, operation, ports, routes, .. } = self.phase;
        let plan = self.plan();
        let program = &Program::new(plan);
        let seats = routes.map(|route| self.seat(code, route));
        let mut fft =
            Transcriber { transform: self.transform, program, seat: seats.input, next_seat: Some(seats.output) };
        let stages = |stages: &Option<Vec<usize>>| stages.clone().expect("the plan has this direction");
        let is_signal = operation.is_signal();

        let own = self.slots(code, &fft.seat, is_signal.input);
        let mut values = match routes.input {
            Route::Staged => {
                let staging = self.staging(code, is_signal.input);
                let loaded = self.load(code, &staging.items);
                staging.spread(code, loaded, &own)
            }
            _ => self.load(code, &own),
        };
        if matches!(ports.input.base, Base::Handover(_)) && plan.row_threads > 1 && fft.barrier() == Barrier::Warp {
            // Other warps may still be reading where this one's exchange writes.
            code.barrier(Barrier::Block);
        }
        if let Some(distance) = prefetch_distance {
            code.is_prefetching = true;
            self.load_ahead(code, &fft.seat, distance);
            code.is_prefetching = false;
        }
        if is_signal.input {
            if plan.folded {
                values = values.chunks(2).map(|pair| [pair[0][0], pair[1][0]]).collect();
            }
            values = fft.run(code, &stages(&program.forward), values);
        }
        if let Operation::Filter(filter) = operation {
            if plan.reloads_twiddles() {
                code.reload_tables();
            }
            let bins = self.slots(code, &fft.seat, false);
            let filtered = |(bin, z): (&Slot, Value)| {
                let place = self.place(code, bin);
                filter::apply(code, filter, &place, z)
            };
            values = bins.iter().zip(values).map(filtered).collect();
        }
        if is_signal.output {
            values = fft.run(code, &stages(&program.inverse), values);
            if lines.real {
                let samples = values.iter().flat_map(|z| &z[..1 + usize::from(plan.folded)]);
                values = samples.map(|&x| code.real(x)).collect();
            }
        }
        // The first barriers end all reads of the memory that the tiles take.
        let (before, after): (&[_], _) = match &ports.output.base {
            Base::Handover(tiles) if tiles.crosses => (&[Barrier::Arrive, Barrier::Wait], Some(Barrier::Cluster)),
            Base::Handover(_) => (&[Barrier::Block], Some(Barrier::Block)),
            _ => (&[], None),
        };
        before.iter().for_each(|&barrier| code.barrier(barrier));
        let mut slots = self.slots(code, &fft.seat, is_signal.output);
        if routes.output == Route::Staged {
            let staging = self.staging(code, is_signal.output);
            values = staging.collect(code, values, &slots);
            slots = staging.items;
        }
        for (slot, value) in slots.iter().zip(values) {
            let place = self.place(code, slot);
            port::store(code, &ports.output, &place, value);
        }
        after.into_iter().for_each(|barrier| code.barrier(barrier));
    }

    fn plan(&self) -> &Plan {
        &self.transform.plan
    }

    fn load(&self, code: &mut Code, slots: &[Slot]) -> Vec<Value> {
        let places = Vec::from_iter(slots.iter().map(|slot| self.place(code, slot)));
        places.iter().map(|place| port::load(code, &self.phase.ports.input, place)).collect()
    }

    /// Loads one item in each cache line of the lines that are `bytes` later. Lines of the array that share cache lines
    /// share this work.
    fn load_ahead(&self, code: &mut Code, seat: &Seat, bytes: usize) {
        let Phase { lines, order, operation, ports, .. } = self.phase;
        let is_signal = operation.is_signal().input;
        let len = lines.items(is_signal);
        let threads = self.plan().row_threads;
        let real_bytes = code.precision.real_bytes();
        let on_columns = lines.are_columns(&ports.input.distances);
        let distance = ports.input.distances[if on_columns { order[0].axis } else { lines.axis }];
        let together = (CACHE_LINE_BYTES / (distance * real_bytes).max(1)).max(1);
        let line_bytes = len * real_bytes * self.item_reals(is_signal);
        let all = self.phase.numbered_lines();
        let own = self.line(code, &seat.row);
        let (own, first) = match on_columns {
            true => {
                let [group, member] = code.divide(&own, together);
                (&group * together, &member * threads + &seat.lane)
            }
            false => (own, &seat.lane * together),
        };
        let ahead = bytes.div_ceil(line_bytes).next_multiple_of(if on_columns { together } else { 1 }) as i64;
        let later = if self.pass.slabs.backwards {
            let from_the_end = code.at_most(&(Int::from(all) - &own).plus(ahead), all);
            code.as_one_term(&(Int::from(all) - &from_the_end))
        } else {
            own.plus(ahead)
        };
        for start in (0..len).step_by(together * threads) {
            let slot = slot(code, seat, &first.plus(start as i64), len);
            let place = self.place_in(code, &later, &slot);
            port::load(code, &ports.input, &place);
        }
    }

    fn seat(&self, code: &mut Code, route: Route) -> Seat {
        let Plan { cluster, row_threads, ffts_per_block, .. } = *self.plan();
        let thread = code.counter(Action::Thread, self.pass.block.threads);
        if cluster.blocks > 1 {
            let [turn, place] = code.divide(&thread, cluster.run);
            let block = code.counter(Action::Block, self.pass.blocks);
            let [_, member] = code.divide(&block, cluster.blocks);
            let lane = place + &(&(member + &(&turn * cluster.blocks)) * cluster.run);
            return Seat { row: Int::default(), lane, is_needed: Guard::Always };
        }
        let is_needed = code.below(&thread, row_threads * ffts_per_block);
        let thread = code.at_most(&thread, row_threads * ffts_per_block - 1);
        let is_across = route == Route::Across;
        let [slow, fast] = code.divide(&thread, if is_across { ffts_per_block } else { row_threads });
        if is_across { Seat { row: fast, lane: slow, is_needed } } else { Seat { row: slow, lane: fast, is_needed } }
    }

    fn item_reals(&self, is_signal: bool) -> usize {
        if is_signal && self.phase.lines.real { 1 } else { 2 }
    }

    fn staging(&self, code: &mut Code, is_signal: bool) -> Staging {
        Staging::new(
            code,
            self.plan(),
            self.pass.block.threads,
            self.phase.lines.items(is_signal),
            self.item_reals(is_signal),
        )
    }

    /// The thread's items of the signal, or of the spectrum.
    fn slots(&self, code: &mut Code, seat: &Seat, is_signal: bool) -> Vec<Slot> {
        let threads = self.plan().row_threads;
        let len = self.phase.lines.items(is_signal);
        let together = 1 + usize::from(is_signal && self.plan().folded);
        let own = |number: usize| {
            let first = &seat.lane.plus((number / together * threads) as i64) * together;
            slot(code, seat, &first.plus((number % together) as i64), len)
        };
        (0..(len / together).div_ceil(threads) * together).map(own).collect()
    }

    /// The number among all lines of one of the block's rows.
    fn line(&self, code: &mut Code, row: &Int) -> Int {
        let block = block(code, self.pass);
        &code.divide(&block, self.plan().cluster.blocks)[0] * self.plan().ffts_per_block + row
    }

    fn place(&self, code: &mut Code, slot: &Slot) -> Place {
        let line = self.line(code, &slot.row);
        self.place_in(code, &line, slot)
    }

    fn place_in(&self, code: &mut Code, line: &Int, slot: &Slot) -> Place {
        let Phase { lines, order, .. } = self.phase;
        let all = self.phase.numbered_lines();
        let may_pass_the_batch = code.capacity.is_some_and(|capacity| {
            let array_lines = self.pass.phases[0].numbered_lines() / capacity;
            let fills_blocks = array_lines.is_multiple_of(self.pass.block_lines()) && self.pass.neighbours == 1;
            lines.shape[0] == capacity && (code.is_prefetching || !fills_blocks)
        });
        let mut has_line = if may_pass_the_batch { code.below_share(line, all) } else { code.below(line, all) };
        let mut rest = code.at_most(line, all - 1);
        let mut at = vec![Int::default(); lines.shape.len()];
        for &Counted { axis, count } in order {
            let [slower, coordinate] = code.divide(&rest, count);
            let is_there = code.below(&coordinate, lines.shape[axis]);
            rest = slower;
            has_line = code.and(has_line, is_there);
            at[axis] = code.at_most(&coordinate, lines.shape[axis] - 1);
        }
        at[lines.axis] = slot.number.clone();
        let [tile, _] = code.divide(&slot.row, self.phase.tile_lines());
        Place { at, guard: code.and(has_line, slot.exists), tile }
    }
}

/// The block's number, in the order of the lines.
pub(super) fn block(code: &mut Code, pass: &Pass) -> Int {
    let block = code.counter(Action::Block, pass.blocks);
    if pass.slabs.backwards { code.as_one_term(&(Int::from(pass.blocks - 1) - &block)) } else { block }
}

/// Item `number` of the seat's row, if a line of `len` has it.
fn slot(code: &mut Code, seat: &Seat, number: &Int, len: usize) -> Slot {
    let exists = code.below(number, len);
    Slot { row: seat.row.clone(), exists: code.and(seat.is_needed, exists), number: code.at_most(number, len - 1) }
}
