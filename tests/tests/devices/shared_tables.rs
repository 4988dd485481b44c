//! Rows that share a row of a large table run together, and each still gets its own number.

use fft_kernel::{Buffer, Device, Error, View};
use fft_oracle::poison;
use fft_tests::kernels::shared_tables::*;

use crate::{Suite, add, small_numbers};

pub fn register(suite: &mut Suite) {
    add!(suite, Both: a_slice_is_shared_by_several_sets_of_rows, a_repeated_input_is_shared_by_huge_clusters);
}

type Reals = Buffer<f32>;

fn check(
    device: &Device,
    table_len: usize,
    uses: usize,
    launch: impl Fn(&Reals, &Reals, &mut Reals) -> Result<(), Error>,
) {
    let table = small_numbers(table_len, 1);
    let rows = small_numbers(uses * table_len, 2);
    let [x, on_device, mut y] = [&rows, &table, &poison(rows.len())].map(|items| device.upload(items).unwrap());
    launch(&x, &on_device, &mut y).unwrap();
    assert!(y.download().unwrap().into_iter().eq(rows.iter().zip(table.iter().cycle()).map(|(x, entry)| x + entry)));
}

/// A megabyte is large for the cache of sm_75. Nine uses are three sets of three, and eleven leave the rows in their order.
fn a_slice_is_shared_by_several_sets_of_rows(device: &Device) {
    let device = &device.acting_as(75).unwrap();
    for uses in [9, 11] {
        check(device, 320 << 10, uses, |x, table, y| from_slice::launch(device, x, table, y));
    }
}

fn a_repeated_input_is_shared_by_huge_clusters(device: &Device) {
    check(device, 3 << 20, 2, |x, table, y| from_input::launch(device, x, View::rows(4096).repeated().of(table), y));
}
