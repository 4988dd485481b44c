//! What is stored of a plan. A record holds all that a run needs, so any later release can run it.

use fft_passes::{
    Choice, Choices, Grid, Hardware, Item, Job, Kernel, Kernels, Link, Pass, Schedule, Scheduler, Slabs, print,
};
use serde::{Deserialize, Serialize};

use crate::error::Result;

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Record {
    /// The job's text.
    pub job: String,
    /// An architecture, or in the cache a card.
    pub made_for: String,
    pub plan: Printed,
}

/// A schedule with its passes as PTX.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Printed {
    /// The shared memory of a block that it was planned for.
    pub shared_bytes: usize,
    /// Whether it was planned for a card with clusters.
    pub clusters: bool,
    pub choices: StoredChoices,
    pub code: Code,
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) enum StoredChoices {
    /// As version 1 has them: the position of each answer among the options of its day.
    Positions(Vec<usize>),
    Named {
        /// The [`fingerprint`] of the options that they were chosen from.
        options: u32,
        /// Each question with its answer.
        answers: Vec<(String, String)>,
    },
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Code {
    pub setup: Vec<PrintedPass>,
    pub run: Vec<PrintedPass>,
    /// The run for buffers that start at an odd real, which those of complex items cannot.
    pub unaligned_run: Vec<PrintedPass>,
    pub tables: Vec<f64>,
    /// In reals.
    pub scratch_len: usize,
    /// In reals.
    pub filter_len: usize,
}

/// Its entry has the parameters that [`fft_passes::Buffer`] describes.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct PrintedPass {
    pub ptx: String,
    pub blocks: usize,
    pub threads: usize,
    pub shared_bytes: usize,
    #[serde(with = "StoredSlabs")]
    pub slabs: Slabs,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Slabs")]
struct StoredSlabs {
    #[serde(with = "StoredLink")]
    link: Link,
    blocks: usize,
    backwards: bool,
    at_once: usize,
}

/// Versions 1 and 2 have a `bool` here, whose bytes are those of the first two.
#[derive(Serialize, Deserialize)]
#[serde(remote = "Link")]
enum StoredLink {
    None,
    Launches,
    Kernel,
}

/// Changes when a release has other candidates for a job, by the options of its `untuned` schedule.
pub(crate) fn fingerprint(untuned: &Schedule) -> u32 {
    let names = untuned.decisions.iter().flat_map(|decision| decision.options.iter().chain([&decision.question]));
    let text = names.fold(env!("CARGO_PKG_VERSION").to_owned(), |text, name| text + "\n" + name);
    crc32fast::hash(text.as_bytes())
}

impl PrintedPass {
    pub fn all<'a>(passes: impl Iterator<Item = &'a Pass>, kernels: &[Kernel]) -> Vec<Self> {
        let printed = |(pass, kernel): (&Pass, &Kernel)| Self {
            ptx: print::ptx(kernel),
            blocks: kernel.blocks,
            threads: kernel.threads,
            shared_bytes: kernel.shared_bytes,
            slabs: pass.slabs,
        };
        passes.zip(kernels).map(printed).collect()
    }

    pub fn grid(&self) -> Grid {
        Grid { blocks: self.blocks, cluster: fft_ptx::cluster_blocks(&self.ptx), slabs: self.slabs }
    }

    fn is_launched_as(&self, pass: &Pass) -> bool {
        (self.blocks, self.threads, self.shared_bytes, self.slabs)
            == (pass.blocks, pass.block.threads, pass.block.shared_bytes, pass.slabs)
    }
}

impl StoredChoices {
    pub fn named(Choices(choices): Choices, options: u32) -> Self {
        Self::Named { options, answers: choices.into_iter().map(|choice| (choice.question, choice.answer)).collect() }
    }

    /// None of those that have only positions.
    pub fn by_name(&self) -> Choices {
        let Self::Named { answers, .. } = self else { return Choices::default() };
        answers.iter().cloned().map(|(question, answer)| Choice { question, answer }).collect()
    }
}

impl Printed {
    /// `options` is the [`fingerprint`] of what the schedule was chosen from.
    pub fn of(job: &Job, schedule: &Schedule, hardware: Hardware, options: u32) -> Self {
        let Kernels { setup, run, tables } = Kernels::new(schedule, true);
        let has_reals = job.buffer_items().into_iter().any(|item| item == Item::Real);
        let unaligned = if has_reals { Kernels::new(schedule, false).run } else { Vec::new() };
        let code = Code {
            setup: PrintedPass::all(schedule.setup(), &setup),
            run: PrintedPass::all(schedule.run(), &run),
            unaligned_run: PrintedPass::all(schedule.run(), &unaligned),
            tables,
            scratch_len: schedule.scratch_len,
            filter_len: schedule.filter_len,
        };
        let choices = StoredChoices::named(schedule.choices(), options);
        Self { shared_bytes: hardware.shared_bytes, clusters: hardware.has_clusters(), choices, code }
    }

    /// For an annotated kernel, whose code is in the program.
    pub fn of_ept(ept: usize) -> Self {
        let choices = StoredChoices::Named { options: 0, answers: vec![("ept".into(), ept.to_string())] };
        Self { shared_bytes: 0, clusters: false, choices, code: Code::default() }
    }

    pub fn ept(&self) -> Option<usize> {
        self.choices.by_name().answer("ept")?.parse().ok()
    }

    pub fn suits(&self, card: Hardware) -> bool {
        self.shared_bytes <= card.shared_bytes && (card.has_clusters() || !self.clusters)
    }

    pub fn was_chosen_from(&self, fingerprint: u32) -> bool {
        matches!(self.choices, StoredChoices::Named { options, .. } if options == fingerprint)
    }

    /// The schedule with its choices. Positions count only if they still lead to its launches.
    pub fn schedule(&self, scheduler: &Scheduler) -> Result<Schedule> {
        if let StoredChoices::Positions(positions) = &self.choices
            && let Ok(schedule) = scheduler.by_position(positions)
            && schedule.run().count() == self.code.run.len()
            && self.code.run.iter().zip(schedule.run()).all(|(stored, pass)| stored.is_launched_as(pass))
        {
            return Ok(schedule);
        }
        Ok(scheduler.with(&self.choices.by_name())?)
    }
}
