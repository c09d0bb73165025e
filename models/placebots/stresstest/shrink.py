"""Making a failing input smaller: fewer cases, then fewer rows and columns, then plainer cells."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np

from placebots.formats.dialects import Dialect
from placebots.formats.writing import is_square, respelled
from placebots.stresstest.inputs import as_board, as_grid
from placebots.values.board import GRASS, OPEN, WALL, Board

Cases = tuple[Board, ...]


def shrink(cases: Cases, dialect: Dialect, fails: Callable[[Cases], bool]) -> Iterator[Cases]:
    """The smallest failing input so far, after every trial, so that the caller can stop."""
    tried = {cases}
    while True:
        before = cases
        for move in (_fewer_cases, _fewer_lines, _turned, _plainer):
            # Big steps first. A step size is kept for as long as it helps.
            size = max(
                len(cases), *(max(b.rows, b.cols) ** (1 + (move is _plainer)) for b in cases)
            )
            while size := size // 2:
                moves = move(cases, size, dialect)
                while (candidate := next(moves, None)) is not None:
                    if candidate not in tried:
                        tried.add(candidate)
                        if fails(candidate):
                            cases, moves = candidate, move(candidate, size, dialect)
                        yield cases
        if cases == before:
            return


def _spans(length: int, size: int) -> Iterator[range]:
    """From the end, which keeps the numbering of what stays."""
    return (range(max(0, end - size), end) for end in range(length, 0, -size))


def _fewer_cases(cases: Cases, size: int, _: Dialect) -> Iterator[Cases]:
    for span in _spans(len(cases), size) if size < len(cases) else ():
        yield cases[: span.start] + cases[span.stop :]


def _swap(cases: Cases, at: int, board: Board) -> Cases:
    return (*cases[:at], board, *cases[at + 1 :])


def _fewer_lines(cases: Cases, size: int, dialect: Dialect) -> Iterator[Cases]:
    for at, board in enumerate(cases):
        rows, cols = (list(_spans(n, size)) if size < n else [] for n in (board.rows, board.cols))
        cuts: list[tuple[Sequence[int], Sequence[int]]]
        if is_square(dialect):
            cuts = [(r, c) for r in rows for c in cols if len(r) == len(c)]
        else:
            cuts = [(r, []) for r in rows] + [([], c) for c in cols]
        for some_rows, some_cols in cuts:
            grid = np.delete(np.delete(as_grid(board), some_rows, 0), some_cols, 1)
            yield _swap(cases, at, as_board(grid))


def _turned(cases: Cases, size: int, _: Dialect) -> Iterator[Cases]:
    """A wide map is easier to read than a tall one."""
    for at, board in enumerate(cases):
        if board.rows > board.cols:
            yield _swap(cases, at, as_board(as_grid(board).T))


def _plainer(cases: Cases, size: int, dialect: Dialect) -> Iterator[Cases]:
    """Grass does nothing, so it is the plainest; where there is none, a wall is."""
    for at, board in enumerate(cases):
        for symbol in (OPEN, WALL):
            spots = np.flatnonzero(as_grid(board) == symbol)
            for span in _spans(len(spots), size):
                grid = as_grid(board).copy()
                grid.flat[spots[span]] = GRASS
                yield _swap(cases, at, respelled(as_board(grid), dialect))
