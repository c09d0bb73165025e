"""The flow network, and OR-Tools on it: max-flow to count robots, min-cost flow to weigh them."""

from dataclasses import dataclass

import numpy as np
from ortools.graph.python import max_flow, min_cost_flow

from placebots.arrays import Array, whole_numbers
from placebots.jit import Buffer, kernel, view, zeros
from placebots.model.board import PIN, Cells
from placebots.problem import Problem

# OR-Tools multiplies costs by the number of nodes, and needs some room above that in an int64.
COST_BITS = 55


@dataclass(frozen=True)
class Network:
    """Nodes are `problem.blocks` in order, then the source and the sink.

    Each open cell that is not pinned is an arc of capacity 1 from `tail` to `head`. A block's arc
    from the source or to the sink has the `room` that its pinned robots leave.
    """

    lefts: int
    room: Array
    tail: Array
    head: Array
    cell: Array
    gain: Array | None  # None when every robot counts 1
    pins: Cells

    @property
    def source(self) -> int:
        return len(self.room)

    @property
    def sink(self) -> int:
        return len(self.room) + 1

    def arcs(self) -> tuple[Array, Array, Array]:
        """Tails, heads and capacities: first each block's own arc, then the cells'."""
        blocks = np.arange(len(self.room), dtype=np.int32)
        left = blocks < self.lefts
        return (
            np.concatenate([np.where(left, self.source, blocks), self.tail]),
            np.concatenate([np.where(left, blocks, self.sink), self.head]),
            np.concatenate([self.room, np.ones(len(self.cell), np.int64)]),
        )

    def placement(self, flow: Array) -> Cells:
        """The robots of a flow along `arcs`."""
        used = flow[len(self.room) :] > 0
        return Cells(self.cell[used].tobytes(), self.pins.cols) + self.pins


def network(problem: Problem) -> Network:
    board, graph = problem.board, problem.graph
    tail = np.asarray(graph.source)
    head = np.asarray(graph.target) + graph.lefts
    cell = np.asarray(graph.cell)
    room = np.full(graph.lefts + graph.rights, problem.rules.per_block, np.int64)
    if board.pins:
        pinned = np.frombuffer(board.cells, np.uint8)[cell] == PIN
        room -= np.bincount(np.concatenate([tail[pinned], head[pinned]]), minlength=len(room))
        tail, head, cell = tail[~pinned], head[~pinned], cell[~pinned]
    gain = None
    if problem.rules.weights is not None:
        gain = whole_numbers(problem.gains.amounts)[np.searchsorted(np.sort(graph.cell), cell)]
    return Network(graph.lefts, room, tail, head, cell, gain, Cells.of(board.pins, board.cols))


def best_flow(network: Network) -> Array:
    """An optimal flow along `network.arcs()`."""
    if network.gain is None:
        return _max_flow(network)
    costs = arc_costs(network)
    if _excess_bits(network, costs) == 0:
        return _cheapest_flow(network, costs)
    return priced_flow(network)[0]


def greedy_flow(network: Network) -> Array:
    """Along the cells' arcs alone: each cell that has room, by falling gain."""
    costs = arc_costs(network)[len(network.room) :]
    order = np.argsort(costs, kind="stable")[: np.count_nonzero(costs < 0)]
    flow = np.zeros(len(network.room) + len(costs), np.int64)
    _fill(order, network.tail, network.head, network.room.copy(), flow[len(network.room) :])
    return flow


@kernel
def _fill(order: Buffer, tail: Buffer, head: Buffer, room: Buffer, used: Buffer) -> None:
    for arc in order:
        if room[tail[arc]] > 0 and room[head[arc]] > 0:
            room[tail[arc]] -= 1
            room[head[arc]] -= 1
            used[arc] = 1


def arc_costs(network: Network) -> Array:
    gain = np.ones(len(network.cell), np.int64) if network.gain is None else network.gain
    return np.concatenate([np.zeros(len(network.room), gain.dtype), -gain])


def priced_flow(network: Network) -> tuple[Array, Array]:
    """An optimal flow, and exact node potentials that leave no negative reduced cost.

    Costs that are too long for OR-Tools are solved by cost scaling, the highest bits first.
    """
    costs = arc_costs(network)
    if _excess_bits(network, costs) == 0:
        flow = best_flow(network)
        return flow, _potentials(network, flow, costs)
    tails, heads, _ = network.arcs()
    heads = np.minimum(heads, network.source)
    costs = costs.astype(object)
    total = np.zeros(network.sink, object)
    while True:
        shift = _excess_bits(network, costs)
        rounded = (costs >> shift).astype(np.int64)
        flow = _cheapest_flow(network, rounded)
        potential = _potentials(network, flow, rounded).astype(object) << shift
        total += potential
        if shift == 0:
            return flow, total
        # Every reduced cost is now above -2**shift, so an arc that costs that much for each node
        # is fixed, and its cost may be clipped.
        settled = 2 * network.sink << shift
        costs = (costs + potential[tails] - potential[heads]).clip(-settled, settled)


def _excess_bits(network: Network, costs: Array) -> int:
    largest = int(np.abs(costs).max(initial=0))
    return max(0, largest.bit_length() + network.sink.bit_length() - COST_BITS)


def _max_flow(network: Network) -> Array:
    solver = max_flow.SimpleMaxFlow()
    arcs = solver.add_arcs_with_capacity(*network.arcs())
    return _flows(solver, solver.solve(network.source, network.sink), arcs)


def _cheapest_flow(network: Network, costs: Array) -> Array:
    solver = min_cost_flow.SimpleMinCostFlow()
    arcs = solver.add_arcs_with_capacity_and_unit_cost(*network.arcs(), costs.astype(np.int64))
    # The heaviest placement need not be the largest, so flow may bypass the board for free.
    supply = len(network.cell) + 1
    solver.add_arc_with_capacity_and_unit_cost(network.source, network.sink, supply, 0)
    solver.set_node_supply(network.source, supply)
    solver.set_node_supply(network.sink, -supply)
    return _flows(solver, solver.solve(), arcs)


def _flows(solver: max_flow.SimpleMaxFlow, status: object, arcs: Array) -> Array:
    if not len(arcs):
        return np.zeros(0, np.int64)
    if status != solver.OPTIMAL:  # reading a flow now would crash the process
        raise RuntimeError(f"OR-Tools' flow solver ended with {status}")
    flows: Array = solver.flows(arcs)
    return flows


@dataclass(frozen=True)
class Residual:
    """The residual arcs of a flow, and the original arc of each. The sink is the source here."""

    tail: Array
    head: Array
    arc: Array
    sign: Array  # 1 along the arc, and -1 against it


def residual(network: Network, flow: Array) -> Residual:
    tails, heads, capacities = network.arcs()
    heads = np.minimum(heads, network.source)
    along = np.flatnonzero(flow < capacities)
    against = np.flatnonzero(flow > 0)
    return Residual(
        np.concatenate([tails[along], heads[against]]),
        np.concatenate([heads[along], tails[against]]),
        np.concatenate([along, against]),
        np.repeat([1, -1], [len(along), len(against)]),
    )


def _potentials(network: Network, flow: Array, costs: Array) -> Array:
    """Shortest distances in the residual graph of an optimal flow: it has no negative cycle."""
    moves = residual(network, flow)
    nodes = network.sink
    order = np.argsort(moves.tail, kind="stable")
    start = np.searchsorted(moves.tail[order], np.arange(nodes + 1))
    columns = start, moves.head[order], (costs[moves.arc] * moves.sign)[order]
    buffers = [view(column.astype(np.int64).tobytes(), "q") for column in columns]
    distance = zeros(nodes, "q")
    _bellman_ford(buffers[0], buffers[1], buffers[2], distance, zeros(nodes), zeros(nodes, "B"))
    return np.asarray(distance)


@kernel
def _bellman_ford(
    start: Buffer, head: Buffer, cost: Buffer, distance: Buffer, ring: Buffer, queued: Buffer
) -> None:
    """With a queue, from all nodes at once."""
    nodes = len(distance)
    for node in range(nodes):
        ring[node] = node
        queued[node] = 1
    done = 0
    size = nodes
    while done < size:
        node = ring[done % nodes]
        done += 1
        queued[node] = 0
        for arc in range(start[node], start[node + 1]):
            other = head[arc]
            if distance[node] + cost[arc] < distance[other]:
                distance[other] = distance[node] + cost[arc]
                if not queued[other]:
                    ring[size % nodes] = other
                    queued[other] = 1
                    size += 1
