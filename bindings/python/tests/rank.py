"""One rank of `test_distributed.py`: `rank.py WAY TASK`."""

import sys

import numpy as np
import scipy.fft
import torch
from support import assert_near, noise, on_host, widened

from fft_kernel import distributed


def check_seeded_plan(communicator, seed, shape=None):
    """The error is taken over all ranks' boxes."""
    random = np.random.default_rng(seed)
    shape = shape or [int(length) for length in random.integers(1, 40, random.integers(2, 4))]
    function = str(random.choice(["fftn", "ifftn", "rfftn", "irfftn"]))
    dtype = str(random.choice(["float32", "float64"] if function == "rfftn" else ["complex64", "complex128"]))
    norm = [None, "ortho", "forward"][random.integers(3)]
    options = {"pencils": len(shape) == 3 and random.random() < 0.5, "transposed": random.random() < 0.5}
    whole = noise(random, [*shape[:-1], shape[-1] // 2 + 1] if function == "irfftn" else shape, dtype)

    plan = distributed.Plan(communicator, function, shape, dtype, norm, **options)
    x = whole[plan.input_box]
    if communicator.card is not None and seed % 3:
        with torch.cuda.stream(torch.cuda.Stream()):
            result = on_host(plan(torch.from_numpy(x.copy()).cuda()))
    else:
        result = plan(x)
    expected = getattr(scipy.fft, function)(widened(whole), shape, norm=norm)
    own = expected[plan.output_box]
    assert result.shape == own.shape
    squares, items = communicator.sum([float(np.sum(np.abs(result - own) ** 2)), own.size])
    assert items == expected.size
    assert np.sqrt(squares / np.sum(np.abs(expected) ** 2)) <= 3 * np.finfo(dtype).eps
    return communicator.rank


def connect(way, time_limit):
    if way == "launched":
        return distributed.launched(time_limit)
    torch.distributed.init_process_group("nccl", device_id=torch.device("cuda:0"))
    if way == "from_torch":
        return distributed.from_torch(time_limit=time_limit)
    torch.distributed.barrier()
    return distributed.from_nccl(
        torch.distributed.group.WORLD._get_backend(torch.device("cuda"))._comm_ptr(), 0, time_limit
    )


def loop(communicator):
    plan = distributed.Plan(communicator, "fftn", (128, 256, 256), "complex64")
    x = torch.ones((32, 256, 256), dtype=torch.complex64, device="cuda")
    expected = plan(x)
    print("running", flush=True)
    try:
        while True:
            assert torch.equal(plan(x), expected)
    except RuntimeError as error:
        print("error:", error)
    # The card still works.
    assert_near(x.sum(), np.array(x.numel()))


def main(way, task):
    communicator = connect(way, 15 if task == "loop" else 120)
    if task == "loop":
        return loop(communicator)
    for seed in range(12 if way == "launched" else 2):
        check_seeded_plan(communicator, seed)
    # These have several chunks.
    for seed in range(4 if way == "launched" else 0):
        check_seeded_plan(communicator, 100 + seed, [160, 130, 250])
    print("right")
    if torch.distributed.is_initialized():
        torch.distributed.destroy_process_group()


if __name__ == "__main__":
    main(*sys.argv[1:])
