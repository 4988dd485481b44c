"""Answers the benchmark, which times PyTorch's work from another process."""

import sys
from collections.abc import Callable

import torch


def serve(work: Callable[[], object]) -> None:
    """For each number that it reads, it does the work that many times, waits, and answers with a line."""
    for line in sys.stdin:
        for _ in range(int(line)):
            work()
        torch.cuda.synchronize()
        print("done", flush=True)
