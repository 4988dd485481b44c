//! Bodies that scan, that loop, or whose rows go different ways.

use anyhow::Result;
use fft_oracle::{Item, Precision, Transform};

use crate::kernels;
use crate::ours::Kernel;
use crate::race::{Contender, Entry, Track, best};
use crate::tables::{OURS, header};
use crate::workload::Workload;

pub fn table(track: &Track) -> Result<()> {
    header("Load, scan and store: time over the copy's", &["Items", "N", OURS]);
    scans(track, "f32", Transform::R2c, kernels::scan::ALL)?;
    scans(track, "Complex f32", Transform::Forward, kernels::scan_complex::ALL)?;

    let columns = ["N", "Milliseconds, with no `return` in the body", "No row returns", "Every other row returns"];
    header("Ten transforms after an early return: time over that of a body without one", &columns);
    for (plain, returning) in kernels::ten_transforms::ALL.iter().zip(kernels::returning::ALL) {
        let all_rows = Workload::repeated(&[Transform::Forward], plain.size, Precision::F32);
        let [plain_time, none_time] = seconds(track, &all_rows, [plain, returning].map(Contender::Ours))?;
        let [half_time] = seconds(track, &all_rows.for_even_rows(), [Contender::Ours(returning)])?;
        let size = plain.size;
        println!(
            "| {size} | {:.3} | {:.2} | {:.2} |",
            1e3 * plain_time,
            none_time / plain_time,
            half_time / plain_time
        );
    }
    Ok(())
}

pub fn split_steps(track: &Track) -> Result<()> {
    header("Twenty split steps: milliseconds", &["N", "Default (`ept`)", "Best other (`ept`)", "Ratio"]);
    for default in kernels::split_steps::ALL {
        let stated = kernels::split_steps_stated::ALL.iter().filter(|kernel| kernel.size == default.size);
        let teams = stated.map(|kernel| ("stated", kernel)).chain([("default", default)]);
        let entries = teams.map(|(team, kernel)| Entry {
            team,
            variant: kernel.ept.to_string(),
            contender: Contender::Ours(kernel),
        });
        let finishes = track.race(&Workload::split_steps(default.size), entries.collect())?;
        let [own, other] = ["default", "stated"].map(|team| best(&finishes, team));
        let cells = [own, other].map(|finish| format!("{:.2} ({})", 1e3 * finish.seconds, finish.variant));
        println!("| {} | {} | {:.2} |", default.size, cells.join(" | "), own.seconds / other.seconds);
    }
    Ok(())
}

/// `rows` is a transform whose input has the items.
fn scans<T: Item>(track: &Track, label: &str, rows: Transform, kernels: &[Kernel<T, T>]) -> Result<()> {
    for kernel in kernels {
        let [ours, copy] =
            seconds(track, &Workload::scan(rows, kernel.size), [Contender::Ours(kernel), Contender::Copy])?;
        println!("| {label} | {} | {:.2} |", kernel.size, ours / copy);
    }
    Ok(())
}

fn seconds<T: Item, const N: usize>(
    track: &Track,
    workload: &Workload,
    contenders: [Contender<T, T>; N],
) -> Result<[f64; N]> {
    // Each is a team of its own, so that none is dropped as a slow variant.
    let entries = contenders.into_iter().zip(["first", "second"]).map(|(contender, team)| Entry {
        team,
        variant: String::new(),
        contender,
    });
    let finishes = track.race(workload, entries.collect())?;
    Ok(std::array::from_fn(|index| finishes[index].seconds))
}
