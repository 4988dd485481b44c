//! The transforms of an FFT kernel, planned for one block.

use fft_codegen::{BlockPlan, Body, Plan, Setting};
use proc_macro2::{Ident, Span, TokenStream};
use quote::quote;

use crate::description::{self, Siblings};
use crate::options::{self, Transform};
use crate::support::Errors;

pub struct KernelPlan {
    pub block: BlockPlan,
    /// For each transform.
    pub variants: Vec<Vec<Plan>>,
    /// Those that the attribute gives its transforms. A kernel's only one needs none.
    pub names: Vec<Ident>,
}

impl KernelPlan {
    pub fn new(transforms: &[Transform], body: Body) -> syn::Result<Self> {
        let span = |transform: &Transform| transform.name.as_ref().map_or(Span::call_site(), Ident::span);
        let mut errors = Errors::default();
        let judge = |settings: &[Setting]| Plan::for_body(settings, body);
        let plan =
            |transform: &Transform| errors.keep(options::read(transform.options.clone(), span(transform), judge));
        let plans = Vec::from_iter(transforms.iter().map(plan));
        let block = BlockPlan::of_kernel(errors.finish(plans.into_iter().collect())?);
        let block = block.map_err(|clash| syn::Error::new(span(&transforms[clash.transform]), clash.message))?;
        Ok(Self { variants: block.variants(), block, names: options::names(transforms) })
    }

    fn plans(&self) -> impl Iterator<Item = &Plan> {
        self.block.transforms.iter().map(|transform| &transform.plan)
    }

    /// Bit n is set if a transform has n axes.
    pub fn axes(&self) -> u8 {
        self.plans().fold(0, |all, plan| all | 1 << plan.config.sides.len())
    }

    /// The arguments of the `Fft` for a parameter with this name, as the module around the kernel's writes them.
    pub fn fft_arguments(&self, kernel: &Ident, parameter: &Ident, lifetime: TokenStream) -> TokenStream {
        let own = self.names.iter().position(|name| name == parameter);
        let module = own.map(|_| quote!(#parameter::));
        match self.block.transforms[own.unwrap_or(0)].plan.config.sides.len() {
            1 => quote!(#kernel::#module Kernel<#lifetime>),
            axes => quote!(#kernel::#module Kernel<#lifetime>, [usize; #axes]),
        }
    }

    /// For the kernel's module: each transform's `Kernel`. That name alone is the first's.
    pub fn descriptions(&self) -> TokenStream {
        let (Some(first), Some(last)) = (self.names.first(), self.names.last()) else {
            return described(self.block.first(), &self.variants[0], &Siblings::none(self.block.first()), quote!());
        };
        let siblings = Siblings {
            ends: [first, last].map(|name| quote!(super::#name::Kernel<'static>)),
            count: self.names.len(),
            most_axes: self.axes().ilog2() as usize,
        };
        let modules = self.plans().zip(&self.variants).zip(&self.names).map(|((plan, variants), name)| {
            let items = described(plan, variants, &siblings, quote!(pub(super)));
            quote! {
                /// One of the kernel's transforms.
                pub mod #name { #items }
            }
        });
        quote!(#(#modules)* use self::#first::Kernel;)
    }
}

/// `visibility` reaches the kernel's module.
fn described(plan: &Plan, variants: &[Plan], siblings: &Siblings, visibility: TokenStream) -> TokenStream {
    let traits = description::print(plan, variants, &quote!(Kernel<'_>), siblings);
    quote! {
        /// The kernel's FFT. Its constants are those of `Description`.
        #[derive(Clone, Copy, Debug)]
        pub struct Kernel<'launch>(::core::marker::PhantomData<&'launch ()>);

        impl<'launch> Kernel<'launch> {
            /// The lifetime keeps an `Fft` and its fragments from outliving their thread.
            #visibility const fn within(_scope: &'launch ()) -> Self {
                Self(::core::marker::PhantomData)
            }
        }

        #traits
    }
}
