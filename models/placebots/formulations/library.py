"""The formulations. Each says that no robot hits another; model.py has done the rest."""

from collections.abc import Iterable, Mapping

import pulp

from placebots.formulations.rectangles import separate_rectangles
from placebots.reduction.problem import Problem
from placebots.values.board import Cell

Variables = Mapping[Cell, pulp.LpVariable]
# For each cell that the goal wants watched: 1, or a variable where the goal counts such cells.
Watched = Mapping[Cell, pulp.LpVariable | int]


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


def cliques(lp: pulp.LpProblem, x: Variables, problem: Problem) -> None:
    """At most one robot on each maximal set of cells that all see each other."""
    for number, clique in enumerate(problem.cliques):
        lp += robots(x, clique) <= 1, f"clique_{number}"


def compact(lp: pulp.LpProblem, x: Variables, problem: Problem, watched: Watched) -> None:
    """y counts the robots in a block. A cell is watched by its robot, or by another in a block."""
    sums: dict[Cell, list[pulp.LpVariable]] = {cell: [] for cell in problem.cells}
    for block in problem.lines:
        if len(block) == 1:
            continue
        room = problem.rules.per_block if problem.goal.forbids_hits else len(block)
        y = lp.add_variable(f"y_{block.name}", 0, room, pulp.LpInteger)
        lp += robots(x, block) == y, block.name
        for cell in block:
            sums[cell].append(y)
    for (row, col), wanted in watched.items():
        watchers = dict.fromkeys(sums[row, col], 1)
        if len(watchers) != 1:  # each y counts the cell's own robot, which should count once
            watchers[x[row, col]] = 1 - len(watchers)
        lp += pulp.LpAffineExpression(watchers) >= wanted, f"watch_{row}_{col}"


def rectangles(lp: pulp.LpProblem, x: Variables, problem: Problem, watched: Watched) -> None:
    """`compact`, and cutting planes: in a room, all rows hold a robot or all columns do."""
    compact(lp, x, problem, watched)


rectangles.separate = separate_rectangles  # type: ignore[attr-defined]
