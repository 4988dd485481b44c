use fft_kernel::prelude::*;
use fft_kernel::{Device, Plan, Transform};

#[fft_callback] //~
pub struct NotAFunction;

#[fft_callback(size = 64)] //~
pub fn with_options(at: [usize; 1], x: f32) -> f32 {
    x
}

#[fft_callback]
pub fn no_coordinates(x: f32) -> f32 {
    //~^
    x
}

#[fft_callback]
pub unsafe fn unchecked(at: [usize; 1], x: f32) -> f32 {
    //~^
    x
}

#[fft_callback]
pub fn with_rows(at: [usize; 1], x: f32, more: Input<f32>) -> f32 {
    //~^
    x
}

#[fft_callback]
pub fn from_integers(_: [usize; 1], x: i16) -> f32 {
    //~^
    x.into()
}

#[fft_callback]
pub fn scale(_: [usize; 1], x: f32, gain: f32) -> f32 {
    x * gain
}

fn main() -> Result<(), fft_kernel::Error> {
    let device = Device::cpu();
    let plan = Plan::<scale::Callback, f32>::new(&device, &Transform::dct(2, &[8]))?;
    plan.run_with(&device, &device.zeros(8)?, &mut device.zeros(8)?, (), ()) //~
}
