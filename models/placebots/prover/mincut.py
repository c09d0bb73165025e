"""Where conflicts run only between two sides, as for knights, a minimum cut solves the problem.

The flow along each conflict is the price of its row.
"""

import numpy as np
from ortools.graph.python import max_flow

from placebots.prover.duality import Multipliers
from placebots.reduction.arrays import Array
from placebots.reduction.system import System

MAX_TOTAL = 2**40  # of the gains, so that a double holds each flow exactly


def solve_by_cut(system: System, on_first_side: Array) -> tuple[Array, Multipliers]:
    """The best robots, and the multipliers that prove it."""
    gains = system.gains.clip(0)
    unlimited = int(gains.sum()) + 1
    gains = np.where(system.pinned, unlimited, gains)
    cells = np.arange(system.variables)
    source, sink = system.variables, system.variables + 1
    one, other = system.matrix.indices.reshape(-1, 2).T
    tails = np.where(on_first_side[one], one, other)
    solver = max_flow.SimpleMaxFlow()
    conflicts = solver.add_arcs_with_capacity(
        tails, one + other - tails, np.full(len(one), unlimited)
    )
    solver.add_arcs_with_capacity(
        np.where(on_first_side, source, cells), np.where(on_first_side, cells, sink), gains
    )
    solver.add_arc_with_capacity(source, sink, 0)  # so that both exist
    if solver.solve(source, sink) != solver.OPTIMAL:
        raise RuntimeError("OR-Tools' flow solver failed")
    is_reached = np.isin(cells, solver.get_source_side_min_cut())
    robots = (is_reached == on_first_side) & (gains > 0)
    return robots, Multipliers(np.arange(len(one)), solver.flows(conflicts).astype(float))
