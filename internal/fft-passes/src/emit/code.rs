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
    /// This and the origin are the schedule's.
    pub capacity: Option<usize>,
    pub origin: Option<&'a [usize]>,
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

    /// Whether the launch has only a part of the user's array, and is told which.
    pub fn takes_batch(&self) -> bool {
        self.capacity.is_some() || self.origin.is_some()
    }

    /// The coordinates in the user's whole array of those in the launch's part.
    pub fn in_the_whole(&mut self, at: &[Int]) -> Vec<Int> {
        let moved = |origin: &[usize]| at.iter().zip(origin).map(|(own, &start)| own.plus(start as i64)).collect();
        let mut at = self.origin.map_or_else(|| at.to_vec(), moved);
        if self.takes_batch() {
            at[0] = self.integer(Action::FirstArray, [0, MAX_ITEMS as i64], &[]) + &at[0];
        }
        at
    }

    /// What the user's function makes of an item of the launch's part.
    pub fn call_back(&mut self, end: End, at: &[Int], value: Value, guard: Guard) -> Value {
        let at = self.in_the_whole(at);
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
