//! Compiles the cuFFTDx side of the benchmarks, so that the GPU machine spends no time on it.

use std::path::PathBuf;
use std::process::Command;
use std::sync::Mutex;
use std::{fs, thread};

use anyhow::Result;

use crate::shell::{self, root, target_dir};
use crate::tools;

/// A cubin for each size and precision. Those newer than their source are kept.
pub fn compile() -> Result<Vec<PathBuf>> {
    let (nvidia, source) = (tools::nvcc_and_cufftdx()?, root().join("benches/peers/cufftdx.cu"));
    let folder = target_dir().join("peers");
    fs::create_dir_all(&folder)?;
    let sizes = |real, bits: std::ops::RangeInclusive<u32>| bits.map(move |bits| (real, 1 << bits));
    let jobs: Vec<(&str, u32)> = sizes("float", 4..=14).chain(sizes("double", 6..=12)).collect();
    let cubin = |(real, size): (&str, u32)| folder.join(format!("{real}_{size}.cubin"));

    let compile_one = |job @ (real, size): (&str, u32)| {
        let edited = source.metadata()?.modified()?;
        if cubin(job).metadata().and_then(|cubin| cubin.modified()).is_ok_and(|built| built > edited) {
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
