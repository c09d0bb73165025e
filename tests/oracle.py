"""Exhaustive search that walks lasers. It knows no blocks and uses nothing of placebots.

A map is a list of rows, in which a digit is a wall with a clue.
"""

from fractions import Fraction
from itertools import product

MOVES = {
    "rook": [(0, 1)],
    "bishop": [(1, 1)],
    "queen": [(0, 1), (1, 1)],
    "king": [(0, 1), (1, 1)],
    "knight": [(1, 2)],
}
WALLS = "#01234"


def axes(moves):
    """One of each two opposite mirror images."""
    turned = [step for a, b in moves for step in ((abs(a), abs(b)), (abs(b), abs(a)))]
    return {(a, side * b if a else b) for a, b in turned for side in (1, -1)}


def seen(rows, cell, axis, reach, wrap=False):
    """The cells that a robot's two lasers on one axis cross."""
    height, width = len(rows), len(rows[0])
    crossed = set()
    for sign in (1, -1):
        for distance in range(1, (reach or 10**9) + 1):
            row, col = cell[0] + sign * distance * axis[0], cell[1] + sign * distance * axis[1]
            if wrap:
                row, col = row % height, col % width
            if not (0 <= row < height and 0 <= col < width):
                break
            if rows[row][col] in WALLS or (row, col) == cell:
                break
            crossed.add((row, col))
    return crossed


def sensed(rows, cell, reach):
    """The other cells whose segment to this one touches no wall's closed square."""
    r0, c0 = cell
    found = set()
    for r1, c1 in product(range(len(rows)), range(len(rows[0]))):
        dr, dc = r1 - r0, c1 - c0
        box = product(range(min(r0, r1), max(r0, r1) + 1), range(min(c0, c1), max(c0, c1) + 1))
        walls = [(r - r0, c - c0) for r, c in box if rows[r][c] in WALLS]
        is_clear = all(2 * abs(dr * c - dc * r) > abs(dr) + abs(dc) for r, c in walls)
        if is_clear and (reach is None or dr * dr + dc * dc <= Fraction(str(reach)) ** 2):
            found.add((r1, c1))
    return found - {cell}


def limits(rows, cells, wrap, budget, regions):
    """Sets of cells, each with the least and the most robots on it."""
    found = [] if budget is None else [(set(cells), 0, budget)]
    for region in regions or ():
        members = set(map(tuple, region["cells"]))
        found.append((members, region.get("min", 0), region.get("max", len(cells))))
    for r, c in product(range(len(rows)), range(len(rows[0]))):
        if rows[r][c].isdigit():
            beside = set().union(*(seen(rows, (r, c), axis, 1, wrap) for axis in [(0, 1), (1, 0)]))
            found.append((beside, int(rows[r][c]), int(rows[r][c])))
    return found


def placements(
    rows,
    piece="rook",
    reach=None,
    per_block=1,
    weights=None,
    goal="most",
    moves=None,
    wrap=False,
    budget=None,
    regions=None,
    demand=1,
    sites=None,
):
    """Every legal placement, with its value."""
    reach = 1 if piece in ("king", "knight") else reach
    cells = [(r, c) for r, row in enumerate(rows) for c, s in enumerate(row) if s in "oR"]
    if piece == "sensor":
        sight = {cell: [sensed(rows, cell, reach)] for cell in cells}
    else:
        lines = axes(moves or MOVES[piece])
        sight = {cell: [seen(rows, cell, axis, reach, wrap) for axis in lines] for cell in cells}
    needs = {(r, c): demand if isinstance(demand, int) else demand[r][c] for r, c in cells}
    room = per_block if goal in ("most", "guard") else len(cells)
    found = [frozenset()]
    for cell in cells:
        fits = [p | {cell} for p in found if all(len(p & s) < room for s in sight[cell])]
        fits = [p for p in fits if budget is None or len(p) <= budget]
        fits = fits if sites is None or sites[cell[0]][cell[1]] else []
        found = fits if rows[cell[0]][cell[1]] == "R" else found + fits
    for members, least, most in limits(rows, cells, wrap, budget, regions):
        found = [p for p in found if least <= len(p & members) <= most]
    watchers = {cell: {cell}.union(*sight[cell]) for cell in cells}
    if goal in ("guard", "dominate"):
        found = [p for p in found if all(len(p & watchers[cell]) >= needs[cell] for cell in cells)]

    def value(robots):
        counted = robots
        if goal == "cover":
            counted = [c for c in cells if 0 < needs[c] <= len(robots & watchers[c])]
        return sum(Fraction(str(weights[r][c])) for r, c in counted) if weights else len(counted)

    return {p: value(p) for p in found}


def best(values, goal="most"):
    return (min if goal in ("guard", "dominate") else max)(values, default=None)


def optimum(rows, **rules):
    """None if no placement is legal."""
    return best(placements(rows, **rules).values(), rules.get("goal"))


def optimal(rows, **rules):
    legal = placements(rows, **rules)
    top = best(legal.values(), rules.get("goal"))
    return {p for p, value in legal.items() if value == top}


def usage(rows, **rules):
    winners = optimal(rows, **rules)

    def mark(row, col):
        uses = sum((row, col) in p for p in winners)
        return "N" if not uses else "A" if uses == len(winners) else "S"

    return tuple(
        "".join(mark(r, c) if s in "oR" else s for c, s in enumerate(row))
        for r, row in enumerate(rows)
    )


def every_map(height, width):
    for symbols in product("o*#", repeat=height * width):
        yield ["".join(symbols[at : at + width]) for at in range(0, len(symbols), width)]
