//! Where the items of a parameter's rows lie in its buffer. The host checks a view, and makes a [`Geometry`] of it.
//!
//! A buffer holds *lines* of evenly spaced items. A row is a line, or a frame of one.

use crate::memory::Address;
use crate::target::launch_constant;

/// The most rows in a launch that has a view.
pub const MAX_VIEW_ROWS: usize = 1 << 31;
/// The most items in a view's row or in the padding of an edge, so that places in a row have 32 bits.
pub const MAX_ROW_LEN: usize = 1 << 30;

/// What a view needs of the kernel, as bits. They are a launch constant, so what is not needed costs nothing.
pub mod feature {
    /// Without it, whole rows of the parameter's own length lie end to end, and the rest of the geometry is ignored.
    pub const VIEW: u32 = 1;
    /// A line's items are not neighbours.
    pub const STRIDED: u32 = 2;
    /// Lines come in bundles, whose members start at neighbouring items.
    pub const BUNDLED: u32 = 4;
    /// Rows are frames.
    pub const FRAMED: u32 = 8;
    /// Past a line's ends is its mirror image.
    pub const REFLECTED: u32 = 16;
    /// The rows repeat.
    pub const REPEATED: u32 = 32;
    /// Item 0 is in the middle of a row.
    pub const SHIFTED: u32 = 64;
    /// Rows are the tiles of a [`Tiling`](super::Tiling), and of the geometry only their number and period count.
    pub const TILED: u32 = 128;
    /// The unit of the bits above. An overlap-add of whole frames has its hop there.
    pub const HOP: u32 = 256;
}

/// Divides by multiplying, since a GPU has no instruction for division.
#[derive(Clone, Copy, Debug, Default)]
#[repr(C)]
pub struct Divisor {
    reciprocal: u64,
    value: u64,
}

impl Divisor {
    /// For a value below 2³². Zero counts as one.
    pub fn new(value: usize) -> Self {
        let value = value.max(1) as u64;
        Self { reciprocal: u64::MAX / value, value }
    }

    #[inline(always)]
    pub(crate) fn get(self) -> u32 {
        self.value as u32
    }

    /// The quotient and the remainder of a number below 2³² − 1. The product falls short of (n + 1) / value by more
    /// than nothing and at most 2⁻³², so its whole part is the quotient.
    #[inline(always)]
    pub(crate) fn divide(self, n: u32) -> [u32; 2] {
        let quotient = ((u128::from(n + 1) * u128::from(self.reciprocal)) >> 64) as u32;
        [quotient, n - quotient * self.get()]
    }
}

/// Item i of frame f of line l is at (l / bundle) · distance + l % bundle + (f · hop − before + i) · stride.
#[derive(Clone, Copy, Debug, Default)]
#[repr(C)]
pub struct Geometry {
    /// The [`feature`]s.
    pub features: u32,
    /// Items in a row.
    pub len: u32,
    /// The rows that may be loaded.
    pub rows: u32,
    /// The padding at a line's start.
    pub before: u32,
    /// Between a line's items.
    pub stride: usize,
    /// Between bundles.
    pub distance: usize,
    /// Between frames, in items of a line.
    pub hop: usize,
    /// Items in a line.
    pub line_len: usize,
    /// Lines in a bundle.
    pub bundle: Divisor,
    /// Frames in a line.
    pub frames: Divisor,
    /// Rows before they repeat.
    pub period: Divisor,
}

/// How pictures or volumes, which lie end to end, are cut into tiles. A kernel with a tile has one beside each geometry.
#[derive(Clone, Copy, Debug, Default)]
#[repr(C)]
pub struct Tiling {
    /// In C order. A picture's first is 1 long.
    pub axes: [TiledAxis; 3],
    /// The items of a picture.
    pub picture_len: usize,
}

// SAFETY: it holds only numbers.
const NO_TILING: Tiling = unsafe { core::mem::zeroed() };

/// Place p of tile t along an axis is the picture's place t · step − before + p.
#[derive(Clone, Copy, Debug, Default)]
#[repr(C)]
pub struct TiledAxis {
    /// The tiles along it.
    pub tiles: Divisor,
    /// A tile's length.
    pub side: Divisor,
    /// Between neighbouring places, in items.
    pub stride: usize,
    /// The picture's length.
    pub len: u32,
    /// Between the starts of neighbouring tiles.
    pub step: u32,
    /// The padding at the picture's start.
    pub before: u32,
    /// Not zero if past its ends is its mirror image.
    pub reflects: u32,
}

/// A parameter's buffer and its view.
pub struct Rows<'a, T> {
    pub(crate) start: *mut T,
    pub(crate) geometry: &'a Geometry,
    pub(crate) tiling: &'a Tiling,
    pub(crate) features: u32,
    /// The rows that may be loaded.
    pub(crate) count: usize,
}

impl<T> Clone for Rows<'_, T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Rows<'_, T> {}

impl<'a, T> Rows<'a, T> {
    /// `CONSTANT` is the number of the launch constant that has the geometry's features.
    ///
    /// # Safety
    /// The geometry lies in the buffer, and has a row for each of the launch's `rows`.
    #[inline(always)]
    pub unsafe fn new<const CONSTANT: usize>(address: Address<T>, geometry: &'a Geometry, rows: usize) -> Self {
        let features = launch_constant::<CONSTANT>(geometry.features);
        let count = if features == 0 { rows } else { geometry.rows as usize };
        Self { start: address.0, geometry, tiling: &NO_TILING, features, count }
    }

    /// # Safety
    /// If the rows are tiles, the tiling has one for each, and its pictures lie in the buffer.
    #[inline(always)]
    pub unsafe fn with_tiling(self, tiling: &'a Tiling) -> Self {
        Self { tiling, ..self }
    }

    #[inline(always)]
    pub(crate) fn are_tiles(self) -> bool {
        self.features & feature::TILED != 0
    }

    /// Which of a view's rows stands for this one.
    #[inline(always)]
    pub(crate) fn unrepeated(self, row: usize) -> u32 {
        if self.features & feature::REPEATED != 0 { self.geometry.period.divide(row as u32)[1] } else { row as u32 }
    }

    /// `plain_len` is the length of a row where there is no view.
    #[inline(always)]
    pub(crate) fn locate(self, row: usize, plain_len: usize) -> Located<T> {
        let features = self.features;
        let geometry = self.geometry;
        if features == 0 {
            let origin = self.start.wrapping_add(row * plain_len);
            let len = plain_len as i32;
            return Located { origin, stride: 1, len, line: [0, len], features };
        }
        let row = self.unrepeated(row);
        let [line, frame] = if features & feature::FRAMED != 0 { geometry.frames.divide(row) } else { [row, 0] };
        let (start, stride) = self.line(line);
        let len = geometry.len as i32;
        if features & feature::FRAMED == 0 {
            return Located { origin: start, stride, len, line: [0, len], features };
        }
        let first = (frame as usize * geometry.hop) as isize - geometry.before as isize;
        let near = |place: isize| place.clamp(-(MAX_ROW_LEN as isize), MAX_ROW_LEN as isize) as i32;
        let line = [near(-first), near(geometry.line_len as isize - first)];
        Located { origin: start.wrapping_offset(first.wrapping_mul(stride as isize)), stride, len, line, features }
    }

    /// A view's line: its first item and its stride.
    #[inline(always)]
    pub(crate) fn line(self, line: u32) -> (*mut T, usize) {
        let features = self.features;
        let geometry = self.geometry;
        let [bundle, member] = if features & feature::BUNDLED != 0 { geometry.bundle.divide(line) } else { [line, 0] };
        let stride = if features & feature::STRIDED != 0 { geometry.stride } else { 1 };
        (self.start.wrapping_add(bundle as usize * geometry.distance + member as usize), stride)
    }
}

/// One row. Its places count from its own start, which may lie in the padding before its line.
pub(crate) struct Located<T> {
    pub origin: *mut T,
    pub stride: usize,
    pub len: i32,
    /// The places where the line starts and ends.
    line: [i32; 2],
    features: u32,
}

impl<T> Located<T> {
    /// Whether its buffer has no view.
    #[inline(always)]
    pub fn is_plain(&self) -> bool {
        self.features == 0
    }

    /// Whether its first `len` items are each at the place of their number.
    #[inline(always)]
    pub fn is_whole(&self, len: usize) -> bool {
        self.starts_plainly() & (self.end() >= len as i32)
    }

    /// Whether that holds up to [`Self::end`].
    #[inline(always)]
    pub fn starts_plainly(&self) -> bool {
        (self.features & feature::SHIFTED == 0) & (self.line[0] <= 0)
    }

    #[inline(always)]
    pub fn end(&self) -> i32 {
        self.len.min(self.line[1])
    }

    /// The address of an item below [`MAX_ROW_LEN`], and whether the buffer has it. A shift takes the upper half of
    /// `period` items as the negative frequencies.
    #[inline(always)]
    pub fn find(&self, item: usize, period: usize) -> (*mut T, bool) {
        let [first, end] = self.line;
        let mut place = item as i32;
        let mut low = first.max(0);
        let mut high = self.end();
        if self.features & feature::SHIFTED != 0 {
            place += self.len / 2 - if item >= period.div_ceil(2) { period as i32 } else { 0 };
        }
        if self.features & feature::REFLECTED != 0 {
            (low, high) = (0, self.len);
        }
        let held = (place.wrapping_sub(low) as u32) < high.wrapping_sub(low).max(0) as u32;
        if self.features & feature::REFLECTED != 0 {
            let mirrored = |about: i32| about.wrapping_mul(2).wrapping_sub(place);
            place = if place < first {
                mirrored(first)
            } else if place >= end {
                mirrored(end - 1)
            } else {
                place
            };
        }
        (self.origin.wrapping_offset((place as isize).wrapping_mul(self.stride as isize)), held)
    }

    /// The address of an item that is loaded alone, which may lie past the transform's end.
    #[inline(always)]
    pub fn find_any(&self, item: usize, period: usize) -> Option<*mut T> {
        let limit = if self.features & feature::SHIFTED != 0 { period } else { MAX_ROW_LEN };
        let (address, held) = self.find(item.min(limit - 1), period);
        (held & (item < limit)).then_some(address)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_divisor_is_exact_at_the_edges() {
        for value in [1, 2, 3, 7, 641, 65535, 65537, (1 << 31) - 1, 1 << 31, u32::MAX] {
            let last = (u32::MAX - 1) / value * value;
            for n in [0, value - 1, value.min(u32::MAX - 1), last.saturating_sub(1), last, u32::MAX - 1] {
                assert_eq!(Divisor::new(value as usize).divide(n), [n / value, n % value], "{n} / {value}");
            }
        }
    }
}
