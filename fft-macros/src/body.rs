//! Tells from a kernel's text what its body asks of a thread, which guides the default `ept`.
//!
//! Both builds see the same text, so they agree without compiling anything. A wrong guess costs only speed.

use fft_codegen::Body;
use proc_macro2::Ident;
use syn::visit::{self, Visit};
use syn::{Expr, ItemFn, PathSegment};

/// `fft` is the name of the kernel's `Fft`.
pub fn of(function: &ItemFn, fft: &Ident) -> Body {
    let mut inputs = Inputs::default();
    inputs.visit_signature(&function.sig);
    let body = if inputs.has_halves { Body::Narrow } else { Body::Straight };
    let mut reader = Reader { fft, seen: Seen::default(), body };
    reader.visit_block(&function.block);
    reader.body
}

/// Looks for `f16` and `bf16` in the items of an `Input`.
#[derive(Default)]
struct Inputs {
    is_within: bool,
    has_halves: bool,
}

impl Visit<'_> for Inputs {
    fn visit_path_segment(&mut self, segment: &PathSegment) {
        let outer = self.is_within;
        self.has_halves |= outer && (segment.ident == "f16" || segment.ident == "bf16");
        self.is_within |= segment.ident == "Input";
        visit::visit_path_segment(self, segment);
        self.is_within = outer;
    }
}

/// What a part of the body has.
#[derive(Clone, Copy, Default)]
struct Seen {
    transform: bool,
    other_work: bool,
}

struct Reader<'a> {
    fft: &'a Ident,
    /// In the innermost loop or closure.
    seen: Seen,
    body: Body,
}

impl Reader<'_> {
    fn is_fft(&self, expression: &Expr) -> bool {
        match expression {
            Expr::Path(path) => path.path.is_ident(self.fft),
            Expr::Reference(reference) => self.is_fft(&reference.expr),
            Expr::Group(group) => self.is_fft(&group.expr),
            _ => false,
        }
    }

    /// A closure with a transform in it is no `map`'s, and is there to be called again and again.
    fn repeated(&mut self, visit: impl FnOnce(&mut Self)) {
        let outer = std::mem::take(&mut self.seen);
        visit(self);
        let Seen { transform, other_work } = self.seen;
        if transform {
            self.body = self.body.max(if other_work { Body::Busy } else { Body::OnlyTransforms });
        }
        self.seen = Seen { transform: outer.transform | transform, other_work: outer.other_work | other_work };
    }
}

impl Visit<'_> for Reader<'_> {
    fn visit_expr(&mut self, expression: &Expr) {
        match expression {
            Expr::ForLoop(repeat) => {
                self.visit_expr(&repeat.expr);
                return self.repeated(|reader| reader.visit_block(&repeat.body));
            }
            Expr::While(_) | Expr::Loop(_) | Expr::Closure(_) => {
                return self.repeated(|reader| visit::visit_expr(reader, expression));
            }
            Expr::MethodCall(call) if call.method == "forward" || call.method == "inverse" => {
                self.seen.transform = true
            }
            // What a helper does with it cannot be seen.
            Expr::Call(call) if call.args.iter().any(|argument| self.is_fft(argument)) => self.body = Body::Busy,
            Expr::MethodCall(_) | Expr::Call(_) | Expr::Index(_) => self.seen.other_work = true,
            // With a literal it only counts or scales. Anything else may be a second fragment.
            Expr::Binary(binary) => self.seen.other_work |= !matches!(*binary.right, Expr::Lit(_)),
            _ => {}
        }
        visit::visit_expr(self, expression);
    }

    fn visit_macro(&mut self, _: &syn::Macro) {
        self.seen.other_work = true;
    }
}

#[cfg(test)]
mod tests {
    use quote::{format_ident, quote};

    use super::*;

    #[test]
    fn a_body_is_told_by_its_loops_and_its_helpers() {
        for (code, expected) in [
            (quote!(fft.store(y, fft.inverse(fft.forward(x).map(|k, z| z * h[k])))), Body::Straight),
            (quote!(for _ in 0..n { x = x.map(|_, z| square(z)); } fft.forward(x)), Body::Straight),
            (quote!((0..n).fold(fft.load(x), |x, _| fft.forward(x))), Body::OnlyTransforms),
            (
                quote!(for _ in 0..n.min(9) {
                    x = fft.inverse(fft.forward(x)) * 0.5;
                }),
                Body::OnlyTransforms,
            ),
            (
                quote!(for _ in 0..n {
                    x = fft.inverse(fft.forward(x) * filter);
                }),
                Body::Busy,
            ),
            (
                quote!(loop {
                    for _ in 0..n {
                        x = fft.forward(x);
                    }
                    x = x.map(|k, z| z * h[k]);
                }),
                Body::Busy,
            ),
            (
                quote!(while x.max() > 1.0 {
                    x = fft.forward(x);
                }),
                Body::Busy,
            ),
            (quote!(fft.store(y, advance(fft, fft.load(x)))), Body::Busy),
        ] {
            assert_eq!(of(&syn::parse_quote!(fn kernel() { #code }), &format_ident!("fft")), expected, "{code}");
        }
    }

    #[test]
    fn only_an_input_of_halves_is_narrow() {
        let of = |parameters| of(&syn::parse_quote!(fn kernel(#parameters) {}), &format_ident!("fft"));
        assert_eq!(of(quote!(x: fft_kernel::Input<Complex<half::bf16>>)), Body::Narrow);
        assert_eq!(of(quote!(x: Input<f32>, y: Output<f16>)), Body::Straight);
    }
}
