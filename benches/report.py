"""Show one run as a table, and draw it for the manual.

Usage: python3 report.py RUN.jsonl [PREFIX ...] [--markdown] [--svg FILE] [--sweep FILE]
"""

import argparse
import csv
import math
import statistics
from collections.abc import Sequence
from html import escape
from pathlib import Path

from results import Result, read_results
from targets import describe_target, verdict

HEADINGS = ["Workload", "Ours, µs", "Fastest peer", "Peer, µs", "Ratio", "Of a copy", "Target"]
SWEEPS = {"sweep/": ("odd shapes", "PyTorch"), "odd/": ("odd rows and windows", "torch.compile")}
IS_TEXT = [True, False, True, False, False, False, True]


def cells(result: Result) -> list[str]:
    def time(us: float | None) -> str:
        return "" if us is None else f"{us:,.{2 if us < 100 else 0}f}"

    judged = verdict(result)
    return [
        result.workload,
        time(result.us),
        result.peer,
        time(result.peer_us),
        "" if result.ratio is None else f"{result.ratio:.2f}",
        "" if result.share is None else f"{result.share:.0%}",
        f"{describe_target(result.workload)} {judged}" if judged else result.note,
    ]


def plain_table(results: Sequence[Result]) -> str:
    rows = [HEADINGS, *map(cells, results)]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]

    def line(row: list[str]) -> str:
        columns = zip(row, widths, IS_TEXT, strict=True)
        return " ".join(f"{cell:{'<' if left else '>'}{width}}" for cell, width, left in columns)

    return "\n".join(line(row).rstrip() for row in rows)


def markdown_table(results: Sequence[Result]) -> str:
    rule = ["---" if left else "--:" for left in IS_TEXT]
    rows = [[f"`{name}`", *rest] for name, *rest in map(cells, results)]
    return "\n".join(f"| {' | '.join(row)} |" for row in [HEADINGS, rule, *rows])


def is_sweep(result: Result) -> bool:
    return result.workload.startswith(tuple(SWEEPS))


def sweep_summary(results: Sequence[Result]) -> str:
    lines = []
    for prefix, (cases, peer) in SWEEPS.items():
        ratios = sorted(it.ratio for it in results if it.workload.startswith(prefix) and it.ratio)
        if ratios:
            lines.append(
                f"Over {len(ratios)} {cases}, the ratio to {peer} runs from {ratios[0]:.2f} to "
                f"{ratios[-1]:.2f}, with a median of {statistics.median(ratios):.2f}."
            )
    return "\n".join(lines)


def write_sweep(path: Path, results: Sequence[Result]) -> None:
    rows = [[cell.replace(",", "") for cell in cells(result)] for result in results]
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file, lineterminator="\n").writerows([HEADINGS, *rows])


def chart(results: Sequence[Result]) -> str:
    """An SVG with a bar for each ratio, from 1 on a logarithmic axis."""
    bars = [(result, result.ratio) for result in results if result.ratio]
    if not bars:
        raise SystemExit("no workload has both our time and a peer's, so there is nothing to draw")
    low = min(-1, math.floor(min(math.log2(ratio) for _, ratio in bars)))
    high = max(1, math.ceil(max(math.log2(ratio) for _, ratio in bars)))
    left, span, top, pitch = 260, 440, 64, 18
    width, bottom = left + span + 160, top + pitch * len(bars)

    def x(ratio: float) -> float:
        return round(left + span * (math.log2(ratio) - low) / (high - low), 1)

    def text(at: float, y: int, words: str, anchor: str = "start") -> str:
        return f'<text x="{at:g}" y="{y}" text-anchor="{anchor}">{escape(words)}</text>'

    devices = " and ".join(dict.fromkeys(result.device for result, _ in bars))
    title = f"The fastest peer's time over Kernelsmith's, on {devices}: further right is better"
    parts = [
        '<rect width="100%" height="100%" fill="white"/>',
        text(width / 2, 24, title, "middle"),
    ]
    for tick in (2.0**power for power in range(low, high + 1)):
        colour = "#333" if tick == 1 else "#ddd"
        parts.append(f'<path d="M{x(tick)} {top - 6}V{bottom}" stroke="{colour}"/>')
        parts.append(
            text(x(tick), top - 12, f"{tick:g}x" if tick >= 1 else f"1/{1 / tick:g}", "middle")
        )
    for row, (result, ratio) in enumerate(bars):
        y, (start, end) = top + pitch * row, sorted([x(1), x(ratio)])
        colour = "#d9730d" if verdict(result) == "SHORT" else "#2a6fb0"
        length = max(end - start, 1)
        parts += [
            text(left - 8, y + 11, result.workload, "end"),
            f'<rect x="{start}" y="{y}" width="{length:g}" height="13" fill="{colour}"/>',
            text(end + 5, y + 11, f"{ratio:.2f}x {result.peer}"),
        ]
    if any(verdict(result) == "SHORT" for result, _ in bars):
        parts.append(text(left, bottom + 16, "Orange bars fall short of their target."))
    opening = (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {bottom + 26}" '
        f'width="{width}" font-family="sans-serif" font-size="12">'
    )
    return "\n".join([opening, f"<title>{escape(title)}</title>", *parts, "</svg>", ""])


def main() -> None:
    parser = argparse.ArgumentParser(description="Show one run of the benchmark.")
    parser.add_argument("run", type=Path, help="the JSON lines that run.py wrote")
    parser.add_argument("prefixes", nargs="*", help="only workloads that start with one of these")
    parser.add_argument("--markdown", action="store_true", help="print the table as Markdown")
    parser.add_argument("--svg", type=Path, help="draw the ratios, less the sweep's, in this file")
    parser.add_argument("--sweep", type=Path, help="move the sweep's rows to this CSV file")
    options = parser.parse_intermixed_args()
    wanted = tuple(options.prefixes) or ""
    results = [result for result in read_results(options.run) if result.workload.startswith(wanted)]
    shown = results
    if options.sweep:
        write_sweep(options.sweep, [result for result in results if is_sweep(result)])
        shown = [result for result in results if not is_sweep(result)]
    print((markdown_table if options.markdown else plain_table)(shown))
    if summary := sweep_summary(results):
        print(f"\n{summary}")
    if options.svg:
        options.svg.write_text(chart([r for r in results if not is_sweep(r)]), encoding="utf-8")


if __name__ == "__main__":
    main()
