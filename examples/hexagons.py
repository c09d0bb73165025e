"""The most rooks on a triangle of hexagons, where a cell lies on three lines: hexagons.py SIDE"""

import sys
from itertools import combinations

import placebots


def board(side):
    cells = [(row, col) for row in range(side) for col in range(row + 1)]
    return placebots.Board.from_graph(
        (a, b)
        for a, b in combinations(cells, 2)
        if a[0] == b[0] or a[1] == b[1] or a[0] - a[1] == b[0] - b[1]
    )


if __name__ == "__main__":
    result = placebots.solve(board(int(sys.argv[1])))
    print(result.value, result.status, result.placement)
