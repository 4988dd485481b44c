//! The traits that `#[fft_kernel]` implements for a kernel's marker type.

use crate::Complex;
use crate::array::Array;
use crate::lane::Lane;
use crate::scalar::{Real, Sample};
use crate::shape::Shape;

/// An FFT with every option settled. The planner's choices may change between releases, so read them here.
///
/// # Safety
/// Only `#[fft_kernel]` may implement it: memory accesses trust these constants.
pub unsafe trait Description: Copy {
    /// The precision of the arithmetic.
    type Real: Real;

    /// The transform's length; the real length for real types.
    const SIZE: usize;
    /// Elements of a row that a thread holds; real samples for real types.
    const EPT: usize;
    /// Threads that share a row, which is also the distance between a thread's items.
    const STRIDE: usize;
    /// Rows a block handles.
    const FFTS_PER_BLOCK: usize;
    /// Items in a row of an `Input`.
    const INPUT_LEN: usize = Self::InputShape::LEN;
    /// Items in a row of an `Output`.
    const OUTPUT_LEN: usize = Self::OutputShape::LEN;
    /// Bytes of shared memory that a block needs.
    const SHARED_BYTES: usize = Self::SHARED_PITCH * Self::FFTS_PER_BLOCK * size_of::<Complex<Self::Real>>();

    /// The shape of a loaded row.
    type InputShape: Shape;
    /// The shape of an `Output`'s row.
    type OutputShape: Shape;

    /// Enough slots for a fragment of either shape.
    #[doc(hidden)]
    type Slots<T: Copy>: Array<T>;
    /// A thread's values on either side of the transform.
    #[doc(hidden)]
    type Registers: Array<Complex<Self::Real>>;
    #[doc(hidden)]
    const SPECTRUM_LEN: usize;
    /// Whether a register holds two neighbouring real samples.
    #[doc(hidden)]
    const FOLDED: bool;
    /// Complex values of shared memory between rows.
    #[doc(hidden)]
    const SHARED_PITCH: usize;
}

/// A description that has a forward transform of signals of `T`.
///
/// A helper takes `Fft<impl Forward>` for complex `f32`, `Fft<impl Forward<f32>>` for R2C, and so on.
#[diagnostic::on_unimplemented(
    message = "this kernel has no forward FFT",
    label = "the kernel's attribute asks only for the inverse",
    note = "use `dir = both` to go both ways; for a real signal, `ty = r2c, dir = both`"
)]
pub trait Forward<T: Sample = Complex<f32>>: Description<Real = T::Real> {
    /// # Safety
    /// All threads of the block call it together, with lanes made for this description.
    #[doc(hidden)]
    unsafe fn forward_registers(lane: Lane<T::Real>, x: Self::Registers) -> Self::Registers;
}

/// A description that has an inverse transform to signals of `T`.
///
/// A helper takes `Fft<impl Inverse>` for complex `f32`, `Fft<impl Inverse<f32>>` for C2R, and so on.
#[diagnostic::on_unimplemented(
    message = "this kernel has no inverse FFT",
    label = "the kernel's attribute asks only for the forward transform",
    note = "use `dir = both` to go both ways"
)]
pub trait Inverse<T: Sample = Complex<f32>>: Description<Real = T::Real> {
    /// # Safety
    /// All threads of the block call it together, with lanes made for this description.
    #[doc(hidden)]
    unsafe fn inverse_registers(lane: Lane<T::Real>, x: Self::Registers) -> Self::Registers;
}
