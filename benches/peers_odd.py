"""Time torch.compile on the odd cases of odd.jsonl.

Usage: python3 peers_odd.py [PREFIX ...]
Each case is compiled for its own shape and strides, computes in f32, and gives a row-major result.
"""

import itertools
from collections.abc import Sequence

import odd
import torch
from method import Call
from peers_sweep import make, time_cases
from sweep import Case


def shifted(u: torch.Tensor, axis: int, step: int) -> torch.Tensor:
    """Each element's neighbour, which at the edge is the element itself."""
    length = u.shape[axis]
    return u.index_select(axis, (torch.arange(length, device="cuda") + step).clamp(0, length - 1))


def heat(u: torch.Tensor, axes: Sequence[int]) -> torch.Tensor:
    around = sum(shifted(u, axis, step) for axis in axes for step in (-1, 1))
    return u + 0.1 * (around - 2 * len(axes) * u)


def compute(operation: str, x: torch.Tensor, axes: Sequence[int]) -> torch.Tensor:
    match operation:
        case "softmax":
            return x.softmax(axes[0])
        case "rms_norm":
            return x * ((x * x).mean(axes, keepdim=True) + 1e-6).rsqrt()
        case "log_sum_exp":
            return x.logsumexp(axes)
        case "smooth":
            padded = torch.nn.functional.pad(x, (2, 2))
            return 0.2 * sum(padded[..., k : k + x.shape[-1]] for k in range(5))
        case "blur":
            steps = itertools.product((-1, 0, 1), repeat=2)
            return sum(x.roll(step, (-2, -1)) for step in steps) * (1 / 9)
    return heat(x, {"heat_2d": (-2, -1), "heat_3d": (-3, -2, -1)}[operation])


def prepare(case: Case) -> Call:
    x, operation, axes = make(case["operands"][0]), case["operation"], tuple(case["axes"])
    torch.compiler.reset()
    compiled = torch.compile(
        lambda x: compute(operation, x.float(), axes).to(x.dtype).contiguous(), dynamic=False
    )
    return lambda: compiled(x)


if __name__ == "__main__":
    time_cases(odd.load(), "torch.compile", prepare)
