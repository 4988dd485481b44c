//! The benchmarks through memory beside cuFFTDx, and what all tables of docs/performance.md share.

use anyhow::Result;
use fft_oracle::{Item, Precision, Transform, fftw_error};

use crate::kernels;
use crate::ours::{Kernel, by_size};
use crate::race::{Contender, Entry, Finish, Track, best};
use crate::workload::Workload;

pub const OURS: &str = "fft-kernel";
pub const CUFFT: &str = "cuFFT";
pub const CUFFTDX: &str = "cuFFTDx";
pub const VKFFT: &str = "VkFFT";
pub const COPY: &str = "copy";

pub fn header(title: &str, columns: &[&str]) {
    println!("\n### {title}\n\n| {} |\n|{}", columns.join(" | "), "---|".repeat(columns.len()));
}

pub fn print_summary(subject: &str, speed_ups: &[f64]) {
    let mean = (speed_ups.iter().map(|gain| gain.ln()).sum::<f64>() / speed_ups.len() as f64).exp();
    let least = speed_ups.iter().copied().fold(f64::INFINITY, f64::min);
    println!("For {subject}, the speed-up's geometric mean is {mean:.2}, and its least is {least:.2}.");
}

/// This project's kernels, and cuFFTDx's variants of these names.
pub fn entries<'a, I, O>(
    track: &Track,
    workload: &Workload,
    ours: &[&'a Kernel<I, O>],
    cufftdx: impl IntoIterator<Item = String>,
) -> Result<Vec<Entry<'a, I, O>>> {
    let ours = ours.iter().map(|kernel| Entry {
        team: OURS,
        variant: kernel.ept.to_string(),
        contender: Contender::Ours(kernel),
    });
    let peers = track.peers.cufftdx(cufftdx, workload)?.into_iter();
    Ok(ours
        .chain(peers.map(|(variant, launch)| Entry { team: CUFFTDX, variant, contender: Contender::Peer(launch) }))
        .collect())
}

/// Adds cuFFT and the copy, and gives the finishes with the libraries' times over the copy's.
pub fn against_copy<I: Item, O: Item>(
    track: &Track,
    workload: &Workload,
    mut entries: Vec<Entry<I, O>>,
    cufft: crate::peers::Launch,
) -> Result<(Vec<Finish>, String)> {
    entries.push(Entry { team: CUFFT, variant: String::new(), contender: Contender::Peer(cufft) });
    entries.push(Entry { team: COPY, variant: String::new(), contender: Contender::Copy });
    let finishes = track.race(workload, entries)?;
    let ratio = |team| format!("{:.2}", best(&finishes, team).seconds / best(&finishes, COPY).seconds);
    let cells = cells(&finishes, ratio);
    Ok((finishes, cells))
}

/// A cell for each library that took part.
fn cells(finishes: &[Finish], cell: impl Fn(&'static str) -> String) -> String {
    let present =
        [OURS, CUFFTDX, CUFFT, VKFFT].into_iter().filter(|&team| finishes.iter().any(|finish| finish.team == team));
    present.map(cell).collect::<Vec<_>>().join(" | ")
}

pub fn errors(finishes: &[Finish], workload: &Workload) -> String {
    cells(finishes, |team| format!("{:.2}", best(finishes, team).error / fftw_error(workload.size, workload.precision)))
}

pub fn through_memory(track: &Track) -> Result<()> {
    let columns = ["Transform", "N", OURS, CUFFTDX, CUFFT, "Error: fft-kernel", CUFFTDX, CUFFT];
    header("Through memory: time over the copy's, and error over FFTW's", &columns);
    memory_rows(track, Transform::Forward, kernels::c2c::ALL)?;
    memory_rows(track, Transform::R2c, kernels::r2c::ALL)?;
    memory_rows(track, Transform::C2r, kernels::c2r::ALL)?;
    memory_rows(track, Transform::Forward, kernels::c2c_f64::ALL)?;
    memory_rows(track, Transform::R2c, kernels::r2c_f64::ALL)?;
    memory_rows(track, Transform::C2r, kernels::c2r_f64::ALL)
}

fn memory_rows<I: Item, O: Item>(track: &Track, transform: Transform, kernels: &[Kernel<I, O>]) -> Result<()> {
    let (kind, variants): (_, &[_]) = match transform {
        Transform::R2c => ("R2C", &["r2c_normal", "r2c_folded"]),
        Transform::C2r => ("C2R", &["c2r_normal", "c2r_folded"]),
        _ => ("C2C", &["c2c"]),
    };
    let precision = if I::PRECISION == Precision::F32 { "f32" } else { "f64" };
    for (size, ours) in by_size(kernels) {
        let workload = Workload::once(transform, size, I::PRECISION);
        let entries = entries(track, &workload, &ours, variants.iter().map(|name| format!("{name}_0_0")))?;
        let (finishes, times) = against_copy(track, &workload, entries, track.peers.cufft(transform, &workload)?)?;
        println!("| {kind} {precision} | {size} | {times} | {} |", errors(&finishes, &workload));
    }
    Ok(())
}

pub fn convolution(track: &Track) -> Result<()> {
    const CHECKING_EACH: &str = "fft-kernel, checking each index";
    header("Convolution: time over the copy's", &["N", OURS, CUFFTDX, "cuFFT and a multiply", CHECKING_EACH]);
    let pairs = by_size(kernels::convolve::ALL).into_iter().zip(by_size(kernels::convolve_checking_each::ALL));
    for ((size, ours), (_, checking)) in pairs {
        let workload = Workload::convolution(size);
        let mut entries = entries(track, &workload, &ours, ["convolve_0_0".into()])?;
        entries.push(Entry { team: CHECKING_EACH, variant: String::new(), contender: Contender::Ours(checking[0]) });
        let (finishes, times) = against_copy(track, &workload, entries, track.peers.cufft_convolution(&workload)?)?;
        let checking = best(&finishes, CHECKING_EACH).seconds / best(&finishes, COPY).seconds;
        println!("| {size} | {times} | {checking:.2} |");
    }
    Ok(())
}

pub fn power(track: &Track) -> Result<()> {
    header("Hann window, R2C and power: time over the copy's", &["N", OURS]);
    for kernel in kernels::power::ALL {
        let entries = [(OURS, Contender::Ours(kernel)), (COPY, Contender::Copy)];
        let entries = entries.map(|(team, contender)| Entry { team, variant: String::new(), contender });
        let finishes = track.race(&Workload::power(kernel.size), entries.into())?;
        println!("| {} | {:.2} |", kernel.size, finishes[0].seconds / finishes[1].seconds);
    }
    Ok(())
}
