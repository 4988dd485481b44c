"""The kernels of the `long_convolution` example, whose library `EXPORTED_KERNELS` names."""

import os

import long_convolution
import numpy as np
import pytest
import torch
from long_convolution import LEN, distances, forward_and_backward, random_arguments
from support import TORCH_DEVICE

import fft_kernel

LIBRARY = os.environ["EXPORTED_KERNELS"]


def in_doubles(x, gate_in, gate_out, filters):
    spectra = torch.fft.rfft(x * gate_in, 2 * LEN) * torch.fft.rfft(filters, 2 * LEN)
    return torch.fft.irfft(spectra)[..., :LEN] * gate_out


@pytest.mark.parametrize("device", sorted({"cpu", TORCH_DEVICE}))
def test_the_layers_and_their_gradients(device):
    arguments = random_arguments(2, 3, device)
    expected = forward_and_backward(in_doubles, [own.detach().double().requires_grad_() for own in arguments])
    # One rounding to bf16 is 1.7e-3. The fused kernels have up to two in a result, and the others three.
    for layer, bound in [
        (long_convolution.with_own_kernels(LIBRARY), 2.5e-3),
        (long_convolution.with_fftconvolve, 3.1e-3),
    ]:
        assert max(distances(forward_and_backward(layer, arguments), expected)) <= bound


def rows(count=2, length=LEN, dtype=torch.bfloat16):
    return torch.ones(count, length, dtype=dtype, device=TORCH_DEVICE)


def arguments():
    return {
        "x": rows(),
        "gate_in": rows(),
        "gate_out": rows(),
        "spectra": rows(1, LEN, torch.complex64),
        "twist": rows(1, LEN, torch.complex64),
        "convolved": rows(),
        "y": 7 * rows(),
    }


MISTAKES = [
    (TypeError, "`x` takes bfloat16, and not torch.float32", lambda own: {"x": own["x"].float()}),
    (TypeError, "`x` takes an array", lambda _: {"x": [1.0] * LEN}),
    (TypeError, "`spectra` takes complex64", lambda _: {"spectra": np.ones(LEN, ">c8")}),
    (TypeError, "unexpected keyword argument 'z'", lambda _: {"z": 1}),
    (ValueError, "`x` has 2 rows and `gate_in` has 3", lambda _: {"gate_in": rows(3)}),
    (ValueError, "`x` has rows of 4096 numbers", lambda _: {"x": rows(LEN, 2)}),
    (ValueError, "`x` needs whole rows of 4096 items", lambda own: {"x": own["x"][0, :100]}),
    (ValueError, "`x` must be contiguous", lambda _: {"x": rows(2, 2 * LEN)[:, ::2]}),
    (ValueError, "`y` is written, and overlaps `gate_out`", lambda own: {"gate_out": own["y"]}),
    (ValueError, "`convolved` is written, and overlaps `y`", lambda own: {"convolved": own["y"]}),
    (ValueError, "`x` requires a gradient", lambda own: {"x": own["x"].requires_grad_()}),
    (ValueError, "`spectra` is a lazy conjugate", lambda own: {"spectra": own["spectra"].conj()}),
]
if TORCH_DEVICE == "cuda":
    MISTAKES += [(ValueError, "`gate_in` is on the host, and `x` on cuda:0", lambda _: {"gate_in": rows().cpu()})]


@pytest.mark.parametrize(("exception", "message", "change"), MISTAKES)
def test_a_mistake_names_its_argument_and_nothing_runs(exception, message, change):
    own = arguments()
    with pytest.raises(exception, match=message):
        fft_kernel.load(LIBRARY).forward(**own | change(own))
    assert (own["y"] == 7).all()


def test_a_value_must_fit_its_type():
    kernel = fft_kernel.load(LIBRARY).filter_gradients
    for exception, batch in [(ValueError, -1), (TypeError, 2.5), (TypeError, [1, 2]), (TypeError, 2**64)]:
        with pytest.raises(exception, match="`batch`"):
            kernel(rows(), rows(), rows(), rows(), arguments()["twist"], batch, 1, rows(1, LEN, torch.complex64))


def test_a_panic_is_raised():
    own = arguments()
    with pytest.raises(RuntimeError, match="`forward` panicked"):
        fft_kernel.load(LIBRARY).forward(**own | {"spectra": own["spectra"][:0]})
    later = fft_kernel.load(LIBRARY, wait=False)
    with pytest.raises(RuntimeError, match="`forward` panicked"):
        later.forward(**own | {"spectra": own["spectra"][:0]})
        later.wait_for_kernels()
    later.forward(**own)
    later.wait_for_kernels()
    assert (own["y"] == 1).all()


@pytest.mark.skipif(TORCH_DEVICE == "cpu", reason="there is no card")
def test_in_a_graph():
    own = arguments()
    kernels = fft_kernel.load(LIBRARY)
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        kernels.forward(**own)
    own["x"] *= 3
    graph.replay()
    assert (own["y"] == 3).all()


def test_a_wrong_library_or_name():
    with pytest.raises(AttributeError, match="only forward, gradients, filter_gradients"):
        _ = fft_kernel.load(LIBRARY).backward
    with pytest.raises(ValueError, match="exports no kernels"):
        fft_kernel.load(fft_kernel._native.__file__)
    with pytest.raises(OSError, match="missing.so"):
        fft_kernel.load("missing.so")
