//! Reads the attribute's tokens as settings, and puts fft-codegen's verdict on the tokens at fault.

use fft_codegen::{Setting, Site, Value};
use proc_macro2::{Ident, Span, TokenStream};
use quote::{ToTokens, quote};
use syn::ext::IdentExt;
use syn::parse::{Parse, ParseStream, Parser};
use syn::punctuated::Punctuated;
use syn::{BinOp, Expr, ExprArray, ExprLit, ExprTuple, Lit, Token, UnOp};

use crate::support::Errors;

/// Each costs a kernel's time to compile.
const MAX_EPTS: usize = 8;
/// Each is planned for every number of threads that another could have.
const MAX_TRANSFORMS: usize = 8;

type Verdict<T> = Result<T, Vec<fft_codegen::Error>>;

struct Pair {
    name: Ident,
    value: Expr,
}

impl Parse for Pair {
    fn parse(input: ParseStream) -> syn::Result<Self> {
        let name = Ident::parse_any(input).map_err(|_| input.error("expected `option = value`, as in `size = 512`"))?;
        if input.parse::<Option<Token![=]>>()?.is_none() || input.is_empty() || input.peek(Token![,]) {
            return Err(syn::Error::new(
                name.span(),
                format!("expected `option = value`, as in `dir = forward`, not `{name}` alone"),
            ));
        }
        Ok(Self { name, value: input.parse()? })
    }
}

impl ToTokens for Pair {
    fn to_tokens(&self, tokens: &mut TokenStream) {
        let Self { name, value } = self;
        tokens.extend(quote!(#name = #value));
    }
}

/// What stands between two commas of the attribute.
enum Entry {
    Option(Pair),
    /// `name(options)`.
    Transform(Ident, Punctuated<Pair, Token![,]>),
}

impl Parse for Entry {
    fn parse(input: ParseStream) -> syn::Result<Self> {
        if !input.peek2(syn::token::Paren) {
            return input.parse().map(Self::Option);
        }
        let name = input.parse()?;
        let options;
        syn::parenthesized!(options in input);
        Ok(Self::Transform(name, Punctuated::parse_terminated(&options)?))
    }
}

impl ToTokens for Entry {
    fn to_tokens(&self, tokens: &mut TokenStream) {
        match self {
            Self::Option(pair) => pair.to_tokens(tokens),
            Self::Transform(name, options) => tokens.extend(quote!(#name(#options))),
        }
    }
}

/// One of a kernel's transforms.
pub struct Transform {
    /// A kernel's only transform needs none.
    pub name: Option<Ident>,
    pub options: TokenStream,
}

/// Each transform has its own options, and those outside all parentheses that it does not state.
pub fn transforms(options: &TokenStream) -> syn::Result<Vec<Transform>> {
    let entries = Punctuated::<Entry, Token![,]>::parse_terminated.parse2(options.clone())?;
    let shared = entries.iter().filter_map(|entry| if let Entry::Option(pair) = entry { Some(pair) } else { None });
    let mut transforms: Vec<Transform> = Vec::new();
    for entry in &entries {
        let Entry::Transform(name, own) = entry else { continue };
        if transforms.iter().any(|earlier| earlier.name.as_ref() == Some(name)) {
            return Err(syn::Error::new(name.span(), format!("two transforms are named `{name}`")));
        }
        if transforms.len() == MAX_TRANSFORMS {
            return Err(syn::Error::new(name.span(), format!("a kernel has at most {MAX_TRANSFORMS} transforms")));
        }
        let pairs = own.iter().chain(shared.clone().filter(|pair| own.iter().all(|own| own.name != pair.name)));
        transforms.push(Transform { name: Some(name.clone()), options: quote!(#(#pairs),*) });
    }
    Ok(if transforms.is_empty() { vec![Transform { name: None, options: options.clone() }] } else { transforms })
}

pub fn names(transforms: &[Transform]) -> Vec<Ident> {
    transforms.iter().filter_map(|transform| transform.name.clone()).collect()
}

/// What `judge` makes of the options. A mistake in none of them is put on `whole`.
pub fn read<T>(options: TokenStream, whole: Span, judge: impl Fn(&[Setting]) -> Verdict<T>) -> syn::Result<T> {
    let pairs = Punctuated::<Pair, Token![,]>::parse_terminated.parse2(options)?;
    let setting = |pair: &Pair| Setting { name: pair.name.unraw().to_string(), value: value(&pair.value) };
    let spanned = |error: fft_codegen::Error| match error.site {
        Site::Description => syn::Error::new(whole, error),
        Site::Name(index) => syn::Error::new_spanned(&pairs[index].name, error),
        Site::Value(index) => syn::Error::new_spanned(&pairs[index].value, error),
    };
    let verdict = judge(&pairs.iter().map(setting).collect::<Vec<_>>());
    verdict.or_else(|mistakes| Errors(mistakes.into_iter().map(spanned).collect()).finish(None))
}

/// Where `ept` is a list: each of its numbers, and the options with only that one.
pub fn each_ept(options: &TokenStream) -> syn::Result<Option<Vec<(i128, TokenStream)>>> {
    let Ok(entries) = Punctuated::<Entry, Token![,]>::parse_terminated.parse2(options.clone()) else { return Ok(None) };
    let list = entries.iter().enumerate().find_map(|(place, entry)| match entry {
        Entry::Option(Pair { name, value }) if name == "ept" => Some((place, name, list(value)?)),
        _ => None,
    });
    let Some((place, name, list)) = list else { return Ok(None) };
    if !(1..=MAX_EPTS).contains(&list.elems.len()) {
        let message = format!("a list for `ept` has from 1 to {MAX_EPTS} numbers, as in `ept = [8, 16, 32]`");
        return Err(syn::Error::new_spanned(list, message));
    }
    let mut all = Vec::new();
    for item in &list.elems {
        // What is no number is refused with the other options.
        let ept = evaluate(item).unwrap_or(0);
        if ept != 0 && all.iter().any(|(earlier, _)| *earlier == ept) {
            return Err(syn::Error::new_spanned(item, format!("the list for `ept` has {ept} twice")));
        }
        let entry = |(own, entry)| if own == place { quote!(#name = #item) } else { quote!(#entry) };
        let entries = entries.iter().enumerate().map(entry);
        all.push((ept, quote!(#(#entries),*)));
    }
    Ok(Some(all))
}

fn list(expression: &Expr) -> Option<&ExprArray> {
    match expression {
        Expr::Array(list) => Some(list),
        Expr::Group(group) => list(&group.expr),
        _ => None,
    }
}

fn value(expression: &Expr) -> Value {
    match expression {
        Expr::Array(ExprArray { elems, .. }) | Expr::Tuple(ExprTuple { elems, .. }) => {
            return Value::List(elems.iter().map(value).collect());
        }
        Expr::Repeat(repeat) if let Some(count @ 0..=8) = evaluate(&repeat.len) => {
            return Value::List(vec![value(&repeat.expr); count as usize]);
        }
        Expr::Group(group) => return value(&group.expr),
        _ => {}
    }
    evaluate(expression)
        .map_or_else(|| Value::Word(expression.to_token_stream().to_string().replace(" :: ", "::")), Value::Number)
}

/// Arithmetic on whole literals, such as `1 << 12`.
fn evaluate(expression: &Expr) -> Option<i128> {
    match expression {
        Expr::Lit(ExprLit { lit: Lit::Int(literal), .. }) => literal.base10_parse().ok(),
        Expr::Group(group) => evaluate(&group.expr),
        Expr::Paren(parenthesized) => evaluate(&parenthesized.expr),
        Expr::Unary(unary) if matches!(unary.op, UnOp::Neg(_)) => evaluate(&unary.expr)?.checked_neg(),
        Expr::Binary(binary) => {
            let a = evaluate(&binary.left)?;
            let b = evaluate(&binary.right)?;
            let power_of_two = || 2_i128.checked_pow(b.try_into().ok()?);
            match binary.op {
                BinOp::Add(_) => a.checked_add(b),
                BinOp::Sub(_) => a.checked_sub(b),
                BinOp::Mul(_) => a.checked_mul(b),
                BinOp::Div(_) => a.checked_div(b),
                BinOp::Rem(_) => a.checked_rem(b),
                BinOp::Shl(_) => a.checked_mul(power_of_two()?),
                BinOp::Shr(_) => a.checked_div_euclid(power_of_two()?),
                _ => None,
            }
        }
        _ => None,
    }
}
