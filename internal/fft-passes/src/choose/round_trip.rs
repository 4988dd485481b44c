//! The passes of a round trip. They are those of a circular convolution, with the user's callback for the product.

use fft_codegen::reciprocal_root;
use fft_ptx::End;
use fft_target::{Dir, Norm};

use super::dft::Dft;
use super::draft::Draft;
use super::filtering::{self, Circle, Filtering};
use super::machine::SplitRequest;
use super::{algorithms, splits};
use crate::describe::ends::{Ends, Item};
use crate::describe::job::Job;
use crate::describe::round_trip::RoundTrip;
use crate::describe::transform::Transform;
use crate::error::Result;
use crate::ir::kernel::Buffer;
use crate::schedule::Lines;
use crate::schedule::array::Array;
use crate::schedule::port::{Map, Port, Step};

pub(super) fn add(draft: &mut Draft, job: &Job, round_trip: &RoundTrip) -> Result<()> {
    let Transform { shape, axes, .. } = &round_trip.0;
    if shape.contains(&0) {
        return Ok(());
    }
    let ports = ports(job, round_trip)?;
    let real = round_trip.item() == Item::Real;
    // A real signal's halved axis must come first. A complex one ends on its last, whose lines need no columns.
    let mut order = axes.clone();
    if real {
        order.reverse()
    } else {
        order.sort_unstable()
    }

    let splits = |(position, &axis): (usize, &usize)| {
        let lines = Lines { shape: shape.clone(), axis, real: real && position == 0 };
        let columns = lines.are_columns(&ports.output.distances);
        !splits::best(draft.machine, SplitRequest { len: shape[axis], real: lines.real, columns, dir: Dir::Both })
            .is_empty()
    };
    if !order.iter().enumerate().all(splits) {
        return through_the_scratch(draft, &round_trip.0, &order, real, ports);
    }
    let circles = order.iter().map(|&axis| Circle { axis, len: shape[axis], used: Ends::both(shape[axis]) }).collect();
    filtering::add(draft, Filtering { shape: shape.clone(), circles, real, taps: None, ports })
}

/// Each with its direction's scale.
fn ports(job: &Job, round_trip: &RoundTrip) -> Result<Ends<Port>> {
    let Transform { axes, norm, in_place, .. } = &round_trip.0;
    let layouts = round_trip.layouts()?;
    let points = round_trip.0.points(|len| len);
    let scale = |full: Norm| match *norm {
        Norm::Ortho => reciprocal_root(points),
        own if own == full => 1.0 / points,
        _ => 1.0,
    };
    let port = |end, buffer| Array::at_end(job, end, buffer, &layouts[end]).port();
    let input = port(End::Load, if *in_place { Buffer::Output } else { Buffer::Input });
    let input = axes.iter().fold(input, |input, &axis| input.cut(axis, layouts.input.shape[axis]));
    Ok(Ends {
        input: input.mapped(Map::Scale(scale(Norm::Forward))),
        output: port(End::Store, Buffer::Output).mapped(Map::Scale(scale(Norm::Backward))),
    })
}

/// For a length with a large prime factor, whose bins come only from the last of several passes. The callback is in the
/// store of that pass.
fn through_the_scratch(
    draft: &mut Draft,
    transform: &Transform,
    order: &[usize],
    real: bool,
    ports: Ends<Port>,
) -> Result<()> {
    let bins = transform.output_shape();
    let spectrum = draft.allocate(Buffer::Scratch, &bins, &ports.output.distances).port();
    let lines = |position: usize| {
        let real = real && position == 0;
        Lines { shape: if real { transform.shape.clone() } else { bins.clone() }, axis: order[position], real }
    };
    for position in 0..order.len() {
        let input = if position == 0 { ports.input.clone() } else { spectrum.clone() };
        let output = if position + 1 == order.len() { spectrum.clone().then(Step::Callback) } else { spectrum.clone() };
        algorithms::add(draft, Dft::new(lines(position), false, Ends { input, output }))?;
    }
    (0..order.len()).rev().try_for_each(|position| {
        let output = if position == 0 { ports.output.clone() } else { spectrum.clone() };
        let ports = Ends { input: spectrum.clone(), output };
        algorithms::add(draft, Dft::new(lines(position), true, ports))
    })
}
