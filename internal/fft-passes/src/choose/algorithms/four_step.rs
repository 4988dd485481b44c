//! One pass where a block holds a line, and else the four-step algorithm: a pass for each digit of the item's number.
//!
//! The first pass stores its digits in reverse order. The others then work in place, and end in natural order. For a
//! real signal the first pass is real, so the others have half the lines; its inverse takes the same passes backwards.
//! Where the spectrum is real or imaginary, half of the last digit's values give the rest, and only those are computed.

use fft_codegen::is_direct;
use fft_target::Dir;

use crate::choose::dft::{Dft, Request, Spare, Way};
use crate::choose::draft::Draft;
use crate::choose::machine::{BRIEF_TILE_BYTES, Machine, Split, SplitRequest};
use crate::choose::splits;
use crate::describe::ends::Ends;
use crate::ir::kernel::Buffer;
use crate::schedule::port::{Combine, Map, Reordering, Step};
use crate::schedule::{Lines, Operation};

/// A shorter row is done as soon by one block.
const SHARED_ROW_BYTES: usize = 40 << 10;

pub(super) fn ways(machine: &Machine, Request { len, lines, real, inverse, columns, .. }: Request) -> Vec<Way> {
    let way = |split: Split| Way {
        name: splits::name(&split),
        time: split.time,
        is_last_resort: false,
        in_place: (split.sizes.len() > 1 && (inverse || !real)).then(|| middle_order(machine, &split.sizes, real)),
        add_passes: Box::new(move |draft, dft| {
            match split.sizes[..] {
                [_] => draft.sweep(dft.lines, Operation::transform(dft.inverse), dft.ports),
                _ => add_passes(draft, dft, &split.sizes),
            }
            Ok(())
        }),
    };
    let request = SplitRequest { len, real, columns, dir: if inverse { Dir::Inverse } else { Dir::Forward } };
    let mut splits = splits::best(machine, request);
    if let Some(whole) = splits.first().filter(|split| split.sizes.len() == 1)
        && machine.has_few(lines)
        && gains_from_more_blocks(machine, request)
        && let Some(split) = splits::in_two(machine, request)
    {
        let time = whole.time;
        splits.retain(|other| other.sizes != split.sizes);
        splits.insert(0, Split { time, ..split });
    }
    splits.into_iter().map(way).collect()
}

/// Whether one of a few rows is done sooner in two digits: as a tile that a whole cluster shares, or by all of the card in
/// two launches.
fn gains_from_more_blocks(machine: &Machine, SplitRequest { len, real, columns, .. }: SplitRequest) -> bool {
    let bytes = (len * machine.precision.complex_bytes()) >> u32::from(real);
    let suits = (SHARED_ROW_BYTES..=BRIEF_TILE_BYTES).contains(&bytes) || bytes > 2 * BRIEF_TILE_BYTES;
    !columns && suits && is_direct(len, machine.precision)
}

/// Each digit's weight in the number of a sample.
fn sample_weights(sizes: &[usize]) -> Vec<usize> {
    (0..sizes.len()).map(|digit| sizes[digit + 1..].iter().product()).collect()
}

/// Each digit's weight in the number of a bin.
fn bin_weights(sizes: &[usize]) -> Vec<usize> {
    (0..sizes.len()).map(|digit| sizes[..digit].iter().product()).collect()
}

/// Where the array between the passes has each of the input's items, if the first pass is complex.
fn middle_order(machine: &Machine, sizes: &[usize], real: bool) -> Reordering {
    let room = if real { machine.padded_bins(sizes[0]) } else { sizes[0] };
    let weights = if real { bin_weights(sizes) } else { sample_weights(sizes) };
    Reordering { radices: [&[room], &sizes[1..]].concat(), weights }
}

fn add_passes(draft: &mut Draft, Dft { lines, inverse, ports, spare, symmetry }: Dft, sizes: &[usize]) {
    let len = lines.len();
    let Lines { mut shape, axis, real } = lines;
    let first_digit = shape.len();
    let last = sizes.len() - 1;
    let of_sample = sample_weights(sizes);
    let of_bin = bin_weights(sizes);
    let rooms = middle_order(draft.machine, sizes, real).radices;
    // The values of each digit that the other digits' passes work on.
    let mut kept = sizes.to_vec();
    kept[0] = if real { sizes[0] / 2 + 1 } else { sizes[0] };
    kept[last] = if symmetry.is_some() { sizes[last] / 2 + 1 } else { sizes[last] };

    shape[axis] = rooms[..last].iter().product::<usize>() * kept[last];
    let is_in_place = matches!(spare, Some(Spare::Input(_)));
    let middle = match spare {
        Some(Spare::Input(array)) => array,
        Some(Spare::Output(array)) if !real => array,
        _ => draft.allocate(Buffer::Scratch, &shape, &ports.output.distances),
    };
    let middle = middle.digits(axis, &bin_weights(&rooms)).port();
    shape[axis] = 1;

    let backwards = real && inverse;
    let Ends { input, output } = ports;
    let outer = Ends {
        input: match (backwards, is_in_place) {
            (false, false) => input.digits(axis, &of_sample),
            (false, true) => middle.clone(),
            (true, false) => input.combined(axis, len, Combine::Mirror).digits(axis, &of_bin),
            (true, true) => middle.clone().mapped(Map::Mirrored { weights: of_bin.clone(), len }),
        },
        output: match (real, inverse) {
            (false, _) => output.digits(axis, &of_bin),
            (true, false) => output.then(Step::LowerHalf { axis, weights: of_bin, first_len: sizes[0], len }),
            (true, true) => output.digits(axis, &of_sample),
        },
    };
    for position in 0..=last {
        let digit = if backwards { last - position } else { position };
        let mut input = if position == 0 { &outer.input } else { &middle }.clone();
        let mut output = if position == last { &outer.output } else { &middle }.clone();
        let axis = first_digit + digit;
        if digit < last {
            let later_weights = of_sample[digit + 1..].to_vec();
            let twiddle = Map::Twiddle { axis, later_weights, period: sizes[digit..].iter().product(), inverse };
            if backwards { input = input.mapped(twiddle) } else { output = output.mapped(twiddle) }
        } else if let Some(mirror) = symmetry {
            input = input.combined(axis, sizes[last], mirror);
        }
        let mut shape = [&shape[..], &kept].concat();
        shape[axis] = sizes[digit];
        let lines = Lines { shape, axis, real: real && digit == 0 };
        draft.sweep(lines, Operation::transform(inverse), Ends { input, output });
    }
}
