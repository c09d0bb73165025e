"""Binaries that say whether an expression reaches a value."""

from dataclasses import dataclass, field
from numbers import Real

import pulp

from placebots.formulations.exact import Form, Substitution, form_of, negated, whole
from placebots.values.errors import InputError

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
