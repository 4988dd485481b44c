//! A plan's kernels and constants, on its device.

use std::ptr::slice_from_raw_parts_mut;
use std::sync::{Arc, OnceLock};

use fft_passes::{Buffer, Ends, Job, Kernels, Precision, Schedule, Scheduler};

use super::callback::{Bound, Callbacks};
use super::compiled::Bytes;
use super::steps::Steps;
use super::stored::{Printed, PrintedPass};
use crate::allocation::Allocation;
use crate::device::Device;
use crate::error::{Error, ErrorKind, Result};
use crate::timeline::Timeline;

pub(super) const NOTHING: Bytes = slice_from_raw_parts_mut(std::ptr::null_mut(), 0);

pub(super) struct Executable {
    pub job: Job,
    pub scratch_bytes: usize,
    callbacks: Callbacks,
    unaligned: Unaligned,
    /// Before the steps: dropping them waits for every run, so that no kernel is unloaded while it is queued.
    tables: Allocation,
    filter: Allocation,
    setup: Steps,
    run: Steps,
    /// For buffers that start at an odd real.
    unaligned_run: OnceLock<Steps>,
}

/// Where the passes for buffers that start at an odd real come from. They must suit the plan's tables.
enum Unaligned {
    Schedule(Schedule),
    Printed(Vec<PrintedPass>),
}

/// Refuses a job whose buffers and these further reals would not fit the device, even if it were empty.
pub(super) fn check_fits(device: &Device, job: &Job, own_reals: usize) -> Result<()> {
    let buffers = job.needs()?.items.into_iter().zip(job.item_bytes()).map(|(items, bytes)| items * bytes);
    let needed = buffers.sum::<usize>() + own_reals * job.precision.real_bytes();
    match device.0.backend.total_bytes(needed)? {
        Some(there) if needed as u64 > there => {
            let what = if own_reals == 0 { "its buffers need" } else { "with its buffers, it needs" };
            Err(Error::new(ErrorKind::OutOfMemory, format!("{what} {needed} bytes, and {device} has {there}")))
        }
        _ => Ok(()),
    }
}

impl Executable {
    pub fn of_schedule(device: &Device, job: &Job, callbacks: Callbacks, schedule: &Schedule) -> Result<Self> {
        check_fits(device, job, schedule.scratch_len + schedule.filter_len)?;
        let Kernels { setup, run, tables } = Kernels::new(schedule, true);
        Ok(Self {
            job: job.clone(),
            scratch_bytes: schedule.scratch_len * job.precision.real_bytes(),
            callbacks,
            unaligned: Unaligned::Schedule(schedule.clone()),
            tables: upload(device, &tables, job.precision)?,
            filter: Allocation::new::<u8>(device, schedule.filter_len * job.precision.real_bytes())?,
            setup: Steps::new(device, schedule.setup(), setup, Ends::default())?,
            run: Steps::new(device, schedule.run(), run, callbacks)?,
            unaligned_run: OnceLock::new(),
        })
    }

    /// A card, which the plan must suit, runs its PTX. The CPU device follows its choices.
    pub fn of_stored(device: &Device, job: &Job, callbacks: Callbacks, stored: &Printed) -> Result<Self> {
        if !device.is_gpu() {
            return Self::of_schedule(
                device,
                job,
                callbacks,
                &stored.schedule(&Scheduler::new(job, device.hardware()))?,
            );
        }
        let code = &stored.code;
        check_fits(device, job, code.scratch_len + code.filter_len)?;
        Ok(Self {
            job: job.clone(),
            scratch_bytes: code.scratch_len * job.precision.real_bytes(),
            callbacks,
            unaligned: Unaligned::Printed(code.unaligned_run.clone()),
            tables: upload(device, &code.tables, job.precision)?,
            filter: Allocation::new::<u8>(device, code.filter_len * job.precision.real_bytes())?,
            setup: Steps::compile(device, &code.setup, Ends::default())?,
            run: Steps::compile(device, &code.run, callbacks)?,
            unaligned_run: OnceLock::new(),
        })
    }

    pub fn device(&self) -> &Device {
        &self.tables.device
    }

    pub fn passes(&self) -> usize {
        self.run.len()
    }

    /// Queues the setup on the default stream, which comes before any run.
    ///
    /// # Safety
    /// For a convolution, `taps` has the filter, starts at an even real, and has been ordered on that stream.
    pub unsafe fn set_up(&self, taps: Bytes) -> Result<()> {
        let buffers = self.buffers(Ends { input: taps, output: NOTHING }, NOTHING);
        // SAFETY: the caller's duty. The setup writes only the filter, whose writer is the default stream.
        unsafe { self.setup.launch(&self.device().0.default, buffers, Ends::default()) }
    }

    /// Queues a run. Without a `workspace`, it takes the stream's own scratch.
    ///
    /// # Safety
    /// The ends have the job's items, and the workspace its scratch, aligned to 16 bytes. All have been ordered on the
    /// stream. `bound` is the job's callbacks.
    pub unsafe fn run(
        &self,
        timeline: &Arc<Timeline>,
        ends: Ends<Bytes>,
        workspace: Option<Bytes>,
        bound: Ends<Option<Bound>>,
    ) -> Result<()> {
        let is_aligned = ends.into_iter().all(|end| end.addr().is_multiple_of(self.job.precision.complex_bytes()));
        let steps = match self.unaligned_run.get() {
            _ if is_aligned => &self.run,
            Some(steps) => steps,
            // A failure is not kept, since it may be a passing lack of memory.
            None => self.unaligned_steps().map(|steps| self.unaligned_run.get_or_init(|| steps))?,
        };
        self.tables.begin_read(timeline).and(self.filter.begin_read(timeline))?;
        let lease =
            (workspace.is_none() && self.scratch_bytes > 0).then(|| timeline.lease(self.scratch_bytes)).transpose()?;
        let leased = lease.as_ref().map(|lease| slice_from_raw_parts_mut(lease.address, self.scratch_bytes));
        // SAFETY: the caller's duty, and the lease lasts until all passes are queued.
        unsafe { steps.launch(timeline, self.buffers(ends, workspace.or(leased).unwrap_or(NOTHING)), bound) }
    }

    fn unaligned_steps(&self) -> Result<Steps> {
        match &self.unaligned {
            Unaligned::Printed(passes) => Steps::compile(self.device(), passes, self.callbacks),
            Unaligned::Schedule(schedule) => {
                Steps::new(self.device(), schedule.run(), Kernels::new(schedule, false).run, self.callbacks)
            }
        }
    }

    fn buffers(&self, Ends { input, output }: Ends<Bytes>, scratch: Bytes) -> [Bytes; Buffer::COUNT] {
        [input, output, scratch, self.tables.bytes(), self.filter.bytes()]
    }
}

fn upload(device: &Device, reals: &[f64], precision: Precision) -> Result<Allocation> {
    let bytes = narrowed(reals, precision);
    let allocation = Allocation::new::<u8>(device, bytes.len())?;
    // SAFETY: the allocation is new, and as long.
    unsafe { allocation.write(0, bytes.as_ptr(), bytes.len()) }.map(|()| allocation)
}

pub(super) fn narrowed(reals: &[f64], precision: Precision) -> Vec<u8> {
    match precision {
        Precision::F64 => bytemuck::cast_slice(reals).into(),
        _ => reals.iter().flat_map(|&real| (real as f32).to_ne_bytes()).collect(),
    }
}
