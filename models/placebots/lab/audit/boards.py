"""The boards that an audit tries, and the rules on each."""

import random
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import count, product
from typing import Any

from placebots.reduction.problem import Problem
from placebots.values.board import GRASS, OPEN, PIN, WALL, Board
from placebots.values.regions import Region
from placebots.values.rules import TABLES, Rules, checked_rules

MAX_SIDE = 8  # of a seeded board
SYMBOLS = (OPEN, GRASS, WALL)


def shapes(cells: int) -> list[tuple[int, int]]:
    return [(rows, cells // rows) for rows in range(1, cells + 1) if cells % rows == 0]


def count_boards(cells: int) -> int:
    return len(shapes(cells)) * int(len(SYMBOLS) ** cells)


def every_board(cells: int) -> Iterator[Board]:
    """Of so many cells, the most open first."""
    fillings = sorted(map(bytes, product(SYMBOLS, repeat=cells)), key=lambda f: -f.count(OPEN))
    for filling in fillings:
        for rows, cols in shapes(cells):
            yield Board(rows, cols, filling)


def seeded_boards(seed: int, above: int) -> Iterator[Board]:
    """Without end: passes through the shapes of more than `above` cells, from the smallest."""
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
    """With a board row or a column fewer, or with one thing fewer on it."""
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
