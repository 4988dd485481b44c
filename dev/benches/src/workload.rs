//! What every contender must compute: a few seeded rows, repeated to fill the buffers, and their right results.

use fft_kernel::Complex;
use fft_oracle::{Complex64, Precision, Transform, error_bound, narrow, relative_error, steady_rows, widen};

use crate::kernels::{KERR, ODD_ROWS_RETURN};
use crate::launch::POINTS;

/// A peer only has to be right, not as accurate.
const PEER_ERROR_FACTOR: f64 = 4.0;

pub struct Workload {
    pub size: usize,
    pub precision: Precision,
    pub input: Vec<Complex64>,
    pub expected: Vec<Complex64>,
    pub filter: Vec<Complex64>,
    /// What a kernel with a loop is told.
    pub repeats: u32,
    /// Transforms that each row goes through.
    pub transforms: u32,
    /// Set where the result is one transform, whose error the oracle can find exactly.
    plain: Option<Transform>,
}

impl Workload {
    pub fn once(transform: Transform, size: usize, precision: Precision) -> Self {
        let mut input = transform.random_rows(size, steady_rows(size), precision, 1);
        if transform == Transform::C2r {
            // The peers' results are undefined otherwise.
            let nyquist = if size.is_multiple_of(2) { size / 2 } else { 0 };
            input.chunks_mut(size / 2 + 1).for_each(|row| (row[0].im, row[nyquist].im) = (0.0, 0.0));
        }
        let expected = transform.apply(size, &input);
        let filter = Transform::Forward.random_rows(size, 1, Precision::F32, 2);
        Self { size, precision, input, expected, filter, repeats: 1, transforms: 1, plain: Some(transform) }
    }

    pub fn convolution(size: usize) -> Self {
        let forward = Self::once(Transform::Forward, size, Precision::F32);
        let product: Vec<_> = forward.expected.iter().zip(forward.filter.iter().cycle()).map(|(z, h)| z * h).collect();
        Self { expected: Transform::Inverse.apply(size, &product), transforms: 2, plain: None, ..forward }
    }

    /// A Hann window, R2C and each bin's power, which doubles the error.
    pub fn power(size: usize) -> Self {
        let plain = Self::once(Transform::R2c, size, Precision::F32);
        let hann = (0..size).map(|n| (std::f64::consts::PI * n as f64 / size as f64).sin().powi(2)).cycle();
        let bins =
            Transform::R2c.apply(size, &Vec::from_iter(plain.input.iter().zip(hann).map(|(x, weight)| x * weight)));
        Self { expected: bins.iter().map(|z| z.norm_sqr().into()).collect(), transforms: 2, plain: None, ..plain }
    }

    /// Ten transforms, taken from `cycle` in turn.
    pub fn repeated(cycle: &[Transform], size: usize, precision: Precision) -> Self {
        let first = Self::once(cycle[0], size, precision);
        let expected = cycle
            .iter()
            .cycle()
            .take(10)
            .fold(first.input.clone(), |rows, next| next.apply_for(precision, size, &rows));
        Self { expected, repeats: 10 / cycle.len() as u32, transforms: 10, plain: None, ..first }
    }

    /// Twenty steps of the Kerr effect and of dispersion, which turns each bin by a seeded angle.
    pub fn split_steps(size: usize) -> Self {
        const STEPS: u32 = 20;
        let plain = Self::once(Transform::Forward, size, Precision::F32);
        let filter = widen(&narrow::<Complex<f32>>(&Vec::from_iter(plain.filter.iter().map(|z| z / z.norm()))));
        let step = |rows: Vec<Complex64>, _| {
            let turned = Vec::from_iter(rows.iter().map(|z| z * Complex64::cis(f64::from(KERR) * z.norm_sqr())));
            let bins = Transform::Forward.apply(size, &turned);
            let dispersed = bins.iter().zip(filter.iter().cycle()).map(|(z, factor)| z * factor / size as f64);
            Transform::Inverse.apply(size, &Vec::from_iter(dispersed))
        };
        let expected = (0..STEPS).fold(plain.input.clone(), step);
        Self { expected, filter, repeats: STEPS, transforms: 2 * STEPS, plain: None, ..plain }
    }

    /// The workload in which the odd rows are left as they are.
    pub fn for_even_rows(mut self) -> Self {
        let rows = self.expected.chunks_mut(self.size).zip(self.input.chunks(self.size));
        rows.skip(1).step_by(2).for_each(|(expected, input)| expected.copy_from_slice(input));
        self.repeats |= ODD_ROWS_RETURN;
        self
    }

    /// The running sums of the input rows of `rows`.
    pub fn scan(rows: Transform, size: usize) -> Self {
        let plain = Self::once(rows, size, Precision::F32);
        let mut expected = plain.input.clone();
        expected.chunks_mut(size).for_each(|row| (1..size).for_each(|n| row[n] += row[n - 1]));
        Self { expected, transforms: 2, plain: None, ..plain }
    }

    pub fn rows(&self) -> usize {
        self.tiles() * steady_rows(self.size)
    }

    /// How often the seeded rows repeat.
    pub fn tiles(&self) -> usize {
        POINTS / self.size / steady_rows(self.size)
    }

    pub fn error(&self, tile: &[Complex64]) -> f64 {
        match self.plain {
            Some(transform) => transform.error(self.size, self.precision, 1.0, &self.input, tile),
            None => relative_error(tile, &self.expected),
        }
    }

    pub fn error_bound(&self) -> f64 {
        f64::from(self.transforms) * error_bound(self.size, self.precision)
    }

    pub fn peer_error_bound(&self) -> f64 {
        PEER_ERROR_FACTOR * self.error_bound()
    }
}
