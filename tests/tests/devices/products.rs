//! Matrices times a group's rows, and times one row.

use fft_kernel::{Buffer, Complex, Description, Device, Error, ErrorKind, SliceMut, f16};
use fft_oracle::{Complex64, Item, Precision, Transform, error_bound, narrow, poison, relative_error, widen};
use fft_tests::case::guarded;
use fft_tests::kernels::groups::beamform;
use fft_tests::kernels::products::*;

use crate::errors::assert_error;
use crate::{On, Suite, add, as_rows_or_columns, small_numbers, with_the_cpus_bits};

macro_rules! case {
    ($kernel:ident $(, $outputs:literal)?) => {
        Case {
            len: $kernel::Kernel::SIZE,
            group: $kernel::Kernel::GROUP,
            // The last block is not full.
            rows: $kernel::Kernel::GROUP + $kernel::Kernel::FFTS_PER_BLOCK,
            outputs: None$(.or(Some($outputs)))?,
            launch: |device, x, weights, y| $kernel::launch(device, x, weights, y),
        }
    };
}

macro_rules! add_cases {
    ($suite:ident: $($kernel:ident $(<$outputs:literal>)?),*) => {$(
        $suite.add(On::Both, concat!("products::", stringify!($kernel)), |device| case!($kernel $(, $outputs)?).check(device));
    )*};
}

pub fn register(suite: &mut Suite) {
    add_cases!(suite: mix_3, mix_5_f64, mix_in_threads, mix_64, mix_11, mix_real, mix_f64, mix_f16);
    add_cases!(suite: project_real<70>, project_complex<5>, project_16<70>, project_f64<17>, project_f16<32>);
    add! { suite, Both:
        beams_are_mixed_spectra,
        tf32_rounds_only_where_the_card_has_it,
        an_infinity_stays_one,
        each_row_may_pass_its_own_matrix,
        only_some_rows_of_a_group_may_project,
        a_matrix_of_the_wrong_size_is_a_panic,
    }
}

type Launch<T, W, P> = fn(&Device, &Buffer<T>, &Buffer<W>, SliceMut<P>) -> Result<(), Error>;

struct Case<T, W, P> {
    len: usize,
    group: usize,
    rows: usize,
    /// The length of a projected row. A mix has none.
    outputs: Option<usize>,
    launch: Launch<T, W, P>,
}

impl<T: Item, W: Item, P: Item> Case<T, W, P> {
    fn check(&self, device: &Device) {
        // A thread's or a tensor core's share of a projected row has at most 64 terms.
        let terms = if self.outputs.is_some() { 64 } else { self.group };
        let error = self.error(device);
        assert!(error <= sum_bound::<P>(terms), "{error:.2e}");
    }

    fn error(&self, device: &Device) -> f64 {
        let input = noise::<T>(self.rows * self.len, 1);
        let weights = noise::<W>(self.outputs.map_or(self.group * self.group, |outputs| outputs * self.len), 2);
        let expected = if self.outputs.is_some() { projected } else { mixed }(&input, self.len, &weights);
        let run = |device: &Device| {
            let weights = device.upload(&narrow::<W>(&weights)).unwrap();
            guarded::<T, P>(device, &input, expected.len(), |x, y| (self.launch)(device, x, &weights, y))
        };
        relative_error(&if self.group < 8 { with_the_cpus_bits(device, run) } else { run(device) }, &expected)
    }
}

/// Seeded numbers that a `T` holds exactly.
pub fn noise<T: Item>(len: usize, seed: u64) -> Vec<Complex64> {
    widen(&narrow::<T>(&Transform::Forward.random_rows(len, 1, T::PRECISION, seed)))
}

/// Up to twice so many roundings, each of at most half a unit, add as a random walk. An `f16` sum is rounded only once.
fn sum_bound<T: Item>(terms: usize) -> f64 {
    match T::PRECISION {
        Precision::F16 => f64::from(f16::EPSILON) / 2.0,
        // The oracle's own sum rounds as much.
        Precision::F64 => f64::EPSILON / 2.0 * (terms as f64).sqrt(),
        _ => f64::from(f32::EPSILON) / 2.0 * (terms as f64 / 2.0).sqrt(),
    }
}

fn mixed(rows: &[Complex64], len: usize, weights: &[Complex64]) -> Vec<Complex64> {
    let group = weights.len().isqrt();
    let item = |index: usize| {
        let to = index / len % group;
        (0..group).map(|from| weights[to * group + from] * rows[index + from * len - to * len]).sum()
    };
    (0..rows.len()).map(item).collect()
}

fn projected(rows: &[Complex64], len: usize, matrix: &[Complex64]) -> Vec<Complex64> {
    let dot = |a: &[Complex64], b: &[Complex64]| a.iter().zip(b).map(|(a, b)| a * b).sum();
    rows.chunks(len).flat_map(|row| matrix.chunks(len).map(move |line| dot(row, line))).collect()
}

fn beams_are_mixed_spectra(device: &Device) {
    let input = noise::<Complex<f32>>(48 * 256, 3);
    let weights = noise::<Complex<f32>>(16 * 16, 4);
    let expected = mixed(&Transform::Forward.apply(256, &input), 256, &weights);
    let weights = device.upload(&narrow::<Complex<f32>>(&weights)).unwrap();
    for columns in [false, true] {
        let (view, x) = as_rows_or_columns(device, &narrow::<Complex<f32>>(&input), 256, columns);
        let mut beams = device.upload(&poison::<Complex<f32>>(input.len())).unwrap();
        beamform::launch(device, view.of(&x), &weights, &mut beams).unwrap();
        let error = relative_error(&widen(&beams.download().unwrap()), &expected);
        assert!(error <= error_bound(256, Precision::F32).hypot(sum_bound::<f32>(16)));
    }
}

/// The error also shows that tensor cores do the work.
fn tf32_rounds_only_where_the_card_has_it(device: &Device) {
    let has_tf32 = device.architecture() >= 80 && mix_tf32::INFO.ptx().is_ok();
    let errors = if has_tf32 { 1e-4..f64::from(f16::EPSILON) / 2.0 } else { 0.0..sum_bound::<f32>(64) };
    for error in [case!(mix_tf32).error(device), case!(project_tf32, 48).error(device)] {
        assert!(errors.contains(&error), "{error:.2e}");
    }
}

fn an_infinity_stays_one(device: &Device) {
    let mut input = small_numbers(16 * 64, 5);
    input[3] = f32::INFINITY;
    input[64 + 7] = f32::MAX;
    let weights = device.upload(&[0.5; 64]).unwrap();
    let mut output = device.upload(&poison::<f32>(input.len())).unwrap();
    mix_real::launch(device, &device.upload(&input).unwrap(), &weights, &mut output).unwrap();
    let half_sum =
        |index: usize| (0..8).map(|from| input[index / 512 * 512 + from * 64 + index % 64] / 2.0).sum::<f32>();
    assert_eq!(output.download().unwrap(), Vec::from_iter((0..input.len()).map(half_sum)));
}

fn each_row_may_pass_its_own_matrix(device: &Device) {
    let [input, matrices] = [6, 7].map(|seed| small_numbers(24 * 64, seed));
    let [x, weights] = [&input, &matrices].map(|items| device.upload(items).unwrap());
    let [mut mixes, mut dots] = [24 * 64, 24].map(|len| device.upload(&poison::<f32>(len)).unwrap());
    own_matrices::launch(device, &x, &weights, &mut mixes, &mut dots).unwrap();
    let mix = |index: usize| {
        let row = index / 64;
        let term =
            |from: usize| matrices[row * 64 + row % 8 * 8 + from] * input[(row / 8 * 8 + from) * 64 + index % 64];
        (0..8).map(term).sum::<f32>()
    };
    assert_eq!(mixes.download().unwrap(), Vec::from_iter((0..24 * 64).map(mix)));
    let dot = |row: usize| (row * 64..(row + 1) * 64).map(|index| input[index] * matrices[index]).sum::<f32>();
    assert_eq!(dots.download().unwrap(), Vec::from_iter((0..24).map(dot)));

    matrix_on_the_stack::launch(device, &x, &mut dots).unwrap();
    assert_eq!(dots.download().unwrap(), Vec::from_iter((0..24).map(|row| input[row * 65])));
}

fn only_some_rows_of_a_group_may_project(device: &Device) {
    let input = small_numbers(24 * 64, 8);
    let mut sums = device.upload(&[0.5; 24]).unwrap();
    project_odd_rows::launch(device, &device.upload(&input).unwrap(), &device.upload(&[1.0; 64]).unwrap(), &mut sums)
        .unwrap();
    let sum = |(number, row): (usize, &[f32])| if number % 2 == 1 { row.iter().sum() } else { 0.5 };
    assert_eq!(sums.download().unwrap(), Vec::from_iter(input.chunks(64).enumerate().map(sum)));
}

fn a_matrix_of_the_wrong_size_is_a_panic(device: &Device) {
    let x = device.zeros::<f32>(1200).unwrap();
    let weights = device.zeros::<f32>(25).unwrap();
    mix_in_threads::launch(device, &x, &weights, &mut device.zeros(1200).unwrap()).unwrap();
    assert_error(device.synchronize(), ErrorKind::KernelFault, &["`mix_in_threads` panicked"]);
    project_real::launch(device, &x, &weights, &mut device.zeros(3 * 70).unwrap()).unwrap();
    assert_error(device.synchronize(), ErrorKind::KernelFault, &["`project_real` panicked"]);
}
