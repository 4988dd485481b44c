//! The `fft-kernel` command.

mod attribute;
mod case;
mod doctor;
mod explain;
mod picture;
mod precompile;
mod ranks;
mod stages;
mod table;
mod transform;
mod tune;

use std::io::{self, Write};
use std::path::Path;
use std::process::ExitCode;

use anyhow::Result;
use clap::Parser;

/// Checks a machine for fft-kernel, works with its run-time plans, and transforms NumPy's files.
#[derive(Parser)]
#[command(
    name = "fft-kernel",
    version,
    after_help = "FFT_KERNEL_DEVICE chooses the device: cpu, cuda or cuda:N. An ending such as :sm75 makes it act as that architecture."
)]
enum Command {
    /// Check the driver, the cards and rust-src, and say how to mend what is missing
    Doctor,
    /// Show the stages, exchanges, bank conflicts and resources of a kernel or a plan
    Explain(explain::Arguments),
    /// Time a plan's candidates, and keep the best in the tuning cache
    Tune(tune::Arguments),
    /// Make a database of kernels for the cases that a CSV file lists
    Precompile(precompile::Arguments),
    /// Transform an NPY file, as NumPy and SciPy do
    Transform(transform::Arguments),
}

impl Command {
    fn output(&self) -> Option<&Path> {
        match self {
            Self::Explain(arguments) => arguments.picture.as_deref(),
            Self::Precompile(arguments) => Some(&arguments.output),
            Self::Transform(arguments) => Some(&arguments.output),
            Self::Doctor | Self::Tune(_) => None,
        }
    }
}

fn main() -> ExitCode {
    let command = Command::parse();
    let stdout_is_taken = command.output().is_some_and(fft_files::output::is_stdout);
    let report = match command {
        Command::Doctor => doctor::run(),
        Command::Explain(arguments) => explain::run(arguments),
        Command::Tune(arguments) => tune::run(arguments),
        Command::Precompile(arguments) => precompile::run(arguments),
        Command::Transform(arguments) => transform::run(arguments),
    };
    report
        .and_then(|report| if stdout_is_taken { print(io::stderr(), &report) } else { print(io::stdout(), &report) })
        .inspect_err(|error| eprintln!("error: {error:#}"))
        .map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}

/// A reader that has had enough, such as `head`, is no error.
fn print(mut stream: impl Write, report: &str) -> Result<()> {
    match stream.write_all(report.as_bytes()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(error.into()),
        _ => Ok(()),
    }
}
