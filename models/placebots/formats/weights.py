"""Tables of weights: one for every case, or one per case."""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import chain, compress

from placebots.formats.sheet import Table, read_table
from placebots.formats.text import Line, StrPath, Text, load, numbers
from placebots.values.board import OPEN, PIN, Board
from placebots.values.errors import InputError, counted
from placebots.values.rules import Rules, with_checked_weights


def rules_for(boards: Sequence[Board], rules: Rules, path: StrPath | None) -> list[Rules]:
    """Each board's rules, with its weights from the file if there is one."""
    if path is None:
        return [rules] * len(boards)
    text = load(path)
    tables = zip(boards, parse_weights(text, boards), strict=True)
    try:
        return [
            with_checked_weights(replace(rules, weights=table), board) for board, table in tables
        ]
    except InputError as error:
        raise InputError(f"{text.name}: {error}") from None


def parse_weights(text: Text, boards: Sequence[Board]) -> list[Table]:
    """A table for each board. Entries off its open cells are not read, and may be anything."""
    filled = list(text.lines())
    # A spreadsheet saves a row with no weights as bare separators, and so too a spacer row.
    with_empty = [
        Line(number, line)
        for number, line in enumerate(text.content.splitlines(), 1)
        if line.strip(" ")
    ]
    readings = [found for lines in (filled, with_empty) if (found := _shared_out(lines, boards))]
    if not readings:
        needed = sum(board.rows for board in boards)
        shape = f"the map has {needed}" if len(boards) == 1 else f"the cases have {needed} in all"
        raise text.error(None, f"{counted(len(filled), 'row')} of weights, but {shape}")
    wanted = [_open_columns(board) for board in boards]
    first, last = (_weighing(reading, wanted) for reading in (readings[0], readings[-1]))
    if first != last and set(filled).issuperset(last):
        raise text.error(
            min(set(with_empty) - set(filled)),
            "this empty row may be a spacer or a row of the table; delete it, or write 0 in it",
        )
    return [
        read_table(text, lines, board.cols, columns)
        for lines, board, columns in zip(readings[0], boards, wanted, strict=True)
    ]


def _shared_out(lines: list[Line], boards: Sequence[Board]) -> list[list[Line]] | None:
    """A table each if the lines go round, and else one for all."""
    if (tables := _tables(lines, boards)) or len({(b.rows, b.cols) for b in boards}) > 1:
        return tables
    return (_tables(lines, boards[:1]) or []) * len(boards) or None


def _weighing(reading: list[list[Line]], wanted: list[list[list[int]]]) -> list[Line]:
    """The lines that fall on rows with an open cell."""
    return list(compress(chain(*reading), chain(*wanted)))


def _open_columns(board: Board) -> list[list[int]]:
    rows = (board.cells[at : at + board.cols] for at in range(0, len(board.cells), board.cols))
    return [[col for col, cell in enumerate(row) if cell in (OPEN, PIN)] for row in rows]


def _tables(lines: list[Line], boards: Sequence[Board]) -> list[list[Line]] | None:
    """Each board's lines, if the count fits with or without the headers that maps may have."""
    spare = len(lines) - sum(board.rows for board in boards)
    at = int(spare > 0 and re.search(r"[^\W\d_]{2}", lines[0].text) is not None)  # a title
    if spare - at == len(boards) + 1 and numbers(lines[at]) == [len(boards)]:
        at += 1
    if spare - at not in (0, len(boards)):
        return None
    headed, tables = spare > at, []
    for board in boards:
        if headed and numbers(lines[at]) != [board.rows, board.cols]:
            return None
        at += headed + board.rows
        tables.append(lines[at - board.rows : at])
    return tables
