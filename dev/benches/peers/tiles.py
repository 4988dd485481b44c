"""PyTorch's side of a convolution of tiles: `tiles.py INPUT RESULT`, both raw float32.

INPUT has a filter's 64 by 33 complex bins, and then tiles of 64 by 64 that bfloat16 holds. It writes RESULT, and then serves orders.
"""

import sys

import numpy as np
import torch
from orders import serve

FILTER_REALS = 2 * 64 * 33


def convolve(tiles: torch.Tensor, bins: torch.Tensor) -> torch.Tensor:
    """Its FFT takes no bfloat16."""
    return torch.fft.irfft2(torch.fft.rfft2(tiles.float()).mul_(bins), norm="forward").bfloat16()


def main(input_file: str, result_file: str) -> None:
    reals = torch.from_numpy(np.fromfile(input_file, dtype=np.float32)).cuda()
    bins = torch.view_as_complex(reals[:FILTER_REALS].view(64, 33, 2))
    tiles = reals[FILTER_REALS:].view(-1, 64, 64).bfloat16()
    convolve(tiles, bins).float().cpu().numpy().tofile(result_file)
    serve(lambda: convolve(tiles, bins))


if __name__ == "__main__":
    main(*sys.argv[1:])
