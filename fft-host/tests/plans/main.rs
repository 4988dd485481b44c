//! Run-time plans, on the device that `FFT_KERNEL_DEVICE` names. On a GPU, results must also have the CPU device's bits.

/// Four tests that share the cases, since a process's driver compiles only one kernel at a time.
macro_rules! in_quarters {
    ($name:ident, $cases:expr, $check:expr) => {
        in_quarters!($name, $cases, $check, first 0 second 1 third 2 fourth 3);
    };
    ($name:ident, $cases:expr, $check:expr, $($quarter:ident $start:literal)*) => {
        mod $name {
            use super::*;

            fn check_from(start: usize) {
                $cases.into_iter().skip(start).step_by(4).for_each($check);
            }

            $(#[test]
            fn $quarter() {
                check_from($start);
            })*
        }
    };
}

mod batches;
mod convolutions;
mod distributed;
mod errors;
mod passes;
mod reference;
mod released;
mod schedules;
mod slabs;
mod stored;
mod transforms;
mod untyped;

use std::sync::LazyLock;

use fft_host::{Device, Planner};
use fft_oracle::Complex64;

/// With no cache, so that a tuned plan of the user's does not stand in.
fn planner(device: &Device) -> Planner<'_> {
    Planner::new(device).cache(None)
}

/// The result on the best device.
fn on_both(run: impl Fn(&Device) -> Vec<Complex64>) -> Vec<Complex64> {
    // Opening a card takes far longer than most cases.
    static BEST: LazyLock<Device> = LazyLock::new(|| Device::best().unwrap());
    let device = &*BEST;
    let acting = |cpu: Device| cpu.acting_as(device.architecture()).unwrap();
    let result = run(&if device.is_gpu() { device.clone() } else { acting(Device::cpu_checked()) });
    let bits = |items: &[Complex64]| {
        Vec::from_iter(items.iter().map(|z| [z.re, z.im].map(|x| (!x.is_nan()).then_some(x.to_bits()))))
    };
    assert!(!device.is_gpu() || bits(&result) == bits(&run(&acting(Device::cpu()))), "the CPU device gives other bits");
    result
}
