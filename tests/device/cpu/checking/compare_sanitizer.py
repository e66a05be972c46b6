"""Runs the planted bugs under compute-sanitizer, and prints its verdict on each.

It needs a GPU, nvcc and compute-sanitizer. Each bug runs alone under the tool meant for its kind.
Those that it misses then run under the other three, and the mended twins under all four.
"""

import os
import re
import signal
import subprocess
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

TOOL_FOR_FOLDER = {
    "barriers": "synccheck",
    "bounds": "memcheck",
    "races": "racecheck",
    "read_only": "memcheck",
    "unwritten": "initcheck",
}
TOOLS = sorted(set(TOOL_FOR_FOLDER.values()))
PATIENCE_SECONDS = 12

MAIN = """
int main(int count, char** words) {
    bool mended = !strcmp(words[1], "mended");
    for (int word = 2; word < count; word++) {
        int values[100], *x, *y, *fresh;
        for (int i = 0; i < 100; i++) values[i] = i + 1;
        for (int** array : {&x, &y, &fresh}) cudaMalloc(array, sizeof values);
        cudaMemcpy(x, values, sizeof values, cudaMemcpyHostToDevice);
        cudaMemset(y, 0, sizeof values);
        LAUNCHES
        printf("%s: %s\\n", words[word], cudaGetErrorName(cudaDeviceSynchronize()));
    }
}
"""


@dataclass(frozen=True)
class Bug:
    path: Path

    @property
    def name(self) -> str:
        return self.path.stem

    @property
    def tool(self) -> str:
        return TOOL_FOR_FOLDER[self.path.parent.name]

    def launch(self) -> str:
        sizes = self.path.read_text().splitlines()[0].removeprefix("// Launch: ")
        call = f"{self.name}::run<<<{sizes}>>>(x, y, fresh, 100, mended);"
        return f'if (!strcmp(words[word], "{self.name}")) {call}'

    def is_reported_in(self, output: str) -> bool:
        return re.search(rf"^=====.*\b{self.name}(::|\.cu)", output, re.MULTILINE) is not None

    def has_ended_in(self, output: str) -> bool:
        return f"{self.name}: cudaSuccess" in output


def build(bugs: list[Bug], folder: Path) -> Path:
    lines = ["#include <cstdio>", "#include <cstring>", "#include <initializer_list>"]
    lines += [f'namespace {bug.name} {{\n#include "{bug.path}"\n}}' for bug in bugs]
    lines.append(MAIN.replace("LAUNCHES", "\n".join(bug.launch() for bug in bugs)))
    source, program = folder / "bugs.cu", folder / "bugs"
    source.write_text("\n".join(lines))
    subprocess.run(["nvcc", "-w", "-lineinfo", "-arch=native", source, "-o", program], check=True)
    return program


def output_of(command: list[str]) -> str:
    """What a command printed by the time it ended, or was stopped for hanging."""
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, start_new_session=True
    ) as process:
        try:
            return process.communicate(timeout=PATIENCE_SECONDS)[0]
        except subprocess.TimeoutExpired:
            os.killpg(process.pid, signal.SIGKILL)
            return process.communicate()[0] + "\nstopped"


def main() -> None:
    bugs = [Bug(path) for path in sorted(Path(__file__).resolve().parent.glob("bugs/*/*.cu"))]
    sees_shared = "initcheck-address-space" in output_of(["compute-sanitizer", "--help"])
    with tempfile.TemporaryDirectory() as folder, ThreadPoolExecutor(os.cpu_count()) as pool:
        program = build(bugs, Path(folder))

        def check(tool: str, version: str, some: list[Bug]) -> str:
            command = ["compute-sanitizer", "--tool", tool, "--print-limit", "0"]
            if tool == "initcheck" and sees_shared:
                command += ["--initcheck-address-space", "all"]
            return output_of([*command, str(program), version, *(bug.name for bug in some)])

        twins = pool.map(lambda tool: check(tool, "mended", bugs), TOOLS)
        first = dict(
            zip(bugs, pool.map(lambda bug: check(bug.tool, "faulty", [bug]), bugs), strict=True)
        )
        missed = [
            bug
            for bug, text in first.items()
            if bug.has_ended_in(text) and not bug.is_reported_in(text)
        ]
        second = dict(
            zip(TOOLS, pool.map(lambda tool: check(tool, "faulty", missed), TOOLS), strict=True)
        )
        mended = dict(zip(TOOLS, twins, strict=True))

    print(output_of(["compute-sanitizer", "--version"]).splitlines()[-1])
    print(output_of(["nvidia-smi", "--query-gpu=name", "--format=csv,noheader"]))
    print("| Bug | compute-sanitizer |\n|---|---|")
    for bug, text in first.items():
        others = [tool for tool, output in second.items() if bug.is_reported_in(output)]
        if bug.is_reported_in(text):
            verdict = bug.tool
        elif bug not in missed:
            verdict = "hung" if text.endswith("stopped") else "failed with no report"
        else:
            verdict = ", ".join(others) or "missed"
        print(f"| {bug.path.parent.name}/{bug.name} | {verdict} |")
    for tool in TOOLS:
        flagged = [bug.name for bug in bugs if bug.is_reported_in(mended[tool])]
        ended = sum(bug.has_ended_in(mended[tool]) for bug in bugs)
        again = sum(bug.has_ended_in(second[tool]) for bug in missed)
        print(f"{tool}: {again} of {len(missed)} misses and {ended} twins ran; flagged {flagged}")


if __name__ == "__main__":
    main()
