"""The problem as inequalities, read off the raw map.

A certificate only says where to look. The cells and the limit come from here, so they are true of
every legal placement. Each variable is 0 or 1, and the objective is always maximised. There is one
for each site and, where watched cells count, for each cell that has a demand. A user's integers
are written in binary digits.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from fractions import Fraction
from functools import cached_property
from itertools import combinations, compress
from math import gcd, lcm
from typing import NamedTuple

from placebots.model.board import PIN, Board, Cell, Cells
from placebots.model.certificate import Row
from placebots.model.constraints import Encoding
from placebots.model.rules import Rules, Step
from placebots.model.tables import by_index
from placebots.verifier import lasers, sight
from placebots.verifier.placement import sense
from placebots.verifier.refusals import Rejected, brief, check_time, check_understood

# A few bytes of a certificate can name a long row, so memory needs a limit of its own.
MAX_TERMS = 30_000_000
MAX_TERMS_PER_CELL = 10  # on a board so large that this is more
MAX_MEETINGS = 32  # of a cell's lines; with more, its watchers are listed one by one

Terms = dict[int, int]  # a coefficient for each variable
_ALL_ROBOTS = -1  # the first shared term


class Inequality(NamedTuple):
    """The sum of the terms is at most the limit."""

    terms: Terms
    limit: int


class Facts:
    """`excluded` are placements that the certificate may leave out, when they are counted.

    A long set of cells that many rows share stands in them as one term, with a negative number.
    It then costs its length once, when `total` spells it out.
    """

    def __init__(self, board: Board, rules: Rules, excluded: Sequence[Cells] = ()) -> None:
        check_understood(board, rules)
        self.board = board
        self.rules = rules
        self.excluded = excluded
        self.demand = by_index(rules.demand, board)
        self._is_site = bytearray(by_index(rules.sites, board))
        self.robots = list(compress(range(len(board.cells)), self._is_site))
        self.variables = set(self.robots)
        self.fixed = dict.fromkeys(lasers.indexes(board, board.pins), 1)
        objective, self.unit = self._integer_objective()
        if rules.goal == "cover":
            self.objective = {
                len(board.cells) + at: objective[at] for at in objective if self.demand[at]
            }
            self.variables.update(self.objective)
        else:
            self.objective = {at: objective[at] for at in self.robots}
        self._encoding = Encoding(rules.stated, board)
        self.variables.update(self._encoding.numbers)
        self.fixed |= self._encoding.fixed
        if self._encoding.objective is not None:
            self.objective, self.unit = self._known(self._encoding.objective), self._encoding.unit
        self._shared: dict[int, list[int]] = {_ALL_ROBOTS: self.robots}
        self._line_at: dict[str, dict[int, int]] = defaultdict(dict)
        self._sight: dict[int, set[int]] = {}
        self._terms_held = 0
        self.symmetries: dict[int, dict[int, int]] = {}  # by their numbers as lemmas

    def _integer_objective(self) -> tuple[Terms, Fraction]:
        """The weights as coprime integers to maximise, and what one unit of those is worth."""
        sign = sense(self.rules)
        if self.rules.weights is None and self.rules.goal != "cover":  # a plan has few sites
            return dict.fromkeys(self.robots, sign), Fraction(sign)
        cells = [at for at, symbol in enumerate(self.board.cells) if symbol in lasers.OPEN_CELLS]
        if (table := self.rules.weights) is None:
            return dict.fromkeys(cells, sign), Fraction(sign)
        cols = self.board.cols
        ratios = [table[at // cols][at % cols].as_integer_ratio() for at in cells]
        scale = lcm(*{bottom for _, bottom in ratios})
        scaled = [top * scale // bottom for top, bottom in ratios]
        divisor = gcd(*scaled) or 1
        objective = {at: sign * weight // divisor for at, weight in zip(cells, scaled, strict=True)}
        return objective, Fraction(sign * divisor, scale)

    def hold(self, terms: int) -> None:
        """Count terms that stay in memory until the check ends."""
        self._terms_held += terms
        limit = max(MAX_TERMS, MAX_TERMS_PER_CELL * len(self.board.cells))
        if self._terms_held > limit:
            raise Rejected(f"the certificate's lemmas pass the limit of {limit:,} terms")

    def total(self, multiples: Iterable[tuple[Inequality, int]]) -> Inequality:
        """The sum of inequalities, each times its multiplier, in variables alone."""
        terms: Terms = defaultdict(int)
        limit = 0
        for inequality, multiplier in multiples:
            limit += multiplier * inequality.limit
            for variable, coefficient in inequality.terms.items():
                terms[variable] += multiplier * coefficient
        for shared in [variable for variable in terms if variable < 0]:
            if coefficient := terms.pop(shared):
                for variable in self._shared[shared]:
                    terms[variable] += coefficient
        return Inequality(terms, limit)

    def spelled_out(
        self, rows: Iterable[Inequality], deadline: float | None
    ) -> Iterator[Inequality]:
        """Each in variables alone, and with no coefficient 0."""
        for row in rows:
            check_time(deadline)
            terms, limit = self.total([(row, 1)])
            yield Inequality({variable: each for variable, each in terms.items() if each}, limit)

    def touching(self, rows: Iterable[Inequality], variables: set[int]) -> Iterator[Inequality]:
        """Those that may have one of these variables."""
        shared = {term for term, cells in self._shared.items() if not variables.isdisjoint(cells)}
        shared |= variables
        return (row for row in rows if not shared.isdisjoint(row.terms))

    def abridged(self, terms: Terms) -> Terms:
        """The number of all robots as its shared term, so that it cancels at no cost."""
        is_all = len(terms) == len(self.robots) and terms == dict.fromkeys(self.robots, 1)
        return {_ALL_ROBOTS: 1} if is_all else terms

    def clique(self, cells: Sequence[Cell], deadline: float | None = None) -> Inequality:
        board, rules = self.board, self.rules
        if rules.goal not in ("most", "guard") or rules.per_block > 1:
            raise Rejected(f"a clique proves nothing under {rules}")
        members = lasers.indexes(board, cells)
        if closed := [at for at in members if board.cells[at] not in lasers.OPEN_CELLS]:
            raise Rejected(f"a clique holds {divmod(min(closed), board.cols)}, which is not open")
        for at in members:
            check_time(deadline)
            if at not in self._sight:
                self._sight[at] = set(sight.watched_from(board, rules, at))
                self.hold(len(self._sight[at]))
            if unseen := members - self._sight[at]:
                pair = f"{divmod(at, board.cols)} and {divmod(min(unseen), board.cols)}"
                raise Rejected(f"a clique holds {pair}, which do not see each other")
        return self._at_most(members, 1)

    def row(self, row: Row) -> Inequality:
        if isinstance(row.where, tuple):
            found = self._row_at_cell(row.kind, row.where[0] * self.board.cols + row.where[1])
        else:
            found = self._numbered_row(row.kind, row.where)
        if found is None:
            name = brief(row.name())
            raise Rejected(f"the row {name} is not true of this map under {self.rules}")
        return found

    def _row_at_cell(self, kind: str, at: int) -> Inequality | None:
        board, rules = self.board, self.rules
        if board.cells[at] not in lasers.OPEN_CELLS:
            return None
        step = rules.directions.get(kind) if sight.has_lines(board, rules) else None
        if step and rules.goal in ("most", "guard"):
            return self._at_most([at, *lasers.hits(board, rules, at, step)], rules.per_block)
        demand = self.demand[at]
        if kind == "guard" and rules.goal in ("guard", "dominate") and demand:
            return Inequality(self._minus_watchers(at), -demand)
        if kind == "watched" and rules.goal == "cover" and demand:
            return Inequality({len(board.cells) + at: demand} | self._minus_watchers(at), 0)
        if kind == "pin" and board.cells[at] == PIN:
            return self._at_least([at], 1)
        return None

    def _numbered_row(self, kind: str, number: int) -> Inequality | None:
        board, rules = self.board, self.rules
        regions = rules.regions or ()
        if kind == "upper" and number in self.variables:
            return Inequality({number: 1}, 1)
        if kind == "budget" and number == 0 and rules.budget is not None:
            return self._at_most(self.robots, rules.budget)
        if 0 <= number < len(regions):
            region = regions[number]
            if kind == "region-min" and region.min is not None:
                return self._at_least(lasers.indexes(board, region.cells), region.min)
            if kind == "region-max" and region.max is not None:
                return self._at_most(lasers.indexes(board, region.cells), region.max)
        if 0 <= number < len(board.clues):
            cell, clue = board.clues[number]
            if kind == "clue-min":
                return self._at_least(lasers.beside(board, rules, cell), clue)
            if kind == "clue-max":
                return self._at_most(lasers.beside(board, rules, cell), clue)
        if rules.stated is not None and 0 <= number < len(rules.stated.rows):
            _, named, least, most = rules.stated.rows[number]
            terms, constant = self._encoding.binary(named)
            if kind == "constraint-min" and least is not None:
                return Inequality(self._known(terms, -1), constant - least)
            if kind == "constraint-max" and most is not None:
                return Inequality(self._known(terms), most - constant)
        if kind == "other" and 0 <= number < len(self.excluded):
            # Robots on these cells, less robots elsewhere: only this placement has their number.
            robots = self.excluded[number].indexes
            return Inequality(dict.fromkeys(robots, 2) | {_ALL_ROBOTS: -1}, len(robots) - 1)
        return None

    def _known(self, terms: Terms, sign: int = 1) -> Terms:
        """A cell that has no variable holds no robot, or does not count as watched."""
        return {number: sign * each for number, each in terms.items() if number in self.variables}

    def _at_most(self, cells: Iterable[int], most: int) -> Inequality:
        return Inequality({at: 1 for at in cells if at in self.variables}, most)

    def _at_least(self, cells: Iterable[int], least: int) -> Inequality:
        return Inequality({at: -1 for at in cells if at in self.variables}, -least)

    def _minus_watchers(self, at: int) -> Terms:
        """Minus the number of robots that hold or hit the cell."""
        board, rules = self.board, self.rules
        if self._meetings is None:
            return self._at_least(sight.watched_from(board, rules, at, self._is_site), 1).terms
        terms = {}
        for name, step in rules.directions.items():
            line_at = self._line_at[name]
            if at not in line_at:
                line = lasers.line_through(board, rules, at, step)
                number = -1 - len(self._shared)
                self._shared[number] = list(line & self.variables)
                line_at.update(dict.fromkeys(line, number))
            terms[line_at[at]] = -1
        # A robot that stands on several of these lines must count once.
        row, col = divmod(at, board.cols)
        for down, right in self._meetings:
            other = (row + down) % board.rows * board.cols + (col + right) % board.cols
            lines = sum(line_at.get(other) == line_at[at] for line_at in self._line_at.values())
            if lines > 1 and other in self.variables:
                terms[other] = lines - 1
        return terms

    @cached_property
    def _meetings(self) -> list[Step] | None:
        """Where, as seen from a cell, two of its whole lines can meet. None unless that is rare."""
        rows, cols, rules = self.board.rows, self.board.cols, self.rules
        steps = rules.directions.values()
        if not sight.has_lines(self.board, rules) or rules.laser_reach is not None:
            return None
        if not rules.wrap:
            has_parallels = any(a * d == b * c for (a, b), (c, d) in combinations(steps, 2))
            return None if has_parallels else [(0, 0)]
        lines: Counter[Step] = Counter()
        for down, right in steps:
            period = lcm(rows // gcd(down, rows), cols // gcd(right, cols))
            lines.update((turn * down % rows, turn * right % cols) for turn in range(period))
        meetings = [offset for offset, count in lines.items() if count > 1]
        return meetings if len(meetings) <= MAX_MEETINGS else None
