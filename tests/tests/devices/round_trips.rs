//! Plans with the user's own code between a forward transform and its inverse.

use std::time::Duration;

use fft_kernel::{Complex, Device, ErrorKind, Norm, PlanItem, Planner, RoundTrip, Transform};
use fft_oracle::Transform::{C2r, Forward, Inverse, R2c};
use fft_oracle::{Complex64, Item, Precision, narrow, poison, relative_error, typical_error, widen};
use fft_tests::case::guarded;
use fft_tests::kernels::callbacks::{power, scrambled, stepped};

use crate::errors::assert_error;
use crate::{Suite, add};

const STEPS: [f64; 5] = [1.0, -0.5, 0.25, 2.0, 3.0];

pub fn register(suite: &mut Suite) {
    add! { suite, Both:
        a_complex_signals_bins_have_their_own_numbers,
        a_real_signals_are_those_up_to_nyquist,
        a_large_prime_goes_through_the_scratch,
        a_tuned_plan_works_in_place,
        the_input_may_be_padded_and_the_output_strided,
        a_panic_names_its_callback,
        mismatches_are_refused,
    }
}

type Scrambling<T> = RoundTrip<T, scrambled::Callback>;

/// What `scrambled` makes of a signal that is transformed along its last `axes` axes, with these scales.
pub fn expected(
    signal: &[Complex64],
    shape: [usize; 3],
    axes: usize,
    is_real: bool,
    scales: [f64; 2],
) -> Vec<Complex64> {
    let [there, back] = if is_real { [R2c, C2r] } else { [Forward, Inverse] };
    let bins = there.output_sides(&shape);
    let changed = |(index, z): (usize, Complex64)| {
        let at = [index / bins[2] / bins[1], index / bins[2] % bins[1], index % bins[2]];
        let factor = Complex64::new(STEPS[(at[0] + 2 * at[1] + 3 * at[2]) % 5], STEPS[(at[1] / 3 + at[2] / 7) % 5]);
        (z * factor + z.conj()) * scales[0] * scales[1]
    };
    let spectrum = there.apply_to_tiles(Precision::F32, &shape[3 - axes..], signal);
    back.apply_to_tiles(
        Precision::F32,
        &shape[3 - axes..],
        &Vec::from_iter(spectrum.into_iter().enumerate().map(changed)),
    )
}

fn noise<T: Item>(len: usize) -> Vec<Complex64> {
    widen(&narrow::<T>(&Forward.random_rows(len, 1, Precision::F32, len as u64)))
}

#[track_caller]
fn assert_near(result: &[Complex64], expected: &[Complex64], shape: &[usize]) {
    let error = relative_error(result, expected);
    assert!(error <= 2.0 * 1.5 * typical_error(shape.iter().product(), Precision::F32), "{error:.2e} at {shape:?}");
}

fn bins_of(transform: &Transform) -> [usize; 3] {
    transform.output_shape().try_into().unwrap()
}

/// Gives the plan's passes.
fn assert_right<T: Item + PlanItem>(device: &Device, shape: [usize; 3], axes: usize) -> usize {
    let is_real = size_of::<T>() == 4;
    let transform = if is_real { Transform::r2c(&shape) } else { Transform::c2c(&shape) }.axes(&[0, 1, 2][3 - axes..]);
    let plan = Scrambling::<T>::new(device, &transform).unwrap();
    let signal = noise::<T>(shape.iter().product());
    let result =
        guarded(device, &signal, signal.len(), |x, y| plan.run(device, x, y, scrambled::with(bins_of(&transform))));
    assert_near(&result, &expected(&signal, shape, axes, is_real, [1.0; 2]), &shape[3 - axes..]);
    plan.passes()
}

/// Short and long rows, pictures, and volumes. The callback costs none of them a pass.
fn assert_all_right<T: Item + PlanItem>(device: &Device) {
    let shapes = [
        ([3, 5, 100], 1, 1),
        ([1, 2, 300_000], 1, 3),
        ([2, 12, 35], 2, 3),
        ([1, 6, 60_000], 2, 5),
        ([9, 16, 10], 3, 1),
        ([36, 50, 48], 3, 5),
    ];
    for (shape, axes, most_passes) in shapes {
        assert!(assert_right::<T>(device, shape, axes) <= most_passes, "{shape:?}");
    }
}

fn a_complex_signals_bins_have_their_own_numbers(device: &Device) {
    assert_all_right::<Complex<f32>>(device);
}

fn a_real_signals_are_those_up_to_nyquist(device: &Device) {
    assert_all_right::<f32>(device);
}

fn a_large_prime_goes_through_the_scratch(device: &Device) {
    assert_right::<Complex<f32>>(device, [1, 2, 10_007], 1);
    assert_right::<f32>(device, [1, 3, 10_007], 2);
    assert_right::<f32>(device, [1, 10_007, 4], 2);
}

fn a_tuned_plan_works_in_place(device: &Device) {
    let shape = [3, 20, 18];
    let transform = Transform::r2c(&shape).axes(&[1, 2]).norm(Norm::Ortho).in_place();
    let plan: Scrambling<f32> =
        Planner::new(device).cache(None).tune(Duration::from_millis(50)).round_trip(&transform).unwrap();
    let signal = noise::<f32>(3 * 20 * 18);
    let mut data = device.upload(&narrow::<f32>(&signal)).unwrap();
    plan.run_in_place(device, &mut data, scrambled::with(bins_of(&transform))).unwrap();
    assert_near(
        &widen(&data.download().unwrap()),
        &expected(&signal, shape, 2, true, [360_f64.powf(-0.5); 2]),
        &shape[1..],
    );
}

fn the_input_may_be_padded_and_the_output_strided(device: &Device) {
    let shape = [1, 8, 12];
    let transform = Transform::c2c(&shape).norm(Norm::Backward).input_shape(&[1, 5, 7]).output_strides(&[96, 1, 8]);
    let signal = noise::<Complex<f32>>(35);
    let mut output = device.upload(&poison::<Complex<f32>>(96)).unwrap();
    let plan = Scrambling::<Complex<f32>>::new(device, &transform).unwrap();
    plan.run(device, &device.upload(&narrow(&signal)).unwrap(), &mut output, scrambled::with(shape)).unwrap();
    let padded = Vec::from_iter(
        (0..96).map(|n| if n / 12 < 5 && n % 12 < 7 { signal[n / 12 * 7 + n % 12] } else { 0.0.into() }),
    );
    let output = widen(&output.download().unwrap());
    let in_order = Vec::from_iter((0..96).map(|n| output[n / 12 + n % 12 * 8]));
    assert_near(&in_order, &expected(&padded, shape, 3, false, [1.0, 1.0 / 96.0]), &shape);
}

fn a_panic_names_its_callback(device: &Device) {
    let plan = Scrambling::<f32>::new(device, &Transform::r2c(&[2, 3, 64])).unwrap();
    let mut output = device.zeros(384).unwrap();
    plan.run(device, &device.zeros(384).unwrap(), &mut output, scrambled::with([2, 3, 32])).unwrap();
    assert_error(device.synchronize(), ErrorKind::KernelFault, &["`scrambled` panicked"]);
}

fn mismatches_are_refused(device: &Device) {
    let shape = [2, 3, 4];
    for (transform, cause) in [
        (Transform::c2r(&shape), "takes a forward transform"),
        (Transform::dct(2, &shape), "takes a forward transform"),
        (Transform::r2c(&shape).shift_output(), "takes no shifts"),
        (Transform::c2c(&shape), "takes and gives complex items, not `f32`"),
        (Transform::r2c(&[6, 4]), "takes 3 coordinates, and the shape has 2"),
    ] {
        assert_error(Scrambling::<f32>::new(device, &transform), ErrorKind::InvalidInput, &[cause]);
    }
    let picture = Transform::r2c(&[6, 4]);
    assert_error(
        RoundTrip::<f32, power::Callback>::new(device, &picture),
        ErrorKind::InvalidInput,
        &["a bin is a `Complex<f32>`"],
    );
    assert_error(
        RoundTrip::<f64, stepped::Callback>::new(device, &picture),
        ErrorKind::InvalidInput,
        &["a bin is a `Complex<f64>`"],
    );
}
