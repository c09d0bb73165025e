"""A table of weights, held as exact decimals."""

from collections.abc import Iterable, Iterator, Set
from decimal import Decimal, InvalidOperation
from fractions import Fraction
from typing import Any

from placebots.values.board import OPEN, PIN, Board
from placebots.values.errors import InputError

MAX_EXPONENT = 30
SAFE_DIGITS = 15  # a decimal of this length is already the shortest one of its double
DOUBLE_DIGITS = 17
ZERO = Decimal(0)


class Weights(tuple[tuple[Decimal | None, ...], ...]):
    """Rows of weights. None stands for what is no number, which is wrong only on an open cell."""

    checked_for: Board | None = None

    def __reduce__(self) -> tuple[Any, ...]:
        # A million decimals take seconds to pickle one by one.
        return _from_text, ([" ".join(map(str, row)) for row in self],)


def _from_text(lines: list[str]) -> Weights:
    return Weights(
        tuple([None if word == "None" else Decimal(word) for word in line.split()])
        for line in lines
    )


def as_weights(table: Any) -> Weights:
    if isinstance(table, Weights):
        return table
    try:
        return Weights(tuple(map(_weight, _in_order(row))) for row in _in_order(table))
    except TypeError:
        raise InputError("weights must be rows of numbers, shaped like the map") from None


def _in_order(items: Iterable[Any]) -> Iterator[Any]:
    """Refuses what iterates over letters or keys, or in no order: a DataFrame has `keys` too."""
    if isinstance(items, str | bytes | Set) or hasattr(items, "keys"):
        raise TypeError
    return iter(items)


def _weight(entry: object) -> Decimal | None:
    if isinstance(entry, Fraction):
        entry = float(entry)
    try:
        text = str(entry)
        number = Decimal(text)
    except (InvalidOperation, ValueError):
        return None
    if not number.is_finite():
        return None
    if len(text) <= SAFE_DIGITS or isinstance(entry, float):
        return number
    return _shortest(number)


def _shortest(number: Decimal) -> Decimal:
    """A double that was printed in full, such as 1.600000000000000089, as its shortest decimal."""
    _, digits, exponent = number.as_tuple()
    if exponent == 0 or abs(number.adjusted()) > MAX_EXPONENT:
        return number
    double = float(number)
    if len(digits) <= DOUBLE_DIGITS or Decimal(f"{double:.{len(digits) - 1}e}") == number:
        return Decimal(repr(double))
    return number


def checked_weights(weights: Weights, board: Board) -> Weights:
    """The table with 0 off the board's open cells, if each of those has a weight to store."""
    if weights.checked_for == board:
        return weights
    if [len(row) for row in weights] != [board.cols] * board.rows:
        raise InputError(f"the weights must be shaped like the map: {board.rows}×{board.cols}")
    rows = []
    for row, entries in enumerate(weights):
        kept = [ZERO] * board.cols
        for col, symbol in enumerate(board.cells[row * board.cols : (row + 1) * board.cols]):
            if symbol in (OPEN, PIN):
                kept[col] = _storable(entries[col], row, col)
        rows.append(tuple(kept))
    checked = Weights(rows)
    checked.checked_for = board
    return checked


def _storable(weight: Decimal | None, row: int, col: int) -> Decimal:
    if weight is None:
        fault = "is not a number"
    elif not weight:
        return ZERO
    elif abs(weight.adjusted()) > MAX_EXPONENT:
        fault = f"is not between 1e-{MAX_EXPONENT} and 1e{MAX_EXPONENT} in size; rescale them"
    elif len(str(weight)) > SAFE_DIGITS and Decimal(str(as_json(weight))) != weight:
        fault = f"has more digits than a double holds; round it to {DOUBLE_DIGITS}"
    else:
        return weight
    raise InputError(f"the weight of open cell {(row, col)} {fault}")


def as_json(weight: Decimal | None) -> int | float | None:
    if weight is None:
        return None
    return int(weight) if weight == int(weight) else float(weight)
