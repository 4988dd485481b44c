//! Callbacks in plans over several ranks, which all have the one device.

use std::ops::Range;

use fft_kernel::{
    Communicator, Complex, Device, Distributed, DistributedPlan, DistributedRoundTrip, Error, ErrorKind, Norm, Ranks,
    Transform,
};
use fft_oracle::Transform::R2c;
use fft_oracle::{Complex64, Precision, narrow, poison, relative_error, typical_error, widen};
use fft_tests::kernels::callbacks::{Ramp, positive, ramped, scrambled, with_place};

use crate::errors::assert_error;
use crate::{Suite, add, round_trips};

const SHAPE: [usize; 3] = [11, 7, 10];

pub fn register(suite: &mut Suite) {
    add! { suite, Both:
        a_load_and_a_store_see_the_whole_arrays_coordinates,
        a_round_trip_sees_the_whole_spectrums_coordinates,
        one_ranks_panic_spoils_the_boxes_of_all,
    }
}

fn manners(transform: Transform) -> [Distributed; 4] {
    let slabs = Distributed::slabs(transform.clone());
    let pencils = Distributed::pencils(transform);
    [slabs.clone().chunks(2), slabs.transposed(), pencils.clone().chunks(3), pencils.transposed().chunks(2)]
}

fn on_four_ranks(device: &Device, rank: impl Fn(&Communicator) -> Result<(), Error> + Sync) {
    Ranks::new().run(&[(); 4].map(|()| device.clone()), |communicator| rank(&communicator)).unwrap();
}

fn coordinates(item: usize, shape: [usize; 3]) -> [usize; 3] {
    [item / shape[2] / shape[1], item / shape[2] % shape[1], item % shape[2]]
}

fn within(whole: &[Complex64], shape: [usize; 3], own: &[Range<usize>]) -> Vec<Complex64> {
    let is_owned = |&item: &usize| coordinates(item, shape).iter().zip(own).all(|(at, range)| range.contains(at));
    (0..whole.len()).filter(is_owned).map(|item| whole[item]).collect()
}

fn a_load_and_a_store_see_the_whole_arrays_coordinates(device: &Device) {
    let ramp = Ramp { is_on: true, slopes: [0.5, -0.25, 0.125] };
    let signal = R2c.random_rows(770, 1, Precision::F64, 1);
    let height =
        |item| coordinates(item, SHAPE).iter().zip(ramp.slopes).map(|(&at, slope)| at as f64 * slope).sum::<f64>();
    let raised = Vec::from_iter(signal.iter().enumerate().map(|(item, x)| x + height(item)));
    let bins = R2c.apply_to_tiles(Precision::F64, &SHAPE, &raised);
    let place = |item| coordinates(item, SHAPE).into_iter().fold(0, |place, at| 100 * place + at) as f64;
    let placed = Vec::from_iter(raised.iter().enumerate().map(|(item, x)| Complex64::new(x.re, place(item))));
    let there = manners(Transform::r2c(&SHAPE));
    for (there, back) in there.iter().zip(manners(Transform::c2r(&SHAPE).norm(Norm::Backward))) {
        on_four_ranks(device, |communicator| {
            let forward = DistributedPlan::<ramped::Callback, Complex<f64>>::new(communicator, there)?;
            let inverse = DistributedPlan::<Complex<f64>, with_place::Callback>::new(communicator, &back)?;
            let x = device.upload(&narrow(&within(&signal, SHAPE, forward.input_box())))?;
            let mut spectrum = device.upload(&poison(forward.output_len()))?;
            let mut y = device.upload(&poison(inverse.output_len()))?;
            forward.run_with(device, &x, &mut spectrum, ramped::with(ramp), ())?;
            inverse.run_with(device, &spectrum, &mut y, (), with_place::with())?;

            // The ramp's bins are in one rank's box, and their rounding in all.
            let own = within(&bins, [11, 7, 6], forward.output_box());
            let squares =
                own.iter().zip(spectrum.download()?).map(|(expected, found)| (expected - found).norm_sqr()).sum();
            let error = (communicator.sum(&[squares])?[0] / bins.iter().map(Complex64::norm_sqr).sum::<f64>()).sqrt();
            assert!(error <= 1.5 * typical_error(770, Precision::F64), "{there:?}: {error:e}");
            let expected = within(&placed, SHAPE, inverse.output_box());
            assert!(
                y.download()?
                    .iter()
                    .zip(expected)
                    .all(|(found, z)| found.im == z.im && (found.re - z.re).abs() < 1e-14)
            );
            Ok(())
        });
    }
}

fn a_round_trip_sees_the_whole_spectrums_coordinates(device: &Device) {
    let signal = R2c.random_rows(770, 1, Precision::F32, 1);
    let expected = round_trips::expected(&signal, SHAPE, 3, true, [1.0, 1.0 / 770.0]);
    for distributed in manners(Transform::r2c(&SHAPE).norm(Norm::Backward)) {
        on_four_ranks(device, |communicator| {
            let plan = DistributedRoundTrip::<f32, scrambled::Callback>::new(communicator, &distributed)?;
            let x = device.upload(&narrow(&within(&signal, SHAPE, plan.input_box())))?;
            let mut y = device.upload(&poison(plan.output_len()))?;
            plan.run(device, &x, &mut y, scrambled::with([11, 7, 6]))?;
            let error = relative_error(&widen(&y.download()?), &within(&expected, SHAPE, plan.output_box()));
            assert!(error <= 2.0 * typical_error(770, Precision::F32), "{distributed:?}: {error:e}");
            Ok(())
        });
    }
}

fn one_ranks_panic_spoils_the_boxes_of_all(device: &Device) {
    on_four_ranks(device, |communicator| {
        let is_odd = communicator.rank() == 2;
        let plan = DistributedPlan::<positive::Callback, Complex<f32>>::new(
            communicator,
            &Distributed::slabs(Transform::r2c(&[8, 8])),
        )?;
        let mut y = device.zeros(plan.output_len())?;
        let stream = device.stream()?;
        let run = plan.run_with(
            &stream,
            &device.upload(&[if is_odd { -1.0 } else { 1.0 }; 16])?,
            &mut y,
            positive::with(),
            (),
        );
        let kind = if is_odd { ErrorKind::KernelFault } else { ErrorKind::Peer };
        assert_error(run, kind, &["`positive` panicked"]);
        assert_error(y.download(), kind, &["`positive` panicked"]);
        plan.run_with(&stream, &device.upload(&[1.0; 16])?, &mut y, positive::with(), ())?;
        assert_eq!(y.download()?[0].re, if communicator.rank() == 0 { 64.0 } else { 0.0 });
        Ok(())
    });
}
