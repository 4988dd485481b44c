//! The gated long convolution of a state-space model, at default options. Compiled for the host and again for the GPU.

use fft_kernel::prelude::*;

pub const CHANNELS: usize = 768;

macro_rules! gated {
    ($($name:ident $size:literal),*) => {$(
        #[fft_kernel(size = $size, ty = r2c, dir = both, norm = backward)]
        pub fn $name(
            fft: Fft,
            x: Input<bf16>,
            gate_in: Input<bf16>,
            gate_out: Input<bf16>,
            filters: &[Complex<f32>],
            y: Output<bf16>,
        ) {
            const BINS: usize = $size / 2 + 1;
            let filter = &filters[fft.row() % CHANNELS * BINS..][..BINS];
            let bins = fft.forward(fft.load(x) * fft.load(gate_in)).map(|k, z| z * filter[k]);
            fft.store(y, fft.inverse(bins) * fft.load(gate_out));
        }
    )*};
}

gated!(n256 256, n1024 1024, n4096 4096, n16384 16384, n32768 32768);
