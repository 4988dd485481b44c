//! The cosine and sine transforms, as SciPy defines them. Each is a DFT with steps around it that act on single items.

use std::f64::consts::{FRAC_1_SQRT_2, SQRT_2};

use super::dft::Dft;
use crate::describe::ends::Ends;
use crate::schedule::Lines;
use crate::schedule::port::{Combine, Map, Move, Port};

#[derive(Clone, Copy)]
pub(super) struct Cosine {
    pub is_sine: bool,
    /// From 1 to 4.
    pub ty: u8,
    /// Whether the end items are weighted so that the transform is orthogonal.
    pub is_orthogonal: bool,
}

impl Cosine {
    /// The period of the signal's symmetric extension, by which a transform and its inverse together multiply.
    pub fn period(self, len: usize) -> usize {
        match (self.ty, self.is_sine) {
            (1, false) => 2 * (len - 1),
            (1, true) => 2 * (len + 1),
            _ => 2 * len,
        }
    }

    pub fn as_dft(self, mut lines: Lines, ports: Ends<Port>) -> Dft {
        let axis = lines.axis;
        let len = lines.len();
        let Ends { input, output } = self.weighted(self.as_cosines(ports, axis, len), axis, len);
        let combined = |port: Port, how| port.combined(axis, len, how);
        let both = |input, output, how| Ends { input: combined(input, how), output: combined(output, how) };
        let interleaved = |port: Port| port.moved(axis, Move::Interleave { len });
        let (size, ports) = match self.ty {
            1 if self.is_sine => (self.period(len), both(input, output, Combine::ExtendOddly)),
            1 => {
                let input = input.moved(axis, Move::ExtendEvenly { period: self.period(len) });
                (self.period(len), Ends { input, output: output.mapped(Map::RealPart) })
            }
            2 => (len, Ends { input: interleaved(input), output: combined(output, Combine::CosineBins) }),
            3 => (len, Ends { input: combined(input, Combine::CosineBins), output: interleaved(output) }),
            _ if len.is_multiple_of(2) => (len / 2, both(input, output, Combine::CosinePairs)),
            _ => (len, both(input, output, Combine::CosineEighths)),
        };
        lines.shape[axis] = size;
        lines.real = self.ty < 4 || size == len;
        let symmetry = (self.ty == 1).then_some(if self.is_sine { Combine::MirrorOddly } else { Combine::Mirror });
        Dft { symmetry, ..Dft::new(lines, self.ty == 3, ports) }
    }

    /// A sine transform of types 2 to 4 is the cosine transform with one side reversed, and the other alternating.
    fn as_cosines(self, Ends { input, output }: Ends<Port>, axis: usize, len: usize) -> Ends<Port> {
        let alternating = |port: Port| port.mapped(Map::Alternate { axis });
        let reversed = |port: Port| port.moved(axis, Move::Reverse { len });
        match (self.is_sine, self.ty) {
            (true, 2) => Ends { input: alternating(input), output: reversed(output) },
            (true, 3 | 4) => Ends { input: reversed(input), output: alternating(output) },
            _ => Ends { input, output },
        }
    }

    fn weighted(self, ports: Ends<Port>, axis: usize, len: usize) -> Ends<Port> {
        let items = match (self.is_orthogonal, self.is_sine, self.ty) {
            (true, false, 1) => Ends::both(vec![0, len - 1]),
            (true, _, 2) => Ends { input: Vec::new(), output: vec![0] },
            (true, _, 3) => Ends { input: vec![0], output: Vec::new() },
            _ => Ends::default(),
        };
        let weigh = |port: Port, items: Vec<usize>, factor| {
            items.into_iter().fold(port, |port, item| port.mapped(Map::Weight { axis, item, factor }))
        };
        Ends {
            input: weigh(ports.input, items.input, SQRT_2),
            output: weigh(ports.output, items.output, FRAC_1_SQRT_2),
        }
    }
}
