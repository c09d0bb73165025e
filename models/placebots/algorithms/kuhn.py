"""Kuhn's algorithm, the textbook Hungarian method: one depth-first search per left node."""

from collections.abc import Iterator

from placebots.compiled import Buffer, filled, kernel, zeros
from placebots.reduction.bipartite import Graph


def kuhn(graph: Graph) -> Buffer:
    owner = filled(graph.rights, -1)
    for _ in augmenting_paths(graph, owner):
        pass
    return owner


def augmenting_paths(graph: Graph, owner: Buffer) -> Iterator[Buffer]:
    """Grow the matching `owner`; yield the edges that each path brings into it, from its root."""
    visited = zeros(graph.rights)
    nodes = zeros(graph.lefts + 1)
    edges = zeros(graph.lefts + 1)
    stamp = 1
    for root in range(graph.lefts):
        if length := _augment(graph.start, graph.target, owner, visited, stamp, nodes, edges, root):
            stamp += 1  # a failed search changes nothing, so what it visited stays a dead end
            yield edges[:length]


@kernel
def _augment(
    start: Buffer,
    target: Buffer,
    owner: Buffer,
    visited: Buffer,
    stamp: int,
    nodes: Buffer,
    edges: Buffer,
    root: int,
) -> int:
    """Find a path from `root` to a free right node and flip it. `nodes` and `edges` are a stack."""
    depth = 0
    nodes[0] = root
    edges[0] = start[root]
    while depth >= 0:
        edge = edges[depth]
        end = start[nodes[depth] + 1]
        while edge < end and visited[target[edge]] == stamp:
            edge += 1
        if edge == end:
            depth -= 1
            continue
        right = target[edge]
        edges[depth] = edge
        visited[right] = stamp
        if owner[right] < 0:
            for level in range(depth + 1):
                owner[target[edges[level]]] = nodes[level]
            return depth + 1
        depth += 1
        nodes[depth] = owner[right]
        edges[depth] = start[owner[right]]
    return 0
