"""CuPy's arrays."""

import cupy

from . import _native
from ._library import Library, Memory
from ._transform import Ints
from ._types import Array

#: Asks `__dlpack__` to order nothing, since the work goes on CuPy's own current stream.
NO_STREAM = -1


class CuPy(Library):
    def as_array(self, x: Array) -> Array:
        # DLPack's strides count whole items, and a card moves an item in one access.
        is_aligned = all(offset % x.itemsize == 0 for offset in (x.data.ptr, *x.strides))
        return x if is_aligned else x.copy()

    def type_name(self, dtype: object) -> str:
        return str(cupy.dtype(dtype).name)

    def convert(self, x: Array, dtype: str) -> Array:
        with x.device:
            return x.astype(dtype, copy=False)

    def memory(self, x: Array) -> Memory:
        address, (shape, _, dtype, card) = _native.inspect(x.__dlpack__(stream=NO_STREAM))
        # CuPy 14 divides a negative stride as an unsigned number.
        return address, (shape, tuple([stride // x.itemsize for stride in x.strides]), dtype, card)

    def empty(self, like: Array, shape: Ints, dtype: str) -> Array:
        with like.device:
            return cupy.empty(shape, dtype)

    def contiguous(self, x: Array) -> Array:
        with x.device:
            return cupy.ascontiguousarray(x)

    def address(self, x: Array) -> int:
        return int(x.data.ptr)

    def stream(self, card: int) -> int:
        return int(cupy.cuda.get_current_stream(card).ptr)


LIBRARY = CuPy()
