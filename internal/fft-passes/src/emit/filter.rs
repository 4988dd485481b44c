//! Changes a bin between a forward transform and its inverse.

use fft_ptx::End;

use super::code::Code;
use super::moves::Place;
use super::port;
use crate::ir::builder::Value;
use crate::ir::integers::Int;
use crate::schedule::{Filter, Frequencies};

pub(super) fn apply(code: &mut Code, filter: &Filter, place: &Place, bin: Value) -> Value {
    match filter {
        Filter::Spectrum(spectrum) => {
            let factor = port::load_item(code, spectrum, place);
            code.product(bin, factor)
        }
        Filter::Callback(frequencies) => call_back(code, frequencies, place, bin),
    }
}

fn call_back(
    code: &mut Code,
    Frequencies { digits, periods, halved }: &Frequencies,
    place: &Place,
    bin: Value,
) -> Value {
    let mut at = vec![Int::default(); periods.len()];
    for (digit, coordinate) in digits.iter().zip(&place.at) {
        at[digit.axis] = coordinate * digit.weight + &at[digit.axis];
    }
    let Some((axis, len)) = halved.and_then(|axis| Some((axis, periods[axis]?))) else {
        return code.call_back(End::Store, &at, bin, place.guard);
    };
    let is_low = code.below(&at[axis], len / 2 + 1);
    for (own, period) in at.iter_mut().zip(periods).filter_map(|(own, period)| Some((own, (*period)?))) {
        let is_zero = code.below(own, 1);
        let opposite = code.pick(is_zero, own, &(Int::from(period) - &*own));
        *own = code.pick(is_low, own, &opposite);
    }
    let conjugate_if_high = |code: &mut Code, z: Value| {
        let conjugate = code.conjugate(z);
        code.choose(is_low, z, conjugate)
    };
    let stored = conjugate_if_high(code, bin);
    let changed = code.call_back(End::Store, &at, stored, place.guard);
    conjugate_if_high(code, changed)
}
