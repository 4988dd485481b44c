//! The examples beside the same work done with PyTorch, in a process of its own.

use std::io::{BufRead, BufReader, Write};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use bytemuck::Pod;
use fft_kernel::{Complex, Device, bf16};
use fft_oracle::{relative_error, widen};

use crate::examples::{brownian, log_mel};
use crate::pipelines::{check_agreement, noise};
use crate::race::Track;
use crate::tables::{OURS, header};
use crate::tile_kernels;
use crate::timing::medians;

pub fn table(track: &Track) -> Result<()> {
    header("The examples beside PyTorch: milliseconds", &["Work", OURS, "PyTorch", "Speed-up"]);
    front_end(&track.device, "Log-mel of 30 seconds", 30)?;
    front_end(&track.device, "Log-mel of 1 hour", 3600)?;
    monte_carlo(&track.device)?;
    convolve_tiles(&track.device)?;
    mix_rows(&track.device)
}

fn convolve_tiles(device: &Device) -> Result<()> {
    let filter = noise(2 * 64 * 33);
    let samples = Vec::from_iter(noise(1 << 25).into_iter().map(bf16::from_f32));
    let tiles = device.upload(&samples)?;
    let bins = device.upload(bytemuck::cast_slice(&filter))?;
    let mut output = device.zeros(samples.len())?;
    let input = Vec::from_iter(filter.iter().copied().chain(samples.iter().map(|x| x.to_f32())));
    let (theirs, row) = race::<f32>(device, include_str!("../peers/tiles.py"), &input, || {
        Ok(tile_kernels::convolve_bf16::launch(device, &tiles, &bins, &mut output)?)
    })?;
    // Now and then, the two round an item to different neighbours.
    let distance = relative_error(&widen(&theirs), &widen(&output.download()?));
    ensure!(distance <= 2e-4, "the convolutions are {distance:.2e} apart");
    println!("| Convolution of 2¹³ `bf16` tiles of 64 × 64 | {row} |");
    Ok(())
}

fn mix_rows(device: &Device) -> Result<()> {
    const LABEL: &str = "FFT of 256 and `mix`, 2¹¹ groups of 64 rows";
    let input = noise(2 * (64 * 64 + (1 << 25)));
    let (weights, rows) = bytemuck::cast_slice::<_, Complex<f32>>(&input).split_at(64 * 64);
    let [weights, rows] = [device.upload(weights)?, device.upload(rows)?];
    let mut beams = device.zeros(rows.len())?;
    let (theirs, row) = race(device, include_str!("../peers/beams.py"), &input, || {
        Ok(tile_kernels::beamform_64::launch(device, &rows, &weights, &mut beams)?)
    })?;
    check_agreement(LABEL, &theirs, &beams.download()?)?;
    println!("| {LABEL} | {row} |");
    Ok(())
}

fn front_end(device: &Device, label: &str, seconds: usize) -> Result<()> {
    let samples = noise(16_000 * seconds);
    let audio = device.upload(&samples)?;
    let mut front_end = log_mel::front_end::FrontEnd::new(device, samples.len())?;
    let (theirs, row) =
        race(device, include_str!("../peers/log_mel.py"), &samples, || Ok(front_end.launch(device, &audio)?))?;
    check_agreement(label, &theirs, &front_end.levels.download()?)?;
    println!("| {label} | {row} |");
    Ok(())
}

fn monte_carlo(device: &Device) -> Result<()> {
    const PATHS: usize = 1 << 16;
    let mut amplitudes = device.zeros(2 * brownian::kernels::STEPS)?;
    brownian::kernels::amplitudes::launch(device, 0.7, &mut amplitudes)?;
    let mut ends = device.zeros(PATHS / 2)?;
    let mut peaks = device.zeros(80)?;
    let (theirs, row) = race::<u64>(device, include_str!("../peers/brownian.py"), &amplitudes.download()?, || {
        Ok(brownian::kernels::simulate::launch(device, 1, &amplitudes, &mut ends, &mut peaks)?)
    })?;

    // The two draw other numbers, so they are compared by Kolmogorov and Smirnov's test.
    let ours = peaks.download()?;
    let below = |counts: &[u64], bin: usize| counts.iter().take(bin).sum::<u64>() as f64 / PATHS as f64;
    let gap = (1..=ours.len()).map(|bin| (below(&ours, bin) - below(&theirs, bin)).abs()).fold(0.0, f64::max);
    ensure!(gap < 2.2 * (2.0 / PATHS as f64).sqrt(), "the peaks' distributions are {gap:.4} apart");
    println!("| Fractional Brownian motion, 2¹⁶ paths of 1024 | {row} |");
    Ok(())
}

/// Gives what the script makes of `input`, and the cells of a row.
fn race<T: Pod>(
    device: &Device,
    script: &str,
    input: &[f32],
    mut ours: impl FnMut() -> Result<()>,
) -> Result<(Vec<T>, String)> {
    let folder = tempfile::tempdir()?;
    let files = ["input", "result"].map(|name| folder.path().join(name));
    std::fs::write(&files[0], bytemuck::cast_slice(input))?;
    std::fs::write(folder.path().join("orders.py"), include_str!("../peers/orders.py"))?;

    let mut python = Command::new("python3");
    python.current_dir(&folder).args(["-c", script]).args(&files).stdin(Stdio::piped()).stdout(Stdio::piped());
    let mut python = python.spawn().context("cannot start python3")?;
    let (mut orders, answers) = python.stdin.take().zip(python.stdout.take()).context("it has no pipes")?;
    let mut answers = BufReader::new(answers).lines();
    let mut run = |contender, launches| {
        if contender == 0 {
            (0..launches).try_for_each(|_| ours())?;
            return Ok(device.synchronize()?);
        }
        writeln!(orders, "{launches}").ok().and_then(|()| answers.next()?.ok()).map(drop).context("PyTorch failed")
    };
    run(0, 1).and_then(|()| run(1, 1))?;
    let times = medians(2, run)?;
    drop(orders);
    python.wait()?;
    let cells = format!("{:.3} | {:.3} | {:.1}", 1e3 * times[0], 1e3 * times[1], times[1] / times[0]);
    Ok((bytemuck::pod_collect_to_vec(&std::fs::read(&files[1])?), cells))
}
