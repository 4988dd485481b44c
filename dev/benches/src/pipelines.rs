//! The examples beside the same work done with cuFFT. Each peer's result must be the example's.

use anyhow::{Result, ensure};
use cudarc::driver::{DevicePtr, result};
use fft_kernel::{Buffer, Complex, Convolution, Edges, Extent, Norm, Plan, RoundTrip, View, Window};
use fft_oracle::{Complex64, Item, Precision, Transform, narrow, poison, relative_error, widen};

use crate::examples::poisson::kernels::inverse_laplacian;
use crate::examples::{fir_filter, radio, soliton, spectral_gate};
use crate::race::Track;
use crate::steps::{BUFFER_BYTES, Memory, Steps, Variant};
use crate::tables::{OURS, header};
use crate::timing::medians;

/// The relative L2 distance between two results that are both right. A gate may differ on a bin at its threshold.
const AGREEMENT: f64 = 1e-5;

static HANN: [f32; 1024] = Window::Hann.periodic();

const COLUMNS: [&str; 6] = ["Pipeline", "Samples", OURS, "cuFFT and kernels", "cuFFT with callbacks", "Speed-up"];

pub fn beside_cufft(track: &Track) -> Result<()> {
    header("The examples beside cuFFT: milliseconds", &COLUMNS);
    fir(track).and_then(|()| welch(track)).and_then(|()| gate(track)).and_then(|()| split_steps(track))
}

pub fn of_plans(track: &Track) -> Result<()> {
    header("The examples of plans beside cuFFT: milliseconds", &COLUMNS);
    solve(track)?;
    convolve(track, "Real convolution, circular", Extent::Circular, [1 << 20; 2])?;
    convolve(track, "Real convolution, full", Extent::Full, [1 << 19, (1 << 19) + 1])
}

pub fn noise(len: usize) -> Vec<f32> {
    let mut random = fastrand::Rng::with_seed(1);
    (0..len).map(|_| random.f32() - 0.5).collect()
}

fn fir(track: &Track) -> Result<()> {
    let device = &track.device;
    let samples = noise(1 << 26);
    let taps = noise(449);
    let hop = 4096 - 448;
    let filter = fir_filter::fir::Fir::new(device, &taps)?;
    let signal = device.upload(&samples)?;
    let mut padded: Vec<Complex64> = taps.iter().map(|&tap| (f64::from(tap) / 4096.0).into()).collect();
    padded.resize(4096, Complex64::ZERO);
    let response = narrow::<Complex<f32>>(&Transform::R2c.apply(4096, &padded));
    let full = samples.len() + 448;
    let peer = Peer::new(track, &[&[0.0; 448], &samples[..]].concat(), &response)?;
    let variants = peer.steps().fir(full.div_ceil(hop), hop)?;
    peer.race("FIR of 449 taps | 2²⁶", variants, full, |filtered| Ok(filter.launch(device, 1, &signal, filtered)?))
}

fn welch(track: &Track) -> Result<()> {
    let device = &track.device;
    let bytes = Vec::from_iter(noise(1 << 26).iter().map(|x| (256.0 * x) as i8));
    let signal = device.upload(&Vec::from_iter(bytes.chunks(2).map(|z| Complex::new(z[0], z[1]))))?;
    let frames = View::one_row().frames(1024, 512, Edges::None);
    let peer = Peer::new(track, &bytes, &HANN)?;
    let variants = peer.steps().welch(signal.len() / 512 - 1)?;
    peer.race("Welch | 2²⁵", variants, 1024, |sums| {
        Ok(radio::kernels::welch::launch(device, frames.of(&signal), sums)?)
    })
}

fn gate(track: &Track) -> Result<()> {
    // Half of the signal is above the threshold, and half is far below it.
    let samples =
        Vec::from_iter((0..).zip(noise(1 << 24)).map(|(n, x)| if n >> 23 == 0 { 1000.0 * x } else { 0.01 * x }));
    let device = &track.device;
    let peer = Peer::new(track, &[&[0.0; 768], &samples[..]].concat(), &HANN)?;
    let signal = device.upload(&samples)?;
    let frames = View::one_row().frames(1024, 256, Edges::Zeros(768, 1023));
    let variants = peer.steps().gate(samples.len() / 256 + 3)?;
    peer.race("STFT, gate and inverse | 2²⁴", variants, samples.len(), |gated| {
        Ok(spectral_gate::kernels::gate::launch(device, frames.of(&signal), 1.0 / 64.0, frames.of(gated))?)
    })
}

fn split_steps(track: &Track) -> Result<()> {
    const STEP: f32 = 0.01;
    let device = &track.device;
    let samples = Vec::from_iter(noise(1 << 27).chunks(2).map(|z| Complex::new(z[0], z[1])));
    let pulses = device.upload(&samples)?;
    let mut dispersion = device.zeros(1024)?;
    soliton::kernels::dispersion::launch(device, STEP, &mut dispersion)?;
    let peer = Peer::new(track, &samples, &Vec::from_iter(dispersion.download()?.iter().map(|z| z / 1024.0)))?;
    let variants = peer.steps().split_steps(samples.len() / 1024, 20)?;
    peer.race("Twenty split steps of 1024 | 2²⁶", variants, samples.len(), |ends| {
        Ok(soliton::kernels::propagate::launch(device, &pulses, &dispersion, STEP, 20, ends)?)
    })
}

fn solve(track: &Track) -> Result<()> {
    let device = &track.device;
    let samples = Vec::from_iter(noise(1 << 24).into_iter().map(f64::from));
    let transform = fft_kernel::Transform::r2c(&[256; 3]).norm(Norm::Backward);
    let plan = RoundTrip::<f64, inverse_laplacian::Callback>::new(device, &transform)?;
    let source = device.upload(&samples)?;
    let peer = Peer::new(track, &samples, &[0_u8])?;
    let variants = peer.steps().filter("poisson_divide", Precision::F64, &[256; 3], 1)?;
    peer.race("Poisson, f64 | 256³", variants, samples.len(), |potential| {
        Ok(plan.run(device, &source, potential, inverse_laplacian::with(256))?)
    })
}

/// Each channel's result has 2²⁰ samples. cuFFT's signal has its padding in memory already.
fn convolve(track: &Track, label: &str, extent: Extent, [len, taps]: [usize; 2]) -> Result<()> {
    const SIZE: usize = 1 << 20;
    const CHANNELS: usize = 64;
    let device = &track.device;
    let samples = noise(CHANNELS * len);
    let taps = noise(taps);
    let convolution = Convolution::new(&[CHANNELS, len], &[taps.len()]).extent(extent);
    let plan = Plan::convolution(device, &convolution, &device.upload(&taps)?)?;
    let signal = device.upload(&samples)?;

    let padded = |samples: &[f32]| [samples, &vec![0.0; SIZE - samples.len()]].concat();
    let scaled = Vec::from_iter(widen(&padded(&taps)).iter().map(|tap| tap / SIZE as f64));
    let response = narrow::<Complex<f32>>(&Transform::R2c.apply(SIZE, &scaled));
    let peer = Peer::new(track, &Vec::from_iter(samples.chunks(len).flat_map(padded)), &response)?;
    let variants = peer.steps().filter("reverb_multiply", Precision::F32, &[SIZE], CHANNELS)?;
    peer.race(&format!("{label} | 64 × 2²⁰"), variants, CHANNELS * SIZE, |wet| Ok(plan.run(device, &signal, wet)?))
}

/// The memory of a pipeline on cuFFT.
struct Peer<'a> {
    track: &'a Track,
    memory: Memory,
    _buffers: Vec<cudarc::driver::CudaSlice<u8>>,
}

impl<'a> Peer<'a> {
    fn new<S, T>(track: &'a Track, signal: &[S], table: &[T]) -> Result<Self> {
        let stream = &track.peers.stream;
        let buffers = (0..5).map(|_| stream.alloc_zeros(BUFFER_BYTES)).collect::<Result<Vec<_>, _>>()?;
        let [first, second, frames, spectra, result] = std::array::from_fn(|index| buffers[index].device_ptr(stream).0);
        stream.synchronize()?;
        // SAFETY: the allocations are long enough, and idle.
        unsafe { result::memcpy_htod_sync(first, signal).and(result::memcpy_htod_sync(second, table)) }?;
        Ok(Self { track, memory: Memory { signal: first, table: second, frames, spectra, result }, _buffers: buffers })
    }

    fn steps(&self) -> Steps<'a> {
        Steps(&self.track.peers, self.memory)
    }

    /// Prints a row. `ours` writes a result of `len` items.
    fn race<T: Item>(
        &self,
        label: &str,
        variants: Vec<Variant>,
        len: usize,
        ours: impl Fn(&mut Buffer<T>) -> Result<()>,
    ) -> Result<()> {
        let device = &self.track.device;
        let run = |variant: &Variant| variant.steps.iter().try_for_each(|step| step());
        let mut output = device.upload(&poison(len))?;
        ours(&mut output)?;
        let expected = output.download()?;
        for variant in &variants {
            let mut theirs = poison::<T>(len);
            // SAFETY: the buffer is longer, and each step is waited for.
            unsafe {
                result::memcpy_htod_sync(self.memory.result, &theirs)?;
                device.synchronize()?;
                run(variant)?;
                device.synchronize()?;
                result::memcpy_dtoh_sync(&mut theirs, self.memory.result)?;
            }
            check_agreement(label, &theirs, &expected)?;
        }
        let times = medians(1 + variants.len(), |contender, launches| {
            (0..launches).try_for_each(|_| variants.get(contender).map_or_else(|| ours(&mut output), run))?;
            Ok(device.synchronize()?)
        })?;
        let best = |callbacks| {
            let of_kind = variants.iter().zip(&times).filter(|(variant, _)| variant.has_callbacks == callbacks);
            of_kind.fold(f64::INFINITY, |best, (_, time)| best.min(1e3 * time))
        };
        let ours = 1e3 * times[variants.len()];
        let kernels = best(false);
        let callbacks = best(true);
        println!("| {label} | {ours:.3} | {kernels:.3} | {callbacks:.3} | {:.2} |", kernels.min(callbacks) / ours);
        Ok(())
    }
}

pub fn check_agreement<T: Item>(label: &str, theirs: &[T], ours: &[T]) -> Result<()> {
    ensure!(theirs.len() == ours.len(), "{label}: the results have other lengths");
    let distance = relative_error(&widen(theirs), &widen(ours));
    ensure!(distance <= AGREEMENT, "{label}: the results are {distance:.2e} apart");
    Ok(())
}
