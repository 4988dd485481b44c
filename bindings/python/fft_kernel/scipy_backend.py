"""A backend for `scipy.fft.set_global_backend` and `scipy.fft.set_backend`."""

from collections.abc import Callable

from . import _cosine, _fourier
from ._types import EXTENDED, Array

__ua_domain__ = "numpy.scipy.fft"


def __ua_function__(method: Callable[..., Array], args: tuple[Array, ...], kwargs: dict[str, Array]) -> Array:
    ours = getattr(_fourier, method.__name__, None) or getattr(_cosine, method.__name__, None)
    if ours is not None:
        dtype = getattr(args[0] if args else kwargs.get("x"), "dtype", None)
        if getattr(dtype, "name", None) not in EXTENDED:
            return ours(*args, **kwargs)
    # A global backend replaces SciPy's own, which must still do long doubles and Hankel transforms.
    import scipy.fft

    with scipy.fft.set_backend("scipy", only=True):
        return method(*args, **kwargs)
