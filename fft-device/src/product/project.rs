//! A matrix times one row.
//!
//! For one row, the time goes to reading the matrix. A group's rows share that on tensor cores.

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
use crate::reduce::over_row;
use crate::shape::{Items, item};
use crate::target::tensor::is_common;
use crate::transfer::for_slots;

impl<T: Copy, S: Shape, N: Numbering> Fragment<T, S, N> {
    /// A row of `LEN` items, at most the transform's size. Item j is the sum over n of `matrix[j * S::LEN + n]` times item n.
    /// A tile's items count in C order. With a `group` of 8 or more it is much faster.
    ///
    /// # Panics
    /// If the matrix has not `LEN` rows as long as this one.
    #[inline(always)]
    #[cfg_attr(not(target_arch = "nvptx64"), track_caller)]
    pub fn project<const LEN: usize>(self, matrix: &[impl Weight<T, Product = T>]) -> Fragment<T, Items<S::Of, LEN>> {
        project::<T, _, S, _, false>(self.numbered(), matrix)
    }

    /// [`project`](Self::project) in `f32`, with the rounding of [`mix_tf32`](Self::mix_tf32).
    #[inline(always)]
    #[cfg_attr(not(target_arch = "nvptx64"), track_caller)]
    pub fn project_tf32<const LEN: usize>(
        self,
        matrix: &[impl Weight<T, Product = T, Real = f32>],
    ) -> Fragment<T, Items<S::Of, LEN>> {
        project::<T, _, S, _, true>(self.numbered(), matrix)
    }
}

/// A product is as wide as an item.
#[inline(always)]
#[cfg_attr(not(target_arch = "nvptx64"), track_caller)]
fn project<T: Copy, W: Weight<T>, S: Shape, To: Shape<Of = S::Of>, const ALLOWS_TF32: bool>(
    row: Fragment<T, S>,
    matrix: &[W],
) -> Fragment<W::Product, To> {
    let count = matrix.len();
    assert!(count == To::LEN * S::LEN, "`project` needs a matrix of {} × {} items, and has {count}", To::LEN, S::LEN);
    let mut row = row.convert(W::item);

    if const { Staged::<W::Item, W, S, To, ALLOWS_TF32>::FITS }
        && let Some(staged) = Staged::<_, W, S, To, ALLOWS_TF32>::new(row, matrix)
    {
        let results = Results::of(&staged, row.fft);
        // SAFETY: a place holds the row, and has room for its products.
        unsafe {
            if staged.staging.all_agree(staged.has_the_first_members_matrix() & !results.has_nan()) {
                return staged.staging.deliver(results);
            }
            row = staged.staging.close();
        }
    }

    // Each thread multiplies its own items, so that the loads of the matrix coalesce.
    let lane = row.fft.lane();
    let mut totals = <S::Of as Description>::Slots::build(|_| W::Total::zeroed());
    for (number, weights) in matrix.chunks_exact(S::LEN.max(1)).enumerate() {
        let mut own = W::Total::zeroed();
        for_slots::<S>(lane, |slot| {
            // SAFETY: the slot's item is in the row.
            own = weights[item::<S>(lane, slot)].add_product(unsafe { row.get_unchecked(slot) }, own)
        });
        let total = over_row(row.fft, own, |a, b| a + b);
        for_slots::<To>(lane, |slot| {
            if item::<To>(lane, slot) == number {
                totals.as_mut()[slot] = total;
            }
        });
    }
    Fragment::build(row.fft, |slot| W::rounded(totals.as_ref()[slot]))
}

/// Each member's place has its row. The first's also has the address of its matrix, in two words.
struct Staged<'a, T, W, S: Shape, To, const ALLOWS_TF32: bool> {
    staging: Staging<T, S::Of>,
    matrix: &'a [W],
    products: PhantomData<To>,
}

impl<'a, T: Sample, W: Sample<Real = T::Real>, S: Shape, To: Shape, const ALLOWS_TF32: bool>
    Staged<'a, T, W, S, To, ALLOWS_TF32>
{
    const ADDRESS: usize = (size_of::<T>() * if S::LEN > To::LEN { S::LEN } else { To::LEN }).next_multiple_of(4);
    const BYTES: usize = Self::ADDRESS + 8;
    const FITS: bool =
        Self::TILING.is_some() && Staging::<T, S::Of>::share_bytes(Self::BYTES) <= S::Of::ROW_SHARED_BYTES;

    #[inline(always)]
    #[cfg_attr(not(target_arch = "nvptx64"), track_caller)]
    fn new(row: Fragment<T, S>, matrix: &'a [W]) -> Option<Self> {
        let staging = Staging::open::<Self, S>(row, Self::BYTES)?;
        let address = matrix.as_ptr().addr() as u64;
        if (staging.member() == 0) & (row.fft.lane() == 0) {
            // SAFETY: the place holds both words.
            unsafe {
                staging.write(0, Self::ADDRESS, 0, address as u32);
                staging.write(0, Self::ADDRESS, 1, (address >> 32) as u32);
            }
        }
        staging.wait();
        Some(Self { staging, matrix, products: PhantomData })
    }

    /// A warp reads its own threads' matrices for all members, so those must be one.
    #[inline(always)]
    fn has_the_first_members_matrix(&self) -> bool {
        // SAFETY: the place holds both words.
        let word = |index| u64::from(unsafe { self.staging.read::<u32>(0, Self::ADDRESS, index) });
        let address = self.matrix.as_ptr().addr();
        (word(1) << 32 | word(0) == address as u64) & is_common(address)
    }
}

impl<T: Sample, W: Sample<Real = T::Real>, S: Shape, To: Shape, const ALLOWS_TF32: bool> Matrices
    for Staged<'_, T, W, S, To, ALLOWS_TF32>
{
    type Of = S::Of;
    type Real = T::Real;
    type Left = W;
    type Right = T;

    const LINES: usize = To::LEN;
    const LEN: usize = S::LEN;
    const KIND: TensorProduct = kind_for::<T::Real>(ALLOWS_TF32);

    #[inline(always)]
    unsafe fn left(&self, line: u32, index: u32) -> W {
        // SAFETY: the caller's duty, and the matrix's length has been checked.
        unsafe { *self.matrix.get_unchecked(line as usize * S::LEN + index as usize) }
    }

    #[inline(always)]
    unsafe fn right(&self, member: u32, index: u32) -> T {
        // SAFETY: the caller's duty.
        unsafe { self.staging.read(member, 0, index) }
    }
}
