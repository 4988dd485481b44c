//! Decides what an attribute stands on.

use proc_macro2::{Span, TokenStream, TokenTree};
use quote::quote;
use syn::{Item, ItemFn};

use crate::signature::Form;
use crate::{callback, ept_list, kernel, unit_struct};

pub fn expand(form: Form, options: TokenStream, item: TokenStream) -> TokenStream {
    let message = match (syn::parse2(item.clone()).or_else(|_| with_unparsed_body(item.clone())), form) {
        (Ok(Item::Fn(function)), Form::Callback) => return callback::expand(&options, &function),
        (Ok(Item::Fn(function)), Form::Fft) => return ept_list::expand(&options, &function),
        (Ok(Item::Fn(function)), Form::HandWritten) => return kernel::expand(form, &options, &function),
        (Ok(Item::Struct(description)), Form::Fft) => return unit_struct::expand(options, &description),
        // The compiler reports the syntax error, in better words.
        (Err(_), _) => return item,
        (Ok(_), Form::Fft) => "`#[fft_kernel]` belongs on a function, or on a unit struct such as `struct Fft128;`",
        (Ok(_), Form::HandWritten) => "`#[gpu_kernel]` belongs on a function",
        (Ok(_), Form::Callback) => "`#[fft_callback]` belongs on a function",
    };
    [syn::Error::new(Span::call_site(), message).into_compile_error(), item].into_iter().collect()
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
