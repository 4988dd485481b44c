//! Prints what kernels and callbacks have alike: the GPU's entry, the list of its parameters, and their `KernelInfo`.

use fft_ptx::handoff::{GPU_BUILD_VARIABLE, Marker};
use proc_macro2::{Ident, TokenStream};
use quote::{quote, quote_spanned};
use syn::ext::IdentExt;

use crate::crossing::Plain;
use crate::gpu_code::Identity;
use crate::support::{ident, root};

/// CUDA's limit on a kernel's parameters.
const KERNEL_BYTES: usize = 4096;
/// A pass has its own parameters and those of two callbacks.
const CALLBACK_BYTES: usize = 2000;

/// The marker of an entry with no limits on its block.
pub fn marker(name: &Ident, identity: &Identity) -> Marker {
    // PTX takes only ASCII names, and reserves some; the suffix avoids them all.
    let ascii = String::from_iter(name.unraw().to_string().chars().map(|c| if c.is_ascii() { c } else { '_' }));
    Marker {
        key: identity.key.clone(),
        entry: format!("{ascii}_kernel"),
        max_threads: None,
        min_blocks: 1,
        max_registers: None,
        cluster: 1,
        rows: None,
        is_callback: false,
        has_own_types: !identity.own_types.is_empty(),
        module_path: String::new(),
    }
}

/// A module, two levels below the user's, that sees the user's names.
pub fn launcher_module(items: TokenStream) -> TokenStream {
    quote! {
        #[allow(unused, private_interfaces, improper_ctypes_definitions)]
        #[allow(clippy::all, clippy::pedantic, clippy::nursery, clippy::restriction)]
        mod launcher {
            use super::super::*;

            #items
        }
    }
}

/// For that module: an entry with these parameters, which runs `body`.
pub fn print(name: &Ident, marker: &Marker, plain: &[Plain], body: TokenStream) -> TokenStream {
    let (names, types): (Vec<_>, Vec<_>) = plain.iter().map(|plain| (&plain.name, &plain.ty)).unzip();
    let declared = declared(name, marker, plain);
    // Rust-CUDA compiles for the same target, and could do nothing with an entry.
    if std::env::var_os(GPU_BUILD_VARIABLE).is_none() {
        return declared;
    }
    let marker = marker.to_string();
    quote! {
        #declared

        #[cfg(target_arch = "nvptx64")]
        const _: () = {
            unsafe extern "ptx-kernel" fn entry(_: u64, _: u64, #(#names: #types),*) {
                unsafe {
                    ::core::arch::asm!(::core::concat!(#marker, ::core::module_path!()), options(nomem, nostack));
                    #body;
                }
            }

            #[used]
            static KEEP: unsafe extern "ptx-kernel" fn(u64, u64, #(#types),*) = entry;
        };
    }
}

/// The list of the entry's parameters, which is also where their total size is checked.
fn declared(name: &Ident, marker: &Marker, plain: &[Plain]) -> TokenStream {
    let root = root();
    let own = [("panic_flag", quote!(PanicFlag)), ("kernel_id", quote!(KernelId))];
    let own = own.map(|(name, kind)| Plain { name: ident(name), ty: quote!(u64), kind });
    let entries = own.iter().chain(plain).map(|Plain { name, ty, kind }| {
        let name = name.unraw().to_string();
        quote!((#name, #root::ParameterKind::#kind, ::core::alloc::Layout::new::<#ty>()))
    });
    let (limit, said) = match marker.is_callback {
        true => (CALLBACK_BYTES, format!("{CALLBACK_BYTES} bytes, a callback's")),
        false => (KERNEL_BYTES, format!("{} KiB, a kernel's", KERNEL_BYTES >> 10)),
    };
    let too_large = format!("the parameters of `{name}` take over {said} limit: pass large ones as `&[T]`");
    let check = quote_spanned! {name.span()=>
        const _: () = ::core::assert!(#root::__private::parameters_fit(__PARAMETERS, #limit), #too_large);
    };
    quote! {
        #[cfg(not(target_arch = "nvptx64"))]
        pub(super) const __PARAMETERS: &[#root::__private::Declared] = &[#(#entries),*];

        #[cfg(not(target_arch = "nvptx64"))]
        #check
    }
}

/// For the module above it: `INFO`, with a `BlockShape`, and what checks or reports on the GPU's build.
pub fn info(name: &Ident, marker: &Marker, identity: &Identity, shape: &TokenStream) -> TokenStream {
    let root = root();
    let label = name.unraw().to_string();
    let entry = &marker.entry;
    let (ptx, checks) = identity.find_ptx();
    let visibility = (!marker.is_callback).then(|| quote!(pub));
    quote! {
        /// The compiled kernel.
        #[cfg(not(target_arch = "nvptx64"))]
        #visibility static INFO: #root::KernelInfo =
            #root::__private::kernel_info(#label, #entry, launcher::__PARAMETERS, #root::__private::BlockShape::#shape, #ptx);

        #checks
    }
}
