//! Writes the code of a [`Schedule`]. Every choice has been made, so this cannot fail.

mod code;
mod cosine;
mod filter;
mod handover;
mod moves;
mod phase;
mod port;
mod roots;
mod staging;
mod transcribe;

use fft_target::hardware::CACHE_LINE_BYTES;

use crate::describe::ends::Ends;
use crate::ir::builder::Builder;
use crate::ir::kernel::{Action, Barrier, Kernel};
use crate::schedule::{Discards, Pass, Schedule};
use code::{Code, Tables};
use phase::PhaseWriter;

/// The code of a schedule.
#[derive(Clone, Debug, Default)]
pub struct Kernels {
    /// A kernel for each pass of [`Schedule::setup`].
    pub setup: Vec<Kernel>,
    /// A kernel for each pass of [`Schedule::run`].
    pub run: Vec<Kernel>,
    /// The reals of [`Buffer::Tables`](crate::Buffer::Tables).
    pub tables: Vec<f64>,
}

impl Kernels {
    /// Unless the user's buffers start at an even real, so that they are aligned, real items move one at a time. A filter's
    /// taps always do. The tables are the same either way.
    pub fn new(schedule: &Schedule, is_aligned: bool) -> Self {
        let mut kernels = Self::default();
        let mut tables = Tables::default();
        for pass in &schedule.passes {
            let kernel = kernel(schedule, pass, is_aligned, &mut tables);
            if pass.is_setup { &mut kernels.setup } else { &mut kernels.run }.push(kernel);
        }
        Self { tables: tables.reals, ..kernels }
    }
}

fn kernel(schedule: &Schedule, pass: &Pass, is_aligned: bool, tables: &mut Tables) -> Kernel {
    let Pass { block, blocks, hints, .. } = pass;
    let mut code = Code {
        builder: Builder::new(schedule.precision, is_aligned && !pass.is_setup),
        tables,
        slot_step: 0,
        capacity: schedule.capacity,
        origin: schedule.origin.as_deref(),
    };
    for (number, (phase, transform)) in pass.phases.iter().zip(&block.transforms).enumerate() {
        code.slot_step = transform.plan.row_threads as i64;
        PhaseWriter { pass, phase, transform }.write(&mut code, pass.prefetch_distance.filter(|_| number == 0));
    }
    pass.discards.into_iter().for_each(|parts| discard(&mut code, pass, parts));
    let kernel = Kernel {
        blocks: *blocks,
        threads: block.threads,
        cluster: pass.grid().cluster,
        shared_bytes: block.shared_bytes,
        max_registers: block.max_registers,
        precision: code.precision,
        takes_batch: code.takes_batch(),
        halves: if pass.is_setup { Ends { input: schedule.half_of_taps, output: None } } else { schedule.halves },
        hints: *hints,
        ops: code.builder.finish(),
    };
    kernel.verify().unwrap_or_else(|fault| panic!("fft-kernel has generated a wrong kernel: {fault}\n{kernel}"));
    kernel
}

fn discard(code: &mut Code, pass: &Pass, Discards { start, block_reals, end }: Discards) {
    let line_reals = CACHE_LINE_BYTES / code.precision.real_bytes();
    // A part need not start at a cache line, so the line after an index may end two lines past it.
    let indices = (block_reals / line_reals).saturating_sub(1);
    let first = &phase::block(code, pass) * block_reals + &code.share(start);
    let thread = code.counter(Action::Thread, pass.block.threads);
    code.barrier(Barrier::Block);
    for done in (0..indices).step_by(pass.block.threads) {
        let number = thread.plus(done as i64);
        let index = &number * line_reals + &first;
        let is_in_part = code.below(&number, indices);
        let is_in_scratch = code.below_share(&index.plus(2 * line_reals as i64 - 1), end);
        let guard = code.and(is_in_part, is_in_scratch);
        code.discard(&index, guard);
    }
}
