"""Ranks as threads, and on a card as processes that NCCL joins. `rank.py` is such a process."""

import os
import signal
import socket
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest
import torch
from rank import check_seeded_plan

from fft_kernel import distributed

needs_a_card = pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no card")
RANKS = 4


@pytest.mark.parametrize("seed", range(24))
def test_threads_agree_with_scipy(seed):
    device = "cuda:0" if torch.cuda.is_available() else "cpu"
    ranks = 1 + seed % 5
    assert distributed.run([device] * ranks, lambda own: check_seeded_plan(own, seed)) == [*range(ranks)]


def test_one_ranks_mistake_is_raised_on_all():
    def rank(communicator):
        is_odd = communicator.rank == 1
        with pytest.raises(ValueError if is_odd else RuntimeError, match="Invalid norm value 'o'"):
            distributed.Plan(communicator, "fftn", (6, 8), "complex64", "o" if is_odd else None)
        with pytest.raises(ValueError, match="the ranks disagree.*f64"):
            distributed.Plan(communicator, "fftn", (6, 8), np.complex128 if is_odd else torch.complex64)
        plan = distributed.Plan(communicator, "rfftn", (6, 8), np.float32)
        with pytest.raises(ValueError if is_odd else RuntimeError, match=r"box has the shape \(2, 8\), and x \(6, 8\)"):
            plan(np.ones((6 if is_odd else 2, 8), np.float32))
        return communicator.sum([plan(np.ones((2, 8), np.float32))[0, 0].real])

    assert distributed.run(["cpu"] * 3, rank) == [[48]] * 3


def test_a_ranks_own_exception_ends_the_others():
    def rank(communicator):
        if communicator.rank == 2:
            raise KeyError("its own")
        communicator.sum([1])

    with pytest.raises(KeyError, match="its own"):
        distributed.run(["cpu"] * 3, rank)


def free_port():
    with socket.socket() as listener:
        listener.bind(("127.0.0.1", 0))
        return listener.getsockname()[1]


@pytest.fixture
def start():
    """NCCL takes processes on one card for those of several machines if their host ids differ."""
    processes = []

    def start(*arguments, **variables):
        variables |= {"NCCL_SOCKET_IFNAME": "lo", "NCCL_IB_DISABLE": "1", "NCCL_RAS_ENABLE": "0"}
        variables |= {"WORLD_SIZE": str(RANKS), "MASTER_ADDR": "127.0.0.1", "MASTER_PORT": str(free_port())}
        for rank in map(str, range(RANKS)):
            own = os.environ | variables | {"RANK": rank, "LOCAL_RANK": rank, "NCCL_HOSTID": f"host{rank}"}
            command = [sys.executable, "-B", Path(__file__).with_name("rank.py"), *arguments]
            processes.append(subprocess.Popen(command, env=own, stdout=subprocess.PIPE, text=True))
        return processes

    yield start
    for process in processes:
        process.kill()
        process.communicate()


@needs_a_card
@pytest.mark.parametrize("way", ["launched", "from_torch", "from_nccl"])
def test_processes_agree_with_scipy(start, way):
    variables = {"NCCL_COMM_ID": f"127.0.0.1:{free_port()}"} if way == "launched" else {}
    for process in start(way, "check", **variables):
        assert "right\n" in process.communicate(timeout=200)[0] and process.returncode == 0


@needs_a_card
@pytest.mark.parametrize("blow", [signal.SIGKILL, signal.SIGSTOP])
def test_a_lost_process_ends_the_others(start, blow):
    first, lost, *others = start("launched", "loop", NCCL_COMM_ID=f"127.0.0.1:{free_port()}")
    assert "running\n" in lost.stdout
    time.sleep(0.5)
    lost.send_signal(blow)
    for process in (first, *others):
        printed = process.communicate(timeout=60)[0]
        assert process.returncode == 0 and "error: cannot run c2c" in printed, printed
