"""Seeded arrays, and the comparison with an oracle."""

import numpy as np
import scipy.fft
import scipy.signal
import torch

TORCH_DEVICE = "cuda" if torch.cuda.is_available() else "cpu"
# Its idle threads spin, and would take the cores from the CPU device.
torch.set_num_threads(1)


def noise(random, shape, dtype):
    dtype = np.dtype(dtype)
    if dtype.kind in "biu":
        return random.integers(0, 2 if dtype.kind == "b" else 100, shape).astype(dtype)
    values = random.uniform(-0.5, 0.5, shape)
    return (values + 1j * random.uniform(-0.5, 0.5, shape) if dtype.kind == "c" else values).astype(dtype)


def scattered(random, x, xp=np):
    """The same items, in a view with gaps, another order of the axes and, but for PyTorch, some of them backwards."""
    order = [int(axis) for axis in random.permutation(x.ndim)]
    steps = [int(random.choice([1, 1, 2] if xp is torch else [1, 1, 2, -1, -3])) for _ in order]
    shape = [x.shape[axis] * abs(step) + 1 for axis, step in zip(order, steps, strict=True)]
    room = x.new_zeros(shape) if xp is torch else xp.zeros(shape, x.dtype)
    view = room[tuple(slice(1, None) for _ in order)][tuple(slice(None, None, step) for step in steps)]
    view = xp.moveaxis(view, tuple(range(x.ndim)), tuple(order))
    view[...] = x
    return view


def on_host(x):
    if isinstance(x, torch.Tensor):
        x = x.detach().resolve_conj().cpu()
        return (x.float() if x.dtype == torch.bfloat16 else x).numpy()
    return x.get() if hasattr(x, "get") else np.asarray(x)


def widened(x):
    """For an oracle whose own error is far below that of doubles."""
    x = on_host(x)
    return x.astype(np.clongdouble if x.dtype.kind == "c" else np.longdouble)


def assert_near(found, expected, roundings=5, epsilon=None):
    """A relative L2 error of so many epsilons. One FFT has about one, and two for a large prime."""
    found = on_host(found)
    expected = widened(expected)
    assert found.shape == expected.shape
    norm = np.sqrt(np.sum(np.abs(expected) ** 2))
    assert np.sqrt(np.sum(np.abs(found - expected) ** 2)) <= roundings * (epsilon or np.finfo(found.dtype).eps) * norm


def random_call(random):
    """A function's name, the shape and the type of its array, and its other arguments."""
    family = str(random.choice(["fft", "ifft", "rfft", "irfft", "hfft", "ihfft", "dct", "idct", "dst", "idst"]))
    is_cosine = not family.endswith("fft")
    ndim = int(random.integers(1, 5))
    shape = [int(random.integers(2, [400, 40, 12, 7][ndim - 1])) for _ in range(ndim)]
    ending = str(random.choice(["", "n"] + ["2"] * (ndim > 1 and not is_cosine)))
    types = ["float32", "float64", "float16", "int16", "uint8", "bool", "int64"]
    types += [] if family in ("rfft", "ihfft") else ["complex64", "complex128"] * 2
    count = {"": 1, "2": 2, "n": int(random.integers(1, ndim + 1))}[ending]
    axes = [int(axis - ndim * random.integers(2)) for axis in random.permutation(ndim)[:count]]
    lengths = [int(random.integers(2, 2 * shape[axis])) for axis in axes]
    options = {"norm": [None, "backward", "ortho", "forward"][random.integers(4)]}
    if random.integers(4):
        options |= {"axes": axes} if ending else {"axis": axes[0]}
    if random.integers(2):
        options |= {"s": lengths} if ending else {"n": lengths[0]}
    if is_cosine:
        options |= {"type": int(random.integers(1, 5)), "orthogonalize": [None, False, True][random.integers(3)]}
    return family + ending, shape, str(random.choice(types)), options


def transform_oracle(name, x, options):
    """SciPy drops `orthogonalize` for a complex array, against its manual, so it gets the parts one by one."""
    function = getattr(scipy.fft, name)
    x = widened(x)
    if "type" in options and np.iscomplexobj(x):
        return function(x.real, **options) + 1j * function(x.imag, **options)
    return function(x, **options)


def random_convolution(random, most=(300, 30, 9)):
    """Two shapes that broadcast off the axes, a mode and the axes."""
    ndim = int(random.integers(1, 4))
    axes = [int(axis) for axis in random.permutation(ndim)[: random.integers(1, ndim + 1)]]
    mode = str(random.choice(["full", "same", "valid", "causal"]))
    first = [int(random.integers(1, most[ndim - 1])) for _ in range(ndim)]
    second = [int(random.integers(1, most[ndim - 1])) if axis in axes else n for axis, n in enumerate(first)]
    if mode == "valid":
        first, second = np.sort([first, second], axis=0)[:: random.choice([1, -1])].tolist()
    for axis in set(range(ndim)) - set(axes):
        [first, second, second.copy()][random.integers(3)][axis] = 1
    return first, second, mode, None if len(axes) == ndim else axes


def convolution_oracle(x, h, mode, axes):
    if mode != "causal":
        return scipy.signal.fftconvolve(x, h, mode, axes)
    kept = [slice(n) if axes is None or axis in axes else slice(None) for axis, n in enumerate(x.shape)]
    return scipy.signal.fftconvolve(x, h, "full", axes)[tuple(kept)]
