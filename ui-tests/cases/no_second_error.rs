use fft_kernel::Device;
use fft_kernel::prelude::*;

#[fft_kernel(size = 9001, dir = foward)] //~ //~
pub fn broken(
    fft: Fft,
    x: Input<Complex<f32>>,
    gains: &mut [f32], //~
    y: Output<Complex<f32>>,
) {
    let spectrum = fft.forward(fft.load(x)).map(|k, z| z * gains[k] / Fft::SIZE as f32);
    fft.store(y, spectrum);
}

fn main() -> Result<(), fft_kernel::Error> {
    let device = Device::cpu();
    let (x, mut y) = (device.zeros(broken::Kernel::SIZE)?, device.zeros(1000)?);
    broken::launch(&device, &x, &mut [1.0], &mut y)?;
    println!("{}", broken::INFO.name());
    Ok(())
}
