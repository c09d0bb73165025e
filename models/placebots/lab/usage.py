"""Which cells do all, some or no optimal placements use?

Two optimal flows differ by cycles that cost nothing. Such cycles keep to the tight arcs of the
residual graph, so a cell can change just if its arc lies inside a strong component of those.
"""

import numpy as np
from scipy.sparse import coo_array, csgraph

from placebots.algorithms.maxflow import arc_costs, priced_flow, residual
from placebots.reduction.network import network
from placebots.reduction.problem import Problem


def usage(problem: Problem) -> tuple[str, ...]:
    """The map with `A`, `S` or `N` on each open cell."""
    board, net = problem.board, network(problem)
    flow, potential = priced_flow(net)
    moves = residual(net, flow)
    cost = arc_costs(net)[moves.arc] * moves.sign
    tight = potential[moves.tail] + cost == potential[moves.head]
    ends = moves.tail[tight], moves.head[tight]
    arcs = coo_array((np.ones(len(ends[0])), ends), shape=(len(potential), len(potential)))
    _, component = csgraph.connected_components(arcs, connection="strong")
    changes = np.zeros(len(flow), bool)
    changes[moves.arc[tight & (component[moves.tail] == component[moves.head])]] = True
    letters = np.select([changes, flow > 0], [ord("S"), ord("A")], ord("N"))
    marks = np.frombuffer(board.cells.replace(b"R", b"A"), np.uint8).copy()
    marks[net.cell] = letters[len(net.room) :]
    return tuple(row.tobytes().decode() for row in marks.reshape(board.rows, board.cols))
