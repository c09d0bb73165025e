"""Exceptions, and checks of arguments. `InputError` is the one that users are meant to catch."""

import sys
import warnings
from collections.abc import Iterable
from numbers import Real


class InputError(ValueError):
    """Bad input or usage. The message names the cause and, for a file, the line.

    Examples
    --------
    >>> try:
    ...     placebots.Rules(reach=0)
    ... except placebots.InputError as error:
    ...     print(error)
    reach must be a whole number from 1 to 2,147,483,646, not 0
    """


class CaseError(InputError):
    """One of several problems is at fault. `case` is its number, from 1, and `cause` says why.

    Examples
    --------
    >>> queens = placebots.Problem(placebots.Board.parse("oo"), placebots.Rules("queen"))
    >>> try:
    ...     list(placebots.solve_each([queens], "matching"))
    ... except placebots.CaseError as error:
    ...     print(error.case)
    1
    """

    def __init__(self, case: int, cause: str) -> None:
        super().__init__(case, cause)
        self.case = case
        self.cause = cause

    def __str__(self) -> str:
        return f"case {self.case}: {self.cause}"


def unknown(what: str, name: object, choices: Iterable[str]) -> InputError:
    return InputError(f"unknown {what} {name!r}; choose from {', '.join(choices)}")


def whole(name: str, number: object, least: int, most: int = 2**31 - 2) -> int:
    """`number` as an int, if it is a whole number in range. 5.0 counts as 5."""
    if isinstance(number, float) and number.is_integer() and least <= number <= most:
        return int(number)
    if not isinstance(number, bool) and hasattr(number, "__index__"):
        value: int = number.__index__()
        if least <= value <= most:
            return value
    raise InputError(f"{name} must be a whole number from {least} to {most:,}, not {number!r}")


def positive(name: str, number: object) -> float:
    """`number` as a float, if it is above 0 and small enough for every timer."""
    if isinstance(number, Real) and not isinstance(number, bool) and 0 < float(number) <= 1e6:
        return float(number)
    raise InputError(f"{name} must be a number above 0 and at most 1,000,000, not {number!r}")


class Overdue(Exception):
    """The deadline passed, and the task was killed."""


class Crashed(Exception):
    """The task's process died, or was killed for its memory."""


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
