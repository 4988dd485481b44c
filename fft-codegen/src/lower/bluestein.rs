//! The stages of Bluestein's algorithm (see `chirp`): two FFTs between three products with tables.

use super::Lowering;
use super::passes::Operands;
use crate::chirp::{chirp, filter};
use crate::graph::{Complex, Graph, ZERO};
use crate::index::Index;
use crate::program::{Address, Bank, Step};

impl Lowering<'_> {
    pub(super) fn bluestein(&mut self) -> Vec<usize> {
        let plan = self.plan;
        let (points, slots, threads) = (plan.points(), plan.thread_points(), plan.row_threads);
        let chirps = || (0..slots * threads).map(|n| chirp(n, points).parts()).collect();
        let first =
            self.product("chirp", "Multiplies by the chirp, and pads with zeros.", chirps, |graph, slot, z, c| {
                let product = graph.product(c, z);
                graph.if_below(points - slot * threads, product, Complex { re: ZERO, im: ZERO })
            });
        let there = self.passes(Operands::Padded(slots));
        let summary = "Multiplies by the chirp's spectrum, and swaps parts, so that the next FFT is an inverse one.";
        let middle = self.product(
            "filter",
            summary,
            || filter(points, plan.fft_length),
            |graph, _, z, h| graph.product(h, z).swapped(),
        );
        let back = self.passes(Operands::Complex);
        // A second copy of the table, or the compiler would hold the first in registers through both FFTs.
        let last =
            self.product("unchirp", "Swaps the parts back, and multiplies by the chirp.", chirps, |graph, _, z, c| {
                graph.product(c, z.swapped())
            });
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
        let (entries, threads) = (entries(), self.plan.row_threads);
        let (slots, table) = (entries.len() / threads, self.table(entries.into_iter()));
        let mut graph = self.graph();
        let (x, w) = (graph.take(Bank::Values, slots), graph.take(Bank::Twiddles, slots));
        let results: Vec<Complex> = (0..slots).map(|slot| combine(&mut graph, slot, x[slot], w[slot])).collect();
        let loads = Step::Twiddles((0..slots).map(|slot| Address::new(Index::Lane, table + slot * threads)).collect());
        let steps = vec![loads, self.apply(graph.finish(&format!("{name}_values"), summary, &results))];
        self.stage(name.into(), summary.into(), slots, steps)
    }
}
