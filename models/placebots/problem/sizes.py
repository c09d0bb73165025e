"""How large a problem's rows are, before any is built. For a table of sight it is an estimate."""

from placebots.problem import Problem


def count_pairs(problem: Problem) -> int:
    return problem.visibility.count_pairs()


def count_memberships(problem: Problem) -> int:
    return problem.visibility.count_memberships()


def count_nonzeros(problem: Problem, through_blocks: bool) -> int:
    """An upper bound on the nonzeros of the goal's rows."""
    if not problem.goal.needs_watchers:
        return 0
    if through_blocks and (offsets := problem.visibility.crossings()) is not None:
        return count_memberships(problem) + (len(offsets) - 1) * problem.board.open_cells
    return 2 * count_pairs(problem)
