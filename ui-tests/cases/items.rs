use fft_kernel::prelude::*;

#[fft_kernel(size = 64, dir = forward)] //~
pub enum NotAKernel {}

#[fft_kernel(size = 64, dir = forward)]
pub struct WithFields(f32); //~

#[fft_kernel(size = 64, dir = forward)]
pub struct Generic<const N: usize>; //~

#[fft_kernel(size = 64, dir = forward)]
pub async fn waits(fft: Fft, x: Input<Complex<f32>>) {} //~

#[fft_kernel(size = 64, dir = forward)]
pub fn generic<T>(fft: Fft, x: Input<T>) {} //~

#[fft_kernel(size = 64, dir = forward)]
pub fn returns(fft: Fft, x: Input<Complex<f32>>) -> f32 {
    //~^
    1.0
}

#[fft_kernel(size = 64, dir = forward)]
pub fn no_fft(x: Input<Complex<f32>>) {} //~

#[fft_kernel(size = 64, dir = forward)]
pub fn two_ffts(fft: Fft, again: Fft, x: Input<Complex<f32>>) {} //~

#[fft_kernel(size = 64, dir = forward)]
pub fn no_rows(fft: Fft, x: &[f32]) {} //~

#[gpu_kernel] //~
pub struct NotAFunction;

#[gpu_kernel(min_blocks = 2)] //~
pub fn unbounded(thread: Thread) {}

fn main() {}
