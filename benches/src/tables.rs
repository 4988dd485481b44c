//! The benchmarks beside cuFFTDx. Each prints one table of docs/performance.md.

use anyhow::Result;
use fft_oracle::{Item, Precision, Transform, fftw_error};

use crate::kernels;
use crate::ours::{Kernel, by_size};
use crate::race::{Contender, Entry, Finish, Track, best};
use crate::workload::{POINTS, Workload};

pub const OURS: &str = "fft-kernel";
pub const CUFFT: &str = "cuFFT";
const CUFFTDX: &str = "cuFFTDx";
pub const VKFFT: &str = "VkFFT";
pub const COPY: &str = "copy";

pub fn header(title: &str, columns: &[&str]) {
    println!("\n### {title}\n\n| {} |\n|{}", columns.join(" | "), "---|".repeat(columns.len()));
}

/// This project's kernels, and cuFFTDx's variants of these names.
fn entries<'a, I, O>(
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
    header("Convolution: time over the copy's", &["N", OURS, CUFFTDX, "cuFFT and a multiply"]);
    for (size, ours) in by_size(kernels::convolve::ALL) {
        let workload = Workload::convolution(size);
        let entries = entries(track, &workload, &ours, ["convolve_0_0".into()])?;
        let (_, times) = against_copy(track, &workload, entries, track.peers.cufft_convolution(&workload)?)?;
        println!("| {size} | {times} |");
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

/// cuFFTDx's own choice, and each `ept` with each block size.
fn sweep(name: &str) -> Vec<String> {
    let shapes = [4, 8, 16, 32].into_iter().flat_map(|ept| [64, 128, 256].map(|threads| (ept, threads)));
    [(0, 0)].into_iter().chain(shapes).map(|(ept, threads)| format!("{name}_{ept}_{threads}")).collect()
}

/// The `ept` in a variant's name.
fn ept(finish: &Finish) -> &str {
    match finish.variant.rsplit('_').nth(1) {
        Some("0") => "its default",
        Some(ept) => ept,
        None => &finish.variant,
    }
}

fn complex_flops(workload: &Workload) -> f64 {
    5.0 * POINTS as f64 * f64::from(workload.size.ilog2() * workload.transforms)
}

fn speed_row<'a>(label: &str, flops: f64, finishes: impl Iterator<Item = &'a Finish> + Clone) {
    let [ours, theirs] = [OURS, CUFFTDX].map(|team| best(finishes.clone(), team));
    let speed = |finish: &Finish| format!("{:.1} ({})", flops / finish.seconds / 1e12, ept(finish));
    println!("| {label} | {} | {} | {:.2} |", speed(ours), speed(theirs), theirs.seconds / ours.seconds);
}

pub fn in_kernel(track: &Track) -> Result<()> {
    header(
        "In kernel: TFLOP/s, each side at its best `ept`",
        &["Transform", "fft-kernel (`ept`)", "cuFFTDx (`ept`)", "Speed-up"],
    );
    for (size, ours) in by_size(kernels::in_thread::ALL) {
        let workload = Workload::repeated(&[Transform::Forward], size);
        let variants = [64, 128, 256].map(|threads| format!("thread_{size}_{threads}"));
        let finishes = track.race(&workload, entries(track, &workload, &ours, variants)?)?;
        speed_row(&format!("C2C {size} in one thread"), complex_flops(&workload), finishes.iter());
    }
    for (size, ours) in by_size(kernels::repeat::ALL) {
        let workload = Workload::repeated(&[Transform::Forward], size);
        let finishes = track.race(&workload, entries(track, &workload, &ours, sweep("repeat"))?)?;
        speed_row(&format!("C2C {size}"), complex_flops(&workload), finishes.iter());
    }
    for (size, ours) in by_size(kernels::round_trip::ALL) {
        let workload = Workload::repeated(&[Transform::R2c, Transform::C2r], size);
        let variants = [sweep("round_trip_normal"), sweep("round_trip_folded")].concat();
        let finishes = track.race(&workload, entries(track, &workload, &ours, variants)?)?;
        let (label, flops) = (format!("R2C and C2R {size} in turn"), complex_flops(&workload) / 2.0);
        speed_row(&label, flops, finishes.iter());
        speed_row(&format!("{label}, both at `ept = 8`"), flops, finishes.iter().filter(|finish| ept(finish) == "8"));
    }
    Ok(())
}

pub fn forms(track: &Track) -> Result<()> {
    header("In kernel: TFLOP/s of the attribute's two forms", &["N", "`ept`", "On a function", "On a struct", "Ratio"]);
    for by_hand in kernels::by_hand::ALL {
        let (size, ept) = (by_hand.size, by_hand.ept);
        let same = kernels::repeat::ALL.iter().find(|kernel| (kernel.size, kernel.ept) == (size, ept));
        let entry = |kernel| Entry { team: OURS, variant: String::new(), contender: Contender::Ours(kernel) };
        let workload = Workload::repeated(&[Transform::Forward], size);
        let finishes = track.race(&workload, vec![entry(same.expect("`repeat` has it")), entry(by_hand)])?;
        let [function, structure] = [0, 1].map(|index| complex_flops(&workload) / finishes[index].seconds / 1e12);
        println!("| {size} | {ept} | {function:.1} | {structure:.1} | {:.3} |", structure / function);
    }
    Ok(())
}
