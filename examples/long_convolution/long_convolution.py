"""The gated long convolution of a state-space model in bf16, in three ways: `long_convolution.py LIBRARY`.

`x` and the gates have the shape (batch, channels, 4096), and the filters (channels, 4096). The program compares the results and
the gradients of the three.
"""

import sys
from collections.abc import Callable
from functools import cache
from typing import Any, TypeAlias

import torch
from torch import Tensor

import fft_kernel

LEN = 4096
Layer: TypeAlias = Callable[[Tensor, Tensor, Tensor, Tensor], Tensor]
Context: TypeAlias = Any


def with_torch_fft(x: Tensor, gate_in: Tensor, gate_out: Tensor, filters: Tensor) -> Tensor:
    """`torch.fft` takes no bf16."""
    spectra = torch.fft.rfft((x * gate_in).float(), 2 * LEN) * torch.fft.rfft(filters, 2 * LEN)
    return torch.fft.irfft(spectra)[..., :LEN].to(x.dtype) * gate_out


def with_fftconvolve(x: Tensor, gate_in: Tensor, gate_out: Tensor, filters: Tensor) -> Tensor:
    return fft_kernel.fftconvolve(x * gate_in, filters[None], "causal", axes=-1, dtype=x.dtype) * gate_out


@cache
def twist_on(device: torch.device) -> Tensor:
    return torch.exp(0.5j * torch.pi / LEN * torch.arange(LEN, dtype=torch.float64)).to(device, torch.complex64)


def with_own_kernels(library: str, wait: bool = True) -> Layer:
    """The gates are in the kernels of kernels.rs too, so each array crosses memory only once in each."""
    kernels = fft_kernel.load(library, wait=wait)

    class Fused(torch.autograd.Function):
        @staticmethod
        def forward(ctx: Context, x: Tensor, gate_in: Tensor, gate_out: Tensor, filters: Tensor) -> Tensor:
            twist = twist_on(x.device)
            spectra = fft_kernel.fft(filters.detach() * twist)
            convolved, y = torch.empty_like(x), torch.empty_like(x)
            kernels.forward(x, gate_in, gate_out, spectra, twist, convolved, y)
            ctx.save_for_backward(x, gate_in, gate_out, convolved, spectra, twist)
            return y

        @staticmethod
        @torch.autograd.function.once_differentiable
        def backward(ctx: Context, of_y: Tensor) -> tuple[Tensor, ...]:
            x, gate_in, gate_out, convolved, spectra, twist = ctx.saved_tensors
            rows = of_y.contiguous(), x, gate_in, gate_out
            of_rows = [torch.empty_like(x) for _ in range(3)]
            of_spectra = torch.empty_like(spectra)
            kernels.gradients(*rows, convolved, spectra, twist, *of_rows)
            kernels.filter_gradients(*rows, twist, *x.shape[:2], of_spectra)
            return *of_rows, (fft_kernel.ifft(of_spectra) * twist.conj()).real

    layer: Layer = Fused.apply
    return layer


def random_arguments(batch: int, channels: int, device: str) -> list[Tensor]:
    """A layer's arguments, and then a gradient for its result."""
    random = torch.Generator(device).manual_seed(1)
    rows = [torch.randn(batch, channels, LEN, generator=random, device=device).bfloat16() for _ in range(4)]
    filters = torch.randn(channels, LEN, generator=random, device=device) / LEN**0.5
    return [*(tensor.requires_grad_() for tensor in (*rows[:3], filters)), rows[3]]


def forward_and_backward(layer: Layer, arguments: list[Tensor]) -> list[Tensor]:
    y = layer(*arguments[:4])
    return [y.detach(), *torch.autograd.grad(y, arguments[:4], arguments[4])]


def distances(ours: list[Tensor], theirs: list[Tensor]) -> list[float]:
    return [float((a.double() - b.double()).norm() / b.double().norm()) for a, b in zip(ours, theirs, strict=True)]


def main(library: str) -> None:
    arguments = random_arguments(2, 3, "cuda" if torch.cuda.is_available() else "cpu")
    expected = forward_and_backward(with_torch_fft, arguments)
    for name, layer in [("fftconvolve", with_fftconvolve), ("own kernels", with_own_kernels(library))]:
        farthest = max(distances(forward_and_backward(layer, arguments), expected))
        print(f"{name}: the result and the gradients are within {farthest:.1e} of torch.fft's")


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(sys.argv[1])
