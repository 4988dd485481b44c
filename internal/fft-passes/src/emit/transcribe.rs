//! Copies one of fft-codegen's programs into a kernel.

use fft_codegen::program::{Address, Function, Node, Operand, RegisterSet, Source, Step};
use fft_codegen::{BlockTransform, Index, Program, Scope};

use super::code::{Code, Table};
use crate::ir::builder::Value;
use crate::ir::integers::{Guard, Int};
use crate::ir::kernel::{Action, Barrier, Memory, Reg};

/// A thread's place in its block.
#[derive(Clone, PartialEq)]
pub(super) struct Seat {
    pub row: Int,
    pub lane: Int,
    /// False in the threads that a phase has no work for. They have its last thread's seat, and touch no data.
    pub is_needed: Guard,
}

pub(super) struct Transcriber<'a> {
    pub transform: &'a BlockTransform,
    pub program: &'a Program,
    pub seat: Seat,
    /// The seat that the thread takes at the next exchange of all its values, where it costs nothing.
    pub next_seat: Option<Seat>,
}

impl Transcriber<'_> {
    pub fn run(&mut self, code: &mut Code, stages: &[usize], values: Vec<Value>) -> Vec<Value> {
        let program = self.program;
        let mut sets = [values, Vec::new(), Vec::new()];
        let twiddles = || program.twiddles.as_flattened().to_vec();
        let table = code.tables.start(Table::Twiddles(self.transform.plan.config.clone()), twiddles);
        for stage in stages.iter().map(|&stage| &program.stages[stage]) {
            sets[RegisterSet::Values as usize].resize(stage.inputs, code.zero());
            for (position, step) in stage.steps.iter().enumerate() {
                match step {
                    Step::Barrier => code.barrier(self.barrier()),
                    Step::Arrive => code.barrier(Barrier::Arrive),
                    Step::Wait => code.barrier(Barrier::Wait),
                    Step::ClusterBarrier => code.barrier(Barrier::Cluster),
                    Step::Write(_, addresses) => {
                        addresses.iter().zip(&sets[0]).for_each(|(to, &value)| self.write(code, to, value));
                        let mut next =
                            stage.steps[position + 1..].iter().filter(|step| !matches!(step, Step::Twiddles(_)));
                        if let (Some(Step::Barrier), Some(Step::Read(RegisterSet::Values, ..))) =
                            (next.next(), next.next())
                        {
                            self.seat = self.next_seat.take().unwrap_or(self.seat.clone());
                        }
                    }
                    Step::Read(set, _, addresses) => {
                        let read = |from| {
                            let (index, guard) = self.cell(code, from);
                            code.load(Memory::Shared, &index, 2, guard)
                        };
                        sets[*set as usize] = addresses.iter().map(read).collect();
                    }
                    Step::Twiddles(addresses) => {
                        let read = |from: &Address| {
                            let index = &self.index(code, &from.base).plus(from.offset as i64) * 2;
                            code.look_up(&index.plus(table))
                        };
                        sets[RegisterSet::Twiddles as usize] = addresses.iter().map(read).collect();
                    }
                    &Step::Apply(function) => sets[0] = self.apply(code, &program.functions[function], &sets),
                }
            }
        }
        std::mem::take(&mut sets[0])
    }

    /// The barrier that waits for a line's threads.
    pub fn barrier(&self) -> Barrier {
        let is_in_a_warp = self.transform.plan.scope() == Scope::Warp && !self.transform.is_across;
        if is_in_a_warp { Barrier::Warp } else { Barrier::Block }
    }

    fn write(&self, code: &mut Code, to: &Address, [re, im]: Value) {
        let (index, guard) = self.cell(code, to);
        let Some(block) = &to.block else { return code.store(Memory::Shared, &index, &[re, im], guard) };
        let block = self.index(code, block);
        code.send(&block, &index, &[re, im], guard);
    }

    /// The first real of a cell, and whether the thread uses it.
    fn cell(&self, code: &mut Code, address: &Address) -> (Int, Guard) {
        let cell =
            self.index(code, &address.base).plus(address.offset as i64) + &(&self.seat.row * self.transform.pitch);
        let has_lane = address.lanes.map_or(Guard::Always, |lanes| code.below(&self.seat.lane, lanes));
        (&cell * 2, code.and(has_lane, self.seat.is_needed))
    }

    fn index(&self, code: &mut Code, index: &Index) -> Int {
        match index {
            Index::Lane => self.seat.lane.clone(),
            &Index::Const(value) => value.into(),
            Index::Listed(entries) => {
                let reals = || entries.iter().flat_map(|&entry| [entry.into(), 0.0]).collect();
                let start = code.tables.start(Table::Indices(entries.clone()), reals);
                let [entry, _] = code.look_up(&(&self.seat.lane * 2).plus(start));
                code.whole(entry, u16::MAX.into())
            }
            Index::Add(a, b) => self.index(code, a) + &self.index(code, b),
            Index::Sub(a, b) => self.index(code, a) - &self.index(code, b),
            Index::Mul(a, by) => &self.index(code, a) * *by,
            Index::Div(a, by) | Index::Rem(a, by) => {
                let a = self.index(code, a);
                let [quotient, remainder] = code.divide(&a, *by);
                if matches!(index, Index::Div(..)) { quotient } else { remainder }
            }
        }
    }

    fn apply(&self, code: &mut Code, function: &Function, sets: &[Vec<Value>; 3]) -> Vec<Value> {
        let read = |code: &mut Code, nodes: &[Reg], Operand { source, negated }: Operand| {
            let value = match source {
                Source::Const(bits) => code.constant(f64::from_bits(bits)),
                Source::Input(set, index, part) => sets[set as usize][index][part],
                Source::Node(index) => nodes[index],
            };
            if negated { code.negated(value) } else { value }
        };
        let mut nodes = Vec::new();
        for node in &function.nodes {
            let (action, operands): (_, &[_]) = match node {
                Node::Add(operands) => (Action::Add, operands),
                Node::Mul(operands) => (Action::Multiply, operands),
                Node::Fma(operands) => (Action::Fma, operands),
                Node::IfBelow(_, operands) => (Action::Select, operands),
            };
            let x = Vec::from_iter(operands.iter().map(|&operand| read(code, &nodes, operand)));
            nodes.push(match *node {
                Node::IfBelow(limit, _) => {
                    let low = code.below(&self.seat.lane, limit);
                    code.choose(low, [x[0]; 2], [x[1]; 2])[0]
                }
                _ => code.arithmetic(action, &x),
            });
        }
        function.results.iter().map(|parts| parts.map(|part| read(code, &nodes, part))).collect()
    }
}
