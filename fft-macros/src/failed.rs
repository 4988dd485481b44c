//! What a failed expansion leaves: the errors, and the user's function, so that the editor keeps working.
//!
//! A type that is a `compile_error!` silences every error that depends on it. So one such type stands in for the
//! description and for the launcher, and neither the body nor a launch site adds a second error.

use proc_macro2::TokenStream;
use quote::quote;
use syn::ItemFn;

pub fn print(function: &ItemFn, errors: syn::Error) -> TokenStream {
    let (visibility, name) = (&function.vis, &function.sig.ident);
    let mut errors = errors.into_iter().map(syn::Error::into_compile_error);
    let first = errors.next();
    quote! {
        #[allow(unused)]
        #function

        #[allow(unused, missing_docs, non_upper_case_globals)]
        #visibility mod #name {
            #(#errors)*
            pub type Kernel<'launch> = #first;
            pub const launch: Kernel = loop {};
            pub const INFO: Kernel = loop {};
        }
    }
}
