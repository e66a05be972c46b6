"""The odd shapes that guard against cliffs. Both sides read them from sweep.jsonl.

Usage: python3 sweep.py    (draws the list again, from a fixed seed)
"""

import json
import math
import random
from pathlib import Path
from typing import TypedDict

LIST = Path(__file__).with_name("sweep.jsonl")
COUNT = 80
MOST_BYTES = 1 << 33

SIZES = {"u8": 1, "i16": 2, "f16": 2, "bf16": 2, "i32": 4, "f32": 4, "i64": 8, "f64": 8}
ADDED = [[name, name] for name in ("f32", "f32", "f32", *SIZES)]
ADDED += [["u8", "f32"], ["f16", "f32"], ["i32", "i64"], ["f32", "f64"]]
REDUCED = [("sum", name) for name in ("f32", "f32", "f32", "f64", "f16", "bf16", "u8", "i32")]
REDUCED += [("max", "f32"), ("max", "f16")]
VIEWS = ["plain", "offset", "stepped", "permuted"]


class Operand(TypedDict):
    """A row-major array of `shape`, sliced as `start::step` on each axis, and then permuted."""

    type: str
    shape: list[int]
    starts: list[int]
    steps: list[int]
    order: list[int]


class Case(TypedDict):
    """`add` writes a row-major array of the last operand's type. The rest reduce along `axes`."""

    name: str
    operation: str
    operands: list[Operand]
    axes: list[int]


def load() -> list[Case]:
    return [json.loads(line) for line in LIST.read_text().splitlines()]


def prime_near(value: float) -> int:
    candidate = max(2, round(value))
    while any(candidate % factor == 0 for factor in range(2, math.isqrt(candidate) + 1)):
        candidate -= 1
    return candidate


def draw_shape(draw: random.Random, elements: float) -> list[int]:
    """Prime extents of very unequal sizes, whose product is close to `elements`."""
    weights = sorted(
        draw.expovariate(1) for _ in range(draw.choice([1, 2, 2, 3, 3, 3, 4, 4, 5, 5]))
    )
    shape = [prime_near(elements ** (weight / sum(weights))) for weight in weights[:-1]]
    shape.append(prime_near(elements / math.prod(shape)))
    draw.shuffle(shape)
    return shape


def draw_operand(draw: random.Random, element: str, shape: list[int], view: str) -> Operand:
    rank = len(shape)
    extents, starts, steps, order = list(shape), [0] * rank, [1] * rank, list(range(rank))
    if view == "offset":
        starts[-1] = draw.randint(1, 3)
    elif view == "stepped":
        steps[draw.randrange(rank)] = draw.randint(2, 3)
    elif view == "broadcast":
        for axis in draw.sample(order, draw.randint(1, max(1, rank - 1))):
            extents[axis] = 1
    while view == "permuted" and rank > 1 and order == sorted(order):
        draw.shuffle(order)
    stored = [starts[axis] + extents[order.index(axis)] * steps[axis] for axis in range(rank)]
    return {"type": element, "shape": stored, "starts": starts, "steps": steps, "order": order}


def draw_case(draw: random.Random, number: int) -> Case:
    """Sizes rise evenly in their logarithm from 10^3 to 10^9. Maps and reductions take turns."""
    shape = draw_shape(draw, 10 ** (3 + 6 * (number // 2) / (COUNT // 2 - 1)))
    if number % 2 == 0:
        operation, elements, axes = "add", draw.choice(ADDED), []
        views = [draw.choice(VIEWS), draw.choice([*VIEWS, "broadcast", "broadcast"])]
    else:
        operation, element = draw.choice(REDUCED)
        elements, views = [element], [draw.choice(VIEWS)]
        axes = sorted(draw.sample(range(len(shape)), draw.randint(1, max(1, len(shape) - 1))))
    operands = [draw_operand(draw, e, shape, v) for e, v in zip(elements, views, strict=True)]

    terms = math.prod(shape[axis] for axis in axes)
    overflows = (operation, elements) == ("sum", ["f16"]) and terms > 100_000
    too_large = any(math.prod(o["shape"]) * SIZES[o["type"]] > MOST_BYTES for o in operands)
    if overflows or too_large or (len(shape) == 1 and "permuted" in views):
        return draw_case(draw, number)
    words = [f"{number:02}", operation, *dict.fromkeys(elements), "x".join(map(str, shape))]
    words += [view for view in dict.fromkeys(views) if view != "plain"]
    words += ["axes" + "".join(map(str, axes))] if axes else []
    name = "sweep/" + "_".join(words)
    return {"name": name, "operation": operation, "operands": operands, "axes": axes}


if __name__ == "__main__":
    seeded = random.Random(0)
    LIST.write_text("".join(json.dumps(draw_case(seeded, k)) + "\n" for k in range(COUNT)))
