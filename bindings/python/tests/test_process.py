"""Threads, forks and the cache."""

import multiprocessing
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import scipy.fft
from support import assert_near, noise, widened

import fft_kernel


def check(seed):
    x = noise(np.random.default_rng(seed), (seed + 1, 1000 + seed % 3), "complex64")
    assert_near(fft_kernel.fft(x), scipy.fft.fft(widened(x)))


def test_threads_call_at_once():
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(check, range(64)))


def test_other_threads_run_meanwhile():
    x = np.ones((2048, 2048), np.complex64)
    fft_kernel.fft(x[:1])
    # With the GIL held, this thread would never be made to give it up.
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1000)
    try:
        worker = threading.Thread(target=fft_kernel.fft, args=(x,))
        worker.start()
        ticks = 0
        while worker.is_alive():
            time.sleep(1e-4)
            ticks += 1
    finally:
        sys.setswitchinterval(interval)
    assert ticks > 5


@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_forked_child_gets_right_results():
    check(5)
    child = multiprocessing.get_context("fork").Process(target=check, args=(5,))
    child.start()
    child.join(60)
    child.kill()
    assert child.exitcode == 0
    check(5)


def test_the_cache_is_bounded():
    fft_kernel.clear_cache()
    for length in range(1, 141):
        fft_kernel.fft(np.ones(1), length)
    assert fft_kernel.cache_info() == (140, 128)


def test_it_imports_no_library_but_numpy():
    code = "import sys, fft_kernel; fft_kernel.fft([1, 2]); assert not {'torch', 'scipy', 'jax'} & set(sys.modules)"
    subprocess.run([sys.executable, "-B", "-c", code], check=True)
