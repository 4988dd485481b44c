//! What a transform's plan would be on an architecture, with no device.

use fft_passes::{Batch, Job, Pass, Route, Schedule, Scheduler, Transform};

use super::ends::{PlanEnd, transform_job};
use super::typed::Plan;
use crate::error::Result;
use crate::limits;

/// One way to run a transform.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Candidate {
    /// Its kernels, in order.
    pub passes: Vec<PassShape>,
    /// As in [`Plan::scratch_bytes`].
    pub scratch_bytes: usize,
}

/// One pass over memory.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct PassShape {
    /// The options of its transform, as in the attribute.
    pub options: String,
    /// The length of a line.
    pub size: usize,
    /// The lines that it transforms.
    pub lines: usize,
    /// The radix of each stage. There is an exchange between each two.
    pub radices: Vec<usize>,
    /// The elements of a line that a thread holds.
    pub ept: usize,
    /// Blocks in the grid.
    pub blocks: usize,
    /// Threads in a block.
    pub threads: usize,
    /// Lines that a block handles.
    pub lines_per_block: usize,
    /// Whether neighbouring threads have neighbouring lines, in the load or the store.
    pub is_on_columns: bool,
    /// Blocks that share a line.
    pub cluster: usize,
    /// A block's shared memory.
    pub shared_bytes: usize,
    /// Whether a block asks the card's cache for a later block's lines.
    pub prefetches: bool,
    /// The slabs in which it takes turns with its neighbours, or 1.
    pub slabs: usize,
    /// The slabs that may be under way at once.
    pub slabs_at_once: usize,
}

impl<I: PlanEnd, O: PlanEnd> Plan<I, O> {
    /// The candidates on an architecture, such as 90, or why the transform is not supported. The first is the untuned
    /// plan, and each of the others differs from it in one decision.
    ///
    /// ```
    /// # use {fft_device::Complex, fft_host::{Plan, Transform}};
    /// let candidates = Plan::<Complex<f32>>::query(&Transform::c2c(&[1 << 20]), 90)?;
    /// assert_eq!(Vec::from_iter(candidates[0].passes.iter().map(|pass| pass.size)), [1024, 1024]);
    /// # Ok::<(), fft_host::Error>(())
    /// ```
    pub fn query(transform: &Transform, architecture: usize) -> Result<Vec<Candidate>> {
        let job = transform_job::<I, O>(transform)?;
        let candidate = |schedule: &Schedule| {
            let batch = Batch::largest(schedule.capacity, job.stated_batch().unwrap_or(1));
            Candidate {
                passes: schedule.run().map(|pass| shape(pass, batch)).collect(),
                scratch_bytes: batch.share(schedule.scratch_len) * schedule.precision.real_bytes(),
            }
        };
        Ok(candidates(&job, architecture)?.iter().map(candidate).collect())
    }
}

/// The untuned schedule of a job on an architecture, and each that differs from it in one decision.
pub fn candidates(job: &Job, architecture: usize) -> Result<Vec<Schedule>> {
    let found = limits::architecture(architecture).and_then(|hardware| {
        let scheduler = Scheduler::new(job, hardware);
        let untuned = scheduler.untuned()?;
        let all_choices =
            Vec::from_iter((0..untuned.decisions.len()).flat_map(|decision| untuned.alternatives(decision)));
        let mut found = vec![untuned];
        for schedule in all_choices.iter().filter_map(|choices| scheduler.with(choices).ok()) {
            if !found.iter().any(|known| known.is_like(&schedule)) {
                found.push(schedule);
            }
        }
        Ok(found)
    });
    found.map_err(|error| error.during(format_args!("plan {job}")))
}

fn shape(pass: &Pass, batch: Batch) -> PassShape {
    let plan = pass.block.first();
    PassShape {
        options: plan.config.to_string(),
        size: plan.config.size,
        lines: batch.share(pass.phases[0].line_count()),
        radices: plan.radices(),
        ept: plan.ept,
        blocks: pass.grid().needed(batch),
        threads: pass.block.threads,
        lines_per_block: plan.ffts_per_block,
        is_on_columns: pass.routes().into_iter().any(|route| route == Route::Across),
        cluster: pass.block.cluster_blocks,
        shared_bytes: pass.block.shared_bytes,
        prefetches: pass.prefetch_distance.is_some(),
        slabs: pass.slabs.count(pass.grid().needed(batch)),
        slabs_at_once: pass.slabs.at_once,
    }
}
