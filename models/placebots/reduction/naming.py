"""Short names for blocks, for text and pictures."""

from collections import Counter, defaultdict

from placebots.reduction.problem import Problem
from placebots.values.board import Cell
from placebots.values.pieces import DIRECTION_NAMES


def shows_blocks(problem: Problem) -> bool:
    """A sensor's blocks take long to find, and explain nothing where robots may hit each other."""
    return problem.goal.forbids_hits or not problem.rules.is_sensor


def labels(problem: Problem) -> list[str]:
    """A name for each of `problem.blocks`.

    Row blocks are r1, r2, and so on. Columns have c, diagonals d, antidiagonals a, a sensor's
    blocks s, and those of any other move m.
    """
    counts: Counter[str] = Counter()
    names = []
    for block in problem.blocks:
        is_named = block.direction in (*DIRECTION_NAMES.values(), "sight")
        letter = block.direction[0] if is_named else "m"
        counts[letter] += 1
        names.append(f"{letter}{counts[letter]}")
    return names


def ends(problem: Problem) -> dict[Cell, list[int]]:
    """The numbers of each open cell's blocks: in a network, the two ends of its edge."""
    numbers = defaultdict(list)
    for number, block in enumerate(problem.blocks):
        for cell in block:
            numbers[cell].append(number)
    return dict(numbers)
