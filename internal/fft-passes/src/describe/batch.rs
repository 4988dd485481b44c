//! Jobs whose first axis is a batch that each run gives.
//!
//! Their kernels are written for a large batch, the *capacity*, and take a run's count as a parameter. A run launches only the
//! blocks that it needs, and a batch past the capacity goes in parts.

use std::fmt;

use super::ends::{BufferNeeds, Ends};
use super::job::{Job, Work};
use super::round_trip::RoundTrip;
use super::shapes::Layout;
use crate::error::{Result, mistake};

/// The capacity is the largest power of two of arrays within so many items, which keeps most indices in 32 bits. Stored plans
/// depend on it.
const CAPACITY_ITEMS: usize = 1 << 29;

/// What a job with any batch asks of the buffers.
#[derive(Clone, Copy, Debug)]
pub struct Batching {
    /// The most arrays that the kernels take at once.
    pub capacity: usize,
    /// The items between neighbouring arrays.
    pub steps: Ends<usize>,
    /// The items between their filters, if each has its own.
    pub filter_step: Option<usize>,
    of_one: BufferNeeds,
}

/// The arrays of one part of a run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Batch {
    /// How many there are.
    pub count: usize,
    /// How many the kernels were written for.
    pub capacity: usize,
    /// The number of the first in the whole run, for callbacks.
    pub first: usize,
}

impl Batch {
    /// All that a plan with a fixed batch has.
    pub const WHOLE: Self = Self { count: 1, capacity: 1, first: 0 };

    /// The largest part of a run of `count` arrays, on a plan that has this capacity or a fixed batch.
    pub fn largest(capacity: Option<usize>, count: usize) -> Self {
        capacity.map_or(Self::WHOLE, |capacity| Self { count: count.min(capacity), capacity, first: 0 })
    }

    /// Its share, rounded up, of what the capacity takes.
    pub fn share(self, at_capacity: usize) -> usize {
        (at_capacity as u128 * self.count as u128).div_ceil(self.capacity as u128) as usize
    }
}

impl Batching {
    /// For a run of so many arrays. A count that no buffer could hold saturates.
    pub fn needs(&self, count: usize) -> BufferNeeds {
        let reach = |first: usize, step: usize| {
            count.checked_sub(1).map_or(0, |later| later.saturating_mul(step).saturating_add(first))
        };
        let BufferNeeds { items, filter_items, .. } = self.of_one;
        let filter_items = self.filter_step.map_or(filter_items, |step| reach(filter_items, step));
        BufferNeeds { items: Ends::from_fn(|end| reach(items[end], self.steps[end])), filter_items, ..self.of_one }
    }

    /// The batch of buffers with so many items: what one without strides holds, or else the most that both do.
    pub fn count(&self, items: Ends<usize>) -> usize {
        let held = Ends::from_fn(|end| {
            let step = Some(self.steps[end]).filter(|&step| step > 0)?;
            Some(items[end].checked_sub(self.of_one.items[end]).map_or(0, |rest| 1 + rest / step))
        });
        let exact = Ends::from_fn(|end| held[end].filter(|_| self.of_one.is_exact[end]));
        exact.input.or(exact.output).or(held.into_iter().flatten().min()).unwrap_or(0)
    }

    /// The parts of a run of so many arrays.
    pub fn parts(&self, count: usize) -> impl Iterator<Item = Batch> {
        let capacity = self.capacity;
        (0..count).step_by(capacity).map(move |first| Batch { count: capacity.min(count - first), capacity, first })
    }
}

impl Job {
    /// If each run gives its batch: the one in the description, which is what a tuner times.
    pub fn stated_batch(&self) -> Option<usize> {
        match &self.work {
            Work::Transform(own) | Work::RoundTrip(RoundTrip(own)) => own.shape.first().filter(|_| own.has_any_batch),
            Work::Convolution(own, _) => own.signal.first().filter(|_| own.has_any_batch),
        }
        .copied()
    }

    /// Checks the job, and describes its runs if each gives its batch.
    pub fn batching(&self) -> Result<Option<Batching>> {
        self.needs()?;
        if self.stated_batch().is_none() {
            return Ok(None);
        }
        let of_one = self.with_batch(1).needs()?;
        let of_two = self.with_batch(2).needs()?;
        let steps = Ends::from_fn(|end| of_two.items[end] - of_one.items[end]);
        let has_filters = matches!(&self.work, Work::Convolution(own, _) if own.batch_axes() == 0);
        let filter_step = has_filters.then_some(of_two.filter_items - of_one.filter_items);
        let array_items = steps.into_iter().chain(of_one.items).chain(filter_step).fold(1, usize::max);
        let capacity = 1 << (CAPACITY_ITEMS / array_items).max(1).ilog2();
        Ok(Some(Batching { capacity, steps, filter_step, of_one }))
    }

    /// The same job, which has any batch, with another stated one.
    pub(crate) fn with_batch(&self, count: usize) -> Self {
        let mut job = self.clone();
        match &mut job.work {
            Work::Transform(own) | Work::RoundTrip(RoundTrip(own)) => {
                own.shape[0] = count;
                own.input_shape.iter_mut().for_each(|shape| shape[0] = count);
            }
            Work::Convolution(own, _) => {
                own.signal[0] = count;
                if own.batch_axes() == 0 {
                    own.filter[0] = count;
                }
            }
        }
        job
    }
}

/// Checks that the arrays of a batch follow each other, whatever their number.
pub(super) fn check(axes: &[usize], read: &[&Layout], written: &Layout) -> Result<()> {
    if axes.contains(&0) {
        return mistake("`any_batch` is for the first axis, which must not be one of those that are transformed");
    }
    if read.iter().any(|layout| layout.strides[0] < 0) {
        return mistake("with `any_batch`, the stride of the first axis cannot be negative");
    }
    let one = Layout::new(written.shape[1..].into(), written.strides[1..].into()).reach()?;
    if written.strides[0] < one as i128 {
        let apart = written.strides[0];
        return mistake(format!("with `any_batch`, the output's arrays of {one} items cannot be only {apart} apart"));
    }
    Ok(())
}

/// A shape as a description prints it, with `*` for a batch that each run gives.
pub(super) struct Printed<'a, T>(pub &'a [T], pub bool);

impl<T: fmt::Display> fmt::Display for Printed<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let word = |(axis, len): (usize, &T)| if axis == 0 && self.1 { "*".into() } else { len.to_string() };
        write!(f, "[{}]", Vec::from_iter(self.0.iter().enumerate().map(word)).join(", "))
    }
}
