"""Does a permutation keep all that a proof rests on?

The *axioms* of a proof are its rows, cliques and definitions. All its other lemmas hold at every
point of 0s and 1s that satisfies those and the pins, and the legal placements are among these
points. So a symmetry of the axioms is enough, and no rule can be overlooked here.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping

from placebots.verifier.facts import Facts, Inequality, Terms
from placebots.verifier.refusals import Rejected, check_time

Permutation = Mapping[int, int]  # where each variable goes, unless it stays
_Row = tuple[frozenset[tuple[int, int]], int]


def mapped(terms: Terms, images: Permutation) -> Terms:
    return {images.get(variable, variable): each for variable, each in terms.items()}


def check_form(form: Terms, images: Permutation) -> None:
    if any(form.get(variable, 0) != form.get(image, 0) for variable, image in images.items()):
        raise Rejected("a symmetry changes the form that its tree bounds")


def check_axioms(facts: Facts, axioms: Iterable[Inequality], deadline: float | None) -> None:
    """A row that allows one of its variables says no more than the pairs that it forbids."""
    moved = {variable for images in facts.symmetries.values() for variable in images}
    conflicts: dict[int, set[int]] = defaultdict(set)
    rows_at: dict[int, set[_Row]] = defaultdict(set)
    for terms, limit in facts.spelled_out(facts.touching(axioms, moved), deadline):
        if sum(each * facts.fixed.get(v, each > 0) for v, each in terms.items()) <= limit:
            continue  # it holds at every point
        facts.hold(len(terms))
        row, allows_one = (frozenset(terms.items()), limit), limit == 1 and {*terms.values()} == {1}
        for variable in moved.intersection(terms):
            if allows_one:
                facts.hold(len(terms.keys() - conflicts[variable]))
                conflicts[variable].update(terms)
            else:
                rows_at[variable].add(row)
    rows = set().union(*rows_at.values())
    for images in facts.symmetries.values():
        for variable, image in images.items():
            check_time(deadline)
            if facts.fixed.get(variable) != facts.fixed.get(image):
                raise Rejected("a symmetry moves a pinned robot")
            if {images.get(other, other) for other in conflicts[variable]} != conflicts[image]:
                raise Rejected("a symmetry changes which robots exclude each other")
        for pairs, limit in set().union(*(rows_at[variable] for variable in images)):
            check_time(deadline)
            if (frozenset(mapped(dict(pairs), images).items()), limit) not in rows:
                raise Rejected("a symmetry takes a row to one that the certificate lacks")
