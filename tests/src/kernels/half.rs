//! Buffers of `f16` and `bf16`, and code around a transform in `f16`.

use fft_kernel::prelude::*;

#[fft_kernel(size = 512, dir = forward)]
pub fn f16_to_bf16(fft: Fft, x: Input<Complex<f16>>, y: Output<Complex<bf16>>) {
    fft.store(y, fft.forward(fft.load(x)));
}

#[fft_kernel(size = 512, ty = c2r)]
pub fn bf16_to_f16(fft: Fft, bins: Input<Complex<bf16>>, gain: f32, y: Output<f16>) {
    fft.store(y, fft.inverse(fft.load(bins).map(|_, z| z * gain)));
}

#[fft_kernel(size = 64, dir = forward)]
pub fn narrow_each(fft: Fft, x: Input<f64>, short: Output<f16>, brain: Output<bf16>) {
    fft.store(short, fft.load(x));
    fft.store(brain, fft.load(x));
}

/// `half`'s own operators on one side, and `cast` on the other.
#[fft_kernel(size = 256, dir = both, precision = f16, norm = backward)]
pub fn scale_in_f16(fft: Fft, x: Input<Complex<f16>>, gain: f32, y: Output<Complex<f16>>) {
    let spectrum = fft.forward(fft.load(x).map(|_, z| z + z));
    let scaled = |_, z| math::cast::<Complex<f16>>(math::cast::<Complex<f32>>(z) * gain);
    fft.store(y, fft.inverse(spectrum.map(scaled)));
}
