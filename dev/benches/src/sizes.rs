//! The benchmarks of other sizes and precisions, through memory. Each prints one table of docs/performance.md.

use anyhow::Result;
use fft_oracle::{Item, Transform};

use crate::kernels;
use crate::ours::Kernel;
use crate::plot::{self, Series};
use crate::race::{Contender, Entry, Finish, Track, best};
use crate::tables::{
    COPY, CUFFT, FFTWS_ERROR, OURS, OVER_FFTWS, VKFFT, against_copy, error_cells, header, print_error_summary,
};
use crate::workload::Workload;

/// Written to the current folder.
const PLOT: &str = "sizes.svg";

fn entry<I, O>(kernel: &Kernel<I, O>) -> Entry<'_, I, O> {
    Entry { team: OURS, variant: String::new(), contender: Contender::Ours(kernel) }
}

fn time(finishes: &[Finish], team: &str) -> f64 {
    best(finishes, team).seconds / best(finishes, COPY).seconds
}

pub fn complex(track: &Track) -> Result<()> {
    let columns = ["N", "Kind", OURS, CUFFT, VKFFT, FFTWS_ERROR, OVER_FFTWS, CUFFT, VKFFT];
    header("C2C f32 of any size: time over the copy's, and error", &columns);
    let mut series = [OURS, CUFFT, VKFFT].map(|name| Series { name, points: Vec::new() });
    let families = [
        ("smooth", kernels::smooth::ALL),
        ("other", kernels::rough::ALL),
        ("power of two", kernels::c2c::ALL),
        ("large", kernels::large::ALL),
    ];
    let mut rows = Vec::from_iter(families.iter().flat_map(|(kind, all)| all.iter().map(move |kernel| (kind, kernel))));
    rows.sort_by_key(|(_, kernel)| kernel.size);
    let mut errors = Vec::new();
    for (kind, kernel) in rows {
        let workload = Workload::once(Transform::Forward, kernel.size, f32::PRECISION);
        let vkfft =
            Entry { team: VKFFT, variant: String::new(), contender: Contender::Peer(track.peers.vkfft(&workload)?) };
        let cufft = track.peers.cufft(Transform::Forward, &workload)?;
        let (finishes, times) = against_copy(track, &workload, vec![entry(kernel), vkfft], cufft)?;
        let fftws = track.peers.fftw.error(Transform::Forward, &workload)?;
        println!("| {} | {kind} | {times} | {} |", kernel.size, error_cells(&finishes, fftws));
        errors.push(best(&finishes, OURS).error / fftws);
        for Series { name, points } in &mut series {
            points.push((kernel.size, [time(&finishes, name), best(&finishes, name).error / fftws]));
        }
    }
    print_error_summary(&errors);
    plot::save(PLOT, &series)
}

pub fn real_and_f64(track: &Track) -> Result<()> {
    let columns = ["Transform", "N", OURS, CUFFT, FFTWS_ERROR, OVER_FFTWS, CUFFT];
    header("Real and f64 of other sizes: time over the copy's, and error", &columns);
    let errors = [
        rows(track, "R2C f32", Transform::R2c, kernels::other_r2c::ALL)?,
        rows(track, "C2R f32", Transform::C2r, kernels::other_c2r::ALL)?,
        rows(track, "C2C f64", Transform::Forward, kernels::large_f64::ALL)?,
    ];
    print_error_summary(&errors.concat());
    Ok(())
}

/// Prints a row for each kernel, and gives our errors over FFTW's.
fn rows<I: Item, O: Item>(
    track: &Track,
    label: &str,
    transform: Transform,
    kernels: &[Kernel<I, O>],
) -> Result<Vec<f64>> {
    let row = |kernel: &Kernel<I, O>| {
        let workload = Workload::once(transform, kernel.size, I::PRECISION);
        let cufft = track.peers.cufft(transform, &workload)?;
        let (finishes, times) = against_copy(track, &workload, vec![entry(kernel)], cufft)?;
        let fftws = track.peers.fftw.error(transform, &workload)?;
        println!("| {label} | {} | {times} | {} |", kernel.size, error_cells(&finishes, fftws));
        Ok(best(&finishes, OURS).error / fftws)
    };
    kernels.iter().map(row).collect()
}

pub fn short(track: &Track) -> Result<()> {
    fn cells<I: Item, O: Item>(track: &Track, transform: Transform, kernel: &Kernel<I, O>) -> Result<String> {
        let workload = Workload::once(transform, kernel.size, I::PRECISION);
        Ok(against_copy(track, &workload, vec![entry(kernel)], track.peers.cufft(transform, &workload)?)?.1)
    }
    header("Short rows of f32: time over the copy's", &["N", "C2C", CUFFT, "R2C", CUFFT, "C2R", CUFFT]);
    for ((c2c, r2c), c2r) in kernels::short_c2c::ALL.iter().zip(kernels::short_r2c::ALL).zip(kernels::short_c2r::ALL) {
        let all = [
            cells(track, Transform::Forward, c2c)?,
            cells(track, Transform::R2c, r2c)?,
            cells(track, Transform::C2r, c2r)?,
        ];
        println!("| {} | {} |", c2c.size, all.join(" | "));
    }
    Ok(())
}

pub fn half(track: &Track) -> Result<()> {
    let columns = ["Buffers", "Arithmetic", "N", OURS, CUFFT, "Error: fft-kernel", CUFFT];
    header("C2C in half precision: time over the copy's, and error × 10⁴", &columns);
    half_rows(track, "f16 | f32", kernels::f16_buffers::ALL)?;
    half_rows(track, "f16 | f16", kernels::f16_arithmetic::ALL)?;
    half_rows(track, "bf16 | f32", kernels::bf16_buffers::ALL)
}

fn half_rows<T: Item>(track: &Track, label: &str, kernels: &[Kernel<T, T>]) -> Result<()> {
    for kernel in kernels {
        let workload = Workload::once(Transform::Forward, kernel.size, T::PRECISION);
        let cufft = track.peers.cufft(Transform::Forward, &workload)?;
        let (finishes, times) = against_copy(track, &workload, vec![entry(kernel)], cufft)?;
        let [ours, theirs] = [OURS, CUFFT].map(|team| best(&finishes, team).error * 1e4);
        println!("| {label} | {} | {times} | {ours:.1} | {theirs:.1} |", kernel.size);
    }
    Ok(())
}
