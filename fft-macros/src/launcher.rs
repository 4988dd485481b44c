//! Prints the two ways into a kernel: `launch` on the host, and the entry on the GPU.
//!
//! Both call `enter` with the same plain values, and `enter` makes the user's parameters of them.

use fft_ptx::handoff::Marker;
use proc_macro2::{Ident, TokenStream};
use quote::quote;
use syn::Signature;

use crate::crossing::{Crossing, Plain, crossings};
use crate::entry;
use crate::host_functions::HostFunctions;
use crate::signature::{Form, Parameter, Role, Rows, RowsType};
use crate::support::{local, root};

/// `kernel` is the name that the user knows the function by. In `axes`, bit n is set if a transform has n axes.
pub fn print(
    form: Form,
    kernel: &Ident,
    signature: &Signature,
    parameters: &[Parameter],
    marker: &Marker,
    axes: u8,
) -> TokenStream {
    let root = root();
    let [thread, seating, scope] = ["thread", "seating", "scope"].map(local);
    let crossings = crossings(parameters, axes);
    let row_count =
        (form == Form::Fft).then(|| Plain { name: local("rows"), ty: quote!(usize), kind: quote!(RowCount) });
    let runs = crossings.iter().any(|crossing| crossing.totals.is_some());
    let runs = runs.then(|| Plain { name: local("runs"), ty: quote!(#root::__private::Runs), kind: quote!(Schedule) });
    let own = row_count.into_iter().chain(runs);
    let plain: Vec<Plain> = own.chain(crossings.iter().flat_map(|crossing| crossing.plain.clone())).collect();
    let (names, types): (Vec<_>, Vec<_>) = plain.iter().map(|plain| (&plain.name, &plain.ty)).unzip();

    let host = HostFunctions::new(kernel, form == Form::HandWritten || signature.unsafety.is_some(), &crossings);
    let launch = launch(form, kernel, &host, &crossings, &names);
    let export = host.export(quote!(&super::INFO));
    let body = body(form, &signature.ident, parameters, &crossings);
    let on_gpu =
        quote!(self::enter(#root::__private::Thread::current(), ::core::default::Default::default(), #(#names),*));
    let entry = entry::print(kernel, marker, &plain, on_gpu);
    entry::launcher_module(quote! {
        #launch
        #export
        #entry

        #[inline(always)]
        unsafe fn enter(#thread: #root::__private::Thread, #seating: #root::__private::Seating, #(#names: #types),*) {
            let #scope = ();
            unsafe { #body }
        }
    })
}

/// Calls the user's function: once, or for each row of a run.
fn body(form: Form, kernel: &Ident, parameters: &[Parameter], crossings: &[Crossing]) -> TokenStream {
    let root = root();
    let [thread, seating, scope, state, rows, runs, run, fft, step] =
        ["thread", "seating", "scope", "state", "rows", "runs", "run", "fft", "step"].map(local);
    let arguments = crossings.iter().map(|crossing| &crossing.argument);
    let call = quote!(super::super::#kernel(#(#arguments),*););
    let enter = |name: &Ident, rows| {
        quote! {
            let #state = ::core::default::Default::default();
            let #name = #root::Fft::<_>::enter(#thread, #rows, #seating, &#state, super::Kernel::within(&#scope));
            let ::core::option::Option::Some(#name) = #name else { return };
        }
    };
    let named = parameters.iter().zip(crossings);
    let (adding, totals): (Vec<_>, Vec<_>) =
        named.filter_map(|(parameter, crossing)| Some((&parameter.name, crossing.totals.as_ref()?))).unzip();
    if form == Form::HandWritten {
        return call;
    }
    if adding.is_empty() {
        let enter = enter(&fft, quote!(#rows));
        return quote!(#enter #call);
    }
    let enter = enter(&run, quote!(#runs.count as usize));
    let has = |wanted| {
        parameters.iter().any(|parameter| matches!(parameter.role, Role::Rows(RowsType { kind, .. }) if kind == wanted))
    };
    let merge = has(Rows::Sum).then(|| quote!(if #runs.merge_gap != 0 { #(#adding.merge(#thread);)* return; }));
    let end_run = quote!(#(#adding.end_run(#run.recast());)*);
    // A run that has no row for its last step repeats another, but a row that is written in place cannot be read twice.
    let leave = has(Rows::InOut).then(|| quote!(if #fft.is_spare() { #end_run #thread.leave(); return; }));
    quote! {
        #(let mut #adding = #totals;)*
        #merge
        #enter
        for #step in 0..#runs.steps {
            let #fft = #runs.step(#run, #step);
            #leave
            #call
            #(#adding.end_row(#fft.recast());)*
        }
        #end_run
    }
}

/// The public functions, and the one that they share.
fn launch(form: Form, kernel: &Ident, host: &HostFunctions, crossings: &[Crossing], names: &[&Ident]) -> TokenStream {
    let root = root();
    let [queue, shape, launch, thread, seating, rows, runs] =
        ["queue", "shape", "launch", "thread", "seating", "rows", "runs"].map(local);
    let checks = crossings.iter().map(|crossing| &crossing.check);
    let start =
        |rows| quote!(let mut #launch = #root::__private::Launch::new(&super::INFO, #queue, #rows); #(#checks)*);
    let run = quote! {
        unsafe {
            #launch.run(
                #shape,
                &[#(#root::__private::Argument::new(&#names)),*],
                &|#thread| self::enter(#thread, #seating, #(::core::ptr::read(&#names)),*),
            )?;
        }
    };
    let done = quote!(::core::result::Result::Ok(()));
    if form == Form::HandWritten {
        let head = host.public_head("launch", &format!(" Queues `{kernel}` on a device or a stream."));
        let start = start(quote!(::core::option::Option::None));
        let body = quote!(#start let #seating = ::core::default::Default::default(); #run #done);
        return host.function(head, quote!(#shape: #root::LaunchShape,), quote!(()), body);
    }

    let start = start(quote!(#rows));
    let pass = quote!(#root::__private::Pass { shape: #shape, seating: #seating, rows: #rows, runs: #runs });
    host.launches(quote!(#start for #pass in #launch.passes()? { #run } #done))
}
