//! The layouts that are worth trying for an exchange of a mixed-radix FFT. Each is a stride for each digit, and `kept` has
//! the number of each digit's values.

use crate::factors::primes;

/// The points of a row that can afford a third more shared memory.
const SHORT_ROW: usize = 640;

/// The cells that a row may take with its padding.
pub(crate) fn padded_points(kept: &[usize]) -> usize {
    kept.iter().product::<usize>() * 9 / 8
}

/// The cells that a row spans.
pub(crate) fn extent(kept: &[usize], strides: &[usize]) -> usize {
    kept.iter().zip(strides).map(|(values, stride)| (values - 1) * stride).sum::<usize>() + 1
}

/// The digits of `nest` one inside the next, with each padding of the two outermost that stays within `room` cells.
pub(crate) fn paddings(
    nest: Vec<usize>,
    kept: &[usize],
    banks: usize,
    room: usize,
) -> impl Iterator<Item = Vec<usize>> {
    let outermost = Vec::from_iter(nest.iter().skip(1).rev().copied().filter(|&digit| kept[digit] > 1));
    let nested = move |pads: [usize; 2]| {
        let mut strides = vec![0; kept.len()];
        let mut extent = 1;
        for &digit in &nest {
            let pad = outermost.iter().zip(pads).find(|&(&padded, _)| padded == digit).map_or(0, |(_, pad)| pad);
            strides[digit] = extent + pad;
            extent = strides[digit] * kept[digit];
        }
        strides
    };
    let pads = (0..banks).flat_map(|outer| (0..4).map(move |inner| [outer, inner]));
    pads.map(nested).filter(move |strides| extent(kept, strides) <= room)
}

/// For a short row of two digits, strides that leave no conflicts where a transaction spans rows. In one stage the lanes
/// step by the first, and in the other by the second, so both must be odd, and after T steps at the bank where the
/// next row starts. Two coprime strides give every element its own cell if either is at least the other's count.
pub(crate) fn interleaved(kept: &[usize], threads: usize, banks: usize) -> Option<Vec<usize>> {
    let &[first, second] = kept else { return None };
    if first * second > SHORT_ROW {
        return None;
    }
    let odd = || (1..=first.max(second) + banks).step_by(2);
    let suits = |&[a, b]: &[usize; 2]| {
        let coprime = primes(a).into_iter().all(|prime| !b.is_multiple_of(prime));
        coprime && (a >= second || b >= first) && (a.abs_diff(b) * threads).is_multiple_of(banks)
    };
    let best =
        odd().flat_map(|a| odd().map(move |b| [a, b])).filter(suits).min_by_key(|strides| extent(kept, strides))?;
    (3 * extent(kept, &best) <= 4 * first * second).then(|| best.into())
}
