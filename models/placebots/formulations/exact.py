"""A model's rows as their author meant them: in fractions, without the variables it defines."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from fractions import Fraction
from functools import lru_cache
from numbers import Real

import pulp

from placebots.errors import InputError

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


Terms = dict[pulp.LpVariable, int]


def _is_bounded_and_whole(variable: pulp.LpVariable) -> bool:
    return variable.cat == pulp.LpInteger and None not in (variable.lowBound, variable.upBound)


@dataclass
class Indicators:
    """Those of one model. Each is 1 exactly if its form is not negative."""

    forms: dict[pulp.LpVariable, Form] = field(default_factory=dict)
    by_meaning: dict[object, pulp.LpVariable] = field(default_factory=dict)
    substitution: Substitution = field(default_factory=lambda: Substitution(_is_bounded_and_whole))


def indicators_of(lp: pulp.LpProblem) -> Indicators:
    known: Indicators = vars(lp).setdefault("_indicators", Indicators())
    return known


def indicator(
    lp: pulp.LpProblem,
    expression: pulp.LpAffineExpression | pulp.LpVariable | float,
    at_least: float = 1,
    *,
    name: str | None = None,
) -> pulp.LpVariable:
    """Give a formulation a binary variable that is 1 exactly if `expression ≥ at_least`.

    The model gets two rows that link them. Unlike a binary of your own, this one may stand in
    rows that `FORMULATION:branch-and-cut` proves.

    Parameters
    ----------
    lp
        The model that `formulate` was given.
    expression
        A sum of whole variables with bounds, such as robots and other indicators, or of variables
        that an earlier equality defines by those.
    at_least
        The value to reach.
    name
        By default `indicator_N`.

    Returns
    -------
    pulp.LpVariable
        The same one again, if the same thing was asked before.

    Raises
    ------
    InputError
        If the expression is none, or has a variable of another kind.

    Examples
    --------
    >>> def formulate(lp, x, problem):
    ...     top, bottom, left, right = [
    ...         placebots.indicator(lp, sum(x[cell] for cell in line)) for line in problem.lines
    ...     ]
    ...     lp += top + left >= 1
    >>> board, rules = placebots.Board.parse("oo\\noo"), placebots.Rules(goal="dominate")
    >>> placebots.solve(board, formulate, rules=rules).value
    2
    """
    if not isinstance(expression, pulp.LpAffineExpression | pulp.LpVariable | Real):
        raise InputError(
            "an indicator takes a sum of variables, as in indicator(lp, a + b, at_least=2), "
            f"and not a {type(expression).__name__}"
        )
    known = indicators_of(lp)
    form = _in_whole_variables(lp, form_of(pulp.LpAffineExpression(expression) - at_least))
    opposite, limit = whole(negated(form))
    meaning = frozenset(opposite.items()), limit
    if meaning not in known.by_meaning:
        variable = lp.add_variable(name or f"indicator_{len(known.forms)}", cat=pulp.LpBinary)
        _link(lp, variable, {other: -each for other, each in opposite.items()}, -limit)
        known.by_meaning[meaning] = variable
        known.forms[variable] = form
    return known.by_meaning[meaning]


def _in_whole_variables(lp: pulp.LpProblem, form: Form) -> Form:
    substitution = indicators_of(lp).substitution
    if substitution.others(substitution.applied(form)):
        substitution.learn(lp.constraints())
    form = substitution.applied(form)
    if others := substitution.others(form):
        raise InputError(
            f"an indicator cannot speak of {others[0].name}: it is no whole variable with both "
            "bounds, and no equality so far defines it"
        )
    return form


def _link(lp: pulp.LpProblem, variable: pulp.LpVariable, terms: Terms, at_least: int) -> None:
    ends = [(each * other.lowBound, each * other.upBound) for other, each in terms.items()]
    lowest, highest = sum(map(min, ends)), sum(map(max, ends))
    total = pulp.LpAffineExpression(terms)
    lp += total <= at_least - 1 + (highest - at_least + 1) * variable, f"def_{variable.name}_off"
    lp += total >= lowest + (at_least - lowest) * variable, f"def_{variable.name}_on"
