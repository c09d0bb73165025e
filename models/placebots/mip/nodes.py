"""The nodes of a tree, the ranges that hold at each, and the tree as a list of steps."""

import heapq
import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import count

from placebots.mip.lp.safe_bounds import Domain
from placebots.mip.proof import Branch, Priced, Step
from placebots.mip.system import NO_PLACEMENT, Bound


@dataclass(slots=True)
class Node:
    """Until it is solved, a node has its parent's leaf, which holds for it too."""

    leaf: Priced
    parent: "Node | None" = None
    side: int = 0  # 0 if the parent's sum is at most `at` here, and 1 if it is more
    objective: float = math.inf
    fork: Branch | None = None
    value: float = 0.0  # of the fork's sum in the LP
    children: tuple["Node", ...] = ()

    def split(self, fork: Branch, value: float) -> tuple["Node", ...]:
        self.fork = fork
        self.value = value
        self.children = Node(self.leaf, self, 0), Node(self.leaf, self, 1)
        return self.children


def box_of(node: Node, above: Node, box: Domain) -> Domain | None:
    """The node's ranges, from those of a node above it. None if that is not above it."""
    path = []
    while node is not above:
        if node.parent is None:
            return None
        path.append((node.parent.fork, node.side))
        node = node.parent
    lower, upper, lower_depth, upper_depth = (part.copy() for part in box[:4])
    for depth, (fork, side) in enumerate(reversed(path), box.depth):
        assert fork is not None
        is_cited = len(fork.variables) > 1
        if side == 0:
            columns = fork.column if fork.column >= 0 else fork.variables
            upper[columns] = fork.at
            if is_cited:
                upper_depth[columns] = depth
        else:  # of a group, this side is closed from the start
            lower[fork.column] = fork.at + 1
            if is_cited:
                lower_depth[fork.column] = depth
    return Domain(lower, upper, lower_depth, upper_depth, box.depth + len(path))


def steps_of(root: Node, bound: Bound) -> list[Step]:
    """The tree in preorder, cut off wherever a node's own prices reach the bound."""
    steps: list[Step] = []
    stack = [root]
    while stack:
        node = stack.pop()
        if node.fork is not None and node.leaf.bound > bound:
            steps.append(node.fork)
            stack += reversed(node.children)
        else:
            steps.append(node.leaf)
    return steps


class Waiting:
    """The open nodes. The newest is next, unless another's bound is `step` or more weaker.

    So the LP moves little, and yet a search that is cut short has proved nearly the most it could.
    """

    def __init__(self, step: float) -> None:
        self._step = step
        self._newest: list[tuple[Bound, Node]] = []  # each with the weakest bound up to it
        self._older: list[tuple[Bound, int, Node]] = []  # a heap
        self._order = count()

    def __iter__(self) -> Iterator[Node]:
        return iter([entry[-1] for entry in self._older] + [entry[-1] for entry in self._newest])

    def __len__(self) -> int:
        return len(self._older) + len(self._newest)

    @property
    def bound(self) -> Bound:
        older = -self._older[0][0] if self._older else NO_PLACEMENT
        return max(older, self._newest[-1][0]) if self._newest else older

    def push(self, node: Node) -> None:
        before = self._newest[-1][0] if self._newest else NO_PLACEMENT
        self._newest.append((max(before, node.leaf.bound), node))

    def pop(self) -> Node:
        if self._newest and self.bound - self._newest[-1][1].leaf.bound < self._step:
            return self._newest.pop()[1]
        for _, node in self._newest:
            heapq.heappush(self._older, (-node.leaf.bound, -next(self._order), node))
        self._newest.clear()
        return heapq.heappop(self._older)[2]
