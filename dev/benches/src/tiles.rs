//! Tiles, several transforms and groups, beside a device copy of the bytes that each reads and writes.

use anyhow::{Result, ensure};
use fft_kernel::{Buffer, Complex, Description, Device, Error, Slice, SliceMut};
use fft_oracle::{Complex64, Item, Precision, Transform, error_bound, narrow, poison, relative_error, widen};

use crate::launch::POINTS;
use crate::race::Track;
use crate::tables::{OURS, header};
use crate::tile_kernels::*;

/// The input repeats after so many items, which is no multiple of a row.
const PERIOD: usize = 100_003;

macro_rules! plain {
    ($noise:ident, $transform:ident, $label:literal: $($kernel:ident)*) => {$({
        let sides = $kernel::Kernel::SIDES;
        let label = format!("{} {}", $label, Vec::from_iter(sides.iter().map(usize::to_string)).join(" × "));
        let oracle = |tile: &[Complex64]| Transform::$transform.apply_to_tiles(Precision::F32, sides, tile);
        $noise.race(&label, $kernel::Kernel::SIZE, 1.0, oracle, |device, x, y| $kernel::launch(device, x, y))?;
    })*};
}

pub fn table(track: &Track) -> Result<()> {
    header("Tiles, several transforms and groups: time over the copy's", &["Work", OURS]);
    let complex = Noise::<Complex<f32>>::new(track)?;
    let real = Noise::<f32>::new(track)?;
    plain!(complex, Forward, "C2C": c2c_16 c2c_32 c2c_64 c2c_128 c2c_60 c2c_cube);
    plain!(real, R2c, "R2C": r2c_16 r2c_32 r2c_64 r2c_128 r2c_60 r2c_cube);
    convolution(&complex)?;
    displacements(&real)?;
    upsampling(&real)?;
    beams(&complex)
}

fn convolution(noise: &Noise<Complex<f32>>) -> Result<()> {
    let filter = Transform::Forward.random_rows(4096, 1, Precision::F32, 2);
    let oracle = |tile: &[Complex64]| {
        let bins = Transform::Forward.apply_to_tiles(Precision::F32, &[64, 64], tile);
        let products = Vec::from_iter(bins.iter().zip(&filter).map(|(z, factor)| z * factor));
        Transform::Inverse.apply_to_tiles(Precision::F32, &[64, 64], &products)
    };
    let filter = noise.track.device.upload(&narrow(&filter))?;
    noise.race("Convolution of 64 × 64", 4096, 2.0, oracle, |device, x, y| convolve::launch(device, x, &filter, y))
}

/// The second exposure is the first, a line later, so each tile has moved by −1.
fn displacements(noise: &Noise<f32>) -> Result<()> {
    let device = &noise.track.device;
    let tiles = POINTS / 4096 - 1;
    // A buffer of its own, or the two loads would share the card's cache.
    let later = Noise::<f32>::new(noise.track)?;
    let [before, after] = [noise.items.slice(..tiles * 4096)?, later.items.slice(64..64 + tiles * 4096)?];
    let mut peaks = device.zeros(tiles)?;
    displacement::launch(device, before, after, &mut peaks)?;
    ensure!(peaks.download()?.iter().all(|&peak| peak == [63, 0]), "a displacement is wrong");
    let bytes = tiles * (2 * 4096 * 4 + 8);
    print_copies(noise.track, "`displacement` of 64 × 64", bytes, || {
        displacement::launch(device, before, after, &mut peaks)
    })
}

fn upsampling(noise: &Noise<f32>) -> Result<()> {
    let oracle = |row: &[Complex64]| {
        let mut bins = Vec::from_iter(Transform::R2c.apply(256, row).iter().map(|z| z / 256.0));
        bins[128] /= 2.0;
        bins.resize(513, Complex64::ZERO);
        Transform::C2r.apply(1024, &bins)
    };
    noise.race("`upsample` from 256 to 1024", 256, 2.0, oracle, |device, x, y| upsample::launch(device, x, y))
}

fn beams(noise: &Noise<Complex<f32>>) -> Result<()> {
    let weights = Transform::Forward.random_rows(16, 16, Precision::F32, 2);
    let oracle = |rows: &[Complex64]| {
        let spectra = Transform::Forward.apply(256, rows);
        let beam = |index: usize| {
            (0..16).map(|from| weights[index / 256 * 16 + from] * spectra[from * 256 + index % 256]).sum()
        };
        (0..rows.len()).map(beam).collect()
    };
    let weights = noise.track.device.upload(&narrow(&weights))?;
    noise.race("`beamform`, 16 rows of 256", 16 * 256, 2.0, oracle, |device, x, y| {
        beamform::launch(device, x, &weights, y)
    })
}

struct Noise<'a, T> {
    track: &'a Track,
    items: Buffer<T>,
}

impl<'a, T: Item> Noise<'a, T> {
    fn new(track: &'a Track) -> Result<Self> {
        let period = narrow::<T>(&Transform::Forward.random_rows(PERIOD, 1, Precision::F32, 1));
        Ok(Self { track, items: track.device.upload(&period.repeat(POINTS.div_ceil(PERIOD))[..POINTS])? })
    }

    /// Prints a row for a kernel that makes what `oracle` does of each `len` items, with so many transforms' error.
    fn race<O: Item>(
        &self,
        label: &str,
        len: usize,
        transforms: f64,
        oracle: impl Fn(&[Complex64]) -> Vec<Complex64>,
        launch: impl Fn(&Device, Slice<T>, SliceMut<O>) -> Result<(), Error>,
    ) -> Result<()> {
        let device = &self.track.device;
        let expected =
            |unit: usize| Ok::<_, Error>(oracle(&widen(&self.items.slice(unit * len..(unit + 1) * len)?.download()?)));
        let output_len = expected(0)?.len();
        let units = POINTS / len.max(output_len);
        let input = self.items.slice(..units * len)?;
        let mut output = device.zeros::<O>(units * output_len)?;
        for unit in [0, units - 1] {
            let own = unit * output_len..(unit + 1) * output_len;
            output.slice_mut(own.clone())?.copy_from(&poison(output_len))?;
            launch(device, input, output.slice_mut(..)?)?;
            let error = relative_error(&widen(&output.slice(own)?.download()?), &expected(unit)?);
            ensure!(error <= transforms * error_bound(len, Precision::F32), "{label} has an error of {error:.2e}");
        }
        let bytes = units * (len * size_of::<T>() + output_len * size_of::<O>());
        print_copies(self.track, label, bytes, || launch(device, input, output.slice_mut(..)?))
    }
}

fn print_copies(track: &Track, label: &str, bytes: usize, launch: impl FnMut() -> Result<(), Error>) -> Result<()> {
    println!("| {label} | {:.2} |", track.copies(bytes, launch)?);
    Ok(())
}
