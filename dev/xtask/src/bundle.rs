//! `cargo xtask gpu-bundle`.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use serde_json::Value;

use crate::shell::{self, root, target_dir};
use crate::{c, peers, python, tools};

const MAX_BYTES: u64 = 50 << 20;

/// How cargo selects each program.
type Selector = [&'static str; 2];

const PROGRAMS: [Selector; 6] = [
    ["--test", "devices"],
    ["--test", "plans"],
    ["--test", "soak"],
    ["--bin", "bench"],
    ["--example", "cudarc"],
    ["--example", "export"],
];

pub fn make() -> Result<()> {
    let [bundle, contents] = ["gpu-bundle", "gpu-bundle-contents"].map(|name| target_dir().join(name));
    for folder in [&bundle, &contents] {
        if folder.exists() {
            fs::remove_dir_all(folder)?;
        }
        fs::create_dir_all(folder)?;
    }
    // Built apart, so that no other program links the driver's library.
    let with_cust = build_programs(&["--package", "fft-examples", "--features", "cust"], &[["--example", "cust"]])?;
    copy_into(&root().join("examples/interop/launch_with_cupy.py"), &contents)?;
    for (name, program) in build_programs(&["--workspace"], &PROGRAMS)?.into_iter().chain(with_cust) {
        fs::copy(program, contents.join(name))?;
    }
    add_bindings(&contents)?;
    fs::create_dir(contents.join("example-tests"))?;
    for (name, program) in build_example_tests()? {
        fs::copy(program, contents.join("example-tests").join(name))?;
    }
    fs::create_dir(contents.join("peers"))?;
    for file in peers::compile(&contents.join("bench"))? {
        copy_into(&file, &contents.join("peers"))?;
    }

    // PTX is text, and shrinks to a tenth. The programs share most of their code, which a large dictionary finds.
    let mut tar = Command::new("tar");
    tar.env("XZ_OPT", "-T0 --lzma2=preset=2,dict=32MiB").current_dir(&contents);
    shell::run(tar.arg("-cJf").arg(bundle.join("programs.tar.xz")).arg("."))?;
    copy_into(&root().join("dev/xtask/bundle/run"), &bundle)?;

    let bytes: u64 = shell::files(&bundle)?.iter().map(|file| Ok(file.metadata()?.len())).sum::<Result<_>>()?;
    ensure!(bytes < MAX_BYTES, "the bundle has {bytes} bytes, and the limit is {MAX_BYTES}");
    println!(
        "made {} ({} MiB); copy it to the GPU machine and start its `run`",
        bundle.display(),
        bytes.div_ceil(1 << 20)
    );
    Ok(())
}

/// The Python package with its tests and its example, and the C library with the example that needs a card.
fn add_bindings(contents: &Path) -> Result<()> {
    let package = python::install(&python::wheel(root())?)?;
    shell::run(Command::new("cp").arg("-r").arg(package).arg(contents.join("python")))?;
    shell::run(
        Command::new("cp").arg("-r").arg(root().join("bindings/python/tests")).arg(contents.join("python-tests")),
    )?;
    copy_into(&root().join("examples/long_convolution/long_convolution.py"), &contents.join("python"))?;
    copy_into(&python::exported_kernels()?, contents)?;
    c::install(&contents.join("c"))?;
    fs::remove_file(contents.join("c/lib/libfftk.a"))?;
    copy_into(&root().join("bindings/c/examples/streams.cu"), &contents.join("c"))
}

fn copy_into(file: &Path, folder: &Path) -> Result<()> {
    let name = file.file_name().context("a file has a name")?;
    fs::copy(file, folder.join(name)).map(drop).with_context(|| format!("cannot copy {}", file.display()))
}

fn build_programs(packages: &[&str], programs: &[Selector]) -> Result<Vec<(String, PathBuf)>> {
    executables(&[&["build"], packages, programs.as_flattened()].concat(), |_| true)
}

/// Each checks its example against the oracle, on the device that `FFT_KERNEL_DEVICE` names.
fn build_example_tests() -> Result<Vec<(String, PathBuf)>> {
    executables(&["test", "--no-run", "--workspace", "--examples"], |target| target["test"] == true)
}

fn executables(arguments: &[&str], wanted: impl Fn(&Value) -> bool) -> Result<Vec<(String, PathBuf)>> {
    let mut cargo = tools::cargo_with_rust_src()?;
    shell::executables(cargo.env("CUDA_LIBRARY_PATH", tools::driver_stub()?).args(arguments).arg("--release"), wanted)
}
