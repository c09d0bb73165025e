"""The nodes of a tree, the ranges that hold at each, and the tree as a list of steps."""

import math
from dataclasses import dataclass

from placebots.search.duality import Box
from placebots.search.proof import Fork, Priced, Step
from placebots.search.system import Bound


@dataclass(slots=True)
class Node:
    """Until it is solved, a node has its parent's leaf, which holds for it too."""

    leaf: Priced
    parent: "Node | None" = None
    side: int = 0  # 0 if the parent's sum is at most `at` here, and 1 if it is more
    objective: float = math.inf
    fork: Fork | None = None
    value: float = 0.0  # of the fork's sum in the LP
    children: tuple["Node", ...] = ()

    def split(self, fork: Fork, value: float) -> tuple["Node", ...]:
        self.fork = fork
        self.value = value
        self.children = Node(self.leaf, self, 0), Node(self.leaf, self, 1)
        return self.children


def box_of(node: Node, above: Node, box: Box) -> Box | None:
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
    return Box(lower, upper, lower_depth, upper_depth, box.depth + len(path))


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
