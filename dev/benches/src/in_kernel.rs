//! Transforms that repeat on registers, beside cuFFTDx's.

use anyhow::Result;
use fft_oracle::{Item, Precision, Transform};

use crate::cufftdx::CUFFTDX;
use crate::kernels;
use crate::ours::{Kernel, by_size};
use crate::race::{Contender, Entry, Finish, Track, best};
use crate::tables::{OURS, entries, header, print_summary};
use crate::workload::Workload;

pub fn table(track: &Track) -> Result<()> {
    header("In kernel: TFLOP/s", &["Transform", "fft-kernel (`ept`)", "cuFFTDx (`ept`)", "Speed-up"]);
    complex_rows(track, "in_thread", kernels::in_thread::ALL, " in one thread")?;
    let powers = complex_rows(track, "repeat", kernels::repeat::ALL, "")?;
    let real = real_rows(track, "round_trip", kernels::round_trip::ALL, "")?;
    real_rows(track, "round_trip_at_8", kernels::round_trip_at_8::ALL, ", both at `ept = 8`")?;
    let double = complex_rows(track, "repeat", kernels::repeat_f64::ALL, ", f64")?;
    let smooth = complex_rows(track, "repeat", kernels::repeat_smooth::ALL, "")?;
    println!();
    print_summary("C2C of powers of two", &powers);
    print_summary("R2C and C2R", &real);
    print_summary("f64", &double);
    print_summary("smooth sizes", &smooth);
    Ok(())
}

/// Prints a row for each size, and gives the speed-ups.
fn complex_rows<T: Item>(track: &Track, work: &str, kernels: &[Kernel<T, T>], suffix: &str) -> Result<Vec<f64>> {
    let row = |(size, ours): (usize, Vec<_>)| {
        let workload = Workload::repeated(&[Transform::Forward], size, T::PRECISION);
        let finishes = track.race(&workload, entries(track, &workload, &ours, work)?)?;
        Ok(speed_row(&format!("C2C {size}{suffix}"), complex_flops(&workload), &finishes))
    };
    by_size(kernels).into_iter().map(row).collect()
}

/// Prints a row for each size, and gives the speed-ups.
fn real_rows(track: &Track, work: &str, kernels: &[Kernel<f32, f32>], suffix: &str) -> Result<Vec<f64>> {
    let row = |(size, ours): (usize, Vec<_>)| {
        let workload = Workload::repeated(&[Transform::R2c, Transform::C2r], size, Precision::F32);
        let finishes = track.race(&workload, entries(track, &workload, &ours, work)?)?;
        Ok(speed_row(&format!("R2C and C2R {size} in turn{suffix}"), complex_flops(&workload) / 2.0, &finishes))
    };
    by_size(kernels).into_iter().map(row).collect()
}

fn complex_flops(workload: &Workload) -> f64 {
    5.0 * (workload.rows() * workload.size) as f64 * (workload.size as f64).log2() * f64::from(workload.transforms)
}

fn speed_row(label: &str, flops: f64, finishes: &[Finish]) -> f64 {
    let [ours, theirs] = [OURS, CUFFTDX].map(|team| best(finishes, team));
    let speed = |finish: &Finish| format!("{:.1} ({})", flops / finish.seconds / 1e12, finish.variant);
    let speed_up = theirs.seconds / ours.seconds;
    println!("| {label} | {} | {} | {speed_up:.2} |", speed(ours), speed(theirs));
    speed_up
}

pub fn forms(track: &Track) -> Result<()> {
    header("In kernel: TFLOP/s of the attribute's two forms", &["N", "`ept`", "On a function", "On a struct", "Ratio"]);
    for by_hand in kernels::by_hand::ALL {
        let size = by_hand.size;
        let ept = by_hand.ept;
        let same = kernels::repeat_stated::ALL.iter().find(|kernel| (kernel.size, kernel.ept) == (size, ept));
        let entry = |team, kernel| Entry { team, variant: String::new(), contender: Contender::Ours(kernel) };
        let workload = Workload::repeated(&[Transform::Forward], size, Precision::F32);
        let finishes = track.race(
            &workload,
            vec![entry("function", same.expect("`repeat_stated` has it")), entry("struct", by_hand)],
        )?;
        let [function, structure] = [0, 1].map(|index| complex_flops(&workload) / finishes[index].seconds / 1e12);
        println!("| {size} | {ept} | {function:.1} | {structure:.1} | {:.3} |", structure / function);
    }
    Ok(())
}
