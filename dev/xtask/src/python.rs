//! The Python package: its wheel, and its tests.

use std::env::consts::{DLL_PREFIX, DLL_SUFFIX};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};

use crate::shell::{self, root, target_dir};
use crate::tools;

fn pip(action: &str) -> Result<Command> {
    let mut pip = Command::new(tools::python_for_tests()?);
    pip.args(["-m", "pip", action, "--quiet", "--no-deps"]);
    Ok(pip)
}

/// Builds it from a folder or a URL, as `pip install` would.
pub fn wheel(source: impl AsRef<Path>) -> Result<PathBuf> {
    let folder = target_dir().join("python/wheel");
    let _ = fs::remove_dir_all(&folder);
    shell::run(
        pip("wheel")?.env("CARGO_TARGET_DIR", target_dir()).arg("--wheel-dir").arg(&folder).arg(source.as_ref()),
    )?;
    shell::files(&folder)?.pop().context("pip has made no wheel")
}

/// Gives a folder for `PYTHONPATH`.
pub fn install(wheel: &Path) -> Result<PathBuf> {
    let folder = target_dir().join("python/site");
    shell::run(pip("install")?.args(["--upgrade", "--target"]).arg(&folder).arg(wheel))?;
    Ok(folder)
}

/// The example's library of exported kernels.
pub fn exported_kernels() -> Result<PathBuf> {
    // With the whole workspace's features, it reuses what the tests have built.
    shell::run(tools::cargo_with_rust_src()?.args([
        "build",
        "--locked",
        "--release",
        "--workspace",
        "--example",
        "long_convolution",
    ]))?;
    Ok(target_dir().join(format!("release/examples/{DLL_PREFIX}long_convolution{DLL_SUFFIX}")))
}

pub fn test(arguments: &[&str]) -> Result<()> {
    let mut pytest = Command::new(tools::python_for_tests()?);
    pytest
        .current_dir(root())
        .env("PYTHONPATH", install(&wheel(root())?)?)
        .env("EXPORTED_KERNELS", exported_kernels()?);
    shell::run(pytest.args(["-B", "-m", "pytest", "--quiet", "-p", "no:cacheprovider"]).args(arguments))
}
