"""How large a problem's rows are, known before any is built. For sensors it is an estimate."""

import random
from collections import Counter
from fractions import Fraction
from itertools import pairwise

from placebots.model.rules import Step
from placebots.problem import Problem

MAX_MEETINGS = 32
SAMPLE = 500  # cells


def count_pairs(problem: Problem) -> int:
    """At least as many as the pairs of cells that see each other; exact for a flat whole line."""
    if problem.rules.is_sensor:
        return _estimated_pairs(problem)
    reach = problem.rules.laser_reach
    total = 0
    for runs in problem.runs.values():
        lengths = Counter(end - begin for begin, end in pairwise(runs.start.tolist()))
        for length, count in lengths.items():
            ahead = min(reach or length, length - 1)
            if problem.rules.wrap and reach is not None:
                total += count * ahead * length
            else:
                total += count * (ahead * length - ahead * (ahead + 1) // 2)
    return total


def _estimated_pairs(problem: Problem) -> int:
    """For sensors, from the views of a seeded sample of cells; exact on a small map."""
    cells = problem.indexes
    sample = random.Random(0).sample(cells, min(len(cells), SAMPLE))
    others = sum(len(problem.sensor_sight.seen_from(cell)) - 1 for cell in sample)
    return others * len(cells) // max(1, 2 * len(sample))


def count_memberships(problem: Problem) -> int:
    """At least as many as the cells of all blocks together."""
    if problem.rules.is_sensor:
        return problem.board.open_cells + 2 * count_pairs(problem)
    once = problem.board.open_cells * len(problem.rules.directions)
    if problem.rules.laser_reach is None:
        return once
    return once + count_pairs(problem)


def meetings(problem: Problem) -> list[Step] | None:
    """The offsets from a cell at which two of its blocks may meet, the cell itself first.

    If they are few, a cell's watchers are its blocks' sums with a few corrections. Else None.
    """
    board, rules = problem.board, problem.rules
    steps = rules.directions.values()
    if rules.is_sensor or rules.laser_reach is not None:
        return None
    if not rules.wrap:
        slopes = {Fraction(right, down) if down else None for down, right in steps}
        return [(0, 0)] if len(slopes) == len(steps) else None
    laps: Counter[Step] = Counter()
    for down, right in steps:
        laps[0, 0] += 1
        row, col = down % board.rows, right % board.cols
        while row or col:
            laps[row, col] += 1
            row, col = (row + down) % board.rows, (col + right) % board.cols
    found = [offset for offset, count in laps.items() if count > 1]
    return found if len(found) <= MAX_MEETINGS else None


def lines_meet_once(problem: Problem) -> bool:
    """No two blocks share two cells."""
    return meetings(problem) == [(0, 0)]


def count_nonzeros(problem: Problem, through_blocks: bool) -> int:
    """At least as many as the nonzeros of the goal's rows."""
    if not problem.goal.needs_watchers:
        return 0
    if through_blocks and (offsets := meetings(problem)) is not None:
        return count_memberships(problem) + (len(offsets) - 1) * problem.board.open_cells
    return 2 * count_pairs(problem)
