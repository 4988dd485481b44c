//! The ways to split a long transform into passes, ranked by a model of their time.
//!
//! Times are over that of a copy. They come from the benchmark's tables of sizes and of columns, on an H100.

use std::collections::BTreeMap;

use fft_codegen::{exec_for, is_direct};
use fft_target::{Dir, Exec, Precision};

use super::machine::{Machine, Split, SplitRequest};

/// The most passes. Four reach past any memory.
const MAX_PASSES: usize = 4;
/// The splits that are worth a tuner's time.
const KEPT: usize = 4;
/// The time of a pass whose blocks hold a cache line of columns. Narrower ones take longer.
const WIDE_TIME: f64 = 1.08;

/// The best few splits, best first. A length of 1 has one, and one with a large prime factor has none.
pub(super) fn best(machine: &Machine, request: SplitRequest) -> Vec<Split> {
    machine.splits.borrow_mut().entry(request).or_insert_with(|| search(machine, request)).clone()
}

/// The best split in two, where a length would rather have one pass.
pub(super) fn in_two(machine: &Machine, request: SplitRequest) -> Option<Split> {
    several(machine, request, None).into_iter().find(|split| split.sizes.len() == 2)
}

/// A split's name in a stored plan.
pub(super) fn name(split: &Split) -> String {
    Vec::from_iter(split.sizes.iter().map(usize::to_string)).join(" × ")
}

/// A pass of a split.
#[derive(Clone, Copy)]
struct Timed {
    size: usize,
    time: f64,
    /// Of splits with about one time, those are better whose passes are of even lengths, and keep columns aligned.
    penalty: f64,
}

impl Timed {
    fn new(size: usize, time: f64) -> Self {
        Self {
            size,
            time,
            penalty: 1e-3 * (size as f64).log2().powi(2) + if size.is_multiple_of(4) { 0.0 } else { 0.15 },
        }
    }
}

/// A split's first passes. It holds no `Vec`, since a length with many divisors has a million of these.
#[derive(Clone, Copy)]
struct Partial {
    sizes: [usize; MAX_PASSES],
    passes: usize,
    /// The length that is left for later passes.
    rest: usize,
    time: f64,
    penalty: f64,
}

impl Partial {
    fn new(len: usize) -> Self {
        Self { sizes: [1; MAX_PASSES], passes: 0, rest: len, time: 0.0, penalty: 0.0 }
    }

    fn then(mut self, pass: Timed) -> Self {
        self.sizes[self.passes] = pass.size;
        let penalty = self.penalty + pass.penalty;
        Self { passes: self.passes + 1, rest: self.rest / pass.size, time: self.time + pass.time, penalty, ..self }
    }

    fn rank(&self) -> f64 {
        self.time + if self.passes > 1 { self.penalty } else { 0.0 }
    }

    fn split(&self) -> Split {
        Split { sizes: self.sizes[..self.passes].into(), time: self.time }
    }
}

fn search(machine: &Machine, request: SplitRequest) -> Vec<Split> {
    let SplitRequest { len, real, columns, .. } = request;
    if len == 1 {
        return vec![Split { sizes: vec![1], time: 1.0 }];
    }
    let time = pass_time(machine, len, real, columns).filter(|_| machine.has_block(len, real));
    match time.map(|time| Partial::new(len).then(Timed::new(len, time))) {
        Some(whole) if whole.time <= 1.2 => vec![whole.split()],
        whole => several(machine, request, whole),
    }
}

/// The best of the splits into several passes, and of `whole`, which has one.
fn several(machine: &Machine, request: SplitRequest, whole: Option<Partial>) -> Vec<Split> {
    let SplitRequest { len, real, columns, dir } = request;
    let all_fit =
        |split: &Split| split.sizes.iter().enumerate().all(|(pass, &size)| machine.has_block(size, real && pass == 0));
    let start = Partial::new(len);
    let mut found = Vec::from_iter(whole);
    let longest = if machine.precision == Precision::F64 { 1 << 17 } else { 1 << 18 };
    let divisors = Vec::from_iter((2..=len.min(longest)).filter(|&divisor| len.is_multiple_of(divisor)));
    let timed = |real, across| {
        Vec::from_iter(
            divisors.iter().filter_map(|&size| Some(Timed::new(size, pass_time(machine, size, real, across)?))),
        )
    };
    let middles = timed(false, true);
    let mut lasts = timed(false, columns || dir != Dir::Both);
    if !columns && dir != Dir::Both {
        // The last pass has columns at both ends, and the first only at one. So the narrower blocks should be the first's, above
        // all where that one loads reals.
        let weight = if real && dir == Dir::Forward && is_direct(len, machine.precision) { 0.8 } else { 0.1 };
        lasts.iter_mut().for_each(|last| last.penalty += weight * (last.time - WIDE_TIME).max(0.0));
    }

    let mut partials = Vec::from_iter(timed(real, true).into_iter().map(|first| start.then(first)));
    for passes in 2..=MAX_PASSES {
        let completed = |partial: &Partial| {
            lasts.binary_search_by_key(&partial.rest, |last| last.size).ok().map(|last| partial.then(lasts[last]))
        };
        found.extend(partials.iter().filter_map(completed));
        if passes < MAX_PASSES {
            let longest = |passes: &[Timed]| passes.last().map_or(1, |pass| pass.size);
            partials = extended(
                &partials,
                &middles,
                longest(&lasts) * longest(&middles).pow((MAX_PASSES - passes - 1) as u32),
            );
        }
    }
    found.sort_by(|a, b| a.rank().total_cmp(&b.rank()));
    let kept = Vec::from_iter(found.iter().map(Partial::split).filter(all_fit).take(KEPT));
    kept.iter().filter(|split| split.time < 1.4 * kept[0].time).cloned().collect()
}

/// With one more of these passes, which are in order of size. For each length that is left, up to the most that later
/// passes could do, only the best way to it is kept.
fn extended(partials: &[Partial], passes: &[Timed], most_rest: usize) -> Vec<Partial> {
    let mut best = BTreeMap::new();
    for partial in partials {
        let from = |size: usize| passes.partition_point(|pass| pass.size < size);
        let useful = passes[..from(partial.rest)].iter().skip(from(partial.rest / most_rest));
        for longer in useful.filter(|pass| partial.rest.is_multiple_of(pass.size)).map(|&pass| partial.then(pass)) {
            let known = best.entry(longer.rest).or_insert(longer);
            if longer.rank() < known.rank() {
                *known = longer;
            }
        }
    }
    best.into_values().rev().collect()
}

/// A pass's time, if there can be one of this size.
fn pass_time(machine: &Machine, size: usize, real: bool, across: bool) -> Option<f64> {
    let footprint = machine.footprint(size, real);
    let item = machine.precision.complex_bytes();
    let arithmetic = if footprint > size { 0.6 + footprint as f64 / 16384.0 } else { 0.0 };
    // The bytes of neighbouring columns that a block holds. They come first, since `exec_for` is slow for long lines.
    let width =
        Some((machine.block_points() / footprint * item) >> u32::from(real)).filter(|&bytes| bytes > 0 || !across)?;
    let memory = match exec_for(size, machine.precision, real, machine.hardware.has_clusters() && !across)? {
        Exec::Cluster => 1.0 + (footprint * item) as f64 / (5 << 19) as f64,
        _ if !across && footprint * item * 17 / 16 > machine.hardware.shared_bytes => return None,
        // The values leave so few registers that they spill, and a cluster's tile is faster.
        _ if !across && footprint * item > (if real { 180 } else { 188 }) << 10 => 2.6,
        _ if !across => 1.0,
        _ => match width {
            256.. => 1.03,
            128.. => WIDE_TIME,
            64.. => 1.2,
            32.. => 1.4,
            16.. => 2.4,
            _ => 4.0,
        },
    };
    Some(memory + arithmetic)
}

/// Lengths from `least` up that are quick to transform, for a convolution to be padded to.
pub(super) fn quick_lengths(least: usize) -> Vec<usize> {
    let mut lengths = Vec::from([1, 3, 5, 9, 15].map(|odd| odd * least.div_ceil(odd).next_power_of_two()));
    // Odd factors cost a little arithmetic.
    lengths.sort_by_key(|&len| if len.is_power_of_two() { len } else { len + len / 16 });
    lengths.truncate(2);
    lengths
}
