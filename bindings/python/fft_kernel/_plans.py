"""The caches of devices, of plans, and of all that a call needs beside its arrays."""

import os
from functools import cache, lru_cache
from typing import NamedTuple

from . import _convolution, _jobs, _native, _transform
from ._convolution import Convolution
from ._jobs import ConvolutionJob, Layout, TransformJob
from ._transform import Ints, Request

#: Each cache keeps so many of the latest. A call keeps its plan, so at most three times as many plans live.
KEPT = 128

_is_child = False


class Call(NamedTuple):
    #: None where the result is empty.
    plan: _native.Plan | None
    batch: int
    shape: Ints
    dtype: str
    workspace_bytes: int = 0
    #: From the first item of the input, and of the taps, to the lowest.
    input_offset: int = 0
    taps_offset: int = 0


class CacheInfo(NamedTuple):
    """The plans that have been made since the cache was last cleared, and how many of them it has."""

    made: int
    kept: int


@cache
def _device(card: int) -> _native.Device:
    try:
        return _native.Device(card)
    except RuntimeError as error:
        if not _is_child:
            raise
        advice = "CUDA does not survive a fork: start processes with multiprocessing's `spawn` or `forkserver`"
        raise RuntimeError(f"{error}; {advice}") from None


@lru_cache(KEPT)
def _plan(card: int, job: TransformJob | ConvolutionJob) -> _native.Plan:
    return _native.Plan(_device(card), job)


@lru_cache(KEPT)
def transform(request: Request, layout: Layout) -> Call:
    shape, _, dtype, card = layout
    resolved = _transform.resolve(request, shape)
    shape = _transform.output_shape(resolved, shape)
    dtype = _transform.output_type(resolved.name, dtype)
    if 0 in shape:
        return Call(None, 0, shape, dtype)
    job, batch = _jobs.of_transform(resolved, layout)
    plan = _plan(card, job)
    return Call(plan, batch, shape, dtype, plan.workspace_bytes(batch), _jobs.lowest_byte(layout))


@lru_cache(KEPT)
def convolution(own: Convolution, signal: Layout, taps: Layout) -> Call:
    if signal[3] != taps[3]:
        raise ValueError(f"in1 is on {place(signal[3])}, and in2 on {place(taps[3])}")
    shape = _convolution.output_shape(own, signal[0], taps[0])
    if 0 in shape:
        return Call(None, 0, shape, own.output_type)
    job, batch = _jobs.of_convolution(own, signal, taps)
    plan = _plan(signal[3], job)
    offsets = _jobs.lowest_byte(signal), _jobs.lowest_byte(taps)
    return Call(plan, batch, shape, own.output_type, plan.workspace_bytes(batch), *offsets)


def place(card: int) -> str:
    return "the host" if card < 0 else f"cuda:{card}"


def best_device() -> str:
    """The name of the device that transforms the host's arrays. `FFT_KERNEL_DEVICE` overrides it."""
    return str(_device(-1))


def cache_info() -> CacheInfo:
    """How many plans have been made, and how many are kept."""
    info = _plan.cache_info()
    return CacheInfo(info.misses, info.currsize)


def _forget_plans() -> None:
    for cached in (transform, convolution, _plan):
        cached.cache_clear()


def clear_cache() -> None:
    """Frees all plans but those that a CUDA graph has captured. It waits for their cards."""
    _forget_plans()
    _native.free_unused_plans()


def _after_fork() -> None:
    global _is_child
    _is_child = True
    _forget_plans()
    _native.after_fork()
    _device.cache_clear()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_after_fork)
