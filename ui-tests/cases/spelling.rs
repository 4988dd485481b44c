use fft_kernel::prelude::*;

#[fft_kernel(sise = 512, dir = forward)] //~
pub struct Case1;

#[fft_kernel(size = 512, dir = foward)] //~
pub struct Case2;

#[fft_kernel(size = 512, dir = forward, colour = red)] //~
pub struct Case3;

#[fft_kernel(size = 512, dir = forward, batches_per_block = 2)] //~
pub struct Case4;

#[fft_kernel(size = 512, dir = forward, elements_per_thread = 8)] //~
pub struct Case5;

#[fft_kernel(size = 512, direction = forward)] //~
pub struct Case6;

#[fft_kernel(size = 512, dir = forward, precision = float)] //~
pub struct Case7;

#[fft_kernel(size = 512, dir = forward, precision = double)] //~
pub struct Case8;

#[fft_kernel(size = 512, dir = "inverse")] //~
pub struct Case9;

fn main() {
    let _no_second_error: [f32; Case1::SIZE] = [0.0; 3];
    let _ = Case2::registers(|_| Complex::ZERO);
}
