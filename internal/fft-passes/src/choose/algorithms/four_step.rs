//! One pass where a block holds a line, and else the four-step algorithm: a pass for each digit of the item's number.
//!
//! The first pass stores its digits in reverse order. The others then work in place, and end in natural order. For a
//! real signal the first pass is real, so the others have half the lines; its inverse takes the same passes backwards.

use crate::choose::dft::{Dft, Way};
use crate::choose::draft::Draft;
use crate::choose::machine::{Machine, Split, SplitRequest};
use crate::choose::splits;
use crate::describe::ends::Ends;
use crate::ir::kernel::Buffer;
use crate::schedule::port::{Combine, Map, Step};
use crate::schedule::{Lines, Operation};

pub(super) fn ways(machine: &Machine, Dft { lines, ports, .. }: &Dft) -> Vec<Way> {
    let columns = lines.are_columns(&ports.input.distances) || lines.are_columns(&ports.output.distances);
    let way = |split: Split| Way {
        name: splits::name(&split),
        time: split.time,
        is_last_resort: false,
        add_passes: Box::new(move |draft, dft| {
            match split.sizes[..] {
                [_] => draft.sweep(dft.lines, Operation::transform(dft.inverse), dft.ports),
                _ => add_passes(draft, dft, &split.sizes),
            }
            Ok(())
        }),
    };
    let request = SplitRequest { len: lines.len(), real: lines.real, columns, ends_along: false };
    splits::best(machine, request).into_iter().map(way).collect()
}

fn add_passes(draft: &mut Draft, Dft { lines, inverse, ports, spare }: Dft, sizes: &[usize]) {
    let len = lines.len();
    let Lines { mut shape, axis, real } = lines;
    let first_digit = shape.len();
    let product = |sizes: &[usize]| sizes.iter().product::<usize>();
    // Each digit's weight in the number of a sample, in that of a bin, and in the array between the passes.
    let of_sample = Vec::from_iter((0..sizes.len()).map(|digit| product(&sizes[digit + 1..])));
    let of_bin = Vec::from_iter((0..sizes.len()).map(|digit| product(&sizes[..digit])));
    let room = if real { draft.machine.padded_bins(sizes[0]) } else { sizes[0] };
    let of_middle = Vec::from_iter(of_bin.iter().map(|&weight| (weight / sizes[0] * room).max(1)));

    shape[axis] = len / sizes[0] * room;
    let middle =
        spare.filter(|_| !real).unwrap_or_else(|| draft.allocate(Buffer::Scratch, &shape, &ports.output.distances));
    let middle = middle.digits(axis, &of_middle).port();
    shape[axis] = 1;
    shape.extend(sizes);

    let Ends { input, output } = ports;
    let outer = match (real, inverse) {
        (false, _) => Ends { input: input.digits(axis, &of_sample), output: output.digits(axis, &of_bin) },
        (true, false) => Ends {
            input: input.digits(axis, &of_sample),
            output: output.then(Step::LowerHalf { axis, weights: of_bin, first_len: sizes[0], len }),
        },
        (true, true) => Ends {
            input: input.combined(axis, len, Combine::Mirror).digits(axis, &of_bin),
            output: output.digits(axis, &of_sample),
        },
    };
    let last = sizes.len() - 1;
    let backwards = real && inverse;
    for position in 0..=last {
        let digit = if backwards { last - position } else { position };
        let mut input = if position == 0 { &outer.input } else { &middle }.clone();
        let mut output = if position == last { &outer.output } else { &middle }.clone();
        let axis = first_digit + digit;
        if digit < last {
            let later_weights = of_sample[digit + 1..].to_vec();
            let twiddle = Map::Twiddle { axis, later_weights, period: product(&sizes[digit..]), inverse };
            if backwards { input = input.mapped(twiddle) } else { output = output.mapped(twiddle) }
        }
        shape[first_digit] = if real && digit > 0 { sizes[0] / 2 + 1 } else { sizes[0] };
        let lines = Lines { shape: shape.clone(), axis, real: real && digit == 0 };
        draft.sweep(lines, Operation::transform(inverse), Ends { input, output });
    }
}
