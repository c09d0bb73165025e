"""Tables of weights: one for every case, or one per case."""

import csv
import re
from collections.abc import Sequence
from dataclasses import replace
from decimal import Decimal

from placebots.board import OPEN, PIN, Board
from placebots.errors import InputError, counted
from placebots.formats.text import Line, StrPath, Text, load, numbers
from placebots.rules import Rules, fitted

NUMBER = re.compile(r"[-+]?([0-9]+[.,]?[0-9]*|[.,][0-9]+)([eE][-+]?[0-9]{1,6})?")
GROUPED = re.compile(r"[-+]?[1-9][0-9]{0,2}[.,][0-9]{3}")

Table = list[list[Decimal]]


def rules_for(boards: Sequence[Board], rules: Rules, path: StrPath | None) -> list[Rules]:
    """Each board's rules, with its weights from the file if there is one."""
    if path is None:
        return [rules] * len(boards)
    tables = zip(boards, parse_weights(load(path), boards), strict=True)
    return [fitted(replace(rules, weights=table), board) for board, table in tables]


def parse_weights(text: Text, boards: Sequence[Board]) -> list[Table]:
    """A table for each board. Entries off its open cells are not read, and may be anything."""
    filled = list(text.lines())
    # A spreadsheet saves a row with no weights as bare separators, and so too a spacer row.
    with_empty = [
        Line(number, line)
        for number, line in enumerate(text.content.splitlines(), 1)
        if line.strip(" ")
    ]
    one_shape = len({(board.rows, board.cols) for board in boards}) == 1
    for lines in (filled, with_empty):
        if tables := _tables(lines, boards):
            return [_table(text, rows, board) for rows, board in zip(tables, boards, strict=True)]
        if one_shape and (tables := _tables(lines, boards[:1])):
            return [_table(text, tables[0], board) for board in boards]
    needed = sum(board.rows for board in boards)
    shape = f"the map has {needed}" if len(boards) == 1 else f"the cases have {needed} in all"
    raise text.error(None, f"{counted(len(filled), 'row')} of weights, but {shape}")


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


def _table(text: Text, lines: list[Line], board: Board) -> Table:
    entries: list[tuple[int, int, str]] = []
    for row, line in enumerate(lines):
        try:
            fields = _fields(line.text, board.cols)
        except csv.Error as error:
            raise text.error(line, f"unreadable quoted cell: {error}") from None
        if len(fields) != board.cols:
            found = counted(len(fields), "weight")
            raise text.error(line, f"the row has {found} where the map has {board.cols} columns")
        cells = board.cells[row * board.cols : (row + 1) * board.cols]
        entries += [(row, c, f) for c, f in enumerate(fields) if cells[c] in (OPEN, PIN)]
    commas = any("," in field for *_, field in entries)
    # One comma that cannot group thousands shows that all of them are decimal commas.
    decimal_commas = any("," in f and not GROUPED.fullmatch(f) for *_, f in entries)
    table = [[Decimal(0)] * board.cols for _ in lines]
    for row, col, field in entries:
        try:
            table[row][col] = _number(field, commas, decimal_commas)
        except InputError as error:
            raise text.error(lines[row], f"the weight in column {col + 1} {error}") from None
    return table


def _fields(line: str, cols: int) -> list[str]:
    delimiter = next((mark for mark in ";\t," if mark in line.strip() or line[0] == mark), None)
    words = line.split()
    spaced = len(words) == cols > 1 and not any("," in (w[0], w[-1]) for w in words)
    if delimiter is None and "\t" in line:
        delimiter = "\t"
    if delimiter is None or (spaced and (delimiter == "," or delimiter not in line.strip())):
        return [word.strip('"') for word in words]
    fields = [
        f.strip() for f in next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
    ]
    if len(fields) > cols and not fields[0]:
        # Which of the empty cells are margin shows only if the others fill the row.
        inner = "\n".join(fields).strip("\n").split("\n")
        if len(inner) in (cols, 1) and any(inner):
            return inner
        return fields if any(fields) else fields[:cols]
    return fields if any(fields[cols:]) else fields[:cols]


def _number(field: str, commas: bool, decimal_commas: bool) -> Decimal:
    field = field.replace("−", "-")
    if not NUMBER.fullmatch(field):
        raise InputError(f"is {field[:20]!r}, not a plain number" if field else "is empty")
    if commas and GROUPED.fullmatch(field) and not (decimal_commas and "," in field):
        raise InputError(
            f"is {field!r}, which may be a decimal or thousands; "
            "write decimals with a point, and no thousands separator"
        )
    return Decimal(field.replace(",", "."))
