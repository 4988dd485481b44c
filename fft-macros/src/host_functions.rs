//! Prints the heads of the functions that take a kernel's arguments on the host.

use proc_macro2::{Ident, TokenStream};
use quote::quote;
use syn::Type;
use syn::ext::IdentExt;

use crate::crossing::Crossing;
use crate::support::{ident, local, root};

pub struct HostFunctions<'a> {
    kernel: &'a Ident,
    is_unsafe: bool,
    declarations: Vec<&'a TokenStream>,
    /// The names of the arguments.
    pub passed: Vec<&'a Ident>,
    /// How another language gives each of them, if it can give all.
    exports: Option<Vec<&'a (Ident, Type)>>,
}

impl<'a> HostFunctions<'a> {
    pub fn new(kernel: &'a Ident, is_unsafe: bool, crossings: &'a [Crossing]) -> Self {
        let passed = crossings.iter().filter_map(|crossing| Some((crossing.host.as_ref()?, &crossing.plain[0].name)));
        let (declarations, passed) = passed.unzip();
        let given = crossings.iter().filter(|crossing| crossing.host.is_some());
        let exports = given.map(|crossing| crossing.export.as_ref()).collect::<Option<_>>().filter(|_| !is_unsafe);
        Self { kernel, is_unsafe, declarations, passed, exports }
    }

    /// It takes `queue`, its `own` parameters and the kernel's, and gives a `Result` of `returned`.
    pub fn function(
        &self,
        head: TokenStream,
        own: TokenStream,
        returned: TokenStream,
        body: TokenStream,
    ) -> TokenStream {
        let root = root();
        let queue = local("queue");
        let declarations = &self.declarations;
        quote! {
            #[cfg(not(target_arch = "nvptx64"))]
            #head(#queue: &impl #root::Queue, #own #(#declarations),*) -> ::core::result::Result<#returned, #root::Error> {
                #body
            }
        }
    }

    pub fn public_head(&self, name: &str, summary: &str) -> TokenStream {
        let name = ident(name);
        let safety = quote! {
            ///
            /// # Safety
            /// With this shape and these arguments, the kernel stays within its buffers and has no race.
        };
        let safety = self.is_unsafe.then_some(safety);
        let unsafety = self.is_unsafe.then(|| quote!(unsafe));
        quote! {
            #[doc = #summary]
            ///
            /// # Errors
            /// If the buffers do not suit the kernel or the device, or the device cannot run it. A fault in the kernel
            /// shows at the next `synchronize`, and at a `download` of its outputs.
            #safety
            pub #unsafety fn #name
        }
    }

    /// What `export!` calls. It is generic, so that only a kernel that is exported must have types that can be.
    pub fn export(&self, info: TokenStream) -> TokenStream {
        let root = root();
        let private = quote!(#root::__private);
        let [queue, exporter, binder] = ["queue", "exporter", "binder"].map(local);
        let passed = &self.passed;
        let (bounds, body) = match &self.exports {
            None => (quote!(#private::Binds<#private::NotExportable>), quote!(::core::result::Result::Ok(()))),
            Some(exports) => {
                let (methods, types): (Vec<_>, Vec<_>) = exports.iter().map(|(method, ty)| (method, ty)).unzip();
                let labels = passed.iter().map(|name| name.unraw().to_string());
                let body = quote! {
                    #(let #passed = #private::Binds::<#types>::#methods(#binder, #labels);)*
                    #exporter.launch(#info, |#queue| self::launch(#queue, #(#passed),*))
                };
                (quote!(::core::marker::Sized #(+ #private::Binds<#types>)*), body)
            }
        };
        quote! {
            #[cfg(not(target_arch = "nvptx64"))]
            #[doc(hidden)]
            #[allow(private_bounds)]
            pub fn __export(#exporter: &#private::Exporter, #binder: &(impl #bounds)) -> ::core::result::Result<(), #root::Error> {
                #body
            }
        }
    }

    /// An FFT kernel's `launch` and `launch_rows`. Both run `body`, which has the stated `rows`, if any.
    pub fn launches(&self, body: TokenStream) -> TokenStream {
        let [queue, rows] = ["queue", "rows"].map(local);
        let passed = &self.passed;
        let summary = format!(" Queues `{}` on a device or a stream, once for each row of its buffers.", self.kernel);
        let counted = self.function(
            self.public_head("launch", &summary),
            quote!(),
            quote!(()),
            quote!(self::__launch(#queue, ::core::option::Option::None, #(#passed),*)),
        );
        let stated = self.function(
            self.public_head(
                "launch_rows",
                " The same for a stated number of rows. An `Input` may have more, for `load_row`.",
            ),
            quote!(#rows: usize,),
            quote!(()),
            quote!(self::__launch(#queue, ::core::option::Option::Some(#rows), #(#passed),*)),
        );
        let shared =
            self.function(quote!(fn __launch), quote!(#rows: ::core::option::Option<usize>,), quote!(()), body);
        quote!(#counted #stated #shared)
    }
}
