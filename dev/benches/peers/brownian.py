"""PyTorch's side of the Monte Carlo benchmark: `brownian.py AMPLITUDES PEAKS`, raw float32 and int64.

It writes PEAKS, and then serves orders.
"""

import sys

import numpy as np
import torch
from orders import serve

PAIRS = 1 << 15
STEPS = 1024
BINS = 80
BIN_WIDTH = 1 / 16


def simulate(amplitudes: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
    """Each path's end, and the histogram of the peaks. As in the example, a complex row is two paths."""
    noise = torch.randn(PAIRS, 2 * STEPS, dtype=torch.complex64, device="cuda").mul_(amplitudes)
    paths = torch.view_as_real(torch.fft.fft(noise)[:, :STEPS].cumsum(1))
    bins = paths.amax(1).div_(BIN_WIDTH).clamp_(0, BINS - 1)
    return paths[:, -1].clone(), torch.histc(bins, BINS, 0, BINS)


def main(amplitudes_file: str, peaks_file: str) -> None:
    # The parts of PyTorch's complex normal numbers each have half the variance.
    amplitudes = torch.from_numpy(np.fromfile(amplitudes_file, dtype=np.float32)).cuda() * 2**0.5
    simulate(amplitudes)[1].long().cpu().numpy().tofile(peaks_file)
    serve(lambda: simulate(amplitudes))


if __name__ == "__main__":
    main(*sys.argv[1:])
