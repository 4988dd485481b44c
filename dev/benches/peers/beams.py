"""cuFFT and then cuBLAS, through PyTorch: `beams.py INPUT RESULT`, both raw complex64.

INPUT has 64 by 64 weights, and then groups of 64 rows of 256. It writes RESULT, and then serves orders.
"""

import sys

import numpy as np
import torch
from orders import serve

GROUP = 64


def main(input_file: str, result_file: str) -> None:
    items = torch.from_numpy(np.fromfile(input_file, dtype=np.complex64)).cuda()
    rows = items[GROUP * GROUP :].view(-1, GROUP, 256)
    weights = items[: GROUP * GROUP].view(1, GROUP, GROUP).expand(len(rows), -1, -1)
    torch.bmm(weights, torch.fft.fft(rows)).cpu().numpy().tofile(result_file)
    serve(lambda: torch.bmm(weights, torch.fft.fft(rows)))


if __name__ == "__main__":
    main(*sys.argv[1:])
