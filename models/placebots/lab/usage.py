"""Which cells do all, some or no optimal placements use?

Two optimal flows differ by cycles that cost nothing. Such cycles keep to the tight arcs of the
residual graph, so a cell can change just if its arc lies inside a strong component of those.
"""

import numpy as np
from scipy.sparse import coo_array, csgraph

from placebots.algorithms.maxflow import arc_costs, priced_flow, residual
from placebots.reduction.arrays import Array
from placebots.reduction.network import Network, network
from placebots.reduction.problem import Problem

ALL, SOME, NONE = b"ASN"


def usage(problem: Problem) -> tuple[str, ...]:
    """The map with `A`, `S` or `N` on each open cell."""
    board = problem.board
    net = network(problem)
    flow, potential = priced_flow(net)
    letters = np.select([_can_change(net, flow, potential), flow > 0], [SOME, ALL], NONE)
    symbols = np.frombuffer(board.cells.replace(b"R", b"A"), np.uint8).copy()
    symbols[net.cell] = letters[len(net.room) :]  # the blocks' arcs come before the cells'
    return tuple(row.tobytes().decode() for row in symbols.reshape(board.rows, board.cols))


def _can_change(net: Network, flow: Array, potential: Array) -> Array:
    """For each arc, whether another optimal flow differs on it."""
    moves = residual(net, flow)
    cost = arc_costs(net)[moves.arc] * moves.sign
    is_tight = potential[moves.tail] + cost == potential[moves.head]
    ends = moves.tail[is_tight], moves.head[is_tight]
    nodes = len(potential)
    tight_graph = coo_array((np.ones(is_tight.sum()), ends), shape=(nodes, nodes))
    _, component = csgraph.connected_components(tight_graph, connection="strong")
    is_on_cycle = is_tight & (component[moves.tail] == component[moves.head])
    can_change = np.zeros(len(flow), bool)
    can_change[moves.arc[is_on_cycle]] = True
    return can_change
