//! A launch with a view gives the bits of a plain launch on the rows that the view stands for.

use fastrand::Rng;
use fft_kernel::{Buffer, Complex, Device, Edges, Error, ErrorKind, SliceMut, View, Viewed};
use fft_oracle::{Complex64, Item, Precision, Transform, error_bound, narrow, poison, relative_error, widen};
use fft_tests::case::{bits, guarded};
use fft_tests::kernels::views::*;

use crate::errors::assert_error;
use crate::view_model::{Model, Place};
use crate::{On, Suite, add};

type Launch<I, O> = fn(&Device, Viewed<&Buffer<I>>, Viewed<SliceMut<O>>) -> Result<(), Error>;

pub fn register(suite: &mut Suite) {
    macro_rules! random_views {
        ($($kernel:ident: $transform:ident $size:literal by $rounds:literal),*) => {$(
            suite.add(On::Both, concat!("views::random::", stringify!($kernel)), |device| {
                random_views(device, Transform::$transform, $size, $rounds, |device, x, y| $kernel::launch(device, x, y))
            });
        )*};
    }
    random_views! {
        complex_64: Forward 64 by 40, complex_45: Forward 45 by 25, complex_1024: Forward 1024 by 6,
        in_cluster: Forward 2048 by 4, in_thread: Forward 8 by 40, r2c_128: R2c 128 by 25, c2r_128: C2r 128 by 25
    }
    add! { suite, Both:
        views_work_in_place,
        frames_of_an_odd_hop_are_as_if_aligned,
        interleaved_real_rows_keep_their_layout,
        two_dimensions_keep_their_axes_and_their_input,
        padding_is_not_read_and_rows_repeat,
        other_rows_and_items_are_zero_past_the_end,
        many_columns_that_start_within_sectors,
    }
    add!(suite, Cpu: a_view_that_does_not_fit_is_refused_with_the_cause, row_counts_with_views_must_agree);
}

fn noise<T: Item>(len: usize, seed: u64) -> Vec<Complex64> {
    widen(&narrow::<T>(&Transform::Forward.random_rows(len, 1, T::PRECISION, seed)))
}

fn random_views<I: Item, O: Item>(
    device: &Device,
    transform: Transform,
    size: usize,
    rounds: u64,
    launch: Launch<I, O>,
) {
    let input_len = transform.input_len(size);
    let output_len = transform.output_len(size);
    let run = |input: &[Complex64], from: View, items, to: View| {
        guarded(device, input, items, |x, y| launch(device, from.of(x), to.of(y)))
    };
    let plain = |rows: &[Complex64]| {
        run(rows, View::rows(input_len), rows.len() / input_len * output_len, View::rows(output_len))
    };
    let mut inputs = Vec::new();
    let mut outputs = Vec::new();
    for seed in 0..rounds {
        let random = &mut Rng::with_seed(seed << 16 | size as u64);
        let from = Model::random(random, input_len);
        // What the view does not reach is NaN, so that a load of it shows.
        let values = noise::<I>(from.items, seed);
        let mut buffer = widen(&poison::<I>(from.items));
        for place in from.places(input_len) {
            if let Place::Item(item) | Place::Mirrored(item) = place {
                buffer[item] = values[item];
            }
        }
        let loaded = run(&buffer, from.view, from.rows.len() * output_len, View::rows(output_len));
        assert!(bits(&loaded) == bits(&plain(&from.load(&buffer, input_len))), "a load through {:?}", from.view);

        let to = Model::random(random, output_len);
        let rows = noise::<I>(to.rows.len() * input_len, seed);
        let mut target = device.upload(&poison(to.items)).unwrap();
        let source = device.upload(&narrow(&rows)).unwrap();
        let tried = launch(device, View::rows(input_len).of(&source), to.view.of(target.slice_mut(..).unwrap()));
        if to.overlaps() != [false; 2] {
            assert_error(tried, ErrorKind::InvalidInput, &["`y` is written"]);
        } else if tried.is_ok() {
            let results = plain(&rows);
            let mut expected = widen(&poison::<O>(to.items));
            to.stores(&results, output_len).into_iter().for_each(|(item, value)| expected[item] = value);
            assert!(
                bits(&run(&rows, View::rows(input_len), to.items, to.view)) == bits(&expected),
                "a store to {:?}",
                to.view
            );
            inputs.extend(rows);
            outputs.extend(results);
        } else {
            // They meet only in an edge.
            assert_error(tried, ErrorKind::InvalidInput, &["its frames", "overlap"]);
        }
    }
    assert!(transform.error(size, I::PRECISION, 1.0, &inputs, &outputs) <= error_bound(size, I::PRECISION));
}

fn views_work_in_place(device: &Device) {
    let mut accepted = 0;
    for seed in 0..30 {
        let model = Model::random(&mut Rng::with_seed(seed), 64);
        let mut expected = noise::<Complex<f32>>(model.items, seed);
        let mut buffer = device.upload(&narrow(&expected)).unwrap();
        if in_place::launch(device, model.view.of(&mut buffer)).is_ok() {
            let mirrors = model.rows.iter().flatten().any(|place| matches!(place, Place::Mirrored(_)));
            assert!(model.overlaps() == [false; 2] && !mirrors, "{:?} would race", model.view);
            let rows = model.load(&expected, 64);
            let results = guarded(device, &rows, rows.len(), |x, y| complex_64::launch(device, x, y));
            model.stores(&results, 64).into_iter().for_each(|(item, value)| expected[item] = value);
            accepted += 1;
        }
        assert!(bits(&widen(&buffer.download().unwrap())) == bits(&expected), "{:?}", model.view);
    }
    assert!(accepted >= 10);
}

fn frames_of_an_odd_hop_are_as_if_aligned(device: &Device) {
    let signal = noise::<f32>(128 + 200 * 161, 1);
    let frames = View::one_row().frames(128, 161, Edges::None);
    let rows: Vec<Complex64> = signal.windows(128).step_by(161).flatten().copied().collect();
    let output = guarded(device, &signal, 201 * 65, |x, y| r2c_128::launch(device, frames.of(x), y));
    assert!(Transform::R2c.error(128, Precision::F32, 1.0, &rows, &output) <= error_bound(128, Precision::F32));
}

fn numbers(parts: &[[f64; 2]]) -> Vec<Complex64> {
    parts.iter().map(|&[re, im]| Complex64::new(re, im)).collect()
}

fn interleaved_real_rows_keep_their_layout(device: &Device) {
    let samples = widen(&[2.0, 7.0, 3.0, -21.0, -1.0, 11.0, 4.0, 1.0]);
    let [signals, spectra] = [4, 3].map(|len| View::strided(2, len, 2, 1));
    let bins = guarded(device, &samples, 6, |x, y| r2c_4::launch(device, signals.of(x), spectra.of(y)));
    assert_eq!(bins, numbers(&[[8.0, 0.0], [-2.0, 0.0], [3.0, 1.0], [-4.0, 22.0], [-6.0, 0.0], [38.0, 0.0]]));
    let back = guarded(device, &bins, 8, |x, y| c2r_4::launch(device, spectra.of(x), signals.of(y)));
    assert_eq!(back, Vec::from_iter(samples.iter().map(|x| 4.0 * x)));
}

fn two_dimensions_keep_their_axes_and_their_input(device: &Device) {
    let columns = View::axis(&[2, 2], 0);
    let rows = guarded(device, &widen(&[1.0, 2.0, 3.0, 4.0, 5.0, 6.0]), 4, |x, y| r2c_3::launch(device, x, y));
    let bins = guarded(device, &rows, 4, |x, y| complex_2::launch(device, columns.of(x), columns.of(y)));
    assert!(relative_error(&bins, &numbers(&[[21.0, 0.0], [-3.0, 1.732_051], [-9.0, 0.0], [0.0, 0.0]])) < 1e-7);

    let bins = widen(&[6.0, -2.0, -4.0, 0.0]);
    let rows = guarded(device, &bins, 4, |x, y| inverse_2::launch(device, columns.of(x), columns.of(y)));
    assert_eq!(guarded(device, &rows, 4, |x, y| c2r_2::launch(device, x, y)), widen(&[0.0, 4.0, 8.0, 12.0]));
}

fn padding_is_not_read_and_rows_repeat(device: &Device) {
    let rows = widen(&[1.0, 2.0, 3.0, f64::NAN].repeat(4));
    let taps = device.upload(&[1.0, 1.0, f32::NAN, 1.0, -1.0, f32::NAN]).unwrap();
    for (filters, expected) in [(1, [[1.0, 3.0, 5.0, 3.0]; 2]), (2, [[1.0, 3.0, 5.0, 3.0], [1.0, 1.0, 1.0, -3.0]])] {
        let signals = View::strided(4, 3, 1, 4);
        let taps = View::strided(filters, 2, 1, 3).repeated().of(&taps);
        let output =
            guarded(device, &rows, 16, |x, y| convolve::launch(device, signals.of(x), taps, View::rows(4).of(y)));
        assert!(relative_error(&output, &widen(&expected.as_flattened().repeat(2))) < 2e-7);
    }
}

fn other_rows_and_items_are_zero_past_the_end(device: &Device) {
    let places =
        [[4, 15], [0, 16], [2, 19], [1, 20], [5, 0], [usize::MAX, 0], [1 << 32, 1], [3, usize::MAX], [3, 1 << 32]];
    for len in [16, 20, 7] {
        let samples = Vec::from_iter(1..=5 * len as i16);
        let places = places.as_slice();
        let at =
            |row: usize, index: usize| if row < 5 && index < len { f32::from(samples[row * len + index]) } else { 0.0 };
        for places in places.chunks(3) {
            let [mut rows, mut items] = [3 * 16, 3].map(|len| device.upload(&poison::<f32>(len)).unwrap());
            let x = device.upload(&samples).unwrap();
            let asked = device.upload(places).unwrap();
            look_elsewhere::launch_rows(device, 3, View::rows(len).of(&x), &asked, &mut rows, &mut items).unwrap();
            let expected = places.iter().flat_map(|&[row, _]| (0..16).map(move |index| at(row, index)));
            assert_eq!(rows.download().unwrap(), Vec::from_iter(expected));
            assert_eq!(items.download().unwrap(), Vec::from_iter(places.iter().map(|&[row, index]| at(row, index))));
        }
    }
}

fn a_view_that_does_not_fit_is_refused_with_the_cause(device: &Device) {
    let x = device.zeros(128).unwrap();
    let mut y = device.zeros(128).unwrap();
    let huge = usize::MAX;
    let frames = |len, hop, edges| View::one_row().frames(len, hop, edges);
    let views = [
        (View::rows(0), "rows of no items"),
        (View::rows(60), "whole rows of 60 items, and has 128: 2 rows and 8 over"),
        (View::strided(2, 64, 2, 2), "reaches item 128, and has 128 items"),
        (View::strided(2, 2, 1 << 63, 1 << 63), "reaches item 18446744073709551616"),
        (View::strided(huge, huge, huge, huge), "reaches item"),
        (View::strided(huge, 1, 0, 0), "18446744073709551615 rows, and the limit"),
        (View::strided(2, huge, 0, 0), "rows of 18446744073709551615 items, and the limit"),
        (View::axis(&[2, 65], 1), "shape needs 130 items, and has 128"),
        (View::axis(&[(1 << 63) + 1, 2, 64], 2), "shape needs over"),
        (View::axis(&[2, 64], 2), "axis 2 of a shape with 2 axes"),
        (frames(64, 0, Edges::None), "start 0 apart"),
        (frames(64, 64, Edges::Zeros(huge, huge)), "an edge of"),
        (frames(64, 64, Edges::Reflected(128, 0)), "reflects 128 items"),
        (frames(64, 64, Edges::None).frames(8, 8, Edges::None), "calls `frames` twice"),
    ];
    for (view, cause) in views {
        assert_error(complex_64::launch(device, view.of(&x), &mut y), ErrorKind::InvalidInput, &["`x`", cause]);
        assert_error(complex_64::launch(device, &x, view.of(&mut y)), ErrorKind::InvalidInput, &["`y`", cause]);
    }
    let repeated = complex_64::launch(device, &x, View::rows(64).repeated().of(&mut y));
    assert_error(repeated, ErrorKind::InvalidInput, &["`y` is written", "more than one place"]);
}

fn row_counts_with_views_must_agree(device: &Device) {
    let x = device.zeros(128).unwrap();
    let mut y = device.zeros(192).unwrap();
    for (launched, cause) in [
        (complex_64::launch(device, View::rows(32).of(&x), &mut y), "`x` has 4 rows and `y` has 3"),
        (
            complex_64::launch(device, View::rows(64).repeated().of(&x), &mut y),
            "3 rows, which is no multiple of the 2 of `x`",
        ),
        (complex_64::launch_rows(device, 3, &x, &mut y), "the launch has 3 rows and `x` has 2"),
        (complex_64::launch_rows(device, 2, &x, &mut y), "the launch has 2 rows and `y` has 3"),
    ] {
        assert_error(launched, ErrorKind::InvalidInput, &[cause]);
    }
}

/// From sm_90 their blocks come in clusters, so the last few have no column.
fn many_columns_that_start_within_sectors(device: &Device) {
    const SHAPE: [usize; 3] = [499, 64, 33];
    let [_, size, width] = SHAPE;
    let len = SHAPE.iter().product();
    let view = View::axis(&SHAPE, 1);
    let input = noise::<Complex<f32>>(len, 1);
    let output = guarded(device, &input, len, |x, y| complex_64::launch(device, view.of(x), view.of(y)));
    let by_columns = |items: &[Complex64]| {
        Vec::from_iter(
            (0..len).map(|item| items[(item / size / width * size + item % size) * width + item / size % width]),
        )
    };
    let error = relative_error(&by_columns(&output), &Transform::Forward.apply(size, &by_columns(&input)));
    assert!(error <= error_bound(size, Precision::F32), "{error:.2e}");
}
