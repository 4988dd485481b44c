//! The tables of Bluestein's algorithm, which does a DFT of any length M as a convolution.
//!
//! With c[n] = exp(−iπ·n²/M), the DFT is X[k] = c[k] · Σ (x[n]·c[n]) · conj c[k − n]. FFTs of any length from
//! 2M − 1 up do that sum.

use crate::factors::primes;
use crate::roots::{Turn, Wide};

/// c[n]. The square is reduced as an integer, so a large n loses no digits.
pub(crate) fn chirp(n: usize, points: usize) -> Turn {
    Turn::new(n * n, 2 * points)
}

/// The spectrum of conj c, wrapped to `length` and divided by it.
pub(crate) fn filter(points: usize, length: usize) -> Vec<[f64; 2]> {
    let mut taps = vec![[Wide::from(0); 2]; length];
    for n in 0..points {
        let [re, im] = chirp(n, points).wide_parts();
        (taps[n], taps[(length - n) % length]) = ([re, -im], [re, -im]);
    }
    let roots: Vec<[Wide; 2]> = (0..length).map(|k| Turn::new(k, length).wide_parts()).collect();
    let spectrum = dft(&taps, &primes(length), &roots);
    spectrum.into_iter().map(|parts| parts.map(|part| (part / Wide::from(length as i64)).rounded())).collect()
}

/// By decimation in time, where `radices` are the factors of the length, and `roots` a whole turn of the outermost.
fn dft(x: &[[Wide; 2]], radices: &[usize], roots: &[[Wide; 2]]) -> Vec<[Wide; 2]> {
    let Some((&radix, rest)) = radices.split_first() else { return x.to_vec() };
    let part = |first: usize| dft(&x[first..].iter().step_by(radix).copied().collect::<Vec<_>>(), rest, roots);
    let parts: Vec<_> = (0..radix).map(part).collect();
    let bin = |k: usize| {
        (1..radix).fold(parts[0][k % parts[0].len()], |[re, im], r| {
            let ([a, b], [c, d]) = (parts[r][k % parts[r].len()], roots[k * r % x.len() * (roots.len() / x.len())]);
            [re + a * c + -(b * d), im + a * d + b * c]
        })
    };
    (0..x.len()).map(bin).collect()
}
