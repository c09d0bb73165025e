"""What bound does a certificate prove? docs/certificates.md has the argument for each kind."""

from collections.abc import Sequence
from fractions import Fraction

from placebots.model.board import Board, Cells
from placebots.model.certificate import (
    Certificate,
    Cover,
    Leaf,
    Lemmas,
    Prices,
)
from placebots.model.rules import Rules
from placebots.verifier.facts import Facts
from placebots.verifier.lemmas import derive, tree_bound
from placebots.verifier.refusals import Rejected
from placebots.verifier.walkers import mark_watched, walker_for

# Under these a block holds one robot at most, and each robot counts 1.
COVER_RULES = frozenset({"piece", "moves", "reach", "wrap", "budget", "regions", "sites"})


def proved_bound(
    board: Board,
    rules: Rules,
    certificate: Certificate,
    deadline: float | None = None,
    excluded: Sequence[Cells] = (),
) -> Fraction | None:
    """A value that no legal placement beats, apart from `excluded`. None if there is none.

    The certificate is one that `read_certificate` gave.
    """
    if isinstance(certificate, Cover):
        return Fraction(_cover_size(board, rules, certificate))
    facts = Facts(board, rules, excluded)
    proof = as_lemmas(facts, certificate)
    known = derive(facts, proof.lemmas, deadline)
    bound = tree_bound(facts, known, facts.objective, proof.nodes, deadline)
    return None if bound is None else bound * facts.unit


def _cover_size(board: Board, rules: Rules, cover: Cover) -> int:
    """Each block holds one robot at most, and a cell that a pinned robot hits holds none."""
    if board.edges is not None:
        raise Rejected("a cover proves nothing on a graph")
    if set(rules.changed) - COVER_RULES - {"constraints"} or rules.objective is not None:
        raise Rejected(f"a cover proves nothing under {rules}")
    if cover.starts.keys() != rules.directions.keys():
        raise Rejected(f"a cover here lists blocks by {' and '.join(rules.directions)}")
    walker = walker_for(board)
    covered = mark_watched(board, rules, Cells.of(board.pins, board.cols))
    for name, step in rules.directions.items():
        walker.mark_lasers(board, rules, cover.starts[name], step, covered)
    if missed := walker.first_unmarked(board, covered):
        raise Rejected(f"the cover misses the open cell {missed}")
    return len(board.pins) + sum(map(len, cover.starts.values()))


def as_lemmas(facts: Facts, certificate: Prices | Lemmas) -> Lemmas:
    """Prices are one leaf, whose only lemmas are rows."""
    if isinstance(certificate, Lemmas):
        return certificate
    unit = abs(facts.unit)  # prices are in weights, and a leaf's multipliers in integer units
    prices = [(number, price * unit.denominator) for number, price in certificate.prices]
    return Lemmas(certificate.rows, [Leaf(prices, (), certificate.denominator * unit.numerator)])
