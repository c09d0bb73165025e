"""A board under its rules, as every method sees it."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from itertools import combinations, pairwise, product
from math import gcd, lcm

from placebots.reduction.bipartite import DIRECTIONS, Graph, bipartite
from placebots.values.board import GRASS, WALL, Board, Cell, repaint
from placebots.values.rules import Rules

WAYS = {"rook": [(0, 1), (1, 0), (0, -1), (-1, 0)], "bishop": [(1, 1), (1, -1), (-1, 1), (-1, -1)]}
WAYS["queen"] = WAYS["rook"] + WAYS["bishop"]


class Block(tuple[Cell, ...]):
    """Open cells, in order along one `direction`, that all see each other."""

    direction: str

    @property
    def name(self) -> str:
        """The direction and the first cell, such as `row_2_0`."""
        return f"{self.direction}_{self[0][0]}_{self[0][1]}"


@dataclass(frozen=True)
class Problem:
    """What `formulate` and `place` are given. Each part is worked out when first used."""

    board: Board
    rules: Rules

    @cached_property
    def cells(self) -> tuple[Cell, ...]:
        """The open cells, pinned ones included, row by row."""
        cols, symbols = self.board.cols, self.board.cells
        return tuple(divmod(at, cols) for at, s in enumerate(symbols) if s != WALL and s != GRASS)

    @cached_property
    def blocks(self) -> tuple[Block, ...]:
        """Each takes `rules.per_block` robots at most, and then no other rule on hits is needed."""
        return tuple(
            _block(direction, cells)
            for graph in self._graphs
            for direction, run in _runs(graph)
            for cells in _windows(run, self.rules.reach)
        )

    @cached_property
    def pairs(self) -> tuple[tuple[Cell, Cell], ...]:
        """Every two cells that see each other, once."""
        return tuple(dict.fromkeys(p for block in self.blocks for p in combinations(block, 2)))

    @cached_property
    def conflicts(self) -> Mapping[Cell, tuple[Cell, ...]]:
        """For each open cell, the others that it sees."""
        seen: dict[Cell, list[Cell]] = {cell: [] for cell in self.cells}
        for one, other in self.pairs:
            seen[one].append(other)
            seen[other].append(one)
        return {cell: tuple(others) for cell, others in seen.items()}

    @cached_property
    def weights(self) -> Mapping[Cell, int | Fraction]:
        """Each open cell's exact weight: 1 unless the rules give weights."""
        if (table := self.rules.weights) is None:
            return dict.fromkeys(self.cells, 1)
        return {(row, col): Fraction(table[row][col]) for row, col in self.cells}

    @cached_property
    def _graphs(self) -> tuple[Graph, ...]:
        pieces = DIRECTIONS if self.rules.piece == "queen" else [self.rules.piece]
        return tuple(bipartite(self.board, piece) for piece in pieces)

    @cached_property
    def _free_graph(self) -> Graph:
        if not self.board.pins:
            return self._graphs[0]
        settled = (cell for beam in beams(self, self.board.pins) for cell in beam)
        return bipartite(repaint(self.board, settled, GRASS), self.rules.piece)


def graphs(problem: Problem) -> tuple[Graph, ...]:
    """One graph for a rook or a bishop, both for a queen. Reach plays no part."""
    return problem._graphs


def free_graph(problem: Problem) -> Graph:
    """The graph of a matching problem, without the cells that its pinned robots settle."""
    return problem._free_graph


def beams(problem: Problem, robots: Iterable[Cell]) -> Iterator[list[Cell]]:
    """Each laser of each robot: the robot's own cell, then the cells that the laser crosses."""
    board, rules = problem.board, problem.rules
    for robot, (down, right) in product(robots, WAYS[rules.piece]):
        beam = [robot]
        while rules.reach is None or len(beam) <= rules.reach:
            row, col = beam[-1][0] + down, beam[-1][1] + right
            inside = 0 <= row < board.rows and 0 <= col < board.cols
            if not inside or board.cells[row * board.cols + col] == WALL:
                break
            beam.append((row, col))
        yield beam


def gains(problem: Problem) -> tuple[list[int], Fraction]:
    """The smallest whole numbers to maximise, in the order of `cells`, and what 1 is worth."""
    weights = problem.weights.values()
    scale = lcm(*{weight.denominator for weight in weights})
    scaled = [weight.numerator * scale // weight.denominator for weight in weights]
    grain = (gcd(*scaled) or 1) * (-1 if problem.rules.goal == "guard" else 1)
    return [weight // grain for weight in scaled], Fraction(grain, scale)


def beyond_network(rules: Rules) -> str | None:
    """The rule under which cells are not the arcs between two sets of blocks."""
    if rules.piece == "queen":
        return "a queen's cell lies in four blocks, and an arc has two ends"
    return "with a reach, blocks overlap along a line" if rules.reach else None


def beyond_flow(rules: Rules) -> str | None:
    """Why this is no flow problem, if it is none."""
    guarding = "guarding is no flow problem" if rules.goal == "guard" else None
    return beyond_network(rules) or guarding


def beyond_matching(rules: Rules) -> str | None:
    """Why this is no matching problem, if it is none."""
    if reason := beyond_flow(rules):
        return reason
    if rules.weights is not None:
        return "it counts robots and knows no weights"
    return "it puts one robot in a block" if rules.per_block > 1 else None


def _block(direction: str, cells: Iterable[Cell]) -> Block:
    block = Block(cells)
    block.direction = direction
    return block


def _runs(graph: Graph) -> Iterator[tuple[str, list[Cell]]]:
    """The open cells of each wall-free run: the left nodes in order, then the right nodes."""
    cells = [divmod(at, graph.board.cols) for at in graph.cell.tolist()]
    for begin, end in pairwise(graph.start.tolist()):
        yield graph.directions[0], cells[begin:end]
    crossing: list[list[Cell]] = [[] for _ in range(graph.rights)]
    for cell, right in zip(cells, graph.target.tolist(), strict=True):
        crossing[right].append(cell)
    for run in crossing:
        yield graph.directions[1], run


def _windows(run: list[Cell], reach: int | None) -> Iterator[list[Cell]]:
    """The largest parts of a run whose ends are within reach of each other."""
    if reach is None:
        yield run
        return
    end = 0
    for begin, (row, col) in enumerate(run):
        before = end
        while end < len(run) and max(run[end][0] - row, run[end][1] - col) <= reach:
            end += 1
        if end > before:
            yield run[begin:end]
