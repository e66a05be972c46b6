"""Write seeded random tables with pandas, and beside them what each one holds.

Usage: FOLDER COUNT
"""

import json
import random
import sys
from pathlib import Path
from typing import Any

import pandas as pd

NAMES = ["sugar", "weight", "colour", "notes", "ripe", "unit price", "größe", "x1", "a, b"]
WORDS = ["red", "green", "pear", "fig", "yes", "no", "café"]
PHRASES = ["dark red", "Group 1", "Group 2", "salt, pepper", "in; out", '5" nail', "two\nlines"]
KINDS = ["small", "whole", "float", "rounded", "words", "phrases", "flags", "empty"]


def draw_column(draw: random.Random, kind: str, rows: int) -> list[Any]:
    words = draw.sample(WORDS, draw.randint(2, 4))
    phrases = draw.sample(PHRASES + WORDS, draw.randint(2, 4))
    digits, gaps = draw.randint(1, 3), draw.choice([0, 0, 0, 0.1, 0.4])

    def cell() -> object:
        choices: dict[str, object] = {
            "small": draw.randint(0, 3),
            "whole": draw.randint(-50, 5000),
            "float": draw.gauss(0, 1) * 10.0 ** draw.randint(-6, 6),
            "rounded": round(draw.uniform(-5, 200), digits),
            "words": draw.choice(words),
            "phrases": draw.choice(phrases),
            "flags": draw.random() < 0.5,
        }
        return None if draw.random() < gaps else choices.get(kind)

    return [cell() for _ in range(rows)]


def write_table(draw: random.Random, path: Path) -> dict[str, Any]:
    rows, width = draw.choice([1, 2, 3, 5, 9, 20, 40]), draw.randint(1, 6)
    separator, has_header = draw.choice(",;\t"), draw.random() < 0.6
    index = draw.choice(["none", "none", "none", "counted", "counted", "repeated", "named"])
    kinds = KINDS if draw.random() < 0.5 else [*KINDS[:4], "empty"]
    # A lone column shows no separator, so nothing can tell one from the marks inside its cells.
    is_lone = width == 1 and index == "none"
    kinds = [kind for kind in kinds if not (is_lone and kind == "phrases")]
    decimal = draw.choice(".,") if separator != "," and not is_lone else "."
    columns = [draw_column(draw, draw.choice(kinds), rows) for _ in range(width)]
    names: list[Any] = draw.sample(NAMES[:5] if is_lone else NAMES, width)
    if draw.random() < 0.25:
        names = list(range(width))

    frame = pd.DataFrame(dict(zip(names, columns, strict=True)))
    if index != "none":
        labels = [row % 3 if index == "repeated" else row for row in range(rows)]
        frame.index = pd.Index(labels, name="row" if index == "named" else None)
        columns, names = [labels, *columns], [frame.index.name, *names]
    frame.to_csv(path, sep=separator, decimal=decimal, header=has_header, index=index != "none")
    return {
        "separator": separator,
        "decimal": decimal,
        "names": [name if name is None else str(name) for name in names] if has_header else None,
        "rows": [
            [str(cell) if isinstance(cell, bool) else cell for cell in row]
            for row in zip(*columns, strict=True)
        ],
    }


if __name__ == "__main__":
    folder, count = Path(sys.argv[1]), int(sys.argv[2])
    tables = [write_table(random.Random(seed), folder / f"{seed}.csv") for seed in range(count)]
    (folder / "tables.json").write_text(json.dumps(tables))
