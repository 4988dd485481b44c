"""NumPy's arrays, and all that it makes arrays of."""

import numpy as np

from ._library import Library, Memory
from ._transform import Ints
from ._types import ITEM_BYTES, Array


class NumPy(Library):
    keeps_float16 = False

    def as_array(self, x: Array) -> Array:
        array = np.asarray(x)
        if array.dtype.name not in ITEM_BYTES:
            return array
        # The copy to a card would take a view's gaps too, and plans cannot read another byte order.
        return np.require(array, array.dtype.newbyteorder("="), ("C", "A"))

    def type_name(self, dtype: Array) -> str:
        return str(np.dtype(dtype).name)

    def convert(self, x: Array, dtype: str) -> Array:
        return np.require(x, dtype, ("C", "A"))

    def memory(self, x: Array) -> Memory:
        strides = None if x.flags.c_contiguous else tuple(stride // max(x.itemsize, 1) for stride in x.strides)
        return x.ctypes.data, (x.shape, strides, x.dtype.name, -1)

    def contiguous(self, x: Array) -> Array:
        return np.ascontiguousarray(x)

    def check_lendable(self, x: Array, name: str, is_written: bool) -> None:
        if not isinstance(x, np.ndarray):
            raise TypeError(f"`{name}` takes an array of NumPy, PyTorch or CuPy, and not {type(x).__name__}")
        if is_written and not x.flags.writeable:
            raise ValueError(f"`{name}` is written, and the array is read-only")

    def empty(self, like: Array, shape: Ints, dtype: str) -> Array:
        return np.empty(shape, dtype)


LIBRARY = NumPy()
