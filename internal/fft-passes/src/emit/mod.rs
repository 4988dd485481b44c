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

use crate::ir::builder::Builder;
use crate::ir::kernel::Kernel;
use crate::schedule::{Pass, Schedule};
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
    /// Unless the user's buffers start at an even real, so that they are aligned, real items move one at a time. The
    /// tables are the same either way.
    pub fn new(schedule: &Schedule, is_aligned: bool) -> Self {
        let mut kernels = Self::default();
        let mut tables = Tables::default();
        for pass in &schedule.passes {
            let kernel = kernel(pass, Builder::new(schedule.precision, is_aligned), &mut tables);
            if pass.is_setup { &mut kernels.setup } else { &mut kernels.run }.push(kernel);
        }
        Self { tables: tables.reals, ..kernels }
    }
}

fn kernel(pass: &Pass, builder: Builder, tables: &mut Tables) -> Kernel {
    let Pass { block, blocks, hints, .. } = pass;
    let mut code = Code { builder, tables, slot_step: 0 };
    for (number, (phase, transform)) in pass.phases.iter().zip(&block.transforms).enumerate() {
        code.slot_step = transform.plan.row_threads as i64;
        PhaseWriter { pass, phase, transform }.write(&mut code, pass.prefetch_distance.filter(|_| number == 0));
    }
    let kernel = Kernel {
        blocks: *blocks,
        threads: block.threads,
        cluster: block.cluster_blocks,
        shared_bytes: block.shared_bytes,
        max_registers: block.max_registers,
        precision: code.precision,
        hints: *hints,
        ops: code.builder.finish(),
    };
    kernel.verify().unwrap_or_else(|fault| panic!("fft-kernel has generated a wrong kernel: {fault}\n{kernel}"));
    kernel
}
