//! Prints a [`Program`]: its twiddle table, its stages and their arithmetic.

use fft_codegen::program::{Address, Bank, Stage, Step};
use fft_codegen::{Index, Plan, Precision, Program, Scope};
use proc_macro2::{Ident, Literal, TokenStream};
use quote::{format_ident, quote};

use crate::arithmetic::{self, bank_name};
use crate::support::{ident, number};

/// The items that [`calls`] needs. They expect `Real`, `Value` and fft-kernel's private names in scope.
pub fn items(plan: &Plan, program: &Program) -> TokenStream {
    let precision = plan.config.precision;
    let stages = program.stages.iter().map(|stage| print_stage(plan, program, stage));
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
        Precision::F64 => value.to_le_bytes().into(),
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
        let (name, x) =
            (ident(name), if held.replace(*outputs) == Some(*inputs) { quote!(x) } else { quote!(resize(x)) });
        quote!(let x = #name(lane, #x);)
    });
    quote! {
        unsafe {
            #(#calls)*
            resize(x)
        }
    }
}

fn print_stage(plan: &Plan, program: &Program, stage: &Stage) -> TokenStream {
    let (name, summary) = (ident(&stage.name), format!(" {}", stage.summary));
    let (inputs, outputs) = (number(stage.inputs), number(stage.outputs));
    let steps = stage.steps.iter().map(|step| print_step(plan, program, step));
    quote! {
        #[doc = #summary]
        #[inline]
        unsafe fn #name(lane: Lane<Real>, x: [Value; #inputs]) -> [Value; #outputs] {
            unsafe {
                #(#steps)*
                x
            }
        }
    }
}

fn print_step(plan: &Plan, program: &Program, step: &Step) -> TokenStream {
    let shared = |part: usize| {
        let [part, parts] = [part, plan.value_parts].map(number);
        if plan.value_parts == 1 { quote!(lane.shared) } else { quote!(lane.shared_part::<#part, #parts>) }
    };
    let read = |bank, (bases, places): Places| {
        let (name, reads) = (bank_name(bank), places.iter().map(|(base, offset)| quote!(#base.read(#offset))));
        quote!(#bases let #name = [#(#reads),*];)
    };
    match step {
        Step::Barrier if plan.scope() == Scope::Warp => quote!(lane.warp_barrier();),
        Step::Barrier => quote!(lane.block_barrier();),
        Step::Arrive => quote!(lane.cluster_arrive();),
        Step::Wait => quote!(lane.cluster_wait();),
        Step::ClusterBarrier => quote!(lane.cluster_barrier();),
        Step::Write(part, addresses) => {
            let (bases, places) = places("to", &shared(*part), addresses);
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
        // The values' other parts have yet to be written, so they stay.
        Step::Read(bank, part, addresses) if plan.value_parts > 1 && (*bank == Bank::Values || *part > 0) => {
            let ((bases, places), name) = (places("from", &shared(*part), addresses), bank_name(*bank));
            let merges = places.iter().enumerate().map(|(slot, (base, offset))| {
                let slot = number(slot);
                quote!(#base.merge(#offset, #name[#slot]))
            });
            quote!(#bases let #name = [#(#merges),*];)
        }
        Step::Read(bank, part, addresses) => read(*bank, places("from", &shared(*part), addresses)),
        Step::Twiddles(addresses) => read(Bank::Twiddles, places("roots", &quote!(TWIDDLES.at), addresses)),
        Step::Apply(function) => {
            let function = &program.functions[*function];
            let (name, banks) = (ident(&function.name), function.banks.iter().map(|&(bank, _)| bank_name(bank)));
            let lane = arithmetic::tests_lane(function).then(|| quote!(lane.number));
            quote!(let x = lane.compute(#[inline(always)] || #name(#(#banks,)* #lane));)
        }
    }
}

/// A `let` for each distinct base, and each address as one of those variables and an offset.
type Places = (TokenStream, Vec<(Ident, Literal)>);

fn places(prefix: &str, memory: &TokenStream, addresses: &[Address]) -> Places {
    let (mut bindings, mut bases) = (TokenStream::new(), Vec::new());
    let name = |index: usize| if index == 0 { ident(prefix) } else { format_ident!("{prefix}_{}", index + 1) };
    let mut place = |Address { base, offset, lanes, .. }: &Address| {
        let known = bases.iter().position(|known| *known == (base.clone(), *lanes));
        let name = name(known.unwrap_or(bases.len()));
        if known.is_none() {
            bases.push((base.clone(), *lanes));
            let (base, limit) =
                (index(base, Binding::Loosest), lanes.map(number).map(|lanes| quote!(.for_lanes_below(#lanes))));
            bindings.extend(quote!(let #name = #memory(#base) #limit;));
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
        let (a, b) = (index(a, Binding::Loosest), index(b, Binding::TighterThanSum));
        if around == Binding::Loosest { quote!(#a #sign #b) } else { quote!((#a #sign #b)) }
    };
    let product = |a, sign: TokenStream, &b| {
        let (a, b) = (index(a, Binding::TighterThanSum), number(b));
        quote!(#a #sign #b)
    };
    match value {
        Index::Lane => quote!(lane.number),
        &Index::Const(value) => quote::ToTokens::into_token_stream(number(value)),
        Index::Listed(entries) => {
            let (len, entries) = (number(entries.len()), entries.iter().map(|&entry| number(entry.into())));
            quote!(lane.entry({ static LIST: [u16; #len] = [#(#entries),*]; &LIST }))
        }
        Index::Add(a, b) => sum(a, quote!(+), b),
        Index::Sub(a, b) => sum(a, quote!(-), b),
        Index::Mul(a, b) => product(a, quote!(*), b),
        Index::Div(a, b) => product(a, quote!(/), b),
        Index::Rem(a, b) => product(a, quote!(%), b),
    }
}
