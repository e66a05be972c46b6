"""Time CuPy's first calls of custom kernels, after the context exists.

Usage: python3 first_call.py cold|warm    (the state of the cache, which run.py arranges)
workloads/first_call.rs makes the same calls in the same order.
"""

import sys
import time

import cupy as cp
import numpy as np
from method import emit


def main() -> None:
    state = sys.argv[1]
    x = cp.asarray(np.ones(1024, "f4"))
    cp.cuda.Device().synchronize()
    for k in range(3):
        begin = time.perf_counter()
        cp.ElementwiseKernel("T x", "T y", f"y = x * x + {k}", f"square{k}")(x).get()
        emit(f"first_call/{state}_elementwise_{k}", "cupy", 1e6 * (time.perf_counter() - begin))
    begin = time.perf_counter()
    cp.ReductionKernel("T x", "T z", "x * x", "a + b", "z = a", "0", "norm")(x).get()
    emit(f"first_call/{state}_reduction", "cupy", 1e6 * (time.perf_counter() - begin))


if __name__ == "__main__":
    main()
