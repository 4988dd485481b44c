//! Gated convolutions of `bf16` rows, with an `f32` filter for each channel.

use anyhow::{Result, ensure};
use fft_kernel::{Buffer, Complex, Description, Error, bf16};
use fft_oracle::{Complex64, Precision, Transform, narrow, poison, relative_error, widen};

use crate::gated_kernels::*;
use crate::race::Track;
use crate::tables::{OURS, header};
use crate::transfer::repeated;

const ROWS: usize = 64 * CHANNELS;
/// The noise repeats after so many items, which is no multiple of a row.
const PERIOD: usize = 100_003;
/// The most that rounding the result to `bf16` can add.
const ERROR_BOUND: f64 = 1.0 / 256.0;

struct Data {
    /// The input and its two gates.
    rows: [Buffer<bf16>; 3],
    filters: Buffer<Complex<f32>>,
    output: Buffer<bf16>,
}

pub fn table(track: &Track) -> Result<()> {
    header("Gated convolution of `bf16`, 64 × 768 rows: time over the copy's", &["N", OURS]);
    macro_rules! each {
        ($($kernel:ident)*) => {$(
            race(track, $kernel::Kernel::SIZE, |Data { rows: [x, gate_in, gate_out], filters, output }| {
                $kernel::launch(&track.device, &*x, &*gate_in, &*gate_out, &*filters, output)
            })?;
        )*};
    }
    each!(n256 n1024 n4096 n16384 n32768);
    Ok(())
}

fn race(track: &Track, size: usize, launch: impl Fn(&mut Data) -> Result<(), Error>) -> Result<()> {
    let device = &track.device;
    let bins = size / 2 + 1;
    let noise = |seed| Transform::Forward.random_rows(PERIOD, 1, Precision::F32, seed);
    let signal = |seed| repeated(device, &narrow(&noise(seed)), ROWS * size);
    let mut data = Data {
        rows: [signal(1)?, signal(2)?, signal(3)?],
        filters: repeated(device, &narrow(&noise(4)), CHANNELS * bins)?,
        output: device.zeros(ROWS * size)?,
    };
    for row in [0, 9 * CHANNELS + 5, ROWS - 1] {
        let own = row * size..(row + 1) * size;
        data.output.slice_mut(own.clone())?.copy_from(&poison(size))?;
        launch(&mut data)?;
        let items = |buffer: &Buffer<bf16>| Ok::<_, Error>(widen(&buffer.slice(own.clone())?.download()?));
        let [x, gate_in, gate_out] = data.rows.each_ref().map(items);
        let channel = row % CHANNELS;
        let filter = widen(&data.filters.slice(channel * bins..(channel + 1) * bins)?.download()?);
        let spectrum = product(&Transform::R2c.apply(size, &product(&x?, &gate_in?)), &filter);
        let gated = product(&Transform::C2r.apply(size, &spectrum), &gate_out?);
        let error = relative_error(&items(&data.output)?, &Vec::from_iter(gated.iter().map(|y| y / size as f64)));
        ensure!(error <= ERROR_BOUND, "row {row} of {size} has an error of {error:.2e}");
    }
    println!("| {size} | {:.2} |", track.copies(4 * ROWS * size * size_of::<bf16>(), || launch(&mut data))?);
    Ok(())
}

fn product(a: &[Complex64], b: &[Complex64]) -> Vec<Complex64> {
    a.iter().zip(b).map(|(a, b)| a * b).collect()
}
