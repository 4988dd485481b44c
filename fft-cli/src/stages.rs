//! What each stage of a block's transform costs.

use std::collections::HashSet;

use fft_codegen::program::{Address, Stage, Step};
use fft_codegen::{Plan, Program};
use fft_target::hardware::{BANK_BYTES, TRANSACTION_BYTES};

/// One block's transform.
pub struct Explained {
    pub title: String,
    pub resources: String,
    pub stages: Vec<StageCosts>,
}

/// What a stage costs a thread.
pub struct StageCosts {
    pub name: String,
    pub summary: String,
    pub operations: usize,
    pub barriers: usize,
    /// Writes and reads of shared memory.
    pub accesses: usize,
    /// The most turns that an access takes. Without a bank conflict, it is 1. Zero is unknown.
    pub turns: usize,
}

impl Explained {
    pub fn new(title: String, plan: &Plan) -> Self {
        let program = Program::outline(plan);
        let resources = format!(
            "algorithm: {:?}; radices: {:?}; ept: {}; threads a row: {}; rows a block: {}; blocks a row: {}\n\
             threads a block: {}; shared bytes: {}; complex values a thread: {}; twiddles: {}",
            plan.algorithm,
            plan.radices(),
            plan.ept,
            plan.row_threads,
            plan.ffts_per_block,
            plan.cluster.blocks,
            plan.block_threads(),
            plan.shared_bytes(),
            plan.storage(),
            program.twiddles.len()
        );
        let stages = program.forward.iter().chain(&program.inverse).flatten();
        Self { title, resources, stages: stages.map(|&stage| costs(plan, &program, &program.stages[stage])).collect() }
    }
}

fn costs(plan: &Plan, program: &Program, stage: &Stage) -> StageCosts {
    let name = stage.name.clone();
    let summary = stage.summary.clone();
    let mut costs = StageCosts { name, summary, operations: 0, barriers: 0, accesses: 0, turns: 0 };
    for step in &stage.steps {
        match step {
            Step::Barrier | Step::Arrive | Step::ClusterBarrier => costs.barriers += 1,
            Step::Write(_, addresses) | Step::Read(_, _, addresses) => {
                costs.accesses += addresses.len();
                // Another offset only turns the banks round.
                let mut patterns = HashSet::new();
                let distinct = addresses.iter().filter(|cell| patterns.insert((&cell.base, cell.lanes, &cell.block)));
                costs.turns = distinct.map(|address| turns(plan, address)).fold(costs.turns, usize::max);
            }
            &Step::Apply(function) => costs.operations += program.functions[function].nodes.len(),
            Step::Wait | Step::Twiddles(_) => {}
        }
    }
    costs
}

/// The most words in one bank, among the threads of a first block that a transaction serves.
fn turns(plan: &Plan, address: &Address) -> usize {
    let lanes = (0..plan.row_threads).filter(|&lane| plan.cluster.own_block(lane) == 0);
    let place = |row: usize, lane| {
        Some((address.block.as_ref().map(|block| block.at(lane)), row * plan.shared_pitch + address.at(lane)?))
    };
    let places =
        Vec::from_iter((0..plan.ffts_per_block).flat_map(|row| lanes.clone().map(move |lane| place(row, lane))));
    let word_bytes = plan.cell_bytes().max(BANK_BYTES);
    let banks = TRANSACTION_BYTES / word_bytes;
    let worst = |places: &[Option<(Option<usize>, usize)>]| {
        let mut words =
            Vec::from_iter(places.iter().flatten().map(|(block, cell)| (block, cell * plan.cell_bytes() / word_bytes)));
        words.sort_by_key(|&(block, word)| (block, word % banks, word));
        words.dedup();
        words.chunk_by(|a, b| (a.0, a.1 % banks) == (b.0, b.1 % banks)).map(<[_]>::len).max()
    };
    places.chunks(banks).filter_map(worst).max().unwrap_or(1)
}

impl StageCosts {
    pub fn conflicts(&self) -> String {
        match self.turns {
            0 => "-".into(),
            1 => "none".into(),
            turns => format!("{turns}-way"),
        }
    }
}
