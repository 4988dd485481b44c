//! Loads and stores for short lines, whose few threads would each touch another sector of memory.
//!
//! The block's threads take its rows' items in turn, as if the rows were one, and trade them in shared memory.

use fft_codegen::Plan;

use super::code::Code;
use crate::ir::builder::Value;
use crate::ir::integers::{Guard, Int};
use crate::ir::kernel::{Action, Barrier, Memory};
use crate::schedule::staged_pitch;

/// An item of one of the block's rows, which a thread holds.
pub(super) struct Slot {
    pub row: Int,
    /// Its place in the line.
    pub number: Int,
    /// Whether the thread has an item here at all.
    pub exists: Guard,
}

/// The block's rows in shared memory.
pub(super) struct Staging {
    /// The items that the thread loads or stores.
    pub items: Vec<Slot>,
    pitch: usize,
    reals: usize,
    /// Whether the transform uses that memory too.
    is_shared: bool,
}

impl Staging {
    /// For lines of `len` items of so many reals. The block has at least `len` threads.
    pub fn new(code: &mut Code, plan: &Plan, threads: usize, len: usize, reals: usize) -> Self {
        let thread = code.counter(Action::Thread, threads);
        // Whole rows at a time, so that a thread's items are a constant apart.
        let [own_row, number] = code.divide(&thread, len);
        let at_once = threads / len;
        let item = |first: usize| {
            let rows = at_once.min(plan.ffts_per_block - first);
            let row = code.at_most(&own_row, rows - 1).plus(first as i64);
            Slot { row, number: number.clone(), exists: code.below(&own_row, rows) }
        };
        let items = (0..plan.ffts_per_block).step_by(at_once).map(item).collect();
        Self { items, pitch: staged_pitch(len), reals, is_shared: plan.row_threads > 1 }
    }

    /// Trades the values of [`Self::items`] for those of the thread's `own` slots.
    pub fn spread(&self, code: &mut Code, values: Vec<Value>, own: &[Slot]) -> Vec<Value> {
        let values = self.trade(code, values, &self.items, own);
        if self.is_shared {
            code.barrier(Barrier::Block);
        }
        values
    }

    /// The inverse of [`Self::spread`], after whatever else has read the memory.
    pub fn collect(&self, code: &mut Code, values: Vec<Value>, own: &[Slot]) -> Vec<Value> {
        code.barrier(Barrier::Block);
        self.trade(code, values, own, &self.items)
    }

    fn trade(&self, code: &mut Code, values: Vec<Value>, from: &[Slot], to: &[Slot]) -> Vec<Value> {
        let index = |item: &Slot| -> Int { &(&item.row * self.pitch + &item.number) * self.reals };
        for (item, value) in from.iter().zip(values) {
            code.store(Memory::Shared, &index(item), &value[..self.reals], item.exists);
        }
        code.barrier(Barrier::Block);
        to.iter().map(|item| code.load(Memory::Shared, &index(item), self.reals, item.exists)).collect()
    }
}
