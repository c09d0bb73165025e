"""The table of formulations: what each needs, known before PuLP is loaded or a model is built."""

from collections.abc import Callable
from dataclasses import dataclass

from placebots.reduction.problem import Problem
from placebots.reduction.sizes import count_memberships, count_nonzeros, count_pairs
from placebots.reduction.structure import Shape

MAX_CELLS = 1_000_000
MAX_NONZEROS = 4_000_000


@dataclass(frozen=True)
class Formulation:
    function: str  # in library.py
    about: str
    nonzeros: Callable[[Problem], int]
    needs: Shape | None = None
    forbids_pairs: bool = False  # so it cannot allow several robots in a block

    def misfit(self, problem: Problem) -> str | None:
        """Why it cannot state the problem, if it cannot."""
        if self.forbids_pairs and problem.rules.per_block > 1:
            return "it forbids any two robots that see each other"
        return None if self.needs is None else problem.structure.obstacles.get(self.needs)


def _twice_the_pairs(problem: Problem) -> int:
    return 2 * count_pairs(problem)


FORMULATIONS = {
    "blocks": Formulation("blocks", "one constraint per block", count_memberships),
    "pairwise": Formulation(
        "pairwise", "one per pair that sees each other", _twice_the_pairs, forbids_pairs=True
    ),
    "big-m": Formulation(
        "big_m", "one aggregated constraint per cell", _twice_the_pairs, forbids_pairs=True
    ),
    "flow": Formulation(
        "flow", "flow conservation at each block", count_memberships, Shape.NETWORK
    ),
}


def too_large(problem: Problem, formulation: str | None) -> str | None:
    """Why the model cannot be built. A user's formulation is taken to be as large as `blocks`."""
    if (cells := len(problem.board.cells)) > MAX_CELLS:
        return f"the map has {cells:,} cells, and the limit for a model is {MAX_CELLS:,}"
    nonzeros = count_nonzeros(problem, through_blocks=False)
    if problem.goal.forbids_hits:
        nonzeros += FORMULATIONS[formulation or "blocks"].nonzeros(problem)
    if nonzeros <= MAX_NONZEROS:
        return None
    about = "up to" if problem.rules.laser_reach else "about"
    rows = f"{count_pairs(problem):,} constraints and " if formulation == "pairwise" else ""
    return (
        f"the model would have {about} {rows}{nonzeros:,} nonzeros, "
        f"and the limit is {MAX_NONZEROS:,} nonzeros"
    )
