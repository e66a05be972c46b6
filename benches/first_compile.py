"""Time torch.compile's first calls of three kernels, after the context exists.

Usage: python3 first_compile.py cold|warm    (the state of the cache, which run.py arranges)
workloads/first_call.rs makes the same calls in the same order.
"""

import sys
import time

import torch
from method import emit
from peers_odd import heat


def main() -> None:
    x = torch.ones(1024, 1024, device="cuda")
    x[-1, -1].item()
    for name, work in {
        "rms_norm": lambda x: x * (x * x).mean(-1, keepdim=True).rsqrt(),
        "softmax": lambda x: x.softmax(-1),
        "stencil": lambda x: heat(x, (0, 1)),
    }.items():
        begin = time.perf_counter()
        torch.compile(work, dynamic=False)(x)[-1, -1].item()
        emit(
            f"first_call/{sys.argv[1]}_{name}", "torch.compile", 1e6 * (time.perf_counter() - begin)
        )


if __name__ == "__main__":
    main()
