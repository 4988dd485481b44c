"""PyTorch's tensors: a quick way for plain ones, and operators for autograd, `torch.func` and `torch.compile`."""

from typing import Any, TypeAlias

import torch
from torch import Tensor
from torch.autograd import forward_ad

from . import _adjoints, _convolution, _native, _transform
from ._convolution import Convolution
from ._library import Library, Memory
from ._transform import Ints, Request, Transform
from ._types import ITEM_BYTES, Array

#: What PyTorch passes to a rule of autograd or of `vmap`.
Context: TypeAlias = Any

DTYPES = {name: getattr(torch, name) for name in (*ITEM_BYTES, "uint8")}


def _is_plain(x: Tensor) -> bool:
    """Whether its memory is all that there is to it, and nothing of PyTorch's watches what is done with it."""
    return (
        not torch.compiler.is_compiling()
        and type(x) is Tensor
        and not (x.requires_grad or x.is_conj() or x.is_neg() or x.is_meta)
        and forward_ad._current_level < 0
        and not torch._C._are_functorch_transforms_active()
        and not torch._C._len_torch_dispatch_stack()
        and not torch._C._is_tracing()
    )


class Torch(Library):
    def type_name(self, dtype: object) -> str:
        return str(dtype).removeprefix("torch.")

    def convert(self, x: Array, dtype: str) -> Array:
        return x.to(DTYPES[dtype])

    def memory(self, x: Array) -> Memory:
        return _native.inspect(torch._C._to_dlpack(x))

    def empty(self, like: Array, shape: Ints, dtype: str) -> Array:
        # PyTorch reads separate lengths sooner than a tuple.
        return like.new_empty(*shape, dtype=DTYPES[dtype])

    def address(self, x: Array) -> int:
        return x.data_ptr()  # type: ignore[no-any-return]

    def stream(self, card: int) -> int:
        return torch._C._cuda_getCurrentRawStream(card)  # type: ignore[no-any-return]

    def contiguous(self, x: Array) -> Array:
        return x.resolve_conj().resolve_neg().contiguous()

    def check_lendable(self, x: Array, name: str, is_written: bool) -> None:
        if x.requires_grad and torch.is_grad_enabled():
            advice = "detach it, or make the call within a `torch.autograd.Function`"
            raise ValueError(f"`{name}` requires a gradient, which this call does not have; {advice}")
        if x.is_conj() or x.is_neg():
            raise ValueError(f"`{name}` is a lazy conjugate or negation; call its `resolve_conj` and `resolve_neg`")

    def mark_written(self, x: Array) -> None:
        torch.autograd.graph.increment_version(x)

    def transform(self, x: Array, request: Request) -> Array:
        if _is_plain(x):
            return Library.transform(self, x, request)
        return _transformed(self.readable(x), _transform.resolve(request, tuple(x.shape)))

    def convolve(self, x: Array, taps: Array, convolution: Convolution) -> Array:
        if _is_plain(x) and _is_plain(taps):
            return Library.convolve(self, x, taps, convolution)
        return _convolved(x, taps, convolution)


LIBRARY = Torch()


def _transformed(x: Tensor, own: Transform) -> Tensor:
    # The compiler takes no function that has a rule for forward mode, and an operator can have none.
    return _transform_op(x, *own) if torch.compiler.is_compiling() else _Transform.apply(x, *own)


def _convolved(x: Tensor, taps: Tensor, own: Convolution) -> Tensor:
    return _convolve_op(x, taps, *own) if torch.compiler.is_compiling() else _Convolve.apply(x, taps, *own)


@torch.library.custom_op("fft_kernel::transform", mutates_args=())
def _transform_op(x: Tensor, name: str, lengths: list[int], axes: list[int], norm: str, is_orthogonal: bool) -> Tensor:
    return Library.transform(LIBRARY, x, (name, tuple(lengths), tuple(axes), norm, is_orthogonal, False))


@torch.library.custom_op("fft_kernel::convolve", mutates_args=())
def _convolve_op(
    x: Tensor, taps: Tensor, axes: list[int], starts: list[int], lengths: list[int], correlates: bool, dtype: str
) -> Tensor:
    own = Convolution(tuple(axes), tuple(starts), tuple(lengths), correlates, dtype)
    return Library.convolve(LIBRARY, x, taps, own)


@_transform_op.register_fake
def _(x: Tensor, *options: Context) -> Tensor:
    own = Transform(*options)
    dtype = _transform.output_type(own.name, LIBRARY.type_name(x.dtype))
    return LIBRARY.empty(x, _transform.output_shape(own, x.shape), dtype)


@_convolve_op.register_fake
def _(x: Tensor, taps: Tensor, *options: Context) -> Tensor:
    own = Convolution(*options)
    return LIBRARY.empty(x, _convolution.output_shape(own, x.shape, taps.shape), own.output_type)


def _batch_first(x: Tensor, axis: int | None) -> Tensor:
    return x[None] if axis is None else x.movedim(axis, 0)


@_transform_op.register_vmap
def _(_info: Context, axes: Context, x: Tensor, *options: Context) -> tuple[Tensor, int]:
    return _transform_op(_batch_first(x, axes[0]), *options), 0


@_convolve_op.register_vmap
def _(_info: Context, axes: Context, x: Tensor, taps: Tensor, *options: Context) -> tuple[Tensor, int]:
    return _convolve_op(_batch_first(x, axes[0]), _batch_first(taps, axes[1]), *options), 0


class _Transform(torch.autograd.Function):
    generate_vmap_rule = True

    @staticmethod
    def forward(x: Tensor, *options: Context) -> Tensor:
        return _transform_op(x, *options)

    @staticmethod
    def setup_context(ctx: Context, inputs: Context, output: Tensor) -> None:
        ctx.shape = inputs[0].shape
        ctx.dtype = inputs[0].dtype
        ctx.transform = Transform(*inputs[1:])

    @staticmethod
    def backward(ctx: Context, gradient: Tensor) -> tuple[Tensor | None, ...]:
        result = _adjoints.of_transform(_transformed, ctx.transform, gradient, ctx.shape)
        return _adjoints.as_type(result, ctx.dtype), *[None] * len(ctx.transform)

    @staticmethod
    def jvp(ctx: Context, tangent: Tensor, *_: None) -> Tensor:
        return _transformed(tangent, ctx.transform)


class _Convolve(torch.autograd.Function):
    generate_vmap_rule = True

    @staticmethod
    def forward(x: Tensor, taps: Tensor, *options: Context) -> Tensor:
        return _convolve_op(x, taps, *options)

    @staticmethod
    def setup_context(ctx: Context, inputs: Context, output: Tensor) -> None:
        ctx.save_for_backward(*inputs[:2])
        ctx.save_for_forward(*inputs[:2])
        ctx.convolution = Convolution(*inputs[2:])

    @staticmethod
    def backward(ctx: Context, gradient: Tensor) -> tuple[Tensor | None, ...]:
        arguments = _convolved, ctx.convolution, gradient, *ctx.saved_tensors
        of_signal = _adjoints.of_signal(*arguments) if ctx.needs_input_grad[0] else None
        of_taps = _adjoints.of_taps(*arguments) if ctx.needs_input_grad[1] else None
        return of_signal, of_taps, *[None] * len(ctx.convolution)

    @staticmethod
    def jvp(ctx: Context, of_signal: Tensor, of_taps: Tensor, *_: None) -> Tensor:
        x, taps = ctx.saved_tensors
        return _convolved(of_signal, taps, ctx.convolution) + _convolved(x, of_taps, ctx.convolution)


_transform_op.register_autograd(_Transform.backward, setup_context=_Transform.setup_context)
_convolve_op.register_autograd(_Convolve.backward, setup_context=_Convolve.setup_context)
