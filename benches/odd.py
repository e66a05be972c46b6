"""The odd cases of rows and windows that guard against cliffs. Both sides read odd.jsonl.

Usage: python3 odd.py    (draws the list again, from a fixed seed)
"""

import json
import math
import random
from pathlib import Path

from sweep import VIEWS, Case, draw_operand, draw_shape, prime_near

LIST = Path(__file__).with_name("odd.jsonl")
COUNT = 40
ROWS = ["softmax", "softmax", "rms_norm", "log_sum_exp"]
# Each with the number of last axes that it covers.
WINDOWS = {"smooth": 1, "blur": 2, "heat_2d": 2, "heat_3d": 3}
# Beyond this length, a softmax's values are subnormal in f16.
LONGEST_F16_SOFTMAX = 4000


def load() -> list[Case]:
    return [json.loads(line) for line in LIST.read_text().splitlines()]


def draw_case(draw: random.Random, number: int) -> Case:
    """Sizes rise evenly in their logarithm from 10^5 to 2 * 10^8. Rows and windows take turns.

    Every fourth case of rows has only a few, which are huge.
    """
    elements = 1e5 * 2000 ** (number // 2 / (COUNT // 2 - 1))
    shape, axes = draw_shape(draw, elements), []
    element, view = draw.choice(["f32", "f32", "f16", "bf16"]), draw.choice(VIEWS)
    operation = draw.choice(list(WINDOWS) if number % 2 else ROWS)
    if number % 8 == 6:
        rows = draw.choice([2, 3, 5, 7])
        shape, axes = [rows, prime_near(elements / rows)], [1]
    elif operation in ROWS:
        axes = [draw.choice([len(shape) - 1, draw.randrange(len(shape))])]

    length = math.prod(shape[axis] for axis in axes)
    underflows = (operation, element) == ("softmax", "f16") and length > LONGEST_F16_SOFTMAX
    if underflows or len(shape) < max(WINDOWS.get(operation, 1), 2 * (view == "permuted")):
        return draw_case(draw, number)
    words = [f"{number:02}", operation, element, "x".join(map(str, shape))]
    words += [view] * (view != "plain") + [f"axis{axis}" for axis in axes]
    operands = [draw_operand(draw, element, shape, view)]
    name = "odd/" + "_".join(words)
    return {"name": name, "operation": operation, "operands": operands, "axes": axes}


if __name__ == "__main__":
    seeded = random.Random(0)
    LIST.write_text("".join(json.dumps(draw_case(seeded, k)) + "\n" for k in range(COUNT)))
