"""Replaying a proof: each lemma follows from the map or from earlier lemmas, in integers."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, compress

from placebots.model.certificate import (
    Clique,
    Decisions,
    Definition,
    Leaf,
    Lemma,
    Mirror,
    Node,
    Pairs,
    Part,
    Rounding,
    Row,
    Split,
    Symmetry,
)
from placebots.verifier.decisions import Replay, Table, inflated
from placebots.verifier.facts import Facts, Inequality, Terms
from placebots.verifier.reading import check_digits
from placebots.verifier.refusals import Rejected, check_time
from placebots.verifier.symmetry import check_axioms, check_form, mapped

ABSURD = Inequality({}, -1)
FEW_DECISIONS = 12_000  # bytes in one tree; more take longer than loading numba does


def derive(facts: Facts, lemmas: Sequence[Lemma], deadline: float | None) -> list[Inequality]:
    """What each lemma says. All of it is true of every legal placement."""
    known: list[Inequality] = []
    converses: dict[int, Inequality] = {}  # the second half of each variable's definition
    for lemma in lemmas:
        check_time(deadline)
        match lemma:
            case Definition():
                derived, converses[lemma.variable] = _defined(facts, lemma)
            case Row("defined", int(variable)) if variable in converses:
                derived = converses[variable]
            case Row():
                derived = facts.row(lemma)
            case Clique():
                derived = facts.clique(lemma.cells, deadline)
            case Rounding():
                total = facts.total(_cited(known, lemma.prices, deadline))
                derived = _rounded(total, lemma.denominator)
            case Part():
                form = _terms(facts, lemma.form)
                bound = tree_bound(facts, known, form, lemma.nodes, deadline)
                derived = ABSURD if bound is None else Inequality(form, bound)
            case Symmetry():
                images = facts.symmetries[len(known)] = _terms(facts, lemma.images)
                if set(images.values()) != images.keys():
                    raise Rejected("a symmetry is no permutation")
                facts.hold(len(images))
                derived = Inequality({}, 0)
        facts.hold(len(derived.terms))
        known.append(derived)
    if facts.symmetries:
        is_axiom = (not isinstance(lemma, Rounding | Part) for lemma in lemmas)
        check_axioms(facts, compress(known, is_axiom), deadline)
    return known


def _defined(facts: Facts, definition: Definition) -> tuple[Inequality, Inequality]:
    """If the variable is 0 the form stays below `at_least`, and if it is 1 the form reaches that.

    The variable is new and the form is not, so each placement gives it a value that fits both.
    """
    variable, at_least = definition.variable, definition.at_least
    form = _terms(facts, definition.form)
    if variable < 2 * len(facts.board.cells) or variable in facts.variables:
        raise Rejected(f"a definition takes the number {variable}, which is not free")
    facts.variables.add(variable)
    lowest = sum(min(each, 0) for each in form.values())
    highest = sum(max(each, 0) for each in form.values())
    negated = {other: -each for other, each in form.items()}
    stays_below = Inequality(form | {variable: at_least - 1 - highest}, at_least - 1)
    reaches = Inequality(negated | {variable: at_least - lowest}, -lowest)
    return stays_below, reaches


def _rounded(total: Inequality, denominator: int) -> Inequality:
    """No variable is negative, so coefficients may be rounded down. Then the sum is an integer."""
    check_digits(max(map(abs, [total.limit, *total.terms.values()])))
    rounded = {variable: each // denominator for variable, each in total.terms.items()}
    nonzero = {variable: each for variable, each in rounded.items() if each}
    return Inequality(nonzero, total.limit // denominator)


def _cited(
    known: list[Inequality], prices: Pairs, deadline: float | None
) -> Iterator[tuple[Inequality, int]]:
    for number, multiplier in prices:
        check_time(deadline)
        if not 0 <= number < len(known):
            raise Rejected(f"a price is given for number {number}, which is not known there")
        if multiplier < 0:
            raise Rejected(f"number {number} has a negative price")
        yield known[number], multiplier


def _terms(facts: Facts, form: Pairs) -> Terms:
    terms = dict(form)
    if len(terms) < len(form):
        raise Rejected("a form names a variable twice")
    if strange := set(terms) - facts.variables:
        raise Rejected(f"a form names {min(strange)}, which is no variable of an open cell")
    return terms


@dataclass
class _Split:
    """A split above the present node."""

    terms: Terms
    at: int
    upper_side: Inequality
    fixes: int | None  # the variable, if the split is between its 0 and its 1
    on_upper_side: bool = False


class _Domain:
    """What is assumed at one node of a tree, and the most that the form can be from that alone."""

    def __init__(self, facts: Facts, form: Terms) -> None:
        self.facts = facts
        self.form = form
        self.splits: list[_Split] = []
        self.assumed: list[Inequality] = []
        self.fixed = facts.fixed  # shared by all trees: a finished one leaves it as it was
        self.most = sum(self.best(variable, coefficient) for variable, coefficient in form.items())

    def best(self, variable: int, coefficient: int) -> int:
        """The most that a term can be."""
        if variable in self.fixed:
            return coefficient * self.fixed[variable]
        return coefficient if coefficient > 0 else 0

    def enter(self, terms: Terms, at: int) -> None:
        """Go to the lower side of a split."""
        fixes = None
        if at == 0 and list(terms.values()) == [1]:
            (fixes,) = terms
            if fixes in self.fixed:
                raise Rejected(f"the tree splits on the variable {fixes}, which is not free")
        abridged = self.facts.abridged(terms)
        negated = {variable: -coefficient for variable, coefficient in abridged.items()}
        self.splits.append(_Split(terms, at, Inequality(negated, -at - 1), fixes))
        self.assumed.append(Inequality(abridged, at))
        self._fix(fixes, 0)

    def advance(self) -> None:
        """After a leaf, go to the upper side of the nearest split that still lacks it."""
        while self.splits and self.splits[-1].on_upper_side:
            self._fix(self.splits.pop().fixes, None)
            self.assumed.pop()
        if self.splits:
            split = self.splits[-1]
            split.on_upper_side = True
            self.assumed[-1] = split.upper_side
            self._fix(split.fixes, 1)

    def _fix(self, variable: int | None, value: int | None) -> None:
        if variable is None:
            return
        coefficient = self.form.get(variable, 0)
        self.most -= self.best(variable, coefficient)
        if value is None:
            del self.fixed[variable]
        else:
            self.fixed[variable] = value
        self.most += self.best(variable, coefficient)

    def check_mirror(self, mirror: Mirror, deadline: float | None) -> None:
        """Each point here has an image that leaves our path for the upper side of a split.

        Of all best points, take one that goes to upper sides soonest. It does not lie here.
        """
        splits, symmetries = self.splits, self.facts.symmetries
        if not 0 <= mirror.depth < len(splits) or splits[mirror.depth].on_upper_side:
            raise Rejected("a mirror names no split on whose lower side it lies")
        uppers = [split for split in splits if split.on_upper_side]
        earlier = [split for split in splits[: mirror.depth] if split.on_upper_side]
        for split in [*earlier, splits[mirror.depth]]:
            terms = split.terms
            for number in mirror.symmetries:
                check_time(deadline)
                if number not in symmetries:
                    raise Rejected(f"a mirror cites number {number}, which is no symmetry")
                terms = mapped(terms, symmetries[number])
            if not any(each.terms == terms and each.at >= split.at for each in uppers):
                raise Rejected("a mirror does not assume all that its original does")
        for number in set(mirror.symmetries):
            check_form(self.form, symmetries[number])

    def replay(self, table: Table, bound: int | None) -> Replay:
        """For decisions at the present node."""
        by_splits = {split.fixes for split in self.splits}
        pins = {variable: at for variable, at in self.fixed.items() if variable not in by_splits}
        replay = Replay(table, bound, pins)
        for split in self.splits:
            replay.follow(split.terms, split.at, split.on_upper_side)
        return replay


def tree_bound(
    facts: Facts,
    known: list[Inequality],
    form: Terms,
    nodes: Sequence[Node],
    deadline: float | None,
) -> int | None:
    """The most that the form can be, by the weakest leaf. None if no placement is legal."""
    bounds = leaf_bounds(facts, known, form, nodes, deadline)
    return max((bound for bound in bounds if bound is not None), default=None)


def leaf_bounds(
    facts: Facts,
    known: list[Inequality],
    form: Terms,
    nodes: Sequence[Node],
    deadline: float | None,
) -> list[int | None]:
    """The most that the form can be in each leaf. None for one that need not be counted."""
    domain = _Domain(facts, form)
    tables: dict[tuple[int, ...], Table] = {}
    run: Callable[[Replay, bytes, float | None], None] = Replay.run
    if sum(len(node.steps) for node in nodes if isinstance(node, Decisions)) > FEW_DECISIONS:
        from placebots.verifier.fast_decisions import run
    bounds: list[int | None] = []
    finished = False
    for node in nodes:
        check_time(deadline)
        if finished:
            raise Rejected("the tree goes on after its last leaf")
        if isinstance(node, Split):
            domain.enter(_terms(facts, node.form), node.at)
            continue
        bound = None
        if isinstance(node, Mirror):
            domain.check_mirror(node, deadline)
        elif isinstance(node, Decisions):
            if node.groups not in tables:
                tables[node.groups] = Table(facts, known, form, node.groups, deadline)
            bound = node.bound
            run(domain.replay(tables[node.groups], bound), inflated(node.steps), deadline)
        else:
            lemmas = _cited(known, node.prices, deadline)
            total = facts.total(chain(lemmas, _cited(domain.assumed, node.assumed, deadline)))
            if isinstance(node, Leaf):
                bound = _most(domain, total, node.denominator) // node.denominator
                check_digits(bound)
            elif _most(domain, total, 0) >= 0:
                raise Rejected("a leaf's prices give no contradiction")
        bounds.append(bound)
        domain.advance()
        finished = not domain.splits
    if not finished:
        raise Rejected("the tree's leaves do not exhaust all cases")
    return bounds


def _most(domain: _Domain, total: Inequality, scale: int) -> int:
    """Weak duality: scale·form ≤ limit + (scale·form − terms), where each term is at its best.

    Only the variables in `total` differ from `branch.most`, so a leaf costs what it cites.
    """
    most = total.limit + scale * domain.most
    form, fixed = domain.form, domain.fixed
    for variable, charge in total.terms.items():  # `best` is written out, for a third of the time
        if variable in fixed:
            most -= charge * fixed[variable]
        else:
            coefficient = scale * form.get(variable, 0)
            most += (coefficient - charge if coefficient > charge else 0) - (
                coefficient if coefficient > 0 else 0
            )
    return most
