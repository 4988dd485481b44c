//! A [`Program`] while it is being written, and the steps that all algorithms use.

use crate::arithmetic::graph::{Complex, Graph};
use crate::arithmetic::rounding::round;
use crate::index::Index;
use crate::planning::factoring::Factoring;
use crate::planning::plan::Plan;
use crate::program::{Address, Function, Program, RegisterSet, Stage, Step};

/// With fewer beside its values, a thread may spill for a temporary or two.
const ROOMY_REGISTERS: usize = 36;

/// What a program's table holds for the filter of a convolution.
#[derive(Clone, Copy)]
pub(super) enum Filters {
    Computed,
    Zeros,
}

impl Filters {
    pub fn entries(self, len: usize, compute: impl FnOnce() -> Vec<[f64; 2]>) -> Vec<[f64; 2]> {
        match self {
            Self::Computed => compute(),
            Self::Zeros => vec![[0.0; 2]; len],
        }
    }
}

pub(super) struct Lowering<'a> {
    pub plan: &'a Plan,
    pub filters: Filters,
    /// The stages of the direction that is being lowered.
    pub fft: &'a Factoring,
    pub program: Program,
    /// The twiddles of the folded algorithm, which both directions share.
    pub weight_loads: Option<Step>,
}

impl<'a> Lowering<'a> {
    pub fn new(plan: &'a Plan, filters: Filters) -> Self {
        Self { plan, filters, fft: &plan.fft, program: Program::default(), weight_loads: None }
    }

    /// Sends the values through shared memory into `set`. It follows [`Self::make_way`].
    pub fn exchange(&self, to: &[Address], twiddles: Option<Step>, set: RegisterSet, from: &[Address]) -> Vec<Step> {
        self.exchange_by_part(twiddles, set, |_| [to.to_vec(), from.to_vec()])
    }

    /// An exchange in which each part has its own addresses to write and to read.
    pub fn exchange_by_part(
        &self,
        mut twiddles: Option<Step>,
        set: RegisterSet,
        addresses: impl Fn(usize) -> [Vec<Address>; 2],
    ) -> Vec<Step> {
        let mut steps = Vec::new();
        for part in 0..self.plan.value_parts {
            let [to, from] = addresses(part);
            let crosses = to[0].block.is_some();
            steps.extend((part > 0).then(|| Self::make_way(&to)));
            steps.extend(crosses.then_some(Step::Wait));
            steps.push(Step::Write(part, to));
            // Before the barrier, so that the wait hides the loads' latency.
            steps.extend(twiddles.take());
            steps.extend([if crosses { Step::ClusterBarrier } else { Step::Barrier }, Step::Read(set, part, from)]);
        }
        steps
    }

    /// Ends the earlier reads of the memory that these writes go to.
    pub fn make_way(to: &[Address]) -> Step {
        if to[0].block.is_some() { Step::Arrive } else { Step::Barrier }
    }

    /// The addresses of a row's first items, each in the cell of its number.
    pub fn in_order(&self, items: usize) -> Vec<Address> {
        Address::in_order(items, self.plan.row_threads)
    }

    /// A function that rounds nothing.
    pub fn rearranged(
        &mut self,
        name: &str,
        set: RegisterSet,
        len: usize,
        results: impl FnOnce(&mut Graph, Vec<Complex>) -> Vec<Complex>,
    ) -> Step {
        let mut graph = self.graph();
        let x = graph.take(set, len);
        let results = results(&mut graph, x);
        self.apply(graph.finish(name, "Picks values, and changes at most their signs.", &results))
    }

    /// The cell for each of these items, looked up in a list.
    pub fn listed(&self, items: &[Address], cell: impl Fn(usize) -> usize) -> Vec<Address> {
        let list = |items: &Address| {
            let cells = (0..self.plan.row_threads).map(|lane| items.at(lane).map_or(0, &cell));
            let cells = cells.map(|cell| u16::try_from(cell).expect("a block has under 65536 cells"));
            Address { lanes: items.lanes, ..Address::new(Index::Listed(cells.collect()), 0) }
        };
        items.iter().map(list).collect()
    }

    /// A stage of arithmetic alone.
    pub fn local(
        &mut self,
        name: &str,
        summary: &str,
        inputs: usize,
        arithmetic: impl FnOnce(&mut Graph, &[Complex]) -> Vec<Complex>,
    ) -> usize {
        let mut graph = self.graph();
        let x = graph.take(RegisterSet::Values, inputs);
        let results = arithmetic(&mut graph, &x);
        let step = self.apply(graph.finish(&format!("{name}_values"), summary, &results));
        self.stage(name.into(), summary.into(), inputs, vec![step])
    }

    /// Appends to the twiddle table, and gives the first new index.
    pub fn table(&mut self, entries: impl Iterator<Item = [f64; 2]>) -> usize {
        let start = self.program.twiddles.len();
        let precision = self.plan.config.precision;
        self.program.twiddles.extend(entries.map(|parts| parts.map(|part| round(precision, part))));
        start
    }

    /// Appends an entry for each item of a row, and gives the step that loads a thread's own, and their number.
    pub fn table_in_order(&mut self, entries: Vec<[f64; 2]>) -> (Step, usize) {
        let firsts = (0..entries.len()).step_by(self.plan.row_threads);
        let table = self.table(entries.into_iter());
        (Step::Twiddles(firsts.clone().map(|first| Address::new(Index::Lane, table + first)).collect()), firsts.len())
    }

    pub fn graph(&self) -> Graph {
        Graph::new(self.plan.config.precision, self.plan.row_threads, self.plan.spare_registers() >= ROOMY_REGISTERS)
    }

    /// The step that applies `function`, which is shared with any earlier one that does the same.
    pub fn apply(&mut self, mut function: Function) -> Step {
        let functions = &mut self.program.functions;
        let same = |known: &Function| {
            (&known.sets, &known.nodes, &known.results) == (&function.sets, &function.nodes, &function.results)
        };
        Step::Apply(functions.iter().position(same).unwrap_or_else(|| {
            if functions.iter().any(|known| known.name == function.name) {
                function.name += &format!("_{}", functions.len());
            }
            functions.push(function);
            functions.len() - 1
        }))
    }

    pub fn stage_named(&self, name: &str) -> Option<usize> {
        self.program.stages.iter().position(|stage| stage.name == name)
    }

    pub fn stage(&mut self, name: String, summary: String, inputs: usize, steps: Vec<Step>) -> usize {
        let outputs = match steps.last() {
            Some(&Step::Apply(function)) => self.program.functions[function].results.len(),
            Some(Step::Read(RegisterSet::Values, _, addresses)) => addresses.len(),
            _ => unreachable!("a stage ends with new values"),
        };
        self.program.stages.push(Stage { name, summary, inputs, outputs, steps });
        self.program.stages.len() - 1
    }
}
