//! Expands a kernel whose `ept` may be a list: a hidden kernel for each number, and a module that picks among them.

use proc_macro2::{Ident, Literal, TokenStream};
use quote::{format_ident, quote};
use syn::ItemFn;
use syn::ext::IdentExt;

use crate::crossing::{crossings, from_launcher};
use crate::host_functions::HostFunctions;
use crate::signature::{self, Form, Parameter, Role, Rows, RowsType};
use crate::support::{local, root};
use crate::{entry, kernel, options};

pub fn expand(options: &TokenStream, function: &ItemFn) -> TokenStream {
    let built = options::each_ept(options).and_then(|epts| match epts {
        Some(epts) => build(options, &epts, function),
        None => kernel::build(Form::Fft, options, function, &function.sig.ident),
    });
    built.unwrap_or_else(|errors| kernel::refuse(Form::Fft, function, &errors))
}

fn build(options: &TokenStream, epts: &[(i128, TokenStream)], function: &ItemFn) -> syn::Result<TokenStream> {
    let root = root();
    let visibility = &function.vis;
    let name = &function.sig.ident;
    let label = name.unraw().to_string();
    let options = options.to_string();
    let mut kernels = Vec::new();
    let mut hidden = Vec::new();
    for (ept, options) in epts {
        let mut copy = function.clone();
        copy.sig.ident = format_ident!("__{label}_ept{}", ept.unsigned_abs(), span = name.span());
        copy.vis = syn::parse_quote!(pub);
        copy.attrs.push(syn::parse_quote!(#[doc(hidden)]));
        copy.attrs.push(syn::parse_quote!(#[allow(private_interfaces, unreachable_pub)]));
        kernels.push(kernel::build(Form::Fft, options, &copy, name)?);
        hidden.push(copy.sig.ident);
    }
    let (numbers, modules): (Vec<_>, Vec<_>) = epts
        .iter()
        .map(|(ept, _)| (Literal::i128_unsuffixed(*ept), format_ident!("ept{}", ept.unsigned_abs())))
        .unzip();
    let launcher = launcher(function, &signature::parameters(Form::Fft, &function.sig)?, &numbers, &modules);
    let attributes = function.attrs.iter().filter(|attribute| attribute.path().is_ident("doc"));
    let summary = format!(" What launches the kernel `{label}`.");
    Ok(quote! {
        #(#kernels)*

        #[doc = #summary]
        ///
        #(#attributes)*
        #[allow(dead_code, unused_imports, unreachable_pub, non_snake_case)]
        #visibility mod #name {
            #(#[doc(inline)] pub use super::#hidden::{self as #modules};)*
            #[cfg(not(target_arch = "nvptx64"))]
            pub use self::launcher::{__export, ept, launch, launch_rows, tune};

            #[cfg(not(target_arch = "nvptx64"))]
            static CHOICE: #root::__private::EptChoice = #root::__private::EptChoice {
                path: ::core::module_path!(),
                options: #options,
                kernels: &[#((#numbers, &#modules::INFO)),*],
            };

            #launcher
        }
    })
}

fn launcher(function: &ItemFn, parameters: &[Parameter], numbers: &[Literal], modules: &[Ident]) -> TokenStream {
    let root = root();
    let crossings = crossings(parameters, 0);
    let [queue, rows, ept] = ["queue", "rows", "ept"].map(local);
    let host = HostFunctions::new(&function.sig.ident, function.sig.unsafety.is_some(), &crossings);
    let passed = &host.passed;
    let passed = quote!(#(#passed),*);
    let launches = host.launches(quote!(self::__launch_at(#queue, self::ept(#queue), #rows, #passed)));
    let export = host.export(quote!(super::CHOICE.kernels[0].1));
    let at_ept = host.function(
        quote!(fn __launch_at),
        quote!(#ept: usize, #rows: ::core::option::Option<usize>,),
        quote!(()),
        quote! {
            unsafe {
                match (#ept, #rows) {
                    #((#numbers, ::core::option::Option::None) => super::#modules::launch(#queue, #passed),
                    (#numbers, ::core::option::Option::Some(#rows)) => super::#modules::launch_rows(#queue, #rows, #passed),)*
                    _ => ::core::unreachable!(),
                }
            }
        },
    );

    let mut loans = Vec::new();
    let mut copies = Vec::new();
    let mut written = Vec::new();
    for Parameter { name, role } in parameters {
        match role {
            Role::Rows(RowsType { kind, item, .. }) => {
                let item = from_launcher(item);
                loans.push(quote!(let #name = #root::__private::Lent::<#item>::new(&#name);));
                written.extend((*kind != Rows::Input).then_some(name));
            }
            Role::Slice(_) => loans.push(quote!(let #name = #root::__private::lent_slice(&#name);)),
            // A launch starts a histogram and a list anew, so there is nothing to put back.
            Role::Value(_) | Role::Histogram | Role::List(_) => {}
            _ => continue,
        }
        copies.push(quote!(::core::ptr::read(&#name)));
    }
    let tune = host.function(
        host.public_head(
            "tune",
            " Times each `ept` on these arguments, keeps the fastest, and launches it. It gives that `ept`.",
        ),
        quote!(),
        quote!(usize),
        quote! {
            unsafe {
                #(#loans)*
                super::CHOICE.tune(#queue, &[#(&#written),*], &|#ept| {
                    self::__launch_at(#queue, #ept, ::core::option::Option::None, #(#copies),*)
                })
            }
        },
    );
    entry::launcher_module(quote! {
        /// The `ept` that `launch` runs there: the tuned one, or else the first of the list.
        #[cfg(not(target_arch = "nvptx64"))]
        pub fn ept(#queue: &impl #root::Queue) -> usize {
            super::CHOICE.chosen(#queue)
        }

        #launches
        #export
        #at_ept
        #tune
    })
}
