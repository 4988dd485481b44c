//! Run-time plans beside cuFFT's, whose results they must have.

use std::fmt;
use std::process::Command;
use std::time::Instant;

use anyhow::{Result, ensure};
use cudarc::driver::{DevicePtr, result};
use fft_kernel::{Buffer, Complex, Device, Plan, PlanItem, Planner};
use fft_oracle::{Complex64, Item, Precision, Transform, narrow, poison, relative_error, typical_error, widen};

use crate::cufft::{self, Batch};
use crate::launch::{Buffers, POINTS};
use crate::race::Track;
use crate::tables::{CUFFT, OURS, header, print_summary};
use crate::timing::medians;
use crate::transfer::{repeated, to_peer};

const SAMPLE_SEED: u64 = 20_273;
/// The noise repeats after so many items, which is a prime.
const NOISE_PERIOD: usize = 1_000_003;
/// So many items at each end of the results are compared.
const COMPARED: usize = 1 << 18;
/// The distance between the results, over the oracle's formula for the error. Most of it may be cuFFT's.
const AGREEMENT: f64 = 10.0;

const COLUMNS: [&str; 6] = ["Shape", "Passes", OURS, CUFFT, "Speed-up", "Planning, ms"];

struct Case {
    transform: Transform,
    precision: Precision,
    shape: Vec<usize>,
    arrays: usize,
}

pub fn large_shapes(track: &Track) -> Result<()> {
    header("Plans in f32: time over the copy's", &COLUMNS);
    let [complex, real] = [Transform::Forward, Transform::R2c]
        .map(|transform| move |shape: &[usize]| Case::new(transform, Precision::F32, shape));
    let on_the_chip = [
        real(&[64; 2]),
        complex(&[128; 2]),
        complex(&[32; 3]),
        complex(&[44_100]),
        real(&[224; 2]),
        complex(&[256; 2]),
    ];
    let rows = [1 << 20, 1 << 24, 128_521].map(|len| complex(&[len]));
    let pictures = [complex(&[600; 2]), complex(&[1024; 2]), real(&[1080, 1920]), complex(&[2160, 3840])];
    let volumes = [complex(&[256; 3]), Case { arrays: 1, ..complex(&[256; 3]) }, real(&[400; 3])];
    on_the_chip.iter().chain(&rows).chain(&pictures).chain(&volumes).try_for_each(|case| case.race(track).map(drop))?;
    small_cosines(track)
}

/// cuFFT has no DCT.
fn small_cosines(track: &Track) -> Result<()> {
    let device = &track.device;
    let transform = fft_kernel::Transform::dct(2, &[POINTS / 64, 8, 8]).axes(&[1, 2]);
    let plan: Plan<f32> = Planner::new(device).cache(None).plan(&transform)?;
    let tile = Transform::R2c.random_rows(64, 1, Precision::F32, 1);
    let input = repeated(device, &narrow::<f32>(&tile), POINTS)?;
    let mut output = repeated(device, &poison::<f32>(1), POINTS)?;
    plan.run(device, &input, &mut output)?;
    let cosine = |k: usize, n: usize| 2.0 * (std::f64::consts::PI * (k * (2 * n + 1)) as f64 / 16.0).cos();
    let item = |k: usize| (0..64).map(|n| tile[n] * cosine(k / 8, n / 8) * cosine(k % 8, n % 8)).sum();
    let error = relative_error(&widen(&output.slice(POINTS - 64..)?.download()?), &Vec::from_iter((0..64).map(item)));
    ensure!(error <= 3.0 * typical_error(64, Precision::F32), "the DCT has an error of {error:.2e}");

    let copies = track.copies(8 * POINTS, || plan.run(device, &input, &mut output))?;
    println!("| DCT 8 × 8 | {} | {copies:.2} | | | |", plan.passes());
    Ok(())
}

pub fn sample(track: &Track) -> Result<()> {
    header("Plans for a sample of shapes: time over the copy's", &COLUMNS);
    let gains = sampled().map(|case| case.race(track)).collect::<Result<Vec<_>>>()?;
    println!();
    print_summary("the sample", &gains);
    Ok(())
}

fn sampled() -> impl Iterator<Item = Case> {
    let mut random = fastrand::Rng::with_seed(SAMPLE_SEED);
    (0..60).map(move |number| Case::random(&mut random, 1 + number % 3))
}

/// The Python package beside `torch.fft`. The bundle's script puts the package and the example on `PYTHONPATH`.
pub fn from_python(_: &Track) -> Result<()> {
    let word =
        |case: Case| format!("{case}:{:?}:{:?}:{}:{:?}", case.transform, case.precision, case.arrays, case.shape);
    let library = std::env::current_exe()?.with_file_name("liblong_convolution.so");
    let mut python = Command::new("python3");
    python.args(["-c", include_str!("../peers/torch_fft.py")]).arg(library).args(sampled().map(word));
    ensure!(python.status()?.success(), "the script failed");
    Ok(())
}

impl Case {
    /// With as many arrays as fill a launch.
    fn new(transform: Transform, precision: Precision, shape: &[usize]) -> Self {
        let points = if precision == Precision::F64 { POINTS / 2 } else { POINTS };
        Self { transform, precision, shape: shape.into(), arrays: (points / shape.iter().product::<usize>()).max(1) }
    }

    /// Its lengths are spread evenly in their logarithms. A third are powers of two, half are smooth, and a sixth are any.
    /// A sixth are one array.
    fn random(random: &mut fastrand::Rng, axes: usize) -> Self {
        let transform = [Transform::Forward, Transform::Forward, Transform::R2c, Transform::C2r][random.usize(..4)];
        let precision = if random.u8(..4) == 0 { Precision::F64 } else { Precision::F32 };
        let family = random.u8(..6);
        let [least, most] = [[12.0, 23.0], [5.0, 12.0], [4.0, 8.3]][axes - 1];
        let is_smooth = |len: &usize| [2, 3, 5, 7].iter().fold(*len, |rest, &prime| without(rest, prime)) == 1;
        let length = |_| {
            let bits: f64 = least + (most - least) * random.f64();
            match family {
                0 | 1 => 1 << bits.round() as u32,
                2..=4 => (bits.exp2() as usize..).find(is_smooth).expect("they do not end"),
                _ => bits.exp2() as usize,
            }
        };
        let batch = Self::new(transform, precision, &Vec::from_iter((0..axes).map(length)));
        if random.u8(..6) == 0 { Self { arrays: 1, ..batch } } else { batch }
    }

    fn description(&self, transform: Transform) -> fft_kernel::Transform {
        let shape = [&[self.arrays], &self.shape[..]].concat();
        let whole = match transform {
            Transform::R2c => fft_kernel::Transform::r2c(&shape),
            Transform::C2r => fft_kernel::Transform::c2r(&shape),
            _ => fft_kernel::Transform::c2c(&shape),
        };
        whole.axes(&Vec::from_iter(1..shape.len()))
    }

    /// Prints a row, and gives the untuned plan's speed-up.
    fn race(&self, track: &Track) -> Result<f64> {
        macro_rules! in_precision {
            ($real:ty) => {
                match self.transform {
                    Transform::R2c => self.race_on::<$real, Complex<$real>>(track, self.signal(&track.device)?),
                    Transform::C2r => {
                        self.race_on::<Complex<$real>, $real>(track, self.spectrum::<$real, _>(&track.device)?)
                    }
                    _ => self.race_on::<Complex<$real>, Complex<$real>>(track, self.signal(&track.device)?),
                }
            };
        }
        if self.precision == Precision::F64 { in_precision!(f64) } else { in_precision!(f32) }
    }

    fn signal<T: Item>(&self, device: &Device) -> Result<Buffer<T>> {
        let noise = narrow::<T>(&Transform::Forward.random_rows(NOISE_PERIOD, 1, self.precision, 1));
        repeated(device, &noise, self.arrays * self.shape.iter().product::<usize>())
    }

    /// That of a real signal, since cuFFT's result is undefined for any other.
    fn spectrum<R: Item + PlanItem, C: Item + PlanItem>(&self, device: &Device) -> Result<Buffer<C>> {
        let forward = self.description(Transform::R2c);
        let mut bins = repeated(device, &poison(1), forward.output_shape().iter().product())?;
        Plan::<R, C>::new(device, &forward)?.run(device, &self.signal(device)?, &mut bins)?;
        Ok(bins)
    }

    fn race_on<I: Item + PlanItem, O: Item + PlanItem>(&self, track: &Track, input: Buffer<I>) -> Result<f64> {
        let Track { device, peers } = track;
        let description = self.description(self.transform);
        let start = Instant::now();
        let plan = Planner::new(device).cache(None).plan::<I, O>(&description)?;
        let planning = 1e3 * start.elapsed().as_secs_f64();

        let mut output = device.zeros::<O>(description.output_shape().iter().product())?;
        let bytes = [input.len() * size_of::<I>(), output.len() * size_of::<O>()];
        let memory = bytes.map(|_| peers.stream.alloc_zeros::<u8>(bytes[0].max(bytes[1])));
        let memory = memory.into_iter().collect::<Result<Vec<_>, _>>()?;
        let [from, to] = [0, 1].map(|end| memory[end].device_ptr(&peers.stream).0);
        let &Self { transform, precision, ref shape, arrays } = self;
        let batch = Batch { transform, precision, shape: shape.clone(), rows: arrays, input_distance: None };
        let theirs = cufft::Plan::new(&peers.stream, &batch, Vec::new())?;
        let copy = peers.copy((bytes[0] + bytes[1]) / 2);

        let compared = COMPARED.min(output.len());
        let starts = [0, output.len() - compared];
        let mut expected = poison::<O>(2 * compared);
        // SAFETY: the memory has the plan's types and arrays, and each step is waited for.
        unsafe {
            device.synchronize()?;
            to_peer(device, &input, from)?;
            device.synchronize()?;
            theirs.run(from, to)?;
            device.synchronize()?;
            for (start, part) in starts.into_iter().zip(expected.chunks_mut(compared)) {
                result::memcpy_dtoh_sync(part, to + (start * size_of::<O>()) as u64)?;
            }
        }
        starts.iter().try_for_each(|&start| output.slice_mut(start..start + compared)?.copy_from(&poison(compared)))?;
        plan.run(device, &input, &mut output)?;
        let [first, last] = starts.map(|start| output.slice(start..start + compared)?.download());
        self.check(&widen(&[first?, last?].concat()), &widen(&expected))?;

        let times = medians(3, |contender, launches| {
            for _ in 0..launches {
                match contender {
                    0 => plan.run(device, &input, &mut output)?,
                    // SAFETY: the buffers have the plan's items, and outlive its runs.
                    1 => unsafe { theirs.run(from, to) }?,
                    _ => copy(Buffers { input: from, output: to, filter: 0 })?,
                }
            }
            Ok(device.synchronize()?)
        })?;
        let [ours, cufft] = [times[0], times[1]].map(|time| time / times[2]);
        let gain = cufft / ours;
        println!("| {self} | {} | {ours:.2} | {cufft:.2} | {gain:.2} | {planning:.0} |", plan.passes());
        Ok(gain)
    }

    fn check(&self, ours: &[Complex64], theirs: &[Complex64]) -> Result<()> {
        let typical = self.shape.iter().map(|&len| typical_error(len, self.precision).powi(2)).sum::<f64>().sqrt();
        let distance = relative_error(ours, theirs);
        ensure!(distance <= AGREEMENT * typical, "{self}: the results are {distance:.2e} apart");
        Ok(())
    }
}

fn without(len: usize, prime: usize) -> usize {
    if len.is_multiple_of(prime) { without(len / prime, prime) } else { len }
}

impl fmt::Display for Case {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let kind = match self.transform {
            Transform::R2c => "R2C ",
            Transform::C2r => "C2R ",
            _ => "",
        };
        let shape = Vec::from_iter(self.shape.iter().map(usize::to_string)).join(" × ");
        let precision = if self.precision == Precision::F64 { ", f64" } else { "" };
        write!(f, "{kind}{shape}{precision}{}", if self.arrays == 1 { ", one array" } else { "" })
    }
}
