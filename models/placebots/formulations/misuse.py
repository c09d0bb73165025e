"""Refuse the Python that PuLP accepts, and that would drop a row in silence."""

import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from numbers import Number
from typing import Any

import pulp

NO_TRUTH = (
    "a row is neither true nor false, so Python would drop a part of this. Write a <= sum <= b as "
    "two rows, and so for `and`. For `or` and `if`, add a binary such as placebots.indicator; "
    "to test a point in separate, compare its numbers"
)
NO_VALUE = (
    "a variable has no value yet, so `if`, `not`, `and`, `or` and `any` would take it for 0. "
    "Write a row, such as a + b >= 1 for `a or b`; to see whether there is one, use `is None`"
)
NOT_LINEAR = (
    "!= makes no row. For two binaries write a + b == 1; for sum != k add a binary z, with "
    "sum <= k - 1 + M * z and sum >= k + 1 - M * (1 - z)"
)
LINEAR = (pulp.LpVariable, pulp.LpAffineExpression, pulp.LpConstraint)


@dataclass
class Unequal:
    """What `a != b` gives for two variables. It tells them apart, but a model refuses it."""

    differ: bool

    def __bool__(self) -> bool:
        return self.differ


def _is_called_by_pulp() -> bool:
    return bool(sys._getframe(2).f_globals.get("__name__", "").partition(".")[0] == "pulp")


def _truth(row: pulp.LpConstraint) -> bool:
    if not _is_called_by_pulp():
        raise TypeError(NO_TRUTH)
    return bool(row.constant or len(row))


def _is_set(variable: pulp.LpVariable) -> bool:
    if variable.varValue is None and not _is_called_by_pulp():
        raise TypeError(NO_VALUE)
    return bool(variable.roundedValue())


def _unequal(one: Any, other: object) -> Unequal | bool:
    if _is_called_by_pulp() or not isinstance(other, (Number, *LINEAR)):
        return one is not other
    if isinstance(one, pulp.LpVariable) and isinstance(other, pulp.LpVariable):
        return Unequal(one is not other)
    raise TypeError(NOT_LINEAR)


@contextmanager
def refusing_misuse() -> Iterator[None]:
    """Around a user's code. PuLP's operators build its own classes, so those are changed."""
    changes = [
        (pulp.LpConstraint, "__bool__", _truth),
        (pulp.LpVariable, "__bool__", _is_set),
        *((kind, "__ne__", _unequal) for kind in LINEAR),
    ]
    with ExitStack() as stack:
        for kind, name, method in changes:
            stack.callback(setattr, kind, name, getattr(kind, name))
            setattr(kind, name, method)
        yield
