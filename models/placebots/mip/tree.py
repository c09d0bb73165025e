"""Branch and cut on one system. Every node keeps whole prices, so the tree is always a proof."""

import math
from collections.abc import Mapping

import numpy as np

from placebots.arrays import Array, entries
from placebots.limits import Limits
from placebots.mip.branching import FRACTIONAL, Branching
from placebots.mip.cutpool import CutPool
from placebots.mip.incumbent import Incumbent
from placebots.mip.lp import End, Highs, Relaxation, safe_bounds, simplex
from placebots.mip.lp.safe_bounds import NO_MULTIPLIERS, Multipliers, Pricing
from placebots.mip.nodes import Node, Waiting, box_of, steps_of
from placebots.mip.proof import Branch, Priced, State
from placebots.mip.separation import (
    UNKNOWN_GAP,
    NodeRounds,
    RootRounds,
    SeparationLoop,
    Separator,
    When,
)
from placebots.mip.system import NO_PLACEMENT, Bound

WORK_OF_NODE = 1e-4
MOST_NODE_ROUNDS = 6
RULED_OUT_SHARE = 0.2  # of the free variables, to be worth a split that sets them all to 0
UNPROVED_WORK = 2.0  # the most that the root spends before it proves what it has come to use


class Tree:
    """It seeks only points that are better than both the incumbent and `floor`."""

    def __init__(
        self,
        incumbent: Incumbent,
        families: Mapping[str, Separator],
        limits: Limits,
        seed: int = 0,
        floor: Bound = NO_PLACEMENT,
    ) -> None:
        self.incumbent = incumbent
        self.system = system = incumbent.system
        self.limits = limits
        self.floor = floor
        self.pool = CutPool(system)
        solver = simplex.Simplex if simplex.fits(system) else Highs
        self.lp: Relaxation = solver(self.pool, limits)
        self.separator = SeparationLoop(self.lp, families, limits, seed)
        self.branching = Branching(self.lp, expects_falls=not self.separator.is_listing)
        self.root = Node(safe_bounds.priced(self.pool, self.lp.box, NO_MULTIPLIERS, 1).leaf)
        self.relaxed: Array | None = None  # the LP's latest point
        self.terms = 0  # about how many the verifier will add up for the leaves
        self._root_box = self.lp.box
        self._root_rounds = RootRounds(system.mean_gain)
        self._node_rounds = NodeRounds()
        self._proves_at = limits.work + UNPROVED_WORK
        self._waiting = Waiting(system.mean_gain)
        self._node = self.root  # where the LP is
        self._rounds = 0  # of cuts there
        self._failures = 0  # of the LP solver there
        self._is_out_of_nodes = False
        self._work_before = 0.0  # the present node, not counting rounds of cuts
        limits.work += 2e-3

    @property
    def enough(self) -> Bound:
        """A node whose bound is no more than this needs no work."""
        return max(self.incumbent.value, self.floor)

    @property
    def bound(self) -> Bound:
        return max(self.enough, self._waiting.bound, self._node.leaf.bound)

    @property
    def finished(self) -> bool:
        return self.bound <= self.enough

    @property
    def can_go_on(self) -> bool:
        return not (self._is_out_of_nodes or self.finished or self.limits.is_out_of_time)

    def state(self) -> State:
        bound = self.bound
        return State(self.incumbent.point, self.pool, steps_of(self.root, bound), bound)

    def step(self) -> None:
        """Solve one LP, and then close its node, cut its point off or split."""
        node, enough = self._node, self.enough
        while node.leaf.bound <= enough:
            if not self._waiting:
                return
            node = self._waiting.pop()
        if node is not self._node:
            self._enter(node)
        self.limits.work += WORK_OF_NODE
        if (solved := self._solve()) is None:
            return
        point, multipliers, pricing = solved
        self.relaxed = point
        if np.abs(point - np.rint(point)).max() <= FRACTIONAL:
            self._meet(np.rint(point), multipliers, pricing is not None)
        elif not self._cut(point, multipliers):
            if pricing is None:
                self._proves_at = 0
            else:
                self._split(point, pricing)

    def _enter(self, node: Node) -> None:
        box = box_of(node, self._node, self.lp.box) or box_of(node, self.root, self._root_box)
        assert box is not None
        self.lp.move_to(box)
        self._node = node
        self._rounds = self._failures = 0

    @property
    def _cutoff(self) -> float:
        """An LP value below this closes a node, with room to round its multipliers."""
        return float(self.enough) + 1 - max(1e-3, 1e-5 * self.lp.scale)

    def _solve(self) -> tuple[Array, Multipliers, Pricing | None] | None:
        """The LP's optimum, if the node stays open. It has no prices if it rests on proposals."""
        lp, node = self.lp, self._node
        if isinstance(lp, Highs) and self.incumbent.point is not None:
            lp.prefer(self.incumbent.point)
        end = lp.solve(-math.inf if self._failures else self._cutoff)
        point, multipliers = lp.solution()
        if end == End.INFEASIBLE:
            multipliers = lp.ray()
        if unproved := self.separator.unproved(multipliers):
            # Most of the root's early cuts are idle by its last round, and need no proof then.
            may_wait = node is self.root and self.limits.work < self._proves_at
            if may_wait and end == End.OPTIMAL and lp.objective > self._cutoff:
                return point, multipliers, None
            if end == End.STOPPED or not self.separator.prove(unproved):
                return None
            if self._proves_at:
                self._proves_at = self.limits.work + UNPROVED_WORK
        pricing = None
        if end == End.INFEASIBLE:
            self._keep(safe_bounds.contradiction(self.pool, lp.box, multipliers))
        elif end != End.FAILED and math.isfinite(lp.objective):
            level = max(math.floor(lp.objective + 1e-6), self.enough)
            slack = min(max(level + 1 - lp.objective, 1e-4), 1.0)
            pricing = safe_bounds.priced(self.pool, lp.box, multipliers, slack)
            self._keep(pricing.leaf)
        if end != End.STOPPED:
            self._learn(lp.objective if end in (End.OPTIMAL, End.BELOW_CUTOFF) else self._cutoff)
        if node.leaf.bound <= self.enough or end == End.STOPPED:
            return None
        if end == End.OPTIMAL:
            return point, multipliers, pricing
        self._failures += 1
        if self._failures > 1 and end == End.FAILED and not isinstance(lp, Highs):
            self._go_on_with_highs()
        elif self._failures > 1:
            self._split_any(lp.box.lower)  # the solver cannot help here, but enumeration always can
        elif end != End.BELOW_CUTOFF:
            lp.start_afresh()
        return None

    def _go_on_with_highs(self) -> None:
        """Our own simplex method has lost its precision twice, which HiGHS guards against."""
        highs = Highs(self.pool, self.limits)
        highs.drop_rows(np.ones(len(highs.rows), bool))
        highs.add_rows(self.lp.rows)
        highs.move_to(self.lp.box)
        self.lp = self.separator.lp = self.branching.lp = highs
        self._failures = 0

    def _keep(self, leaf: Priced | None) -> None:
        if leaf is not None and leaf.bound <= self._node.leaf.bound:
            self._node.leaf = leaf

    def _learn(self, objective: float) -> None:
        node, parent, work = self._node, self._node.parent, self.limits.work
        objective = max(objective, self._cutoff)
        self._work_before += self._node_rounds.note_cuts(objective, work)
        if parent and parent.fork and node.objective == math.inf:
            fall = parent.objective - objective
            if parent.fork.column >= 0 and math.isfinite(fall):
                moved = abs(parent.fork.at + node.side - parent.value)
                self.branching.record(parent.fork.column, node.side, moved, fall)
                self._node_rounds.note_node(fall, work - self._work_before)
                self._work_before = work
        node.objective = objective

    def _meet(self, point: Array, multipliers: Multipliers, is_priced: bool) -> None:
        """Deal with a whole point of the LP."""
        if self.separator.cut_off(point, multipliers, When.ALWAYS):
            return
        self.incumbent.offer(point[: self.system.cells])
        if not is_priced:
            self._proves_at = 0
            return
        if self._node.leaf.bound > self.enough and isinstance(self.lp, Highs):
            strict = self.lp.strict_multipliers(point)
            if strict is not None and not self.separator.unproved(strict):
                self._keep(safe_bounds.priced(self.pool, self.lp.box, strict, 1e-6).leaf)
        if self._node.leaf.bound > self.enough:
            self._split_any(point)

    def _cut(self, point: Array, multipliers: Multipliers) -> bool:
        """Add violated rows, if that still pays at this node."""
        objective, separator = self.lp.objective, self.separator
        unknown_gap = UNKNOWN_GAP * self.system.mean_gain
        gap = objective - self._cutoff if self.enough > NO_PLACEMENT else unknown_gap
        if self._node is self.root:
            rounds = self._root_rounds
            rounds.note(objective, gap)
            while rounds.when is not None:
                if separator.cut_off(point, multipliers, rounds.when):
                    return True
                rounds.give_up()
            return separator.cut_off(point, multipliers, When.ALWAYS)
        self._rounds += 1
        is_first = self._rounds == 1
        when = self._node_rounds.when(objective, gap, self.limits.work) if is_first else When.ALWAYS
        looks = is_first or (self._rounds < MOST_NODE_ROUNDS and separator.lacks_own_rows)
        if looks and separator.cut_off(point, multipliers, when):
            return True
        self._work_before += self._node_rounds.note_cuts(objective, self.limits.work)
        return False

    def _split(self, point: Array, pricing: Pricing) -> None:
        if self.limits.nodes + 2 > self.limits.max_nodes:
            self._is_out_of_nodes = True
            return
        objective = self.lp.objective
        if self._node is self.root:
            self._work_before = self.limits.work
        if self.enough > NO_PLACEMENT:
            self._rule_out(pricing)
        column = self.branching.choose(point, objective, self._cutoff)
        if column is None:
            self._split_any(point)
        else:
            self._fork(column, point[column])

    def _rule_out(self, pricing: Pricing) -> None:
        """Reduced-cost fixing, as one split whose upper side the node's own prices close."""
        box, variables = self.lp.box, self.system.variables
        group, proof = pricing.ruled_out(box, int(self.enough))
        free = np.count_nonzero(box.lower[:variables] < box.upper[:variables])
        if len(group) > 1 + RULED_OUT_SHARE * free:
            none, some = self._node.split(Branch(group, 0), 0.0)
            some.leaf = proof
            none.objective = self._node.objective
            self.terms += self.pool.terms_of(proof.rows)
            self._enter(none)

    def _split_any(self, point: Array) -> None:
        box, variables = self.lp.box, self.system.variables
        free = np.flatnonzero(box.lower[:variables] < box.upper[:variables])
        if len(free):
            self._fork(int(free[point[free].argmax()]), 0.5)
            return
        point = self.system.with_sums(box.lower[:variables])
        if self.separator.cut_off(point, self.lp.solution()[1], When.ALWAYS):
            return
        self.incumbent.offer(point[: self.system.cells])
        self._keep(safe_bounds.priced(self.pool, box, NO_MULTIPLIERS, 1).leaf)
        if self._node.leaf.bound > self.enough:
            raise RuntimeError("the LP solver fails on a node where every variable is fixed")

    def _fork(self, column: int, value: float) -> None:
        system, node = self.system, self._node
        self.limits.nodes += 2
        self.terms += self.pool.terms_of(node.leaf.rows)
        variables = np.array([column])
        if column >= system.variables:
            variables = entries(system.blocks, column - system.variables)
        lower, upper = node.split(Branch(variables, math.floor(value), column), value)
        self._waiting.push(lower)
        self._enter(upper)
