//! Finds the fastest schedule for a job, by changing one of the planner's decisions at a time and keeping what helps.

use std::time::{Duration, Instant};

use fft_device::{bf16, f16};
use fft_passes::{Ends, Format, Half, Hardware, Job, Precision, Schedule, Scheduler, Work};

use super::callback::Callbacks;
use super::contest::{Contest, Data, OUR_BUG, Verdict};
use super::executable::{Executable, Operands};
use super::reals;
use super::samples::{self, Samples};
use super::stored::{Printed, StoredChoices};
use crate::allocation::Allocation;
use crate::device::Device;
use crate::error::{Error, ErrorKind, Result};

/// The roundings by which a candidate's result may differ.
const ROUNDINGS: f64 = 32.0;
/// The noise repeats after so many reals, which is a prime.
const NOISE_PERIOD: usize = 1_000_003;
/// A result is compared in this many evenly spread places.
const SAMPLE_PLACES: usize = 64;
const REALS_IN_A_PLACE: usize = 4096;

/// How far the tuning of a plan has come.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Progress {
    /// Candidates so far.
    pub tried: usize,
    /// All candidates, with those to come as far as they are known.
    pub total: usize,
    /// A run of the untuned plan.
    pub untuned: Duration,
    /// A run of the best so far.
    pub best: Duration,
}

pub(super) enum Winner {
    New(Schedule),
    Cached(Printed),
}

impl Winner {
    pub fn executable(&self, device: &Device, job: &Job, callbacks: Callbacks) -> Result<Executable> {
        match self {
            Self::New(schedule) => Executable::of_schedule(device, job, callbacks, schedule),
            Self::Cached(stored) => Executable::of_stored(device, job, callbacks, stored),
        }
    }

    /// `options` is the fingerprint of the candidates that it has beaten.
    pub fn into_stored(self, job: &Job, hardware: Hardware, options: u32) -> Printed {
        match self {
            Self::New(schedule) => Printed::of(job, &schedule, hardware, options),
            Self::Cached(stored) => {
                let choices = stored.schedule(&Scheduler::new(job, hardware)).map(|schedule| schedule.choices());
                Printed { choices: StoredChoices::named(choices.unwrap_or_default(), options), ..stored }
            }
        }
    }
}

pub(super) fn tune(
    device: &Device,
    job: &Job,
    cached: Option<Printed>,
    budget: Duration,
    report: &dyn Fn(Progress),
) -> Result<Winner> {
    let start = Instant::now();
    let data = Noise::new(device, job)?;
    let mut contest = Contest::new(&data, &device.0.default, start, budget);
    let scheduler = Scheduler::new(job, device.hardware());
    let mut best = scheduler.untuned()?;
    let Verdict::Best(untuned) = data.try_schedule(&mut contest, &best)? else { unreachable!("it has no rival") };
    let mut progress = Progress { tried: 1, total: 1, untuned, best: untuned };

    // The cached plan runs a contest of its own: the search must go on from the best of its own candidates. It comes
    // first, so that no short budget loses it. If it disagrees, an older release was wrong.
    let mut cached_time = None;
    if let Some(stored) = &cached {
        let executable = Executable::of_stored(device, job, Ends::default(), stored);
        if let Ok(Verdict::Best(time)) = executable.and_then(|executable| data.enter(&mut contest.branch(), executable))
        {
            cached_time = Some(time);
            progress.best = time;
        }
        progress.tried += 1;
    }

    let mut seen = vec![best.clone()];
    'search: for decision in 0.. {
        let others = best.alternatives(decision);
        let later: usize = best.decisions.iter().skip(decision + 1).map(|later| later.options.len() - 1).sum();
        progress.total = progress.tried + others.len() + later;
        report(progress);
        if others.is_empty() {
            break;
        }
        for choices in others {
            if contest.time_left().is_zero() {
                break 'search;
            }
            if let Some(schedule) = scheduler.with(&choices).ok().filter(|new| !seen.iter().any(|old| old.is_like(new)))
            {
                match data.try_schedule(&mut contest, &schedule) {
                    Ok(Verdict::Best(time)) => {
                        best = schedule.clone();
                        progress.best = progress.best.min(time);
                    }
                    Err(error) if error.kind() == ErrorKind::KernelFault => return Err(error),
                    // A candidate that does not fit the device is simply no winner.
                    _ => {}
                }
                seen.push(schedule);
            }
            progress.tried += 1;
            report(progress);
        }
    }
    Ok(cached.filter(|_| cached_time == Some(progress.best)).map_or(Winner::New(best), Winner::Cached))
}

/// The tuner's own buffers, which hold seeded noise.
struct Noise<'a> {
    device: &'a Device,
    job: &'a Job,
    noise: Vec<f64>,
    /// The RMS of a convolution's items, to which its errors are in proportion even if the few that it keeps are small.
    typical_item: f64,
    /// In place, it is empty.
    input: Allocation,
    output: Allocation,
    filter: Allocation,
}

impl<'a> Noise<'a> {
    fn new(device: &'a Device, job: &'a Job) -> Result<Self> {
        let needs = job.needs()?;
        let bytes = Ends::from_fn(|end| needs.items[end] * job.item_bytes()[end]);
        let bytes = if needs.in_place { Ends { input: 0, output: bytes.input } } else { bytes };
        let filter_bytes = needs.filter_items * job.filter_item_bytes();
        let most_reals = bytes.input.max(bytes.output).max(filter_bytes) / size_of::<f16>();
        let mut random = fastrand::Rng::with_seed(1);
        let noise = Vec::from_iter((0..NOISE_PERIOD.min(most_reals)).map(|_| random.f64() - 0.5));
        let typical_item = match job.work {
            // Each term is the product of two noises with a variance of 1/12.
            Work::Convolution(..) => (needs.filter_items.min(needs.items.input) as f64).sqrt() / 12.0,
            Work::Transform(_) | Work::RoundTrip(_) => 0.0,
        };
        let data = Self {
            device,
            job,
            noise,
            typical_item,
            input: Allocation::new::<u8>(device, bytes.input)?,
            output: Allocation::new::<u8>(device, bytes.output)?,
            filter: Allocation::new::<u8>(device, filter_bytes)?,
        };
        data.fill(&data.input, job.formats.input).and(data.fill(&data.filter, job.filter_format))?;
        Ok(data)
    }

    fn fill(&self, buffer: &Allocation, format: Format) -> Result<()> {
        let noise = reals::to_bytes(&self.noise, format.half, self.job.precision);
        let period = noise.len().max(1);
        let len = buffer.bytes().len();
        // SAFETY: each part lies in the buffer, which is the tuner's own.
        (0..len).step_by(period).try_for_each(|at| unsafe { buffer.write(at, noise.as_ptr(), period.min(len - at)) })
    }

    /// A result that differs from the untuned plan's is a fault: no code of the user's has run, and either may be wrong.
    fn try_schedule(&self, contest: &mut Contest<Self>, schedule: &Schedule) -> Result<Verdict> {
        // Callbacks are left out, since only a run has their arguments.
        let verdict =
            self.enter(contest, Executable::of_schedule(self.device, self.job, Ends::default(), schedule)?)?;
        if verdict != Verdict::Disagrees {
            return Ok(verdict);
        }
        let candidate = format!("on {}, its candidate ({})", self.device, schedule.choices());
        Err(Error::new(
            ErrorKind::KernelFault,
            format!("{candidate} gives other numbers than the untuned plan; {OUR_BUG}"),
        ))
    }

    fn enter(&self, contest: &mut Contest<Self>, mut executable: Executable) -> Result<Verdict> {
        let ends = Ends { input: self.input.bytes(), output: self.output.bytes() };
        let operands =
            Operands { ends, count: self.job.stated_batch().unwrap_or(1), first: 0, callbacks: Ends::default() };
        // SAFETY: the buffers have the job's items, and only the default stream uses them.
        unsafe {
            executable.set_up(self.filter.bytes())?;
            contest.enter(|| executable.run(&self.device.0.default, operands, None))
        }
    }
}

impl Data for Noise<'_> {
    const NEEDS_RESET_FOR_EACH_RUN: bool = false;

    /// An item that a candidate leaves out is then noise, and not the last candidate's.
    fn reset(&self) -> Result<()> {
        self.fill(&self.output, self.job.formats.output)
    }

    fn results(&self) -> Result<Vec<Samples>> {
        let Job { precision, formats: Ends { output: format, .. }, .. } = *self.job;
        let size = format.real_bytes(precision);
        let mut numbers = Vec::new();
        for place in samples::spread(self.output.bytes().len() / size, SAMPLE_PLACES, REALS_IN_A_PLACE) {
            let mut bytes = vec![0_u8; place.len() * size];
            // SAFETY: the part lies in the buffer, which is the tuner's own.
            unsafe { self.output.read(place.start * size, bytes.as_mut_ptr(), bytes.len()) }??;
            numbers.extend(reals::from_bytes(&bytes, format.half, precision));
        }
        let tolerance = match format.half {
            // Each item is rounded to its type only once.
            Some(Half::F16) => f16::EPSILON.into(),
            Some(Half::Bf16) => bf16::EPSILON.into(),
            None => ROUNDINGS * if precision == Precision::F64 { f64::EPSILON } else { f32::EPSILON.into() },
        };
        Ok(vec![Samples { numbers, tolerance, least_rms: self.typical_item, are_mostly_exact: false }])
    }
}

#[cfg(test)]
mod tests {
    use fft_passes::Transform;

    use super::*;

    #[test]
    fn a_candidate_with_wrong_numbers_is_reported_as_our_bug() {
        let device = Device::best().unwrap();
        let forward = Job::transform(Transform::c2c(&[1024]), Precision::F32);
        let inverse = Job::transform(Transform::c2c(&[1024]).inverse(), Precision::F32);
        let [right, wrong] = [&forward, &inverse].map(|job| Scheduler::new(job, device.hardware()).untuned().unwrap());
        let data = Noise::new(&device, &forward).unwrap();
        let mut contest = Contest::new(&data, &device.0.default, Instant::now(), Duration::ZERO);
        assert!([(); 2].iter().all(|()| data.try_schedule(&mut contest, &right).is_ok()));

        let error = data.try_schedule(&mut contest, &wrong).unwrap_err();
        assert!(error.kind() == ErrorKind::KernelFault && error.to_string().ends_with(OUR_BUG), "{error}");
    }
}
