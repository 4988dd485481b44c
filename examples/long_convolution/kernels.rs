//! A gated causal convolution and its gradients. Rows are in the order batch, channel. Compiled for the host and again for the GPU.
//!
//! Each real row is *twisted*: its sample n is multiplied by `twist[n]`, which is e^(iπn / 2·LEN). In the circular convolution of
//! two such rows, what wraps round gains a factor of i. So once it is untwisted its real part is the causal convolution, and no
//! row needs padding.

use fft_kernel::prelude::*;

const LEN: usize = 4096;

fn spectrum_of(spectra: &[Complex<f32>], row: usize) -> &[Complex<f32>] {
    &spectra[row % (spectra.len() / LEN) * LEN..][..LEN]
}

/// `y = gate_out · convolve(gate_in · x)`. It keeps the convolution for the gradients.
#[fft_kernel(size = 4096, dir = both, norm = backward, ept = 32)]
#[expect(clippy::too_many_arguments)]
pub fn forward(
    fft: Fft,
    x: Input<bf16>,
    gate_in: Input<bf16>,
    gate_out: Input<bf16>,
    spectra: &[Complex<f32>],
    twist: &[Complex<f32>],
    convolved: Output<bf16>,
    y: Output<bf16>,
) {
    let (filter, twist) = (spectrum_of(spectra, fft.row()), &twist[..LEN]);
    let spectrum = fft.forward((fft.load(x) * fft.load(gate_in)).map(|n, x| twist[n] * x));
    let row = fft.inverse(spectrum.map(|k, z| z * filter[k])).map(|n, z| (z * twist[n].conj()).re);
    fft.store(convolved, row);
    fft.store(y, row * fft.load(gate_out));
}

/// The gradients of `x` and of both gates, from that of `y`.
#[fft_kernel(size = 4096, dir = both, norm = backward, ept = 32)]
#[expect(clippy::too_many_arguments)]
pub fn gradients(
    fft: Fft,
    of_y: Input<bf16>,
    x: Input<bf16>,
    gate_in: Input<bf16>,
    gate_out: Input<bf16>,
    convolved: Input<bf16>,
    spectra: &[Complex<f32>],
    twist: &[Complex<f32>],
    of_x: Output<bf16>,
    of_gate_in: Output<bf16>,
    of_gate_out: Output<bf16>,
) {
    let (filter, twist) = (spectrum_of(spectra, fft.row()), &twist[..LEN]);
    let of_y = fft.load(of_y);
    fft.store(of_gate_out, of_y * fft.load(convolved));
    let spectrum = fft.forward((of_y * fft.load(gate_out)).map(|n, x| twist[n] * x));
    let of_gated = fft.inverse(spectrum.map(|k, z| z * filter[k].conj())).map(|n, z| (z * twist[n].conj()).re);
    fft.store(of_x, of_gated * fft.load(gate_in));
    fft.store(of_gate_in, of_gated * fft.load(x));
}

/// The spectrum of each filter's twisted gradient. A `Sum` adds neighbouring rows, so this takes a channel's rows in turn.
#[fft_kernel(size = 4096, dir = forward, ept = 16)]
#[expect(clippy::too_many_arguments)]
pub fn filter_gradients(
    fft: Fft,
    of_y: Input<bf16>,
    x: Input<bf16>,
    gate_in: Input<bf16>,
    gate_out: Input<bf16>,
    twist: &[Complex<f32>],
    batch: usize,
    channels: usize,
    of_spectra: Sum<Complex<f32>>,
) {
    let (row, twist) = (fft.row() % batch * channels + fft.row() / batch, &twist[..LEN]);
    let signal = fft.forward((fft.load_row(x, row) * fft.load_row(gate_in, row)).map(|n, x| twist[n] * x));
    let gradient = fft.forward((fft.load_row(of_y, row) * fft.load_row(gate_out, row)).map(|n, x| twist[n] * x));
    fft.store(of_spectra, gradient.zip(signal).map(|_, (gradient, signal)| gradient * signal.conj()));
}
