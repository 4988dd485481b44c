//! Rows of one thread, which a warp loads and stores together where it can.

use fft_kernel::prelude::*;

macro_rules! copies {
    ($($name:ident: $item:ty, $size:literal;)*) => {$(
        #[fft_kernel(size = $size, dir = forward)]
        pub fn $name(fft: Fft, x: Input<$item>, y: Output<$item>) {
            fft.store(y, fft.load_raw(x));
        }
    )*};
}

copies! {
    bytes_odd: u8, 7;
    bytes_in_vectors: u8, 24;
    halves: u16, 6;
    words: u32, 44;
    pairs: u64, 47;
}

/// In some warps all rows go one way, and in others they part.
#[fft_kernel(size = 12, dir = forward)]
pub fn own_ways(fft: Fft, data: InOut<u32>) {
    for turn in 1..=3 {
        if !(fft.row() / (16 * turn)).is_multiple_of(2) || fft.row() % 100 == turn {
            fft.store(data, fft.load_raw(data).map(|n, x| 3 * x + (n * turn) as u32));
        }
    }
}
