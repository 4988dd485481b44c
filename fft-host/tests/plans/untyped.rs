//! Plans without types, as the command makes them: a caller's workspace, and strides that run backwards.

use bytemuck::cast_slice;
use fft_device::Complex;
use fft_host::internal::UntypedPlanner;
use fft_host::{Device, ErrorKind, Plan, Transform};
use fft_oracle::Transform::Forward;
use fft_oracle::{Complex64, Precision, narrow, poison, relative_error, typical_error, widen};
use fft_passes::Work;

use crate::errors::assert_error;
use crate::schedules::{choices, job};
use crate::{on_both, planner};

#[test]
fn a_callers_workspace_stands_in_for_the_scratch() {
    const LEN: usize = 128_521;
    let device = Device::best().unwrap();
    let stream = device.stream().unwrap();
    let plan = planner(&device).plan_job(&job(Work::Transform(Transform::c2c(&[LEN])), Precision::F32), None).unwrap();
    let input = Forward.random_rows(LEN, 1, Precision::F32, 1);
    let x = device.upload::<u8>(cast_slice(&narrow::<Complex<f32>>(&input))).unwrap();
    let mut y = device.upload::<u8>(cast_slice(&poison::<Complex<f32>>(LEN))).unwrap();
    let bytes = plan.scratch_bytes();
    let mut workspace = device.zeros::<u8>(bytes + 16).unwrap();
    let mut run = |range| plan.run(&stream, x.slice(..).ok(), &mut y, workspace.slice_mut(range).ok());

    assert_error(run(0..bytes - 1), ErrorKind::InvalidInput, &format!("the workspace needs {bytes} bytes"));
    assert_error(run(8..bytes + 8), ErrorKind::InvalidInput, "the workspace must start at a multiple of 16 bytes");
    run(16..bytes + 16).unwrap();
    let result = Vec::from_iter(y.download().unwrap().chunks(8).map(bytemuck::pod_read_unaligned::<Complex<f32>>));
    assert!(relative_error(&widen(&result), &Forward.apply(LEN, &input)) <= 1.5 * typical_error(LEN, Precision::F32));
    let used = workspace.download().unwrap();
    assert!(used[..16] == [0; 16] && used.iter().any(|&byte| byte != 0));

    let longer = device.zeros::<u8>(8 * LEN + 4).unwrap();
    assert_error(
        plan.run(&stream, longer.slice(4..).ok(), &mut y, None),
        ErrorKind::InvalidInput,
        "a multiple of 8 bytes",
    );
    assert_error(plan.run(&stream, longer.slice(..).ok(), &mut y, None), ErrorKind::InvalidInput, "and a part of one");
}

#[test]
fn strides_may_be_negative_on_either_side() {
    const BATCH: usize = 3;
    let random = &mut fastrand::Rng::with_seed(1);
    // One pass on rows and on columns, several passes, and Bluestein's algorithm.
    for (len, is_on_columns) in [(60, false), (60, true), (40_000, false), (3_000, true), (10_007, false)] {
        for _ in 0..4 {
            let sizes = if is_on_columns { [1, BATCH] } else { [len, 1] };
            let [of_input, of_output] = [(); 2].map(|()| sizes.map(|size| size as isize * [1, -1][random.usize(..2)]));
            let places = |strides: [isize; 2]| {
                let place = |number: usize, count: usize, stride: isize| {
                    stride.unsigned_abs() * if stride < 0 { count - 1 - number } else { number }
                };
                Vec::from_iter(
                    (0..BATCH * len).map(|n| place(n / len, BATCH, strides[0]) + place(n % len, len, strides[1])),
                )
            };
            let transform = Transform::c2c(&[BATCH, len]).axes(&[1]);
            let transform = transform.signed_input_strides(&of_input).signed_output_strides(&of_output);
            let input = Forward.random_rows(len, BATCH, Precision::F32, 1);
            let mut stored = vec![Complex64::ZERO; input.len()];
            places(of_input).into_iter().zip(&input).for_each(|(place, &z)| stored[place] = z);
            let result = on_both(|device| {
                let choices = choices(
                    device,
                    &job(Work::Transform(transform.clone()), Precision::F32),
                    &[],
                    fft_passes::Link::Launches,
                );
                let plan: Plan<Complex<f32>> = planner(device).choosing(choices).plan(&transform).unwrap();
                let mut y = device.upload(&poison(input.len())).unwrap();
                plan.run(device, &device.upload(&narrow(&stored)).unwrap(), &mut y).unwrap();
                widen(&y.download().unwrap())
            });
            let result = Vec::from_iter(places(of_output).into_iter().map(|place| result[place]));
            let error = relative_error(&result, &Forward.apply(len, &input));
            assert!(error <= 1.5 * typical_error(len, Precision::F32), "{transform}: {error:e}");
        }
    }
}
