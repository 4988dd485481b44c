"""Prints the tables of the Python package beside `torch.fft`: `torch_fft.py LIBRARY CASE…`.

LIBRARY is the `long_convolution` example's. A case is `name:transform:precision:arrays:shape`.
"""

import json
import sys
import time
from collections.abc import Callable, Sequence
from functools import partial
from statistics import geometric_mean, median

import long_convolution
import torch

import fft_kernel

ROUNDS = 7
ROUND_SECONDS = 0.004
#: Few enough that a stream's queue holds them, so that the host never waits for the card.
QUEUED_CALLS = 200


def timed(work: Callable[[], object], calls: int, waits: bool) -> float:
    torch.cuda.synchronize()
    start = time.perf_counter()
    for _ in range(calls):
        work()
    if waits:
        torch.cuda.synchronize()
    return (time.perf_counter() - start) / calls


def medians(contenders: Sequence[Callable[[], object]], waits: bool = True, rounds: int = ROUNDS) -> list[float]:
    """The seconds of each one's call. They take turns, so that a drift of the clocks hits all alike."""
    once = [min(timed(work, 1, True) for _ in range(3)) for work in contenders]
    calls = max(5, int(ROUND_SECONDS / min(once))) if waits else QUEUED_CALLS
    times = [[timed(work, calls, waits) for work in contenders] for _ in range(rounds)]
    return [median(own) for own in zip(*times, strict=True)]


def header(title: str, *columns: str) -> None:
    print(f"\n### {title}\n\n| {' | '.join(columns)} |\n|{'---|' * len(columns)}")


def check(name: str, ours: list[torch.Tensor], theirs: list[torch.Tensor], bound: float) -> None:
    for own, other in zip(ours, theirs, strict=True):
        wide = torch.promote_types(other.dtype, torch.float32)
        distance = torch.linalg.vector_norm(own.to(wide) - other) / torch.linalg.vector_norm(other.to(wide))
        if not distance <= bound:
            sys.exit(f"{name}: the results are {distance:.2e} apart")


def gain(case: str) -> tuple[float, str]:
    name, transform, precision, arrays, lengths = case.split(":")
    shape = json.loads(lengths)
    axes = tuple(range(-len(shape), 0))
    real = torch.float64 if precision == "F64" else torch.float32
    batch = [] if arrays == "1" else [int(arrays)]
    x = torch.randn(batch + shape, dtype=real.to_complex() if transform == "Forward" else real, device="cuda")
    x = torch.fft.rfftn(x, dim=axes).contiguous() if transform == "C2r" else x
    function = {"Forward": "fftn", "R2c": "rfftn", "C2r": "irfftn"}[transform]
    ours, theirs = (partial(getattr(module, function), x, shape, axes) for module in (fft_kernel, torch.fft))
    check(name, [ours()], [theirs()], 30 * torch.finfo(real).eps)
    times = medians([ours, theirs])
    return times[1] / times[0], name


def sample(cases: Sequence[str]) -> None:
    header(
        "The sample of shapes from PyTorch: speed-up over `torch.fft`", "Shapes", "Geometric mean", "The three least"
    )
    gains = sorted(gain(case) for case in cases)
    singles = [own for own in gains if own[1].endswith("one array")]
    for label, own in [
        ("All", gains),
        ("Batches", [own for own in gains if own not in singles]),
        ("One array", singles),
    ]:
        least = "; ".join(f"{name}: {ratio:.2f}" for ratio, name in own[:3])
        print(f"| {label} ({len(own)}) | {geometric_mean([ratio for ratio, _ in own]):.2f} | {least} |")


def host_time() -> None:
    header("A small cached call from PyTorch: the host's microseconds", "Call", "fft-kernel", "`torch.fft`", "Ratio")
    for function, shape, dtype in [
        ("fft", (16, 256), torch.complex64),
        ("rfft", (1000,), torch.float32),
        ("irfft2", (4, 32, 17), torch.complex64),
    ]:
        x = torch.randn(shape, dtype=dtype, device="cuda")
        calls = [partial(getattr(module, function), x) for module in (fft_kernel, torch.fft)]
        ours, theirs = medians(calls, waits=False, rounds=31)
        print(
            f"| `{function}` of {' × '.join(map(str, shape))} | {1e6 * ours:.1f} | {1e6 * theirs:.1f} | {ours / theirs:.2f} |"
        )


def layer(library: str) -> None:
    title = "A gated convolution of 32 × 768 `bf16` rows of 4096, forward and backward"
    header(title, "With", "Milliseconds", "Speed-up")
    layers = {
        "`torch.fft`": long_convolution.with_torch_fft,
        "`fftconvolve`": long_convolution.with_fftconvolve,
        "exported kernels": long_convolution.with_own_kernels(library),
        "the same, with `wait=False`": long_convolution.with_own_kernels(library, wait=False),
    }
    arguments = long_convolution.random_arguments(32, 768, "cuda")
    steps = [partial(long_convolution.forward_and_backward, own, arguments) for own in layers.values()]
    for name, step in zip(layers, steps, strict=True):
        # Each rounds to bf16 at other places.
        check(name, step(), steps[0](), torch.finfo(torch.bfloat16).eps)
    times = medians(steps)
    for name, own in zip(layers, times, strict=True):
        print(f"| {name} | {1e3 * own:.2f} | {times[0] / own:.1f} |")


if __name__ == "__main__":
    torch.manual_seed(1)
    host_time()
    layer(sys.argv[1])
    sample(sys.argv[2:])
