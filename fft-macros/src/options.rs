//! Reads the attribute's tokens as settings, and puts fft-codegen's verdict on the tokens at fault.

use fft_codegen::{Setting, Site, Value};
use proc_macro2::{Ident, Span, TokenStream};
use quote::ToTokens;
use syn::ext::IdentExt;
use syn::parse::{Parse, ParseStream, Parser};
use syn::punctuated::Punctuated;
use syn::{BinOp, Expr, ExprLit, Lit, Token, UnOp};

use crate::support::Errors;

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

/// What `judge` makes of the options.
pub fn read<T>(options: TokenStream, judge: fn(&[Setting]) -> Result<T, Vec<fft_codegen::Error>>) -> syn::Result<T> {
    let pairs = Punctuated::<Pair, Token![,]>::parse_terminated.parse2(options)?;
    let setting = |pair: &Pair| Setting { name: pair.name.unraw().to_string(), value: value(&pair.value) };
    let spanned = |error: fft_codegen::Error| match error.site {
        Site::Description => syn::Error::new(Span::call_site(), error),
        Site::Name(index) => syn::Error::new_spanned(&pairs[index].name, error),
        Site::Value(index) => syn::Error::new_spanned(&pairs[index].value, error),
    };
    let verdict = judge(&pairs.iter().map(setting).collect::<Vec<_>>());
    verdict.or_else(|mistakes| Errors(mistakes.into_iter().map(spanned).collect()).finish(None))
}

fn value(expression: &Expr) -> Value {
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
            let (a, b) = (evaluate(&binary.left)?, evaluate(&binary.right)?);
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
