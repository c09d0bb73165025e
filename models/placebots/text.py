"""Format numbers and tables for users, and warn them."""

import csv
import io
import re
from collections.abc import Iterable, Sequence
from decimal import Decimal

NUMERIC = re.compile(r"\*?-?[0-9][-+0-9.,e]*( ?(%|m?s))?|-|")
FORMULA = re.compile(r"\s*[-+=@]")


def duration(seconds: float) -> str:
    return f"{seconds * 1000:.1f} ms" if seconds < 1 else f"{seconds:.2f} s"


def numeric_columns(rows: Sequence[Sequence[str]]) -> list[bool]:
    return [all(map(NUMERIC.fullmatch, column[1:])) for column in zip(*rows, strict=True)]


def aligned(rows: Sequence[Sequence[str]]) -> str:
    """Columns two spaces apart, with numbers to the right and words to the left."""
    from tabulate import tabulate

    sides = ["right" if numeric else "left" for numeric in numeric_columns(rows)]
    return tabulate(rows, tablefmt="plain", colalign=sides, disable_numparse=True)


def csv_text(rows: Iterable[Iterable[object]]) -> str:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(map(_escape_formula, row) for row in rows)
    return text.getvalue()


def _escape_formula(entry: object) -> object:
    """Text that a spreadsheet would run as a formula gets a leading apostrophe."""
    if isinstance(entry, str) and FORMULA.match(entry):
        return f"'{entry}"
    return entry


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def plain(value: int | Decimal | None) -> str:
    """A value in full, never with an exponent."""
    return "-" if value is None else f"{Decimal(value):f}"
