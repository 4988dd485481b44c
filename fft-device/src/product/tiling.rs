//! Deals a product's tiles to a group's warps. Each keeps the sums of a rectangle of tiles in registers.

use fft_target::hardware::{TENSOR_CORE_ROWS, TensorProduct, WARP_THREADS};

use super::factors::{Factors, Sums, add_product};
use crate::Complex;
use crate::array::Array;
use crate::description::{Description, Real, Sample};
use crate::fft::Fft;
use crate::number::Scalar;
use crate::target::tensor::{LEFT_LEN, RIGHT_LEN, left_place, right_place};

/// A tile is the product of this many lines on the left and on the right, this deep.
const LEFT_LINES: usize = 16;
const RIGHT_LINES: usize = TENSOR_CORE_ROWS;
const DEPTH: usize = 8;

/// The most tiles of a warp.
const MOST_TILES: usize = 16;
/// The most along the shorter side of their rectangle.
const SHORTER_SIDE: usize = MOST_TILES.isqrt();

/// Two matrices. Each result is the sum of the products of a line on the left and a member's line on the right.
pub(super) trait Matrices {
    type Of: Description;
    type Real: Real;
    type Left: Sample<Real = Self::Real>;
    type Right: Sample<Real = Self::Real>;

    /// The lines on the left.
    const LINES: usize;
    /// The length of each line.
    const LEN: usize;
    const KIND: TensorProduct;

    /// There is none if the sums would take much more of a thread's registers than a fragment does.
    const TILING: Option<Tiling> = Tiling::best::<Self::Of>(Self::LINES);

    /// # Safety
    /// The place is in the matrix.
    unsafe fn left(&self, line: u32, index: u32) -> Self::Left;

    /// # Safety
    /// The place is in the matrix.
    unsafe fn right(&self, member: u32, index: u32) -> Self::Right;
}

/// The rectangle of each warp.
#[derive(Clone, Copy)]
pub(super) struct Tiling {
    /// Its tiles along the left matrix's lines, and along the members.
    left: usize,
    right: usize,
    /// How many rectangles cover those.
    left_warps: usize,
    right_warps: usize,
}

impl Tiling {
    /// The smallest, and of those the one that loads least.
    const fn best<K: Description>(lines: usize) -> Option<Self> {
        let left_tiles = lines.div_ceil(LEFT_LINES);
        let right_tiles = K::GROUP.div_ceil(RIGHT_LINES);
        let mut best: Option<Self> = None;
        let mut right_warps = 1;
        while right_warps <= right_tiles && right_warps <= whole_warps::<K>() && lines > 0 {
            let right = right_tiles.div_ceil(right_warps);
            let left = left_tiles.div_ceil(whole_warps::<K>() / right_warps);
            let next = Self { left, right, left_warps: left_tiles.div_ceil(left), right_warps };
            let fits = next.tiles() <= MOST_TILES && 4 * next.tiles() <= K::STORAGE_SIZE + 16;
            best = match best {
                Some(best) if best.cost() <= next.cost() => Some(best),
                _ if fits => Some(next),
                _ => best,
            };
            right_warps += 1;
        }
        if K::GROUP >= TENSOR_CORE_ROWS { best } else { None }
    }

    const fn tiles(self) -> usize {
        self.left * self.right
    }

    const fn cost(self) -> usize {
        8 * self.tiles() + 2 * self.left + self.right
    }
}

/// How many warps lie wholly in a group, wherever in its block it is.
const fn whole_warps<K: Description>() -> usize {
    let threads = K::GROUP * K::STRIDE;
    let is_aligned = K::FFTS_PER_BLOCK == K::GROUP || threads.is_multiple_of(WARP_THREADS);
    (if is_aligned { threads } else { threads.saturating_sub(WARP_THREADS - 1) }) / WARP_THREADS
}

/// A thread's results.
pub(super) struct Results<M: Matrices> {
    sums: [Sums<M::Real>; MOST_TILES],
    /// Its number in its warp.
    lane: u32,
    /// Where its warp's rectangle starts.
    first_line: u32,
    first_member: u32,
    /// False in a warp that has no rectangle.
    is_busy: bool,
}

impl<M: Matrices> Results<M> {
    const TILING: Tiling = match M::TILING {
        Some(tiling) => tiling,
        None => Tiling { left: 1, right: 1, left_warps: 0, right_warps: 1 },
    };
    /// Whether the rectangles end where the matrices do.
    const LINES_FIT: bool = M::LINES == Self::TILING.left_warps * Self::TILING.left * LEFT_LINES;
    const MEMBERS_FIT: bool = M::Of::GROUP == Self::TILING.right_warps * Self::TILING.right * RIGHT_LINES;

    /// All of a group's threads call it, and they are neighbours in their block.
    #[inline(always)]
    pub fn of(matrices: &M, fft: Fft<M::Of>) -> Self {
        let Tiling { left, right, left_warps, right_warps } = Self::TILING;
        let thread = fft.thread.thread_idx()[0];
        let group = if M::Of::FFTS_PER_BLOCK > M::Of::GROUP { fft.seat.row / M::Of::GROUP as u32 } else { 0 };
        let first_warp = (group * (M::Of::GROUP * M::Of::STRIDE) as u32).div_ceil(WARP_THREADS as u32);
        let warp = (thread / WARP_THREADS as u32).wrapping_sub(first_warp);
        let busy_warps = left_warps * right_warps;
        let zeros = [<M::Real as Real>::Wide::default(); 4];
        let mut results = Self {
            sums: [Complex { re: zeros, im: zeros }; MOST_TILES],
            lane: thread % WARP_THREADS as u32,
            first_line: (warp / right_warps as u32).wrapping_mul((left * LEFT_LINES) as u32),
            first_member: warp % right_warps as u32 * (right * RIGHT_LINES) as u32,
            is_busy: (busy_warps * WARP_THREADS == M::Of::GROUP * M::Of::STRIDE) | ((warp as usize) < busy_warps),
        };
        if results.is_busy {
            for step in 0..(M::LEN / DEPTH) as u32 {
                results.add_step::<false>(matrices, step * DEPTH as u32);
            }
            if const { !M::LEN.is_multiple_of(DEPTH) } {
                results.add_step::<true>(matrices, (M::LEN / DEPTH * DEPTH) as u32);
            }
        }
        results
    }

    /// The factors of the rectangle's shorter side stay in registers, while those of the other pass by.
    #[inline(always)]
    fn add_step<const IS_SHORT: bool>(&mut self, matrices: &M, start: u32) {
        let Tiling { left, right, .. } = Self::TILING;
        let Self { lane, first_line, first_member, .. } = *self;
        let step = Step::<M, IS_SHORT> { matrices, lane, first_line, first_member, start };
        let mut add = |down: usize, along: usize, lefts, rights| {
            let tile = down * right + along;
            self.sums[tile] = add_product(lefts, rights, self.sums[tile], M::KIND);
        };
        if const { Self::TILING.left < Self::TILING.right } {
            let held = <[_; SHORTER_SIDE]>::build(|down| (down < left).then(|| step.lefts(down)));
            for_tiles(right, |along| {
                let rights = step.rights(along);
                <[(); SHORTER_SIDE]>::build(|down| held[down].map_or((), |lefts| add(down, along, lefts, rights)));
            });
        } else {
            let held = <[_; SHORTER_SIDE]>::build(|along| (along < right).then(|| step.rights(along)));
            for_tiles(left, |down| {
                let lefts = step.lefts(down);
                <[(); SHORTER_SIDE]>::build(|along| held[along].map_or((), |rights| add(down, along, lefts, rights)));
            });
        }
    }

    /// An infinite factor gives one on tensor cores, even where fused multiply-adds would not.
    #[inline(always)]
    pub fn has_nan(&self) -> bool {
        let mut has_nan = false;
        self.for_sums(|_, _, sum| has_nan |= sum.re.partial_cmp(&sum.im).is_none());
        has_nan
    }

    /// Calls `visit` with each result's line on the left, its member and its value.
    #[inline(always)]
    pub fn for_each<P: Sample<Real = M::Real>>(&self, mut visit: impl FnMut(u32, u32, P)) {
        if self.is_busy {
            self.for_sums(|line, member, sum| {
                if (Self::LINES_FIT | ((line as usize) < M::LINES))
                    & (Self::MEMBERS_FIT | ((member as usize) < M::Of::GROUP))
                {
                    visit(line, member, P::from_complex(Complex::new(sum.re.to(), sum.im.to())));
                }
            });
        }
    }

    #[inline(always)]
    fn for_sums(&self, mut visit: impl FnMut(u32, u32, Complex<<M::Real as Real>::Wide>)) {
        let tiling = Self::TILING;
        for_tiles(tiling.tiles(), |tile| {
            <[(); 4]>::build(|sum| {
                let line = (tile / tiling.right * LEFT_LINES + sum / 2 * 8) as u32 + self.lane / 4;
                let member =
                    (tile % tiling.right * RIGHT_LINES) as u32 + member_in_tile(self.lane % 4 * 2 + sum as u32 % 2);
                let Complex { re, im } = self.sums[tile];
                visit(self.first_line.wrapping_add(line), self.first_member + member, Complex::new(re[sum], im[sum]));
            });
        });
    }
}

/// Unrolled, since the sums are in registers.
#[inline(always)]
fn for_tiles(count: usize, mut visit: impl FnMut(usize)) {
    <[(); MOST_TILES]>::build(|tile| {
        if tile < count {
            visit(tile);
        }
    });
}

/// Loads a thread's factors at one depth, of which the last may be short. Past an edge of a matrix it reads the last
/// place, so that a warp never branches.
struct Step<'a, M, const IS_SHORT: bool> {
    matrices: &'a M,
    lane: u32,
    first_line: u32,
    first_member: u32,
    start: u32,
}

impl<M: Matrices, const IS_SHORT: bool> Step<'_, M, IS_SHORT> {
    #[inline(always)]
    fn lefts(&self, tile: usize) -> Factors<M::Left, LEFT_LEN> {
        let numbers = Array::build(|number| {
            let (line, depth) = left_place(self.lane, number as u32);
            let line = clamped(self.first_line + (tile * LEFT_LINES) as u32 + line, M::LINES, Results::<M>::LINES_FIT);
            // SAFETY: both are clamped.
            unsafe { self.matrices.left(line, clamped(self.start + depth, M::LEN, !IS_SHORT)) }
        });
        Factors::new(numbers, M::KIND)
    }

    #[inline(always)]
    fn rights(&self, tile: usize) -> Factors<M::Right, RIGHT_LEN> {
        let numbers = Array::build(|number| {
            let (line, depth) = right_place(self.lane, number as u32);
            let member = self.first_member + (tile * RIGHT_LINES) as u32 + member_in_tile(line);
            let member = clamped(member, M::Of::GROUP, Results::<M>::MEMBERS_FIT);
            let index = clamped(self.start + depth, M::LEN, !IS_SHORT);
            // SAFETY: both are clamped.
            let number = unsafe { self.matrices.right(member, index) };
            if index == self.start + depth { number } else { M::Right::default() }
        });
        Factors::new(numbers, M::KIND)
    }
}

#[inline(always)]
fn clamped(place: u32, len: usize, always_fits: bool) -> u32 {
    if always_fits { place } else { place.min(len as u32 - 1) }
}

/// In this order, four neighbouring lines and every other line both fall in different banks of shared memory.
#[inline(always)]
fn member_in_tile(line: u32) -> u32 {
    line ^ line >> 2
}
