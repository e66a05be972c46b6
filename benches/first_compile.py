"""Time torch.compile's first calls of a softmax and a stencil, after it has compiled once.

Usage: python3 first_compile.py cold|warm    (the state of the cache, which run.py arranges)
"""

import sys
import time

import torch
from method import emit
from peers_odd import heat


def main() -> None:
    x = torch.ones(1024, 1024, device="cuda")
    # Starting the compiler is not counted, as our side has compiled other kernels before these.
    torch.compile(lambda x: x * x)(x).sum().item()
    for name, work in {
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
