//! Bodies whose rows go different ways.

use fft_kernel::prelude::*;

/// The steps of a row's program.
pub const PROGRAM_LEN: usize = 8;

pub mod step {
    pub const RETURN: u8 = 0;
    pub const BREAK: u8 = 1;
    pub const FILTER: u8 = 2;
    pub const CENTRE: u8 = 3;
    pub const INTEGRATE: u8 = 4;
    /// Filters for as long as the row is loud.
    pub const FADE: u8 = 5;
    pub const STORE: u8 = 6;
    /// Skips the next step if an item is positive.
    pub const SKIP: u8 = 7;
    pub const COUNT: u8 = 8;
}

pub const LOUD: f32 = 0.2;

/// The same for a bin and its mirror image, so that a real row stays real.
pub fn gain(bin: usize, size: usize) -> f32 {
    0.75 - bin.min(size - bin) as f32 / size as f32
}

#[cfg(not(target_arch = "nvptx64"))]
pub struct Interpreter {
    pub name: &'static str,
    pub size: usize,
    pub info: &'static fft_kernel::KernelInfo,
    pub launch: Launch,
}

#[cfg(not(target_arch = "nvptx64"))]
type Launch = fn(
    &fft_kernel::Device,
    fft_kernel::Viewed<&fft_kernel::Buffer<f32>>,
    &fft_kernel::Buffer<[u8; PROGRAM_LEN]>,
    &mut fft_kernel::Buffer<f32>,
) -> Result<(), fft_kernel::Error>;

macro_rules! interpreters {
    ($($name:ident($sample:ty; $($options:tt)*);)*) => {
        $(
            /// Runs each row's own program. `STORE` writes the first of its two rows, and the program's end the second.
            #[fft_kernel(dir = both, norm = backward, $($options)*)]
            pub fn $name(fft: Fft, x: Input<f32>, programs: &[[u8; PROGRAM_LEN]], y: Outputs<f32, 2>) {
                let mut row = fft.load(x);
                let mut steps = programs[fft.row()].iter();
                while let Some(&next) = steps.next() {
                    match next {
                        step::RETURN => return,
                        step::BREAK => break,
                        step::FILTER | step::FADE => loop {
                            let bins = fft.forward(row.map(|_, x| <$sample>::from(x)));
                            row = fft.inverse(bins.map(|k, z| z * gain(k, Fft::SIZE))).map(|_, x| Complex::<f32>::from(x).re);
                            if next == step::FILTER || row.max() <= LOUD {
                                break;
                            }
                        },
                        step::CENTRE => row -= row.sum() / Fft::SIZE as f32,
                        step::INTEGRATE => row += row.scan(|a, b| a + b) / Fft::SIZE as f32,
                        step::STORE => fft.store_row(y, 0, row),
                        _ if row.get(fft.row() % Fft::SIZE) > 0.0 => _ = steps.next(),
                        _ => {}
                    }
                }
                fft.store_row(y, 1, row);
            }
        )*

        #[cfg(not(target_arch = "nvptx64"))]
        pub static INTERPRETERS: &[Interpreter] = &[$(Interpreter {
            name: stringify!($name),
            size: $name::Kernel::SIZE,
            info: &$name::INFO,
            launch: |device, x, programs, y| $name::launch(device, x, programs, y),
        }),*];
    };
}

// Each is named for the threads of a row.
interpreters! {
    one(Complex<f32>; size = 8, exec = thread);
    four(f32; size = 32, ty = r2c, ept = 8);
    nine(Complex<f32>; size = 45, ept = 5);
    nine_in_seven_rows(Complex<f32>; size = 45, ept = 5, ffts_per_block = 7);
    twelve(Complex<f32>; size = 48, ept = 4);
    sixteen_and_spare_ones(Complex<f32>; size = 64, ept = 4, ffts_per_block = 3, block_dim = 64);
    twenty(Complex<f32>; size = 100, ept = 5);
    thirty_two(Complex<f32>; size = 128, ept = 4);
    thirty_two_in_three_rows(Complex<f32>; size = 128, ept = 4, ffts_per_block = 3);
    thirty_six(Complex<f32>; size = 180, ept = 5);
    sixty_four(f32; size = 512, ty = r2c, ept = 8);
    of_bluestein(Complex<f32>; size = 83);
    in_parts(Complex<f32>; size = 8192);
    in_cluster(Complex<f32>; size = 2048, exec = cluster);
}

/// Only the rows whose first item is positive are transformed. The others add nothing.
#[fft_kernel(size = 100, dir = forward, ept = 5)]
pub fn sum_some(fft: Fft, x: Input<Complex<f32>>, total: Sum<Complex<f32>>) {
    let row = fft.load(x);
    if row.get(0).re > 0.0 {
        fft.store(total, fft.forward(row));
    }
}

/// Every third frame is left out.
#[fft_kernel(size = 48, dir = inverse, ept = 4)]
pub fn overlap_some(fft: Fft, bins: Input<Complex<f32>>, frames: OverlapAdd<Complex<f32>>) {
    if !fft.row().is_multiple_of(3) {
        fft.store(frames, fft.inverse(fft.load(bins)));
    }
}

/// Halves the even rows once more than the odd ones, and then all until the block agrees that they are quiet.
#[fft_kernel(size = 64, dir = both, norm = backward, ffts_per_block = 4)]
pub fn vote_after_rejoining(fft: Fft, rows: InOut<Complex<f32>>) {
    let mut row = fft.load(rows);
    if fft.row().is_multiple_of(2) {
        row = fft.inverse(fft.forward(row) * 0.5);
    }
    while fft.any(row.get(0).re > 1.0) {
        row *= 0.5;
    }
    fft.store(rows, row);
}

macro_rules! losing_a_thread {
    ($($name:ident($($options:tt)*);)*) => {$(
        /// The thread that has item 5 panics if `scales` is empty. With its share of the sum lost, the loop might not end.
        #[fft_kernel(dir = both, norm = backward, $($options)*)]
        pub fn $name(fft: Fft, rows: InOut<Complex<f32>>, scales: &[f32]) {
            let mut row = fft.load(rows);
            while row.map(|_, z| z.re).sum() != 0.0 {
                row = fft.inverse(fft.forward(row)).map(|n, z| z * if n == 5 { scales[0] } else { 0.0 });
            }
            fft.store(rows, row);
        }
    )*};
}

losing_a_thread! {
    lose_in_a_warp(size = 64, ept = 8);
    lose_in_a_block(size = 256, ept = 4);
}

/// Would divide by zero on a row of zeros.
#[fft_kernel(size = 64, dir = forward)]
pub fn divide_by_first(fft: Fft, rows: InOut<u32>) {
    let row = fft.load_raw(rows);
    fft.store(rows, row / row.get(0));
}

/// The same in a kernel whose threads run several rows in turn, with threads that `block_dim` adds.
#[fft_kernel(size = 64, dir = forward, ept = 4, ffts_per_block = 3, block_dim = 64)]
pub fn divide_and_sum(fft: Fft, rows: InOut<u32>, total: Sum<u32>, counts: Histogram) {
    let row = fft.load_raw(rows);
    let quotients = row / row.min();
    fft.store(rows, quotients);
    fft.store(total, quotients);
    fft.count_one(counts, 0_usize);
}
