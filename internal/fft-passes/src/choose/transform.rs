//! The passes of a transform: its axes in turn, through the output or the scratch.

use fft_codegen::reciprocal_root;
use fft_target::Norm;

use super::algorithms;
use super::cosine::Cosine;
use super::dft::{Dft, Request, Spare, Way};
use super::draft::Draft;
use crate::describe::ends::{Ends, Item};
use crate::describe::job::Job;
use crate::describe::transform::{Kind, Transform};
use crate::error::Result;
use crate::ir::kernel::Buffer;
use crate::schedule::Lines;
use crate::schedule::array::Array;
use crate::schedule::port::{Edges, Map, Move, Port, Step};

pub(super) fn add(draft: &mut Draft, job: &Job, transform: &Transform) -> Result<()> {
    let &Transform { kind, inverse, ref shape, shifts, .. } = transform;
    let layouts = transform.layouts()?;
    let output_shape = &layouts.output.shape;
    if output_shape.contains(&0) {
        return Ok(());
    }
    let buffers =
        Ends { input: if transform.in_place { Buffer::Output } else { Buffer::Input }, output: Buffer::Output };
    let arrays = Ends::from_fn(|end| Array::at_end(job, end, buffers[end], &layouts[end]));
    let whole_input = transform.whole_input_shape();
    // The items that there are so far along each axis.
    let mut lens = Vec::from_iter(layouts.input.shape.iter().zip(&whole_input).map(|(&len, &whole)| len.min(whole)));
    let halved = transform.last_axis();
    let mut order = transform.axes.clone();
    if kind != Kind::C2r {
        order.reverse();
    }

    let is_real = |axis: usize| axis == halved && matches!(kind, Kind::R2c | Kind::C2r);
    let load = |port: Port, axis: usize, given: usize| {
        port.cut(axis, given).shifted(axis, shape[axis], shifts.input && !(is_real(axis) && kind == Kind::C2r))
    };
    let is_shifted = |axis: usize| shifts.output && !(is_real(axis) && kind == Kind::R2c);

    let own_work = if order.len() > 1 { own_work_array(transform, &arrays) } else { Some(arrays.output.clone()) };
    // A work array in the scratch leaves no room for another, so the axes that take several passes must stay within it.
    let is_cramped = own_work.is_none() && cosine(transform).is_none();
    let mut ways = Vec::from_iter(shape.iter().map(|_| None));
    for &axis in order.iter().filter(|_| is_cramped) {
        let lines = Lines { shape: shape.clone(), axis, real: is_real(axis) };
        let distances = Ends::from_fn(|end| arrays[end].distances());
        let request = Request::new(&lines, inverse, Ends::from_fn(|end| &distances[end][..]));
        ways[axis] = Some(algorithms::choose(draft, request));
    }
    let in_place = Vec::from_iter(ways.iter().map(|way: &Option<Way>| way.as_ref()?.in_place.clone()));
    let is_reordered = |axis: usize| axis != order[0] && in_place[axis].is_some();
    // In place, a shift would store one line over another, so it waits for the last pass.
    let shifts_last = |axis: usize| axis == order[order.len() - 1] || in_place[axis].is_some();

    let conjugated_in = |own: Kind, port: Port| {
        if kind == own && transform.is_conjugated { port.mapped(Map::Conjugate) } else { port }
    };
    let mut from = conjugated_in(Kind::C2r, arrays.input.port());
    let mut room = if kind == Kind::C2r { whole_input.clone() } else { output_shape.clone() };
    if is_real(room.len() - 1) {
        room[halved] = draft.machine.padded_bins(shape[halved]);
    }
    for &axis in &order[1..] {
        let Some(how) = in_place[axis].clone() else { continue };
        from = load(from, axis, lens[axis]);
        if is_real(axis) {
            from = from.moved(axis, Move::ExtendEvenly { period: shape[axis] });
        }
        room[axis] = how.radices.iter().product();
        lens[axis] = room[axis];
        from = from.then(Step::Reorder { axis, how });
    }
    let work = own_work.unwrap_or_else(|| {
        let item = if cosine(transform).is_some() { Item::Real } else { Item::Complex };
        draft.allocate_items(Buffer::Scratch, item, &room, &spectrum(transform, &arrays).distances())
    });

    for (position, &axis) in order.iter().enumerate() {
        let is_last = position + 1 == order.len();
        let to = if is_last { &arrays.output } else { &work };
        let shifts_now = |&own: &usize| is_shifted(own) && if shifts_last(own) { is_last } else { own == axis };
        let shifted = Vec::from_iter(order.iter().copied().filter(shifts_now));
        let mut output = shifted.iter().fold(to.port(), |port, &axis| port.shifted(axis, shape[axis], true));
        if is_last {
            let was_shifted = |axis| is_shifted(axis) && !shifts_last(axis);
            output = conjugated_in(Kind::R2c, output).mapped(Map::Scale(scale(transform)));
            output = with_real_edges(transform, output, was_shifted);
        }
        let is_elsewhere = from.array().is_some_and(|array| array.buffer != to.buffer);
        let spare = match is_reordered(axis) {
            true => Some(Spare::Input(work.clone())),
            false => {
                to.for_work().filter(|to| is_elsewhere && shifted.is_empty() && to.blocks.is_none()).map(Spare::Output)
            }
        };
        let mut input = load(std::mem::replace(&mut from, to.port()), axis, lens[axis]);

        lens[axis] = shape[axis];
        let mut lines = Lines { shape: lens.clone(), axis, real: is_real(axis) };
        let has_whole_rows_of_bins = halved + 1 == lens.len() && lens[halved] == whole_input[halved];
        if kind == Kind::C2r && to.buffer == Buffer::Scratch && has_whole_rows_of_bins {
            // It writes the rows' padding too, since a part of a sector costs several times as much as all.
            input = input.cut(halved, lens[halved]);
            lines.shape[halved] = room[halved];
        }
        let ports = Ends { input, output };
        let dft = match cosine(transform) {
            Some(cosine) => cosine.as_dft(lines, ports),
            None => Dft { spare, ..Dft::new(lines, inverse, ports) },
        };
        let way = ways[axis].take().unwrap_or_else(|| algorithms::choose(draft, dft.request()));
        algorithms::follow(draft, way, dft)?;
        lens[axis] = output_shape[axis];
    }
    Ok(())
}

/// A real signal's bin that is DC or Nyquist along every axis is its own conjugate, so its imaginary part is rounding
/// noise. The last pass drops it.
fn with_real_edges(transform: &Transform, output: Port, was_shifted: impl Fn(usize) -> bool) -> Port {
    let Transform { kind, shape, axes, .. } = transform;
    let whole = transform.part.as_ref().and_then(|part| part.real_shape.as_ref());
    let (shape, axes) = whole.map_or((shape, axes.clone()), |whole| (whole, (0..whole.len()).collect()));
    let is_finished = if transform.part.is_some() { whole.is_some() } else { *kind == Kind::R2c };
    // Powers of two reach those bins by additions alone, which leave no noise.
    if !is_finished || axes.iter().all(|&axis| shape[axis].is_power_of_two()) {
        return output;
    }
    let edges = |&axis: &usize| Edges { axis, len: shape[axis], is_shifted: was_shifted(axis) };
    output.mapped(Map::RealEdges(axes.iter().map(edges).collect()))
}

fn spectrum<'a>(transform: &Transform, arrays: &'a Ends<Array>) -> &'a Array {
    if transform.kind == Kind::C2r { &arrays.input } else { &arrays.output }
}

/// The user's array in which the items may stay between two axes, if there is one.
fn own_work_array(transform: &Transform, arrays: &Ends<Array>) -> Option<Array> {
    spectrum(transform, arrays).for_work().filter(|_| transform.kind != Kind::C2r || transform.in_place)
}

fn cosine(transform: &Transform) -> Option<Cosine> {
    let (Kind::Dct(ty) | Kind::Dst(ty)) = transform.kind else { return None };
    let ty = if transform.inverse && (ty == 2 || ty == 3) { 5 - ty } else { ty };
    let is_orthogonal = transform.is_orthogonal.unwrap_or(transform.norm == Norm::Ortho);
    Some(Cosine { is_sine: matches!(transform.kind, Kind::Dst(_)), ty, is_orthogonal })
}

fn scale(transform: &Transform) -> f64 {
    let all = transform.points(|len| cosine(transform).map_or(len, |cosine| cosine.period(len)));
    match (transform.norm, transform.inverse) {
        (Norm::Ortho, _) => reciprocal_root(all),
        (Norm::Backward, true) | (Norm::Forward, false) => 1.0 / all,
        _ => 1.0,
    }
}
