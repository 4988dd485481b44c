//! The description of a transform that is planned at run time.

use std::fmt;

use fft_ptx::End;
use fft_target::Norm;
use fft_target::strides::has_distinct_items;

use super::batch::{self, Printed};
use super::ends::{BufferNeeds, Ends, Item};
use super::part::Part;
use super::shapes::{Layout, check_axes, check_count};
use crate::error::{Result, mistake};

const INPUT_SHAPE: &str = "input shape";

/// A transform of an array, for a `Plan`. Shapes are in C order, and are those of the signal: a real signal's spectrum
/// has N/2 + 1 bins along the last of the axes.
///
/// ```
/// # use fft_passes::{Norm, Transform};
/// // The spectra of 100 real pictures.
/// let spectra = Transform::r2c(&[100, 480, 640]).axes(&[1, 2]).norm(Norm::Ortho);
/// assert_eq!(spectra.output_shape(), [100, 480, 321]);
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
#[must_use]
pub struct Transform {
    pub(crate) kind: Kind,
    pub(crate) inverse: bool,
    pub(crate) shape: Vec<usize>,
    pub(crate) axes: Vec<usize>,
    pub(crate) norm: Norm,
    pub(crate) input_shape: Option<Vec<usize>>,
    pub(crate) strides: Ends<Option<Vec<i128>>>,
    pub(crate) shifts: Ends<bool>,
    pub(crate) in_place: bool,
    pub(crate) has_any_batch: bool,
    pub(crate) is_conjugated: bool,
    /// By default, it is so with `Norm::Ortho`.
    pub(crate) is_orthogonal: Option<bool>,
    pub(crate) part: Option<Box<Part>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    C2c,
    R2c,
    C2r,
    Dct(u8),
    Dst(u8),
}

impl Transform {
    pub(crate) fn new(kind: Kind, shape: &[usize]) -> Self {
        Self {
            kind,
            inverse: kind == Kind::C2r,
            shape: shape.into(),
            axes: (0..shape.len()).collect(),
            norm: Norm::None,
            input_shape: None,
            strides: Ends::default(),
            shifts: Ends::default(),
            in_place: false,
            has_any_batch: false,
            is_conjugated: false,
            is_orthogonal: None,
            part: None,
        }
    }

    /// Complex to complex, forward and along all axes until you say otherwise.
    pub fn c2c(shape: &[usize]) -> Self {
        Self::new(Kind::C2c, shape)
    }

    /// A real signal to its spectrum.
    pub fn r2c(shape: &[usize]) -> Self {
        Self::new(Kind::R2c, shape)
    }

    /// A spectrum to its real signal. It ignores the imaginary parts of DC and Nyquist.
    pub fn c2r(shape: &[usize]) -> Self {
        Self::new(Kind::C2r, shape)
    }

    /// The cosine transform of a type from 1 to 4, as in SciPy.
    pub fn dct(ty: u8, shape: &[usize]) -> Self {
        Self::new(Kind::Dct(ty), shape)
    }

    /// The sine transform of a type from 1 to 4, as in SciPy.
    pub fn dst(ty: u8, shape: &[usize]) -> Self {
        Self::new(Kind::Dst(ty), shape)
    }

    /// The inverse of a complex, cosine or sine transform.
    pub fn inverse(self) -> Self {
        Self { inverse: true, ..self }
    }

    /// Transforms only these axes. The others are a batch.
    pub fn axes(self, axes: &[usize]) -> Self {
        Self { axes: axes.into(), ..self }
    }

    /// Scales the result.
    pub fn norm(self, norm: Norm) -> Self {
        Self { norm, ..self }
    }

    /// The input has another shape along the axes, and is cut or padded with zeros at their ends.
    pub fn input_shape(self, shape: &[usize]) -> Self {
        Self { input_shape: Some(shape.into()), ..self }
    }

    /// The items between neighbours along each axis of the input. The buffer may then be longer than it needs to be.
    pub fn input_strides(mut self, strides: &[usize]) -> Self {
        self.strides.input = Some(strides.iter().map(|&stride| stride as i128).collect());
        self
    }

    /// The items between neighbours along each axis of the output, no two of whose items may share a place.
    pub fn output_strides(mut self, strides: &[usize]) -> Self {
        self.strides.output = Some(strides.iter().map(|&stride| stride as i128).collect());
        self
    }

    /// Strides of the input that may be negative, as NumPy's are. The buffer starts at the lowest item that they reach.
    pub fn signed_input_strides(mut self, strides: &[isize]) -> Self {
        self.strides.input = Some(strides.iter().map(|&stride| stride as i128).collect());
        self
    }

    /// Strides of the output that may be negative. The buffer starts at the lowest item that they reach.
    pub fn signed_output_strides(mut self, strides: &[isize]) -> Self {
        self.strides.output = Some(strides.iter().map(|&stride| stride as i128).collect());
        self
    }

    /// Does `ifftshift` to the input, along each of the axes but a spectrum's halved one. It comes after
    /// `input_shape` has padded or cut the end, so the origin is at half the transform's length.
    pub fn shift_input(mut self) -> Self {
        self.shifts.input = true;
        self
    }

    /// Does `fftshift` to the output, along each of the axes but a spectrum's halved one.
    pub fn shift_output(mut self) -> Self {
        self.shifts.output = true;
        self
    }

    /// One buffer is both input and output, with the input's strides. A real signal's rows are padded to the bytes of
    /// their bins, as in FFTW and cuFFT, and only the bins may have strides.
    pub fn in_place(self) -> Self {
        Self { in_place: true, ..self }
    }

    /// The first axis is a batch that may have another length in each run, which takes it from the buffers. One set of
    /// kernels serves them all.
    pub fn any_batch(self) -> Self {
        Self { has_any_batch: true, ..self }
    }

    /// For a real transform: its spectrum is conjugated, as in SciPy's `hfft` and `ihfft`.
    pub fn conjugated(self) -> Self {
        Self { is_conjugated: true, ..self }
    }

    /// For a cosine or sine transform: whether its end items are weighted so that its rows are orthogonal, as in SciPy. By
    /// default they are with `Norm::Ortho` alone.
    pub fn orthogonalize(self, is_orthogonal: bool) -> Self {
        Self { is_orthogonal: Some(is_orthogonal), ..self }
    }

    /// The shape of the output.
    pub fn output_shape(&self) -> Vec<usize> {
        self.shape_of(self.kind == Kind::R2c)
    }

    /// The shape of an input that is neither cut nor padded.
    pub fn whole_input_shape(&self) -> Vec<usize> {
        self.shape_of(self.kind == Kind::C2r)
    }

    fn shape_of(&self, halved: bool) -> Vec<usize> {
        let half =
            |(axis, &len): (usize, &usize)| if halved && self.axes.last() == Some(&axis) { len / 2 + 1 } else { len };
        self.shape.iter().enumerate().map(half).collect()
    }

    /// The axis along which a real signal's spectrum is halved.
    pub(crate) fn last_axis(&self) -> usize {
        self.axes[self.axes.len() - 1]
    }

    /// The length whose inverse `Norm::Backward` scales by, given that of each axis.
    pub(crate) fn points(&self, period: impl Fn(usize) -> usize) -> f64 {
        let own = || self.axes.iter().map(|&axis| period(self.shape[axis]) as f64).product();
        self.part.as_ref().map_or_else(own, |part| part.points as f64)
    }

    pub(crate) fn items(&self) -> Ends<Item> {
        match self.kind {
            Kind::C2c => Ends::both(Item::Complex),
            Kind::R2c => Ends { input: Item::Real, output: Item::Complex },
            Kind::C2r => Ends { input: Item::Complex, output: Item::Real },
            Kind::Dct(_) | Kind::Dst(_) => Ends::both(Item::Real),
        }
    }

    pub(crate) fn needs(&self) -> Result<BufferNeeds> {
        let layouts = self.layouts()?;
        let mut items = Ends { input: layouts.input.reach()?, output: layouts.output.reach()? };
        if self.in_place {
            let reals = self.items().map(Item::reals);
            let most = (items.input * reals.input).max(items.output * reals.output);
            items = Ends { input: most.div_ceil(reals.input), output: 0 };
        }
        let is_exact =
            Ends::from_fn(
                |end| if self.in_place { self.strides == Ends::default() } else { self.strides[end].is_none() },
            );
        Ok(BufferNeeds { items, is_exact, in_place: self.in_place, filter_items: 0 })
    }

    /// Checks the description, and gives where the input and the output lie.
    pub(crate) fn layouts(&self) -> Result<Ends<Layout>> {
        self.check()?;
        let layout = |shape: Vec<usize>, end: End| {
            check_count(&shape).map(|()| match self.strides[end].clone() {
                Some(strides) => Layout {
                    blocks: self.part.as_ref().and_then(|part| part.blocks[end]),
                    ..Layout::new(shape, strides)
                },
                None => Layout::dense(shape),
            })
        };
        let mut input = layout(self.input_shape.clone().unwrap_or_else(|| self.whole_input_shape()), End::Load)?;
        let mut output = layout(self.output_shape(), End::Store)?;
        let padded_reals = |bins: &Layout| {
            let rows = bins.strides[..self.shape.len() - 1].iter().map(|stride| 2 * stride);
            rows.chain([1]).collect()
        };
        match self.kind {
            _ if !self.in_place => {}
            Kind::R2c => input.strides = padded_reals(&output),
            Kind::C2r => output.strides = padded_reals(&input),
            _ => output = input.clone(),
        }
        // In place, the bins are the larger, and a pass may write them at either end.
        let written = if self.in_place && self.kind == Kind::C2r { &input } else { &output };
        if self.has_any_batch {
            batch::check(&self.axes, &[&input], written)?;
        }
        if !has_distinct_items(&mut Vec::from_iter(written.axes())) {
            return mistake(format!(
                "the strides {:?} overlap or interleave the items of the output, whose shape is {:?}",
                written.strides, written.shape
            ));
        }
        Ok(Ends { input, output })
    }

    /// The lists with a number for each axis, by their names.
    fn stated_lists(&self) -> impl Iterator<Item = (&'static str, Vec<i128>)> {
        let shape = self.input_shape.as_ref().map(|shape| shape.iter().map(|&len| len as i128).collect());
        let Ends { input, output } = self.strides.clone();
        let lists = [(INPUT_SHAPE, shape), ("input strides", input), ("output strides", output)];
        lists.into_iter().filter_map(|(name, list)| Some((name, list?)))
    }

    /// For a real transform: whether the bins lie side by side in rows, and the signal's place is left to follow from them.
    fn has_rows_of_bins(&self) -> bool {
        let Ends { input, output } = &self.strides;
        let (of_signal, of_bins) = if self.kind == Kind::R2c { (input, output) } else { (output, input) };
        let run_forwards = |strides: &Vec<i128>| strides.last() == Some(&1) && strides.iter().all(|&stride| stride > 0);
        of_signal.is_none() && of_bins.iter().all(run_forwards) && self.last_axis() + 1 == self.shape.len()
    }

    fn check(&self) -> Result<()> {
        let Self { kind, shape, axes, .. } = self;
        check_axes(shape, axes)?;
        if let Some((name, list)) = self.stated_lists().find(|(_, list)| list.len() != shape.len()) {
            return mistake(format!("the shape has {} axes, and the {name} {list:?} has {}", shape.len(), list.len()));
        }
        let differs = |axis: &usize| {
            !axes.contains(axis) && self.input_shape.as_ref().is_some_and(|input| input[*axis] != shape[*axis])
        };
        if let Some(axis) = (0..shape.len()).find(differs) {
            return mistake(format!("the input's shape differs along axis {axis}, which is not transformed"));
        }
        let is_real = matches!(kind, Kind::R2c | Kind::C2r);
        let fault = match kind {
            Kind::Dct(0 | 5..) | Kind::Dst(0 | 5..) => "the types of cosine and sine transforms are 1 to 4",
            Kind::Dct(1) if axes.iter().any(|&axis| shape[axis] < 2) => "a DCT of type 1 needs a length of 2 or more",
            Kind::R2c if self.inverse => "r2c is a forward transform, and its inverse is c2r",
            _ if self.is_conjugated && !is_real => "`conjugated` is for r2c and c2r",
            Kind::C2c | Kind::R2c | Kind::C2r if self.is_orthogonal.is_some() => {
                "`orthogonalize` is for cosine and sine transforms"
            }
            _ if !self.in_place => return Ok(()),
            _ if self.input_shape.is_some() || !is_real && self.strides.output.is_some() => {
                "in place, the input and the output have one shape and one set of strides"
            }
            _ if is_real && !self.has_rows_of_bins() => {
                "in place, a real transform takes no strides but its spectrum's, and its last axis is the array's last and \
                 has no gaps"
            }
            _ => return Ok(()),
        };
        mistake(fault)
    }
}

/// The whole description, in a form that stays the same between releases, since caches and databases are keyed by it.
impl fmt::Display for Transform {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.kind {
            Kind::C2c => f.write_str("c2c")?,
            Kind::R2c => f.write_str("r2c")?,
            Kind::C2r => f.write_str("c2r")?,
            Kind::Dct(ty) => write!(f, "dct{ty}")?,
            Kind::Dst(ty) => write!(f, "dst{ty}")?,
        }
        let direction = if self.inverse { "inverse" } else { "forward" };
        write!(f, " {direction} of {} along {:?}", Printed(&self.shape, self.has_any_batch), self.axes)?;
        for (name, list) in self.stated_lists() {
            write!(f, ", {name} {}", Printed(&list, self.has_any_batch && name == INPUT_SHAPE))?;
        }
        // No part is stored, so this form may change.
        self.part.iter().try_for_each(|part| write!(f, ", {part:?}"))?;
        let flags = [
            (self.norm == Norm::Backward, "norm backward"),
            (self.norm == Norm::Ortho, "norm ortho"),
            (self.norm == Norm::Forward, "norm forward"),
            (self.shifts.input, "input shifted"),
            (self.shifts.output, "output shifted"),
            (self.in_place, "in place"),
            (self.is_conjugated, "conjugated"),
            (self.is_orthogonal == Some(true), "orthogonalized"),
            (self.is_orthogonal == Some(false), "not orthogonalized"),
        ];
        flags.iter().filter(|(set, _)| *set).try_for_each(|(_, name)| write!(f, ", {name}"))
    }
}
