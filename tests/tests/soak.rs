//! Four threads launch on four streams, get right answers and leak nothing. It is alone here, as it measures the
//! process. `SOAK_SECONDS` sets how long it runs.

#![cfg(target_os = "linux")]

use std::time::{Duration, Instant};

use cudarc::driver::{CudaContext, result};
use fft_kernel::{Buffer, Complex, Device, Plan, Planner, Transform};
use fft_oracle::{Complex64, Precision, narrow, poison, relative_error, widen};
use fft_tests::kernels::pitfalls::in_place;

const THREADS: u64 = 4;
const ROW: usize = 512;
/// It has a prime factor that no block holds, so the plan has several passes and scratch.
const PLAN_LEN: usize = 32771;
const WARM_UP: Duration = Duration::from_secs(1);

/// The heap, the resident memory and the card's memory may grow by this much: caches settle, and pages are whole.
const SLACK_BYTES: [isize; 3] = [16 << 10, 16 << 20, 0];

#[global_allocator]
static HEAP: cap::Cap<std::alloc::System> = cap::Cap::new(std::alloc::System, usize::MAX);

fn bytes_in_use(device: &Device) -> [isize; 3] {
    let status = std::fs::read_to_string("/proc/self/status").unwrap();
    let resident =
        status.lines().find_map(|line| line.strip_prefix("VmRSS:")?.trim_end_matches("kB").trim().parse().ok());
    let on_card = device.is_gpu().then(|| {
        let _current = CudaContext::new(0).unwrap();
        result::mem_get_info().map(|(free, total)| total - free).unwrap()
    });
    [HEAP.allocated(), resident.map(|kib: usize| kib << 10).unwrap(), on_card.unwrap_or(0)].map(|bytes| bytes as isize)
}

/// Seeded rows of a length, and their spectra.
fn noise(len: usize, rows: usize, seed: u64) -> (Vec<Complex<f32>>, Vec<Complex64>) {
    let input = fft_oracle::Transform::Forward.random_rows(len, rows, Precision::F32, seed);
    (narrow(&input), fft_oracle::Transform::Forward.apply(len, &input))
}

#[track_caller]
fn assert_holds(buffer: &Buffer<Complex<f32>>, expected: &[Complex64]) {
    let error = relative_error(&widen(&buffer.download().unwrap()), expected);
    assert!(error < 5e-7, "{error:e}");
}

/// Each round makes a stream, an event and buffers. All threads share the plan and one of its inputs.
fn launch_for(time: Duration, device: &Device, plan: &Plan<Complex<f32>>) {
    let end = Instant::now() + time;
    let (shared, shared_spectrum) = noise(PLAN_LEN, 1, THREADS);
    let shared = device.upload(&shared).unwrap();
    let thread = |seed| {
        let [(rows, spectra), (own, own_spectrum)] = [noise(ROW, 3, seed), noise(PLAN_LEN, 1, seed)];
        while Instant::now() < end {
            let stream = device.stream().unwrap();
            let [mut rows, own] = [&rows, &own].map(|items| device.upload(items).unwrap());
            let [mut of_own, mut of_shared] = [(); 2].map(|()| device.upload(&poison(PLAN_LEN)).unwrap());
            plan.run(&stream, &own, &mut of_own).unwrap();
            in_place::launch(&stream, &mut rows).unwrap();
            plan.run(&stream, &shared, &mut of_shared).unwrap();
            // Freed while its run may still be queued.
            drop(own);
            stream.record().unwrap().synchronize().unwrap();
            assert_holds(&rows, &spectra);
            assert_holds(&of_own, &own_spectrum);
            assert_holds(&of_shared, &shared_spectrum);
        }
    };
    std::thread::scope(|scope| (0..THREADS).for_each(|seed| drop(scope.spawn(move || thread(seed)))));
}

#[test]
fn four_threads_get_right_answers_and_leak_nothing() {
    let seconds = std::env::var("SOAK_SECONDS").map_or(3, |seconds| seconds.parse().expect("whole seconds"));
    let device = Device::best().unwrap();
    let plan = Planner::new(&device).cache(None).plan(&Transform::c2c(&[PLAN_LEN])).unwrap();
    assert!(plan.scratch_bytes() > 0);

    launch_for(WARM_UP, &device, &plan);
    let before = bytes_in_use(&device);
    launch_for(Duration::from_secs(seconds), &device, &plan);
    let after = bytes_in_use(&device);
    let growth: [isize; 3] = std::array::from_fn(|kind| after[kind] - before[kind]);
    println!("on {device}, the heap, the resident memory and the card's grew by {growth:?} bytes");
    assert!(growth.iter().zip(SLACK_BYTES).all(|(&grown, slack)| grown <= slack));
}
