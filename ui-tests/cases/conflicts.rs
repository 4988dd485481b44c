use fft_kernel::prelude::*;

#[fft_kernel(size = 512, ty = r2c, dir = inverse)] //~
pub struct Case1;

#[fft_kernel(size = 512, ty = c2r, dir = forward)] //~
pub struct Case2;

#[fft_kernel(size = 512, ty = c2r, dir = both)] //~
pub struct Case3;

#[fft_kernel(size = 512, dir = forward, size = 256)] //~
pub struct Case4;

#[fft_kernel(size = 16, dir = forward, exec = thread, ept = 4)] //~
pub struct Case5;

#[fft_kernel(size = 16, dir = forward, exec = thread, ffts_per_block = 4)] //~
pub struct Case6;

#[fft_kernel(size = 16, dir = forward, exec = thread, block_dim = 64)] //~
pub struct Case7;

#[fft_kernel(size = 512, dir = forward, layout = packed)] //~
pub struct Case8;

#[fft_kernel(size = 512, dir = forward, real_mode = folded)] //~
pub struct Case9;

#[fft_kernel(size = 15, ty = r2c, layout = packed)] //~
pub struct Case10;

#[fft_kernel(size = 512, ty = r2c, ept = 2, real_mode = folded)] //~
pub struct Case11;

fn main() {
    let _no_second_error: [f32; Case1::SIZE] = [0.0; 3];
    let _ = Case2::registers(|_| Complex::ZERO);
}
