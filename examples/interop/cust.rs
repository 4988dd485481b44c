//! A program on cust launches a kernel on its own context, stream and buffers, with no copy. It needs a GPU.
//!
//! ```text
//! cargo run --release --example cust --features cust
//! ```

mod kernels;
mod tones;

use std::sync::Arc;

use anyhow::Result;
use cust::prelude::{DeviceBuffer, Stream, StreamFlags};
use fft_kernel::Device;
use fft_kernel::interop::CustStream;

fn main() -> Result<()> {
    // What the program has already.
    let context = cust::quick_init()?;
    let theirs = Arc::new(Stream::new(StreamFlags::DEFAULT, None)?);
    let signal = DeviceBuffer::from_slice(&tones::signal())?;
    let mut power = DeviceBuffer::from_slice(&vec![f32::NAN; tones::ROWS * tones::SIZE])?;

    let device = Device::from_cust(&context)?;
    let stream = CustStream::new(&device, &theirs)?;
    kernels::power::launch(&stream, stream.borrow(&signal)?, tones::GAIN, stream.borrow_mut(&mut power)?)?;

    stream.synchronize()?;
    tones::check(&power.as_host_vec()?)?;
    println!("found all {} tones through cust, on {device}", tones::ROWS);
    Ok(())
}
