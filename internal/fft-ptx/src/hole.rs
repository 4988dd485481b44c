//! The named places at which code is changed.

use std::fmt;

use crate::error::{Error, Result};
use crate::statement::{Kind, Statement};

/// Followed by the constant's number.
const CONSTANT_REGISTER: &str = "%launch_constant_";

/// Followed by an instruction that only some cards have. As a comment, it leaves the module's target as it is.
const IF_SUPPORTED: &str = "// if supported: ";

/// A comment that stands where code may be put in. A module runs as it is, with its holes empty.
///
/// The comments' text must stay: fft-device spells those for clusters in its `asm!`, and stored plans contain holes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Hole {
    /// Just before a cluster's `arrive.release` that has to order only the block's use of its own shared memory.
    ClusterArrival,
    /// After the first of the two cluster barriers that enclose writes to other blocks.
    ClusterOpened,
    /// Before the fence that ends those writes. The predicate `%first_warp` says who runs it.
    ClusterFence,
    /// Where a pass calls back with an item.
    Callback(End),
}

/// An end of a plan.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum End {
    /// Where it reads its input.
    Load,
    /// Where it writes its output.
    Store,
}

impl Hole {
    const ALL: [Self; 5] = [
        Self::ClusterArrival,
        Self::ClusterOpened,
        Self::ClusterFence,
        Self::Callback(End::Load),
        Self::Callback(End::Store),
    ];

    fn comment(self) -> &'static str {
        match self {
            Self::ClusterArrival => "// cluster arrival",
            Self::ClusterOpened => "// cluster opened",
            Self::ClusterFence => "// cluster fence",
            Self::Callback(End::Load) => "// Load callback",
            Self::Callback(End::Store) => "// Store callback",
        }
    }

    pub(crate) fn named_by(comment: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|hole| hole.comment() == comment)
    }

    /// Whether a module's text has it.
    pub fn is_in(self, ptx: &str) -> bool {
        ptx.contains(self.comment())
    }

    pub(crate) fn is_at(self, statement: &Statement) -> bool {
        statement.kind == Kind::Note && statement.text == self.comment()
    }
}

/// Its line.
impl fmt::Display for Hole {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "{}", self.comment())
    }
}

/// The line for an instruction that only some cards have.
pub fn optional(instruction: &str) -> String {
    format!("{IF_SUPPORTED}{instruction}\n")
}

/// Whether a module has comments that a [`Specialization`](crate::Specialization) turns into instructions on some cards.
pub fn has_optional_instructions(ptx: &str) -> bool {
    ptx.contains(IF_SUPPORTED)
}

/// The instruction that a comment holds for the cards that have it. Code reaches it only under a launch constant, or it
/// overwrites a result with the same value.
pub(crate) fn optional_instruction(comment: &str) -> Option<Statement<'static>> {
    comment.strip_prefix(IF_SUPPORTED).map(|instruction| Statement::instruction(instruction.to_owned()))
}

/// The number of the launch constant that a statement sets, which it must do as `mov.u32 %launch_constant_N, 0`.
pub(crate) fn launch_constant(statement: &Statement) -> Result<Option<usize>> {
    if statement.kind != Kind::Instruction || !statement.operand_text().starts_with(CONSTANT_REGISTER) {
        return Ok(None);
    }
    let number = match statement.operands()[..] {
        [register, "0"] if statement.opcode() == "mov.u32" => register[CONSTANT_REGISTER.len()..].parse().ok(),
        _ => None,
    };
    number.map(Some).ok_or_else(|| Error::unreadable(&statement.text))
}

pub(crate) fn set_launch_constant(number: usize, value: u32) -> Statement<'static> {
    Statement::instruction(format!("mov.u32 {CONSTANT_REGISTER}{number}, {value}"))
}
