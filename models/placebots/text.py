"""Format numbers and tables for users, and warn them."""

import csv
import io
import re
import sys
import warnings
from collections.abc import Iterable, Sequence
from decimal import Decimal

NUMERIC = re.compile(r"\*?-?[0-9][-+0-9.,e]*( ?(%|m?s))?|-|")
FORMULA = re.compile(r"\s*[-+=@]")


class InputWarning(UserWarning):
    """The input was read, but perhaps not as its author meant. The message says how.

    Examples
    --------
    >>> import warnings
    >>> with warnings.catch_warnings(action="ignore", category=placebots.InputWarning):
    ...     placebots.Board.parse("oo\\n\\noo").rows
    2
    """


def warn(message: str) -> None:
    """Issue an `InputWarning`, attributed to the line that called placebots."""
    level = 1
    frame = sys._getframe()
    while frame.f_back and frame.f_globals.get("__name__", "").startswith("placebots."):
        frame = frame.f_back
        level += 1
    warnings.warn(message, InputWarning, stacklevel=level)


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
