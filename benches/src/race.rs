//! Checks each contender's result, and then times them all.

use anyhow::{Result, ensure};
use cudarc::driver::{CudaSlice, DevicePtr, result};
use fft_kernel::{Buffer, Complex, Device};
use fft_oracle::{Complex64, Item, narrow, poison, widen};

use crate::ours::Kernel;
use crate::peers::{Buffers, Launch, Peers, SLACK_BYTES};
use crate::timing::{heat, medians};
use crate::transfer::{repeated, to_peer};
use crate::workload::Workload;

/// A peer only has to be right, not as accurate.
const PEER_ERROR_FACTOR: f64 = 4.0;
/// A variant that takes this many times its team's best in a heat is not timed again.
const HOPELESS: f64 = 1.15;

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
        let errors: Vec<f64> = entries.iter().map(|entry| lanes.check(entry)).collect::<Result<_>>()?;
        let heat = heat(entries.len(), |entry, launches| lanes.run(&entries[entry].contender, launches))?;
        let teams = Vec::from_iter(entries.iter().map(|entry| entry.team).zip(heat));
        let has_a_chance =
            |&(team, time): &(&str, f64)| teams.iter().all(|&(other, best)| other != team || time <= HOPELESS * best);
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
        let (device, stream) = (&track.device, &track.peers.stream);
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
        unsafe { to_peer(&input, peer_input).and(to_peer(&filter, peer_filter)) }?;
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

    /// The worse error of the first rows and the last, which are poisoned beforehand.
    fn check(&mut self, entry: &Entry<I, O>) -> Result<f64> {
        let bound = match entry.contender {
            Contender::Ours(_) => self.workload.error_bound(),
            Contender::Peer(_) => self.workload.error_bound() * PEER_ERROR_FACTOR,
            Contender::Copy => return Ok(0.0),
        };
        let mut worst = 0.0_f64;
        for start in [0, self.output.len() - self.workload.expected.len()] {
            let tile = self.fresh_tile(&entry.contender, start)?;
            let (error, Entry { team, variant, contender }) = (self.workload.error(&tile), entry);
            if let (Contender::Ours(kernel), 0) = (contender, start) {
                ensure!(tile == self.on_cpu(kernel)?, "the CPU device gives other bits at size {}", self.workload.size);
            }
            ensure!(error <= bound, "{team} {variant} at size {} has an error of {error:.2e}", self.workload.size);
            worst = worst.max(error);
        }
        Ok(worst)
    }

    fn on_cpu(&self, kernel: &Kernel<I, O>) -> Result<Vec<Complex64>> {
        let (cpu, workload) = (Device::cpu(), self.workload);
        let (input, filter) = (cpu.upload(&narrow(&workload.input))?, cpu.upload(&narrow(&workload.filter))?);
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
