//! The description of a convolution that is planned at run time.

use std::fmt;
use std::ops::Range;

use super::batch::{self, Printed};
use super::ends::{BufferNeeds, Ends};
use super::shapes::{Layout, check_axes, check_count};
use crate::error::{Result, mistake};

/// A convolution or a correlation of signals with a filter, for a `Plan`. Arrays are in C order, without gaps by default.
///
/// ```
/// # use fft_passes::{Convolution, Extent};
/// // Eight signals of 1000 samples, each with the same 31 taps.
/// let smoothing = Convolution::new(&[8, 1000], &[31]);
/// assert_eq!(smoothing.output_shape(), [8, 1030]);
/// assert_eq!(smoothing.extent(Extent::Valid).output_shape(), [8, 970]);
///
/// // Four such signals in each of eight channels, and a filter for each channel.
/// assert_eq!(Convolution::new(&[4, 8, 1000], &[8, 31]).axes(&[2]).output_shape(), [4, 8, 1030]);
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
#[must_use]
pub struct Convolution {
    pub(crate) signal: Vec<usize>,
    pub(crate) filter: Vec<usize>,
    pub(crate) extent: Extent,
    pub(crate) correlates: bool,
    pub(crate) window: Option<Vec<Range<usize>>>,
    pub(crate) has_any_batch: bool,
    axes: Option<Vec<usize>>,
    signal_strides: Option<Vec<isize>>,
    filter_strides: Option<Vec<isize>>,
}

/// The part of the result that is kept. The first three are SciPy's modes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Extent {
    /// Wherever the filter touches the signal.
    #[default]
    Full,
    /// The middle of the full result, in the signal's shape.
    Same,
    /// Wherever the whole filter lies within the signal, or the whole signal within a larger filter.
    Valid,
    /// The signal's shape, with the signal taken as periodic. Item 0 has the filter's item 0 on the signal's.
    Circular,
}

impl Convolution {
    /// A convolution of arrays of these shapes. The filter's axes are the signal's last ones. Any axes before them are a batch.
    pub fn new(signal: &[usize], filter: &[usize]) -> Self {
        Self {
            signal: signal.into(),
            filter: filter.into(),
            extent: Extent::Full,
            correlates: false,
            window: None,
            has_any_batch: false,
            axes: None,
            signal_strides: None,
            filter_strides: None,
        }
    }

    /// A convolution with the filter reversed and conjugated, as in SciPy's `correlate`.
    pub fn correlation(signal: &[usize], filter: &[usize]) -> Self {
        Self { correlates: true, ..Self::new(signal, filter) }
    }

    /// Keeps another part than the full result.
    pub fn extent(self, extent: Extent) -> Self {
        Self { extent, window: None, ..self }
    }

    /// Keeps these items of the full result, with a range for each axis that is convolved. It replaces the extent. So
    /// `0..len` is a causal filter's output for a signal of `len`.
    pub fn window(self, ranges: &[Range<usize>]) -> Self {
        Self { window: Some(ranges.into()), extent: Extent::Full, ..self }
    }

    /// Convolves only along these of the signal's axes, in ascending order. Along the others, the signal and the filter
    /// broadcast as in NumPy, so each channel can have its own filter.
    pub fn axes(self, axes: &[usize]) -> Self {
        Self { axes: Some(axes.into()), ..self }
    }

    /// The items between neighbours along each axis of the signal. Its buffer starts at the lowest item that they reach.
    pub fn signal_strides(self, strides: &[isize]) -> Self {
        Self { signal_strides: Some(strides.into()), ..self }
    }

    /// The items between neighbours along each axis of the filter. Its buffer is from the lowest item that they reach to the
    /// highest.
    pub fn filter_strides(self, strides: &[isize]) -> Self {
        Self { filter_strides: Some(strides.into()), ..self }
    }

    /// The signal's first axis is a batch that may have another length in each run, which takes it from the buffers.
    pub fn any_batch(self) -> Self {
        Self { has_any_batch: true, ..self }
    }

    /// The shape of the output.
    pub fn output_shape(&self) -> Vec<usize> {
        let axes = self.convolved_axes();
        let len = |(axis, (&len, taps)): (usize, (&usize, usize))| {
            let Some(position) = axes.iter().position(|&own| own == axis) else {
                return if len == 1 { taps } else { len };
            };
            match (self.window.as_ref().and_then(|ranges| ranges.get(position)), self.extent) {
                (Some(range), _) => range.len(),
                (None, Extent::Full) => len.saturating_add(taps).saturating_sub(1),
                (None, Extent::Valid) => len.abs_diff(taps).saturating_add(1),
                (None, Extent::Same | Extent::Circular) => len,
            }
        };
        self.signal.iter().zip(self.aligned_filter()).enumerate().map(len).collect()
    }

    pub(crate) fn convolved_axes(&self) -> Vec<usize> {
        self.axes.clone().unwrap_or_else(|| (self.batch_axes()..self.signal.len()).collect())
    }

    /// The signal's axes before the filter's first.
    pub(super) fn batch_axes(&self) -> usize {
        self.signal.len().saturating_sub(self.filter.len())
    }

    /// The filter's shape, with as many axes as the signal's.
    pub(crate) fn aligned_filter(&self) -> Vec<usize> {
        [&vec![1; self.batch_axes()], &self.filter[..]].concat()
    }

    /// Checks the description, and gives where the signal and the filter lie. Both have all of the signal's axes.
    pub(crate) fn layouts(&self) -> Result<[Layout; 2]> {
        self.check()?;
        let layout = |name: &str, shape: &[usize], strides: &Option<Vec<isize>>| match strides {
            None => Ok(Layout::dense(shape.into())),
            Some(strides) if strides.len() == shape.len() => {
                Ok(Layout::new(shape.into(), strides.iter().map(|&stride| stride as i128).collect()))
            }
            Some(strides) => mistake(format!("the {name} has {} axes, and the strides {strides:?}", shape.len())),
        };
        let signal = layout("signal", &self.signal, &self.signal_strides)?;
        let strides = layout("filter", &self.filter, &self.filter_strides)?.strides;
        let filter = Layout::new(self.aligned_filter(), [vec![0; self.batch_axes()], strides].concat());
        if self.has_any_batch {
            batch::check(&self.convolved_axes(), &[&signal, &filter], &Layout::dense(self.output_shape()))?;
        }
        Ok([signal, filter])
    }

    pub(crate) fn needs(&self) -> Result<BufferNeeds> {
        let [signal, filter] = self.layouts()?;
        Ok(BufferNeeds {
            items: Ends { input: signal.reach()?, output: self.output_shape().iter().product() },
            is_exact: Ends { input: self.signal_strides.is_none(), output: true },
            in_place: false,
            filter_items: filter.reach()?,
        })
    }

    fn check(&self) -> Result<()> {
        let Self { signal, filter, extent, .. } = self;
        if filter.len() > signal.len() {
            return mistake(format!("the filter has {} axes, and the signal only {}", filter.len(), signal.len()));
        }
        let axes = self.convolved_axes();
        check_axes(signal, &axes)?;
        if !axes.is_sorted() {
            return mistake(format!("a convolution's axes are given in ascending order, and not as {axes:?}"));
        }
        let taps = self.aligned_filter();
        let lens = axes.iter().map(|&axis| (signal[axis], taps[axis]));
        if lens.clone().any(|(_, taps)| taps == 0) {
            return mistake(format!("the filter's shape {filter:?} has no items"));
        }
        let clashes = |&axis: &usize| signal[axis] != taps[axis] && signal[axis] != 1 && taps[axis] != 1;
        if let Some(axis) = (0..signal.len()).filter(|axis| !axes.contains(axis)).find(clashes) {
            return mistake(format!(
                "along axis {axis}, which is not convolved, the signal has {} items and the filter {}; they must have as \
                 many, or one of them 1",
                signal[axis], taps[axis]
            ));
        }
        if *extent == Extent::Circular && lens.clone().any(|(len, taps)| taps > len) {
            return mistake(format!("the filter's shape {filter:?} must here lie within the signal's {signal:?}"));
        }
        // As in SciPy's `fftconvolve`, an axis on which either has one item only broadcasts.
        let convolved = lens.clone().filter(|&(len, taps)| len > 1 && taps > 1);
        let is_crossed =
            convolved.clone().any(|(len, taps)| taps > len) && convolved.clone().any(|(len, taps)| taps < len);
        if *extent == Extent::Valid && is_crossed {
            return mistake(format!(
                "no place is valid: the filter {filter:?} is longer than the signal {signal:?} along one axis, and \
                 shorter along another"
            ));
        }
        let full = Vec::from_iter(lens.map(|(len, taps)| len.saturating_add(taps - 1)));
        let is_within = |(range, &len): (&Range<usize>, &usize)| !range.is_empty() && range.end <= len;
        if let Some(ranges) = &self.window
            && (ranges.len() != full.len() || !ranges.iter().zip(&full).all(is_within))
        {
            return mistake(format!("the window {ranges:?} is no part of the full result, whose lengths are {full:?}"));
        }
        [signal, &self.output_shape(), filter].iter().try_for_each(|shape| check_count(shape))
    }
}

/// The whole description, in a form that stays the same between releases.
impl fmt::Display for Convolution {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let extent = match self.extent {
            Extent::Full => "full",
            Extent::Same => "same",
            Extent::Valid => "valid",
            Extent::Circular => "circular",
        };
        let name = if self.correlates { "correlation" } else { "convolution" };
        let signal = Printed(&self.signal, self.has_any_batch);
        let filter = Printed(&self.filter, self.has_any_batch && self.batch_axes() == 0);
        write!(f, "{extent} {name} of {signal} with {filter}")?;
        self.axes.iter().try_for_each(|axes| write!(f, " along {axes:?}"))?;
        self.window.iter().try_for_each(|ranges| write!(f, ", window {ranges:?}"))?;
        self.signal_strides.iter().try_for_each(|strides| write!(f, ", signal strides {strides:?}"))?;
        self.filter_strides.iter().try_for_each(|strides| write!(f, ", filter strides {strides:?}"))
    }
}
