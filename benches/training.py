"""Time the `mlp` tutorial beside CuPy and eager PyTorch, and print the ratios and the accuracies.

Exits with 1 if a program fails or a target is missed.
"""

import argparse
import json
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path
from statistics import median

HERE = Path(__file__).resolve().parent


@dataclass(frozen=True)
class Task:
    name: str
    flags: str
    epochs: int
    seeds: int
    peer: str
    least_ratio: float
    least_accuracy: float


TASKS = [
    Task(
        "semaphore",
        "--hidden 100,100 --no-bias --loss squared --optimiser sgd --rate 0.023 "
        "--batch 1 --in-order --float f64",
        epochs=1,
        seeds=5,
        peer="CuPy",
        least_ratio=20,
        least_accuracy=0.80,
    ),
    Task(
        "mnist",
        "--hidden 1000,1000 --optimiser adam --rate 0.001 --batch 100 --float f32",
        epochs=20,
        seeds=1,
        peer="PyTorch",
        least_ratio=2,
        least_accuracy=0.98,
    ),
]


def measure(command: list[str]) -> tuple[float, float]:
    """Return the seconds that a program reports, and the accuracy of its best epoch."""
    process = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=False)
    if process.returncode != 0:
        sys.exit(f"`{' '.join(command)}` failed with status {process.returncode}")
    report = json.loads(process.stdout)
    return report["seconds"], max(report["accuracies"])


def compare(task: Task, program: list[str], data: str) -> bool:
    """Print both sides of one task, and return whether its targets are met."""

    def show(who: str, seconds: float, accuracy: float) -> tuple[float, float]:
        print(f"{task.name:<10} {who:<20} {seconds:7.3f} s  {accuracy:7.2%}", flush=True)
        return seconds, accuracy

    ours = [*program, data, *task.flags.split(), "--json"]
    measure([*ours, "--epochs=1"])  # Fills the disk cache of kernels.
    runs = [
        show(f"Kernelsmith, seed {k}", *measure([*ours, f"--epochs={task.epochs}", f"--seed={k}"]))
        for k in range(task.seeds)
    ]
    seconds, accuracy = median(run[0] for run in runs), median(run[1] for run in runs)
    peer = [sys.executable, str(HERE / f"{task.name}_peer.py"), data]
    ratio = show(task.peer, *measure(peer))[0] / seconds
    is_met = ratio >= task.least_ratio and accuracy >= task.least_accuracy
    print(
        f"{task.name:<10} {ratio:.1f}x {task.peer} (target {task.least_ratio}x), accuracy "
        f"{accuracy:.2%} (target {task.least_accuracy:.0%}): {'met' if is_met else 'MISSED'}",
        flush=True,
    )
    return is_met


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for task in TASKS:
        parser.add_argument(task.name, help=f"the path of {task.name}.npz")
    parser.add_argument("--binary", type=Path, help="a release build of mlp, to use without Cargo")
    arguments = parser.parse_args()
    manifest = f"--manifest-path={HERE.parent / 'Cargo.toml'}"
    cargo = ["cargo", "run", "--quiet", "--release", manifest, "--example=mlp", "--"]
    program = [str(arguments.binary.resolve())] if arguments.binary else cargo
    outcomes = [compare(task, program, getattr(arguments, task.name)) for task in TASKS]
    sys.exit(0 if all(outcomes) else 1)


if __name__ == "__main__":
    main()
