"""Time NumPy on the workloads of peers.py at a sixteenth of their size, for the CPU device.

Usage: python3 peers_numpy.py [PREFIX ...]
"""

import sys

import numpy as np
from method import Cases, overlaps, time_cases

N = 1 << 24
SIDE = 1 << 12
RANDOM = np.random.default_rng(0)


def elementwise() -> Cases:
    x, y, z = RANDOM.random((3, N), np.float32)
    yield "cpu/limit/copy_f32", {"numpy": lambda: np.copyto(z, x)}
    yield "cpu/map/saxpy_f32", {"numpy": lambda: np.add(np.multiply(x, 2, out=z), y, out=z)}
    yield (
        "cpu/map/softplus_f32",
        {
            "numpy": lambda: np.add(np.maximum(x, 0), np.log1p(np.exp(-np.abs(x))), out=z),
            "numpy_logaddexp": lambda: np.logaddexp(x, 0, out=z),
        },
    )
    yield "cpu/map/add_offset1_f32", {"numpy": lambda: np.add(x[1:], y[:-1], out=z[:-1])}
    a, b, c = (array.reshape(SIDE, SIDE) for array in (x, y, z))
    yield "cpu/map/add_row_f32", {"numpy": lambda: np.add(a, b[0], out=c)}
    yield "cpu/map/add_transposed_f32", {"numpy": lambda: np.add(a, b.T, out=c)}
    small = RANDOM.integers(0, 128, (3, N), np.uint8)
    yield "cpu/map/add_u8", {"numpy": lambda: np.add(small[0], small[1], out=small[2])}
    half = RANDOM.random((3, N), np.float32).astype(np.float16)
    yield "cpu/map/add_f16", {"numpy": lambda: np.add(half[0], half[1], out=half[2])}


def reductions() -> Cases:
    x, y = RANDOM.random((2, N), np.float32)
    yield "cpu/reduce/sum_f32", {"numpy": x.sum}
    yield "cpu/reduce/dot_f32", {"numpy": lambda: np.dot(x, y)}
    yield "cpu/reduce/argmax_f32", {"numpy": x.argmax}
    for rows, columns in ((SIDE, SIDE), (N // 16, 16), (16, N // 16)):
        matrix = x.reshape(rows, columns)
        for axis in (0, 1):
            yield f"cpu/reduce/sum_{rows}x{columns}_axis{axis}", {"numpy": lambda: matrix.sum(axis)}


def histograms() -> Cases:
    small = RANDOM.integers(0, 256, N, np.uint8)
    yield "cpu/hist/u8_256_uniform", {"numpy": lambda: np.bincount(small)}
    small.fill(7)
    yield "cpu/hist/u8_256_one_bin", {"numpy": lambda: np.bincount(small)}
    wide = RANDOM.integers(0, 1 << 16, N, np.int32)
    yield "cpu/hist/i32_65536", {"numpy": lambda: np.bincount(wide)}
    x = RANDOM.random(N, np.float32)
    yield "cpu/hist/f32_1000_even", {"numpy": lambda: np.histogram(x, 1000, (0, 1))}


def orderings() -> Cases:
    for n in (120_000, 1_000_000):
        items = RANDOM.integers(0, 1 << 24, n, np.int32)
        yield f"cpu/shuffle/i32_{n}", {"numpy": lambda: RANDOM.permutation(items)}
    steps = RANDOM.integers(0, 4, N, np.int32)
    yield "cpu/scan/sum_i32", {"numpy": lambda: np.cumsum(steps, dtype=np.int32)}
    x = RANDOM.random(N // 4, np.float32)
    yield "cpu/sort/f32", {"numpy": lambda: np.sort(x)}


GROUPS = {
    elementwise: ["cpu/limit/", "cpu/map/"],
    reductions: ["cpu/reduce/"],
    histograms: ["cpu/hist/"],
    orderings: ["cpu/shuffle/", "cpu/scan/", "cpu/sort/"],
}


def main() -> None:
    for cases, groups in GROUPS.items():
        if overlaps(groups, sys.argv[1:]):
            time_cases(cases(), sys.argv[1:], lambda: None)


if __name__ == "__main__":
    main()
