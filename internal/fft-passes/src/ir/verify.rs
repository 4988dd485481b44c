//! Checks what the printer and the interpreter take for granted:
//!
//! 1. The launch is within every card's limits on threads and blocks, and has whole clusters.
//! 2. An operation reads only earlier values, and has the operand and result types of its action.
//! 3. Only an access or a callback has a guard, which is a truth.
//! 4. A `Second` follows the load or the callback that it reads.
//! 5. Nothing stores to the input or the tables.
//! 6. Only a cluster has a cluster's barriers and stores, and only a kernel that takes a batch reads one.
//!
//! Indices and races depend on the data's layout, and the interpreter checks those as it runs.

use fft_target::hardware::{MAX_BLOCK_THREADS, MAX_CLUSTER_BLOCKS, MAX_GRID};

use super::kernel::{Access, Action, Barrier, Buffer, Kernel, MAX_AXES, Memory, Op, Reg, Type};

/// A type without its range.
#[derive(Clone, Copy, PartialEq)]
enum Kind {
    None,
    Truth,
    Real,
    Int,
}

impl Type {
    fn kind(self) -> Kind {
        match self {
            Self::None => Kind::None,
            Self::Truth => Kind::Truth,
            Self::Real => Kind::Real,
            Self::Int(_) => Kind::Int,
        }
    }
}

impl Kernel {
    /// The first rule that it breaks, which is a fault of the generator.
    pub(crate) fn verify(&self) -> Result<(), String> {
        let is_launchable = (1..=MAX_BLOCK_THREADS).contains(&self.threads)
            && (1..=MAX_CLUSTER_BLOCKS).contains(&self.cluster)
            && (1..=MAX_GRID[0]).contains(&self.blocks)
            && self.blocks.is_multiple_of(self.cluster);
        if !is_launchable {
            return Err("no card launches its shape".into());
        }
        let mut ops = self.ops.iter().enumerate();
        ops.try_for_each(|(reg, op)| self.verify_op(reg, op).map_err(|fault| format!("operation {reg} {fault}")))
    }

    fn verify_op(&self, reg: Reg, op: &Op) -> Result<(), &'static str> {
        if op.reads().any(|input| input >= reg) {
            return Err("reads a value that comes later");
        }
        let kind = |reg: Reg| self.ops[reg].ty.kind();
        let (operands, result) = signature(op);
        if !op.inputs.iter().map(|&input| kind(input)).eq(operands) || op.ty.kind() != result {
            return Err("has the wrong types");
        }
        let may_have_guard = matches!(
            op.action,
            Action::Load(_) | Action::Store(_) | Action::Prefetch(_) | Action::Discard(_) | Action::Callback(_)
        );
        if op.guard.is_some_and(|guard| !may_have_guard || kind(guard) != Kind::Truth) {
            return Err("has a wrong guard");
        }
        let gives_two = |reg: Reg| matches!(self.ops[reg].action, Action::Load(_) | Action::Callback(_));
        match op.action {
            Action::Second if op.inputs[0] + 1 != reg || !gives_two(reg - 1) => Err("follows no load or callback"),
            Action::Store(Access {
                memory: Memory::Global(Buffer::Input | Buffer::Tables) | Memory::Reloaded, ..
            }) => Err("stores to memory that is only read"),
            Action::Store(Access { memory: Memory::Cluster, .. })
            | Action::Barrier(Barrier::Arrive | Barrier::Wait | Barrier::Cluster)
                if self.cluster == 1 =>
            {
                Err("needs a cluster")
            }
            Action::Batch | Action::FirstArray if !self.takes_batch => Err("needs a batch"),
            _ => Ok(()),
        }
    }
}

/// The types of the operands, and that of the result.
fn signature(op: &Op) -> (Vec<Kind>, Kind) {
    use Kind::{Int, Real, Truth};
    match &op.action {
        Action::Nothing | Action::Barrier(_) => (vec![], Kind::None),
        Action::Thread | Action::Block | Action::Batch | Action::FirstArray => (vec![], Int),
        Action::Linear(weights, _) => (vec![Int; weights.len()], Int),
        Action::Product => (vec![Int; 2], Int),
        Action::Quotient(_) | Action::Remainder(_) | Action::AtMost(_) => (vec![Int], Int),
        Action::Whole => (vec![Real], Int),
        Action::Below(_) => (vec![Int], Truth),
        Action::Not => (vec![Truth], Truth),
        Action::And => (vec![Truth; 2], Truth),
        Action::Select if op.ty == Type::Real => (vec![Truth, Real, Real], Real),
        Action::Select => (vec![Truth, Int, Int], Int),
        Action::Constant(_) => (vec![], Real),
        Action::Negate | Action::Second => (vec![Real], Real),
        Action::Add | Action::Multiply => (vec![Real; 2], Real),
        Action::Fma => (vec![Real; 3], Real),
        Action::Load(_) => (vec![Int], Real),
        Action::Prefetch(_) | Action::Discard(_) => (vec![Int], Kind::None),
        Action::Callback(_) => {
            ([vec![Real; 2], vec![Int; op.inputs.len().saturating_sub(2).min(MAX_AXES)]].concat(), Real)
        }
        Action::Store(Access { memory, reals, .. }) => {
            let block = vec![Int; usize::from(*memory == Memory::Cluster)];
            ([vec![Int], vec![Real; *reals], block].concat(), Kind::None)
        }
    }
}

#[cfg(test)]
mod tests {
    use fft_target::Precision;

    use super::*;
    use crate::ir::builder::Builder;
    use crate::ir::kernel::Hints;

    /// Halves 100 complex items.
    fn halving() -> Kernel {
        let mut code = Builder::new(Precision::F32, true);
        let thread = code.counter(Action::Thread, 128);
        let is_there = code.below(&thread, 100);
        let item = code.load(Memory::Global(Buffer::Input), &(&thread * 2), 2, is_there);
        let half = code.scaled(item, 0.5);
        code.store(Memory::Global(Buffer::Output), &(&thread * 2).plus(4), &half, is_there);
        Kernel {
            blocks: 1,
            threads: 128,
            cluster: 1,
            shared_bytes: 0,
            max_registers: None,
            precision: Precision::F32,
            takes_batch: false,
            halves: Default::default(),
            hints: Hints::default(),
            ops: code.finish(),
        }
    }

    #[test]
    fn the_dump_has_a_line_for_each_operation() {
        let expected = "\
1 blocks of 128 threads, 1 a cluster, 0 shared bytes, f32
v0: 0..=127 = thread
v1: truth = below(100) v0
v2: 0..=254 = linear([2], 0) v0
v3: real = load Input[+0] × 2 v2 if v1
v4: real = second v3
v5: real = 0.5
v6: real = multiply v3 v5
v7: real = multiply v4 v5
store Output[+4] × 2 v2 v6 v7 if v1
";
        assert_eq!(halving().to_string(), expected);
    }

    #[test]
    fn each_broken_rule_is_found() {
        let fault = |damage: fn(&mut Kernel)| {
            let mut kernel = halving();
            damage(&mut kernel);
            kernel.verify().unwrap_err()
        };
        assert_eq!(halving().verify(), Ok(()));
        assert_eq!(fault(|kernel| kernel.threads = 1025), "no card launches its shape");
        assert_eq!(fault(|kernel| kernel.cluster = 2), "no card launches its shape");
        assert_eq!(fault(|kernel| kernel.ops[6].inputs[0] = 7), "operation 6 reads a value that comes later");
        assert_eq!(fault(|kernel| kernel.ops[6].inputs[0] = 2), "operation 6 has the wrong types");
        assert_eq!(fault(|kernel| kernel.ops[8].inputs.truncate(2)), "operation 8 has the wrong types");
        assert_eq!(fault(|kernel| kernel.ops[6].guard = Some(1)), "operation 6 has a wrong guard");
        assert_eq!(fault(|kernel| kernel.ops[3].guard = Some(0)), "operation 3 has a wrong guard");
        assert_eq!(fault(|kernel| kernel.ops[7] = kernel.ops[4].clone()), "operation 7 follows no load or callback");
        const INPUT: Access = Access { memory: Memory::Global(Buffer::Input), offset: 0, reals: 2 };
        let stored = fault(|kernel| kernel.ops[8].action = Action::Store(INPUT));
        assert_eq!(stored, "operation 8 stores to memory that is only read");
        const WAIT: Op = Op { action: Action::Barrier(Barrier::Wait), ty: Type::None, inputs: Vec::new(), guard: None };
        assert_eq!(fault(|kernel| kernel.ops.push(WAIT)), "operation 9 needs a cluster");
    }
}
