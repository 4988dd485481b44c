use fft_kernel::prelude::*;

/// What a static or a channel asks of a value.
fn keep(_: impl Sized + 'static) {}

#[fft_kernel(size = 64, dir = forward)]
pub fn keeps_its_fft(fft: Fft, _x: Input<f32>) {
    keep(fft); //~
}

#[fft_kernel(size = 64, dir = forward)]
pub fn keeps_a_fragment(fft: Fft, x: Input<f32>) {
    let _: &dyn core::any::Any = &fft.load(x); //~
}

#[fft_kernel(size = 64, dir = forward)]
pub fn keeps_an_output(_: Fft, y: Output<f32>) {
    keep(y); //~
}

#[fft_kernel(size = 64, dir = forward)] //~
pub fn asks_for_a_lasting_slice(_: Fft, _x: Input<f32>, _gains: &'static [f32]) {}

#[fft_kernel(size = 64, dir = forward)] //~
pub fn asks_for_lasting_rows(_: Fft, _x: Input<'static, f32>) {}

fn main() {}
