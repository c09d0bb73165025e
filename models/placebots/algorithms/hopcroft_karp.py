"""Hopcroft–Karp: each phase flips a maximal set of disjoint shortest augmenting paths."""

from placebots.compiled import Buffer, filled, kernel, zeros
from placebots.reduction.bipartite import Graph


def hopcroft_karp(graph: Graph) -> Buffer:
    owner = filled(graph.rights, -1)
    matched = zeros(graph.lefts, "B")
    layer = zeros(graph.lefts)
    nodes = zeros(graph.lefts)
    edges = zeros(graph.lefts)
    while (last := _layers(graph.start, graph.target, owner, matched, layer, nodes)) >= 0:
        _flip_paths(graph.start, graph.target, owner, matched, layer, last, nodes, edges)
    return owner


@kernel
def _layers(
    start: Buffer, target: Buffer, owner: Buffer, matched: Buffer, layer: Buffer, queue: Buffer
) -> int:
    """Breadth first from the free left nodes. Returns the layer next to a free right, or -1."""
    done = size = 0
    for left in range(len(matched)):
        layer[left] = -1 if matched[left] else 0
        if not matched[left]:
            queue[size] = left
            size += 1
    while done < size:
        left = queue[done]
        done += 1
        for edge in range(start[left], start[left + 1]):
            mate = owner[target[edge]]
            if mate < 0:
                return int(layer[left])
            if layer[mate] < 0:
                layer[mate] = layer[left] + 1
                queue[size] = mate
                size += 1
    return -1


@kernel
def _flip_paths(
    start: Buffer,
    target: Buffer,
    owner: Buffer,
    matched: Buffer,
    layer: Buffer,
    last: int,
    nodes: Buffer,
    edges: Buffer,
) -> None:
    """Depth first down the layers. A node leaves its layer once entered, so paths are disjoint."""
    for root in range(len(matched)):
        if matched[root]:
            continue
        depth = 0
        nodes[0] = root
        edges[0] = start[root] - 1
        while depth >= 0:
            edges[depth] += 1
            if edges[depth] == start[nodes[depth] + 1]:
                depth -= 1
                continue
            mate = owner[target[edges[depth]]]
            if mate < 0:
                for level in range(depth + 1):
                    owner[target[edges[level]]] = nodes[level]
                matched[root] = 1
                break
            if depth < last and layer[mate] == depth + 1:
                layer[mate] = -1
                depth += 1
                nodes[depth] = mate
                edges[depth] = start[mate] - 1
