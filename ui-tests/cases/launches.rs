use fft_kernel::Device;
use fft_kernel::prelude::*;

#[fft_kernel(size = 64, dir = forward)]
pub fn plain(fft: Fft, x: Input<Complex<f32>>, y: Output<Complex<f32>>) {
    fft.store(y, fft.forward(fft.load(x)));
}

fn main() -> Result<(), fft_kernel::Error> {
    let device = Device::cpu();
    let mut rows = device.zeros::<Complex<f32>>(64)?;
    plain::launch(&device, &rows, &mut rows) //~
}
