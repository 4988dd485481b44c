//! A circular convolution along any axes: passes forward, one that goes there and back around the product, and passes
//! back. Nobody sees the spectrum, so its digits stay as the passes leave them, and all but the outer two work in place.

use fft_target::Dir;

use super::draft::Draft;
use super::machine::SplitRequest;
use super::splits;
use crate::describe::ends::Ends;
use crate::describe::shapes::check_count;
use crate::error::{Limit, Result};
use crate::ir::kernel::Buffer;
use crate::schedule::array::Array;
use crate::schedule::port::{Map, Port};
use crate::schedule::{Digit, Filter, Frequencies, Lines, Operation};

pub(super) struct Filtering {
    /// The signal's.
    pub shape: Vec<usize>,
    /// The axes to convolve. The product is in the pass of the last.
    pub circles: Vec<Circle>,
    /// Whether the signal is real. The first circle's transform is then the real one.
    pub real: bool,
    /// With none, the user's callback changes each bin.
    pub taps: Option<Taps>,
    pub ports: Ends<Port>,
}

/// A filter that fills the circles.
pub(super) struct Taps {
    pub port: Port,
    /// On the axes that are not convolved: the signal's length, or 1 where all lines have one filter.
    pub shape: Vec<usize>,
}

/// One axis of a circular convolution.
#[derive(Clone, Copy)]
pub(super) struct Circle {
    pub axis: usize,
    pub len: usize,
    /// The items that the signal has, and those of the result that are wanted. No pass touches a line past them.
    pub used: Ends<usize>,
}

/// A circle, with the sizes of its passes.
#[derive(Clone)]
struct SplitCircle {
    circle: Circle,
    sizes: Vec<usize>,
}

/// What a level of the recursion works on. Each level takes one digit off an axis.
#[derive(Clone)]
struct Level {
    /// On the axes that are still to be done, the signal's.
    shape: Vec<usize>,
    real: bool,
    input: Port,
    /// Where the passes forward leave their lines.
    middle: Array,
    filter: Filter,
}

pub(super) fn add(draft: &mut Draft, Filtering { shape, circles, real, taps, ports }: Filtering) -> Result<()> {
    let like = &ports.output.distances;
    let mut split_circles = Vec::new();
    for (position, &circle) in circles.iter().enumerate() {
        let Circle { axis, len, .. } = circle;
        let lines = Lines { shape: shape.clone(), axis, real: real && position == 0 };
        let request = SplitRequest { len, real: lines.real, columns: lines.are_columns(like), dir: Dir::Both };
        let ways = splits::best(draft.machine, request);
        if ways.is_empty() {
            return Err(Limit::Passes(len).into());
        }
        let split = draft.decide(format_args!("axis {axis} on a circle of {len}: passes"), ways, splits::name);
        split_circles.push(SplitCircle { circle, sizes: split.sizes });
    }

    let mut taps_shape = taps.as_ref().map_or(vec![1; shape.len()], |taps| taps.shape.clone());
    let mut spectrum_shape = taps_shape.clone();
    let mut middle_shape = shape.clone();
    for (position, &SplitCircle { circle: Circle { axis, len, used }, ref sizes }) in split_circles.iter().enumerate() {
        taps_shape[axis] = len;
        spectrum_shape[axis] = match sizes[..] {
            _ if !real || position > 0 => len,
            [_] => draft.machine.padded_bins(len),
            _ => (sizes[0] / 2 + 1) * (len / sizes[0]),
        };
        let is_only_in_registers = position + 1 == circles.len() && sizes.len() == 1;
        middle_shape[axis] = if is_only_in_registers { used.input.max(used.output) } else { spectrum_shape[axis] };
    }
    check_count(&taps_shape).and(check_count(&middle_shape))?;
    let filter = match taps {
        Some(taps) => {
            let mut spectrum = draft.allocate(Buffer::Filter, &spectrum_shape, like);
            let batch_axes = (0..shape.len()).filter(|&axis| circles.iter().all(|circle| circle.axis != axis));
            batch_axes.filter(|&axis| taps_shape[axis] == 1).for_each(|axis| spectrum.strides[axis] = 0);
            let points: usize = circles.iter().map(|circle| circle.len).product();
            let input = taps.port.mapped(Map::Scale(1.0 / points as f64));
            let filter = Filter::Spectrum(spectrum.clone());
            set_up(
                draft,
                Level { shape: taps_shape, real, input, middle: spectrum, filter: filter.clone() },
                &split_circles,
            );
            filter
        }
        None => Filter::Callback(frequencies(shape.len(), &circles, real)),
    };

    let is_one_pass = matches!(&split_circles[..], [only] if only.sizes.len() == 1);
    let middle_shape = if is_one_pass { vec![0; shape.len()] } else { middle_shape };
    let middle = draft.allocate(Buffer::Scratch, &middle_shape, like);
    descend(draft, Level { shape, real, input: ports.input, middle, filter }, &split_circles, Some(ports.output));
    Ok(())
}

/// Adds the passes that leave the taps' spectrum in the level's `middle`.
fn set_up(draft: &mut Draft, level: Level, circles: &[SplitCircle]) {
    let mut whole_circles = circles.to_vec();
    whole_circles.iter_mut().for_each(|split| split.circle.used = Ends::both(split.circle.len));
    draft.is_setting_up = true;
    descend(draft, level, &whole_circles, None);
    draft.is_setting_up = false;
}

/// Before any axis has been split.
fn frequencies(axes: usize, circles: &[Circle], real: bool) -> Frequencies {
    let period = |axis| circles.iter().find(|circle| circle.axis == axis).map(|circle| circle.len);
    Frequencies {
        digits: (0..axes).map(|axis| Digit { axis, weight: 1 }).collect(),
        periods: (0..axes).map(period).collect(),
        halved: real.then_some(circles[0].axis),
    }
}

/// With two more axes, for the first digit of one axis and its rest. The first digit of a sample's number is the slowest,
/// and that of a bin's the fastest.
fn split_filter(filter: Filter, axis: usize, first: usize, rest: usize) -> Filter {
    match filter {
        Filter::Spectrum(spectrum) => Filter::Spectrum(spectrum.digits(axis, &[rest, 1])),
        Filter::Callback(mut frequencies) => {
            let own = frequencies.digits[axis];
            frequencies.digits.extend([own, Digit { weight: own.weight * first, ..own }]);
            Filter::Callback(frequencies)
        }
    }
}

/// Adds the passes of these circles. Without an output, they only go forward, and end in the spectrum.
fn descend(draft: &mut Draft, level: Level, circles: &[SplitCircle], output: Option<Port>) {
    let Level { mut shape, real, input, middle, filter } = level;
    let SplitCircle { circle: Circle { axis, len, used }, ref sizes } = circles[0];
    let digit = shape.len();
    let first = sizes[0];
    let rest = len / first;
    let input = input.cut(axis, used.input).digits(axis, &[rest, 1]);
    let output = output.map(|output| output.cut(axis, used.output).digits(axis, &[rest, 1]));
    let middle = middle.digits(axis, &[rest, 1]);
    let filter = split_filter(filter, axis, first, rest);
    shape[axis] = 1;
    shape.extend([first, rest]);
    let mut lines = Lines { shape: shape.clone(), axis: digit, real };

    let circle = Circle { axis: digit + 1, len: rest, used: Ends::both(rest) };
    let own_rest = (rest > 1).then(|| SplitCircle { circle, sizes: sizes[1..].into() });
    let later = Vec::from_iter(own_rest.into_iter().chain(circles[1..].iter().cloned()));
    if later.is_empty() {
        return match output {
            None => draft.sweep(lines, Operation::Forward, Ends { input, output: middle.port() }),
            Some(output) => draft.sweep(lines, Operation::Filter(filter), Ends { input, output }),
        };
    }
    let [there, back] = [false, true].map(|inverse| match rest {
        1 => middle.port(),
        _ => middle.port().mapped(Map::Twiddle { axis: digit, later_weights: vec![1], period: len, inverse }),
    });
    draft.sweep(lines.clone(), Operation::Forward, Ends { input, output: there });
    shape[digit] = lines.items(false);
    let inner_output = output.as_ref().map(|_| middle.port());
    descend(draft, Level { shape, real: false, input: middle.port(), middle, filter }, &later, inner_output);
    later.iter().for_each(|done| lines.shape[done.circle.axis] = done.circle.used.output);
    if let Some(output) = output {
        draft.sweep(lines, Operation::Inverse, Ends { input: back, output });
    }
}
