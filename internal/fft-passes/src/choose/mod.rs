//! Makes a job's [`Schedule`]. Nothing here writes code, so a schedule is quick to make and to throw away.

mod algorithms;
mod block;
mod convolution;
mod cosine;
mod dft;
mod draft;
mod filtering;
mod layers;
mod machine;
mod pass;
mod persistent;
mod round_trip;
mod slabs;
mod splits;
mod tile;
mod transform;

use fft_target::Hardware;

use crate::describe::job::{Job, Work};
use crate::error::Result;
use crate::schedule::Schedule;
use crate::schedule::choices::{Choices, Decision};
use draft::Draft;
use machine::Machine;

/// Makes the schedules of one job on one card. It remembers its searches, so all but the first are quicker.
///
/// ```
/// use fft_passes::{Hardware, Job, Precision, Scheduler, Transform};
///
/// let job = Job::transform(Transform::c2c(&[1 << 20]), Precision::F32);
/// let scheduler = Scheduler::new(&job, Hardware::of_architecture(90).unwrap());
/// let untuned = scheduler.untuned()?;
/// assert_eq!(untuned.choices().answer("axis 0 of length 1048576: passes"), Some("1024 × 1024"));
/// assert!(!scheduler.with(&untuned.alternatives(0)[0])?.is_like(&untuned));
/// # Ok::<(), fft_passes::Error>(())
/// ```
pub struct Scheduler<'a> {
    job: &'a Job,
    machine: Machine,
}

impl<'a> Scheduler<'a> {
    /// It does no work until a schedule is asked for.
    pub fn new(job: &'a Job, hardware: Hardware) -> Self {
        Self { job, machine: Machine::new(hardware, job.precision) }
    }

    /// The schedule with the planner's favourite at each decision.
    pub fn untuned(&self) -> Result<Schedule> {
        self.with(&Choices::default())
    }

    /// The schedule that follows these choices, where they apply.
    pub fn with(&self, choices: &Choices) -> Result<Schedule> {
        self.asking(&mut |Decision { question, options, .. }| {
            let answer = choices.answer(question)?;
            options.iter().position(|option| option == answer)
        })
    }

    /// The schedule that takes the option at each of these positions in turn, where there is one.
    pub fn by_position(&self, positions: &[usize]) -> Result<Schedule> {
        let mut positions = positions.iter().copied();
        self.asking(&mut |decision| positions.next().filter(|&position| position < decision.options.len()))
    }

    fn asking(&self, chooser: &mut dyn FnMut(&Decision) -> Option<usize>) -> Result<Schedule> {
        let capacity = self.job.batching()?.map(|batching| batching.capacity);
        let job = &capacity.map_or_else(|| self.job.clone(), |capacity| self.job.with_batch(capacity));
        let mut draft = Draft::new(&self.machine, job, capacity, chooser);
        match &job.work {
            Work::Transform(transform) => transform::add(&mut draft, job, transform)?,
            Work::Convolution(convolution, _) => convolution::add(&mut draft, job, convolution)?,
            Work::RoundTrip(round_trip) => round_trip::add(&mut draft, job, round_trip)?,
        }
        add_passes(&mut draft)?;
        slabs::cut(&mut draft);
        pass::settle_neighbours(&mut draft.schedule.passes);
        Ok(draft.schedule)
    }
}

/// Gives each sweep a pass, or a phase of one that holds tiles.
fn add_passes(draft: &mut Draft) -> Result<()> {
    let sweeps = std::mem::take(&mut draft.sweeps);
    let mut rest = &sweeps[..];
    while let [sweep, ..] = rest {
        draft.is_setting_up = sweep.is_setup;
        let taken = match tile::add(draft, rest)? {
            Some(phases) => phases,
            None => pass::add(draft, sweep.clone()).map(|()| 1)?,
        };
        rest = &rest[taken..];
    }
    draft.schedule.scratch_len = draft.scratch_len();
    Ok(())
}
