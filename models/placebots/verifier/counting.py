"""Is a list of optimal placements right, and is it complete?"""

from collections.abc import Sequence
from fractions import Fraction
from typing import NamedTuple

from placebots.values.board import Board, Cells
from placebots.values.rules import Rules
from placebots.verifier.bounds import proved_bound
from placebots.verifier.placement import placement_value, sense
from placebots.verifier.reading import read_certificate
from placebots.verifier.refusals import Rejected
from placebots.verifier.walkers import LARGE


class Counted(NamedTuple):
    value: Fraction | None
    is_complete: bool = False  # every other placement is worse or illegal
    is_all_legal: bool = False  # every other placement is illegal


def check_count(
    board: Board,
    rules: Rules,
    placements: Sequence[Cells],
    certificate: object | None,
    deadline: float | None = None,
) -> Counted:
    """The one value of these distinct legal placements, and what is proved of all others."""
    if len(placements) * len(board.cells) >= LARGE:
        import numba  # noqa: F401  (the compiled walker serves once this is loaded)
    values = {placement_value(board, rules, placement) for placement in placements}
    if len(values) > 1:
        raise Rejected("the placements differ in value")
    distinct = {Cells.at(sorted(placement.indexes), board.cols) for placement in placements}
    if len(distinct) < len(placements):
        raise Rejected("a placement is listed twice")
    value = min(values, default=None)
    if certificate is None:
        return Counted(value)
    read = read_certificate(board, certificate, deadline)
    others = proved_bound(board, rules, read, deadline, excluded=placements)
    if others is None:
        return Counted(value, is_complete=True, is_all_legal=True)
    return Counted(value, is_complete=value is not None and sense(rules) * (value - others) > 0)
