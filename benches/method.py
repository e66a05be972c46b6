"""How every peer is timed, and the lines that it prints.

A sample is the wall time of a batch of calls followed by one synchronize, so a call costs
whichever is slower, the host or the device. workloads/harness.rs and peers_cub.cu do the same.
"""

import json
import statistics
import time
from collections.abc import Callable, Iterator, Sequence

Call = Callable[[], object]
Cases = Iterator[tuple[str, dict[str, Call]]]


def median_us(call: Call, synchronize: Call, batch_seconds: float = 0.02) -> float:
    """The median microseconds a call."""

    def batch(count: int) -> float:
        start = time.perf_counter()
        for _ in range(count):
            call()
        synchronize()
        return (time.perf_counter() - start) / count

    batch(1)
    once = batch(1)
    count = max(1, min(2000, int(batch_seconds / once)))
    return 1e6 * statistics.median(batch(count) for _ in range(7 if once < 0.1 else 3))


def emit(workload: str, peer: str, us: float) -> None:
    print(json.dumps({"workload": workload, "peer": peer, "us": round(us, 2)}), flush=True)


def overlaps(groups: Sequence[str], prefixes: Sequence[str]) -> bool:
    """Whether a workload in one of the groups can start with one of the prefixes."""
    return any(g.startswith(p) or p.startswith(g) for g in groups for p in prefixes or [""])


def time_cases(cases: Cases, prefixes: Sequence[str], synchronize: Call) -> None:
    for workload, calls in cases:
        if workload.startswith(tuple(prefixes) or ""):
            for peer, call in calls.items():
                emit(workload, peer, median_us(call, synchronize))
