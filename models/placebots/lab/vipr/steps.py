"""A certificate's steps as derivations from the problem's rows.

A lemma may come out stronger than the certificate has it: a whole block, say, for a part of one.
No variable is negative, so whatever follows from the weaker row follows from the stronger one.
"""

from collections import defaultdict
from collections.abc import Collection, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass

from placebots.lab.vipr.statement import Statement
from placebots.lab.vipr.writer import Multiples, Side, Written
from placebots.values.board import Cell
from placebots.values.certificate import (
    Certificate,
    Clique,
    Contradiction,
    Cover,
    Definition,
    Leaf,
    Lemma,
    Node,
    Pairs,
    Part,
    Rounding,
    Row,
    Split,
)
from placebots.values.pieces import Step
from placebots.verifier import lasers
from placebots.verifier.bounds import as_lemmas
from placebots.verifier.facts import Facts


@dataclass
class _Fork:
    """A split above the present node."""

    form: Side
    at: int
    lower_case: tuple[Written, Written] | None = None  # its conclusion and assumption, once done


class _Assumptions:
    """What the splits above a node assume. A leaf looks up what it needs, whatever its depth."""

    def __init__(self) -> None:
        self.by_depth: list[Written] = []
        self._alike: dict[Hashable, list[Written]] = defaultdict(list)

    def push(self, row: Written) -> None:
        self.by_depth.append(row)
        self._alike[*row.terms.items(), row.limit].append(row)

    def pop(self) -> Written:
        row = self.by_depth.pop()
        return self._alike[*row.terms.items(), row.limit].pop()

    def fixing(self, variable: int, coefficient: int, limit: int) -> Written | None:
        """One that reads `coefficient · variable ≤ limit`."""
        rows = self._alike.get(((variable, coefficient), limit))
        return rows[-1] if rows else None


class Steps:
    def __init__(self, statement: Statement) -> None:
        self.statement = statement
        self.problem = statement.problem
        self.writer = statement.writer
        self.nothing = self.writer.side({})
        self.lemmas: list[Written] = []
        self.assumed = _Assumptions()

    def bound_by(self, certificate: Certificate) -> Written:
        """Derive a bound on the gains, or else 0 ≤ -1."""
        gains = self.writer.side(self.statement.gains)
        if isinstance(certificate, Cover):
            return self._bound(gains, [(block, 1) for block in self._cover(certificate)], 1)
        proof = as_lemmas(Facts(self.problem.board, self.problem.rules), certificate)
        for lemma in proof.lemmas:
            self.lemmas.append(self._lemma(lemma))
        return self._tree(gains, proof.nodes)

    def _lemma(self, lemma: Lemma) -> Written:
        match lemma:
            case Row():
                return self._row(lemma)
            case Clique():
                return self._clique(self.statement.robots(lemma.cells))
            case Rounding():
                return self._rounded("cut", _cited(self.lemmas, lemma.prices), lemma.denominator)
            case Definition():
                return self.statement.named[Row("define", lemma.variable)]
            case Part():
                return self._tree(self._form(lemma.form), lemma.nodes)

    def _form(self, form: Pairs) -> Side:
        variable_of = self.statement.variable_of
        return self.writer.side({variable_of[key]: each for key, each in form if each})

    def _row(self, row: Row) -> Written:
        statement = self.statement
        directions = self.problem.rules.directions
        match row:
            case Row("upper", int(key)):
                return self.writer.upper_bound(statement.variable_of[key])
            case Row("pin", tuple(cell)):
                return statement.pins[statement.robot(cell)]
            case Row(kind, tuple(cell)) if kind in directions:
                return self._block(self._on_laser(cell, directions[kind]))
        return statement.named[row]

    def _cover(self, cover: Cover) -> Iterator[Written]:
        """Its blocks, and those of the pinned robots, whose pins then pay for all but one."""
        for direction, step in self.problem.rules.directions.items():
            for start in cover.starts[direction]:
                yield self._block(self._on_laser(start, step))
            for pin in self.problem.board.pins:
                yield self._block(self._on_laser(pin, step))
                yield self._block(self._on_laser(pin, lasers.opposite(step)))

    def _on_laser(self, start: Cell, step: Step) -> set[int]:
        landings = lasers.landings(self.problem.board, self.problem.rules, start, step)
        return self.statement.robots([start, *landings])

    def _block(self, robots: set[int]) -> Written:
        """The row of a block that holds them all. One with room for all of its cells has none."""
        candidates = self.statement.blocks_at[min(robots)] if robots else []
        for block in candidates:
            if robots <= block.terms.keys():
                return block
        bounds = [(self.writer.upper_bound(robot), 1) for robot in robots]
        return bounds[0][0] if len(bounds) == 1 else self._rounded("block", bounds, 1)

    def _clique(self, robots: set[int]) -> Written:
        """Begin with its largest part in one block, and add the other cells one by one.

        Say that m blocks join the newcomer to all cells so far. Those blocks, and m - 1 times the
        clique so far, add up to m · (cells so far + newcomer) ≤ 2m - 1. Divide, and round down.
        """
        if len(robots) < 2:
            return self._block(robots)
        blocks_at = self.statement.blocks_at
        clique = _fullest((block for robot in robots for block in blocks_at[robot]), robots)
        while newcomers := robots - clique.terms.keys():
            newcomer = min(newcomers)
            unjoined = robots - newcomers
            joining = []
            while unjoined:
                joining.append(_fullest(blocks_at[newcomer], unjoined))
                unjoined = unjoined - joining[-1].terms.keys()
            multiples = [(clique, len(joining) - 1), *((block, 1) for block in joining)]
            clique = self._rounded("clique", multiples, len(joining))
        return clique

    def _rounded(self, name: str, multiples: Multiples, denominator: int) -> Written:
        """Bounds of 0 take away what rounding the coefficients down leaves over."""
        multiples = list(multiples)
        terms, total = _sum(multiples)
        whole = {}
        for variable, coefficient in terms.items():
            quotient, remainder = divmod(coefficient, denominator)
            multiples.append((self.writer.lower_bound(variable), remainder))
            if quotient:
                whole[variable] = quotient
        return self.writer.add_up(name, self.writer.side(whole), total, multiples, denominator)

    def _tree(self, form: Side, nodes: Sequence[Node]) -> Written:
        forks: list[_Fork] = []
        for node in nodes:
            if isinstance(node, Split):
                split = self._form(node.form)
                forks.append(_Fork(split, node.at))
                self.assumed.push(self.writer.assume(split, node.at))
                continue
            concluded = self._leaf(form, node)
            while forks and (lower_case := forks[-1].lower_case):
                forks.pop()
                concluded = self._join(form, [lower_case, (concluded, self.assumed.pop())])
            if forks:
                fork = forks[-1]
                fork.lower_case = concluded, self.assumed.pop()
                self.assumed.push(self.writer.assume(fork.form.negated(), -fork.at - 1))
        return concluded

    def _leaf(self, form: Side, leaf: Leaf | Contradiction) -> Written:
        assumptions = _cited(self.assumed.by_depth, leaf.assumed)
        multiples = [*_cited(self.lemmas, leaf.prices), *assumptions]
        if isinstance(leaf, Contradiction):
            return self._bound(self.nothing, multiples, 1)
        return self._bound(form, multiples, leaf.denominator)

    def _join(self, form: Side, cases: list[tuple[Written, Written]]) -> Written:
        limits = [row.limit for row, _ in cases if not row.is_absurd]
        if not limits:
            return self.writer.join(self.nothing, -1, cases)
        return self.writer.join(form, max(limits), cases)

    def _bound(self, form: Side, multiples: Multiples, denominator: int) -> Written:
        """Weak duality. The variables' tightest bounds make up what the multiples lack."""
        multiples = list(multiples)
        surplus, total = _sum(multiples)
        for variable, coefficient in form.terms.items():
            surplus[variable] -= denominator * coefficient
        for variable, amount in surplus.items():
            if amount > 0:
                fixing = self.assumed.fixing(variable, -1, -1) or self.statement.pins.get(variable)
                bound = fixing or self.writer.lower_bound(variable)
            elif amount < 0:
                bound = self.assumed.fixing(variable, 1, 0) or self.writer.upper_bound(variable)
            else:
                continue
            multiples.append((bound, abs(amount)))
            total += abs(amount) * bound.limit
        return self.writer.add_up("leaf", form, total, multiples, denominator)


def _cited(rows: Sequence[Written], prices: Pairs) -> Multiples:
    return [(rows[number], multiplier) for number, multiplier in prices]


def _sum(multiples: Multiples) -> tuple[dict[int, int], int]:
    terms: dict[int, int] = defaultdict(int)
    limit = 0
    for row, multiplier in multiples:
        limit += multiplier * row.limit
        for variable, coefficient in row.terms.items():
            terms[variable] += multiplier * coefficient
    return terms, limit


def _fullest(blocks: Iterable[Written], robots: Collection[int]) -> Written:
    return max(blocks, key=lambda block: len(block.terms.keys() & robots))
