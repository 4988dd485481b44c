"""PyTorch's tensors, on a card if there is one."""

from functools import partial

import numpy as np
import pytest
import scipy.fft
import torch
from support import (
    TORCH_DEVICE,
    assert_near,
    convolution_oracle,
    noise,
    on_host,
    random_call,
    random_convolution,
    scattered,
    transform_oracle,
    widened,
)
from torch.autograd import gradcheck, gradgradcheck

import fft_kernel

# For the CPU, Inductor would spend minutes in a C++ compiler.
COMPILER = "inductor" if TORCH_DEVICE == "cuda" else "aot_eager"
BF16_ROUNDING = 0.5 * 2**-8


def tensor(random, shape, dtype):
    return torch.from_numpy(noise(random, shape, dtype)).to(TORCH_DEVICE)


@pytest.mark.parametrize("seed", range(1000, 1100))
def test_a_view_is_transformed_as_by_scipy(seed):
    random = np.random.default_rng(seed)
    name, shape, dtype, options = random_call(random)
    items = tensor(random, shape, dtype)
    x = scattered(random, items, torch)
    result = getattr(fft_kernel, name)(x, **options)
    assert result.device == x.device and torch.equal(x, items)
    assert on_host(result).dtype == getattr(scipy.fft, name)(on_host(x), **options).dtype
    assert_near(result, transform_oracle(name, x, options))


@pytest.mark.parametrize("seed", range(1000, 1040))
def test_views_are_convolved_as_by_scipy(seed):
    random = np.random.default_rng(seed)
    *shapes, _, axes = random_convolution(random)
    x, h = (scattered(random, tensor(random, shape, random.choice(["f4", "c8"])), torch) for shape in shapes)
    assert_near(fft_kernel.fftconvolve(x, h, "full", axes), convolution_oracle(widened(x), widened(h), "full", axes))


def test_lazy_and_expanded_tensors():
    x = tensor(np.random.default_rng(1), (3, 20), "complex64")
    for view in (x.conj(), x.conj().imag, x[:1].expand(5, 20), torch.nn.Parameter(x), x.flatten().unfold(0, 16, 3)):
        assert_near(fft_kernel.fft(view), scipy.fft.fft(widened(view.resolve_neg())))
    taps = x[:1, :5].expand(3, 5)
    assert_near(fft_kernel.fftconvolve(x, taps, axes=1), convolution_oracle(widened(x), widened(taps), "full", [1]))
    assert fft_kernel.rfft(torch.empty(3, 8, device="meta")).shape == (3, 5)
    assert fft_kernel.fft(x[:0]).shape == (0, 20)


def test_bf16_is_rounded_once():
    random = np.random.default_rng(1)
    x = tensor(random, (4, 3, 1000), "float32").bfloat16()
    h = tensor(random, (1, 3, 300), "float32")
    assert_near(fft_kernel.rfft(x), scipy.fft.rfft(widened(x)))
    for taps, options in [(h, {"dtype": torch.bfloat16}), (h.bfloat16(), {})]:
        y = fft_kernel.fftconvolve(x, taps, "causal", axes=-1, **options)
        assert y.dtype == torch.bfloat16
        assert_near(y, convolution_oracle(widened(x), widened(taps), "causal", [2]), 1, BF16_ROUNDING)


def check_gradients(function, *arguments):
    arguments = [own.requires_grad_() for own in arguments]
    assert gradcheck(function, arguments, fast_mode=True, check_forward_ad=True)
    assert gradgradcheck(function, arguments, fast_mode=True)


@pytest.mark.parametrize("seed", range(2000, 2120))
def test_a_transforms_gradients(seed):
    random = np.random.default_rng(seed)
    name, shape, dtype, options = random_call(random)
    x = tensor(random, shape, "complex128" if "complex" in dtype else "float64")
    check_gradients(partial(getattr(fft_kernel, name), **options), x)


@pytest.mark.parametrize("seed", range(2000, 2050))
def test_a_convolutions_gradients(seed):
    random = np.random.default_rng(seed)
    *shapes, mode, axes = random_convolution(random, most=(30, 9, 5))
    operands = [tensor(random, shape, random.choice(["float64", "float64", "complex128"])) for shape in shapes]
    check_gradients(partial(fft_kernel.fftconvolve, mode=mode, axes=axes), *operands)


def model(module, x, h):
    spectrum = module.rfft2(x, norm="ortho")
    y = module.irfft(spectrum * spectrum.abs(), 24)
    if module is fft_kernel:
        return fft_kernel.fftconvolve(y, h[None], "causal", axes=-1)
    return torch.fft.irfft(torch.fft.rfft(y, 48) * torch.fft.rfft(h, 48))[..., :24]


@pytest.mark.parametrize("dynamic", [False, True])
def test_under_torch_compile(dynamic):
    torch.compiler.reset()
    compiled = torch.compile(partial(model, fft_kernel), fullgraph=True, dynamic=dynamic, backend=COMPILER)
    random = np.random.default_rng(1)
    for batch in (3, 5):
        operands = [tensor(random, shape, "float64").requires_grad_() for shape in [(batch, 6, 20), (6, 7)]]
        results = [compiled(*operands), model(torch.fft, *operands)]
        assert_near(*results, 10)
        for found, expected in zip(*[torch.autograd.grad(y.square().sum(), operands) for y in results], strict=True):
            assert_near(found, expected, 20)


def test_under_torch_func():
    random = np.random.default_rng(1)
    x, h = tensor(random, (2, 4, 3, 10), "float64"), tensor(random, (3, 4, 2), "float64")

    def per_sample(module):
        return torch.func.vmap(torch.func.grad(lambda x, h: model(module, x, h).square().sum(), 1), 1)(x, h)

    assert_near(per_sample(fft_kernel), per_sample(torch.fft), 20)


def test_a_new_batch_makes_no_plan():
    random = np.random.default_rng(1)
    h = tensor(random, (1, 3, 9), "float32").requires_grad_()

    def step(batch):
        x = tensor(random, (batch, 3, 50), "float32").requires_grad_()
        fft_kernel.dctn(fft_kernel.fftconvolve(x, h, "same", axes=2), axes=(1, 2)).sum().backward()
        assert_near(fft_kernel.fft(x), scipy.fft.fft(widened(x)))

    step(2)
    made = fft_kernel.cache_info().made
    for batch in (3, 17, 100):
        step(batch)
    assert fft_kernel.cache_info().made == made


def test_two_libraries_do_not_mix():
    with pytest.raises(TypeError, match="one library"):
        fft_kernel.fftconvolve(torch.ones(3), np.ones(2))
