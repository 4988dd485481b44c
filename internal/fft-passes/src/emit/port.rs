//! Loads and stores an item through a port's steps.

use fft_ptx::End;

use super::code::Code;
use super::cosine::{self, Load, Store};
use super::handover;
use super::moves::Place;
use crate::describe::ends::Item;
use crate::ir::builder::Value;
use crate::ir::integers::{Guard, Int, weighted};
use crate::ir::kernel::Memory;
use crate::schedule::array::Array;
use crate::schedule::port::{Base, Combine, Move, Port, Step};

pub(super) fn load(code: &mut Code, port: &Port, place: &Place) -> Value {
    load_through(code, &port.base, &port.steps, place)
}

pub(super) fn store(code: &mut Code, port: &Port, place: &Place, value: Value) {
    store_through(code, &port.base, &port.steps, place, value);
}

fn load_through(code: &mut Code, base: &Base, steps: &[Step], place: &Place) -> Value {
    let Some((step, steps)) = steps.split_last() else { return load_from(code, base, place) };
    let inner: Load = &|code, place| load_through(code, base, steps, place);
    let if_there =
        |code: &mut Code, place: Place| if place.guard == Guard::Never { code.zero() } else { inner(code, &place) };
    match *step {
        Step::Move { axis, how } => {
            let place = place.moved(code, axis, how);
            if_there(code, place)
        }
        Step::Digits { axis, ref weights } => if_there(code, place.joined(axis, weights)),
        Step::Reorder { axis, ref how } => {
            let place = place.reordered(code, axis, how);
            inner(code, &place)
        }
        Step::Map(ref map) => {
            let value = inner(code, place);
            code.mapped(map, &place.at, value)
        }
        Step::Combine { axis, len, how } => match how {
            Combine::Mirror => load_mirrored(code, inner, place, axis, len),
            Combine::MirrorOddly => {
                let swapped = |[re, im]: Value| [im, re];
                swapped(load_mirrored(code, &|code, place| swapped(inner(code, place)), place, axis, len))
            }
            Combine::ExtendOddly => cosine::load_odd_extension(code, inner, place, axis, len),
            Combine::CosineBins => cosine::load_bin(code, inner, place, axis, len),
            Combine::CosinePairs => cosine::load_pair(code, inner, place, axis, len),
            Combine::CosineEighths => cosine::load_eighth(code, inner, place, axis, len),
        },
        Step::Callback | Step::LowerHalf { .. } => unreachable!("{step:?} is only for stores"),
    }
}

fn store_through(code: &mut Code, base: &Base, steps: &[Step], place: &Place, value: Value) {
    let Some((step, steps)) = steps.split_last() else { return store_to(code, base, place, value) };
    let inner: Store = &|code, place, value| store_through(code, base, steps, place, value);
    match *step {
        Step::Move { axis, how } => {
            let place = place.moved(code, axis, how);
            inner(code, &place, value);
        }
        Step::Digits { axis, ref weights } => inner(code, &place.joined(axis, weights), value),
        Step::Map(ref map) => {
            let value = code.mapped(map, &place.at, value);
            inner(code, place, value);
        }
        Step::Callback => {
            let value = code.call_back(End::Store, &place.at, value, place.guard);
            inner(code, place, value);
        }
        Step::Combine { axis, len, how } => match how {
            Combine::Mirror | Combine::MirrorOddly => unreachable!("{step:?} is only for loads"),
            Combine::ExtendOddly => cosine::store_odd_extension(code, inner, place, axis, len, value),
            Combine::CosineBins => cosine::store_bin(code, inner, place, axis, len, value),
            Combine::CosinePairs => cosine::store_pair(code, inner, place, axis, len, value),
            Combine::CosineEighths => cosine::store_eighths(code, inner, place, axis, len, value),
        },
        Step::Reorder { .. } => unreachable!("{step:?} is only for loads"),
        Step::LowerHalf { axis, ref weights, first_len, len } => {
            let digits = &place.at[place.at.len() - weights.len()..];
            let bin = weighted(digits, weights);
            let is_low = code.below(&bin, len / 2 + 1);
            let is_alone = code.has_partner(&digits[0], first_len);
            let is_high = code.not(is_low);
            let is_high = code.and(is_high, is_alone);
            let mirror = (Int::from(len) - &bin, is_high, code.conjugate(value));
            for (bin, is_wanted, value) in [(bin, is_low, value), mirror] {
                let bin = code.at_most(&bin, len / 2);
                let guard = code.and(place.guard, is_wanted);
                inner(code, &place.joined(axis, weights).with(axis, bin, guard), value);
            }
        }
    }
}

fn load_from(code: &mut Code, base: &Base, place: &Place) -> Value {
    match *base {
        Base::Array(ref array) => load_item(code, array, place),
        Base::Handover(ref tiles) => handover::load(code, tiles, place),
        Base::ChirpTaps { axis, len, outputs, circle, ref kept } => {
            // Tap t is at the distance t from the start, or from the end. Those before the end have every distance but 0.
            let tap = &place.at[axis];
            let is_early = code.below(tap, outputs);
            let is_first = code.below(tap, 1);
            let distance = code.pick(is_early, tap, &(Int::from(circle) - tap));
            let is_used = code.below(&distance, len);
            let distance = code.at_most(&distance, len - 1);
            let square = code.multiply(&distance, &distance);
            let [_, turn] = code.divide(&square, 2 * len);
            let chirp = code.root(&turn, 2 * len);
            let is_late = code.not(is_early);
            for is_kept in [is_first, code.and(is_late, is_used)] {
                let guard = code.and(place.guard, is_kept);
                store_item(code, kept, &Place { at: vec![distance.clone()], guard, tile: Int::default() }, chirp);
            }
            let tap = code.conjugate(chirp);
            let zero = code.zero();
            code.choose(is_used, tap, zero)
        }
    }
}

fn store_to(code: &mut Code, base: &Base, place: &Place, value: Value) {
    match *base {
        Base::Array(ref array) => store_item(code, array, place, value),
        Base::Handover(ref tiles) => handover::store(code, tiles, place, value),
        Base::ChirpTaps { .. } => unreachable!("taps are only loaded"),
    }
}

pub(super) fn load_item(code: &mut Code, array: &Array, Place { at, guard, .. }: &Place) -> Value {
    let index = code.index(array, at);
    let stored = code.load(Memory::Global(array.buffer), &index, array.item.reals(), *guard);
    let Some(own) = array.callback else { return stored };
    let value = code.call_back(End::Load, at, stored, *guard);
    if own == Item::Real { code.real(value[0]) } else { value }
}

fn store_item(code: &mut Code, array: &Array, Place { at, guard, .. }: &Place, value: Value) {
    let value = if array.callback.is_some() { code.call_back(End::Store, at, value, *guard) } else { value };
    let index = code.index(array, at);
    code.store(Memory::Global(array.buffer), &index, &value[..array.item.reals()], *guard);
}

/// Any of the `len` bins of a real signal, from the first half.
fn load_mirrored(code: &mut Code, half: Load, place: &Place, axis: usize, len: usize) -> Value {
    let stored = place.moved(code, axis, Move::ExtendEvenly { period: len });
    let z = half(code, &stored);
    code.mirrored(&place.at[axis], len, z)
}
