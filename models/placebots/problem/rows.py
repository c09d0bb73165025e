"""The problem as rows: the one statement that formulations, the search and export share.

    maximise  gains · v   subject to   matrix · (v, sums) ≤ rhs,   v of 0s and 1s

`v` has a robot for each site, then the digits of a user's variables and, where the goal counts
watched cells, a variable for each cell that has a demand. `sums` are the robots in each block.
Through them a guard row has three nonzeros for a rook, however long its lines are.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from placebots.arrays import Array, Matrix, entries, incidence, ones, whole_numbers
from placebots.model.board import Cell, Cells
from placebots.model.certificate import Clique, Definition, Row
from placebots.problem import Problem
from placebots.problem.sight_index import SightIndex

SIDES = ((-1, 0), (1, 0), (0, -1), (0, 1))
DEFINING = {"define": "off", "defined": "on"}  # an indicator's two kinds of row, and their labels


@dataclass(frozen=True)
class Rows:
    """Rows of one kind. Each is known by its entry in `where`: a cell's index, or a number."""

    kind: str
    where: Array
    at_cells: bool
    direct: Matrix  # coefficients of the variables
    rhs: Array
    through: Matrix | None = None  # coefficients of the blocks' sums


class Program:
    """The variables, the objective and the rows of a problem. Rows are built when first used.

    The `definitions` are of indicator variables, which come last and cost nothing.
    """

    def __init__(self, problem: Problem, definitions: Sequence[Definition] = ()) -> None:
        self.problem = problem
        self.definitions = definitions
        self.sight = SightIndex(problem)
        self.indexes = np.flatnonzero(self.sight.is_site)  # the cell of each robot
        self.demanding = np.flatnonzero(self.sight.demand)  # the cell of each of the goal's rows
        self.cells = len(self.indexes)
        self.keys = self.indexes  # how a certificate names each variable
        gains = self.sight.gains()
        if problem.goal.counts_watched_cells:
            self.keys = np.concatenate([self.indexes, self.demanding + len(problem.board.cells)])
            gains = gains[self.demanding]
            self.gains = np.concatenate([np.zeros(self.cells, gains.dtype), gains])
        else:
            self.gains = gains[self.indexes]
        encoding = problem.encoding
        self.decisions = self.cells + len(encoding.numbers)  # which imply the other variables
        self.keys = np.insert(self.keys, self.cells, encoding.numbers)
        self.gains = np.insert(self.gains, self.cells, [0] * len(encoding.numbers))
        if definitions:
            self.keys = np.append(self.keys, [each.variable for each in definitions])
            self.gains = np.append(self.gains, [0] * len(definitions))
        if (objective := encoding.objective) is not None:
            self.gains = whole_numbers([objective.get(key, 0) for key in self.keys.tolist()])
        self.variables = len(self.keys)
        self.pinned = np.isin(self.keys, list(encoding.fixed))
        self.pinned[self.columns_of(problem.board.pins)] = True

    @cached_property
    def column_of(self) -> dict[int, int]:
        """The inverse of `keys`."""
        return {key: column for column, key in enumerate(self.keys.tolist())}

    @cached_property
    def _column_at(self) -> Array:
        columns = np.full(len(self.problem.board.cells), -1, np.int32)
        columns[self.indexes] = np.arange(self.cells)
        return columns

    def columns_of(self, cells: Sequence[Cell]) -> Array:
        """The robots' variables on those of the cells that are sites, each once."""
        cols = self.problem.board.cols
        columns = self._column_at[np.array([row * cols + col for row, col in cells], np.int64)]
        return np.unique(columns[columns >= 0])

    def robots_of(self, placement: Cells) -> Array:
        """The decisions: for each site whether it holds a robot, and then the digits."""
        digits = self.problem.encoding.ones(dict(placement.assignment))
        return np.isin(self.keys[: self.decisions], np.append(placement.indexes, list(digits)))

    def placement(self, point: Array) -> Cells:
        """The cells whose robots' variables are above 0, with the values that the digits give."""
        taken = self.indexes[point[: self.cells] > 0]
        digits = self.keys[self.cells + np.flatnonzero(point[self.cells : self.decisions] > 0)]
        assignment = self.problem.encoding.assignment(set(digits.tolist()))
        return Cells(taken.astype(np.int32).tobytes(), self.problem.board.cols, assignment)

    def matrix_of(self, rows: Sequence[Mapping[int, int]]) -> Matrix:
        """Terms by a certificate's numbers. A cell without a variable counts as 0."""
        columns = np.array([self.column_of.get(key, -1) for row in rows for key in row], np.int64)
        data = np.array([each for row in rows for each in row.values()], np.int64) * (columns >= 0)
        is_kept = data != 0
        ends = np.append(0, np.cumsum(is_kept))[np.cumsum([0, *map(len, rows)])]
        parts = data[is_kept], columns[is_kept], ends
        return sparse.csr_array(parts, (len(rows), self.variables)).sorted_indices()

    def incidence(self, groups: Sequence[Sequence[int]] | Sequence[Array]) -> Matrix:
        """A row of 1s for each group of variables."""
        return incidence(groups, self.variables)

    def _on_sites(self, groups: Matrix) -> Matrix:
        """Groups of cells, as groups of the robots' variables in the same order."""
        columns = self._column_at[groups.indices]
        kept_before = np.concatenate([[0], np.cumsum(columns >= 0)])
        return ones(columns[columns >= 0], kept_before[groups.indptr], self.variables)

    @cached_property
    def blocks_by_direction(self) -> dict[str, Matrix]:
        """For each direction, a row for each block: the variables of its sites, in their order."""
        return {name: self._on_sites(blocks) for name, blocks in self.sight.blocks.items()}

    @cached_property
    def blocks(self) -> Matrix:
        """The blocks of all directions, in the order of `problem.blocks`."""
        return sparse.vstack(list(self.blocks_by_direction.values()), format="csr")

    @cached_property
    def hit_rows(self) -> list[Rows]:
        """No robot hits another. These are the rows that a formulation writes in its own way."""
        if not self.problem.goal.forbids_hits:
            return []
        room, has_lines = self.problem.rules.per_block, self.problem.has_lines
        families = []
        for direction, blocks in self.blocks_by_direction.items():
            crowded = np.flatnonzero(np.diff(blocks.indptr) > room)
            rhs = np.full(len(crowded), room)
            where = crowded
            if has_lines:  # a block of a line is known by its first cell
                cells = self.sight.blocks[direction]
                where = cells.indices[cells.indptr[crowded]]
            families.append(Rows(direction, where, has_lines, blocks[crowded], rhs))
        return families

    @cached_property
    def goal_rows(self) -> list[Rows]:
        return [self.rows_at(self.demanding)] if self.problem.goal.needs_watchers else []

    def rows_at(self, cells: Array) -> Rows:
        """The goal's rows for these cells, each of which has a demand."""
        direct, through = self.watchers(cells)
        if through is not None:
            through = -through
        demands = self.sight.demand[cells]
        if self.problem.goal.watches_every_cell:  # demand ≤ watchers
            return Rows("guard", cells, True, -direct, -demands, through)
        columns = self.decisions + np.searchsorted(self.demanding, cells)
        watched = sparse.csr_array((demands, columns, np.arange(len(cells) + 1)), direct.shape)
        rhs = np.zeros(len(cells), np.int64)  # demand · watched ≤ watchers
        return Rows("watched", cells, True, (watched - direct).tocsr(), rhs, through)

    def watchers(self, cells: Array) -> tuple[Matrix, Matrix | None]:
        """For each of the cells, the robots that hold or hit it: directly, and through blocks."""
        sight = self.sight
        if not sight.is_by_blocks:
            views = [np.sort(self._column_at[sight.watchers_of(cell)]) for cell in cells]
            return self.incidence(views), None
        blocks_of_cell = sight.blocks_at[cells]
        if (offsets := self.problem.visibility.crossings()) is None:
            times = blocks_of_cell @ self.blocks
            if self.problem.has_lines:
                return times.sign(), None
            return times.sign() - times, blocks_of_cell
        board = self.problem.board
        rows, cols = np.divmod(cells, board.cols)
        surplus = sparse.csr_array((len(cells), self.variables), dtype=np.int64)
        for down, right in offsets:  # a robot that shares several blocks must count once
            others = (rows + down) % board.rows * board.cols + (cols + right) % board.cols
            shared = (blocks_of_cell * sight.blocks_at[others]).sum(axis=1)
            robots = self._on_sites(ones(others, np.arange(len(cells) + 1), len(board.cells)))
            surplus += sparse.diags_array((shared - 1).clip(0), dtype=np.int64) @ robots
        return -surplus, blocks_of_cell

    @cached_property
    def side_rows(self) -> list[Rows]:
        """The budget, the regions and the clues, and then a user's constraints."""
        board, rules = self.problem.board, self.problem.rules
        regions = [self.columns_of(region.cells) for region in rules.regions or ()]
        clues = [self.columns_of(list(self._beside(cell))) for cell, _ in board.clues]
        kinds: list[tuple[str, int, list[Array], list[int | None]]] = [
            ("budget", 1, [np.arange(self.cells)], [rules.budget]),
            ("region-max", 1, regions, [each.max for each in rules.regions or ()]),
            ("region-min", -1, regions, [each.min for each in rules.regions or ()]),
            ("clue-max", 1, clues, [number for _, number in board.clues]),
            ("clue-min", -1, clues, [number for _, number in board.clues]),
        ]
        return [
            self._cardinality_rows(kind, sign, groups, rhs)
            for kind, sign, groups, rhs in kinds
            if any(limit is not None for limit in rhs)
        ] + self.constraint_rows

    @cached_property
    def constraint_rows(self) -> list[Rows]:
        if (stated := self.problem.rules.stated) is None:
            return []
        forms = [self.problem.encoding.binary(row.terms) for row in stated.rows]
        matrix = self.matrix_of([terms for terms, _ in forms])
        families = []
        for side, sign in (("max", 1), ("min", -1)):
            limits = [getattr(row, side) for row in stated.rows]
            where = np.flatnonzero([limit is not None for limit in limits])
            rhs = np.array([sign * (limits[at] - forms[at][1]) for at in where], np.int64)
            families.append(Rows(f"constraint-{side}", where, False, sign * matrix[where], rhs))
        return families

    def _cardinality_rows(
        self, kind: str, sign: int, groups: list[Array], rhs: Sequence[int | None]
    ) -> Rows:
        numbers = [number for number, limit in enumerate(rhs) if limit is not None]
        matrix = self.incidence([groups[number] for number in numbers])
        given = np.array([rhs[number] for number in numbers], np.int64)
        return Rows(kind, np.array(numbers), False, sign * matrix, sign * given)

    def _beside(self, cell: Cell) -> Iterator[Cell]:
        board = self.problem.board
        for down, right in SIDES:
            row, col = cell[0] + down, cell[1] + right
            if self.problem.rules.wrap or (0 <= row < board.rows and 0 <= col < board.cols):
                yield row % board.rows, col % board.cols

    @cached_property
    def families(self) -> list[Rows]:
        """All rows. The last are the two of each indicator."""
        families = [*self.hit_rows, *self.goal_rows, *self.side_rows]
        defined = np.array([each.variable for each in self.definitions], np.int64)
        halves = zip(*map(_linking_rows, self.definitions), strict=True)
        for kind, rows in zip(DEFINING, halves, strict=False):
            matrix = self.matrix_of([terms for terms, _ in rows])
            rhs = np.array([limit for _, limit in rows], np.int64)
            families.append(Rows(kind, defined, False, matrix, rhs))
        return families

    def spelled_out(self, rows: Rows) -> Matrix:
        """The rows' coefficients with each block's sum replaced by its cells."""
        if rows.through is None:
            return rows.direct
        return (rows.direct + rows.through @ self.blocks).tocsr()

    def name(self, rows: Rows, number: int) -> Row | Clique:
        """How a certificate names one of the rows. A table's block is a clique, given in full."""
        cols = self.problem.board.cols
        if rows.kind == "sight":
            cells = self.indexes[entries(rows.direct, number)].tolist()
            return Clique(tuple(divmod(at, cols) for at in cells))
        where = int(rows.where[number])
        return Row(rows.kind, divmod(where, cols) if rows.at_cells else where)

    def label(self, rows: Rows, number: int) -> str:
        """How a model file names it, such as `guard_2_0` or `region_min_0`."""
        where = int(rows.where[number])
        if rows.kind in DEFINING:
            return f"def_{number}_{DEFINING[rows.kind]}"
        if rows.kind.startswith("constraint") and (stated := self.problem.rules.stated):
            return f"{rows.kind.replace('-', '_')}_{stated.rows[where].name}"
        parts = divmod(where, self.problem.board.cols) if rows.at_cells else (where,)
        return "_".join([rows.kind.replace("-", "_"), *map(str, parts)])

    @cached_property
    def _digit_names(self) -> list[str]:
        """A binary keeps its name. The last is that of the objective's constant."""
        encoding = self.problem.encoding
        return [
            name if bounds == (0, 1) else f"{name}#{place}"
            for name, bounds in encoding.variables.items()
            for place in range(len(encoding.digits[name]))
        ] + ["#one"]

    def variable_name(self, column: int) -> str:
        if self.cells <= column < self.decisions:
            return self._digit_names[column - self.cells]
        if (number := column - self.variables + len(self.definitions)) >= 0:
            return f"indicator_{number}"
        board = self.problem.board
        row, col = divmod(int(self.keys[column]) % len(board.cells), board.cols)
        return f"{'x' if column < self.cells else 'watched'}_{row}_{col}"


Inequality = tuple[dict[int, int], int]  # terms, by a certificate's numbers, and the rhs


def _linking_rows(definition: Definition) -> tuple[Inequality, Inequality]:
    """The row that binds if the variable is 0, and the one that binds if it is 1."""
    form, at_least = dict(definition.form), definition.at_least
    lowest = sum(each for each in form.values() if each < 0)
    highest = sum(each for each in form.values() if each > 0)
    off = form | {definition.variable: at_least - 1 - highest}
    on = {key: -each for key, each in form.items()} | {definition.variable: at_least - lowest}
    return (off, at_least - 1), (on, -lowest)


def stacked(matrices: Iterable[Matrix], columns: int) -> Matrix:
    """The rows of all, even if there is none."""
    return sparse.vstack([incidence([], columns), *matrices], format="csr")


def with_defined(ones: set[int], definitions: Iterable[Definition]) -> set[int]:
    """The variables that are 1, with the indicators that this sets to 1."""
    ones = set(ones)
    for definition in definitions:
        if sum(each for key, each in definition.form if key in ones) >= definition.at_least:
            ones.add(definition.variable)
    return ones
