//! Prints a [`Program`]: its twiddle table, its stages and their arithmetic.

use fft_codegen::program::{Address, RegisterSet, Stage, Step};
use fft_codegen::{Index, Plan, Precision, Program, Scope};
use proc_macro2::{Ident, Literal, TokenStream};
use quote::{format_ident, quote};

use crate::arithmetic;
use crate::support::{ident, number, set_name};

/// The items that [`calls`] needs. They expect `Real`, `Value` and fft-kernel's private names in scope.
pub fn items(plan: &Plan, program: &Program, variants: &[Plan]) -> TokenStream {
    let precision = plan.config.precision;
    let programs: Vec<Program> = variants.iter().map(Program::new).collect();
    let stages = (0..program.stages.len()).map(|stage| {
        let variants = variants.iter().zip(&programs).map(|(plan, program)| StagePrinter::new(plan, program, stage));
        StagePrinter::new(plan, program, stage).function(&variants.collect::<Vec<_>>())
    });
    let functions = program.functions.iter().map(|function| arithmetic::print(function, precision));
    let table = (!program.twiddles.is_empty()).then(|| {
        let len = number(program.twiddles.len());
        // As one token: thousands of literals would take the compiler seconds.
        let bytes: Vec<u8> = program.twiddles.as_flattened().iter().flat_map(|&part| bytes(part, precision)).collect();
        let bytes = Literal::byte_string(&bytes);
        quote! {
            /// Roots of unity and tables made of them, each rounded once from a higher precision.
            static TWIDDLES: Table<Real, #len> = Table::from_le_bytes(#bytes);
        }
    });
    quote!(#(#stages)* #(#functions)* #table)
}

/// For a value that the precision holds exactly.
fn bytes(value: f64, precision: Precision) -> Vec<u8> {
    match precision {
        Precision::F16 => {
            // With the difference of the exponents' biases taken out, an f32 has an f16's bits, subnormal ones too.
            let magnitude = ((value.abs() * 2_f64.powi(15 - 127)) as f32).to_bits() >> 13;
            (magnitude as u16 | u16::from(value.is_sign_negative()) << 15).to_le_bytes().into()
        }
        Precision::F32 => (value as f32).to_le_bytes().into(),
        _ => value.to_le_bytes().into(),
    }
}

/// An expression that takes the registers `x` through these stages.
pub fn calls(program: &Program, stages: &[usize]) -> TokenStream {
    if stages.is_empty() {
        return quote!(x);
    }
    let mut held = None;
    let calls = stages.iter().map(|&stage| {
        let Stage { name, inputs, outputs, .. } = &program.stages[stage];
        let name = ident(name);
        let x = if held.replace(*outputs) == Some(*inputs) { quote!(x) } else { quote!(resize(x)) };
        quote!(let x = #name(lane, #x);)
    });
    quote! {
        unsafe {
            #(#calls)*
            resize(x)
        }
    }
}

/// One stage of a plan, or of a variant of it.
struct StagePrinter<'a> {
    plan: &'a Plan,
    program: &'a Program,
    stage: &'a Stage,
}

impl<'a> StagePrinter<'a> {
    fn new(plan: &'a Plan, program: &'a Program, stage: usize) -> Self {
        Self { plan, program, stage: &program.stages[stage] }
    }

    /// The variants share the stage's arithmetic, so only what lies between has an arm for each.
    fn function(&self, variants: &[Self]) -> TokenStream {
        let Stage { name, summary, inputs, outputs, steps } = self.stage;
        let name = ident(name);
        let summary = format!(" {summary}");
        let [inputs, outputs] = [*inputs, *outputs].map(number);
        let mut body = self.exchange(0, variants);
        for (position, step) in steps.iter().filter(|step| step.is_arithmetic()).enumerate() {
            body.extend([self.step(step), self.exchange(position + 1, variants)]);
        }
        quote! {
            #[doc = #summary]
            #[inline]
            unsafe fn #name(lane: Lane<Real>, x: [Value; #inputs]) -> [Value; #outputs] {
                unsafe {
                    #body
                    x
                }
            }
        }
    }

    /// The barriers, writes and reads that follow this many steps of arithmetic.
    fn exchange_steps(&self, position: usize) -> &[Step] {
        self.stage.steps.split(Step::is_arithmetic).nth(position).expect("all variants have the same arithmetic")
    }

    fn exchange(&self, position: usize, variants: &[Self]) -> TokenStream {
        let steps = self.exchange_steps(position);
        let print = |printer: &Self| -> TokenStream {
            printer.exchange_steps(position).iter().map(|step| printer.step(step)).collect()
        };
        let planned = print(self);
        if variants.iter().all(|variant| variant.exchange_steps(position) == steps && !steps.iter().any(has_cells)) {
            return planned;
        }
        let arms = variants.iter().map(print);
        let filled =
            steps.iter().find_map(|step| if let Step::Read(set, ..) = step { Some(set_name(*set)) } else { None });
        let binding = filled.as_ref().map(|set| quote!(let #set =));
        let parts = variants.iter().map(|variant| number(variant.plan.value_parts));
        quote! {
            #binding match lane.parts {
                0 => { #planned #filled }
                #(#parts => { #arms #filled })*
                _ => ::core::hint::unreachable_unchecked(),
            };
        }
    }

    /// What gives the cells for this part of the values.
    fn cells(&self, part: usize) -> TokenStream {
        if self.plan.value_parts == 1 {
            return quote!(lane.shared);
        }
        let [part, parts] = [part, self.plan.value_parts].map(number);
        quote!(lane.shared_part::<#part, #parts>)
    }

    fn step(&self, step: &Step) -> TokenStream {
        match step {
            Step::Barrier if self.plan.scope() == Scope::Warp => quote!(lane.warp_barrier();),
            Step::Barrier => quote!(lane.block_barrier();),
            Step::Arrive => quote!(lane.cluster_arrive();),
            Step::Wait => quote!(lane.cluster_wait(&x);),
            Step::ClusterBarrier => quote!(lane.cluster_barrier();),
            Step::Write(part, addresses) => {
                let (bases, places) = places("to", &self.cells(*part), addresses);
                let writes = places.iter().enumerate().map(|(slot, (base, offset))| {
                    let block = addresses[slot].block.as_ref().map(|block| index(block, Binding::Loosest));
                    let slot = number(slot);
                    match block {
                        Some(block) => quote!(#base.send(#block, #offset, x[#slot]);),
                        None => quote!(#base.write(#offset, x[#slot]);),
                    }
                });
                quote!(#bases #(#writes)*)
            }
            &Step::Read(set, part, ref addresses) => self.read(set, part, addresses),
            Step::Twiddles(addresses) => {
                let (bases, places) = places("roots", &quote!(TWIDDLES.at), addresses);
                let name = set_name(RegisterSet::Twiddles);
                let reads = places.iter().map(|(base, offset)| quote!(#base.read(#offset)));
                quote!(#bases let #name = [#(#reads),*];)
            }
            Step::Apply(function) => {
                let function = &self.program.functions[*function];
                let name = ident(&function.name);
                let sets = function.sets.iter().map(|&(set, _)| set_name(set));
                let lane = arithmetic::tests_lane(function).then(|| quote!(lane.number));
                quote!(let x = lane.compute(#[inline(always)] || #name(#(#sets,)* #lane));)
            }
        }
    }

    /// A part joins what its slot holds: the parts that have arrived, and those that have yet to be written.
    fn read(&self, set: RegisterSet, part: usize, addresses: &[Address]) -> TokenStream {
        let (bases, places) = places("from", &self.cells(part), addresses);
        let name = set_name(set);
        let unwritten =
            if set == RegisterSet::Values && part + 1 < self.plan.value_parts { self.stage.inputs } else { 0 };
        let values = (0..places.len().max(unwritten)).map(|slot| {
            let held = number(slot);
            match places.get(slot) {
                Some((base, offset)) if part > 0 || slot < unwritten => quote!(#base.merge(#offset, #name[#held])),
                Some((base, offset)) => quote!(#base.read(#offset)),
                None => quote!(#name[#held]),
            }
        });
        quote!(#bases let #name = [#(#values),*];)
    }
}

/// Equal addresses are other bytes in a variant, whose cells are smaller.
fn has_cells(step: &Step) -> bool {
    matches!(step, Step::Write(..) | Step::Read(..))
}

/// A `let` for each distinct base, and each address as one of those variables and an offset.
type Places = (TokenStream, Vec<(Ident, Literal)>);

fn places(prefix: &str, memory: &TokenStream, addresses: &[Address]) -> Places {
    let mut bindings = TokenStream::new();
    let mut bases = Vec::new();
    let name = |index: usize| if index == 0 { ident(prefix) } else { format_ident!("{prefix}_{}", index + 1) };
    let mut place = |Address { base, offset, lanes, below, .. }: &Address| {
        let own = (base.clone(), *lanes, below.clone());
        let known = bases.iter().position(|known| *known == own);
        let name = name(known.unwrap_or(bases.len()));
        if known.is_none() {
            bases.push(own);
            let base = index(base, Binding::Loosest);
            let limit = lanes.map(number).map(|lanes| quote!(.for_lanes_below(#lanes)));
            let guard = below.as_ref().map(|(line, lines)| {
                let line = index(line, Binding::TighterThanSum);
                let lines = number(*lines);
                quote!(.only_if(#lines > #line))
            });
            bindings.extend(quote!(let #name = #memory(#base) #limit #guard;));
        }
        (name, number(*offset))
    };
    let places = addresses.iter().map(&mut place).collect();
    (bindings, places)
}

/// How tightly the operator around an expression binds.
#[derive(Clone, Copy, PartialEq)]
enum Binding {
    Loosest,
    TighterThanSum,
}

fn index(value: &Index, around: Binding) -> TokenStream {
    let sum = |a, sign: TokenStream, b| {
        let a = index(a, Binding::Loosest);
        let b = index(b, Binding::TighterThanSum);
        if around == Binding::Loosest { quote!(#a #sign #b) } else { quote!((#a #sign #b)) }
    };
    let product = |a, sign: TokenStream, &b| {
        let a = index(a, Binding::TighterThanSum);
        let b = number(b);
        quote!(#a #sign #b)
    };
    match value {
        Index::Lane => quote!(lane.number),
        &Index::Const(value) => quote::ToTokens::into_token_stream(number(value)),
        Index::Listed(entries) => {
            let len = number(entries.len());
            let entries = entries.iter().map(|&entry| number(entry.into()));
            quote!(lane.entry({ static LIST: [u16; #len] = [#(#entries),*]; &LIST }))
        }
        Index::Add(a, b) => sum(a, quote!(+), b),
        Index::Sub(a, b) => sum(a, quote!(-), b),
        Index::Mul(a, b) => product(a, quote!(*), b),
        Index::Div(a, b) => product(a, quote!(/), b),
        Index::Rem(a, b) => product(a, quote!(%), b),
    }
}
