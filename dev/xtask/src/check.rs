//! `cargo xtask test`.

use std::fs;
use std::process::Command;

use anyhow::{Context, Result};

use crate::shell::{self, root, target_dir};
use crate::tools::{cargo_with_rust_src, ptxas, python_linters};
use crate::{c, python};

/// Rust files that belong to no target, so that `cargo fmt` does not find them.
const LOOSE_SOURCES: [&str; 2] = ["tests/fixtures", "ui-tests/cases"];

/// The release profile, so that the tests reuse the macros and the build scripts' work.
const CLIPPY: [&str; 3] = ["clippy", "--locked", "--release"];

pub fn all() -> Result<()> {
    format()?;
    lint()?;
    lint_features()?;
    lint_python()?;
    let mut test = cargo_with_rust_src()?;
    shell::run(test.env("PTXAS", ptxas()?).args(["test", "--locked", "--release", "--workspace", "--no-fail-fast"]))?;
    c::test()?;
    python::test(&[])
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
    shell::run(cargo_with_rust_src()?.args(CLIPPY).args(["--workspace", "--all-targets", "--", "--deny", "warnings"]))?;

    // That run has built kernels, and fft-build has left the flags that it used.
    let flags = fs::read_to_string(target_dir().join("fft-kernel-gpu/rustflags")).context("no GPU code was built")?;
    let flags: Vec<&str> = flags.lines().filter(|flag| !flag.starts_with("--cap-lints")).collect();
    lint_for_the_gpu(&flags, &[])?;
    // As Rust-CUDA's compiler sees it, without what only fft-build passes.
    let is_own = |flag: &&str| flag.starts_with("--cfg=fft_kernel") || flag.starts_with("-Zcrate-attr");
    lint_for_the_gpu(&Vec::from_iter(flags.into_iter().filter(|flag| !is_own(flag))), &["--features", "cuda_std"])
}

fn lint_for_the_gpu(flags: &[&str], features: &[&str]) -> Result<()> {
    let mut gpu = shell::cargo();
    gpu.env("RUSTC_BOOTSTRAP", "1").env("CARGO_ENCODED_RUSTFLAGS", flags.join("\x1f")).args(CLIPPY).args(features);
    gpu.args(["--package", "fft-device", "--target", "nvptx64-nvidia-cuda", "--target-dir"])
        .arg(target_dir().join("gpu-lint"));
    shell::run(gpu.args(["--", "--deny", "warnings", "--allow", "unused-features"]))
}

/// The code that no test builds: it needs a CUDA toolkit to link, or is for Rust-CUDA's kernels.
fn lint_features() -> Result<()> {
    // cust's build script only looks for this folder, and clippy links nothing.
    let toolkit = target_dir().join("tools/no-cuda");
    fs::create_dir_all(toolkit.join("lib64"))?;
    let mut cust = cargo_with_rust_src()?;
    cust.env("CUDA_LIBRARY_PATH", toolkit).args(CLIPPY).args(["--package", "fft-examples"]);
    shell::run(cust.args(["--features", "cust", "--example", "cust", "--", "--deny", "warnings"]))?;

    let mut cuda_std = shell::cargo();
    cuda_std.args(CLIPPY).args(["--package", "fft-device", "--features", "cuda_std"]);
    shell::run(cuda_std.args(["--", "--deny", "warnings"]))
}

fn lint_python() -> Result<()> {
    let linters = python_linters()?;
    for check in [&["check"][..], &["format", "--check"]] {
        shell::run(Command::new(linters.join("bin/ruff")).current_dir(root()).args(check).arg("--no-cache"))?;
    }
    let mut mypy = Command::new("python3");
    mypy.current_dir(root()).env("PYTHONPATH", linters).args(["-m", "mypy", "--cache-dir"]);
    shell::run(mypy.arg(target_dir().join("mypy")).args(["bindings/python/fft_kernel", "examples", "dev/benches"]))
}
