"""A reader of VIPR files that replays every derivation. It uses nothing of placebots.

It takes only what is safe in any checker: whole variables, reduced fractions, no cutoffs.
"""

from collections import Counter, deque
from dataclasses import dataclass
from fractions import Fraction
from math import floor

SIGNS = {"L": 1, "G": -1}


@dataclass(frozen=True)
class Inequality:
    """`terms ≤ limit`. `sign` is -1 if the file holds it turned round."""

    terms: dict
    limit: Fraction
    sign: int

    @property
    def is_absurd(self):
        return not self.terms and self.limit < 0

    def gives(self, other):
        same_side = self.terms == other.terms and (self.sign == other.sign or not self.terms)
        return self.is_absurd or (same_side and self.limit <= other.limit)

    def allows(self, ones):
        return sum(self.terms.get(variable, 0) for variable in ones) <= self.limit


class Proof:
    """Raises AssertionError unless the file proves its claim.

    `bound` is what it proves, or None for infeasible. `reached` is the value of its solution.
    """

    def __init__(self, text):
        lines = [line for line in text.splitlines() if not line.startswith("% ")]
        self.words = deque(" ".join(lines).split())
        self.expect("VER", "1.0", "VAR")
        self.names = [self.word() for _ in range(self.count())]
        self.expect("INT", str(len(self.names)), *map(str, range(len(self.names))), "OBJ")
        self.sign = {"max": 1, "min": -1}[self.word()]
        self.objective = self.vector()
        self.expect("CON")
        size, _ = self.count(), self.count()
        assert size > 0
        self.constraints = {self.word(): self.inequality() for _ in range(size)}
        self.rows = [(row, frozenset()) for row in self.constraints.values()]
        assert len(self.rows) == size
        self.reached = None
        self.bound = self.claim()
        self.expect("DER")
        self.reasons = Counter(self.derive() for _ in range(self.count()))
        assert not self.words
        self.conclude(lines[-1])

    @property
    def optimum(self):
        """None if the problem is infeasible."""
        assert self.reached == self.bound
        return self.bound

    def word(self):
        return self.words.popleft()

    def expect(self, *words):
        assert tuple(self.word() for _ in words) == words

    def count(self):
        return int(self.word())

    def number(self):
        word = self.word()
        number = Fraction(word) if "/" in word else int(word)
        assert str(number) == word
        return number

    def vector(self):
        if (size := self.word()) == "OBJ":
            return self.objective
        vector = {self.count(): self.number() for _ in range(int(size))}
        assert len(vector) == int(size) and all(vector.values())
        return vector

    def inequality(self):
        sign = SIGNS[self.word()]
        limit = self.number()
        return Inequality({v: sign * each for v, each in self.vector().items()}, sign * limit, sign)

    def value(self, ones):
        return sum(self.objective.get(variable, 0) for variable in ones)

    def allows(self, ones):
        return all(row.allows(ones) for row in self.constraints.values())

    def claim(self):
        self.expect("RTP")
        if self.word() == "infeas":
            self.expect("SOL", "0")
            return None
        reached, bound = [self.word(), self.word()][:: self.sign]
        assert str(Fraction(bound)) == bound
        if reached == {1: "-inf", -1: "inf"}[self.sign]:
            self.expect("SOL", "0")
            return Fraction(bound)
        self.expect("SOL", "1", "best")
        best = self.vector()
        self.reached = self.value(best)
        assert set(best.values()) <= {1} and self.allows(best) and str(self.reached) == reached
        return Fraction(bound)

    def derive(self):
        self.word()
        row = self.inequality()
        self.expect("{")
        reason = self.word()
        if reason == "asm":
            assumptions = frozenset([len(self.rows)])
        elif reason == "uns":
            assumptions = self.both_cases(row)
        else:
            assumptions = self.combination(row, rounds={"lin": False, "rnd": True}[reason])
        self.expect("}", "-1")
        self.rows.append((row, assumptions))
        return reason

    def combination(self, row, rounds):
        terms = Counter()
        limit = 0
        assumptions = frozenset()
        for number, factor in self.vector().items():
            cited, assumed = self.rows[number]
            factor *= cited.sign * row.sign
            assert number >= 0 and factor > 0
            terms.update({variable: factor * each for variable, each in cited.terms.items()})
            limit += factor * cited.limit
            assumptions |= assumed
        if rounds:
            assert all(each.denominator == 1 for each in terms.values())
            limit = floor(limit)
        assert Inequality({v: each for v, each in terms.items() if each}, limit, row.sign).gives(
            row
        )
        return assumptions

    def both_cases(self, row):
        cases = [(self.count(), self.count()) for _ in range(2)]
        one, other = (self.rows[assumed][0] for _, assumed in cases)
        assert one.terms == {variable: -each for variable, each in other.terms.items()}
        assert one.sign == -other.sign and one.limit + other.limit == -1
        assert all(each.denominator == 1 for each in [one.limit, *one.terms.values()])
        assert all(self.rows[shown][0].gives(row) for shown, _ in cases)
        return frozenset().union(*(self.rows[shown][1] - {assumed} for shown, assumed in cases))

    def conclude(self, last_line):
        last, assumptions = self.rows[-1]
        assert not assumptions
        if self.bound is None:
            assert last.is_absurd
            return
        assert last_line.split()[3] == "OBJ"
        assert last.sign == self.sign and last.limit <= self.sign * self.bound
