"""Tables shaped like the map (weights, demands and sites), and exact totals of weights."""

import re
import reprlib
from collections.abc import Iterable, Iterator, Sequence, Set
from contextlib import suppress
from decimal import Context, Decimal, InvalidOperation
from fractions import Fraction
from functools import lru_cache
from typing import Any

from placebots.errors import InputError
from placebots.grids.reader import MAX_CELLS
from placebots.model.board import OPEN, PIN, Board

MAX_EXPONENT = 30
SAFE_DIGITS = 15  # a decimal of this length is already the shortest one of its double
DOUBLE_DIGITS = 17
ZERO = Decimal(0)
SAVED_BY_NUMPY = re.compile(r"-?[1-9]\.[0-9]{18}e[-+][012][0-9]")
IS_OPEN = bytes(symbol in (OPEN, PIN) for symbol in range(256))  # for bytes.translate


class Weights(tuple[tuple[Decimal | None, ...], ...]):
    """Rows of weights. None stands for an unusable entry, which is wrong only on an open cell."""

    checked_for: Board | None = None

    def __reduce__(self) -> tuple[Any, ...]:
        # A million decimals take seconds to pickle one by one.
        return _from_text, ([" ".join(map(str, row)) for row in self], self.checked_for)


def _from_text(lines: list[str], checked_for: Board | None) -> Weights:
    if checked_for is None:
        return as_weights(line.split() for line in lines)
    weights = Weights(tuple(map(Decimal, line.split())) for line in lines)
    weights.checked_for = checked_for
    return weights


def as_weights(table: Any) -> Weights:
    if isinstance(table, Weights):
        return table
    weight = lru_cache(maxsize=10_000)(_weight)  # a large table often has few values
    try:
        return Weights(tuple(map(weight, map(_text, in_order(row)))) for row in in_order(table))
    except TypeError:
        raise InputError("weights must be rows of numbers, shaped like the map") from None


def in_order(items: Iterable[Any]) -> Iterator[Any]:
    """Refuses what iterates over letters or keys, or in no order: a DataFrame has `keys` too."""
    if isinstance(items, str | bytes | Set) or hasattr(items, "keys"):
        raise TypeError
    return iter(items)


def _text(entry: object) -> str:
    try:
        return str(float(entry) if type(entry) is Fraction else entry)
    except (ValueError, OverflowError):  # too many digits for Python to print
        return ""


def _weight(text: str) -> Decimal | None:
    """None for what is no number, or one that JSON would not give back."""
    if SAVED_BY_NUMPY.fullmatch(text):  # a short cut for the commonest large table
        return Decimal(repr(float(text)))
    try:
        number = Decimal(text)
    except InvalidOperation:
        return None
    if not number:
        return ZERO
    if not number.is_finite() or abs(number.adjusted()) > MAX_EXPONENT:
        return None
    if len(text) <= SAFE_DIGITS or text == repr(double := float(text)):
        return number
    _, digits, exponent = number.as_tuple()
    if exponent == 0:
        return number
    # A double that was printed in full, such as 1.600000000000000089, is its shortest decimal.
    if len(digits) <= DOUBLE_DIGITS or Decimal(f"{double:.{len(digits) - 1}e}") == number:
        return Decimal(repr(double))
    return number if Decimal(str(to_json(number))) == number else None


def checked_weights(weights: Weights, board: Board) -> Weights:
    """The table with 0 off the board's open cells, if each of those has a weight to store."""
    if weights.checked_for == board:
        return weights
    _check_shape("weights", weights, board)
    checked = Weights(
        tuple([entry if used else ZERO for entry, used in zip(entries, is_open, strict=True)])
        for entries, is_open in zip(weights, open_mask(board), strict=True)
    )
    for row, entries in enumerate(checked):
        if set(map(type, entries)) != {Decimal}:
            raise InputError(
                f"the weight of open cell {(row, entries.index(None))} must be 0, or a number of "
                f"at most {DOUBLE_DIGITS} digits between 1e-{MAX_EXPONENT} and 1e{MAX_EXPONENT} "
                "in size"
            )
    checked.checked_for = board
    return checked


def open_mask(board: Board) -> list[bytes]:
    """For each board row, a byte for each cell: 1 where it is open, and so has a weight."""
    mask = board.cells.translate(IS_OPEN)
    return [mask[at : at + board.cols] for at in range(0, len(mask), board.cols)]


Table = Sequence[Sequence[int]]
MAX_LISTED = 10_000  # cells of a table that is always stored row by row
RUN = re.compile(rb"\x00+|\x01+|(.)\1*+", re.DOTALL)


def as_table(name: str, table: Any, most: int) -> tuple[bytes, ...]:
    """Rows of numbers from 0 to `most`, each row as bytes. True counts as 1, and 2.0 as 2."""
    if isinstance(table, dict) and table.keys() == {"cols", "runs"}:
        table = _from_runs(name, table["cols"], table["runs"])
    if getattr(table, "ndim", 0) == 2 and str(getattr(table, "dtype", "")) in ("bool", "uint8"):
        table = [row.tobytes() for row in table]
    allowed = bytes(range(most + 1))
    rows = []
    try:
        for row, given in enumerate(in_order(table)):
            if not isinstance(given, bytes) or given.translate(None, allowed):
                given = _numbers(name, row, list(in_order(given)), most)
            rows.append(given)
    except TypeError:
        raise InputError(f"{name} must be rows of numbers, shaped like the map") from None
    return tuple(rows)


def _numbers(name: str, row: int, entries: list[Any], most: int) -> bytes:
    numbers = list(map(_whole, entries))
    for col, number in enumerate(numbers):
        if not 0 <= number <= most:
            allowed = "0 or 1" if most == 1 else f"a whole number from 0 to {most}"
            entry = reprlib.repr(entries[col])
            raise InputError(f"{name} at {(row, col)} must be {allowed}, not {entry}")
    return bytes(numbers)


def table_as_json(table: Table) -> object:
    """Its rows or, if it is large and regular, each run of one number: the number, its length."""
    flat = b"".join(map(bytes, table))
    if len(flat) > MAX_LISTED and len(set(map(len, table))) == 1:
        runs = [number for run in RUN.finditer(flat) for number in (run[0][0], len(run[0]))]
        if 2 * len(runs) < len(flat):
            return {"cols": len(table[0]), "runs": runs}
    return list(map(list, table))


def _from_runs(name: str, cols: Any, runs: Any) -> Table:
    with suppress(TypeError, ValueError):
        if cols > 0 and min(runs) >= 0 and sum(runs[1::2]) <= MAX_CELLS:
            pairs = zip(runs[::2], runs[1::2], strict=True)
            flat = b"".join(bytes([number]) * length for number, length in pairs)
            return [flat[at : at + cols] for at in range(0, len(flat), cols)]
    raise InputError(f"the runs of the {name} are malformed")


@lru_cache(maxsize=1000)
def _whole(entry: Any) -> int:
    """-1 for what is no whole number."""
    try:
        number = float(entry)
    except (ValueError, OverflowError):
        return -1
    return int(number) if number.is_integer() else -1


def _check_shape(name: str, table: Sequence[Sequence[Any]], board: Board) -> None:
    if [len(row) for row in table] != [board.cols] * board.rows:
        raise InputError(f"the {name} must be shaped like the map: {board.rows}×{board.cols}")


def on_open_cells(name: str, table: Table, board: Board) -> tuple[bytes, ...]:
    """The table with 0 off the board's open cells. As a long integer, a row is masked at once."""
    _check_shape(name, table, board)
    return tuple(
        (int.from_bytes(bytes(row)) & 255 * int.from_bytes(is_open)).to_bytes(board.cols)
        for row, is_open in zip(table, open_mask(board), strict=True)
    )


def by_index(table: Table | int | None, board: Board) -> bytes:
    """A byte for each cell, and 0 off the open ones. Without a table each open cell has 1."""
    if table is None or isinstance(table, int):
        number = 1 if table is None else table
        return board.cells.translate(bytes(number * is_open for is_open in IS_OPEN))
    return b"".join(on_open_cells("table", table, board))


Number = int | Decimal

# Wide enough for any total of permitted weights, whatever the caller's own context is.
_EXACT = Context(prec=200)


def exact(number: Fraction) -> Number:
    if number.denominator == 1:
        return number.numerator
    return _EXACT.divide(number.numerator, number.denominator)


def to_json(number: Number | None) -> int | float | None:
    """A decimal becomes the nearest double. A check works the exact total out again."""
    if isinstance(number, Decimal):
        return int(number) if number == int(number) else float(number)
    return number
