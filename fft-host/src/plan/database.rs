//! Plans that were generated ahead of time.

use std::fmt;

use fft_passes::{Convolution, Hardware, Job, Scheduler, Transform};

use super::ends::{PlanItem, convolution_job, transform_job};
use super::stored::{self, Printed, Record, fingerprint};
use crate::error::Result;
use crate::limits;

/// No pass over an array of up to this size prefetches or runs in slabs, so its plan is the same for any cache.
const CACHELESS_BYTES: usize = 4 << 20;

/// Plans that were generated ahead of time, for [`Planner::database`](crate::Planner::database).
///
/// ```
/// # use fft_host::{Database, Transform};
/// let mut database = Database::new();
/// database.add::<f32, f32>(&Transform::dct(2, &[8, 8]), 86)?;
/// assert_eq!(database.contents().count(), 1);
/// let bytes: Vec<u8> = database.to_bytes(); // to ship with the program
/// # Ok::<(), fft_host::Error>(())
/// ```
#[derive(Clone, Default)]
pub struct Database {
    records: Vec<Record>,
}

impl Database {
    /// An empty database.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a transform's kernels for an architecture, such as 90. It needs no GPU.
    pub fn add<I: PlanItem, O: PlanItem>(&mut self, transform: &Transform, architecture: usize) -> Result<()> {
        add_job(self, &transform_job::<I, O>(transform)?, architecture)
    }

    /// Adds a convolution's kernels for an architecture. They serve for any filter of its shape.
    pub fn add_convolution<T: PlanItem>(&mut self, convolution: &Convolution, architecture: usize) -> Result<()> {
        add_job(self, &convolution_job::<T, T>(convolution)?, architecture)
    }

    /// Each plan's description, and what it was made for.
    pub fn contents(&self) -> impl Iterator<Item = (&str, &str)> {
        self.records.iter().map(|record| (record.job.as_str(), record.made_for.as_str()))
    }

    /// What to save in a file.
    pub fn to_bytes(&self) -> Vec<u8> {
        stored::encode(&self.records)
    }

    /// Reads a file's bytes, or those of `include_bytes!`. Damage is refused.
    ///
    /// # Safety
    /// A database is code that the GPU runs, so it must be trusted as a library is.
    pub unsafe fn from_bytes(bytes: &[u8]) -> Result<Self> {
        Ok(Self { records: stored::decode(bytes).map_err(|error| error.during("read a kernel database"))? })
    }

    /// The plan that makes most of the card.
    pub(super) fn find(&self, job: &Job, card: Hardware) -> Option<&Record> {
        let items = job.needs().ok()?.items;
        let buffer_bytes = items.into_iter().zip(job.item_bytes()).map(|(items, bytes)| items * bytes).max()?;
        let suits = |record: &&Record| {
            let scratch_bytes = record.plan.code.scratch_len * job.precision.real_bytes();
            let is_small = job.stated_batch().is_none() && buffer_bytes.max(scratch_bytes) <= CACHELESS_BYTES;
            record.plan.suits(card) && (is_small || suits_cache(record, card))
        };
        let description = job.to_string();
        let records = self.records.iter().filter(|record| record.job == description).filter(suits);
        records.max_by_key(|record| {
            (record.plan.shared_bytes, record.plan.clusters, made_for(record).map(|own| own.cache_bytes))
        })
    }
}

/// Adds the kernels of a job whose types are known only at run time.
pub fn add_job(database: &mut Database, job: &Job, architecture: usize) -> Result<()> {
    let printed = limits::architecture(architecture).and_then(|hardware| {
        let schedule = Scheduler::new(job, hardware).untuned()?;
        Ok(Printed::of(job, &schedule, hardware, fingerprint(&schedule)))
    });
    let plan = printed.map_err(|error| error.during(format_args!("plan {job}")))?;
    let record = Record { job: job.to_string(), made_for: format!("sm_{architecture}"), plan };
    database.records.retain(|old| old.job != record.job || old.made_for != record.made_for);
    database.records.push(record);
    Ok(())
}

fn made_for(record: &Record) -> Option<Hardware> {
    Hardware::of_architecture(record.made_for.strip_prefix("sm_")?.parse().ok()?)
}

/// A plan for a larger cache would evict its own slabs, and one for a small cache makes no use of a large one.
fn suits_cache(record: &Record, card: Hardware) -> bool {
    made_for(record).is_some_and(|own| {
        if own.has_large_cache() { own.cache_bytes <= card.cache_bytes } else { !card.has_large_cache() }
    })
}

impl fmt::Debug for Database {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.contents()).finish()
    }
}

#[cfg(test)]
mod tests {
    use fft_passes::{Choice, Choices, Precision};

    use super::*;
    use crate::plan::stored::StoredChoices;
    use crate::{Device, Plan, Planner};

    type Complex = fft_device::Complex<f32>;

    /// What a card of each of sm_86, sm_89 and sm_90 takes for so many rows of 2048.
    fn taken(rows: usize, stored: &[usize]) -> [String; 3] {
        let job = Job::transform(Transform::c2c(&[rows, 2048]).axes(&[1]), Precision::F32);
        let mut database = Database::new();
        stored.iter().for_each(|&sm| add_job(&mut database, &job, sm).unwrap());
        let find = |sm| database.find(&job, limits::architecture(sm).unwrap());
        [86, 89, 90].map(|sm| find(sm).map_or("none".into(), |record| record.made_for.clone()))
    }

    #[test]
    fn the_size_of_the_cache_counts_where_the_data_are_large() {
        assert_eq!(taken(10_000, &[86]), ["sm_86", "none", "none"]);
        assert_eq!(taken(10_000, &[89]), ["none", "sm_89", "sm_89"]);
        assert_eq!(taken(10_000, &[86, 89]), ["sm_86", "sm_89", "sm_89"]);
        assert_eq!(taken(10_000, &[90, 89, 86, 75]), ["sm_86", "sm_89", "sm_90"]);
        assert_eq!(taken(256, &[86]), ["sm_86"; 3]);
    }

    /// The CPU device runs no PTX, so it shows its use of a database only by the choices that it follows.
    #[test]
    fn a_plan_follows_the_stored_choices_that_it_cannot_misread() {
        let device = Device::cpu();
        let transform = Transform::c2c(&[1000, 64, 64]).axes(&[1, 2]);
        let passes = |choices: StoredChoices| {
            let mut database = Database::new();
            database.add::<Complex, Complex>(&transform, 90).unwrap();
            database.records[0].plan.choices = choices;
            let plan: Plan<Complex> = Planner::new(&device).cache(None).database(&database).plan(&transform).unwrap();
            plan.passes()
        };
        let named = |question: &str, answer: &str| {
            StoredChoices::named(Choices(vec![Choice { question: question.into(), answer: answer.into() }]), 0)
        };
        let job = Job::transform(transform.clone(), Precision::F32);
        let tiles = &Scheduler::new(&job, device.hardware()).untuned().unwrap().decisions[0];
        assert_eq!(passes(named(&tiles.question, "none")), 2);
        assert_eq!(passes(named(&tiles.question, "an option of another release")), 1);
        assert_eq!(passes(named("a question of another release", "none")), 1);

        let position = tiles.options.iter().position(|option| option == "none").unwrap();
        assert_eq!(
            passes(StoredChoices::Positions(vec![position])),
            1,
            "the record has one launch, so that meant a tile"
        );
    }
}
