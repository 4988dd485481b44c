//! Turns the package's descriptions, which `_jobs.py` defines, into jobs.

use fft_passes::{Convolution, Ends, Format, Half, Item, Job, Norm, Precision, Transform, Work};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

#[derive(FromPyObject)]
pub enum Description {
    Transform(TransformJob),
    Convolution(ConvolutionJob),
}

#[derive(FromPyObject)]
pub struct TransformJob {
    kind: String,
    cosine_type: u8,
    is_inverse: bool,
    is_conjugated: bool,
    is_orthogonal: bool,
    norm: String,
    shape: Vec<usize>,
    axes: Vec<usize>,
    signal: Operand,
    output_type: String,
    has_any_batch: bool,
}

#[derive(FromPyObject)]
pub struct ConvolutionJob {
    signal: Operand,
    taps: Operand,
    axes: Vec<usize>,
    window: Vec<(usize, usize)>,
    correlates: bool,
    output_type: String,
    has_any_batch: bool,
}

#[derive(FromPyObject)]
struct Operand {
    shape: Vec<usize>,
    strides: Option<Vec<isize>>,
    dtype: String,
}

/// An item's type.
#[derive(Clone, Copy)]
struct Number {
    item: Item,
    half: Option<Half>,
    precision: Precision,
}

impl Number {
    fn named(name: &str) -> PyResult<Self> {
        let (item, half, precision) = match name {
            "float16" => (Item::Real, Some(Half::F16), Precision::F32),
            "bfloat16" => (Item::Real, Some(Half::Bf16), Precision::F32),
            "float32" => (Item::Real, None, Precision::F32),
            "float64" => (Item::Real, None, Precision::F64),
            "complex32" => (Item::Complex, Some(Half::F16), Precision::F32),
            "complex64" => (Item::Complex, None, Precision::F32),
            "complex128" => (Item::Complex, None, Precision::F64),
            _ => return Err(PyValueError::new_err(format!("a plan has no items of {name}"))),
        };
        Ok(Self { item, half, precision })
    }

    /// Of a buffer of these, for work on `own` items.
    fn format(self, own: Item) -> Format {
        Format { half: self.half, is_real: self.item != own }
    }
}

impl Description {
    pub fn job(self) -> PyResult<Job> {
        let (work, input, taps, output) = match self {
            Self::Transform(own) => {
                (Work::Transform(own.transform()), own.signal.dtype, None, Number::named(&own.output_type)?)
            }
            Self::Convolution(own) => {
                let output = Number::named(&own.output_type)?;
                (Work::Convolution(own.convolution(), output.item), own.signal.dtype, Some(own.taps.dtype), output)
            }
        };
        let job = Job::new(work, output.precision);
        let items = job.own_items();
        let formats = Ends { input: Number::named(&input)?.format(items.input), output: output.format(items.output) };
        let taps = taps.map(|name| Number::named(&name)).transpose()?;
        Ok(Job { formats, filter_format: taps.map_or_else(Format::default, |taps| taps.format(items.input)), ..job })
    }
}

impl TransformJob {
    /// It states only what differs from the defaults, so that it finds the plans that Rust programs have tuned.
    fn transform(&self) -> Transform {
        let norm = match &*self.norm {
            "ortho" => Norm::Ortho,
            "forward" if !self.is_inverse => Norm::Forward,
            "backward" if self.is_inverse => Norm::Backward,
            _ => Norm::None,
        };
        let mut transform = match &*self.kind {
            "r2c" => Transform::r2c(&self.shape),
            "c2r" => Transform::c2r(&self.shape),
            "dct" => Transform::dct(self.cosine_type, &self.shape),
            "dst" => Transform::dst(self.cosine_type, &self.shape),
            _ => Transform::c2c(&self.shape),
        }
        .axes(&self.axes)
        .norm(norm);
        if self.is_inverse {
            transform = transform.inverse();
        }
        if self.is_conjugated {
            transform = transform.conjugated();
        }
        if self.cosine_type > 0 && self.is_orthogonal != (norm == Norm::Ortho) {
            transform = transform.orthogonalize(self.is_orthogonal);
        }
        if self.signal.shape != transform.whole_input_shape() {
            transform = transform.input_shape(&self.signal.shape);
        }
        if let Some(strides) = &self.signal.strides {
            transform = transform.signed_input_strides(strides);
        }
        if self.has_any_batch { transform.any_batch() } else { transform }
    }
}

impl ConvolutionJob {
    fn convolution(&self) -> Convolution {
        let describe = if self.correlates { Convolution::correlation } else { Convolution::new };
        let window = Vec::from_iter(self.window.iter().map(|&(start, end)| start..end));
        let mut convolution = describe(&self.signal.shape, &self.taps.shape).axes(&self.axes).window(&window);
        if let Some(strides) = &self.signal.strides {
            convolution = convolution.signal_strides(strides);
        }
        if let Some(strides) = &self.taps.strides {
            convolution = convolution.filter_strides(strides);
        }
        if self.has_any_batch { convolution.any_batch() } else { convolution }
    }
}
