//! Expands an attribute on a function.

use fft_codegen::{LaunchBounds, Plan};
use fft_handoff::Marker;
use proc_macro2::{TokenStream, TokenTree};
use quote::{ToTokens, quote};
use syn::ItemFn;
use syn::ext::IdentExt;

use crate::gpu_code::Identity;
use crate::signature::{self, Form, Parameter};
use crate::support::{Errors, flatten, number, root};
use crate::{description, failed, launcher, options};

/// What the options come to.
struct Block {
    bounds: LaunchBounds,
    /// A `BlockShape`.
    shape: TokenStream,
    /// The items of the kernel's FFT, if it has one.
    fft: TokenStream,
}

pub fn expand(form: Form, option_tokens: &TokenStream, function: &ItemFn) -> TokenStream {
    let block = match form {
        Form::Fft => options::read(option_tokens.clone(), Plan::new).map(|plan| planned(&plan)),
        Form::HandWritten => options::read(option_tokens.clone(), LaunchBounds::new).map(free),
    };
    let typed = with_fft_type(function);
    let mut errors = Errors::default();
    let checked = errors.keep(block).zip(errors.keep(signature::parameters(form, &function.sig)));
    match errors.finish(checked) {
        Ok((block, parameters)) => {
            let module = module(form, function, &Identity::new(function, option_tokens), block, &parameters);
            quote!(#typed #module)
        }
        Err(errors) => failed::kernel(form, typed, &errors),
    }
}

fn planned(plan: &Plan) -> Block {
    let [threads, rows, shared_bytes] = [plan.block_threads(), plan.ffts_per_block, plan.shared_bytes()].map(number);
    let traits = description::print(plan, &quote!(Kernel<'_>));
    Block {
        bounds: LaunchBounds { max_threads: Some(plan.block_threads()), min_blocks: plan.min_resident_blocks() },
        shape: quote!(Planned { threads: #threads, rows: #rows, shared_bytes: #shared_bytes }),
        fft: quote! {
            /// The kernel's FFT. Its constants are those of `Description`.
            #[derive(Clone, Copy, Debug)]
            pub struct Kernel<'launch>(::core::marker::PhantomData<&'launch ()>);

            impl<'launch> Kernel<'launch> {
                /// The lifetime keeps an `Fft` and its fragments from outliving their thread.
                const fn within(_scope: &'launch ()) -> Self {
                    Self(::core::marker::PhantomData)
                }
            }

            #traits
        },
    }
}

fn free(bounds: LaunchBounds) -> Block {
    let most = bounds.max_threads.map(number).map_or(quote!(None), |threads| quote!(Some(#threads)));
    Block { bounds, shape: quote!(Free(#most)), fft: TokenStream::new() }
}

/// The user's function, in which `Fft` means this kernel's.
fn with_fft_type(function: &ItemFn) -> ItemFn {
    let (root, name) = (root(), &function.sig.ident);
    let mut typed = function.clone();
    let has_fft = signature::fill_in_fft(&mut typed.sig, &quote!(#name::Kernel<'_>));

    // Only where `Fft::` is written, since the alias would hide the generic type from a nested helper.
    let tokens = flatten(function.block.to_token_stream());
    let used = tokens.windows(2).find_map(|pair| match pair {
        [TokenTree::Ident(fft), TokenTree::Punct(colon)] if fft == "Fft" && colon.as_char() == ':' => Some(fft),
        _ => None,
    });
    if let Some(fft) = used.filter(|_| has_fft) {
        let alias = syn::parse_quote!(#[allow(unused)] type #fft = #root::Fft<#name::Kernel<'static>>;);
        typed.block.stmts.insert(0, alias);
    }
    typed
}

fn module(form: Form, function: &ItemFn, identity: &Identity, block: Block, parameters: &[Parameter]) -> TokenStream {
    let (root, visibility, name) = (root(), &function.vis, &function.sig.ident);
    let Block { bounds: LaunchBounds { max_threads, min_blocks }, shape, fft } = block;
    let label = name.unraw().to_string();
    let entry = entry_name(&label);
    let marker =
        Marker { key: identity.key.clone(), entry: entry.clone(), max_threads, min_blocks, module_path: String::new() };
    let launcher = launcher::print(form, &function.sig, parameters, &marker);
    let (ptx, build_errors) = identity.find_ptx();
    let summary = format!(" What launches the kernel `{label}`.");
    quote! {
        #[doc = #summary]
        #[allow(dead_code, unused_imports, unreachable_pub, non_snake_case)]
        #visibility mod #name {
            /// The compiled kernel.
            #[cfg(not(target_arch = "nvptx64"))]
            pub static INFO: #root::KernelInfo =
                #root::KernelInfo::new(#label, #entry, launcher::__PARAMETERS, #root::__private::BlockShape::#shape, #ptx);

            #[cfg(not(target_arch = "nvptx64"))]
            pub use self::launcher::launch;

            #launcher
            #fft
            #build_errors
        }
    }
}

/// PTX takes only ASCII names, and reserves some; the suffix avoids them all.
fn entry_name(kernel: &str) -> String {
    let ascii: String = kernel.chars().map(|letter| if letter.is_ascii() { letter } else { '_' }).collect();
    format!("{ascii}_kernel")
}
