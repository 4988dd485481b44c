//! A plan whose buffers are bytes. It does all the work of a [`Plan`](crate::Plan), which only adds the types.

use std::fmt;

use fft_passes::{BufferNeeds, End, Ends};

use super::callback::{self, Unbound};
use super::executable::{Executable, Operands};
use crate::buffer::{Readable, Slice, SliceMut, Writable};
use crate::bytes::check_start;
use crate::error::{Error, Result};
use crate::fault::Region;
use crate::sealed::Private;
use crate::stream::Queue;
use crate::work::Work;

/// The widest access of a pass is to a complex `f64`.
const WORKSPACE_ALIGN: usize = 16;

/// A plan for a job whose types are known only at run time.
pub struct UntypedPlan {
    executable: Executable,
    needs: BufferNeeds,
    /// Equal for plans that write the same items of a strided output.
    job_hash: u32,
}

/// What one run uses.
pub(super) struct Run<'a, 'b> {
    /// In place, there is none.
    pub input: Option<Slice<'a, u8>>,
    pub output: Slice<'a, u8>,
    pub workspace: Option<Slice<'a, u8>>,
    pub callbacks: Ends<Option<Unbound<'b>>>,
}

impl UntypedPlan {
    pub(super) fn new(executable: Executable, needs: BufferNeeds) -> Self {
        Self { job_hash: crc32fast::hash(executable.job.to_string().as_bytes()), executable, needs }
    }

    /// Queues a run, in place if it has no `input`. A `workspace` of [`Self::scratch_bytes`] stands in for the stream's
    /// own scratch.
    pub fn run(
        &self,
        queue: &impl Queue,
        input: Option<Slice<u8>>,
        output: impl Writable<u8>,
        workspace: Option<SliceMut<u8>>,
    ) -> Result<()> {
        let workspace = workspace.as_ref().map(|workspace| workspace.region(Private));
        let run = Run { input, output: output.region(Private), workspace, callbacks: Ends::default() };
        // SAFETY: the output and the workspace are borrowed mutably, and a plan that users can reach has no callbacks.
        unsafe { self.queue(queue, run) }
    }

    /// The device memory that a run of the stated batch needs beside its buffers.
    pub fn scratch_bytes(&self) -> usize {
        self.executable.scratch_bytes(self.executable.job.stated_batch().unwrap_or(1))
    }

    /// The kernels in a run.
    pub fn passes(&self) -> usize {
        self.executable.passes()
    }

    /// # Safety
    /// The run has the only borrows of its output and its workspace, and its callbacks are the plan's.
    pub(super) unsafe fn queue(&self, queue: &impl Queue, run: Run) -> Result<()> {
        let checked = self.check(queue, &run);
        let Run { input, output, workspace, callbacks } = run;
        let (_, timeline) = queue.parts(Private);
        let queued = checked.and_then(|count| {
            let work = Work::new(timeline);
            work.read(&input.unwrap_or(output))?;
            let written = match self.needs.in_place || self.needs.is_exact.output {
                true => Region::whole(output.bytes()),
                false => Region::sparse(output.bytes(), (self.job_hash, count)),
            };
            work.write(output.allocation, written)?;
            workspace.iter().try_for_each(|own| work.write(own.allocation, Region::whole(own.bytes())))?;

            let ends = Ends { input: input.unwrap_or(output).bytes(), output: output.bytes() };
            let may_panic = callbacks.input.is_some() || callbacks.output.is_some();
            callback::bind(callbacks.input, queue, &work, |input| {
                callback::bind(callbacks.output, queue, &work, |output| {
                    let workspace = workspace.map(|own| own.bytes());
                    let operands = Operands { ends, count, first: 0, callbacks: Ends { input, output } };
                    // SAFETY: the buffers have been checked and ordered, and the rest is the caller's duty.
                    unsafe { work.run(may_panic, || self.executable.run(timeline, operands, workspace)) }.map(drop)
                })
            })
        });
        queued.map_err(|error| error.during(format_args!("run {}", self.executable.job)))
    }

    /// Gives the run's batch, if the plan takes any.
    fn check(&self, queue: &impl Queue, &Run { input, output, workspace, .. }: &Run) -> Result<usize> {
        let (device, _) = queue.parts(Private);
        match (self.needs.in_place, input) {
            (true, Some(_)) => return Err(Error::invalid("it is planned in place, so call `run_in_place`")),
            (false, None) => {
                return Err(Error::invalid("it is not planned in place, so call `run`, or plan it with `in_place`"));
            }
            _ => device.check_owns(self.executable.device(), "the stream", "the plan")?,
        }
        let Executable { job, batching, .. } = &self.executable;
        let bytes = Ends { input: input.unwrap_or(output).len, output: output.len };
        // Buffers that are too short for one array are a mistake, and no empty batch.
        let least = usize::from(output.len > 0 || bytes.input > 0 && self.needs.is_exact.input);
        let items = || Ends::from_fn(|end| bytes[end] / job.item_bytes()[end]);
        let count = batching.map_or(1, |batching| batching.count(items()).max(least));
        if let Some(input) = input {
            self.check_end("input", input, End::Load, count)?;
            self.check_end("output", output, End::Store, count)?;
        } else {
            self.check_end("buffer", output, End::Load, count)?;
            if !output.bytes().addr().is_multiple_of(self.executable.job.item_bytes().output) {
                return Err(Error::invalid("its buffer starts at an odd real, where no bin can"));
            }
        }
        let Some(workspace) = workspace else { return Ok(count) };
        self.check_bytes("workspace", workspace, WORKSPACE_ALIGN)?;
        let needed = self.executable.scratch_bytes(count);
        if workspace.len < needed {
            return Err(Error::invalid(format!("the workspace needs {needed} bytes, and has {}", workspace.len)));
        }
        Ok(count)
    }

    fn check_end(&self, name: &str, bytes: Slice<u8>, end: End, count: usize) -> Result<()> {
        let item_bytes = self.executable.job.item_bytes()[end];
        self.check_bytes(name, bytes, item_bytes)?;
        let batching = self.executable.batching;
        let needed = batching.map_or(self.needs, |batching| batching.needs(count)).items[end];
        let needed_bytes = needed.saturating_mul(item_bytes);
        let is_exact = self.needs.is_exact[end];
        if bytes.len == needed_bytes || bytes.len > needed_bytes && !is_exact {
            return Ok(());
        }
        let batch = batching.map_or(String::new(), |_| format!(" for a batch of {count}"));
        let least = if is_exact { "" } else { "at least " };
        let part = if bytes.len.is_multiple_of(item_bytes) { "" } else { " and a part of one" };
        Err(Error::invalid(format!(
            "the {name} needs {least}{needed} items{batch}, and has {}{part}",
            bytes.len / item_bytes
        )))
    }

    fn check_bytes(&self, name: &str, bytes: Slice<u8>, align: usize) -> Result<()> {
        self.executable.device().check_owns(&bytes.allocation.device, "the plan", format_args!("the {name}"))?;
        check_start(format_args!("the {name}"), bytes.bytes(), align)
    }
}

impl fmt::Debug for UntypedPlan {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Plan({}, on {})", self.executable.job, self.executable.device())
    }
}
