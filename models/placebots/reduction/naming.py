"""Short names for blocks, and which of them a certificate uses, for text and pictures."""

from collections import Counter
from collections.abc import Mapping
from fractions import Fraction
from typing import Any

from placebots.reduction.problem import Block, Problem
from placebots.values.board import Cell


def labels(problem: Problem) -> list[str]:
    """r1, r2, ... for row blocks, and likewise c, d and a, in the order of `problem.blocks`."""
    seen: Counter[str] = Counter()
    found = []
    for block in problem.blocks:
        seen[block.direction] += 1
        found.append(f"{block.direction[0]}{seen[block.direction]}")
    return found


def ends(blocks: tuple[Block, ...]) -> dict[Cell, list[int]]:
    """The numbers of each open cell's blocks: in a network, the two ends of its edge."""
    found: dict[Cell, list[int]] = {}
    for number, block in enumerate(blocks):
        for cell in block:
            found.setdefault(cell, []).append(number)
    return found


def prices(problem: Problem, certificate: Mapping[str, Any] | None) -> dict[int, Fraction]:
    """The price of each block, by its number. A cover's blocks cost 1 each."""
    holder = {(b.direction, cell): at for at, b in enumerate(problem.blocks) for cell in b}
    if certificate is None or certificate["kind"] not in ("cover", "prices"):
        return {}
    if certificate["kind"] == "cover":
        sides = (name for name in certificate if name != "kind")
        cover = (holder[name, tuple(cell)] for name in sides for cell in certificate[name])
        return dict.fromkeys(sorted(cover), Fraction(1))
    blocks = [holder[name, tuple(cell)] for name, cell in certificate["rows"]]
    return {
        blocks[row]: Fraction(p, certificate["denominator"]) for row, p in certificate["prices"]
    }
