"""The VIPR format, for problems whose variables are all whole. It knows no board.

To its callers every row reads `terms ≤ limit`. The file may hold the row turned round, with `G`.
"""

from collections.abc import Iterable, Mapping, Sequence
from fractions import Fraction
from math import gcd
from typing import NamedTuple

Terms = Mapping[int, int]  # a coefficient, never 0, for each variable

AS_GIVEN = 1
TURNED = -1
SENSES = {AS_GIVEN: "L", TURNED: "G"}


class Side(NamedTuple):
    """The left side of a row, and how the file spells it."""

    terms: Terms
    sign: int
    text: str

    def negated(self) -> "Side":
        terms = {variable: -coefficient for variable, coefficient in self.terms.items()}
        return Side(terms, -self.sign, self.text)


class Written(NamedTuple):
    """A row of the file, which later rows cite by its number."""

    number: int
    terms: Terms
    sign: int
    limit: int

    @property
    def is_absurd(self) -> bool:
        return not self.terms and self.limit < 0


Multiples = Iterable[tuple[Written, int]]


class Writer:
    """All constraints must be stated before the first derivation."""

    def __init__(
        self, names: Sequence[str], objective: Mapping[int, int | Fraction], minimises: bool
    ) -> None:
        self.names = names
        self.minimises = minimises
        self.constraints: list[str] = []
        self.derivations: list[str] = []
        self._objective_text = _vector(objective)
        for variable, name in enumerate(names):
            self.constraints.append(f"lower_{name} G 0 1 {variable} 1")
            self.constraints.append(f"upper_{name} L 1 1 {variable} 1")

    def lower_bound(self, variable: int) -> Written:
        return Written(2 * variable, {variable: -1}, TURNED, 0)

    def upper_bound(self, variable: int) -> Written:
        return Written(2 * variable + 1, {variable: 1}, AS_GIVEN, 1)

    def side(self, terms: Terms) -> Side:
        """Spelled with a positive first coefficient, or as the objective if it is that."""
        sign = TURNED if terms and terms[min(terms)] < 0 else AS_GIVEN
        text = _vector({variable: sign * each for variable, each in terms.items()})
        return Side(terms, sign, "OBJ" if terms and text == self._objective_text else text)

    def state(self, name: str, side: Side, limit: int) -> Written:
        row = self._next_row(side, limit)
        self.constraints.append(f"{name} {_inequality(side, limit)}")
        return row

    def assume(self, side: Side, limit: int) -> Written:
        return self._derive("case", side, limit, "asm")

    def add_up(
        self, name: str, side: Side, total: int, multiples: Multiples, denominator: int
    ) -> Written:
        """The multiples add up to `denominator · side ≤ total`. Divide that, and round down."""
        factors: dict[int, int] = {}  # the checker would not add up a row that is cited twice
        for row, multiplier in multiples:
            if multiplier:
                factors[row.number] = factors.get(row.number, 0) + multiplier * row.sign * side.sign
        cited = (f"{number} {_ratio(factor, denominator)}" for number, factor in factors.items())
        rule = "rnd" if total % denominator else "lin"
        reason = " ".join([rule, str(len(factors)), *cited])
        return self._derive(name, side, total // denominator, reason)

    def join(self, side: Side, limit: int, cases: Sequence[tuple[Written, Written]]) -> Written:
        """What holds on both sides of a split. A case is a row, and what was assumed for it."""
        cited = " ".join(f"{row.number} {assumed.number}" for row, assumed in cases)
        return self._derive("both", side, limit, f"uns {cited}")

    def bound_objective(self, row: Written, factor: Fraction) -> Fraction:
        """The closing row, and its bound. The checker knows it by the word `OBJ`."""
        sign = TURNED if self.minimises else AS_GIVEN
        bound = sign * factor * row.limit
        reason = f"lin 1 {row.number} {sign * factor * row.sign}"
        self.derivations.append(f"optimum {SENSES[sign]} {bound} OBJ {{ {reason} }} -1")
        return bound

    def reached(
        self, notes: Iterable[str], bound: Fraction, value: Fraction, ones: Iterable[int]
    ) -> str:
        """The optimum lies between the bound and the value of a solution."""
        low, high = sorted([bound, value])
        solution = _vector(dict.fromkeys(ones, 1))
        return self._text(notes, [f"RTP range {low} {high}", "SOL 1", f"best {solution}"])

    def bounded(self, notes: Iterable[str], bound: Fraction) -> str:
        ends = f"{bound} inf" if self.minimises else f"-inf {bound}"
        return self._text(notes, [f"RTP range {ends}", "SOL 0"])

    def infeasible(self, notes: Iterable[str]) -> str:
        return self._text(notes, ["RTP infeas", "SOL 0"])

    def _next_row(self, side: Side, limit: int) -> Written:
        return Written(len(self.constraints) + len(self.derivations), side.terms, side.sign, limit)

    def _derive(self, name: str, side: Side, limit: int, reason: str) -> Written:
        row = self._next_row(side, limit)
        self.derivations.append(f"{name}{row.number} {_inequality(side, limit)} {{ {reason} }} -1")
        return row

    def _text(self, notes: Iterable[str], claim: list[str]) -> str:
        count = len(self.names)
        lines = [
            *(f"% {note}" for note in notes),
            "VER 1.0",
            f"VAR {count}",
            " ".join(self.names),
            f"INT {count}",
            " ".join(map(str, range(count))),
            f"OBJ {'min' if self.minimises else 'max'}",
            self._objective_text,
            f"CON {len(self.constraints)} {2 * count}",
            *self.constraints,
            *claim,
            f"DER {len(self.derivations)}",
            *self.derivations,
            "",
        ]
        return "\n".join(lines)


def _vector(terms: Mapping[int, int | Fraction]) -> str:
    pairs = (f"{variable} {terms[variable]}" for variable in sorted(terms))
    return " ".join([str(len(terms)), *pairs])


def _inequality(side: Side, limit: int) -> str:
    return f"{SENSES[side.sign]} {side.sign * limit} {side.text}"


def _ratio(top: int, bottom: int) -> str:
    """In lowest terms, as the checker demands. `Fraction` would take most of an export's time."""
    common = gcd(top, bottom)
    return str(top // common) if common == bottom else f"{top // common}/{bottom // common}"
