//! Kernels that add rows together.

use fft_kernel::prelude::*;

macro_rules! sums {
    ($($name:ident($($options:tt)*);)*) => {$(
        /// Every third row of the launch adds nothing to `bins`.
        #[fft_kernel(dir = forward, $($options)*)]
        pub fn $name(fft: Fft, x: Input<Complex<f32>>, energy: Sum<f64, 1>, bins: Sum<Complex<f32>>) {
            let spectrum = fft.forward(fft.load(x));
            fft.store_one(energy, f64::from(spectrum.map(|_, z| z.norm_sqr()).sum()));
            if fft.row() % 3 != 2 {
                fft.store(bins, spectrum);
            }
        }
    )*};
}

sums! {
    sum_in_thread(size = 4, exec = thread);
    sum_64(size = 64);
    sum_45(size = 45, ept = 5);
    sum_in_cluster(size = 2048, exec = cluster);
}

macro_rules! overlap_adds {
    ($($name:ident($output:ty; $($options:tt)*);)*) => {$(
        #[fft_kernel($($options)*)]
        pub fn $name(fft: Fft, bins: Input<Complex<f32>>, frames: OverlapAdd<$output>) {
            fft.store(frames, fft.inverse(fft.load(bins)));
        }
    )*};
}

overlap_adds! {
    add_real(f32; size = 128, ty = c2r);
    add_complex(Complex<f32>; size = 45, dir = inverse, ept = 5);
    add_in_thread(f32; size = 8, ty = c2r, exec = thread);
}
