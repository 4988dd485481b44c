//! Compiled for the host and again for the GPU.

use fft_kernel::prelude::*;

pub const SIZE: usize = 1024;
pub const BINS: usize = SIZE / 2 + 1;

/// Where the template's top left corner fits best.
#[derive(Clone, Copy, Debug, Default)]
#[repr(C)]
pub struct Peak {
    pub x: u32,
    pub y: u32,
    pub score: f32,
}

/// The first axis. Rows that are too short are padded with zeros.
#[fft_kernel(size = 1024, ty = r2c)]
pub fn rows(fft: Fft, pixels: Input<f32>, bins: Output<Complex<f32>>) {
    fft.store(bins, fft.forward(fft.load(pixels)));
}

/// The second axis of both pictures, their product and the way back, so neither 2D spectrum reaches memory.
#[fft_kernel(size = 1024, dir = both, norm = backward, ept = 16)]
pub fn correlate(fft: Fft, picture: InOut<Complex<f32>>, template: Input<Complex<f32>>) {
    let spectra = fft.forward(fft.load(picture)).zip(fft.forward(fft.load(template)));
    fft.store(picture, fft.inverse(spectra.map(|_, (picture, template)| picture * template.conj())));
}

/// The last axis. Of a row's scores, only the best of the first `places` is kept.
#[fft_kernel(size = 1024, ty = c2r, norm = backward)]
pub fn best_in_row(fft: Fft, bins: Input<Complex<f32>>, places: usize, peaks: Output<Peak, 1>) {
    let scores = fft.inverse(fft.load(bins));
    let (x, score) = scores.map(|x, score| if x < places { score } else { f32::NEG_INFINITY }).argmax();
    fft.store_one(peaks, Peak { x: x as u32, y: fft.row() as u32, score });
}

/// One row, which holds the rows' peaks.
#[fft_kernel(size = 1024, dir = forward, ept = 4)]
pub fn best_of_all(fft: Fft, peaks: &[Peak], best: Output<Peak, 1>) {
    let (y, _) = fft.points(|y| peaks.get(y).map_or(f32::NEG_INFINITY, |peak| peak.score)).argmax();
    fft.store_one(best, peaks[y]);
}
