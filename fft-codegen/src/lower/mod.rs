//! Turns a [`Plan`] into a [`Program`].
//!
//! The inverse is the forward FFT between two swaps of real and imaginary parts, which cost nothing, so the
//! directions share their stages and their table.

mod bluestein;
mod passes;

use crate::graph::{Complex, Graph};
use crate::index::Index;
use crate::options::Norm;
use crate::plan::Plan;
use crate::program::{Address, Bank, Function, Program, Stage, Step};
use crate::real::Mirrored;
use passes::Operands;

impl Program {
    /// The code for each direction that the plan has.
    pub fn new(plan: &Plan) -> Self {
        let mut lowering = Lowering { plan, program: Self::default(), weight_loads: None };
        let forward = plan.has_forward().then(|| lowering.forward());
        let inverse = plan.has_inverse().then(|| lowering.inverse());
        Self { forward, inverse, ..lowering.program }
    }
}

struct Lowering<'a> {
    plan: &'a Plan,
    program: Program,
    /// The twiddles of the folded algorithm, which both directions share.
    weight_loads: Option<Step>,
}

impl Lowering<'_> {
    fn forward(&mut self) -> Vec<usize> {
        let plan = self.plan;
        let mut stages = self.complex(plan.config.is_real() && !plan.folded);
        stages.extend(plan.after_forward().iter().map(|stage| self.mirrored(stage)));
        let factor = self.factor(Norm::Forward);
        if factor != 1.0 {
            stages.push(self.local("normalize", "Scales the spectrum.", plan.spectrum_slots(), |graph, x| {
                x.iter().map(|&z| graph.scale(factor, z)).collect()
            }));
        }
        stages
    }

    fn inverse(&mut self) -> Vec<usize> {
        let plan = self.plan;
        let mut stages: Vec<usize> = plan.before_inverse().iter().map(|stage| self.mirrored(stage)).collect();
        let summary = "Swaps real and imaginary parts, which makes the forward FFT an inverse one.";
        stages.push(self.local("swap", summary, plan.thread_points(), |_, x| x.iter().map(|z| z.swapped()).collect()));
        stages.extend(self.complex(false));
        let factor = self.factor(Norm::Backward) * if plan.folded { 2.0 } else { 1.0 };
        let summary = format!("Swaps the parts back, and scales by {factor}.");
        stages.push(self.local("swap_back", &summary, plan.thread_points(), |graph, x| {
            x.iter().map(|z| graph.scale(factor, z.swapped())).collect()
        }));
        stages
    }

    /// The forward DFT of the plan's points. With `real_signal`, their imaginary parts are ignored.
    fn complex(&mut self, real_signal: bool) -> Vec<usize> {
        if !self.plan.uses_bluestein() {
            return self.passes(if real_signal { Operands::Real } else { Operands::Complex });
        }
        let (summary, slots) = ("Drops the imaginary parts.", self.plan.thread_points());
        let first =
            real_signal.then(|| self.local("real", summary, slots, |_, x| x.iter().map(|z| z.real_part()).collect()));
        first.into_iter().chain(self.bluestein()).collect()
    }

    /// The scale of the direction that `full` divides by N.
    fn factor(&self, full: Norm) -> f64 {
        let reciprocal = 1.0 / self.plan.config.size as f64;
        match self.plan.config.norm {
            Norm::Ortho => reciprocal.sqrt(),
            norm if norm == full => reciprocal,
            _ => 1.0,
        }
    }

    /// Passes the values through shared memory into `bank`.
    fn exchange(&self, to: &[Address], mut twiddles: Option<Step>, bank: Bank, from: &[Address]) -> Vec<Step> {
        let mut steps = Vec::new();
        for part in 0..self.plan.value_parts {
            steps.extend((part > 0).then_some(Step::Barrier));
            steps.push(Step::Write(part, to.to_vec()));
            // Before the barrier, so that the wait hides the loads' latency.
            steps.extend(twiddles.take());
            steps.extend([Step::Barrier, Step::Read(bank, part, from.to_vec())]);
        }
        steps
    }

    fn mirrored(&mut self, stage: &Mirrored) -> usize {
        if let Some(shared) = self.stage_named(stage.name) {
            return shared;
        }
        let (threads, mut graph) = (self.plan.row_threads, self.graph());
        let values = graph.take(Bank::Values, stage.inputs);
        let mut steps = Vec::new();
        let mirror = if self.plan.exchanges_for(stage) {
            let own = |first: usize| Address {
                base: Index::Lane,
                offset: first,
                lanes: Some(stage.written - first).filter(|&lanes| lanes < threads),
            };
            let to: Vec<Address> = (0..stage.written).step_by(threads).map(own).collect();
            let roots = stage.weighted.then(|| self.weight_loads());
            steps.push(Step::Barrier);
            steps.extend(self.exchange(&to, roots, Bank::Mirror, &stage.reads));
            graph.take(Bank::Mirror, stage.reads.len())
        } else {
            stage.reads.iter().map(|address| values[address.base.at(0) + address.offset]).collect()
        };
        let results = (stage.arithmetic)(self.plan.half(), &mut graph, &values, &mirror);
        steps.push(self.apply(graph.finish(&format!("{}_bins", stage.name), stage.summary, &results)));
        self.stage(stage.name.into(), stage.summary.into(), stage.inputs, steps)
    }

    fn weight_loads(&mut self) -> Step {
        if self.weight_loads.is_none() {
            let weights = self.plan.half().weight_table();
            let (firsts, table) = ((0..weights.len()).step_by(self.plan.row_threads), self.table(weights.into_iter()));
            self.weight_loads =
                Some(Step::Twiddles(firsts.map(|first| Address::new(Index::Lane, table + first)).collect()));
        }
        self.weight_loads.clone().expect("it has been set")
    }

    /// A stage of arithmetic alone.
    fn local(
        &mut self,
        name: &str,
        summary: &str,
        inputs: usize,
        arithmetic: impl FnOnce(&mut Graph, &[Complex]) -> Vec<Complex>,
    ) -> usize {
        let mut graph = self.graph();
        let x = graph.take(Bank::Values, inputs);
        let results = arithmetic(&mut graph, &x);
        let step = self.apply(graph.finish(&format!("{name}_values"), summary, &results));
        self.stage(name.into(), summary.into(), inputs, vec![step])
    }

    /// Appends to the twiddle table, and gives the first new index.
    fn table(&mut self, entries: impl Iterator<Item = [f64; 2]>) -> usize {
        let start = self.program.twiddles.len();
        let precision = self.plan.config.precision;
        self.program.twiddles.extend(entries.map(|parts| parts.map(|part| precision.round(part))));
        start
    }

    fn graph(&self) -> Graph {
        Graph::new(self.plan.config.precision, self.plan.row_threads)
    }

    /// The step that applies `function`, which is shared with any earlier one that does the same.
    fn apply(&mut self, mut function: Function) -> Step {
        let functions = &mut self.program.functions;
        let same = |known: &Function| {
            (&known.banks, &known.nodes, &known.results) == (&function.banks, &function.nodes, &function.results)
        };
        Step::Apply(functions.iter().position(same).unwrap_or_else(|| {
            if functions.iter().any(|known| known.name == function.name) {
                function.name += &format!("_{}", functions.len());
            }
            functions.push(function);
            functions.len() - 1
        }))
    }

    fn stage_named(&self, name: &str) -> Option<usize> {
        self.program.stages.iter().position(|stage| stage.name == name)
    }

    fn stage(&mut self, name: String, summary: String, inputs: usize, steps: Vec<Step>) -> usize {
        let Some(&Step::Apply(function)) = steps.last() else { unreachable!("a stage ends in arithmetic") };
        let outputs = self.program.functions[function].results.len();
        self.program.stages.push(Stage { name, summary, inputs, outputs, steps });
        self.program.stages.len() - 1
    }
}
