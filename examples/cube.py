"""The most queens in a cube, where each moves along 13 lines: cube.py SIDE"""

import sys
from itertools import combinations, product

import placebots


def board(side):
    cells = product(range(side), repeat=3)
    return placebots.Board.from_graph(
        (a, b)
        for a, b in combinations(cells, 2)
        if len({abs(p - q) for p, q in zip(a, b, strict=True)} - {0}) == 1
    )


if __name__ == "__main__":
    cube = board(int(sys.argv[1]))
    result = placebots.solve(cube)
    print(result.value, result.status, [cube.vertices[cell] for cell in result.placement])
