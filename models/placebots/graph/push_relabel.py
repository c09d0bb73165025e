"""Push-relabel matching, the engine behind `matching`.

A right node's label is at most the number of robots that must move to free it. A free left node
takes its lowest neighbour, evicts that node's owner and raises the label. Now and then a search
from the free right nodes makes all labels exact, which also shows who can never be matched.
"""

from placebots.blocks.bipartite import Graph
from placebots.compiled import Buffer, filled, kernel, zeros

# Between two relabellings. From 0.3 to 1 is about as fast; more wastes pushes on hopeless nodes.
PUSHES_PER_NODE = 0.5
# An evicted node moves at once, this many times in a row, while its part of the map is in cache.
STREAK = 32


def push_relabel(graph: Graph) -> Buffer:
    start, target, rights = graph.start, graph.target, graph.rights
    owner, label, free = filled(rights, -1), zeros(rights + 1), zeros(graph.lefts)
    waiting = _greedy(start, target, owner, free)
    if waiting:
        begin, source = zeros(rights + 2), zeros(len(target))
        _transpose(start, target, begin, source)
        mate, queue = zeros(graph.lefts), zeros(rights + 1)
        while waiting:
            _relabel(begin, source, owner, mate, label, queue)
            budget = int(PUSHES_PER_NODE * rights) + 1
            waiting = _push(start, target, owner, label, free, waiting, budget)
    return owner


@kernel
def _greedy(start: Buffer, target: Buffer, owner: Buffer, free: Buffer) -> int:
    """Each left node takes the free neighbour that began first. Those that find none wait."""
    waiting = 0
    for left in range(len(start) - 1):
        best = len(owner)
        for edge in range(start[left], start[left + 1]):
            right = target[edge]
            best = min(best, right if owner[right] < 0 else len(owner))
        if best < len(owner):
            owner[best] = left
        else:
            free[waiting] = left
            waiting += 1
    return waiting


@kernel
def _transpose(start: Buffer, target: Buffer, begin: Buffer, source: Buffer) -> None:
    """Right node v gets the neighbours `source[begin[v]:begin[v + 1]]`."""
    for right in target:
        begin[right + 2] += 1
    for right in range(2, len(begin)):
        begin[right] += begin[right - 1]
    for left in range(len(start) - 1):
        for edge in range(start[left], start[left + 1]):
            slot = target[edge] + 1
            source[begin[slot]] = left
            begin[slot] += 1


@kernel
def _relabel(
    begin: Buffer, source: Buffer, owner: Buffer, mate: Buffer, label: Buffer, queue: Buffer
) -> None:
    """Breadth first from the free right nodes. Free left nodes are mated to a spare slot."""
    never = len(owner)
    for left in range(len(mate)):
        mate[left] = never
    done = size = 0
    for right in range(never):
        if owner[right] < 0:
            label[right] = 0
            queue[size] = right
            size += 1
        else:
            label[right] = never
            mate[owner[right]] = right
    while done < size:
        right = queue[done]
        done += 1
        above = label[right] + 1
        for edge in range(begin[right], begin[right + 1]):
            other = mate[source[edge]]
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
    """Give the free left nodes turns until the budget is spent. Returns how many still wait."""
    never = len(owner)
    while waiting and budget > 0:
        evicted = 0
        for turn in range(waiting):
            left = free[turn]
            for _ in range(STREAK):
                best, lowest, second = 0, never, never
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
                owner[best], label[best], left = left, min(second + 1, never), owner[best]
                if left < 0:
                    break
            free[evicted] = left
            evicted += left >= 0
        waiting = evicted
    return waiting
