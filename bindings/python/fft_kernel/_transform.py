"""Checks a transform's arguments by SciPy's rules. It knows only shapes and types, so compilers can trace it."""

from typing import NamedTuple, TypeAlias

from ._types import DOUBLES, PARTS, full

Ints: TypeAlias = tuple[int, ...]
#: A call as the user made it: `Transform.name`, the lengths, the axes, the norm, `orthogonalize`, and whether it is one of
#: the functions of one axis.
Request: TypeAlias = tuple[str, Ints | None, Ints | None, str | None, bool | None, bool]

FROM_REAL = ("rfft", "ihfft")
TO_REAL = ("irfft", "hfft")
#: For each norm, the one that gives the inverse transform the same scale.
OPPOSITE_NORMS = {"backward": "forward", "ortho": "ortho", "forward": "backward"}


class Transform(NamedTuple):
    """A transform with no default left open."""

    #: SciPy's function of one axis, and then a cosine or sine transform's type: `irfft`, `dct2`.
    name: str
    #: The signal's, along each of the axes.
    lengths: Ints
    #: They count from the end, so they hold for a batch of such arrays too.
    axes: Ints
    norm: str
    is_orthogonal: bool


def from_the_end(axes: Ints, ndim: int) -> Ints:
    for axis in axes:
        if not -ndim <= axis < ndim:
            raise ValueError(f"axes exceeds dimensionality of input: there is no axis {axis} in an array of {ndim}")
    counted = tuple(axis - ndim if axis >= 0 else axis for axis in axes)
    if len(set(counted)) != len(counted):
        raise ValueError(f"all axes must be unique, and these are {axes}")
    return counted


def resolve(request: Request, shape: Ints) -> Transform:
    name, stated, axes, norm, orthogonalize, has_one_axis = request
    ndim = len(shape)
    if axes is None:
        count = ndim if stated is None else len(stated)
        if count > ndim:
            raise ValueError(f"shape requires more axes than are present: it has {count}, and the array {ndim}")
        axes = tuple(range(-count, 0))
    elif has_one_axis and not -ndim <= axes[0] < ndim:
        raise IndexError(f"axis {axes[0]} is out of range for an array of {ndim} axes")
    axes = from_the_end(axes, ndim)
    if not axes and name in FROM_REAL + TO_REAL:
        raise ValueError("at least 1 axis must be transformed")

    if stated is None:
        lengths = [shape[axis] for axis in axes]
        if name in TO_REAL and lengths[-1] > 0:
            # SciPy's functions of several axes take one bin for a signal of one item.
            lengths[-1] = 1 if lengths[-1] == 1 and not has_one_axis else 2 * (lengths[-1] - 1)
    elif len(stated) != len(axes):
        raise ValueError(f"when given, axes and shape arguments have to be of the same length: {axes} and {stated}")
    else:
        lengths = [shape[axes[i]] if n == -1 and not has_one_axis else n for i, n in enumerate(stated)]
    if any(length < 1 for length in lengths):
        raise ValueError(f"invalid number of data points ({lengths[0] if has_one_axis else lengths}) specified")
    if norm is not None and norm not in OPPOSITE_NORMS:
        raise ValueError(f'Invalid norm value {norm!r}; should be "backward", "ortho" or "forward"')
    if name in ("dct1", "idct1") and any(length == 1 for length in lengths):
        raise RuntimeError("a DCT of type 1 needs a length of 2 or more")
    is_orthogonal = norm == "ortho" if orthogonalize is None else orthogonalize
    return Transform(name, tuple(lengths), axes, norm or "backward", is_orthogonal and is_cosine(name))


def is_cosine(name: str) -> bool:
    return not name.endswith("fft")


def output_shape(transform: Transform, shape: Ints) -> Ints:
    result = list(shape)
    for position, axis in enumerate(transform.axes):
        result[axis] = transform.lengths[position]
    if transform.name in FROM_REAL:
        result[transform.axes[-1]] = transform.lengths[-1] // 2 + 1
    return tuple(result)


def output_type(name: str, dtype: str) -> str:
    """For an input of a type that plans read."""
    if name in FROM_REAL and dtype in PARTS:
        raise TypeError(f"x must be a real sequence, and it is {dtype}")
    return full(dtype in PARTS if is_cosine(name) else name not in TO_REAL, dtype in DOUBLES)
