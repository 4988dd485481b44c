//! Rows that meet in a group.

use fft_kernel::{Complex, Device, ErrorKind};
use fft_oracle::{Precision, error_bound, poison, relative_error};
use fft_tests::case::guarded;
use fft_tests::kernels::groups::*;

use crate::errors::assert_error;
use crate::products::noise;
use crate::{Suite, add, small_numbers};

pub fn register(suite: &mut Suite) {
    add! { suite, Both:
        across_reads_the_same_item_of_each_member,
        a_sum_keeps_its_groups_whole,
        rows_that_went_their_own_ways_meet_again,
        a_launch_needs_whole_groups,
    }
}

fn across_reads_the_same_item_of_each_member(device: &Device) {
    let input = small_numbers(42 * 90, 5);
    let mut output = device.upload(&vec![[f32::NAN; 4]; input.len()]).unwrap();
    neighbours::launch(device, &device.upload(&input).unwrap(), &mut output).unwrap();
    let item = |index: usize| {
        let member = |member: usize| input[index / 540 * 540 + member % 6 * 90 + index % 90];
        [member(index / 90 + 1), (index % 90) as f32, 0.0, -member(0)]
    };
    assert_eq!(output.download().unwrap(), Vec::from_iter((0..input.len()).map(item)));
}

fn a_sum_keeps_its_groups_whole(device: &Device) {
    for rows in [4, 36, 4 * 61] {
        let input = small_numbers(3 * rows * 40, 6);
        let mut sums = device.upload(&poison::<f32>(3 * 40)).unwrap();
        correlate::launch(device, &device.upload(&input).unwrap(), &mut sums).unwrap();
        let product = |row: usize, n: usize| input[row * 40 + n] * input[(row - row % 4) * 40 + n];
        let total = |index: usize| (0..rows).map(|row| product(index / 40 * rows + row, index % 40)).sum::<f32>();
        assert_eq!(sums.download().unwrap(), Vec::from_iter((0..3 * 40).map(total)));
    }
}

fn rows_that_went_their_own_ways_meet_again(device: &Device) {
    let input = noise::<Complex<f32>>(100 * 16, 7);
    let output = guarded(device, &input, input.len(), |x, y| meet_again::launch(device, x, y));
    let item = |index: usize| input[index / 64 * 64 + index % 16] + 2.0 * input[index / 64 * 64 + 16 + index % 16];
    let expected = Vec::from_iter((0..input.len()).map(item));
    assert!(relative_error(&output, &expected) <= 2.0 * error_bound(16, Precision::F32), "two transforms' error");
}

fn a_launch_needs_whole_groups(device: &Device) {
    let mut sums = device.zeros::<f32>(2 * 40).unwrap();
    for (rows, cause) in [(10, "it has 10 rows, and needs whole groups of 4"), (12, "each sum of `sums` has 6 rows")] {
        let refused = correlate::launch(device, &device.zeros(rows * 40).unwrap(), &mut sums);
        assert_error(refused, ErrorKind::InvalidInput, &[cause]);
    }
    assert_eq!([15, 16].map(|rows| beamform::INFO.launch_shape(rows).is_some()), [false, true]);
}
