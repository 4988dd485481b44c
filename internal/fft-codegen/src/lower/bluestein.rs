//! The stages of Bluestein's algorithm (see `chirp`): two FFTs between three products with tables.

use fft_target::Precision;

use super::fft::Operands;
use super::lowering::Lowering;
use crate::arithmetic::chirp::{chirp, filter};
use crate::arithmetic::graph::{Complex, Graph, ZERO};
use crate::program::RegisterSet;

impl Lowering<'_> {
    /// From the first `inputs` items to the first `outputs`, times `scale`.
    pub(super) fn bluestein(&mut self, [inputs, outputs]: [usize; 2], scale: f64) -> Vec<usize> {
        let plan = self.plan;
        let points = plan.points();
        let threads = plan.row_threads;
        let name = |stem: &str| if inputs < outputs { format!("{stem}_inverse") } else { stem.into() };
        let chirps = |items: usize| (0..items.next_multiple_of(threads)).map(|n| chirp(n, points).parts()).collect();

        let summary = "Multiplies by the chirp, and pads with zeros.";
        let first = self.product(
            &name("chirp"),
            summary,
            || chirps(inputs),
            |graph, slot, z, c| {
                let product = graph.product(c, z);
                graph.if_below(inputs - slot * threads, product, Complex { re: ZERO, im: ZERO })
            },
        );
        // The first FFT's results can be √M times the last's, so f16 lends that factor to the filter.
        let loan = if plan.config.precision == Precision::F16 { (1 << points.ilog2().div_ceil(2)).into() } else { 1.0 };
        let there = self.fft(Operands::Padded(inputs.div_ceil(threads)), scale / loan);

        let summary = "Multiplies by the chirp's spectrum, and swaps parts, so that the next FFT is an inverse one.";
        let filters = self.filters;
        let spectrum = || {
            let entries = filters.entries(plan.fft_length, || filter([inputs, outputs], plan.fft_length));
            entries.into_iter().map(|z| z.map(|part| part * loan)).collect()
        };
        let middle = self.product(&name("filter"), summary, spectrum, |graph, _, z, h| graph.product(h, z).swapped());
        // A power of two has few twiddles.
        let back = self.fft(if plan.fft_length.is_power_of_two() { Operands::Complex } else { Operands::Again }, 1.0);

        // A second copy of the table, or the compiler would hold the first in registers through both FFTs.
        let summary = "Swaps the parts back, and multiplies by the chirp.";
        let last =
            self.product(&name("unchirp"), summary, || chirps(outputs), |graph, _, z, c| graph.product(c, z.swapped()));
        [vec![first], there, vec![middle], back, vec![last]].concat()
    }

    /// A stage that combines each item with its entry of a table.
    fn product(
        &mut self,
        name: &str,
        summary: &str,
        entries: impl FnOnce() -> Vec<[f64; 2]>,
        combine: impl Fn(&mut Graph, usize, Complex, Complex) -> Complex,
    ) -> usize {
        if let Some(shared) = self.stage_named(name) {
            return shared;
        }
        let (loads, slots) = self.table_in_order(entries());
        let mut graph = self.graph();
        let x = graph.take(RegisterSet::Values, slots);
        let w = graph.take(RegisterSet::Twiddles, slots);
        let results: Vec<Complex> = (0..slots).map(|slot| combine(&mut graph, slot, x[slot], w[slot])).collect();
        let steps = vec![loads, self.apply(graph.finish(&format!("{name}_values"), summary, &results))];
        self.stage(name.into(), summary.into(), slots, steps)
    }
}
