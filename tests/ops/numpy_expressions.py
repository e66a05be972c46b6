"""Judge what expressions.rs has computed.

Usage: functions RESULTS.npz NAME...    or    types ROW...
"""

import math
import sys

import numpy as np


def judge_functions(path: str, names: list[str]) -> None:
    results = np.load(path)
    values = results["values"]
    a, b = values[:, None], values[None, :]
    for name, found in zip(names, results["found"], strict=True):
        label = f"{name} of {values.dtype}"
        if name == "erf":
            expected = np.vectorize(math.erf)(a)
        elif name == "power" and values.dtype.kind == "i":
            # NumPy refuses negative powers. They round towards 0, which spares only 1 and -1.
            expected = np.where(b < 0, (np.abs(a) == 1) * a ** (b & 1), a ** np.maximum(b, 0))
        else:
            function = getattr(np, name)
            expected = function(a, b) if getattr(function, "nin", 1) == 2 else function(a)
        expected = np.broadcast_to(expected.astype(values.dtype), found.shape)
        if values.dtype.kind not in "fc":
            np.testing.assert_array_equal(found, expected, label)
            continue
        ulps = 16 if values.dtype.kind == "c" else 4
        np.testing.assert_allclose(
            found, expected, ulps * np.finfo(values.dtype).eps, 0, True, label
        )
        # NumPy's own choice between equal zeros depends on the processor.
        if values.dtype.kind == "f" and name not in ("minimum", "maximum"):
            zeros = expected == 0
            np.testing.assert_array_equal(
                np.signbit(found[zeros]), np.signbit(expected[zeros]), label
            )


def numpy_name(rust: str) -> str:
    name = rust.split("::")[-1]
    special = {"bool": "?", "Complex<f32>": "c8", "Complex<f64>": "c16"}
    return special.get(name) or f"{name[0]}{int(name[1:]) // 8}"


def judge_types(rows: list[str]) -> None:
    table = [[np.dtype(numpy_name(name)) for name in row.split()] for row in rows]
    ones = [np.ones(1, row[0]) for row in table]
    for x, row in zip(ones, table, strict=True):
        expected = [x, x / x, np.sin(x), np.abs(x), *(x + y for y in ones)]
        assert row == [result.dtype for result in expected], row


if __name__ == "__main__":
    with np.errstate(all="ignore"):
        if sys.argv[1] == "functions":
            judge_functions(sys.argv[2], sys.argv[3:])
        else:
            judge_types(sys.argv[2:])
