//! A plan for another language's memory and streams, which it knows only by their addresses.

use std::ffi::c_void;
use std::ptr::{null_mut, slice_from_raw_parts_mut};
use std::sync::atomic::{AtomicBool, Ordering};

use fft_passes::{BufferNeeds, Ends, Job, Work};

use super::executable::{Executable, Operands, Room, check_fits};
use super::planner::Planner;
use crate::allocation::Allocation;
use crate::backend::Backend;
use crate::bytes::{Bytes, NOTHING, check_start, overlap};
use crate::cuda::{GpuStream, Handle};
use crate::device::Device;
use crate::error::{Error, Result};

/// A workspace's parts start at multiples of this.
pub(super) const PART_ALIGN: usize = 256;
/// The widest access of a pass is to a complex `f64`.
const WORKSPACE_ALIGN: usize = 16;

/// A plan that orders nothing, and checks no lengths. Each run of a convolution brings its own taps. Dropping it waits for the
/// card.
pub struct ForeignPlan {
    executable: Executable,
    needs: BufferNeeds,
    was_captured: AtomicBool,
}

/// The memory of one run. Each address is that of the lowest item.
#[derive(Clone, Copy, Debug)]
pub struct Pointers {
    /// In place, it is the output.
    pub input: *const u8,
    /// A convolution's filter.
    pub taps: *const u8,
    /// What the run writes.
    pub output: *mut u8,
    /// The arrays, for a job with any batch.
    pub count: usize,
}

/// A run's bytes, which have been checked.
struct Buffers {
    ends: Ends<Bytes>,
    taps: Bytes,
    count: usize,
}

impl ForeignPlan {
    /// It may be made while a graph is being captured.
    pub fn new(planner: &Planner, job: &Job) -> Result<Self> {
        let device = planner.device;
        let plan = || {
            let needs = job.needs()?;
            check_fits(device, job, 0)?;
            let mut executable = planner.executable(job, Ends::default())?;
            if !matches!(job.work, Work::Convolution(..)) {
                // SAFETY: a transform's setup reads no buffer of the user's.
                unsafe { executable.set_up(NOTHING) }?;
            }
            device.0.default.wait()?;
            Ok(Self { executable, needs, was_captured: AtomicBool::new(false) })
        };
        let planned = match &device.0.backend {
            Backend::Cuda(gpu) => gpu.beside_captures(plan),
            Backend::Cpu(_) => plan(),
        };
        planned.map_err(|error| error.during(format_args!("plan {job}")))
    }

    /// What it was planned for.
    pub fn job(&self) -> &Job {
        &self.executable.job
    }

    /// Where it runs.
    pub fn device(&self) -> &Device {
        self.executable.device()
    }

    /// Whether a graph may hold its kernels and its tables.
    pub fn was_captured(&self) -> bool {
        self.was_captured.load(Ordering::Relaxed)
    }

    /// The device memory that a run of `count` arrays needs beside its buffers.
    pub fn workspace_bytes(&self, count: usize) -> usize {
        self.parts(count).into_iter().sum()
    }

    /// The bytes of the scratch, of the counters and of the filter's spectrum.
    fn parts(&self, count: usize) -> [usize; 3] {
        let executable = &self.executable;
        let filter_bytes = if self.takes_taps() { executable.filter_bytes(count) } else { 0 };
        [executable.scratch_bytes(count), executable.counters() * size_of::<u32>(), filter_bytes]
            .map(|bytes| bytes.next_multiple_of(PART_ALIGN))
    }

    fn takes_taps(&self) -> bool {
        matches!(self.job().work, Work::Convolution(..))
    }

    /// Asks the driver whether the memory of a run is on the plan's card, for a caller that cannot know.
    pub fn check_places(&self, Pointers { input, taps, output, count }: Pointers, workspace: *mut u8) -> Result<()> {
        let Backend::Cuda(gpu) = &self.device().0.backend else { return Ok(()) };
        let named = [
            ("input", input),
            ("filter", taps),
            ("output", output.cast_const()),
            ("workspace", workspace.cast_const()),
        ];
        let mut used = named.into_iter().filter(|(_, start)| count > 0 && !start.is_null());
        used.try_for_each(|(name, start)| gpu.check_memory(start.addr() as u64, format_args!("the {name}")))
            .map_err(|error| error.during(format_args!("run {}", self.job())))
    }

    /// Queues a run on a card's stream, or does it on the CPU. With a null `workspace`, it takes one in the stream's order.
    ///
    /// # Safety
    /// The memory is the device's and as long as the job needs, and the workspace has [`Self::workspace_bytes`]. Nothing else
    /// writes them, or reads what the run writes, until it is done. On a card, `stream` is a stream.
    pub unsafe fn run(&self, stream: *mut c_void, pointers: Pointers, workspace: *mut u8) -> Result<()> {
        let run = || {
            let buffers = self.check(pointers, self.device().is_gpu())?;
            if !workspace.addr().is_multiple_of(WORKSPACE_ALIGN) {
                return Err(Error::invalid(format!(
                    "the workspace must start at a multiple of {WORKSPACE_ALIGN} bytes"
                )));
            }
            let Backend::Cuda(gpu) = &self.device().0.backend else {
                // SAFETY: the caller's duty.
                return unsafe { self.launch(None, &buffers, workspace) };
            };
            // SAFETY: the caller's duty.
            let stream = unsafe { GpuStream::borrow(gpu, Handle(stream)) }?;
            if stream.is_capturing()? {
                self.was_captured.store(true, Ordering::Relaxed);
            }
            // SAFETY: the caller's duty.
            unsafe { self.launch(Some(&stream), &buffers, workspace) }
        };
        run().map_err(|error| error.during(format_args!("run {}", self.job())))
    }

    /// Does a run on the host's memory, which goes to a card and back.
    ///
    /// # Safety
    /// The memory is as long as the job needs, and nothing else uses it meanwhile.
    pub unsafe fn run_on_host(&self, pointers: Pointers) -> Result<()> {
        let device = self.device();
        let run = || {
            let host = self.check(pointers, false)?;
            let Some(stream) = &device.0.default.gpu else {
                // SAFETY: the caller's duty.
                return unsafe { self.launch(None, &host, null_mut()) };
            };
            let copy = |bytes: Bytes, is_read: bool| {
                let copy = Allocation::new::<u8>(device, bytes.len())?;
                // SAFETY: the caller's duty, and the allocation is new.
                unsafe { copy.write(0, bytes.cast(), if is_read { bytes.len() } else { 0 }) }.map(|()| copy)
            };
            let in_place = self.needs.in_place;
            let input = copy(if in_place { NOTHING } else { host.ends.input }, true)?;
            // The gaps of an output go there and back.
            let output = copy(host.ends.output, in_place || !self.needs.is_exact.output)?;
            let taps = copy(host.taps, true)?;
            let workspace = Allocation::new::<u8>(device, self.workspace_bytes(host.count))?;
            let ends = Ends { input: if in_place { &output } else { &input }.bytes(), output: output.bytes() };
            // SAFETY: the copies are as long as the host's memory, and only the default stream uses them.
            unsafe {
                self.launch(Some(stream), &Buffers { ends, taps: taps.bytes(), ..host }, workspace.address)?;
                output.read(0, host.ends.output.cast(), host.ends.output.len())?
            }
        };
        run().map_err(|error| error.during(format_args!("run {}", self.job())))
    }

    /// A card moves a complex item in one access, and the host its parts.
    fn check(&self, Pointers { input, taps, output, count }: Pointers, aligns_items: bool) -> Result<Buffers> {
        let job = self.job();
        let needs = self.executable.batching.map_or(self.needs, |batching| batching.needs(count));
        let item_bytes = job.item_bytes();
        let bytes = |name: &str, start: *const u8, items: usize, item_bytes: usize, real_bytes: usize| {
            let align = if aligns_items { item_bytes } else { real_bytes };
            let len = items
                .checked_mul(item_bytes)
                .filter(|&len| start.addr().checked_add(len).is_some_and(|end| end <= isize::MAX as usize));
            match len {
                Some(0) => Ok(NOTHING),
                None => Err(Error::invalid(format!("no memory holds the {name} of a batch of {count}"))),
                Some(len) => {
                    let bytes = slice_from_raw_parts_mut(start.cast_mut(), len);
                    check_start(format_args!("the {name}"), bytes, align).map(|()| bytes)
                }
            }
        };
        let real_bytes = job.formats.map(|format| format.real_bytes(job.precision));
        let filter_real_bytes = job.filter_format.real_bytes(job.precision);
        let taps = bytes("filter", taps, needs.filter_items, job.filter_item_bytes(), filter_real_bytes)?;
        let read = bytes("input", input, needs.items.input, item_bytes.input, real_bytes.input)?;
        let written = bytes("output", output, needs.items.output, item_bytes.output, real_bytes.output)?;
        if needs.in_place {
            if input != output {
                return Err(Error::invalid("it is planned in place, and the output is not the input"));
            }
            bytes("output", output, usize::from(!read.is_empty()), item_bytes.output, real_bytes.output)?;
            return Ok(Buffers { ends: Ends::both(read), taps, count });
        }
        match [("input", read), ("filter", taps)].into_iter().find(|&(_, bytes)| overlap(written, bytes)) {
            Some((name, _)) => {
                Err(Error::invalid(format!("the output overlaps the {name}, and it is not planned in place")))
            }
            None => Ok(Buffers { ends: Ends { input: read, output: written }, taps, count }),
        }
    }

    /// # Safety
    /// As for [`Self::run`].
    unsafe fn launch(&self, stream: Option<&GpuStream>, buffers: &Buffers, workspace: *mut u8) -> Result<()> {
        let &Buffers { ends, taps, count } = buffers;
        let [scratch_bytes, counter_bytes, filter_bytes] = self.parts(count);
        let launch = |workspace: *mut u8| {
            let counters = workspace.wrapping_add(scratch_bytes);
            let spectrum = slice_from_raw_parts_mut(counters.wrapping_add(counter_bytes), filter_bytes);
            let filter = self.takes_taps().then_some(Ends { input: taps, output: spectrum });
            let room = Room { scratch: slice_from_raw_parts_mut(workspace, scratch_bytes), counters, filter };
            // SAFETY: the caller's duty, and the plan's own memory was ready when it was made.
            unsafe {
                self.executable.launch(stream, Operands { ends, count, first: 0, callbacks: Ends::default() }, room)
            }
        };
        let bytes = self.workspace_bytes(count);
        match stream {
            _ if bytes == 0 || !workspace.is_null() => launch(workspace),
            Some(stream) => stream.with_temporary(bytes, launch),
            None => launch(self.device().0.default.lease(bytes)?.address),
        }
    }
}

impl Drop for ForeignPlan {
    fn drop(&mut self) {
        // The streams of its runs may be gone. The wait fails only in a lost context, or during a capture.
        if let Backend::Cuda(gpu) = &self.executable.device().0.backend {
            let _ = gpu.wait().and_then(|()| gpu.trim_pool());
        }
    }
}
