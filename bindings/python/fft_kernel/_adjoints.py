"""The adjoints that give PyTorch's gradients. They are made of operations that have gradients, so any order works."""

from collections.abc import Callable

import torch
from torch import Tensor

from ._convolution import Convolution
from ._transform import FROM_REAL, OPPOSITE_NORMS, TO_REAL, Ints, Transform, is_cosine
from ._types import DOUBLES, PARTS, full

Convolve = Callable[[Tensor, Tensor, Convolution], Tensor]


def as_type(gradient: Tensor, dtype: torch.dtype) -> Tensor:
    """A real input's gradient is the real part."""
    return (gradient.real if gradient.is_complex() and not dtype.is_complex else gradient).to(dtype)


def _padded(x: Tensor, edges: dict[int, tuple[int, int]]) -> Tensor:
    """With so many zeros before and after some axes, which count from the end. A negative number cuts."""
    amounts = [amount for axis in range(-1, min(edges) - 1, -1) for amount in edges.get(axis, (0, 0))]
    return torch.nn.functional.pad(x, amounts) if any(amount != 0 for amount in amounts) else x


def _scaled(x: Tensor, axis: int, start: int, end: int, factor: float) -> Tensor:
    """With the items from `start` to `end` along an axis times `factor`."""
    weights = x.new_ones(x.shape[axis], dtype=x.dtype.to_real())
    weights[start:end] = factor
    return x * weights.view(-1, *[1] * (-1 - axis))


def _with_ends_scaled(x: Tensor, own: Transform, factor: float) -> Tensor:
    """Scales the items that `orthogonalize` weights."""
    for axis, length in zip(own.axes, own.lengths, strict=True):
        for item in {"dct1": [0, length - 1], "dst2": [length - 1], "dst3": [length - 1]}.get(own.name[-4:], [0]):
            x = _scaled(x, axis, item, item + 1, factor)
    return x


def of_transform(apply: Callable[[Tensor, Transform], Tensor], own: Transform, gradient: Tensor, shape: Ints) -> Tensor:
    """The inverse transform with the same scale is the adjoint, but for weights.

    A real signal's bins between DC and Nyquist stand for two. A cosine transform that is not orthogonalized is an orthogonal
    matrix whose end rows have been multiplied by √2, or whose end columns have been divided by it.
    """
    is_inverse = own.name.startswith("i")
    inner_bins = own.axes[-1], 1, (own.lengths[-1] + 1) // 2
    has_ends = is_cosine(own.name) and not own.is_orthogonal and own.name[-4:] not in ("dst1", "dct4", "dst4")
    if own.name in FROM_REAL:
        gradient = _scaled(gradient, *inner_bins, 0.5)
    elif has_ends and own.name[-1] in ("1", "3" if is_inverse else "2"):
        gradient = _with_ends_scaled(gradient, own, 2.0)
    name = own.name[1:] if is_inverse else "i" + own.name
    result = apply(gradient, own._replace(name=name, norm=OPPOSITE_NORMS[own.norm]))
    if own.name in TO_REAL:
        result = _scaled(result, *inner_bins, 2.0)
    elif has_ends and own.name[-1] in ("1", "2" if is_inverse else "3"):
        result = _with_ends_scaled(result, own, 0.5)
    return _padded(result, {axis: (0, shape[axis] - result.shape[axis]) for axis in own.axes})


def _of_operand(
    convolve: Convolve, own: Convolution, gradient: Tensor, operand: Tensor, other: Tensor, correlates: bool
) -> Tensor:
    """A window of the gradient's correlation with the other operand, summed over the axes that were broadcast."""
    starts, lengths, edges = [], [], {}
    for axis, start in zip(own.axes, own.starts, strict=True):
        first = other.shape[axis] - 1 - start
        end = first + operand.shape[axis]
        # Items that never reach the kept window have no gradient.
        edges[axis] = max(-first, 0), max(end - (gradient.shape[axis] + other.shape[axis] - 1), 0)
        starts.append(first + edges[axis][0])
        lengths.append(operand.shape[axis] - sum(edges[axis]))
    is_summed = any(
        operand.shape[axis] != gradient.shape[axis] for axis in range(-operand.ndim, 0) if axis not in edges
    )
    dtype = str(operand.dtype).removeprefix("torch.")
    if is_summed or operand.is_complex() != gradient.is_complex():
        dtype = full(own.output_type in PARTS, own.output_type in DOUBLES)
    result = convolve(gradient, other, Convolution(own.axes, tuple(starts), tuple(lengths), correlates, dtype))
    summed = [result.shape[axis] if axis in edges else operand.shape[axis] for axis in range(-operand.ndim, 0)]
    return as_type(_padded(result.sum_to_size(summed), edges), operand.dtype)


def of_signal(convolve: Convolve, own: Convolution, gradient: Tensor, x: Tensor, taps: Tensor) -> Tensor:
    return _of_operand(convolve, own, gradient, x, taps, not own.correlates)


def of_taps(convolve: Convolve, own: Convolution, gradient: Tensor, x: Tensor, taps: Tensor) -> Tensor:
    result = _of_operand(convolve, own, gradient, taps, x, True)
    return result.flip(own.axes).conj() if own.correlates else result
