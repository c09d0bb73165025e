"""Exhaustive search that walks lasers. It knows no blocks and uses nothing of placebots."""

from fractions import Fraction
from itertools import product

STRAIGHT, SLANTED = [(0, 1), (1, 0)], [(1, 1), (1, -1)]
AXES = {"rook": STRAIGHT, "bishop": SLANTED, "queen": STRAIGHT + SLANTED}


def seen(rows, cell, axis, reach):
    """The cells that a robot's two lasers on one axis cross."""
    crossed = set()
    for sign in (1, -1):
        for distance in range(1, (reach or 10**9) + 1):
            row, col = (cell[i] + sign * distance * axis[i] for i in (0, 1))
            if not (0 <= row < len(rows) and 0 <= col < len(rows[0])) or rows[row][col] == "#":
                break
            crossed.add((row, col))
    return crossed


def placements(rows, piece="rook", reach=None, per_block=1, weights=None, goal="most"):
    """Every legal placement, with its value."""
    cells = [(r, c) for r, row in enumerate(rows) for c, s in enumerate(row) if s in "oR"]
    sight = {cell: [seen(rows, cell, axis, reach) for axis in AXES[piece]] for cell in cells}
    found = [frozenset()]
    for cell in cells:
        fits = [p | {cell} for p in found if all(len(p & s) < per_block for s in sight[cell])]
        found = fits if rows[cell[0]][cell[1]] == "R" else found + fits
    if goal == "guard":
        found = [p for p in found if all(c in p or any(p & s for s in sight[c]) for c in cells)]
    return {
        p: sum(Fraction(str(weights[r][c])) for r, c in p) if weights else len(p) for p in found
    }


def optimum(rows, **rules):
    """None if pinned robots hit each other."""
    values = placements(rows, **rules).values()
    return (min if rules.get("goal") == "guard" else max)(values, default=None)


def usage(rows, **rules):
    best = optimum(rows, **rules)
    optimal = [p for p, value in placements(rows, **rules).items() if value == best]

    def mark(row, col):
        uses = sum((row, col) in p for p in optimal)
        return "N" if not uses else "A" if uses == len(optimal) else "S"

    return tuple(
        "".join(mark(r, c) if s in "oR" else s for c, s in enumerate(row))
        for r, row in enumerate(rows)
    )


def every_map(height, width):
    for symbols in product("o*#", repeat=height * width):
        yield ["".join(symbols[at : at + width]) for at in range(0, len(symbols), width)]
