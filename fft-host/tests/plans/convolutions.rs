//! Convolutions and correlations against the direct sum.

use fastrand::Rng;
use fft_device::{Complex, bf16};
use fft_host::internal::UntypedPlanner;
use fft_host::{Convolution, Extent, PlanItem};
use fft_oracle::{Complex64, Item, Precision, narrow, poison, relative_error, typical_error, widen};
use fft_passes::Work;

use crate::reference::{Array, coordinates, rounding};
use crate::schedules::{choices, job, link};
use crate::{on_both, planner};

/// Only the taps that are not zero take time.
fn direct(signal: &Array, filter: &Array, extent: Extent, correlates: bool, shape: &[usize]) -> Vec<Complex64> {
    let batch = signal.shape.len() - filter.shape.len();
    let taps =
        Vec::from_iter(coordinates(&filter.shape).zip(&filter.items).filter(|(_, tap)| **tap != Complex64::ZERO));
    let place = |at: &[usize], tap: &[usize]| {
        signal.shape.iter().enumerate().try_fold(0, |place, (axis, &len)| {
            let Some(own) = axis.checked_sub(batch) else { return Some(place * len + at[axis]) };
            let last = filter.shape[own] - 1;
            let back = if correlates { last - tap[own] } else { tap[own] };
            let index = match extent {
                Extent::Circular if correlates => (at[axis] + tap[own]) % len,
                Extent::Circular => (at[axis] + len - back) % len,
                Extent::Full => at[axis].checked_sub(back)?,
                Extent::Same => (at[axis] + last / 2).checked_sub(back)?,
                _ => (at[axis] + last.min(len - 1)).checked_sub(back)?,
            };
            (index < len).then_some(place * len + index)
        })
    };
    let term = |at: &[usize], (tap, z): &(Vec<usize>, &Complex64)| {
        Some(signal.items[place(at, tap)?] * if correlates { z.conj() } else { **z })
    };
    coordinates(shape).map(|at| taps.iter().filter_map(|tap| term(&at, tap)).sum()).collect()
}

fn check<T: Item + PlanItem>(signal: &[usize], filter: &[usize], random: &mut Rng) {
    let fits = signal.iter().rev().zip(filter.iter().rev()).all(|(len, taps)| taps <= len);
    let extent =
        [Extent::Full, Extent::Same, Extent::Valid, Extent::Circular][random.usize(..if fits { 4 } else { 2 })];
    check_extent::<T>(signal, filter, extent, random);
}

fn check_extent<T: Item + PlanItem>(signal: &[usize], filter: &[usize], extent: Extent, random: &mut Rng) {
    let correlates = random.bool();
    let start = random.usize(..2);
    let picks = Vec::from_iter((0..20).map(|_| random.usize(..2)));
    let convolution =
        if correlates { Convolution::correlation(signal, filter) } else { Convolution::new(signal, filter) }
            .extent(extent);
    let is_real = size_of::<T>() == if T::PRECISION == Precision::F64 { 8 } else { 4 };
    let item = if is_real { fft_passes::Item::Real } else { fft_passes::Item::Complex };
    let job = job(Work::Convolution(convolution.clone(), item), T::PRECISION);
    let signal = Array::noise::<T>(signal, 1);
    let mut filter = Array::noise::<T>(filter, 2);
    let count = filter.items.len();
    (1..count.saturating_sub(1))
        .filter(|_| random.usize(..count) > 12)
        .for_each(|tap| filter.items[tap] = Complex64::ZERO);
    let expected = direct(&signal, &filter, extent, correlates, &convolution.output_shape());

    let output = on_both(|device| {
        let upload = |items: &[Complex64]| device.upload(&[poison::<T>(start), narrow(items)].concat()).unwrap();
        let x = upload(&signal.items);
        let taps = upload(&filter.items);
        let mut y = device.upload(&poison::<T>(start + expected.len())).unwrap();
        let planner = planner(device).choosing(choices(device, &job, &picks, link((start + 2 * picks[19]) as u64)));
        let plan = planner.convolution(&convolution, taps.slice(start..).unwrap()).unwrap();
        drop(taps);
        plan.run(device, x.slice(start..).unwrap(), y.slice_mut(start..).unwrap()).unwrap();
        widen(&y.slice(start..).unwrap().download().unwrap())
    });
    // Three transforms' error, as for a prime. It is that of a typical item, and a part of the result may be smaller.
    let energy = |items: &[Complex64]| items.iter().map(Complex64::norm_sqr).sum::<f64>();
    let typical = (energy(&signal.items) * energy(&filter.items) / energy(&expected)).sqrt().max(1.0);
    let error = relative_error(&output, &expected) / (3.0 * typical_error(1009, T::PRECISION) * typical);
    assert!(error <= 1.0, "{convolution} of {} has {error:.2} times its bound", std::any::type_name::<T>());
}

fn check_in_turn(number: usize, signal: &[usize], filter: &[usize], random: &mut Rng) {
    [check::<f32>, check::<Complex<f32>>, check::<f64>, check::<Complex<f64>>][number % 4](signal, filter, random);
}

in_quarters!(one_to_three_dimensions_in_every_extent, 0..80, |seed| {
    let random = &mut Rng::with_seed(seed as u64);
    let axes = random.usize(1..=3);
    let most = [600, 70, 20][axes - 1];
    let signal = Vec::from_iter((0..axes).map(|_| random.usize(1..=most)));
    let filter = Vec::from_iter(signal.iter().map(|&len| random.usize(1..=len + 1)));
    let batch = vec![3; random.usize(..2)];
    check_in_turn(seed, &[batch, signal].concat(), &filter, random);
});

#[test]
fn a_filter_may_be_larger_than_the_signal() {
    let random = &mut Rng::with_seed(1);
    let shapes: [[&[usize]; 2]; 5] = [
        [&[3, 50], &[301]],
        [&[7, 10], &[20, 10]],
        [&[1, 9], &[4, 3]],
        [&[2, 3, 4], &[5, 6, 7]],
        [&[20_000], &[40_000]],
    ];
    for [signal, filter] in shapes {
        for extent in [Extent::Valid, Extent::Same] {
            check_extent::<f32>(signal, filter, extent, random);
            check_extent::<Complex<f64>>(signal, filter, extent, random);
        }
    }
}

/// The expected values are those of `scipy.signal.convolve` and `correlate`, for items that count up from 1.
#[test]
fn a_larger_filter_gives_scipys_values() {
    let result = |make: fn(&[usize], &[usize]) -> Convolution, signal: &[usize], filter: &[usize], extent| {
        let convolution = make(signal, filter).extent(extent);
        let output = on_both(|device| {
            let ramp = |shape: &[usize]| Vec::from_iter((1..=shape.iter().product()).map(|n: usize| n as f64));
            let mut y = device.upload(&poison::<f64>(convolution.output_shape().iter().product())).unwrap();
            let plan = planner(device).convolution(&convolution, &device.upload(&ramp(filter)).unwrap()).unwrap();
            plan.run(device, &device.upload(&ramp(signal)).unwrap(), &mut y).unwrap();
            widen(&y.download().unwrap())
        });
        Vec::from_iter(output.iter().map(|z| z.re.round() as i32))
    };
    assert_eq!(result(Convolution::new, &[1], &[4], Extent::Valid), [1, 2, 3, 4]);
    assert_eq!(result(Convolution::correlation, &[1], &[4], Extent::Valid), [4, 3, 2, 1]);
    assert_eq!(result(Convolution::new, &[3], &[6], Extent::Valid), [10, 16, 22, 28]);
    assert_eq!(result(Convolution::correlation, &[3], &[6], Extent::Valid), [32, 26, 20, 14]);
    assert_eq!(result(Convolution::new, &[3], &[6], Extent::Same), [10, 16, 22]);
    assert_eq!(result(Convolution::correlation, &[3], &[6], Extent::Same), [32, 26, 20]);
    assert_eq!(result(Convolution::new, &[2, 2], &[3, 4], Extent::Valid), [26, 36, 46, 66, 76, 86]);
    assert_eq!(result(Convolution::correlation, &[2, 2], &[3, 4], Extent::Valid), [104, 94, 84, 64, 54, 44]);
    assert_eq!(result(Convolution::new, &[2, 2], &[3, 4], Extent::Same), [26, 36, 66, 76]);
    assert_eq!(result(Convolution::correlation, &[2, 2], &[3, 4], Extent::Same), [104, 94, 64, 54]);
}

/// The signal's shape and the filter's.
const LONG: [[&[usize]; 2]; 4] =
    [[&[2, 100_000], &[50_000]], [&[300_007], &[449]], [&[9000, 5], &[300, 2]], [&[4, 40_009], &[3, 9]]];

in_quarters!(long_axes_take_several_passes, 0..16, |number| {
    let [signal, filter] = LONG[number / 4];
    check_in_turn(number, signal, filter, &mut Rng::with_seed(number as u64));
});

/// The lines along one axis, each convolved directly with its own filter, in the shape that the two broadcast to.
fn direct_along(signal: &Array, filter: &Array, axis: usize, start: usize, shape: &[usize]) -> Vec<Complex64> {
    let item = |array: &Array, at: &[usize], own: usize| {
        let axes = array.shape.iter().zip(shape.len() - array.shape.len()..);
        let place =
            axes.fold(0, |place, (&len, other)| place * len + if other == axis { own } else { at[other] % len });
        array.items[place]
    };
    let taps = filter.shape[axis + filter.shape.len() - shape.len()];
    let sum = |at: Vec<usize>| {
        let samples = (0..taps).filter_map(|tap| Some((tap, (start + at[axis]).checked_sub(tap)?)));
        let inside = samples.filter(|&(_, sample)| sample < signal.shape[axis]);
        inside.map(|(tap, sample)| item(signal, &at, sample) * item(filter, &at, tap)).sum()
    };
    coordinates(shape).map(sum).collect()
}

fn check_channels<T: Item + PlanItem>(seed: u64) {
    let random = &mut Rng::with_seed(seed);
    let axis = random.usize(2..4);
    let any_batch = random.bool();
    let is_long = seed.is_multiple_of(5);
    let mut signal = Vec::from_iter((0..4).map(|_| random.usize(1..=if is_long { 2 } else { 5 })));
    let mut filter = signal.clone();
    for other in usize::from(any_batch)..4 {
        [&mut signal, &mut filter].get_mut(random.usize(..4)).into_iter().for_each(|shape| shape[other] = 1);
    }
    signal[axis] = if is_long { 40_000 } else { random.usize(1..700) };
    filter[axis] = random.usize(1..40);
    filter.drain(..random.usize(usize::from(any_batch)..=2));
    let full = signal[axis] + filter[axis + filter.len() - 4] - 1;
    let start = random.usize(..full.min(50));
    let window = start..random.usize(start + (full - start).div_ceil(2)..=full);
    let described =
        |signal: &[usize]| Convolution::new(signal, &filter).axes(&[axis]).window(std::slice::from_ref(&window));
    let shape = described(&signal).output_shape();
    let convolution =
        if any_batch { described(&[&[9], &signal[1..]].concat()).any_batch() } else { described(&signal) };
    let [signal, filter] = [Array::noise::<T>(&signal, 1), Array::noise::<T>(&filter, 2)];
    let expected = direct_along(&signal, &filter, axis, start, &shape);

    let output = on_both(|device| {
        let [x, taps] = [&signal, &filter].map(|array| device.upload(&narrow::<T>(&array.items)).unwrap());
        let mut y = device.upload(&poison::<T>(expected.len())).unwrap();
        planner(device).convolution(&convolution, &taps).unwrap().run(device, &x, &mut y).unwrap();
        widen(&y.download().unwrap())
    });
    let bound = match rounding(T::PRECISION) {
        Some(rounding) => rounding * (1.0 + 3.0 / (expected.len() as f64).sqrt()),
        None => 3.0 * typical_error(1009, T::PRECISION),
    };
    let error = relative_error(&output, &expected) / bound;
    assert!(error <= 1.0, "{convolution} of {} has {error:.2} times its bound", std::any::type_name::<T>());
}

in_quarters!(each_channel_has_its_own_filter, 0..48, |seed| {
    [check_channels::<f32>, check_channels::<Complex<f64>>, check_channels::<bf16>][seed as usize % 3](seed);
});
