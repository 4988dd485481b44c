"""SciPy's cosine and sine transforms. `overwrite_x` and `workers` are taken, and change nothing."""

from ._arguments import Norm, Numbers, along_axes, along_one_axis, cosine_name
from ._types import Array


def dct(
    x: Array,
    type: int = 2,
    n: int | None = None,
    axis: int = -1,
    norm: Norm = None,
    overwrite_x: bool = False,
    workers: int | None = None,
    orthogonalize: bool | None = None,
) -> Array:
    """The discrete cosine transform along one axis, as `scipy.fft.dct`."""
    return along_one_axis(cosine_name("dct", type), x, n, axis, norm, workers, None, orthogonalize)


def dctn(
    x: Array,
    type: int = 2,
    s: Numbers = None,
    axes: Numbers = None,
    norm: Norm = None,
    overwrite_x: bool = False,
    workers: int | None = None,
    orthogonalize: bool | None = None,
) -> Array:
    """The discrete cosine transform along any axes, as `scipy.fft.dctn`."""
    return along_axes(cosine_name("dct", type), x, s, axes, norm, workers, None, orthogonalize)


def idct(
    x: Array,
    type: int = 2,
    n: int | None = None,
    axis: int = -1,
    norm: Norm = None,
    overwrite_x: bool = False,
    workers: int | None = None,
    orthogonalize: bool | None = None,
) -> Array:
    """The inverse cosine transform along one axis, as `scipy.fft.idct`."""
    return along_one_axis(cosine_name("idct", type), x, n, axis, norm, workers, None, orthogonalize)


def idctn(
    x: Array,
    type: int = 2,
    s: Numbers = None,
    axes: Numbers = None,
    norm: Norm = None,
    overwrite_x: bool = False,
    workers: int | None = None,
    orthogonalize: bool | None = None,
) -> Array:
    """The inverse cosine transform along any axes, as `scipy.fft.idctn`."""
    return along_axes(cosine_name("idct", type), x, s, axes, norm, workers, None, orthogonalize)


def dst(
    x: Array,
    type: int = 2,
    n: int | None = None,
    axis: int = -1,
    norm: Norm = None,
    overwrite_x: bool = False,
    workers: int | None = None,
    orthogonalize: bool | None = None,
) -> Array:
    """The discrete sine transform along one axis, as `scipy.fft.dst`."""
    return along_one_axis(cosine_name("dst", type), x, n, axis, norm, workers, None, orthogonalize)


def dstn(
    x: Array,
    type: int = 2,
    s: Numbers = None,
    axes: Numbers = None,
    norm: Norm = None,
    overwrite_x: bool = False,
    workers: int | None = None,
    orthogonalize: bool | None = None,
) -> Array:
    """The discrete sine transform along any axes, as `scipy.fft.dstn`."""
    return along_axes(cosine_name("dst", type), x, s, axes, norm, workers, None, orthogonalize)


def idst(
    x: Array,
    type: int = 2,
    n: int | None = None,
    axis: int = -1,
    norm: Norm = None,
    overwrite_x: bool = False,
    workers: int | None = None,
    orthogonalize: bool | None = None,
) -> Array:
    """The inverse sine transform along one axis, as `scipy.fft.idst`."""
    return along_one_axis(cosine_name("idst", type), x, n, axis, norm, workers, None, orthogonalize)


def idstn(
    x: Array,
    type: int = 2,
    s: Numbers = None,
    axes: Numbers = None,
    norm: Norm = None,
    overwrite_x: bool = False,
    workers: int | None = None,
    orthogonalize: bool | None = None,
) -> Array:
    """The inverse sine transform along any axes, as `scipy.fft.idstn`."""
    return along_axes(cosine_name("idst", type), x, s, axes, norm, workers, None, orthogonalize)
