"""The nodes of a tree, their domains, and the node queue."""

import heapq
import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import count
from typing import NamedTuple

from placebots.mip.cutpool import Branch, Leaf, Step
from placebots.mip.lp.safe_bounds import Domain
from placebots.mip.system import NO_PLACEMENT, Bound


@dataclass(slots=True)
class Node:
    """Until its LP is solved, a node has its parent's dual bound."""

    leaf: Leaf
    parent: "Node | None" = None
    side: int = 0  # 0 if the parent's sum is at most `at` here, and 1 if it is more
    objective: float = math.inf
    branch: Branch | None = None
    value: float = 0.0  # of the branching's sum in the LP
    children: tuple["Node", ...] = ()

    def split(self, branch: Branch, value: float) -> tuple["Node", ...]:
        self.branch = branch
        self.value = value
        self.children = Node(self.leaf, self, 0), Node(self.leaf, self, 1)
        return self.children


Path = list[tuple[Branch, int]]  # from the root: each branching, and the side taken


def ancestry(node: Node) -> list[Node]:
    """From the root's child down to the node."""
    nodes = []
    while node.parent is not None:
        nodes.append(node)
        node = node.parent
    return nodes[::-1]


def path_to(node: Node) -> Path:
    return [(n.parent.branch, n.side) for n in ancestry(node) if n.parent and n.parent.branch]


def domain_of(node: Node, above: Node, domain: Domain) -> Domain | None:
    """The node's domain, from that of an ancestor. None if `above` is not an ancestor."""
    path = []
    while node is not above:
        if node.parent is None:
            return None
        path.append((node.parent.branch, node.side))
        node = node.parent
    lower, upper, lower_depth, upper_depth = (part.copy() for part in domain[:4])
    for depth, (branch, side) in enumerate(reversed(path), domain.depth):
        assert branch is not None
        is_cited = len(branch.variables) > 1
        if side == 0:
            columns = branch.column if branch.column >= 0 else branch.variables
            upper[columns] = branch.at
            if is_cited:
                upper_depth[columns] = depth
        else:  # of a group, this child is pruned from the start
            lower[branch.column] = branch.at + 1
            if is_cited:
                lower_depth[branch.column] = depth
    return Domain(lower, upper, lower_depth, upper_depth, domain.depth + len(path))


def proof_steps(root: Node, bound: Bound) -> list[Step]:
    """The tree in preorder, pruned wherever a node's own duals prove the bound."""
    steps: list[Step] = []
    stack = [root]
    while stack:
        node = stack.pop()
        if node.branch is not None and node.leaf.bound > bound:
            steps.append(node.branch)
            stack += reversed(node.children)
        else:
            steps.append(node.leaf)
    return steps


class NodeRecord(NamedTuple):
    """A node without its links. In a list, a branching is followed by its two subtrees."""

    leaf: Leaf
    branch: Branch | None = None
    value: float = 0.0
    objective: float = math.inf


def subtree_records(top: Node) -> Iterator[NodeRecord]:
    """The subtree in preorder."""
    stack = [top]
    while stack:
        node = stack.pop()
        yield NodeRecord(node.leaf, node.branch, node.value, node.objective)
        stack += reversed(node.children)


def attach_subtree(top: Node, records: Iterable[NodeRecord]) -> list[Node]:
    """Replace a leaf by a subtree that was searched elsewhere, and return the new leaves."""
    leaves = []
    stack = [top]
    for record in records:
        node = stack.pop()
        node.leaf, node.objective = record.leaf, record.objective
        if record.branch is None:
            leaves.append(node)
        else:
            stack += reversed(node.split(record.branch, record.value))
    return leaves


class NodeQueue:
    """The open nodes: depth first, but best bound first once that is better by `step` or more.

    So the LP changes little between nodes, and yet an interrupted search has a good dual bound.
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
