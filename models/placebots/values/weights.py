"""A table of weights, held as exact decimals."""

import re
from collections.abc import Iterable, Iterator, Set
from decimal import Decimal, InvalidOperation
from fractions import Fraction
from functools import lru_cache
from typing import Any

from placebots.values.board import OPEN, PIN, Board
from placebots.values.errors import InputError

MAX_EXPONENT = 30
SAFE_DIGITS = 15  # a decimal of this length is already the shortest one of its double
DOUBLE_DIGITS = 17
ZERO = Decimal(0)
SAVED_BY_NUMPY = re.compile(r"-?[1-9]\.[0-9]{18}e[-+][012][0-9]")
IS_OPEN = bytes(symbol in (OPEN, PIN) for symbol in range(256))  # for bytes.translate


class Weights(tuple[tuple[Decimal | None, ...], ...]):
    """Rows of weights. None stands for what is no number, which is wrong only on an open cell."""

    checked_for: Board | None = None

    def __reduce__(self) -> tuple[Any, ...]:
        # A million decimals take seconds to pickle one by one.
        return _from_text, ([" ".join(map(str, row)) for row in self], self.checked_for)


class Unstorable(Decimal):
    """A number that JSON would not give back. It too is wrong only on an open cell."""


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
    if SAVED_BY_NUMPY.fullmatch(text):  # a short cut for the commonest large table
        return Decimal(repr(float(text)))
    try:
        number = Decimal(text)
    except InvalidOperation:
        return None
    if not number.is_finite():
        return None
    if not number:
        return ZERO
    if abs(number.adjusted()) > MAX_EXPONENT:
        return Unstorable(number)
    if len(text) <= SAFE_DIGITS:
        return number
    return _long_weight(number, text)


def _long_weight(number: Decimal, text: str) -> Decimal:
    """A double that was printed in full, such as 1.600000000000000089, as its shortest decimal."""
    double = float(text)
    shortest = repr(double)
    if text == shortest:
        return number
    _, digits, exponent = number.as_tuple()
    if exponent == 0:
        return number
    if len(digits) <= DOUBLE_DIGITS or Decimal(f"{double:.{len(digits) - 1}e}") == number:
        return Decimal(shortest)
    return number if Decimal(str(as_json(number))) == number else Unstorable(number)


def checked_weights(weights: Weights, board: Board) -> Weights:
    """The table with 0 off the board's open cells, if each of those has a weight to store."""
    if weights.checked_for == board:
        return weights
    if [len(row) for row in weights] != [board.cols] * board.rows:
        raise InputError(f"the weights must be shaped like the map: {board.rows}×{board.cols}")
    rows = []
    for row, (entries, is_open) in enumerate(zip(weights, open_mask(board), strict=True)):
        kept = [entry if used else ZERO for entry, used in zip(entries, is_open, strict=True)]
        if set(map(type, kept)) != {Decimal}:
            col = next(col for col, entry in enumerate(kept) if type(entry) is not Decimal)
            raise InputError(f"the weight of open cell {(row, col)} {_fault(kept[col])}")
        rows.append(tuple(kept))
    checked = Weights(rows)
    checked.checked_for = board
    return checked


def open_mask(board: Board) -> list[bytes]:
    """For each board row, a byte for each cell: 1 where it is open, and so has a weight."""
    mask = board.cells.translate(IS_OPEN)
    return [mask[at : at + board.cols] for at in range(0, len(mask), board.cols)]


def _fault(weight: Decimal | None) -> str:
    if weight is None:
        return "is not a number"
    if abs(weight.adjusted()) > MAX_EXPONENT:
        return f"is not between 1e-{MAX_EXPONENT} and 1e{MAX_EXPONENT} in size; rescale them"
    return f"has more digits than a double holds; round it to {DOUBLE_DIGITS}"


def as_json(weight: Decimal | None) -> int | float | None:
    if weight is None:
        return None
    return int(weight) if weight == int(weight) else float(weight)
