"""A user's constraints as exact data: integer variables, linear rows and perhaps an objective.

Terms name their variables: `x_R_C` is a robot, `watched_R_C` a cell that counts under the goal
`cover`, and any other name is one of the user's own.
"""

import json
import re
import reprlib
from collections.abc import Mapping
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from hashlib import sha256
from math import gcd
from typing import Any, NamedTuple

from placebots.errors import InputError
from placebots.model.board import Board, is_open
from placebots.text import counted

MAX_ROWS = 200_000
MAX_VARIABLES = 200_000
MAX_NONZEROS = 4_000_000
MAX_NUMBER = 10**9  # of a bound, a row's limit, and a term at its variable's bound
OBJECTIVE_DIGITS = 40
MAX_SPELLED_OUT = 12  # terms of a row in a message
AT_CELL = re.compile("(x|watched)_(0|[1-9][0-9]{0,8})_(0|[1-9][0-9]{0,8})")

Terms = Mapping[str, int]


class Constraint(NamedTuple):
    """min ≤ Σ terms ≤ max. A limit that is None does not apply."""

    name: str
    terms: Terms
    min: int | None = None
    max: int | None = None

    def __str__(self) -> str:
        total = sum_text(self.terms)
        if self.min == self.max:
            return f"{self.name}: {total} = {self.max}"
        if self.max is None:
            return f"{self.name}: {total} ≥ {self.min}"
        return f"{self.name}: {'' if self.min is None else f'{self.min} ≤ '}{total} ≤ {self.max}"


def sum_text(terms: Terms) -> str:
    words = [
        f"{'+' if each > 0 else '-'} {'' if abs(each) == 1 else f'{abs(each)} '}{name}"
        for name, each in terms.items()
    ]
    if len(words) > MAX_SPELLED_OUT:
        words[3:-1] = ["+ ..."]
    return " ".join(words).removeprefix("+ ") or "0"


class Objective(NamedTuple):
    """(Σ terms + constant) / denominator, in place of the goal's own."""

    minimises: bool
    terms: Terms
    constant: int = 0
    denominator: int = 1


@dataclass(frozen=True, eq=False, repr=False)
class Constraints:
    """What a function `constrain` wrote for one map. A result holds it as `rules.constraints`.

    Attributes
    ----------
    variables
        The lowest and the highest value of each of the user's variables, by name.
    rows
        Each has a `name`, `terms` by the variables' names, and `min` and `max`, in whole numbers.
    objective
        None, or `minimises`, `terms`, `constant` and `denominator`.
    sha256
        The digest of all this, but for the rows' names.

    Examples
    --------
    >>> def constrain(lp, x, problem):
    ...     lp += x[0, 0] >= x[0, 1], "left_first"
    >>> rules = placebots.Rules(constraints=constrain)
    >>> print(*placebots.solve(placebots.Board.parse("oo"), rules=rules).rules.constraints.rows)
    left_first: x_0_0 - x_0_1 ≥ 0
    """

    variables: Mapping[str, tuple[int, int]]
    rows: tuple[Constraint, ...]
    objective: Objective | None = None

    def __post_init__(self) -> None:
        nonzeros = sum(len(row.terms) for row in self.rows)
        for noun, size, limit in (
            ("rows", len(self.rows), MAX_ROWS),
            ("variables", len(self.variables), MAX_VARIABLES),
            ("nonzeros", nonzeros, MAX_NONZEROS),
        ):
            if size > limit:
                raise InputError(f"the constraints have {size:,} {noun}; the limit is {limit:,}")
        for name, (low, high) in self.variables.items():
            _check_numbers(name, low, high)
            if low > high or AT_CELL.fullmatch(name):
                fault = "its bounds are crossed" if low > high else "that name is taken"
                raise InputError(f"there can be no variable {name}: {fault}")
        sizes = {name: max(1, -low, high) for name, (low, high) in self.variables.items()}
        for name, terms, *limits in self.rows:
            given = [limit for limit in limits if limit is not None] or limits
            _check_numbers(name, *given, *(a * sizes.get(key, 1) for key, a in terms.items()))
        if len({row.name for row in self.rows}) < len(self.rows):
            raise InputError("two constraints have the same name")
        if self.objective is not None:
            minimises, terms, constant, denominator = self.objective
            most = 10**OBJECTIVE_DIGITS
            _check_numbers("objective", constant, denominator, *terms.values(), most=most)
            if type(minimises) is not bool or denominator < 1 or most % denominator:
                raise InputError("the objective needs a sense, and decimal coefficients")

    @cached_property
    def sha256(self) -> str:
        meaning = self.variables, [row[1:] for row in self.rows], self.objective
        return sha256(json.dumps(meaning, sort_keys=True).encode()).hexdigest()

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Constraints) and self.sha256 == other.sha256

    def __hash__(self) -> int:
        return hash(self.sha256)

    def __repr__(self) -> str:
        objective = " and an objective" if self.objective else ""
        return f"{counted(len(self.rows), 'constraint')}{objective} (digest {self.sha256[:12]})"

    def to_dict(self) -> dict[str, Any]:
        """Ready for JSON. `Rules(constraints=it)` reads it."""
        return {
            "sha256": self.sha256,
            "variables": {name: list(bounds) for name, bounds in self.variables.items()},
            "rows": [row._asdict() | {"terms": dict(row.terms)} for row in self.rows],
            "objective": self.objective
            and self.objective._asdict() | {"terms": dict(self.objective.terms)},
        }

    @cached_property
    def _names_of_cells(self) -> set[str]:
        names = set(self.objective.terms if self.objective else ())
        return names.union(*(row.terms for row in self.rows)) - self.variables.keys()


def _check_numbers(name: object, *numbers: object, most: int = MAX_NUMBER) -> None:
    if not isinstance(name, str) or not re.fullmatch(r"\S{1,200}", name) or not name.isprintable():
        raise InputError(f"{reprlib.repr(name)} is no name of 1 to 200 visible characters")
    if any(type(number) is not int or abs(number) > most for number in numbers):
        raise InputError(
            f"{name} cannot be written in whole numbers up to {most:.0e}; "
            "round its coefficients, or make its bounds smaller"
        )


def as_constraints(stored: Mapping[str, Any]) -> Constraints:
    """From the form that `to_dict` gives. The digest may be left out."""
    try:
        objective = stored.get("objective")
        variables = sorted(stored.get("variables", {}).items())  # a JSON tool may reorder keys
        constraints = Constraints(
            {name: (low, high) for name, (low, high) in variables},
            tuple(Constraint(**row | {"terms": _terms(row)}) for row in stored["rows"]),
            None if objective is None else Objective(**objective | {"terms": _terms(objective)}),
        )
    except InputError:
        raise
    except (TypeError, ValueError, LookupError, AttributeError):
        raise InputError("the constraints are not in the form that a result holds") from None
    if stored.keys() - {"sha256", "variables", "rows", "objective"}:
        raise InputError("the constraints hold more than variables, rows and an objective")
    if stored.get("sha256", constraints.sha256) != constraints.sha256:
        raise InputError("the constraints do not match their digest")
    return constraints


def _terms(form: Mapping[str, Any]) -> Terms:
    if not all(type(name) is str and type(a) is int for name, a in form["terms"].items()):
        raise TypeError
    return {name: a for name, a in form["terms"].items() if a}


def check_constraints(constraints: Constraints, board: Board, counts_watched: bool) -> None:
    """Each name has a meaning on this map, and a watched cell never does harm.

    The problem's rows let the variable of a watched cell be 1, and do not force it to.
    """
    for name in constraints._names_of_cells:
        found = AT_CELL.fullmatch(name)
        if not found or (found[1] == "watched" and not counts_watched):
            raise InputError(f"the constraints speak of {reprlib.repr(name)}, which is no variable")
        if not is_open(board, int(found[2]), int(found[3])):
            raise InputError(f"the constraints speak of {name}, which is no open cell of this map")
    rows = list(constraints.rows) if counts_watched else []
    if counts_watched and (aim := constraints.objective):
        limits = (None, 0) if aim.minimises else (0, None)
        rows.append(Constraint("the objective", aim.terms, *limits))
    for each in rows:
        for name in each.terms.keys() - constraints.variables.keys():
            harming = each.max if each.terms[name] > 0 else each.min
            if name.startswith("watched") and harming is not None:
                raise InputError(
                    f"{each.name} would have {name} be 0, but a cell can only be asked to be "
                    "watched; use placebots.indicator on the sum of its watchers"
                )


class Encoding:
    """The constraints over a certificate's variables, which are all 0 or 1.

    An integer is its lowest value plus its binary digits. Their worths are 1, 2, 4 and so on, with
    a last one that just reaches the highest value, so no digits need to be ruled out. Digits are
    numbered from twice the map's cells. If the objective has a constant, one more is always 1.
    """

    def __init__(self, constraints: Constraints | None, board: Board) -> None:
        self.variables = constraints.variables if constraints else {}
        self.digits: dict[str, dict[int, int]] = {}  # for each name, the worth of each number
        first = end = 2 * len(board.cells)
        for name, (low, high) in self.variables.items():
            worths = [1 << place for place in range((high - low).bit_length() - 1)]
            worths += [high - low - sum(worths)] * (high > low)
            self.digits[name] = dict(enumerate(worths, end))
            end += len(worths)
        for name in constraints._names_of_cells if constraints else ():
            kind, row, col = name.split("_")
            offset = len(board.cells) if kind == "watched" else 0
            self.digits[name] = {offset + int(row) * board.cols + int(col): 1}
        self.fixed: dict[int, int] = {}
        self.objective: dict[int, int] | None = None  # in coprime integers, to maximise
        self.unit = Fraction(1)  # what one of those is worth
        if constraints and (aim := constraints.objective):
            terms, constant = self.binary(aim.terms)
            if constant := constant + aim.constant:
                terms[end], self.fixed[end] = constant, 1
            divisor = (gcd(aim.constant, *aim.terms.values()) or 1) * (-1 if aim.minimises else 1)
            self.objective = {number: each // divisor for number, each in terms.items()}
            self.unit = Fraction(divisor, aim.denominator)
        self.numbers = range(first, end + len(self.fixed))

    def binary(self, terms: Terms) -> tuple[dict[int, int], int]:
        """The same sum, as terms over numbers and a constant."""
        digits, bounds = self.digits, self.variables
        numbered = {
            number: each * worth
            for name, each in terms.items()
            for number, worth in digits[name].items()
        }
        return numbered, sum(a * bounds[name][0] for name, a in terms.items() if name in bounds)

    def ones(self, assignment: Terms) -> set[int]:
        """The numbers that are 1 under an assignment."""
        ones = set(self.fixed)
        for name, value in assignment.items():
            left = value - self.variables[name][0]
            for number, worth in reversed(self.digits[name].items()):
                if left >= worth:
                    ones.add(number)
                    left -= worth
        return ones

    def assignment(self, ones: set[int]) -> tuple[tuple[str, int], ...]:
        """The values that these numbers give if they are 1."""
        return tuple(
            (name, low + sum(worth for at, worth in self.digits[name].items() if at in ones))
            for name, (low, _) in self.variables.items()
        )
