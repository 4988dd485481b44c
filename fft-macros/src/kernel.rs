//! Expands an attribute on a function.

use fft_codegen::{Body, LaunchBounds};
use fft_ptx::handoff::{IndependentBlock, Marker, RowPlan};
use proc_macro2::{Ident, Span, TokenStream};
use quote::quote;
use syn::ItemFn;
use syn::ext::IdentExt;

use crate::gpu_code::Identity;
use crate::kernel_plan::KernelPlan;
use crate::signature::{self, Form, Parameter};
use crate::support::{Errors, number, root};
use crate::{body, entry, failed, fft_parameters, launcher, options};

/// What the options come to.
struct Block {
    bounds: LaunchBounds,
    max_registers: Option<usize>,
    /// Blocks in a cluster.
    cluster: usize,
    rows: Option<RowPlan>,
    /// A `BlockShape`.
    shape: TokenStream,
    /// The items of the kernel's transforms, if it has any.
    fft: TokenStream,
    /// As in [`KernelPlan::axes`].
    axes: u8,
}

pub fn expand(form: Form, options: &TokenStream, function: &ItemFn) -> TokenStream {
    build(form, options, function, &function.sig.ident).unwrap_or_else(|errors| refuse(form, function, &errors))
}

/// The function and its module. `kernel` is the name that the user knows it by.
pub fn build(form: Form, option_tokens: &TokenStream, function: &ItemFn, kernel: &Ident) -> syn::Result<TokenStream> {
    let identity = match form {
        Form::Fft => Identity::keepable(function, option_tokens),
        _ => Identity::new(function, option_tokens),
    };
    if let Some(names) = identity.leave_out() {
        return Ok(names);
    }
    let mut errors = Errors::default();
    if form != Form::Fft {
        let bounds = errors.keep(options::read(option_tokens.clone(), Span::call_site(), LaunchBounds::new));
        let checked = bounds.zip(errors.keep(signature::parameters(form, &function.sig)));
        let (bounds, parameters) = errors.finish(checked)?;
        let module = module(form, kernel, function, &identity, free(bounds), &parameters);
        return Ok(quote!(#function #module));
    }
    let transforms = errors.keep(options::transforms(option_tokens));
    let body = fft_parameters::only_name(function).map_or(Body::Straight, |fft| body::of(function, &fft));
    let plan = transforms.as_ref().and_then(|transforms| errors.keep(KernelPlan::new(transforms, body)));
    let parameters = errors.keep(signature::parameters(form, &function.sig));
    if let Some(transforms) = &transforms {
        fft_parameters::check(function, &options::names(transforms), &mut errors);
    }
    if plan.as_ref().is_some_and(|plan| plan.block.first().config.group.is_some()) {
        signature::check_for_group(&function.sig, &mut errors);
    }
    let (plan, parameters) = errors.finish(plan.zip(parameters))?;
    let block = planned(&plan, signature::adds_rows(&function.sig));
    let module = module(form, kernel, function, &identity, block, &parameters);
    let typed = fft_parameters::typed(function, |own, lifetime| plan.fft_arguments(&function.sig.ident, own, lifetime));
    Ok(quote!(#typed #module))
}

pub fn refuse(form: Form, function: &ItemFn, errors: &syn::Error) -> TokenStream {
    let name = &function.sig.ident;
    failed::kernel(
        form,
        fft_parameters::typed(function, |_, lifetime| quote!(#name::Kernel<#lifetime>, #name::Number)),
        errors,
    )
}

/// A kernel that adds rows keeps its totals in registers too, so the plan's cap on them does not hold.
fn planned(kernel: &KernelPlan, adds_rows: bool) -> Block {
    let block = &kernel.block;
    let plan = block.heaviest();
    let root = root();
    let capped = |registers: Option<usize>| registers.filter(|_| !adds_rows);
    let across = plan.across().into_iter().map(|block| {
        let [rows, pitch] = [block.rows, block.pitch].map(number);
        let registers = optional(capped(block.max_registers));
        quote!(#root::__private::Across { rows: #rows, pitch: #pitch, max_registers: #registers })
    });
    let [threads, rows, shared_bytes, cluster] =
        [block.threads, plan.ffts_per_block, block.shared_bytes, block.cluster_blocks].map(number);
    let group = number(plan.config.group.unwrap_or(1));
    let row_lens = [plan.config.size, plan.spectrum_len()].map(number);
    let in_parts = kernel.variants[0].iter().map(|variant| {
        let [parts, pitch] = [variant.value_parts, variant.row_shared_bytes()].map(number);
        quote!(#root::__private::InParts { parts: #parts, pitch: #pitch })
    });
    let independent = plan.independent();
    let independent_shape = independent.map_or(quote!(None), |block| {
        let [rows, threads] = [block.rows, block.threads].map(number);
        quote!(Some(#root::__private::Independent { rows: #rows, threads: #threads }))
    });
    let row_plan = RowPlan {
        threads: plan.row_threads,
        is_alone: plan.config.ffts_per_block == Some(1),
        independent: independent.map(|block| IndependentBlock {
            rows: block.rows,
            threads: block.threads,
            max_registers: capped(block.max_registers),
        }),
    };
    Block {
        bounds: LaunchBounds { max_threads: Some(block.threads), min_blocks: 1 },
        max_registers: capped(block.max_registers),
        cluster: block.cluster_blocks,
        rows: (block.cluster_blocks == 1).then_some(row_plan),
        shape: quote! {
            Planned {
                threads: #threads,
                rows: #rows,
                group: #group,
                row_lens: [#(#row_lens),*],
                shared_bytes: #shared_bytes,
                cluster: #cluster,
                across: &[#(#across),*],
                in_parts: &[#(#in_parts),*],
                independent: #independent_shape,
            }
        },
        fft: kernel.descriptions(),
        axes: kernel.axes(),
    }
}

fn free(bounds: LaunchBounds) -> Block {
    let most = optional(bounds.max_threads);
    Block {
        bounds,
        max_registers: None,
        cluster: 1,
        rows: None,
        shape: quote!(Free(#most)),
        fft: TokenStream::new(),
        axes: 0,
    }
}

fn optional(value: Option<usize>) -> TokenStream {
    value.map(number).map_or(quote!(None), |value| quote!(Some(#value)))
}

fn module(
    form: Form,
    kernel: &Ident,
    function: &ItemFn,
    identity: &Identity,
    block: Block,
    parameters: &[Parameter],
) -> TokenStream {
    let visibility = &function.vis;
    let name = &function.sig.ident;
    let Block { bounds: LaunchBounds { max_threads, min_blocks }, max_registers, cluster, rows, shape, fft, axes } =
        block;
    let marker = Marker { max_threads, min_blocks, max_registers, cluster, rows, ..entry::marker(name, identity) };
    let launcher = launcher::print(form, kernel, &function.sig, parameters, &marker, axes);
    let launches = if form == Form::Fft { quote!(launch, launch_rows) } else { quote!(launch) };
    let info = entry::info(kernel, &marker, identity, &shape);
    let summary = format!(" What launches the kernel `{}`.", kernel.unraw());
    quote! {
        #[doc = #summary]
        #[allow(dead_code, unused_imports, unreachable_pub, non_snake_case)]
        #visibility mod #name {
            #[cfg(not(target_arch = "nvptx64"))]
            pub use self::launcher::{__export, #launches};

            #info
            #launcher
            #fft
        }
    }
}
