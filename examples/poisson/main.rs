//! The potential of two opposite charges in a periodic cube, in `f64`, by a plan whose size is chosen at run time.
//!
//! ```text
//! cargo run --release --example poisson -- 256 OUT.png
//! ```

mod kernels;
#[cfg(test)]
mod tests;

use std::ffi::OsString;
use std::process::ExitCode;

use anyhow::{Context, Result};
use example_support::cli;
use example_support::picture::{self, Axis, HeatMap};
use fft_kernel::{Device, Norm, RoundTrip, Transform};

use kernels::inverse_laplacian;

/// The host holds a few arrays of this cube, a gigabyte each.
const MAX_SIDE: usize = 512;

fn main() -> ExitCode {
    cli::main(run)
}

fn run(device: &Device, arguments: Vec<OsString>) -> Result<()> {
    let [side, output] = cli::paths(arguments, "poisson SIDE OUT.png")?;
    let points = side.to_str().and_then(|text| text.parse().ok()).filter(|side| (8..=MAX_SIDE).contains(side));
    let side = points.with_context(|| format!("the side is from 8 to {MAX_SIDE} points, not `{}`", side.display()))?;

    let source = |index: usize| {
        let [z, y, x] = [index / side / side, index / side % side, index % side].map(|step| step as f64 / side as f64);
        let cloud = |centre: f64| (-((x - centre).powi(2) + (y - 0.5).powi(2) + (z - 0.5).powi(2)) / 0.002).exp();
        cloud(0.65) - cloud(0.35)
    };
    let potential = solve(device, side, &Vec::from_iter((0..side.pow(3)).map(source)))?;
    let middle = &potential[side / 2 * side * side..][..side * side];
    let peak = middle.iter().copied().fold(0.0, f64::max);
    let picture = HeatMap {
        title: "The potential of two opposite charges, in the plane through both",
        x: Axis { label: "x", range: 0.0..1.0 },
        y: Axis { label: "y", range: 0.0..1.0 },
        colour: Axis { label: "Potential over its peak", range: -1.0..1.0 },
        columns: &picture::columns(&Vec::from_iter(middle.iter().map(|u| (u / peak) as f32)), side),
    };
    picture.save(&output)
}

/// The factor for each bin is made between the two transforms, so no memory holds a spectrum.
fn solve(device: &Device, side: usize, source: &[f64]) -> Result<Vec<f64>> {
    let transform = Transform::r2c(&[side; 3]).norm(Norm::Backward);
    let solver = RoundTrip::<f64, inverse_laplacian::Callback>::new(device, &transform)?;
    let mut potential = device.zeros(source.len())?;
    solver.run(device, &device.upload(source)?, &mut potential, inverse_laplacian::with(side))?;
    Ok(potential.download()?)
}
