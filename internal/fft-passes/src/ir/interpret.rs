//! Runs a [`Kernel`] with a GPU's roundings. All threads of a cluster take each operation in step, so a barrier has
//! nothing to wait for.

use std::ops::Range;

use fft_ptx::End;
use fft_target::Precision;
use fft_target::hardware::CACHE_LINE_BYTES;

use super::kernel::{Access, Action, Barrier, Buffer, Kernel, Memory, Op, Reg, Type};
use crate::describe::batch::Batch;

/// The buffers' reals, widened.
pub trait Buffers {
    /// Reads a real, and panics outside the buffer.
    fn read(&self, buffer: Buffer, index: usize) -> f64;

    /// Writes a real, and panics outside the buffer.
    fn write(&self, buffer: Buffer, index: usize, value: f64);

    /// The result of a callback for the item at these coordinates.
    fn callback(&self, end: End, at: &[usize], value: [f64; 2]) -> [f64; 2];
}

/// Is shown what a GPU would have to order, since threads that run in step cannot race.
pub trait Observer {
    /// All threads pass a barrier.
    fn barrier(&mut self, barrier: Barrier);

    /// A thread uses these bytes of shared memory. Both threads and bytes count through the blocks of the cluster.
    fn access(&mut self, thread: usize, bytes: Range<usize>, writes: bool);
}

/// One cluster's registers and shared memory.
pub struct Interpreter<'a> {
    kernel: &'a Kernel,
    batch: Batch,
    /// Each value's row of `registers`. A row is used again after its last reader, which keeps them in the cache.
    rows: Vec<usize>,
    /// A thread's bits in each column: of an `i64`, an `f64`, or 0 or 1.
    registers: Vec<Vec<u64>>,
    shared: Vec<f64>,
}

impl<'a> Interpreter<'a> {
    /// It can run any of the kernel's clusters, one after another.
    pub fn new(kernel: &'a Kernel, batch: Batch) -> Self {
        let mut last_reader: Vec<Reg> = (0..kernel.ops.len()).collect();
        for (reg, op) in kernel.ops.iter().enumerate() {
            op.reads().for_each(|input| last_reader[input] = reg);
        }
        let mut rows = Vec::new();
        let mut free = Vec::new();
        let mut count = 0;
        for (reg, op) in kernel.ops.iter().enumerate() {
            rows.push(free.pop().unwrap_or_else(|| (count, count += 1).0));
            for value in op.reads().chain([reg]) {
                if last_reader[value] == reg {
                    last_reader[value] = usize::MAX;
                    free.push(rows[value]);
                }
            }
        }
        let registers = vec![vec![0; kernel.threads * kernel.cluster]; count];
        let reals = kernel.cluster * kernel.shared_bytes / kernel.precision.real_bytes();
        Self { kernel, batch, rows, registers, shared: vec![0.0; reals] }
    }

    /// Runs the cluster with this number, which is one block in most kernels.
    pub fn run(&mut self, cluster: usize, buffers: &impl Buffers, mut observer: Option<&mut impl Observer>) {
        self.shared.fill(f64::NAN);
        for (reg, op) in self.kernel.ops.iter().enumerate() {
            if let Some(observer) = &mut observer {
                self.show(op, *observer);
            }
            let mut results = std::mem::take(&mut self.registers[self.rows[reg]]);
            // The row of a second real may be an input's, so it is filled apart.
            let has_second = self.kernel.ops.get(reg + 1).is_some_and(|next| next.action == Action::Second);
            let mut seconds = vec![0; if has_second { results.len() } else { 0 }];
            match op.action {
                Action::Load(access) => {
                    self.load(op, access, 0, &mut results, buffers);
                    self.load(op, access, 1, &mut seconds, buffers);
                }
                Action::Callback(end) => self.callback(op, end, [&mut results, &mut seconds], buffers),
                Action::Store(access) => self.store(op, access, buffers),
                // As a load, which checks the index.
                Action::Prefetch(access) => self.load(op, access, 0, &mut results, buffers),
                Action::Discard(access) => self.discard(op, access, buffers),
                Action::Second | Action::Nothing | Action::Barrier(_) => {}
                _ if op.ty == Type::Real => self.compute_reals(op, &mut results),
                _ => self.compute_integers(op, cluster, &mut results),
            }
            self.registers[self.rows[reg]] = results;
            if has_second {
                self.registers[self.rows[reg + 1]] = seconds;
            }
        }
    }

    fn show(&self, op: &Op, observer: &mut impl Observer) {
        match op.action {
            Action::Barrier(barrier) => observer.barrier(barrier),
            Action::Load(access) | Action::Store(access) if access.memory.buffer().is_none() => {
                let size = self.kernel.precision.real_bytes();
                for thread in 0..self.kernel.threads * self.kernel.cluster {
                    let Some(index) = self.index(op, access, thread) else { continue };
                    observer.access(thread, index * size..(index + access.reals) * size, op.ty == Type::None);
                }
            }
            _ => {}
        }
    }

    fn input(&self, op: &Op, number: usize) -> &[u64] {
        op.inputs.get(number).map_or(&[], |&reg| &self.registers[self.rows[reg]])
    }

    fn compute_reals(&self, op: &Op, results: &mut [u64]) {
        let [a, b, c] = [0, 1, 2].map(|number| self.input(op, number));
        let real = f64::from_bits;
        let single = self.kernel.precision == Precision::F32;
        let narrow = |bits| real(bits) as f32;
        let wide = |value: f32| f64::from(value).to_bits();
        match (&op.action, single) {
            (&Action::Constant(bits), _) => results.fill(bits),
            (Action::Select, _) => fill(results, |t| if a[t] != 0 { b[t] } else { c[t] }),
            (Action::Negate, _) => fill(results, |t| (-real(a[t])).to_bits()),
            (Action::Add, true) => fill(results, |t| wide(narrow(a[t]) + narrow(b[t]))),
            (Action::Multiply, true) => fill(results, |t| wide(narrow(a[t]) * narrow(b[t]))),
            (Action::Fma, true) => fill(results, |t| wide(libm::fmaf(narrow(a[t]), narrow(b[t]), narrow(c[t])))),
            (Action::Add, false) => fill(results, |t| (real(a[t]) + real(b[t])).to_bits()),
            (Action::Multiply, false) => fill(results, |t| (real(a[t]) * real(b[t])).to_bits()),
            (Action::Fma, false) => fill(results, |t| libm::fma(real(a[t]), real(b[t]), real(c[t])).to_bits()),
            (other, _) => unreachable!("{other:?} gives no real"),
        }
    }

    fn compute_integers(&self, op: &Op, cluster: usize, results: &mut [u64]) {
        let [a, b, c] = [0, 1, 2].map(|number| self.input(op, number));
        let threads = self.kernel.threads;
        match &op.action {
            Action::Thread => fill(results, |t| (t % threads) as u64),
            Action::Block => fill(results, |t| (cluster * self.kernel.cluster + t / threads) as u64),
            Action::Batch => results.fill(self.batch.count as u64),
            Action::FirstArray => results.fill(self.batch.first as u64),
            Action::Linear(weights, constant) => {
                results.fill(*constant as u64);
                for (number, &weight) in weights.iter().enumerate() {
                    let terms = results.iter_mut().zip(self.input(op, number));
                    terms.for_each(|(sum, term)| *sum = sum.wrapping_add(term.wrapping_mul(weight as u64)));
                }
            }
            Action::Product => fill(results, |t| a[t] * b[t]),
            &Action::Quotient(by) => fill(results, |t| a[t] / by as u64),
            &Action::Remainder(by) => fill(results, |t| a[t] % by as u64),
            &Action::AtMost(limit) => fill(results, |t| (a[t] as i64).min(limit) as u64),
            &Action::Below(limit) => fill(results, |t| u64::from((a[t] as i64) < limit)),
            Action::Whole => fill(results, |t| f64::from_bits(a[t]) as u64),
            Action::Not => fill(results, |t| a[t] ^ 1),
            Action::And => fill(results, |t| a[t] & b[t]),
            Action::Select => fill(results, |t| if a[t] != 0 { b[t] } else { c[t] }),
            other => unreachable!("{other:?} gives no integer"),
        }
        if let Type::Int([low, high]) = op.ty {
            assert!(results.iter().all(|&value| (low..=high).contains(&(value as i64))), "{op:?} is out of its range");
        }
    }

    fn is_guarded_off(&self, op: &Op, thread: usize) -> bool {
        op.guard.is_some_and(|guard| self.registers[self.rows[guard]][thread] == 0)
    }

    fn callback(&self, op: &Op, end: End, [firsts, seconds]: [&mut [u64]; 2], buffers: &impl Buffers) {
        let mut at = Vec::new();
        for (thread, first) in firsts.iter_mut().enumerate() {
            let mut value = [0, 1].map(|part| f64::from_bits(self.input(op, part)[thread]));
            if !self.is_guarded_off(op, thread) {
                at.clear();
                at.extend((2..op.inputs.len()).map(|number| self.input(op, number)[thread] as usize));
                value = buffers.callback(end, &at, value);
            }
            *first = value[0].to_bits();
            seconds.get_mut(thread).into_iter().for_each(|second| *second = value[1].to_bits());
        }
    }

    /// Where a thread's access starts, if it makes one. In shared memory, that counts through the cluster's blocks.
    fn index(&self, op: &Op, access: Access, thread: usize) -> Option<usize> {
        if self.is_guarded_off(op, thread) {
            return None;
        }
        let index = self.input(op, 0)[thread].wrapping_add(access.offset as u64) as usize;
        assert!(access.reals == 1 || index.is_multiple_of(2), "two reals at {index} are not aligned");
        let block = match access.memory {
            Memory::Global(_) | Memory::Reloaded => return Some(index),
            Memory::Shared if self.kernel.cluster == 1 => return Some(index),
            Memory::Shared => thread / self.kernel.threads,
            Memory::Cluster => self.input(op, 1 + access.reals)[thread] as usize,
        };
        let own = self.shared.len() / self.kernel.cluster;
        assert!(index < own, "real {index} is past a block's shared memory");
        let base = self.input(op, 0)[thread] as usize;
        assert!(
            access.memory != Memory::Cluster || base < own,
            "a card maps no address outside a block's shared memory"
        );
        Some(block * own + index)
    }

    fn load(&self, op: &Op, access: Access, part: usize, results: &mut [u64], buffers: &impl Buffers) {
        let read = |index: usize| match access.memory.buffer() {
            Some(buffer) => buffers.read(buffer, index + part),
            None => self.shared[index + part],
        };
        fill(results, |thread| self.index(op, access, thread).map_or(0.0, read).to_bits());
    }

    /// Spoils all that the line could cover, however the buffer is aligned.
    fn discard(&self, op: &Op, access: Access, buffers: &impl Buffers) {
        let reals = 2 * CACHE_LINE_BYTES / self.kernel.precision.real_bytes();
        let starts = (0..self.kernel.threads).filter_map(|thread| self.index(op, access, thread));
        starts.flat_map(|start| start..start + reals).for_each(|index| buffers.write(Buffer::Scratch, index, f64::NAN));
    }

    fn store(&mut self, op: &Op, access: Access, buffers: &impl Buffers) {
        for thread in 0..self.kernel.threads * self.kernel.cluster {
            let Some(index) = self.index(op, access, thread) else { continue };
            for part in 0..access.reals {
                let value = f64::from_bits(self.input(op, 1 + part)[thread]);
                match access.memory {
                    Memory::Global(buffer) => buffers.write(buffer, index + part, value),
                    _ => self.shared[index + part] = value,
                }
            }
        }
    }
}

fn fill(results: &mut [u64], value: impl Fn(usize) -> u64) {
    results.iter_mut().enumerate().for_each(|(thread, result)| *result = value(thread));
}
