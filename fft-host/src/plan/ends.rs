//! What stands at a plan's two ends: the type of a buffer's items, or a callback.

use std::any::type_name;
use std::marker::PhantomData;

use fft_device::{Complex, DeviceCopy, bf16, f16};
use fft_passes::{Convolution, Ends, Format, Half, Item, Job, Precision, RoundTrip, Transform, Work};
use sealed::Number;

use super::callback::{Body, Callbacks, Unbound};
use crate::error::{Error, Result};
use crate::kernel_info::KernelInfo;
use crate::launch::{Argument, Launch};
use crate::sealed::Private;

/// What a plan's buffers hold: `f32`, `f64`, `f16`, `bf16` or a `Complex` of them.
#[diagnostic::on_unimplemented(
    message = "a plan cannot have items of `{Self}`",
    note = "use `f32`, `f64`, `f16`, `bf16` or a `Complex` of them; a callback can read other types from a slice `&[T]`"
)]
pub trait PlanItem: DeviceCopy + Number {}

mod sealed {
    pub trait Number {
        const PLAN_PRECISION: fft_passes::Precision;
        const PLAN_ITEM: fft_passes::Item;
        const PLAN_HALF: Option<fft_passes::Half>;
    }
}

macro_rules! items {
    ($($item:ty: $kind:ident of $precision:ident $(as $half:ident)?),*) => {$(
        impl Number for $item {
            const PLAN_PRECISION: Precision = Precision::$precision;
            const PLAN_ITEM: Item = Item::$kind;
            const PLAN_HALF: Option<Half> = [$(Some(Half::$half),)? None][0];
        }

        #[diagnostic::do_not_recommend]
        impl PlanItem for $item {}
    )*};
}
items!(f32: Real of F32, f64: Real of F64, Complex<f32>: Complex of F32, Complex<f64>: Complex of F64);
items!(f16: Real of F32 as F16, Complex<f16>: Complex of F32 as F16);
items!(bf16: Real of F32 as Bf16, Complex<bf16>: Complex of F32 as Bf16);

/// An end of a [`Plan`](super::Plan): a [`PlanItem`], or the `Callback` of an `#[fft_callback]`.
///
/// # Safety
/// Only the attribute implements it.
#[diagnostic::on_unimplemented(
    message = "a plan cannot have items of `{Self}`",
    note = "use `f32`, `f64`, `f16`, `bf16`, a `Complex` of them, or the `Callback` of an `#[fft_callback]`"
)]
pub unsafe trait PlanEnd {
    /// What it takes: from the input, or from the transform.
    type From: PlanItem;
    /// What it gives: to the transform, or to the output.
    type To: PlanItem;
    /// Its code, and the coordinates that it takes.
    #[doc(hidden)]
    const CALLBACK: Option<(&'static KernelInfo, usize)>;
}

#[diagnostic::do_not_recommend]
// SAFETY: it has no callback.
unsafe impl<T: PlanItem> PlanEnd for T {
    type From = T;
    type To = T;
    const CALLBACK: Option<(&'static KernelInfo, usize)> = None;
}

/// The arguments of one run for the callback `C`, from its `with`. An end that has no callback takes `()`.
#[must_use]
pub struct CallbackArguments<'a, C>(pub(super) Option<Unbound<'a>>, PhantomData<C>);

/// What a callback's `with` gives.
///
/// # Safety
/// `bind` passes on the parameters of `C`'s entry after the first two, whose addresses came from its launch.
pub unsafe fn callback_arguments<'a, C: PlanEnd>(
    bind: impl FnOnce(&Launch, &mut dyn FnMut(&[Argument], &Body) -> Result<()>) -> Result<()> + 'a,
) -> CallbackArguments<'a, C> {
    CallbackArguments(C::CALLBACK.map(|(info, _)| Unbound { info, binder: Box::new(bind) }), PhantomData)
}

/// What a run takes for the end `E`: the result of its callback's `with`, or `()` where it has none.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not the arguments of this plan's `{E}`",
    note = "pass the callback's `with(..)`, or `()` for an end that has no callback"
)]
pub trait ArgumentsOf<'a, E> {
    #[doc(hidden)]
    fn into_arguments(self, _: Private) -> CallbackArguments<'a, E>;
}

#[diagnostic::do_not_recommend]
impl<'a, T: PlanItem> ArgumentsOf<'a, T> for () {
    fn into_arguments(self, _: Private) -> CallbackArguments<'a, T> {
        CallbackArguments(None, PhantomData)
    }
}

#[diagnostic::do_not_recommend]
impl<'a, C> ArgumentsOf<'a, C> for CallbackArguments<'a, C> {
    fn into_arguments(self, _: Private) -> Self {
        self
    }
}

impl<C> std::fmt::Debug for CallbackArguments<'_, C> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "CallbackArguments({})", type_name::<C>())
    }
}

pub(super) fn callbacks<I: PlanEnd, O: PlanEnd>() -> Callbacks {
    Ends { input: I::CALLBACK, output: O::CALLBACK }.map(|callback| Some(callback?.0))
}

pub(super) fn transform_job<I: PlanEnd, O: PlanEnd>(transform: &Transform) -> Result<Job> {
    job::<I, O>(Work::Transform(transform.clone())).map_err(|error| error.during(format_args!("plan {transform}")))
}

pub(super) fn convolution_job<I: PlanEnd, O: PlanEnd>(convolution: &Convolution) -> Result<Job> {
    job::<I, O>(Work::Convolution(convolution.clone(), I::To::PLAN_ITEM))
        .map_err(|error| error.during(format_args!("plan {convolution}")))
}

pub(super) fn round_trip_job<T: PlanItem, C: PlanEnd>(transform: &Transform) -> Result<Job> {
    let work = Work::RoundTrip(RoundTrip(transform.clone()));
    let job = Job { formats: Ends::both(format::<T>()), ..Job::new(work, T::PLAN_PRECISION) };
    let checked = || {
        job.needs()?;
        let item = job.own_items().input;
        if item != T::PLAN_ITEM {
            return Err(Error::invalid(format!("it takes and gives {item} items, not `{}`", type_name::<T>())));
        }
        if [C::From::PLAN_ITEM, C::To::PLAN_ITEM] != [Item::Complex; 2] || C::From::PLAN_PRECISION != job.precision {
            let types = format!("takes `{}` and returns `{}`", type_name::<C::From>(), type_name::<C::To>());
            return Err(Error::invalid(format!("its callback {types}, and a bin is a `Complex<{}>`", job.precision)));
        }
        stored_item::<C, C::To>(&job)
    };
    checked().map_err(|error| error.during(format_args!("plan {job}")))?;
    Ok(job)
}

/// The job between these ends, if they suit the work.
fn job<I: PlanEnd, O: PlanEnd>(work: Work) -> Result<Job> {
    let mut job = Job::new(work, I::To::PLAN_PRECISION);
    let Ends { input, output } = job.own_items();
    if O::From::PLAN_PRECISION != job.precision || input != I::To::PLAN_ITEM || output != O::From::PLAN_ITEM {
        let types = format!("`{}` to `{}`", type_name::<I::To>(), type_name::<O::From>());
        return Err(Error::invalid(format!("it takes {input} items to {output} ones of one precision, not {types}")));
    }
    job.formats = Ends { input: format::<I::From>(), output: format::<O::To>() };
    if matches!(job.work, Work::Convolution(..)) {
        job.filter_format = format::<I::To>();
    }
    job.callbacks = Ends { input: stored_item::<I, I::From>(&job)?, output: stored_item::<O, O::To>(&job)? };
    Ok(job)
}

fn format<T: PlanItem>() -> Format {
    Format { half: T::PLAN_HALF, is_real: false }
}

/// If the end `E` is a callback, the kind of the items `T` in the buffer behind it.
fn stored_item<E: PlanEnd, T: PlanItem>(job: &Job) -> Result<Option<Item>> {
    let Some((name, axes)) = E::CALLBACK.map(|(info, axes)| (info.name(), axes)) else { return Ok(None) };
    if T::PLAN_PRECISION != job.precision || E::From::PLAN_HALF.or(E::To::PLAN_HALF).is_some() {
        let types = format!("takes `{}` and returns `{}`", type_name::<E::From>(), type_name::<E::To>());
        return Err(Error::invalid(format!("the callback `{name}` {types}, and both must have the plan's precision")));
    }
    if axes != job.axes() {
        let cause = format!("the callback `{name}` takes {axes} coordinates, and the shape has {}", job.axes());
        return Err(Error::invalid(cause));
    }
    Ok(Some(T::PLAN_ITEM))
}
