use fft_kernel::prelude::*;
use fft_kernel::{Buffer, Device, Error, Pinned, Plan, Stream};

type Rows = Buffer<Complex<f32>>;

#[fft_kernel(size = 64, dir = forward)]
pub fn plain(fft: Fft, x: Input<Complex<f32>>, y: Output<Complex<f32>>) {
    fft.store(y, fft.forward(fft.load(x)));
}

fn output_is_the_input(device: &Device, mut rows: Rows) -> Result<(), Error> {
    plain::launch(device, &rows, &mut rows) //~
}

fn output_overlaps_the_input(device: &Device, mut rows: Rows) -> Result<(), Error> {
    plain::launch(device, rows.slice(..64)?, rows.slice_mut(32..96)?) //~
}

fn output_is_only_lent_to_read(device: &Device, rows: Rows) -> Result<(), Error> {
    plain::launch(device, &rows, &rows) //~
}

fn plans_output_is_its_input(device: &Device, plan: Plan<Complex<f32>>, mut rows: Rows) -> Result<(), Error> {
    plan.run(device, &rows, &mut rows) //~
}

fn buffer_is_freed_under_its_slice(device: &Device, input: Rows, mut output: Rows) -> Result<(), Error> {
    let part = input.slice(..64)?;
    drop(input); //~
    plain::launch(device, part, &mut output)
}

fn pinned_memory_is_read_during_a_copy(stream: &Stream, from: Buffer<u8>, mut to: Pinned<u8>) -> Result<u8, Error> {
    let bytes = to.as_slice()?;
    stream.copy_out(&from, &mut to, 0)?; //~
    Ok(bytes[0])
}

fn main() {}
