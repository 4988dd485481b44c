"""What this package needs of an array's library, and how it then runs a plan on that library's arrays."""

from abc import ABC, abstractmethod
from math import prod
from typing import TypeAlias

from . import _plans
from ._convolution import Convolution
from ._jobs import Layout
from ._transform import Ints, Request
from ._types import ITEM_BYTES, Array, readable

#: The address of an array's first item, and its layout.
Memory: TypeAlias = tuple[int, Layout]


class Library(ABC):
    #: Whether a convolution of `float16` gives that too. SciPy's gives `float32`.
    keeps_float16 = True

    @abstractmethod
    def type_name(self, dtype: object) -> str:
        """NumPy's name for one of its types."""

    @abstractmethod
    def convert(self, x: Array, dtype: str) -> Array:
        """The array with that type. It is the same array if it has it."""

    @abstractmethod
    def memory(self, x: Array) -> Memory:
        """It is valid while the array lives."""

    @abstractmethod
    def empty(self, like: Array, shape: Ints, dtype: str) -> Array:
        """A new array in C order, on the device of `like`."""

    def address(self, x: Array) -> int:
        return self.memory(x)[0]

    def stream(self, card: int) -> int:
        """The handle of its current stream."""
        return 0

    def as_array(self, x: Array) -> Array:
        """One of its arrays, for what the user gave."""
        return x

    def contiguous(self, x: Array) -> Array:
        """The array in C order, which is a copy only if it must be."""
        raise TypeError(f"a distributed plan takes arrays of NumPy, PyTorch or CuPy, and not {type(x).__name__}")

    def check_lendable(self, x: Array, name: str, is_written: bool) -> None:  # noqa: B027
        """Refuses an array whose memory code without gradients must not use."""

    def mark_written(self, x: Array) -> None:  # noqa: B027
        """Tells the library that an exported kernel has changed an array."""

    def readable(self, x: Array) -> Array:
        """The array, with a type that plans read."""
        return self.convert(x, readable(self.type_name(x.dtype)))

    def transform(self, x: Array, request: Request) -> Array:
        address, layout = self.memory(x)
        if layout[2] not in ITEM_BYTES:
            x = self.readable(x)
            address, layout = self.memory(x)
        return self._run(_plans.transform(request, layout), x, layout[3], address, 0)

    def convolve(self, x: Array, taps: Array, convolution: Convolution) -> Array:
        """For arrays whose types suit the result's."""
        address, layout = self.memory(x)
        taps_address, taps_layout = self.memory(taps)
        if not convolution.correlates and layout[3] == taps_layout[3] and prod(taps_layout[0]) > prod(layout[0]):
            # Memory holds the whole spectrum of the taps, and none of the signal's.
            return Library.convolve(self, taps, x, convolution)
        return self._run(_plans.convolution(convolution, layout, taps_layout), x, layout[3], address, taps_address)

    def _run(self, call: _plans.Call, like: Array, card: int, address: int, taps: int) -> Array:
        plan, batch, shape, dtype, workspace_bytes, input_offset, taps_offset = call
        result = self.empty(like, shape, dtype)
        if plan is None:
            return result
        if card < 0:
            plan.run_on_host((address + input_offset, taps + taps_offset, self.address(result)), batch)
            return result
        # The library's allocator takes it back in the stream's order, and knows of graphs.
        workspace = self.empty(like, (workspace_bytes,), "uint8") if workspace_bytes else None
        room = 0 if workspace is None else self.address(workspace)
        plan.run(self.stream(card), (address + input_offset, taps + taps_offset, self.address(result), room), batch)
        return result
