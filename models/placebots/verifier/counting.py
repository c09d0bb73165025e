"""Is a list of optimal placements right, and is it complete?"""

from collections.abc import Sequence
from dataclasses import replace

from placebots.values.board import Board, Cells
from placebots.values.count import Count
from placebots.values.numbers import exact
from placebots.values.rules import Rules
from placebots.values.workload import workload
from placebots.verifier.bounds import proved_bound
from placebots.verifier.placement import placement_value, sense
from placebots.verifier.reading import read_certificate
from placebots.verifier.refusals import Rejected
from placebots.verifier.symmetry import representatives


def check_count(
    board: Board,
    rules: Rules,
    placements: Sequence[Cells],
    certificate: object | None,
    deadline: float | None = None,
    witnesses: Sequence[Cells] = (),
) -> Count:
    """What is proved of these legal placements of one value, and of all others.

    `witnesses` are legal placements of any value, which may show that there are several.
    """
    with workload(len(placements) * len(board.cells)):
        values = {placement_value(board, rules, placement) for placement in placements}
    if len(values) > 1:
        raise Rejected("the placements differ in value")
    if _different(placements) < len(placements):
        raise Rejected("a placement is listed twice")
    for witness in witnesses:
        placement_value(board, rules, witness)
    value = min(values, default=None)
    listed = Count(
        board=board,
        rules=rules,
        value=None if value is None else exact(value),
        count=len(placements),
        reason="the list is not proved complete",
        unique=False if _different([*placements[:2], *witnesses]) > 1 else None,
        _placements=tuple(placements),
        _representatives=representatives(board, rules, placements),
        _witnesses=tuple(witnesses),
    )
    if certificate is None:
        return listed
    read = read_certificate(board, certificate, deadline)
    others = proved_bound(board, rules, read, deadline, excluded=placements)
    complete = replace(listed, proved=True, reason=None, _certificate=read)
    if others is None:  # no other placement is legal
        return replace(complete, unique=len(placements) == 1)
    return complete if value is not None and sense(rules) * (value - others) > 0 else listed


def _different(placements: Sequence[Cells]) -> int:
    return len({Cells.at(sorted(each.indexes), each.cols) for each in placements})
