//! Databases and tuning caches that earlier releases wrote. They must open, and run on a card, in every later one.

use std::cell::Cell;
use std::time::Duration;

use fft_device::Complex;
use fft_host::{Convolution, Database, Device, Norm, Plan, PlanItem, Planner, Transform};
use fft_oracle::Transform::{Forward, Inverse};
use fft_oracle::{Complex64, Item, Precision, narrow, poison, relative_error, typical_error, widen};
use tempfile::TempDir;

use crate::planner;
use crate::stored::{check, read};

const HEADER_BYTES: usize = 24;

fn with_checksum(mut bytes: Vec<u8>) -> Vec<u8> {
    let checksum = crc32fast::hash(&bytes[HEADER_BYTES..]);
    bytes[HEADER_BYTES - 4..HEADER_BYTES].copy_from_slice(&checksum.to_le_bytes());
    bytes
}

/// The result for an input that starts at item `start` of its buffer.
fn run<I: Item + PlanItem, O: Item + PlanItem>(
    device: &Device,
    plan: &Plan<I, O>,
    input: &[Complex64],
    start: usize,
    outputs: usize,
) -> Vec<Complex64> {
    let x = device.upload(&[poison(start), narrow::<I>(input)].concat()).unwrap();
    let mut y = device.upload(&poison::<O>(outputs)).unwrap();
    plan.run(device, x.slice(start..).unwrap(), &mut y).unwrap();
    widen(&y.download().unwrap())
}

/// The first `bins` of each row of the spectra of pictures, by their definition.
fn spectra(pictures: &[Complex64], [height, width]: [usize; 2], bins: usize) -> Vec<Complex64> {
    let bin = |picture: &[Complex64], k: usize| {
        let turns =
            |n: usize| (n / width * (k / bins)) as f64 / height as f64 + (n % width * (k % bins)) as f64 / width as f64;
        picture.iter().enumerate().map(|(n, x)| x * Complex64::cis(-std::f64::consts::TAU * turns(n))).sum()
    };
    pictures.chunks(height * width).flat_map(|picture| (0..height * bins).map(move |k| bin(picture, k))).collect()
}

fn real_noise(len: usize) -> Vec<Complex64> {
    fft_oracle::Transform::R2c.random_rows(len, 1, Precision::F32, 1)
}

#[test]
fn a_database_of_version_1_opens() {
    let device = Device::best().unwrap();
    let database = read(include_bytes!("version_1.plans")).unwrap();
    assert_eq!(Vec::from_iter(database.contents()), [(&*format!("{}, in f32", Transform::c2c(&[64])), "sm_75")]);
    check(&device, planner(&device).database(&database), 64);
}

/// A right result would not show whose kernel ran. So the stored forward kernel is filed under the inverse transform.
#[test]
fn a_card_runs_the_stored_kernel_and_not_one_of_its_own() {
    let mut bytes = include_bytes!("version_1.plans").to_vec();
    let direction = bytes.windows(7).position(|word| word == b"forward").unwrap();
    bytes[direction..][..7].copy_from_slice(b"inverse");
    let database = read(&with_checksum(bytes)).unwrap();
    let transform = Transform::c2c(&[64]).inverse();
    assert_eq!(database.contents().next().unwrap().0, format!("{transform}, in f32"));

    let device = Device::best().unwrap();
    let input = Forward.random_rows(64, 1, Precision::F32, 1);
    let stored = if device.is_gpu() { Forward } else { Inverse };
    for (planner, expected) in [(planner(&device), Inverse), (planner(&device).database(&database), stored)] {
        let plan: Plan<Complex<f32>> = planner.plan(&transform).unwrap();
        let mut output = device.upload(&poison(64)).unwrap();
        plan.run(&device, &device.upload(&narrow(&input)).unwrap(), &mut output).unwrap();
        let error = relative_error(&widen(&output.download().unwrap()), &expected.apply(64, &input));
        assert!(error <= 1.5 * typical_error(64, Precision::F32), "{error:e}");
    }
}

/// Each file has a real transform of two passes, a DCT in `f64`, and a convolution, which has a setup.
#[test]
fn each_version_gives_all_of_its_plans_and_is_saved_again_whole() {
    let device = Device::best().unwrap();
    let files: [&[u8]; 2] = [include_bytes!("version_1_several.plans"), include_bytes!("version_2_several.plans")];
    let saved_again = |database: Database| [read(&database.to_bytes()).unwrap(), database];
    for database in files.into_iter().flat_map(|bytes| saved_again(read(bytes).unwrap())) {
        assert_eq!(Vec::from_iter(database.contents().map(|(_, made_for)| made_for)), ["sm_75", "sm_86", "sm_75"]);
        let planner = planner(&device).database(&database);
        let pictures: Plan<f32, Complex<f32>> = planner.plan(&Transform::r2c(&[6, 10])).unwrap();
        let cosines: Plan<f64> = planner.plan(&Transform::dct(2, &[12]).norm(Norm::Ortho)).unwrap();
        let taps = device.upload(&[0.0_f32, 0.0, 0.0, 2.0, 0.0]).unwrap();
        let delay: Plan<f32> = planner.convolution(&Convolution::new(&[3, 12], &[5]), &taps).unwrap();

        let x = real_noise(60);
        let cosine = |k: usize| {
            let term = |n: usize| x[n] * (std::f64::consts::PI * (k * (2 * n + 1)) as f64 / 24.0).cos();
            (0..12).map(term).sum::<Complex64>() / if k == 0 { 12_f64 } else { 6.0 }.sqrt()
        };
        let delayed =
            |n: usize| if (3..15).contains(&(n % 16)) { 2.0 * x[n / 16 * 12 + n % 16 - 3] } else { Complex64::ZERO };
        let bound = 2.0 * typical_error(60, Precision::F32);
        for start in [0, 1] {
            assert!(relative_error(&run(&device, &pictures, &x, start, 36), &spectra(&x, [6, 10], 6)) < bound);
            assert!(
                relative_error(&run(&device, &cosines, &x[..12], start, 12), &Vec::from_iter((0..12).map(cosine)))
                    < 1e-14
            );
            assert!(
                relative_error(&run(&device, &delay, &x[..36], start, 48), &Vec::from_iter((0..48).map(delayed)))
                    < bound
            );
        }
    }
}

/// A card joins the stored passes in a persistent kernel.
#[test]
fn a_database_of_version_3_opens() {
    const SHAPE: [usize; 2] = [13, 1 << 18];
    let device = Device::best().unwrap();
    let transform = Transform::c2c(&SHAPE).axes(&[1]);
    let database = read(include_bytes!("version_3.plans")).unwrap();
    assert_eq!(Vec::from_iter(database.contents()), [(&*format!("{transform}, in f32"), "sm_80")]);
    let plan: Plan<Complex<f32>> = planner(&device).database(&database).plan(&transform).unwrap();
    let x = Forward.random_rows(SHAPE[1], SHAPE[0], Precision::F32, 1);
    let error = relative_error(&run(&device, &plan, &x, 0, x.len()), &Forward.apply(SHAPE[1], &x));
    assert!(error <= 1.5 * typical_error(SHAPE[1], Precision::F32), "{error:e}");
}

fn tiles() -> Transform {
    Transform::c2c(&[8, 16, 16]).axes(&[1, 2])
}

/// A cache of version 1 with a tuned plan of [`tiles`], filed under `transform`. The CPU device wrote it, so the card's
/// name takes the place of `cpu`.
fn old_cache(device: &Device, transform: &Transform) -> TempDir {
    let name = device.to_string();
    let made_for = format!("{}, by generator 0.1.0-3", name.split(['(', ')']).nth(1).unwrap_or("cpu"));
    let job = format!("{transform}, in f32");
    let bytes = include_bytes!("version_1_cache.plans");
    // The count of records and the job come first. A short string has one byte for its length.
    let (before, after) = bytes.split_at(HEADER_BYTES + 2 + job.len());
    let before = [&before[..HEADER_BYTES + 2], job.as_bytes()].concat();
    let bytes =
        [&before[..], &[made_for.len() as u8], made_for.as_bytes(), &after[1 + usize::from(after[0])..]].concat();
    let folder = tempfile::tempdir().unwrap();
    let [first, second] = [job, made_for].map(|key| crc32fast::hash(key.as_bytes()));
    std::fs::write(folder.path().join(format!("{first:08x}-{second:08x}.plans")), with_checksum(bytes)).unwrap();
    folder
}

/// Checks that a plan of `transform` gives the forward spectra of [`tiles`], or else their conjugates.
fn check_tiles(device: &Device, planner: Planner, transform: &Transform, is_forward: bool) {
    let plan: Plan<Complex<f32>> = planner.plan(transform).unwrap();
    let x = real_noise(8 * 256);
    let expected = Vec::from_iter(spectra(&x, [16, 16], 16).into_iter().map(|z| if is_forward { z } else { z.conj() }));
    let error = relative_error(&run(device, &plan, &x, 0, x.len()), &expected);
    assert!(error <= 1.5 * typical_error(256, Precision::F32), "{error:e}");
}

/// The first release had no acting, so its caches are for the hardware itself.
fn hardware() -> Device {
    if Device::best().unwrap().is_gpu() { Device::cuda(0).unwrap() } else { Device::cpu() }
}

/// As for a database, the forward kernel is filed under the inverse transform, which shows that a card runs it.
#[test]
fn a_cache_of_version_1_is_used() {
    let device = hardware();
    let inverse = tiles().inverse();
    let folder = old_cache(&device, &inverse);
    check_tiles(&device, planner(&device), &inverse, false);
    check_tiles(&device, planner(&device).cache(Some(folder.path())), &inverse, device.is_gpu());
}

#[test]
fn tuning_times_a_cached_plan_of_version_1_once_beside_the_new_ones() {
    let device = hardware();
    let folder = old_cache(&device, &tiles());
    let tried = || {
        let tried = Cell::new(0);
        let planner = planner(&device).cache(Some(folder.path())).tune(Duration::ZERO);
        check_tiles(&device, planner.progress(&|progress| tried.set(progress.tried)), &tiles(), true);
        tried.get()
    };
    assert_eq!([tried(), tried()], [2, 0], "with no budget, it tries only the untuned plan and the old one");
}

#[test]
fn a_stored_clusters_race_is_mended() {
    let mut database = Database::new();
    database.add::<f32, Complex<f32>>(&Transform::r2c(&[512, 131_072]).axes(&[1]), 90).unwrap();
    let ordered = database.to_bytes();
    let mut racing = Vec::new();
    let mut rest = &ordered[..];
    while let Some(start) = rest.windows(8).position(|bytes| bytes == b".version") {
        // Each module follows its length, which takes three bytes from 16 KiB to 2 MiB.
        let (before, stored) = rest.split_at(start - 3);
        let ptx: &str;
        (ptx, rest) = postcard::take_from_bytes(stored).unwrap();
        let old = ptx.replace(&fft_passes::print::cluster_arrival(), "bar.sync 0;\nbarrier.cluster.arrive.relaxed");
        racing.extend([before, &postcard::to_stdvec(&old).unwrap()].concat());
    }
    racing.extend(rest);
    assert!(racing != ordered);
    assert!(read(&with_checksum(racing)).unwrap().to_bytes() == ordered);
}
