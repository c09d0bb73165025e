"""The part of the file that a referee must take on trust, or read: the problem's own rows."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise

from placebots.lab.vipr.writer import Writer, Written
from placebots.reduction.definitions import linking_rows, with_defined
from placebots.reduction.problem import Problem
from placebots.reduction.program import Program, Rows
from placebots.values.board import Cell, Cells
from placebots.values.certificate import Clique, Definition, Row
from placebots.verifier.placement import watched_cells


class Statement:
    """Variables, objective, bounds, pins and rows.

    For a count, one more row leaves out each of the `listed` placements. Only the `definitions`
    come from a certificate: the format cannot derive a new variable.
    """

    def __init__(
        self, problem: Problem, listed: Sequence[Sequence[Cell]], definitions: Sequence[Definition]
    ) -> None:
        self.problem = problem
        self.definitions = definitions
        self.program = program = Program(problem)
        self.keys = [*program.keys.tolist(), *(each.variable for each in definitions)]
        self.variable_of = {key: number for number, key in enumerate(self.keys)}
        self.gains = {number: gain for number, gain in enumerate(program.gains.tolist()) if gain}
        unit = problem.gains.unit
        factor = unit.numerator if unit.denominator == 1 else unit  # whole numbers are faster
        objective = {variable: gain * factor for variable, gain in self.gains.items()}
        names = [program.variable_name(variable) for variable in range(program.variables)]
        names += [f"indicator_{number}" for number in range(len(definitions))]
        self.writer = Writer(names, objective, problem.goal.minimises)

        self.pins = {self.robot(cell): self._state_pin(cell) for cell in problem.board.pins}
        self.blocks_at: list[list[Written]] = [[] for _ in range(program.cells)]
        for rows in program.hit_rows:
            for block in self._state(rows):
                for robot in block.terms:
                    self.blocks_at[robot].append(block)
        self.named: dict[Row | Clique, Written] = {}
        for rows in [*program.goal_rows, *program.side_rows]:
            for number, row in enumerate(self._state(rows)):
                self.named[program.name(rows, number)] = row
        for number, placement in enumerate(listed):
            self.named[Row("other", number)] = self._state_other(number, placement)
        for number, definition in enumerate(definitions):
            self._state_definition(number, definition)
        if not self.writer.constraints:  # the checker reads no file without one
            self.writer.state("no_open_cell", self.writer.side({}), 0)

    def robot(self, cell: Cell) -> int:
        return self.variable_of[cell[0] * self.problem.board.cols + cell[1]]

    def robots(self, cells: Iterable[Cell]) -> set[int]:
        """The variables of those cells that are sites."""
        keys = (row * self.problem.board.cols + col for row, col in cells)
        return {self.variable_of[key] for key in keys if key in self.variable_of}

    def ones(self, placement: Sequence[Cell]) -> set[int]:
        """The variables that are 1 under a placement."""
        board = self.problem.board
        ones = self.robots(placement)
        if self.problem.goal.counts_watched_cells:
            watched = watched_cells(board, self.problem.rules, Cells.of(placement, board.cols))
            ones.update(self.variable_of[len(board.cells) + at] for at in watched.indexes)
        keys = with_defined({self.keys[variable] for variable in ones}, self.definitions)
        return {self.variable_of[key] for key in keys}

    def _state_definition(self, number: int, definition: Definition) -> None:
        halves = zip(("define", "defined"), ("off", "on"), linking_rows(definition), strict=True)
        for kind, word, (terms, limit) in halves:
            side = self.writer.side({self.variable_of[key]: a for key, a in terms.items() if a})
            row = self.writer.state(f"def_{number}_{word}", side, limit)
            self.named[Row(kind, definition.variable)] = row

    def _state_pin(self, cell: Cell) -> Written:
        side = self.writer.side({self.robot(cell): -1})
        return self.writer.state(f"pin_{cell[0]}_{cell[1]}", side, -1)

    def _state_other(self, number: int, placement: Sequence[Cell]) -> Written:
        """Robots on these cells, less robots elsewhere: only this placement has their number."""
        elsewhere = dict.fromkeys(range(self.program.cells), -1)
        side = self.writer.side(elsewhere | dict.fromkeys(self.robots(placement), 1))
        return self.writer.state(f"other_{number}", side, len(placement) - 1)

    def _state(self, rows: Rows) -> Iterator[Written]:
        matrix = self.program.spelled_out(rows)
        variables = matrix.indices.tolist()
        coefficients = matrix.data.tolist()
        for number, (begin, end) in enumerate(pairwise(matrix.indptr.tolist())):
            terms = dict(zip(variables[begin:end], coefficients[begin:end], strict=True))
            label = self.program.label(rows, number)
            yield self.writer.state(label, self.writer.side(terms), int(rows.limits[number]))
