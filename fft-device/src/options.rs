//! The values of a [`Description`](crate::Description)'s constants that are not numbers.

/// The `ty` option.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Ty {
    /// Complex to complex.
    C2c,
    /// Real to complex.
    R2c,
    /// Complex to real.
    C2r,
}

/// The `dir` option.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Dir {
    /// With exp(−2πi·jk/N).
    Forward,
    /// With exp(+2πi·jk/N).
    Inverse,
    /// Either.
    Both,
}

/// The `precision` option.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Precision {
    /// Half.
    F16,
    /// Single.
    F32,
    /// Double.
    F64,
}

/// The `layout` option: how a real signal's spectrum is stored.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Layout {
    /// N/2 + 1 bins. It is also the layout of a complex signal's N bins.
    Natural,
    /// N/2 bins, with Nyquist as the imaginary part of DC.
    Packed,
    /// N bins. An inverse transform reads only the first N/2 + 1.
    Full,
}

/// The `real_mode` option.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum RealMode {
    /// A register holds one sample. It is also the mode of a complex signal.
    Normal,
    /// A register holds two neighbouring real samples.
    Folded,
}
