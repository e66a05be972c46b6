"""Time one epoch of the semaphore network (1600-100-100-27, batch 1, f64) on CuPy or NumPy."""

import argparse
import importlib
import json
import time
from itertools import pairwise
from typing import Any

import numpy as np

SIZES = (1600, 100, 100, 27)
RATE = 0.023


def train(xp: Any, data: dict[str, Any], steps: int) -> tuple[float, float]:  # noqa: ANN401
    """Return the seconds that training and testing take, and the accuracy."""
    rng = np.random.default_rng(0)
    w = [xp.asarray(rng.standard_normal((o, i)) / i**0.5) for i, o in pairwise(SIZES)]
    x = xp.asarray(data["x_train"][:steps].reshape(-1, SIZES[0]).astype("f8"))
    test = xp.asarray(data["x_test"].reshape(-1, SIZES[0]).astype("f8"))
    eye = xp.eye(SIZES[-1])
    start = time.perf_counter()
    for row, label in zip(x, data["y_train"][:steps].tolist(), strict=True):
        h1 = xp.maximum(w[0] @ row, 0)
        h2 = xp.maximum(w[1] @ h1, 0)
        out = 1 / (1 + xp.exp(-(w[2] @ h2)))
        d3 = (out - eye[label]) * out * (1 - out)
        d2 = (d3 @ w[2]) * (h2 > 0)
        d1 = (d2 @ w[1]) * (h1 > 0)
        for layer, delta, below in zip(w, (d1, d2, d3), (row, h1, h2), strict=True):
            layer -= xp.outer(RATE * delta, below)
    guess = (xp.maximum(xp.maximum(test @ w[0].T, 0) @ w[1].T, 0) @ w[2].T).argmax(1)
    right = float((guess == xp.asarray(data["y_test"])).mean())
    return time.perf_counter() - start, right


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", help="the path of semaphore.npz")
    parser.add_argument("--library", choices=["cupy", "numpy"], default="cupy")
    parser.add_argument("--steps", type=int, help="stop before the end of the epoch")
    arguments = parser.parse_args()
    xp, data = importlib.import_module(arguments.library), dict(np.load(arguments.data))
    train(xp, data, 10)  # Compiles the kernels and loads cuBLAS.
    seconds, accuracy = train(xp, data, arguments.steps or len(data["y_train"]))
    print(json.dumps({"seconds": seconds, "accuracies": [accuracy]}))


if __name__ == "__main__":
    main()
