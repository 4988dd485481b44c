//! Rows that meet in a group.

use fft_kernel::prelude::*;

#[fft_kernel(size = 256, dir = forward, group = 16)]
pub fn beamform(fft: Fft, antennas: Input<Complex<f32>>, weights: &[Complex<f32>], beams: Output<Complex<f32>>) {
    fft.store(beams, fft.forward(fft.load(antennas)).mix(weights));
}

/// Each row gets the next one's items, their number, and a member past the last.
#[fft_kernel(size = 90, ty = r2c, dir = both, group = 6)]
pub fn neighbours(fft: Fft, x: Input<f32>, y: Output<[f32; 4]>) {
    let next = (fft.member() + 1) % Fft::GROUP;
    let wide = fft.load(x).map(|_, x| [x, 0.0, 0.0, -x]);
    fft.store(y, wide.across(|n, group| [group.get(next)[0], n as f32, group.get(6)[0], group.get(0)[3]]));
}

/// Sums each row times the first of its group.
#[fft_kernel(size = 40, dir = forward, group = 4)]
pub fn correlate(fft: Fft, x: Input<f32>, sums: Sum<f32>) {
    fft.store(sums, fft.load(x).across(|_, group| group.get(0) * group.get(fft.member())));
}

/// The rows go their own ways, and meet afterwards.
#[fft_kernel(size = 16, dir = both, norm = backward, group = 4)]
pub fn meet_again(fft: Fft, x: Input<Complex<f32>>, y: Output<Complex<f32>>) {
    let mut row = fft.load(x);
    if fft.member() == 1 {
        row = fft.inverse(fft.forward(row) * 2.0);
    }
    fft.store(y, row.across(|_, group| group.get(0) + group.get(1)));
}
