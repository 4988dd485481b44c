//! Finds the *layers* of a pass: runs of its lines that each keep to their own part of memory, as the arrays of a batch
//! do. A slab is made of whole layers.
//!
//! The lines are numbered through some axes, and a layer has one coordinate on each of the slowest few. The proof is by
//! interval arithmetic through the ports: every index, less a stride times the layer's number, lies within that stride.

use crate::ir::kernel::Buffer;
use crate::schedule::array::Array;
use crate::schedule::port::{Base, Combine, Move, Port, Step};
use crate::schedule::{Counted, Pass, Phase};

/// One way to cut a pass into layers.
#[derive(Clone, Debug)]
pub(super) struct Layers {
    pub count: usize,
    /// The lines in each layer.
    pub lines: usize,
    /// The lines that a block takes, or a cluster.
    pub block_lines: usize,
    pub uses: Vec<Use>,
}

/// How a pass uses an array.
#[derive(Clone, Copy, Debug)]
pub(super) struct Use {
    pub buffer: Buffer,
    pub writes: bool,
    /// `None` if the layers may reach into each other.
    pub place: Option<Place>,
}

/// Where the layers lie in a buffer, in reals.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Place {
    pub start: usize,
    pub stride: usize,
}

/// Each way to cut the pass, coarsest first.
pub(super) fn of(pass: &Pass) -> Vec<Layers> {
    let first = &pass.phases[0];
    let last = &pass.phases[pass.phases.len() - 1];
    let axes = Vec::from_iter(first.order[first.tile_axes..].iter().rev().copied().filter(|counted| counted.count > 1));
    let block_lines = pass.block_lines();
    let layers = |depth: usize| {
        let axes = &axes[..depth];
        let count = axes.iter().map(|counted| counted.count).product();
        let uses = [use_of(first, false, axes), use_of(last, true, axes)].into_iter().flatten().collect();
        Layers { count, lines: first.numbered_lines() / count, block_lines, uses }
    };
    (1..=axes.len()).map(layers).collect()
}

/// A weighted sum of a phase's own coordinates, plus any number from 0 to `spread`.
#[derive(Clone, PartialEq)]
struct Coordinate {
    weights: Vec<i64>,
    spread: usize,
}

/// What is known of the coordinates that a phase hands to a port.
struct Reach {
    /// The greatest of each of the phase's own coordinates.
    most: Vec<usize>,
    at: Vec<Coordinate>,
}

fn use_of(phase: &Phase, writes: bool, layer_axes: &[Counted]) -> Option<Use> {
    let is_signal = phase.operation.is_signal();
    let (port, is_signal) =
        if writes { (&phase.ports.output, is_signal.output) } else { (&phase.ports.input, is_signal.input) };
    let Port { base: Base::Array(array), steps, .. } = port else { return None };
    let mut most = Vec::from_iter(phase.lines.shape.iter().map(|len| len - 1));
    most[phase.lines.axis] = phase.lines.items(is_signal) - 1;
    let mut reach = Reach { most, at: Vec::new() };
    reach.at = (0..reach.most.len()).map(|axis| reach.own(axis)).collect();
    steps.iter().rev().try_for_each(|step| reach.follow(step))?;
    if let Some(blocks) = array.blocks {
        // Each block has the same layers, so layers that are apart in one are apart in all.
        reach.at[blocks.axis] = reach.any_below(blocks.len);
    }
    Some(Use { buffer: array.buffer, writes, place: reach.place(array, layer_axes) })
}

impl Reach {
    fn own(&self, axis: usize) -> Coordinate {
        let weights = (0..self.most.len()).map(|other| i64::from(other == axis && self.most[axis] > 0)).collect();
        Coordinate { weights, spread: 0 }
    }

    fn any_below(&self, len: usize) -> Coordinate {
        Coordinate { weights: vec![0; self.most.len()], spread: len - 1 }
    }

    fn greatest(&self, Coordinate { weights, spread }: &Coordinate) -> usize {
        weights.iter().zip(&self.most).map(|(&weight, most)| weight as usize * most).sum::<usize>() + spread
    }

    /// Takes the coordinates through a step towards the array. It gives `None` if no item gets past.
    fn follow(&mut self, step: &Step) -> Option<()> {
        let (axis, len) = match *step {
            Step::Map(_) | Step::Callback => return Some(()),
            Step::Digits { axis, ref weights } => {
                let mut sum = self.any_below(1);
                for (digit, &weight) in self.at.split_off(self.at.len() - weights.len()).iter().zip(weights) {
                    sum.weights.iter_mut().zip(&digit.weights).for_each(|(sum, own)| *sum += own * weight as i64);
                    sum.spread += digit.spread * weight;
                }
                self.at[axis] = sum;
                return Some(());
            }
            Step::LowerHalf { axis, ref weights, len, .. } => {
                self.at.truncate(self.at.len() - weights.len());
                (axis, len / 2 + 1)
            }
            Step::Move { how: Move::Cut { len: 0 }, .. } => return None,
            Step::Move { axis, how: Move::Cut { len } } if self.greatest(&self.at[axis]) < len => return Some(()),
            Step::Move { axis, how } => match how {
                Move::Cut { len }
                | Move::Rotate { len, .. }
                | Move::Reverse { len }
                | Move::Interleave { len }
                | Move::Repeat { period: len, .. } => (axis, len),
                Move::ExtendEvenly { period } => (axis, period / 2 + 1),
            },
            Step::Reorder { axis, ref how } => (
                axis,
                1 + how.radices.iter().zip(&how.weights).map(|(radix, weight)| (radix - 1) * weight).sum::<usize>(),
            ),
            Step::Combine { axis, len, how: Combine::Mirror | Combine::MirrorOddly } => (axis, len / 2 + 1),
            Step::Combine { axis, len, .. } => (axis, len),
        };
        self.at[axis] = self.any_below(len);
        Some(())
    }

    fn place(&self, array: &Array, layer_axes: &[Counted]) -> Option<Place> {
        let strides = array.real_strides();
        let fastest = self.own(layer_axes[layer_axes.len() - 1].axis);
        let stride = self
            .at
            .iter()
            .zip(&strides)
            .find_map(|(coordinate, &stride)| (*coordinate == fastest).then_some(stride))?;

        let mut weights = vec![0; self.most.len()];
        let mut ranges = Vec::new();
        for (coordinate, &stride) in self.at.iter().zip(&strides) {
            weights.iter_mut().zip(&coordinate.weights).for_each(|(sum, own)| *sum += own * stride);
            ranges.push(i128::from(stride) * coordinate.spread as i128);
        }
        let mut layer_stride = i128::from(stride);
        let mut weights = Vec::from_iter(weights.into_iter().map(i128::from));
        for &Counted { axis, count } in layer_axes.iter().rev() {
            weights[axis] -= layer_stride;
            layer_stride *= count as i128;
        }
        ranges.extend(weights.iter().zip(&self.most).map(|(weight, &most)| weight * most as i128));
        let end = ranges.iter().sum::<i128>() + array.item.reals() as i128;
        let is_within = ranges.iter().all(|&range| range >= 0) && end <= stride.into();
        is_within.then_some(Place { start: array.start, stride: stride as usize })
    }
}
