//! Kernels whose bodies decide their `ept`.

use fft_kernel::prelude::*;

macro_rules! looping {
    ($($name:ident $size:literal),*) => {$(
        #[fft_kernel(size = $size, dir = forward, norm = ortho)]
        pub fn $name(fft: Fft, x: Input<Complex<f32>>, times: u32, y: Output<Complex<f32>>) {
            fft.store(y, (0..times).fold(fft.load(x), |x, _| fft.forward(x)));
        }
    )*};
}

looping!(loop_360 360, loop_1000 1000, loop_2048 2048, loop_2401 2401, loop_16384 16384);

#[fft_kernel(size = 1024, dir = forward, norm = ortho)]
pub fn busy(fft: Fft, x: Input<Complex<f32>>, times: u32, y: Output<Complex<f32>>) {
    fft.store(y, (0..times).fold(fft.load(x), |x, _| fft.forward(x).map(|_, z| z.conj().conj())));
}

#[fft_kernel(size = 4096, ty = r2c, dir = both, norm = backward)]
pub fn narrow_reals(fft: Fft, x: Input<bf16>, y: Output<f32>) {
    fft.store(y, fft.inverse(fft.forward(fft.load(x))));
}
