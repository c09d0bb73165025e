"""A formulation's rows in exact arithmetic, as candidate user cuts. None is trusted until proved.

Floats become the fractions that they stand for, and variables that equalities define are
substituted out. Indicators stay, since a certificate can define them.
"""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from fractions import Fraction
from functools import lru_cache
from numbers import Real
from typing import NamedTuple

import pulp

from placebots.errors import InputError
from placebots.model.certificate import Definition

MAX_DENOMINATOR = 10**6
MAX_COEFFICIENT = 10**6
NOISE = 1e-12  # what is left of 0.1 + 0.2 - 0.3
RELATIVE_ERROR = Fraction(1, 10**8)  # of a fraction, which may stand for a number such as √2
SIGNS = {pulp.LpConstraintLE: [1], pulp.LpConstraintGE: [-1], pulp.LpConstraintEQ: [1, -1]}

Rational = int | Fraction
Form = dict[pulp.LpVariable | None, Rational]  # the constant stands under None
Terms = dict[pulp.LpVariable, int]


@lru_cache(maxsize=10_000)
def meant(number: float) -> Rational:
    """The number as it was written: 3/10 for `0.1 + 0.2`, and 1/3 for `1 / 3`."""
    exact = Fraction(number if isinstance(number, int) else float(number))
    simple = exact.limit_denominator(MAX_DENOMINATOR)
    if abs(simple - exact) > 4 * math.ulp(number) and exact.denominator > 1:
        simple = Fraction(str(float(number)))
    return int(simple) if simple.denominator == 1 else simple


@lru_cache(maxsize=4096)
def _rational(number: float) -> Rational:
    """The nearest simple fraction, even to √2. A small one is known by its inverse."""
    if abs(number) < NOISE:
        return 0
    if abs(number) < 1:
        return 1 / Fraction(_rational(1 / number))
    fraction = Fraction(number).limit_denominator(MAX_DENOMINATOR)
    return int(fraction) if fraction.denominator == 1 else fraction


def _form_of(expression: pulp.LpAffineExpression | pulp.LpConstraint, sign: int = 1) -> Form:
    """A row's form is its left side less its right."""
    pairs = [*expression.items(), (None, expression.constant)]
    return {variable: _rational(sign * float(number)) for variable, number in pairs}


def _integer_row(form: Form) -> tuple[Terms, int]:
    """`form ≤ 0` over integer variables, as coprime coefficients and a rounded right-hand side."""
    ratios = [each.as_integer_ratio() for each in form.values()]  # fractions are slow to add
    scale = math.lcm(*{bottom for _, bottom in ratios})
    scaled = dict(zip(form, [top * (scale // bottom) for top, bottom in ratios], strict=True))
    inexact = sum(abs(top) * (scale // bottom) for top, bottom in ratios if bottom > 1)
    constant = scaled.pop(None, 0)
    divisor = math.gcd(*scaled.values()) or 1
    terms = {variable: each // divisor for variable, each in scaled.items() if each}
    return terms, (RELATIVE_ERROR * inexact - constant) // divisor


def _at_least(form: Form) -> tuple[Terms, int]:
    """The same for `form ≥ 0`: the terms, and the least that they must add up to."""
    opposite, rhs = _integer_row({variable: -each for variable, each in form.items()})
    return {variable: -each for variable, each in opposite.items()}, -rhs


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
        form = self.applied(_form_of(row))
        if len(others := self.others(form)) != 1:
            return False
        factor = -1 / Fraction(form.pop(others[0]))
        scale = int(factor) if factor.denominator == 1 else factor  # integers are faster
        definition = {variable: scale * each for variable, each in form.items()}
        is_integer = all(each.denominator == 1 for each in definition.values())
        if others[0].cat == pulp.LpInteger and not is_integer:
            return False  # `2 * half == robots` also says that the robots are even
        self.defined[others[0]] = definition
        return True


def _is_bounded_integer(variable: pulp.LpVariable) -> bool:
    return variable.cat == pulp.LpInteger and None not in (variable.lowBound, variable.upBound)


@dataclass
class Indicators:
    """Those of one model. Each is 1 exactly if its form is not negative."""

    forms: dict[pulp.LpVariable, Form] = field(default_factory=dict)
    by_meaning: dict[object, pulp.LpVariable] = field(default_factory=dict)
    substitution: Substitution = field(default_factory=lambda: Substitution(_is_bounded_integer))


def _indicators_of(lp: pulp.LpProblem) -> Indicators:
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
    known = _indicators_of(lp)
    form = _in_integer_variables(lp, _form_of(pulp.LpAffineExpression(expression) - at_least))
    terms, threshold = _at_least(form)
    meaning = frozenset(terms.items()), threshold
    if meaning not in known.by_meaning:
        number = len(known.forms) + len(getattr(lp, "own_variables", ()))  # past the constraints'
        variable = lp.add_variable(name or f"indicator_{number}", cat=pulp.LpBinary)
        _link(lp, variable, terms, threshold)
        known.by_meaning[meaning] = variable
        known.forms[variable] = form
    return known.by_meaning[meaning]


def _in_integer_variables(lp: pulp.LpProblem, form: Form) -> Form:
    substitution = _indicators_of(lp).substitution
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


class CandidateCut(NamedTuple):
    """A candidate user cut, Σ terms ≤ limit, over the variables of a certificate."""

    name: str
    terms: dict[int, int]
    limit: int
    stranger: str | None = None  # a variable that no certificate knows; then there are no terms
    is_guess: bool = False  # it is about a guessed indicator, so no placement refutes it
    is_separated: bool = False  # so it counts only if it is new


class Translator:
    """Reads a model's rows as they are added.

    `numbers` has a certificate's number for each of the problem's variables. The model's first
    `given` rows are the problem's own. Indicators get numbers from `first_free` on. `integers`
    writes those of a user's constraints in their digits.
    """

    def __init__(
        self,
        lp: pulp.LpProblem,
        numbers: Mapping[pulp.LpVariable, int],
        given: int,
        first_free: int,
        integers: Mapping[pulp.LpVariable, Form] | None = None,
    ) -> None:
        self.lp = lp
        self.numbers = dict(numbers)
        self.definitions: list[Definition] = []
        self.guessed: set[int] = set()  # indicators to which the model leaves a choice
        self._unforced: set[pulp.LpVariable] = set()
        self._first_free = first_free
        self._substitution = Substitution(self.numbers.__contains__)
        self._substitution.defined |= integers or {}
        self._substitution.learn(lp.constraints()[:given])
        self._rows_read = given
        self._bounds_read: set[pulp.LpVariable] = set()

    def new_candidates(self) -> Iterator[CandidateCut]:
        """An equality that defines a variable gives none, and any other gives two."""
        rows = self.lp.constraints()[self._rows_read :]
        names = {
            id(row): row.name or f"unnamed_{at}" for at, row in enumerate(rows, self._rows_read + 1)
        }
        self._rows_read += len(rows)
        self._define_indicators()  # first, or an equality would be taken to define one
        rows = self._substitution.learn(rows)
        while self._define_indicators() or self._guess_indicators(rows):
            rows = self._substitution.learn(rows)
        for row in rows:
            for sign in SIGNS[row.sense]:
                form = self._substitution.applied(_form_of(row, sign))
                yield self._candidate(names[id(row)], form)
        yield from self._new_bounds()

    def set_values(self, values: Mapping[int, float]) -> None:
        """So that `.value()` works in `separate`. A variable that the search lacks is 0."""
        for variable, number in self.numbers.items():
            variable.varValue = values.get(number, 0.0)
        for variable, form in self._substitution.defined.items():
            parts = (each if v is None else each * v.varValue for v, each in form.items())
            variable.varValue = float(sum(parts))

    def _define_indicators(self) -> bool:
        """Those whose forms have become known. True if there was one."""
        before = len(self.definitions)
        for variable, form in _indicators_of(self.lp).forms.items():
            if variable in self.numbers or variable in self._substitution.defined:
                continue
            form = self._substitution.applied(form)
            if not self._substitution.others(form):
                terms, threshold = _at_least(form)
                if max(map(abs, [threshold, *terms.values()])) <= MAX_COEFFICIENT:
                    number = self._first_free + len(self.definitions)
                    numbered = [(self.numbers[other], each) for other, each in terms.items()]
                    self.definitions.append(Definition(number, numbered, threshold))
                    self.numbers[variable] = number
                    if variable in self._unforced or self.guessed & dict(numbered).keys():
                        self.guessed.add(number)
        return len(self.definitions) > before

    def _guess_indicators(self, rows: list[pulp.LpConstraint]) -> bool:
        """Take a binary that rows tie to a set of robots for "one of them is there", or "none is".

        A wrong guess proves nothing false. True if there is a new one.
        """
        # For a binary and a value: the robots that each force it, and sets of which it needs one.
        forcing: dict[tuple[pulp.LpVariable, int], set[pulp.LpVariable]] = defaultdict(set)
        needed: dict[tuple[pulp.LpVariable, int], list[set[pulp.LpVariable]]] = defaultdict(list)
        known = _indicators_of(self.lp).forms
        for row in rows:
            if all(variable in self.numbers for variable in row):
                continue
            for sign in SIGNS[row.sense]:
                form = self._substitution.applied(_form_of(row, sign))
                others = self._substitution.others(form)
                if len(others) != 1 or not others[0].isBinary() or others[0] in known:
                    continue
                terms, limit = _integer_row(form)
                own = terms.pop(others[0])
                value, room = int(own > 0), limit - max(own, 0)  # under which the row binds
                if terms and 0 <= room < min(terms.values()):
                    forcing[others[0], 1 - value] |= terms.keys()
                elif terms and max(terms.values()) < 0 and room < 0:
                    needed[others[0], value].append(set(terms))
        before = len(known)
        for variable, value in [*forcing, *needed]:
            if variable not in known:
                cells = forcing[variable, value] or needed[variable, value][0]
                ordered = sorted(cells, key=self.numbers.__getitem__)
                known[variable] = {None: -value, **dict.fromkeys(ordered, 1 if value else -1)}
                if not any(each <= forcing[variable, value] for each in needed[variable, value]):
                    self._unforced.add(variable)
        return len(known) > before

    def _new_bounds(self) -> Iterator[CandidateCut]:
        """A variable's bound is a row too, unless it says no more than that robots are 0 or 1."""
        if len(self._bounds_read) == len(self.numbers) + len(self._substitution.defined):
            return
        for variable in [*self.numbers, *self._substitution.defined]:
            if variable in self._bounds_read:
                continue
            self._bounds_read.add(variable)
            if variable in self.numbers and (variable.lowBound, variable.upBound) == (0, 1):
                continue
            for word, sign, bound in (
                ("lower", -1, variable.lowBound),
                ("upper", 1, variable.upBound),
            ):
                if bound is not None:
                    form = {variable: sign, None: -sign * _rational(bound)}
                    name = f"{word}_{variable.name}"
                    candidate = self._candidate(name, self._substitution.applied(form))
                    if _excess(candidate.terms, candidate.limit) > 0:
                        yield candidate

    def _candidate(self, name: str, form: Form) -> CandidateCut:
        if others := self._substitution.others(form):
            return CandidateCut(name, {}, 0, others[0].name)
        terms, limit = _integer_row(form)
        numbered = {self.numbers[variable]: each for variable, each in terms.items()}
        is_guess = not self.guessed.isdisjoint(numbered)
        return CandidateCut(name, *_tightened(numbered, limit), is_guess=is_guess)


def _excess(terms: dict[int, int], limit: int) -> int:
    """The largest violation of the row by binary variables."""
    return sum(each for each in terms.values() if each > 0) - limit


def _tightened(terms: dict[int, int], limit: int) -> tuple[dict[int, int], int]:
    """Coefficient tightening for a huge M. What is still too long is rounded to a weaker row."""
    if max(map(abs, [limit, *terms.values()])) <= MAX_COEFFICIENT:
        return terms, limit
    excess = _excess(terms, limit)
    if excess <= 0:
        return {}, 0
    if excess > sum(map(abs, terms.values())):
        return {}, -1
    terms = {key: max(-excess, min(each, excess)) for key, each in terms.items()}
    limit = _excess(terms, excess)
    factor = min(Fraction(MAX_COEFFICIENT, max(map(abs, terms.values()))), Fraction(1))
    rounded = {key: math.floor(each * factor) for key, each in terms.items()}
    return {key: each for key, each in rounded.items() if each}, math.floor(limit * factor + 1e-3)
