//! How high does a sum of tones with random phases peak? 63,000 signals are drawn and measured in registers.
//!
//! ```text
//! cargo run --release --example monte_carlo -- OUT.png
//! ```

mod kernels;
#[cfg(test)]
mod tests;

use std::ffi::OsString;
use std::process::ExitCode;

use anyhow::Result;
use example_support::cli;
use example_support::picture::{Axis, Curves};
use fft_kernel::Device;

use kernels::Statistics;

const ROWS: usize = 63;
const SEED: u64 = 1;

fn main() -> ExitCode {
    cli::main(run)
}

fn run(device: &Device, arguments: Vec<OsString>) -> Result<()> {
    let [output] = cli::paths(arguments, "monte_carlo OUT.png")?;
    let rows = statistics(device, ROWS)?;
    let Statistics { mean, deviation, worst } = rows[ROWS - 1];
    eprintln!("{} tones peak at {mean:.2} ± {deviation:.2} times their RMS, and at worst at {worst:.2}", 4 * ROWS);
    let (means, worst): (Vec<_>, Vec<_>) = rows.iter().map(|row| (row.mean, row.worst)).unzip();
    let picture = Curves {
        title: "The crest factor of tones with random phases",
        x: Axis { label: "Tones", range: 4.0..4.0 * (ROWS + 1) as f64 },
        y: Axis { label: "Peak over RMS", range: 1.0..7.0 },
        curves: &[("mean", &means), ("worst of 1000", &worst)],
    };
    picture.save(&output)
}

fn statistics(device: &Device, rows: usize) -> Result<Vec<Statistics>> {
    let mut statistics = device.upload(&vec![Statistics::default(); rows])?;
    kernels::crest_factors::launch(device, SEED, &mut statistics)?;
    Ok(statistics.download()?)
}
