//! Arithmetic on fragments, item by item: between two of one shape, or with a number on either side.

use core::ops::{Add, AddAssign, Div, DivAssign, Mul, MulAssign, Neg, Sub, SubAssign};

use half::{bf16, f16};

use crate::Complex;
use crate::description::Shape;
use crate::fragment::Fragment;
use crate::number::Scalar;
use crate::numbering::Numbering;

/// What stands beside each item of a fragment.
pub trait Number: Copy {}

impl<T: Scalar> Number for T {}
impl<T: Scalar> Number for Complex<T> {}
impl Number for i64 {}
impl Number for u64 {}
impl Number for isize {}
impl Number for usize {}

/// The right side of an `Operator`, whose left side is a fragment of `T` in the shape `S`, which comes with its
/// numbering.
#[diagnostic::on_unimplemented(
    message = "this operator cannot take a fragment of `{T}` and `{Self}`",
    label = "each item needs a number that it can be combined with",
    note = "give it a number or a fragment of the same shape and precision; for a table, use `map(|k, z| z * table[k])`"
)]
pub trait Operand<T, S, Operator>: Copy {
    type Result: Copy;

    /// # Safety
    /// The slot's item is in the row.
    unsafe fn apply(&self, left: T, slot: usize) -> Self::Result;
}

/// Asked of a fragment's shape. If the impl named the shape, rustc would try another as a [`Number`], and report twice.
pub trait Is<S> {}

impl<S> Is<S> for S {}

macro_rules! operators {
    ($($operator:ident $method:ident, $assigning:ident $assign:ident, $marker:ident;)*) => {$(
        pub enum $marker {}

        #[diagnostic::do_not_recommend]
        impl<T: $operator<U, Output: Copy>, U: Copy, S, N: Numbering, Own: Shape + Is<S>> Operand<T, (S, N), $marker> for Fragment<U, Own, N> {
            type Result = T::Output;

            #[inline(always)]
            unsafe fn apply(&self, left: T, slot: usize) -> T::Output {
                // SAFETY: the caller's duty.
                left.$method(unsafe { self.get_unchecked(slot) })
            }
        }

        #[diagnostic::do_not_recommend]
        impl<T: $operator<U, Output: Copy>, U: Number, S> Operand<T, S, $marker> for U {
            type Result = T::Output;

            #[inline(always)]
            unsafe fn apply(&self, left: T, _slot: usize) -> T::Output {
                left.$method(*self)
            }
        }

        impl<T: Copy, R: Operand<T, (S, N), $marker>, S: Shape, N: Numbering> $operator<R> for Fragment<T, S, N> {
            type Output = Fragment<R::Result, S, N>;

            #[inline(always)]
            fn $method(self, right: R) -> Self::Output {
                // SAFETY: `build` asks only for slots whose items are in the row.
                Fragment::build(self.fft, |slot| unsafe { right.apply(self.get_unchecked(slot), slot) })
            }
        }

        impl<T: Copy, R: Operand<T, (S, N), $marker, Result = T>, S: Shape, N: Numbering> $assigning<R> for Fragment<T, S, N> {
            #[inline(always)]
            fn $assign(&mut self, right: R) {
                *self = self.$method(right);
            }
        }

        operators!(@real $operator $method: f16 bf16 f32 f64);
        operators!(@left $operator $method: i32, i32; u32, u32; i64, i64; u64, u64; usize, usize);
    )*};
    (@real $operator:ident $method:ident: $($real:ident)*) => {$(
        operators!(@left $operator $method: $real, $real; Complex<$real>, $real; Complex<$real>, Complex<$real>);
        operators!(@mixed $operator $method $real);
    )*};
    (@mixed $operator:ident $method:ident f32) => { operators!(@left $operator $method: f32, Complex<f32>); };
    (@mixed $operator:ident $method:ident f64) => { operators!(@left $operator $method: f64, Complex<f64>); };
    (@mixed $operator:ident $method:ident $half:ident) => {};
    // Each pair is named: a generic item would send the inference of any `f32 * _` into endless recursion.
    (@left $operator:ident $method:ident: $($left:ty, $item:ty);*) => {$(
        #[diagnostic::do_not_recommend]
        impl<S: Shape, N: Numbering> $operator<Fragment<$item, S, N>> for $left {
            type Output = Fragment<<$left as $operator<$item>>::Output, S, N>;

            #[inline(always)]
            fn $method(self, right: Fragment<$item, S, N>) -> Self::Output {
                right.convert(|item| self.$method(item))
            }
        }
    )*};
}

operators! {
    Add add, AddAssign add_assign, Plus;
    Sub sub, SubAssign sub_assign, Minus;
    Mul mul, MulAssign mul_assign, Times;
    Div div, DivAssign div_assign, Over;
}

impl<T: Copy + Neg<Output: Copy>, S: Shape, N: Numbering> Neg for Fragment<T, S, N> {
    type Output = Fragment<T::Output, S, N>;

    #[inline(always)]
    fn neg(self) -> Self::Output {
        self.convert(T::neg)
    }
}
