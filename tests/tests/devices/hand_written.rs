//! Descriptions on structs, in kernels that are launched with a shape of the user's own.

use fft_kernel::prelude::*;
use fft_kernel::{Device, Error, ErrorKind, LaunchShape};
use fft_oracle::{Complex64, Precision, Transform, error_bound, narrow, poison, relative_error, steady_rows, widen};
use fft_tests::case::guarded;
use fft_tests::kernels::hand_written::*;

use crate::errors::assert_error;
use crate::{On, Suite, add};

pub fn register(suite: &mut Suite) {
    for case in CASES {
        let rows = steady_rows(case.size).next_multiple_of(case.ffts_per_block);
        suite.add(On::Both, &format!("hand_written::in_shared_memory::{}", case.name()), move |device| {
            crate::transforms::random_rows_agree_with_the_oracle(case, rows, device);
        });
    }
    for case in LOADED_CASES {
        // The last block has one row.
        let rows = steady_rows(case.size).next_multiple_of(case.ffts_per_block) + 1;
        suite.add(On::Both, &format!("hand_written::loaded::{:?}::{}", case.transform, case.name()), move |device| {
            crate::transforms::random_rows_agree_with_the_oracle(case, rows, device);
        });
    }
    add! { suite, Both:
        two_descriptions_share_a_kernel_and_a_scratch_area,
        a_description_goes_both_ways,
        each_thread_transforms_its_own_row,
        indices_follow_three_axes,
        shuffles_and_shared_arrays_make_a_sum,
        a_shape_past_the_limits_is_refused,
        a_shape_that_does_not_suit_the_fft_is_a_fault,
    }
    add! { suite, Cpu:
        a_thread_fft_runs_on_the_host,
        a_missing_barrier_between_descriptions_is_reported,
        warps_at_different_barriers_are_reported,
    }
    add!(suite, Gpu: a_block_too_large_for_its_registers_is_explained);
}

const TWO_SIZES: [usize; 2] = [Short::STRIDE, Short::FFTS_PER_BLOCK];

fn run_two_sizes(
    device: &Device,
    shape: LaunchShape,
    part: bool,
    input: &[Complex64],
) -> Result<[Vec<Complex64>; 2], Error> {
    let x = device.upload(&narrow(input))?;
    let [mut long, mut short] = [(); 2].map(|()| device.upload(&poison(input.len())).unwrap());
    // SAFETY: each block has 1024 items.
    unsafe { two_sizes::launch(device, shape, &x, part, &mut long, &mut short) }?;
    Ok([widen(&long.download()?), widen(&short.download()?)])
}

fn two_descriptions_share_a_kernel_and_a_scratch_area(device: &Device) {
    let input = Transform::Forward.random_rows(1024, 16, Precision::F32, 1);
    let shape = LaunchShape::new([16], TWO_SIZES).with_shared_bytes(TWO_SIZES_BYTES);
    let [long, short] = run_two_sizes(device, shape, true, &input).unwrap();
    assert!(relative_error(&long, &Transform::Inverse.apply(1024, &input)) <= error_bound(1024, Precision::F32));
    assert!(relative_error(&short, &Transform::Forward.apply(64, &input)) <= error_bound(64, Precision::F32));
}

fn a_missing_barrier_between_descriptions_is_reported(device: &Device) {
    let shape = LaunchShape::new([1], TWO_SIZES).with_shared_bytes(TWO_SIZES_BYTES);
    let result = run_two_sizes(device, shape, false, &[Complex64::ONE; 1024]);
    assert_error(result, ErrorKind::KernelFault, &["`two_sizes`", "race", "hand_written.rs"]);
}

fn a_shape_that_does_not_suit_the_fft_is_a_fault(device: &Device) {
    let shapes = [
        (
            LaunchShape::new([1], [64]).with_shared_bytes(TWO_SIZES_BYTES),
            "needs a block of 128 threads, and this has 64",
        ),
        (LaunchShape::new([1], [128]).with_shared_bytes(100), "bytes of shared memory, and was given 100"),
    ];
    for (shape, cause) in shapes {
        let parts = ["kernel `two_sizes` panicked", if device.is_gpu() { "CPU device" } else { cause }];
        assert_error(run_two_sizes(device, shape, true, &[Complex64::ONE; 1024]), ErrorKind::KernelFault, &parts);
    }
}

fn a_shape_past_the_limits_is_refused(device: &Device) {
    let shapes = [
        (LaunchShape::new([1], [16, 16]), "has 256 threads, and the kernel's `max_threads` allows 1 to 128"),
        (LaunchShape::new([1], [0]), "has 0 threads"),
        (LaunchShape::new([1], [usize::MAX, 3]), "allows 1 to 128"),
        (LaunchShape::new([1], [1, 1, 128]), "the limit is [1024, 1024, 64]"),
        (LaunchShape::new([1, 65536], [128]), "the limit is [2147483647, 65535, 65535]"),
        (LaunchShape::new([1], [128]).with_shared_bytes(1 << 20), "1048576 bytes of shared memory"),
    ];
    for (shape, cause) in shapes {
        assert_error(run_two_sizes(device, shape, true, &[]), ErrorKind::InvalidInput, &["launch `two_sizes`", cause]);
    }
    assert!(run_two_sizes(device, LaunchShape::new([0], [128]), true, &[]).is_ok());
}

fn a_description_goes_both_ways(device: &Device) {
    let input = Transform::Forward.random_rows(2048, 4 * Both::FFTS_PER_BLOCK, Precision::F32, 2);
    let shape = LaunchShape::new([4], [Both::BLOCK_DIM]).with_shared_bytes(Both::SHARED_BYTES);
    // SAFETY: the buffers have four blocks of rows.
    let output = guarded(device, &input, input.len(), |x, y| unsafe { there_and_back::launch(device, shape, x, y) });
    assert!(relative_error(&output, &input) <= 2.0 * error_bound(2048, Precision::F32), "two transforms' error");
}

fn a_block_too_large_for_its_registers_is_explained(device: &Device) {
    let x = device.zeros(0).unwrap();
    let mut y = device.zeros(0).unwrap();
    // SAFETY: the launch is refused; and if it were not, the kernel would panic at its first load.
    let result = unsafe { there_and_back::launch(device, LaunchShape::new([1], [1024]), &x, &mut y) };
    assert_error(result, ErrorKind::Unsupported, &["1024 threads, and its registers allow", "max_threads = 1024"]);
}

fn each_thread_transforms_its_own_row(device: &Device) {
    let input = Transform::Forward.random_rows(16, 1000, Precision::F32, 3);
    let x = device.upload(narrow::<Complex<f32>>(&input).as_chunks().0).unwrap();
    let mut y = device.upload(poison::<Complex<f32>>(input.len()).as_chunks().0).unwrap();
    // SAFETY: the buffers are as long as each other.
    unsafe { rows_of_threads::launch(device, LaunchShape::new([11], [96]), &x, &mut y) }.unwrap();
    let output = y.download().unwrap();
    assert!(
        relative_error(&widen(output.as_flattened()), &Transform::Forward.apply(16, &input))
            <= error_bound(16, Precision::F32)
    );
    assert!(output == x.download().unwrap().into_iter().map(Thread16::execute).collect::<Vec<_>>());
}

fn a_thread_fft_runs_on_the_host(_: &Device) {
    let input = Transform::R2c.random_rows(32, 500, Precision::F64, 4);
    let spectra: Vec<[Complex<f64>; 17]> =
        narrow::<f64>(&input).as_chunks().0.iter().copied().map(Real32::forward).collect();
    let bound = error_bound(32, Precision::F64);
    assert!(Transform::R2c.error(32, Precision::F64, 32_f64.powf(-0.5), &input, spectra.as_flattened()) <= bound);
    let back: Vec<f64> = spectra.into_iter().flat_map(Real32::inverse).collect();
    assert!(relative_error(&widen(&back), &input) <= 2.0 * bound, "two transforms' error");
}

fn indices_follow_three_axes(device: &Device) {
    let places = |[width, height, depth]: [usize; 3]| {
        (0..depth).flat_map(move |z| (0..height).flat_map(move |y| (0..width).map(move |x| [x, y, z])))
    };
    let grid = [2, 3, 4];
    let block = [5, 3, 7];
    let expected: Vec<_> = places(grid).flat_map(|outer| places(block).map(move |inner| [outer, inner])).collect();
    let mut found = device.upload(&vec![[[usize::MAX; 3]; 2]; expected.len()]).unwrap();
    // SAFETY: the buffer has an item for each thread.
    unsafe { number_threads::launch(device, LaunchShape::new(grid, block), &mut found) }.unwrap();
    assert!(found.download().unwrap() == expected);
}

fn shuffles_and_shared_arrays_make_a_sum(device: &Device) {
    let x = device.upload(&(0..320).map(|n| f64::from(n) + 2_f64.powi(-30)).collect::<Vec<_>>()).unwrap();
    let mut sums = device.upload(&[(f64::NAN, 0); 2]).unwrap();
    // SAFETY: the buffers match the grid.
    unsafe { block_sums::launch(device, LaunchShape::new([2], [160]).with_shared_bytes(200), &x, &mut sums) }.unwrap();
    let fraction = 160.0 * 2_f64.powi(-30);
    assert_eq!(sums.download().unwrap(), [(12_720.0 + fraction, 32), (38_320.0 + fraction, 32)]);
}

fn warps_at_different_barriers_are_reported(device: &Device) {
    // SAFETY: on the CPU device it does not hang, and it touches no memory.
    unsafe { split_barrier::launch(device, LaunchShape::new([1], [64])) }.unwrap();
    let lines = [0, 3].map(|later| format!("hand_written.rs:{}:", SPLIT_BARRIER_LINE + later));
    assert_error(device.synchronize(), ErrorKind::KernelFault, &["diverged", &lines[0], &lines[1]]);
}
