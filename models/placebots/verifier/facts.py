"""The problem as inequalities, read off the raw map.

A certificate only says where to look. The cells and the limit come from here, so they are true of
every legal placement. Each variable is 0 or 1, and the objective is always maximised.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from fractions import Fraction
from math import gcd, lcm
from typing import NamedTuple

from placebots.values.board import GRASS, PIN, WALL, Board, Cell, Cells
from placebots.values.certificate import Row
from placebots.values.rules import Rules
from placebots.verifier import lasers
from placebots.verifier.refusals import Rejected, brief

Terms = dict[int, int]  # a coefficient for each variable


class Inequality(NamedTuple):
    """The sum of the terms is at most the limit."""

    terms: Terms
    limit: int


class Facts:
    """`excluded` are placements that the certificate may leave out, when they are counted."""

    def __init__(self, board: Board, rules: Rules, excluded: Sequence[Cells] = ()) -> None:
        self.board = board
        self.rules = rules
        self.excluded = excluded
        self.robots = [at for at, symbol in enumerate(board.cells) if symbol not in (WALL, GRASS)]
        self.variables = set(self.robots)
        self.fixed = {self._robot(cell): 1 for cell in board.pins}
        counted = self.robots
        if rules.goal == "cover":
            counted = [len(board.cells) + at for at in self.robots]
            self.variables.update(counted)
        gains, self.unit = self._whole_gains()
        self.objective: Terms = dict(zip(counted, gains, strict=True))
        # A whole line of cells may stand in a row as one term, with a negative number. Rows that
        # share a long line then cost its length once, when `total` spells it out.
        self._lines: list[list[int]] = []
        self._line_at: dict[str, dict[Cell, int]] = defaultdict(dict)
        self._sight: dict[Cell, set[Cell]] = {}

    def _whole_gains(self) -> tuple[list[int], Fraction]:
        """The weights as the smallest whole numbers to maximise, and the value of a gain of 1."""
        sense = -1 if self.rules.goal in ("guard", "dominate") else 1
        if (table := self.rules.weights) is None:
            return [sense] * len(self.robots), Fraction(sense)
        cols = self.board.cols
        ratios = [table[at // cols][at % cols].as_integer_ratio() for at in self.robots]
        scale = lcm(*{bottom for _, bottom in ratios})
        scaled = [top * scale // bottom for top, bottom in ratios]
        divisor = sense * (gcd(*scaled) or 1)
        return [weight // divisor for weight in scaled], Fraction(divisor, scale)

    def total(self, multiples: Iterable[tuple[Inequality, int]]) -> Inequality:
        """The sum of inequalities, each times its multiplier, with every line spelled out."""
        terms: Terms = defaultdict(int)
        limit = 0
        for inequality, multiplier in multiples:
            limit += multiplier * inequality.limit
            for variable, coefficient in inequality.terms.items():
                terms[variable] += multiplier * coefficient
        if self._lines:
            for line in [variable for variable in terms if variable < 0]:
                coefficient = terms.pop(line)
                for variable in self._lines[-1 - line]:
                    terms[variable] += coefficient
        return Inequality(terms, limit)

    def clique(self, cells: Sequence[Cell]) -> Inequality:
        if self.rules.goal not in ("most", "guard") or self.rules.per_block > 1:
            raise Rejected(f"a clique proves nothing under {self.rules}")
        members = set(cells)
        for cell in members:
            if not lasers.is_open(self.board, cell):
                raise Rejected(f"a clique holds {cell}, which is not open")
            if cell not in self._sight:
                self._sight[cell] = lasers.watched_from(self.board, self.rules, cell)
            if unseen := members - self._sight[cell]:
                raise Rejected(
                    f"a clique holds {cell} and {min(unseen)}, which do not see each other"
                )
        return self._at_most(members, 1)

    def row(self, row: Row) -> Inequality:
        if isinstance(row.where, tuple):
            found = self._row_at_cell(row.kind, row.where)
        else:
            found = self._numbered_row(row.kind, row.where)
        if found is None:
            name = brief(row.name())
            raise Rejected(f"the row {name} is not true of this map under {self.rules}")
        return found

    def _row_at_cell(self, kind: str, cell: Cell) -> Inequality | None:
        board, rules = self.board, self.rules
        if not lasers.is_open(board, cell):
            return None
        if kind in rules.directions and rules.goal in ("most", "guard"):
            block = [cell, *lasers.hits(board, rules, cell, rules.directions[kind])]
            return self._at_most(block, rules.per_block)
        if kind == "guard" and rules.goal in ("guard", "dominate"):
            return Inequality(self._minus_watchers(cell), -1)
        if kind == "watched" and rules.goal == "cover":
            is_watched = len(board.cells) + self._robot(cell)
            return Inequality({is_watched: 1} | self._minus_watchers(cell), 0)
        if kind == "pin" and board.cells[self._robot(cell)] == PIN:
            return self._at_least([cell], 1)
        return None

    def _numbered_row(self, kind: str, number: int) -> Inequality | None:
        regions = self.rules.regions or ()
        if kind == "upper" and number in self.variables:
            return Inequality({number: 1}, 1)
        if kind == "budget" and number == 0 and self.rules.budget is not None:
            return Inequality(dict.fromkeys(self.robots, 1), self.rules.budget)
        if kind in ("region-min", "region-max") and 0 <= number < len(regions):
            region = regions[number]
            if kind == "region-min" and region.min is not None:
                return self._at_least(region.cells, region.min)
            if kind == "region-max" and region.max is not None:
                return self._at_most(region.cells, region.max)
        if kind in ("clue-min", "clue-max") and 0 <= number < len(self.board.clues):
            cell, clue = self.board.clues[number]
            around = lasers.beside(self.board, self.rules, cell)
            return (
                self._at_least(around, clue) if kind == "clue-min" else self._at_most(around, clue)
            )
        if kind == "other" and 0 <= number < len(self.excluded):
            # Another placement lacks one of these robots, or has one elsewhere.
            robots = self.excluded[number].indexes
            terms = dict.fromkeys(self.robots, -1) | dict.fromkeys(robots, 1)
            return Inequality(terms, len(robots) - 1)
        return None

    def _robot(self, cell: Cell) -> int:
        return cell[0] * self.board.cols + cell[1]

    def _robots_on(self, cells: Iterable[Cell]) -> list[int]:
        return [at for at in map(self._robot, cells) if at in self.variables]

    def _at_most(self, cells: Iterable[Cell], most: int) -> Inequality:
        return Inequality(dict.fromkeys(self._robots_on(cells), 1), most)

    def _at_least(self, cells: Iterable[Cell], least: int) -> Inequality:
        return Inequality(dict.fromkeys(self._robots_on(cells), -1), -least)

    def _minus_watchers(self, cell: Cell) -> Terms:
        """Minus the number of robots that hold or hit the cell."""
        board, rules = self.board, self.rules
        if rules.laser_reach is not None or rules.wrap or rules.moves is not None:
            return dict.fromkeys(self._robots_on(lasers.watched_from(board, rules, cell)), -1)
        # Here the cell's lines meet only in the cell itself, which they would count too often.
        terms = {self._robot(cell): len(rules.directions) - 1}
        for name, step in rules.directions.items():
            line_at = self._line_at[name]
            if cell not in line_at:
                line = lasers.line_through(board, rules, cell, step)
                self._lines.append(self._robots_on(line))
                line_at.update(dict.fromkeys(line, -len(self._lines)))
            terms[line_at[cell]] = -1
        return terms
