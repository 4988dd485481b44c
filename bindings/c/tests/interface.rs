//! The functions as C calls them, against the oracle. `cargo xtask test` builds and runs the examples.

use std::ffi::CStr;
use std::path::Path;
use std::ptr::null_mut;

use fastrand::Rng;
use fft_oracle::Transform::{C2r, Forward, Inverse, R2c};
use fft_oracle::{Complex64, Precision, Transform, relative_error, typical_error};
use fftk::*;

fn create(description: &Description) -> Result<*mut Plan, (Status, String)> {
    let mut plan = std::ptr::dangling_mut();
    // SAFETY: its device is null or a string.
    let created = outcome(unsafe { fftk_plan_create(Some(description), Some(&mut plan)) });
    assert_eq!(plan.is_null(), created.is_err());
    created.map(|()| plan)
}

fn outcome(status: Status) -> Result<(), (Status, String)> {
    // SAFETY: it is a string until the next failure.
    let message = || unsafe { CStr::from_ptr(fftk_error()) }.to_str().unwrap().into();
    if status == FFTK_OK { Ok(()) } else { Err((status, message())) }
}

#[test]
fn the_header_is_what_cbindgen_writes() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR"));
    let config = cbindgen::Config::from_file(folder.join("cbindgen.toml")).unwrap();
    let bindings = cbindgen::Builder::new().with_config(config).with_src(folder.join("src/lib.rs")).generate().unwrap();
    assert!(!bindings.write_to_file(folder.join("include/fftk.h")), "it was out of date, and has been rewritten");
}

#[test]
fn the_fortran_module_has_the_headers_constants_and_functions() {
    let fortran = include_str!("../include/fftk.f90");
    let header = include_str!("../include/fftk.h");
    let constants = header.lines().filter_map(|line| line.strip_prefix("#define ")?.split_once(' '));
    let functions =
        header.split([' ', '*']).filter_map(|word| word.split_once('(').filter(|_| word.starts_with("fftk_")));
    let wanted =
        constants.map(|(name, value)| format!("{name} = {value}")).chain(functions.map(|(name, _)| format!("{name}(")));
    let wanted = Vec::from_iter(wanted);
    assert!(wanted.len() > 25);
    assert_eq!(Vec::from_iter(wanted.iter().filter(|&text| !fortran.contains(text))), [""; 0]);
}

/// Where cuFFT's manual puts each item of a batch of two-dimensional arrays, in C order.
fn places(layout: &Layout, [batch, rows, columns]: [usize; 3]) -> Vec<usize> {
    let [embed, stride, distance] = [layout.embed[1], layout.stride, layout.distance].map(|number| number as usize);
    let place =
        |item: usize| item / columns / rows * distance + (item / columns % rows * embed + item % columns) * stride;
    (0..batch * rows * columns).map(place).collect()
}

fn along_columns(transform: Transform, items: &[Complex64], rows: usize, columns: usize) -> Vec<Complex64> {
    let transposed = |items: &[Complex64], rows: usize, columns: usize| {
        let place =
            |item: usize| item / (rows * columns) * rows * columns + item % rows * columns + item / rows % columns;
        Vec::from_iter((0..items.len()).map(|item| items[place(item)]))
    };
    transposed(&transform.apply_for(Precision::F64, rows, &transposed(items, rows, columns)), columns, rows)
}

#[test]
fn every_layout_of_cufft_plan_many() {
    for seed in 0..90 {
        let random = &mut Rng::with_seed(seed);
        let [batch, rows, len] = [random.usize(1..5), random.usize(1..20), random.usize(1..70)];
        let (kind, transform) = [(FFTK_C2C, Forward), (FFTK_R2C, R2c), (FFTK_C2R, C2r)][seed as usize % 3];
        let widths = [transform.input_len(len), transform.output_len(len)];
        let reals = [kind == FFTK_R2C, kind == FFTK_C2R].map(|is_real| if is_real { 1 } else { 2 });
        let in_place = random.u8(..3) == 0;
        let is_interleaved = !in_place && random.bool();
        let mut layouts = widths.map(|width| {
            let mut layout = Layout::default();
            layout.embed[1] = (width + random.usize(..3)) as i64;
            layout.stride = if is_interleaved { batch as i64 } else { random.i64(1..=if in_place { 1 } else { 3 }) };
            layout.distance =
                if is_interleaved { 1 } else { rows as i64 * layout.embed[1] * layout.stride + random.i64(0..3) };
            layout
        });
        if in_place {
            let complex = usize::from(kind == FFTK_R2C);
            let factor = 2 / reals[1 - complex] as i64;
            layouts[1 - complex].embed[1] = factor * layouts[complex].embed[1];
            layouts[1 - complex].distance = factor * layouts[complex].distance;
        }
        let [from, to] = [0, 1].map(|end| places(&layouts[end], [batch, rows, widths[end]]));
        let signal = transform.random_rows(len, batch * rows, Precision::F64, seed);
        let expected = match kind {
            FFTK_C2R => C2r.apply_for(Precision::F64, len, &along_columns(Inverse, &signal, rows, widths[0])),
            _ => along_columns(Forward, &transform.apply_for(Precision::F64, len, &signal), rows, widths[1]),
        };

        let mut output = vec![f64::NAN; 2 * from.iter().chain(&to).max().unwrap() + 2];
        let mut input = output.clone();
        for (place, z) in from.iter().zip(&signal) {
            input[place * reals[0]..][..reals[0]].copy_from_slice(&[z.re, z.im][..reals[0]]);
        }
        let description = Description {
            kind,
            precision: FFTK_F64,
            in_place: in_place.into(),
            rank: 2,
            n: [rows as i64, len as i64, 0, 0, 0, 0, 0, 0],
            batch: if is_interleaved || random.bool() { batch as i64 } else { 0 },
            input: layouts[0],
            output: layouts[1],
            ..Description::default()
        };
        let plan = create(&description).unwrap();
        let source = input.as_mut_ptr();
        let target = if in_place { source } else { output.as_mut_ptr() };
        // SAFETY: the buffers have all that the layouts reach, and the plan is not used again.
        unsafe {
            outcome(fftk_run_host(plan.as_ref(), batch as i64, source.cast(), target.cast())).unwrap();
            fftk_plan_destroy(plan);
        }
        let written = if in_place { &input } else { &output };
        let item = |&place: &usize| match reals[1] {
            1 => written[place].into(),
            _ => Complex64::new(written[2 * place], written[2 * place + 1]),
        };
        let error = relative_error(&Vec::from_iter(to.iter().map(item)), &expected);
        assert!(error <= 2.0 * typical_error(1009, Precision::F64), "{description:?}: {error:e}");
        assert!(
            in_place || output.iter().filter(|real| !real.is_nan()).count() == to.len() * reals[1],
            "{description:?}"
        );
    }
}

#[test]
fn each_mistake_has_a_code_and_a_message() {
    let good = Description { rank: 1, n: [8; FFTK_MAX_RANK], device: c"cpu".as_ptr(), ..Description::default() };
    let layout = |stride, distance| Layout { stride, distance, ..Layout::default() };
    let narrow = Layout { embed: [7; FFTK_MAX_RANK], ..Layout::default() };
    for (description, cause) in [
        (Description::default(), "`rank` is 0"),
        (Description { rank: 9, ..good }, "`rank` is 9"),
        (Description { n: [-3; FFTK_MAX_RANK], ..good }, "`n[0]` is -3"),
        (Description { n: [i64::MAX; FFTK_MAX_RANK], rank: 3, ..good }, "the limit is"),
        (Description { kind: 41, ..good }, "`kind` is 41"),
        (Description { kind: FFTK_DCT, ..good }, "are 1 to 4"),
        (Description { precision: -1, ..good }, "`precision` is -1"),
        (Description { norm: 4, ..good }, "`norm` is 4"),
        (Description { batch: -1, ..good }, "`batch` is -1"),
        (Description { rank: 2, input: narrow, ..good }, "`input.embed[1]` is 7, and that axis has 8"),
        (Description { output: layout(-1, 0), ..good }, "`output.stride` is -1"),
        (Description { output: layout(i64::MAX, 0), ..good }, "the limit is"),
        (Description { batch: 2, output: layout(1, 4), ..good }, "overlap"),
        (Description { output: layout(4, 1), ..good }, "cannot be only 1 apart"),
        (Description { in_place: 1, input: layout(2, 0), ..good }, "must start at the same byte"),
        (Description { device: c"gpu".as_ptr(), ..good }, "expected `cpu`"),
    ] {
        let (status, message) = create(&description).unwrap_err();
        assert!(status == FFTK_INVALID && message.contains(cause), "{message}");
    }
    assert_eq!(create(&Description { device: c"cuda:99".as_ptr(), ..good }).unwrap_err().0, FFTK_NO_DEVICE);

    let [any, fixed] = [good, Description { batch: 2, ..good }].map(|description| create(&description).unwrap());
    let mut memory = [0.0_f32; 64];
    let [x, y] = [0, 32].map(|start| memory.as_mut_ptr().wrapping_add(start));
    for (plan, batch, input, output, cause) in [
        (null_mut(), 1, x, y, "`plan` is null"),
        (any, 1, null_mut(), y, "the input is null"),
        (any, 1, x, y.wrapping_byte_add(1), "the output must start at a multiple of 4 bytes"),
        (any, 3, x, y, "the output overlaps the input"),
        (any, 1, x, x, "it is not planned in place"),
        (any, i64::MAX, x, y, "no memory holds"),
        (fixed, 1, x, y, "the plan is for a batch of 2, and this one is 1"),
    ] {
        // SAFETY: each is refused before it touches memory.
        let (status, message) =
            outcome(unsafe { fftk_run(plan.as_ref(), batch, input.cast(), output.cast(), null_mut()) }).unwrap_err();
        assert!(status == FFTK_INVALID && message.contains(cause), "{message}");
    }
    // SAFETY: an empty batch has no items, and the plans are not used again.
    unsafe {
        assert_eq!(fftk_run(any.as_ref(), 0, null_mut(), null_mut(), null_mut()), FFTK_OK);
        [any, fixed, null_mut()].into_iter().for_each(|plan| fftk_plan_destroy(plan));
    }
}

#[test]
fn four_ranks_transform_their_pencils() {
    const SHAPE: [usize; 3] = [5, 6, 7];
    let signal = Forward.random_rows(210, 1, Precision::F64, 1);
    let expected = Forward.apply_to_tiles(Precision::F64, &SHAPE, &signal);
    let within = |whole: &[Complex64], OwnBox { start, length }: OwnBox| {
        let is_owned =
            |at: [usize; 3]| (0..3).all(|axis| (start[axis]..start[axis] + length[axis]).contains(&(at[axis] as i64)));
        Vec::from_iter((0..210).filter(|item| is_owned([item / 42, item / 7 % 6, item % 7])).map(|item| whole[item]))
    };
    let rank = |number: usize, communicator: &Communicator| {
        let description =
            Description { precision: FFTK_F64, rank: 3, n: [5, 6, 7, 0, 0, 0, 0, 0], ..Description::default() };
        let distribution = Distribution { pencils: 1, transposed: 1, ..Distribution::default() };
        let mut plan = null_mut();
        let mut create = |own: Description| {
            outcome(fftk_distributed_create(Some(communicator), Some(&own), Some(&distribution), Some(&mut plan)))
        };
        let (status, message) =
            create(Description { norm: if number == 2 { 9 } else { 0 }, ..description }).unwrap_err();
        assert!(
            status == if number == 2 { FFTK_INVALID } else { FFTK_PEER } && message.contains("`norm` is 9"),
            "{message}"
        );
        create(description).unwrap();
        let [mut from, mut to] = [OwnBox::default(); 2];
        // SAFETY: the buffers have their boxes' items, and the plan is not used again.
        unsafe {
            outcome(fftk_distributed_boxes(plan.as_ref(), Some(&mut from), Some(&mut to))).unwrap();
            let mut bins = vec![Complex64::from(f64::NAN); to.length.iter().product::<i64>() as usize];
            outcome(fftk_distributed_run_host(
                plan.as_ref(),
                within(&signal, from).as_ptr().cast(),
                bins.as_mut_ptr().cast(),
            ))
            .unwrap();
            fftk_distributed_destroy(plan);
            assert!(relative_error(&bins, &within(&expected, to)) <= 2.0 * typical_error(210, Precision::F64));
        }
    };
    let mut made = [null_mut(); 4];
    // SAFETY: both lists have four, and each communicator is freed after its thread.
    unsafe {
        outcome(fftk_communicators_in_process([c"cpu".as_ptr(); 4].as_ptr(), 4, 60.0, made.as_mut_ptr())).unwrap();
        let communicators = made.map(|own| &*own);
        let rank = &rank;
        std::thread::scope(|scope| {
            (0..4).for_each(|number| _ = scope.spawn(move || rank(number, communicators[number])))
        });
        made.into_iter().for_each(|own| fftk_communicator_destroy(own));
    }
}
