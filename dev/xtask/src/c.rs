//! The C library: its installation, and the test of its examples.

use std::env::consts::{DLL_PREFIX, DLL_SUFFIX};
use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, ensure};

use crate::shell::{self, root, target_dir};
use crate::tools;

const TONES: &str = "channel 0: bin 50, amplitude 1.0000\nchannel 1: bin 160, amplitude 2.0000\n\
                     channel 2: bin 270, amplitude 3.0000\n";

pub fn install(prefix: &Path) -> Result<()> {
    shell::run(shell::cargo().args(["build", "--locked", "--release", "--package", "fft-c"]))?;
    let source = root().join("bindings/c");
    let built = target_dir().join("release");
    let read = |file: &Path| fs::read(file).with_context(|| format!("cannot read {}", file.display()));
    let package = fs::read_to_string(source.join("fftk.pc.in"))?.replace("@VERSION@", env!("CARGO_PKG_VERSION"));
    let shared = format!("{DLL_PREFIX}fftk{DLL_SUFFIX}");
    let fixed = if cfg!(target_env = "msvc") { "fftk.lib" } else { "libfftk.a" };
    for (folder, name, contents) in [
        ("lib", &*shared, read(&built.join(&shared))?),
        ("lib", fixed, read(&built.join(fixed))?),
        ("lib/pkgconfig", "fftk.pc", package.into()),
        ("include", "fftk.h", read(&source.join("include/fftk.h"))?),
        ("include", "fftk.f90", read(&source.join("include/fftk.f90"))?),
    ] {
        let file = prefix.join(folder).join(name);
        // A running program may have the old library mapped, so that file is not written over.
        let _ = fs::remove_file(&file);
        let written = fs::create_dir_all(prefix.join(folder)).and_then(|()| fs::write(&file, contents));
        written.with_context(|| format!("cannot write {}", file.display()))?;
    }
    eprintln!("installed; add {} to PKG_CONFIG_PATH", prefix.join("lib/pkgconfig").display());
    Ok(())
}

/// Builds the examples as their first lines say, and the one in C with the static library too.
pub fn test() -> Result<()> {
    if !["gfortran", "pkg-config"].into_iter().all(shell::is_installed) {
        tools::from_debian(&["gfortran", "pkg-config"])?;
    }
    let prefix = tempfile::tempdir()?;
    install(prefix.path())?;
    let run = |build: &str| {
        let mut sh = Command::new("sh");
        sh.current_dir(&prefix).env("PKG_CONFIG_PATH", "lib/pkgconfig").env("LD_LIBRARY_PATH", "lib");
        shell::output(
            sh.env("EXAMPLES", root().join("bindings/c/examples")).args(["-c", &format!("{build} && ./a.out")]),
        )
    };
    let c = "cc -std=c99 -Wall -Wextra -Werror \"$EXAMPLES/tones.c\"";
    let printed = run(&format!("{c} $(pkg-config --cflags --libs fftk) -lm"))?;
    ensure!(printed == TONES, "the C example printed {printed:?}");
    let module = "\"$(pkg-config --variable=includedir fftk)/fftk.f90\"";
    eprint!(
        "{}",
        run(&format!(
            "gfortran -std=f2018 -Wall -Werror {module} \"$EXAMPLES/poisson.f90\" $(pkg-config --libs fftk)"
        ))?
    );
    let printed = run(&format!("rm lib/*.so && {c} $(pkg-config --static --cflags --libs fftk)"))?;
    ensure!(printed == TONES, "with the static library, the C example printed {printed:?}");
    Ok(())
}
