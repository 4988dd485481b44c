//! Run-time plans, on the device that `FFT_KERNEL_DEVICE` names. On a GPU, results must also have the CPU device's bits.

mod convolutions;
mod errors;
mod passes;
mod reference;
mod stored;
mod transforms;

use fft_host::{Device, Planner};
use fft_oracle::Complex64;

/// With no cache, so that a tuned plan of the user's does not stand in.
fn planner(device: &Device) -> Planner<'_> {
    Planner::new(device).cache(None)
}

/// The result on the best device.
fn on_both(run: impl Fn(&Device) -> Vec<Complex64>) -> Vec<Complex64> {
    let device = Device::best().unwrap();
    let result = run(&if device.is_gpu() { device.clone() } else { Device::cpu_checked() });
    let bits = |items: &[Complex64]| {
        Vec::from_iter(items.iter().map(|z| [z.re, z.im].map(|x| (!x.is_nan()).then_some(x.to_bits()))))
    };
    assert!(!device.is_gpu() || bits(&result) == bits(&run(&Device::cpu())), "the CPU device gives other bits");
    result
}
