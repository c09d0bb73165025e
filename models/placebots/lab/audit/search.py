"""Search small boards for a counterexample to a formulation, and shrink the one that is found."""

import math
import random
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import count, product
from typing import Any, TypeVar

from placebots.errors import InputError
from placebots.lab.audit.exact import Undecided
from placebots.lab.audit.examine import Trial, examine, is_below, placements_to_try, row_to_blame
from placebots.lab.audit.report import Audit, Difference, Finding
from placebots.limits import now
from placebots.model.board import GRASS, OPEN, PIN, WALL, Board
from placebots.model.rules import TABLES, Region, Rules, checked_rules
from placebots.problem import Problem
from placebots.run.methods import Method
from placebots.run.models import builder
from placebots.run.plugins import UserCodeError
from placebots.verifier import OutOfTime

MAX_SIDE = 8  # of a seeded board
SYMBOLS = (OPEN, GRASS, WALL)
ALWAYS_TRIED = 6  # cells
REPORT_SECONDS = 0.25
SHRINK_SECONDS = 1.0  # past the deadline
GROWTH = 1.5  # of the time for a board, with one cell more

T = TypeVar("T", Finding, Difference)


def shapes(cells: int) -> list[tuple[int, int]]:
    return [(rows, cells // rows) for rows in range(1, cells + 1) if cells % rows == 0]


def count_boards(cells: int) -> int:
    return len(shapes(cells)) * int(len(SYMBOLS) ** cells)


def every_board(cells: int) -> Iterator[Board]:
    """All boards with this many cells, the most open first."""
    fillings = sorted(map(bytes, product(SYMBOLS, repeat=cells)), key=lambda f: -f.count(OPEN))
    for filling in fillings:
        for rows, cols in shapes(cells):
            yield Board(rows, cols, filling)


def seeded_boards(seed: int, above: int) -> Iterator[Board]:
    """Random boards without end, cycling through the shapes of more than `above` cells."""
    rng = random.Random(seed)
    sides = range(1, MAX_SIDE + 1)
    larger = [(rows, cols) for rows in sides for cols in sides if rows * cols > above]
    larger.sort(key=lambda shape: shape[0] * shape[1])
    for turn in count():
        for rows, cols in larger:
            if turn == 0:
                yield Board(rows, cols, bytes([OPEN]) * (rows * cols))
            for _ in range(max(1, 72 // (rows * cols))):
                yield _random_board(rng, rows, cols)


def _random_board(rng: random.Random, rows: int, cols: int) -> Board:
    """Some have a pinned robot or a clue, which no board tried in order has."""
    shares = (1, rng.choice([0, 0.2, 0.6]), rng.choice([0.1, 0.3]))
    cells = bytearray(rng.choices(SYMBOLS, shares, k=rows * cols))
    at = rng.randrange(len(cells))
    clues = []
    extra = rng.random()
    if extra < 0.15:
        cells[at] = PIN
    elif extra < 0.3:
        cells[at] = WALL
        clues.append((divmod(at, cols), rng.randint(0, 2)))
    return Board(rows, cols, bytes(cells), tuple(clues))


def simpler_boards(board: Board) -> Iterator[Board]:
    """The boards with one row or column fewer, no clues, no pins, or one open cell fewer."""
    rows, cols = list(range(board.rows)), list(range(board.cols))
    if board.rows > 1:
        yield from (_part(board, rows[:at] + rows[at + 1 :], cols) for at in rows)
    if board.cols > 1:
        yield from (_part(board, rows, cols[:at] + cols[at + 1 :]) for at in cols)
    if board.clues:
        yield replace(board, clues=())
    if board.pins:
        yield replace(board, cells=board.cells.replace(bytes([PIN]), bytes([OPEN])))
    for at, symbol in enumerate(board.cells):
        if symbol == OPEN:
            yield replace(board, cells=board.cells[:at] + bytes([GRASS]) + board.cells[at + 1 :])


def _part(board: Board, rows: list[int], cols: list[int]) -> Board:
    cells = bytes(board.cells[row * board.cols + col] for row in rows for col in cols)
    clues = tuple(
        ((rows.index(row), cols.index(col)), number)
        for (row, col), number in board.clues
        if row in rows and col in cols
    )
    return Board(len(rows), len(cols), cells, clues)


def problem_on(board: Board, rules: Rules) -> Problem:
    """Tables and regions belong to one map, so they are repeated and folded to fit this one."""
    given = {name: getattr(rules, name) for name in TABLES}
    tables: dict[str, Any] = {
        name: _repeated(table, board) for name, table in given.items() if isinstance(table, tuple)
    }
    if "sites" in tables:
        for row, col in board.pins:
            tables["sites"][row][col] = 1
    rules = replace(rules, **tables)
    if rules.regions is not None:
        rules = replace(rules, regions=[_folded(region, board) for region in rules.regions])
    return Problem(board, checked_rules(rules, board))


def _repeated(given: Sequence[Sequence[Any]], board: Board) -> list[list[Any]]:
    table = [list(row) or [1] for row in given] or [[1]]
    lines = [table[row % len(table)] for row in range(board.rows)]
    return [[line[col % len(line)] or 0 for col in range(board.cols)] for line in lines]


def _folded(region: Region, board: Board) -> Region:
    cells = {(row % board.rows, col % board.cols) for row, col in region.cells}
    return replace(region, cells=tuple(sorted(cells)))


class Search:
    """The state of an audit. The boards of up to `ALWAYS_TRIED` cells have their own deadline."""

    def __init__(
        self, report: Audit, methods: list[Method], seed: int, deadline: float, final: float
    ) -> None:
        self.report = report
        self.builder, *self.against = (builder(method, seed) for method in methods)
        self.seed = seed
        self.deadline = deadline  # of the current phase
        self.final_deadline = final
        self.at_hand = ""  # the latest map, for a message

    def run(self) -> Iterator[Audit]:
        """Yields the audit so far now and then, and at the end."""
        reported = now()
        for board in self._boards():
            if now() > self.deadline or self._is_settled():
                break
            known = self.report.findings, self.report.undecided
            try:
                self._try(board)
            except Undecided as cause:
                self._count_undecided(str(cause))
            except UserCodeError as error:
                raise InputError(f"on the map {self.at_hand}: {error}") from None
            except OutOfTime:
                break
            has_news = known != (self.report.findings, self.report.undecided)
            if has_news or now() > reported + REPORT_SECONDS:
                reported = now()
                yield self.report
        yield self.report

    def _is_settled(self) -> bool:
        """A model that is only tight may be so on purpose, and is searched for worse."""
        return self.report.against is None and any(each.is_grave for each in self.report.findings)

    def _boards(self) -> Iterator[Board]:
        """Every board while the next size fits in a quarter of the time left; then seeded ones."""
        for cells in count(1):
            began = now()
            before = self.report.boards
            yield from every_board(cells)
            is_complete = self.report.boards - before == count_boards(cells)
            if is_complete and self.report.complete_to == cells - 1:
                self._update(complete_to=cells)
            if cells >= ALWAYS_TRIED:
                self.deadline = self.final_deadline
                each = GROWTH * (now() - began) / count_boards(cells)
                if each * count_boards(cells + 1) > (self.deadline - now()) / 4:
                    break
        yield from seeded_boards(self.seed, above=ALWAYS_TRIED)

    def _trial(self, board: Board, deadline: float = math.inf) -> Trial:
        self.at_hand = "/".join(str(board).splitlines())
        return Trial(self.builder, problem_on(board, self.report.rules), deadline)

    def _update(self, **fields: Any) -> None:
        self.report = replace(self.report, **fields)

    def _count_undecided(self, cause: str) -> None:
        why = self.report.why_undecided or f"on the map {self.at_hand}, {cause}"
        self._update(undecided=self.report.undecided + 1, why_undecided=why)

    def _try(self, board: Board) -> None:
        trial = self._trial(board, self.deadline)
        difference = self._difference(trial)  # first, as examining may add rows
        placements = placements_to_try(trial, self.seed)
        finding = examine(trial, placements)
        report = self.report
        self._update(
            boards=report.boards + 1,
            placements=report.placements + len(placements),
            largest=max(report.largest, len(board.cells)),
            largest_m=max(report.largest_m, trial.matrix.largest_m),
        )
        if finding is not None and finding.fault == "tight" and finding.optimum_lost is None:
            self._count_undecided("it is not settled whether the optimum is lost")
        if finding is not None and finding.is_worse_than(report.findings):
            self._note(finding)
        if difference is not None:
            self._count(difference)

    def _note(self, finding: Finding) -> None:
        def same_fault(trial: Trial) -> Finding | None:
            found = examine(trial, placements_to_try(trial, self.seed))
            if found is None or (found.fault, found.is_grave) != (finding.fault, finding.is_grave):
                return None
            return found

        smallest = self._shrunk(finding, same_fault)
        with suppress(Undecided):  # the fault stands, even if no row can be named
            trial = self._trial(smallest.board)
            examine(trial, placements_to_try(trial, self.seed))  # which may add the rows to blame
            smallest = replace(smallest, row=row_to_blame(trial, smallest))
        self._update(findings=(*self.report.findings, smallest))

    def _difference(self, trial: Trial) -> Difference | None:
        if self.report.against is None:
            return None
        ours = trial.lp_objective()
        theirs = Trial(self.against[0], trial.problem).lp_objective()
        if not is_below(ours, theirs) and not is_below(theirs, ours):
            return None
        bounds = trial.as_value(ours), trial.as_value(theirs)
        return Difference(trial.problem.board, *bounds, is_stronger=ours < theirs)

    def _count(self, difference: Difference) -> None:
        report, won = self.report, difference.is_stronger
        self._update(stronger=report.stronger + won, weaker=report.weaker + (not won))
        if report.differs is None:
            self._update(differs=self._shrunk(difference, self._difference))

    def _shrunk(self, found: T, again: Callable[[Trial], T | None]) -> T:
        """Shrink its board greedily, for as long as `again` finds the same there."""
        board = found.board
        if len(board.cells) <= self.report.complete_to + 1 and not board.pins + board.clues:
            return found
        for simpler in simpler_boards(board):
            if now() > self.deadline + SHRINK_SECONDS:
                break
            with suppress(Undecided):
                if (smaller := again(self._trial(simpler))) is not None:
                    return self._shrunk(smaller, again)
        return found
