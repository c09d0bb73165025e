"""Weak duality at the leaves of a branching tree, in integers.

Guarding minimises, so its weights change sign here and every bound is an upper bound on a gain.
"""

from fractions import Fraction
from math import gcd, lcm

from placebots.values.board import GRASS, PIN, WALL, Board, Cell
from placebots.values.rules import Rules
from placebots.verifier.lasers import STEPS, Rejected, brief, reach, read_cell

# sign * (robots on these cells) <= limit
Row = tuple[list[int], int, int]


def tree_bound(
    board: Board, rules: Rules, denominator: object, rows: object, nodes: object
) -> Fraction:
    """The weakest leaf's bound. In `nodes` a split is followed by its empty and its robot side."""
    if type(denominator) is not int or denominator < 1:
        raise Rejected(f"the denominator {brief(denominator)} is not a positive whole number")
    if not isinstance(rows, list) or not isinstance(nodes, list):
        raise Rejected("the certificate's rows and nodes are not lists")
    spots = [at for at, symbol in enumerate(board.cells) if symbol not in (WALL, GRASS)]
    number = {divmod(at, board.cols): index for index, at in enumerate(spots)}
    table = [_true_row(board, rules, number, row) for row in rows]

    sense = -1 if rules.goal == "guard" else 1
    weights = [rules.weights[r][c] if rules.weights else 1 for r, c in number]
    ratios = [weight.as_integer_ratio() for weight in weights]
    scale = lcm(*{bottom for _, bottom in ratios})
    gains = [sense * top * scale // bottom * denominator for top, bottom in ratios]
    grain = gcd(*gains) or 1  # every placement's gain is a multiple of this

    fixed = {index: 1 for index, at in enumerate(spots) if board.cells[at] == PIN}
    path: list[int] = []
    bounds: list[int] = []
    for node in nodes:
        if bounds and not path:
            raise Rejected("the tree goes on after its last leaf")
        match node:
            case {"split": cell} if len(node) == 1:
                index = number.get(read_cell(board, cell))
                if index is None or index in fixed:
                    raise Rejected(f"the tree splits on {cell}, which is not a free open cell")
                fixed[index] = 0
                path.append(index)
            case {"prices": list(prices)} if len(node) == 1:
                bounds.append(_leaf(gains, table, prices, scale, fixed) // grain * grain)
                while path and fixed[path[-1]] == 1:
                    del fixed[path.pop()]
                if path:
                    fixed[path[-1]] = 1
            case _:
                raise Rejected(f"{brief(node)} is neither a split nor a list of prices")
    if path or not bounds:
        raise Rejected("the tree's leaves do not exhaust all cases")
    return Fraction(sense * max(bounds), scale * denominator)


def _leaf(
    gains: list[int], table: list[Row], prices: list[object], scale: int, fixed: dict[int, int]
) -> int:
    """Pay for each row's limit; then each cell keeps what its rows' prices leave of its gain."""
    total, left = 0, gains.copy()
    for entry in prices:
        match entry:
            case [row, price] if type(row) is type(price) is int and 0 <= row < len(table):
                if price < 0:
                    raise Rejected(f"row {row} has a negative price")
                cells, sign, limit = table[row]
                total += price * scale * limit
                charge = price * scale * sign
                for index in cells:
                    left[index] -= charge
            case _:
                raise Rejected(f"{brief(entry)} is not a row's number and a whole price")
    for index, robot in fixed.items():
        total += left[index] * robot
        left[index] = 0
    return total + sum(gain for gain in left if gain > 0)


def _true_row(board: Board, rules: Rules, number: dict[Cell, int], row: object) -> Row:
    """A row only says where to look. Its cells and limit come from the map, so it is true."""
    steps = STEPS[rules.piece]
    match row:
        case [str(kind), cell] if (start := read_cell(board, cell)) in number:
            if kind in steps:
                cells = [start, *_hits(board, rules, start, steps[kind])]
                return [number[cell] for cell in cells], 1, rules.per_block
            if kind == "guard" and rules.goal == "guard":
                ways = [(s * down, s * right) for down, right in steps.values() for s in (1, -1)]
                cells = [start, *(hit for way in ways for hit in _hits(board, rules, start, way))]
                return [number[cell] for cell in cells], -1, -1
    raise Rejected(f"the row {brief(row)} is not true of this map under {rules}")


def _hits(board: Board, rules: Rules, start: Cell, step: Cell) -> list[Cell]:
    """The open cells that a laser from `start` hits."""
    (row, col), hits = start, []
    for _ in range(reach(board, rules)):
        row, col = row + step[0], col + step[1]
        inside = 0 <= row < board.rows and 0 <= col < board.cols
        if not inside or (symbol := board.cells[row * board.cols + col]) == WALL:
            break
        if symbol != GRASS:
            hits.append((row, col))
    return hits
