//! An array in one of a plan's buffers.

use fft_ptx::End;

use crate::describe::ends::{Format, Item};
use crate::describe::job::Job;
use crate::describe::part::Blocks;
use crate::describe::shapes::Layout;
use crate::ir::kernel::Buffer;

#[derive(Clone, Debug)]
pub(crate) struct Array {
    pub buffer: Buffer,
    /// The real at which its first item lies.
    pub start: usize,
    /// For each axis, in items.
    pub strides: Vec<i64>,
    pub item: Item,
    /// If a callback stands before it, the items on the transform's side of that.
    pub callback: Option<Item>,
    /// Whether its reals are narrower than the arithmetic.
    pub is_half: bool,
    pub blocks: Option<Blocks>,
}

impl Array {
    /// The array at one end of a job, whose `layout` has been checked.
    pub fn at_end(job: &Job, end: End, buffer: Buffer, layout: &Layout) -> Self {
        let callback = job.callbacks[end].and(Some(job.own_items()[end]));
        Self { callback, ..Self::of_user(buffer, layout, job.buffer_items()[end], job.formats[end]) }
    }

    /// A convolution's taps, which its setup reads as its input.
    pub fn of_taps(job: &Job, layout: &Layout) -> Self {
        Self::of_user(Buffer::Input, layout, job.filter_format.item(job.own_items().input), job.filter_format)
    }

    fn of_user(buffer: Buffer, layout: &Layout, item: Item, format: Format) -> Self {
        let axes = || layout.shape.iter().zip(&layout.strides);
        let is_empty = layout.shape.contains(&0);
        // A step that is never taken may be huge.
        let strides =
            Vec::from_iter(axes().map(|(&len, &stride)| if len > 1 && !is_empty { stride as i64 } else { 1 }));
        let backwards = layout.shape.iter().zip(&strides).filter(|&(_, &stride)| stride < 0);
        let first: usize = backwards.map(|(len, stride)| (len - 1) * stride.unsigned_abs() as usize).sum();
        Self {
            buffer,
            start: first * item.reals(),
            strides,
            item,
            callback: None,
            is_half: format.half.is_some(),
            blocks: layout.blocks,
        }
    }

    /// The same memory for items that are not finished, if they fit.
    pub fn for_work(&self) -> Option<Self> {
        // A tile knows its axes by their strides, and blocks of one item leave two of them equal.
        let has_distinct_strides = self.blocks.is_none_or(|blocks| blocks.len > 1);
        (!self.is_half && has_distinct_strides && self.callback.is_none_or(|own| own == self.item))
            .then(|| Self { callback: None, ..self.clone() })
    }

    pub fn real_strides(&self) -> Vec<i64> {
        self.strides.iter().map(|stride| stride * self.item.reals() as i64).collect()
    }

    /// For each axis, how many reals apart its items are.
    pub fn distances(&self) -> Vec<usize> {
        self.real_strides().into_iter().map(|stride| stride.unsigned_abs() as usize).collect()
    }

    /// With an axis for each digit of one axis, after the others. A digit's step is its weight in steps of that axis.
    pub fn digits(&self, axis: usize, weights: &[usize]) -> Self {
        let digits = weights.iter().map(|&weight| weight as i64 * self.strides[axis]);
        Self { strides: self.strides.iter().copied().chain(digits).collect(), ..self.clone() }
    }
}
