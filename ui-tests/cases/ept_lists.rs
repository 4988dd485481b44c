use fft_kernel::prelude::*;

#[fft_kernel(size = 64, dir = forward, ept = [])] //~
pub fn empty(fft: Fft, x: Input<Complex<f32>>) {}

#[fft_kernel(size = 64, dir = forward, ept = [8, 4, 8])] //~
pub fn twice(fft: Fft, x: Input<Complex<f32>>) {}

#[fft_kernel(size = 64, dir = forward, ept = [8, 100])] //~
pub fn too_many(fft: Fft, x: Input<Complex<f32>>) {}

#[fft_kernel(size = 64, dir = forward, ept = [8, 16])] //~
pub struct Described;

#[fft_kernel(size = 64, dir = forward, ept = [8, 16])]
pub fn one_mistake(fft: Fft, x: Input<Complex<f32>>, y: Output<Complex<f32>>) {
    fft.store(y, fft.load(x).map(|_, z| z * undeclared)); //~
}

fn main() {}
