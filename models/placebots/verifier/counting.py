"""Is a list of optimal placements right and complete, and how many differ up to symmetry?"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import product

from placebots.model.board import Board, Cells
from placebots.model.count import Count
from placebots.model.rules import Rules
from placebots.model.tables import exact
from placebots.model.workload import workload
from placebots.verifier import lasers
from placebots.verifier.bounds import proved_bound
from placebots.verifier.placement import placement_value, sense
from placebots.verifier.reading import read_certificate
from placebots.verifier.refusals import Rejected

# These name no cell, and every move comes with its mirror images.
SYMMETRIC_RULES = ("piece", "moves", "reach", "wrap", "per_block", "goal", "budget")
TABLE_RULES = ("weights", "demand", "sites")

Motion = list[int]  # where each cell goes


def representatives(board: Board, rules: Rules, placements: Sequence[Cells]) -> tuple[Cells, ...]:
    """The first placement of each class that the symmetries turn into one another."""
    if len(placements) < 2:
        return tuple(placements)
    motions = symmetries(board, replace(rules, constraints=None))
    if rules.constraints is not None:  # then a motion must also turn the list into itself
        listed = {frozenset(each.indexes) for each in placements}
        motions = [
            motion
            for motion in motions
            if all(frozenset(motion[at] for at in each) in listed for each in listed)
        ]
    first: dict[bytes, Cells] = {}
    for placement in placements:
        images = (sorted(motion[at] for at in placement.indexes) for motion in motions)
        first.setdefault(Cells.at(min(images), board.cols).packed, placement)
    return tuple(first.values())


def symmetries(board: Board, rules: Rules) -> list[Motion]:
    if strange := set(rules.changed) - {*SYMMETRIC_RULES, *TABLE_RULES, "regions"}:
        raise Rejected(f"the verifier does not know the symmetries of the rule {min(strange)}")
    contents = _contents(board, rules)
    regions = [
        (_open(board, lasers.indexes(board, region.cells)), region.min or 0, region.max)
        for region in rules.regions or ()
    ]

    def keeps(motion: Motion) -> bool:
        moved = {(frozenset(motion[at] for at in cells), *limits) for cells, *limits in regions}
        edges = {tuple(sorted((motion[one], motion[other]))) for one, other in board.edges or ()}
        is_same = [contents[to] for to in motion] == contents and edges == set(board.edges or ())
        return is_same and moved == set(regions)

    return list(filter(keeps, _motions(board.rows, board.cols)))


def _contents(board: Board, rules: Rules) -> list[object]:
    """All that the map and the tables say of each cell."""
    contents: list[object] = list(board.cells)
    for (row, col), clue in board.clues:
        contents[row * board.cols + col] = str(clue)
    for name in TABLE_RULES:
        if name in rules.changed and not isinstance(table := getattr(rules, name), int):
            for at in _open(board, range(len(contents))):
                contents[at] = contents[at], table[at // board.cols][at % board.cols]
    return contents


def _open(board: Board, cells: Iterable[int]) -> frozenset[int]:
    return frozenset(at for at in cells if board.cells[at] in lasers.OPEN_CELLS)


def _motions(rows: int, cols: int) -> Iterator[Motion]:
    """The four of a rectangle, and for a square also their transposes."""
    for down, right in product((1, -1), repeat=2):
        yield [row * cols + col for row in range(rows)[::down] for col in range(cols)[::right]]
        if rows == cols:
            yield [col * cols + row for row in range(rows)[::down] for col in range(cols)[::right]]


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
