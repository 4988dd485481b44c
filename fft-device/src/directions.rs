//! The `dir` option as types.
//!
//! A bound on these gives a short error. One on the description would make rustc list the crate's other kernels.
//! For the same reason, a signature that has such a bound stays on one line.

/// `dir = forward`.
pub enum Forward {}
/// `dir = inverse`.
pub enum Inverse {}
/// `dir = both`.
pub enum Both {}

/// Allows the forward transform.
#[diagnostic::on_unimplemented(
    message = "this FFT has no forward transform",
    label = "its attribute asks only for the inverse",
    note = "use `dir = both` to go both ways; for a real signal, `ty = r2c, dir = both`"
)]
pub trait HasForward {}

/// Allows the inverse transform.
#[diagnostic::on_unimplemented(
    message = "this FFT has no inverse transform",
    label = "its attribute asks only for the forward one",
    note = "use `dir = both` to go both ways"
)]
pub trait HasInverse {}

#[diagnostic::do_not_recommend]
impl HasForward for Forward {}
#[diagnostic::do_not_recommend]
impl HasForward for Both {}
#[diagnostic::do_not_recommend]
impl HasInverse for Inverse {}
#[diagnostic::do_not_recommend]
impl HasInverse for Both {}

/// Holds where `Self` is `T`, so that as a bound it turns "mismatched types" into a message about FFTs.
///
/// `Call` is the direction called and the directions there are. Where those clash it holds for any type, since that
/// mistake has its own error.
#[diagnostic::on_unimplemented(
    message = "this transform takes a fragment of `{T}`, not of `{Self}`",
    label = "a fragment of `{Self}`",
    note = "convert it with `map`, or change the kernel's `ty` or `precision`"
)]
pub trait Transformable<T, Call>: Copy {
    /// The identity.
    fn same(self) -> T;
}

macro_rules! transformable {
    ($($called:ident: $allowed:ident, not $other:ident;)*) => {$(
        #[diagnostic::do_not_recommend]
        impl<T: Copy, Directions: $allowed> Transformable<T, ($called, Directions)> for T {
            #[inline(always)]
            fn same(self) -> T {
                self
            }
        }

        #[diagnostic::do_not_recommend]
        impl<T, X: Copy> Transformable<T, ($called, $other)> for X {
            fn same(self) -> T {
                unreachable!("the call does not compile")
            }
        }
    )*};
}

transformable! {
    Forward: HasForward, not Inverse;
    Inverse: HasInverse, not Forward;
}
