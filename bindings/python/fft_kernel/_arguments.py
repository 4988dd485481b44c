"""Turns the arguments of SciPy's functions into a request, and hands it to the array's library."""

import os
from collections.abc import Iterable
from operator import index
from typing import Literal, SupportsIndex, TypeAlias

from ._dispatch import library_of
from ._transform import Ints, resolve
from ._types import Array

Norm: TypeAlias = Literal["backward", "ortho", "forward"] | None
#: A length or an axis for each axis that is transformed.
Numbers: TypeAlias = SupportsIndex | Iterable[SupportsIndex] | None


def _check_unused(workers: int | None, plan: object) -> None:
    """`workers` changes nothing here, but what SciPy refuses is refused."""
    if plan is not None:
        raise NotImplementedError("Passing a precomputed plan is not supported: fft_kernel keeps its own")
    cores = os.cpu_count() or 1
    if workers is not None and index(workers) == 0:
        raise ValueError("workers must not be zero")
    if workers is not None and workers < -cores:
        raise ValueError(f"workers value out of range: it is {workers}, and the least is {-cores}")


def integers(numbers: Numbers, name: str) -> Ints | None:
    if numbers is None:
        return None
    try:
        if isinstance(numbers, Iterable) and getattr(numbers, "ndim", 1) > 0:
            return tuple([index(number) for number in numbers])
        return (index(numbers),)  # type: ignore[arg-type]
    except TypeError:
        raise ValueError(f"{name} must be a scalar or iterable of integers, and not {numbers!r}") from None


def cosine_name(function: str, type: int) -> str:
    if index(type) not in (1, 2, 3, 4):
        raise ValueError(f"invalid {function.removeprefix('i').upper()} type {type}: the types are 1 to 4")
    return f"{function}{index(type)}"


def along_one_axis(
    name: str,
    x: Array,
    n: int | None,
    axis: int,
    norm: Norm,
    workers: int | None,
    plan: object = None,
    orthogonalize: bool | None = None,
) -> Array:
    if workers is not None or plan is not None:
        _check_unused(workers, plan)
    library = library_of(x)
    request = name, None if n is None else (index(n),), (index(axis),), norm, orthogonalize, True
    return library.transform(library.as_array(x), request)


def along_axes(
    name: str,
    x: Array,
    s: Numbers,
    axes: Numbers,
    norm: Norm,
    workers: int | None,
    plan: object = None,
    orthogonalize: bool | None = None,
) -> Array:
    if workers is not None or plan is not None:
        _check_unused(workers, plan)
    library = library_of(x)
    request = name, integers(s, "shape"), integers(axes, "axes"), norm, orthogonalize, False
    x = library.as_array(x)
    if x.ndim == 0 or request[1] == () or request[2] == ():
        resolve(request, tuple(x.shape))
        return x
    return library.transform(x, request)
