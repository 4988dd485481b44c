//! Prints the two ways into a kernel: `launch` on the host, and the entry on the GPU.
//!
//! Both call `enter` with the same plain values, and `enter` makes the user's parameters of them.

use fft_handoff::Marker;
use proc_macro2::{Ident, TokenStream};
use quote::{quote, quote_spanned};
use syn::ext::IdentExt;
use syn::spanned::Spanned;
use syn::visit_mut::{self, VisitMut};
use syn::{Signature, Type};

use crate::signature::{Parameter, Role, Rows};
use crate::support::{ident, local, root};

/// One of the user's parameters, at each step of its way.
#[derive(Default)]
struct Crossing {
    /// Its declaration in `launch`.
    host: Option<TokenStream>,
    /// The statement that checks it, and turns it into `plain`.
    check: TokenStream,
    /// The entry's parameters that carry it.
    plain: Vec<(Ident, TokenStream)>,
    /// The expression that the user's function gets.
    argument: TokenStream,
}

/// A module, two levels below the user's, that sees the user's names.
pub fn print(signature: &Signature, parameters: &[Parameter], marker: &Marker) -> TokenStream {
    let root = root();
    let [queue, launch, thread, rows, scope] = ["queue", "launch", "thread", "rows", "scope"].map(local);
    let crossings: Vec<Crossing> = parameters.iter().map(crossing).collect();
    let declarations = crossings.iter().filter_map(|crossing| crossing.host.as_ref());
    let checks = crossings.iter().map(|crossing| &crossing.check);
    let arguments = crossings.iter().map(|crossing| &crossing.argument);
    let (names, types): (Vec<_>, Vec<_>) = crossings.iter().flat_map(|crossing| crossing.plain.clone()).unzip();

    let (kernel, unsafety) = (&signature.ident, signature.unsafety.map(|_| quote!(unsafe)));
    let summary = format!(" Queues `{kernel}` on a device or a stream, once for each row of its buffers.");
    let marker = marker.to_string();
    let too_large =
        format!("the parameters of `{kernel}` take over 4 KiB, a kernel's limit: pass large ones as `&[T]`");
    quote! {
        #[allow(unused, private_interfaces, improper_ctypes_definitions)]
        #[allow(clippy::all, clippy::pedantic, clippy::nursery, clippy::restriction)]
        mod launcher {
            use super::super::*;

            #[doc = #summary]
            ///
            /// # Errors
            /// If the buffers are not whole rows, differ in their number or belong to another device, or if the device
            /// cannot run the kernel. A fault in the kernel shows at the next `synchronize` or `download`.
            #[cfg(not(target_arch = "nvptx64"))]
            pub #unsafety fn launch(
                #queue: &impl #root::Queue,
                #(#declarations),*
            ) -> ::core::result::Result<(), #root::Error> {
                let mut #launch = #root::__private::Launch::new(&super::INFO, #queue);
                #(#checks)*
                let #rows = #launch.rows();
                unsafe {
                    #launch.run(
                        &[#root::__private::Argument::new(&#rows), #(#root::__private::Argument::new(&#names)),*],
                        &|#thread| self::enter(#thread, #rows, #(#names),*),
                    )
                }
            }

            #[cfg(not(target_arch = "nvptx64"))]
            const _: () = ::core::assert!(
                #root::__private::parameters_fit(&[#(::core::alloc::Layout::new::<#types>()),*]),
                #too_large,
            );

            #[cfg(target_arch = "nvptx64")]
            const _: () = {
                unsafe extern "ptx-kernel" fn entry(_panic_flag: u64, _kernel_id: u64, #rows: usize, #(#names: #types),*) {
                    unsafe {
                        ::core::arch::asm!(::core::concat!(#marker, ::core::module_path!()), options(nomem, nostack));
                        self::enter(#root::__private::Thread::current(), #rows, #(#names),*);
                    }
                }

                #[used]
                static KEEP: unsafe extern "ptx-kernel" fn(u64, u64, usize, #(#types),*) = entry;
            };

            #[inline(always)]
            unsafe fn enter(#thread: #root::__private::Thread, #rows: usize, #(#names: #types),*) {
                let #scope = ();
                unsafe { super::super::#kernel(#(#arguments),*) }
            }
        }
    }
}

fn crossing(Parameter { name, role }: &Parameter) -> Crossing {
    let root = root();
    let [launch, thread, rows, scope] = ["launch", "thread", "rows", "scope"].map(local);
    let label = name.unraw().to_string();
    match role {
        Role::Fft => Crossing {
            argument: quote!(#root::Fft::enter(#thread, #rows, super::Kernel::within(&#scope))),
            ..Crossing::default()
        },
        Role::Rows(kind, item) => {
            let item = from_launcher(item);
            let (access, method, row_len) = match kind {
                Rows::Input => ("Readable", "input", "INPUT_LEN"),
                Rows::Output => ("Writable", "output", "OUTPUT_LEN"),
                Rows::InOut => ("Writable", "output", "SIZE"),
            };
            let [access, method, row_len, kind] = [access, method, row_len, &format!("{kind:?}")].map(ident);
            let row_len = quote!(<super::Kernel as #root::Description>::#row_len);
            Crossing {
                host: Some(quote!(#name: impl #root::#access<#item>)),
                check: quote!(let #name = #launch.#method::<#item>(#label, &#name, #row_len)?;),
                plain: vec![(name.clone(), quote!(#root::__private::Address<#item>))],
                argument: quote!(#root::#kind::from_address(#name, &#scope)),
            }
        }
        Role::Slice(item) => {
            let (item, len) = (from_launcher(item), local(&format!("len_of_{label}")));
            Crossing {
                host: Some(quote!(#name: impl #root::Readable<#item>)),
                check: quote!(let (#name, #len) = #launch.slice::<#item>(#label, &#name)?;),
                plain: vec![(name.clone(), quote!(#root::__private::Address<#item>)), (len.clone(), quote!(usize))],
                argument: quote!(#name.slice(&#scope, #len)),
            }
        }
        Role::Value(ty) => {
            let moved = from_launcher(ty);
            let checked = quote_spanned!(ty.span()=> __private::plain_data::<#moved>);
            Crossing {
                host: Some(quote!(#name: #moved)),
                plain: vec![(name.clone(), quote!(#moved))],
                argument: quote!(#root::#checked(#name)),
                ..Crossing::default()
            }
        }
    }
}

/// A type as the launcher's module must write it.
fn from_launcher(ty: &Type) -> Type {
    struct TwoLevelsDown;

    impl VisitMut for TwoLevelsDown {
        fn visit_path_mut(&mut self, path: &mut syn::Path) {
            visit_mut::visit_path_mut(self, path);
            let Some(first) = path.segments.first_mut() else { return };
            let parent = Ident::new("super", first.ident.span());
            let levels = if first.ident == "super" { 2 } else { usize::from(first.ident == "self") };
            if levels > 0 {
                first.ident = parent.clone();
                (0..levels).for_each(|_| path.segments.insert(0, parent.clone().into()));
            }
        }
    }

    let mut ty = ty.clone();
    TwoLevelsDown.visit_type_mut(&mut ty);
    ty
}
