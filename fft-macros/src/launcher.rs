//! Prints the two ways into a kernel: `launch` on the host, and the entry on the GPU.
//!
//! Both call `enter` with the same plain values, and `enter` makes the user's parameters of them.

use fft_handoff::Marker;
use proc_macro2::{Ident, TokenStream, TokenTree};
use quote::{quote, quote_spanned};
use syn::ext::IdentExt;
use syn::spanned::Spanned;
use syn::visit_mut::{self, VisitMut};
use syn::{Signature, Type};

use crate::signature::{Form, Parameter, Role, Rows};
use crate::support::{ident, local, root};

/// One of the user's parameters, at each step of its way.
#[derive(Default)]
struct Crossing {
    /// Its declaration in `launch`.
    host: Option<TokenStream>,
    /// The statement that checks it, and turns it into `plain`.
    check: TokenStream,
    /// The entry's parameters that carry it.
    plain: Vec<Plain>,
    /// The expression that the user's function gets.
    argument: TokenStream,
}

#[derive(Clone)]
struct Plain {
    name: Ident,
    ty: TokenStream,
    /// A `ParameterKind`.
    kind: TokenStream,
}

/// A module, two levels below the user's, that sees the user's names.
pub fn print(form: Form, signature: &Signature, parameters: &[Parameter], marker: &Marker) -> TokenStream {
    let root = root();
    let [thread, scope] = ["thread", "scope"].map(local);
    let crossings: Vec<Crossing> = parameters.iter().map(crossing).collect();
    let row_count =
        (form == Form::Fft).then(|| Plain { name: local("rows"), ty: quote!(usize), kind: quote!(RowCount) });
    let plain: Vec<Plain> =
        row_count.into_iter().chain(crossings.iter().flat_map(|crossing| crossing.plain.clone())).collect();
    let (names, types): (Vec<_>, Vec<_>) = plain.iter().map(|plain| (&plain.name, &plain.ty)).unzip();

    let launch = launch(form, signature, &crossings, &names);
    let declared = declared(&signature.ident, &plain);
    let (kernel, marker) = (&signature.ident, marker.to_string());
    let arguments = crossings.iter().map(|crossing| &crossing.argument);
    quote! {
        #[allow(unused, private_interfaces, improper_ctypes_definitions)]
        #[allow(clippy::all, clippy::pedantic, clippy::nursery, clippy::restriction)]
        mod launcher {
            use super::super::*;

            #[cfg(not(target_arch = "nvptx64"))]
            #launch

            #declared

            #[cfg(target_arch = "nvptx64")]
            const _: () = {
                unsafe extern "ptx-kernel" fn entry(_: u64, _: u64, #(#names: #types),*) {
                    unsafe {
                        ::core::arch::asm!(::core::concat!(#marker, ::core::module_path!()), options(nomem, nostack));
                        self::enter(#root::__private::Thread::current(), #(#names),*);
                    }
                }

                #[used]
                static KEEP: unsafe extern "ptx-kernel" fn(u64, u64, #(#types),*) = entry;
            };

            #[inline(always)]
            unsafe fn enter(#thread: #root::__private::Thread, #(#names: #types),*) {
                let #scope = ();
                unsafe { super::super::#kernel(#(#arguments),*) }
            }
        }
    }
}

fn launch(form: Form, signature: &Signature, crossings: &[Crossing], names: &[&Ident]) -> TokenStream {
    let (root, kernel) = (root(), &signature.ident);
    let [queue, shape, launch, thread, rows] = ["queue", "shape", "launch", "thread", "rows"].map(local);
    let (summary, shape_parameter, planning) = match form {
        Form::Fft => (
            format!(" Queues `{kernel}` on a device or a stream, once for each row of its buffers."),
            quote!(),
            quote!(let (#rows, #shape) = (#launch.rows(), #launch.planned_shape()?);),
        ),
        Form::HandWritten => {
            (format!(" Queues `{kernel}` on a device or a stream."), quote!(#shape: #root::LaunchShape,), quote!())
        }
    };
    let safety = (form == Form::HandWritten || signature.unsafety.is_some()).then(|| {
        quote! {
            ///
            /// # Safety
            /// With this shape and these arguments, the kernel stays within its buffers and has no race.
        }
    });
    let unsafety = safety.as_ref().map(|_| quote!(unsafe));
    let declarations = crossings.iter().filter_map(|crossing| crossing.host.as_ref());
    let checks = crossings.iter().map(|crossing| &crossing.check);
    quote! {
        #[doc = #summary]
        ///
        /// # Errors
        /// If the buffers do not suit the kernel or the device, or the device cannot run it. A fault in the kernel
        /// shows at the next `synchronize` or `download`.
        #safety
        pub #unsafety fn launch(
            #queue: &impl #root::Queue,
            #shape_parameter
            #(#declarations),*
        ) -> ::core::result::Result<(), #root::Error> {
            let mut #launch = #root::__private::Launch::new(&super::INFO, #queue);
            #(#checks)*
            #planning
            unsafe {
                #launch.run(
                    #shape,
                    &[#(#root::__private::Argument::new(&#names)),*],
                    &|#thread| self::enter(#thread, #(::core::ptr::read(&#names)),*),
                )
            }
        }
    }
}

/// The list of the entry's parameters, which is also where their total size is checked.
fn declared(kernel: &Ident, plain: &[Plain]) -> TokenStream {
    let root = root();
    let own = [("panic_flag", quote!(PanicFlag)), ("kernel_id", quote!(KernelId))];
    let own = own.map(|(name, kind)| Plain { name: ident(name), ty: quote!(u64), kind });
    let entries = own.iter().chain(plain).map(|Plain { name, ty, kind }| {
        let name = name.unraw().to_string();
        quote!((#name, #root::ParameterKind::#kind, ::core::alloc::Layout::new::<#ty>()))
    });
    let too_large =
        format!("the parameters of `{kernel}` take over 4 KiB, a kernel's limit: pass large ones as `&[T]`");
    let check = quote_spanned! {kernel.span()=>
        const _: () = ::core::assert!(#root::__private::parameters_fit(__PARAMETERS), #too_large);
    };
    quote! {
        #[cfg(not(target_arch = "nvptx64"))]
        pub(super) const __PARAMETERS: &[#root::__private::Declared] = &[#(#entries),*];

        #[cfg(not(target_arch = "nvptx64"))]
        #check
    }
}

fn crossing(Parameter { name, role }: &Parameter) -> Crossing {
    let root = root();
    let [launch, thread, rows, scope] = ["launch", "thread", "rows", "scope"].map(local);
    let label = name.unraw().to_string();
    let address = |item: &Type, kind| Plain { name: name.clone(), ty: quote!(#root::__private::Address<#item>), kind };
    let given = |argument| Crossing { argument, ..Crossing::default() };
    match role {
        Role::Fft => given(quote!(#root::Fft::enter(#thread, #rows, super::Kernel::within(&#scope)))),
        Role::Thread => given(quote!(#root::Thread::enter(#thread, &#scope))),
        Role::Rows(kind, item) => {
            let (item, checked) = (from_launcher(item), checked(item));
            let (access, method, row_len) = match kind {
                Rows::Input => ("Readable", "input", "INPUT_LEN"),
                Rows::Output => ("Writable", "output", "OUTPUT_LEN"),
                Rows::InOut => ("Writable", "output", "SIZE"),
            };
            let [access, method, row_len, kind] = [access, method, row_len, &format!("{kind:?}")].map(ident);
            let row_len = quote!(<super::Kernel as #root::Description>::#row_len);
            Crossing {
                host: Some(quote!(#name: impl #root::#access<#item>)),
                check: quote!(let #name = #launch.#method(#label, &#name, #row_len)?;),
                plain: vec![address(&item, quote!(Rows(#row_len)))],
                argument: quote!({ #checked; #root::#kind::from_address(#name, &#scope) }),
            }
        }
        Role::Slice(item) => {
            let (item, checked, len) = (from_launcher(item), checked(item), local(&format!("len_of_{label}")));
            Crossing {
                host: Some(quote!(#name: impl #root::Readable<#item>)),
                check: quote!(let (#name, #len) = #launch.slice(#label, &#name)?;),
                plain: vec![
                    address(&item, quote!(Buffer)),
                    Plain { name: len.clone(), ty: quote!(usize), kind: quote!(Length) },
                ],
                argument: quote!({ #checked; #name.slice(&#scope, #len) }),
            }
        }
        Role::Pointer { item, mutable } => {
            let (item, checked) = (from_launcher(item), checked(item));
            let (access, check) = match mutable {
                true => (quote!(Writable), quote!(let #name = #launch.pointer(#label, &#name)?;)),
                false => (quote!(Readable), quote!(let (#name, _) = #launch.slice(#label, &#name)?;)),
            };
            Crossing {
                host: Some(quote!(#name: impl #root::#access<#item>)),
                check,
                plain: vec![address(&item, quote!(Buffer))],
                argument: quote!({ #checked; #name.pointer() }),
            }
        }
        Role::Value(ty) => {
            let (ty, checked) = (from_launcher(ty), checked(ty));
            Crossing {
                host: Some(quote!(#name: #ty)),
                check: quote!(let #name = #root::__private::Bits::new(#name);),
                plain: vec![Plain { name: name.clone(), ty: quote!(#root::__private::Bits<#ty>), kind: quote!(Value) }],
                argument: quote!({ #checked; #name.into_inner() }),
            }
        }
    }
}

/// The one place that asks whether a type can cross to the device, so that a type that cannot gives one error.
fn checked(ty: &Type) -> TokenStream {
    let (root, moved) = (root(), from_launcher(ty));
    let check = quote!(#root::__private::plain_data::<#moved, #root::__private::Gpu>());
    let at_type = |mut token: TokenTree| {
        token.set_span(ty.span());
        token
    };
    check.into_iter().map(at_type).collect()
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
