use fft_kernel::prelude::*;

pub struct Settings {
    pub taps: Vec<f32>,
}

#[fft_kernel(size = 64, dir = forward)]
pub fn by_value(_fft: Fft, _x: Input<Complex<f32>>, _settings: Settings) {} //~

#[fft_kernel(size = 64, dir = forward)]
pub fn in_a_slice(_fft: Fft, _x: Input<Complex<f32>>, _settings: &[Settings]) {} //~

#[fft_kernel(size = 64, dir = forward)]
pub fn too_large(_fft: Fft, _x: Input<Complex<f32>>, _table: [f32; 1024]) {} //~

fn main() {}
