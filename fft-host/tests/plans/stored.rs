//! Tuning, its cache, and kernel databases.

use std::cell::Cell;
use std::fs::File;
use std::path::Path;
use std::time::{Duration, SystemTime};

use fft_device::Complex;
use fft_host::{Convolution, Database, Device, ErrorKind, Extent, Plan, Planner, Transform};
use fft_oracle::Transform::{Forward, R2c};
use fft_oracle::{Precision, narrow, poison, relative_error, typical_error, widen};

use crate::errors::assert_error;
use crate::planner;

pub fn check(device: &Device, planner: Planner, len: usize) {
    let plan: Plan<Complex<f32>> = planner.plan(&Transform::c2c(&[len])).unwrap();
    let input = Forward.random_rows(len, 1, Precision::F32, 1);
    let mut output = device.upload(&poison(len)).unwrap();
    plan.run(device, &device.upload(&narrow(&input)).unwrap(), &mut output).unwrap();
    assert!(
        relative_error(&widen(&output.download().unwrap()), &Forward.apply(len, &input))
            <= 1.5 * typical_error(len, Precision::F32)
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
    let device = Device::best().unwrap();
    let folder = tempfile::tempdir().unwrap();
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
    let device = Device::best().unwrap();
    let folder = tempfile::tempdir().unwrap();
    std::thread::scope(|scope| [(); 4].map(|()| drop(scope.spawn(|| tuned(&device, folder.path(), Duration::ZERO)))));
    assert_eq!((folder.path().read_dir().unwrap().count(), tuned(&device, folder.path(), Duration::ZERO)), (1, 0));
}

#[test]
fn the_cache_is_bounded_and_the_longest_unused_go_first() {
    let device = Device::best().unwrap();
    // Too many files, and too many bytes.
    for (count, bytes, kept) in [(1100, 1, 998), (5, 100 << 20, 2)] {
        let folder = tempfile::tempdir().unwrap();
        let make = |path: &Path, seconds| {
            let file = File::options().append(true).create(true).open(path).unwrap();
            file.set_len(file.metadata().unwrap().len().max(if seconds == 0 { 0 } else { bytes })).unwrap();
            file.set_modified(SystemTime::UNIX_EPOCH + Duration::from_secs(seconds)).unwrap();
        };
        tuned(&device, folder.path(), Duration::ZERO);
        let in_use = folder.path().read_dir().unwrap().next().unwrap().unwrap().path();
        let users_own = folder.path().join("my-own.plans");
        [&in_use, &users_own].into_iter().for_each(|path| make(path, 0));
        let old = |age: u64| folder.path().join(format!("{age:08x}-00000000.plans"));
        (0..count).for_each(|age| make(&old(age), 1_000_000 - age));

        assert_eq!(tuned(&device, folder.path(), Duration::ZERO), 0);
        check(&device, planner(&device).cache(Some(folder.path())).tune(Duration::ZERO), 64);
        assert_eq!(Vec::from_iter((0..count).filter(|&age| old(age).exists())), Vec::from_iter(0..kept));
        assert!(in_use.exists() && users_own.exists());
    }
}

/// Tuning fails if one does not.
#[test]
fn all_candidates_agree() {
    let device = Device::best().unwrap();
    let tuner = || planner(&device).tune(Duration::MAX);
    tuner().plan::<Complex<f32>, Complex<f32>>(&Transform::c2c(&[3, 257]).axes(&[1])).unwrap();
    tuner().plan::<Complex<f64>, f64>(&Transform::c2r(&[12, 50])).unwrap();
    tuner().plan::<f32, f32>(&Transform::dct(1, &[100])).unwrap();
    // Each gives one item, which may be far smaller than its terms.
    for len in 60..80 {
        let convolution = Convolution::new(&[len], &[len]).extent(Extent::Valid);
        tuner().convolution::<f32, f32>(&convolution, &device.zeros(len).unwrap()).unwrap();
    }
}

pub fn read(bytes: &[u8]) -> Result<Database, fft_host::Error> {
    // SAFETY: they are this project's own.
    unsafe { Database::from_bytes(bytes) }
}

#[test]
fn a_stored_plan_takes_a_slice_that_starts_at_an_odd_real() {
    let device = Device::best().unwrap();
    let transform = Transform::r2c(&[512]);
    let mut database = Database::new();
    database.add::<f32, Complex<f32>>(&transform, 75).unwrap();
    let plan: Plan<f32, Complex<f32>> = planner(&device).database(&database).plan(&transform).unwrap();
    let input = R2c.random_rows(513, 1, Precision::F32, 1);
    let mut bins = device.upload(&poison(257)).unwrap();
    plan.run(&device, device.upload(&narrow(&input)).unwrap().slice(1..).unwrap(), &mut bins).unwrap();
    let error = relative_error(&widen(&bins.download().unwrap()), &R2c.apply(512, &input[1..]));
    assert!(error <= 1.5 * typical_error(512, Precision::F32));
}

#[test]
fn a_database_gives_right_plans_and_refuses_damage() {
    let device = Device::best().unwrap();
    let mut database = Database::new();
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
    bytes[16] = 4;
    assert_error(read(&bytes), ErrorKind::InvalidInput, "version 4, and this release reads up to 3");
}
