"""A formulation's rows as inequalities that the prover may try to prove. None is trusted."""

import math
from collections.abc import Iterator, Mapping
from fractions import Fraction
from typing import NamedTuple

import pulp

from placebots.formulations.exact import (
    Form,
    Substitution,
    form_of,
    indicators_of,
    meant,
    negated,
    whole,
)
from placebots.model.certificate import Definition

MAX_COEFFICIENT = 10**6
SIGNS = {pulp.LpConstraintLE: [1], pulp.LpConstraintGE: [-1], pulp.LpConstraintEQ: [1, -1]}


class Proposal(NamedTuple):
    """Σ terms ≤ limit, over the variables of a certificate."""

    name: str
    terms: dict[int, int]
    limit: int
    stranger: str | None = None  # a variable that no certificate knows; then there are no terms


class Translator:
    """Reads a model's rows as they are added.

    `numbers` has a certificate's number for each of the problem's variables. The model's first
    `given` rows are the problem's own. Indicators get numbers from `first_free` on.
    """

    def __init__(
        self,
        lp: pulp.LpProblem,
        numbers: Mapping[pulp.LpVariable, int],
        given: int,
        first_free: int,
    ) -> None:
        self.lp = lp
        self.numbers = dict(numbers)
        self.definitions: list[Definition] = []
        self._first_free = first_free
        self._substitution = Substitution(self.numbers.__contains__)
        self._substitution.learn(lp.constraints()[:given])
        self._rows_read = given
        self._bounds_read: set[pulp.LpVariable] = set()

    def new_proposals(self) -> Iterator[Proposal]:
        """An equality that defines a variable gives none, and any other gives two."""
        rows = self.lp.constraints()[self._rows_read :]
        names = {
            id(row): row.name or f"unnamed_{at}" for at, row in enumerate(rows, self._rows_read + 1)
        }
        self._rows_read += len(rows)
        self._define_indicators()  # first, or an equality would be taken to define one
        rows = self._substitution.learn(rows)
        while self._define_indicators():
            rows = self._substitution.learn(rows)
        for row in rows:
            for sign in SIGNS[row.sense]:
                yield self._proposal(names[id(row)], self._substitution.applied(form_of(row, sign)))
        yield from self._new_bounds()

    def set_values(self, values: Mapping[int, float]) -> None:
        """So that `.value()` works in `separate`. A variable that the prover lacks is 0."""
        for variable, number in self.numbers.items():
            variable.varValue = values.get(number, 0.0)
        for variable, form in self._substitution.defined.items():
            parts = (each if v is None else each * v.varValue for v, each in form.items())
            variable.varValue = float(sum(parts))

    def _define_indicators(self) -> bool:
        """Those whose forms have become known. True if there was one."""
        before = len(self.definitions)
        for variable, form in indicators_of(self.lp).forms.items():
            if variable in self.numbers or variable in self._substitution.defined:
                continue
            form = self._substitution.applied(form)
            if not self._substitution.others(form):
                opposite, limit = whole(negated(form))
                if max(map(abs, [limit, *opposite.values()])) <= MAX_COEFFICIENT:
                    number = self._first_free + len(self.definitions)
                    terms = [(self.numbers[other], -each) for other, each in opposite.items()]
                    self.definitions.append(Definition(number, terms, -limit))
                    self.numbers[variable] = number
        return len(self.definitions) > before

    def _new_bounds(self) -> Iterator[Proposal]:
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
                    form = self._substitution.applied({variable: sign, None: -sign * meant(bound)})
                    proposal = self._proposal(f"{word}_{variable.name}", form)
                    if _excess(proposal.terms, proposal.limit) > 0:
                        yield proposal

    def _proposal(self, name: str, form: Form) -> Proposal:
        if others := self._substitution.others(form):
            return Proposal(name, {}, 0, others[0].name)
        terms, limit = whole(form)
        return Proposal(name, *_small({self.numbers[v]: each for v, each in terms.items()}, limit))


def _excess(terms: dict[int, int], limit: int) -> int:
    """By how much the row can be broken."""
    return sum(each for each in terms.values() if each > 0) - limit


def _small(terms: dict[int, int], limit: int) -> tuple[dict[int, int], int]:
    """Cut a huge M down to what it must be. Round other long numbers to a weaker row."""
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
