//! `fft-kernel transform`.

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use bytemuck::{Pod, cast_slice};
use clap::Args;
use fft_files::npy::{self, Reader};
use fft_files::output;
use fft_host::internal::UntypedPlanner;
use fft_host::{Device, Planner};
use fft_passes::{Item, Job};
use fft_target::Precision;

use crate::case::{Operation, Ty, resolve};
use crate::ranks;

#[derive(Args)]
pub struct Arguments {
    /// An array of any shape. Integers and doubles are transformed in f64, and other floats in f32
    #[arg(value_name = "IN.npy")]
    input: PathBuf,
    /// A failed run leaves it as it was
    #[arg(value_name = "OUT.npy")]
    pub output: PathBuf,
    #[command(flatten)]
    operation: Operation,
    /// The axes, such as 0,1 [default: the last, or as many of the last as there are sizes]
    #[arg(long, value_delimiter = ',', allow_hyphen_values = true)]
    axes: Option<Vec<isize>>,
    /// The length along each of them, to which the input is padded or cut; for c2r, the output's. -1 keeps the input's
    #[arg(long, value_delimiter = ',', allow_hyphen_values = true)]
    size: Option<Vec<isize>>,
    /// Spread a transform of two or three axes over these devices, such as cuda:0,cuda:1 or cpu,cpu,cpu
    #[arg(long, value_delimiter = ',')]
    devices: Option<Vec<String>>,
}

pub fn run(arguments: Arguments) -> Result<String> {
    let Arguments { input, output, operation, .. } = &arguments;
    output::check(output, &[input])?;
    let file = Reader::open(input).with_context(|| format!("cannot read {}", input.display()))?;
    ensure!(
        !(file.is_complex && operation.ty == Ty::R2c),
        "{} is complex, and r2c takes real numbers; use c2c",
        input.display()
    );
    let (mut shape, axes) =
        arguments.shape_and_axes(&file.shape).with_context(|| format!("cannot transform {}", input.display()))?;

    // As in SciPy, the parts of complex numbers have their cosine transforms apart. They are one more axis of the batch.
    let in_parts = file.is_complex && !operation.ty.is_fourier();
    let mut input_shape = file.shape.clone();
    [&mut shape, &mut input_shape].into_iter().for_each(|shape| shape.extend(in_parts.then_some(2)));
    let whole = operation.along(&shape, &axes)?;
    // Only a padded or cut input is another description than a program would have tuned.
    let transform = if input_shape == whole.whole_input_shape() { whole } else { whole.input_shape(&input_shape) };
    let precision = if file.is_single { Precision::F32 } else { Precision::F64 };
    let mut shape = transform.output_shape();
    let job = Job::transform(transform.clone(), precision);
    let items = job.buffer_items().map(|item| if in_parts { Item::Complex } else { item });
    let read = || bytes(file, items.input, precision).with_context(|| format!("cannot read {}", input.display()));
    let (result, place) = match &arguments.devices {
        Some(names) => ranks::transform(names, transform, &job, read)?,
        None => on_one_device(&job, shape.iter().product(), read)?,
    };

    shape.truncate(shape.len() - usize::from(in_parts));
    let kind = match items.output {
        Item::Real => format!("f{}", precision.real_bytes()),
        Item::Complex => format!("c{}", precision.complex_bytes()),
    };
    npy::write(output, &shape, &kind, &result)?;
    Ok(format!("wrote {} of shape {shape:?}, computed on {place}\n", output.display()))
}

/// The result's bytes, and the device's name.
fn on_one_device(job: &Job, items: usize, read: impl FnOnce() -> Result<Numbers>) -> Result<(Vec<u8>, String)> {
    let device = Device::best()?;
    let plan = Planner::new(&device).plan_job(job, None)?;
    let signal = device.upload((*read()?).as_ref())?;
    let mut result = device.zeros(items * job.item_bytes().output)?;
    plan.run(&device, Some(signal.slice(..)?), &mut result, None)?;
    drop(signal);
    Ok((result.download()?, device.to_string()))
}

/// The bytes of a file's numbers.
pub type Numbers = Box<dyn AsRef<[u8]> + Sync>;

/// The file's numbers as such items.
fn bytes(file: Reader, item: Item, precision: Precision) -> Result<Numbers> {
    struct Items<T>(Vec<T>);

    impl<T: Pod> AsRef<[u8]> for Items<T> {
        fn as_ref(&self) -> &[u8] {
            cast_slice(&self.0)
        }
    }

    Ok(match (item, precision) {
        (Item::Real, Precision::F64) => Box::new(Items(file.items(|[re, _]| re)?)),
        (Item::Complex, Precision::F64) => Box::new(Items(file.items(|parts| parts)?)),
        (Item::Real, _) => Box::new(Items(file.items(|[re, _]| re as f32)?)),
        (Item::Complex, _) => Box::new(Items(file.items(|parts| parts.map(|part| part as f32))?)),
    })
}

impl Arguments {
    fn shape_and_axes(&self, input: &[usize]) -> Result<(Vec<usize>, Vec<usize>)> {
        ensure!(!input.is_empty(), "it is one number, with no axis");
        let last_ones = || Vec::from_iter(-(self.size.as_ref().map_or(1, Vec::len) as isize)..0);
        let axes = resolve(&self.axes.clone().unwrap_or_else(last_ones), input.len())?;
        let mut shape = input.to_vec();
        let Some(sizes) = &self.size else {
            if let (Ty::C2r, Some(&halved)) = (self.operation.ty, axes.last()) {
                ensure!(input[halved] > 1, "a spectrum of {} bins needs `--size`", input[halved]);
                shape[halved] = (input[halved] - 1).saturating_mul(2);
            }
            return Ok((shape, axes));
        };
        ensure!(
            sizes.len() == axes.len(),
            "`--size` has {} lengths, and `--axes` has {} axes",
            sizes.len(),
            axes.len()
        );
        for (&axis, &size) in axes.iter().zip(sizes).filter(|&(_, &size)| size != -1) {
            ensure!(size > 0, "a size is 1 or more, or -1 for the input's, and not {size}");
            shape[axis] = size as usize;
        }
        Ok((shape, axes))
    }
}
