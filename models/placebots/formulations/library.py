"""The formulations. Each says that no robot hits another; model.py has done the rest."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping

import pulp

from placebots.formulations.rectangles import separate_rectangles
from placebots.model.board import Cell
from placebots.problem import Problem, without_constraints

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
    """y counts the robots in a block, and the goal's rows go through those sums."""
    sites = set(problem.sites)
    sums = []
    # A sensor's watchers are listed one by one, so its blocks serve only to forbid hits.
    for block in problem.blocks if problem.rules.is_sensor else problem.lines:
        y = x[block[0]]
        if len(block) > 1:
            room = problem.rules.per_block if problem.goal.forbids_hits else len(block)
            y = lp.add_variable(f"y_{block.name}", 0, room, pulp.LpInteger)
            lp += robots(x, block) == y, block.name
        if not sites.isdisjoint(block):
            sums.append(y)
    for (row, col), watchers in _watchers(problem, [x[cell] for cell in problem.sites], sums):
        lp += watchers >= watched[row, col], f"watch_{row}_{col}"


def _watchers(
    problem: Problem, on_sites: list[pulp.LpVariable], sums: list[pulp.LpVariable]
) -> Iterator[tuple[Cell, pulp.LpAffineExpression]]:
    """For each cell that the goal wants watched, the expression that counts its watchers."""
    if not problem.goal.needs_watchers:
        return
    from placebots.problem.rows import Program

    program = Program(without_constraints(problem))
    direct, through = program.watchers(program.demanding)
    parts = [(direct, on_sites)] if through is None else [(through, sums), (direct, on_sites)]
    terms: list[Counter[pulp.LpVariable]] = [Counter() for _ in program.demanding]
    for matrix, variables in parts:
        entries = matrix.tocoo()
        for row, column, times in zip(
            *(each.tolist() for each in (*entries.coords, entries.data)), strict=True
        ):
            terms[row][variables[column]] += times
    for at, counts in zip(program.demanding.tolist(), terms, strict=True):
        nonzeros = [(variable, times) for variable, times in counts.items() if times]
        yield divmod(at, problem.board.cols), pulp.LpAffineExpression(nonzeros)


def rectangles(lp: pulp.LpProblem, x: Variables, problem: Problem, watched: Watched) -> None:
    """`compact`, and cutting planes: in a room, all rows hold a robot or all columns do."""
    compact(lp, x, problem, watched)


rectangles.separate = separate_rectangles  # type: ignore[attr-defined]
