"""Checks a convolution's arguments by SciPy's rules. It knows only shapes and types, so compilers can trace it."""

from typing import NamedTuple

from ._transform import Ints, from_the_end
from ._types import DOUBLES, ITEM_BYTES, PARTS, full

MODES = ("full", "same", "valid", "causal")


class Convolution(NamedTuple):
    """A window of a full convolution. Along the other axes, the two arrays broadcast."""

    #: Ascending, and counted from the end.
    axes: Ints
    starts: Ints
    lengths: Ints
    #: Whether the second array is reversed and conjugated first.
    correlates: bool
    output_type: str


class Window(NamedTuple):
    """What a mode keeps."""

    axes: Ints
    starts: Ints
    lengths: Ints
    #: The part of the second array that counts. Along an axis on which the first has one item, a mode may keep only one.
    taps: tuple[slice, ...]


def window(first: Ints, second: Ints, mode: str, stated: Ints | None) -> Window:
    """For shapes that have as many axes, and are not empty."""
    if mode not in MODES:
        raise ValueError(f"acceptable mode flags are 'full', 'same', 'valid' and 'causal', and not {mode!r}")
    if stated is not None and not stated:
        raise ValueError("when provided, axes cannot be empty")
    every = tuple(range(-len(first), 0))
    asked = every if stated is None else from_the_end(stated, len(first))
    axes = tuple(axis for axis in every if axis in asked and first[axis] != 1 and second[axis] != 1)
    if any(
        axis not in axes and first[axis] != second[axis] and first[axis] != 1 and second[axis] != 1 for axis in every
    ):
        raise ValueError(f"incompatible shapes for in1 and in2: {first} and {second}")

    sizes = [(first[axis], second[axis]) for axis in axes]
    if mode == "valid" and any(n < m for n, m in sizes) and any(n > m for n, m in sizes):
        raise ValueError("For 'valid' mode, one must be at least as large as the other in every dimension")
    kept = [_kept(mode, n, m) for n, m in sizes]

    def taps(axis: int) -> slice:
        if first[axis] != 1 or not (mode == "same" or mode == "causal" and axis in asked):
            return slice(None)
        start = _kept(mode, 1, second[axis])[0]
        return slice(start, start + 1)

    return Window(axes, tuple(own[0] for own in kept), tuple(own[1] for own in kept), tuple(taps(a) for a in every))


def _kept(mode: str, samples: int, taps: int) -> tuple[int, int]:
    """The start and the length."""
    if mode == "valid":
        return min(samples, taps) - 1, abs(samples - taps) + 1
    return (taps - 1) // 2 if mode == "same" else 0, samples + taps - 1 if mode == "full" else samples


def output_shape(convolution: Convolution, first: Ints, second: Ints) -> Ints:
    result = [second[axis] if length == 1 else length for axis, length in enumerate(first)]
    for position, axis in enumerate(convolution.axes):
        result[axis] = convolution.lengths[position]
    return tuple(result)


def output_type(first: str, second: str, stated: str | None, keeps_float16: bool) -> str:
    """For arrays of types that plans read."""
    is_complex = first in PARTS or second in PARTS
    if stated is None:
        is_kept = first == second and (first == "bfloat16" or keeps_float16)
        return first if is_kept else full(is_complex, first in DOUBLES or second in DOUBLES)
    if stated not in ITEM_BYTES or (stated in PARTS) != is_complex:
        raise TypeError(f"the convolution of {first} and {second} cannot have the dtype {stated}")
    return stated


def operand_type(dtype: str, result: str) -> str:
    """A plan computes in doubles just if it writes them, and then reads nothing else."""
    return dtype if (dtype in DOUBLES) == (result in DOUBLES) else full(dtype in PARTS, result in DOUBLES)
