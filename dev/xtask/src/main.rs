//! The project's own commands. Each installs what it needs under `target/tools`.

mod bundle;
mod c;
mod check;
mod debian;
mod peers;
mod platforms;
mod python;
mod release;
mod shell;
mod tools;

use std::process::ExitCode;

use anyhow::{Result, bail};

const USAGE: &str = "usage: cargo xtask COMMAND

  demo            draw the spectrogram of a synthesized signal
  test            run rustfmt, clippy and all tests
  test-python     build the Python package and run its tests; further arguments are pytest's
  install-c DIR   build the C library, and put it with its header and its pkg-config file under DIR
  sweep           check every size against the oracle, which takes some minutes
  release-check   get and build the crates in each way that users do; name checks to run only those
  gpu-bundle      make a folder that runs the tests, sanitizers and benchmarks on a GPU machine with no Rust";

fn main() -> ExitCode {
    run().inspect_err(|error| eprintln!("error: {error:#}")).map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}

fn run() -> Result<()> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    match arguments.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["demo"] => demo(),
        ["test"] => check::all(),
        ["test-python", ref arguments @ ..] => python::test(arguments),
        ["install-c", prefix] => c::install(prefix.as_ref()),
        ["sweep"] => {
            shell::run(shell::cargo().args(["test", "--release", "--package", "fft-codegen", "--", "--ignored"]))
        }
        ["release-check", ref checks @ ..] => release::check(checks),
        ["gpu-bundle"] => bundle::make(),
        ["help" | "--help" | "-h"] => {
            println!("{USAGE}");
            Ok(())
        }
        _ => bail!("{USAGE}"),
    }
}

fn demo() -> Result<()> {
    let mut cargo = tools::cargo_with_rust_src().unwrap_or_else(|error| {
        eprintln!("warning: {error:#}");
        shell::cargo()
    });
    // Optimizing the host's code would take far longer than it saves. The GPU's is always optimized.
    cargo.env("CARGO_PROFILE_DEV_DEBUG", "false").env("CARGO_INCREMENTAL", "0");
    cargo.args(["run", "--package", "demo", "--", "--demo"]);
    shell::run(cargo.arg(shell::target_dir().join("spectrogram.png")))
}
