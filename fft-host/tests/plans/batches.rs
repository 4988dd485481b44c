//! Plans whose runs each give their batch. The other options meet it in `transforms` and `convolutions`.

use fft_device::{Complex, f16};
use fft_host::internal::UntypedPlanner;
use fft_host::{Convolution, Database, Device, ErrorKind, Plan, Transform};
use fft_oracle::Transform::{Forward, R2c};
use fft_oracle::{Precision, narrow, poison, relative_error, typical_error, widen};
use fft_passes::{Link, Work};

use crate::errors::assert_error;
use crate::reference::Array;
use crate::schedules::{choices, job};
use crate::{on_both, planner};

type Single = Complex<f32>;

#[test]
fn one_plan_runs_every_batch_and_writes_no_more() {
    const LEN: usize = 100;
    let transform = Transform::c2c(&[4, LEN]).axes(&[1]).any_batch();
    let mut database = Database::new();
    database.add::<Single, Single>(&Transform::c2c(&[77, LEN]).axes(&[1]).any_batch(), 90).unwrap();
    assert!(database.contents().eq([("c2c forward of [*, 100] along [1], in f32", "sm_90")]));
    let counts = [4, 0, 1, 333, 2];
    let input = Forward.random_rows(LEN, 333, Precision::F32, 1);
    let results = on_both(|device| {
        let plan: Plan<Single> = planner(device).database(&database).plan(&transform).unwrap();
        let x = device.upload(&narrow(&input)).unwrap();
        let run = |count: usize| {
            let mut y = device.upload(&poison(input.len() + LEN)).unwrap();
            plan.run(device, x.slice(..count * LEN).unwrap(), y.slice_mut(..count * LEN).unwrap()).unwrap();
            widen(&y.download().unwrap())
        };
        counts.into_iter().flat_map(run).collect()
    });
    for (count, result) in counts.into_iter().zip(results.chunks(input.len() + LEN)) {
        let (written, rest) = result.split_at(count * LEN);
        let error = relative_error(written, &Forward.apply(LEN, &input[..count * LEN]));
        assert!(count == 0 || error <= 1.5 * typical_error(LEN, Precision::F32), "{count}: {error:e}");
        assert!(rest.iter().all(|z| z.re.is_nan()), "{count}");
    }
}

/// The batches have one slab, a few, and more than fit the cache. The last slab is not whole.
#[test]
fn slabs_follow_the_batch() {
    const SHAPE: [usize; 2] = [600, 500];
    let transform = Transform::c2c(&[1, SHAPE[0], SHAPE[1]]).axes(&[1, 2]).any_batch();
    let array = Array::noise::<Single>(&SHAPE, 1);
    let expected = array.transformed(0, Forward, SHAPE[0]).transformed(1, Forward, SHAPE[1]).items;
    let device = Device::best().unwrap();
    for link in [Link::Launches, Link::Kernel] {
        let choices = choices(&device, &job(Work::Transform(transform.clone()), Precision::F32), &[], link);
        let plan: Plan<Single> = planner(&device).choosing(choices).plan(&transform).unwrap();
        for &count in if device.is_gpu() { &[1, 47, 5, 29, 29][..] } else { &[1, 5] } {
            let x = device.upload(&narrow::<Single>(&array.items).repeat(count)).unwrap();
            let mut y = device.upload(&poison(x.len() + 1)).unwrap();
            plan.run(&device, &x, y.slice_mut(..x.len()).unwrap()).unwrap();
            let result = widen(&y.download().unwrap());
            let errors = result.chunks_exact(expected.len()).map(|own| relative_error(own, &expected));
            assert!(
                errors.into_iter().all(|error| error <= 2.0 * typical_error(600, Precision::F32)),
                "{link:?}, {count}"
            );
            assert!(result[x.len()].re.is_nan());
        }
    }
}

/// Arrays that lie this far apart leave room for only two in the kernels' indices.
#[test]
fn a_batch_past_the_capacity_goes_in_parts() {
    const LEN: usize = 30;
    const APART: usize = (1 << 27) + 1;
    let device = Device::best().unwrap();
    let transform = Transform::r2c(&[1, LEN]).axes(&[1]).input_strides(&[APART, 1]).any_batch();
    let job = job(Work::Transform(transform.clone()), Precision::F32);
    assert_eq!(job.batching().unwrap().unwrap().capacity, 2);
    let input = R2c.random_rows(LEN, 3, Precision::F16, 1);
    let mut x = device.zeros::<f16>(2 * APART + LEN).unwrap();
    for (number, row) in input.chunks(LEN).enumerate() {
        x.slice_mut(number * APART..number * APART + LEN).unwrap().copy_from(&narrow(row)).unwrap();
    }
    let mut y = device.upload(&poison::<Single>(3 * 16)).unwrap();
    planner(&device).plan::<f16, Single>(&transform).unwrap().run(&device, &x, &mut y).unwrap();
    let error = relative_error(&widen(&y.download().unwrap()), &R2c.apply(LEN, &input));
    assert!(error <= 2.0 * typical_error(LEN, Precision::F32), "{error:e}");
}

#[test]
fn mistakes_with_a_batch_name_their_cause() {
    let device = Device::cpu();
    let plan = |transform: Transform| planner(&device).plan::<Single, Single>(&transform.any_batch());
    let rows = || Transform::c2c(&[2, 8]).axes(&[1]);
    let invalid = ErrorKind::InvalidInput;
    assert_error(plan(Transform::c2c(&[2, 8])), invalid, "which must not be one of those that are transformed");
    assert_error(plan(rows().output_strides(&[1, 2])), invalid, "arrays of 15 items cannot be only 1 apart");
    assert_error(plan(rows().signed_input_strides(&[-8, 1])), invalid, "cannot be negative");

    let run = |from, to| plan(rows()).unwrap().run(&device, &device.zeros(from)?, &mut device.zeros(to)?);
    assert_error(run(24, 16), invalid, "the output needs 24 items for a batch of 3, and has 16");
    assert_error(run(20, 20), invalid, "the input needs 16 items for a batch of 2, and has 20");
    assert_error(run(5, 0), invalid, "the input needs 8 items for a batch of 1, and has 5");

    let taps = device.zeros::<f32>(6).unwrap();
    let convolve = |convolution: Convolution| Plan::convolution(&device, &convolution, &taps);
    assert_error(
        convolve(Convolution::new(&[2, 8], &[2, 3]).axes(&[1]).any_batch()),
        invalid,
        "leave out its first axis",
    );
    assert_error(
        convolve(Convolution::new(&[3, 8], &[2, 3]).axes(&[1])),
        invalid,
        "the signal has 3 items and the filter 2",
    );
    assert_error(
        convolve(Convolution::new(&[4, 8], &[2, 3]).window(&[0..5, 0..11])),
        invalid,
        "whose lengths are [5, 10]",
    );
}
