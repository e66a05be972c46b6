"""Time Kernelsmith and its peers on this machine, one after another, and print the table.

Exits with 1 if a program fails or a result is wrong. targets.py judges the speeds.
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path
from typing import TextIO

from method import overlaps
from report import plain_table, sweep_summary
from results import COPY, read_results
from targets import judge

HERE = Path(__file__).resolve().parent
BUILD = HERE.parent / "target" / "benchmark"
CUB_GROUPS = ["reduce/", "hist/", "shuffle/", "scan/", "sort/"]
EVERYDAY_GROUPS = ["rows/", "stencil/", "index/", "order/"]
STREAMING_GROUPS = ["map/", "expression/", "sweep/", "odd/", *CUB_GROUPS, *EVERYDAY_GROUPS]
PYTHON_PEERS = {
    "peers.py": ["launch/", "graph/", "limit/", "map/", "expression/", "mi/", *CUB_GROUPS],
    "peers_everyday.py": [*EVERYDAY_GROUPS, "transfer/"],
    "peers_odd.py": ["odd/"],
    "peers_sweep.py": ["sweep/"],
    "peers_numpy.py": ["cpu/"],
}

Command = Sequence[str | Path]


def build_ours() -> Path:
    command = ["cargo", "bench", "--bench", "workloads", "--no-run"]
    command.append("--message-format=json-render-diagnostics")
    built = subprocess.run(command, cwd=HERE, stdout=subprocess.PIPE, text=True, check=True)
    messages = map(json.loads, built.stdout.splitlines())
    return next(Path(message["executable"]) for message in messages if message.get("executable"))


def build_cub() -> Path:
    source, binary = HERE / "peers_cub.cu", BUILD / "peers_cub"
    if not binary.exists() or binary.stat().st_mtime < source.stat().st_mtime:
        BUILD.mkdir(parents=True, exist_ok=True)
        nvcc = shutil.which("nvcc") or "/usr/local/cuda/bin/nvcc"
        subprocess.run([nvcc, "-O3", "-arch=native", str(source), "-o", str(binary)], check=True)
    return binary


@dataclass
class Recorder:
    """Runs programs and keeps their lines. One that fails does not stop the others."""

    output: TextIO
    failures: list[str] = field(default_factory=list)

    def run(self, label: str, command: Command, variables: Mapping[str, str] = {}) -> None:
        start, environment = time.perf_counter(), {**os.environ, **variables}
        try:
            with subprocess.Popen(
                command, stdout=subprocess.PIPE, text=True, env=environment
            ) as process:
                for line in process.stdout or []:
                    print(line, end="", file=self.output if line[0] == "{" else sys.stderr)
                    self.output.flush()
            if process.returncode != 0:
                self.failures.append(f"{label} ended with status {process.returncode}")
        except OSError as error:
            self.failures.append(f"{label}: {error}")
        print(f"{label}: {time.perf_counter() - start:.1f} s", file=sys.stderr)

    def first_calls(self, label: str, command: Command, cache_variable: str) -> None:
        """Run a program twice: with empty caches, the driver's included, then with full ones."""
        with tempfile.TemporaryDirectory() as folder:
            variables = {cache_variable: f"{folder}/kernels", "CUDA_CACHE_PATH": f"{folder}/driver"}
            for state in ("cold", "warm"):
                self.run(f"{label} {state}", [*command, state], variables)


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("prefixes", nargs="*", help="only workloads that start with one of these, such as map/")
    add("--binary", type=Path, help="our side, already built by `cargo bench --no-run`")
    add("--cub", type=Path, help="peers_cub.cu, already built")
    add("--output", type=Path, default=BUILD / "run.jsonl", help="where the JSON lines go")
    add("--build-only", action="store_true", help="build both programs, and time nothing")
    return parser.parse_intermixed_args()


def with_copies(prefixes: list[str]) -> list[str]:
    """Add the plain copies with which the wanted workloads are compared."""
    copies = {COPY: STREAMING_GROUPS, f"cpu/{COPY}": ["cpu/"]}
    return prefixes and prefixes + [c for c, groups in copies.items() if overlaps(groups, prefixes)]


def main() -> int:
    options = parse_options()
    prefixes, failures = with_copies(options.prefixes), []
    binary, cub = options.binary, options.cub
    needs_cub = overlaps(CUB_GROUPS, prefixes)
    # Both builds end before anything is timed.
    with ThreadPoolExecutor() as pool:
        building_cub = pool.submit(build_cub) if needs_cub and not cub else None
        try:
            binary = binary or build_ours()
        except (OSError, subprocess.CalledProcessError) as error:
            sys.exit(f"cannot build our side: {error}; --binary takes one that is built")
        try:
            cub = building_cub.result() if building_cub else cub
        except (OSError, subprocess.CalledProcessError) as error:
            failures.append(f"cannot build peers_cub.cu: {error}")

    if not options.build_only:
        options.output.parent.mkdir(parents=True, exist_ok=True)
        with options.output.open("w") as output:
            recorder = Recorder(output, failures)
            recorder.run("kernelsmith", [binary.resolve(), *prefixes])
            for script, groups in PYTHON_PEERS.items():
                if overlaps(groups, prefixes):
                    recorder.run(script, [sys.executable, HERE / script, *prefixes])
            if needs_cub and cub:
                recorder.run("peers_cub", [cub.resolve(), *prefixes])
            if overlaps(["first_call/"], prefixes):
                ours = [binary.resolve(), "--first-call"]
                recorder.first_calls("kernelsmith", ours, "KERNELSMITH_CACHE_DIR")
                theirs: Command = [sys.executable, HERE / "first_call.py"]
                recorder.first_calls("first_call.py", theirs, "CUPY_CACHE_DIR")
                ours = [binary.resolve(), "--first-rows"]
                recorder.first_calls("kernelsmith", ours, "KERNELSMITH_CACHE_DIR")
                theirs = [sys.executable, HERE / "first_compile.py"]
                recorder.first_calls("first_compile.py", theirs, "TORCHINDUCTOR_CACHE_DIR")

        results = read_results(options.output)
        print("Devices:", ", ".join(dict.fromkeys(r.device for r in results if r.device)))
        print(plain_table(results), sweep_summary(results), sep="\n")
        judge(results, options.prefixes)
        print(f"The lines are in {options.output}")
    for failure in failures:
        print(f"FAILED: {failure}")
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
