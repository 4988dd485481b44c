"""The types of items, by NumPy's names, and the types of results."""

from typing import Any, TypeAlias

#: An array of NumPy, PyTorch, CuPy or JAX, or anything that NumPy makes one of.
Array: TypeAlias = Any

#: The types that plans read and write, with the bytes of an item.
ITEM_BYTES = {
    "float16": 2,
    "bfloat16": 2,
    "float32": 4,
    "float64": 8,
    "complex32": 4,
    "complex64": 8,
    "complex128": 16,
}
#: The type of each part of a complex item.
PARTS = {"complex32": "float16", "complex64": "float32", "complex128": "float64"}
DOUBLES = ("float64", "complex128")
EXTENDED = ("float96", "float128", "complex192", "complex256")


def readable(dtype: str) -> str:
    """The type that an array must be converted to. Integers become doubles, as in SciPy."""
    if dtype in EXTENDED:
        raise TypeError(f"fft_kernel computes in at most float64, and the array is {dtype}; convert it with `astype`")
    return dtype if dtype in ITEM_BYTES else "float64"


def full(is_complex: bool, is_double: bool) -> str:
    """The type of 32 or 64 bits a part."""
    if is_complex:
        return "complex128" if is_double else "complex64"
    return "float64" if is_double else "float32"
