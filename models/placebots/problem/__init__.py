"""A board under its rules, as every method sees it: its blocks, its sight and its structure."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, fields, replace
from enum import Enum
from fractions import Fraction
from functools import cached_property
from itertools import combinations
from math import gcd, lcm
from typing import NamedTuple

from placebots.errors import InputError
from placebots.model.board import GRASS, WALL, Board, Cell
from placebots.model.constraints import Encoding
from placebots.model.rules import Goal, Rules
from placebots.model.tables import by_index
from placebots.problem.bipartite import Graph, bipartite, without_settled_cells
from placebots.problem.sight import LineSight, TableSight, graph_sight, maximal_cliques

MAX_PAIRS = 20_000_000


class Shape(Enum):
    NETWORK = "each open cell is an arc between two blocks, which never overlap"
    FLOW = "a network, with nothing to satisfy but the room in its blocks"
    MATCHING = "a flow problem in which each block takes one robot, and each robot counts 1"


_EVERY_SHAPE = frozenset(Shape)
# The rules under which each shape is known to hold. Any other rule rules it out.
_ALLOWED_RULES = {
    Shape.MATCHING: {"piece", "moves", "wrap"},
    Shape.FLOW: {"piece", "moves", "wrap", "per_block", "weights"},
    Shape.NETWORK: {"piece", "moves", "wrap", "per_block", "weights", "goal", "budget", "regions"}
    | {"demand", "sites", "constraints"},
}
_WHY_NOT = {
    "weights": "it counts robots and knows no weights",
    "per_block": "it puts one robot in a block",
    "goal": "guarding or watching cells is no flow problem",
}


class Block(tuple[Cell, ...]):
    """Open cells, in order along one `direction`, that all see each other.

    A sensor's blocks have the direction `sight`, and their cells come row by row.

    Examples
    --------
    >>> block = placebots.Problem(placebots.Board.parse("o*o"), placebots.Rules()).blocks[0]
    >>> block, block.direction
    (((0, 0), (0, 2)), 'row')
    """

    direction: str
    _number: int | None = None  # of a sensor's block, since several may begin in one cell

    @property
    def name(self) -> str:
        """The direction and the first cell, such as `row_2_0`; for a sensor, such as `sight_7`."""
        if self._number is not None:
            return f"{self.direction}_{self._number}"
        return f"{self.direction}_{self[0][0]}_{self[0][1]}"


class Gains(NamedTuple):
    """The objective as coprime integer coefficients to maximise, one for each open cell."""

    amounts: list[int]
    unit: Fraction  # the value of a coefficient of 1; negative if the goal minimises


@dataclass(frozen=True)
class Problem:
    """What `formulate` and `place` are given. Each part is worked out when first used.

    Parameters
    ----------
    board, rules
        The map and its rules.
    time_limit, seed, threads
        What the user gave to this run, for a method of your own to hand to its solver.

    Examples
    --------
    >>> problem = placebots.Problem(placebots.Board.parse("oo\\no*"), placebots.Rules())
    >>> [block.name for block in problem.blocks]
    ['row_0_0', 'row_1_0', 'column_0_0', 'column_0_1']
    >>> problem.conflicts[0, 0]
    ((0, 1), (1, 0))
    """

    board: Board
    rules: Rules
    time_limit: float | None = None
    seed: int | None = None
    threads: int = 1

    @cached_property
    def cells(self) -> tuple[Cell, ...]:
        """The open cells, pinned ones included, row by row."""
        return tuple(divmod(at, self.board.cols) for at in self.indexes)

    @property
    def blocks(self) -> tuple[Block, ...]:
        """Two cells see each other exactly if they share a block."""
        return self.lines

    @cached_property
    def lines(self) -> tuple[Block, ...]:
        """The blocks, even where `formulate` is given none since robots may hit each other."""
        cols, has_lines = self.board.cols, self.has_lines
        if self.rules.is_sensor and (pairs := count_pairs(self)) > MAX_PAIRS:
            raise InputError(f"about {pairs:,} pairs see each other, too many to list")
        return tuple(
            _block(direction, [divmod(at, cols) for at in cells], None if has_lines else number)
            for direction, blocks in self.visibility.blocks().items()
            for number, cells in enumerate(blocks)
        )

    @cached_property
    def pairs(self) -> tuple[tuple[Cell, Cell], ...]:
        """Every two cells that see each other, once."""
        pairs = (pair for block in self.blocks for pair in combinations(sorted(block), 2))
        return tuple(dict.fromkeys(pairs))

    @cached_property
    def conflicts(self) -> Mapping[Cell, tuple[Cell, ...]]:
        """For each open cell, the others that it sees."""
        seen: dict[Cell, list[Cell]] = {cell: [] for cell in self.cells}
        for one, other in self.pairs:
            seen[one].append(other)
            seen[other].append(one)
        return {cell: tuple(others) for cell, others in seen.items()}

    @property
    def sight(self) -> Mapping[Cell, tuple[Cell, ...]]:
        """`conflicts`, even where `formulate` is given none since robots may hit each other."""
        return self.conflicts

    @cached_property
    def cliques(self) -> tuple[tuple[Cell, ...], ...]:
        """Each largest set of two or more cells that all see each other."""
        return maximal_cliques(self.conflicts)

    @cached_property
    def weights(self) -> Mapping[Cell, int | Fraction]:
        """Each open cell's exact weight: 1 unless the rules give weights."""
        if (table := self.rules.weights) is None:
            return dict.fromkeys(self.cells, 1)
        return {(row, col): Fraction(table[row][col]) for row, col in self.cells}

    @cached_property
    def demands(self) -> Mapping[Cell, int]:
        """How many watchers each open cell needs: 1 unless the rules give a demand."""
        demand = by_index(self.rules.demand, self.board)
        return {cell: demand[at] for cell, at in zip(self.cells, self.indexes, strict=True)}

    @cached_property
    def sites(self) -> tuple[Cell, ...]:
        """The open cells on which a robot may stand."""
        table = self.rules.sites
        return tuple((row, col) for row, col in self.cells if table is None or table[row][col])

    @property
    def goal(self) -> Goal:
        """What the goal asks: `minimises`, `forbids_hits`, and so on."""
        return self.rules.aim

    @cached_property
    def structure(self) -> frozenset[Shape]:
        """Whether this is a matching problem, a flow problem, or neither."""
        if not (self.rules.changed or self.board.clues) and self.board.edges is None:
            return _EVERY_SHAPE  # asked for each of thousands of small maps
        return frozenset(shape for shape in Shape if not self.obstacle(shape))

    # The rest is for this package's own methods. A cell is `row * cols + col` here.

    def __getstate__(self) -> dict[str, object]:
        """A worker works the cached parts out again."""
        return {each.name: getattr(self, each.name) for each in fields(self)}

    def obstacle(self, shape: Shape) -> str | None:
        """Why the problem does not have the shape, if it does not."""
        rules, directions = self.rules, len(self.rules.directions)
        if self.board.edges is not None:
            return "a graph's vertices do not lie on two lines each"
        if not self.has_lines:
            return "a sensor sees in every direction, and not along two lines"
        if directions != 2:
            owner = f"a {rules.piece}'s" if rules.moves is None else "each"
            count = "four" if directions == 4 else directions
            return f"{owner} cell lies in {count} blocks, and an arc of a graph can join only two"
        if rules.laser_reach is not None:
            return "with a reach, blocks overlap along a line"
        for name in rules.changed:
            if name not in _ALLOWED_RULES[shape]:
                return _WHY_NOT.get(name, f"it knows no {name}")
        return "it knows no clues" if self.board.clues and shape != Shape.NETWORK else None

    @property
    def has_lines(self) -> bool:
        """Whether robots see along lines. If not, sight is a table of who sees whom."""
        return self.board.edges is None and not self.rules.is_sensor

    @property
    def has_lazy_rows(self) -> bool:
        """The search adds a sensor's rows as it needs them, unless constraints add variables."""
        is_extended = bool(self.encoding.numbers) or self.rules.objective is not None
        return self.rules.is_sensor and not is_extended

    @cached_property
    def visibility(self) -> LineSight | TableSight:
        if self.has_lines:
            return LineSight(self.board, self.rules)
        if self.board.edges is not None:
            return graph_sight(self.indexes, self.board)
        from placebots.problem.shadows import ShadowCaster

        caster = ShadowCaster(self.board, self.rules.squared_reach)
        return TableSight(caster.is_open.nonzero()[0], caster.among(caster.is_open))

    @cached_property
    def indexes(self) -> list[int]:
        return [at for at, symbol in enumerate(self.board.cells) if symbol not in (WALL, GRASS)]

    @cached_property
    def encoding(self) -> Encoding:
        return Encoding(self.rules.stated, self.board)

    @cached_property
    def gains(self) -> Gains:
        if (objective := self.encoding.objective) is not None:
            return Gains([objective.get(at, 0) for at in self.indexes], self.encoding.unit)
        sense = self.goal.sense
        if (table := self.rules.weights) is None:
            return Gains([sense] * self.board.open_cells, Fraction(sense))
        cols = self.board.cols
        ratios = [table[at // cols][at % cols].as_integer_ratio() for at in self.indexes]
        scale = lcm(*{denominator for _, denominator in ratios})
        scaled = [numerator * scale // denominator for numerator, denominator in ratios]
        divisor = sense * (gcd(*scaled) or 1)
        return Gains([weight // divisor for weight in scaled], Fraction(divisor, scale))

    @cached_property
    def graph(self) -> Graph:
        """For a network: its nodes are `blocks`, in order."""
        return bipartite(self.board, self.rules.directions, self.rules.wrap)

    @cached_property
    def free_graph(self) -> Graph:
        """For a matching problem: the graph without the cells that pinned robots settle."""
        if not self.board.pins:
            return self.graph
        return bipartite(without_settled_cells(self.graph), self.rules.directions, self.rules.wrap)


# The size of the rows, before any is built. For a table of sight these are estimates.


def count_pairs(problem: Problem) -> int:
    return problem.visibility.count_pairs()


def count_memberships(problem: Problem) -> int:
    if problem.rules.is_sensor and not problem.goal.forbids_hits:
        return 0  # no row needs its cliques
    return problem.visibility.count_memberships()


def count_nonzeros(problem: Problem, through_blocks: bool) -> int:
    """An upper bound on the nonzeros of the goal's rows."""
    if not problem.goal.needs_watchers:
        return 0
    if through_blocks and (offsets := problem.visibility.crossings()) is not None:
        return count_memberships(problem) + (len(offsets) - 1) * problem.board.open_cells
    nonzeros, board, rules = 2 * count_pairs(problem), problem.board, problem.rules
    for table in (rules.sites, rules.demand) if rules.is_sensor else ():  # few on a plan
        nonzeros = (
            nonzeros
            * (len(board.cells) - by_index(table, board).count(0))
            // max(1, board.open_cells)
        )
    return nonzeros


def fresh(problem: Problem) -> Problem:
    """A copy without the cached parts, which fill memory and would flatter a timing."""
    return Problem(problem.board, problem.rules)


def without_constraints(problem: Problem) -> Problem:
    return Problem(problem.board, replace(problem.rules, constraints=None))


class _WithoutConflicts(Problem):
    @property
    def blocks(self) -> tuple[Block, ...]:
        return ()

    @cached_property
    def sight(self) -> Mapping[Cell, tuple[Cell, ...]]:
        return fresh(self).conflicts


def without_conflicts(problem: Problem) -> Problem:
    """The problem with no blocks, pairs, cliques or conflicts, but with its lines and sight."""
    return _WithoutConflicts(*(getattr(problem, each.name) for each in fields(problem)))


def _block(direction: str, cells: Iterable[Cell], number: int | None) -> Block:
    block = Block(cells)
    block.direction = direction
    block._number = number
    return block
