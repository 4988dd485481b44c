//! Roots of unity, computed with about 106 bits and rounded once.
//!
//! The platform's `sin` would do for f32, but may be an ulp off in f64 and differs between systems.

use std::ops::{Add, Div, Mul, Neg};
use std::sync::LazyLock;

use libm::fma;

/// 1 / (n · (n − 1)), from n = 2: what takes a term of the series to the next.
static RATIOS: LazyLock<[Wide; 26]> =
    LazyLock::new(|| std::array::from_fn(|n| Wide::from(1) / Wide::from((n * n - n).max(1) as i64)));

/// The parts of exp(−2πi · numerator / denominator).
pub fn root(numerator: usize, denominator: usize) -> [f64; 2] {
    Turn::new(numerator, denominator).parts()
}

/// 1 / √x, rounded once. Two roundings would put a bias of up to an ulp into every result that it scales.
pub fn reciprocal_root(x: f64) -> f64 {
    let rough = x.sqrt().recip();
    let square = rough * rough;
    let shortfall = fma(-x, square, 1.0) - x * fma(rough, rough, -square);
    fma(rough, shortfall / 2.0, rough)
}

/// The root exp(−2πi · numerator / denominator): a clockwise turn by a fraction of the circle.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Turn {
    numerator: i64,
    denominator: i64,
}

impl Turn {
    pub fn new(numerator: usize, denominator: usize) -> Self {
        Self { numerator: (numerator % denominator) as i64, denominator: denominator as i64 }
    }

    pub fn is_none(self) -> bool {
        self.numerator == 0
    }

    /// Splits into whole quarter turns and a rest of more than −1/8 and at most 1/8.
    pub fn quarters(self) -> (u32, Self) {
        let Self { numerator, denominator } = self;
        let quarters = (8 * numerator + denominator - 1).div_euclid(2 * denominator);
        let rest = Self { numerator: 4 * numerator - quarters * denominator, denominator: 4 * denominator };
        (quarters.rem_euclid(4) as u32, rest)
    }

    /// The real and imaginary parts.
    pub fn parts(self) -> [f64; 2] {
        self.wide_parts().map(|part| part.high + 0.0)
    }

    /// The imaginary part over the real part.
    pub fn slope(self) -> f64 {
        let [re, im] = self.wide_parts();
        (im / re).high
    }

    pub fn wide_parts(self) -> [Wide; 2] {
        let (quarters, rest) = self.quarters();
        let angle = Wide::TAU * Wide::from(-rest.numerator) / Wide::from(rest.denominator);
        // Taylor series by Horner's rule. With |angle| ≤ π/4, the first term left out is under 1e-30.
        let square = angle * angle;
        let series = |shift: usize| {
            (1..=12)
                .rev()
                .fold(Wide::from(1), |tail, term| Wide::from(1) + -(tail * (square * RATIOS[2 * term + shift])))
        };
        (0..quarters).fold([series(0), angle * series(1)], |[re, im], _| [im, -re])
    }
}

/// A double-double number: the unevaluated sum of two doubles, the first being the sum rounded.
#[derive(Clone, Copy)]
pub(crate) struct Wide {
    high: f64,
    low: f64,
}

impl Wide {
    const TAU: Self = Self { high: std::f64::consts::TAU, low: 2.449_293_598_294_706_4e-16 };

    pub fn rounded(self) -> f64 {
        self.high
    }

    fn sum(a: f64, b: f64) -> Self {
        let high = a + b;
        let b_kept = high - a;
        Self { high, low: (a - (high - b_kept)) + (b - b_kept) }
    }
}

impl From<i64> for Wide {
    fn from(value: i64) -> Self {
        Self { high: value as f64, low: 0.0 }
    }
}

impl From<f64> for Wide {
    fn from(high: f64) -> Self {
        Self { high, low: 0.0 }
    }
}

impl Neg for Wide {
    type Output = Self;
    fn neg(self) -> Self {
        Self { high: -self.high, low: -self.low }
    }
}

impl Add for Wide {
    type Output = Self;
    fn add(self, other: Self) -> Self {
        let sum = Self::sum(self.high, other.high);
        Self::sum(sum.high, sum.low + self.low + other.low)
    }
}

impl Mul for Wide {
    type Output = Self;
    fn mul(self, other: Self) -> Self {
        let high = self.high * other.high;
        Self::sum(high, fma(self.high, other.high, -high) + self.high * other.low + self.low * other.high)
    }
}

impl Div for Wide {
    type Output = Self;
    fn div(self, other: Self) -> Self {
        let high = self.high / other.high;
        let rest = self + -(other * Self { high, low: 0.0 });
        Self::sum(high, rest.high / other.high)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_reciprocal_root_is_the_nearest_number() {
        for n in 1..100_000 {
            let root = reciprocal_root(n as f64);
            let [miss, below, above] = [root, root.next_down(), root.next_up()].map(|root| {
                let root = Wide { high: root, low: 0.0 };
                (root * root * Wide::from(n) + Wide::from(-1)).high.abs()
            });
            assert!(miss < below.min(above), "{n}");
        }
    }
    use std::f64::consts::FRAC_1_SQRT_2;

    #[test]
    fn known_roots_are_rounded_correctly() {
        assert_eq!(Turn::new(1, 4).parts(), [0.0, -1.0]);
        assert_eq!(Turn::new(3, 8).parts(), [-FRAC_1_SQRT_2, -FRAC_1_SQRT_2]);
        assert_eq!(Turn::new(11, 12).parts(), [0.75_f64.sqrt(), 0.5]);
        assert_eq!(Turn::new(1, 8).slope(), -1.0);
        // cos 72° = (√5 − 1) / 4 = 0.3090169943749474241…
        assert_eq!(Turn::new(1, 5).parts()[0], "0.3090169943749474241".parse::<f64>().unwrap());
    }
}
