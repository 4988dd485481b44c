use fft_kernel::prelude::*;

#[fft_kernel(size = 16384, dir = forward, ept = 8)] //~
pub struct Case1;

#[fft_kernel(size = 512, dir = forward, ept = 8, ffts_per_block = 32)] //~
pub struct Case2;

#[fft_kernel(size = 4096, dir = forward, ffts_per_block = 2, sm = 75)] //~
pub struct Case3;

#[fft_kernel(size = 4096, dir = forward, ffts_per_block = 4, sm = 90)] //~
pub struct Case4;

#[fft_kernel(size = 32, dir = forward, ept = 32, ffts_per_block = 1024)] //~
pub struct Case5;

#[fft_kernel(size = 128, dir = forward, exec = thread)] //~
pub struct Case6;

#[fft_kernel(size = 512, dir = forward, ept = 8, ffts_per_block = 4, block_dim = 128)] //~
pub struct Case7;

#[fft_kernel(size = 1024, dir = forward, exec = cluster)] //~
pub struct Case8;

#[fft_kernel(size = 65536, dir = forward, sm = 80)] //~
pub fn case_9(fft: Fft, x: InOut<Complex<f32>>) {
    fft.store(x, fft.forward(fft.load(x)));
}

#[fft_kernel(size = 100000, dir = forward)] //~
pub fn case_10(fft: Fft, x: InOut<Complex<f32>>) {
    fft.store(x, fft.forward(fft.load(x)));
}

#[fft_kernel(size = 1 << 18, dir = forward)] //~
pub fn case_11(fft: Fft, x: InOut<Complex<f32>>) {
    fft.store(x, fft.forward(fft.load(x)));
}

fn main() {
    let _no_second_error: [f32; Case1::SIZE] = [0.0; 3];
    let _ = Case2::registers(|_| Complex::ZERO);
}
