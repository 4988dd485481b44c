use fft_kernel::prelude::*;

#[fft_kernel(size = 0, dir = forward)] //~
pub struct Case1;

#[fft_kernel(size = -512, dir = forward)] //~
pub struct Case2;

#[fft_kernel(size = 512.5, dir = forward)] //~
pub struct Case3;

#[fft_kernel(size = 1 << 20, dir = forward)] //~
pub struct Case4;

#[fft_kernel(size = 9001, dir = forward)] //~
pub struct Case5;

#[fft_kernel(size = FRAME, dir = forward)] //~
pub struct Case6;

#[fft_kernel(size = 512, dir = forward, ept = 0)] //~
pub struct Case7;

#[fft_kernel(size = 512, dir = forward, ept = -8)] //~
pub struct Case8;

#[fft_kernel(size = 512, dir = forward, ept = 2.5)] //~
pub struct Case9;

#[fft_kernel(size = 512, dir = forward, ept = 96)] //~
pub struct Case10;

#[fft_kernel(size = 512, dir = forward, sm = 800)] //~
pub struct Case11;

fn main() {
    let _no_second_error: [f32; Case1::SIZE] = [0.0; 3];
    let _ = Case2::registers(|_| Complex::ZERO);
}
