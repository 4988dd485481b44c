//! A distributed plan whose buffers are bytes. It does all the work of the typed ones.

use std::ffi::c_void;
use std::fmt;
use std::ops::Range;
use std::ptr::slice_from_raw_parts_mut;

use fft_passes::{Area, Distributed, End, Ends, Job, Piece, RankSchedule, Scheduler, Spot, Stage, Step, Task};

use crate::allocation::Allocation;
use crate::buffer::Slice;
use crate::bytes::{Bytes, NOTHING, check_start, overlap, skipping};
use crate::communicator::{Communicator, Turn};
use crate::cuda::{GpuEvent, GpuStream, Handle, Message};
use crate::error::{Error, Result};
use crate::fault::{Outcome, Region, Sources};
use crate::plan::callback::{self, Bound, Callbacks, Unbound};
use crate::plan::executable::{Executable, Operands, Room, check_room};
use crate::plan::foreign::PART_ALIGN;
use crate::sealed::Private;
use crate::stream::Queue;
use crate::work::Work;

/// One rank's part of a distributed job whose types are known only at run time.
pub struct UntypedDistributedPlan {
    communicator: Communicator,
    job: Job,
    /// What all ranks must agree on.
    description: String,
    schedule: RankSchedule,
    stages: Vec<Executable>,
    /// After the exchanges' part of the scratch come the stages' own, and then their counters.
    stage_scratch: Range<usize>,
    scratch_bytes: usize,
}

/// Another language's boxes.
#[derive(Clone, Copy, Debug)]
pub struct ForeignBuffers {
    /// What a run reads.
    pub input: *const u8,
    /// What a run writes.
    pub output: *mut u8,
    /// The stream of the rank's card that they are ordered on, or none if they are the host's.
    pub stream: Option<*mut c_void>,
}

impl UntypedDistributedPlan {
    /// For a job with no callbacks, whose work is the description's transform.
    pub fn new(communicator: &Communicator, distributed: &Distributed, job: &Job) -> Result<Self> {
        Self::planned(communicator, distributed, Ok(job.clone()), Ends::default())
    }

    pub(super) fn planned(
        communicator: &Communicator,
        distributed: &Distributed,
        job: Result<Job>,
        callbacks: Callbacks,
    ) -> Result<Self> {
        let mut turn = communicator.turn();
        let job = job.inspect_err(|error| _ = turn.agree("", Err::<(), _>(error.clone())))?;
        let names = callbacks.into_iter().flatten().map(|info| format!(", calling `{}`", info.name()));
        let description = format!("{job}{}{}", distributed.manner(), String::from_iter(names));
        let operation = format!("plan {description}");
        let plan = || {
            // A disagreement shows before anything is compiled.
            let schedule = distributed.schedule(&job, communicator.rank(), communicator.ranks());
            let schedule = turn.agree(&operation, schedule.map_err(Error::from))?;
            let plan = Self::compiled(communicator, job, description, schedule, callbacks);
            let plan = plan.and_then(|plan| turn.reserve(plan.scratch_bytes).map(|()| plan));
            turn.agree(&operation, plan)
        };
        plan().map_err(|error| error.during(&operation))
    }

    fn compiled(
        communicator: &Communicator,
        job: Job,
        description: String,
        schedule: RankSchedule,
        callbacks: Callbacks,
    ) -> Result<Self> {
        let device = communicator.device();
        let boxes = box_bytes(&schedule, &job);
        check_room(device, boxes.input + boxes.output + schedule.exchange_bytes, "with its boxes, a rank needs")?;
        let compile = |Stage { job, calls_back }: &Stage| {
            let callbacks = Ends::from_fn(|end| callbacks[end].filter(|_| calls_back[end]));
            let mut executable =
                Executable::of_schedule(device, job, callbacks, &Scheduler::new(job, device.hardware()).untuned()?)?;
            // SAFETY: a transform's setup reads no buffer of the user's.
            unsafe { executable.set_up(NOTHING) }.map(|()| executable)
        };
        let stages = schedule.stages.iter().map(compile).collect::<Result<Vec<_>>>()?;
        device.0.default.wait()?;
        let most =
            |bytes: fn(&Executable) -> usize| stages.iter().map(bytes).max().unwrap_or(0).next_multiple_of(PART_ALIGN);
        let start = schedule.exchange_bytes.next_multiple_of(PART_ALIGN);
        let stage_scratch = start..start + most(|stage| stage.scratch_bytes(1));
        let scratch_bytes = stage_scratch.end + most(|stage| stage.counters() * size_of::<u32>());
        Ok(Self {
            communicator: communicator.clone(),
            job,
            description,
            schedule,
            stages,
            stage_scratch,
            scratch_bytes,
        })
    }

    /// The items that this rank owns.
    pub fn boxes(&self) -> &Ends<Vec<Range<usize>>> {
        &self.schedule.boxes
    }

    /// The items in each box.
    pub fn lens(&self) -> Ends<usize> {
        box_lens(&self.schedule)
    }

    /// The bytes of each box.
    pub fn bytes(&self) -> Ends<usize> {
        box_bytes(&self.schedule, &self.job)
    }

    /// The device memory that a run needs beside its buffers.
    pub fn scratch_bytes(&self) -> usize {
        self.scratch_bytes
    }

    /// # Safety
    /// The run has the only borrow of its output, and the callbacks are the plan's.
    pub(super) unsafe fn run(
        &self,
        queue: &impl Queue,
        ends: Ends<Slice<u8>>,
        callbacks: Ends<Option<Unbound>>,
    ) -> Result<()> {
        let (device, timeline) = queue.parts(Private);
        let mut turn = self.communicator.turn();
        let work = Work::new(timeline);
        let may_panic = callbacks.input.is_some() || callbacks.output.is_some();
        let written = Region::whole(ends.output.bytes());
        let mut has_started = false;
        let mut outcome = None;
        let run = || {
            device.check_owns(self.communicator.device(), "the stream", "the plan")?;
            self.check_buffers(ends)?;
            work.read(&ends.input)?;
            work.write(ends.output.allocation, written.clone())?;
            callback::bind(callbacks.input, queue, &work, |input| {
                callback::bind(callbacks.output, queue, &work, |output| {
                    let operands = Operands {
                        ends: ends.map(|own| own.bytes()),
                        count: 1,
                        first: 0,
                        callbacks: Ends { input, output },
                    };
                    self.prepare(&mut turn, timeline.gpu.as_ref(), operands)?;
                    has_started = true;
                    turn.agree(&self.operation(), Ok(()))?;
                    // SAFETY: the buffers have been checked and ordered, and the rest is the caller's duty.
                    let steps = || unsafe { self.take_steps(&mut turn, timeline.gpu.as_ref(), operands) };
                    // SAFETY: the buffers are still borrowed.
                    outcome = Some(unsafe { work.run(may_panic, steps) });
                    Ok(())
                })
            })
        };
        let started = run();
        let result = match outcome {
            None if has_started => started,
            None => turn.agree(&self.operation(), started),
            Some(outcome) => {
                // One rank's fault spoils the boxes of all.
                let own = outcome.and_then(|outcome| {
                    timeline.wait().and_then(|()| timeline.faults.report(&Sources::from_iter(outcome)))
                });
                turn.agree(&self.operation(), own).inspect_err(|error| {
                    let fault = Outcome::of_fault(error.clone().during(self.operation()), &Sources::new());
                    ends.output.allocation.record(&written, Some(&fault));
                })
            }
        };
        result.map_err(|error| error.during(self.operation()))
    }

    /// Transforms this rank's box, and returns once all ranks have. After an error, the output is unspecified.
    ///
    /// # Safety
    /// The buffers have [`Self::bytes`], and nothing else uses them meanwhile. A stream is one of the rank's card.
    pub unsafe fn run_foreign(&self, ForeignBuffers { input, output, stream }: ForeignBuffers) -> Result<()> {
        let device = self.communicator.device();
        let mut turn = self.communicator.turn();
        let given = Ends::from_fn(|end| {
            slice_from_raw_parts_mut(Ends { input: input.cast_mut(), output }[end], self.bytes()[end])
        });
        // SAFETY: the caller's duty.
        let stage = || unsafe {
            self.check_addresses(given, stream.is_some())?;
            let Ok(gpu) = device.gpu() else { return Ok((None, None)) };
            let Some(stream) = stream else {
                let [input, output] =
                    [End::Load, End::Store].map(|end| Allocation::new::<u8>(device, given[end].len()));
                let copies = Ends { input: input?, output: output? };
                copies.input.write(0, given.input.cast(), given.input.len())?;
                return Ok((None, Some(copies)));
            };
            Ok((Some(GpuStream::borrow(gpu, Handle(stream))?), None))
        };
        let mut run = || {
            let prepared = stage().and_then(|(borrowed, copies)| {
                let ends = copies.as_ref().map_or(given, |copies| Ends::from_fn(|end| copies[end].bytes()));
                let operands = Operands { ends, count: 1, first: 0, callbacks: Ends::default() };
                self.prepare(&mut turn, borrowed.as_ref(), operands).map(|()| (borrowed, copies, operands))
            });
            let (borrowed, copies, operands) = turn.agree(&self.operation(), prepared)?;
            // SAFETY: the caller's duty, and the copies are as long as the caller's buffers.
            let done = unsafe {
                self.take_steps(&mut turn, borrowed.as_ref().or(device.0.default.gpu.as_ref()), operands).and_then(
                    |()| copies.iter().try_for_each(|copies| copies.output.read(0, output, given.output.len())?),
                )
            };
            turn.agree(&self.operation(), done)
        };
        run().map_err(|error| error.during(self.operation()))
    }

    fn operation(&self) -> String {
        format!("run {}", self.description)
    }

    fn check_buffers(&self, ends: Ends<Slice<u8>>) -> Result<()> {
        for (name, end) in [("the input", End::Load), ("the output", End::Store)] {
            self.communicator.device().check_owns(&ends[end].allocation.device, "the plan", name)?;
            if ends[end].len != self.bytes()[end] {
                let [needed, there] = [self.lens()[end], ends[end].len / self.job.item_bytes()[end]];
                return Err(Error::invalid(format!(
                    "{name} needs the {needed} items of the box {:?}, and has {there}",
                    self.boxes()[end]
                )));
            }
        }
        Ok(())
    }

    fn check_addresses(&self, ends: Ends<Bytes>, is_on_device: bool) -> Result<()> {
        let gpu = self.communicator.device().gpu().ok().filter(|_| is_on_device);
        for (name, end) in
            [("the input", End::Load), ("the output", End::Store)].into_iter().filter(|&(_, end)| !ends[end].is_empty())
        {
            let align = if gpu.is_some() {
                self.job.item_bytes()[end]
            } else {
                self.job.formats[end].real_bytes(self.job.precision)
            };
            check_start(name, ends[end], align)?;
            gpu.iter().try_for_each(|gpu| gpu.check_memory(ends[end].addr() as u64, name))?;
        }
        if overlap(ends.input, ends.output) { Err(Error::invalid("the output overlaps the input")) } else { Ok(()) }
    }

    /// Does all that would wait for the whole card, which must not happen while an exchange waits for a peer.
    fn prepare(&self, turn: &mut Turn, stream: Option<&GpuStream>, operands: Operands) -> Result<()> {
        if stream.map_or(Ok(false), GpuStream::is_capturing)? {
            return Err(Error::invalid("it waits for the other ranks, so no graph can capture it"));
        }
        turn.reserve(self.scratch_bytes)?;
        self.schedule.steps.iter().try_for_each(|step| match step.task {
            Task::Passes { stage, spots, .. } => self.stages[stage].steps_for(located(spots, operands, turn)).map(drop),
            Task::Exchange { .. } => Ok(()),
        })
    }

    /// Takes all steps, and waits for them.
    ///
    /// # Safety
    /// The operands are the plan's, and have been ordered on the stream. The run has been prepared.
    unsafe fn take_steps(&self, turn: &mut Turn, stream: Option<&GpuStream>, operands: Operands) -> Result<()> {
        let scratch = turn.scratch().cast::<u8>();
        let room = Room {
            scratch: slice_from_raw_parts_mut(scratch.wrapping_add(self.stage_scratch.start), self.stage_scratch.len()),
            counters: scratch.wrapping_add(self.stage_scratch.end),
            filter: None,
        };
        let mut take = || {
            // Each step's end, if it is still to come.
            let mut ends = Vec::<Option<GpuEvent>>::new();
            // An exchange may borrow the output, so it follows the stream's earlier work.
            let beginning = stream.map(|stream| GpuEvent::record(stream, false)).transpose()?;
            for Step { task, after, .. } in &self.schedule.steps {
                let ready = after.and_then(|earlier| ends[earlier].as_ref());
                let end = match *task {
                    Task::Exchange { ref sends, ref receives } => {
                        let [sends, receives] = [sends, receives].map(|pieces| messages(pieces, operands, turn));
                        // SAFETY: the schedule keeps each step within the buffers, and after those that use the same memory.
                        unsafe { turn.exchange(stream, ready.or(beginning.as_ref()), &sends, &receives) }?
                    }
                    Task::Passes { stage, spots, first } => {
                        ready.zip(stream).into_iter().try_for_each(|(ready, stream)| ready.precede(stream))?;
                        let calls_back = self.schedule.stages[stage].calls_back;
                        let callbacks: Ends<Option<Bound>> =
                            Ends::from_fn(|end| operands.callbacks[end].filter(|_| calls_back[end]));
                        let own = Operands { ends: located(spots, operands, turn), first, callbacks, ..operands };
                        // SAFETY: as for an exchange, and the plan's own memory was ready when it was made.
                        unsafe { self.stages[stage].launch(stream, own, room) }?;
                        stream.map(|stream| GpuEvent::record(stream, false)).transpose()?
                    }
                };
                ends.push(end);
            }
            ends.iter().flatten().try_for_each(|end| turn.wait_for(end))
        };
        take().inspect_err(|error| {
            turn.break_off(error);
            // No exchange holds up the passes now, and they must end before their buffers do.
            let _ = stream.map(GpuStream::wait);
        })
    }
}

fn box_lens(schedule: &RankSchedule) -> Ends<usize> {
    Ends::from_fn(|end| schedule.boxes[end].iter().map(Range::len).product())
}

fn box_bytes(schedule: &RankSchedule, job: &Job) -> Ends<usize> {
    let lens = box_lens(schedule);
    Ends::from_fn(|end| lens[end] * job.item_bytes()[end])
}

fn located(spots: Ends<Spot>, operands: Operands, turn: &Turn) -> Ends<Bytes> {
    spots.map(|Spot { area, start }| skipping(memory(area, operands, turn), start))
}

fn messages(pieces: &[Piece], operands: Operands, turn: &Turn) -> Vec<Message> {
    let message = |Piece { peer, area, range }: &Piece| {
        let whole = memory(*area, operands, turn);
        assert!(range.end <= whole.len(), "a piece lies in its area");
        Message { peer: *peer, start: skipping(whole, range.start).cast(), len: range.len() }
    };
    pieces.iter().map(message).collect()
}

fn memory(area: Area, Operands { ends, .. }: Operands, turn: &Turn) -> Bytes {
    match area {
        Area::User(end) => ends[end],
        Area::Scratch => turn.scratch(),
        Area::Borrowed => skipping(ends.output, ends.output.addr().next_multiple_of(Area::ALIGN) - ends.output.addr()),
    }
}

impl fmt::Debug for UntypedDistributedPlan {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "DistributedPlan({}, {:?})", self.description, self.communicator)
    }
}
