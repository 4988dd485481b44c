//! `cargo xtask test`.

use std::fs;
use std::process::Command;

use anyhow::{Context, Result};

use crate::shell::{self, root, target_dir};
use crate::tools::{cargo_with_rust_src, ptxas};

/// Rust files that belong to no target, so that `cargo fmt` does not find them.
const LOOSE_SOURCES: [&str; 1] = ["tests/fixtures"];

pub fn all() -> Result<()> {
    format()?;
    lint()?;
    let mut test = cargo_with_rust_src()?;
    shell::run(test.env("PTXAS", ptxas()?).args(["test", "--locked", "--release", "--workspace", "--no-fail-fast"]))
}

fn format() -> Result<()> {
    shell::run(shell::cargo().args(["fmt", "--all", "--check"]))?;
    let mut rustfmt = Command::new("rustfmt");
    for folder in LOOSE_SOURCES {
        let files = shell::files(&root().join(folder))?;
        rustfmt.args(files.iter().filter(|file| file.extension().is_some_and(|end| end == "rs")));
    }
    shell::output(rustfmt.args(["--check", "--edition", "2024"]).stdout(std::process::Stdio::inherit())).map(drop)
}

fn lint() -> Result<()> {
    // The release profile, so that the tests reuse the macros and the build scripts' work.
    let clippy = ["clippy", "--locked", "--release"];
    shell::run(cargo_with_rust_src()?.args(clippy).args(["--workspace", "--all-targets", "--", "--deny", "warnings"]))?;

    // That run has built kernels, and fft-build has left the flags that it used.
    let flags = fs::read_to_string(target_dir().join("fft-kernel-gpu/rustflags")).context("no GPU code was built")?;
    let flags: Vec<&str> = flags.lines().filter(|flag| !flag.starts_with("--cap-lints")).collect();
    let mut gpu = shell::cargo();
    gpu.env("RUSTC_BOOTSTRAP", "1").env("CARGO_ENCODED_RUSTFLAGS", flags.join("\x1f")).args(clippy);
    gpu.args(["--package", "fft-device", "--target", "nvptx64-nvidia-cuda", "--target-dir"])
        .arg(target_dir().join("gpu-lint"));
    shell::run(gpu.args(["--", "--deny", "warnings", "--allow", "unused-features"]))
}
