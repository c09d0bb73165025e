"""What bound does a certificate prove? docs/certificates.md has the argument for each kind."""

from collections.abc import Mapping
from fractions import Fraction

from placebots.compiled import zeros
from placebots.values.board import Board, Cells
from placebots.values.rules import Rules
from placebots.verifier.duality import tree_bound
from placebots.verifier.lasers import (
    STEPS,
    Rejected,
    first_dark,
    light,
    light_all_ways,
    reach,
    read_cells,
)


def proved_bound(board: Board, rules: Rules, certificate: object) -> Fraction:
    """A value that no legal placement beats."""
    match certificate:
        case {"kind": "cover", **blocks}:
            return Fraction(_cover_size(board, rules, blocks))
        case {"kind": "prices", "denominator": denominator, "rows": rows, "prices": prices}:
            return tree_bound(board, rules, denominator, rows, [{"prices": prices}])
        case {"kind": "tree", "denominator": denominator, "rows": rows, "nodes": nodes}:
            return tree_bound(board, rules, denominator, rows, nodes)
    raise Rejected("the certificate is not a complete cover, prices or tree")


def _cover_size(board: Board, rules: Rules, blocks: Mapping[object, object]) -> int:
    """Each block holds one robot at most, and a cell that a pinned robot hits holds none."""
    if rules.weights is not None or rules.per_block > 1 or rules.goal != "most":
        raise Rejected(f"a cover proves nothing under {rules}")
    steps = STEPS[rules.piece]
    if set(blocks) != set(steps):
        raise Rejected(f"a cover for a {rules.piece} lists blocks by {' and '.join(steps)}")
    size, held = len(board.pins), zeros(len(board.cells), "B")
    if board.pins:
        light_all_ways(board, rules, Cells.of(board.pins, board.cols), held)
    for name, step in steps.items():
        starts = read_cells(board, blocks[name])
        light(board, starts, step, reach(board, rules), held)
        size += len(starts)
    if dark := first_dark(board, held):
        raise Rejected(f"the cover misses the open cell {dark}")
    return size
