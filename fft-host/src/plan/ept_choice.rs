//! Picks among the builds of a kernel with a list for `ept`, by timing them on the user's own arguments.

use std::any::Any;
use std::io::Write;
use std::time::Duration;

use fft_device::{Complex, DeviceCopy, bf16, f16};

use super::cache::{self, Entry};
use super::stored::Printed;
use super::trial::{MARGIN, agree, time};
use crate::device::Device;
use crate::error::{ErrorKind, Result};
use crate::kernel_info::KernelInfo;
use crate::row_arguments::Lent;
use crate::stream::Queue;

/// The relative distance past which results differ by more than rounding, even in half precision.
const TOLERANCE: f64 = 0.02;
/// A result is compared in this many evenly spread places, of this many items.
const SAMPLES: [usize; 2] = [16, 4096];

/// A kernel's builds.
pub struct EptChoice {
    /// The kernel's module.
    pub path: &'static str,
    /// The attribute's.
    pub options: &'static str,
    /// Each `ept` with its build. The first is the default.
    pub kernels: &'static [(usize, &'static KernelInfo)],
}

/// A buffer that a kernel writes.
pub trait Written {
    /// Copies its items to the host, and gives what puts them back.
    fn save(&self) -> Result<Box<dyn Fn() -> Result<()> + '_>>;

    /// Samples of its numbers, if they are floating-point ones.
    fn samples(&self) -> Result<Vec<f64>>;
}

impl EptChoice {
    /// The cache is read once for each device.
    pub fn chosen(&'static self, queue: &impl Queue) -> usize {
        let (device, _) = queue.parts();
        *device.0.tuned_epts.lock().entry(self.id()).or_insert_with(|| {
            let cached = self.entry(device).and_then(|entry| entry.read()?.picks.pop());
            cached.filter(|cached| self.kernels.iter().any(|(ept, _)| ept == cached)).unwrap_or(self.kernels[0].0)
        })
    }

    /// It leaves the buffers as one launch does, or after an error as they were.
    pub fn tune(
        &'static self,
        queue: &impl Queue,
        written: &[&dyn Written],
        launch: &dyn Fn(usize) -> Result<()>,
    ) -> Result<usize> {
        let (device, _) = queue.parts();
        let saved = written.iter().map(|buffer| buffer.save()).collect::<Result<Vec<_>>>()?;
        let restore = || saved.iter().try_for_each(|restore| restore());
        let fastest = self.fastest(queue, written, launch, &restore);
        let restored = restore();
        let ept = fastest.and_then(|ept| restored.map(|()| ept))?;
        device.0.tuned_epts.lock().insert(self.id(), ept);
        self.entry(device).inspect(|entry| entry.write(Printed::of_picks(vec![ept])));
        launch(ept).map(|()| ept)
    }

    fn fastest(
        &self,
        queue: &impl Queue,
        written: &[&dyn Written],
        launch: &dyn Fn(usize) -> Result<()>,
        restore: &dyn Fn() -> Result<()>,
    ) -> Result<usize> {
        let (_, timeline) = queue.parts();
        let (mut first, mut best, mut refusal) = (None, None::<(usize, Duration)>, None);
        for &(ept, kernel) in self.kernels {
            match restore().and_then(|()| launch(ept)) {
                Err(error) if error.kind() == ErrorKind::Unsupported => {
                    refusal.get_or_insert(error);
                    continue;
                }
                launched => launched?,
            }
            let samples = written.iter().map(|buffer| buffer.samples()).collect::<Result<Vec<_>>>()?;
            let (first_ept, reference) = first.get_or_insert_with(|| (ept, samples.clone()));
            if !samples.iter().zip(reference).all(|(samples, reference)| agree(samples, reference, TOLERANCE)) {
                let differs = format!("`{}` gives other results at ept {ept} than at {first_ept}", kernel.name());
                let _ = writeln!(std::io::stderr(), "warning: {differs}, so fft-kernel's tuning leaves it out");
                continue;
            }
            let time = time(timeline, || launch(ept));
            // A fault in these runs is not one of the user's launch, but it must not reach a later download.
            let time = timeline.faults.take().and(time)?;
            if best.is_none_or(|(_, best)| time < best.mul_f64(MARGIN)) {
                best = Some((ept, time));
            }
        }
        best.map(|(ept, _)| ept).ok_or_else(|| refusal.expect("each build was timed or refused"))
    }

    fn id(&'static self) -> usize {
        std::ptr::from_ref(self).addr()
    }

    /// A change to the kernel's code gives another entry.
    fn entry(&self, device: &Device) -> Option<Entry> {
        let mut code = crc32fast::Hasher::new();
        self.kernels.iter().for_each(|(_, kernel)| code.update(kernel.ptx().unwrap_or_default().as_bytes()));
        let job = format!("kernel {} with {}, and code {:08x}", self.path, self.options, code.finalize());
        Some(Entry::new(&cache::default_folder()?, job, device))
    }
}

impl<T: DeviceCopy> Written for Lent<'_, T> {
    fn save(&self) -> Result<Box<dyn Fn() -> Result<()> + '_>> {
        let items = self.items.download()?;
        // SAFETY: by `Lent::new`, the buffer is lent for writing.
        Ok(Box::new(move || unsafe { self.items.write(&items) }))
    }

    fn samples(&self) -> Result<Vec<f64>> {
        let (len, mut items) = (SAMPLES[1].min(self.items.len), Vec::<T>::new());
        for place in 0..SAMPLES[0] {
            let start = (self.items.len - len) * place / (SAMPLES[0] - 1);
            items.extend(self.items.slice(start..start + len)?.download()?);
        }
        let numbers = [numbers::<f64>, numbers::<f32>, numbers::<f16>, numbers::<bf16>];
        Ok(numbers.iter().find_map(|numbers| numbers(&items)).unwrap_or_default())
    }
}

/// Those of a `Vec` of `R` or of `Complex<R>`.
fn numbers<R: Copy + Into<f64> + 'static>(items: &dyn Any) -> Option<Vec<f64>> {
    let reals = items.downcast_ref::<Vec<R>>().cloned();
    let parts = || Some(items.downcast_ref::<Vec<Complex<R>>>()?.iter().flat_map(|z| [z.re, z.im]).collect());
    Some(reals.or_else(parts)?.into_iter().map(R::into).collect())
}
