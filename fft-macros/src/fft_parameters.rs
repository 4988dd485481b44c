//! Matches a kernel's `Fft` parameters with its transforms, and gives each its type.

use proc_macro2::{Ident, TokenStream, TokenTree};
use quote::{ToTokens, format_ident, quote};
use syn::{FnArg, ItemFn, Pat, PatType, PathArguments, Type, TypeGroup, TypeParen, TypeReference};

use crate::signature::is_fft;
use crate::support::{Errors, flatten, root};

fn as_fft(input: &FnArg) -> Option<&PatType> {
    if let FnArg::Typed(typed) = input { Some(typed).filter(|typed| is_fft(&typed.ty)) } else { None }
}

fn name(parameter: &PatType) -> Ident {
    if let Pat::Ident(binding) = &*parameter.pat { binding.ident.clone() } else { format_ident!("_") }
}

/// The name of the kernel's `Fft`, if it has just one.
pub fn only_name(function: &ItemFn) -> Option<Ident> {
    let mut names = function.sig.inputs.iter().filter_map(as_fft).map(name);
    names.next().filter(|_| names.next().is_none())
}

/// `transforms` are the names in the attribute, if it has any.
pub fn check(function: &ItemFn, transforms: &[Ident], errors: &mut Errors) {
    let parameters = Vec::from_iter(function.sig.inputs.iter().filter_map(as_fft));
    let Some(first) = transforms.first() else {
        let message = "this kernel has one `Fft`, which can transform any number of times\n\
                       help: for several, name each in the attribute, as in `narrow(size = 256, …), wide(size = 1024, …)`";
        return parameters.iter().skip(1).for_each(|extra| errors.add(extra, message));
    };
    let mut missing = transforms.iter().filter(|&transform| parameters.iter().all(|&own| name(own) != *transform));
    for &parameter in parameters.iter().filter(|&&own| !transforms.contains(&name(own))) {
        let fix = missing.next().map_or("remove it".into(), |transform| format!("call it `{transform}`"));
        errors.add(&parameter.pat, format!("the attribute has no transform of this name: {fix}"));
    }
    // A kernel with no `Fft` at all has its own error.
    for transform in missing.filter(|_| !parameters.is_empty()) {
        errors.add(transform, format!("this transform needs a parameter: add `{transform}: Fft`"));
    }
    if let Some(alias) = alias_in(function).filter(|_| transforms.len() > 1) {
        let kernel = &function.sig.ident;
        errors.add(
            alias,
            format!("this kernel has several transforms: name one, as in `{kernel}::{first}::Kernel::SIZE`"),
        );
    }
}

/// Where the body writes `Fft::`.
fn alias_in(function: &ItemFn) -> Option<Ident> {
    flatten(function.block.to_token_stream()).windows(2).find_map(|pair| match pair {
        [TokenTree::Ident(fft), TokenTree::Punct(colon)] if fft == "Fft" && colon.as_char() == ':' => Some(fft.clone()),
        _ => None,
    })
}

/// The user's function, in which `Fft` means this kernel's. `arguments` gives the type's, for a parameter's name and
/// a lifetime.
pub fn typed(function: &ItemFn, arguments: impl Fn(&Ident, TokenStream) -> TokenStream) -> ItemFn {
    let mut typed = function.clone();
    let mut first = None;
    for input in &mut typed.sig.inputs {
        if let (Some(own), FnArg::Typed(parameter)) = (as_fft(input).map(name), input) {
            let arguments = arguments(&own, quote!('_));
            fill(&mut parameter.ty, &PathArguments::AngleBracketed(syn::parse_quote!(<#arguments>)));
            first.get_or_insert(own);
        }
    }
    // Only where it is used, since the alias would hide the generic type from a nested helper.
    if let Some((fft, first)) = alias_in(function).zip(first) {
        let root = root();
        let arguments = arguments(&first, quote!('static));
        typed.block.stmts.insert(0, syn::parse_quote!(#[allow(unused)] type #fft = #root::Fft<#arguments>;));
    }
    typed
}

/// It keeps the user's token, so that their import is used.
fn fill(ty: &mut Type, arguments: &PathArguments) {
    match ty {
        Type::Group(TypeGroup { elem, .. })
        | Type::Paren(TypeParen { elem, .. })
        | Type::Reference(TypeReference { elem, .. }) => fill(elem, arguments),
        Type::Path(path) => {
            path.path.segments.iter_mut().rev().take(1).for_each(|last| last.arguments = arguments.clone())
        }
        _ => {}
    }
}
