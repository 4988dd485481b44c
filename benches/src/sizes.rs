//! The benchmarks of other sizes and precisions, through memory. Each prints one table of docs/performance.md.

use anyhow::Result;
use fft_oracle::{Item, Transform, fftw_error};

use crate::kernels;
use crate::ours::{Kernel, by_size};
use crate::plot::{self, Series};
use crate::race::{Contender, Entry, Finish, Track, best};
use crate::tables::{COPY, CUFFT, OURS, VKFFT, against_copy, errors, header};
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
    let columns = ["N", "Kind", OURS, CUFFT, VKFFT, "Error: fft-kernel", CUFFT, VKFFT];
    header("C2C f32 of any size: time over the copy's, and error over FFTW's", &columns);
    let mut series = [OURS, CUFFT, VKFFT].map(|name| Series { name, points: Vec::new() });
    let families = [
        ("smooth", kernels::smooth::ALL),
        ("other", kernels::rough::ALL),
        ("power of two", kernels::c2c::ALL),
        ("large", kernels::large::ALL),
    ];
    for (kind, kernel) in families.into_iter().flat_map(|(kind, all)| all.iter().map(move |kernel| (kind, kernel))) {
        let workload = Workload::once(Transform::Forward, kernel.size, f32::PRECISION);
        let vkfft =
            Entry { team: VKFFT, variant: String::new(), contender: Contender::Peer(track.peers.vkfft(&workload)?) };
        let cufft = track.peers.cufft(Transform::Forward, &workload)?;
        let (finishes, times) = against_copy(track, &workload, vec![entry(kernel), vkfft], cufft)?;
        println!("| {} | {kind} | {times} | {} |", kernel.size, errors(&finishes, &workload));
        for Series { name, points } in &mut series {
            let error = best(&finishes, name).error / fftw_error(kernel.size, workload.precision);
            points.push((kernel.size, [time(&finishes, name), error]));
        }
    }
    plot::save(PLOT, &series)
}

pub fn real_and_f64(track: &Track) -> Result<()> {
    let columns = ["Transform", "N", OURS, CUFFT, "Error: fft-kernel", CUFFT];
    header("Real and f64 of other sizes: time over the copy's, and error over FFTW's", &columns);
    rows(track, "R2C f32", Transform::R2c, kernels::other_r2c::ALL)?;
    rows(track, "C2R f32", Transform::C2r, kernels::other_c2r::ALL)?;
    rows(track, "C2C f64", Transform::Forward, kernels::large_f64::ALL)
}

fn rows<I: Item, O: Item>(track: &Track, label: &str, transform: Transform, kernels: &[Kernel<I, O>]) -> Result<()> {
    for (size, ours) in by_size(kernels) {
        let workload = Workload::once(transform, size, I::PRECISION);
        let (finishes, times) =
            against_copy(track, &workload, vec![entry(ours[0])], track.peers.cufft(transform, &workload)?)?;
        println!("| {label} | {size} | {times} | {} |", errors(&finishes, &workload));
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
