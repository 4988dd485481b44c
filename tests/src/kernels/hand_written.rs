//! Descriptions on structs, and kernels that use them by hand.

use fft_kernel::options::{Dir, Layout, Precision, RealMode, Ty};
use fft_kernel::prelude::*;

#[fft_kernel(size = 128, dir = forward, ept = 8, ffts_per_block = 2)]
pub struct Fft128;
const _: () = assert!(Fft128::SIZE == 128 && Fft128::EPT == 8 && Fft128::STRIDE == 16);
const _: () = assert!(Fft128::FFTS_PER_BLOCK == 2 && Fft128::SUGGESTED_FFTS_PER_BLOCK == 8 && Fft128::BLOCK_DIM == 32);
const _: () = assert!(Fft128::STORAGE_SIZE == 8 && Fft128::SHARED_BYTES >= 2 * 128 * 8);

/// Its name is one that the expansion uses too.
#[fft_kernel(size = 64, ty = c2r, precision = f64, ept = 8, block_dim = 100, sm = 75)]
#[derive(Clone, Copy, Debug)]
pub struct Table;
const _: () = assert!(matches!((Table::TY, Table::DIR, Table::PRECISION), (Ty::C2r, Dir::Inverse, Precision::F64)));
const _: () = assert!(matches!((Table::LAYOUT, Table::REAL_MODE), (Layout::Natural, RealMode::Folded)));
const _: () = assert!(Table::INPUT_LEN == 33 && Table::OUTPUT_LEN == 64 && Table::STORAGE_SIZE == 5);
const _: () = assert!(Table::BLOCK_DIM == 100 && Table::FFTS_PER_BLOCK == 12);
const _: fn(<Table as Description>::InputItem) -> <Table as Description>::OutputItem = |bin| bin.re;

/// Where a thread's first item lies among the rows of its grid, for any complex description.
fn first_item<D: Description>(thread: Thread) -> usize {
    let row = thread.block_idx()[0] * D::FFTS_PER_BLOCK + thread.index() / D::STRIDE;
    row * D::SIZE + thread.index() % D::STRIDE
}

fn load<D: BlockFft<Real = f32>>(thread: Thread, rows: &[Complex<f32>]) -> D::Registers {
    D::registers(|slot| rows[first_item::<D>(thread) + slot * D::STRIDE])
}

unsafe fn store<D: BlockFft<Real = f32>>(thread: Thread, registers: &D::Registers, rows: *mut Complex<f32>) {
    for slot in 0..D::EPT {
        // SAFETY: the caller has whole blocks of rows.
        unsafe { rows.add(first_item::<D>(thread) + slot * D::STRIDE).write(registers[slot]) };
    }
}

#[fft_kernel(size = 64, dir = forward, ept = 8, ffts_per_block = 16)]
pub struct Short;

#[fft_kernel(size = 1024, dir = inverse, ept = 8, ffts_per_block = 1)]
pub struct Long;

pub const TWO_SIZES_BYTES: usize =
    if Long::SHARED_BYTES > Short::SHARED_BYTES { Long::SHARED_BYTES } else { Short::SHARED_BYTES };

/// Reads each block's 1024 items as one long row and as 16 short ones, with one scratch area.
#[gpu_kernel(max_threads = 128, min_blocks = 2)]
pub unsafe fn two_sizes(
    thread: Thread,
    x: &[Complex<f32>],
    part: bool,
    long: *mut Complex<f32>,
    short: *mut Complex<f32>,
) {
    let scratch = thread.shared_memory();
    // SAFETY: the tests launch whole blocks. They leave the barrier out only on the CPU device, to see it reported.
    unsafe {
        let mut registers = load::<Long>(thread, x);
        Long::execute(thread, &mut registers, scratch);
        store::<Long>(thread, &registers, long);
        if part {
            thread.barrier();
        }
        let mut registers = load::<Short>(thread, x);
        Short::execute(thread, &mut registers, scratch);
        store::<Short>(thread, &registers, short);
    }
}

#[fft_kernel(size = 2048, dir = both, ept = 32, norm = backward)]
pub struct Both;

#[gpu_kernel]
pub unsafe fn there_and_back(thread: Thread, x: &[Complex<f32>], y: *mut Complex<f32>) {
    let mut registers = load::<Both>(thread, x);
    // SAFETY: the tests launch whole blocks.
    unsafe {
        Both::forward(thread, &mut registers, thread.shared_memory());
        Both::inverse(thread, &mut registers, thread.shared_memory());
        store::<Both>(thread, &registers, y);
    }
}

/// Copies a block's rows to shared memory, transforms them there, and copies them out.
unsafe fn through_shared<D: BlockFft>(thread: Thread, x: &[D::InputItem], y: *mut D::OutputItem) {
    let mut memory = thread.shared_memory();
    // So that the rows do not start at address zero.
    memory.take::<u8>(3);
    let rows = memory.take::<u8>(D::SHARED_ROWS_BYTES);
    let [inputs, outputs] = [D::INPUT_LEN, D::OUTPUT_LEN].map(|len| len * D::FFTS_PER_BLOCK);
    // SAFETY: each item has one thread, `execute_shared` has its own barriers, and the caller has whole blocks.
    unsafe {
        for index in (thread.index()..inputs).step_by(D::BLOCK_DIM) {
            rows.cast().write(index, x[thread.block_idx()[0] * inputs + index]);
        }
        D::execute_shared(thread, rows);
        for index in (thread.index()..outputs).step_by(D::BLOCK_DIM) {
            y.add(thread.block_idx()[0] * outputs + index).write(rows.cast().read(index));
        }
    }
}

macro_rules! in_shared_memory {
    ($($module:ident($($options:tt)*))*) => {
        $(pub mod $module {
            use super::*;

            in_shared_memory!(@kernel r2c R2c f32 => Complex<f32>, ty = r2c, $($options)*);
            in_shared_memory!(@kernel c2r C2r Complex<f32> => f32, ty = c2r, $($options)*);
        })*

        #[cfg(not(target_arch = "nvptx64"))]
        pub const CASES: &[crate::case::Case] = &[$($module::R2c::CASE, $module::C2r::CASE),*];

        /// The same transforms between `load` and `store`.
        #[cfg(not(target_arch = "nvptx64"))]
        pub const LOADED_CASES: &[crate::case::Case] = &[$($module::R2c::LOADED, $module::C2r::LOADED),*];
    };
    (@kernel $name:ident $fft:ident $input:ty => $output:ty, $($options:tt)*) => {
        #[fft_kernel($($options)*)]
        pub struct $fft;

        #[gpu_kernel]
        pub unsafe fn $name(thread: Thread, x: &[$input], y: *mut $output, is_loaded: bool) {
            let rows = x.len() / $fft::INPUT_LEN;
            // SAFETY: the caller's duty.
            unsafe {
                if !is_loaded {
                    return through_shared::<$fft>(thread, x, y);
                }
                let mut registers = $fft::load(thread, x.as_ptr(), rows);
                $fft::execute(thread, &mut registers, thread.shared_memory());
                $fft::store(thread, y, rows, registers);
            }
        }

        #[cfg(not(target_arch = "nvptx64"))]
        impl $fft {
            pub const CASE: crate::case::Case = crate::case::Case {
                options: stringify!($($options)*),
                transform: fft_oracle::Transform::$fft,
                precision: fft_oracle::Precision::F32,
                size: Self::SIZE,
                ffts_per_block: Self::FFTS_PER_BLOCK,
                info: &$name::INFO,
                launch: |device, input, len| Self::launch(device, input, len, false),
            };
            pub const LOADED: crate::case::Case =
                crate::case::Case { launch: |device, input, len| Self::launch(device, input, len, true), ..Self::CASE };

            fn launch(device: &fft_kernel::Device, input: &[Complex<f64>], len: usize, is_loaded: bool) -> Vec<Complex<f64>> {
                let blocks = (len / Self::OUTPUT_LEN).div_ceil(Self::FFTS_PER_BLOCK);
                let shape = fft_kernel::LaunchShape::new([blocks], [Self::BLOCK_DIM]);
                let shape = shape.with_shared_bytes(16 + Self::SHARED_ROWS_BYTES);
                // SAFETY: the blocks lie within the buffers, or the kernel counts its rows.
                crate::case::guarded(device, input, len, |x, y| unsafe { $name::launch(device, shape, x, y, is_loaded) })
            }
        }
    };
}

in_shared_memory! {
    natural_folded(size = 256, ept = 8, ffts_per_block = 3)
    natural_normal(size = 256, real_mode = normal, ept = 4, ffts_per_block = 2, block_dim = 160)
    packed_folded(size = 512, layout = packed)
    packed_normal(size = 64, layout = packed, real_mode = normal)
    full_folded(size = 128, layout = full)
    full_normal(size = 128, layout = full, real_mode = normal)
    odd(size = 105, ffts_per_block = 3)
}

#[fft_kernel(size = 16, dir = forward, exec = thread)]
pub struct Thread16;

#[fft_kernel(size = 32, ty = r2c, dir = both, exec = thread, precision = f64, norm = ortho)]
pub struct Real32;

/// A row for each thread; those past the last row return at once.
#[gpu_kernel]
pub unsafe fn rows_of_threads(thread: Thread, x: &[[Complex<f32>; 16]], y: *mut [Complex<f32>; 16]) {
    let row = thread.block_idx()[0] * thread.block_dim()[0] + thread.index();
    if let Some(&signal) = x.get(row) {
        // SAFETY: `y` is as long as `x`.
        unsafe { y.add(row).write(Thread16::execute(signal)) };
    }
}

/// Each thread's indices, at its own place.
#[gpu_kernel]
pub unsafe fn number_threads(thread: Thread, places: *mut [[usize; 3]; 2]) {
    let [x, y, z] = thread.block_idx();
    let [width, height, _] = thread.grid_dim();
    let first = (x + width * (y + height * z)) * thread.block_dim().iter().product::<usize>();
    // SAFETY: the buffer has an item for each thread.
    unsafe { places.add(first + thread.index()).write([thread.block_idx(), thread.thread_idx()]) };
}

/// Sums each block's items: by shuffles in each warp, and then in the first warp alone.
#[gpu_kernel]
pub unsafe fn block_sums(thread: Thread, x: *const f64, sums: *mut (f64, u8)) {
    let warp_sum =
        |value: f64| [16, 8, 4, 2, 1].into_iter().fold(value, |sum, mask| sum + thread.shuffle_xor(sum, mask));
    let index = thread.index();
    let threads = thread.block_dim()[0];
    let mut memory = thread.shared_memory();
    let marks = memory.take::<u8>(threads);
    let partial = memory.take::<f64>(threads / 32);
    // SAFETY: each item has one writer, a barrier follows the writes, and the buffers match the grid.
    unsafe {
        let sum = warp_sum(x.add(thread.block_idx()[0] * threads + index).read());
        marks.write(index, thread.shuffle(index as u8, index + 1));
        if index.is_multiple_of(32) {
            partial.write(index / 32, sum);
        }
        thread.barrier();
        if index >= 32 {
            return;
        }
        let sum = warp_sum(if index < partial.len() { partial.read(index) } else { 0.0 });
        if index == 0 {
            sums.add(thread.block_idx()[0]).write((sum, marks.read(63)));
        }
    }
}

pub const SPLIT_BARRIER_LINE: u32 = line!() + 5;

#[gpu_kernel]
pub fn split_barrier(thread: Thread) {
    if thread.index() < 32 {
        thread.barrier();
    } else {
        thread.warp_barrier();
        thread.barrier();
    }
}
