"""Time PyTorch on the odd shapes of sweep.jsonl.

Usage: python3 peers_sweep.py [PREFIX ...]
"""

import sys
from collections.abc import Callable, Iterable

import sweep
import torch
from method import Call, emit, median_us

# Shorter than the table's batches, since there are many cases. Our side uses the same.
BATCH_SECONDS = 0.005
TYPES = {
    "u8": torch.uint8,
    "i16": torch.int16,
    "i32": torch.int32,
    "i64": torch.int64,
    "f16": torch.float16,
    "bf16": torch.bfloat16,
    "f32": torch.float32,
    "f64": torch.float64,
}


def make(operand: sweep.Operand) -> torch.Tensor:
    dtype = TYPES[operand["type"]]
    stored = torch.empty(operand["shape"], device="cuda", dtype=dtype)
    stored = stored.uniform_() if dtype.is_floating_point else stored.random_(128)
    cuts = zip(operand["starts"], operand["steps"], strict=True)
    return stored[tuple(slice(start, None, step) for start, step in cuts)].permute(operand["order"])


def prepare(case: sweep.Case) -> Call:
    if case["operation"] == "add":
        x, y = map(make, case["operands"])
        z = torch.empty(torch.broadcast_shapes(x.shape, y.shape), device="cuda", dtype=y.dtype)
        return lambda: torch.add(x, y, out=z)
    x, axes = make(case["operands"][0]), tuple(case["axes"])
    reduce = {"sum": x.sum, "max": x.amax}[case["operation"]]
    return lambda: reduce(axes)


def time_cases(
    cases: Iterable[sweep.Case], peer: str, prepare: Callable[[sweep.Case], Call]
) -> None:
    """Time the cases that the command line's prefixes select."""
    for case in cases:
        if case["name"].startswith(tuple(sys.argv[1:]) or ""):
            us = median_us(prepare(case), torch.cuda.synchronize, BATCH_SECONDS)
            emit(case["name"], peer, us)
            torch.cuda.empty_cache()


if __name__ == "__main__":
    time_cases(sweep.load(), "torch", prepare)
