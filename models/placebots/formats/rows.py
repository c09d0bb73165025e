"""One row of a map, as typed or as a spreadsheet saves it."""

import csv
import re

from placebots.formats.dialects import Dialect
from placebots.values.errors import InputError


def split_row(line: str, dialect: Dialect) -> tuple[str, int]:
    """The row's symbols, and how many empty spreadsheet cells stand before them."""
    text = line.strip()
    quoted = '"' in text and '"' not in dialect.meaning
    delimiter = next((m for m in dialect.separators if m != " " and m in text), None)
    if delimiter is None and not quoted:
        return _joined(text.split()), 0
    if quoted:
        try:
            fields = next(csv.reader([line], delimiter=delimiter or " ", skipinitialspace=True))
        except csv.Error as error:
            raise InputError(f"unreadable quoted cell: {error}") from None
    else:
        fields = line.split(delimiter)
    fields = [field.strip() for field in fields]
    filled = [at for at, field in enumerate(fields) if field]
    if not filled:
        raise InputError("the row holds no cell")
    fields = fields[filled[0] : filled[-1] + 1]
    if len(fields) > len(filled):
        raise InputError(f"cell {fields.index('') + 1} of the row is empty")
    return _joined(" ".join(fields).split()), filled[0]


def _joined(words: list[str]) -> str:
    text = "".join(words)
    if 1 < len(words) < len(text):
        long = next(word for word in words if len(word) > 1)
        raise InputError(f"the row's cells are separated, but {long[:20]!r} is not one symbol")
    return text


def decode_row(symbols: str, dialect: Dialect) -> bytes:
    """The row as a board holds it."""
    text = symbols.translate(dialect.decoding)
    row = text.encode("ascii", "replace")
    if row.translate(None, b"o*#R"):
        at = next(re.finditer(r"[^o*#R]", text)).start()
        names = {"o": "open", "*": "grass", "#": "wall", "R": "robot"}
        known = ", ".join(f"{symbol!r} {names[cell]}" for symbol, cell in dialect.meaning.items())
        raise InputError(f"unknown symbol {symbols[at]!r} in column {at + 1} (expected {known})")
    return row
