//! Compiles the peers' side of the benchmarks, so that the GPU machine spends no time on it.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Mutex;
use std::{fs, thread};

use anyhow::Result;

use crate::shell::{self, root, target_dir};
use crate::tools;

/// Those of the benchmark's `repeat_smooth`.
const SMOOTH_SIZES: [u32; 10] = [100, 243, 400, 625, 1000, 1331, 1728, 2401, 6561, 7776];

/// The files that the benchmark loads. Those newer than their source are kept.
pub fn compile() -> Result<Vec<PathBuf>> {
    let folder = target_dir().join("peers");
    fs::create_dir_all(&folder)?;
    Ok([cufftdx(&folder)?, vec![vkfft(&folder)?], steps(&folder)?].concat())
}

fn is_fresh(built: &Path, source: &Path) -> Result<bool> {
    let edited = source.metadata()?.modified()?;
    Ok(built.metadata().and_then(|built| built.modified()).is_ok_and(|built| built > edited))
}

fn vkfft(folder: &Path) -> Result<PathBuf> {
    let (library, source) = (folder.join("vkfft.so"), root().join("benches/peers/vkfft.cpp"));
    if !is_fresh(&library, &source)? {
        let mut compiler = Command::new("c++");
        compiler.args(["-O1", "-shared", "-fPIC", "-s", "-w"]).arg(source).arg("-I").arg(tools::vkfft_headers()?);
        for package in [tools::nvcc_and_cufftdx()?.join("cu13"), tools::nvrtc()?] {
            compiler.arg("-I").arg(package.join("include")).arg("-L").arg(package.join("lib"));
        }
        compiler.arg("-L").arg(tools::driver_stub()?.join("lib64/stubs"));
        shell::run(compiler.args(["-lcudart_static", "-l:libnvrtc.so.13", "-lcuda", "-o"]).arg(&library))?;
    }
    Ok(library)
}

/// A cubin with the kernels, and a fatbin for each callback that the source names.
fn steps(folder: &Path) -> Result<Vec<PathBuf>> {
    let (nvcc, source) = (tools::nvcc_and_cufftdx()?.join("cu13/bin/nvcc"), root().join("benches/peers/steps.cu"));
    let text = fs::read_to_string(&source)?;
    let callbacks = text.split("defined(CALLBACK_").skip(1).filter_map(|rest| Some(rest.split_once(')')?.0));
    let callbacks =
        callbacks.map(|name| (format!("{name}.fatbin"), format!("-dc -fatbin -arch=lto_90 -DCALLBACK_{name}")));
    let compile = |(name, flags): (String, String)| {
        let built = folder.join(name);
        if !is_fresh(&built, &source)? {
            // Each build uses only some of the constants.
            let mut nvcc = Command::new(&nvcc);
            nvcc.arg("-diag-suppress=177");
            shell::output(nvcc.args(flags.split(' ')).arg(&source).arg("-o").arg(&built))?;
        }
        Ok(built)
    };
    callbacks.chain([("steps.cubin".into(), "-cubin -arch=sm_90".into())]).map(compile).collect()
}

/// A cubin for each size and precision.
fn cufftdx(folder: &Path) -> Result<Vec<PathBuf>> {
    let (nvidia, source) = (tools::nvcc_and_cufftdx()?, root().join("benches/peers/cufftdx.cu"));
    let sizes = |real, bits: std::ops::RangeInclusive<u32>| bits.map(move |bits| (real, 1 << bits));
    let smooth = SMOOTH_SIZES.map(|size| ("float", size));
    let jobs: Vec<(&str, u32)> = sizes("float", 4..=15).chain(sizes("double", 6..=12)).chain(smooth).collect();
    let cubin = |(real, size): (&str, u32)| folder.join(format!("{real}_{size}.cubin"));

    let compile_one = |job @ (real, size): (&str, u32)| {
        if is_fresh(&cubin(job), &source)? {
            return Ok(());
        }
        eprintln!("compiling cuFFTDx for {size} × {real}");
        let mut nvcc = Command::new(nvidia.join("cu13/bin/nvcc"));
        nvcc.args(["-std=c++17", "-O3", "-cubin", "-arch=sm_90", &format!("-DSIZE={size}"), &format!("-DREAL={real}")]);
        for headers in ["mathdx/include", "mathdx/external/cutlass/include"] {
            nvcc.arg("-I").arg(nvidia.join(headers));
        }
        shell::output(nvcc.arg(&source).arg("-o").arg(cubin(job))).map(drop)
    };
    let queue = Mutex::new(jobs.iter().copied());
    let work = || std::iter::from_fn(|| queue.lock().ok()?.next()).try_for_each(compile_one);
    thread::scope(|scope| {
        let workers: Vec<_> = (0..thread::available_parallelism()?.get().min(8)).map(|_| scope.spawn(work)).collect();
        workers.into_iter().try_for_each(|worker| worker.join().expect("a worker does not panic"))
    })?;
    Ok(jobs.iter().copied().map(cubin).collect())
}
