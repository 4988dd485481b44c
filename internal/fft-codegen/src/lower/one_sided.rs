//! Real transforms of odd size, which cannot fold. They compute one of each two bins that are conjugates.
//!
//! With r the first radix, the forward FFT keeps the bins k whose k mod r is at most r/2, so every later stage has half
//! the butterflies. Of k and N − k, one is kept. The inverse runs the same stages backwards: it takes those bins alone,
//! and the signal is twice the real part of their sum, in which the multiples of r count half.

use super::fft::Operands;
use super::lowering::Lowering;
use crate::arithmetic::graph::Complex;
use crate::planning::factoring::Factoring;
use crate::planning::mixed::Mixed;
use crate::planning::recipe::Algorithm;
use crate::program::{Address, RegisterSet, Step};

impl Lowering<'_> {
    /// The bins up to N/2, times `scale`.
    pub(super) fn one_sided_forward(&mut self, scale: f64) -> Vec<usize> {
        let (Factoring::Mixed(mixed), Algorithm::Direct) = (self.fft, self.plan.algorithm) else {
            let size = self.plan.config.size;
            return [vec![self.real_parts()], self.bluestein([size, size / 2 + 1], scale)].concat();
        };
        let mut stages = self.fft(Operands::Real, scale);
        let last = mixed.radices.len() - 1;
        let to = mixed.addresses(last, last.saturating_sub(1));
        let bins = mixed.places(last, |digit| mixed.known(digit));
        let mut cells = vec![0; self.plan.config.size / 2 + 1];
        for (lane, (cell, bin)) in
            (0..self.plan.row_threads).flat_map(|lane| to.iter().zip(&bins).map(move |pair| (lane, pair)))
        {
            if let Some((cell, bin)) = cell.at(lane).zip(bin.at(lane)) {
                cells[self.lower_conjugate(bin)] = cell;
            }
        }
        let from = self.listed(&self.in_order(cells.len()), |bin| cells[bin]);
        let summary = "Conjugates the bins past N/2, and gives each thread its own of the rest.";
        let mut steps = vec![self.conjugate_upper(RegisterSet::Values, &bins)];
        steps.extend(self.exchange(&to, None, RegisterSet::Mirror, &from));
        steps.push(self.rearranged("gathered", RegisterSet::Mirror, from.len(), |_, x| x));
        stages.push(self.stage("gather".into(), summary.into(), to.len(), steps));
        stages
    }

    /// Half the signal, times `scale`, as imaginary parts.
    pub(super) fn one_sided_inverse(&mut self, scale: f64) -> Vec<usize> {
        let Some(fft @ Factoring::Mixed(mixed)) = &self.plan.inverse_fft else {
            let size = self.plan.config.size;
            return [vec![self.swap_bins(0.5)], self.bluestein([size / 2 + 1, size], scale)].concat();
        };
        self.fft = fft;
        [vec![self.swap_bins(1.0), self.scatter(mixed)], self.fft(Operands::OneSided, scale)].concat()
    }

    fn swap_bins(&mut self, dc_weight: f64) -> usize {
        let slots = (self.plan.config.size / 2 + 1).div_ceil(self.plan.row_threads);
        self.local("swap", "Makes DC real, and swaps the parts for the inverse.", slots, |graph, x| {
            let dc = graph.scale(dc_weight, x[0].real_part());
            [graph.if_below(1, dc, x[0])].iter().chain(&x[1..]).map(|z| z.swapped()).collect()
        })
    }

    fn scatter(&mut self, mixed: &Mixed) -> usize {
        let bins = mixed.places(0, |digit| mixed.radices[digit + 1..].iter().product());
        let to = self.in_order(self.plan.config.size / 2 + 1);
        let from = self.listed(&bins, |bin| self.lower_conjugate(bin));
        let mut steps = vec![Step::Barrier];
        steps.extend(self.exchange(&to, None, RegisterSet::Mirror, &from));
        steps.push(self.conjugate_upper(RegisterSet::Mirror, &bins));
        let summary = "Gives each butterfly its bins, or past N/2 the conjugates of their mirrors.";
        self.stage("scatter".into(), summary.into(), to.len(), steps)
    }

    fn lower_conjugate(&self, bin: usize) -> usize {
        bin.min(self.plan.config.size - bin)
    }

    /// In each slot, `bins` grows with the lane. The inverse's values are swapped, so its conjugate changes the real part.
    fn conjugate_upper(&mut self, set: RegisterSet, bins: &[Address]) -> Step {
        let half = self.plan.config.size / 2;
        let threads = self.plan.row_threads;
        self.rearranged("conjugate", set, bins.len(), |graph, x| {
            let own = |(z, bins): (Complex, &Address)| {
                let lower = (0..threads).take_while(|&lane| bins.at(lane).is_none_or(|bin| bin <= half)).count();
                graph.if_below(lower, z, if set == RegisterSet::Values { z.conj() } else { -z.conj() })
            };
            x.into_iter().zip(bins).map(own).collect()
        })
    }
}
