//! The stages of Rader's algorithm (see `rader`): two FFTs between two permutations.
//!
//! Sample 0 takes no part in the FFTs. It waits in spare cells that only lane 0 touches, where it becomes bin 0.

use super::fft::Operands;
use super::lowering::Lowering;
use crate::arithmetic::graph::Complex;
use crate::arithmetic::rader::{filter, powers};
use crate::index::Index;
use crate::program::{Address, RegisterSet, Step};

impl Lowering<'_> {
    pub(super) fn rader(&mut self) -> Vec<usize> {
        let prime = self.plan.points();
        let mut cells = vec![0; prime];
        powers(prime).into_iter().enumerate().for_each(|(exponent, power)| cells[power] = exponent);
        let by_exponent = |part| {
            let spare = self.plan.spare_cell() + part;
            self.listed(&self.in_order(prime), |item| if item == 0 { spare } else { cells[item] })
        };
        let gather =
            self.exchange_by_part(None, RegisterSet::Values, |part| [by_exponent(part), self.in_order(prime - 1)]);
        let scatter =
            self.exchange_by_part(None, RegisterSet::Values, |part| [self.in_order(prime - 1), by_exponent(part)]);

        let first = self.permutation("gather", "Orders the samples by a generator's powers.", prime, gather);
        let there = self.fft(Operands::Complex, 1.0);
        let middle = self.rader_filter();
        let back = self.fft(Operands::Again, 1.0);
        let last = self.permutation("scatter", "Puts the bins in their natural order.", prime - 1, scatter);
        [vec![first], there, vec![middle], back, vec![last]].concat()
    }

    fn permutation(&mut self, name: &str, summary: &str, items: usize, exchange: Vec<Step>) -> usize {
        let slots = items.div_ceil(self.plan.row_threads);
        self.stage_named(name)
            .unwrap_or_else(|| self.stage(name.into(), summary.into(), slots, [vec![Step::Barrier], exchange].concat()))
    }

    fn rader_filter(&mut self) -> usize {
        let name = "filter";
        let summary = "Multiplies by the spectrum of the roots, adds sample 0, and makes bin 0.";
        if let Some(shared) = self.stage_named(name) {
            return shared;
        }
        let (loads, slots) =
            self.table_in_order(self.filters.entries(self.plan.fft_length, || filter(self.plan.points())));
        let parts = 0..self.plan.value_parts;
        let first = self.plan.spare_cell();
        let spare = |part| vec![Address { lanes: Some(1), ..Address::new(Index::Const(0), first + part) }];

        let mut graph = self.graph();
        let x = graph.take(RegisterSet::Values, slots);
        let h = graph.take(RegisterSet::Twiddles, slots);
        let sample_0 = graph.take(RegisterSet::Mirror, 1)[0];
        let mut results: Vec<Complex> = vec![graph.sum(sample_0, x[0]), graph.product_add(h[0], x[0], sample_0)];
        results.extend((1..slots).map(|slot| graph.product(h[slot], x[slot])));
        let products = self.apply(graph.finish("filter_values", summary, &results));

        let rest = self.rearranged("without_bin_0", RegisterSet::Values, slots + 1, |_, x| x[1..].into());
        let reads = parts.clone().map(|part| Step::Read(RegisterSet::Mirror, part, spare(part))).collect();
        let writes = parts.map(|part| Step::Write(part, spare(part))).collect();
        let steps = [vec![loads], reads, vec![products], writes, vec![rest]].concat();
        self.stage(name.into(), summary.into(), slots, steps)
    }
}
