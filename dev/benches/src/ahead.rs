//! What is compiled before any table is timed: cuFFTDx's kernels when the bundle is made, and ours as a run starts.

use std::collections::BTreeSet;
use std::process::Command;

use anyhow::{Result, ensure};
use fft_kernel::Device;
use fft_oracle::Item;

use crate::ours::{AnyKernel, Kernel};
use crate::{cufftdx, kernels};

/// Followed by the number of a share and the names of tables, it has this program do [`compile_share`].
pub const SHARE_FLAG: &str = "--compile-share";
const SHARES: usize = 12;

struct Family {
    table: &'static str,
    /// What cuFFTDx does beside it, by its name in `peers/cufftdx.py`.
    work: Option<&'static str>,
    kernels: Vec<&'static dyn AnyKernel>,
}

fn family<I: Item, O: Item>(table: &'static str, work: Option<&'static str>, all: &'static [Kernel<I, O>]) -> Family {
    Family { table, work, kernels: all.iter().map(|kernel| kernel as &dyn AnyKernel).collect() }
}

fn families() -> Vec<Family> {
    vec![
        family("in-kernel", Some("in_thread"), kernels::in_thread::ALL),
        family("in-kernel", Some("repeat"), kernels::repeat::ALL),
        family("in-kernel", Some("repeat"), kernels::repeat_f64::ALL),
        family("in-kernel", Some("repeat"), kernels::repeat_smooth::ALL),
        family("in-kernel", Some("round_trip"), kernels::round_trip::ALL),
        family("in-kernel", Some("round_trip_at_8"), kernels::round_trip_at_8::ALL),
        family("forms", None, kernels::by_hand::ALL),
        family("forms", None, kernels::repeat_stated::ALL),
        family("memory", Some("c2c"), kernels::c2c::ALL),
        family("memory", Some("r2c"), kernels::r2c::ALL),
        family("memory", Some("c2r"), kernels::c2r::ALL),
        family("memory", Some("c2c"), kernels::c2c_f64::ALL),
        family("memory", Some("r2c"), kernels::r2c_f64::ALL),
        family("memory", Some("c2r"), kernels::c2r_f64::ALL),
        family("sizes", None, kernels::smooth::ALL),
        family("sizes", None, kernels::rough::ALL),
        family("sizes", None, kernels::large::ALL),
        family("real-sizes", None, kernels::other_r2c::ALL),
        family("real-sizes", None, kernels::other_c2r::ALL),
        family("real-sizes", None, kernels::large_f64::ALL),
        family("short", None, kernels::short_c2c::ALL),
        family("short", None, kernels::short_r2c::ALL),
        family("short", None, kernels::short_c2r::ALL),
        family("half", None, kernels::f16_buffers::ALL),
        family("half", None, kernels::f16_arithmetic::ALL),
        family("half", None, kernels::bf16_buffers::ALL),
        family("convolution", Some("convolve"), kernels::convolve::ALL),
        family("convolution", None, kernels::convolve_checking_each::ALL),
        family("bodies", None, kernels::scan::ALL),
        family("bodies", None, kernels::scan_complex::ALL),
        family("bodies", None, kernels::ten_transforms::ALL),
        family("bodies", None, kernels::returning::ALL),
        family("split-steps", None, kernels::split_steps::ALL),
        family("split-steps", None, kernels::split_steps_stated::ALL),
    ]
}

/// The jobs for `peers/cufftdx.py`, so that the sizes stand only in kernels.rs.
pub fn cufftdx_jobs() -> BTreeSet<String> {
    let mut jobs = BTreeSet::new();
    for Family { work, kernels, .. } in families() {
        jobs.extend(kernels.iter().filter_map(|kernel| Some(cufftdx::job(work?, kernel.precision(), kernel.size()))));
    }
    jobs
}

/// Fills the driver's cache from several processes, since it compiles one kernel at a time in each.
pub fn compile_ours(tables: &[&str]) -> Result<()> {
    let program = std::env::current_exe()?;
    let start = |share: usize| Command::new(&program).args([SHARE_FLAG, &share.to_string()]).args(tables).spawn();
    let children = (0..SHARES.min(kernels_of(tables).len())).map(start).collect::<Result<Vec<_>, _>>()?;
    let statuses = children.into_iter().map(|mut child| child.wait()).collect::<Result<Vec<_>, _>>()?;
    ensure!(statuses.iter().all(|status| status.success()), "a kernel did not launch");
    Ok(())
}

pub fn compile_share(share: usize, tables: &[&str]) -> Result<()> {
    let device = Device::cuda(0)?;
    Ok(kernels_of(tables).iter().skip(share).step_by(SHARES).try_for_each(|kernel| kernel.launch_on_zeros(&device))?)
}

fn kernels_of(tables: &[&str]) -> Vec<&'static dyn AnyKernel> {
    families().into_iter().filter(|family| tables.contains(&family.table)).flat_map(|family| family.kernels).collect()
}
