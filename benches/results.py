"""Gather the JSON lines of one run into one result for each workload."""

import json
from dataclasses import dataclass
from pathlib import Path

OURS = "kernelsmith"
COPY = "limit/copy_f32"


@dataclass
class Result:
    workload: str
    device: str = ""
    us: float | None = None
    peer: str = ""
    """The fastest peer."""
    peer_us: float | None = None
    moved: int = 0
    """The fewest bytes that must be read and written, where memory is what limits the speed."""
    share: float | None = None
    """Our bandwidth over that of the fastest plain copy on the same device."""
    note: str = ""

    @property
    def ratio(self) -> float | None:
        return self.peer_us / self.us if self.us and self.peer_us else None


def read_results(path: Path) -> list[Result]:
    results: dict[str, Result] = {}
    for row in map(json.loads, path.read_text().splitlines()):
        result = results.setdefault(row["workload"], Result(row["workload"]))
        if row["peer"] == OURS:
            result.us, result.device = row["us"], row.get("device", "")
            result.moved, result.note = row.get("bytes", 0), row.get("note", "")
        elif result.peer_us is None or row["us"] < result.peer_us:
            result.peer, result.peer_us = row["peer"], row["us"]

    for result in results.values():
        copy = results.get("cpu/" + COPY if result.workload.startswith("cpu/") else COPY)
        if copy and copy.us and result.us and result.moved:
            fastest = min(copy.us, copy.peer_us or copy.us)
            result.share = (result.moved / result.us) / (copy.moved / fastest)
    return list(results.values())
