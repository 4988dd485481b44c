//! Rows of one thread, which a warp loads and stores together where it can.

use fft_kernel::{Description, Device};
use fft_tests::kernels::short_rows::*;

use crate::{Suite, add};

const ROWS: usize = 333;

pub fn register(suite: &mut Suite) {
    add! { suite, Both: items_of_every_size_keep_their_places, rows_may_go_their_own_ways }
}

fn items_of_every_size_keep_their_places(device: &Device) {
    macro_rules! check {
        ($($kernel:ident: $item:ty),*) => {$({
            assert_eq!($kernel::Kernel::STRIDE, 1);
            let len = ROWS * $kernel::Kernel::SIZE;
            let mut random = fastrand::Rng::with_seed(1);
            let input = Vec::from_iter((0..len + 1).map(|_| random.u64(..) as $item));
            let mut output = device.upload(&vec![<$item>::MAX; len + 4]).unwrap();
            // Both start at an odd item.
            let x = device.upload(&input).unwrap();
            $kernel::launch(device, x.slice(1..).unwrap(), output.slice_mut(3..len + 3).unwrap()).unwrap();
            assert_eq!(output.download().unwrap(), [&[<$item>::MAX; 3], &input[1..], &[<$item>::MAX]].concat());
        })*};
    }
    check!(bytes_odd: u8, bytes_in_vectors: u8, halves: u16, words: u32, pairs: u64);
}

fn rows_may_go_their_own_ways(device: &Device) {
    let mut data = device.upload(&Vec::from_iter(0..12 * ROWS as u32)).unwrap();
    own_ways::launch(device, &mut data).unwrap();
    let item = |index: usize| {
        let row = index / 12;
        let turns = (1..=3).filter(|&turn| row / (16 * turn) % 2 == 1 || row % 100 == turn);
        turns.fold(index, |x, turn| 3 * x + index % 12 * turn) as u32
    };
    assert_eq!(data.download().unwrap(), Vec::from_iter((0..12 * ROWS).map(item)));
}
