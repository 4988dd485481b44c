//! A plan's two ends: its input and its output.

use std::fmt;
use std::ops::Index;

use fft_ptx::End;
use fft_target::Precision;

/// A value for the input's side, and one for the output's.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Ends<T> {
    /// On the side that is loaded.
    pub input: T,
    /// On the side that is stored.
    pub output: T,
}

impl<T> Ends<T> {
    /// The same value on both sides.
    pub fn both(value: T) -> Self
    where
        T: Clone,
    {
        Self { input: value.clone(), output: value }
    }

    /// What `value` gives for the input's side, and then for the output's.
    pub fn from_fn(mut value: impl FnMut(End) -> T) -> Self {
        Self { input: value(End::Load), output: value(End::Store) }
    }

    /// Changes the input's value, and then the output's.
    pub fn map<U>(self, mut change: impl FnMut(T) -> U) -> Ends<U> {
        Ends { input: change(self.input), output: change(self.output) }
    }
}

impl<T> Index<End> for Ends<T> {
    type Output = T;

    fn index(&self, end: End) -> &T {
        match end {
            End::Load => &self.input,
            End::Store => &self.output,
        }
    }
}

impl<T> IntoIterator for Ends<T> {
    type Item = T;
    type IntoIter = std::array::IntoIter<T, 2>;

    fn into_iter(self) -> Self::IntoIter {
        [self.input, self.output].into_iter()
    }
}

/// The kind of number that an array holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Item {
    /// One real.
    Real,
    /// Two reals, of which the real part is first.
    Complex,
}

impl Item {
    /// The real numbers in one item.
    pub fn reals(self) -> usize {
        if self == Self::Real { 1 } else { 2 }
    }
}

impl fmt::Display for Item {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(if *self == Self::Real { "real" } else { "complex" })
    }
}

/// A float of 16 bits, which a buffer may hold in the place of an `f32`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Half {
    /// IEEE 754's.
    F16,
    /// The upper half of an `f32`.
    Bf16,
}

/// How a user's buffer differs from the items that the work takes or gives.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Format {
    /// The type of its reals, if they are narrower than the arithmetic.
    pub half: Option<Half>,
    /// For a buffer that is read as complex items: whether it has only their real parts.
    pub is_real: bool,
}

impl Format {
    /// The bytes of one real, in a plan of this precision.
    pub fn real_bytes(self, precision: Precision) -> usize {
        if self.half.is_some() { 2 } else { precision.real_bytes() }
    }

    /// The items of a buffer that stands for these.
    pub(crate) fn item(self, own: Item) -> Item {
        if self.is_real { Item::Real } else { own }
    }
}

/// Words that each start with a space.
impl fmt::Display for Format {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(if self.is_real { " real" } else { "" })?;
        f.write_str(self.half.map_or("", |half| if half == Half::F16 { " f16" } else { " bf16" }))
    }
}

/// What a job asks of the user's buffers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct BufferNeeds {
    /// The items of each buffer. In place, the input's count is the one buffer's, and the output's is zero.
    pub items: Ends<usize>,
    /// Whether a buffer must have exactly so many items, and not at least.
    pub is_exact: Ends<bool>,
    /// Whether one buffer is both input and output.
    pub in_place: bool,
    /// The items of a convolution's filter.
    pub filter_items: usize,
}
