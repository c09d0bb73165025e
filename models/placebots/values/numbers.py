"""Exact totals of weights, as users see them and as JSON holds them."""

from decimal import Context, Decimal
from fractions import Fraction

Number = int | Decimal

# Wide enough for any total of permitted weights, whatever the caller's own context is.
_EXACT = Context(prec=200)


def exact(number: Fraction) -> Number:
    if number.denominator == 1:
        return number.numerator
    return _EXACT.divide(number.numerator, number.denominator)


def to_json(number: Number | None) -> int | float | None:
    """A decimal becomes the nearest double. A check works the exact total out again."""
    return float(number) if isinstance(number, Decimal) else number
