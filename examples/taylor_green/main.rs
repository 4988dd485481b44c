//! The dissipation of a Taylor–Green vortex as it turns turbulent, on any number of ranks.
//!
//! ```text
//! cargo run --release --example taylor_green -- 32 3 OUT.png
//! ```
//!
//! That is a cube of 32³ points on three threads, which take the cards in turn, or else the CPU. For a process on each card, start
//! it by `mpirun` or `torchrun` with `launched` for the ranks, and `NCCL_COMM_ID` set as docs/distributed.md says.

mod flow;
mod kernels;
#[cfg(test)]
mod tests;

use std::ffi::OsString;
use std::path::Path;
use std::process::ExitCode;

use anyhow::{Context, Result};
use example_support::cli;
use example_support::picture::{Axis, Curves};
use fft_kernel::{Communicator, Device, Error, Ranks};

use flow::Flow;

const DURATION: f64 = 12.0;
const MAX_SIDE: usize = 4096;
const MAX_THREADS: usize = 64;

fn main() -> ExitCode {
    cli::main(run)
}

fn run(device: &Device, arguments: Vec<OsString>) -> Result<()> {
    let [side, ranks, output] = cli::paths(arguments, "taylor_green SIDE RANKS|launched OUT.png")?;
    let number = |text: &Path| text.to_str()?.parse::<usize>().ok();
    let points = number(&side).filter(|side| (16..=MAX_SIDE).contains(side));
    let side = points.with_context(|| format!("the side is from 16 to {MAX_SIDE} points, not `{}`", side.display()))?;
    // The smallest eddies shrink as Re^(−3/4), and 256 points resolve the usual benchmark of 1600.
    let reynolds = (1600.0 * (side as f64 / 256.0).powf(4.0 / 3.0)).round();
    let steps = 8 * side;
    let simulate = |communicator| dissipation(communicator, side, reynolds, DURATION / steps as f64, steps);

    let curve = if ranks == Path::new("launched") {
        let communicator = Ranks::new().launched()?;
        Some(simulate(communicator.clone())?).filter(|_| communicator.rank() == 0)
    } else {
        let count = number(&ranks).filter(|count| (1..=MAX_THREADS).contains(count));
        let count = count
            .with_context(|| format!("the ranks are 1 to {MAX_THREADS} or `launched`, not `{}`", ranks.display()))?;
        Ranks::new().run(&devices(device, count), simulate)?.pop()
    };
    curve.map_or(Ok(()), |curve| draw(&curve, side, reynolds, &output))
}

fn devices(best: &Device, count: usize) -> Vec<Device> {
    let cards = Vec::from_iter((0..count).map_while(|card| Device::cuda(card).ok()).filter(|_| best.is_gpu()));
    (0..count).map(|rank| cards.get(rank % cards.len().max(1)).unwrap_or(best).clone()).collect()
}

/// At the start of each step.
fn dissipation(
    communicator: Communicator,
    side: usize,
    reynolds: f64,
    time_step: f64,
    steps: usize,
) -> Result<Vec<f64>, Error> {
    let mut flow = Flow::new(communicator, side, 1.0 / reynolds)?;
    (0..steps).map(|_| flow.step(time_step)).collect()
}

fn draw(curve: &[f64], side: usize, reynolds: f64, output: &Path) -> Result<()> {
    let (step, peak) = curve.iter().enumerate().max_by(|a, b| a.1.total_cmp(b.1)).context("there are steps")?;
    eprintln!("the dissipation peaks at {peak:.10}, at the time {:.2}", DURATION * step as f64 / curve.len() as f64);
    let picture = Curves {
        title: "A Taylor–Green vortex turns turbulent and decays",
        x: Axis { label: "Time", range: 0.0..DURATION },
        y: Axis { label: "Dissipation of kinetic energy", range: 0.0..1.1 * peak },
        curves: &[(
            &format!("Re = {reynolds}, on {side}³ points"),
            &Vec::from_iter(curve.iter().map(|&rate| rate as f32)),
        )],
    };
    picture.save(output)
}
