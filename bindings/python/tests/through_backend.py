"""A plugin for pytest that has SciPy's own tests use our backend."""

import pytest
import scipy.fft

import fft_kernel


@pytest.fixture(autouse=True)
def backend():
    scipy.fft.set_global_backend(fft_kernel.scipy_backend, only=True)


def pytest_sessionfinish(session):
    made = fft_kernel.cache_info().made
    print(f"\n{made} plans served them")
    if made < 1000:
        session.exitstatus = pytest.ExitCode.TESTS_FAILED
