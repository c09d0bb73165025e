"""The table of formulations: what each needs, known before PuLP is loaded or a model is built."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise

from placebots.reduction.problem import Problem, beyond_network, graphs
from placebots.values.rules import Rules

MAX_CELLS = 1_000_000
MAX_NONZEROS = 4_000_000


def _pairs(problem: Problem) -> int:
    """At least as many as the pairs of cells that see each other; exact with no reach."""
    total = 0
    for graph in graphs(problem):
        lengths = Counter(end - begin for begin, end in pairwise(graph.start.tolist()))
        lengths.update(Counter(graph.target.tolist()).values())
        for length, blocks in lengths.items():
            ahead = min(problem.rules.reach or length, length - 1)
            total += blocks * (ahead * length - ahead * (ahead + 1) // 2)
    return total


def _memberships(problem: Problem) -> int:
    own = sum(2 * len(graph.cell) for graph in graphs(problem))
    return own + (_pairs(problem) if problem.rules.reach else 0)


def _pairs_only(rules: Rules) -> str | None:
    return "it forbids any two robots that see each other" if rules.per_block > 1 else None


@dataclass(frozen=True)
class Formulation:
    function: str  # in library.py
    about: str
    nonzeros: Callable[[Problem], int]
    refusal: Callable[[Rules], str | None] = lambda rules: None


FORMULATIONS = {
    "blocks": Formulation("blocks", "one constraint per block", _memberships),
    "pairwise": Formulation(
        "pairwise", "one per pair that sees each other", lambda p: 2 * _pairs(p), _pairs_only
    ),
    "big-m": Formulation(
        "big_m", "one aggregated constraint per cell", lambda p: 2 * _pairs(p), _pairs_only
    ),
    "flow": Formulation("flow", "flow conservation at each block", _memberships, beyond_network),
}


def too_large(problem: Problem, formulation: str | None) -> str | None:
    """Why the model cannot be built. A user's formulation is taken to be as large as `blocks`."""
    if (cells := len(problem.board.cells)) > MAX_CELLS:
        return f"the map has {cells:,} cells, and the limit for a model is {MAX_CELLS:,}"
    nonzeros = FORMULATIONS[formulation or "blocks"].nonzeros(problem)
    if problem.rules.goal == "guard":
        nonzeros += 2 * _pairs(problem)
    if nonzeros <= MAX_NONZEROS:
        return None
    about = "up to" if problem.rules.reach else "about"
    rows = f"{_pairs(problem):,} constraints and " if formulation == "pairwise" else ""
    return (
        f"the model would have {about} {rows}{nonzeros:,} nonzeros, "
        f"and the limit is {MAX_NONZEROS:,} nonzeros"
    )
