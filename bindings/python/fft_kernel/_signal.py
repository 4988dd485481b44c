"""SciPy's `fftconvolve`."""

from typing import Literal

from ._arguments import Numbers, integers
from ._convolution import Convolution, operand_type, output_type, window
from ._dispatch import library_of
from ._types import Array


def fftconvolve(
    in1: Array,
    in2: Array,
    mode: Literal["full", "same", "valid", "causal"] = "full",
    axes: Numbers = None,
    *,
    dtype: object = None,
) -> Array:
    """The convolution of two arrays along `axes`, as `scipy.signal.fftconvolve`. Along the other axes they broadcast.

    Beyond SciPy, the mode `causal` keeps the start of the full result, as long as `in1`, and `dtype` is the result's type.
    """
    library = library_of(in1)
    if library_of(in2) is not library:
        raise TypeError(f"in1 and in2 must be arrays of one library, and are {type(in1)} and {type(in2)}")
    x = library.as_array(in1)
    taps = library.as_array(in2)
    stated = None if dtype is None else library.type_name(dtype)
    if x.ndim != taps.ndim:
        advice = "give the shorter leading axes of one item, as in `in2[None]`"
        raise ValueError(
            f"in1 and in2 should have the same dimensionality, and have {x.ndim} and {taps.ndim}; {advice}"
        )
    if 0 in x.shape or 0 in taps.shape:
        return library.readable(library.empty(x, (0,), stated or "float64"))
    kept = window(tuple(x.shape), tuple(taps.shape), mode, integers(axes, "axes"))
    if any(part != slice(None) for part in kept.taps):
        taps = taps[kept.taps]
    if not kept.axes:
        return x * taps if stated is None else library.convert(x * taps, stated)

    operands = [library.readable(x), library.readable(taps)]
    first, second = [library.type_name(operand.dtype) for operand in operands]
    result = output_type(first, second, stated, library.keeps_float16)
    x = library.convert(operands[0], operand_type(first, result))
    taps = library.convert(operands[1], operand_type(second, result))
    return library.convolve(x, taps, Convolution(kept.axes, kept.starts, kept.lengths, False, result))
