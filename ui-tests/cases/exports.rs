use fft_kernel::prelude::*;

#[derive(Clone, Copy)]
pub struct Gain(f32);

#[fft_kernel(size = 64, dir = forward)]
pub fn amplify(fft: Fft, rows: InOut<Complex<f32>>, gain: Gain) {
    fft.store(rows, fft.forward(fft.load(rows)) * gain.0);
}

fft_kernel::export!(amplify); //~

fn main() {}
