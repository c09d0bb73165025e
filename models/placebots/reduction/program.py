"""The problem as rows: the one statement that formulations, the prover and export share.

    maximise  gains · v   subject to   matrix · (v, sums) ≤ limits,   v of 0s and 1s

`v` has a robot for each open cell and, where the goal counts watched cells, a second variable
for each. `sums` are the robots in each block. Through them a guard row has three nonzeros for a
rook, however long its lines are.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain

import numpy as np
from scipy import sparse

from placebots.reduction.arrays import Array, Matrix, whole_numbers
from placebots.reduction.problem import Problem
from placebots.reduction.runs import blocks_of
from placebots.reduction.sizes import lines_meet_once
from placebots.values.board import Cell, Cells
from placebots.values.certificate import Row

SIDES = ((-1, 0), (1, 0), (0, -1), (0, 1))


@dataclass(frozen=True)
class Rows:
    """Rows of one kind. Each is known by its entry in `where`: a cell's index, or a number."""

    kind: str
    where: Array
    at_cells: bool
    direct: Matrix  # coefficients of the variables
    limits: Array
    through: Matrix | None = None  # coefficients of the blocks' sums


class Program:
    def __init__(self, problem: Problem) -> None:
        self.problem = problem
        self.indexes = np.array(problem.indexes, np.int64)
        self.cells = len(self.indexes)
        self.keys = self.indexes  # how a certificate names each variable
        gains = problem.gains.amounts
        if problem.goal.counts_watched_cells:
            self.keys = np.concatenate([self.indexes, self.indexes + len(problem.board.cells)])
            gains = [0] * self.cells + gains
        self.gains = whole_numbers(gains)
        self.variables = len(self.keys)
        self.pinned = np.zeros(self.variables, bool)
        self.pinned[self.columns_of(problem.board.pins)] = True

    @cached_property
    def _column_at(self) -> Array:
        columns = np.full(len(self.problem.board.cells), -1, np.int32)
        columns[self.indexes] = np.arange(self.cells)
        return columns

    def columns_of(self, cells: Sequence[Cell]) -> Array:
        """The robots' variables on those of the cells that are open, each once."""
        cols = self.problem.board.cols
        columns = self._column_at[np.array([row * cols + col for row, col in cells], np.int64)]
        return np.unique(columns[columns >= 0])

    def robots_of(self, placement: Cells) -> Array:
        """For each open cell, whether it holds a robot."""
        return np.isin(self.indexes, np.asarray(placement.indexes))

    def placement(self, point: Array) -> Cells:
        """The cells whose robots' variables are above 0."""
        taken = self.indexes[point[: self.cells] > 0]
        return Cells(taken.astype(np.int32).tobytes(), self.problem.board.cols)

    def incidence(self, groups: Sequence[Sequence[int]] | Sequence[Array]) -> Matrix:
        """A row of 1s for each group of variables."""
        ends = np.cumsum([0, *map(len, groups)])
        columns = np.fromiter(chain.from_iterable(groups), np.int32, ends[-1])
        return self._ones(columns, ends)

    def _ones(self, columns: Array, ends: Array) -> Matrix:
        ones = np.ones(len(columns), np.int64)
        return sparse.csr_array((ones, columns, ends), (len(ends) - 1, self.variables))

    @cached_property
    def blocks_by_direction(self) -> dict[str, Matrix]:
        """Each block's cells, in their order along it."""
        found = {}
        for direction, runs in self.problem.runs.items():
            if (reach := self.problem.rules.laser_reach) is None:
                cells = np.asarray(runs.cell)
                ends = np.array(runs.start)
            else:
                windows = list(blocks_of(runs, reach))
                cells = np.fromiter(chain.from_iterable(windows), np.int64)
                ends = np.cumsum([0, *map(len, windows)])
            found[direction] = self._ones(self._column_at[cells], ends)
        return found

    @cached_property
    def blocks(self) -> Matrix:
        """A row for each of `problem.blocks`."""
        return sparse.vstack(list(self.blocks_by_direction.values()), format="csr")

    @cached_property
    def hit_rows(self) -> list[Rows]:
        """No robot hits another. These are the rows that a formulation writes in its own way."""
        if not self.problem.goal.forbids_hits:
            return []
        room = self.problem.rules.per_block
        families = []
        for direction, blocks in self.blocks_by_direction.items():
            crowded = np.flatnonzero(np.diff(blocks.indptr) > room)
            heads = self.indexes[blocks.indices[blocks.indptr[crowded]]]
            limits = np.full(len(crowded), room)
            families.append(Rows(direction, heads, True, blocks[crowded], limits))
        return families

    @cached_property
    def goal_rows(self) -> list[Rows]:
        goal = self.problem.goal
        if not goal.needs_watchers:
            return []
        direct, through = self._watchers()
        if through is not None:
            through = -through
        if goal.watches_every_cell:  # 1 ≤ watchers
            return [Rows("guard", self.indexes, True, -direct, np.full(self.cells, -1), through)]
        watched = sparse.eye_array(self.cells, self.variables, k=self.cells, dtype=np.int64)
        limits = np.zeros(self.cells, np.int64)  # watched ≤ watchers
        return [Rows("watched", self.indexes, True, (watched - direct).tocsr(), limits, through)]

    def _watchers(self) -> tuple[Matrix, Matrix | None]:
        """For each cell, the robots that hold or hit it: directly, and through blocks."""
        blocks_of_cell = self.blocks.T.tocsr()[: self.cells]
        if not lines_meet_once(self.problem):
            return (blocks_of_cell @ self.blocks).sign(), None
        own = sparse.eye_array(self.cells, self.variables, dtype=np.int64, format="csr")
        return (1 - len(self.blocks_by_direction)) * own, blocks_of_cell

    @cached_property
    def side_rows(self) -> list[Rows]:
        """The budget, the regions and the clues: so many robots on these cells."""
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
            self._limited(kind, sign, groups, limits)
            for kind, sign, groups, limits in kinds
            if any(limit is not None for limit in limits)
        ]

    def _limited(
        self, kind: str, sign: int, groups: list[Array], limits: Sequence[int | None]
    ) -> Rows:
        numbers = [number for number, limit in enumerate(limits) if limit is not None]
        matrix = self.incidence([groups[number] for number in numbers])
        given = np.array([limits[number] for number in numbers], np.int64)
        return Rows(kind, np.array(numbers), False, sign * matrix, sign * given)

    def _beside(self, cell: Cell) -> Iterator[Cell]:
        board = self.problem.board
        for down, right in SIDES:
            row, col = cell[0] + down, cell[1] + right
            if self.problem.rules.wrap or (0 <= row < board.rows and 0 <= col < board.cols):
                yield row % board.rows, col % board.cols

    @property
    def families(self) -> list[Rows]:
        return [*self.hit_rows, *self.goal_rows, *self.side_rows]

    def spelled_out(self, rows: Rows) -> Matrix:
        """The rows' coefficients with each block's sum replaced by its cells."""
        if rows.through is None:
            return rows.direct
        return (rows.direct + rows.through @ self.blocks).tocsr()

    def name(self, rows: Rows, number: int) -> Row:
        """How a certificate names one of the rows."""
        where = int(rows.where[number])
        return Row(rows.kind, divmod(where, self.problem.board.cols) if rows.at_cells else where)

    def label(self, rows: Rows, number: int) -> str:
        """How a model file names it, such as `guard_2_0` or `region_min_0`."""
        where = self.name(rows, number).where
        parts = where if isinstance(where, tuple) else (where,)
        return "_".join([rows.kind.replace("-", "_"), *map(str, parts)])

    def variable_name(self, column: int) -> str:
        row, col = divmod(int(self.indexes[column % self.cells]), self.problem.board.cols)
        return f"{'x' if column < self.cells else 'watched'}_{row}_{col}"
