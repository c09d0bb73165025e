"""One row of a map, as typed or as a spreadsheet saves it."""

import csv
from typing import NamedTuple

from placebots.formats.dialects import CELL_NAMES, Dialect
from placebots.values.errors import InputError


class Row(NamedTuple):
    cells: bytes  # as `str(board)` shows them
    indent: int  # how many empty spreadsheet cells stand before them


def read_row(line: str, dialect: Dialect) -> Row:
    fields = _fields(line, dialect)
    if fields is None:
        return Row(_decoded(_joined(line.split()), dialect), indent=0)
    filled = [at for at, field in enumerate(fields) if field]
    if not filled:
        raise InputError("the row holds no cell")
    fields = fields[filled[0] : filled[-1] + 1]
    if "" in fields:
        raise InputError(f"cell {fields.index('') + 1} of the row is empty")
    return Row(_decoded(_joined(" ".join(fields).split()), dialect), indent=filled[0])


def _fields(line: str, dialect: Dialect) -> list[str] | None:
    """The cells of a spreadsheet's row, or None for a line that was typed."""
    inside = line.strip()
    delimiter = next((mark for mark in dialect.separators if mark != " " and mark in inside), None)
    if '"' in line and '"' not in dialect.meaning:
        try:
            fields = next(csv.reader([line], delimiter=delimiter or " ", skipinitialspace=True))
        except csv.Error as error:
            raise InputError(f"unreadable quoted cell: {error}") from None
    elif delimiter:
        fields = line.split(delimiter)
    else:
        return None
    return [field.strip() for field in fields]


def _joined(words: list[str]) -> str:
    """The symbols, which stand either all together or all apart."""
    symbols = "".join(words)
    if 1 < len(words) < len(symbols):
        long = next(word for word in words if len(word) > 1)
        raise InputError(f"the row's cells are separated, but {long[:20]!r} is not one symbol")
    return symbols


def _decoded(symbols: str, dialect: Dialect) -> bytes:
    cells = symbols.translate(dialect.decoding).encode("ascii", "replace")
    if strange := cells.translate(None, b"o*#R01234" if dialect.has_clues else b"o*#R"):
        at = cells.index(strange[0])
        known = ", ".join(f"{sign!r} {CELL_NAMES[cell]}" for sign, cell in dialect.meaning.items())
        if dialect.has_clues:
            known += ", '0' to '4' a clue"
        raise InputError(f"unknown symbol {symbols[at]!r} in column {at + 1} (expected {known})")
    return cells
