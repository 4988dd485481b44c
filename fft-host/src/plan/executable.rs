//! A plan's kernels and constants, on its device.

use std::ptr::slice_from_raw_parts_mut;
use std::sync::{Arc, OnceLock};

use fft_passes::{Buffer, Job, Kernel, Pass, Passes, Precision, Target, ptx, splice};
use rayon::prelude::*;

use super::ends::{Bound, Callbacks};
use super::stored::{Launch, Printed};
use super::{interpreted, invalid, real_bytes};
use crate::allocation::Allocation;
use crate::backend::Backend;
use crate::cuda::{Function, Pointers, Variant};
use crate::device::Device;
use crate::error::{Error, ErrorKind, Result};
use crate::launch::Argument;
use crate::shape::LaunchShape;
use crate::stream::Timeline;

/// The CPU device plans as the largest card does, so that both give the same bits.
const CPU_ARCHITECTURE: usize = 90;

/// Device memory.
pub(super) type Bytes = *mut [u8];

pub(super) struct Executable {
    pub job: Job,
    pub scratch_bytes: usize,
    callbacks: Callbacks,
    unaligned: Unaligned,
    /// Before the steps: dropping them waits for every run, so that no kernel is unloaded while it is queued.
    tables: Allocation,
    filter: Allocation,
    setup: Vec<Step>,
    run: Vec<Step>,
    /// For buffers that start at an odd real.
    unaligned_run: OnceLock<Result<Vec<Step>>>,
}

/// Where the passes for buffers that start at an odd real come from. They must suit the plan's tables.
enum Unaligned {
    Picks(Vec<usize>),
    Printed(Vec<Launch>),
}

enum Step {
    Interpreted(Kernel),
    Compiled(Function, LaunchShape),
}

pub(super) fn target(device: &Device) -> Target {
    match &device.0.backend {
        Backend::Cpu(_) => Target::of_architecture(CPU_ARCHITECTURE).expect("it is supported"),
        Backend::Cuda(gpu) => Target { shared_bytes: gpu.card.shared_bytes, clusters: gpu.card.has_clusters() },
    }
}

/// Refuses a job whose buffers and these further reals would not fit the device, even if it were empty.
pub(super) fn check_fits(device: &Device, job: &Job, own_reals: usize) -> Result<()> {
    let (items, reals) = (job.ends().map_err(invalid)?.items, job.item_reals());
    let needed = (items[0] * reals[0] + items[1] * reals[1] + own_reals) * real_bytes(job);
    match device.0.backend.total_bytes(needed)? {
        Some(there) if needed as u64 > there => {
            let what = if own_reals == 0 { "its buffers need" } else { "with its buffers, it needs" };
            Err(Error::new(ErrorKind::OutOfMemory, format!("{what} {needed} bytes, and {device} has {there}")))
        }
        _ => Ok(()),
    }
}

impl Executable {
    pub fn of_passes(device: &Device, job: &Job, callbacks: Callbacks, passes: &Passes) -> Result<Self> {
        let steps = || Ok([steps(device, &passes.setup, [None; 2])?, steps(device, &passes.run, callbacks)?]);
        let lens = [passes.scratch_len, passes.filter_len];
        Self::new(device, job, callbacks, Unaligned::Picks(passes.picks()), &passes.tables, lens, steps)
    }

    /// For a card that can run them.
    pub fn of_printed(device: &Device, job: &Job, callbacks: Callbacks, printed: &Printed) -> Result<Self> {
        let steps = || Ok([compile(device, &printed.setup, [None; 2])?, compile(device, &printed.run, callbacks)?]);
        let (unaligned, lens) =
            (Unaligned::Printed(printed.unaligned_run.clone()), [printed.scratch_len, printed.filter_len]);
        Self::new(device, job, callbacks, unaligned, &printed.tables, lens, steps)
    }

    fn new(
        device: &Device,
        job: &Job,
        callbacks: Callbacks,
        unaligned: Unaligned,
        reals: &[f64],
        [scratch_len, filter_len]: [usize; 2],
        steps: impl FnOnce() -> Result<[Vec<Step>; 2]>,
    ) -> Result<Self> {
        check_fits(device, job, scratch_len + filter_len)?;
        let bytes = narrowed(reals, job.precision);
        let (tables, filter) =
            (Allocation::new::<u8>(device, bytes.len())?, Allocation::new::<u8>(device, filter_len * real_bytes(job))?);
        // SAFETY: the allocation is new, and as long.
        unsafe { tables.write(0, bytes.as_ptr(), bytes.len()) }?;
        let ([setup, run], scratch_bytes) = (steps()?, scratch_len * real_bytes(job));
        Ok(Self {
            job: job.clone(),
            scratch_bytes,
            callbacks,
            unaligned,
            tables,
            filter,
            setup,
            run,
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
        let timeline = &self.device().0.default;
        // SAFETY: the caller's duty. The setup writes only the filter, whose writer is the default stream.
        unsafe { self.launch(&self.setup, timeline, [taps, NOTHING, NOTHING], [None; 2]) }
    }

    /// # Safety
    /// The input and the output have the job's items, and have been ordered on the stream. `bound` is its callbacks.
    pub unsafe fn run(
        &self,
        timeline: &Arc<Timeline>,
        [input, output]: [Bytes; 2],
        bound: [Option<Bound>; 2],
    ) -> Result<()> {
        let aligned = [input, output].iter().all(|end| end.addr().is_multiple_of(2 * real_bytes(&self.job)));
        let unaligned = || match (&self.unaligned, self.device()) {
            (Unaligned::Printed(launches), device) => compile(device, launches, self.callbacks),
            (Unaligned::Picks(picks), device) => {
                steps(device, &self.job.passes(target(device), picks, false).map_err(invalid)?.run, self.callbacks)
            }
        };
        let steps = if aligned {
            &self.run
        } else {
            self.unaligned_run.get_or_init(unaligned).as_ref().map_err(Clone::clone)?
        };
        self.tables.begin_read(timeline).and(self.filter.begin_read(timeline))?;
        let lease = (self.scratch_bytes > 0).then(|| timeline.lease(self.scratch_bytes)).transpose()?;
        let scratch =
            lease.as_ref().map_or(NOTHING, |lease| slice_from_raw_parts_mut(lease.address, self.scratch_bytes));
        // SAFETY: the caller's duty, and the lease lasts until all passes are queued.
        unsafe { self.launch(steps, timeline, [input, output, scratch], bound) }
    }

    unsafe fn launch(
        &self,
        steps: &[Step],
        timeline: &Timeline,
        [input, output, scratch]: [Bytes; 3],
        bound: [Option<Bound>; 2],
    ) -> Result<()> {
        let buffers: [Bytes; Buffer::COUNT] = [input, output, scratch, self.tables.bytes(), self.filter.bytes()];
        let addresses = buffers.map(|buffer| buffer.addr() as u64);
        let flag = timeline.faults.flag.as_ref().map_or(0, |flag| flag.device_address);
        let panic_reports = bound.map(|bound| [flag, bound.map_or(0, |bound| bound.info.id() as u64)]);
        let mut pointers = Pointers::from_iter(addresses.iter().filter_map(|address| Argument::new(address).pointer()));
        for (bound, report) in bound.iter().zip(&panic_reports).filter_map(|(bound, report)| bound.zip(Some(report))) {
            pointers.extend(
                report.each_ref().map(Argument::new).iter().chain(bound.arguments).filter_map(Argument::pointer),
            );
        }
        // SAFETY: the passes stay within the job's buffers, and give each item that they write one thread.
        steps.iter().try_for_each(|step| unsafe {
            match (step, &timeline.gpu, &self.device().0.backend) {
                (Step::Compiled(function, shape), Some(stream), _) => {
                    stream.launch_with(function, shape, &mut pointers)
                }
                (Step::Interpreted(kernel), _, Backend::Cpu(cpu)) => {
                    let fault = interpreted::run(kernel, self.job.precision, cpu.checking, buffers, bound);
                    fault.into_iter().for_each(|fault| timeline.faults.record(fault));
                    Ok(())
                }
                _ => unreachable!("the plan and the stream have one device"),
            }
        })
    }
}

pub(super) const NOTHING: Bytes = slice_from_raw_parts_mut(std::ptr::null_mut(), 0);

pub(super) fn narrowed(reals: &[f64], precision: Precision) -> Vec<u8> {
    match precision {
        Precision::F64 => bytemuck::cast_slice(reals).into(),
        _ => reals.iter().flat_map(|&real| (real as f32).to_ne_bytes()).collect(),
    }
}

fn steps(device: &Device, passes: &[Pass], callbacks: Callbacks) -> Result<Vec<Step>> {
    match device.is_gpu() {
        true => compile(device, &Vec::from_iter(passes.iter().map(Launch::of)), callbacks),
        false => Ok(passes.iter().map(|pass| Step::Interpreted(pass.kernel.clone())).collect()),
    }
}

fn compile(device: &Device, launches: &[Launch], callbacks: Callbacks) -> Result<Vec<Step>> {
    let Backend::Cuda(gpu) = &device.0.backend else { unreachable!("only a card compiles") };
    let mut modules = [None; 2];
    for (module, info) in modules.iter_mut().zip(callbacks).filter_map(|(module, info)| Some((module, info?))) {
        gpu.keep_name(info);
        *module = Some(info.ptx().map_err(|error| error.during(format_args!("splice `{}`", info.name())))?);
    }
    let step = |launch: &Launch| {
        let shape = LaunchShape::new([launch.blocks], [launch.threads]).with_shared_bytes(launch.shared_bytes);
        let damaged = || Error::new(ErrorKind::Unsupported, "its PTX is damaged");
        let text = splice(&launch.ptx, modules).ok_or_else(damaged)?;
        let (function, _) = Function::fitted(gpu, &text, ptx::ENTRY, &Variant::default(), &shape)?;
        Ok(Step::Compiled(function, shape))
    };
    launches.par_iter().map(step).collect()
}
