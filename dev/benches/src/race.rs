//! Checks each contender's result, and then times them all.

use anyhow::{Result, ensure};
use cudarc::driver::{CudaSlice, DevicePtr, result};
use fft_kernel::{Buffer, Complex, Device};
use fft_oracle::{Complex64, Item, narrow, poison, widen};
use rayon::prelude::*;

use crate::launch::{Buffers, Launch};
use crate::ours::Kernel;
use crate::peers::{Peers, SLACK_BYTES};
use crate::timing::{heat, medians};
use crate::transfer::{repeated, to_peer};
use crate::workload::Workload;

/// A variant that takes this many times its team's best in a heat is not timed again.
const HOPELESS: f64 = 1.15;
/// The most variants of a team that are timed again.
const FINALISTS: usize = 2;

pub struct Track {
    pub device: Device,
    pub peers: Peers,
}

pub enum Contender<'a, I, O> {
    Ours(&'a Kernel<I, O>),
    Peer(Launch),
    /// Moves as many bytes as the workload reads and writes.
    Copy,
}

pub struct Entry<'a, I, O> {
    /// Entries of a team are variants, of which the best counts.
    pub team: &'static str,
    pub variant: String,
    pub contender: Contender<'a, I, O>,
}

pub struct Finish {
    pub team: &'static str,
    pub variant: String,
    /// The median for one launch.
    pub seconds: f64,
    pub error: f64,
}

pub fn best<'a>(finishes: impl IntoIterator<Item = &'a Finish>, team: &str) -> &'a Finish {
    let of_team = finishes.into_iter().filter(|finish| finish.team == team);
    of_team.min_by(|a, b| a.seconds.total_cmp(&b.seconds)).expect("the team has an entry")
}

impl Track {
    pub fn race<I: Item, O: Item>(&self, workload: &Workload, entries: Vec<Entry<I, O>>) -> Result<Vec<Finish>> {
        let mut lanes = Lanes::new(self, workload)?;
        let errors = lanes.check(&entries)?;
        let heat = heat(entries.len(), |entry, launches| lanes.run(&entries[entry].contender, launches))?;
        let teams = Vec::from_iter(entries.iter().map(|entry| entry.team).zip(heat));
        let has_a_chance = |&(team, time): &(&str, f64)| {
            let faster = Vec::from_iter(teams.iter().filter(|other| other.0 == team && other.1 < time));
            faster.len() < FINALISTS && faster.iter().all(|other| time <= HOPELESS * other.1)
        };
        let finalists =
            entries.into_iter().zip(errors).zip(&teams).filter_map(|(entry, heat)| has_a_chance(heat).then_some(entry));
        let finalists = Vec::from_iter(finalists);
        let times = medians(finalists.len(), |entry, launches| lanes.run(&finalists[entry].0.contender, launches))?;
        let finish = |((Entry { team, variant, .. }, error), seconds)| Finish { team, variant, seconds, error };
        Ok(finalists.into_iter().zip(times).map(finish).collect())
    }
}

/// The same data, once for this project's kernels and once for the peers.
struct Lanes<'a, I, O> {
    track: &'a Track,
    workload: &'a Workload,
    input: Buffer<I>,
    filter: Buffer<Complex<f32>>,
    output: Buffer<O>,
    peers: Buffers,
    _peer_memory: [CudaSlice<u8>; 3],
}

impl<'a, I: Item, O: Item> Lanes<'a, I, O> {
    fn new(track: &'a Track, workload: &'a Workload) -> Result<Self> {
        let device = &track.device;
        let stream = &track.peers.stream;
        let input = repeated(device, &narrow::<I>(&workload.input), workload.input.len() * workload.tiles())?;
        let output = device.zeros::<O>(workload.expected.len() * workload.tiles())?;
        let filter = device.upload(&narrow(&workload.filter))?;
        let bytes = (input.len() * size_of::<I>()).max(output.len() * size_of::<O>()) + SLACK_BYTES;
        let memory = [
            stream.alloc_zeros(bytes)?,
            stream.alloc_zeros(bytes)?,
            stream.alloc_zeros(filter.len() * size_of::<Complex<f32>>())?,
        ];
        let [peer_input, peer_output, peer_filter] = memory.each_ref().map(|memory| memory.device_ptr(stream).0);
        stream.synchronize()?;
        // SAFETY: the allocations are long enough, and idle.
        unsafe { to_peer(device, &input, peer_input).and(to_peer(device, &filter, peer_filter)) }?;
        let peers = Buffers { input: peer_input, output: peer_output, filter: peer_filter };
        Ok(Self { track, workload, input, filter, output, peers, _peer_memory: memory })
    }

    fn run(&mut self, contender: &Contender<I, O>, launches: u32) -> Result<()> {
        let Track { device, peers } = self.track;
        let copy = peers.copy((self.input.len() * size_of::<I>() + self.output.len() * size_of::<O>()) / 2);
        for _ in 0..launches {
            match contender {
                Contender::Ours(kernel) => {
                    (kernel.launch)(device, &self.input, &self.filter, self.workload.repeats, &mut self.output)?;
                }
                Contender::Peer(launch) => launch(self.peers)?,
                Contender::Copy => copy(self.peers)?,
            }
        }
        // It waits for the whole context, the peers' stream too.
        Ok(device.synchronize()?)
    }

    /// Each entry's error, which must be within its bound.
    fn check(&mut self, entries: &[Entry<I, O>]) -> Result<Vec<f64>> {
        let workload = self.workload;
        let ends = entries.iter().map(|entry| self.ends(&entry.contender)).collect::<Result<Vec<_>>>()?;
        // In parallel, since the oracle for f64 takes longer than the timing.
        let errors: Vec<Vec<f64>> =
            ends.par_iter().map(|tiles| tiles.par_iter().map(|tile| workload.error(tile)).collect()).collect();
        let worst = |(Entry { team, variant, contender }, errors): (&Entry<I, O>, Vec<f64>)| {
            let is_ours = matches!(contender, Contender::Ours(_));
            let bound = if is_ours { workload.error_bound() } else { workload.peer_error_bound() };
            for &error in &errors {
                ensure!(error <= bound, "{team} {variant} at size {} has an error of {error:.2e}", workload.size);
            }
            Ok(errors.into_iter().fold(0.0, f64::max))
        };
        entries.iter().zip(errors).map(worst).collect()
    }

    /// The results of the first rows and of the last, which are poisoned beforehand. The copy has none.
    fn ends(&mut self, contender: &Contender<I, O>) -> Result<Vec<Vec<Complex64>>> {
        if let Contender::Copy = contender {
            return Ok(Vec::new());
        }
        let first = self.fresh_tile(contender, 0)?;
        if let Contender::Ours(kernel) = contender {
            ensure!(first == self.on_cpu(kernel)?, "the CPU device gives other bits at size {}", self.workload.size);
        }
        Ok(vec![first, self.fresh_tile(contender, self.output.len() - self.workload.expected.len())?])
    }

    fn on_cpu(&self, kernel: &Kernel<I, O>) -> Result<Vec<Complex64>> {
        let cpu = Device::cpu();
        let workload = self.workload;
        let input = cpu.upload(&narrow(&workload.input))?;
        let filter = cpu.upload(&narrow(&workload.filter))?;
        let mut output = cpu.upload(&poison(workload.expected.len()))?;
        (kernel.launch)(&cpu, &input, &filter, workload.repeats, &mut output)?;
        Ok(widen(&output.download()?))
    }

    fn fresh_tile(&mut self, contender: &Contender<I, O>, start: usize) -> Result<Vec<Complex64>> {
        let mut tile = poison::<O>(self.workload.expected.len());
        let range = start..start + tile.len();
        if let Contender::Ours(_) = contender {
            self.output.slice_mut(range.clone())?.copy_from(&tile)?;
            self.run(contender, 1)?;
            return Ok(widen(&self.output.slice(range)?.download()?));
        }
        // cuFFT's C2R may destroy its input, so the rows that are checked are written again.
        let rows = narrow::<I>(&self.workload.input);
        let input = self.peers.input + (start / tile.len() * size_of_val(&rows[..])) as u64;
        let output = self.peers.output + (start * size_of::<O>()) as u64;
        // SAFETY: both tiles lie in their allocations, and each step is waited for.
        unsafe {
            result::memcpy_htod_sync(input, &rows).and(result::memcpy_htod_sync(output, &tile))?;
            self.track.device.synchronize()?;
            self.run(contender, 1)?;
            result::memcpy_dtoh_sync(&mut tile, output)?;
        }
        Ok(widen(&tile))
    }
}

impl Track {
    /// The time of a launch that reads and writes so many bytes, over that of a device copy.
    pub fn copies(&self, bytes: usize, mut launch: impl FnMut() -> Result<(), fft_kernel::Error>) -> Result<f64> {
        let stream = &self.peers.stream;
        let from = stream.alloc_zeros::<u8>(bytes / 2)?;
        let mut to = stream.alloc_zeros::<u8>(bytes / 2)?;
        let times = medians(2, |contender, launches| {
            for _ in 0..launches {
                if contender == 0 { launch()? } else { stream.memcpy_dtod(&from, &mut to)? }
            }
            stream.synchronize()?;
            Ok(self.device.synchronize()?)
        })?;
        Ok(times[0] / times[1])
    }
}
