"""A tree that uses symmetry, and that chooses between the LP and backtracking.

Each of the two grows its own tree from the root, and one of those is set aside. The LP begins.
Random probes estimate what backtracking would take, and it takes over once that is little beside
what the LP has taken. Every choice rests on counted work, so a run repeats.
"""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from placebots.arrays import Array
from placebots.mip import backtracking
from placebots.mip.backtracking import Backtracker
from placebots.mip.cutpool import (
    Branch,
    Decisions,
    DualBound,
    KnownLeaf,
    Mirror,
    SearchProof,
    SubMipProof,
    Subproblem,
    cuts_from,
)
from placebots.mip.lp.safe_bounds import Duals, SafeBound
from placebots.mip.nodes import Node, NodeQueue, NodeRecord, Path, ancestry, path_to
from placebots.mip.parameters import BACKTRACKING, SCHEDULE, SYMMETRY, Parameters
from placebots.mip.separation import When
from placebots.mip.symmetry import Group, group_of, mirrored_branchings, trivial_group
from placebots.mip.system import NO_PLACEMENT, Bound, System
from placebots.mip.tree import Tree

EARLIER_BOUND = "bound"  # the family of such a lemma in a certificate


def _groups(system: System) -> dict[int, Group]:
    return {}


class HybridTree(Tree):
    """With `robots` it enumerates: solutions then differ in so many variables."""

    def __init__(self, *arguments: Any, parameters: Parameters, robots: int | None = None) -> None:
        super().__init__(*arguments)
        self._parameters = parameters
        self._robots = robots
        self._spent = [0.0, 0.0]  # by the LP, and by backtracking
        # The symmetries take time to list, and most trees end sooner.
        pairs = self.system.variables**2
        self._wakes_at = BACKTRACKING.first_review + BACKTRACKING.first_review_per_pair * pairs
        # Backtracking has no bound for an objective on implied variables, such as watched cells.
        is_hopeless = self.system.objective[self.system.cells :].any()
        self._reviews_at = math.inf if is_hopeless else self._wakes_at
        self._estimates: list[tuple[float, float]] = []
        self._estimated_for: Bound | None = None  # this cutoff
        self._aside: tuple[Node, list[Node], int] | None = None  # a root, its open nodes and terms
        self._everywhere: DualBound | None = None  # a leaf that any node may take
        self._tried_bound: Bound | None = None
        self._allowance = self._dive_credit = 0.0
        self._distrust = 1.0  # a factor on the estimates of subtrees
        always = [each for each in self.separation.separators.values() if each.when == When.ALWAYS]
        self._has_user_cuts = bool(always) and robots is None

    @cached_property
    def group(self) -> Group:
        system, robots = self.system, self._robots or self.system.cells
        if not self._parameters.symmetry:
            return trivial_group(system.variables)
        if robots not in (known := system.once(_groups)):  # a worker has many trees of one system
            known[robots] = group_of(system, robots)
            self.limits.work += known[robots].work
        if len(known[robots].first) >= system.variables:
            self.branching.batches = min(self.branching.batches, SYMMETRY.strong_branching_batches)
        return known[robots]

    @cached_property
    def _backtracker(self) -> Backtracker | None:
        if not (self._parameters.backtracking and backtracking.fits(self.system)):
            return None
        return Backtracker(self.system, self.group, self.limits, self._robots)

    @property
    def bound(self) -> Bound:
        if self._everywhere is None:
            return super().bound
        return max(self.cutoff, min(super().bound, self._everywhere.bound))

    def proof(self, resumable: bool = False) -> SearchProof:
        proof, leaf = super().proof(resumable), self._everywhere
        if leaf is None or leaf.bound >= super().bound:
            return proof
        steps = [s if isinstance(s, Branch) or s.bound <= leaf.bound else leaf for s in proof.steps]
        return replace(proof, steps=steps if resumable else [leaf])

    def warm_start(self, records: Sequence[NodeRecord]) -> None:
        super().warm_start(records)
        closed = [leaf for leaf, branch, *_ in records if not branch and leaf.bound <= self.cutoff]
        is_own = bool(closed) and all(isinstance(leaf, KnownLeaf) for leaf in closed)
        self.backtracks = is_own and self._backtracker is not None
        self._spent[0] = SCHEDULE.work_per_stored_node * len(records)
        if self.backtracks:  # and there is no other tree to go back to
            self._reviews_at = math.inf

    def step(self) -> None:
        # A user's cuts get their chance at the root first.
        waits = self.node is self.root and not self.backtracks and self._has_user_cuts
        if sum(self._spent) >= self._reviews_at and not waits:
            self._reviews_at = BACKTRACKING.review_growth * sum(self._spent)
            if self._backtracker is not None:
                self._review()
        super().step()
        if self._robots is None and self.finished:  # a map may have thousands of components
            self.system.once(_groups).clear()
            self.group, self._backtracker = trivial_group(self.system.variables), None

    def _review(self) -> None:
        """Change over, if the other search now looks far better."""
        if self._estimated_for != self.cutoff:
            self._estimates, self._estimated_for = [], self.cutoff
        budget = BACKTRACKING.probing_share * (self._reviews_at - sum(self._spent))
        least = BACKTRACKING.probes - len(self._estimates)
        self._estimates += self._probes([], self.cutoff, BACKTRACKING.hopeless, least, budget)
        work, nodes = np.mean(self._estimates, axis=0)
        by_lp, by_backtracking = self._spent
        needed = BACKTRACKING.caution * max(work, by_backtracking)
        if by_backtracking > BACKTRACKING.overrun * work:  # probes fail on a deep and narrow tree
            needed *= BACKTRACKING.overrun
        if not self.backtracks:
            self._allowance = min(max(self._lp_work_left(), 3 * by_lp), BACKTRACKING.trust * by_lp)
            nodes_left = self.limits.max_nodes - self.limits.nodes
            if needed < self._allowance and BACKTRACKING.overrun * nodes < nodes_left:
                self._change_over()
        elif needed > BACKTRACKING.overrun * self._allowance:
            self._change_over()
        if sum(self._spent) > 2 * BACKTRACKING.leaf_work and self._robots is None:
            self._tighten_bound()

    def _lp_work_left(self) -> float:
        """From the gaps of the open nodes, and what a branching has closed of a gap so far."""
        if self.cutoff == NO_PLACEMENT:  # then there is no gap to judge by
            return math.inf if self.root.children else 0
        parents = (node.parent for node in self._open_nodes() if node.parent is not None)
        gaps = (parent.objective - self._lp_cutoff for parent in parents)
        return sum(self._node_schedule.work_below(gap, 50) / 2 for gap in gaps if gap < math.inf)

    def _probes(
        self, path: Path, cutoff: Bound, enough: float, least: int, work: float = 0
    ) -> list[tuple[float, float]]:
        """Estimates of work and nodes. It stops early once their mean is sure to pass `enough`."""
        assert self._backtracker is not None
        found: list[tuple[float, float]] = []
        until = self.limits.work + work
        while len(found) < least or self.limits.work < until:
            found.append(self._backtracker.probe(path, cutoff))
            if self._take_solutions() or found[-1][0] > BACKTRACKING.probes * enough:
                break
        return found

    def _take_solutions(self) -> bool:
        """Those of the latest backtracking. True if one is a new incumbent."""
        assert self._backtracker is not None
        found = self._backtracker.solutions
        if self._robots is not None:
            self.solutions += list(found)
            return False
        return any(self.incumbent.submit(point[: self.system.cells]) for point in found)

    def _change_over(self) -> None:
        if super().bound < min(self.root.leaf.bound, self.bound + 1):
            self._keep_bound(Tree.proof(self), self.terms)
        nodes = self._open_nodes()
        root = Node(self.root.leaf)
        before, self._aside = self._aside or (root, [root], 0), (self.root, nodes, self.terms)
        self.root, nodes, self.terms = before
        self.queue, self.delegated = NodeQueue(self.system.objective_scale), {}
        self._size_expires_at = 0
        self.continue_at(nodes)
        self.backtracks = not self.backtracks

    def _keep_bound(self, proof: SearchProof, terms: int) -> None:
        """As a lemma. Its row stays empty, so that it never enters the LP."""
        system, rows = self.system, np.arange(self.pool.model_rows)
        whole = Subproblem(system, rows, np.arange(system.variables))
        lemma = SubMipProof(EARLIER_BOUND, whole, proof, terms)
        row = self.pool.add(cuts_from([(rows[:0], rows[:0], 0, lemma)], system.variables))
        self._everywhere = DualBound(row, np.ones(1, np.int64), [], 1, proof.bound)

    def _tighten_bound(self) -> None:
        """Refute the best values one by one while that is quick, in case the search never ends."""
        step = math.ceil(self.system.objective_scale)
        while self.cutoff < (bound := self.bound - step) != self._tried_bound:
            self._tried_bound = bound
            if self.limits.is_out_of_time or not self._has_nodes_to_spare:
                return
            if (leaf := self._refute([], bound, BACKTRACKING.leaf_work)) is not None:
                self._keep_bound(SearchProof(None, self.pool, [leaf], bound), self._terms_of(leaf))

    @property
    def _has_nodes_to_spare(self) -> bool:
        return self.limits.max_nodes - self.limits.nodes > BACKTRACKING.dive_min_nodes_left

    def _terms_of(self, leaf: Decisions) -> int:
        return int(BACKTRACKING.check_share * leaf.work / SCHEDULE.seconds_per_term)

    def _refute(
        self, path: Path, cutoff: Bound, work: float, is_probed: bool = True
    ) -> Decisions | None:
        """With `is_probed`, only if the work is likely to do."""
        assert self._backtracker is not None
        probes = self._probes(path, cutoff, work, BACKTRACKING.probes // 2 * is_probed)
        if probes and self._distrust * np.mean(probes, axis=0)[0] > work:
            return None
        leaf = self._backtracker.refute(path, cutoff, work)
        if probes:  # a failure wastes all of the work
            self._distrust = 2 * self._distrust if leaf is None else max(0.9 * self._distrust, 1)
        self._take_solutions()
        return leaf

    def _process(self) -> None:
        before, backtracks = self.limits.work, self.backtracks
        is_awake = sum(self._spent) >= self._wakes_at
        is_new = self.node.objective == math.inf and self.node is not self.root
        if not (self._backtrack() if backtracks else is_awake and is_new and self._mirror()):
            super()._process()
        self._spent[backtracks] += self.limits.work - before
        self._dive_credit += BACKTRACKING.dive_share * (self.limits.work - before)

    def _close(self, work: float, is_probed: bool) -> bool:
        """Try to refute the current node by backtracking."""
        if (leaf := self._refute(path_to(self.node), self.cutoff, work, is_probed)) is not None:
            self.node.leaf = leaf
            self.terms += self._terms_of(leaf)
        return leaf is not None

    def _backtrack(self) -> bool:
        """Refute the node, or else split it as backtracking would. False if it can do neither."""
        assert self._backtracker is not None
        node, cutoff = self.node, self.cutoff
        is_closed = self._close(BACKTRACKING.leaf_work / 20, False)
        if is_closed or self.cutoff > cutoff or self._close(BACKTRACKING.leaf_work, True):
            return True
        if self.cutoff > cutoff or not self._may_branch():
            return True
        uppers = []
        for variable in self._backtracker.branchings(path_to(node), cutoff):
            if self._may_branch():
                self.limits.nodes += 2
                node, upper = node.split(Branch(np.array([variable]), 0, variable), 0.5)
                uppers.append(upper)
        if uppers:
            self.continue_at([node, *reversed(uppers)])
        return bool(uppers)

    def _mirror(self) -> bool:
        """Fix what symmetry allows at the current node. True if that closes it."""
        node, domain, group = self.node, self.lp.domain, self.group
        if not len(group.generators):
            return False
        path = [
            (None if isinstance(n.parent.children[1].leaf, Mirror) else n.parent.branch, n.side)
            for n in ancestry(node)
            if n.parent is not None
        ]
        found = list(mirrored_branchings(self.system, group, path, domain))
        self.limits.work += 1e-4 + 2e-8 * len(group.first)
        for branch, mirror in found:
            if domain.lower[branch.column] > branch.at:
                node.leaf = mirror
                return True
        for branch, mirror in found:
            node, upper = node.split(branch, 0.0)
            upper.leaf = mirror
        self.move_to(node)
        return False

    def _branch(self, point: Array, safe: SafeBound) -> None:
        """First see if propagation and a little backtracking close the node."""
        work = BACKTRACKING.dive_nodes * self._node_schedule.node_work
        is_due = sum(self._spent) >= self._wakes_at and self._dive_credit > work > 0
        if is_due and self._has_nodes_to_spare and self._backtracker is not None:
            if self._close(work, False):
                self._dive_credit += work
                return
            self._dive_credit -= work
        super()._branch(point, safe)

    def _handle_integral(self, point: Array, duals: Duals, has_bound: bool) -> None:
        """Solutions come in clusters, and a cut against each would slow every later LP."""
        lists = self._robots is not None and self.node is not self.root and self._backtracker
        if not (lists and self._close(BACKTRACKING.leaf_work / 10, True)):
            super()._handle_integral(point, duals, has_bound)
