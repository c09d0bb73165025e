"""The formulations. Each says that no robot hits another; model.py has done the rest."""

from collections.abc import Iterable, Mapping

import pulp

from placebots.reduction.problem import Problem
from placebots.values.board import Cell

Variables = Mapping[Cell, pulp.LpVariable]


def robots(x: Variables, cells: Iterable[Cell]) -> pulp.LpAffineExpression:
    """How many of these distinct cells hold one. `lpSum` takes several times as long."""
    return pulp.LpAffineExpression([(x[cell], 1) for cell in cells])


def blocks(lp: pulp.LpProblem, x: Variables, problem: Problem) -> None:
    """At most K robots in each block."""
    for block in problem.blocks:
        lp += robots(x, block) <= problem.rules.per_block, block.name


def pairwise(lp: pulp.LpProblem, x: Variables, problem: Problem) -> None:
    """An independent set in the conflict graph: not both of two cells that see each other."""
    for a, b in problem.pairs:
        lp += x[a] + x[b] <= 1, f"pair_{a[0]}_{a[1]}_{b[0]}_{b[1]}"


def big_m(lp: pulp.LpProblem, x: Variables, problem: Problem) -> None:
    """A robot empties all M cells that it sees."""
    for (row, col), seen in problem.conflicts.items():
        if m := len(seen):
            lp += robots(x, seen) <= m * (1 - x[row, col]), f"sees_{row}_{col}"


def flow(lp: pulp.LpProblem, x: Variables, problem: Problem) -> None:
    """What a block gets from the source, or gives to the sink, crosses its cells."""
    first, _ = problem.rules.directions
    for block in problem.blocks:
        end = "source" if block.direction == first else "sink"
        arc = lp.add_variable(f"{end}_{block.name}", 0, problem.rules.per_block)
        lp += robots(x, block) == arc, block.name
