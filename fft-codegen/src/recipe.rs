//! The ways to compute a size that is no power of two, ranked by a model of their cost.
//!
//! A cost is in arithmetic instructions of one thread, summed over a row's threads, idle ones too.

use crate::config::MAX_EPT;
use crate::factors::{largest_prime, primes, products};
use crate::options::Precision;

/// A multiprocessor does 128 operations, or moves 16 values of shared memory or L1, in a cycle.
const ACCESS_COST: f64 = 8.0;
/// Neighbours often share a twiddle, and then its load.
const TWIDDLE_COST: f64 = 4.0;
/// Finding a butterfly's place takes a division by a constant for each digit.
const DIGIT_COST: f64 = 5.0;
/// The odd parts of the lengths that Bluestein's convolution may have.
const CHIRP_FACTORS: [usize; 6] = [1, 3, 5, 9, 15, 25];

/// A complex FFT of `length`, by `threads` threads. For Bluestein's algorithm, it is longer than the row.
#[derive(Clone, Debug)]
pub(crate) struct Recipe {
    pub length: usize,
    pub threads: usize,
    /// Unused for a power of two, whose radix is what a thread holds.
    pub radices: Vec<usize>,
}

/// Whether butterflies alone can do it. A larger prime's butterfly would not stay in registers.
pub(crate) fn is_direct(points: usize, precision: Precision) -> bool {
    largest_prime(points) <= if precision == Precision::F32 { 31 } else { 17 }
}

/// The best recipe for each number of threads at which none holds over `most_slots` of the points, cheapest first.
pub(crate) fn ranked(points: usize, most_slots: usize, precision: Precision, longest: usize) -> Vec<Recipe> {
    let mut found: Vec<(f64, Recipe)> = Vec::new();
    if is_direct(points, precision) {
        let mut thread_counts: Vec<usize> = (1..=most_slots).map(|slots| points.div_ceil(slots)).collect();
        thread_counts.dedup();
        found.extend(thread_counts.into_iter().map(|threads| cheapest(points, threads, most_slots, precision)));
    } else {
        let lengths = CHIRP_FACTORS.map(|odd| odd * (2 * points - 1).div_ceil(odd).next_power_of_two());
        for length in lengths.into_iter().filter(|&length| length <= longest) {
            let thread_counts = (2..=MAX_EPT).filter(|&slots| length.is_multiple_of(slots)).map(|slots| length / slots);
            for threads in thread_counts.filter(|&threads| points.div_ceil(threads) <= most_slots) {
                found.push(cheapest(length, threads, MAX_EPT, precision));
            }
        }
    }
    found.sort_by(|a, b| a.0.total_cmp(&b.0));
    found.into_iter().map(|(_, recipe)| recipe).collect()
}

fn cheapest(length: usize, threads: usize, most_radix: usize, precision: Precision) -> (f64, Recipe) {
    let slots = length.div_ceil(threads);
    let largest =
        if length.is_power_of_two() { slots } else { most_radix.min(slots.max(16)).max(largest_prime(length)) };
    let fewest = (1..).find(|&count| !products(length, largest, count).is_empty()).expect("the primes are a product");
    let orders =
        products(length, largest, fewest + 1).into_iter().flat_map(|factors| orders(&factors, length, threads));
    let costed = orders.map(|radices| (cost(length, threads, &radices, precision), radices));
    let (cost, radices) = costed.min_by(|a, b| a.0.total_cmp(&b.0)).expect("there is a product");
    (cost, Recipe { length, threads, radices })
}

/// The factors, with each choice of first and last whose butterflies lie whole in the threads' slots, or else radix 1.
fn orders(factors: &[usize], length: usize, threads: usize) -> Vec<Vec<usize>> {
    if factors.len() == 1 && threads == 1 {
        return vec![factors.into()];
    }
    let ends = |factors: &[usize]| {
        let whole = (0..factors.len()).filter(|&index| (length / factors[index]).is_multiple_of(threads));
        let mut ends: Vec<_> =
            whole.map(|index| (factors[index], [&factors[..index], &factors[index + 1..]].concat())).collect();
        ends.dedup();
        if ends.is_empty() { vec![(1, factors.to_vec())] } else { ends }
    };
    let with_first = |(first, rest): (usize, Vec<usize>)| {
        ends(&rest).into_iter().map(move |(last, middle)| [&[first], &middle[..], &[last]].concat())
    };
    ends(factors).into_iter().flat_map(with_first).collect()
}

fn cost(length: usize, threads: usize, radices: &[usize], precision: Precision) -> f64 {
    let (mut work, mut storage, mut known) = (0.0, 0, 1);
    for (pass, &radix) in radices.iter().enumerate() {
        let butterflies = (length / radix).div_ceil(threads);
        let odd = radix >> radix.trailing_zeros();
        let per_point: f64 =
            primes(radix).into_iter().map(|prime| if prime == 2 { 3.0 } else { prime as f64 + 2.0 }).sum();
        let accesses = usize::from(pass > 0) + usize::from(pass + 1 < radices.len());
        // A pass of radix 1 has no arithmetic to hide its accesses behind.
        let accesses = if radix == 1 { 2 * accesses } else { accesses };
        let mut butterfly = radix as f64 * (per_point + ACCESS_COST * accesses as f64);
        if known > 1 {
            butterfly +=
                (radix.trailing_zeros() as usize + odd - 1) as f64 * TWIDDLE_COST + (4 * (radix - radix / odd)) as f64;
        }
        work += (butterflies * threads) as f64 * (butterfly + DIGIT_COST * (radices.len() - 1) as f64);
        (storage, known) = (storage.max(butterflies * radix), known * radix);
    }
    work * slowdown(threads, storage * precision.complex_bytes(), precision)
}

/// What the shape costs beyond its work. The factors follow sweeps on an H100.
fn slowdown(threads: usize, thread_bytes: usize, precision: Precision) -> f64 {
    // Many registers leave few warps to hide latency, and few leave few loads in flight.
    let registers = match thread_bytes / 4 {
        ..=11 => 1.2,
        12..=40 => 1.0,
        41..=64 => 1.15,
        _ => 3.0,
    };
    // A row's threads should read whole sectors of device memory together.
    let coalescing = match threads * precision.complex_bytes() {
        ..=31 => 3.0,
        32..=63 => 1.8,
        64..=127 => 1.5,
        _ => 1.0,
    };
    // With one block on a multiprocessor, nothing computes while it loads.
    let lone_block = if threads > 512 { 1.4 } else { 1.0 };
    let block = threads * crate::defaults::ffts_per_block(threads);
    registers * coalescing * lone_block * block.next_multiple_of(32) as f64 / block as f64
}
