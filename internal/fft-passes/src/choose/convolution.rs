//! The passes of a convolution: the circle that each axis is padded to, and where the taps lie on it.

use fft_ptx::End;
use fft_target::Dir;

use super::draft::Draft;
use super::filtering::{self, Circle, Filtering, Taps};
use super::machine::SplitRequest;
use super::splits;
use crate::describe::convolution::{Convolution, Extent};
use crate::describe::ends::{Ends, Item};
use crate::describe::job::Job;
use crate::describe::shapes::Layout;
use crate::error::Result;
use crate::ir::kernel::Buffer;
use crate::schedule::array::Array;
use crate::schedule::port::{Map, Move};

pub(super) fn add(draft: &mut Draft, job: &Job, convolution: &Convolution) -> Result<()> {
    let &Convolution { ref signal, ref window, extent, correlates, .. } = convolution;
    let [signal_layout, filter_layout] = convolution.layouts()?;
    let output_shape = convolution.output_shape();
    if output_shape.contains(&0) {
        return Ok(());
    }
    let axes = convolution.convolved_axes();
    let real = job.own_items().input == Item::Real;
    let mut taps = Array::of_taps(job, &filter_layout).port();
    if correlates {
        taps = taps.mapped(Map::Conjugate);
    }
    let mut circles = Vec::new();
    for (position, &axis) in axes.iter().enumerate() {
        let len = signal[axis];
        let count = filter_layout.shape[axis];
        let outputs = output_shape[axis];
        // The taps are turned so that the first item wanted, that at `start` of the full result, is item 0.
        let start = match extent {
            Extent::Circular if correlates => count - 1,
            Extent::Circular => 0,
            Extent::Full => window.as_ref().map_or(0, |ranges| ranges[position].start),
            Extent::Same => (count - 1) / 2,
            Extent::Valid => len.min(count) - 1,
        };
        let is_circular = extent == Extent::Circular;
        let columns = axis + 1 < signal.len();
        let request = SplitRequest { len, real: real && position + 1 == axes.len(), columns, dir: Dir::Both };
        let circle = if is_circular && !splits::best(draft.machine, request).is_empty() {
            len
        } else {
            let least = if is_circular {
                2 * len - 1
            } else {
                (len + count - 1 - start).max(start + outputs).max(count).max(len)
            };
            draft.decide(format_args!("axis {axis}: circle"), splits::quick_lengths(least), usize::to_string)
        };
        if correlates {
            taps = taps.moved(axis, Move::Reverse { len: count });
        }
        taps =
            taps.cut(axis, count).moved(axis, Move::Rotate { by: start, len: if is_circular { len } else { circle } });
        if is_circular && circle != len {
            taps = taps.moved(axis, Move::Repeat { period: len, circle });
        }
        circles.push(Circle { axis, len: circle, used: Ends { input: len, output: outputs } });
    }
    // A real signal's own last axis must come first, and the next can then run in the same slabs.
    if real {
        circles.reverse();
    }
    let mut input = Array::at_end(job, End::Load, Buffer::Input, &signal_layout);
    let mut shape = signal.clone();
    for axis in (0..shape.len()).filter(|axis| !axes.contains(axis) && signal[*axis] != output_shape[*axis]) {
        shape[axis] = output_shape[axis];
        input.strides[axis] = 0;
    }
    let output = Array::at_end(job, End::Store, Buffer::Output, &Layout::dense(output_shape));
    let ports = Ends { input: input.port(), output: output.port() };
    let taps = Some(Taps { port: taps, shape: filter_layout.shape });
    filtering::add(draft, Filtering { shape, circles, real, taps, ports })
}
