//! The user's own code within a plan's first load and last store.

use std::time::Duration;

use fft_kernel::__private::UntypedPlanner;
use fft_kernel::{Buffer, Complex, Convolution, Device, Error, ErrorKind, Norm, Plan, Planner, Transform};
use fft_oracle::Transform::{C2r, Forward, R2c};
use fft_oracle::{Complex64, Item, Precision, narrow, poison, relative_error, typical_error, widen};
use fft_passes::{Choices, Ends, Hardware, Job, Schedule, Scheduler};
use fft_tests::kernels::callbacks::*;

use crate::{Suite, add};

const STEPS: [f64; 5] = [1.0, -0.5, 0.25, 2.0, 3.0];

pub fn register(suite: &mut Suite) {
    add! { suite, Both:
        a_window_and_a_power_suit_every_algorithm,
        one_callback_stands_at_both_ends_in_place,
        each_run_in_slabs_has_its_own_arguments,
        coordinates_are_those_of_the_buffers,
        a_narrower_output_holds_nothing_between_the_axes,
        a_cosine_transform_in_f64_has_a_struct_and_a_wider_output,
        a_convolution_calls_back_for_the_signal_and_not_for_its_filter_or_padding,
        a_panic_names_its_callback_and_spares_the_device,
        mismatches_are_refused,
    }
}

fn noise<T: Item>(len: usize, seed: u64) -> Vec<T> {
    narrow(&Forward.random_rows(len, 1, T::PRECISION, seed))
}

/// A poisoned output after a run.
fn output<T: Item>(
    device: &Device,
    len: usize,
    run: impl FnOnce(&mut Buffer<T>) -> Result<(), Error>,
) -> Vec<Complex64> {
    let mut output = device.upload(&poison(len)).unwrap();
    run(&mut output).unwrap();
    widen(&output.download().unwrap())
}

fn mapped(items: &[Complex64], width: usize, change: impl Fn(usize, usize, Complex64) -> Complex64) -> Vec<Complex64> {
    items.iter().enumerate().map(|(index, &z)| change(index / width, index % width, z)).collect()
}

fn transposed(items: &[Complex64], width: usize) -> Vec<Complex64> {
    (0..width).flat_map(|column| items[column..].iter().step_by(width).copied()).collect()
}

fn along_columns(items: &[Complex64], width: usize) -> Vec<Complex64> {
    transposed(&Forward.apply(items.len() / width, &transposed(items, width)), items.len() / width)
}

fn powers(bins: &[Complex64], width: usize) -> Vec<Complex64> {
    mapped(bins, width, |row, bin, z| (z.norm_sqr() * STEPS[(row + bin) % 5]).into())
}

fn steps(items: &[Complex64], width: usize, shift: usize) -> Vec<Complex64> {
    mapped(items, width, |row, column, z| z * STEPS[(2 * row + column + shift) % 5])
}

/// `times` counts the transforms, and doubles for a square.
#[track_caller]
fn assert_near(result: &[Complex64], expected: &[Complex64], size: usize, times: f64) {
    let error = relative_error(result, expected);
    assert!(error <= times * 1.5 * typical_error(size, Precision::F32), "{error:.2e} at {size}");
}

/// In a thread's share, a block, a cluster, two passes and by chirps; then with a tuned plan, at an odd real.
fn a_window_and_a_power_suit_every_algorithm(device: &Device) {
    let plain = [(70, 30), (5, 1024), (3, 1009), (2, 65536), (1, 100_000), (2, 10_007)].map(|shape| (shape, 0));
    for ((rows, size), start) in plain.into_iter().chain([((4, 512), 1)]) {
        let planner = if start == 1 { Planner::new(device).tune(Duration::from_secs(5)) } else { Planner::new(device) };
        let plan: Plan<window::Callback, power::Callback> =
            planner.plan(&Transform::r2c(&[rows, size]).axes(&[1])).unwrap();
        let samples = noise::<f32>(start + rows * size, 1);
        let weights = noise::<f32>(size, 2);
        let bins = size / 2 + 1;
        let [x, on_device] = [&samples, &weights].map(|items| device.upload(items).unwrap());
        for gain in [0.5, 4.0] {
            let result = output(device, rows * bins, |y| {
                plan.run_with(device, x.slice(start..)?, y, window::with(&on_device, gain), power::with())
            });
            let weighted = mapped(&widen(&samples[start..]), size, |_, n, x| x * f64::from(weights[n] * gain));
            assert_near(&result, &powers(&R2c.apply(size, &weighted), bins), size, 2.0);
        }
    }
}

fn one_callback_stands_at_both_ends_in_place(device: &Device) {
    let input = noise::<Complex<f32>>(48 * 100, 1);
    let transform = Transform::c2c(&[48, 100]).in_place();
    let plan = Plan::<stepped::Callback>::new(device, &transform).unwrap();
    let mut data = device.upload(&input).unwrap();
    plan.run_in_place_with(&device.stream().unwrap(), &mut data, stepped::with((), 1), stepped::with((), 3)).unwrap();
    let spectrum = along_columns(&Forward.apply(100, &steps(&widen(&input), 100, 1)), 100);
    assert_near(&widen(&data.download().unwrap()), &steps(&spectrum, 100, 3), 4800, 1.0);
}

/// The schedule with the options at these positions, for a transform in `f32` between two callbacks whose buffers are real.
fn schedule_of(device: &Device, transform: &Transform, positions: &[usize]) -> Schedule {
    let job = Job {
        callbacks: Ends::both(Some(fft_passes::Item::Real)),
        ..Job::transform(transform.clone(), fft_passes::Precision::F32)
    };
    let hardware = Hardware::of_architecture(device.architecture()).unwrap();
    Scheduler::new(&job, hardware).by_position(positions).unwrap()
}

fn each_run_in_slabs_has_its_own_arguments(device: &Device) {
    ["at once", "in one kernel"].into_iter().for_each(|ending| run_in_slabs(device, ending));
}

/// With the slabs whose name has this ending.
fn run_in_slabs(device: &Device, ending: &str) {
    let rows = 5;
    let in_slabs = |size: usize, position: usize| {
        let transform = Transform::r2c(&[rows, size]).axes(&[1]);
        let schedule = schedule_of(device, &transform, &[position; 32]);
        let (slabs, others) = schedule.decisions.split_last()?;
        let chosen = slabs.choice(slabs.options.iter().position(|option| option.ends_with(ending))?);
        let choices: Choices = others.iter().map(|decision| decision.choice(decision.picked)).chain([chosen]).collect();
        Some((size, transform, choices))
    };
    // A slab must fit the card's cache.
    let (size, transform, choices) =
        (24_007..25_000).find_map(|size| in_slabs(size, 0).or_else(|| in_slabs(size, 1))).unwrap();
    let plan: Plan<window::Callback, power::Callback> =
        Planner::new(device).choosing(choices).plan(&transform).unwrap();
    let samples = noise::<f32>(rows * size, 1);
    let bins = size / 2 + 1;
    let [x, ones, mut y] =
        [&samples, &vec![1.0; size], &poison(rows * bins)].map(|items| device.upload(items).unwrap());
    for gain in [0.5, 4.0] {
        plan.run_with(device, &x, &mut y, window::with(&ones, gain), power::with()).unwrap();
        let scaled = mapped(&widen(&samples), size, |_, _, x| x * f64::from(gain));
        assert_near(&widen(&y.download().unwrap()), &powers(&R2c.apply(size, &scaled), bins), size, 2.0);
    }
}

/// So a shift comes between the callback and the transform, and so does the scale.
fn coordinates_are_those_of_the_buffers(device: &Device) {
    let transform = Transform::c2c(&[3, 64]).axes(&[1]).shift_input().shift_output().norm(Norm::Ortho);
    let plan = Plan::<stepped::Callback, power::Callback>::new(device, &transform).unwrap();
    let input = noise(192, 1);
    let x = device.upload(&input).unwrap();
    let result = output(device, 192, |y| plan.run_with(device, &x, y, stepped::with((), 0), power::with()));
    let shifted = |items: Vec<Complex64>| mapped(&items, 64, |row, n, _| items[64 * row + (n + 32) % 64]);
    let spectrum = shifted(Forward.apply(64, &shifted(steps(&widen(&input), 64, 0))));
    assert_near(&result, &powers(&mapped(&spectrum, 64, |_, _, z| z / 8.0), 64), 64, 2.0);

    let bins = noise::<Complex<f32>>(3 * 33, 2);
    let transform = Transform::c2r(&[3, 64]).axes(&[1]);
    let plan = Plan::<stepped::Callback, f32>::new(device, &transform).unwrap();
    let x = device.upload(&bins).unwrap();
    let result = output(device, 192, |y| plan.run_with(device, &x, y, stepped::with((), 2), ()));
    assert_near(&result, &C2r.apply(64, &steps(&widen(&bins), 33, 2)), 64, 1.0);
}

fn a_narrower_output_holds_nothing_between_the_axes(device: &Device) {
    // The last is one long line, whose first pass would otherwise store to the output.
    for (height, width, picks) in [(40, 96, [0]), (32, 64, [0]), (32, 64, [1]), (1, 60_000, [0])] {
        let bytes = Vec::from_iter(
            noise::<Complex<f32>>(height * width, 1)
                .iter()
                .map(|z| Complex::new((z.re * 99.0) as i8, (z.im * 99.0) as i8)),
        );
        let samples = device.upload(&bytes).unwrap();
        let unread = device.upload(&poison::<f32>(bytes.len())).unwrap();
        let transform = Transform::c2c(&[height, width]);
        let choices = schedule_of(device, &transform, &picks).choices();
        let plan: Plan<from_bytes::Callback, power::Callback> =
            Planner::new(device).choosing(choices).plan(&transform).unwrap();
        let result = output(device, bytes.len(), |y| {
            plan.run_with(device, &unread, y, from_bytes::with(&samples, width), power::with())
        });
        let input = Vec::from_iter(bytes.iter().map(|z| Complex64::new(z.re.into(), z.im.into())));
        assert_near(&result, &powers(&along_columns(&Forward.apply(width, &input), width), width), height * width, 2.0);
    }
}

fn a_cosine_transform_in_f64_has_a_struct_and_a_wider_output(device: &Device) {
    let input = noise::<f64>(2 * 5 * 7, 1);
    let ramp = Ramp { is_on: true, slopes: [0.5, -0.25, 0.125] };
    let plan =
        Plan::<ramped::Callback, with_place::Callback>::new(device, &Transform::dct(4, &[2, 5, 7]).axes(&[1, 2]))
            .unwrap();
    let x = device.upload(&input).unwrap();
    let result = output(device, 70, |y| plan.run_with(device, &x, y, ramped::with(ramp), with_place::with()));

    let at = |index: usize| [index / 35, index / 7 % 5, index % 7].map(|place| place as f64);
    let cosine = |n: f64, k: f64, len: f64| {
        2.0 * (std::f64::consts::PI * ((2.0 * n + 1.0) * (2.0 * k + 1.0) % (8.0 * len)) / (4.0 * len)).cos()
    };
    let sum = |index: usize| {
        let term = |(from, x): (usize, &f64)| {
            let [a, b, c] = at(from);
            let [_, j, k] = at(index);
            (x + 0.5 * a - 0.25 * b + 0.125 * c) * cosine(b, j, 5.0) * cosine(c, k, 7.0)
        };
        Complex64::from(input.iter().enumerate().skip(index / 35 * 35).take(35).map(term).sum::<f64>())
    };
    let sums = Vec::from_iter(result.iter().map(|z| Complex64::from(z.re)));
    assert!(relative_error(&sums, &Vec::from_iter((0..70).map(sum))) < 2e-15);
    assert!(result.iter().zip((0..70).map(at)).all(|(z, [a, b, c])| z.im == 10_000.0 * a + 100.0 * b + c));
}

fn a_convolution_calls_back_for_the_signal_and_not_for_its_filter_or_padding(device: &Device) {
    let [taps, signal, weights] = [&[1.0_f32, -1.0][..], &[1.0, 2.0, 4.0], &[1.0, 10.0, 100.0, 1000.0]]
        .map(|items| device.upload(items).unwrap());
    let plan: Plan<positive::Callback, window::Callback> =
        Planner::new(device).convolution(&Convolution::new(&[1, 3], &[2]), &taps).unwrap();
    let result =
        output(device, 4, |y| plan.run_with(device, &signal, y, positive::with(), window::with(&weights, 2.0)));
    assert_eq!(result, [2.0, 20.0, 400.0, -8000.0].map(Complex64::from));
}

fn a_panic_names_its_callback_and_spares_the_device(device: &Device) {
    for size in [256, 65536] {
        let plan = Plan::<window::Callback, Complex<f32>>::new(device, &Transform::r2c(&[2, size]).axes(&[1])).unwrap();
        let ones = device.upload(&vec![1.0; 2 * size]).unwrap();
        let mut bins = device.zeros(size + 2).unwrap();
        plan.run_with(device, &ones, &mut bins, window::with(ones.slice(..size - 1).unwrap(), 1.0), ()).unwrap();
        let error = bins.download().unwrap_err();
        assert!(error.kind() == ErrorKind::KernelFault && error.to_string().contains("`window` panicked"), "{error}");
        plan.run_with(device, &ones, &mut bins, window::with(&ones, 1.0), ()).unwrap();
        assert_eq!(bins.download().unwrap()[0].re, size as f32);
    }
}

fn mismatches_are_refused(device: &Device) {
    let square = Transform::c2c(&[4, 4]);
    let elsewhere = Device::cpu().zeros::<f32>(4).unwrap();
    let plan = Plan::<window::Callback, Complex<f32>>::new(device, &Transform::r2c(&[1, 4])).unwrap();
    let x = device.zeros(4).unwrap();
    let mut y = device.zeros(3).unwrap();
    let refusals = [
        (
            Plan::<stepped::Callback>::new(device, &Transform::c2c(&[4])).map(drop),
            "`stepped` takes 2 coordinates, and the shape has 1",
        ),
        (Plan::<window::Callback, Complex<f32>>::new(device, &square).map(drop), "takes complex items to complex ones"),
        (
            Plan::<Complex<f32>, widened::Callback>::new(device, &square).map(drop),
            "both must have the plan's precision",
        ),
        (
            Plan::<Complex<f32>, power::Callback>::new(device, &square.in_place()).map(drop),
            "must return the type that it takes",
        ),
        (plan.run_with(device, &x, &mut y, window::with(&elsewhere, 1.0), ()), "`weights` belongs to another device"),
    ];
    for (result, cause) in refusals {
        let error = result.unwrap_err().to_string();
        assert!(error.contains(cause), "{error}");
    }
}
