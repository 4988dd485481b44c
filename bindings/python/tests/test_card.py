"""What only a card has: streams, graphs and CuPy."""

import numpy as np
import pytest
import scipy.fft
import torch
from support import assert_near, convolution_oracle, noise, random_call, scattered, transform_oracle, widened

import fft_kernel

if not torch.cuda.is_available():
    pytest.skip("there is no card", allow_module_level=True)

#: One pass, Bluestein's workspace, a persistent kernel, and slabs.
SHAPES = [(64, 1000), (5, 100_003), (40, 1024, 1024), (30, 720, 1280)]
SLEEP_CYCLES = 500_000_000


def transform(module, x):
    return module.fftn(x, None, tuple(range(1, x.ndim)))


@pytest.mark.parametrize("shape", [(512, 131_072), (511, 131_072), (1337, 224, 224)])
def test_clusters_are_right_on_a_full_card(shape):
    """A race between a cluster's blocks spoils a few rows of some runs."""
    axes = tuple(range(1, len(shape)))
    for seed in range(50):
        x = torch.randn(shape, device="cuda", generator=torch.Generator("cuda").manual_seed(seed))
        expected = torch.fft.rfftn(x.double(), dim=axes)
        assert (fft_kernel.rfftn(x, axes=axes) - expected).norm() <= 3 * torch.finfo().eps * expected.norm()


@pytest.mark.parametrize("shape", SHAPES)
def test_pytorch_on_a_stream_of_its_own(shape):
    items = torch.randn(shape, dtype=torch.complex64, device="cuda")
    torch.cuda.synchronize()
    with torch.cuda.stream(torch.cuda.Stream()):
        transform(fft_kernel, torch.zeros_like(items)).clone()
        x = torch.zeros_like(items)
        torch.cuda._sleep(SLEEP_CYCLES)
        result = transform(fft_kernel, x.copy_(items)).clone()
        assert not torch.cuda.current_stream().query(), "the call has waited"
        assert_near(result[[0, -1]], transform(scipy.fft, widened(items[[0, -1]])))


@pytest.mark.parametrize("shape", SHAPES)
def test_a_graph_keeps_a_plan_that_its_capture_made(shape):
    fft_kernel.clear_cache()
    x = torch.zeros(shape, dtype=torch.complex64, device="cuda")
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        result = transform(fft_kernel, x)
    fft_kernel.clear_cache()
    for _ in range(2):
        x.normal_()
        graph.replay()
        assert_near(result[[0, -1]], transform(scipy.fft, widened(x[[0, -1]])))


def test_a_graph_of_a_convolution_and_its_gradients():
    def layer(x, h):
        return fft_kernel.fftconvolve(x, h, "same", axes=-1)

    def operands():
        return tuple(torch.randn(shape, device="cuda", requires_grad=True) for shape in [(4, 3, 500), (1, 3, 77)])

    graphed = torch.cuda.make_graphed_callables(layer, operands())
    x, h = operands()
    y = graphed(x, h)
    assert_near(y, convolution_oracle(widened(x), widened(h), "same", [2]))
    gradients = [torch.autograd.grad(own.square().sum(), (x, h)) for own in (y, layer(x, h))]
    assert all(torch.equal(*pair) for pair in zip(*gradients, strict=True))


def test_operands_on_two_devices():
    with pytest.raises(ValueError, match="in1 is on cuda:0, and in2 on the host"):
        fft_kernel.fftconvolve(torch.ones(5, device="cuda"), torch.ones(3))


@pytest.mark.parametrize("seed", range(3000, 3040))
def test_a_view_of_cupy(seed):
    cupy = pytest.importorskip("cupy")
    random = np.random.default_rng(seed)
    name, shape, dtype, options = random_call(random)
    x = scattered(random, cupy.asarray(noise(random, shape, dtype)), cupy)
    result = getattr(fft_kernel, name)(x, **options)
    assert isinstance(result, cupy.ndarray)
    assert_near(result, transform_oracle(name, x, options))


@pytest.mark.parametrize("shape", SHAPES)
def test_cupy_on_a_stream_of_its_own(shape):
    cupy = pytest.importorskip("cupy")
    items = cupy.from_dlpack(torch.randn(shape, dtype=torch.complex64, device="cuda"))
    transform(fft_kernel, items)
    torch.cuda.synchronize()
    with cupy.cuda.Stream(non_blocking=True) as stream:
        x = cupy.zeros_like(items)
        with torch.cuda.stream(torch.cuda.ExternalStream(stream.ptr)):
            torch.cuda._sleep(SLEEP_CYCLES)
        x[...] = items
        result = transform(fft_kernel, x).copy()
        assert_near(result[-1:], transform(scipy.fft, widened(items[-1:])))
