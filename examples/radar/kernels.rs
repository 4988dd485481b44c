//! Compiled for the host and again for the GPU.

use fft_kernel::prelude::*;

pub const SAMPLES: usize = 4096;
pub const PULSES: usize = 256;

static TAPER: [f32; PULSES] = Window::Kaiser(7.0).symmetric();

/// The filter that matches a pulse, which may be shorter than a row.
#[fft_kernel(size = 4096, dir = forward, norm = forward)]
pub fn matched_filter(fft: Fft, pulse: Input<Complex<f32>>, filter: Output<Complex<f32>>) {
    fft.store(filter, fft.forward(fft.load(pulse)).map(|_, z| z.conj()));
}

/// Correlates each pulse's echoes with the pulse, so that a long chirp becomes a peak at its delay.
#[fft_kernel(size = 4096, dir = both)]
pub fn compress(fft: Fft, echoes: Input<Complex<i16>>, filter: &[Complex<f32>], ranges: Output<Complex<f32>>) {
    fft.store(ranges, fft.inverse(fft.forward(fft.load(echoes)).map(|k, z| z * filter[k])));
}

/// The spectrum of one range over all pulses. The kernel does not know that its rows are columns: the view does.
#[fft_kernel(size = 256, dir = forward)]
pub fn doppler(fft: Fft, ranges: Input<Complex<f32>>, decibels: Output<f32>) {
    let spectrum = fft.forward(fft.load(ranges).map(|pulse, z| z * TAPER[pulse]));
    fft.store(decibels, spectrum.map(|_, z| 10.0 * math::fast::log10(z.norm_sqr())));
}
