//! Reductions, gathers and votes, each beside a transform whose shared memory they borrow.

use fft_kernel::prelude::*;

/// What [`kernels!`] makes for a set of options.
#[cfg(not(target_arch = "nvptx64"))]
pub struct Kernels {
    pub name: &'static str,
    pub size: usize,
    pub is_real: bool,
    pub reduce: Launch<[f32; 4]>,
    pub grow: Launch<u32>,
    pub gather: Option<Launch<Complex<f32>>>,
    pub infos: &'static [&'static fft_kernel::KernelInfo],
}

#[cfg(not(target_arch = "nvptx64"))]
type Launch<T> = fn(
    &fft_kernel::Device,
    fft_kernel::Viewed<&fft_kernel::Buffer<f32>>,
    &mut fft_kernel::Buffer<T>,
) -> Result<(), fft_kernel::Error>;

macro_rules! kernels {
    ($($name:ident($sample:ty; $($options:tt)*) $($gather:ident)?;)*) => {
        $(pub mod $name {
            use super::*;

            /// Every bin gets the samples' sum, max and argmax, and the spectrum's greatest power.
            #[fft_kernel(dir = forward, $($options)*)]
            pub fn reduce(fft: Fft, x: Input<f32>, y: Output<[f32; 4]>) {
                let samples = fft.load(x);
                let (sum, (at, max)) = (samples.sum(), samples.argmax());
                let powers = fft.forward(samples.map(|_, x| <$sample>::from(x))).map(|_, z| z.norm_sqr());
                let loudest = powers.max();
                fft.store(y, powers.map(|_, _| [sum, max, at as f32, loudest]));
            }

            /// Counts the doublings until a row's DC passes 1000. The block goes on until all its rows are there.
            #[fft_kernel(dir = forward, $($options)*)]
            pub fn grow(fft: Fft, x: Input<f32>, doublings: Output<u32, 1>) {
                let (mut samples, mut count, mut done) = (fft.load(x), 0, false);
                while !fft.all(done) {
                    let spectrum = fft.forward(samples.map(|_, x| <$sample>::from(x)));
                    done = spectrum.map(|_, z| z.re).max() > 1000.0;
                    (samples, count) = (samples.map(|_, x| 2.0 * x), count + u32::from(!done));
                }
                fft.store_one(doublings, count);
            }

            kernels!(@gather ($sample; $($options)*) $($gather)?);
        })*

        #[cfg(not(target_arch = "nvptx64"))]
        pub static ALL: &[Kernels] = &[$(Kernels {
            name: stringify!($name),
            size: $name::reduce::Kernel::SIZE,
            is_real: size_of::<$sample>() == 4,
            reduce: |device, x, y| $name::reduce::launch(device, x, y),
            grow: |device, x, y| $name::grow::launch(device, x, y),
            gather: kernels!(@launch $name $($gather)?),
            infos: &[&$name::reduce::INFO, &$name::grow::INFO $(, &$name::$gather::INFO)?],
        }),*];
    };
    (@gather $options:tt) => {};
    (@gather ($sample:ty; $($options:tt)*) gather) => {
        /// Moves the samples three places down, and gives bins 0, 5, 10 and so on, of which some may be past the end.
        #[fft_kernel(dir = forward, $($options)*)]
        pub fn gather(fft: Fft, x: Input<f32>, y: Output<Complex<f32>, 7>) {
            let moved = fft.load(x).gather(|n, samples| <$sample>::from(samples.get(n + 3)));
            fft.store(y, fft.forward(moved).gather_to::<7, _>(|k, bins| bins.get(5 * k)));
        }
    };
    (@launch $name:ident) => { None };
    (@launch $name:ident gather) => { Some(|device, x, y| $name::gather::launch(device, x, y)) };
}

kernels! {
    in_thread(Complex<f32>; size = 8, exec = thread) gather;
    in_warp(Complex<f32>; size = 64) gather;
    odd_threads(Complex<f32>; size = 45, ept = 5) gather;
    even_threads(f32; size = 400, ty = r2c) gather;
    odd_real(f32; size = 45, ty = r2c) gather;
    in_block(f32; size = 1024, ty = r2c, ept = 8) gather;
    many_odd_threads(Complex<f32>; size = 375, ept = 5);
    spare_threads(Complex<f32>; size = 64, ept = 4, ffts_per_block = 3, block_dim = 64) gather;
    bluestein(Complex<f32>; size = 47) gather;
    in_cluster(Complex<f32>; size = 2048, exec = cluster);
}
