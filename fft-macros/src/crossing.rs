//! How each of the user's parameters gets from `launch` to the kernel's body.

use proc_macro2::{Ident, TokenStream, TokenTree};
use quote::{quote, quote_spanned};
use syn::ext::IdentExt;
use syn::spanned::Spanned;
use syn::visit_mut::{self, VisitMut};
use syn::{GenericArgument, Type};

use crate::signature::{Parameter, Role, Rows, RowsType};
use crate::support::{ident, local, number, root};

/// One of the user's parameters, at each step of its way.
#[derive(Default)]
pub struct Crossing {
    /// Its declaration in `launch`.
    pub host: Option<TokenStream>,
    /// The statement that checks it, and turns it into `plain`.
    pub check: TokenStream,
    /// The entry's parameters that carry it.
    pub plain: Vec<Plain>,
    /// For one that adds rows: the expression that makes its totals, which then have the parameter's name.
    pub totals: Option<TokenStream>,
    /// The expression that the user's function gets.
    pub argument: TokenStream,
    /// For one that another language can give: the method of `Binds` that takes it, and the type of its items or its value.
    pub export: Option<(Ident, Type)>,
}

#[derive(Clone)]
pub struct Plain {
    pub name: Ident,
    pub ty: TokenStream,
    /// A `ParameterKind`.
    pub kind: TokenStream,
}

/// In `axes`, bit n is set if one of the kernel's transforms has n axes.
pub fn crossings(parameters: &[Parameter], axes: u8) -> Vec<Crossing> {
    (0..).zip(parameters).map(|(position, parameter)| crossing(position, parameter, axes)).collect()
}

/// `position` is the parameter's place among the kernel's.
fn crossing(position: usize, Parameter { name, role }: &Parameter, axes: u8) -> Crossing {
    let root = root();
    let [launch, thread, fft, scope] = ["launch", "thread", "fft", "scope"].map(local);
    let label = name.unraw().to_string();
    let given = |argument| Crossing { argument, ..Crossing::default() };
    match role {
        Role::Fft => given(quote!(#fft.recast())),
        Role::Thread => given(quote!(#root::Thread::enter(#thread, &#scope))),
        Role::Rows(ty) => rows(name, position, ty, axes),
        Role::Histogram => histogram(name),
        Role::List(item) => list(name, item),
        Role::Slice(item) => {
            let checked = checked(item);
            let item = from_launcher(item);
            let len = length(name).name;
            Crossing {
                host: Some(quote!(#name: impl #root::Readable<#item>)),
                check: quote!(let (#name, #len) = #launch.slice(#label, &#name)?;),
                plain: vec![address(name, &item, quote!(Buffer)), length(name)],
                argument: quote!({ #checked; #name.slice(&#scope, #len) }),
                export: Some((ident("read"), item)),
                ..Crossing::default()
            }
        }
        Role::Pointer { item, mutable } => {
            let checked = checked(item);
            let item = from_launcher(item);
            let (access, check) = match mutable {
                true => (quote!(Writable), quote!(let #name = #launch.pointer(#label, &#name)?;)),
                false => (quote!(Readable), quote!(let (#name, _) = #launch.slice(#label, &#name)?;)),
            };
            Crossing {
                host: Some(quote!(#name: impl #root::#access<#item>)),
                check,
                plain: vec![address(name, &item, quote!(Buffer))],
                argument: quote!({ #checked; #name.pointer() }),
                ..Crossing::default()
            }
        }
        Role::Value(ty) => {
            let checked = checked(ty);
            let ty = from_launcher(ty);
            Crossing {
                host: Some(quote!(#name: #ty)),
                check: quote!(let #name = #root::__private::Bits::new(#name);),
                plain: vec![Plain { name: name.clone(), ty: quote!(#root::__private::Bits<#ty>), kind: quote!(Value) }],
                argument: quote!({ #checked; ::core::ptr::read(&#name).into_inner() }),
                export: Some((ident("value"), ty)),
                ..Crossing::default()
            }
        }
    }
}

fn address(name: &Ident, item: &Type, kind: TokenStream) -> Plain {
    let root = root();
    Plain { name: name.clone(), ty: quote!(#root::__private::Address<#item>), kind }
}

fn length(name: &Ident) -> Plain {
    Plain { name: local(&format!("len_of_{}", name.unraw())), ty: quote!(usize), kind: quote!(Length) }
}

fn histogram(name: &Ident) -> Crossing {
    let root = root();
    let label = name.unraw().to_string();
    let length = length(name);
    let [launch, scope] = ["launch", "scope"].map(local);
    let bins = length.name.clone();
    Crossing {
        host: Some(quote!(#name: impl #root::Writable<u64>)),
        check: quote!(let (#name, #bins) = #launch.histogram(#label, &#name)?;),
        plain: vec![address(name, &syn::parse_quote!(u64), quote!(Counts)), length],
        argument: quote!(#root::Histogram::new(&#scope, #name, #bins)),
        export: Some((ident("write"), syn::parse_quote!(u64))),
        totals: None,
    }
}

fn list(name: &Ident, item: &Type) -> Crossing {
    let root = root();
    let label = name.unraw().to_string();
    let length = length(name);
    let [launch, scope, entries] = ["launch", "scope", &format!("entries_of_{label}")].map(local);
    let checked = checked(item);
    let item = from_launcher(item);
    let capacity = length.name.clone();
    Crossing {
        host: Some(quote!(#name: &mut #root::ListBuffer<#item>)),
        check: quote!(let (#name, #entries, #capacity) = #launch.list(#label, &#name)?;),
        plain: vec![
            address(name, &syn::parse_quote!(u64), quote!(Counts)),
            address(&entries, &syn::parse_quote!(#root::__private::Entry<#item>), quote!(List)),
            length,
        ],
        argument: quote!({ #checked; #root::List::new(&#scope, #name, #entries, #capacity) }),
        export: None,
        totals: None,
    }
}

fn rows(name: &Ident, position: usize, ty: &RowsType, axes: u8) -> Crossing {
    let &RowsType { kind, ref item, .. } = ty;
    let root = root();
    let label = name.unraw().to_string();
    let position = number(position);
    let [launch, rows, runs] = ["launch", "rows", "runs"].map(local);
    let [view, offset, tiling] = ["view", "offset", "tiling"].map(|part| local(&format!("{part}_of_{label}")));
    let checked = checked(item);
    let item = from_launcher(item);
    let summable = kind.adds().then(|| quote!(#root::__private::summable::<#item>();));
    let has_rows = ty.count.as_ref().map(|count| {
        let mut moved = count.clone();
        TwoLevelsDown.visit_generic_argument_mut(&mut moved);
        quote_spanned!(count.span()=> const _: () = ::core::assert!(#moved > 0, "`Outputs` needs at least one row");)
    });
    let stated = |argument: &Option<Box<GenericArgument>>, default| {
        argument.clone().map_or(default, |mut argument| {
            TwoLevelsDown.visit_generic_argument_mut(&mut argument);
            quote!(#argument)
        })
    };
    let stated_len = stated(&ty.len, quote!(0));
    let count = stated(&ty.count, quote!(1));
    let output_len = quote!(#root::__private::output_len::<super::Kernel>(#stated_len));
    let (access, method, len) = match kind {
        Rows::Input => ("ReadableRows", "input", quote!(#root::__private::input_len::<super::Kernel>(#stated_len))),
        Rows::Output | Rows::Outputs => ("WritableRows", "output", output_len),
        Rows::InOut => ("WritableRows", "in_out", quote!(<super::Kernel as #root::Description>::SIZE)),
        Rows::Sum => ("WritableRows", "sum", output_len),
        Rows::OverlapAdd => ("WritableRows", "overlap_add", output_len),
    };
    let [access, method, parameter] = [access, method, &format!("{kind:?}")].map(ident);
    let constant = quote!({ #root::__private::Seating::CONSTANTS + #position });

    let mut plain = vec![
        address(name, &item, quote!(Rows(#len * #count))),
        Plain { name: view.clone(), ty: quote!(#root::__private::Geometry), kind: quote!(Unused) },
    ];
    plain.extend((kind == Rows::Sum).then(|| Plain {
        name: offset.clone(),
        ty: quote!(usize),
        kind: quote!(Schedule),
    }));
    let names = Vec::from_iter(plain.iter().map(|plain| plain.name.clone()));
    let has_tiles = axes >= 1 << 2;
    let tiling_type = quote!(#root::__private::Tiling);
    plain.extend(has_tiles.then(|| Plain { name: tiling.clone(), ty: tiling_type, kind: quote!(Unused) }));
    let find_tiling = has_tiles.then(|| quote!(let #tiling = #root::__private::tiling(&#name);));
    let with_tiling = has_tiles.then(|| quote!(.with_tiling(&#tiling)));
    let located = quote! {{
        #checked;
        #summable
        #has_rows
        #root::__private::Rows::new::<#constant>(#name, &#view, #rows) #with_tiling
    }};
    let last = quote!(<super::Kernel as #root::Description>::Last);
    let is_stated = ty.len.is_some();
    let totals = match kind {
        Rows::Sum => Some(quote!(#root::__private::Summing::<#last, _, #stated_len>::new(#located, &#runs, #offset))),
        Rows::OverlapAdd => Some(quote!(#root::__private::Overlapping::<#last, _>::new(#located, &#runs))),
        _ => None,
    };
    Crossing {
        host: Some(quote!(#name: impl #root::#access<#item>)),
        check: quote! {
            #find_tiling
            let (#(#names),*) = #launch.#method(
                #root::__private::RowParameter {
                    name: #label,
                    len: #len,
                    is_stated: #is_stated,
                    count: #count,
                    constant: #constant,
                    axes: #axes,
                },
                &#name,
            )?;
        },
        plain,
        argument: if kind.adds() { quote!(#name.parameter()) } else { quote!(#root::#parameter::from_rows(#located)) },
        totals,
        export: Some((ident(if kind == Rows::Input { "read" } else { "write" }), item)),
    }
}

/// The one place that asks whether a type can cross to the device, so that a type that cannot gives one error.
fn checked(ty: &Type) -> TokenStream {
    let root = root();
    let moved = from_launcher(ty);
    let check = quote!(#root::__private::plain_data::<#moved, #root::__private::Gpu>());
    let at_type = |mut token: TokenTree| {
        token.set_span(ty.span());
        token
    };
    check.into_iter().map(at_type).collect()
}

/// A type as the launcher's module must write it.
pub fn from_launcher(ty: &Type) -> Type {
    let mut ty = ty.clone();
    TwoLevelsDown.visit_type_mut(&mut ty);
    ty
}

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
