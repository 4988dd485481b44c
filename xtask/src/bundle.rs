//! `cargo xtask gpu-bundle`.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use serde_json::Value;

use crate::shell::{self, root, target_dir};
use crate::{peers, tools};

const MAX_BYTES: u64 = 50 << 20;

/// How cargo selects each program.
type Selector = [&'static str; 2];

const PROGRAMS: [Selector; 5] = [
    ["--test", "devices"],
    ["--bin", "bench"],
    ["--example", "spectrogram"],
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
    fs::create_dir(contents.join("peers"))?;
    for cubin in peers::compile()? {
        copy_into(&cubin, &contents.join("peers"))?;
    }

    // PTX is text, and shrinks to a tenth.
    let mut tar = Command::new("tar");
    shell::run(tar.current_dir(&contents).arg("-czf").arg(bundle.join("programs.tar.gz")).arg("."))?;
    copy_into(&root().join("xtask/bundle/run"), &bundle)?;

    let bytes: u64 = shell::files(&bundle)?.iter().map(|file| Ok(file.metadata()?.len())).sum::<Result<_>>()?;
    ensure!(bytes < MAX_BYTES, "the bundle has {bytes} bytes, and the limit is {MAX_BYTES}");
    println!(
        "made {} ({} MiB); copy it to the GPU machine and start its `run`",
        bundle.display(),
        bytes.div_ceil(1 << 20)
    );
    Ok(())
}

fn copy_into(file: &Path, folder: &Path) -> Result<()> {
    let name = file.file_name().context("a file has a name")?;
    fs::copy(file, folder.join(name)).map(drop).with_context(|| format!("cannot copy {}", file.display()))
}

fn build_programs(packages: &[&str], programs: &[Selector]) -> Result<Vec<(&'static str, PathBuf)>> {
    let mut cargo = tools::cargo_with_rust_src()?;
    cargo.env("CUDA_LIBRARY_PATH", tools::driver_stub()?);
    cargo.args(["build", "--release", "--message-format=json-render-diagnostics"]).args(packages);
    let messages = shell::output(cargo.args(programs.as_flattened()))?;
    let messages: Vec<Value> = messages.lines().filter_map(|line| serde_json::from_str(line).ok()).collect();
    let program = |&[_, name]: &Selector| {
        let mut built = messages.iter().filter(|message| message["target"]["name"] == name);
        let path = built.find_map(|message| message["executable"].as_str());
        Ok((name, path.with_context(|| format!("cargo built no `{name}`"))?.into()))
    };
    programs.iter().map(program).collect()
}
