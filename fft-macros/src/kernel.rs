//! Expands the attribute on a function.

use fft_codegen::Plan;
use fft_handoff::Marker;
use proc_macro2::{TokenStream, TokenTree};
use quote::{ToTokens, quote};
use syn::ext::IdentExt;
use syn::{Item, ItemFn};

use crate::gpu_code::Identity;
use crate::signature::{self, Parameter};
use crate::support::{Errors, flatten, number, root};
use crate::{description, failed, launcher, options};

pub fn expand(option_tokens: TokenStream, item: TokenStream) -> TokenStream {
    let function = match syn::parse2(item.clone()).or_else(|_| with_unparsed_body(item.clone())) {
        Ok(Item::Fn(function)) => function,
        Ok(_) => {
            let error = syn::Error::new(proc_macro2::Span::call_site(), "`#[fft_kernel]` belongs on a function");
            return [error.into_compile_error(), item].into_iter().collect();
        }
        // The compiler reports the syntax error, in better words.
        Err(_) => return item,
    };
    let mut errors = Errors::default();
    let checked =
        errors.keep(options::plan(option_tokens.clone())).zip(errors.keep(signature::parameters(&function.sig)));
    let typed = with_fft_type(&function);
    match errors.or(checked) {
        Ok(checked) => {
            let (plan, parameters) = checked.expect("neither failed");
            let module = module(&function, &Identity::new(&function, &option_tokens), &plan, &parameters);
            quote!(#typed #module)
        }
        Err(errors) => failed::print(&typed, errors),
    }
}

/// A syntax error in the body must not take the launcher away, or each launch would add an error.
fn with_unparsed_body(item: TokenStream) -> syn::Result<Item> {
    let mut head: Vec<TokenTree> = item.into_iter().collect();
    let body = head.pop();
    let mut function: ItemFn = syn::parse2(quote!(#(#head)* {}))?;
    if let Some(TokenTree::Group(body)) = body {
        function.block.brace_token.span = body.delim_span();
        function.block.stmts.push(syn::Stmt::Expr(syn::Expr::Verbatim(body.stream()), None));
    }
    Ok(function.into())
}

/// The user's function, in which `Fft` means this kernel's.
fn with_fft_type(function: &ItemFn) -> ItemFn {
    let (root, name) = (root(), &function.sig.ident);
    let mut typed = function.clone();
    signature::fill_in_fft(&mut typed.sig, &quote!(#name::Kernel<'_>));

    // Only where `Fft::` is written, since the alias would hide the generic type from a nested helper.
    let tokens = flatten(function.block.to_token_stream());
    let used = tokens.windows(2).find_map(|pair| match pair {
        [TokenTree::Ident(fft), TokenTree::Punct(colon)] if fft == "Fft" && colon.as_char() == ':' => Some(fft),
        _ => None,
    });
    if let Some(fft) = used {
        let alias = syn::parse_quote!(#[allow(unused)] type #fft = #root::Fft<#name::Kernel<'static>>;);
        typed.block.stmts.insert(0, alias);
    }
    typed
}

fn module(function: &ItemFn, identity: &Identity, plan: &Plan, parameters: &[Parameter]) -> TokenStream {
    let (root, visibility, name) = (root(), &function.vis, &function.sig.ident);
    let label = name.unraw().to_string();
    let marker = Marker {
        key: identity.key.clone(),
        entry: entry_name(&label),
        max_threads: plan.block_threads(),
        min_blocks: plan.min_resident_blocks(),
        module_path: String::new(),
    };
    let launcher = launcher::print(&function.sig, parameters, &marker);
    let transform = description::print(plan, &quote!(super::Kernel<'_>));
    let (ptx, build_errors) = identity.find_ptx();
    let [threads, rows, shared_bytes] = [plan.block_threads(), plan.ffts_per_block, plan.shared_bytes()].map(number);
    let summary = format!(" The launcher and the FFT of the kernel `{label}`.");
    quote! {
        #[doc = #summary]
        #[allow(dead_code, unused_imports, unreachable_pub, non_snake_case)]
        #visibility mod #name {
            /// The kernel's FFT. Its constants are those of `Description`.
            #[derive(Clone, Copy, Debug)]
            pub struct Kernel<'launch>(::core::marker::PhantomData<&'launch ()>);

            impl<'launch> Kernel<'launch> {
                /// The lifetime keeps an `Fft` and its fragments from outliving their thread.
                const fn within(_scope: &'launch ()) -> Self {
                    Self(::core::marker::PhantomData)
                }
            }

            /// The compiled kernel.
            #[cfg(not(target_arch = "nvptx64"))]
            pub static INFO: #root::KernelInfo = #root::KernelInfo::new(#label, #threads, #rows, #shared_bytes, #ptx);

            #[cfg(not(target_arch = "nvptx64"))]
            pub use self::launcher::launch;

            #launcher
            #transform
            #build_errors
        }
    }
}

/// PTX takes only ASCII names, and reserves some; the suffix avoids them all.
fn entry_name(kernel: &str) -> String {
    let ascii: String = kernel.chars().map(|letter| if letter.is_ascii() { letter } else { '_' }).collect();
    format!("{ascii}_kernel")
}
