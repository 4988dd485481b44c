//! A program on cudarc launches a kernel on its own context, stream and slices, with no copy. It needs a GPU.

mod kernels;
mod tones;

use anyhow::{Result, ensure};
use cudarc::driver::CudaContext;
use fft_kernel::Device;
use fft_kernel::interop::CudarcStream;

fn main() -> Result<()> {
    // SAFETY: it loads the driver's library. Without one, cudarc would panic.
    let has_driver = unsafe { cudarc::driver::sys::is_culib_present() };
    ensure!(has_driver, "this example needs an NVIDIA driver");

    // What the program has already.
    let context = CudaContext::new(0)?;
    let theirs = context.new_stream()?;
    let signal = theirs.clone_htod(&tones::signal())?;
    let mut power = theirs.clone_htod(&vec![f32::NAN; tones::ROWS * tones::SIZE])?;

    let device = Device::from_cudarc(&context)?;
    let stream = CudarcStream::new(&device, &theirs)?;
    kernels::power::launch(&stream, stream.borrow(&signal)?, tones::GAIN, stream.borrow_mut(&mut power)?)?;

    let power = theirs.clone_dtoh(&power)?;
    stream.synchronize()?;
    tones::check(&power)?;
    println!("found all {} tones through cudarc, on {device}", tones::ROWS);
    Ok(())
}
