//! A thread's part of a matrix as tensor cores take it, and the product of two such matrices, real or complex.
//!
//! An `f32` is split into two TF32 numbers, and a product takes three of the four pairs. Tensor cores truncate, so the
//! running sum stays outside them: see Ootomo and Yokota, "Recovering single precision accuracy from Tensor Cores while
//! surpassing the FP32 theoretical peak performance" (2022).

use fft_target::hardware::TensorProduct;

use crate::Complex;
use crate::array::Array;
use crate::description::{Real, Sample};
use crate::number::Scalar;
use crate::scalar::fma;
use crate::target::tensor::{LEFT_LEN, RIGHT_LEN, multiply_f16, multiply_f64, multiply_tf32};

/// The bits of an `f32` that TF32 lacks.
const DROPPED_BITS: u32 = 13;

/// A thread's four sums of a tile, for the real and the imaginary part.
pub(super) type Sums<R> = Complex<[<R as Real>::Wide; 4]>;

/// How numbers of this precision are multiplied, if the user has or has not allowed TF32.
pub(super) const fn kind_for<R>(allows_tf32: bool) -> TensorProduct {
    match size_of::<R>() {
        2 => TensorProduct::F16,
        4 if allows_tf32 => TensorProduct::Tf32,
        4 => TensorProduct::SplitTf32,
        _ => TensorProduct::F64,
    }
}

const fn is_complex<T: Sample>() -> bool {
    size_of::<T>() > size_of::<T::Real>()
}

/// A thread's `N` numbers of a matrix of `T`.
#[derive(Clone, Copy)]
pub(super) struct Factors<T: Sample, const N: usize> {
    high: Complex<[T::Real; N]>,
    /// What rounding has taken from those.
    low: Complex<[T::Real; N]>,
}

impl<T: Sample, const N: usize> Factors<T, N> {
    #[inline(always)]
    pub fn new(numbers: [T; N], kind: TensorProduct) -> Self {
        let planes = |part: fn(T::Real, TensorProduct) -> T::Real| Complex {
            re: Array::build(|index| part(numbers[index].to_complex().re, kind)),
            im: Array::build(|index| part(numbers[index].to_complex().im, kind)),
        };
        Self { high: planes(rounded), low: planes(|number, kind| number - rounded(number, kind)) }
    }
}

#[inline(always)]
fn rounded<R: Real>(number: R, kind: TensorProduct) -> R {
    let bits = number.to::<f32>().to_bits();
    let nearest = f32::from_bits(bits.wrapping_add(1 << (DROPPED_BITS - 1)) >> DROPPED_BITS << DROPPED_BITS);
    match kind {
        TensorProduct::SplitTf32 => nearest.to(),
        // Rounding a NaN's bits can give zero.
        TensorProduct::Tf32 => fma(number.to(), 0.0, nearest).to(),
        _ => number,
    }
}

/// Adds the product of a tile's two matrices to its sums.
#[inline(always)]
pub(super) fn add_product<R: Real, A: Sample<Real = R>, B: Sample<Real = R>>(
    a: Factors<A, LEFT_LEN>,
    b: Factors<B, RIGHT_LEN>,
    sums: Sums<R>,
    kind: TensorProduct,
) -> Sums<R> {
    let is_split = kind == TensorProduct::SplitTf32;
    let zeros = [R::Wide::default(); 4];
    let mut chains = if is_split { Complex { re: zeros, im: zeros } } else { sums };
    // Tensor cores cannot subtract, and negated factors would take more registers than a third chain.
    let mut taken = zeros;
    let mut add = |a: Complex<[R; LEFT_LEN]>, b: Complex<[R; RIGHT_LEN]>| {
        chains.re = multiply(a.re, b.re, chains.re);
        if const { is_complex::<B>() } {
            chains.im = multiply(a.re, b.im, chains.im);
        }
        if const { is_complex::<A>() && is_complex::<B>() } {
            taken = multiply(a.im, b.im, taken);
        }
        if const { is_complex::<A>() } {
            chains.im = multiply(a.im, b.re, chains.im);
        }
    };
    // The small products come first, so that only the last steps truncate a large sum.
    if is_split {
        add(a.low, b.high);
        add(a.high, b.low);
    }
    add(a.high, b.high);
    chains.re = Array::build(|index| chains.re[index] - taken[index]);
    let plus = |sums: [R::Wide; 4], chain: [R::Wide; 4]| Array::build(|index| sums[index] + chain[index]);
    if is_split { Complex { re: plus(sums.re, chains.re), im: plus(sums.im, chains.im) } } else { chains }
}

#[inline(always)]
fn multiply<R: Real>(left: [R; LEFT_LEN], right: [R; RIGHT_LEN], sums: [R::Wide; 4]) -> [R::Wide; 4] {
    if const { size_of::<R>() == 2 } {
        retyped(multiply_f16(retyped(left), retyped(right), retyped(sums)))
    } else if const { size_of::<R>() == 4 } {
        retyped(multiply_tf32(retyped(left), retyped(right), retyped(sums)))
    } else {
        retyped(multiply_f64(retyped(left), retyped(right), retyped(sums)))
    }
}

/// Both types are the same wherever it runs, but generic code cannot say so.
#[inline(always)]
fn retyped<From: Scalar, To: Scalar, const N: usize>(numbers: [From; N]) -> [To; N] {
    Array::build(|index| numbers[index].to())
}
