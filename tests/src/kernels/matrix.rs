//! Plain transforms, for every size and `ept` and a spread of the other options.

pub mod cards;

macro_rules! kernel {
    (forward $real:ident $options:tt) => {
        kernel!(forward Forward forward(Complex<$real>) -> Complex<$real>, (dir = forward, precision = $real) $options);
    };
    (inverse $real:ident $options:tt) => {
        kernel!(inverse Inverse inverse(Complex<$real>) -> Complex<$real>, (dir = inverse, precision = $real) $options);
    };
    (r2c $real:ident $options:tt) => {
        kernel!(r2c R2c forward($real) -> Complex<$real>, (ty = r2c, precision = $real) $options);
    };
    (c2r $real:ident $options:tt) => {
        kernel!(c2r C2r inverse(Complex<$real>) -> $real, (ty = c2r, precision = $real) $options);
    };
    ($name:ident $transform:ident $call:ident($input:ty) -> $output:ty, ($($kind:tt)*) ($($options:tt)*)) => {
        pub mod $name {
            use fft_kernel::prelude::*;

            #[fft_kernel($($kind)*, $($options)*)]
            pub fn $name(fft: Fft, x: Input<$input>, y: Output<$output>) {
                fft.store(y, fft.$call(fft.load(x)));
            }

            #[cfg(not(target_arch = "nvptx64"))]
            pub const CASE: crate::case::Case = crate::case::Case {
                options: stringify!($($kind)*, $($options)*),
                transform: fft_oracle::Transform::$transform,
                precision: <$input as fft_oracle::Item>::PRECISION,
                size: $name::Kernel::SIZE,
                ffts_per_block: $name::Kernel::FFTS_PER_BLOCK,
                info: &$name::INFO,
                launch: |device, input, len| crate::case::guarded(device, input, len, |x, y| $name::launch(device, x, y)),
            };
        }
    };
}

macro_rules! matrix {
    ($($family:ident $real:ident [$($kind:ident)*] $options:tt;)*) => {
        $(pub mod $family {
            $(kernel!($kind $real $options);)*
        })*

        #[cfg(not(target_arch = "nvptx64"))]
        pub const CASES: &[crate::case::Case] = &[$($($family::$kind::CASE,)*)*];
    };
}

matrix! {
    n1 f32 [forward inverse r2c c2r] (size = 1);
    n1_f64 f64 [forward inverse r2c c2r] (size = 1);
    n2 f32 [forward inverse r2c c2r] (size = 2);
    n2_f64 f64 [inverse r2c] (size = 2);
    n2_e2 f32 [forward r2c c2r] (size = 2, ept = 2);
    n4 f32 [forward inverse r2c c2r] (size = 4);
    n4_f64 f64 [forward c2r] (size = 4);
    n4_e2 f32 [forward r2c c2r] (size = 4, ept = 2);
    n4_e4 f32 [forward r2c c2r] (size = 4, ept = 4);
    n8 f32 [forward inverse r2c c2r] (size = 8);
    n8_f64 f64 [inverse r2c] (size = 8);
    n8_e2 f32 [forward r2c c2r] (size = 8, ept = 2);
    n8_e4 f32 [forward r2c c2r] (size = 8, ept = 4);
    n8_e8 f32 [forward r2c c2r] (size = 8, ept = 8);
    n16 f32 [forward inverse r2c c2r] (size = 16);
    n16_f64 f64 [forward c2r] (size = 16);
    n16_e2 f32 [forward r2c c2r] (size = 16, ept = 2);
    n16_e4 f32 [forward r2c c2r] (size = 16, ept = 4);
    n16_e8 f32 [forward r2c c2r] (size = 16, ept = 8);
    n16_e16 f32 [forward r2c c2r] (size = 16, ept = 16);
    n32 f32 [forward inverse r2c c2r] (size = 32);
    n32_f64 f64 [inverse r2c] (size = 32);
    n32_e2 f32 [forward r2c c2r] (size = 32, ept = 2);
    n32_e4 f32 [forward r2c c2r] (size = 32, ept = 4);
    n32_e8 f32 [forward r2c c2r] (size = 32, ept = 8);
    n32_e16 f32 [forward r2c c2r] (size = 32, ept = 16);
    n32_e32 f32 [forward r2c c2r] (size = 32, ept = 32);
    n64 f32 [forward inverse r2c c2r] (size = 64);
    n64_f64 f64 [forward c2r] (size = 64);
    n64_e2 f32 [forward r2c c2r] (size = 64, ept = 2);
    n64_e4 f32 [forward r2c c2r] (size = 64, ept = 4);
    n64_e8 f32 [forward r2c c2r] (size = 64, ept = 8);
    n64_e16 f32 [forward r2c c2r] (size = 64, ept = 16);
    n64_e32 f32 [forward r2c c2r] (size = 64, ept = 32);
    n128 f32 [forward inverse r2c c2r] (size = 128);
    n128_f64 f64 [inverse r2c] (size = 128);
    n128_e2 f32 [forward r2c c2r] (size = 128, ept = 2);
    n128_e4 f32 [forward r2c c2r] (size = 128, ept = 4);
    n128_e8 f32 [forward r2c c2r] (size = 128, ept = 8);
    n128_e16 f32 [forward r2c c2r] (size = 128, ept = 16);
    n128_e32 f32 [forward r2c c2r] (size = 128, ept = 32);
    n256 f32 [forward inverse r2c c2r] (size = 256);
    n256_f64 f64 [forward c2r] (size = 256);
    n256_e2 f32 [forward r2c c2r] (size = 256, ept = 2);
    n256_e4 f32 [forward r2c c2r] (size = 256, ept = 4);
    n256_e8 f32 [forward r2c c2r] (size = 256, ept = 8);
    n256_e16 f32 [forward r2c c2r] (size = 256, ept = 16);
    n256_e32 f32 [forward r2c c2r] (size = 256, ept = 32);
    n512 f32 [forward inverse r2c c2r] (size = 512);
    n512_f64 f64 [inverse r2c] (size = 512);
    n512_e2 f32 [forward r2c c2r] (size = 512, ept = 2);
    n512_e4 f32 [forward r2c c2r] (size = 512, ept = 4);
    n512_e8 f32 [forward r2c c2r] (size = 512, ept = 8);
    n512_e16 f32 [forward r2c c2r] (size = 512, ept = 16);
    n512_e32 f32 [forward r2c c2r] (size = 512, ept = 32);
    n1024 f32 [forward inverse r2c c2r] (size = 1024);
    n1024_f64 f64 [forward c2r] (size = 1024);
    n1024_e2 f32 [forward r2c c2r] (size = 1024, ept = 2);
    n1024_e4 f32 [forward r2c c2r] (size = 1024, ept = 4);
    n1024_e8 f32 [forward r2c c2r] (size = 1024, ept = 8);
    n1024_e16 f32 [forward r2c c2r] (size = 1024, ept = 16);
    n1024_e32 f32 [forward r2c c2r] (size = 1024, ept = 32);
    n2048 f32 [forward inverse r2c c2r] (size = 2048);
    n2048_f64 f64 [inverse r2c] (size = 2048);
    n2048_e2 f32 [forward r2c c2r] (size = 2048, ept = 2);
    n2048_e4 f32 [forward r2c c2r] (size = 2048, ept = 4);
    n2048_e8 f32 [forward r2c c2r] (size = 2048, ept = 8);
    n2048_e16 f32 [forward r2c c2r] (size = 2048, ept = 16);
    n2048_e32 f32 [forward r2c c2r] (size = 2048, ept = 32);
    n4096 f32 [forward inverse r2c c2r] (size = 4096);
    n4096_f64 f64 [inverse r2c] (size = 4096);
    n4096_e4 f32 [forward r2c c2r] (size = 4096, ept = 4);
    n4096_e8 f32 [forward r2c c2r] (size = 4096, ept = 8);
    n4096_e16 f32 [forward r2c c2r] (size = 4096, ept = 16);
    n4096_e32 f32 [forward r2c c2r] (size = 4096, ept = 32);
    n8192 f32 [forward inverse r2c c2r] (size = 8192);
    n8192_f64 f64 [forward c2r] (size = 8192);
    n8192_e8 f32 [forward r2c c2r] (size = 8192, ept = 8);
    n8192_e16 f32 [forward r2c c2r] (size = 8192, ept = 16);
    n8192_e32 f32 [forward r2c c2r] (size = 8192, ept = 32);
    n16384 f32 [forward inverse r2c c2r] (size = 16384);
    n16384_e16 f32 [forward r2c c2r] (size = 16384, ept = 16);
    n16384_e32 f32 [forward r2c c2r] (size = 16384, ept = 32);
    backward f32 [forward inverse r2c c2r] (size = 128, norm = backward);
    ortho f32 [forward inverse r2c c2r] (size = 128, norm = ortho);
    ortho_f64 f64 [forward c2r] (size = 128, norm = ortho);
    scaled_forward f32 [forward inverse r2c c2r] (size = 128, norm = forward);
    normal f32 [r2c c2r] (size = 256, ept = 8, real_mode = normal);
    normal_f64 f64 [r2c c2r] (size = 64, ept = 4, real_mode = normal);
    normal_e8 f32 [c2r] (size = 8192, ept = 8, real_mode = normal);
    normal_e16 f32 [c2r] (size = 8192, ept = 16, real_mode = normal);
    normal_e32 f32 [c2r] (size = 8192, ept = 32, real_mode = normal);
    uneven_ept f32 [forward r2c] (size = 256, ept = 12);
    partial_warp f32 [forward r2c c2r] (size = 64, ept = 8, ffts_per_block = 3);
    uneven_block f32 [forward r2c c2r] (size = 512, ept = 8, ffts_per_block = 5);
    full_block f32 [forward c2r] (size = 16, ept = 16, ffts_per_block = 1024);
    largest_block f32 [forward] (size = 8192, ept = 32, ffts_per_block = 2);
    wide_f64 f64 [forward] (size = 1024, ept = 32);
    widest f32 [inverse] (size = 4096, ept = 64);
    n3 f32 [forward c2r] (size = 3);
    n15 f32 [r2c c2r] (size = 15);
    n31 f32 [forward] (size = 31);
    n37 f32 [forward r2c c2r] (size = 37);
    n74 f32 [r2c c2r] (size = 74);
    n400 f32 [forward inverse r2c c2r] (size = 400);
    n667 f32 [forward] (size = 667);
    n1000 f32 [forward] (size = 1000);
    n1001 f32 [forward c2r] (size = 1001);
    n1009 f32 [forward inverse] (size = 1009);
    n2192 f32 [r2c] (size = 2192);
    n4099 f32 [forward] (size = 4099);
    n5000 f32 [forward] (size = 5000);
    n20000 f32 [forward] (size = 20000);
    rader f32 [forward inverse] (size = 401);
    rader_rows f32 [forward] (size = 257, ffts_per_block = 40);
    rader_folded f32 [r2c c2r] (size = 514);
    odd_full f32 [r2c c2r] (size = 175, layout = full);
    odd_wide f32 [r2c c2r] (size = 3003, ept = 64);
    n32768 f32 [forward r2c] (size = 32768);
    n65536 f32 [inverse] (size = 65536);
    n65536_f64 f64 [forward] (size = 65536);
    n131072 f32 [forward] (size = 131072);
    n262144 f32 [r2c] (size = 262144);
    cluster f32 [forward r2c c2r] (size = 2048, exec = cluster);
    cluster_halves f32 [inverse] (size = 131072, sm = 90);
    f16_n512 f16 [forward inverse r2c c2r] (size = 512);
    f16_n37 f16 [forward] (size = 37);
    f16_n175 f16 [r2c c2r] (size = 175);
    f16_n400 f16 [inverse r2c] (size = 400, norm = backward);
    f16_ortho f16 [forward] (size = 4096, norm = ortho);
    f16_cluster f16 [forward] (size = 2048, exec = cluster);
    n11_f64 f64 [forward] (size = 11);
    n13_f64 f64 [forward] (size = 13);
    n121_f64 f64 [forward] (size = 121);
    n143_f64 f64 [forward] (size = 143);
    n101_f64 f64 [inverse] (size = 101);
    uneven_packed f32 [r2c c2r] (size = 74, layout = packed);
    uneven_full f32 [r2c c2r] (size = 286, layout = full);
    uneven_slots f32 [forward] (size = 90, ept = 7);
    uneven_halves f32 [forward] (size = 9009, sm = 75);
    thread_prime f32 [forward] (size = 17, exec = thread);
    thread_odd f32 [r2c c2r] (size = 45, exec = thread);
    packed f32 [r2c c2r] (size = 256, layout = packed);
    packed_normal f32 [r2c c2r] (size = 256, layout = packed, real_mode = normal);
    full f32 [r2c c2r] (size = 256, layout = full);
    full_normal f32 [r2c c2r] (size = 256, layout = full, real_mode = normal);
    packed_f64 f64 [r2c c2r] (size = 2048, layout = packed);
    full_f64 f64 [r2c c2r] (size = 2, layout = full);
    spare_threads f32 [forward r2c c2r] (size = 512, ept = 8, ffts_per_block = 2, block_dim = 200);
    spare_lanes f32 [forward c2r] (size = 64, ept = 8, ffts_per_block = 1, block_dim = 45);
    halves f32 [forward] (size = 16384, sm = 86);
    quarters f32 [inverse] (size = 16384, sm = 75);
    real_halves f32 [r2c c2r] (size = 16384, sm = 75);
    halves_f64 f64 [forward] (size = 8192, sm = 80);
    quarters_f64 f64 [forward] (size = 8192, sm = 75);
    thread f32 [forward inverse r2c c2r] (size = 64, exec = thread);
    thread_f64 f64 [forward c2r] (size = 32, exec = thread);
    thread_packed f32 [r2c c2r] (size = 16, exec = thread, layout = packed);
    one_row f32 [r2c] (size = 16, ffts_per_block = 1);
    four_rows f32 [r2c] (size = 1024, ffts_per_block = 4);
}
