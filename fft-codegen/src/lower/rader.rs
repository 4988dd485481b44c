//! The stages of Rader's algorithm (see `rader`): two FFTs between two permutations.
//!
//! Sample 0 takes no part in the FFTs. It waits in a cell that only lane 0 touches, where it becomes bin 0.

use super::Lowering;
use super::passes::Operands;
use crate::graph::Complex;
use crate::index::Index;
use crate::program::{Address, Bank, Step};
use crate::rader::{filter, powers};

impl Lowering<'_> {
    pub(super) fn rader(&mut self) -> Vec<usize> {
        let prime = self.plan.points();
        let mut cells = vec![self.plan.spare_cell(); prime];
        powers(prime).into_iter().enumerate().for_each(|(exponent, power)| cells[power] = exponent);
        let by_exponent = self.listed(&self.in_order(prime), |item| cells[item]);
        let in_order = self.in_order(prime - 1);

        let first = self.permutation("gather", "Orders the samples by a generator's powers.", &by_exponent, &in_order);
        let there = self.passes(Operands::Complex, 1.0);
        let middle = self.rader_filter();
        let back = self.passes(Operands::Again, 1.0);
        let last = self.permutation("scatter", "Puts the bins in their natural order.", &in_order, &by_exponent);
        [vec![first], there, vec![middle], back, vec![last]].concat()
    }

    fn permutation(&mut self, name: &str, summary: &str, to: &[Address], from: &[Address]) -> usize {
        self.stage_named(name).unwrap_or_else(|| {
            let mut steps = vec![Step::Barrier];
            steps.extend(self.exchange(to, None, Bank::Values, from));
            self.stage(name.into(), summary.into(), to.len(), steps)
        })
    }

    fn rader_filter(&mut self) -> usize {
        let (name, summary) = ("filter", "Multiplies by the spectrum of the roots, adds sample 0, and makes bin 0.");
        if let Some(shared) = self.stage_named(name) {
            return shared;
        }
        let (loads, slots) = self.table_in_order(filter(self.plan.points()));
        let spare = vec![Address { lanes: Some(1), ..Address::new(Index::Const(0), self.plan.spare_cell()) }];

        let mut graph = self.graph();
        let (x, h) = (graph.take(Bank::Values, slots), graph.take(Bank::Twiddles, slots));
        let sample_0 = graph.take(Bank::Mirror, 1)[0];
        let mut results: Vec<Complex> = vec![graph.sum(sample_0, x[0]), graph.product_add(h[0], x[0], sample_0)];
        results.extend((1..slots).map(|slot| graph.product(h[slot], x[slot])));
        let products = self.apply(graph.finish("filter_values", summary, &results));

        let rest = self.rearranged("without_bin_0", Bank::Values, slots + 1, |_, x| x[1..].into());
        let steps = vec![loads, Step::Read(Bank::Mirror, 0, spare.clone()), products, Step::Write(0, spare), rest];
        self.stage(name.into(), summary.into(), slots, steps)
    }
}
