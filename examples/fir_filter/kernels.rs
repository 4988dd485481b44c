//! Compiled for the host and again for the GPU.

use fft_kernel::prelude::*;

pub const SIZE: usize = 4096;

/// The response of each row of taps, turned `overlap` samples early. That puts a block's valid samples first.
#[fft_kernel(size = 4096, ty = r2c, norm = forward)]
pub fn respond(fft: Fft, taps: Input<f32>, overlap: usize, response: Output<Complex<f32>>) {
    let turned = fft.points(|n| fft.load_item(taps, fft.row(), (n + overlap) % SIZE));
    fft.store(response, fft.forward(turned));
}

/// Overlap-save. The views do the overlapping and the saving: the output's rows are too short for what wraps around.
#[fft_kernel(size = 4096, ty = r2c, dir = both)]
pub fn filter(fft: Fft, blocks: Input<f32>, response: &[Complex<f32>], filtered: Output<f32>) {
    let response = &response[..=SIZE / 2];
    fft.store(filtered, fft.inverse(fft.forward(fft.load(blocks)).map(|k, z| z * response[k])));
}

/// A longer filter is cut into parts of one hop, and part p applies to the block that is p hops earlier.
#[fft_kernel(size = 4096, ty = r2c, dir = both, ept = 16)]
pub fn filter_in_parts(
    fft: Fft,
    blocks: Input<f32>,
    clip_blocks: usize,
    responses: &[Complex<f32>],
    filtered: Output<f32>,
) {
    let mut total = fft.bins(|_| Complex::ZERO);
    for (part, response) in responses.chunks_exact(SIZE / 2 + 1).enumerate() {
        // A row past the last is zeros, which is what lies before a clip.
        let row = if part <= fft.row() % clip_blocks { fft.row() - part } else { usize::MAX };
        total = total.zip(fft.forward(fft.load_row(blocks, row))).map(|k, (total, z)| total + z * response[k]);
    }
    fft.store(filtered, fft.inverse(total));
}
