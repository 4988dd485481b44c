"""Describes work on arrays as a job for a plan. Calls that differ only in their batch get one job."""

from math import prod
from typing import NamedTuple, TypeAlias

from ._convolution import Convolution
from ._transform import FROM_REAL, OPPOSITE_NORMS, TO_REAL, Ints, Transform, is_cosine, output_type
from ._types import ITEM_BYTES, PARTS

#: An array's shape, its strides in items or `None` for C order, its type, and its card or −1 for the host.
Layout: TypeAlias = tuple[Ints, Ints | None, str, int]


class Operand(NamedTuple):
    shape: Ints
    #: `None` for C order.
    strides: Ints | None
    dtype: str


class TransformJob(NamedTuple):
    kind: str
    #: Zero for a Fourier transform.
    cosine_type: int
    is_inverse: bool
    is_conjugated: bool
    is_orthogonal: bool
    norm: str
    shape: Ints
    axes: Ints
    signal: Operand
    output_type: str
    has_any_batch: bool


class ConvolutionJob(NamedTuple):
    signal: Operand
    taps: Operand
    axes: Ints
    window: tuple[tuple[int, int], ...]
    correlates: bool
    output_type: str
    has_any_batch: bool


class _Axis(NamedTuple):
    length: int
    stride: int


def _dense(shape: Ints) -> Ints:
    return tuple(prod(shape[axis + 1 :]) for axis in range(len(shape)))


def _axes(layout: Layout) -> list[_Axis]:
    shape, strides, _, _ = layout
    return [_Axis(*axis) for axis in zip(shape, strides or _dense(shape), strict=True)]


def _operand(axes: list[_Axis], dtype: str, has_any_batch: bool) -> Operand:
    shape = tuple(axis.length for axis in axes)
    dense = _dense(shape)
    # Libraries differ in the stride of an axis that has one item.
    strides = tuple(usual if axis.length <= 1 else axis.stride for axis, usual in zip(axes, dense, strict=True))
    is_dense = strides == dense or 0 in shape
    return Operand((1, *shape[1:]) if has_any_batch else shape, None if is_dense else strides, dtype)


def _joined(slow: _Axis, fast: _Axis) -> _Axis | None:
    """One axis for both, if they continue each other in memory."""
    if slow.length == 1 or fast.length == 1:
        return fast if slow.length == 1 else slow
    return _Axis(slow.length * fast.length, fast.stride) if slow.stride == fast.length * fast.stride else None


def _join_batch(operands: list[list[_Axis]], leading: int) -> None:
    """Makes one axis of as many of the `leading` ones as can be. An operand that is broadcast must be so along all."""
    for _ in range(leading - 1):
        joined = [axis for axes in operands if (axis := _joined(axes[0], axes[1]))]
        is_shared = [[axis.length == 1 for axis in axes[:2]] for axes in operands]
        if len(joined) < len(operands) or any(own not in (is_shared[0], [True, True]) for own in is_shared):
            return
        for axes, axis in zip(operands, joined, strict=True):
            axes[:2] = [axis]


def lowest_byte(layout: Layout) -> int:
    """From the first item. It is negative where a stride is."""
    items = sum((axis.length - 1) * axis.stride for axis in _axes(layout) if axis.stride < 0 < axis.length)
    return items * ITEM_BYTES[layout[2]]


def of_transform(transform: Transform, layout: Layout) -> tuple[TransformJob, int]:
    """The job, and the batch of this call."""
    name, lengths, own_axes, norm, is_orthogonal = transform
    dtype = layout[2]
    result = output_type(name, dtype)
    axes = _axes(layout)
    leading = len(axes) + min(own_axes)
    _join_batch([axes], leading)
    places = tuple(len(axes) + axis for axis in own_axes)
    if is_cosine(name) and dtype in PARTS:
        axes = [_Axis(length, 2 * stride) for length, stride in axes] + [_Axis(2, 1)]
        dtype, result = PARTS[dtype], PARTS[result]

    has_any_batch = leading > 0 and axes[0].stride >= 0
    signal = _operand(axes, dtype, has_any_batch)
    shape = tuple(dict(zip(places, lengths, strict=True)).get(axis, n) for axis, n in enumerate(signal.shape))
    is_conjugated = name.endswith("hfft")
    job = TransformJob(
        kind=name[-4:-1] if is_cosine(name) else "r2c" if name in FROM_REAL else "c2r" if name in TO_REAL else "c2c",
        cosine_type=int(name[-1]) if is_cosine(name) else 0,
        is_inverse=name.startswith("i") != is_conjugated,
        is_conjugated=is_conjugated,
        is_orthogonal=is_orthogonal,
        norm=OPPOSITE_NORMS[norm] if is_conjugated else norm,
        shape=shape,
        axes=places,
        signal=signal,
        output_type=result,
        has_any_batch=has_any_batch,
    )
    return job, axes[0].length


def of_convolution(convolution: Convolution, signal: Layout, taps: Layout) -> tuple[ConvolutionJob, int]:
    """The job, and the batch of this call."""
    signal_axes = _axes(signal)
    taps_axes = _axes(taps)
    leading = len(signal_axes) + convolution.axes[0]
    _join_batch([signal_axes, taps_axes], leading)
    batch = signal_axes[0]
    has_any_batch = (
        leading > 0 and taps_axes[0].length in (1, batch.length) and min(batch.stride, taps_axes[0].stride) >= 0
    )
    has_one_filter = has_any_batch and taps_axes[0].length == 1
    job = ConvolutionJob(
        signal=_operand(signal_axes, signal[2], has_any_batch),
        taps=_operand(taps_axes[has_one_filter:], taps[2], has_any_batch and not has_one_filter),
        axes=tuple(len(signal_axes) + axis for axis in convolution.axes),
        window=tuple((start, start + n) for start, n in zip(convolution.starts, convolution.lengths, strict=True)),
        correlates=convolution.correlates,
        output_type=convolution.output_type,
        has_any_batch=has_any_batch,
    )
    return job, batch.length
