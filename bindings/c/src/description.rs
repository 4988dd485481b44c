//! A transform as C describes it.

use std::ffi::c_char;

use fft_passes::{Ends, Format, Half, Job, Norm, Precision, Transform};

use crate::status::{Result, invalid};

/// The most axes of a transform.
pub const FFTK_MAX_RANK: usize = 8;

/// Complex to complex.
pub const FFTK_C2C: i32 = 0;
/// A real signal to its spectrum, which has n / 2 + 1 bins along the last axis.
pub const FFTK_R2C: i32 = 1;
/// Such a spectrum to its real signal.
pub const FFTK_C2R: i32 = 2;
/// A cosine transform, as in SciPy.
pub const FFTK_DCT: i32 = 3;
/// A sine transform, as in SciPy.
pub const FFTK_DST: i32 = 4;

/// `float`.
pub const FFTK_F32: i32 = 0;
/// `double`.
pub const FFTK_F64: i32 = 1;
/// IEEE 754's half in memory, and `float` in the arithmetic.
pub const FFTK_F16: i32 = 2;
/// `bfloat16` in memory, and `float` in the arithmetic.
pub const FFTK_BF16: i32 = 3;

/// No scaling, as in cuFFT and FFTW.
pub const FFTK_NORM_NONE: i32 = 0;
/// An inverse transform divides by N.
pub const FFTK_NORM_BACKWARD: i32 = 1;
/// Both directions divide by the root of N.
pub const FFTK_NORM_ORTHO: i32 = 2;
/// A forward transform divides by N.
pub const FFTK_NORM_FORWARD: i32 = 3;

/// Where a buffer has its items, as in `cufftPlanMany`. Item (x, y, z) of array b is at
/// `b * distance + ((x * embed[1] + y) * embed[2] + z) * stride`. Each zero stands for what leaves no gaps.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(C)]
pub struct Layout {
    /// The lengths of an array with its padding.
    pub embed: [i64; FFTK_MAX_RANK],
    /// The items between neighbours along the last axis.
    pub stride: i64,
    /// The items between the starts of neighbouring arrays.
    pub distance: i64,
}

/// A transform. Start from all zeros, which are the defaults, and set `rank` and `n`.
#[derive(Clone, Copy, Debug, Default)]
#[repr(C)]
pub struct Description {
    /// `FFTK_C2C`, `FFTK_R2C`, `FFTK_C2R`, `FFTK_DCT` or `FFTK_DST`.
    pub kind: i32,
    /// For `FFTK_DCT` and `FFTK_DST`: from 1 to 4.
    pub cosine_type: i32,
    /// Nonzero for the inverse of `FFTK_C2C`, `FFTK_DCT` or `FFTK_DST`.
    pub inverse: i32,
    /// `FFTK_F32`, `FFTK_F64`, `FFTK_F16` or `FFTK_BF16`.
    pub precision: i32,
    /// One of the `FFTK_NORM_` constants.
    pub norm: i32,
    /// Nonzero if the output takes the input's place. A real signal's rows are then padded to the bytes of their bins.
    pub in_place: i32,
    /// The number of axes.
    pub rank: i32,
    /// The signal's lengths, slowest first.
    pub n: [i64; FFTK_MAX_RANK],
    /// The arrays of every run, or zero if each run may have another number.
    pub batch: i64,
    /// Where the input's items lie.
    pub input: Layout,
    /// Where the output's items lie.
    pub output: Layout,
    /// `"cuda:1"`, `"cpu"` and so on. For null it is the thread's current card, or else the best device.
    pub device: *const c_char,
}

pub(crate) fn not_negative(name: &str, number: i64) -> Result<usize> {
    usize::try_from(number).or_else(|_| invalid(format!("`{name}` is {number}, and cannot be negative")))
}

impl Layout {
    /// The strides of a batch of arrays of `shape`, whose last axis is `padded` by default.
    fn strides(&self, name: &str, shape: &[usize], padded: usize) -> Result<Vec<usize>> {
        let or_default = |field: &str, stated: i64, default: usize| {
            not_negative(&format!("{name}.{field}"), stated).map(|stated| if stated == 0 { default } else { stated })
        };
        let mut strides = vec![or_default("stride", self.stride, 1)?];
        for (axis, &len) in shape.iter().enumerate().rev() {
            let room = or_default("embed", self.embed[axis], if axis + 1 == shape.len() { padded } else { len })?;
            if room < len && axis > 0 {
                return invalid(format!("`{name}.embed[{axis}]` is {room}, and that axis has {len} items"));
            }
            strides.insert(0, strides[0].saturating_mul(room));
        }
        strides[0] = or_default("distance", self.distance, strides[0])?;
        Ok(strides)
    }
}

impl Description {
    pub(crate) fn lengths(&self) -> Result<Vec<usize>> {
        let rank = usize::try_from(self.rank).ok().filter(|rank| (1..=FFTK_MAX_RANK).contains(rank));
        let Some(rank) = rank else {
            return invalid(format!("`rank` is {}, and must be from 1 to {FFTK_MAX_RANK}", self.rank));
        };
        match self.n[..rank].iter().position(|&len| len < 1) {
            Some(axis) => invalid(format!("`n[{axis}]` is {}, and must be 1 or more", self.n[axis])),
            None => Ok(self.n[..rank].iter().map(|&len| len as usize).collect()),
        }
    }

    /// Its kind, direction and norm, along all of `shape`.
    pub(crate) fn transform(&self, shape: &[usize]) -> Result<Transform> {
        let cosine_type = u8::try_from(self.cosine_type).unwrap_or(0);
        let transform = match self.kind {
            FFTK_C2C => Transform::c2c(shape),
            FFTK_R2C => Transform::r2c(shape),
            FFTK_C2R => Transform::c2r(shape),
            FFTK_DCT => Transform::dct(cosine_type, shape),
            FFTK_DST => Transform::dst(cosine_type, shape),
            other => return invalid(format!("`kind` is {other}, which is none of `FFTK_C2C` to `FFTK_DST`")),
        };
        let norm = match self.norm {
            FFTK_NORM_NONE => Norm::None,
            FFTK_NORM_BACKWARD => Norm::Backward,
            FFTK_NORM_ORTHO => Norm::Ortho,
            FFTK_NORM_FORWARD => Norm::Forward,
            other => return invalid(format!("`norm` is {other}, which is none of the `FFTK_NORM_` constants")),
        };
        Ok(if self.inverse != 0 { transform.inverse() } else { transform }.norm(norm))
    }

    pub(crate) fn with_precision(&self, transform: Transform) -> Result<Job> {
        let (precision, half) = match self.precision {
            FFTK_F32 => (Precision::F32, None),
            FFTK_F64 => (Precision::F64, None),
            FFTK_F16 => (Precision::F32, Some(Half::F16)),
            FFTK_BF16 => (Precision::F32, Some(Half::Bf16)),
            other => return invalid(format!("`precision` is {other}, which is none of `FFTK_F32` to `FFTK_BF16`")),
        };
        Ok(Job { formats: Ends::both(Format { half, is_real: false }), ..Job::transform(transform, precision) })
    }

    pub(crate) fn job(&self) -> Result<Job> {
        let batch = not_negative("batch", self.batch)?;
        let shape = [vec![batch.max(1)], self.lengths()?].concat();
        let transform = self.transform(&shape)?.axes(&Vec::from_iter(1..shape.len()));
        let transform = self.laid_out(if batch == 0 { transform.any_batch() } else { transform })?;
        self.with_precision(transform)
    }

    fn laid_out(&self, transform: Transform) -> Result<Transform> {
        let in_place = self.in_place != 0;
        let strides = |name: &str, layout: &Layout, shape: &[usize], is_real_signal: bool| {
            let last = shape[shape.len() - 1];
            let padded = if in_place && is_real_signal { last / 2 * 2 + 2 } else { last };
            let usual = Layout::default().strides(name, &shape[1..], padded)?;
            layout.strides(name, &shape[1..], padded).map(|strides| (strides != usual, strides))
        };
        let (is_input_stated, input) =
            strides("input", &self.input, &transform.whole_input_shape(), self.kind == FFTK_R2C)?;
        let (is_output_stated, output) =
            strides("output", &self.output, &transform.output_shape(), self.kind == FFTK_C2R)?;
        let in_reals = |bins: &[usize]| {
            Vec::from_iter(bins[..bins.len() - 1].iter().map(|stride| stride.saturating_mul(2)).chain([1]))
        };
        let lie_alike = match self.kind {
            FFTK_R2C => input == in_reals(&output),
            FFTK_C2R => output == in_reals(&input),
            _ => input == output,
        };
        if in_place && !lie_alike {
            return invalid(format!(
                "in place, each row of the input and of the output must start at the same byte, and their strides are \
                 {input:?} and {output:?}"
            ));
        }
        // In place, a transform takes only the strides of its spectrum, or of a complex input.
        let states_output = is_output_stated && (!in_place || self.kind == FFTK_R2C);
        let states_input = is_input_stated && (!in_place || self.kind != FFTK_R2C);
        let transform = if states_input { transform.input_strides(&input) } else { transform };
        let transform = if states_output { transform.output_strides(&output) } else { transform };
        Ok(if in_place { transform.in_place() } else { transform })
    }
}
