//! The real PTX, checked with ptxas, which needs no GPU. `cargo xtask test` installs it and sets `PTXAS`.

use std::process::Command;

use fft_codegen::{Plan, Setting};
use fft_kernel::KernelInfo;
use fft_oracle::Transform;
use fft_tests::case::Case;
use fft_tests::kernels::matrix::CASES;
use fft_tests::kernels::{faulty, fused, hand_written, pitfalls};
use rayon::prelude::*;

fn plan(options: &str) -> Plan {
    Plan::new(&Setting::list(options)).unwrap()
}

/// What ptxas says of the kernel.
fn assemble(kernel: &KernelInfo, architecture: &str) -> String {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("kernel.ptx"), kernel.ptx().unwrap()).unwrap();
    let mut ptxas = Command::new(std::env::var_os("PTXAS").unwrap_or("ptxas".into()));
    ptxas.current_dir(&folder).args(["--verbose", "--warning-as-error", "--gpu-name", architecture, "kernel.ptx"]);
    let output = ptxas.output().expect("ptxas is missing; `cargo xtask test` installs it");
    let report = String::from_utf8_lossy(&output.stderr).into_owned();
    assert!(output.status.success(), "{}: {report}", kernel.name());
    report
}

fn stays_in_registers(report: &str) -> bool {
    report.contains(" 0 bytes stack frame, 0 bytes spill stores, 0 bytes spill loads")
}

fn count(kernel: &KernelInfo, instruction: &str) -> usize {
    kernel.ptx().unwrap().lines().filter(|line| line.trim_start().starts_with(instruction)).count()
}

fn barriers(kernel: &KernelInfo) -> usize {
    count(kernel, "bar.") + count(kernel, "barrier.")
}

#[test]
fn every_kernel_assembles_and_the_defaults_stay_in_registers() {
    let spills = |case: &&Case| !stays_in_registers(&assemble(case.info, "sm_90")) && case.is_default();
    assert_eq!(CASES.par_iter().filter(spills).map(Case::name).collect::<Vec<_>>(), [""; 0]);
}

#[test]
fn fused_code_stays_in_registers() {
    let kernels = [
        &fused::convolve::INFO,
        &fused::every_parameter::INFO,
        &fused::power_in_place::INFO,
        &fused::decibels::INFO,
        &pitfalls::there_and_back::INFO,
        &hand_written::two_sizes::INFO,
        &hand_written::there_and_back::INFO,
        &hand_written::rows_of_threads::INFO,
        &hand_written::packed_folded::r2c::INFO,
    ];
    for (kernel, architecture) in kernels.into_iter().flat_map(|kernel| [(kernel, "sm_75"), (kernel, "sm_90")]) {
        let report = assemble(kernel, architecture);
        assert!(stays_in_registers(&report), "{report}");
    }
}

#[test]
fn every_kernel_has_the_barriers_of_its_plan() {
    for case in CASES {
        let plan = plan(case.options);
        let forward = matches!(case.transform, Transform::Forward | Transform::R2c);
        let planned = if forward { plan.forward_barriers() } else { plan.inverse_barriers() };
        assert_eq!(barriers(case.info), planned, "{}", case.options);
    }
}

#[test]
fn branches_around_a_transform_copy_no_barrier() {
    let warp = plan("size = 64, dir = forward, ept = 2, ffts_per_block = 4");
    assert_eq!(barriers(&pitfalls::branch_around::INFO), warp.forward_barriers());
    let block = plan("size = 256, dir = forward, ept = 4, ffts_per_block = 4");
    assert_eq!(barriers(&pitfalls::branch_around_block::INFO), block.forward_barriers());
}

#[test]
fn the_ptx_rounds_as_the_cpu_device_does() {
    for case in CASES {
        // ptxas may contract an operation that has no rounding mode.
        for loose in ["add.f", "sub.f", "mul.f", "mad.f", "add.ftz", "fma.rn.ftz"] {
            assert_eq!(count(case.info, loose), 0, "{loose} in {}", case.options);
        }
    }
}

#[test]
fn complex_values_and_pairs_of_samples_move_in_one_access() {
    for case in CASES.iter().filter(|case| case.is_default() && case.size == 1024) {
        let (plan, ptx) = (plan(case.options), case.info.ptx().unwrap());
        let value_bits = 8 * plan.config.precision.complex_bytes();
        let wide = [format!(".b{value_bits}"), format!(".v2.b{}", value_bits / 2)];
        for access in ["ld.global", "st.global"] {
            let found: usize = wide.iter().map(|width| count(case.info, &format!("{access}{width}"))).sum();
            assert!(found >= plan.thread_points(), "{found} wide {access} in {}:\n{ptx}", case.options);
        }
    }
}

#[test]
fn a_panic_is_never_a_trap() {
    for kernel in [&faulty::weigh_bins::INFO, &faulty::weigh_rows::INFO] {
        assemble(kernel, "sm_90");
        assert_eq!(count(kernel, "trap"), 0);
        assert!(count(kernel, "exit") > 0);
    }
}

#[test]
fn a_module_holds_one_kernel_for_any_driver_from_cuda_12() {
    for case in CASES {
        let ptx = case.info.ptx().unwrap();
        assert_eq!(ptx.matches(".entry ").count(), 1);
        let version = ptx.lines().find_map(|line| line.strip_prefix(".version ")).unwrap();
        assert!(version.parse::<f64>().unwrap() <= 8.0 && ptx.contains(".target sm_75"), "{}", case.options);
    }
}

#[test]
fn the_listed_parameters_are_those_of_the_entry() {
    for kernel in [&fused::every_parameter::INFO, &hand_written::two_sizes::INFO, &hand_written::number_threads::INFO] {
        let (_, entry) = kernel.ptx().unwrap().split_once(&format!(".visible .entry {}(", kernel.entry())).unwrap();
        // `.param .u64 name`, or `.param .align 8 .b8 name[24]`.
        let bytes = |line: &str| match line.split_once('[') {
            Some((_, len)) => len.trim_end_matches([']', ',']).parse::<usize>().unwrap(),
            None => line.split_whitespace().nth(1).unwrap()[2..].parse::<usize>().unwrap() / 8,
        };
        let declared: Vec<usize> = entry.split_once(')').unwrap().0.trim().lines().map(bytes).collect();
        assert_eq!(kernel.parameters().iter().map(|parameter| parameter.bytes).collect::<Vec<_>>(), declared);
    }
    let offsets: Vec<_> = fused::every_parameter::INFO.parameters().iter().map(|parameter| parameter.offset).collect();
    assert_eq!(offsets, [0, 8, 16, 24, 32, 40, 64, 72, 80]);
}

#[test]
fn kernels_from_one_line_of_a_macro_each_get_their_own_ptx() {
    let modules = ["natural_folded", "natural_normal", "packed_folded", "packed_normal", "full_folded", "full_normal"];
    for (pair, module) in hand_written::CASES.chunks(2).zip(modules) {
        for case in pair {
            let origin = case.info.ptx().unwrap().lines().next().unwrap();
            assert!(origin.contains(&format!("::{module}::{}::", case.info.name())), "{origin} for {module}");
        }
    }
}
