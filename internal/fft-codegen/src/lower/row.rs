//! The stages of a plain row's transforms.
//!
//! The inverse is the forward FFT between two swaps of real and imaginary parts, which cost nothing, so the
//! directions share their stages and their table.

use fft_target::{Layout, Norm};

use super::fft::Operands;
use super::lowering::{Filters, Lowering};
use crate::planning::cluster::Cluster;
use crate::planning::mirror::Mirrored;
use crate::planning::plan::Plan;
use crate::planning::recipe::Algorithm;
use crate::program::{Program, RegisterSet, Step};

pub(super) fn program(plan: &Plan, filters: Filters) -> Program {
    let mut lowering = Lowering::new(plan, filters);
    let forward = plan.has_forward().then(|| lowering.forward());
    let inverse = plan.has_inverse().then(|| lowering.inverse());
    Program { forward, inverse, ..lowering.program }
}

impl Lowering<'_> {
    fn forward(&mut self) -> Vec<usize> {
        let plan = self.plan;
        let (early, factor) = self.early_and_late(self.factor(Norm::Forward));
        let mut stages = match plan.one_sided {
            true => self.one_sided_forward(early),
            false => self.complex(plan.config.is_real() && !plan.folded, early),
        };
        stages.extend((plan.config.is_real() && !plan.folded).then(|| self.real_edges()));
        stages.extend(plan.after_forward().iter().map(|stage| self.mirrored(stage)));
        stages.extend(self.scale(factor, plan.spectrum_slots()));
        stages
    }

    fn inverse(&mut self) -> Vec<usize> {
        let plan = self.plan;
        let mut stages: Vec<usize> = plan.before_inverse().iter().map(|stage| self.mirrored(stage)).collect();
        let doubled = plan.folded || plan.one_sided;
        let (early, factor) = self.early_and_late(self.factor(Norm::Backward) * if doubled { 2.0 } else { 1.0 });
        if plan.one_sided {
            stages.extend(self.one_sided_inverse(early));
        } else {
            let summary = "Swaps real and imaginary parts, which makes the forward FFT an inverse one.";
            stages.push(
                self.local("swap", summary, plan.thread_points(), |_, x| x.iter().map(|z| z.swapped()).collect()),
            );
            stages.extend(self.complex(false, early));
        }
        let summary = format!("Swaps the parts back, and scales by {factor}.");
        stages.push(self.local("swap_back", &summary, plan.thread_points(), |graph, x| {
            x.iter().map(|z| graph.scale(factor, z.swapped())).collect()
        }));
        stages
    }

    /// The forward DFT of the plan's points, times `scale`. With `real_signal`, their imaginary parts are ignored.
    fn complex(&mut self, real_signal: bool, scale: f64) -> Vec<usize> {
        let algorithm = self.plan.algorithm;
        if algorithm == Algorithm::Direct {
            return self.fft(if real_signal { Operands::Real } else { Operands::Complex }, scale);
        }
        let first = real_signal.then(|| self.real_parts());
        let points = self.plan.points();
        let rest = if algorithm == Algorithm::Rader { self.rader() } else { self.bluestein([points; 2], scale) };
        first.into_iter().chain(rest).collect()
    }

    pub(super) fn real_parts(&mut self) -> usize {
        let slots = self.plan.thread_points();
        self.local("real", "Drops the imaginary parts.", slots, |_, x| x.iter().map(|z| z.real_part()).collect())
    }

    /// A complex FFT leaves rounding noise where a real signal has no imaginary part. A folded one leaves none.
    fn real_edges(&mut self) -> usize {
        let Plan { row_threads, one_sided, ref config, .. } = *self.plan;
        let size = config.size;
        let bins = if one_sided || config.layout != Layout::Full { size / 2 + 1 } else { size };
        self.local("real_edges", "Makes DC and Nyquist real.", bins.div_ceil(row_threads), |graph, x| {
            let mut x = x.to_vec();
            for edge in [0].into_iter().chain(size.is_multiple_of(2).then_some(size / 2)) {
                let slot = &mut x[edge / row_threads];
                let lane = edge % row_threads;
                let from_lane = graph.if_below(lane + 1, slot.real_part(), *slot);
                *slot = graph.if_below(lane, *slot, from_lane);
            }
            x
        })
    }

    fn mirrored(&mut self, stage: &Mirrored) -> usize {
        let name = stage.purpose.name();
        let summary = stage.purpose.summary();
        if let Some(shared) = self.stage_named(name) {
            return shared;
        }
        let threads = self.plan.row_threads;
        let mut graph = self.graph();
        let values = graph.take(RegisterSet::Values, stage.inputs);
        let mut steps = Vec::new();
        let mirror = if self.plan.exchanges_for(stage) {
            let [to, from] = match self.plan.cluster {
                Cluster::ONE_BLOCK => [self.in_order(stage.written), stage.reads.clone()],
                cluster => cluster.mirror(threads, stage.reads.len()),
            };
            let roots = stage.purpose.is_weighted().then(|| self.weight_loads());
            steps.push(Self::make_way(&to));
            steps.extend(self.exchange(&to, roots, RegisterSet::Mirror, &from));
            graph.take(RegisterSet::Mirror, stage.reads.len())
        } else {
            stage.reads.iter().map(|address| values[address.base.at(0) + address.offset]).collect()
        };
        let results = self.plan.half().compute(stage.purpose, &mut graph, &values, &mirror);
        steps.push(self.apply(graph.finish(&format!("{}_bins", name), summary, &results)));
        self.stage(name.into(), summary.into(), stage.inputs, steps)
    }

    fn weight_loads(&mut self) -> Step {
        if self.weight_loads.is_none() {
            self.weight_loads = Some(self.table_in_order(self.plan.half().weight_table()).0);
        }
        self.weight_loads.clone().expect("it has been set")
    }
}
