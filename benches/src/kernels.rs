//! The kernels that are timed, written as a user would write them.

/// A module for each set of options, and on the host a list of them. All take the same parameters, used or not.
macro_rules! family {
    ($family:ident($input:ty => $output:ty) $common:tt $body:tt $($name:ident $options:tt)*) => {
        pub mod $family {
            use fft_kernel::prelude::*;

            $(family!(@kernel $name($input => $output) $common $options $body);)*

            #[cfg(not(target_arch = "nvptx64"))]
            pub const ALL: &[crate::ours::Kernel<$input, $output>] = &[$(crate::ours::Kernel {
                size: $name::Kernel::SIZE,
                ept: $name::Kernel::EPT,
                launch: |device, x, filter, repeats, y| $name::launch(device, x, filter, repeats, y),
            }),*];
        }
    };
    (@kernel $name:ident($input:ty => $output:ty) ($($common:tt)*) ($($options:tt)*)
        (|$fft:ident, $row:ident, $filter:pat_param, $repeats:pat_param| $body:expr)) => {
        #[fft_kernel($($common)*, $($options)*)]
        pub fn $name($fft: Fft, x: Input<$input>, $filter: &[Complex<f32>], $repeats: u32, y: Output<$output>) {
            let $row = $fft.load(x);
            $fft.store(y, $body);
        }
    };
}

macro_rules! to_4096 {
    ($($family:tt)*) => {
        family! { $($family)*
            n64(size = 64) n128(size = 128) n256(size = 256) n512(size = 512) n1024(size = 1024) n2048(size = 2048)
            n4096(size = 4096)
        }
    };
}

macro_rules! to_16384 {
    ($($family:tt)*) => {
        to_4096! { $($family)* n8192(size = 8192) n16384(size = 16384) }
    };
}

to_16384!(c2c(Complex<f32> => Complex<f32>) (dir = forward) (|fft, x, _, _| fft.forward(x)));
to_16384!(r2c(f32 => Complex<f32>) (ty = r2c) (|fft, x, _, _| fft.forward(x)));
to_16384!(c2r(Complex<f32> => f32) (ty = c2r) (|fft, x, _, _| fft.inverse(x)));
to_4096!(c2c_f64(Complex<f64> => Complex<f64>) (dir = forward, precision = f64) (|fft, x, _, _| fft.forward(x)));
to_4096!(r2c_f64(f64 => Complex<f64>) (ty = r2c, precision = f64) (|fft, x, _, _| fft.forward(x)));
to_4096!(c2r_f64(Complex<f64> => f64) (ty = c2r, precision = f64) (|fft, x, _, _| fft.inverse(x)));

to_16384! {
    convolve(Complex<f32> => Complex<f32>) (dir = both)
    (|fft, x, filter, _| fft.inverse(fft.forward(x).map(|k, z| z * filter[k])))
}

family! {
    repeat(Complex<f32> => Complex<f32>) (dir = forward)
    (|fft, x, _, repeats| (0..repeats).fold(x, |x, _| fft.forward(x)))
    n64_e8(size = 64, ept = 8) n64_e16(size = 64, ept = 16)
    n128_e8(size = 128, ept = 8) n128_e16(size = 128, ept = 16)
    n256_e16(size = 256, ept = 16) n256_e32(size = 256, ept = 32)
    n512_e16(size = 512, ept = 16) n512_e32(size = 512, ept = 32)
    n1024_e16(size = 1024, ept = 16) n1024_e32(size = 1024, ept = 32)
    n2048_e16(size = 2048, ept = 16) n2048_e32(size = 2048, ept = 32)
    n4096_e16(size = 4096, ept = 16) n4096_e32(size = 4096, ept = 32)
    n8192_e16(size = 8192, ept = 16) n8192_e32(size = 8192, ept = 32)
    n16384_e16(size = 16384, ept = 16) n16384_e32(size = 16384, ept = 32)
}

family! {
    round_trip(f32 => f32) (size = 512, ty = r2c, dir = both)
    (|fft, x, _, repeats| (0..repeats).fold(x, |x, _| fft.inverse(fft.forward(x))))
    e8(ept = 8) e16(ept = 16) e32(ept = 32)
}

family! {
    in_thread(Complex<f32> => Complex<f32>) (dir = forward, exec = thread)
    (|fft, x, _, repeats| (0..repeats).fold(x, |x, _| fft.forward(x)))
    n16(size = 16) n32(size = 32)
}

/// The loop of `repeat` by hand, with the launch bounds that the planner gives the function form.
macro_rules! by_hand {
    ($($name:ident($($options:tt)*) $bounds:tt)*) => {
        pub mod by_hand {
            $(pub mod $name {
                use fft_kernel::prelude::*;

                #[fft_kernel(dir = forward, $($options)*)]
                pub struct Described;

                /// # Safety
                /// The buffers have the rows of all blocks.
                #[gpu_kernel $bounds]
                pub unsafe fn repeat(thread: Thread, x: *const Complex<f32>, repeats: u32, y: *mut Complex<f32>) {
                    let row = thread.block_idx()[0] * Described::FFTS_PER_BLOCK + thread.index() / Described::STRIDE;
                    let first = row * Described::SIZE + thread.index() % Described::STRIDE;
                    // SAFETY: the caller's duty.
                    unsafe {
                        let mut registers = Described::registers(|slot| *x.add(first + slot * Described::STRIDE));
                        for _ in 0..repeats {
                            Described::execute(thread, &mut registers, thread.shared_memory());
                        }
                        for slot in 0..Described::EPT {
                            *y.add(first + slot * Described::STRIDE) = registers[slot];
                        }
                    }
                }
            })*

            #[cfg(not(target_arch = "nvptx64"))]
            pub const ALL: &[crate::ours::Kernel<fft_kernel::Complex<f32>, fft_kernel::Complex<f32>>] = &[$({
                use fft_kernel::{Description, LaunchShape};
                use $name::Described;
                crate::ours::Kernel {
                    size: Described::SIZE,
                    ept: Described::EPT,
                    launch: |device, x, _, repeats, y| {
                        let blocks = x.len().min(y.len()) / Described::SIZE / Described::FFTS_PER_BLOCK;
                        let shape = LaunchShape::new([blocks], [Described::BLOCK_DIM]);
                        // SAFETY: the blocks lie within the buffers.
                        unsafe { $name::repeat::launch(device, shape.with_shared_bytes(Described::SHARED_BYTES), x, repeats, y) }
                    },
                }
            }),*];
        }
    };
}

by_hand! {
    n64(size = 64, ept = 8) (max_threads = 128)
    n256(size = 256, ept = 16) (max_threads = 128)
    n1024(size = 1024, ept = 32) (max_threads = 128, min_blocks = 4)
    n4096(size = 4096, ept = 16) (max_threads = 256, min_blocks = 3)
    n16384(size = 16384, ept = 32) (max_threads = 512)
}

// 400, 1000, 5000, a seeded sample of the smooth sizes from 100 to 8192, and three that take Bluestein's algorithm.
family! {
    any_size(Complex<f32> => Complex<f32>) (dir = forward) (|fft, x, _, _| fft.forward(x))
    n156(size = 156) n175(size = 175) n300(size = 300) n336(size = 336) n400(size = 400) n429(size = 429)
    n448(size = 448) n520(size = 520) n539(size = 539) n847(size = 847) n924(size = 924) n990(size = 990)
    n1000(size = 1000) n1040(size = 1040) n1176(size = 1176) n1352(size = 1352) n1430(size = 1430) n1573(size = 1573)
    n1694(size = 1694) n1701(size = 1701) n1820(size = 1820) n1859(size = 1859) n1960(size = 1960) n2025(size = 2025)
    n2187(size = 2187) n2376(size = 2376) n2464(size = 2464) n2835(size = 2835) n3168(size = 3168) n3388(size = 3388)
    n3640(size = 3640) n3780(size = 3780) n3888(size = 3888) n5000(size = 5000) n5292(size = 5292) n5408(size = 5408)
    n6075(size = 6075) n6370(size = 6370) n6776(size = 6776) n7098(size = 7098) n1009(size = 1009) n2192(size = 2192)
    n4093(size = 4093)
}

family!(any_size_r2c(f32 => Complex<f32>) (ty = r2c) (|fft, x, _, _| fft.forward(x)) n400(size = 400));
