"""JAX's arrays. XLA allocates the result, and calls back with its buffers and its stream, so this works under `jit` too."""

from collections.abc import Callable
from functools import lru_cache

import jax
from jax.experimental.buffer_callback import buffer_callback

from . import _convolution, _native, _plans, _transform
from ._convolution import Convolution
from ._library import Library, Memory
from ._transform import Ints, Request
from ._types import Array


@lru_cache(_plans.KEPT)
def _compiled(prepare: Callable[..., _plans.Call], work: Request | Convolution, shape: Ints, dtype: str) -> Array:
    def run(context: Array, result: Array, *operands: Array) -> None:
        memories = [LIBRARY.memory(operand) for operand in operands]
        layouts = [layout for _, layout in memories]
        call = prepare(work, *layouts)
        signal, taps, output = memories[0][0], memories[-1][0], LIBRARY.address(result)
        if call.plan is not None and layouts[0][3] < 0:
            call.plan.run_on_host((signal, taps, output), call.batch)
        elif call.plan is not None:
            call.plan.run(context.stream, (signal, taps, output, 0), call.batch)

    return jax.jit(buffer_callback(run, jax.ShapeDtypeStruct(shape, dtype), vmap_method="expand_dims"))


class Jax(Library):
    def type_name(self, dtype: object) -> str:
        return str(jax.numpy.dtype(dtype).name)

    def convert(self, x: Array, dtype: str) -> Array:
        return x.astype(jax.dtypes.canonicalize_dtype(dtype))

    def memory(self, x: Array) -> Memory:
        return _native.inspect(x.__dlpack__())

    def empty(self, like: Array, shape: Ints, dtype: str) -> Array:
        return jax.numpy.empty(shape, dtype)

    def check_lendable(self, x: Array, name: str, is_written: bool) -> None:
        raise TypeError(f"`{name}` is an array of JAX, which lets nothing write its arrays; use `cupy.from_dlpack`")

    def transform(self, x: Array, request: Request) -> Array:
        x = self.readable(x)
        own = _transform.resolve(request, x.shape)
        shape = _transform.output_shape(own, x.shape)
        dtype = _transform.output_type(own.name, x.dtype.name)
        # With its axes counted from the end, it holds under `vmap`.
        return _compiled(_plans.transform, (*own, False), shape, dtype)(x)

    def convolve(self, x: Array, taps: Array, convolution: Convolution) -> Array:
        dtype = self.type_name(jax.dtypes.canonicalize_dtype(convolution.output_type))
        shape = _convolution.output_shape(convolution, x.shape, taps.shape)
        return _compiled(_plans.convolution, convolution._replace(output_type=dtype), shape, dtype)(x, taps)


LIBRARY = Jax()
