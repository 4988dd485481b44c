//! What the command does on several devices: `transform --devices` and `explain --ranks`.

use std::fmt::Write;
use std::sync::Mutex;

use anyhow::{Context, Result};
use clap::Args;
use fft_host::internal::{ForeignBuffers, ForeignDevice, UntypedDistributedPlan, candidates};
use fft_host::{Device, Distributed, Ranks, Transform};
use fft_passes::{Job, Stage, Task, Work};

use crate::explain::summary;
use crate::transform::Numbers;

/// Past so many, only the first ranks and the last are listed.
const LISTED_RANKS: usize = 64;

#[derive(Args)]
pub struct Spread {
    /// Spread the plan over so many devices
    #[arg(long, requires = "shape", conflicts_with = "picture", value_parser = clap::value_parser!(u32).range(1..))]
    pub ranks: Option<u32>,
    /// Cut the array into pencils, and not into slabs
    #[arg(long, requires = "ranks")]
    pencils: bool,
    /// Leave the spectrum transposed
    #[arg(long, requires = "ranks")]
    transposed: bool,
}

/// The result's bytes, and the devices' names. Slabs are neighbouring parts of the file.
pub fn transform(
    names: &[String],
    transform: Transform,
    job: &Job,
    read: impl FnOnce() -> Result<Numbers>,
) -> Result<(Vec<u8>, String)> {
    let slabs = Distributed::slabs(transform);
    let advice = "`--devices` takes an array of two or three axes, with all of them in `--axes`, and no `--size` that pads or cuts";
    slabs.input_box(0, names.len()).context(advice)?;
    let open = |name: &String| Device::open(name).with_context(|| format!("cannot open the device `{name}`"));
    let devices = names.iter().map(open).collect::<Result<Vec<_>>>()?;
    let signal = read()?;
    let mut result = Vec::new();
    let bytes = job.needs()?.items.output * job.item_bytes().output;
    result.try_reserve_exact(bytes).with_context(|| format!("the result needs {bytes} bytes of memory"))?;
    result.resize(bytes, 0);

    let mut inputs = (*signal).as_ref();
    let mut outputs = &mut result[..];
    let mut parts = Vec::new();
    for rank in 0..devices.len() {
        let boxes = [slabs.input_box(rank, devices.len())?, slabs.output_box(rank, devices.len())?];
        let [input_items, output_items] = boxes.map(|own| own.iter().map(ExactSizeIterator::len).product::<usize>());
        let input = inputs.split_off(..input_items * job.item_bytes().input);
        let output = outputs.split_off_mut(..output_items * job.item_bytes().output);
        parts.push(Mutex::new(input.zip(output).context("the slabs are within the arrays")?));
    }
    Ranks::new().run(&devices, |communicator| {
        let plan = UntypedDistributedPlan::new(&communicator, &slabs, job)?;
        let (input, output) = &mut *parts[communicator.rank()].lock().expect("each rank has its own");
        // SAFETY: these are the rank's boxes, which nothing else uses.
        unsafe { plan.run_foreign(ForeignBuffers { input: input.as_ptr(), output: output.as_mut_ptr(), stream: None }) }
    })?;
    Ok((result, Vec::from_iter(devices.iter().map(Device::to_string)).join(", ")))
}

/// Each rank's boxes and bytes, and the first rank's passes.
pub fn explain(job: &Job, spread: &Spread, ranks: usize, architecture: usize) -> Result<String> {
    let Work::Transform(transform) = job.work.clone() else { unreachable!("the command describes only transforms") };
    let distributed = if spread.pencils { Distributed::pencils(transform) } else { Distributed::slabs(transform) };
    let distributed = if spread.transposed { distributed.transposed() } else { distributed };
    let mut text = format!("{job}{}, on {ranks} ranks\n\n", distributed.manner());
    for rank in (0..ranks.min(LISTED_RANKS) - 1).chain([ranks - 1]) {
        let own = distributed.schedule(job, rank, ranks)?;
        let [sent, scratch] = [own.sent_bytes(rank), own.exchange_bytes];
        let gap = if rank >= LISTED_RANKS { "…\n" } else { "" };
        writeln!(
            text,
            "{gap}rank {rank}: from {:?} to {:?}; sends {sent} bytes, in a scratch of {scratch}",
            own.boxes.input, own.boxes.output
        )?;
    }
    let first = distributed.schedule(job, 0, ranks)?;
    let exchanges = first.steps.iter().filter(|step| matches!(step.task, Task::Exchange { .. })).count();
    writeln!(text, "\nrank 0 exchanges {exchanges} chunks, and runs these passes on sm_{architecture}:")?;
    for (number, Stage { job, .. }) in first.stages.iter().enumerate() {
        let runs = first.steps.iter().filter(|step| matches!(step.task, Task::Passes { stage, .. } if stage == number));
        let description = job.to_string();
        let (transform, _layouts) =
            description.split_once("], input").or(description.split_once("], output")).unwrap_or_default();
        write!(text, "{} × {transform}]\n{}", runs.count(), summary(&candidates(job, architecture)?[0]))?;
    }
    Ok(text)
}
