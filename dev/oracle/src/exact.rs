//! A direct DFT in integers, with an error near 1e-18: a hundredth of an f64 FFT's.

use rustfft::num_complex::Complex64;

use crate::transform::Transform;

/// Fraction bits of the roots.
pub const ROOT_BITS: u32 = 62;
/// Fraction bits of the data. A product then has 122, and loses 20 to make room for the sum.
const DATA_BITS: u32 = 60;
const HEADROOM: u32 = 20;
/// Each output item costs N products, so long rows are sampled: as many items as this allows, and at least 4096.
const PRODUCTS: usize = 1 << 24;

pub fn error(transform: Transform, size: usize, scale: f64, input: &[Complex64], output: &[Complex64]) -> f64 {
    let roots: Vec<[i64; 2]> = (0..size).map(|j| root(j, size)).collect();
    let fixed = |part: f64| {
        assert!(part.abs() < 4.0, "the exact DFT takes values under 4");
        (part * 2_f64.powi(DATA_BITS as i32)) as i64
    };
    let unit = 2_f64.powi((ROOT_BITS + DATA_BITS - HEADROOM) as i32);
    let product = |a: i64, b: i64| (i128::from(a) * i128::from(b)) >> HEADROOM;
    let samples = (PRODUCTS / size).max(4096);
    let mut random = fastrand::Rng::with_seed(1);
    let mut error = 0.0;
    let mut energy = 0.0;
    let rows = input.chunks(transform.input_len(size)).zip(output.chunks(transform.output_len(size)));
    for (row, results) in rows {
        let row: Vec<[i64; 2]> = transform.whole_row(size, row).iter().map(|z| [fixed(z.re), fixed(z.im)]).collect();
        for (k, result) in results.iter().enumerate().filter(|_| random.usize(..output.len()) < samples) {
            let step = if transform.is_forward() { k } else { size - k };
            let mut sum = [0_i128; 2];
            let mut turn = 0;
            for &[re, im] in &row {
                let [cos, sin] = roots[turn];
                sum[0] += product(re, cos) + product(im, sin);
                sum[1] += product(im, cos) - product(re, sin);
                turn = if turn + step >= size { turn + step - size } else { turn + step };
            }
            for (exact, actual) in sum.into_iter().zip([result.re, result.im]) {
                let high = exact as f64;
                let low = (exact - high as i128) as f64;
                error += (libm::fma(high, scale, -actual * unit) + low * scale).powi(2);
                energy += (high * scale).powi(2);
            }
        }
    }
    (error / energy).sqrt()
}

/// The cosine and sine of 2π·j/n, by the Taylor series of exp(iθ) for θ under a quarter turn.
pub fn root(j: usize, n: usize) -> [i64; 2] {
    /// π/2 · 2⁶².
    const HALF_PI: i128 = 0x6487_ED51_10B4_611A;
    let angle = HALF_PI * (4 * j % n) as i128 / n as i128;
    let mut sum = [0_i128; 2];
    let mut term = 1_i128 << ROOT_BITS;
    for power in 0..30 {
        sum[power % 2] += if power % 4 < 2 { term } else { -term };
        term = (term * angle / (power as i128 + 1) + (1 << (ROOT_BITS - 1))) >> ROOT_BITS;
    }
    (0..4 * j / n).fold(sum, |[cos, sin], _| [-sin, cos]).map(|part| part as i64)
}

#[cfg(test)]
mod tests {
    use crate::{Precision, Transform};

    #[test]
    fn the_two_oracles_differ_by_about_the_rounding_of_f64() {
        for transform in [Transform::Forward, Transform::Inverse, Transform::R2c, Transform::C2r] {
            let input = transform.random_rows(60, 20, Precision::F64, 7);
            let error = super::error(transform, 60, 1.0, &input, &transform.apply(60, &input));
            assert!((1e-16..4e-16).contains(&error), "{transform:?}: {error}");
        }
    }

    #[test]
    fn roots_are_right_to_the_last_few_bits() {
        let [cos, sin] = super::root(1, 12);
        assert!((sin - (1 << 61)).abs() < 4);
        assert!((i128::from(cos).pow(2) - (3 << 122)).abs() < 1 << 66);
    }
}
