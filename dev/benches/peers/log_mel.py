"""PyTorch's side of the log-mel benchmark: `log_mel.py AUDIO LEVELS`, both raw float32.

It writes LEVELS, and then serves orders.
"""

import sys

import numpy as np
import torch
from orders import serve


def mel_filters() -> torch.Tensor:
    """80 triangles of equal area over 201 bins, on Slaney's scale."""
    step = np.log(6.4) / 27
    mels = np.linspace(0, 15 + np.log(8) / step, 82)
    corners = np.where(mels < 15, mels * 1000 / 15, 1000 * np.exp(step * (mels - 15)))
    triangles = [
        np.interp(40.0 * np.arange(201), corners[band : band + 3], [0, 2 / (corners[band + 2] - corners[band]), 0])
        for band in range(80)
    ]
    return torch.tensor(np.array(triangles), dtype=torch.float32, device="cuda")


def log_mel(audio: torch.Tensor, window: torch.Tensor, filters: torch.Tensor) -> torch.Tensor:
    spectra = torch.stft(audio, n_fft=400, hop_length=160, window=window, return_complex=True)
    levels = torch.matmul(filters, spectra[:, :-1].abs().square_()).clamp_(min=1e-10).log10_()
    return levels.clamp_(min=levels.max() - 8).add_(4).div_(4)


def main(audio_file: str, levels_file: str) -> None:
    audio = torch.from_numpy(np.fromfile(audio_file, dtype=np.float32)).cuda()
    window, filters = torch.hann_window(400, device="cuda"), mel_filters()
    log_mel(audio, window, filters).cpu().numpy().tofile(levels_file)
    serve(lambda: log_mel(audio, window, filters))


if __name__ == "__main__":
    main(*sys.argv[1:])
