"""Launches the Rust kernel that the `export` example describes on standard input, and checks it against NumPy."""

import json
import sys

import cupy
import numpy as np

SIZE = 256
GAIN = 0.5


def main() -> None:
    kernel = json.load(sys.stdin)
    module = cupy.cuda.Module()
    module.load(kernel["ptx"].encode())
    function = module.get_function(kernel["entry"])
    if kernel["shared_bytes"] > 48 * 1024:
        opt_in = cupy.cuda.driver.CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES
        cupy.cuda.driver.funcSetAttribute(function.ptr, opt_in, kernel["shared_bytes"])

    parts = np.random.default_rng(1).uniform(-0.5, 0.5, (kernel["rows"], 2 * SIZE))
    signal = parts.astype(np.float32).view(np.complex64)
    power = cupy.full(signal.shape, np.nan, np.float32)
    panic_flag = cupy.zeros(1, np.uint64)
    values = {
        "panic_flag": panic_flag,
        "kernel_id": np.uint64(1),
        "rows": np.uint64(kernel["rows"]),
        "signal": cupy.asarray(signal),
        "gain": np.float32(GAIN),
        "power": power,
    }
    for parameter in kernel["parameters"]:
        if parameter["unused"]:
            values[parameter["name"]] = np.zeros(1, [("bytes", np.uint8, parameter["bytes"])])
    arguments = tuple(values[parameter["name"]] for parameter in kernel["parameters"])
    function(tuple(kernel["grid"]), tuple(kernel["block"]), arguments, kernel["shared_bytes"])
    if panic_flag.item():
        sys.exit("the kernel panicked")

    expected = GAIN * np.abs(np.fft.fft(signal.astype(np.complex128))) ** 2
    error = np.linalg.norm(power.get() - expected) / np.linalg.norm(expected)
    if not error < 3e-7:
        sys.exit(f"the relative error is {error:.2e}")
    print(f"{kernel['rows']} rows through CuPy agree with NumPy to {error:.1e}")


if __name__ == "__main__":
    main()
