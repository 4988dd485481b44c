//! Plans whose arrays are spread over several ranks.

mod untyped;

use std::fmt;
use std::marker::PhantomData;
use std::ops::Range;

use fft_passes::{Distributed, Ends};

use super::ends::{ArgumentsOf, PlanEnd, PlanItem, callbacks, round_trip_job, transform_job};
use crate::buffer::{Readable, Writable};
use crate::communicator::Communicator;
use crate::error::Result;
use crate::sealed::Private;
use crate::stream::Queue;
pub use untyped::{ForeignBuffers, UntypedDistributedPlan};

/// One rank's part of a [`Distributed`] transform from items of `I` to items of `O`. Either may be a [callback](PlanEnd) instead,
/// which gets coordinates in the whole array.
///
/// ```
/// # use {fft_device::Complex, fft_host::{Device, Distributed, DistributedPlan, Ranks, Transform}};
/// let transform = Distributed::slabs(Transform::r2c(&[10, 12, 14])).transposed();
/// let spectra = Ranks::new().run(&[Device::cpu(), Device::cpu()], |communicator| {
///     let device = communicator.device();
///     let plan = DistributedPlan::<f32, Complex<f32>>::new(&communicator, &transform)?;
///     let mut bins = device.zeros(plan.output_len())?;
///     plan.run(device, &device.upload(&vec![1.0; plan.input_len()])?, &mut bins)?;
///     bins.download()
/// })?;
/// assert_eq!(spectra[0][0].re, 1680.0);
/// # Ok::<(), fft_host::Error>(())
/// ```
pub struct DistributedPlan<I, O = I> {
    untyped: UntypedDistributedPlan,
    items: PhantomData<fn(I) -> O>,
}

/// A [`RoundTrip`](crate::RoundTrip) over several ranks. Its callback gets each bin's coordinates in the whole spectrum, which
/// stays transposed.
pub struct DistributedRoundTrip<T, C> {
    untyped: UntypedDistributedPlan,
    items: PhantomData<fn(T) -> C>,
}

impl<I: PlanItem, O: PlanItem> DistributedPlan<I, O> {
    /// Transforms this rank's box, after the queue's earlier work, and returns once all ranks have. The input is never changed.
    pub fn run(&self, queue: &impl Queue, input: impl Readable<I>, output: impl Writable<O>) -> Result<()> {
        self.run_with(queue, input, output, (), ())
    }
}

impl<I: PlanEnd, O: PlanEnd> DistributedPlan<I, O> {
    /// All ranks call it. If one fails, or has another description, all get an error.
    pub fn new(communicator: &Communicator, distributed: &Distributed) -> Result<Self> {
        let job = transform_job::<I, O>(distributed.transform());
        let untyped = UntypedDistributedPlan::planned(communicator, distributed, job, callbacks::<I, O>())?;
        Ok(Self { untyped, items: PhantomData })
    }

    /// As [`Self::run`], with callbacks. `load` and `store` each come from a callback's `with`, or are `()`.
    pub fn run_with<'a>(
        &self,
        queue: &impl Queue,
        input: impl Readable<I::From>,
        output: impl Writable<O::To>,
        load: impl ArgumentsOf<'a, I>,
        store: impl ArgumentsOf<'a, O>,
    ) -> Result<()> {
        let ends = Ends { input: input.region(Private).untyped(), output: output.region(Private).untyped() };
        let callbacks = Ends { input: load.into_arguments(Private).0, output: store.into_arguments(Private).0 };
        // SAFETY: a `Writable` is no other argument, and by their types these are the arguments of the plan's callbacks.
        unsafe { self.untyped.run(queue, ends, callbacks) }
    }
}

impl<T: PlanItem, C: PlanEnd> DistributedRoundTrip<T, C> {
    /// All ranks call it, with a forward transform. If one fails, or has another description, all get an error.
    pub fn new(communicator: &Communicator, distributed: &Distributed) -> Result<Self> {
        let job = round_trip_job::<T, C>(distributed.transform());
        let untyped = UntypedDistributedPlan::planned(communicator, distributed, job, callbacks::<T, C>())?;
        Ok(Self { untyped, items: PhantomData })
    }

    /// Takes this rank's box there and back, and returns once all ranks have. `arguments` come from the callback's `with`.
    pub fn run<'a>(
        &self,
        queue: &impl Queue,
        input: impl Readable<T>,
        output: impl Writable<T>,
        arguments: impl ArgumentsOf<'a, C>,
    ) -> Result<()> {
        let ends = Ends { input: input.region(Private).untyped(), output: output.region(Private).untyped() };
        // SAFETY: a `Writable` is no other argument, and by their type these are the arguments of the plan's callback.
        unsafe { self.untyped.run(queue, ends, Ends { input: None, output: arguments.into_arguments(Private).0 }) }
    }
}

macro_rules! queries {
    ($($plan:ident),*) => {$(
        impl<A, B> $plan<A, B> {
            /// The items of the input that this rank owns, along each axis. Its buffer holds them in C order.
            pub fn input_box(&self) -> &[Range<usize>] {
                &self.untyped.boxes().input
            }

            /// The items of the output that this rank owns, along each axis. Its buffer holds them in C order.
            pub fn output_box(&self) -> &[Range<usize>] {
                &self.untyped.boxes().output
            }

            /// The number of items in the input's box, which may be zero.
            pub fn input_len(&self) -> usize {
                self.untyped.lens().input
            }

            /// The number of items in the output's box, which may be zero.
            pub fn output_len(&self) -> usize {
                self.untyped.lens().output
            }

            /// The device memory that a run needs beside its buffers. The communicator keeps one scratch for all its plans.
            pub fn scratch_bytes(&self) -> usize {
                self.untyped.scratch_bytes()
            }
        }

        impl<A, B> fmt::Debug for $plan<A, B> {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                self.untyped.fmt(f)
            }
        }
    )*};
}
queries!(DistributedPlan, DistributedRoundTrip);
