//! Gives a first value to each register that a loop sets only in some rounds, as it does the content of an `Option`.
//!
//! LLVM leaves such a register unset before the loop. The driver's compiler (CUDA 13.0) then takes it for the result of
//! the one instruction that sets it, and lets a like instruction of another round overwrite it.

use std::collections::{BTreeMap, HashSet};

use crate::error::Result;
use crate::flow::{link, reached, reversed, split};
use crate::module::{Function, words};
use crate::statement::{Kind, Statement};

/// The blocks that touch a register.
#[derive(Default)]
struct Accesses {
    /// Those that read the value which it had at their start.
    readers: Vec<usize>,
    /// Those that always set it.
    setters: HashSet<usize>,
    is_set_in_a_loop: bool,
}

pub(crate) fn zero_before_loops(function: &mut Function) -> Result<()> {
    let blocks = split(function);
    let successors = link(function, &blocks)?;
    let predecessors = reversed(&successors);
    let in_loop = blocks_in_loops(&successors, &predecessors);
    if !in_loop.contains(&true) {
        return Ok(());
    }

    let mut all = BTreeMap::<&str, Accesses>::new();
    for (block, positions) in blocks.into_iter().enumerate() {
        for statement in function.body[positions].iter().filter(|statement| statement.kind == Kind::Instruction) {
            let (results, operands) = results_and_operands(statement);
            for register in registers(operands).chain(registers(statement.guard())) {
                let accesses = all.entry(register).or_default();
                accesses.readers.extend((!accesses.setters.contains(&block)).then_some(block));
            }
            for register in registers(results) {
                let accesses = all.entry(register).or_default();
                accesses.setters.extend(statement.guard().is_empty().then_some(block));
                accesses.is_set_in_a_loop |= in_loop[block];
            }
        }
    }

    let declarations = function.body.iter().take_while(|statement| statement.kind == Kind::Directive);
    let zero = |register: &str| {
        let family = format!("{}<", register.trim_end_matches(|letter: char| letter.is_ascii_digit()));
        let declaration = declarations.clone().find(|declaration| declaration.text.contains(&family))?;
        let kind = declaration.text.split_whitespace().nth(1)?.replace(".f", ".b");
        Some(Statement::instruction(format!("mov{kind} {register}, 0")))
    };
    let unset = all.iter().filter(|(_, accesses)| accesses.is_set_in_a_loop && accesses.may_be_unset(&predecessors));
    let zeros = Vec::from_iter(unset.filter_map(|(register, _)| zero(register)));
    let start = declarations.count();
    function.body.splice(start..start, zeros);
    Ok(())
}

impl Accesses {
    /// Whether a way leads from the function's start to a read, and passes nothing that sets the register.
    fn may_be_unset(&self, predecessors: &[Vec<usize>]) -> bool {
        let mut seen = HashSet::new();
        let mut pending = self.readers.clone();
        while let Some(block) = pending.pop() {
            if seen.insert(block) {
                pending.extend(predecessors[block].iter().filter(|earlier| !self.setters.contains(earlier)));
            }
        }
        seen.contains(&0)
    }
}

fn blocks_in_loops(successors: &[Vec<usize>], predecessors: &[Vec<usize>]) -> Vec<bool> {
    let mut in_loop = vec![false; successors.len()];
    // Every loop has a block that a branch goes back to.
    for head in (0..successors.len()).filter(|&head| predecessors[head].iter().any(|&from| from >= head)) {
        let [after, before] = [successors, predecessors].map(|edges| reached(edges, edges[head].iter().copied(), None));
        in_loop.iter_mut().enumerate().for_each(|(block, is_in)| *is_in |= after[block] && before[block]);
    }
    in_loop
}

fn results_and_operands<'a>(instruction: &'a Statement) -> (&'a str, &'a str) {
    if instruction.has_result() { instruction.first_operand_and_rest() } else { ("", instruction.operand_text()) }
}

fn registers(text: &str) -> impl Iterator<Item = &str> {
    words(text).filter(|word| word.starts_with('%'))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::module::Module;

    fn zeros(body: &str) -> Vec<String> {
        let ptx = format!(".entry k() {{ .reg .pred %p<4>; .reg .b32 %r<4>; .reg .f64 %fd<4>; {body} ret; }}");
        let mut entry = Module::parse(&ptx).unwrap().take_entry().unwrap();
        let len = entry.body.len();
        zero_before_loops(&mut entry).unwrap();
        entry.body[3..][..entry.body.len() - len].iter().map(|statement| statement.text.to_string()).collect()
    }

    #[test]
    fn a_register_that_only_some_rounds_set_starts_at_zero() {
        let skipped = "$L: @%p0 bra $M; ld.shared.b32 %r1, [%r0]; $M: @%p1 bra $L; st.global.b32 [%r0], %r1;";
        assert_eq!(zeros(skipped), ["mov.b32 %r1, 0"]);
        let guarded = "$L: add.f64 %fd2, %fd1, %fd1; @%p0 ld.shared.f64 %fd1, [%r0]; @%p1 bra $L;";
        assert_eq!(zeros(guarded), ["mov.b64 %fd1, 0"]);
    }

    #[test]
    fn other_registers_are_left() {
        let bodies = [
            "mov.b32 %r1, 7; $L: @%p0 bra $M; ld.shared.b32 %r1, [%r0]; $M: @%p1 bra $L; st.global.b32 [%r0], %r1;",
            "$L: @%p0 ld.shared.b32 %r1_own, [%r0]; @%p1 bra $L; st.global.b32 [%r0], %r1_own;",
            "$L: ld.shared.b32 %r1, [%r0]; @%p1 bra $L; st.global.b32 [%r0], %r1;",
            "@%p0 bra $L; ld.shared.b32 %r1, [%r0]; $L: st.global.b32 [%r0], %r1; @%p1 bra $L;",
            "@%p0 bra $LATER; $BACK: st.global.b32 [%r0], %r1; ret; $LATER: ld.shared.b32 %r1, [%r0]; bra $BACK;",
        ];
        for body in bodies {
            assert_eq!(zeros(body), [""; 0], "{body}");
        }
    }
}
