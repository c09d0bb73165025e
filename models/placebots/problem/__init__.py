"""A board under its rules, as every method sees it: its blocks, its sight and its structure."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, fields
from enum import Enum
from fractions import Fraction
from functools import cache, cached_property
from itertools import combinations
from math import gcd, lcm
from typing import TYPE_CHECKING, NamedTuple

from placebots.model.board import GRASS, WALL, Board, Cell
from placebots.model.rules import GOALS, Goal, Rules
from placebots.model.tables import by_index
from placebots.problem.bipartite import Graph, bipartite, without_settled_cells
from placebots.problem.blocks import Runs, blocks_of, covering_cliques, find_runs, maximal_cliques

if TYPE_CHECKING:
    from placebots.problem.sight import Sight


class Shape(Enum):
    NETWORK = "each open cell is an arc between two blocks, which never overlap"
    FLOW = "a network, with nothing to satisfy but the room in its blocks"
    MATCHING = "a flow problem in which each block takes one robot, and each robot counts 1"


# The rules that each shape is known to survive. Any other rule takes the shape away.
_SURVIVES = {
    Shape.MATCHING: {"piece", "moves", "wrap"},
    Shape.FLOW: {"piece", "moves", "wrap", "per_block", "weights"},
    Shape.NETWORK: {"piece", "moves", "wrap", "per_block", "weights", "goal", "budget", "regions"}
    | {"demand", "sites"},
}
_WHY_NOT = {
    "reach": "with a reach, blocks overlap along a line",
    "weights": "it counts robots and knows no weights",
    "per_block": "it puts one robot in a block",
    "goal": "guarding or watching cells is no flow problem",
    "budget": "it knows no budget",
    "regions": "it knows no regions",
    "sites": "it knows no sites",
}


@dataclass(frozen=True)
class Structure:
    """`Shape.FLOW in structure` asks for a shape. `obstacles` says why each other one is lost."""

    shapes: frozenset[Shape]
    obstacles: Mapping[Shape, str]

    def __contains__(self, shape: Shape) -> bool:
        return shape in self.shapes


class _Traits(NamedTuple):
    """All that the structure depends on."""

    changed: tuple[str, ...]
    piece: str | None
    directions: int
    has_reach: bool
    has_clues: bool


def find_structure(board: Board, rules: Rules) -> Structure:
    piece = rules.piece if rules.moves is None else None
    has_reach = rules.laser_reach is not None
    return _structure(
        _Traits(rules.changed, piece, len(rules.directions), has_reach, bool(board.clues))
    )


@cache
def _structure(traits: _Traits) -> Structure:
    shapes: list[Shape] = []
    for shape in Shape:  # each is a special case of the one before it
        if obstacle := _obstacle(shape, traits):
            lost = [other for other in Shape if other not in shapes]
            return Structure(frozenset(shapes), dict.fromkeys(lost, obstacle))
        shapes.append(shape)
    return Structure(frozenset(shapes), {})


def _obstacle(shape: Shape, traits: _Traits) -> str | None:
    if traits.directions == 0:
        return "a sensor sees in every direction, and not along two lines"
    if traits.directions != 2:
        owner = "each" if traits.piece is None else f"a {traits.piece}'s"
        count = "four" if traits.directions == 4 else traits.directions
        return f"{owner} cell lies in {count} blocks, and an arc of a graph can join only two"
    if traits.has_reach:
        return _WHY_NOT["reach"]
    for name in traits.changed:
        if name not in _SURVIVES[shape]:
            return _WHY_NOT.get(name, f"it does not know the rule {name}")
    if traits.has_clues and shape != Shape.NETWORK:
        return "it knows no clues"
    return None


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
    """The objective as the smallest whole numbers to maximise, one for each open cell."""

    amounts: list[int]
    unit: Fraction  # the value of a gain of 1; negative if the goal minimises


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
        cols = self.board.cols
        if self.rules.is_sensor:
            return tuple(
                _block("sight", [divmod(at, cols) for at in block], number)
                for number, block in enumerate(self.sensor_blocks)
            )
        return tuple(
            _block(direction, [divmod(at, cols) for at in block])
            for direction, runs in self.runs.items()
            for block in blocks_of(runs, self.rules.laser_reach)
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
        return GOALS[self.rules.goal]

    @property
    def structure(self) -> Structure:
        """Whether this is a matching problem, a flow problem, or neither."""
        return find_structure(self.board, self.rules)

    # The rest is for this package's own methods. A cell is `row * cols + col` here.

    @property
    def has_lines(self) -> bool:
        """Whether robots see along lines. If not, sight is a table of who sees whom."""
        return not self.rules.is_sensor

    @cached_property
    def indexes(self) -> list[int]:
        return [at for at, symbol in enumerate(self.board.cells) if symbol not in (WALL, GRASS)]

    @cached_property
    def gains(self) -> Gains:
        sense = self.goal.sense
        if (table := self.rules.weights) is None:
            return Gains([sense] * len(self.indexes), Fraction(sense))
        cols = self.board.cols
        ratios = [table[at // cols][at % cols].as_integer_ratio() for at in self.indexes]
        scale = lcm(*{denominator for _, denominator in ratios})
        scaled = [numerator * scale // denominator for numerator, denominator in ratios]
        grain = sense * (gcd(*scaled) or 1)
        return Gains([weight // grain for weight in scaled], Fraction(grain, scale))

    @cached_property
    def sensor_sight(self) -> "Sight":
        from placebots.problem.sight import Sight

        return Sight(self.board, self.rules.squared_reach)

    @cached_property
    def sensor_blocks(self) -> list[list[int]]:
        seen_from = self.sensor_sight.seen_from
        return covering_cliques({at: set(seen_from(at).tolist()) for at in self.indexes})

    @cached_property
    def runs(self) -> Mapping[str, Runs]:
        directions = self.rules.directions.items()
        return {name: find_runs(self.board, step, self.rules.wrap) for name, step in directions}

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


def fresh(problem: Problem) -> Problem:
    """Without the parts that it has worked out, which fill memory and would flatter a timing."""
    return Problem(problem.board, problem.rules)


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


def _block(direction: str, cells: Iterable[Cell], number: int | None = None) -> Block:
    block = Block(cells)
    block.direction = direction
    block._number = number
    return block
