//! Sizes that are no power of two. `cargo xtask sweep` runs the ignored test, which takes every size.

use rayon::prelude::*;

use super::*;

/// Points that an error is averaged over, which makes it steady to about 1.5%.
const POINTS: usize = 4096;

/// What is wrong with both directions of a plan, in its own layout.
fn faults(options: &str) -> Vec<String> {
    let plan = plan(&format!("dir=both, {options}"));
    let (program, size) = (Program::new(&plan), plan.config.size);
    assert_barriers_part_all_accesses_that_could_race(&plan, &program);
    let layout =
        [("packed", Layout::Packed), ("full", Layout::Full)].into_iter().find(|(word, _)| options.contains(word));
    let layout = layout.map_or(Layout::Natural, |(_, layout)| layout);

    let mut faults = Vec::new();
    for forward in [true, false] {
        let (transform, precision) = oracle_of(&plan, forward);
        let input = transform.random_rows(size, POINTS.div_ceil(size), precision, size as u64);
        let outputs = match transform {
            Transform::R2c => layout.readings(size, &run(&plan, &program, true, &input)),
            Transform::C2r => vec![run(&plan, &program, false, &layout.store(size, &input))],
            _ => vec![run(&plan, &program, forward, &input)],
        };
        for output in outputs {
            let ratio = transform.error(size, precision, 1.0, &input, &output) / oracle::fftw_error(size, precision);
            if ratio.is_nan() || ratio > 1.25 {
                faults.push(format!(
                    "{options}: {transform:?} by {:?} has {ratio:.3} times FFTW's error",
                    plan.radices()
                ));
            }
        }
    }
    faults
}

fn assert_right(sizes: impl IntoIterator<Item = usize>, options: &[&str]) {
    let cases: Vec<String> = sizes
        .into_iter()
        .flat_map(|size| options.iter().map(move |options| format!("size={size}, {options}")))
        .collect();
    let faults: Vec<String> = cases.par_iter().flat_map(|options| faults(options)).collect();
    assert!(faults.is_empty(), "{} faults:\n{}", faults.len(), faults.join("\n"));
}

fn sample(count: usize, sizes: std::ops::RangeInclusive<usize>) -> Vec<usize> {
    let mut random = fastrand::Rng::with_seed(4);
    (0..count).map(|_| random.usize(sizes.clone())).collect()
}

const F32: [&str; 2] = ["ty=c2c", "ty=r2c"];
const F64: [&str; 2] = ["ty=c2c, precision=f64", "ty=r2c, precision=f64"];

#[test]
fn every_size_to_1024_is_as_accurate_as_fftw() {
    assert_right(1..=1024, &F32);
}

#[test]
fn larger_sizes_are_too() {
    assert_right(sample(24, 1025..=8192).into_iter().chain([2192, 4093, 4099, 5000, 8191, 10000, 15625, 16380]), &F32);
    assert_right([16382], &["ty=r2c"]);
}

#[test]
fn so_is_f64() {
    assert_right((1..=40).chain(sample(24, 41..=4096)).chain([121, 143, 1000, 1009, 4093, 8000]), &F64);
}

#[test]
fn every_layout_mode_and_ept_works_at_awkward_sizes() {
    let options = [
        "ty=r2c, layout=full",
        "ty=r2c, real_mode=normal",
        "ty=r2c, layout=full, real_mode=normal",
        "ept=2",
        "ept=7",
        "ty=r2c, ept=5",
    ];
    assert_right([3, 6, 15, 37, 74, 90, 143, 286, 400, 1009], &options);
    assert_right(
        [6, 10, 74, 90, 286, 400, 2018],
        &["ty=r2c, layout=packed", "ty=r2c, layout=packed, real_mode=normal"],
    );
    assert_right([8191, 9009, 15625], &["sm=75", "ty=r2c, sm=75"]);
}

#[test]
fn one_thread_does_any_size_to_64() {
    assert_right(1..=64, &["exec=thread", "exec=thread, ty=r2c"]);
}

#[test]
#[ignore = "it takes some minutes"]
fn sweep_all_sizes() {
    assert_right(1..=8192, &F32);
    assert_right(1..=4096, &F64);
}
