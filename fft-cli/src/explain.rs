//! `fft-kernel explain`.

use std::path::PathBuf;

use anyhow::{Result, anyhow, ensure};
use clap::Args;
use fft_codegen::{BlockPlan, Plan, Setting};
use fft_host::internal::candidates;
use fft_passes::{Link, Pass, Schedule};

use crate::attribute::{self, Build};
use crate::case::{self, Case};
use crate::picture;
use crate::ranks::{self, Spread};
use crate::stages::Explained;

#[derive(Args)]
#[command(mut_arg("shape", |shape| shape.required(false)))]
pub struct Arguments {
    /// An attribute's options, such as "size = 512, ty = c2r"
    #[arg(required_unless_present = "shape", conflicts_with_all = ["shape", "axes", "ty", "dir", "norm", "precision", "in_place", "sm"])]
    options: Option<String>,
    #[command(flatten)]
    case: Case,
    #[command(flatten)]
    spread: Spread,
    /// The architecture of a plan's card
    #[arg(long, default_value = "90", value_parser = case::architecture)]
    sm: usize,
    /// Also draw the stages
    #[arg(long, value_name = "OUT.svg")]
    pub picture: Option<PathBuf>,
}

pub fn run(arguments: Arguments) -> Result<String> {
    if let Some(count) = arguments.spread.ranks {
        return ranks::explain(&arguments.case.job()?, &arguments.spread, count as usize, arguments.sm);
    }
    let (kernels, candidates) = match &arguments.options {
        Some(options) => {
            let builds = attribute::builds(options)?.iter().map(of_attribute).collect::<Result<Vec<_>>>()?;
            (builds.into_iter().flatten().collect(), String::new())
        }
        None => {
            let schedules = candidates(&arguments.case.job()?, arguments.sm)?;
            let heading = format!("\ncandidates on sm_{}, the untuned one first:\n", arguments.sm);
            let kernels = schedules[0].run().zip(1..).flat_map(|(pass, number)| of_pass(pass, number));
            (Vec::from_iter(kernels), heading + &String::from_iter(schedules.iter().map(summary)))
        }
    };
    if let Some(path) = &arguments.picture {
        ensure!(
            path.extension().is_none_or(|end| end.eq_ignore_ascii_case("svg")),
            "the picture is an SVG file, so end its name with .svg"
        );
        fft_files::output::write(path, &[picture::draw(&kernels).as_bytes()])?;
    }
    Ok(Vec::from_iter(kernels.iter().map(text)).join("\n") + &candidates)
}

fn of_attribute(build: &Build) -> Result<Vec<Explained>> {
    let plan = |settings: &Vec<Setting>| {
        Plan::new(settings)
            .map_err(|errors| anyhow!(Vec::from_iter(errors.iter().map(ToString::to_string)).join("\nerror: ")))
    };
    let block =
        BlockPlan::of_kernel(build.iter().map(plan).collect::<Result<_>>()?).map_err(|clash| anyhow!(clash.message))?;
    let title = |settings: &Vec<Setting>| Vec::from_iter(settings.iter().map(ToString::to_string)).join(", ");
    Ok(build.iter().zip(&block.transforms).map(|(settings, own)| Explained::new(title(settings), &own.plan)).collect())
}

/// The transform of each of the pass's phases.
fn of_pass(Pass { block, blocks, phases, .. }: &Pass, number: usize) -> impl Iterator<Item = Explained> {
    phases.iter().zip(&block.transforms).zip(1..).map(move |((phase, transform), phase_number)| {
        let plan = &transform.plan;
        let part = if phases.len() > 1 { format!(", phase {phase_number}") } else { String::new() };
        let mut kernel = Explained::new(format!("pass {number}{part}: {}", plan.config), plan);
        kernel.resources = format!(
            "lines: {}; blocks: {blocks}; in each, threads: {}; lines: {}; shared bytes: {}",
            phase.line_count(),
            block.threads,
            plan.ffts_per_block,
            block.shared_bytes
        );
        // Its threads are seated otherwise than these were counted for.
        kernel.stages.iter_mut().filter(|_| transform.is_across).for_each(|stage| stage.turns = 0);
        kernel
    })
}

/// A line for a candidate.
pub fn summary(schedule: &Schedule) -> String {
    let pass = |Pass { block, blocks, slabs, prefetch_distance, .. }: &Pass| {
        let cache = match slabs.count(*blocks) {
            count if slabs.link == Link::Kernel => &format!(", {count} slabs, in one kernel with the pass before"),
            count @ 2.. => &format!(", {count} slabs, {} at once", slabs.at_once),
            _ if prefetch_distance.is_some() => ", prefetches",
            _ => "",
        };
        let resources = format!("{} threads, {} shared bytes{cache}", block.threads, block.shared_bytes);
        let each = |text: fn(&Plan) -> String| {
            Vec::from_iter(block.transforms.iter().map(|transform| text(&transform.plan))).join(" and ")
        };
        let sizes = each(|plan| plan.config.size.to_string());
        let radices = each(|plan| format!("{:?}", plan.radices()));
        format!("{sizes} (radices {radices}, ept {}, {resources})", each(|plan| plan.ept.to_string()))
    };
    let scratch_bytes = schedule.scratch_len * schedule.precision.real_bytes();
    format!("  {}; scratch {scratch_bytes} bytes\n", Vec::from_iter(schedule.run().map(pass)).join(", then "))
}

fn text(Explained { title, resources, stages }: &Explained) -> String {
    let row = |cells: [&dyn std::fmt::Display; 6]| {
        let [name, operations, barriers, accesses, conflicts, summary] = cells;
        format!("{name:<14} {operations:>10} {barriers:>8} {accesses:>15} {conflicts:>14}  {summary}\n")
    };
    let head = row([&"stage", &"operations", &"barriers", &"shared accesses", &"bank conflicts", &"what it does"]);
    let rows = stages.iter().map(|stage| {
        row([&stage.name, &stage.operations, &stage.barriers, &stage.accesses, &stage.conflicts(), &stage.summary])
    });
    format!("{title}\n{resources}\n{head}{}", String::from_iter(rows))
}
