"""NumPy's arrays beside SciPy."""

import inspect
import os
import subprocess
import sys

import numpy as np
import pytest
import scipy.fft
import scipy.signal
from support import (
    assert_near,
    convolution_oracle,
    noise,
    random_call,
    random_convolution,
    scattered,
    transform_oracle,
    widened,
)

import fft_kernel

TRANSFORMS = [name for name in scipy.fft.__all__ if name.rstrip("2n").endswith(("fft", "dct", "dst"))]


@pytest.mark.parametrize("name", TRANSFORMS)
def test_the_arguments_and_defaults_are_scipys(name):
    def described(module):
        return [(own.name, own.default) for own in inspect.signature(getattr(module, name)).parameters.values()]

    assert len(TRANSFORMS) == 26
    assert described(fft_kernel) == described(scipy.fft)


@pytest.mark.parametrize("seed", range(400))
def test_a_transform_agrees(seed):
    random = np.random.default_rng(seed)
    name, shape, dtype, options = random_call(random)
    items = noise(random, shape, dtype)
    x = scattered(random, items)
    x.flags.writeable = False
    result = getattr(fft_kernel, name)(x, **options)
    assert result.dtype == getattr(scipy.fft, name)(x, **options).dtype
    assert_near(result, transform_oracle(name, x, options))
    assert np.array_equal(x, items)


@pytest.mark.parametrize("seed", range(150))
def test_a_convolution_agrees(seed):
    random = np.random.default_rng(seed)
    *shapes, mode, axes = random_convolution(random)
    types = random.choice(["float32", "float32", "float64", "complex64", "complex128", "int32", "float16"], 2)
    x, h = (scattered(random, noise(random, shape, dtype)) for shape, dtype in zip(shapes, types, strict=True))
    result = fft_kernel.fftconvolve(x, h, mode, axes)
    assert result.dtype == convolution_oracle(x, h, mode, axes).dtype
    expected = convolution_oracle(widened(x), widened(h), mode, axes)
    # The error is that of a typical item of the full result, and a part of it may be smaller.
    full = convolution_oracle(widened(x), widened(h), "full", axes)
    typical = max(1, np.abs(full).max() / max(np.sqrt(np.mean(np.abs(expected) ** 2)), 1e-30) / 3)
    assert_near(result, expected, 5 * typical, None if result.dtype.kind in "fc" else 1e-30)


def outcome(function, *args, **kwargs):
    try:
        return function(*args, **kwargs)
    except Exception as error:
        return error


def assert_alike(ours, theirs):
    if isinstance(theirs, Exception):
        assert isinstance(ours, type(theirs)), (ours, theirs)
    else:
        assert not isinstance(ours, Exception), ours
        assert np.asarray(ours).dtype == np.asarray(theirs).dtype
        assert_near(ours, theirs, epsilon=1e-7)


RAMP = np.arange(12.0).reshape(3, 4)
ODD_ARRAYS = {
    "list": [1, 2, 3],
    "nested": [[1.0, 2.0], [3.0, 5.0]],
    "empty": [],
    "no rows": np.zeros((0, 3, 4)),
    "one item": np.ones((1, 1)),
    "complex": RAMP + 1j,
    "swapped bytes": RAMP.astype(">f4"),
    "unaligned": np.frombuffer(b"?" + RAMP.tobytes(), offset=1).reshape(3, 4),
    "broadcast": np.broadcast_to(RAMP[0], (3, 4)),
    "objects": RAMP.astype(object),
    "words": np.array([["a", "b"]]),
    "number": 5.0,
}


@pytest.mark.parametrize("kind", ODD_ARRAYS)
def test_odd_arrays_fare_as_in_scipy(kind):
    for name in TRANSFORMS:
        assert_alike(*(outcome(getattr(module, name), ODD_ARRAYS[kind]) for module in (fft_kernel, scipy.fft)))


ONE_AXIS = [{"n": -1}, {"n": 2.5}, {"n": np.int8(3)}, {"n": 1}, {"axis": 2}, {"axis": -3}, {"axis": 0.0}]
AXES = [{"axes": axes} for axes in [(0, 0), (0, -2), (2,), (), 1, (0.0,), np.array([1, 0])]]
LENGTHS = [{"s": s} for s in [(3, 0), (-1, -1), (-2, 3), (2, 2, 2), 5, (2.0, 2), np.array([2, 3])]]
LENGTHS += [{"s": (4,), "axes": (0, 1)}]
ANY = [{"norm": "o"}, {"workers": 0}, {"workers": -1}, {"workers": -10_000}, {"workers": 3}, {"overwrite_x": False}]


@pytest.mark.parametrize("name", TRANSFORMS)
def test_odd_arguments_fare_as_in_scipy(name):
    own = AXES + LENGTHS if name[-1] in "2n" else ONE_AXIS
    own = own + ([{"plan": 1}] if "fft" in name else [{"type": 0}, {"type": 5}])
    # SciPy lets `irfft` and `hfft` take a length of 0 for 1.
    own += [{"n": 0}] if name[-1] not in "2n" and name not in ("irfft", "hfft") else []
    for options in own + ANY:
        print(options)
        assert_alike(*(outcome(getattr(module, name), RAMP, **options) for module in (fft_kernel, scipy.fft)))


@pytest.mark.parametrize(
    "arguments",
    [
        ([], [1.0]),
        (3, 4.0),
        ([2], [3]),
        (RAMP, RAMP[0]),
        (RAMP, RAMP, "whole"),
        (RAMP, RAMP.T, "valid"),
        (RAMP, RAMP.T, "full", 0),
        (RAMP, RAMP, "full", ()),
        (RAMP, RAMP, "full", (2,)),
        (RAMP, RAMP, "full", (0, 0)),
        (RAMP[:1], RAMP, "same", 1),
    ],
)
def test_odd_convolutions_fare_as_in_scipy(arguments):
    assert_alike(*(outcome(module.fftconvolve, *arguments) for module in (fft_kernel, scipy.signal)))


def test_an_empty_axis_is_padded():
    assert np.array_equal(fft_kernel.rfft(np.zeros((3, 0)), 6), np.zeros((3, 4)))


def test_long_doubles_are_refused_and_left_to_scipy():
    x = RAMP.astype(np.longdouble)
    with pytest.raises(TypeError, match="at most float64"):
        fft_kernel.fft(x)
    fft_kernel.clear_cache()
    with scipy.fft.set_backend(fft_kernel.scipy_backend, only=True):
        assert scipy.fft.fft(x).dtype == np.clongdouble
        assert fft_kernel.cache_info().made == 0
        scipy.fft.fft(x=RAMP)
        assert fft_kernel.cache_info().made == 1


def test_scipys_own_tests_pass_through_the_backend(tmp_path):
    """`through_backend` also checks that our plans served them."""
    path = os.pathsep.join([os.path.dirname(__file__), *sys.path])
    pytest_there = [sys.executable, "-B", "-m", "pytest", "-q", "-p", "through_backend", "-p", "no:cacheprovider"]
    # Its spawned workers have SciPy's own backend, and it asks that their rounding errors equal ours.
    command = [*pytest_there, "--pyargs", "scipy.fft.tests", "-k", "not (test_multiprocess and irfft)"]
    # SciPy's tests make 9000 plans, which a card's driver would compile for many minutes.
    variables = {"PYTHONPATH": path, "FFT_KERNEL_DEVICE": "cpu"}
    assert subprocess.run(command, cwd=tmp_path, env=os.environ | variables).returncode == 0
