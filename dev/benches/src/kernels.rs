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
        (|$fft:ident, $row:ident, $filter:pat_param, $repeats:pat_param $(, $y:ident)?| $body:expr)) => {
        #[fft_kernel($($common)*, $($options)*)]
        pub fn $name($fft: Fft, x: Input<$input>, $filter: &[Complex<f32>], $repeats: u32, y: Output<$output>) {
            let $row = $fft.load(x);
            $(let $y = y;)?
            let result = $body;
            $(let y = $y;)?
            $fft.store(y, result);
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
    (|fft, x, filter, _| {
        let filter = &filter[..Fft::SIZE];
        fft.inverse(fft.forward(x).map(|k, z| z * filter[k]))
    })
    n32768(size = 32768)
}

to_16384! {
    convolve_checking_each(Complex<f32> => Complex<f32>) (dir = both)
    (|fft, x, filter, _| fft.inverse(fft.forward(x).map(|k, z| z * filter[k])))
    n32768(size = 32768)
}

family! {
    power(f32 => f32) (ty = r2c)
    (|fft, x, _, _| {
        static HANN: [f32; 1024] = Window::Hann.periodic();
        fft.forward(x.map(|n, x| x * HANN[n])).map(|_, z| z.norm_sqr())
    })
    n1024(size = 1024)
}

family! {
    scan(f32 => f32) (ty = r2c, dir = both) (|fft, x, _, _| x.scan(|a, b| a + b))
    n256(size = 256) n1000(size = 1000) n1024(size = 1024) n4096(size = 4096) n16384(size = 16384)
}

family! {
    scan_complex(Complex<f32> => Complex<f32>) (dir = forward) (|fft, x, _, _| x.scan(|a, b| a + b))
    n256(size = 256) n1000(size = 1000) n1024(size = 1024) n4096(size = 4096) n16384(size = 16384)
}

family! {
    ten_transforms(Complex<f32> => Complex<f32>) (dir = forward)
    (|fft, x, _, repeats| (0..repeats).fold(x, |x, _| fft.forward(x)))
    n256(size = 256) n1000(size = 1000) n1024(size = 1024) n2048(size = 2048) n4096(size = 4096)
}

/// A flag in the number of repeats.
pub const ODD_ROWS_RETURN: u32 = 1 << 31;

family! {
    returning(Complex<f32> => Complex<f32>) (dir = forward)
    (|fft, x, _, repeats, y| {
        use super::ODD_ROWS_RETURN;
        if repeats & ODD_ROWS_RETURN != 0 && fft.row() % 2 == 1 {
            return fft.store(y, x);
        }
        (0..repeats & !ODD_ROWS_RETURN).fold(x, |x, _| fft.forward(x))
    })
    n256(size = 256) n1000(size = 1000) n1024(size = 1024) n2048(size = 2048) n4096(size = 4096)
}

to_16384! {
    repeat(Complex<f32> => Complex<f32>) (dir = forward)
    (|fft, x, _, repeats| (0..repeats).fold(x, |x, _| fft.forward(x)))
}

// With the `ept`s of `by_hand`.
family! {
    repeat_stated(Complex<f32> => Complex<f32>) (dir = forward)
    (|fft, x, _, repeats| (0..repeats).fold(x, |x, _| fft.forward(x)))
    n64(size = 64, ept = 8) n256(size = 256, ept = 16) n1024(size = 1024, ept = 32) n4096(size = 4096, ept = 16)
    n16384(size = 16384, ept = 32)
}

to_4096! {
    repeat_f64(Complex<f64> => Complex<f64>) (dir = forward, precision = f64)
    (|fft, x, _, repeats| (0..repeats).fold(x, |x, _| fft.forward(x)))
}

// Sizes that cuFFTDx does directly. At others, such as 1536 and 6144, it is many times slower.
family! {
    repeat_smooth(Complex<f32> => Complex<f32>) (dir = forward)
    (|fft, x, _, repeats| (0..repeats).fold(x, |x, _| fft.forward(x)))
    n100(size = 100) n243(size = 243) n400(size = 400) n625(size = 625) n1000(size = 1000) n1331(size = 1331)
    n1728(size = 1728) n2401(size = 2401) n6561(size = 6561) n7776(size = 7776)
}

to_16384! {
    round_trip(f32 => f32) (ty = r2c, dir = both)
    (|fft, x, _, repeats| (0..repeats).fold(x, |x, _| fft.inverse(fft.forward(x))))
}

macro_rules! split_steps {
    ($family:ident $($kernels:tt)*) => {
        family! {
            $family(Complex<f32> => Complex<f32>) (dir = both, norm = backward)
            (|fft, x, dispersion, repeats| {
                let dispersion = &dispersion[..Fft::SIZE];
                (0..repeats).fold(x, |x, _| {
                    let x = x.map(|_, z| z * math::complex::cis(super::KERR * z.norm_sqr()));
                    fft.inverse(fft.forward(x).map(|k, z| z * dispersion[k]))
                })
            })
            $($kernels)*
        }
    };
}

/// The phase that a split step gives a point of unit power.
pub const KERR: f32 = 0.01;

split_steps! {
    split_steps
    n256(size = 256) n512(size = 512) n1024(size = 1024) n2048(size = 2048) n4096(size = 4096) n8192(size = 8192)
}

// The others of 8, 16 and 32.
split_steps! {
    split_steps_stated
    n256_e8(size = 256, ept = 8) n256_e32(size = 256, ept = 32) n512_e8(size = 512, ept = 8) n512_e32(size = 512, ept = 32)
    n1024_e8(size = 1024, ept = 8) n1024_e32(size = 1024, ept = 32) n2048_e8(size = 2048, ept = 8)
    n2048_e32(size = 2048, ept = 32) n4096_e8(size = 4096, ept = 8) n4096_e32(size = 4096, ept = 32)
    n8192_e8(size = 8192, ept = 8) n8192_e16(size = 8192, ept = 16)
}

family! {
    round_trip_at_8(f32 => f32) (ty = r2c, dir = both, ept = 8)
    (|fft, x, _, repeats| (0..repeats).fold(x, |x, _| fft.inverse(fft.forward(x))))
    n512(size = 512)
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

// 400, 1000, 5000, and a seeded sample of the sizes from 100 to 8192 that have no prime factor over 13.
family! {
    smooth(Complex<f32> => Complex<f32>) (dir = forward) (|fft, x, _, _| fft.forward(x))
    n100(size = 100) n108(size = 108) n132(size = 132) n390(size = 390) n400(size = 400) n441(size = 441)
    n448(size = 448) n972(size = 972) n975(size = 975) n1000(size = 1000) n1040(size = 1040) n1089(size = 1089)
    n1176(size = 1176) n1200(size = 1200) n1250(size = 1250) n1638(size = 1638) n1760(size = 1760) n1800(size = 1800)
    n2002(size = 2002) n2160(size = 2160) n2268(size = 2268) n2430(size = 2430) n2970(size = 2970) n3025(size = 3025)
    n3750(size = 3750) n3773(size = 3773) n4000(size = 4000) n4235(size = 4235) n4563(size = 4563) n4851(size = 4851)
    n4875(size = 4875) n4914(size = 4914) n5000(size = 5000) n5408(size = 5408) n5760(size = 5760) n6272(size = 6272)
    n7000(size = 7000) n7865(size = 7865) n8085(size = 8085) n8190(size = 8190)
}

// 1009, 2192, 4093, and a seeded sample of the other sizes to 8192.
family! {
    rough(Complex<f32> => Complex<f32>) (dir = forward) (|fft, x, _, _| fft.forward(x))
    n627(size = 627) n788(size = 788) n1009(size = 1009) n1223(size = 1223) n1349(size = 1349) n2192(size = 2192)
    n2282(size = 2282) n2857(size = 2857) n2963(size = 2963) n3138(size = 3138) n3246(size = 3246) n3266(size = 3266)
    n4093(size = 4093) n4843(size = 4843) n5235(size = 5235) n6426(size = 6426) n6436(size = 6436) n6745(size = 6745)
    n7234(size = 7234) n7263(size = 7263)
}

family! {
    large(Complex<f32> => Complex<f32>) (dir = forward) (|fft, x, _, _| fft.forward(x))
    n20000(size = 20000) n32768(size = 32768) n65536(size = 65536) n131072(size = 131072)
}

family! {
    other_r2c(f32 => Complex<f32>) (ty = r2c) (|fft, x, _, _| fft.forward(x))
    n400(size = 400) n1001(size = 1001) n1019(size = 1019) n2187(size = 2187) n32768(size = 32768) n65536(size = 65536)
    n262144(size = 262144)
}

family! {
    other_c2r(Complex<f32> => f32) (ty = c2r) (|fft, x, _, _| fft.inverse(x))
    n400(size = 400) n1001(size = 1001) n1019(size = 1019) n2187(size = 2187) n65536(size = 65536)
}

family! {
    large_f64(Complex<f64> => Complex<f64>) (dir = forward, precision = f64) (|fft, x, _, _| fft.forward(x))
    n16384(size = 16384) n65536(size = 65536)
}

macro_rules! half {
    ($family:ident($real:ident) $options:tt) => {
        family! {
            $family(Complex<$real> => Complex<$real>) $options (|fft, x, _, _| fft.forward(x))
            n256(size = 256) n512(size = 512) n1024(size = 1024) n2048(size = 2048) n4096(size = 4096)
        }
    };
}

half!(f16_buffers(f16)(dir = forward));
half!(bf16_buffers(bf16)(dir = forward));
half!(f16_arithmetic(f16)(dir = forward, precision = f16));

macro_rules! short {
    ($($family:tt)*) => {
        family! { $($family)*
            n2(size = 2) n3(size = 3) n4(size = 4) n5(size = 5) n6(size = 6) n7(size = 7) n8(size = 8)
            n9(size = 9) n10(size = 10) n11(size = 11) n12(size = 12) n13(size = 13) n14(size = 14) n15(size = 15)
            n16(size = 16) n17(size = 17) n18(size = 18) n19(size = 19) n20(size = 20) n21(size = 21) n22(size = 22)
            n23(size = 23) n24(size = 24) n25(size = 25) n26(size = 26) n27(size = 27) n28(size = 28) n29(size = 29)
            n30(size = 30) n31(size = 31) n32(size = 32) n33(size = 33) n34(size = 34) n35(size = 35) n36(size = 36)
            n37(size = 37) n38(size = 38) n39(size = 39) n40(size = 40) n41(size = 41) n42(size = 42) n43(size = 43)
            n44(size = 44) n45(size = 45) n46(size = 46) n47(size = 47)
        }
    };
}

short!(short_c2c(Complex<f32> => Complex<f32>) (dir = forward) (|fft, x, _, _| fft.forward(x)));
short!(short_r2c(f32 => Complex<f32>) (ty = r2c) (|fft, x, _, _| fft.forward(x)));
short!(short_c2r(Complex<f32> => f32) (ty = c2r) (|fft, x, _, _| fft.inverse(x)));
