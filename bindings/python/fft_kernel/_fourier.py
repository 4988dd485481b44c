"""SciPy's Fourier transforms. `overwrite_x` and `workers` are taken, and change nothing."""

from ._arguments import Norm, Numbers, along_axes, along_one_axis
from ._types import Array


def fft(
    x: Array,
    n: int | None = None,
    axis: int = -1,
    norm: Norm = None,
    overwrite_x: bool = False,
    workers: int | None = None,
    *,
    plan: None = None,
) -> Array:
    """The discrete Fourier transform, along one axis, as `scipy.fft.fft`."""
    return along_one_axis("fft", x, n, axis, norm, workers, plan)


def fft2(
    x: Array,
    s: Numbers = None,
    axes: Numbers = (-2, -1),
    norm: Norm = None,
    overwrite_x: bool = False,
    workers: int | None = None,
    *,
    plan: None = None,
) -> Array:
    """The discrete Fourier transform, along two axes, as `scipy.fft.fft2`."""
    return along_axes("fft", x, s, axes, norm, workers, plan)


def fftn(
    x: Array,
    s: Numbers = None,
    axes: Numbers = None,
    norm: Norm = None,
    overwrite_x: bool = False,
    workers: int | None = None,
    *,
    plan: None = None,
) -> Array:
    """The discrete Fourier transform, along any axes, as `scipy.fft.fftn`."""
    return along_axes("fft", x, s, axes, norm, workers, plan)


def ifft(
    x: Array,
    n: int | None = None,
    axis: int = -1,
    norm: Norm = None,
    overwrite_x: bool = False,
    workers: int | None = None,
    *,
    plan: None = None,
) -> Array:
    """The inverse Fourier transform, along one axis, as `scipy.fft.ifft`."""
    return along_one_axis("ifft", x, n, axis, norm, workers, plan)


def ifft2(
    x: Array,
    s: Numbers = None,
    axes: Numbers = (-2, -1),
    norm: Norm = None,
    overwrite_x: bool = False,
    workers: int | None = None,
    *,
    plan: None = None,
) -> Array:
    """The inverse Fourier transform, along two axes, as `scipy.fft.ifft2`."""
    return along_axes("ifft", x, s, axes, norm, workers, plan)


def ifftn(
    x: Array,
    s: Numbers = None,
    axes: Numbers = None,
    norm: Norm = None,
    overwrite_x: bool = False,
    workers: int | None = None,
    *,
    plan: None = None,
) -> Array:
    """The inverse Fourier transform, along any axes, as `scipy.fft.ifftn`."""
    return along_axes("ifft", x, s, axes, norm, workers, plan)


def rfft(
    x: Array,
    n: int | None = None,
    axis: int = -1,
    norm: Norm = None,
    overwrite_x: bool = False,
    workers: int | None = None,
    *,
    plan: None = None,
) -> Array:
    """The first half of the spectrum of a real signal, along one axis, as `scipy.fft.rfft`."""
    return along_one_axis("rfft", x, n, axis, norm, workers, plan)


def rfft2(
    x: Array,
    s: Numbers = None,
    axes: Numbers = (-2, -1),
    norm: Norm = None,
    overwrite_x: bool = False,
    workers: int | None = None,
    *,
    plan: None = None,
) -> Array:
    """The first half of the spectrum of a real signal, along two axes, as `scipy.fft.rfft2`."""
    return along_axes("rfft", x, s, axes, norm, workers, plan)


def rfftn(
    x: Array,
    s: Numbers = None,
    axes: Numbers = None,
    norm: Norm = None,
    overwrite_x: bool = False,
    workers: int | None = None,
    *,
    plan: None = None,
) -> Array:
    """The first half of the spectrum of a real signal, along any axes, as `scipy.fft.rfftn`."""
    return along_axes("rfft", x, s, axes, norm, workers, plan)


def irfft(
    x: Array,
    n: int | None = None,
    axis: int = -1,
    norm: Norm = None,
    overwrite_x: bool = False,
    workers: int | None = None,
    *,
    plan: None = None,
) -> Array:
    """The real signal for the first half of a spectrum, along one axis, as `scipy.fft.irfft`."""
    return along_one_axis("irfft", x, n, axis, norm, workers, plan)


def irfft2(
    x: Array,
    s: Numbers = None,
    axes: Numbers = (-2, -1),
    norm: Norm = None,
    overwrite_x: bool = False,
    workers: int | None = None,
    *,
    plan: None = None,
) -> Array:
    """The real signal for the first half of a spectrum, along two axes, as `scipy.fft.irfft2`."""
    return along_axes("irfft", x, s, axes, norm, workers, plan)


def irfftn(
    x: Array,
    s: Numbers = None,
    axes: Numbers = None,
    norm: Norm = None,
    overwrite_x: bool = False,
    workers: int | None = None,
    *,
    plan: None = None,
) -> Array:
    """The real signal for the first half of a spectrum, along any axes, as `scipy.fft.irfftn`."""
    return along_axes("irfft", x, s, axes, norm, workers, plan)


def hfft(
    x: Array,
    n: int | None = None,
    axis: int = -1,
    norm: Norm = None,
    overwrite_x: bool = False,
    workers: int | None = None,
    *,
    plan: None = None,
) -> Array:
    """The real spectrum for the first half of a Hermitian signal, along one axis, as `scipy.fft.hfft`."""
    return along_one_axis("hfft", x, n, axis, norm, workers, plan)


def hfft2(
    x: Array,
    s: Numbers = None,
    axes: Numbers = (-2, -1),
    norm: Norm = None,
    overwrite_x: bool = False,
    workers: int | None = None,
    *,
    plan: None = None,
) -> Array:
    """The real spectrum for the first half of a Hermitian signal, along two axes, as `scipy.fft.hfft2`."""
    return along_axes("hfft", x, s, axes, norm, workers, plan)


def hfftn(
    x: Array,
    s: Numbers = None,
    axes: Numbers = None,
    norm: Norm = None,
    overwrite_x: bool = False,
    workers: int | None = None,
    *,
    plan: None = None,
) -> Array:
    """The real spectrum for the first half of a Hermitian signal, along any axes, as `scipy.fft.hfftn`."""
    return along_axes("hfft", x, s, axes, norm, workers, plan)


def ihfft(
    x: Array,
    n: int | None = None,
    axis: int = -1,
    norm: Norm = None,
    overwrite_x: bool = False,
    workers: int | None = None,
    *,
    plan: None = None,
) -> Array:
    """The first half of the Hermitian signal for a real spectrum, along one axis, as `scipy.fft.ihfft`."""
    return along_one_axis("ihfft", x, n, axis, norm, workers, plan)


def ihfft2(
    x: Array,
    s: Numbers = None,
    axes: Numbers = (-2, -1),
    norm: Norm = None,
    overwrite_x: bool = False,
    workers: int | None = None,
    *,
    plan: None = None,
) -> Array:
    """The first half of the Hermitian signal for a real spectrum, along two axes, as `scipy.fft.ihfft2`."""
    return along_axes("ihfft", x, s, axes, norm, workers, plan)


def ihfftn(
    x: Array,
    s: Numbers = None,
    axes: Numbers = None,
    norm: Norm = None,
    overwrite_x: bool = False,
    workers: int | None = None,
    *,
    plan: None = None,
) -> Array:
    """The first half of the Hermitian signal for a real spectrum, along any axes, as `scipy.fft.ihfftn`."""
    return along_axes("ihfft", x, s, axes, norm, workers, plan)
