"""How large a problem's rows are, known before any is built."""

import random
from collections import Counter
from itertools import pairwise

from placebots.reduction.problem import Problem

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


def lines_meet_once(problem: Problem) -> bool:
    """A cell's watchers are its blocks, which share no other cell: one sum a block will do."""
    rules = problem.rules
    return not (rules.is_sensor or rules.laser_reach or rules.wrap or rules.moves)


def count_nonzeros(problem: Problem, through_blocks: bool) -> int:
    """At least as many as the nonzeros of the goal's rows."""
    if not problem.goal.needs_watchers:
        return 0
    if through_blocks and lines_meet_once(problem):
        return count_memberships(problem)
    return 2 * count_pairs(problem)
