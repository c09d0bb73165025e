"""The table of formulations: what each needs, known before PuLP is loaded or a model is built."""

from collections.abc import Callable
from dataclasses import dataclass

from placebots.problem import Problem, Shape, count_memberships, count_nonzeros, count_pairs

MAX_CELLS = 1_000_000
MAX_NONZEROS = 4_000_000
ALWAYS_FITS = 400  # cells
MAX_CELLS_FOR_CLIQUES = 150
DENSE_DEGREE = 60


class Stopped(BaseException):
    """Raised in a formulation's code, whose own `except Exception` lets it through."""


@dataclass(frozen=True)
class Formulation:
    """Its function in library.py has its name, with `_` for `-`."""

    about: str
    nonzeros: Callable[[Problem], int]  # of its own rows
    needs: Shape | None = None
    forbids_pairs: bool = False  # so it cannot allow several robots in a block
    writes_goal: bool = False
    # On a flow problem its LP is integral, so there solvers are tuned and small maps share a run.
    is_standard: bool = False
    constraints: Callable[[Problem], int] | None = None  # where a refusal should name them
    # Whether it is worth a row of its own in `compare`, and is not another's model again.
    is_distinct: Callable[[Problem], bool] = lambda problem: True

    def misfit(self, problem: Problem) -> str | None:
        """Why it cannot state the problem, if it cannot."""
        if self.forbids_pairs and problem.rules.per_block > 1:
            return "it forbids any two robots that see each other"
        return None if self.needs is None else problem.obstacle(self.needs)


def _pair_nonzeros(problem: Problem) -> int:
    return 2 * count_pairs(problem)


def _compact_nonzeros(problem: Problem) -> int:
    goal_rows = count_nonzeros(problem, through_blocks=True)
    return count_memberships(problem) + goal_rows + (problem.board.open_cells if goal_rows else 0)


def _forbids_hits(problem: Problem) -> bool:
    return problem.goal.forbids_hits


def _has_larger_cliques(problem: Problem) -> bool:
    """In a network the maximal cliques are the blocks."""
    return problem.goal.forbids_hits and Shape.NETWORK not in problem.structure


FORMULATIONS = {
    "blocks": Formulation("one constraint per block", count_memberships, is_standard=True),
    "pairwise": Formulation(
        "one per pair that sees each other",
        _pair_nonzeros,
        constraints=count_pairs,
        forbids_pairs=True,
        is_distinct=_forbids_hits,
    ),
    "big-m": Formulation(
        "one aggregated constraint per cell",
        _pair_nonzeros,
        forbids_pairs=True,
        is_distinct=_forbids_hits,
    ),
    "flow": Formulation(
        "flow conservation at each block",
        count_memberships,
        needs=Shape.NETWORK,
        is_distinct=_forbids_hits,
    ),
    "cliques": Formulation(
        "one constraint per maximal clique",
        _pair_nonzeros,
        forbids_pairs=True,
        is_distinct=_has_larger_cliques,
    ),
    "compact": Formulation(
        "a variable per block, and the goal's rows through those",
        _compact_nonzeros,
        writes_goal=True,
        is_distinct=lambda problem: problem.goal.needs_watchers,
    ),
    "rectangles": Formulation(
        "compact, and cutting planes for rooms that must be watched",
        _compact_nonzeros,
        needs=Shape.NETWORK,
        writes_goal=True,
        is_distinct=lambda problem: problem.goal.watches_every_cell,
    ),
}


def too_large(problem: Problem, name: str) -> str | None:
    """Why the model cannot be built, if it cannot."""
    if (cells := len(problem.board.cells)) > MAX_CELLS:
        return f"the map has {cells:,} cells, and the limit for a model is {MAX_CELLS:,}"
    if name == "cliques" and problem.goal.forbids_hits and not problem.has_lines:
        who, what, count = "sensors", "open cells", problem.board.open_cells
        if problem.board.edges is not None:
            who, what = "dense graphs", f"vertices with more than {DENSE_DEGREE} neighbours"
            count = sum(len(others) > DENSE_DEGREE for others in problem.board.neighbours)
        if count > MAX_CELLS_FOR_CLIQUES:
            return (
                f"{who} have exponentially many maximal cliques, "
                f"so the limit for listing them is {MAX_CELLS_FOR_CLIQUES} {what}"
            )
    if cells <= ALWAYS_FITS:  # counting would be a tenth of the work on such a map
        return None
    formulation = FORMULATIONS[name]
    nonzeros = 0
    if problem.goal.forbids_hits or formulation.writes_goal:
        nonzeros += formulation.nonzeros(problem)
    if not formulation.writes_goal:
        nonzeros += count_nonzeros(problem, through_blocks=False)
    if nonzeros <= MAX_NONZEROS:
        return None
    size = f"{nonzeros:,} nonzeros"
    if formulation.constraints is not None:
        size = f"{formulation.constraints(problem):,} constraints and {size}"
    about = "up to" if problem.rules.laser_reach else "about"
    return f"the model would have {about} {size}, and the limit is {MAX_NONZEROS:,} nonzeros"
