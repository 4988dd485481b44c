//! The entries of a matrix that multiplies rows.

use core::ops::Add;

use bytemuck::Pod;

use crate::Complex;
use crate::description::{Real, Sample};
use crate::number::{Scalar, cast};
use crate::scalar::fma;

/// An entry of a matrix that multiplies items of `T`. Each is real or complex, and both have one precision.
#[diagnostic::on_unimplemented(
    message = "a matrix of `{Self}` cannot multiply items of `{T}`",
    note = "both must be real or complex floats of one precision; convert the items with `map`"
)]
pub trait Weight<T>: Sample {
    /// The sum of such products, which is complex if either factor is.
    type Product: Sample<Real = Self::Real>;

    /// `T`, as a number of this precision.
    #[doc(hidden)]
    type Item: Sample<Real = Self::Real>;

    /// A sum of products on its way. It has at least the digits of an `f32`.
    #[doc(hidden)]
    type Total: Pod + Add<Output = Self::Total>;

    #[doc(hidden)]
    fn item(item: T) -> Self::Item;

    #[doc(hidden)]
    fn add_product(self, item: Self::Item, total: Self::Total) -> Self::Total;

    #[doc(hidden)]
    fn rounded(total: Self::Total) -> Self::Product;
}

macro_rules! weights {
    ($($weight:ty, $item:ty => $product:ty, $total:ty: |$w:ident, $x:ident, $sum:ident| $added:expr;)*) => {$(
        #[diagnostic::do_not_recommend]
        impl<R: Real> Weight<$item> for $weight {
            type Product = $product;
            type Item = $item;
            type Total = $total;

            #[inline(always)]
            fn item(item: $item) -> $item {
                item
            }

            #[inline(always)]
            fn add_product(self, $x: $item, $sum: $total) -> $total {
                let $w = self;
                $added
            }

            #[inline(always)]
            fn rounded(total: $total) -> $product {
                cast(total)
            }
        }
    )*};
}

weights! {
    R, R => R, R::Wide: |w, x, sum| plus(w, x, sum);
    R, Complex<R> => Complex<R>, Complex<R::Wide>: |w, x, sum| Complex::new(plus(w, x.re, sum.re), plus(w, x.im, sum.im));
    Complex<R>, R => Complex<R>, Complex<R::Wide>: |w, x, sum| <R as Weight<Complex<R>>>::add_product(x, w, sum);
    Complex<R>, Complex<R> => Complex<R>, Complex<R::Wide>: |w, x, sum| {
        Complex::new(plus(-w.im, x.im, plus(w.re, x.re, sum.re)), plus(w.im, x.re, plus(w.re, x.im, sum.im)))
    };
}

/// a · b + total, rounded once.
#[inline(always)]
fn plus<R: Real>(a: R, b: R, total: R::Wide) -> R::Wide {
    fma(Scalar::to(a), Scalar::to(b), total)
}
