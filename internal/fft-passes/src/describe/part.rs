//! What a transform needs to know if it is one rank's part of a distributed one.

use super::ends::Ends;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Part {
    /// The coordinates of its first item in the whole array. That along the first axis is zero here, and each run gives it.
    pub origin: Vec<usize>,
    pub blocks: Ends<Option<Blocks>>,
    /// The points of the whole signal, which its norm divides by.
    pub points: usize,
    /// If it writes the finished spectrum of a real signal, that signal's shape.
    pub real_shape: Option<Vec<usize>>,
}

/// An axis that is cut into blocks, one for each peer of an exchange. Its own stride holds within a block.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Blocks {
    pub axis: usize,
    pub len: usize,
    /// The items between neighbouring blocks. It is past all that the other strides reach.
    pub stride: usize,
}
