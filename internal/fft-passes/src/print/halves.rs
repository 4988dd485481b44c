//! Loads and stores of `f16` and `bf16`. One or two of them pass through a word of 32 bits.

use fft_ptx::optional;

use super::{Printer, guard};
use crate::describe::ends::Half;
use crate::ir::kernel::{Access, Op, Reg, Type};

pub(super) const REGISTERS: &str = ".reg .b16 %half<2>;\n.reg .b32 %rounded<2>, %carry;\n.reg .pred %is_nan;\n";

impl Printer<'_> {
    /// Prints all but the last instruction, and gives that.
    pub(super) fn half_access(
        &mut self,
        reg: Reg,
        op: &Op,
        Access { memory, offset, reals }: Access,
        half: Half,
    ) -> String {
        let loads = op.ty == Type::Real;
        let place = self.address(memory, op.inputs[0], None, offset);
        let opcode = format!("{}{}.u{}", guard(op), self.opcode(memory, loads), 16 * reals);
        let word = self.temporary('r');
        if !loads {
            self.pack(half, &word, [op.inputs[1], op.inputs[reals]]);
            return format!("{opcode} {place}, {word}");
        }
        if op.guard.is_some() {
            self.line(format!("mov.u32 {word}, 0"));
        }
        self.line(format!("{opcode} {word}, {place}"));
        if half == Half::F16 {
            self.line(format!("mov.b32 {{%half0, %half1}}, {word}"));
        }
        let widened = |part: usize| match half {
            Half::F16 => format!("cvt.f32.f16 %f{}, %half{part}", reg + part),
            Half::Bf16 if part == 0 => format!("shl.b32 %f{reg}, {word}, 16"),
            Half::Bf16 => format!("and.b32 %f{}, {word}, 0xFFFF0000", reg + part),
        };
        Vec::from_iter((0..reals).map(widened)).join(";\n")
    }

    /// Rounds two reals to even. On a card that does both in one instruction, the others are dead code.
    fn pack(&mut self, half: Half, word: &str, [low, high]: [Reg; 2]) {
        for (part, real) in [low, high].into_iter().enumerate() {
            self.line(match half {
                Half::F16 => format!("cvt.rn.f16.f32 %half{part}, %f{real}"),
                Half::Bf16 => format!(
                    "mov.b32 %rounded{part}, %f{real};\nbfe.u32 %carry, %rounded{part}, 16, 1;\n\
                     add.u32 %carry, %carry, 0x7FFF;\nadd.u32 %rounded{part}, %rounded{part}, %carry;\n\
                     setp.nan.f32 %is_nan, %f{real}, %f{real};\n\
                     selp.b32 %rounded{part}, 0x7FFF0000, %rounded{part}, %is_nan"
                ),
            });
        }
        let (joined, pair) = match half {
            Half::F16 => (format!("mov.b32 {word}, {{%half0, %half1}}"), "f16x2"),
            Half::Bf16 => (format!("prmt.b32 {word}, %rounded0, %rounded1, 0x7632"), "bf16x2"),
        };
        self.line(joined);
        self.body += &optional(&format!("cvt.rn.{pair}.f32 {word}, %f{high}, %f{low}"));
    }
}
