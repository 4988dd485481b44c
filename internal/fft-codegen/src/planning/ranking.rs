//! The recipes for a size that is no power of two, ranked by a model of their cost.

use fft_target::Precision;
use fft_target::hardware::{MAX_BLOCK_THREADS, thread_registers};

use crate::factors::{largest_prime, products};
use crate::options::config::{Body, MAX_EPT};
use crate::planning::cost::{Pricing, close_count_factor, cost};
use crate::planning::recipe::{Algorithm, Recipe, is_direct, longest_fft};

/// The odd parts of the lengths that Bluestein's convolution may have.
const CHIRP_FACTORS: [usize; 6] = [1, 3, 5, 9, 15, 25];
/// Bank conflicts seldom raise a cost by more than this factor.
const LIKELY_COST: f64 = 1.35;
/// The choices of radices whose bank conflicts are counted, for each number of threads.
const COUNTED_CHOICES: usize = 24;

/// Whether the threads of a block have the registers for it.
pub(crate) fn fits_a_block(points: usize, precision: Precision) -> bool {
    let fits = |recipe: &Recipe| recipe.data_registers(precision) < thread_registers(recipe.threads, 1);
    let thread_counts =
        direct_thread_counts(points, MAX_EPT).into_iter().filter(|&threads| threads <= MAX_BLOCK_THREADS);
    thread_counts
        .map(|threads| cheapest(Recipe::direct(points, threads), points, MAX_EPT, Pricing::straight(precision)).1)
        .any(|recipe| fits(&recipe))
}

fn direct_thread_counts(length: usize, most_slots: usize) -> Vec<usize> {
    let mut counts: Vec<usize> = (1..=most_slots).map(|slots| length.div_ceil(slots)).collect();
    counts.dedup();
    counts
}

/// The recipes in which no thread holds over `most_slots` of the points, cheapest first. With `odd_real`, the points are
/// the real samples of an odd size.
pub(crate) fn ranked(points: usize, most_slots: usize, pricing: Pricing, odd_real: bool) -> Vec<Recipe> {
    let precision = pricing.precision;
    let mut found: Vec<(f64, Recipe)> = Vec::new();
    if is_direct(points, precision) {
        let most_values = if odd_real { most_slots.min(MAX_EPT) } else { most_slots };
        let recipes =
            direct_thread_counts(points, most_values).into_iter().map(|threads| Recipe::direct(points, threads));
        found.extend(recipes.map(|recipe| cheapest(recipe, points, most_values, pricing)));
        if pricing.body >= Body::OnlyTransforms && !odd_real && !points.is_power_of_two() {
            count_conflicts(&mut found, most_values, pricing);
        }
        let halves = if odd_real { one_sided(points, most_slots) } else { Vec::new() };
        found.extend(halves.into_iter().map(|recipe| (cost(&recipe, points, pricing), recipe)));
    } else if points <= longest_fft(precision) / 2 {
        let least = points + if odd_real { points / 2 } else { points - 1 };
        let chirps = CHIRP_FACTORS.map(|odd| odd * least.div_ceil(odd).next_power_of_two());
        let chirps = chirps.into_iter().filter(|&length| length <= longest_fft(precision));
        // In f16, bin 0 would need a scale of its own.
        let rader = largest_prime(points) == points && is_direct(points - 1, precision) && precision != Precision::F16;
        let chirps = chirps.map(|length| (Algorithm::Bluestein, length, odd_real));
        for (algorithm, length, one_sided) in chirps.chain(rader.then_some((Algorithm::Rader, points - 1, false))) {
            let thread_counts = (2..=MAX_EPT).filter(|&slots| length.is_multiple_of(slots)).map(|slots| length / slots);
            for threads in thread_counts.filter(|&threads| points.div_ceil(threads) <= most_slots) {
                let recipe = Recipe { algorithm, one_sided, ..Recipe::direct(length, threads) };
                found.push(cheapest(recipe, points, MAX_EPT, pricing));
            }
        }
    }
    // For a real signal, a direct FFT of all bins is a last resort.
    let wasteful = |recipe: &Recipe| recipe.algorithm == Algorithm::Direct && !recipe.one_sided;
    found.sort_by(|a, b| wasteful(&a.1).cmp(&wasteful(&b.1)).then(a.0.total_cmp(&b.0)));
    found.into_iter().map(|(_, recipe)| recipe).collect()
}

/// Chooses the radices again for the likely thread counts, with their bank conflicts. Only a loop is bound by those. The
/// last count is likely too, since it is that of a stated `ept`.
fn count_conflicts(found: &mut [(f64, Recipe)], most_radix: usize, pricing: Pricing) {
    let least = found.iter().map(|(cost, _)| *cost).fold(f64::INFINITY, f64::min);
    let last = found.len() - 1;
    for (position, entry) in found.iter_mut().enumerate() {
        if entry.0 > LIKELY_COST * least && position < last {
            entry.0 *= LIKELY_COST;
            continue;
        }
        let mut choices = Vec::from_iter(with_radices(entry.1.clone(), entry.1.length, most_radix, pricing));
        choices.sort_by(|a, b| a.0.total_cmp(&b.0));
        let counted = |(cost, recipe): (f64, Recipe)| (cost * close_count_factor(&recipe, pricing.precision), recipe);
        *entry = least_costly(choices.into_iter().take(COUNTED_CHOICES).map(counted));
    }
}

/// The one-sided recipes whose first butterflies lie whole in the threads' slots. An exchange follows the last stage, so
/// any radix may come there.
fn one_sided(size: usize, most_slots: usize) -> Vec<Recipe> {
    let mut found = Vec::new();
    for slots in (3..=most_slots.min(size - 1)).filter(|&slots| size.is_multiple_of(slots)) {
        for first in (3..=slots.min(MAX_EPT)).filter(|&first| slots.is_multiple_of(first)) {
            let recipe = |rest: Vec<usize>| Recipe {
                one_sided: true,
                radices: [vec![first], rest].concat(),
                ..Recipe::direct(size, size / slots)
            };
            found.extend(short_products(size / first, MAX_EPT).into_iter().map(recipe));
        }
    }
    found
}

/// The ways to write `n` as a product that have at most one factor more than the shortest.
fn short_products(n: usize, largest: usize) -> Vec<Vec<usize>> {
    let fewest = (1..).find(|&count| !products(n, largest, count).is_empty()).expect("the primes are a product");
    products(n, largest, fewest + 1)
}

/// Chooses the radices.
fn cheapest(recipe: Recipe, points: usize, most_radix: usize, pricing: Pricing) -> (f64, Recipe) {
    least_costly(with_radices(recipe, points, most_radix, pricing))
}

fn least_costly(costed: impl Iterator<Item = (f64, Recipe)>) -> (f64, Recipe) {
    costed.min_by(|a, b| a.0.total_cmp(&b.0)).expect("there is a product")
}

/// The recipe with each choice of radices, and its cost.
fn with_radices(
    recipe: Recipe,
    points: usize,
    most_radix: usize,
    pricing: Pricing,
) -> impl Iterator<Item = (f64, Recipe)> {
    let Recipe { length, threads, .. } = recipe;
    let slots = length.div_ceil(threads);
    let largest =
        if length.is_power_of_two() { slots } else { most_radix.min(slots.max(16)).max(largest_prime(length)) };
    let orders = short_products(length, largest).into_iter().flat_map(move |factors| orders(&factors, length, threads));
    orders
        .map(move |radices| Recipe { radices, ..recipe.clone() })
        .map(move |recipe| (cost(&recipe, points, pricing), recipe))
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
