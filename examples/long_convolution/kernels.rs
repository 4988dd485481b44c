//! A gated causal convolution and its gradients. Rows are in the order batch, channel. Compiled for the host and again for the GPU.

use fft_kernel::prelude::*;

/// A row's samples. Twice as many points keep its end from wrapping round to its start.
const LEN: usize = 4096;
const BINS: usize = LEN + 1;

fn spectrum_of(spectra: &[Complex<f32>], row: usize) -> &[Complex<f32>] {
    &spectra[row % (spectra.len() / BINS) * BINS..][..BINS]
}

/// `y = gate_out · convolve(gate_in · x)`. It keeps the convolution for the gradients.
#[fft_kernel(size = 8192, ty = r2c, dir = both, norm = backward)]
pub fn forward(
    fft: Fft,
    x: Input<bf16, LEN>,
    gate_in: Input<bf16, LEN>,
    gate_out: Input<bf16, LEN>,
    spectra: &[Complex<f32>],
    convolved: Output<bf16, LEN>,
    y: Output<bf16, LEN>,
) {
    let filter = spectrum_of(spectra, fft.row());
    let row = fft.inverse(fft.forward(fft.load(x) * fft.load(gate_in)).map(|k, z| z * filter[k]));
    fft.store(convolved, row);
    fft.store(y, row * fft.load(gate_out));
}

/// The gradients of `x` and of both gates, from that of `y`.
#[fft_kernel(size = 8192, ty = r2c, dir = both, norm = backward)]
#[expect(clippy::too_many_arguments)]
pub fn gradients(
    fft: Fft,
    of_y: Input<bf16, LEN>,
    x: Input<bf16, LEN>,
    gate_in: Input<bf16, LEN>,
    gate_out: Input<bf16, LEN>,
    convolved: Input<bf16, LEN>,
    spectra: &[Complex<f32>],
    of_x: Output<bf16, LEN>,
    of_gate_in: Output<bf16, LEN>,
    of_gate_out: Output<bf16, LEN>,
) {
    let filter = spectrum_of(spectra, fft.row());
    let of_y = fft.load(of_y);
    fft.store(of_gate_out, of_y * fft.load(convolved));
    let of_gated = fft.inverse(fft.forward(of_y * fft.load(gate_out)).map(|k, z| z * filter[k].conj()));
    fft.store(of_x, of_gated * fft.load(gate_in));
    fft.store(of_gate_in, of_gated * fft.load(x));
}

/// The spectrum of each filter's gradient. A `Sum` adds neighbouring rows, so this takes a channel's rows in turn.
#[fft_kernel(size = 8192, ty = r2c, ept = 32)]
#[expect(clippy::too_many_arguments)]
pub fn filter_gradients(
    fft: Fft,
    of_y: Input<bf16, LEN>,
    x: Input<bf16, LEN>,
    gate_in: Input<bf16, LEN>,
    gate_out: Input<bf16, LEN>,
    batch: usize,
    channels: usize,
    of_spectra: Sum<Complex<f32>>,
) {
    let row = fft.row() % batch * channels + fft.row() / batch;
    let signal = fft.forward(fft.load_row(x, row) * fft.load_row(gate_in, row));
    let gradient = fft.forward(fft.load_row(of_y, row) * fft.load_row(gate_out, row));
    fft.store(of_spectra, gradient.zip(signal).map(|_, (gradient, signal)| gradient * signal.conj()));
}
