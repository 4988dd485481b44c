//! Divergence analysis: whether a block's threads can disagree on reaching a barrier, a shuffle or a vote.
//!
//! A value *varies* if it may differ between threads: it comes from a thread's number, or is set under a branch that
//! varies. The analysis may find divergence that cannot happen, and misses none. A way that ends in `trap` or `exit`
//! does not count, since no barrier waits for a thread that has ended.

mod graph;
#[cfg(test)]
mod tests;
mod values;

use std::collections::HashMap;

use crate::error::Result;
use crate::module::{Function, Module};
use crate::statement::Statement;
use graph::Graph;
use values::Values;

/// Kinds of instruction at which threads wait for each other.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Waits {
    /// A barrier or a shuffle, which need only their row's threads.
    pub for_row: bool,
    /// A vote, which needs the block's.
    pub for_block: bool,
}

impl Waits {
    fn of(statement: &Statement) -> Self {
        let opcode = if statement.waits_for_a_converged_warp() { "" } else { statement.opcode() };
        // A launch whose rows go their own ways never reaches a vote with this register.
        let for_block = opcode.starts_with("barrier.red") && !statement.text.contains("%in_step");
        Self {
            for_row: !for_block && ["bar.", "barrier.", "shfl."].iter().any(|name| opcode.starts_with(name)),
            for_block,
        }
    }

    fn any(self) -> bool {
        self.for_row || self.for_block
    }

    fn or(self, other: Self) -> Self {
        Self { for_row: self.for_row || other.for_row, for_block: self.for_block || other.for_block }
    }
}

/// The waits that only some of a block's threads may reach. `support` has the functions that the entry calls.
pub(crate) fn divergent_waits(support: &Module, entry: &Function) -> Result<Waits> {
    let callees = Callees::new(support);
    support
        .functions()
        .chain([entry])
        .try_fold(Waits::default(), |all, function| Ok(all.or(within(function, &callees)?)))
}

fn within(function: &Function, callees: &Callees) -> Result<Waits> {
    let waits = Vec::from_iter(function.body.iter().map(|statement| callees.waits_at(statement)));
    if !waits.iter().any(|waits| waits.any()) {
        return Ok(Waits::default());
    }
    let graph = Graph::new(function, |position| waits[position].any())?;
    let mut values = Values::new(function);
    let mut found = Waits::default();
    let mut agreed = Vec::from_iter(graph.forks());
    loop {
        let varying =
            Vec::from_iter(agreed.extract_if(.., |&mut fork| values.reads_varying(graph.last_statement(fork))));
        if varying.is_empty() {
            let guarded = (0..waits.len()).filter(|&position| waits[position].any() && values.guard_varies(position));
            return Ok(guarded.fold(found, |all, position| all.or(waits[position])));
        }
        for position in varying.into_iter().flat_map(|fork| graph.before_rejoining(fork)) {
            found = found.or(waits[position]);
            values.make_results_vary(position);
        }
    }
}

/// The waits in each function, with those of the functions that it calls.
struct Callees<'a>(HashMap<&'a str, Waits>);

impl<'a> Callees<'a> {
    fn new(support: &'a Module) -> Self {
        let mut callees = Self(support.functions().map(|function| (&*function.name, Waits::default())).collect());
        loop {
            let in_body = |function: &Function| {
                function.body.iter().fold(Waits::default(), |all, statement| all.or(callees.waits_at(statement)))
            };
            let next = support.functions().map(|function| (&*function.name, in_body(function))).collect();
            if next == callees.0 {
                return callees;
            }
            callees.0 = next;
        }
    }

    fn waits_at(&self, statement: &Statement) -> Waits {
        if !statement.is_call() {
            return Waits::of(statement);
        }
        match statement.callee() {
            Some(name) => self.0.get(name).copied().unwrap_or_default(),
            None => self.0.values().fold(Waits::default(), |all, &waits| all.or(waits)),
        }
    }
}
