"""Finds an array's library. One that the program has not imported is never loaded."""

import sys

from . import _numpy
from ._library import Library
from ._types import Array


def library_of(x: Array) -> Library:
    torch = sys.modules.get("torch")
    if torch is not None and isinstance(x, torch.Tensor):
        import fft_kernel._torch

        return fft_kernel._torch.LIBRARY
    cupy = sys.modules.get("cupy")
    if cupy is not None and isinstance(x, cupy.ndarray):
        import fft_kernel._cupy

        return fft_kernel._cupy.LIBRARY
    jax = sys.modules.get("jax")
    if jax is not None and isinstance(x, jax.Array):
        import fft_kernel._jax

        return fft_kernel._jax.LIBRARY
    return _numpy.LIBRARY
