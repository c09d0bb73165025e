"""A model's rows as their author meant them: in fractions, without the variables it defines."""

import math
from collections.abc import Callable, Iterable
from fractions import Fraction
from functools import lru_cache

import pulp

MAX_DENOMINATOR = 10**6
NOISE = 1e-12  # what is left of 0.1 + 0.2 - 0.3
DOUBT = Fraction(1, 10**8)  # of a fraction, which may stand for a number such as √2

Rational = int | Fraction
Form = dict[pulp.LpVariable | None, Rational]  # the constant stands under None


@lru_cache(maxsize=4096)
def meant(number: float) -> Rational:
    """The fraction that a float stands for, such as 1/3. A small one is known by its inverse."""
    if abs(number) < NOISE:
        return 0
    if abs(number) < 1:
        return 1 / Fraction(meant(1 / number))
    fraction = Fraction(number).limit_denominator(MAX_DENOMINATOR)
    return int(fraction) if fraction.denominator == 1 else fraction


def form_of(expression: pulp.LpAffineExpression | pulp.LpConstraint, sign: int = 1) -> Form:
    """A row's form is its left side less its right."""
    pairs = [*expression.items(), (None, expression.constant)]
    return {variable: meant(sign * float(number)) for variable, number in pairs}


def whole(form: Form) -> tuple[dict[pulp.LpVariable, int], int]:
    """`form ≤ 0` for whole variables, as terms with no common divisor and their limit."""
    ratios = [each.as_integer_ratio() for each in form.values()]  # fractions are slow to add
    scale = math.lcm(*{bottom for _, bottom in ratios})
    scaled = dict(zip(form, [top * (scale // bottom) for top, bottom in ratios], strict=True))
    inexact = sum(abs(top) * (scale // bottom) for top, bottom in ratios if bottom > 1)
    constant = scaled.pop(None, 0)
    divisor = math.gcd(*scaled.values()) or 1
    terms = {variable: each // divisor for variable, each in scaled.items() if each}
    return terms, (DOUBT * inexact - constant) // divisor


def negated(form: Form) -> Form:
    return {variable: -each for variable, each in form.items()}


class Substitution:
    """Writes forms in the variables that are kept, as far as equalities define the others."""

    def __init__(self, is_kept: Callable[[pulp.LpVariable], bool]) -> None:
        self.is_kept = is_kept
        self.defined: dict[pulp.LpVariable, Form] = {}

    def applied(self, form: Form) -> Form:
        total = dict(form)
        for variable in filter(self.defined.__contains__, form):
            factor = total.pop(variable)
            for other, each in self.defined[variable].items():
                total[other] = total.get(other, 0) + factor * each
        return {variable: each for variable, each in total.items() if each}

    def others(self, form: Form) -> list[pulp.LpVariable]:
        return [each for each in form if each is not None and not self.is_kept(each)]

    def learn(self, rows: Iterable[pulp.LpConstraint]) -> list[pulp.LpConstraint]:
        """An equality with one other variable defines it. Returns the rows that define none."""
        left = list(rows)
        while len(rest := [row for row in left if not self._defines(row)]) < len(left):
            left = rest
        return left

    def _defines(self, row: pulp.LpConstraint) -> bool:
        if row.sense != pulp.LpConstraintEQ:
            return False
        form = self.applied(form_of(row))
        if len(others := self.others(form)) != 1:
            return False
        factor = -1 / Fraction(form.pop(others[0]))
        scale = int(factor) if factor.denominator == 1 else factor  # whole numbers are faster
        definition = {variable: scale * each for variable, each in form.items()}
        is_whole = all(each.denominator == 1 for each in definition.values())
        if others[0].cat == pulp.LpInteger and not is_whole:
            return False  # `2 * half == robots` also says that the robots are even
        self.defined[others[0]] = definition
        return True
