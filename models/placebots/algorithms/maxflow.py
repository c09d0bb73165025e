"""OR-Tools on the flow network: max-flow to count robots, min-cost flow to weigh them."""

import numpy as np
from ortools.graph.python import max_flow, min_cost_flow

from placebots.reduction.network import Array, Network


def best_flow(network: Network) -> Array:
    """Which cells' arcs an optimal flow uses."""
    if not len(network.cell):
        return np.zeros(0, bool)
    tails, heads, capacities = network.arcs()
    if network.gain is None:
        solver = max_flow.SimpleMaxFlow()
        arcs = solver.add_arcs_with_capacity(tails, heads, capacities)
        status = solver.solve(network.source, network.sink)
    else:
        solver = min_cost_flow.SimpleMinCostFlow()
        costs = np.concatenate([np.zeros(len(network.room), np.int64), -network.gain])
        arcs = solver.add_arcs_with_capacity_and_unit_cost(tails, heads, capacities, costs)
        # The heaviest placement need not be the largest, so flow may bypass the board for free.
        supply = len(network.cell)
        solver.add_arc_with_capacity_and_unit_cost(network.source, network.sink, supply, 0)
        solver.set_node_supply(network.source, supply)
        solver.set_node_supply(network.sink, -supply)
        status = solver.solve()
    if status != solver.OPTIMAL:  # reading a flow now would crash the process
        raise RuntimeError(f"OR-Tools' flow solver ended with {status.name}")
    used: Array = solver.flows(arcs[len(network.room) :]) > 0
    return used
