//! The passes of a transform: its axes in turn, through the output or the scratch.

use fft_codegen::reciprocal_root;
use fft_target::Norm;

use super::algorithms;
use super::cosine::Cosine;
use super::dft::Dft;
use super::draft::Draft;
use crate::describe::ends::{Ends, Item};
use crate::describe::transform::{Kind, Transform};
use crate::error::Result;
use crate::ir::kernel::Buffer;
use crate::schedule::Lines;
use crate::schedule::array::Array;
use crate::schedule::port::{Edges, Map, Port};

pub(super) fn add(draft: &mut Draft, transform: &Transform, callbacks: Ends<Option<Item>>) -> Result<()> {
    let &Transform { kind, inverse, ref shape, shifts, .. } = transform;
    let layouts = transform.layouts()?;
    let output_shape = &layouts.output.shape;
    if output_shape.contains(&0) {
        return Ok(());
    }
    let buffers =
        Ends { input: if transform.in_place { Buffer::Output } else { Buffer::Input }, output: Buffer::Output };
    let arrays =
        Ends::from_fn(|end| Array::of_user(buffers[end], &layouts[end], transform.items()[end], callbacks[end]));
    let whole_input = transform.whole_input_shape();
    // The items that there are so far along each axis.
    let mut lens = Vec::from_iter(layouts.input.shape.iter().zip(&whole_input).map(|(&len, &whole)| len.min(whole)));
    let halved = transform.last_axis();
    let mut order = transform.axes.clone();
    if kind != Kind::C2r {
        order.reverse();
    }

    let work = if order.len() > 1 { work_array(draft, transform, &arrays) } else { arrays.output.clone() };
    let mut from = arrays.input.clone();
    for (position, &axis) in order.iter().enumerate() {
        let len = shape[axis];
        let is_last = position + 1 == order.len();
        let to = if is_last { &arrays.output } else { &work };
        let real = axis == halved && matches!(kind, Kind::R2c | Kind::C2r);
        let shifts_output = shifts.output && !(real && kind == Kind::R2c);
        let mut input =
            from.port().cut(axis, lens[axis]).shifted(axis, len, shifts.input && !(real && kind == Kind::C2r));
        let mut output = to.port().shifted(axis, len, shifts_output);
        if is_last {
            output = with_real_edges(transform, output.mapped(Map::Scale(scale(transform))), axis);
        }

        lens[axis] = len;
        let mut lines = Lines { shape: lens.clone(), axis, real };
        let has_whole_rows_of_bins = halved + 1 == lens.len() && lens[halved] == whole_input[halved];
        if kind == Kind::C2r && to.buffer == Buffer::Scratch && has_whole_rows_of_bins {
            // It writes the rows' padding too, since a part of a sector costs several times as much as all.
            input = input.cut(halved, lens[halved]);
            lines.shape[halved] = draft.machine.padded_bins(shape[halved]);
        }
        let ports = Ends { input, output };
        let spare = to.for_work().filter(|_| from.buffer != to.buffer && !shifts_output);
        let dft = match cosine(transform) {
            Some(cosine) => cosine.as_dft(lines, ports),
            None => Dft { lines, inverse, ports, spare },
        };
        algorithms::add(draft, dft)?;
        lens[axis] = output_shape[axis];
        from = to.clone();
    }
    Ok(())
}

/// A real signal's bin that is DC or Nyquist along every axis is its own conjugate, so its imaginary part is rounding
/// noise. The last pass, along `last_axis`, drops it.
fn with_real_edges(transform: &Transform, output: Port, last_axis: usize) -> Port {
    let Transform { kind, shape, axes, shifts, .. } = transform;
    // Powers of two reach those bins by additions alone, which leave no noise.
    if *kind != Kind::R2c || axes.iter().all(|&axis| shape[axis].is_power_of_two()) {
        return output;
    }
    let edges = |&axis: &usize| {
        let is_shifted = shifts.output && axis != last_axis && axis != transform.last_axis();
        Edges { axis, len: shape[axis], is_shifted }
    };
    output.mapped(Map::RealEdges(axes.iter().map(edges).collect()))
}

/// Where the items stay between two axes.
fn work_array(draft: &mut Draft, transform: &Transform, arrays: &Ends<Array>) -> Array {
    let is_c2r = transform.kind == Kind::C2r;
    let spectrum = if is_c2r { &arrays.input } else { &arrays.output };
    if let Some(own) = spectrum.for_work().filter(|_| !is_c2r || transform.in_place) {
        return own;
    }
    let mut room = if is_c2r { transform.whole_input_shape() } else { transform.output_shape() };
    let halved = transform.last_axis();
    if matches!(transform.kind, Kind::R2c | Kind::C2r) && halved + 1 == room.len() {
        room[halved] = draft.machine.padded_bins(transform.shape[halved]);
    }
    let item = if cosine(transform).is_some() { Item::Real } else { Item::Complex };
    Array { item, ..draft.allocate(Buffer::Scratch, &room, &spectrum.distances()) }
}

fn cosine(transform: &Transform) -> Option<Cosine> {
    let (Kind::Dct(ty) | Kind::Dst(ty)) = transform.kind else { return None };
    let ty = if transform.inverse && (ty == 2 || ty == 3) { 5 - ty } else { ty };
    Some(Cosine { is_sine: matches!(transform.kind, Kind::Dst(_)), ty, is_orthogonal: transform.norm == Norm::Ortho })
}

fn scale(transform: &Transform) -> f64 {
    let period = |len: usize| cosine(transform).map_or(len, |cosine| cosine.period(len)) as f64;
    let all: f64 = transform.axes.iter().map(|&axis| period(transform.shape[axis])).product();
    match (transform.norm, transform.inverse) {
        (Norm::Ortho, _) => reciprocal_root(all),
        (Norm::Backward, true) | (Norm::Forward, false) => 1.0 / all,
        _ => 1.0,
    }
}
