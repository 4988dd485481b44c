//! Prints a plan as the traits of a marker type, with the code of its transforms.

use fft_codegen::{Kind, Plan, Program};
use proc_macro2::TokenStream;
use quote::quote;

use crate::support::{ident, number, root};
use crate::transform;

/// A private module that implements `Description`, `Forward` and `Inverse` for `marker`, a path from inside it.
pub fn print(plan: &Plan, marker: &TokenStream) -> TokenStream {
    let (root, program) = (root(), Program::new(plan));
    let config = &plan.config;
    let real = ident(&config.precision.to_string());
    let sample = if config.is_real() { quote!(#real) } else { quote!(Complex<#real>) };
    let direction = |name: &str, stages: &Option<Vec<usize>>| {
        let calls = transform::calls(&program, stages.as_ref()?);
        let (method, name) = (ident(&format!("{}_registers", name.to_lowercase())), ident(name));
        Some(quote! {
            impl #name<#sample> for #marker {
                #[inline(always)]
                unsafe fn #method(lane: Lane<#real>, x: Self::Registers) -> Self::Registers {
                    #calls
                }
            }
        })
    };
    let (forward, inverse) = (direction("Forward", &program.forward), direction("Inverse", &program.inverse));
    let (constants, items) = (constants(plan), transform::items(plan, &program));
    quote! {
        #[allow(unused, clippy::all, clippy::pedantic, clippy::nursery, clippy::restriction)]
        mod transform {
            use #root::__private::{Lane, Table, fma, resize};
            use #root::{Bins, Complex, Description, Forward, Inverse, Points};

            type Real = #real;
            type Value = Complex<Real>;

            unsafe impl Description for #marker {
                #constants
            }

            #forward
            #inverse
            #items
        }
    }
}

fn constants(plan: &Plan) -> TokenStream {
    let config = &plan.config;
    let real = ident(&config.precision.to_string());
    let shape = |bins: bool| if bins { quote!(Bins<Self>) } else { quote!(Points<Self>) };
    let input_shape = shape(config.kind == Kind::C2r);
    let output_shape = shape(config.kind == Kind::R2c && !plan.has_inverse());
    let [size, ept, stride, ffts_per_block, spectrum_len, shared_pitch, slots, registers] = [
        config.size,
        plan.ept,
        plan.row_threads,
        plan.ffts_per_block,
        plan.spectrum_len(),
        plan.shared_pitch,
        plan.ept.max(plan.spectrum_slots()),
        plan.thread_points().max(plan.spectrum_slots()),
    ]
    .map(number);
    let folded = plan.folded;
    quote! {
        type Real = #real;
        const SIZE: usize = #size;
        const EPT: usize = #ept;
        const STRIDE: usize = #stride;
        const FFTS_PER_BLOCK: usize = #ffts_per_block;
        type InputShape = #input_shape;
        type OutputShape = #output_shape;
        type Slots<T: Copy> = [T; #slots];
        type Registers = [Complex<#real>; #registers];
        const SPECTRUM_LEN: usize = #spectrum_len;
        const FOLDED: bool = #folded;
        const SHARED_PITCH: usize = #shared_pitch;
    }
}
