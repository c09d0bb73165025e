"""Certificates that need no search: König's cover for a matching, and duals for a flow."""

from placebots.graph.matching import push_relabel
from placebots.jit import Buffer, filled, kernel, view, zeros
from placebots.model.board import Cells
from placebots.model.certificate import Cover, Prices, Row
from placebots.model.claim import Claim, Status
from placebots.problem import Problem
from placebots.problem.bipartite import Graph


def find_cover(problem: Problem, placement: Cells | None) -> Claim:
    """A cover of the placement's size, or else a maximum matching with its cover."""
    graph = problem.free_graph
    if placement is not None and (cover := cover_of(graph, placement)):
        return Claim(Status.OPTIMAL, placement, cover)
    best = graph.placement(push_relabel(graph))
    pins = Cells.of(problem.board.pins, best.cols)
    return Claim(Status.OPTIMAL, best + pins, cover_of(graph, best))


def cover_of(graph: Graph, placement: Cells) -> Cover | None:
    """None if there is an augmenting path, and so no cover of this placement's size."""
    edges = zeros(len(placement) + 1)
    used = _edges(graph.cell, view(placement.packed), zeros(len(graph.board.cells), "B"), edges)
    owner = filled(graph.rights, -1)
    queue = zeros(graph.lefts + 1)
    reached = zeros(graph.lefts, "B")
    free = _owners(graph.source, graph.target, edges[:used], owner, reached, queue)
    if not _search(graph.start, graph.target, owner, queue, free, reached):
        return None
    lefts = zeros(graph.rights)
    rights = zeros(graph.rights)
    counts = _choose(graph.start, graph.cell, graph.head, owner, reached, lefts, rights)
    sides = zip(graph.directions, (lefts, rights), counts, strict=True)
    cols = graph.board.cols
    return Cover({name: Cells(side[:count].tobytes(), cols) for name, side, count in sides})


@kernel
def _edges(cell: Buffer, robots: Buffer, taken: Buffer, edges: Buffer) -> int:
    """List the edges that hold a robot."""
    for at in robots:
        taken[at] = 1
    count = 0
    for edge in range(len(cell)):
        edges[count] = edge
        count += taken[cell[edge]]
    return count


@kernel
def _owners(
    source: Buffer, target: Buffer, edges: Buffer, owner: Buffer, marks: Buffer, free: Buffer
) -> int:
    """Read edges as a matching, and list the left nodes that it leaves free. `marks` ends blank."""
    for edge in edges:
        owner[target[edge]] = source[edge]
        marks[source[edge]] = 1
    count = 0
    for left in range(len(marks)):
        free[count] = left
        count += 1 - marks[left]
        marks[left] = 0
    return count


@kernel
def _search(
    start: Buffer, target: Buffer, owner: Buffer, queue: Buffer, size: int, reached: Buffer
) -> bool:
    """Mark the matched left nodes that alternating paths reach; False at a free right node."""
    done = 0
    while done < size:
        left = queue[done]
        done += 1
        for edge in range(start[left], start[left + 1]):
            mate = owner[target[edge]]
            if mate < 0:
                return False
            queue[size] = mate
            size += reached[mate] == 0
            reached[mate] = 1
    return True


@kernel
def _choose(
    start: Buffer,
    cell: Buffer,
    head: Buffer,
    owner: Buffer,
    reached: Buffer,
    lefts: Buffer,
    rights: Buffer,
) -> tuple[int, int]:
    """One end of each matched edge: the right if the search reached it, else the left."""
    left_count = right_count = 0
    for right in range(len(owner)):
        left = owner[right]
        if left >= 0:
            lefts[left_count] = cell[start[left]]
            rights[right_count] = head[right]
            left_count += 1 - reached[left]
            right_count += reached[left]
    return left_count, right_count


def find_prices(problem: Problem) -> Claim:
    """The duals of the blocks, from the potentials of an optimal flow."""
    import numpy as np

    from placebots.graph.maxflow import network, priced_flow

    graph = problem.graph
    net = network(problem)
    flow, potential = priced_flow(net)
    dual = potential[:-1] - potential[-1]
    dual[net.lefts :] *= -1
    positive = np.flatnonzero(dual > 0)
    first, second = graph.directions
    heads = np.concatenate([np.asarray(graph.cell)[np.asarray(graph.start)[:-1]], graph.head])
    rows = [
        Row(first if block < net.lefts else second, divmod(head, problem.board.cols))
        for block, head in zip(positive.tolist(), heads[positive].tolist(), strict=True)
    ]
    unit = problem.gains.unit
    duals = list(enumerate(each * unit.numerator for each in dual[positive].tolist()))
    return Claim(Status.OPTIMAL, net.placement(flow), Prices(unit.denominator, rows, duals))
