"""Tables of small whole numbers, shaped like the map: demands and sites."""

import reprlib
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

from placebots.values.board import Board
from placebots.values.errors import InputError
from placebots.values.weights import in_order, open_mask

Table = Sequence[Sequence[int]]


def as_table(name: str, table: Any, most: int) -> Table:
    """Rows of numbers from 0 to `most`. True counts as 1, and 2.0 as 2."""
    rows = []
    try:
        for row, given in enumerate(in_order(table)):
            entries = list(in_order(given))
            numbers = tuple(map(_whole, entries))
            for col, number in enumerate(numbers):
                if not 0 <= number <= most:
                    allowed = "0 or 1" if most == 1 else f"a whole number from 0 to {most}"
                    entry = reprlib.repr(entries[col])
                    raise InputError(f"{name} at {(row, col)} must be {allowed}, not {entry}")
            rows.append(numbers)
    except TypeError:
        raise InputError(f"{name} must be rows of numbers, shaped like the map") from None
    return tuple(rows)


@lru_cache(maxsize=1000)
def _whole(entry: Any) -> int:
    """-1 for what is no whole number."""
    try:
        number = float(entry)
    except (ValueError, OverflowError):
        return -1
    return int(number) if number.is_integer() else -1


def on_open_cells(name: str, table: Table, board: Board) -> Table:
    """The table with 0 off the board's open cells, if it has the board's shape."""
    if [len(row) for row in table] != [board.cols] * board.rows:
        raise InputError(f"the {name} must be shaped like the map: {board.rows}×{board.cols}")
    rows = zip(table, open_mask(board), strict=True)
    return tuple(tuple(map(int.__mul__, entries, is_open)) for entries, is_open in rows)


def by_index(table: Table | int | None, board: Board) -> bytes:
    """A byte for each cell, and 0 off the open ones. Without a table each open cell has 1."""
    if table is None or isinstance(table, int):
        number = 1 if table is None else table
        return b"".join(open_mask(board)).replace(b"\1", bytes([number]))
    return b"".join(map(bytes, on_open_cells("table", table, board)))
