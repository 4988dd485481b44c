//! All that the user says about a plan.

use std::fmt;

use fft_target::Precision;

use super::convolution::Convolution;
use super::ends::{BufferNeeds, Ends, Format, Item};
use super::round_trip::RoundTrip;
use super::transform::Transform;
use crate::error::{Result, mistake};

/// What is to be computed.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Work {
    /// A transform.
    Transform(Transform),
    /// A convolution, of signals and a filter that have this kind of item.
    Convolution(Convolution, Item),
    /// A forward transform, a callback on each bin, and the inverse. The callback has the place of a store's.
    RoundTrip(RoundTrip),
}

/// Work, with the types of its items.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Job {
    /// What is to be computed.
    pub work: Work,
    /// `F32` or `F64`.
    pub precision: Precision,
    /// For an end that has a callback, the items of the buffer behind it.
    pub callbacks: Ends<Option<Item>>,
    /// For an end that has no callback, how its buffer differs from the work's items.
    pub formats: Ends<Format>,
    /// How a convolution's filter differs from the work's items.
    pub filter_format: Format,
}

impl Job {
    /// A job with no callbacks.
    pub fn new(work: Work, precision: Precision) -> Self {
        Self { work, precision, callbacks: Ends::default(), formats: Ends::default(), filter_format: Format::default() }
    }

    /// A transform with no callbacks.
    pub fn transform(transform: Transform, precision: Precision) -> Self {
        Self::new(Work::Transform(transform), precision)
    }

    /// The items that the work itself takes and gives.
    pub fn own_items(&self) -> Ends<Item> {
        match &self.work {
            Work::Transform(transform) => transform.items(),
            Work::Convolution(_, item) => Ends::both(*item),
            Work::RoundTrip(round_trip) => Ends::both(round_trip.item()),
        }
    }

    /// The items of the user's buffers.
    pub fn buffer_items(&self) -> Ends<Item> {
        Ends::from_fn(|end| self.callbacks[end].unwrap_or(self.formats[end].item(self.own_items()[end])))
    }

    /// The bytes of an item of the user's buffers.
    pub fn item_bytes(&self) -> Ends<usize> {
        Ends::from_fn(|end| self.buffer_items()[end].reals() * self.formats[end].real_bytes(self.precision))
    }

    /// The bytes of an item of a convolution's filter.
    pub fn filter_item_bytes(&self) -> usize {
        self.filter_format.item(self.own_items().input).reals() * self.filter_format.real_bytes(self.precision)
    }

    /// The number of axes of the input and the output.
    pub fn axes(&self) -> usize {
        match &self.work {
            Work::Transform(transform) | Work::RoundTrip(RoundTrip(transform)) => transform.output_shape().len(),
            Work::Convolution(convolution, _) => convolution.output_shape().len(),
        }
    }

    /// If it is a part of a distributed transform, the coordinates of its first item.
    pub fn origin(&self) -> Option<&[usize]> {
        let (Work::Transform(transform) | Work::RoundTrip(RoundTrip(transform))) = &self.work else { return None };
        Some(&transform.part.as_ref()?.origin)
    }

    /// Checks the job without planning it, and gives what it asks of the buffers.
    pub fn needs(&self) -> Result<BufferNeeds> {
        let needs = match &self.work {
            Work::Transform(transform) => transform.needs(),
            Work::Convolution(convolution, _) => convolution.needs(),
            Work::RoundTrip(round_trip) => round_trip.needs(),
        }?;
        if self.precision == Precision::F16 {
            return mistake("a plan computes in f32 or f64");
        }
        let mut formats = self.formats.into_iter().chain([self.filter_format]);
        if self.precision != Precision::F32 && formats.any(|format| format.half.is_some()) {
            return mistake("items of f16 and bf16 are for a plan that computes in f32");
        }
        if self.formats.output.is_real || needs.in_place && self.formats.input != self.formats.output {
            return mistake("in place, the input and the output have one type of real");
        }
        if needs.in_place && self.buffer_items() != self.own_items() {
            return mistake("in place, a callback must return the type that it takes");
        }
        Ok(needs)
    }
}

/// The whole job, in a form that stays the same between releases, since caches and databases are keyed by it.
impl fmt::Display for Job {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.work {
            Work::Transform(transform) => write!(f, "{transform}, in {}", self.precision),
            Work::Convolution(convolution, item) => write!(f, "{convolution}, in {item} {}", self.precision),
            Work::RoundTrip(round_trip) => write!(f, "{round_trip}, in {}", self.precision),
        }?;
        for (way, item) in ["from", "to"].into_iter().zip(self.callbacks) {
            item.into_iter().try_for_each(|item| write!(f, ", with a callback {way} {item} items"))?;
        }
        let formats = self.formats.into_iter().chain([self.filter_format]);
        for (way, format) in ["from", "to", "with a filter of"].into_iter().zip(formats) {
            if format != Format::default() {
                write!(f, ", {way}{format} items")?;
            }
        }
        Ok(())
    }
}
