//! Random numbers that depend only on a seed, a row, an item and a draw.

use crate::Complex;
use crate::math::normal;
use crate::sealed::Sealed;
use crate::target::wide_product;

/// A row's random numbers, from the counter-based generator Philox4x32-10.
///
/// It has no state, so a closure can capture it. Each number depends on the seed, the row, the `item` and the `draw`, and
/// not on `ept`, the device or the launch. The same arguments give the same number, so count `draw` up for a new one.
/// The three methods are independent of each other. It works on the host too.
#[derive(Clone, Copy, Debug)]
pub struct Random {
    seed: u64,
    row: u64,
}

impl Random {
    /// The numbers of one row, such as `fft.row()`.
    #[inline(always)]
    pub const fn new(seed: u64, row: usize) -> Self {
        Self { seed, row: row as u64 }
    }

    /// Philox's four words for the key `seed` and the counter (item, draw, row), low words first.
    #[inline(always)]
    pub fn bits(self, item: usize, draw: usize) -> [u32; 4] {
        self.words(0, item, draw)
    }

    /// A number from 0 up to but not including 1. A complex one has two.
    #[inline(always)]
    pub fn uniform<T: Drawn>(self, item: usize, draw: usize) -> T {
        T::uniform(self.words_of_number(UNIFORM_STREAM, item, draw))
    }

    /// A normal number of mean 0 and variance 1. A complex one has two that are independent, each of variance 1.
    #[inline(always)]
    pub fn normal<T: Drawn>(self, item: usize, draw: usize) -> T {
        T::normal(self.words_of_number(NORMAL_STREAM, item, draw))
    }

    /// An `f32` needs only the first two words, so two items share each result of Philox.
    #[inline(always)]
    fn words_of_number(self, stream: u64, item: usize, draw: usize) -> [u32; 4] {
        let half = |stream| {
            let [a, b, c, d] = self.words(stream, item & !SHARING_DISTANCE, draw);
            if item & SHARING_DISTANCE == 0 { [a, b] } else { [c, d] }
        };
        let ([a, b], [c, d]) = (half(stream), half(stream.swap_bytes()));
        [a, b, c, d]
    }

    /// The counter has room for 32 bits of the item and of the draw. Their upper bits move the key, far from near seeds.
    #[inline(always)]
    fn words(self, stream: u64, item: usize, draw: usize) -> [u32; 4] {
        let upper_bits = (item as u64 >> 32) << 32 | draw as u64 >> 32;
        let key = self.seed ^ stream ^ upper_bits.wrapping_mul(0x9E37_79B9_7F4A_7C15);
        philox([item as u32, draw as u32, self.row as u32, (self.row >> 32) as u32], [key as u32, (key >> 32) as u32])
    }
}

/// At most powers of two from 512 up, one thread has both of two items that are this far apart.
const SHARING_DISTANCE: usize = 256;

// The fractions of √2 and √3: any constants would do that lie far from the seeds that people choose.
const UNIFORM_STREAM: u64 = 0x6A09_E667_F3BC_C908;
const NORMAL_STREAM: u64 = 0xBB67_AE85_84CA_A73B;

/// Philox4x32-10, from Salmon, Moraes, Dror and Shaw, "Parallel random numbers: as easy as 1, 2, 3" (2011).
#[inline(always)]
fn philox(mut counter: [u32; 4], mut key: [u32; 2]) -> [u32; 4] {
    for _ in 0..10 {
        let [first_low, first_high] = wide_product(counter[0], 0xD251_1F53);
        let [third_low, third_high] = wide_product(counter[2], 0xCD9E_8D57);
        counter = [third_high ^ counter[1] ^ key[0], third_low, first_high ^ counter[3] ^ key[1], first_low];
        key = [key[0].wrapping_add(0x9E37_79B9), key[1].wrapping_add(0xBB67_AE85)];
    }
    counter
}

/// What [`Random`] draws.
#[diagnostic::on_unimplemented(
    message = "`Random` does not draw a `{Self}`",
    note = "`uniform` and `normal` give `f32`, `f64` or a `Complex` of them; for integers, use `bits`"
)]
pub trait Drawn: Sealed {
    #[doc(hidden)]
    fn uniform(words: [u32; 4]) -> Self;

    #[doc(hidden)]
    fn normal(words: [u32; 4]) -> Self;
}

macro_rules! drawn {
    ($($real:ident from $bits:ident by $halves:ident and $pair:ident),*) => {$(
        #[diagnostic::do_not_recommend]
        impl Drawn for Complex<$real> {
            #[inline(always)]
            fn uniform(words: [u32; 4]) -> Self {
                let fraction = |bits: $bits| (bits >> ($bits::BITS - $real::MANTISSA_DIGITS)) as $real * ($real::EPSILON / 2.0);
                let [re, im] = $halves(words);
                Self::new(fraction(re), fraction(im))
            }

            #[inline(always)]
            fn normal(words: [u32; 4]) -> Self {
                let [radius, angle] = $halves(words);
                normal::$pair(radius, angle)
            }
        }

        #[diagnostic::do_not_recommend]
        impl Drawn for $real {
            #[inline(always)]
            fn uniform(words: [u32; 4]) -> Self {
                Complex::<Self>::uniform(words).re
            }

            #[inline(always)]
            fn normal(words: [u32; 4]) -> Self {
                Complex::<Self>::normal(words).re
            }
        }
    )*};
}
drawn!(f32 from u32 by first_words and pair_f32, f64 from u64 by joined_words and pair_f64);

#[inline(always)]
fn first_words([first, second, ..]: [u32; 4]) -> [u32; 2] {
    [first, second]
}

/// Their upper halves are the words that an `f32` takes, so both precisions draw nearly the same number.
#[inline(always)]
fn joined_words([a, b, c, d]: [u32; 4]) -> [u64; 2] {
    [u64::from(a) << 32 | u64::from(c), u64::from(b) << 32 | u64::from(d)]
}
