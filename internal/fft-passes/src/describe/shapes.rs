//! Shapes and strides, and the limits on them.

use fft_target::strides::Axis;

use super::part::Blocks;
use crate::error::{Result, mistake};
use crate::ir::kernel::MAX_AXES;

/// Far past any memory, and low enough that no index overflows.
pub(crate) const MAX_ITEMS: u128 = 1 << 48;

/// Where an array's items lie in a buffer.
#[derive(Clone, Debug)]
pub(crate) struct Layout {
    pub shape: Vec<usize>,
    /// In items. Along an axis with a negative one, the buffer has the last item first.
    pub strides: Vec<i128>,
    pub blocks: Option<Blocks>,
}

impl Layout {
    pub fn new(shape: Vec<usize>, strides: Vec<i128>) -> Self {
        Self { shape, strides, blocks: None }
    }

    /// In C order, without gaps.
    pub fn dense(shape: Vec<usize>) -> Self {
        let strides = dense_strides(&shape, &[]).into_iter().map(|stride| stride as i128).collect();
        Self::new(shape, strides)
    }

    /// Blocks are one more.
    pub fn axes(&self) -> impl Iterator<Item = Axis> {
        let own = self.shape.iter().zip(&self.strides).enumerate().map(|(axis, (&len, stride))| {
            let len = self.blocks.filter(|blocks| blocks.axis == axis).map_or(len, |blocks| len.min(blocks.len));
            Axis { len, stride: stride.unsigned_abs() as usize }
        });
        own.chain(self.blocks.map(|Blocks { axis, len, stride }| Axis { len: self.shape[axis].div_ceil(len), stride }))
    }

    /// The items of a buffer that the array reaches into.
    pub fn reach(&self) -> Result<usize> {
        let last: u128 = self.axes().map(Axis::reach).sum();
        match last {
            _ if self.shape.contains(&0) => Ok(0),
            ..MAX_ITEMS => Ok(last as usize + 1),
            _ => mistake(format!("the strides {:?} reach item {last}, and the limit is {MAX_ITEMS}", self.strides)),
        }
    }
}

/// The strides of an array without gaps, whose axes run fastest where `like` is least, and else the later first.
pub(crate) fn dense_strides(lens: &[usize], like: &[usize]) -> Vec<usize> {
    let mut order = Vec::from_iter((0..lens.len()).rev());
    order.sort_by_key(|&axis| like.get(axis).copied());
    let mut strides = vec![0; lens.len()];
    let mut stride = 1;
    for axis in order {
        strides[axis] = stride;
        stride *= lens[axis].max(1);
    }
    strides
}

pub(crate) fn check_axes(shape: &[usize], axes: &[usize]) -> Result<()> {
    if axes.is_empty() || shape.len() > MAX_AXES {
        let count = if axes.is_empty() { 0 } else { shape.len() };
        return mistake(format!("it needs from 1 to {MAX_AXES} axes, and has {count}"));
    }
    for (position, &axis) in axes.iter().enumerate() {
        return mistake(match shape.get(axis) {
            None => format!("there is no axis {axis}: the shape has {}, which count from 0", shape.len()),
            Some(0) => format!("axis {axis} has a length of 0, and a transform needs 1 or more"),
            _ if axes[..position].contains(&axis) => format!("axis {axis} is given twice"),
            _ => continue,
        });
    }
    check_count(shape)
}

/// An axis of no items counts as one here, since the strides multiply the others.
pub(crate) fn check_count(shape: &[usize]) -> Result<()> {
    let count = shape.iter().try_fold(1_u128, |count, &len| count.checked_mul(len.max(1) as u128));
    if count.is_some_and(|count| count <= MAX_ITEMS) {
        return Ok(());
    }
    let count = count.map_or("over 10^38".into(), |count| count.to_string());
    mistake(format!("the shape {shape:?} has {count} items, and the limit is {MAX_ITEMS}"))
}
