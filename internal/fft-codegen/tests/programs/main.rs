//! Every size, `ept` and algorithm, at the level of the `Program`.

mod any_size;
mod clusters;
mod half;
mod tiles;
mod variants;

use std::collections::HashSet;

use fft_codegen::interpret::{cell, transform};
use fft_codegen::program::{Address, RegisterSet, Step};
use fft_codegen::{Plan, Precision, Program, Setting};
use fft_oracle::{self as oracle, Complex64, Layout, Transform};

fn plan(text: &str) -> Plan {
    Plan::new(&Setting::list(text)).unwrap_or_else(|errors| panic!("{text}: {errors:?}"))
}

/// Each size with each `ept` that gives a different plan, in both directions.
fn plans(options: &str) -> Vec<Plan> {
    let mut plans = Vec::new();
    for (precision, largest) in [("f32", 14), ("f64", 13)] {
        for size in (0..=largest).map(|bits| 1_usize << bits) {
            let least = if options.contains("folded") { 4 } else { 2 };
            let most = if precision == "f32" { 64 } else { 32 };
            for ept in
                [2, 4, 8, 16, 32, 64].into_iter().filter(|ept| (least..=most).contains(ept) && size / ept <= 1024)
            {
                if ept <= size.max(least) && (size > 1 || least == 2 && !options.contains("packed")) {
                    plans.push(plan(&format!("size={size}, ept={ept}, precision={precision}, dir=both, {options}")));
                }
            }
        }
    }
    plans
}

fn all_plans() -> Vec<Plan> {
    let whole = ["ty=c2c", "ty=r2c, real_mode=folded", "ty=r2c, real_mode=normal"].into_iter().flat_map(plans);
    let with_variants = whole.flat_map(|plan| plan.variants().into_iter().chain([plan]));
    with_variants.chain(plans_in_parts()).collect()
}

fn plans_in_parts() -> Vec<Plan> {
    let options = ["sm=75", "sm=86", "sm=75, ty=r2c", "sm=75, ty=r2c, real_mode=normal"];
    options.into_iter().flat_map(plans).filter(|plan| plan.value_parts > 1).collect()
}

fn oracle_of(plan: &Plan, forward: bool) -> (Transform, oracle::Precision) {
    let transform = match (plan.config.is_real(), forward) {
        (false, true) => Transform::Forward,
        (false, false) => Transform::Inverse,
        (true, true) => Transform::R2c,
        (true, false) => Transform::C2r,
    };
    let precision = match plan.config.precision {
        Precision::F16 => oracle::Precision::F16,
        Precision::F32 => oracle::Precision::F32,
        _ => oracle::Precision::F64,
    };
    (transform, precision)
}

fn run(plan: &Plan, program: &Program, forward: bool, rows: &[Complex64]) -> Vec<Complex64> {
    let row =
        |row: &[Complex64]| transform(plan, program, forward, &row.iter().map(|z| [z.re, z.im]).collect::<Vec<_>>());
    let row_len = if forward { plan.config.size } else { plan.spectrum_len() };
    rows.chunks(row_len).flat_map(row).map(|[re, im]| Complex64::new(re, im)).collect()
}

/// The error as a multiple of the typical one.
fn error_ratio(plan: &Plan, forward: bool, scale: f64) -> f64 {
    let size = plan.config.size;
    let (transform, precision) = oracle_of(plan, forward);
    let input = transform.random_rows(size, oracle::steady_rows(size), precision, size as u64);
    let output = run(plan, &Program::new(plan), forward, &input);
    transform.error(size, precision, scale, &input, &output) / oracle::typical_error(size, precision)
}

fn assert_accurate(options: &str) {
    let mut failures = Vec::new();
    for plan in plans(options) {
        for forward in [true, false] {
            let ratio = error_ratio(&plan, forward, 1.0);
            if ratio.is_nan() || ratio > 1.25 {
                let config = &plan.config;
                failures.push(format!(
                    "{} {} ept {} forward {forward}: {ratio:.3}",
                    config.precision, config.size, plan.ept
                ));
            }
        }
    }
    assert!(failures.is_empty(), "times the typical error:\n{}", failures.join("\n"));
}

#[test]
fn complex_transforms_are_within_the_error_bound() {
    assert_accurate("ty=c2c");
}

#[test]
fn folded_real_transforms_are_within_the_error_bound() {
    assert_accurate("ty=r2c, real_mode=folded");
}

#[test]
fn normal_real_transforms_are_within_the_error_bound() {
    assert_accurate("ty=r2c, real_mode=normal");
}

#[test]
fn a_row_in_parts_fits_its_cards_and_is_as_accurate() {
    let plans = plans_in_parts();
    assert!([2, 4].iter().all(|&parts| plans.iter().any(|plan| plan.value_parts == parts)));
    for plan in plans {
        assert!(plan.shared_bytes() <= 1024 * if plan.config.sm == Some(75) { 64 } else { 99 });
        assert!([true, false].iter().all(|&forward| error_ratio(&plan, forward, 1.0) <= 1.25), "{:?}", plan.config);
    }
}

#[test]
fn one_thread_transforms_a_whole_row_with_no_barrier() {
    for (precision, largest) in [("f32", 6), ("f64", 5)] {
        for (bits, kind) in (0..=largest).flat_map(|bits| ["c2c", "r2c"].map(|kind| (bits, kind))) {
            let plan = plan(&format!("size={}, ty={kind}, precision={precision}, dir=both, exec=thread", 1 << bits));
            assert_eq!(plan.row_threads, 1);
            // Shared memory only stages the row for its load and its store.
            assert!(plan.shared_pitch <= plan.spectrum_len() + 1, "{:?}", plan.config);
            let program = Program::new(&plan);
            assert!(program.stages.iter().flat_map(|stage| &stage.steps).all(|step| matches!(step, Step::Apply(_))));
            assert!([true, false].iter().all(|&forward| error_ratio(&plan, forward, 1.0) <= 1.25), "{:?}", plan.config);
        }
    }
}

#[test]
fn every_layout_holds_the_same_spectrum() {
    for (layout, mode) in
        [Layout::Packed, Layout::Full].into_iter().flat_map(|layout| ["folded", "normal"].map(|mode| (layout, mode)))
    {
        let options = format!("ty=r2c, real_mode={mode}, layout={}", format!("{layout:?}").to_lowercase());
        for plan in plans(&options).into_iter().filter(|plan| plan.config.size <= 1024) {
            let size = plan.config.size;
            let program = Program::new(&plan);
            let (_, precision) = oracle_of(&plan, true);
            let rows = oracle::steady_rows(size) / 4;
            let bound = oracle::error_bound(size, precision);
            let samples = Transform::R2c.random_rows(size, rows, precision, 1);
            for bins in layout.readings(size, &run(&plan, &program, true, &samples)) {
                assert!(Transform::R2c.error(size, precision, 1.0, &samples, &bins) <= bound, "{:?}", plan.config);
            }
            let bins = Transform::C2r.random_rows(size, rows, precision, 2);
            let samples = run(&plan, &program, false, &layout.store(size, &bins));
            assert!(Transform::C2r.error(size, precision, 1.0, &bins, &samples) <= bound, "{:?}", plan.config);
        }
    }
}

#[test]
fn each_norm_scales_as_in_numpy() {
    let n = 512_f64;
    let norms = [
        ("none", 1.0, 1.0),
        ("backward", 1.0, 1.0 / n),
        ("ortho", n.powf(-0.5), n.powf(-0.5)),
        ("forward", 1.0 / n, 1.0),
    ];
    for (norm, forward_scale, inverse_scale) in norms {
        for options in ["ty=c2c", "ty=r2c", "ty=r2c, real_mode=normal", "ty=r2c, precision=f64"] {
            let plan = plan(&format!("size=512, dir=both, norm={norm}, {options}"));
            for (forward, scale) in [(true, forward_scale), (false, inverse_scale)] {
                let ratio = error_ratio(&plan, forward, scale);
                assert!(ratio <= 1.25, "{norm}, {options}, forward {forward}: {ratio}");
            }
        }
    }
}

#[test]
fn an_impulse_at_index_one_gives_the_roots_of_unity() {
    for plan in all_plans().into_iter().filter(|plan| plan.config.size > 1) {
        let size = plan.config.size;
        let mut impulse = vec![Complex64::ZERO; size];
        impulse[1] = Complex64::ONE;
        let tolerance = if plan.config.precision == Precision::F32 { 5e-7 } else { 2e-15 };
        for (k, bin) in run(&plan, &Program::new(&plan), true, &impulse).into_iter().enumerate() {
            let root = Complex64::cis(-std::f64::consts::TAU * k as f64 / size as f64);
            assert!((bin - root).norm() < tolerance, "bin {k} is {bin} in {:?}", plan.config);
        }
    }
}

#[test]
fn c2r_ignores_the_imaginary_parts_of_dc_and_nyquist() {
    for plan in all_plans().into_iter().filter(|plan| plan.config.is_real() && plan.config.size > 1) {
        let mut bins = vec![Complex64::ZERO; plan.spectrum_len()];
        bins[0] = Complex64::new(1.0, 100.0);
        bins[plan.config.size / 2] = Complex64::new(0.0, 7.0);
        let samples = run(&plan, &Program::new(&plan), false, &bins);
        assert!(samples.iter().all(|&sample| sample == Complex64::ONE), "{:?}", plan.config);
    }
}

fn steps<'a>(program: &'a Program, stages: &'a Option<Vec<usize>>) -> impl Iterator<Item = &'a Step> + Clone {
    stages.iter().flatten().flat_map(|&stage| &program.stages[stage].steps)
}

fn shared_accesses(step: &Step) -> &[Address] {
    match step {
        Step::Write(_, addresses) | Step::Read(_, _, addresses) => addresses,
        _ => &[],
    }
}

fn assert_barriers_part_all_accesses_that_could_race(plan: &Plan, program: &Program) {
    let forward = steps(program, &program.forward);
    let inverse = steps(program, &program.inverse);
    // For each cell since the last barrier: the first lane to touch it, whether another has, and whether one wrote.
    let mut touched = vec![(None, false, false); plan.shared_pitch * plan.cluster.blocks];
    // The last step of a cluster's cycle. Between the first two nothing is touched, and between the last two only
    // writes that may cross, so a block's barrier parts all other accesses.
    let mut phase = &Step::ClusterBarrier;
    for step in forward.clone().chain(forward.clone()).chain(inverse.clone()).chain(inverse).chain(forward) {
        match (phase, step) {
            (Step::ClusterBarrier, Step::Arrive) | (Step::Arrive, Step::Wait) | (Step::Wait, Step::ClusterBarrier) => {
                phase = step;
                touched.fill((None, false, false));
            }
            (Step::ClusterBarrier, Step::Barrier) => touched.fill((None, false, false)),
            (Step::Wait, Step::Write(..)) | (_, Step::Twiddles(_) | Step::Apply(_)) => {}
            (Step::ClusterBarrier, Step::Read(_, _, addresses) | Step::Write(_, addresses))
                if addresses.iter().all(|address| address.block.is_none()) => {}
            _ => panic!("{step:?} follows {phase:?} in {:?}", plan.config),
        }
        for address in shared_accesses(step) {
            for (lane, cell) in (0..plan.row_threads).filter_map(|lane| Some((lane, cell(plan, address, lane)?))) {
                let (first, shared, written) = &mut touched[cell];
                *shared |= *first.get_or_insert(lane) != lane;
                *written |= matches!(step, Step::Write(..));
                assert!(!(*written && *shared), "a race in {:?}", plan.config);
            }
        }
    }
    assert_eq!(phase, &Step::ClusterBarrier, "a block could leave while others write to it");
}

#[test]
fn barriers_part_all_accesses_that_could_race() {
    all_plans().iter().for_each(|plan| assert_barriers_part_all_accesses_that_could_race(plan, &Program::new(plan)));
}

#[test]
fn exchanges_have_no_bank_conflicts() {
    for plan in all_plans() {
        // In parts a row starts at a multiple of 16 bytes, so threads that span less reach only that share of the banks.
        let turns = if plan.value_parts == 1 { 1 } else { 16_usize.div_ceil(plan.row_threads * plan.cell_bytes()) };
        let program = Program::new(&plan);
        let banks = (128 / plan.cell_bytes()).min(32);
        let threads: Vec<usize> = (0..plan.block_threads()).collect();
        for address in program.stages.iter().flat_map(|stage| &stage.steps).flat_map(|step| match step {
            // The first lane's mirror of bin 0 wraps around, which may cost one replay where rows are short.
            Step::Read(RegisterSet::Mirror, _, addresses) if plan.row_threads < banks => &addresses[1..],
            step => shared_accesses(step),
        }) {
            for transaction in threads.chunks(banks) {
                let at = |thread: &usize| {
                    thread / plan.row_threads * plan.shared_pitch
                        + address.base.at(thread % plan.row_threads)
                        + address.offset
                };
                let hit: HashSet<usize> = transaction.iter().map(|thread| at(thread) % banks).collect();
                assert_eq!(hit.len(), transaction.len().min(banks / turns), "{address:?} in {:?}", plan.config);
            }
        }
    }
}

#[test]
fn default_plans_pad_a_row_by_at_most_fifteen_percent() {
    for (precision, largest) in [("f32", 14), ("f64", 13)] {
        for size in (8..=largest).map(|bits| 1_usize << bits) {
            for (options, values) in [("dir=both", size), ("ty=r2c", size / 2), ("ty=c2r", size / 2)] {
                let plan = plan(&format!("size={size}, precision={precision}, {options}"));
                let own_bytes = values * plan.config.precision.complex_bytes();
                assert!(plan.shared_bytes() / plan.ffts_per_block * 100 <= own_bytes * 115, "{:?}", plan.config);
            }
        }
    }
}

#[test]
fn operation_counts_do_not_grow() {
    let operations = |text: &str| {
        let program = Program::new(&plan(text));
        let count =
            |step: &Step| if let Step::Apply(function) = step { program.functions[*function].nodes.len() } else { 0 };
        steps(&program, &program.forward).map(count).sum::<usize>()
    };
    let counts = ["size=8, ept=8", "size=32, ept=32", "size=4096, ept=16", "size=512, ty=r2c, ept=32"]
        .map(|text| operations(&format!("{text}, dir=forward")));
    assert_eq!(counts, [52, 388, 560, 489]);
    let counts = ["5, exec=thread", "9, exec=thread", "25, exec=thread", "121, ept=11"]
        .map(|text| operations(&format!("size={text}, dir=forward")));
    assert_eq!(counts, [32, 80, 352, 310]);
}
