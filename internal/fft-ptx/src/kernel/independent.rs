//! Gives a kernel whose rows may go different ways a block in which each barrier and shuffle waits for one row alone.

use fft_target::hardware::WARP_THREADS;

use super::panic;
use super::refusal::{Refusal, mistake};
use crate::divergence::divergent_waits;
use crate::error::Error;
use crate::handoff::{IndependentBlock, Marker};
use crate::module::{Function, Module};
use crate::parse::statements;
use crate::statement::{Kind, Statement};

/// How fft-device asks for the block's rows, before the zero.
const SET_ROWS: &str = "mov.u32 %independent_rows, ";
const NOTE: &str = "// rows independent";

const DIVERGENT_VOTE: &str = "`any`, `all`, `mix` and `across` need all rows of a block, and in this kernel the rows may have gone different ways\n\
    help: move the call out of what only some rows run; a row's own `if`, `while` or `return` needs no vote";
const BLOCK_IS_STATED: &str = "this kernel's rows may go different ways, and then they cannot share a block as its options state\n\
    help: remove `ffts_per_block`, `group` and `block_dim`, or state `ffts_per_block = 1`\n\
    note: a transform, a reduction or a gather depends on an `if`, a loop or a `return` that may differ between rows";

/// Whether a module from [`split`](crate::split) needs the block for rows that go different ways.
pub fn rows_are_independent(ptx: &str) -> bool {
    ptx.contains(NOTE)
}

/// The block that the kernel now needs, or none if its rows stay in step and it is left as it is.
pub fn seat_rows<'a>(
    support: &mut Module<'a>,
    entry: &mut Function<'a>,
    marker: &Marker,
) -> Result<Option<IndependentBlock>, Refusal> {
    let Some(rows) = marker.rows else { return Ok(None) };
    let divergent = divergent_waits(support, entry)?;
    if divergent.for_block && !rows.is_alone {
        return Err(mistake(marker, DIVERGENT_VOTE.into()));
    }
    if !divergent.for_row {
        return Ok(None);
    }
    let block = rows.independent.ok_or_else(|| mistake(marker, BLOCK_IS_STATED.into()))?;
    let set_rows = |statement: &Statement| {
        let note = Statement { kind: Kind::Note, text: NOTE.into() };
        statement
            .text
            .starts_with(SET_ROWS)
            .then(|| vec![note, Statement::instruction(format!("{SET_ROWS}{}", block.rows))])
    };
    if entry.replace(set_rows) == 0 {
        return Err(Error::missing("the number of rows that are independent").into());
    }
    let row = Row { threads: rows.threads, may_panic: support.functions().chain([&*entry]).any(panic::has_trap) };
    support.functions_mut().chain([entry]).for_each(|function| row.narrow_waits(function));
    Ok(Some(block))
}

struct Row {
    threads: usize,
    /// A thread that has panicked leaves the others with different numbers, on which they might take different branches and wait for
    /// ever. So a row ends where it finds that it has lost one.
    may_panic: bool,
}

impl Row {
    fn narrow_waits(&self, function: &mut Function) {
        if self.threads > WARP_THREADS {
            let counting = format!(
                "{{ .reg .b32 %alive; .reg .pred %lost; setp.eq.u32 %lost, 0, 0; barrier.red.popc.u32 %alive, 0, %lost;
                setp.ne.u32 %lost, %alive, {}; @%lost exit; }}",
                self.threads
            );
            function.replace(|statement| (self.may_panic && is_barrier(statement)).then(|| statements(&counting)));
        } else if function.replace(|statement| self.masked(statement)) > 0 {
            function.body.splice(..0, statements(&self.set_mask()));
        }
    }

    /// A warp's rows lie end to end from its first thread, as fft-device seats them.
    fn set_mask(&self) -> String {
        let threads = self.threads;
        let first_row = u32::MAX >> (WARP_THREADS - threads);
        if 2 * threads > WARP_THREADS {
            return format!(".reg .b32 %row_mask; mov.b32 %row_mask, {first_row};");
        }
        format!(
            ".reg .b32 %row_mask; mov.u32 %row_mask, %laneid; div.u32 %row_mask, %row_mask, {threads};
            mul.lo.u32 %row_mask, %row_mask, {threads}; shl.b32 %row_mask, {first_row}, %row_mask;"
        )
    }

    fn masked(&self, statement: &Statement) -> Option<Vec<Statement<'static>>> {
        const END_IF_LOST: &str = "{ .reg .b32 %alive; .reg .pred %lost; setp.eq.u32 %lost, 0, 0;
            vote.sync.ballot.b32 %alive, %lost, %row_mask; and.b32 %alive, %alive, %row_mask;
            setp.ne.u32 %lost, %alive, %row_mask; @%lost exit; }";
        let masked = match statement.name() {
            "shfl" => format!("{}, %row_mask", statement.text.rsplit_once(',')?.0),
            _ if is_barrier(statement) => format!("{}bar.warp.sync %row_mask", statement.guard()),
            _ => return None,
        };
        Some(statements(&format!("{} {masked};", if self.may_panic { END_IF_LOST } else { "" })))
    }
}

/// Whether it is a barrier of a warp or of the block, and no vote.
fn is_barrier(statement: &Statement) -> bool {
    ["bar", "barrier"].contains(&statement.name())
        && statement.opcode().contains(".sync")
        && !statement.waits_for_a_converged_warp()
}
