//! A matrix times a group's rows.

use core::marker::PhantomData;

use bytemuck::Zeroable;
use fft_target::hardware::TensorProduct;

use super::factors::kind_for;
use super::staging::Staging;
use super::tiling::{Matrices, Results};
use super::weight::Weight;
use crate::array::Array;
use crate::description::{Description, Sample, Shape};
use crate::fragment::Fragment;
use crate::numbering::Numbering;

impl<T: Copy, S: Shape, N: Numbering> Fragment<T, S, N> {
    /// Gives row `to` of the group the sum over `from` of `weights[to * GROUP + from]` times row `from`.
    ///
    /// # Panics
    /// If there are not `GROUP`² weights.
    #[inline(always)]
    #[cfg_attr(not(target_arch = "nvptx64"), track_caller)]
    pub fn mix<W: Weight<T>>(self, weights: &[W]) -> Fragment<W::Product, S, N> {
        mix::<T, W, S, false>(self.convert(W::item).numbered(), weights).numbered()
    }

    /// [`mix`](Self::mix) in `f32`, but tensor cores may round each factor to TF32's 11 bits. It is faster, and its
    /// relative error is about 3 · 10⁻⁴.
    #[inline(always)]
    #[cfg_attr(not(target_arch = "nvptx64"), track_caller)]
    pub fn mix_tf32<W: Weight<T, Real = f32>>(self, weights: &[W]) -> Fragment<W::Product, S, N> {
        mix::<T, W, S, true>(self.convert(W::item).numbered(), weights).numbered()
    }
}

#[inline(always)]
#[cfg_attr(not(target_arch = "nvptx64"), track_caller)]
fn mix<T, W: Weight<T>, S: Shape, const ALLOWS_TF32: bool>(
    mut row: Fragment<W::Item, S>,
    weights: &[W],
) -> Fragment<W::Product, S> {
    let members = S::Of::GROUP;
    let count = weights.len();
    assert!(count == members * members, "`mix` needs {members} × {members} weights, and has {count}");
    let own_weights = &weights[row.fft.member() * members..][..members];

    if const { Staged::<W::Item, W, S, ALLOWS_TF32>::FITS }
        && let Some(staged) = Staged::<_, W, S, ALLOWS_TF32>::new(row, own_weights)
    {
        let results = Results::of(&staged, row.fft);
        // SAFETY: a place holds the row, and has room for its products.
        unsafe {
            if staged.staging.all_agree(!results.has_nan()) {
                return staged.staging.deliver(results);
            }
            row = staged.staging.close();
        }
    }

    let mut totals = <S::Of as Description>::Slots::build(|_| W::Total::zeroed());
    row.meet(|piece| {
        for (from, weight) in own_weights.iter().enumerate() {
            piece.for_slots(|slot, group| {
                totals.as_mut()[slot] = weight.add_product(group.get(from), totals.as_ref()[slot]);
            });
        }
    });
    Fragment::build(row.fft, |slot| W::rounded(totals.as_ref()[slot]))
}

/// Each member's place has its row, and then its weights, since the rows may each have passed other ones.
struct Staged<T, W, S: Shape, const ALLOWS_TF32: bool> {
    staging: Staging<T, S::Of>,
    weights: PhantomData<W>,
}

impl<T: Sample, W: Sample<Real = T::Real>, S: Shape, const ALLOWS_TF32: bool> Staged<T, W, S, ALLOWS_TF32> {
    /// Where the weights start. The row before them may be replaced by complex products.
    const WEIGHTS: usize = S::LEN * if size_of::<T>() > size_of::<W>() { size_of::<T>() } else { size_of::<W>() };
    const BYTES: usize = Self::WEIGHTS + S::Of::GROUP * size_of::<W>();
    const FITS: bool =
        Self::TILING.is_some() && Staging::<T, S::Of>::share_bytes(Self::BYTES) <= S::Of::ROW_SHARED_BYTES;

    #[inline(always)]
    #[cfg_attr(not(target_arch = "nvptx64"), track_caller)]
    fn new(row: Fragment<T, S>, own_weights: &[W]) -> Option<Self> {
        let staging = Staging::open::<Self, S>(row, Self::BYTES)?;
        for round in 0..own_weights.len().div_ceil(S::Of::STRIDE) {
            let from = round * S::Of::STRIDE + row.fft.lane() as usize;
            if let Some(&weight) = own_weights.get(from) {
                // SAFETY: the place holds a weight for each member.
                unsafe { staging.write(staging.member(), Self::WEIGHTS, from as u32, weight) };
            }
        }
        staging.wait();
        Some(Self { staging, weights: PhantomData })
    }
}

impl<T: Sample, W: Sample<Real = T::Real>, S: Shape, const ALLOWS_TF32: bool> Matrices
    for Staged<T, W, S, ALLOWS_TF32>
{
    type Of = S::Of;
    type Real = T::Real;
    type Left = T;
    type Right = W;

    const LINES: usize = S::LEN;
    const LEN: usize = S::Of::GROUP;
    const KIND: TensorProduct = kind_for::<T::Real>(ALLOWS_TF32);

    #[inline(always)]
    unsafe fn left(&self, item: u32, from: u32) -> T {
        // SAFETY: the caller's duty.
        unsafe { self.staging.read(from, 0, item) }
    }

    #[inline(always)]
    unsafe fn right(&self, to: u32, from: u32) -> W {
        // SAFETY: the caller's duty.
        unsafe { self.staging.read(to, Self::WEIGHTS, from) }
    }
}
