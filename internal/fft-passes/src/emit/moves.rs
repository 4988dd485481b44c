//! The steps of a port that are the same for a load and a store: they change an item's coordinates, or its value.

use std::slice;

use super::code::Code;
use crate::describe::ends::Item;
use crate::describe::part::Blocks;
use crate::ir::builder::Value;
use crate::ir::integers::{Guard, Int, weighted};
use crate::ir::kernel::{Buffer, Memory};
use crate::schedule::array::Array;
use crate::schedule::port::{Edges, Map, Move, Reordering};

/// Where an item is, and whether it is there at all.
#[derive(Clone)]
pub(super) struct Place {
    pub at: Vec<Int>,
    pub guard: Guard,
    /// Which of its block's tiles it is in.
    pub tile: Int,
}

impl Place {
    /// The same place but for one coordinate and the guard.
    pub fn with(&self, axis: usize, coordinate: Int, guard: Guard) -> Self {
        let mut at = self.at.clone();
        at[axis] = coordinate;
        Self { at, guard, tile: self.tile.clone() }
    }

    /// With the last coordinates joined, as digits with these weights, into that along `axis`.
    pub fn joined(&self, axis: usize, weights: &[usize]) -> Self {
        let (at, digits) = self.at.split_at(self.at.len() - weights.len());
        let mut at = at.to_vec();
        at[axis] = weighted(digits, weights);
        Self { at, guard: self.guard, tile: self.tile.clone() }
    }

    pub fn reordered(&self, code: &mut Code, axis: usize, Reordering { radices, weights }: &Reordering) -> Self {
        let mut rest = self.at[axis].clone();
        let next_digit = |&radix: &usize| {
            let [slower, digit] = code.divide(&rest, radix);
            rest = slower;
            digit
        };
        self.with(axis, weighted(&Vec::from_iter(radices.iter().map(next_digit)), weights), self.guard)
    }

    /// The place on the array's side of a move.
    pub fn moved(&self, code: &mut Code, axis: usize, how: Move) -> Self {
        let number = &self.at[axis];
        let mut guard = self.guard;
        let moved = match how {
            Move::Cut { len } => {
                let is_there = code.below(number, len);
                let clamped = code.at_most(number, len.saturating_sub(1));
                guard = code.and(guard, is_there);
                clamped
            }
            Move::Rotate { by, len } => {
                let later = number.plus(by as i64);
                let is_before_the_end = code.below(number, len - by);
                code.pick(is_before_the_end, &later, &later.plus(-(len as i64)))
            }
            Move::Reverse { len } => Int::from(len - 1) - number,
            Move::Repeat { period, circle } => {
                let is_ahead = code.below(number, period);
                let is_unused = code.within(number, period, circle - period + 1);
                let is_used = code.not(is_unused);
                let tap = code.pick(is_ahead, number, &number.plus(period as i64 - circle as i64));
                let tap = code.pick(is_used, &tap, &Int::default());
                guard = code.and(guard, is_used);
                tap
            }
            Move::Interleave { len } => {
                let is_in_first_half = code.below(number, len.div_ceil(2));
                let doubled = number * 2;
                code.pick(is_in_first_half, &doubled, &(Int::from(2 * len - 1) - &doubled))
            }
            Move::ExtendEvenly { period } => {
                let is_in_first_half = code.below(number, period / 2 + 1);
                code.pick(is_in_first_half, number, &(Int::from(period) - number))
            }
        };
        self.with(axis, moved, guard)
    }
}

impl Code<'_> {
    /// The index of an item's first real.
    pub fn index(&mut self, array: &Array, at: &[Int]) -> Int {
        let start = if array.buffer == Buffer::Scratch { self.share(array.start) } else { array.start.into() };
        let mut at = at.to_vec();
        let mut strides = array.real_strides();
        if let Some(Blocks { axis, len, stride }) = array.blocks {
            let [block, within] = self.divide(&at[axis], len);
            at[axis] = within;
            at.insert(0, block);
            strides.insert(0, (stride * array.item.reals()) as i64);
        }
        let terms = at.iter().zip(strides);
        terms.fold(start, |index, (coordinate, stride)| index + &coordinate.times(stride))
    }

    pub fn mapped(&mut self, map: &Map, at: &[Int], z: Value) -> Value {
        match *map {
            Map::Scale(factor) => self.scaled(z, factor),
            Map::Conjugate => self.conjugate(z),
            Map::RealPart => self.real(z[0]),
            Map::Twiddle { axis, ref later_weights, period, inverse } => {
                let twiddle = self.twiddle(&weighted(&at[axis + 1..], later_weights), &at[axis], period);
                let twiddle = if inverse { self.conjugate(twiddle) } else { twiddle };
                self.product(z, twiddle)
            }
            Map::Times { axis, ref table } => {
                let index = self.index(table, slice::from_ref(&at[axis]));
                let factor = self.load(Memory::Global(table.buffer), &index, Item::Complex.reals(), Guard::Always);
                self.product(z, factor)
            }
            Map::RealEdges(ref axes) => {
                let at = if self.origin.is_some() { self.in_the_whole(at) } else { at.to_vec() };
                // Most of a thread's items are known to be no such bin, and cost nothing.
                let is_real = axes.iter().fold(Guard::Always, |so_far, edges| {
                    let is_edge = self.is_edge(&at[edges.axis], edges);
                    self.and(so_far, is_edge)
                });
                let real = self.real(z[0]);
                self.choose(is_real, real, z)
            }
            Map::Mirrored { ref weights, len } => {
                self.mirrored(&weighted(&at[at.len() - weights.len()..], weights), len, z)
            }
            Map::Alternate { axis } => {
                let is_even = self.is_even(&at[axis]);
                self.negated_unless(is_even, z)
            }
            Map::Weight { axis, item, factor } => {
                let is_it = self.within(&at[axis], item, item + 1);
                let scaled = self.scaled(z, factor);
                self.choose(is_it, scaled, z)
            }
        }
    }

    /// Any of the `len` bins of a real signal, from itself or its mirror, whichever is in the first half.
    pub fn mirrored(&mut self, bin: &Int, len: usize, z: Value) -> Value {
        let is_low = self.below(bin, len / 2 + 1);
        let conjugate = self.conjugate(z);
        let z = self.choose(is_low, z, conjugate);
        let has_phase = self.has_partner(bin, len);
        let real = self.real(z[0]);
        self.choose(has_phase, z, real)
    }

    /// A shift swaps DC and Nyquist, or puts DC alone in the middle.
    fn is_edge(&mut self, bin: &Int, &Edges { len, is_shifted, .. }: &Edges) -> Guard {
        if is_shifted && len % 2 == 1 {
            return self.within(bin, len / 2, len / 2 + 1);
        }
        let has_partner = self.has_partner(bin, len);
        self.not(has_partner)
    }

    /// Whether a bin of a real signal of `len` is neither DC nor Nyquist.
    pub fn has_partner(&mut self, bin: &Int, len: usize) -> Guard {
        let edges = [self.below(bin, 1), self.within(bin, len.div_ceil(2), len / 2 + 1)];
        let [not_dc, not_nyquist] = edges.map(|edge| self.not(edge));
        self.and(not_dc, not_nyquist)
    }

    pub fn is_even(&mut self, number: &Int) -> Guard {
        let [_, parity] = self.divide(number, 2);
        self.below(&parity, 1)
    }

    /// For a real item.
    pub fn negated_unless(&mut self, keeps_sign: Guard, x: Value) -> Value {
        let negated = [self.negated(x[0]), x[1]];
        self.choose(keeps_sign, x, negated)
    }
}
