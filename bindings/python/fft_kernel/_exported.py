"""Calls the kernels that a Rust library lists in `fft_kernel::export!`."""

import ctypes
import inspect
import os
from itertools import accumulate
from keyword import iskeyword
from operator import mul
from typing import NamedTuple

import numpy as np

from ._dispatch import library_of
from ._library import Library
from ._plans import place
from ._types import ITEM_BYTES, Array

MESSAGE_BYTES = 2048
#: For each status of a call that failed.
EXCEPTIONS = {1: ValueError, 2: MemoryError, 3: RuntimeError}
#: The kinds of NumPy's types that each kind of number takes a value from.
ACCEPTED_KINDS = {"b": "b", "u": "iu", "i": "iu", "f": "iuf", "c": "iufc"}


class _Operand(ctypes.Structure):
    _fields_ = (("address", ctypes.c_void_p), ("bytes", ctypes.c_size_t))


class _Request(ctypes.Structure):
    """fft-host's `Request`."""

    _fields_ = (
        ("kernel", ctypes.c_size_t),
        ("card", ctypes.c_ssize_t),
        ("stream", ctypes.c_void_p),
        ("waits", ctypes.c_bool),
        ("operands", ctypes.POINTER(_Operand)),
        ("message", _Operand),
    )


class _Parameter(NamedTuple):
    name: str
    access: str
    number: str
    #: The numbers in an item.
    numbers: int
    #: The items in a row, or zero if it has no rows.
    row: int

    def value(self, given: Array) -> Array:
        """As a NumPy array with the bytes that the kernel takes."""
        if self.number in ("bfloat16", "complex32"):
            raise TypeError(f"`{self.name}` is a value of {self.number}, which NumPy lacks; let the kernel take an f32")
        wanted = np.dtype(self.number)
        try:
            array = np.asarray(given)
        except (TypeError, ValueError, RuntimeError) as error:
            raise TypeError(f"`{self.name}` takes a plain value of {self.number}: {error}") from None
        if array.dtype.kind not in ACCEPTED_KINDS[wanted.kind] or array.size != self.numbers:
            raise TypeError(
                f"`{self.name}` takes {self.numbers} of {self.number}, and not {array.size} of {array.dtype}"
            )
        converted = np.ascontiguousarray(array, wanted)
        if wanted.kind in "iu" and converted.ravel().tolist() != array.ravel().tolist():
            raise ValueError(f"`{self.name}` is {given}, which is outside the range of {self.number}")
        return converted

    def buffer(self, library: Library, x: Array) -> tuple[_Operand, int]:
        """The array's memory, and its card."""
        name = self.name
        if not hasattr(x, "__dlpack__"):
            raise TypeError(f"`{name}` takes an array of NumPy, PyTorch or CuPy, and not {type(x).__name__}")
        if library.type_name(x.dtype) != self.number or not getattr(x.dtype, "isnative", True):
            raise TypeError(f"`{name}` takes {self.number}, and not {x.dtype}")
        if self.number == "bool":
            raise TypeError(
                f"`{name}` is an array of bool, whose bytes may be other than 0 and 1; let the kernel take u8"
            )
        library.check_lendable(x, name, self.access == "Write")
        address, (shape, strides, _, card) = library.memory(x)
        spans = list(accumulate(reversed(shape), mul, initial=1))
        steps = zip(reversed(shape), reversed(strides), spans, strict=False) if strides else ()
        if spans[-1] > 0 and any(length > 1 and stride != span for length, stride, span in steps):
            raise ValueError(f"`{name}` must be contiguous in C order, and has the strides {strides}")
        row = self.row * self.numbers
        if row and len(shape) > 1 and row not in spans:
            raise ValueError(f"`{name}` has rows of {row} numbers, and its shape {tuple(shape)} does not end in one")
        item_bytes = ITEM_BYTES.get(self.number) or np.dtype(self.number).itemsize
        return _Operand(address, spans[-1] * item_bytes), card


class Kernel:
    """An exported kernel. It takes the arguments of its `launch`, without the device."""

    def __init__(self, owner: "Kernels", position: int, name: str, words: list[str]) -> None:
        self._owner = owner
        self._position = position
        fields = [word.split(":") for word in words]
        self._parameters = [_Parameter(own, access, number, int(n), int(row)) for own, access, number, n, row in fields]
        # A word of Python's, such as `lambda`, takes an underscore.
        names = [own.name + "_" * iskeyword(own.name) for own in self._parameters]
        self.__name__ = name
        self.__signature__ = inspect.Signature(
            [inspect.Parameter(own, inspect.Parameter.POSITIONAL_OR_KEYWORD) for own in names]
        )

    def __repr__(self) -> str:
        return f"<kernel {self.__name__}{self.__signature__}>"

    def __call__(self, *args: Array, **kwargs: Array) -> None:
        if kwargs or len(args) != len(self._parameters):
            args = self.__signature__.bind(*args, **kwargs).args
        operands = []
        values = []
        written = []
        first: tuple[str, Library, int] | None = None
        for parameter, given in zip(self._parameters, args, strict=True):
            if parameter.access == "Value":
                values.append(parameter.value(given))
                operands.append(_Operand(values[-1].ctypes.data, values[-1].nbytes))
                continue
            library = library_of(given)
            operand, card = parameter.buffer(library, given)
            first = first or (parameter.name, library, card)
            if card != first[2]:
                raise ValueError(f"`{parameter.name}` is on {place(card)}, and `{first[0]}` on {place(first[2])}")
            if card >= 0 and library is not first[1]:
                raise TypeError(f"`{parameter.name}` and `{first[0]}` are of two libraries, which each have a stream")
            operands.append(operand)
            written += [(library, given)] if parameter.access == "Write" else []
        assert first is not None, "each kernel has a buffer"
        _, library, card = first
        self._owner._launch(self._position, card, library.stream(card) if card >= 0 else 0, operands)
        for library, array in written:
            library.mark_written(array)


class Kernels:
    """The kernels of a library, as attributes."""

    def __init__(self, path: str, wait: bool) -> None:
        self._library = ctypes.CDLL(path)
        if not hasattr(self._library, "fft_kernel_exports_1"):
            raise ValueError(f"{path} exports no kernels: list them in `fft_kernel::export!(…)` in its lib.rs")
        self._library.fft_kernel_exports_1.restype = ctypes.c_char_p
        self._waits = wait
        self._streams: set[tuple[int, int]] = set()
        self._process: int | None = None
        self._kernels: dict[str, Kernel] = {}
        for position, line in enumerate(self._library.fft_kernel_exports_1().decode().splitlines()):
            name, *words = line.split(" ")
            if name in self._kernels:
                raise ValueError(f"{path} exports two kernels with the name `{name}`; rename one")
            self._kernels[name] = Kernel(self, position, name, words)

    def __getattr__(self, name: str) -> Kernel:
        kernels: dict[str, Kernel] = vars(self).get("_kernels", {})
        if name not in kernels:
            raise AttributeError(f"the library exports no kernel `{name}`, only {', '.join(kernels)}")
        return kernels[name]

    def __dir__(self) -> list[str]:
        return [*self._kernels, "wait_for_kernels"]

    def wait_for_kernels(self) -> None:
        """Waits for the streams that calls have used since the last wait, and raises a kernel's panic."""
        while self._streams:
            self._call(0, *self._streams.pop(), None)

    def _launch(self, kernel: int, card: int, stream: int, operands: list[_Operand]) -> None:
        self._call(kernel, card, stream, (_Operand * len(operands))(*operands))
        if card >= 0:
            self._streams.add((card, stream))

    def _call(self, kernel: int, card: int, stream: int, operands: "ctypes.Array[_Operand] | None") -> None:
        self._process = self._process or os.getpid()
        if self._process != os.getpid():
            raise RuntimeError("these kernels ran before a fork; start processes with `spawn` or `forkserver`")
        message = ctypes.create_string_buffer(MESSAGE_BYTES + 1)
        room = _Operand(ctypes.addressof(message), MESSAGE_BYTES)
        status = self._library.fft_kernel_launch_1(
            ctypes.byref(_Request(kernel, card, stream, self._waits, operands, room))
        )
        if status != 0:
            raise EXCEPTIONS[status](message.value.decode())


def load(path: str | os.PathLike[str], *, wait: bool = True) -> Kernels:
    """Opens a Rust `cdylib` that has `fft_kernel::export!(…)`. It is code that runs, so trust it as you would a module.

    A call on a card waits for a kernel that can panic, and raises that. With `wait=False` it only queues the kernel, and
    `wait_for_kernels()` raises it.
    """
    return Kernels(os.path.abspath(path), wait)
