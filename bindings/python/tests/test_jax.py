"""JAX's arrays, on a card if there is one."""

import os
from functools import partial

import numpy as np
import pytest
import scipy.fft
from support import assert_near, convolution_oracle, noise, widened

import fft_kernel

os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"
jax = pytest.importorskip("jax")


@pytest.mark.parametrize("wrap", [lambda function: function, jax.jit, jax.vmap])
def test_eagerly_and_under_jit_and_vmap(wrap):
    random = np.random.default_rng(1)
    x, h = (jax.numpy.asarray(noise(random, shape, "float32")) for shape in [(3, 20, 30), (3, 1, 7)])
    result = wrap(partial(fft_kernel.rfft2, s=(16, 33), norm="ortho"))(x)
    assert isinstance(result, jax.Array) and result.dtype == np.complex64 and result.device == x.device
    assert_near(result, scipy.fft.rfft2(widened(x), (16, 33), norm="ortho"))
    result = wrap(partial(fft_kernel.fftconvolve, mode="same", axes=-1))(x, h)
    assert_near(result, convolution_oracle(widened(x), widened(h), "same", [2]))


def test_integers_and_mistakes():
    assert_near(fft_kernel.dct(jax.numpy.arange(10)), scipy.fft.dct(np.arange(10)))
    with pytest.raises(IndexError):
        fft_kernel.fft(jax.numpy.ones(4), axis=1)


def test_in_the_order_of_slow_work():
    side = 4096 if jax.default_backend() == "gpu" else 100
    x = jax.numpy.asarray(noise(np.random.default_rng(1), (side, side), "float32"))
    y = x
    for _ in range(10):
        y = jax.numpy.sin(y @ x)
    result = 2 * fft_kernel.rfft(y)
    assert_near(result[-8:], 2 * scipy.fft.rfft(widened(y[-8:])))
