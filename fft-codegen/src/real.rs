//! The arithmetic that turns a complex FFT into a real one.
//!
//! With M = N/2, a thread holds bins k = lane + slot · threads for k < M, and the first thread holds bin M in one
//! more slot. The *mirror* of slot k is the value at (M − k) mod M.
//!
//! Folded, z[n] = x[2n] + i·x[2n+1] has the spectrum Z, and with A = (1 − i·exp(−2πi·k/N)) / 2:
//!
//! ```text
//! X[k]     = conj Z[M−k] +      A · (Z[k] − conj Z[M−k])
//! Z[k] / 2 = conj X[M−k] + conj A · (X[k] − conj X[M−k])      (unnormalised, so the inverse doubles)
//! ```

use crate::graph::{Complex, Graph, ZERO};
use crate::plan::Plan;
use crate::program::Bank;
use crate::roots::Turn;

/// One thread's share of the bins below M.
#[derive(Clone, Copy)]
pub(crate) struct Half {
    pub slots: usize,
    /// Whether the thread has the whole row, and so its own mirror and constant twiddles.
    pub alone: bool,
}

impl Half {
    pub fn of(plan: &Plan) -> Self {
        Self { slots: plan.ept / 2, alone: plan.row_threads == 1 }
    }

    /// The spectrum of the real signal up to bin M, from that of its pairs.
    pub fn split(self, graph: &mut Graph) -> Vec<Complex> {
        let (z, mut bins, _) = self.halves(graph);
        bins.push(Complex { re: graph.add(z.re, -z.im), im: ZERO });
        bins
    }

    /// All N bins of the real signal.
    pub fn split_all(self, graph: &mut Graph) -> Vec<Complex> {
        let (_, lower, upper) = self.halves(graph);
        [lower, upper].concat()
    }

    /// The first slot of Z, the bins below M, and the others: X[M + k] = Z[k] − A · (Z[k] − conj Z[M−k]).
    fn halves(self, graph: &mut Graph) -> (Complex, Vec<Complex>, Vec<Complex>) {
        let z = graph.take(Bank::Values, self.slots);
        let mirror = self.mirror(graph, &z);
        let weights = self.weights(graph);
        let lower = (0..self.slots).map(|i| blend(graph, z[i], mirror[i], weights[i])).collect();
        let upper = (0..self.slots).map(|i| blend(graph, mirror[i].conj(), z[i].conj(), weights[i])).collect();
        (z[0], lower, upper)
    }

    /// The bins below M, with the real part of bin M as the imaginary part of bin 0.
    pub fn pack(self, graph: &mut Graph, bins: &[Complex]) -> Vec<Complex> {
        let both = Complex { re: bins[0].re, im: bins[self.slots].re };
        let first = if self.alone { both } else { graph.if_first_lane(both, bins[0]) };
        [&[first], &bins[1..self.slots]].concat()
    }

    pub fn unpack(bins: &[Complex]) -> Vec<Complex> {
        [bins, &[bins[0].swapped()]].concat()
    }

    /// Half the spectrum of the pairs, from that of the real signal.
    pub fn merge(self, graph: &mut Graph) -> Vec<Complex> {
        let (bins, mirror) = self.bins_and_mirror(graph);
        let weights = self.weights(graph);
        (0..self.slots).map(|i| blend(graph, bins[i], mirror[i], weights[i].conj())).collect()
    }

    /// All N bins: X[M + k] = conj X[M − k].
    pub fn extend(self, graph: &mut Graph) -> Vec<Complex> {
        let (bins, mirror) = self.bins_and_mirror(graph);
        bins.into_iter().chain(mirror.into_iter().map(Complex::conj)).collect()
    }

    /// X[k] and X[M − k], with the imaginary parts of DC and Nyquist dropped.
    fn bins_and_mirror(self, graph: &mut Graph) -> (Vec<Complex>, Vec<Complex>) {
        let mut bins = graph.take(Bank::Values, self.slots + 1);
        let nyquist = bins.remove(self.slots).real_part();
        if self.slots == 0 {
            return (vec![nyquist], Vec::new());
        }
        let mut mirror = self.mirror(graph, &bins);
        let mut if_first_lane = |first, others| if self.alone { first } else { graph.if_first_lane(first, others) };
        bins[0] = if_first_lane(bins[0].real_part(), bins[0]);
        mirror[0] = if_first_lane(nyquist, mirror[0]);
        (bins, mirror)
    }

    fn mirror(self, graph: &mut Graph, own: &[Complex]) -> Vec<Complex> {
        if self.alone {
            (0..self.slots).map(|i| own[(self.slots - i) % self.slots]).collect()
        } else {
            graph.take(Bank::Mirror, self.slots)
        }
    }

    /// A for each slot. The one twiddle loaded is exp(−2πi·lane/N) / 2.
    fn weights(self, graph: &mut Graph) -> Vec<Complex> {
        let loaded = (!self.alone).then(|| graph.take(Bank::Twiddles, 1)[0]);
        let weight = |slot| {
            let turn = Turn::new(slot, 2 * self.slots);
            let Some(loaded) = loaded else {
                let [re, im] = turn.parts();
                return Complex { re: graph.constant(0.5 + 0.5 * im), im: graph.constant(-0.5 * re) };
            };
            let half_root = graph.rotate(loaded, turn);
            let half = graph.constant(0.5);
            Complex { re: graph.add(half, half_root.im), im: -half_root.re }
        };
        (0..self.slots).map(weight).collect()
    }
}

fn blend(graph: &mut Graph, own: Complex, mirror: Complex, weight: Complex) -> Complex {
    let difference = graph.sum(own, -mirror.conj());
    graph.product_add(weight, difference, mirror.conj())
}
