"""Branch and cut on one system. Every node keeps whole prices, so the tree is always a proof."""

import heapq
import math
import time
from dataclasses import dataclass
from itertools import count

import numpy as np

from placebots.prover import duality
from placebots.prover.branching import FRACTIONAL, Branching
from placebots.prover.duality import Box, Multipliers, Priced
from placebots.prover.incumbent import Incumbent
from placebots.prover.pacing import Pacing
from placebots.prover.pool import Pool
from placebots.prover.relaxation import End, Relaxation
from placebots.prover.request import NO_PLACEMENT, Bound
from placebots.prover.separation import Separator
from placebots.reduction.arrays import Array


@dataclass(slots=True)
class Node:
    """Until it is solved, a node has its parent's leaf, which holds for it too."""

    leaf: Priced
    parent: "Node | None" = None
    side: int = 0  # 0 if the parent's column is at most `at` here, and 1 if it is more
    objective: float = math.inf
    column: int = -1
    value: float = 0.0  # of that column in the LP
    children: tuple["Node", ...] = ()

    @property
    def at(self) -> int:
        return math.floor(self.value)


class Tree:
    def __init__(self, incumbent: Incumbent) -> None:
        self.incumbent = incumbent
        self.system = incumbent.system
        self.pool = Pool(self.system)
        self.lp = Relaxation(self.pool)
        self.separator = Separator(self.lp, incumbent.seed)
        self.branching = Branching(self.lp)
        self.pacing = Pacing(self.system.cells)
        self._root_box = self.lp.box
        self.root = Node(duality.unpriced(self.pool, self._root_box))
        self.nodes = 0
        self.prices = 0  # about how many the certificate will hold
        self._order = count()
        # Weakest bound first, so that a search cut short has proved the most; then newest first.
        self._waiting: list[tuple[Bound, int, Node]] = []
        self._next: Node | None = self.root

    @property
    def enough(self) -> Bound:
        """A node whose bound is no more than this needs no work."""
        return self.incumbent.value

    @property
    def bound(self) -> Bound:
        bounds = [self.enough]
        if self._waiting:
            bounds.append(-self._waiting[0][0])
        if self._next is not None:
            bounds.append(self._next.leaf.bound)
        return max(bounds)

    @property
    def finished(self) -> bool:
        return self.bound <= self.enough

    @property
    def must_stop(self) -> bool:
        """A census stops once it has listed too many."""
        return False

    def advance(self, pause: float, deadline: float) -> None:
        """Work until the tree is finished, or a node ends after `pause`, or the deadline."""
        while not (self.finished or self.must_stop) and time.monotonic() < min(pause, deadline):
            node = self._next or heapq.heappop(self._waiting)[2]
            self._next = None
            if node.leaf.bound > self.enough:
                self._process(node, deadline)

    def _process(self, node: Node, deadline: float) -> None:
        self.lp.move_to(self._box(node))
        rounds = 0
        while (point := self._solve(node, deadline)) is not None:
            is_whole = np.abs(point - np.rint(point)).max() <= FRACTIONAL
            if is_whole and self._meet(node, np.rint(point)):
                if self.must_stop or time.monotonic() > deadline:
                    self._next = node
                    return
                continue
            if node is self.root and not is_whole:
                self._search_near(point, deadline)
            if node.leaf.bound <= self.enough:
                return
            if is_whole or not self._cut(node, point, rounds):
                self._split(node, point, deadline)
                return
            rounds += 1

    def _box(self, node: Node) -> Box:
        path = []
        while node.parent is not None:
            path.append((node.parent, node.side))
            node = node.parent
        box = Box(*(part.copy() for part in self._root_box))
        for depth, (fork, side) in enumerate(reversed(path)):
            if side == 0:
                box.upper[fork.column] = fork.at
                box.upper_depth[fork.column] = depth
            else:
                box.lower[fork.column] = fork.at + 1
                box.lower_depth[fork.column] = depth
        return box

    @property
    def _cutoff(self) -> float:
        """An LP value below this closes a node, with room to round its multipliers."""
        return float(self.enough) + 1 - max(1e-3, 1e-5 * self.lp.scale)

    def _solve(self, node: Node, deadline: float) -> Array | None:
        """The LP's optimal point. None if the node is closed, or was put back for lack of time."""
        lp = self.lp
        end = lp.solve(deadline, self._cutoff)
        for is_last_try in (False, True):
            if end == End.INFEASIBLE:
                self._keep(node, duality.contradiction(self.pool, lp.box, lp.ray()))
            point, multipliers = lp.solution()
            if end not in (End.INFEASIBLE, End.FAILED):
                self._keep(node, self._priced(multipliers, lp.objective))
                self._learn(node, lp.objective)
            if node.leaf.bound <= self.enough:
                return None
            if end == End.STOPPED:
                self._next = node
                return None
            if end == End.OPTIMAL:
                return point
            if not is_last_try:
                if end != End.BELOW_CUTOFF:
                    lp.start_afresh()
                end = lp.solve(deadline)
        self._split_any(node, lp.box.lower)  # HiGHS cannot help here, but enumeration always can
        return None

    def _priced(self, multipliers: Multipliers, objective: float) -> Priced:
        level = max(math.floor(objective + 1e-6), self.enough)
        slack = min(max(level + 1 - objective, 1e-4), 1.0)
        return duality.priced(self.pool, self.lp.box, multipliers, slack)

    def _keep(self, node: Node, leaf: Priced | None) -> None:
        if leaf is not None and leaf.bound <= node.leaf.bound:
            node.leaf = leaf

    def _learn(self, node: Node, objective: float) -> None:
        if (parent := node.parent) and node.objective == math.inf and parent.objective < math.inf:
            moved = abs(parent.at + node.side - parent.value)
            self.branching.record(parent.column, node.side, moved, parent.objective - objective)
        node.objective = objective

    def _meet(self, node: Node, point: Array) -> bool:
        """Deal with a whole point of the LP. True if that changed the LP."""
        self.incumbent.offer(point[: self.system.cells])
        if node.leaf.bound > self.enough:
            self._price_strictly(node, point)
        return False

    def _price_strictly(self, node: Node, point: Array) -> None:
        """With gains of more digits than a double, rounding errors can keep a whole point open.

        Multipliers that prove it best for slightly hostile gains have a margin that hides them.
        """
        lp = self.lp
        hostile = np.where(point > 0, -1e-5, 1e-5) * lp.scale
        hostile[self.system.variables :] = 0
        lp.shift_gains(hostile)
        if lp.solve(math.inf) == End.OPTIMAL:
            self._keep(node, duality.priced(self.pool, lp.box, lp.solution()[1], 1e-6))
        lp.shift_gains(0 * hostile)

    def _cut(self, node: Node, point: Array, rounds: int) -> bool:
        """Add violated cuts, if that still pays at this node."""
        pacing, separator = self.pacing, self.separator
        gap = node.objective - self._cutoff if self.enough > NO_PLACEMENT else self.lp.scale
        if node is self.root:
            is_wanted = pacing.root_wants_cuts(node.objective, gap)
            return is_wanted and separator.cut_off(point, with_new_cuts=True)
        if rounds == 0 and separator.cut_off(point, pacing.node_wants_new_cuts(node.objective)):
            return True
        pacing.after_node_cuts(node.objective, gap)
        return False

    def _search_near(self, point: Array, deadline: float) -> None:
        if steps := self.pacing.steps_of_search(self.lp.iterations):
            enough = self.bound if self.root.children else self.root.leaf.bound
            self.incumbent.search_near(point, steps, enough, deadline)

    def _split(self, node: Node, point: Array, deadline: float) -> None:
        column = self.branching.choose(point, node.objective, self._cutoff, deadline)
        if column is None:
            self._split_any(node, point)
            return
        self._fork(node, column, point[column])
        self._search_near(point, deadline)

    def _split_any(self, node: Node, point: Array) -> None:
        box = duality.with_lone_cells_fixed(self.system, self.lp.box)
        variables = self.system.variables
        free = np.flatnonzero(box.lower[:variables] < box.upper[:variables])
        if len(free):
            self._fork(node, int(free[point[free].argmax()]), 0.5)
            return
        self.incumbent.offer(box.lower[: self.system.cells])
        self._keep(node, duality.unpriced(self.pool, box))
        if node.leaf.bound > self.enough:
            raise RuntimeError("the LP solver fails on a node where every variable is fixed")

    def _fork(self, node: Node, column: int, value: float) -> None:
        self.nodes += 2
        self.prices += len(node.leaf.rows)
        node.column = column
        node.value = value
        lower, upper = node.children = Node(node.leaf, node, 0), Node(node.leaf, node, 1)
        self._next = upper
        heapq.heappush(self._waiting, (-node.leaf.bound, -next(self._order), lower))
