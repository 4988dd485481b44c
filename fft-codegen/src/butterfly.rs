//! Butterflies of any radix, generated from the mathematics.
//!
//! Factors of two are split off by decimation in time, with the twiddles folded in. Coprime factors need no
//! twiddles between them (the prime-factor algorithm), and a prime uses the symmetry of its roots.

use crate::factors::primes;
use crate::graph::{Complex, Graph, ZERO};
use crate::options::Precision;
use crate::roots::{Turn, Wide};

/// A butterfly's twiddle: a root w that the thread loaded, times the constant exp(−2πi · shift / period).
#[derive(Clone, Copy)]
pub(crate) struct Twiddle<'a> {
    /// The [`twiddle_powers`] of w; empty where w is 1.
    pub powers: &'a [Complex],
    /// Zero unless the radix is a power of two.
    pub shift: usize,
    pub period: usize,
}

const NO_TWIDDLE: Twiddle = Twiddle { powers: &[], shift: 0, period: 1 };

/// The powers of w that a butterfly loads: 1, 2, 4 … for each factor of two, and then the multiples of the next.
pub(crate) fn twiddle_powers(radix: usize) -> Vec<usize> {
    let twos = radix.trailing_zeros();
    (0..twos).map(|level| 1 << level).chain((1..radix >> twos).map(|multiple| multiple << twos)).collect()
}

/// X[k] = Σ x[r] · twiddleʳ · exp(−2πi·rk/R).
pub(crate) fn dft(graph: &mut Graph, x: &[Complex], twiddle: Twiddle) -> Vec<Complex> {
    let (radix, factors) = (x.len(), primes(x.len()));
    let Some(&prime) = factors.first() else { return x.to_vec() };
    let prime_power: usize = factors.iter().filter(|&&factor| factor == prime).product();
    if radix.is_power_of_two() || prime == 2 && !twiddle.powers.is_empty() {
        halve(graph, x, twiddle)
    } else if !twiddle.powers.is_empty() {
        let turned = x[1..].iter().zip(twiddle.powers).map(|(&z, &w)| graph.product(w, z));
        let x: Vec<Complex> = [x[0]].into_iter().chain(turned).collect();
        dft(graph, &x, NO_TWIDDLE)
    } else if radix == 3 {
        three(graph, x)
    } else if prime == radix {
        odd_prime(graph, x)
    } else {
        two_factors(graph, x, if prime_power < radix { prime_power } else { prime })
    }
}

/// DFTs of `outer` points over DFTs of the rest.
fn two_factors(graph: &mut Graph, x: &[Complex], outer: usize) -> Vec<Complex> {
    let (radix, inner) = (x.len(), x.len() / outer);
    // With coprime factors, sample n = a·inner + b·outer (mod R) and bin k = (k mod outer, k mod inner) part cleanly.
    let coprime = !inner.is_multiple_of(primes(outer)[0]);
    let sample = |a: usize, b: usize| x[(a * if coprime { inner } else { 1 } + b * outer) % radix];
    let rows: Vec<_> =
        (0..outer).map(|a| dft(graph, &(0..inner).map(|b| sample(a, b)).collect::<Vec<_>>(), NO_TWIDDLE)).collect();
    let column = |k: usize| {
        let turn = |a: usize| Turn::new(if coprime { 0 } else { a * k }, radix);
        let operands: Vec<Complex> = (0..outer).map(|a| graph.rotate(rows[a][k], turn(a))).collect();
        dft(graph, &operands, NO_TWIDDLE)
    };
    let columns: Vec<_> = (0..inner).map(column).collect();
    (0..radix).map(|k| columns[k % inner][if coprime { k % outer } else { k / inner }]).collect()
}

/// X[±k] = x[0] + Σ cos·(x[r] + x[−r]) ± i·Σ sin·(x[r] − x[−r]), over half of the r.
fn odd_prime(graph: &mut Graph, x: &[Complex]) -> Vec<Complex> {
    let (radix, half) = (x.len(), x.len() / 2);
    let [sums, differences]: [Vec<Complex>; 2] = [false, true]
        .map(|minus| (1..=half).map(|r| graph.sum(x[r], if minus { -x[radix - r] } else { x[radix - r] })).collect());
    let mut bins = vec![x[0]; radix];
    for k in 0..=half {
        let mut weighted = |part: usize, terms: &[Complex], start: Complex| {
            let mut terms: Vec<(f64, Complex)> =
                (1..).zip(terms).map(|(r, &z)| (Turn::new(r * k, radix).parts()[part], z)).collect();
            // Small terms first, so that the early roundings are small too.
            terms.sort_by(|a, b| a.0.abs().total_cmp(&b.0.abs()));
            terms.into_iter().fold(start, |sum, (weight, z)| graph.scale_add(weight, z, sum))
        };
        let (even, odd) =
            (weighted(0, &sums, x[0]), weighted(1, &differences, Complex { re: ZERO, im: ZERO }).quarter_turns(3));
        (bins[k], bins[(radix - k) % radix]) = (graph.sum(even, odd), graph.sum(even, -odd));
    }
    bins
}

/// The same with one sine, √3/2, whose product fuses with both additions.
///
/// `f64` rounds that constant by half a unit, which would add up over the stages as a bias. There it is 1 − 0.134….
fn three(graph: &mut Graph, x: &[Complex]) -> Vec<Complex> {
    let (sum, difference) = (graph.sum(x[1], x[2]), graph.sum(x[1], -x[2]).quarter_turns(1));
    let (even, sine) = (graph.scale_add(-0.5, sum, x[0]), -Turn::new(1, 3).wide_parts()[1]);
    let (weight, odd) = match graph.precision {
        Precision::F64 => (1.0, graph.scale_add((sine + Wide::from(-1)).rounded(), difference, difference)),
        _ => (sine.rounded(), difference),
    };
    vec![graph.sum(sum, x[0]), graph.scale_add(weight, odd, even), graph.scale_add(-weight, odd, even)]
}

fn halve(graph: &mut Graph, x: &[Complex], twiddle: Twiddle) -> Vec<Complex> {
    let Twiddle { powers, shift, period } = twiddle;
    let squared = Twiddle { powers: powers.get(1..).unwrap_or_default(), shift: 2 * shift, period };
    let [even, odd] = [0, 1].map(|first| {
        let half: Vec<Complex> = x[first..].iter().step_by(2).copied().collect();
        dft(graph, &half, squared)
    });
    let (sums, differences): (Vec<_>, Vec<_>) = (0..x.len() / 2)
        .map(|k| {
            let turn = Turn::new(shift * x.len() + k * period, period * x.len());
            match powers.first() {
                Some(&w) => loaded_pair(graph, even[k], odd[k], w, turn),
                None => constant_pair(graph, even[k], odd[k], turn),
            }
        })
        .unzip();
    [sums, differences].concat()
}

/// a ± w·turn·b in six FMAs: the difference is 2a − sum.
fn loaded_pair(graph: &mut Graph, a: Complex, b: Complex, w: Complex, turn: Turn) -> (Complex, Complex) {
    let w = graph.rotate(w, turn);
    let sum = graph.product_add(w, b, a);
    (sum, graph.scale_add(2.0, a, -sum))
}

/// a ± turn·b, with the root factored as cos · (1 + i·tan) so that every multiplication fuses with an addition.
fn constant_pair(graph: &mut Graph, a: Complex, b: Complex, turn: Turn) -> (Complex, Complex) {
    let (quarters, rest) = turn.quarters();
    let b = b.quarter_turns(quarters);
    if rest.is_none() {
        return (graph.sum(a, b), graph.sum(a, -b));
    }
    if graph.is_packed() {
        // As many packed instructions, and no value on the way that is larger than the results.
        let root = graph.root(rest);
        let sum = graph.product_add(root, b, a);
        return (sum, graph.scale_add(2.0, a, -sum));
    }
    let sheared = graph.scale_add(rest.slope(), b.quarter_turns(3), b);
    let [cos, _] = rest.parts();
    (graph.scale_add(cos, sheared, a), graph.scale_add(-cos, sheared, a))
}
