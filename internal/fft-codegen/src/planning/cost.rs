//! A model of what a [`Recipe`] costs, in arithmetic instructions summed over a row's threads, idle ones too.

use fft_target::Precision;
use fft_target::hardware::{SECTOR_BYTES, WARP_THREADS};

use crate::factors::each_prime;
use crate::options::config::Body;
use crate::planning::defaults;
use crate::planning::factoring::banks;
use crate::planning::mixed::Mixed;
use crate::planning::recipe::{Algorithm, Recipe};

/// A multiprocessor does 128 operations, or moves 16 values of shared memory or L1, in a cycle.
pub(crate) const ACCESS: f64 = 8.0;
/// Neighbours often share a twiddle, and then its load.
const TWIDDLE: f64 = 4.0;
/// Finding a butterfly's place takes a division by a constant for each digit.
const DIGIT: f64 = 5.0;
/// A product with an entry of a table.
const PRODUCT: f64 = 4.0 + ACCESS;
/// An access that has about threefold conflicts, the load of its address, and the wait for both.
const SCATTERED: f64 = 9.0 * ACCESS;

/// What a cost depends on beside the recipe.
#[derive(Clone, Copy)]
pub(crate) struct Pricing {
    pub precision: Precision,
    pub body: Body,
}

impl Pricing {
    pub fn straight(precision: Precision) -> Self {
        Self { precision, body: Body::Straight }
    }
}

/// For a DFT of `points`.
pub(crate) fn cost(recipe: &Recipe, points: usize, Pricing { precision, body }: Pricing) -> f64 {
    let registers = recipe.data_registers(precision);
    let row_bytes = recipe.threads * precision.complex_bytes() / if recipe.one_sided { 2 } else { 1 };
    work(recipe, points)
        * match body == Body::OnlyTransforms && recipe.algorithm == Algorithm::Direct && !recipe.one_sided {
            true => slowdown_in_a_loop(recipe.threads, registers, row_bytes),
            false => slowdown(recipe.threads, registers, row_bytes),
        }
}

/// By how much the bank conflicts of its best layout raise the cost of a direct, mixed-radix FFT. Counting them is slow.
pub(crate) fn conflict_factor(recipe: &Recipe, precision: Precision) -> f64 {
    let layout = Mixed::new(&recipe.radices, &recipe.kept(), recipe.threads, banks(precision.complex_bytes()), true);
    1.0 + ACCESS * layout.repeated_accesses() * recipe.threads as f64 / fft_work(recipe)
}

/// As [`slowdown`], where memory is seldom waited for, and so few warps are enough.
fn slowdown_in_a_loop(threads: usize, data_registers: usize, bytes: usize) -> f64 {
    let registers = match data_registers {
        ..=11 => 1.2,
        12..=80 => 1.0,
        81..=96 => 1.05,
        97..=128 => 1.22,
        _ => 3.0,
    };
    let block = threads * defaults::ffts_per_block(threads);
    let overlap = if defaults::possible_blocks(data_registers, block) == 1 { 1.2 } else { 1.0 };
    registers * coalescing(bytes).cbrt() * overlap * block.next_multiple_of(WARP_THREADS) as f64 / block as f64
}

/// The instructions alone.
pub(crate) fn work(recipe: &Recipe, points: usize) -> f64 {
    let fft = fft_work(recipe);
    let convolution = |per_point: f64| 2.0 * (fft + per_point * points as f64) + PRODUCT * recipe.length as f64;
    match recipe.algorithm {
        Algorithm::Direct if recipe.one_sided => fft + 2.0 * ACCESS * points as f64,
        Algorithm::Direct => fft,
        Algorithm::Rader => convolution(ACCESS + SCATTERED),
        Algorithm::Bluestein => convolution(PRODUCT),
    }
}

fn fft_work(recipe: &Recipe) -> f64 {
    let mut work = 0.0;
    let mut known = 1;
    let stages = recipe.radices.len();
    for (stage, &radix) in recipe.radices.iter().enumerate() {
        let odd = radix >> radix.trailing_zeros();
        let per_point: f64 = each_prime(radix).map(|prime| if prime == 2 { 3.0 } else { prime as f64 + 2.0 }).sum();
        let accesses = usize::from(stage > 0) + usize::from(stage + 1 < stages);
        // A stage of radix 1 has no arithmetic to hide its accesses behind.
        let accesses = if radix == 1 { 3 * accesses } else { accesses };
        let mut butterfly = recipe.kept_in(stage) as f64 * (per_point + ACCESS * accesses as f64);
        if known > 1 {
            butterfly +=
                (radix.trailing_zeros() as usize + odd - 1) as f64 * TWIDDLE + (4 * (radix - radix / odd)) as f64;
        }
        work += (recipe.butterflies(stage) * recipe.threads) as f64 * (butterfly + DIGIT * (stages - 1) as f64);
        known *= radix;
    }
    work
}

/// What a row's shape costs beyond its work, where its threads load `bytes` together. The factors follow sweeps on an H100.
pub(crate) fn slowdown(threads: usize, data_registers: usize, bytes: usize) -> f64 {
    // Many registers leave few warps to hide latency, and few leave few loads in flight.
    let registers = match data_registers {
        ..=11 => 1.2,
        12..=40 => 1.0,
        41..=64 => 1.1,
        65..=80 => 1.3,
        _ => 3.0,
    };
    // With one block on a multiprocessor, nothing computes while it loads, though that is from the cache.
    let block = threads * defaults::ffts_per_block(threads);
    let overlap = match defaults::possible_blocks(data_registers, block) {
        1 => 1.1,
        2 => 1.05,
        _ => 1.0,
    };
    registers * coalescing(bytes) * overlap * block.next_multiple_of(WARP_THREADS) as f64 / block as f64
}

/// A row's threads, which load so many bytes together, should read whole sectors of device memory.
fn coalescing(bytes: usize) -> f64 {
    match (bytes, bytes.is_multiple_of(SECTOR_BYTES)) {
        (..=31, _) => 4.0,
        (32..=63, true) | (64..=127, false) => 1.8,
        (32..=63, false) => 3.0,
        (64..=127, true) => 1.5,
        (128..=255, false) => 1.3,
        _ => 1.0,
    }
}
