//! A plan's kernels and constants, on its device.

use std::ptr::slice_from_raw_parts_mut;
use std::sync::{Arc, OnceLock};

use fft_passes::{Batch, Batching, Ends, Job, Kernels, Precision, Schedule, Scheduler};

use super::callback::{Bound, Callbacks};
use super::reals;
use super::steps::{Arguments, Steps};
use super::stored::{Printed, PrintedPass};
use crate::allocation::Allocation;
use crate::bytes::{Bytes, NOTHING, skipping};
use crate::cuda::GpuStream;
use crate::device::Device;
use crate::error::{Error, ErrorKind, Result};
use crate::timeline::Timeline;

pub(super) struct Executable {
    pub job: Job,
    pub batching: Option<Batching>,
    /// The bytes of the scratch and of the filter, at the capacity.
    scratch_bytes: usize,
    filter_bytes: usize,
    callbacks: Callbacks,
    unaligned: Unaligned,
    /// Before the steps: dropping them waits for every run, so that no kernel is unloaded while it is queued.
    tables: Allocation,
    /// Empty for a convolution whose runs bring their own taps.
    filter: Allocation,
    setup: Steps,
    run: Steps,
    /// For buffers that start at an odd real.
    unaligned_run: OnceLock<Steps>,
}

/// The memory of one run, without its types.
#[derive(Clone, Copy)]
pub(super) struct Operands<'a> {
    pub ends: Ends<Bytes>,
    /// The arrays of a plan with any batch.
    pub count: usize,
    /// For a part of a distributed plan, the number of its first plane.
    pub first: usize,
    pub callbacks: Ends<Option<Bound<'a>>>,
}

/// What a run works in, beside its operands.
#[derive(Clone, Copy)]
pub(super) struct Room {
    pub scratch: Bytes,
    pub counters: *mut u8,
    /// For a convolution that does not keep its filter: the taps, and room for their spectrum.
    pub filter: Option<Ends<Bytes>>,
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
    check_room(device, needed, if own_reals == 0 { "its buffers need" } else { "with its buffers, it needs" })
}

/// `what` starts the error's sentence.
pub(super) fn check_room(device: &Device, needed: usize, what: &str) -> Result<()> {
    match device.0.backend.total_bytes(needed)? {
        Some(there) if needed as u64 > there => {
            Err(Error::new(ErrorKind::OutOfMemory, format!("{what} {needed} bytes, and {device} has {there}")))
        }
        _ => Ok(()),
    }
}

impl Executable {
    pub fn of_schedule(device: &Device, job: &Job, callbacks: Callbacks, schedule: &Schedule) -> Result<Self> {
        Self::check_room(device, job, schedule.scratch_len, schedule.filter_len)?;
        let Kernels { setup, run, tables } = Kernels::new(schedule, true);
        Ok(Self {
            job: job.clone(),
            batching: job.batching()?,
            scratch_bytes: schedule.scratch_len * job.precision.real_bytes(),
            filter_bytes: schedule.filter_len * job.precision.real_bytes(),
            callbacks,
            unaligned: Unaligned::Schedule(schedule.clone()),
            tables: upload(device, &tables, job.precision)?,
            filter: Allocation::new::<u8>(device, 0)?,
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
        Self::check_room(device, job, code.scratch_len, code.filter_len)?;
        Ok(Self {
            job: job.clone(),
            batching: job.batching()?,
            scratch_bytes: code.scratch_len * job.precision.real_bytes(),
            filter_bytes: code.filter_len * job.precision.real_bytes(),
            callbacks,
            unaligned: Unaligned::Printed(code.unaligned_run.clone()),
            tables: upload(device, &code.tables, job.precision)?,
            filter: Allocation::new::<u8>(device, 0)?,
            setup: Steps::compile(device, &code.setup, Ends::default())?,
            run: Steps::compile(device, &code.run, callbacks)?,
            unaligned_run: OnceLock::new(),
        })
    }

    fn check_room(device: &Device, job: &Job, scratch_len: usize, filter_len: usize) -> Result<()> {
        let batching = job.batching()?;
        let batch = largest_part(batching, job.stated_batch().unwrap_or(1));
        check_fits(device, job, batch.share(scratch_len) + of_filter(batching, batch).share(filter_len))
    }

    pub fn device(&self) -> &Device {
        &self.tables.device
    }

    pub fn passes(&self) -> usize {
        self.run.len()
    }

    /// For a run of `count` arrays.
    pub fn scratch_bytes(&self, count: usize) -> usize {
        largest_part(self.batching, count).share(self.scratch_bytes)
    }

    /// The bytes of the filter's spectrum, for a run of `count` arrays.
    pub fn filter_bytes(&self, count: usize) -> usize {
        of_filter(self.batching, largest_part(self.batching, count)).share(self.filter_bytes)
    }

    /// Fills the plan's own filter on the default stream, which comes before any run.
    ///
    /// # Safety
    /// For a convolution, `taps` has one filter for the whole batch, starts at an even real, and has been ordered on that stream.
    pub unsafe fn set_up(&mut self, taps: Bytes) -> Result<()> {
        self.filter = Allocation::new::<u8>(self.device(), self.filter_bytes)?;
        let filter = Ends { input: taps, output: self.filter.bytes() };
        // SAFETY: the caller's duty. The setup writes only the filter, whose writer is the default stream.
        unsafe { self.launch_setup(self.device().0.default.gpu.as_ref(), filter, Batch::WHOLE) }
    }

    /// # Safety
    /// `filter` has the taps of this batch, from an even real on, and room for their spectrum.
    unsafe fn launch_setup(&self, stream: Option<&GpuStream>, filter: Ends<Bytes>, batch: Batch) -> Result<()> {
        let arguments = Arguments {
            buffers: [filter.input, NOTHING, NOTHING, self.tables.bytes(), filter.output],
            counters: NOTHING.cast(),
            batch: self.takes_batch().then(|| of_filter(self.batching, batch)),
            callbacks: Ends::default(),
        };
        // SAFETY: the caller's duty, and a setup has no scratch and no persistent kernel.
        unsafe { self.setup.launch(stream, arguments) }
    }

    /// Queues a run on one of our own streams. Without a `workspace`, it takes the stream's scratch.
    ///
    /// # Safety
    /// The operands are the job's, and the workspace has its scratch, aligned to 16 bytes. All have been ordered on the stream.
    pub unsafe fn run(&self, timeline: &Arc<Timeline>, operands: Operands, workspace: Option<Bytes>) -> Result<()> {
        let counters = self.counters();
        let scratch_bytes = self.scratch_bytes(operands.count);
        self.tables.begin_read(timeline).and(self.filter.begin_read(timeline))?;
        let scratch = (workspace.is_none() && scratch_bytes > 0).then(|| timeline.lease(scratch_bytes)).transpose()?;
        let counters = (counters > 0).then(|| timeline.lease_counters(counters)).transpose()?;
        let leased = scratch.as_ref().map(|lease| slice_from_raw_parts_mut(lease.address, scratch_bytes));
        let room = Room {
            scratch: workspace.or(leased).unwrap_or(NOTHING),
            counters: counters.as_ref().map_or(NOTHING.cast(), |lease| lease.address),
            filter: None,
        };
        // SAFETY: the caller's duty, and the leases last until all passes are queued.
        unsafe { self.launch(timeline.gpu.as_ref(), operands, room) }
    }

    /// How many `u32`s a run counts in. The passes for buffers that start at an odd real have the same slabs.
    pub fn counters(&self) -> usize {
        self.run.counters()
    }

    /// Queues a run, in parts if it is past the capacity.
    ///
    /// # Safety
    /// The operands are the job's, and the room suffices for them. They and the plan's own memory have been ordered on the stream.
    pub unsafe fn launch(&self, stream: Option<&GpuStream>, operands: Operands, room: Room) -> Result<()> {
        // SAFETY: the caller's duty.
        let launch = |ends, filter, batch| unsafe {
            self.launch_part(stream, Operands { ends, ..operands }, Room { filter, ..room }, batch)
        };
        let Some(batching) = self.batching else {
            return launch(operands.ends, room.filter, Batch { first: operands.first, ..Batch::WHOLE });
        };
        let item_bytes = self.job.item_bytes();
        let mut steps = Ends::from_fn(|end| batching.steps[end] * item_bytes[end]);
        if batching.needs(1).in_place {
            steps.output = steps.input;
        }
        let filter_step = batching.filter_step.unwrap_or(0) * self.job.filter_item_bytes();
        batching.parts(operands.count).try_for_each(|batch| {
            let ends = Ends::from_fn(|end| skipping(operands.ends[end], batch.first * steps[end]));
            let filter = room.filter.map(|own| Ends { input: skipping(own.input, batch.first * filter_step), ..own });
            launch(ends, filter, batch)
        })
    }

    /// # Safety
    /// As for [`Self::launch`].
    unsafe fn launch_part(
        &self,
        stream: Option<&GpuStream>,
        operands: Operands,
        room: Room,
        batch: Batch,
    ) -> Result<()> {
        let Operands { ends, callbacks, .. } = operands;
        let steps = self.steps_for(ends)?;
        let filter = room.filter.map_or(self.filter.bytes(), |filter| filter.output);
        let arguments = Arguments {
            buffers: [ends.input, ends.output, room.scratch, self.tables.bytes(), filter],
            counters: room.counters,
            batch: self.takes_batch().then_some(batch),
            callbacks,
        };
        // SAFETY: the caller's duty.
        unsafe {
            room.filter.into_iter().try_for_each(|filter| self.launch_setup(stream, filter, batch))?;
            steps.launch(stream, arguments)
        }
    }

    fn takes_batch(&self) -> bool {
        self.batching.is_some() || self.job.origin().is_some()
    }

    /// The passes for buffers that start there, which it may have to compile.
    pub fn steps_for(&self, ends: Ends<Bytes>) -> Result<&Steps> {
        let starts_at_even_real =
            |end| ends[end].addr().is_multiple_of(2 * self.job.formats[end].real_bytes(self.job.precision));
        let steps = match self.unaligned_run.get() {
            _ if Ends::from_fn(starts_at_even_real) == Ends::both(true) => &self.run,
            Some(steps) => steps,
            // A failure is not kept, since it may be a passing lack of memory.
            None => self.unaligned_steps().map(|steps| self.unaligned_run.get_or_init(|| steps))?,
        };
        Ok(steps)
    }

    fn unaligned_steps(&self) -> Result<Steps> {
        match &self.unaligned {
            Unaligned::Printed(passes) => Steps::compile(self.device(), passes, self.callbacks),
            Unaligned::Schedule(schedule) => {
                Steps::new(self.device(), schedule.run(), Kernels::new(schedule, false).run, self.callbacks)
            }
        }
    }
}

fn largest_part(batching: Option<Batching>, count: usize) -> Batch {
    Batch::largest(batching.map(|batching| batching.capacity), count)
}

/// The batch of the filters for a batch of signals.
fn of_filter(batching: Option<Batching>, batch: Batch) -> Batch {
    if batching.is_some_and(|batching| batching.filter_step.is_some()) { batch } else { Batch::WHOLE }
}

fn upload(device: &Device, reals: &[f64], precision: Precision) -> Result<Allocation> {
    let bytes = reals::to_bytes(reals, None, precision);
    let allocation = Allocation::new::<u8>(device, bytes.len())?;
    // SAFETY: the allocation is new, and as long.
    unsafe { allocation.write(0, bytes.as_ptr(), bytes.len()) }.map(|()| allocation)
}
