//! Tuning, its cache, and kernel databases.

use std::cell::Cell;
use std::path::Path;
use std::time::Duration;

use fft_device::Complex;
use fft_host::{Database, Device, ErrorKind, Plan, Planner, Transform};
use fft_oracle::Transform::{Forward, R2c};
use fft_oracle::{Precision, fftw_error, narrow, poison, relative_error, widen};

use crate::errors::assert_error;
use crate::planner;

fn check(device: &Device, planner: Planner, len: usize) {
    let plan: Plan<Complex<f32>> = planner.plan(&Transform::c2c(&[len])).unwrap();
    let (input, mut output) = (Forward.random_rows(len, 1, Precision::F32, 1), device.upload(&poison(len)).unwrap());
    plan.run(device, &device.upload(&narrow(&input)).unwrap(), &mut output).unwrap();
    assert!(
        relative_error(&widen(&output.download().unwrap()), &Forward.apply(len, &input))
            <= 1.5 * fftw_error(len, Precision::F32)
    );
}

/// The candidates that were tried for a right plan.
fn tuned(device: &Device, folder: &Path, budget: Duration) -> usize {
    let tried = Cell::new(0);
    check(
        device,
        planner(device).cache(Some(folder)).tune(budget).progress(&|progress| tried.set(progress.tried)),
        1024,
    );
    tried.get()
}

#[test]
fn tuning_is_remembered_and_a_damaged_cache_is_replaced() {
    let (device, folder) = (Device::best().unwrap(), tempfile::tempdir().unwrap());
    // The candidates after the four of `ept` depend on which of those wins.
    let tried = [(); 2].map(|()| tuned(&device, folder.path(), Duration::MAX));
    assert!(tried[0] > 4 && tried[1] == 0, "{tried:?}");
    let file = folder.path().read_dir().unwrap().next().unwrap().unwrap().path();
    let mut flipped = std::fs::read(&file).unwrap();
    flipped[5000] ^= 1;
    for damaged in [&flipped, &flipped[..18], b""] {
        std::fs::write(&file, damaged).unwrap();
        assert_eq!([(); 2].map(|()| tuned(&device, folder.path(), Duration::ZERO)), [1, 0]);
    }
    assert_eq!([(); 2].map(|()| tuned(&device, &file.join("no folder"), Duration::ZERO)), [1, 1]);
}

#[test]
fn writers_at_once_leave_one_whole_file() {
    let (device, folder) = (Device::best().unwrap(), tempfile::tempdir().unwrap());
    std::thread::scope(|scope| [(); 4].map(|()| drop(scope.spawn(|| tuned(&device, folder.path(), Duration::ZERO)))));
    assert_eq!((folder.path().read_dir().unwrap().count(), tuned(&device, folder.path(), Duration::ZERO)), (1, 0));
}

fn read(bytes: &[u8]) -> Result<Database, fft_host::Error> {
    // SAFETY: they are this project's own.
    unsafe { Database::from_bytes(bytes) }
}

/// Made by the first release. It must open, and run on a card, in every later one.
#[test]
fn a_database_of_version_1_opens() {
    let (device, database) = (Device::best().unwrap(), read(include_bytes!("version_1.plans")).unwrap());
    assert_eq!(Vec::from_iter(database.contents()), [(&*format!("{}, in f32", Transform::c2c(&[64])), "sm_75")]);
    check(&device, planner(&device).database(&database), 64);
}

#[test]
fn a_stored_plan_takes_a_slice_that_starts_at_an_odd_real() {
    let (device, transform, mut database) = (Device::best().unwrap(), Transform::r2c(&[512]), Database::new());
    database.add::<f32, Complex<f32>>(&transform, 75).unwrap();
    let plan: Plan<f32, Complex<f32>> = planner(&device).database(&database).plan(&transform).unwrap();
    let (input, mut bins) = (R2c.random_rows(513, 1, Precision::F32, 1), device.upload(&poison(257)).unwrap());
    plan.run(&device, device.upload(&narrow(&input)).unwrap().slice(1..).unwrap(), &mut bins).unwrap();
    let error = relative_error(&widen(&bins.download().unwrap()), &R2c.apply(512, &input[1..]));
    assert!(error <= 1.5 * fftw_error(512, Precision::F32));
}

#[test]
fn a_database_gives_right_plans_and_refuses_damage() {
    let (device, mut database) = (Device::best().unwrap(), Database::new());
    for (len, architecture) in [(32768, 75), (10_007, 80), (10_007, 80)] {
        database.add::<Complex<f32>, Complex<f32>>(&Transform::c2c(&[len]), architecture).unwrap();
    }
    let mut bytes = database.to_bytes();
    let database = read(&bytes).unwrap();
    assert_eq!(database.contents().count(), 2);
    [32768, 10_007, 64].into_iter().for_each(|len| check(&device, planner(&device).database(&database), len));
    let plan: Plan<Complex<f32>> = planner(&device).database(&database).plan(&Transform::c2c(&[32768])).unwrap();
    assert!(!device.is_gpu() || plan.passes() == 2, "a card takes the database's plan, which has no cluster");

    assert_error(read(&bytes[..bytes.len() - 1]), ErrorKind::InvalidInput, "damaged or cut short");
    assert_error(read(b"size,ty\n"), ErrorKind::InvalidInput, "does not start as");
    bytes[16] = 2;
    assert_error(read(&bytes), ErrorKind::InvalidInput, "version 2, and this release reads up to 1");
}
