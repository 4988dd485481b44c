//! Tests that run kernels. Each body runs on the checking CPU device and on the first CUDA card.
//!
//! Without a card, the `cuda::` tests are reported as ignored; `--include-ignored` makes that a failure. If
//! `FFT_KERNEL_DEVICE` ends in an architecture, as `cpu:sm75` does, both devices act as that one.

mod along;
mod bodies;
mod branches;
mod callbacks;
mod clusters;
mod collectives;
mod conversions;
mod distributed;
mod ept_lists;
mod errors;
mod faults;
mod fused;
mod groups;
mod half;
mod hand_written;
mod interop;
mod maths;
mod numbers;
mod outputs;
mod pitfalls;
mod products;
mod round_trips;
mod several;
mod shared_tables;
mod short_rows;
mod streams;
mod tile_views;
mod tiles;
mod totals;
mod transforms;
mod view_model;
mod views;

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::process::ExitCode;
use std::sync::Arc;

use fft_kernel::{Buffer, Device, DeviceCopy, ErrorKind, View};
use fft_oracle::Complex64;
use fft_tests::case::bits;
use libtest_mimic::{Arguments, Completion, Trial};

#[derive(Clone, Copy, PartialEq)]
enum On {
    Both,
    Cpu,
    Gpu,
}

struct Suite {
    trials: Vec<Trial>,
    has_gpu: bool,
}

impl Suite {
    /// Each run opens its own device, so that one test's fault cannot reach another.
    fn add(&mut self, on: On, name: &str, body: impl Fn(&Device) + Send + Sync + 'static) {
        let body = Arc::new(body);
        let trial = |prefix, open: fn() -> Device| {
            let body = body.clone();
            Trial::ignorable_test(format!("{prefix}::{name}"), move || Ok(run(&*body, &acting(open()))))
        };
        if on != On::Gpu {
            self.trials.push(trial("cpu", Device::cpu_checked));
        }
        if on != On::Cpu {
            self.trials.push(trial("cuda", || Device::cuda(0).unwrap()).with_ignored_flag(!self.has_gpu));
        }
    }
}

/// The device, acting as the architecture that the suite runs as, if there is one.
fn acting(device: Device) -> Device {
    match std::env::var("FFT_KERNEL_DEVICE").unwrap_or_default().split_once(":sm") {
        Some((_, architecture)) => device.acting_as(architecture.parse().unwrap()).unwrap(),
        None => device,
    }
}

/// A test of a kernel with clusters ends at its refusal, on an architecture that has none.
fn run(body: &dyn Fn(&Device), device: &Device) -> Completion {
    let Err(panic) = catch_unwind(AssertUnwindSafe(|| body(device))) else { return Completion::Completed };
    let is_refused = panic.downcast_ref::<String>().is_some_and(|message| message.contains("a row takes a cluster of"));
    if is_refused && device.architecture() < 90 {
        Completion::ignored_with("it needs clusters")
    } else {
        resume_unwind(panic)
    }
}

/// Uploads rows of `len` items end to end or as an array's columns, and gives the view that reads them.
fn as_rows_or_columns<T: DeviceCopy>(device: &Device, items: &[T], len: usize, columns: bool) -> (View, Buffer<T>) {
    let rows = items.len() / len;
    if !columns {
        return (View::rows(len), device.upload(items).unwrap());
    }
    let transposed = Vec::from_iter((0..items.len()).map(|n| items[n % rows * len + n / rows]));
    (View::axis(&[len, rows], 0), device.upload(&transposed).unwrap())
}

/// What `run` gives on the device. A GPU must give the CPU's bits.
fn with_the_cpus_bits(device: &Device, run: impl Fn(&Device) -> Vec<Complex64>) -> Vec<Complex64> {
    let result = run(device);
    assert!(!device.is_gpu() || bits(&result) == bits(&run(&Device::cpu())), "the CPU device gives other bits");
    result
}

/// Seeded whole numbers, whose sums and products are exact.
fn small_numbers(len: usize, seed: u64) -> Vec<f32> {
    let mut random = fastrand::Rng::with_seed(seed);
    (0..len).map(|_| f32::from(random.i8(..))).collect()
}

/// Adds functions of the calling module under their own names.
#[macro_export]
macro_rules! add {
    ($suite:ident, $on:ident: $($test:ident),* $(,)?) => {
        $($suite.add($crate::On::$on, concat!(module_path!(), "::", stringify!($test)).trim_start_matches("devices::"), $test);)*
    };
}

fn main() -> ExitCode {
    let cache = tempfile::tempdir().unwrap();
    // SAFETY: there is no other thread yet.
    unsafe { std::env::set_var("FFT_KERNEL_CACHE_DIR", cache.path()) };
    // Held to the end, so that the card's context is made once.
    let gpu = Device::cuda(0);
    let absent = gpu.as_ref().is_err_and(|error| error.kind() == ErrorKind::NoDevice);
    let mut suite = Suite { trials: Vec::new(), has_gpu: !absent };
    for register in [
        transforms::register,
        pitfalls::register,
        fused::register,
        views::register,
        conversions::register,
        collectives::register,
        branches::register,
        along::register,
        totals::register,
        outputs::register,
        maths::register,
        numbers::register,
        clusters::register,
        tiles::register,
        tile_views::register,
        several::register,
        groups::register,
        products::register,
        short_rows::register,
        bodies::register,
        shared_tables::register,
        half::register,
        hand_written::register,
        interop::register,
        callbacks::register,
        round_trips::register,
        distributed::register,
        ept_lists::register,
        errors::register,
        faults::register,
        streams::register,
    ] {
        register(&mut suite);
    }
    libtest_mimic::run(&Arguments::from_args(), own_share(suite.trials)).exit_code()
}

/// `SHARE=2/16` leaves every sixteenth test, from the third. A process's driver compiles only one kernel at a time.
fn own_share(trials: Vec<Trial>) -> Vec<Trial> {
    let share = std::env::var("SHARE").unwrap_or("0/1".into());
    let (own, count) = share.split_once('/').expect("SHARE is such as 2/16");
    let (on_cpu, on_gpu): (Vec<_>, Vec<_>) = trials.into_iter().partition(|trial| trial.name().starts_with("cpu::"));
    on_cpu.into_iter().chain(on_gpu).skip(own.parse().unwrap()).step_by(count.parse().unwrap()).collect()
}
