//! Schedules and choices for the other tests, which walk the planner's options by their positions.

use fft_host::Device;
use fft_oracle::{Item, Precision};
use fft_passes::{Choices, Format, Half, Hardware, Job, Link, Schedule, Scheduler, Work};

pub fn job(work: Work, precision: Precision) -> Job {
    Job::new(work, if precision == Precision::F64 { fft_passes::Precision::F64 } else { fft_passes::Precision::F32 })
}

pub fn format<T: Item>() -> Format {
    let halves = [(Precision::F16, Half::F16), (Precision::Bf16, Half::Bf16)];
    Format { half: halves.into_iter().find(|(own, _)| *own == T::PRECISION).map(|(_, half)| half), is_real: false }
}

pub fn schedule(job: &Job, architecture: usize, positions: &[usize]) -> Schedule {
    let scheduler = Scheduler::new(job, Hardware::of_architecture(architecture).unwrap());
    scheduler.by_position(positions).unwrap_or_else(|cause| panic!("{job}, sm_{architecture}: {cause}"))
}

/// The choices at these positions, and slabs with this link, if it is one, wherever they are on offer.
pub fn choices(device: &Device, job: &Job, positions: &[usize], link: Link) -> Choices {
    let in_slabs = link != Link::None;
    let ending = if link == Link::Kernel { "in one kernel" } else { "at once" };
    let mut schedule = schedule(job, device.architecture(), positions);
    if in_slabs && schedule.run().count() == 1 {
        schedule = without_tiles(job, device.architecture(), schedule);
    }
    let choice = |decision: &fft_passes::Decision| {
        let slabs = decision.options.iter().position(|option| in_slabs && option.ends_with(ending));
        decision.choice(slabs.unwrap_or(decision.picked))
    };
    schedule.decisions.iter().map(choice).collect()
}

/// Half of the numbers give no slabs.
pub fn link(number: u64) -> Link {
    [Link::Launches, Link::None, Link::Kernel, Link::None][number as usize % 4]
}

/// The schedule with a pass for each phase.
fn without_tiles(job: &Job, architecture: usize, mut schedule: Schedule) -> Schedule {
    let scheduler = Scheduler::new(job, Hardware::of_architecture(architecture).unwrap());
    while schedule.run().any(|pass| pass.phases.len() > 1) {
        let mut choices = schedule.choices();
        let about_tiles = choices.0.iter_mut().filter(|choice| choice.question.contains("tiles"));
        about_tiles.for_each(|choice| choice.answer = "none".into());
        schedule = scheduler.with(&choices).unwrap();
    }
    schedule
}
