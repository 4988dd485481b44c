//! A kernel of this project's, as the benchmarks hold it.

use fft_kernel::{Buffer, Complex, Device, Error};

/// Takes the input, a filter, a number of repeats and the output.
type Launch<I, O> = fn(&Device, &Buffer<I>, &Buffer<Complex<f32>>, u32, &mut Buffer<O>) -> Result<(), Error>;

pub struct Kernel<I, O> {
    pub size: usize,
    pub ept: usize,
    pub launch: Launch<I, O>,
}

/// The kernels of each size, smallest first.
pub fn by_size<I, O>(kernels: &[Kernel<I, O>]) -> Vec<(usize, Vec<&Kernel<I, O>>)> {
    let sizes: std::collections::BTreeSet<usize> = kernels.iter().map(|kernel| kernel.size).collect();
    sizes.into_iter().map(|size| (size, kernels.iter().filter(|kernel| kernel.size == size).collect())).collect()
}
