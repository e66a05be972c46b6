"""Record the edges that numpy.histogram chooses.

Usage: python3 numpy_edges.py > numpy_edges.txt
A line has the values' type, the bounds' type, the bounds, the number of bins, and either the
wrapping sum of the edges' bits as float64 or `refused`.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

VALUES = {"f16": "f2", "f32": "f4", "f64": "f8", "u8": "u1", "i16": "i2", "i64": "i8"}
BOUNDS: dict[str, Callable[[float], Any]] = {"f16": np.float16, "f32": np.float32, "f64": float}
RANGES = [(0, 0.99, 10), (-3.7, 101.3, 7), (0.1, 0.7, 333), (5, 5, 3), (100, 100.01, 5000)]


def main() -> None:
    for values, dtype in VALUES.items():
        for bounds, convert in BOUNDS.items():
            for first, last, bins in RANGES:
                low, high = convert(first), convert(last)
                try:
                    edges = np.histogram_bin_edges(np.zeros(1, dtype), bins, (low, high))
                    answer = str(edges.astype("f8").view("u8").sum())
                except ValueError:
                    answer = "refused"
                print(values, bounds, float(low), float(high), bins, answer)


if __name__ == "__main__":
    main()
