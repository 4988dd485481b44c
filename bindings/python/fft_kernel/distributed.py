"""Transforms of two or three axes whose arrays are spread over several devices.

All ranks make the same calls in the same order. Each call returns once all have finished it, and fails on all if it fails on
one. `time_limit` is the seconds that a rank waits for the others before it raises an error.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, Literal, TypeAlias, TypeVar

import numpy as np

from . import _jobs, _native, _transform
from ._arguments import Norm, integers
from ._dispatch import library_of
from ._native import Communicator
from ._plans import place
from ._types import ITEM_BYTES, Array

__all__ = ["Communicator", "Plan", "from_mpi", "from_nccl", "from_torch", "join", "launched", "new_id", "run"]

TIME_LIMIT = 600.0
FUNCTIONS = ("fftn", "ifftn", "rfftn", "irfftn")
_Result = TypeVar("_Result")
#: A communicator of mpi4py, or a process group of PyTorch.
_Group: TypeAlias = Any


def run(
    devices: Sequence[str], rank: Callable[[Communicator], _Result], time_limit: float = TIME_LIMIT
) -> list[_Result]:
    """Calls `rank` on a thread for each device, such as `"cuda:0"` or `"cpu"`, and gives the results in order."""
    return _native.Ranks(time_limit).run(devices, rank)


def new_id() -> bytes:
    """The name of a new communicator between processes. One rank makes it, and hands it to the others."""
    return _native.Ranks.new_id()


def join(id: bytes, rank: int, ranks: int, card: int, time_limit: float = TIME_LIMIT) -> Communicator:
    """Joins the communicator of this name, on a card that no other rank has."""
    return _native.Ranks(time_limit).join(card, id, rank, ranks)


def launched(time_limit: float = TIME_LIMIT) -> Communicator:
    """Joins the processes of `torchrun`, `mpirun` or `srun`, which all have `NCCL_COMM_ID` set to a host and a free port."""
    return _native.Ranks(time_limit).launched()


def from_torch(group: _Group = None, time_limit: float = TIME_LIMIT) -> Communicator:
    """Has the ranks of a group of `torch.distributed`, each on PyTorch's current card."""
    import torch

    rank = torch.distributed.get_rank(group)
    ids = [new_id() if rank == 0 else b""]
    torch.distributed.broadcast_object_list(ids, group=group, group_src=0)
    return join(ids[0], rank, torch.distributed.get_world_size(group), torch.cuda.current_device(), time_limit)


def from_mpi(group: _Group, card: int, time_limit: float = TIME_LIMIT) -> Communicator:
    """Has the ranks of a communicator of mpi4py."""
    return join(group.bcast(new_id() if group.rank == 0 else None), group.rank, group.size, card, time_limit)


def from_nccl(address: int, card: int, time_limit: float = TIME_LIMIT) -> Communicator:
    """Has the ranks of the `ncclComm_t` at this address, which stays the caller's. Nothing can check the address."""
    return _native.Ranks(time_limit).beside_nccl(card, address)


@contextmanager
def _telling_the_others(communicator: Communicator) -> Iterator[None]:
    """For the checks before a call, which the other ranks would else wait for."""
    try:
        yield
    except Exception as error:
        communicator._refuse(f"{type(error).__name__}: {error}")
        raise


class Plan:
    """One rank's part of SciPy's `function` of an array of `dtype`. `shape` is the whole signal's.

    The signal is cut along its first axis, or with `pencils` or a `grid` along its first two. So is the spectrum, unless it is
    `transposed`: then it is cut along the axes after the first, which saves half of the exchanges.
    """

    #: This rank's items, as an index of the whole array.
    input_box: tuple[slice, ...]
    output_box: tuple[slice, ...]

    def __init__(
        self,
        communicator: Communicator,
        function: Literal["fftn", "ifftn", "rfftn", "irfftn"],
        shape: Sequence[int],
        dtype: Array,
        norm: Norm = None,
        *,
        pencils: bool = False,
        grid: tuple[int, int] | None = None,
        transposed: bool = False,
    ) -> None:
        with _telling_the_others(communicator):
            if function not in FUNCTIONS:
                raise ValueError(f"the function is one of {FUNCTIONS}, and not {function!r}")
            named = str(dtype).removeprefix("torch.")
            self._dtype = named if named in ITEM_BYTES else np.dtype(dtype).name
            if self._dtype not in ITEM_BYTES:
                raise TypeError(f"the dtype is one of {tuple(ITEM_BYTES)}, and not {self._dtype}")
            lengths = integers(shape, "shape") or ()
            parts = integers(grid, "grid")
            if len(lengths) not in (2, 3) or not all(1 <= length < 2**63 for length in lengths):
                raise ValueError(f"the shape has two or three lengths from 1 up, and is {lengths}")
            if parts is not None and (len(parts) != 2 or not all(1 <= count < 2**31 for count in parts)):
                raise ValueError(f"the grid has two numbers from 1 up, and is {parts}")
            own = _transform.resolve((function[:-1], lengths, None, norm, None, False), lengths)
            whole = (*lengths[:-1], lengths[-1] // 2 + 1) if function == "irfftn" else lengths
            job, _ = _jobs.of_transform(own, (whole, None, self._dtype, -1))
        self._communicator = communicator
        self._output_type = job.output_type
        self._plan = _native.DistributedPlan(communicator, job, bool(pencils), parts, bool(transposed))
        self.input_box, self.output_box = (tuple(slice(*edges) for edges in box) for box in self._plan.boxes())

    def __call__(self, x: Array) -> Array:
        """This rank's box of the result, for its box of the input. An array of the host goes to the rank's device and back."""
        with _telling_the_others(self._communicator):
            library = library_of(x)
            x = library.contiguous(library.as_array(x))
            library.check_lendable(x, "x", False)
            address, (shape, _, dtype, card) = library.memory(x)
            if dtype != self._dtype:
                raise TypeError(f"the plan takes {self._dtype}, and x is {dtype}")
            if shape != _shape(self.input_box):
                raise ValueError(f"this rank's box has the shape {_shape(self.input_box)}, and x {shape}")
            if card >= 0 and card != self._communicator.card:
                raise ValueError(f"x is on {place(card)}, which is not the device of {self._communicator}")
            result = library.empty(x, _shape(self.output_box), self._output_type)
        self._plan.run(address, library.address(result), library.stream(card) if card >= 0 else None)
        return result


def _shape(box: tuple[slice, ...]) -> tuple[int, ...]:
    return tuple(part.stop - part.start for part in box)
