//! Arrays of several axes, and their transforms by the oracle's lines.

use std::f64::consts::{PI, SQRT_2};

use fft_host::Norm;
use fft_oracle::{Complex64, Item, Precision, Transform, narrow, widen};

/// In C order.
#[derive(Clone)]
pub struct Array {
    pub shape: Vec<usize>,
    pub items: Vec<Complex64>,
    /// That of the code that it is compared with.
    pub precision: Precision,
}

/// The coordinates of each item, in C order.
pub fn coordinates(shape: &[usize]) -> impl Iterator<Item = Vec<usize>> {
    let digits = |mut index: usize| {
        let mut digits = Vec::from_iter(shape.iter().rev().map(|len| (index % len, index /= len).0));
        digits.reverse();
        digits
    };
    (0..shape.iter().product()).map(digits)
}

impl Array {
    pub fn noise<T: Item>(shape: &[usize], seed: u64) -> Self {
        let items = Transform::Forward.random_rows(shape.iter().product(), 1, T::PRECISION, seed);
        Self { shape: shape.into(), items: widen(&narrow::<T>(&items)), precision: T::PRECISION }
    }

    /// Replaces the lines along an axis, which `change` gets end to end, by lines of `len`.
    pub fn along(&self, axis: usize, len: usize, change: impl FnOnce(Vec<Complex64>) -> Vec<Complex64>) -> Self {
        let inner = self.shape[axis + 1..].iter().product::<usize>();
        let old = self.shape[axis];
        let place = |item: usize, len: usize| (item / len / inner * len + item % len) * inner + item / len % inner;
        let lines = change((0..self.items.len()).map(|item| self.items[place(item, old)]).collect());
        let mut shape = self.shape.clone();
        let mut items = lines.clone();
        shape[axis] = len;
        lines.into_iter().enumerate().for_each(|(item, value)| items[place(item, len)] = value);
        Self { shape, items, precision: self.precision }
    }

    pub fn each_line(&self, axis: usize, len: usize, change: impl Fn(&[Complex64]) -> Vec<Complex64>) -> Self {
        self.along(axis, len, |lines| lines.chunks(self.shape[axis]).flat_map(change).collect())
    }

    /// Items `start` and on, with zeros past the end.
    pub fn window(&self, axis: usize, start: usize, len: usize) -> Self {
        self.each_line(axis, len, |line| {
            (start..start + len).map(|n| line.get(n).copied().unwrap_or_default()).collect()
        })
    }

    /// Item i becomes item i + `by`.
    pub fn rolled(&self, axis: usize, by: usize) -> Self {
        self.each_line(axis, self.shape[axis], |line| [&line[line.len() - by..], &line[..line.len() - by]].concat())
    }

    pub fn transformed(&self, axis: usize, transform: Transform, size: usize) -> Self {
        self.along(axis, transform.output_len(size), |lines| transform.apply_for(self.precision, size, &lines))
    }

    pub fn scaled(mut self, factor: f64) -> Self {
        self.items.iter_mut().for_each(|z| *z *= factor);
        self
    }

    /// As a transform of so many points scales it.
    pub fn normalized(self, norm: Norm, is_inverse: bool, points: f64) -> Self {
        self.scaled(match (norm, is_inverse) {
            (Norm::Ortho, _) => reciprocal_root(points),
            (Norm::Backward, true) | (Norm::Forward, false) => points.recip(),
            _ => 1.0,
        })
    }
}

/// Rounded once, by a step of Newton's method. `powf` is an ulp off on some platforms, and so is MinGW's `mul_add`.
fn reciprocal_root(x: f64) -> f64 {
    let guess = x.sqrt().recip();
    let root = x * guess;
    let residual = libm::fma(-root, guess, 1.0) - libm::fma(x, guess, -root) * guess;
    guess + guess * residual / 2.0
}

/// SciPy's sums: y[k] = 2 Σ w[n] · x[n] · cos or sin(π (2n + a)(2k + b) / 4M). The term in n·k is a DFT's of 2M.
pub fn cosines(sine: bool, ty: u8, orthogonal: bool, array: &Array, axis: usize) -> Array {
    let len = array.shape[axis];
    let last = array.shape[axis] - 1;
    let (a, b, m, halved, lone): (_, _, _, &[usize], &[usize]) = match (sine, ty) {
        (false, 1) => (0, 0, last, &[0, last], &[0, last]),
        (true, 1) => (2, 2, len + 1, &[], &[]),
        (false, 2) => (1, 0, len, &[], &[0]),
        (true, 2) => (1, 2, len, &[], &[last]),
        (false, 3) => (0, 1, len, &[0], &[]),
        (true, 3) => (2, 1, len, &[last], &[]),
        _ => (1, 1, len, &[], &[]),
    };
    let weight = |n| {
        if !halved.contains(&n) {
            2.0
        } else if orthogonal {
            SQRT_2
        } else {
            1.0
        }
    };
    let turn = |eighths: usize| Complex64::cis(-PI * eighths as f64 / (4 * m) as f64);
    let term = |(n, x): (usize, &Complex64)| x * weight(n) * turn(2 * n * b);
    let result = |(k, sum): (usize, &Complex64)| {
        let z = sum * turn(a * (2 * k + b)) / if orthogonal && lone.contains(&k) { SQRT_2 } else { 1.0 };
        Complex64::from(if sine { -z.im } else { z.re })
    };
    let terms = array.each_line(axis, len, |line| line.iter().enumerate().map(term).collect());
    let sums = terms.window(axis, 0, 2 * m).transformed(axis, Transform::Forward, 2 * m).window(axis, 0, len);
    sums.each_line(axis, len, |line| line.iter().enumerate().map(result).collect())
}

/// The relative L2 error of rounding noise to a type of 16 bits: a step over √12, averaged over a binade and with 5% to spare.
pub fn rounding(precision: Precision) -> Option<f64> {
    let digits = [(Precision::F16, 11), (Precision::Bf16, 8)].into_iter().find(|(own, _)| *own == precision)?.1;
    Some(0.45 * 0.5_f64.powi(digits))
}
