//! Appends operations to a kernel, with value numbering: a pure operation that is asked for twice is made once.

use std::collections::HashMap;

use fft_codegen::round;
use fft_ptx::End;
use fft_target::Precision;

use super::integers::{Guard, Int};
use super::kernel::{Access, Action, Barrier, Buffer, Memory, Op, Reg, Type};

/// A complex number. A real one has zero as its second part.
pub(crate) type Value = [Reg; 2];

pub(crate) struct Builder {
    pub precision: Precision,
    /// Whether the user's buffers of reals start at an even one.
    is_aligned: bool,
    pub(super) ops: Vec<Op>,
    known: HashMap<Op, Reg>,
    last_access: Option<Reg>,
    table_memory: Memory,
    /// Whether a load only asks the card's cache for the data, and gives zero.
    pub is_prefetching: bool,
}

impl Builder {
    pub fn new(precision: Precision, is_aligned: bool) -> Self {
        Self {
            precision,
            is_aligned,
            ops: Vec::new(),
            known: HashMap::new(),
            last_access: None,
            table_memory: Memory::Global(Buffer::Tables),
            is_prefetching: false,
        }
    }

    pub(super) fn pure(&mut self, action: Action, ty: Type, inputs: &[Reg]) -> Reg {
        let op = Op { action, ty, inputs: inputs.into(), guard: None };
        *self.known.entry(op).or_insert_with_key(|op| {
            self.ops.push(op.clone());
            self.ops.len() - 1
        })
    }

    fn append(&mut self, action: Action, ty: Type, inputs: &[Reg], guard: Option<Reg>) -> Reg {
        self.ops.push(Op { action, ty, inputs: inputs.into(), guard });
        self.ops.len() - 1
    }

    /// The operations, of which those that nothing needs are left empty.
    pub fn finish(mut self) -> Vec<Op> {
        let mut is_needed = vec![false; self.ops.len()];
        for (reg, op) in self.ops.iter_mut().enumerate().rev() {
            if is_needed[reg] || op.ty == Type::None {
                op.reads().for_each(|input| is_needed[input] = true);
            } else {
                *op = NOTHING;
            }
        }
        self.ops
    }

    /// Later look-ups load their constants again, and the driver's compiler keeps none in registers until then.
    pub fn reload_tables(&mut self) {
        self.table_memory = Memory::Reloaded;
    }

    pub fn constant(&mut self, value: f64) -> Reg {
        self.pure(Action::Constant(round(self.precision, value).to_bits()), Type::Real, &[])
    }

    pub fn zero(&mut self) -> Value {
        [self.constant(0.0); 2]
    }

    pub fn real(&mut self, x: Reg) -> Value {
        [x, self.constant(0.0)]
    }

    pub fn arithmetic(&mut self, action: Action, inputs: &[Reg]) -> Reg {
        self.pure(action, Type::Real, inputs)
    }

    pub fn negated(&mut self, x: Reg) -> Reg {
        self.arithmetic(Action::Negate, &[x])
    }

    pub fn conjugate(&mut self, [re, im]: Value) -> Value {
        [re, self.negated(im)]
    }

    pub fn scaled(&mut self, z: Value, factor: f64) -> Value {
        let by = self.constant(factor);
        z.map(|part| if factor == 1.0 { part } else { self.arithmetic(Action::Multiply, &[part, by]) })
    }

    pub fn product(&mut self, z: Value, w: Value) -> Value {
        let turned = [self.negated(z[1]), z[0]];
        [0, 1].map(|part| {
            let partial = self.arithmetic(Action::Multiply, &[turned[part], w[1]]);
            self.arithmetic(Action::Fma, &[z[part], w[0], partial])
        })
    }

    pub fn choose(&mut self, condition: Guard, yes: Value, no: Value) -> Value {
        [0, 1].map(|part| match condition {
            Guard::If(truth) if yes[part] != no[part] => self.arithmetic(Action::Select, &[truth, yes[part], no[part]]),
            Guard::Never => no[part],
            _ => yes[part],
        })
    }

    pub fn barrier(&mut self, barrier: Barrier) {
        self.append(Action::Barrier(barrier), Type::None, &[], None);
    }

    /// The complex constant that starts at this real of the tables.
    pub fn look_up(&mut self, index: &Int) -> Value {
        let (base, access) = self.access(self.table_memory, index, 2);
        let first = self.pure(Action::Load(access), Type::Real, &[base]);
        [first, self.pure(Action::Second, Type::Real, &[first])]
    }

    pub fn load(&mut self, memory: Memory, index: &Int, reals: usize, guard: Guard) -> Value {
        let Some(guard) = guard.register() else { return self.zero() };
        let (base, access) = self.access(memory, index, reals);
        if self.is_prefetching {
            if memory.buffer().is_some_and(Buffer::is_data) {
                self.append(Action::Prefetch(access), Type::None, &[base], guard);
            }
            return self.zero();
        }
        if let Some(first) = self.first_of_pair(Action::Load, access, index, base, guard) {
            self.ops[first].action = Action::Load(Access { offset: access.offset - 1, reals: 2, ..access });
            return self.real(first + 1);
        }
        let first = self.append(Action::Load(access), Type::Real, &[base], guard);
        let second = self.append(Action::Second, Type::Real, &[first], None);
        self.last_access = Some(first);
        if reals == 2 { [first, second] } else { self.real(first) }
    }

    pub fn store(&mut self, memory: Memory, index: &Int, values: &[Reg], guard: Guard) {
        let Some(guard) = guard.register() else { return };
        let (base, mut access) = self.access(memory, index, values.len());
        let mut inputs = [&[base], values].concat();
        if let Some(first) = self.first_of_pair(Action::Store, access, index, base, guard) {
            inputs.insert(1, std::mem::replace(&mut self.ops[first], NOTHING).inputs[1]);
            (access.offset, access.reals) = (access.offset - 1, 2);
        }
        self.last_access = Some(self.append(Action::Store(access), Type::None, &inputs, guard));
    }

    /// Stores to the shared memory of one of the cluster's blocks.
    pub fn send(&mut self, block: &Int, index: &Int, values: &[Reg], guard: Guard) {
        let Some(guard) = guard.register() else { return };
        let (base, access) = self.access(Memory::Cluster, index, values.len());
        let inputs = [&[base], values, &[self.register(block)]].concat();
        self.append(Action::Store(access), Type::None, &inputs, guard);
    }

    /// Gives up the first whole cache line of the scratch from this real on.
    pub fn discard(&mut self, index: &Int, guard: Guard) {
        let Some(guard) = guard.register() else { return };
        let (base, access) = self.access(Memory::Global(Buffer::Scratch), index, 1);
        self.append(Action::Discard(access), Type::None, &[base], guard);
    }

    /// What the user's function makes of an item.
    pub fn callback(&mut self, end: End, at: &[Int], value: Value, guard: Guard) -> Value {
        let Some(guard) = guard.register() else { return value };
        let inputs = Vec::from_iter(value.into_iter().chain(at.iter().map(|coordinate| self.register(coordinate))));
        let first = self.append(Action::Callback(end), Type::Real, &inputs, guard);
        [first, self.append(Action::Second, Type::Real, &[first], None)]
    }

    fn access(&mut self, memory: Memory, index: &Int, reals: usize) -> (Reg, Access) {
        let index = self.rejoined(index);
        let (variable, offset) = index.split();
        // The address is mapped to the other block before the offset is added, and only one within shared memory can be.
        let may_lie_outside = memory == Memory::Cluster && (offset < 0 || self.range(&variable)[0] < 0);
        let (base, offset) = if may_lie_outside { (index, 0) } else { (variable, offset) };
        (self.register(&base), Access { memory, offset, reals })
    }

    /// The last access, if it was to the real before this one and the two can move as one.
    fn first_of_pair(
        &self,
        action: fn(Access) -> Action,
        access: Access,
        index: &Int,
        base: Reg,
        guard: Option<Reg>,
    ) -> Option<Reg> {
        let is_second = self.is_aligned && access.reals == 1 && access.offset & 1 == 1 && index.divisor() % 2 == 0;
        let before = action(Access { offset: access.offset - 1, ..access });
        let matches = |op: &Op| op.action == before && op.inputs[0] == base && op.guard == guard;
        self.last_access.filter(|&last| is_second && matches(&self.ops[last]))
    }
}

const NOTHING: Op = Op { action: Action::Nothing, ty: Type::None, inputs: Vec::new(), guard: None };
