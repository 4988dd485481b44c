//! Transforms that repeat on registers, beside cuFFTDx's.

use anyhow::Result;
use fft_oracle::{Item, Precision, Transform};

use crate::kernels;
use crate::ours::{Kernel, by_size};
use crate::race::{Contender, Entry, Finish, Track, best};
use crate::tables::{CUFFTDX, OURS, entries, header, print_summary};
use crate::workload::Workload;

const BLOCK_THREADS: [usize; 3] = [64, 128, 256];
/// Those that `peers/cufftdx.cu` tries for powers of two, and for other sizes.
const BINARY_EPTS: &[usize] = &[4, 8, 16, 32, 64];
const SMOOTH_EPTS: &[usize] = &[3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 14, 15, 16, 18, 20, 24, 25, 27, 32, 36];

pub fn table(track: &Track) -> Result<()> {
    header(
        "In kernel: TFLOP/s, each side at its best `ept`",
        &["Transform", "fft-kernel (`ept`)", "cuFFTDx (`ept`)", "Speed-up"],
    );
    for (size, ours) in by_size(kernels::in_thread::ALL) {
        let workload = Workload::repeated(&[Transform::Forward], size, Precision::F32);
        let variants = BLOCK_THREADS.map(|threads| format!("thread_{size}_{threads}"));
        let finishes = track.race(&workload, entries(track, &workload, &ours, variants)?)?;
        speed_row(&format!("C2C {size} in one thread"), complex_flops(&workload), &finishes);
    }
    let groups = [
        ("C2C of powers of two", complex_rows(track, kernels::repeat::ALL, "")?),
        ("R2C and C2R", real_rows(track)?),
        ("f64", complex_rows(track, kernels::repeat_f64::ALL, ", f64")?),
        ("smooth sizes", complex_rows(track, kernels::repeat_smooth::ALL, "")?),
    ];
    println!();
    groups.iter().for_each(|(subject, speed_ups)| print_summary(subject, speed_ups));
    Ok(())
}

/// It gives the speed-ups, as does the next.
fn complex_rows<T: Item>(track: &Track, kernels: &[Kernel<T, T>], suffix: &str) -> Result<Vec<f64>> {
    let row = |(size, ours): (usize, Vec<_>)| {
        let workload = Workload::repeated(&[Transform::Forward], size, T::PRECISION);
        let finishes = track.race(&workload, entries(track, &workload, &ours, sweep("repeat", size))?)?;
        Ok(speed_row(&format!("C2C {size}{suffix}"), complex_flops(&workload), &finishes))
    };
    by_size(kernels).into_iter().map(row).collect()
}

fn real_rows(track: &Track) -> Result<Vec<f64>> {
    let row = |(size, ours): (usize, Vec<&Kernel<f32, f32>>)| {
        let workload = Workload::repeated(&[Transform::R2c, Transform::C2r], size, Precision::F32);
        let variants = [sweep("round_trip_normal", size), sweep("round_trip_folded", size)].concat();
        let finishes = track.race(&workload, entries(track, &workload, &ours, variants.clone())?)?;
        let (label, flops) = (format!("R2C and C2R {size} in turn"), complex_flops(&workload) / 2.0);
        let speed_up = speed_row(&label, flops, &finishes);
        if ours.iter().any(|kernel| kernel.ept == 8) {
            let mut at_eight = entries(track, &workload, &ours, variants)?;
            at_eight.retain(|entry| ept(&entry.variant) == "8");
            speed_row(&format!("{label}, both at `ept = 8`"), flops, &track.race(&workload, at_eight)?);
        }
        Ok(speed_up)
    };
    by_size(kernels::round_trip::ALL).into_iter().map(row).collect()
}

/// cuFFTDx's own choice, and each `ept` with each block size.
fn sweep(name: &str, size: usize) -> Vec<String> {
    let epts = if size.is_power_of_two() { BINARY_EPTS } else { SMOOTH_EPTS };
    let shapes = epts.iter().flat_map(|&ept| BLOCK_THREADS.map(|threads| (ept, threads)));
    [(0, 0)].into_iter().chain(shapes).map(|(ept, threads)| format!("{name}_{ept}_{threads}")).collect()
}

/// The `ept` in a variant's name.
fn ept(variant: &str) -> &str {
    match variant.rsplit('_').nth(1) {
        Some("0") => "its default",
        Some(ept) => ept,
        None => variant,
    }
}

fn complex_flops(workload: &Workload) -> f64 {
    5.0 * (workload.rows() * workload.size) as f64 * (workload.size as f64).log2() * f64::from(workload.transforms)
}

fn speed_row(label: &str, flops: f64, finishes: &[Finish]) -> f64 {
    let [ours, theirs] = [OURS, CUFFTDX].map(|team| best(finishes, team));
    let speed = |finish: &Finish| format!("{:.1} ({})", flops / finish.seconds / 1e12, ept(&finish.variant));
    let speed_up = theirs.seconds / ours.seconds;
    println!("| {label} | {} | {} | {speed_up:.2} |", speed(ours), speed(theirs));
    speed_up
}

pub fn forms(track: &Track) -> Result<()> {
    header("In kernel: TFLOP/s of the attribute's two forms", &["N", "`ept`", "On a function", "On a struct", "Ratio"]);
    for by_hand in kernels::by_hand::ALL {
        let (size, ept) = (by_hand.size, by_hand.ept);
        let same = kernels::repeat::ALL.iter().find(|kernel| (kernel.size, kernel.ept) == (size, ept));
        let entry = |team, kernel| Entry { team, variant: String::new(), contender: Contender::Ours(kernel) };
        let workload = Workload::repeated(&[Transform::Forward], size, Precision::F32);
        let finishes =
            track.race(&workload, vec![entry("function", same.expect("`repeat` has it")), entry("struct", by_hand)])?;
        let [function, structure] = [0, 1].map(|index| complex_flops(&workload) / finishes[index].seconds / 1e12);
        println!("| {size} | {ept} | {function:.1} | {structure:.1} | {:.3} |", structure / function);
    }
    Ok(())
}
