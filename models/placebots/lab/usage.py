"""Which cells do all, some or no optimal placements use?

Two optimal flows differ by cycles that cost nothing. Such cycles keep to the tight arcs of the
residual graph, so a cell can change just if its arc lies inside a strong component of those.
"""

import numpy as np
from scipy.sparse import coo_array, csgraph

from placebots.prover.prices import residual
from placebots.reduction.network import network
from placebots.reduction.problem import Problem
from placebots.values.board import Cells


def usage(problem: Problem, optimal: Cells) -> tuple[str, ...]:
    """The map with `A`, `S` or `N` on each open cell."""
    board, net = problem.board, network(problem)
    used = np.isin(net.cell, np.frombuffer(optimal.packed, np.int32))
    moves = residual(net, used)
    tight = moves.distance[moves.tail] + moves.cost == moves.distance[moves.head]
    ends, nodes = (moves.tail[tight], moves.head[tight]), len(moves.distance)
    arcs = coo_array((np.ones(len(ends[0])), ends), shape=(nodes, nodes))
    _, component = csgraph.connected_components(arcs, connection="strong")
    changes = (tight & (component[moves.tail] == component[moves.head]))[: len(used)]
    marks = np.frombuffer(board.cells.replace(b"R", b"A"), np.uint8).copy()
    marks[net.cell] = np.select([changes, used], [ord("S"), ord("A")], ord("N"))
    return tuple(row.tobytes().decode() for row in marks.reshape(board.rows, board.cols))
