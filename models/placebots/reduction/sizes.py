"""How large a problem's rows are, known before any is built."""

from collections import Counter
from itertools import pairwise

from placebots.reduction.problem import Problem


def count_pairs(problem: Problem) -> int:
    """At least as many as the pairs of cells that see each other; exact for a flat whole line."""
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


def count_memberships(problem: Problem) -> int:
    """At least as many as the cells of all blocks together."""
    once = problem.board.open_cells * len(problem.rules.directions)
    if problem.rules.laser_reach is None:
        return once
    return once + count_pairs(problem)


def lines_meet_once(problem: Problem) -> bool:
    """A cell's watchers are its blocks, which share no other cell: one sum a block will do."""
    rules = problem.rules
    return rules.laser_reach is None and not rules.wrap and rules.moves is None


def count_nonzeros(problem: Problem, through_blocks: bool) -> int:
    """At least as many as the nonzeros of the goal's rows."""
    if not problem.goal.needs_watchers:
        return 0
    if through_blocks and lines_meet_once(problem):
        return count_memberships(problem)
    return 2 * count_pairs(problem)
