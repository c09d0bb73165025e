"""Making a failing input smaller: fewer cases, then fewer rows and columns, then plainer cells."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np

from placebots.formats.arrays import as_board, as_grid
from placebots.formats.dialects import Dialect
from placebots.formats.writing import respelled
from placebots.stresstest.inputs import is_allowed
from placebots.values.board import GRASS, OPEN, WALL, Board

Cases = tuple[Board, ...]


def shrink(cases: Cases, dialect: Dialect, fails: Callable[[Cases], bool]) -> Iterator[Cases]:
    """The smallest failing input so far, after every trial, so that the caller can stop."""
    tried = {cases}
    before = None
    while cases != before:
        before = cases
        for move in (_fewer_cases, _fewer_lines, _turned, _plainer):
            for step in _steps(cases, by_cells=move is _plainer):
                candidates = move(cases, step, dialect)
                while candidate := next(candidates, None):
                    if candidate in tried or not all(is_allowed(b, dialect) for b in candidate):
                        continue
                    tried.add(candidate)
                    if fails(candidate):  # a step is kept for as long as it helps
                        cases = candidate
                        candidates = move(cases, step, dialect)
                    yield cases


def _steps(cases: Cases, by_cells: bool) -> Iterator[int]:
    """How many cases, lines or cells a move takes at once: half of them, a quarter, and so on."""
    side = max(max(board.rows, board.cols) for board in cases)
    step = max(len(cases), side * side if by_cells else side)
    while step := step // 2:
        yield step


def _spans(length: int, step: int) -> list[range]:
    """From the end, which keeps the numbering of what stays."""
    return [range(max(0, end - step), end) for end in range(length, 0, -step)]


def _removable(length: int, step: int) -> list[range]:
    """The spans that can go and leave something."""
    return _spans(length, step) if step < length else []


def _with_board(cases: Cases, at: int, board: Board) -> Cases:
    return (*cases[:at], board, *cases[at + 1 :])


def _fewer_cases(cases: Cases, step: int, dialect: Dialect) -> Iterator[Cases]:
    for span in _removable(len(cases), step):
        yield cases[: span.start] + cases[span.stop :]


def _fewer_lines(cases: Cases, step: int, dialect: Dialect) -> Iterator[Cases]:
    for at, board in enumerate(cases):
        for rows, cols in _cuts(board, step, dialect):
            grid = np.delete(np.delete(as_grid(board), rows, axis=0), cols, axis=1)
            yield _with_board(cases, at, as_board(grid))


def _cuts(board: Board, step: int, dialect: Dialect) -> list[tuple[Sequence[int], Sequence[int]]]:
    """The board rows and columns to take out together."""
    row_spans = _removable(board.rows, step)
    col_spans = _removable(board.cols, step)
    if dialect.is_square:
        return [(rows, cols) for rows in row_spans for cols in col_spans if len(rows) == len(cols)]
    return [(rows, []) for rows in row_spans] + [([], cols) for cols in col_spans]


def _turned(cases: Cases, step: int, dialect: Dialect) -> Iterator[Cases]:
    """A wide map is easier to read than a tall one."""
    for at, board in enumerate(cases):
        if board.rows > board.cols:
            yield _with_board(cases, at, as_board(as_grid(board).T))


def _plainer(cases: Cases, step: int, dialect: Dialect) -> Iterator[Cases]:
    """Grass does nothing, so it is the plainest; where there is none, a wall is."""
    for at, board in enumerate(cases):
        for symbol in (OPEN, WALL):
            spots = np.flatnonzero(as_grid(board) == symbol)
            for span in _spans(len(spots), step):
                grid = as_grid(board).copy()
                grid.flat[spots[span]] = GRASS
                yield _with_board(cases, at, respelled(as_board(grid), dialect))
