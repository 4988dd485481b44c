"""SciPy's FFTs and convolutions on NVIDIA GPUs, for the arrays of NumPy, PyTorch, CuPy and JAX.

An array on a GPU stays there, on its library's current stream, and the result is of that library. An array of the host goes
to `best_device()` and back.
"""

from . import _native, distributed, scipy_backend
from ._cosine import dct, dctn, dst, dstn, idct, idctn, idst, idstn
from ._exported import load
from ._fourier import (
    fft,
    fft2,
    fftn,
    hfft,
    hfft2,
    hfftn,
    ifft,
    ifft2,
    ifftn,
    ihfft,
    ihfft2,
    ihfftn,
    irfft,
    irfft2,
    irfftn,
    rfft,
    rfft2,
    rfftn,
)
from ._plans import best_device, cache_info, clear_cache
from ._signal import fftconvolve

__version__ = _native.VERSION
__all__ = [
    "best_device",
    "cache_info",
    "clear_cache",
    "dct",
    "dctn",
    "distributed",
    "dst",
    "dstn",
    "fft",
    "fft2",
    "fftconvolve",
    "fftn",
    "hfft",
    "hfft2",
    "hfftn",
    "idct",
    "idctn",
    "idst",
    "idstn",
    "ifft",
    "ifft2",
    "ifftn",
    "ihfft",
    "ihfft2",
    "ihfftn",
    "irfft",
    "irfft2",
    "irfftn",
    "load",
    "rfft",
    "rfft2",
    "rfftn",
    "scipy_backend",
]
