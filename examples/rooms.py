"""Rectangles, for rooks that watch: placebots solve MAP --goal guard -m rooms.py:branch-and-cut

In an open rectangle, all rows hold a robot or all columns do.
"""

from itertools import product

import pulp


def formulate(lp, x, problem):
    for block in problem.blocks:
        lp += pulp.lpSum(x[cell] for cell in block) <= 1

    line = {(cell, block.direction): block for block in problem.lines for cell in block}
    for top, left in problem.cells:
        down, across = line[(top, left), "column"], line[(top, left), "row"]
        for (bottom, _), (_, right) in product(down, across):
            rows, cols = range(top, bottom + 1), range(left, right + 1)
            if len(rows) > 1 and len(cols) > 1 and all(cell in x for cell in product(rows, cols)):
                a = {cell for row in rows for cell in line[(row, left), "row"]}
                b = {cell for col in cols for cell in line[(top, col), "column"]}
                shares = {x[c]: max((c in a) / len(rows), (c in b) / len(cols)) for c in a | b}
                lp += pulp.LpAffineExpression(shares) >= 1, f"room_{top}_{left}_{bottom}_{right}"
