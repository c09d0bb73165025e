"""The rules of a variant."""

from collections.abc import Iterable, Iterator, Sequence, Set
from dataclasses import dataclass, fields, replace
from decimal import Decimal, InvalidOperation
from fractions import Fraction
from typing import Any

from placebots.values.board import OPEN, PIN, Board
from placebots.values.errors import InputError, unknown, whole

PIECES = ("rook", "bishop", "queen")
GOALS = ("most", "guard")
# Below this, every total is exact in a float, and so in JSON and inside the solvers.
DIGITS = 15

Number = int | Decimal


def exact(number: Fraction) -> Number:
    """A total of weights as users see it."""
    if number.denominator == 1:
        return number.numerator
    return Decimal(repr(float(number)))  # exact, by DIGITS, whatever the decimal context is


def to_json(number: Number | None) -> int | float | None:
    return float(number) if isinstance(number, Decimal) else number


def _weight(entry: object) -> Decimal | None:
    """None for what is no number, which is an error only on an open cell."""
    try:
        text = str(float(entry)) if isinstance(entry, Fraction) else str(entry)
        number = Decimal(text)
    except InvalidOperation:
        return None
    return number if number.is_finite() else None


def _items(items: Iterable[Any]) -> Iterator[Any]:
    """Refuses what iterates over letters or keys, or in no order: a DataFrame has `keys` too."""
    if isinstance(items, str | bytes | Set) or hasattr(items, "keys"):
        raise TypeError
    return iter(items)


@dataclass(frozen=True)
class Rules:
    """What a laser hits and what is optimised. The default is ZOJ 1654."""

    piece: str = "rook"
    reach: int | None = None
    per_block: int = 1
    weights: Sequence[Sequence[Any]] | None = None
    goal: str = "most"

    def __post_init__(self) -> None:
        if self.piece not in PIECES:
            raise unknown("piece", self.piece, PIECES)
        if self.goal not in GOALS:
            raise unknown("goal", self.goal, GOALS)
        if self.reach is not None:
            object.__setattr__(self, "reach", whole("reach", self.reach, 1))
        object.__setattr__(self, "per_block", whole("per-block", self.per_block, 1))
        if self.per_block > 1 and (self.reach or self.goal == "guard"):
            raise InputError("per-block above 1 cannot be combined with reach or with goal guard")
        if self.weights is not None:
            try:
                table = tuple(tuple(map(_weight, _items(row))) for row in _items(self.weights))
            except TypeError:
                raise InputError("weights must be rows of numbers, shaped like the map") from None
            object.__setattr__(self, "weights", table)

    def to_dict(self) -> dict[str, Any]:
        """What differs from the default, ready for JSON. `Rules(**it)` gives these rules."""
        changed = {f.name: v for f in fields(self) if (v := getattr(self, f.name)) != f.default}
        if self.weights is not None:
            changed["weights"] = [
                [int(w) if w is not None and w == int(w) else to_json(w) for w in row]
                for row in self.weights
            ]
        return changed

    def __str__(self) -> str:
        named = replace(self, weights=None).to_dict()
        parts = [f"{key.replace('_', '-')} {value}" for key, value in named.items()]
        return ", ".join(parts + ["weights"] * (self.weights is not None)) or "plain rules"


def with_checked_weights(rules: Rules | None, board: Board) -> Rules:
    """The rules with their weights checked against the board, and 0 off its open cells."""
    if not isinstance(board, Board):
        raise InputError(f"expected a Board, not {type(board).__name__}; see Board.parse and read")
    if rules is None:
        return Rules()
    if not isinstance(rules, Rules):
        raise InputError(f"rules must be a placebots.Rules, not {type(rules).__name__}")
    if rules.weights is None:
        return rules
    if [len(row) for row in rules.weights] != [board.cols] * board.rows:
        raise InputError(f"the weights must be shaped like the map: {board.rows}×{board.cols}")
    too_long = f"the weights' total needs more than {DIGITS} digits; round or rescale them"
    table = [[Decimal(0)] * board.cols for _ in range(board.rows)]
    for at, symbol in enumerate(board.cells):
        if symbol in (OPEN, PIN):
            row, col = divmod(at, board.cols)
            if (weight := rules.weights[row][col]) is None:
                raise InputError(f"the weight of open cell {(row, col)} is not a number")
            if weight and abs(weight.adjusted()) > 2 * DIGITS:  # before 1e999999 is multiplied out
                raise InputError(too_long)
            table[row][col] = weight or Decimal(0)
    ratios = [weight.as_integer_ratio() for row in table for weight in row]
    scale = 1
    for denominator in {denominator for _, denominator in ratios}:
        while scale % denominator:
            scale *= 10
    if sum(abs(top) * scale // bottom for top, bottom in ratios) >= 10**DIGITS:
        decimals = len(str(scale)) - 1
        raise InputError(too_long + f" (one has {decimals} decimals)" * (decimals > 1))
    return replace(rules, weights=table)
