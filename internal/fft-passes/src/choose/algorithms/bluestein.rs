//! Bluestein's algorithm, for a length whose prime factors no block holds.
//!
//! With c(n) = exp(−iπ·n²/N), the DFT is X(k) = c(k) · Σ (x(n)·c(n)) · conj c(k − n), which is a convolution. The setup
//! computes c from n² mod 2N, so that a large n loses no digits, and keeps it.

use crate::choose::dft::{Dft, Request, Way};
use crate::choose::draft::Draft;
use crate::choose::filtering::{self, Circle, Filtering, Taps};
use crate::choose::machine::Machine;
use crate::choose::splits::quick_lengths;
use crate::describe::ends::Ends;
use crate::error::{Limit, Result};
use crate::ir::kernel::Buffer;
use crate::schedule::port::{Base, Combine, Map, Port};

/// Three passes over twice the data, over the time of a copy of complex items.
const TIME: f64 = 5.5;
/// Past this, n² needs over 63 bits.
const MAX_LEN: usize = 1 << 31;

pub(super) fn ways(_: &Machine, request: Request) -> Vec<Way> {
    let time = if request.real { 2.0 * TIME } else { TIME };
    vec![Way { name: "Bluestein".into(), time, is_last_resort: true, in_place: None, add_passes: Box::new(add_passes) }]
}

fn add_passes(draft: &mut Draft, Dft { lines, inverse, mut ports, .. }: Dft) -> Result<()> {
    let axis = lines.axis;
    let len = lines.len();
    if len > MAX_LEN {
        return Err(
            if has_large_prime(len) { Limit::LargePrime { len, most: MAX_LEN } } else { Limit::Passes(len) }.into()
        );
    }
    if lines.real && inverse {
        ports = Ends {
            input: ports.input.combined(axis, len, Combine::Mirror),
            output: ports.output.mapped(Map::RealPart),
        };
    }
    if inverse {
        ports = ports.map(|port| port.mapped(Map::Conjugate));
    }
    let outputs = lines.items(inverse);
    let question = format!("axis {axis} of length {len}: Bluestein's circle");
    let circle = draft.decide(question, quick_lengths(len + outputs - 1), usize::to_string);

    let kept = draft.allocate(Buffer::Filter, &[len], &[]);
    let taps = Base::ChirpTaps { axis, len, outputs, circle, kept: kept.clone() };
    let filtering = Filtering {
        taps: Some(Taps { port: Port::new(taps, ports.output.distances.clone()), shape: vec![1; lines.shape.len()] }),
        shape: lines.shape,
        circles: vec![Circle { axis, len: circle, used: Ends { input: len, output: outputs } }],
        real: false,
        ports: ports.map(|port| port.mapped(Map::Times { axis, table: kept.clone() })),
    };
    filtering::add(draft, filtering)
}

/// Whether a factor is left once those that any block holds are divided out.
fn has_large_prime(mut len: usize) -> bool {
    for factor in 2..=4096 {
        while len.is_multiple_of(factor) {
            len /= factor;
        }
    }
    len > 1
}
