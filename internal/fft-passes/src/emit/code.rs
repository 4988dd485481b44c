//! A kernel while it is being written, with the constants that it shares with the plan's other kernels.

use std::collections::HashMap;
use std::ops::{Deref, DerefMut};
use std::sync::Arc;

use fft_codegen::Config;
use fft_ptx::End;

use crate::describe::shapes::MAX_ITEMS;
use crate::ir::builder::{Builder, Value};
use crate::ir::integers::{Guard, Int};
use crate::ir::kernel::Action;

pub(super) struct Code<'a> {
    pub builder: Builder,
    pub tables: &'a mut Tables,
    /// The distance between the items of a thread.
    pub slot_step: i64,
    /// As in the schedule.
    pub capacity: Option<usize>,
}

impl Code<'_> {
    /// The share of the launch's batch in something that is a multiple of the capacity.
    pub fn share(&mut self, at_capacity: usize) -> Int {
        let Some(capacity) = self.capacity else { return at_capacity.into() };
        &self.integer(Action::Batch, [1, capacity as i64], &[]) * (at_capacity / capacity)
    }

    /// Whether `value` is below the batch's share of `at_capacity`.
    pub fn below_share(&mut self, value: &Int, at_capacity: usize) -> Guard {
        let excess = value.clone() - &self.share(at_capacity);
        self.below(&excess, 0)
    }

    /// What the user's function makes of the item at these coordinates of the launch's batch.
    pub fn call_back(&mut self, end: End, at: &[Int], value: Value, guard: Guard) -> Value {
        let mut at = at.to_vec();
        if self.capacity.is_some() {
            at[0] = self.integer(Action::FirstArray, [0, MAX_ITEMS as i64], &[]) + &at[0];
        }
        self.callback(end, &at, value, guard)
    }
}

impl Deref for Code<'_> {
    type Target = Builder;

    fn deref(&self) -> &Builder {
        &self.builder
    }
}

impl DerefMut for Code<'_> {
    fn deref_mut(&mut self) -> &mut Builder {
        &mut self.builder
    }
}

#[derive(Default)]
pub(super) struct Tables {
    pub reals: Vec<f64>,
    starts: HashMap<Table, i64>,
}

#[derive(PartialEq, Eq, Hash)]
pub(super) enum Table {
    /// The twiddles of a block's transform.
    Twiddles(Config),
    /// An index for each lane.
    Indices(Arc<[u16]>),
    CoarseRoots {
        period: usize,
    },
    FineRoots {
        period: usize,
    },
}

impl Tables {
    /// Where a table starts, which is at an even index. It is made when it is first asked for.
    pub fn start(&mut self, table: Table, make: impl FnOnce() -> Vec<f64>) -> i64 {
        *self.starts.entry(table).or_insert_with(|| {
            let start = self.reals.len().next_multiple_of(32);
            self.reals.resize(start, 0.0);
            self.reals.extend(make());
            start as i64
        })
    }
}
