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
/// What a point saves in a radix-2 step that has no twiddle.
const PLAIN_HALVING: f64 = 1.5;
/// The slowdown of a thread whose values leave no room for anything else.
const SPILLS: f64 = 3.0;

/// How a kernel's waits slow it down. The factors follow sweeps on an H100.
struct Waits {
    /// For up to so many registers of values. Many leave few warps to hide latency, and few leave few loads in flight.
    by_registers: [(usize, f64); 4],
    /// For one block on a multiprocessor, where nothing computes while it waits, and for two.
    by_blocks: [f64; 2],
    /// From the slowdown of the loads alone.
    of_loads: fn(f64) -> f64,
}

const THROUGH_MEMORY: Waits = Waits {
    by_registers: [(11, 1.2), (40, 1.0), (64, 1.1), (80, 1.3)],
    by_blocks: [1.1, 1.05],
    of_loads: |factor| factor,
};
/// Memory is seldom waited for, so few warps are enough.
const IN_A_LOOP: Waits =
    Waits { by_registers: [(11, 1.2), (80, 1.0), (96, 1.05), (128, 1.22)], by_blocks: [1.2, 1.0], of_loads: f64::cbrt };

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
    let is_loop = body == Body::OnlyTransforms && recipe.algorithm == Algorithm::Direct && !recipe.one_sided;
    work(recipe, points)
        * slowdown_of(if is_loop { &IN_A_LOOP } else { &THROUGH_MEMORY }, recipe.threads, registers, row_bytes)
}

/// By how much a closer count changes the cost of a direct, mixed-radix FFT: that of the bank conflicts of its best layout,
/// which is slow, and of the first two halvings, which have no twiddles.
pub(crate) fn close_count_factor(recipe: &Recipe, precision: Precision) -> f64 {
    let layout = Mixed::new(&recipe.radices, &recipe.kept(), recipe.threads, banks(precision.complex_bytes()), true);
    let saved = PLAIN_HALVING * f64::from(recipe.radices[0].trailing_zeros().min(2)) * recipe.length as f64;
    1.0 + (ACCESS * layout.repeated_accesses() * recipe.threads as f64 - saved) / fft_work(recipe)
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

/// What a row's shape costs beyond its work, where its threads load `bytes` together.
pub(crate) fn slowdown(threads: usize, data_registers: usize, bytes: usize) -> f64 {
    slowdown_of(&THROUGH_MEMORY, threads, data_registers, bytes)
}

fn slowdown_of(waits: &Waits, threads: usize, data_registers: usize, bytes: usize) -> f64 {
    let registers =
        waits.by_registers.iter().find(|(most, _)| data_registers <= *most).map_or(SPILLS, |&(_, factor)| factor);
    let block = threads * defaults::ffts_per_block(threads);
    let blocks = defaults::possible_blocks(data_registers, block);
    let overlap = waits.by_blocks.get(blocks - 1).copied().unwrap_or(1.0);
    registers * (waits.of_loads)(coalescing(bytes)) * overlap * block.next_multiple_of(WARP_THREADS) as f64
        / block as f64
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
