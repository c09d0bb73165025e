"""Is a list of optimal placements right, and is it complete?"""

from collections.abc import Sequence
from fractions import Fraction

from placebots.values.board import Board, Cells
from placebots.values.rules import Rules
from placebots.verifier.bounds import proved_bound
from placebots.verifier.placement import placement_value, sense
from placebots.verifier.reading import read_certificate
from placebots.verifier.refusals import Rejected


def check_count(
    board: Board,
    rules: Rules,
    placements: Sequence[Cells],
    certificate: object | None,
    deadline: float | None = None,
) -> tuple[Fraction | None, bool]:
    """The one value of these distinct legal placements, and whether every other one is worse."""
    values = {placement_value(board, rules, placement) for placement in placements}
    if len(values) > 1:
        raise Rejected("the placements differ in value")
    if len({frozenset(placement.indexes) for placement in placements}) < len(placements):
        raise Rejected("a placement is listed twice")
    value = min(values, default=None)
    if certificate is None:
        return value, False
    read = read_certificate(board, certificate, deadline)
    others = proved_bound(board, rules, read, deadline, excluded=placements)
    if others is None or value is None:
        return value, others is None
    return value, sense(rules) * (value - others) > 0
