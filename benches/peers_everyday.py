"""Time the kernels that people write most, in eager PyTorch, torch.compile, JAX and CuPy.

Usage: python3 peers_everyday.py [PREFIX ...]
"""

import os
import sys
from collections.abc import Callable
from functools import partial
from typing import Any, TypeAlias

os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"

import cupy as cp
import jax
import jax.numpy as jnp
import torch
import torch.nn.functional as F
from method import Call, Cases, emit, median_us, overlaps

Tensor: TypeAlias = torch.Tensor | jax.Array
Calls = dict[str, Call]
ROWS = [(4194304, 32), (131072, 1024), (16384, 8192), (2670, 50257), (1024, 131072)]


def time_call(call: Call) -> float:
    """JAX has a stream of its own, so a batch also waits for its last result."""
    last: list[object] = [None]

    def keep() -> None:
        last[0] = call()

    def synchronize() -> None:
        if isinstance(last[0], jax.Array | tuple | list):
            jax.block_until_ready(last[0])
        torch.cuda.synchronize()

    keep()
    return median_us(keep, synchronize)


def normal(*shape: int, dtype: torch.dtype = torch.float32) -> torch.Tensor:
    return torch.randn(*shape, device="cuda").to(dtype)


def integers(high: int, count: int) -> torch.Tensor:
    return torch.randint(high, (count,), device="cuda", dtype=torch.int32)


def fused(in_torch: Callable[..., Any], in_jax: Callable[..., Any], *inputs: Tensor) -> Calls:
    """The same work eagerly, and through both compilers, each specialised for these shapes."""
    torch.compiler.reset()
    compiled, jitted = torch.compile(in_torch, dynamic=False), jax.jit(in_jax)
    shared = [jnp.from_dlpack(tensor) for tensor in inputs]
    return {
        "torch": lambda: in_torch(*inputs),
        "torch.compile": lambda: compiled(*inputs),
        "jax": lambda: jitted(*shared),
    }


def rows() -> Cases:
    for m, n in ROWS:
        calls = fused(lambda x: x.softmax(-1), jax.nn.softmax, normal(m, n))
        yield f"rows/softmax_f32_{m}x{n}", calls
    m, n = 32768, 4096
    calls = fused(lambda x: x.softmax(0), lambda x: jax.nn.softmax(x, 0), normal(n, m))
    yield f"rows/softmax_f32_{n}x{m}_axis0", calls

    def rms_norm(x: Tensor, w: Tensor) -> Tensor:
        wide = x.astype(jnp.float32)
        return (wide * jax.lax.rsqrt((wide * wide).mean(-1, keepdims=True) + 1e-6) * w).astype(
            x.dtype
        )

    x, w = normal(m, n, dtype=torch.bfloat16), normal(n, dtype=torch.bfloat16)
    calls = fused(lambda x, w: F.rms_norm(x, (n,), w, 1e-6), rms_norm, x, w)
    yield f"rows/rms_norm_bf16_{m}x{n}", calls
    calls = fused(
        lambda x, w, b: F.layer_norm(x, (n,), w, b),
        lambda x, w, b: jax.nn.standardize(x) * w + b,
        *(normal(m, n), normal(n), normal(n)),
    )
    yield f"rows/layer_norm_f32_{m}x{n}", calls
    calls = fused(lambda x: x.var(-1, correction=0), lambda x: x.var(-1), normal(m, n))
    yield f"rows/variance_f32_{m}x{n}", calls
    calls = fused(
        lambda x, label: F.cross_entropy(x, label.long(), reduction="none"),
        lambda x, label: jax.nn.logsumexp(x, -1) - x[jnp.arange(len(x)), label],
        *(normal(2670, 50257), integers(50257, 2670)),
    )
    yield "rows/cross_entropy_f32_2670x50257", calls


def stencils() -> Cases:
    """Each writes only the points whose neighbours all exist."""

    def heat_2d(u: Tensor) -> Tensor:
        centre = u[1:-1, 1:-1]
        return centre + 0.1 * (u[:-2, 1:-1] + u[2:, 1:-1] + u[1:-1, :-2] + u[1:-1, 2:] - 4 * centre)

    def heat_3d(u: Tensor) -> Tensor:
        m, low, high = slice(1, -1), slice(None, -2), slice(2, None)
        around = u[low, m, m] + u[high, m, m] + u[m, low, m] + u[m, high, m]
        return u[m, m, m] + 0.1 * (around + u[m, m, low] + u[m, m, high] - 6 * u[m, m, m])

    def filter_5x5(u: Tensor, w: Tensor) -> Tensor:
        side = len(u) - 4
        return sum(w[y, x] * u[y : y + side, x : x + side] for y in range(5) for x in range(5))

    yield "stencil/heat_f32_16384x16384", fused(heat_2d, heat_2d, normal(16384, 16384))
    yield "stencil/heat_f32_512x512x512", fused(heat_3d, heat_3d, normal(512, 512, 512))
    u, w = normal(8192, 8192), normal(5, 5)
    calls = fused(filter_5x5, filter_5x5, u, w)
    calls["cudnn"] = lambda: F.conv2d(u[None, None], w[None, None])
    yield "stencil/filter_5x5_f32_8192x8192", calls


def indexed() -> Cases:
    table, at = normal(262144, 1024), integers(262144, 131072)
    calls = fused(lambda t, k: t.index_select(0, k), lambda t, k: t[k], table, at)
    yield "index/gather_rows_f32_131072x1024", calls
    x = normal(1 << 26)
    for name, keys in [
        ("scatter_add_f32_into_1000000", integers(1_000_000, 1 << 26)),
        ("sum_by_sorted_key_f32_1000000", integers(1_000_000, 1 << 26).sort().values),
    ]:
        calls = fused(
            lambda x, k: torch.zeros(1_000_000, device="cuda").index_add_(0, k, x),
            lambda x, k: jax.ops.segment_sum(x, k, 1_000_000),
            *(x, keys),
        )
        yield f"index/{name}", calls


def ordered() -> Cases:
    for m, n in [(1048576, 32), (32768, 1024)]:
        x = normal(m, n)
        c, j, sort = cp.from_dlpack(x), jnp.from_dlpack(x), jax.jit(jnp.sort)
        calls = {"torch": x.sort, "cupy": partial(cp.sort, c), "jax": partial(sort, j)}
        yield f"order/sort_rows_f32_{m}x{n}", calls
    x = normal(256, 131072)
    j, top = jnp.from_dlpack(x), jax.jit(lambda x: jax.lax.top_k(x, 50))
    yield "order/top_50_f32_256x131072", {"torch": lambda: x.topk(50), "jax": lambda: top(j)}
    flat = normal(1 << 26)
    calls = {"torch": flat.median, "cupy": lambda: cp.median(cp.from_dlpack(flat))}
    yield "order/median_f32_67108864", calls
    tall = normal(1048576, 128)
    calls = fused(lambda x: x.cumsum(0), lambda x: x.cumsum(0), tall)
    yield "order/cumsum_f32_1048576x128_axis0", calls


def transfers() -> Cases:
    """Ordinary host memory, into a new array on the other side."""
    for size, count in {"4_kib": 10, "1_mib": 18, "16_mib": 22, "256_mib": 26}.items():
        x = normal(1 << count)
        host, c = x.cpu(), cp.from_dlpack(x)
        yield (
            f"transfer/upload_{size}",
            {"torch": host.cuda, "cupy": partial(cp.asarray, host.numpy())},
        )
        yield f"transfer/download_{size}", {"torch": x.cpu, "cupy": c.get}


def main() -> None:
    prefixes = sys.argv[1:]
    groups = {"rows/": rows, "stencil/": stencils, "index/": indexed, "order/": ordered}
    for group, cases in {**groups, "transfer/": transfers}.items():
        for workload, calls in cases() if overlaps([group], prefixes) else ():
            for peer, call in calls.items() if workload.startswith(tuple(prefixes) or "") else ():
                emit(workload, peer, time_call(call))


if __name__ == "__main__":
    main()
