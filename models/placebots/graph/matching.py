"""Maximum bipartite matching: Kuhn's algorithm, Hopcroft–Karp and push-relabel."""

from collections.abc import Iterator

from placebots.jit import Buffer, filled, kernel, zeros
from placebots.problem.bipartite import Graph

# Between two global relabellings. From 0.3 to 1 is about as fast; more wastes pushes.
PUSHES_PER_NODE = 0.5
# An evicted node moves at once, this many times in a row, while its part of the map is in cache.
STREAK = 32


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


def push_relabel(graph: Graph) -> Buffer:
    """Double pushes with global relabelling, from a greedy matching.

    A right node's label is at most the number of robots that must move to free it. A free left node
    takes its lowest neighbour, evicts that node's owner and raises the label. A global relabelling
    makes all labels exact, which also shows the nodes that can never be matched.
    """
    start = graph.start
    target = graph.target
    rights = graph.rights
    owner = filled(rights, -1)
    label = zeros(rights + 1)
    free = zeros(graph.lefts)
    waiting = _greedy(start, target, owner, label, free)
    if waiting:
        begin = zeros(rights + 2)
        neighbours = zeros(len(target))
        _transpose(graph.source, target, begin, neighbours)
        mate = zeros(graph.lefts + 1)
        queue = zeros(rights + 1)
        while waiting:
            _relabel(begin, neighbours, owner, mate, label, queue)
            budget = int(PUSHES_PER_NODE * rights) + 1
            waiting = _push(start, target, owner, label, free, waiting, budget)
    return owner


@kernel
def _greedy(start: Buffer, target: Buffer, owner: Buffer, last: Buffer, free: Buffer) -> int:
    """Each left node takes the free neighbour whose block ends soonest, or else it waits."""
    waiting = 0
    taken = len(target)
    for edge in range(len(target)):
        last[target[edge]] = edge
    for left in range(len(start) - 1):
        best = taken
        for edge in range(start[left], start[left + 1]):
            best = min(best, last[target[edge]])
        if best < taken:
            owner[target[best]] = left
            last[target[best]] = taken
        else:
            free[waiting] = left
            waiting += 1
    return waiting


@kernel
def _transpose(source: Buffer, target: Buffer, begin: Buffer, neighbours: Buffer) -> None:
    """Right node v gets the left nodes `neighbours[begin[v]:begin[v + 1]]`."""
    for right in target:
        begin[right + 2] += 1
    for right in range(2, len(begin)):
        begin[right] += begin[right - 1]
    for edge in range(len(target)):
        slot = target[edge] + 1
        neighbours[begin[slot]] = source[edge]
        begin[slot] += 1


@kernel
def _relabel(
    begin: Buffer, neighbours: Buffer, owner: Buffer, mate: Buffer, label: Buffer, queue: Buffer
) -> None:
    """Breadth first from the free right nodes.

    `mate` has each left node's right one, from slot 1 on. Spare slots stand in for branches.
    """
    never = len(owner)
    for left in range(len(mate)):
        mate[left] = never
    done = size = 0
    for right in range(never):
        is_free = owner[right] < 0
        label[right] = 0 if is_free else never
        queue[size] = right
        size += is_free
        mate[owner[right] + 1] = right
    while done < size:
        right = queue[done]
        done += 1
        above = label[right] + 1
        for edge in range(begin[right], begin[right + 1]):
            other = mate[neighbours[edge] + 1]
            old = label[other]
            queue[size] = other
            size += old == never
            label[other] = min(old, above)


@kernel
def _push(
    start: Buffer,
    target: Buffer,
    owner: Buffer,
    label: Buffer,
    free: Buffer,
    waiting: int,
    budget: int,
) -> int:
    """Push from the free left nodes until the budget is spent. Returns how many are active."""
    never = len(owner)
    while waiting and budget > 0:
        evicted = 0
        for turn in range(waiting):
            left = free[turn]
            for _ in range(STREAK):
                best = 0
                lowest = never
                second = never
                for edge in range(start[left], start[left + 1]):
                    right = target[edge]
                    height = label[right]
                    second = min(second, max(height, lowest))
                    best = right if height < lowest else best
                    lowest = min(lowest, height)
                budget -= 1
                if lowest == never:  # no path leads to a free right node, now or later
                    left = -1
                    break
                label[best] = min(second + 1, never)
                owner[best], left = left, owner[best]
                if left < 0:
                    break
            free[evicted] = left
            evicted += left >= 0
        waiting = evicted
    return waiting
