use fft_kernel::prelude::*;

#[fft_kernel(dir = forward)] //~
pub struct Case1;

#[fft_kernel(size = 512)] //~
pub struct Case2;

#[fft_kernel(size = 512, forward)] //~
pub struct Case3;

#[fft_kernel(512)] //~
pub struct Case4;

fn main() {
    let _no_second_error: [f32; Case1::SIZE] = [0.0; 3];
    let _ = Case2::registers(|_| Complex::ZERO);
}
