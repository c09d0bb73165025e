"""One table of weights, as typed or as a spreadsheet saves it."""

import csv
import re
from decimal import Decimal

from placebots.formats.text import Line, Text
from placebots.values.errors import InputError, counted

NUMBER = re.compile(r"[-+]?([0-9]+[.,]?[0-9]*|[.,][0-9]+)([eE][-+]?[0-9]{1,6})?")
GROUPED = re.compile(r"[-+]?[1-9][0-9]{0,2}[.,][0-9]{3}")

Table = list[list[Decimal]]


def read_table(text: Text, lines: list[Line], cols: int, wanted: list[list[int]]) -> Table:
    """The entries in each row's `wanted` columns, and 0 elsewhere."""
    rows = [_fields(text, line, cols) for line in lines]
    margins = _margins(rows, cols, wanted)
    if len(margins) > 1:
        raise text.error(lines[0], "an empty column may be a margin or the map's; write 0 in it")
    entries: list[tuple[int, int, str]] = []
    for row, fields in enumerate(rows):
        if margins:
            fields = fields[margins[0] : margins[0] + cols]
        elif len(fields) > cols:
            fields = "\n".join(fields).strip("\n").split("\n")
        if len(fields) != cols:
            found = counted(len(fields), "weight")
            raise text.error(lines[row], f"the row has {found} where the map has {cols} columns")
        entries += [(row, col, fields[col]) for col in wanted[row]]
    doubtful = _doubtful_marks([field for *_, field in entries], lines)
    table = [[Decimal(0)] * cols for _ in lines]
    for row, col, field in entries:
        try:
            table[row][col] = _number(field, doubtful)
        except InputError as error:
            raise text.error(lines[row], f"the weight in column {col + 1} {error}") from None
    return table


def _fields(text: Text, line: Line, cols: int) -> list[str]:
    row, words = line.text, line.text.split()
    delimiter = next((mark for mark in ";\t," if mark in row.strip() or row[0] == mark), None)
    spaced = len(words) == cols > 1 and not any("," in (w[0], w[-1]) for w in words)
    if delimiter is None and "\t" in row:
        delimiter = "\t"
    if delimiter is None or (spaced and (delimiter == "," or delimiter not in row.strip())):
        return [word.strip('"') for word in words]
    try:
        fields = next(csv.reader([row], delimiter=delimiter, skipinitialspace=True))
    except csv.Error as error:
        raise text.error(line, f"unreadable quoted cell: {error}") from None
    return [field.strip() for field in fields]


def _margins(rows: list[list[str]], cols: int, wanted: list[list[int]]) -> list[int]:
    """How many empty columns may stand left of the table, going by every row at once."""
    filled = [at for fields in rows for at, field in enumerate(fields) if field] or [0]
    most = min(min(filled), min(map(len, rows)) - cols)
    possible = range(max(0, max(filled) + 1 - cols), most + 1)
    pairs = list(zip(rows, wanted, strict=True))
    whole = [m for m in possible if all(row[m + col] for row, needed in pairs for col in needed)]
    return whole if whole and any(wanted) else list(possible[:1])


def _doubtful_marks(fields: list[str], lines: list[Line]) -> str:
    """The marks that may group thousands. One use that cannot shows a mark to be decimal."""
    decimal = {m for f in fields for m in ".," if m in f and not GROUPED.fullmatch(f)}
    # Spreadsheets separate by semicolons where decimals take a comma, and thousands a point.
    semicolons = any(";" in line.text for line in lines)
    commas = any("," in field for field in fields)
    return "," * ("," not in decimal) + "." * (commas or (semicolons and "." not in decimal))


def _number(field: str, doubtful: str) -> Decimal:
    field = field.replace("−", "-")
    if not NUMBER.fullmatch(field):
        raise InputError(f"is {field[:20]!r}, not a plain number" if field else "is empty")
    if GROUPED.fullmatch(field) and field[-4] in doubtful:
        raise InputError(
            f"is {field!r}, which may be a decimal or thousands; "
            f"write {field}0 or {field[:-4]}{field[-3:]}"
        )
    return Decimal(field.replace(",", "."))
