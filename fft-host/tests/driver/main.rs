//! Drivers and cards that misbehave, played by `stand_in.rs`.
//!
//! A process loads its driver once, so each test runs itself again in a process whose library path has the stand-in.

#![cfg(target_os = "linux")]

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use fft_host::{Device, Error, ErrorKind, Plan, Planner, Transform};
use libloading::Library;
use num_complex::Complex;

const FLAWS_VARIABLE: &str = "STAND_IN";

static STAND_IN_FOLDER: LazyLock<PathBuf> = LazyLock::new(|| {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("stand-in-driver");
    std::fs::create_dir_all(&folder).unwrap();
    let mut rustc = Command::new(std::env::var_os("RUSTC").unwrap_or("rustc".into()));
    rustc.args(["--edition=2024", "--crate-type=cdylib", "-Clink-arg=-Wl,-soname,libcuda.so.1", "-o"]);
    rustc.arg(folder.join("libcuda.so.1")).arg(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/driver/stand_in.rs"));
    assert!(rustc.status().unwrap().success());
    folder
});

/// Runs `body` on a driver with these flaws, and checks that it warns once with this text, or not at all.
fn with_driver(flaws: &str, warning: Option<&str>, body: impl FnOnce()) {
    if let Ok(stated) = std::env::var(FLAWS_VARIABLE) {
        if stated == flaws {
            body();
            println!("the body has run");
        }
        return;
    }
    let mut again = Command::new(std::env::current_exe().unwrap());
    again.args([std::thread::current().name().unwrap(), "--exact", "--nocapture"]).env_remove("FFT_KERNEL_DEVICE");
    let output = again.env(FLAWS_VARIABLE, flaws).env("LD_LIBRARY_PATH", &*STAND_IN_FOLDER).output().unwrap();
    let [stdout, stderr] = [output.stdout, output.stderr].map(|text| String::from_utf8(text).unwrap());
    assert!(output.status.success() && stdout.contains("the body has run"), "{stderr}");
    assert_eq!(stderr.lines().count(), usize::from(warning.is_some()), "{stderr}");
    assert!(warning.is_none_or(|text| stderr.starts_with("warning: ") && stderr.contains(text)), "{stderr}");
}

fn plan(device: &Device, len: usize) -> Result<Plan<Complex<f32>>, Error> {
    Planner::new(device).cache(None).plan(&Transform::c2c(&[len]))
}

#[test]
fn a_card_that_is_full_or_taken_is_passed_over() {
    for flaw in ["0 full", "0 taken"] {
        with_driver(flaw, None, || assert_eq!(Device::best().unwrap().to_string(), "cuda:1 (Stand-in)"));
    }
}

#[test]
fn falling_back_to_the_cpu_gives_one_warning_with_the_cause() {
    let cases = [
        ("mismatch", Some("does not start: the kernel module has another version")),
        ("old", Some("this one is for 11.8")),
        ("stub", Some("a toolkit's stub")),
        ("0 full,1 taken", Some("cuda:0: out of memory (CUDA_ERROR); cannot open cuda:1: the card is busy")),
        ("no cards", None),
    ];
    for (flaws, warning) in cases {
        with_driver(flaws, warning, || (0..3).for_each(|_| assert!(!Device::best().unwrap().is_gpu())));
    }
}

#[test]
fn an_unknown_error_code_is_an_error() {
    with_driver("new code", None, || {
        let error = Device::cuda(0).unwrap().synchronize().unwrap_err();
        assert!(error.kind() == ErrorKind::Driver && error.to_string().ends_with("the error code 4242"), "{error}");
    });
}

#[test]
fn a_kernel_that_the_watchdog_ends_gets_the_cause_and_the_fix() {
    with_driver("watchdog", None, || {
        let error = Device::cuda(0).unwrap().synchronize().unwrap_err().to_string();
        assert!(error.contains("a display's card") && error.contains("launch fewer rows"), "{error}");
    });
}

/// The stand-in would grant it, and says that 1 GiB is free.
#[test]
fn an_integrated_card_has_no_more_memory_than_the_host() {
    with_driver("integrated", None, || {
        let error = Device::cuda(0).unwrap().zeros::<u8>(1 << 46).err().unwrap();
        assert!(error.kind() == ErrorKind::OutOfMemory && !error.to_string().contains("1073741824"), "{error}");
    });
}

#[test]
fn the_threads_own_context_stays_current() {
    with_driver("none", None, || {
        // SAFETY: it is the stand-in, whose functions have these types.
        let (driver, push, get_current) = unsafe {
            let driver = Library::new("libcuda.so.1").unwrap();
            let push: extern "system" fn(usize) -> u32 = *driver.get("cuCtxPushCurrent_v2").unwrap();
            let get_current: extern "system" fn(&mut usize) -> u32 = *driver.get("cuCtxGetCurrent").unwrap();
            (driver, push, get_current)
        };
        let current = || {
            let mut context = usize::MAX;
            get_current(&mut context);
            context
        };
        let use_the_card = |own| {
            let device = Device::cuda(0).unwrap();
            let items = device.upload(&[Complex::ONE; 64]).unwrap();
            plan(&device, 64).unwrap().run(&device.stream().unwrap(), &items, &mut device.zeros(64).unwrap()).unwrap();
            assert_eq!(items.download().unwrap(), [Complex::ONE; 64]);
            assert_eq!(current(), own);
        };
        use_the_card(0);
        push(7);
        use_the_card(7);
        assert_eq!(current(), 7);
        drop(driver);
    });
}

#[test]
fn a_dropped_stream_frees_its_memory_while_its_plan_and_buffers_live() {
    with_driver("none", None, || {
        // SAFETY: it is the stand-in, which runs nothing as it loads.
        let driver = unsafe { Library::new("libcuda.so.1") }.unwrap();
        // SAFETY: the stand-in's function has this type.
        let card_allocations: extern "system" fn() -> usize = *unsafe { driver.get("card_allocations") }.unwrap();
        let device = Device::cuda(0).unwrap();
        let with_scratch = Transform::c2c(&[1, 32771]);
        let with_counters = Transform::c2c(&[64, 1 << 19]);
        for (transform, len) in [(with_scratch, 32771), (with_counters, 64 << 19)] {
            let plan: Plan<Complex<f32>> = Planner::new(&device).cache(None).plan(&transform.axes(&[1])).unwrap();
            let [input, mut output] = [(); 2].map(|()| device.zeros(len).unwrap());
            let before = card_allocations();
            let stream = device.stream().unwrap();
            plan.run(&stream, &input, &mut output).unwrap();
            assert_eq!(card_allocations(), before + 1);
            drop(stream);
            assert_eq!(card_allocations(), before);
        }
    });
}

#[test]
fn the_drivers_log_is_cut_to_its_first_lines() {
    with_driver("bad PTX", None, || {
        let error = Device::cuda(0).and_then(|device| plan(&device, 64)).unwrap_err().to_string();
        assert!(error.contains("refused its PTX") && error.contains("line 1: bad store"), "{error}");
        assert!(error.lines().count() <= 6 && error.ends_with("left out)"), "{error}");
    });
}

#[test]
fn only_a_driver_that_is_new_enough_gets_a_clusters_restricted_fence() {
    let cluster = || plan(&Device::cuda(0).unwrap(), 65536);
    with_driver("12.6,no PTX 8.6", None, || assert_eq!(cluster().unwrap().passes(), 1));
    with_driver("no PTX 8.6", None, || assert!(cluster().unwrap_err().to_string().contains("refused its PTX")));
}

#[test]
fn a_slice_of_a_card_plans_no_clusters_that_it_has_no_room_for() {
    for (flaw, passes) in [("none", 1), ("slice", 2)] {
        with_driver(flaw, None, || {
            let device = Device::cuda(0).unwrap();
            assert_eq!(plan(&device, 65536).unwrap().passes(), passes);
            assert_eq!(device.acting_as(120).is_ok(), flaw == "none");
            assert_eq!(device.acting_as(75).unwrap().to_string(), "cuda:0:sm75 (Stand-in)");
        });
    }
}
