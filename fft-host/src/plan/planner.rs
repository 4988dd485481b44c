//! Where a plan comes from: a database, the tuning cache, the tuner, or the planner's own first choices.

use std::fmt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use fft_passes::{Choices, Convolution, Ends, Job, Scheduler, Transform};

use super::cache;
use super::callback::Callbacks;
use super::database::Database;
use super::ends::{PlanEnd, PlanItem, callbacks, convolution_job, transform_job};
use super::executable::{Executable, check_fits};
use super::stored::fingerprint;
use super::tuner::{self, Progress};
use super::typed::Plan;
use super::untyped::UntypedPlan;
use crate::allocation::Allocation;
use crate::buffer::{Readable, Slice};
use crate::bytes::NOTHING;
use crate::device::Device;
use crate::error::{Error, Result};
use crate::sealed::Private;

/// Makes plans for a device. It takes the first of these that there is: the tuning cache's plan, a newly tuned one, the
/// database's, and an untuned one.
///
/// ```
/// # use fft_host::{Device, Plan, Planner, Transform};
/// # let device = Device::cpu();
/// let planner = Planner::new(&device).cache(None).tune(std::time::Duration::from_millis(100));
/// let plan: Plan<f32> = planner.plan(&Transform::dct(2, &[100, 64]).axes(&[1]))?;
/// assert_eq!(plan.passes(), 1);
/// # Ok::<(), fft_host::Error>(())
/// ```
#[must_use]
pub struct Planner<'a> {
    pub(super) device: &'a Device,
    cache: Option<PathBuf>,
    budget: Option<Duration>,
    tunes_again: bool,
    progress: &'a dyn Fn(Progress),
    database: Option<&'a Database>,
    /// For a plan that is neither stored nor tuned.
    choices: Choices,
}

impl<'a> Planner<'a> {
    /// A planner that reads the user's tuning cache, and does not tune.
    pub fn new(device: &'a Device) -> Self {
        Self {
            device,
            cache: cache::default_folder(),
            budget: None,
            tunes_again: false,
            progress: &drop,
            database: None,
            choices: Choices::default(),
        }
    }

    /// Keeps the tuning cache in this folder, or has none.
    pub fn cache(self, folder: Option<&Path>) -> Self {
        Self { cache: folder.map(Into::into), ..self }
    }

    /// Times candidates for a plan that the cache lacks, and keeps the best there. A cached plan that another release
    /// chose from other candidates is timed beside them.
    ///
    /// It ends within the budget, but for compiling and running one candidate and the cached plan. While it works, it
    /// needs device memory for an input and an output.
    pub fn tune(self, budget: Duration) -> Self {
        Self { budget: Some(budget), ..self }
    }

    /// Tunes as [`Self::tune`] does, even a plan that the cache has.
    pub fn tune_again(self, budget: Duration) -> Self {
        Self { tunes_again: true, ..self.tune(budget) }
    }

    /// Calls this after each candidate that it tunes.
    pub fn progress(self, progress: &'a dyn Fn(Progress)) -> Self {
        Self { progress, ..self }
    }

    /// Takes kernels from a database, where it has some that suit the card.
    pub fn database(self, database: &'a Database) -> Self {
        Self { database: Some(database), ..self }
    }

    /// Plans a transform from items of `I` to items of `O`.
    pub fn plan<I: PlanEnd, O: PlanEnd>(&self, transform: &Transform) -> Result<Plan<I, O>> {
        self.planned(&transform_job::<I, O>(transform)?, callbacks::<I, O>(), None).map(Plan::typed)
    }

    /// Plans a convolution with this filter, whose spectrum the plan keeps.
    pub fn convolution<I: PlanEnd, O: PlanEnd>(
        &self,
        convolution: &Convolution,
        filter: impl Readable<I::To>,
    ) -> Result<Plan<I, O>> {
        let filter = filter.region(Private).untyped();
        self.planned(&convolution_job::<I, O>(convolution)?, callbacks::<I, O>(), Some(filter)).map(Plan::typed)
    }

    pub(super) fn planned(&self, job: &Job, callbacks: Callbacks, filter: Option<Slice<u8>>) -> Result<UntypedPlan> {
        let plan = || {
            let needs = job.needs()?;
            filter
                .iter()
                .try_for_each(|filter| self.device.check_owns(&filter.allocation.device, "the plan", "the filter"))?;
            if job.batching()?.is_some_and(|batching| batching.filter_step.is_some()) {
                return Err(Error::invalid(
                    "with `any_batch`, one filter serves all signals, so leave out its first axis",
                ));
            }
            let item_bytes = job.filter_item_bytes();
            let filter_bytes = filter.map_or(0, |filter| filter.len);
            if filter_bytes != needs.filter_items * item_bytes {
                let has = filter_bytes / item_bytes;
                return Err(Error::invalid(format!("the filter needs {} items, and has {has}", needs.filter_items)));
            }
            check_fits(self.device, job, 0)?;
            let mut executable = self.executable(job, callbacks)?;
            self.set_up(&mut executable, filter)?;
            Ok(UntypedPlan::new(executable, needs))
        };
        plan().map_err(|error| error.during(format_args!("plan {job}")))
    }

    fn set_up(&self, executable: &mut Executable, filter: Option<Slice<u8>>) -> Result<()> {
        // SAFETY: a transform's setup reads no buffer of the user's.
        let Some(filter) = filter else { return unsafe { executable.set_up(NOTHING) } };
        let taps = filter.bytes();
        filter.allocation.begin_read(&self.device.0.default)?;
        filter.allocation.wait_for_writers(taps)??;
        // SAFETY: the filter has the job's items and has been ordered. Its copy is as long, and waits when it is dropped.
        unsafe {
            if taps.addr().is_multiple_of(2 * executable.job.filter_format.real_bytes(executable.job.precision)) {
                return executable.set_up(taps);
            }
            let copy = Allocation::new::<u8>(self.device, taps.len())?;
            copy.write(0, filter.download()?.as_ptr(), taps.len())?;
            executable.set_up(copy.bytes())
        }
    }

    pub(super) fn executable(&self, job: &Job, callbacks: Callbacks) -> Result<Executable> {
        let device = self.device;
        let scheduler = Scheduler::new(job, device.hardware());
        let entry = self.cache.as_ref().map(|folder| cache::Entry::new(folder, job.to_string(), device));
        let cached = entry.as_ref().and_then(cache::Entry::read).filter(|cached| cached.suits(device.hardware()));
        if let Some(budget) = self.budget {
            let options = fingerprint(&scheduler.untuned()?);
            if self.tunes_again || !cached.as_ref().is_some_and(|cached| cached.was_chosen_from(options)) {
                let best = tuner::tune(device, job, cached, budget, self.progress)?;
                let executable = best.executable(device, job, callbacks)?;
                entry.inspect(|entry| entry.write(best.into_stored(job, device.hardware(), options)));
                return Ok(executable);
            }
        }
        let in_database = || Some(&self.database?.find(job, device.hardware())?.plan);
        match cached.as_ref().or_else(in_database) {
            Some(stored) => Executable::of_stored(device, job, callbacks, stored),
            None => Executable::of_schedule(device, job, callbacks, &scheduler.with(&self.choices)?),
        }
    }
}

/// What the project's other crates ask of a [`Planner`].
pub trait UntypedPlanner {
    /// Plans a job that has no callbacks. A convolution takes its filter's bytes.
    fn plan_job(&self, job: &Job, filter: Option<Slice<u8>>) -> Result<UntypedPlan>;

    /// Follows these choices in a plan that is neither stored nor tuned.
    #[must_use]
    fn choosing(self, choices: Choices) -> Self;
}

impl UntypedPlanner for Planner<'_> {
    fn plan_job(&self, job: &Job, filter: Option<Slice<u8>>) -> Result<UntypedPlan> {
        if job.callbacks != Ends::default() {
            return Err(Error::invalid("a plan without types takes no callbacks"));
        }
        self.planned(job, Ends::default(), filter)
    }

    fn choosing(self, choices: Choices) -> Self {
        Self { choices, ..self }
    }
}

impl<I: PlanEnd, O: PlanEnd> Plan<I, O> {
    /// Takes the tuning cache's plan if it has one, and else makes one untuned. A [`Planner`] has more ways.
    pub fn new(device: &Device, transform: &Transform) -> Result<Self> {
        Planner::new(device).plan(transform)
    }
}

impl<T: PlanItem> Plan<T> {
    /// Plans a convolution with this filter, whose spectrum the plan keeps. It takes the tuning cache's plan, if any.
    ///
    /// ```
    /// # use fft_host::{Convolution, Device, Plan};
    /// # let device = Device::cpu();
    /// let plan = Plan::convolution(&device, &Convolution::new(&[3], &[2]), &device.upload(&[1.0_f64, 1.0])?)?;
    /// let mut result = device.zeros(4)?;
    /// plan.run(&device, &device.upload(&[1.0, 2.0, 3.0])?, &mut result)?;
    /// assert_eq!(result.download()?, [1.0, 3.0, 5.0, 3.0]);
    /// # Ok::<(), fft_host::Error>(())
    /// ```
    pub fn convolution(device: &Device, convolution: &Convolution, filter: impl Readable<T>) -> Result<Self> {
        Planner::new(device).convolution(convolution, filter)
    }
}

impl fmt::Debug for Planner<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { device, cache, budget, .. } = self;
        f.debug_struct("Planner")
            .field("device", device)
            .field("cache", cache)
            .field("budget", budget)
            .finish_non_exhaustive()
    }
}
