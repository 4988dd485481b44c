//! Prints a [`Kernel`] as a PTX module. Every rounding is stated, so that the driver's compiler fuses nothing.

mod halves;

use std::collections::{HashMap, HashSet};

use fft_ptx::{End, Hole};
use fft_target::Precision;
use fft_target::hardware::{CACHE_LINE_BYTES, WARP_THREADS};

use crate::describe::ends::{Ends, Half};
use crate::ir::kernel::{Access, Action, Barrier, Buffer, Hints, Kernel, MAX_AXES, Memory, Op, Reg, Type};

/// The name of the module's one entry.
pub const ENTRY: &str = "pass";

/// The registers that a callback reads: two of an item, and then its coordinates.
const CALLBACK_WORDS: usize = 2 + MAX_AXES;

/// The module, for any driver from CUDA 12.0.
pub fn ptx(kernel: &Kernel) -> String {
    let real = if kernel.precision == Precision::F64 { "f64" } else { "f32" };
    let stores =
        kernel.ops.iter().filter_map(|op| if let Action::Store(to) = op.action { Some(to.memory) } else { None });
    let written = stores.collect();
    let reloads = |op: &Op| matches!(op.action, Action::Load(Access { memory: Memory::Reloaded, .. }));
    let is_cramped = kernel.threads > 512 && kernel.ops.iter().any(reloads);
    let body = String::new();
    let mut printer =
        Printer { kernel, real, written, body, temporaries: 0, addresses: HashMap::new(), held: None, is_cramped };
    order(&kernel.ops).into_iter().for_each(|reg| printer.op(reg, &kernel.ops[reg]));
    printer.release_stores();

    let mut parameters = Vec::from_iter((0..Buffer::COUNT).map(|buffer| format!(".param .u64 buffer_{buffer}")));
    parameters.push(".param .u32 first_block".into());
    parameters.extend(kernel.takes_batch.then(|| ".param .u32 batch, .param .u64 first_array".into()));
    let mut ptx = String::from(".extern .shared .align 16 .b8 cells[];\n");
    ptx += &format!(
        ".visible .entry {ENTRY}({})\n.maxntid {}, 1, 1\n.minnctapersm 1\n",
        parameters.join(", "),
        kernel.threads
    );
    ptx.extend(kernel.max_registers.map(|registers| format!(".maxnreg {registers}\n")));
    ptx.extend((kernel.cluster > 1).then(|| format!(".reqnctapercluster {}, 1, 1\n", kernel.cluster)));
    let count = kernel.ops.len() + printer.temporaries;
    ptx += &format!(
        "{{\n.reg .pred %p<{count}>;\n.reg .b32 %r<{count}>;\n.reg .b64 %d<{count}>;\n.reg .{real} %f<{count}>;\n"
    );
    ptx += &format!(".reg .b64 %buffer<{}>;\n.reg .b32 %cells;\nmov.u32 %cells, cells;\n", Buffer::COUNT);
    ptx += ".reg .b32 %first, %block;\nld.param.u32 %first, [first_block];\n";
    ptx += "mov.u32 %block, %ctaid.x;\nadd.u32 %block, %block, %first;\n";
    if kernel.ops.iter().any(|op| matches!(op.action, Action::Callback(_))) {
        ptx += &format!(".reg .b64 %callback<{CALLBACK_WORDS}>;\n");
    }
    if kernel.halves != Ends::default() {
        ptx += halves::REGISTERS;
    }
    for buffer in 0..Buffer::COUNT {
        ptx += &format!("ld.param.u64 %buffer{buffer}, [buffer_{buffer}];\n");
        ptx += &format!("cvta.to.global.u64 %buffer{buffer}, %buffer{buffer};\n");
    }
    fft_ptx::with_header(&(ptx + &printer.body + "ret;\n}\n")).expect("the printer's text is well formed")
}

/// The loads that feed callbacks come first. The driver's compiler moves none over a callback's branches, so each would
/// wait for the one before.
fn order(ops: &[Op]) -> Vec<Reg> {
    let mut early = vec![false; ops.len()];
    for (reg, op) in ops.iter().enumerate().rev() {
        if op.action == Action::Callback(End::Load) {
            op.inputs[..2].iter().for_each(|&part| early[part] = true);
        } else if early[reg] {
            op.reads().for_each(|input| early[input] = true);
        }
    }
    let mut order = Vec::from_iter(0..ops.len());
    order.sort_by_key(|&reg| !early[reg]);
    order
}

/// How a block tells its cluster that it has read its shared memory, without the last `;`.
pub fn cluster_arrival() -> String {
    format!("bar.sync 0;\n{}barrier.cluster.arrive.release", Hole::ClusterArrival)
}

fn guard(op: &Op) -> String {
    op.guard.map_or(String::new(), |guard| format!("@%p{guard} "))
}

struct Printer<'a> {
    kernel: &'a Kernel,
    real: &'static str,
    written: HashSet<Memory>,
    body: String,
    temporaries: usize,
    /// By the memory, the index and the block.
    addresses: HashMap<(Memory, Reg, Option<Reg>), String>,
    held: Option<HeldStores>,
    /// Whether it is a large block's convolution, whose addresses are left slow. Given quick ones, the driver's compiler starts
    /// its loads so early that twice as many registers spill.
    is_cramped: bool,
}

/// Stores to shared memory that have one guard, and are yet to be printed under one branch. With a predicate each, the driver's
/// compiler would branch round each, or work out each one's address in the cluster anew.
struct HeldStores {
    guard: Reg,
    lines: Vec<String>,
}

impl Printer<'_> {
    fn line(&mut self, text: String) {
        self.body.extend([&text, ";\n"]);
    }

    fn name(&self, reg: Reg) -> String {
        match self.kernel.ops[reg].ty {
            Type::Truth => format!("%p{reg}"),
            ty @ Type::Int(_) => format!("%{}{reg}", if ty.is_wide() { 'd' } else { 'r' }),
            _ => format!("%f{reg}"),
        }
    }

    fn temporary(&mut self, family: char) -> String {
        self.temporaries += 1;
        format!("%{family}{}", self.kernel.ops.len() + self.temporaries - 1)
    }

    /// An operand of an instruction of this width.
    fn operand(&mut self, reg: Reg, wide: bool) -> String {
        let ty = self.kernel.ops[reg].ty;
        if ty == Type::Truth || ty.is_wide() == wide {
            return self.name(reg);
        }
        let (converted, types) = if wide { (self.temporary('d'), "s64.s32") } else { (self.temporary('r'), "u32.u64") };
        self.line(format!("cvt.{types} {converted}, {}", self.name(reg)));
        converted
    }

    fn hold_store(&mut self, guard: Reg, line: String) {
        if self.held.as_ref().is_some_and(|held| held.guard != guard) {
            self.release_stores();
        }
        self.held.get_or_insert(HeldStores { guard, lines: Vec::new() }).lines.push(line);
    }

    fn release_stores(&mut self) {
        let Some(HeldStores { guard, lines }) = self.held.take() else { return };
        if let [only] = &lines[..] {
            return self.line(format!("@%p{guard} {only}"));
        }
        let label = format!("$L__stored{}", self.body.len());
        self.body += &format!("@!%p{guard} bra {label};\n{};\n{label}:\n", lines.join(";\n"));
    }

    fn op(&mut self, reg: Reg, op: &Op) {
        match (&op.action, op.guard) {
            (&Action::Store(access), Some(guard)) if access.memory.buffer().is_none() => {
                let line = self.access(reg, op, access);
                return self.hold_store(guard, line);
            }
            (Action::Load(_) | Action::Store(_) | Action::Barrier(_), _) => self.release_stores(),
            _ => {}
        }
        let to = self.name(reg);
        let real = self.real;
        let inputs = Vec::from_iter(op.inputs.iter().map(|&input| self.name(input))).join(", ");
        let text = match &op.action {
            Action::Nothing | Action::Second => return,
            Action::Thread => format!("mov.u32 {to}, %tid.x"),
            Action::Block => format!("mov.u32 {to}, %block"),
            Action::Batch => format!("ld.param.u32 {to}, [batch]"),
            Action::FirstArray => format!("ld.param.u64 {to}, [first_array]"),
            Action::Whole => format!("cvt.rzi.s32.{real} {to}, {inputs}"),
            Action::Not => format!("not.pred {to}, {inputs}"),
            Action::And => format!("and.pred {to}, {inputs}"),
            Action::Select if op.ty == Type::Real => {
                let [condition, yes, no] = [0, 1, 2].map(|input| self.name(op.inputs[input]));
                format!("selp.{real} {to}, {yes}, {no}, {condition}")
            }
            &Action::Constant(bits) => format!("mov.{real} {to}, {}", self.literal(f64::from_bits(bits))),
            Action::Negate => format!("neg.{real} {to}, {inputs}"),
            Action::Add => format!("add.rn.{real} {to}, {inputs}"),
            Action::Multiply => format!("mul.rn.{real} {to}, {inputs}"),
            Action::Fma => format!("fma.rn.{real} {to}, {inputs}"),
            &Action::Load(access) | &Action::Store(access) => match self.half(access.memory) {
                Some(half) => self.half_access(reg, op, access, half),
                None => guard(op) + &self.access(reg, op, access),
            },
            &Action::Prefetch(Access { memory, offset, .. }) => {
                format!("{}prefetch.global.L2 {}", guard(op), self.address(memory, op.inputs[0], None, offset))
            }
            &Action::Discard(Access { memory, offset, .. }) => {
                let start = self.address(memory, op.inputs[0], None, offset).replace('+', ", ");
                let line = self.temporary('d');
                self.line(format!("add.s64 {line}, {}", start.trim_matches(['[', ']'])));
                self.line(format!("add.s64 {line}, {line}, {}", CACHE_LINE_BYTES - 1));
                self.line(format!("and.b64 {line}, {line}, -{CACHE_LINE_BYTES}"));
                format!("{}discard.global.L2 [{line}], {CACHE_LINE_BYTES}", guard(op))
            }
            &Action::Callback(end) => self.callback(reg, op, end),
            &Action::Barrier(barrier) => self.barrier(barrier),
            _ => return self.integer(to, op),
        };
        self.line(text);
    }

    fn literal(&self, value: f64) -> String {
        match self.kernel.precision {
            Precision::F64 => format!("0d{:016X}", value.to_bits()),
            _ => format!("0f{:08X}", (value as f32).to_bits()),
        }
    }

    /// It is done in 64 bits if the result or an operand needs them.
    fn integer(&mut self, result: String, op: &Op) {
        let wide = op.ty.is_wide() || op.inputs.iter().any(|&input| self.kernel.ops[input].ty.is_wide());
        let bits = if wide { 64 } else { 32 };
        let narrowed = wide && matches!(op.ty, Type::Int(_)) && !op.ty.is_wide();
        let to = if narrowed { self.temporary('d') } else { result.clone() };
        let x = Vec::from_iter(op.inputs.iter().map(|&input| self.operand(input, wide)));
        let wrapped = |number: i64| if wide { number } else { i64::from(number as i32) };
        let text = match &op.action {
            Action::Linear(weights, constant) => {
                let steps = x
                    .iter()
                    .zip(weights)
                    .map(|(x, &weight)| format!(";\nmad.lo.s{bits} {to}, {x}, {}, {to}", wrapped(weight)));
                format!("mov.s{bits} {to}, {}{}", wrapped(*constant), String::from_iter(steps))
            }
            Action::Product => format!("mul.lo.s{bits} {to}, {}, {}", x[0], x[1]),
            Action::Quotient(by) if self.is_cramped => format!("div.u{bits} {to}, {}, {by}", x[0]),
            Action::Remainder(by) if self.is_cramped => format!("rem.u{bits} {to}, {}, {by}", x[0]),
            &Action::Quotient(by) => fft_ptx::quotient(&to, &x[0], by as u64, bits),
            &Action::Remainder(by) => fft_ptx::remainder(&to, &x[0], by as u64, bits),
            Action::AtMost(limit) => format!("min.s{bits} {to}, {}, {limit}", x[0]),
            Action::Below(limit) => format!("setp.lt.s{bits} {to}, {}, {limit}", x[0]),
            Action::Select => format!("selp.s{bits} {to}, {}, {}, {}", x[1], x[2], x[0]),
            other => unreachable!("{other:?} is not on integers"),
        };
        self.line(text);
        if narrowed {
            self.line(format!("cvt.u32.u64 {result}, {to}"));
        }
    }

    /// The instruction, without its guard.
    fn access(&mut self, reg: Reg, op: &Op, Access { memory, offset, reals }: Access) -> String {
        let loads = op.ty == Type::Real;
        let real = self.real;
        let place =
            self.address(memory, op.inputs[0], (memory == Memory::Cluster).then(|| op.inputs[1 + reals]), offset);
        let values = Vec::from_iter(
            (0..reals).map(|part| format!("%f{}", if loads { reg + part } else { op.inputs[1 + part] })),
        );
        let (shape, list) =
            if reals == 2 { (".v2", format!("{{{}}}", values.join(", "))) } else { ("", values.concat()) };
        let opcode = self.opcode(memory, loads);
        if !loads {
            return format!("{opcode}{shape}.{real} {place}, {list}");
        }
        for value in values.iter().filter(|_| op.guard.is_some()) {
            self.line(format!("mov.{real} {value}, {}", self.literal(0.0)));
        }
        format!("{opcode}{shape}.{real} {list}, {place}")
    }

    /// The start of a load's or a store's opcode, up to its type.
    fn opcode(&self, memory: Memory, loads: bool) -> String {
        let space = match memory {
            // The driver's compiler may then move the load ahead of stores.
            Memory::Global(_) if !self.written.contains(&memory) => "global.nc",
            Memory::Global(_) | Memory::Reloaded => "global",
            Memory::Shared => "shared",
            Memory::Cluster => "shared::cluster",
        };
        let hint = match (memory.buffer().is_some_and(Buffer::is_data), self.kernel.hints) {
            (true, Hints { whole_lines: true, .. }) if loads => ".L2::128B",
            (true, Hints { uncached_stores: true, .. }) if !loads => ".L1::no_allocate",
            _ => "",
        };
        format!("{}.{space}{hint}", if loads { "ld" } else { "st" })
    }

    fn half(&self, memory: Memory) -> Option<Half> {
        self.kernel.half(memory.buffer()?)
    }

    fn address(&mut self, memory: Memory, index: Reg, block: Option<Reg>, offset: i64) -> String {
        let size = if self.half(memory).is_some() { 2 } else { self.kernel.precision.real_bytes() as i64 };
        if !self.addresses.contains_key(&(memory, index, block)) {
            let is_wide = memory.buffer().is_some() && (self.kernel.ops[index].ty.is_wide() || self.is_cramped);
            let (family, kind, start) = match memory.buffer() {
                Some(buffer) => {
                    ('d', if is_wide { "lo.s64" } else { "wide.s32" }, format!("%buffer{}", buffer as usize))
                }
                None => ('r', "lo.s32", "%cells".into()),
            };
            let to = self.temporary(family);
            let index_name = self.operand(index, is_wide);
            self.line(format!("mad.{kind} {to}, {index_name}, {size}, {start}"));
            if let Some(block) = block {
                self.line(format!("mapa.shared::cluster.u32 {to}, {to}, {}", self.name(block)));
            }
            self.addresses.insert((memory, index, block), to);
        }
        let base = self.addresses[&(memory, index, block)].clone();
        if i32::try_from(offset * size).is_ok() {
            return format!("[{base}+{}]", offset * size);
        }
        let far = self.temporary('d');
        self.line(format!("add.s64 {far}, {base}, {}", offset * size));
        format!("[{far}]")
    }

    /// Until a callback is spliced in at the hole, the item passes unchanged.
    fn callback(&mut self, reg: Reg, op: &Op, end: End) -> String {
        for (word, &coordinate) in op.inputs.iter().enumerate().skip(2) {
            let coordinate = self.operand(coordinate, true);
            self.line(format!("mov.b64 %callback{word}, {coordinate}"));
        }
        let re = op.inputs[0];
        let im = op.inputs[1];
        let second = reg + 1;
        let (there, back) = match self.kernel.precision {
            Precision::F64 => (
                format!("mov.b64 %callback0, %f{re};\nmov.b64 %callback1, %f{im}"),
                format!("mov.b64 %f{reg}, %callback0;\nmov.b64 %f{second}, %callback1"),
            ),
            _ => (
                format!("mov.b64 %callback0, {{%f{re}, %f{im}}}"),
                format!("mov.b64 {{%f{reg}, %f{second}}}, %callback0"),
            ),
        };
        let skip = op.guard.map_or(String::new(), |guard| format!("@!%p{guard} bra $L__skip{reg};\n"));
        format!("{there};\n{skip}{}$L__skip{reg}:\n{back}", Hole::Callback(end))
    }

    /// A cluster's barriers are as in fft-device's `nvptx.rs`, which gives the reasons.
    fn barrier(&mut self, barrier: Barrier) -> String {
        match barrier {
            Barrier::Warp => "bar.warp.sync -1".into(),
            Barrier::Block => "bar.sync 0".into(),
            Barrier::Arrive => cluster_arrival(),
            Barrier::Wait => "barrier.cluster.wait.acquire".into(),
            Barrier::Cluster => {
                let [thread, first] = ['r', 'p'].map(|family| self.temporary(family));
                format!(
                    "bar.sync 0;\nmov.u32 {thread}, %tid.x;\nsetp.lt.u32 {first}, {thread}, {WARP_THREADS};\n\
                     @{first} fence.acq_rel.cluster;\nbarrier.cluster.arrive.relaxed;\nbarrier.cluster.wait"
                )
            }
        }
    }
}
