//! Turns a [`Plan`] into a [`Program`].
//!
//! The inverse is the forward FFT between two swaps of real and imaginary parts, which cost nothing, so the
//! directions share their stages and their table.

use crate::butterfly::{Twiddle, dft};
use crate::digits::{Pass, weigh};
use crate::graph::{Complex, Graph};
use crate::index::Index;
use crate::options::{Layout, Norm};
use crate::plan::Plan;
use crate::program::{Address, Bank, Function, Program, Stage, Step};
use crate::real::Half;
use crate::roots::Turn;

impl Program {
    /// The code for each direction that the plan has.
    pub fn new(plan: &Plan) -> Self {
        let mut lowering = Lowering { plan, program: Self::default(), half_roots: None };
        let forward = plan.has_forward().then(|| lowering.forward());
        let inverse = plan.has_inverse().then(|| lowering.inverse());
        Self { forward, inverse, ..lowering.program }
    }
}

struct Lowering<'a> {
    plan: &'a Plan,
    program: Program,
    /// Where the twiddles of the folded algorithm start.
    half_roots: Option<usize>,
}

impl Lowering<'_> {
    fn forward(&mut self) -> Vec<usize> {
        let plan = self.plan;
        let half = Half::of(plan);
        let unfolded_real = plan.config.is_real() && !plan.folded;
        let mut stages: Vec<usize> = (0..plan.passes.len()).map(|pass| self.pass(pass, unfolded_real)).collect();
        let layout = plan.config.layout;
        if plan.folded {
            let summary = "The real signal's spectrum, from the spectrum of its pairs of samples.";
            stages.push(self.mirrored(
                "split",
                summary,
                if layout == Layout::Full { Half::split_all } else { Half::split },
            ));
        } else if unfolded_real && layout != Layout::Full {
            stages.push(self.lower_half("lower_half", plan.thread_points()));
        }
        if layout == Layout::Packed {
            let summary = "Puts Nyquist into the imaginary part of DC.";
            stages.push(self.local("pack", summary, half.slots + 1, |graph, x| half.pack(graph, x)));
        }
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
        let mut stages = Vec::new();
        match plan.config.layout {
            Layout::Natural => {}
            Layout::Packed => {
                let summary =
                    "Gives Nyquist its own slot. The next stage ignores what DC's imaginary part still holds.";
                stages.push(self.local("unpack", summary, plan.spectrum_slots(), |_, x| Half::unpack(x)));
            }
            Layout::Full => stages.push(self.lower_half("lower_bins", plan.spectrum_slots())),
        }
        if plan.folded {
            let summary = "Half the spectrum of the pairs of samples, from the real signal's spectrum.";
            stages.push(self.mirrored("merge", summary, Half::merge));
        } else if plan.config.is_real() {
            stages.push(self.mirrored("extend", "The whole spectrum, from its lower half.", Half::extend));
        }
        let summary = "Swaps real and imaginary parts, which makes the forward FFT an inverse one.";
        stages.push(self.local("swap", summary, plan.thread_points(), |_, x| x.iter().map(|z| z.swapped()).collect()));
        stages.extend((0..plan.passes.len()).map(|pass| self.pass(pass, false)));
        let factor = self.factor(Norm::Backward) * if plan.folded { 2.0 } else { 1.0 };
        let summary = format!("Swaps the parts back, and scales by {factor}.");
        stages.push(self.local("swap_back", &summary, plan.thread_points(), |graph, x| {
            x.iter().map(|z| graph.scale(factor, z.swapped())).collect()
        }));
        stages
    }

    fn lower_half(&mut self, name: &str, inputs: usize) -> usize {
        let kept = Half::of(self.plan).slots + 1;
        self.local(name, "Drops the bins that mirror others.", inputs, |_, x| x[..kept].to_vec())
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

    /// The exchange before a pass, and its butterflies.
    fn pass(&mut self, number: usize, real_signal: bool) -> usize {
        let plan = self.plan;
        let real_operands = real_signal && number == 0;
        let name = format!("stage_{}{}", number + 1, if real_operands { "_real" } else { "" });
        if let Some(shared) = self.program.stages.iter().position(|stage| stage.name == name) {
            return shared;
        }
        let pass = &plan.passes[number];
        let mut steps = Vec::new();
        if let Some(exchange) = number.checked_sub(1) {
            let strides = &plan.exchanges.layout(exchange).strides;
            let writer = &plan.passes[exchange];
            let (to, from) =
                (addresses(writer, &writer.result_bits, strides), addresses(pass, &pass.operand_bits, strides));
            let twiddles = self.pass_twiddles(pass);
            steps = self.exchange(&to, Some(twiddles), Bank::Values, &from);
        }
        // Earlier reads must end before the next write. Waiting here lets warps drift apart over the
        // butterflies, so that one's writes overlap another's arithmetic.
        if plan.exchanges.starts_layout(number) {
            steps.push(Step::Barrier);
        }
        let function = self.butterflies(pass, real_operands);
        steps.push(self.apply(function));
        let action = if number == 0 { "Radix" } else { "An exchange through shared memory, then radix" };
        let summary = format!("Stage {} of {}. {action} {}.", number + 1, plan.passes.len(), pass.radix());
        self.stage(name, summary, steps)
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

    /// Loads w, w², w⁴ … for w = exp(−2πi·k/L), with k the lane's part of the bin number and L the length so far.
    fn pass_twiddles(&mut self, pass: &Pass) -> Step {
        let weights: Vec<usize> = pass.lane_bits.iter().map(|&position| pass.bin_weight(position)).collect();
        let distinct = weights.iter().sum::<usize>() + 1;
        let length = pass.radix() << pass.known_bits.len();
        let squares = (0..pass.radix().ilog2()).map(|level| Address {
            base: Index::weighted(&weights),
            offset: self.table((0..distinct).map(|k| Turn::new(k << level, length).parts())),
        });
        Step::Twiddles(squares.collect())
    }

    fn butterflies(&self, pass: &Pass, real_operands: bool) -> Function {
        let (radix, count) = (pass.radix(), pass.butterflies());
        let mut graph = Graph::new(self.plan.config.precision);
        let mut x = graph.take(Bank::Values, radix * count);
        if real_operands {
            x = x.into_iter().map(Complex::real_part).collect();
        }
        let twiddled = !pass.known_bits.is_empty();
        let squares = if twiddled { graph.take(Bank::Twiddles, radix.ilog2() as usize) } else { Vec::new() };
        for butterfly in 0..count {
            let operands: Vec<Complex> = x[butterfly..].iter().step_by(count).copied().collect();
            let shift = weigh(butterfly, &pass.butterfly_bits, |position| pass.bin_weight(position));
            let twiddle = Twiddle { squares: &squares, shift, period: radix << pass.known_bits.len() };
            for (r, result) in dft(&mut graph, &operands, twiddle).into_iter().enumerate() {
                x[butterfly + r * count] = result;
            }
        }
        let (suffix, operands) = match (twiddled, real_operands) {
            (true, _) => ("_twiddled", "twiddled operands"),
            (_, true) => ("_real", "real operands"),
            _ => ("", "plain operands"),
        };
        let noun = if count == 1 { "butterfly" } else { "butterflies" };
        graph.finish(&format!("radix_{radix}{suffix}"), &format!("{count} radix-{radix} {noun} on {operands}."), &x)
    }

    /// Fetches each bin's mirror (see `real`), and applies `arithmetic`.
    fn mirrored(&mut self, name: &str, summary: &str, arithmetic: fn(Half, &mut Graph) -> Vec<Complex>) -> usize {
        let plan = self.plan;
        let threads = plan.row_threads;
        let half = Half::of(plan);
        let mut steps = Vec::new();
        if !half.alone {
            let bins = half.slots * threads;
            let own = (0..half.slots).map(|slot| Address { base: Index::Lane, offset: slot * threads });
            let roots =
                plan.folded.then(|| Step::Twiddles(vec![Address { base: Index::Lane, offset: self.half_roots() }]));
            let wrapped = Address { base: Index::Rem(Index::countdown(bins).into(), bins), offset: 0 };
            let others = (1..half.slots)
                .map(|slot| Address { base: Index::countdown(threads), offset: bins - (slot + 1) * threads });
            let (to, from): (Vec<_>, Vec<_>) = (own.collect(), [wrapped].into_iter().chain(others).collect());
            steps.push(Step::Barrier);
            steps.extend(self.exchange(&to, roots, Bank::Mirror, &from));
        }
        let mut graph = Graph::new(plan.config.precision);
        let results = arithmetic(half, &mut graph);
        steps.push(self.apply(graph.finish(&format!("{name}_bins"), summary, &results)));
        self.stage(name.into(), format!("Pairs bin k with bin {} − k.", plan.config.size / 2), steps)
    }

    fn half_roots(&mut self) -> usize {
        let Plan { row_threads, config, .. } = self.plan;
        let roots = (0..*row_threads).map(|lane| Turn::new(lane, config.size).parts().map(|part| part / 2.0));
        let start = self.half_roots.unwrap_or_else(|| self.table(roots));
        *self.half_roots.insert(start)
    }

    /// A stage of arithmetic alone.
    fn local(
        &mut self,
        name: &str,
        summary: &str,
        inputs: usize,
        arithmetic: impl FnOnce(&mut Graph, &[Complex]) -> Vec<Complex>,
    ) -> usize {
        let mut graph = Graph::new(self.plan.config.precision);
        let x = graph.take(Bank::Values, inputs);
        let results = arithmetic(&mut graph, &x);
        let step = self.apply(graph.finish(&format!("{name}_values"), summary, &results));
        self.stage(name.into(), summary.into(), vec![step])
    }

    /// Appends to the twiddle table, and gives the first new index.
    fn table(&mut self, entries: impl Iterator<Item = [f64; 2]>) -> usize {
        let start = self.program.twiddles.len();
        let precision = self.plan.config.precision;
        self.program.twiddles.extend(entries.map(|parts| parts.map(|part| precision.round(part))));
        start
    }

    /// The step that applies `function`. A function's name says all that it depends on.
    fn apply(&mut self, function: Function) -> Step {
        let functions = &mut self.program.functions;
        let index = functions.iter().position(|known| known.name == function.name).unwrap_or(functions.len());
        match functions.get(index) {
            Some(known) => assert_eq!(*known, function),
            None => functions.push(function),
        }
        Step::Apply(index)
    }

    fn stage(&mut self, name: String, summary: String, steps: Vec<Step>) -> usize {
        let Some(&Step::Apply(function)) = steps.last() else { unreachable!("a stage ends in arithmetic") };
        let Function { banks, results, .. } = &self.program.functions[function];
        self.program.stages.push(Stage { name, summary, inputs: banks[0].1, outputs: results.len(), steps });
        self.program.stages.len() - 1
    }
}

/// The address of each slot, where `digit_bits` places the operands or the results of the pass's butterflies.
fn addresses(pass: &Pass, digit_bits: &[u32], strides: &[usize]) -> Vec<Address> {
    let stride = |position: u32| strides[position as usize];
    let base = Index::weighted(&pass.lane_bits.iter().copied().map(stride).collect::<Vec<_>>());
    let slot_bits = [&pass.butterfly_bits, digit_bits].concat();
    (0..1 << slot_bits.len())
        .map(|slot| Address { base: base.clone(), offset: weigh(slot, &slot_bits, stride) })
        .collect()
}
