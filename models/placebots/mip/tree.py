"""Branch and cut on one system. Each node stores integer-scaled duals, so the tree is a proof."""

import math
from collections.abc import Iterable, Mapping, Sequence
from itertools import chain

import numpy as np

from placebots.arrays import Array, entries
from placebots.jit import is_interpreting
from placebots.limits import Limits
from placebots.mip.branching import FRACTIONAL, PseudocostBranching
from placebots.mip.cutpool import (
    EMPTY_CONTRADICTION,
    Branch,
    CutPool,
    DualBound,
    KnownRow,
    SearchProof,
    SubMipProof,
    Unproved,
)
from placebots.mip.incumbent import Incumbent
from placebots.mip.lp import Highs, Relaxation, safe_bounds, simplex
from placebots.mip.lp.safe_bounds import NO_DUALS, Duals, LpStatus, SafeBound
from placebots.mip.nodes import (
    Node,
    NodeQueue,
    NodeRecord,
    attach_subtree,
    domain_of,
    proof_steps,
    subtree_records,
)
from placebots.mip.parameters import LP, SEPARATION, TREE
from placebots.mip.separation import (
    NodeSchedule,
    RootSchedule,
    SeparationLoop,
    Separator,
    When,
)
from placebots.mip.system import NO_PLACEMENT, Bound


class Tree:
    """Searches for solutions that beat both the incumbent and `objective_limit`."""

    def __init__(
        self,
        incumbent: Incumbent,
        separators: Mapping[str, Separator],
        limits: Limits,
        seed: int = 0,
        objective_limit: Bound = NO_PLACEMENT,
    ) -> None:
        self.incumbent = incumbent
        self.system = system = incumbent.system
        self.limits = limits
        self.seed = seed
        self.objective_limit = objective_limit
        self.pool = CutPool(system)
        solver = simplex.Simplex if simplex.fits(system) and not is_interpreting() else Highs
        self.lp: Relaxation = solver(self.pool, limits)
        self.separation = SeparationLoop(self.lp, separators, limits, seed)
        self.branching = PseudocostBranching(
            self.lp, expects_degradation=not self.separation.is_enumerating
        )
        self.root = Node(safe_bounds.safe_bound(self.pool, self.lp.domain, NO_DUALS, 1).leaf)
        self.relaxed: Array | None = None  # the latest LP solution
        self.solutions: list[Array] = []  # that backtracking has listed
        self.backtracks = False  # in place of solving LPs
        self.is_warm_started = False
        self.terms = 0  # about how many the verifier adds up for the leaves
        self._root_domain = self.lp.domain
        self._root_schedule = RootSchedule(system)
        self._node_schedule = NodeSchedule()
        self._proves_at = limits.work + TREE.unproved_work
        self.queue = NodeQueue(system.objective_scale)
        self.node = self.root  # whose domain the LP has
        self.delegated: dict[int, list[Node]] = {}  # open nodes that are being searched elsewhere
        self._rounds = 0  # of cuts there
        self._failures = 0  # of the LP solver there
        self.is_out_of_nodes = False
        self._work_before = 0.0  # at the start of this node, plus its rounds of cuts
        self._size, self._size_expires_at = 0, 0.0
        self._ages_cuts_at = TREE.max_idle_terms
        limits.work += 2e-3

    @property
    def cutoff(self) -> Bound:
        """A node whose bound is at most this is pruned."""
        return max(self.incumbent.value, self.objective_limit)

    @property
    def bound(self) -> Bound:
        """The dual bound."""
        bound = max(self.cutoff, self.queue.bound, self.node.leaf.bound)
        for nodes in self.delegated.values():
            bound = max(bound, *(node.leaf.bound for node in nodes))
        return bound

    @property
    def has_work(self) -> bool:
        """Some open node is not delegated."""
        return max(self.queue.bound, self.node.leaf.bound) > self.cutoff

    @property
    def open_leaves(self) -> int:
        return len(self._open_nodes())

    def _open_nodes(self) -> list[Node]:
        nodes = chain(self.queue, *self.delegated.values(), [self.node])
        return [node for node in nodes if node.leaf.bound > self.cutoff]

    @property
    def size(self) -> int:
        """About how many terms the tree has in a certificate. It is recounted after 5% growth."""
        if self.limits.nodes >= self._size_expires_at:
            sizes = [
                len(branch.variables) if branch else leaf.size
                for leaf, branch, *_ in subtree_records(self.root)
            ]
            self._size = sum(sizes) + TREE.terms_per_step * len(sizes)
            self._size_expires_at = self.limits.nodes + len(sizes) // 20
        return self._size

    @property
    def finished(self) -> bool:
        return self.bound <= self.cutoff

    @property
    def can_continue(self) -> bool:
        return not (self.is_out_of_nodes or self.finished or self.limits.is_out_of_time)

    def proof(self, resumable: bool = False) -> SearchProof:
        """A resumable proof keeps the closed subtrees that its bound does not need."""
        steps = proof_steps(self.root, self.cutoff if resumable else self.bound)
        return SearchProof(self.incumbent.point, self.pool, steps, self.bound)

    def warm_start(self, records: Sequence[NodeRecord]) -> None:
        """Continue an earlier tree, whose rows are in the pool. This tree must be new."""
        leaves = attach_subtree(self.root, records)
        self._size_expires_at = 0
        if self.root.branch is not None:
            self.continue_at(leaves)
            self.is_warm_started = True

    def continue_at(self, nodes: Iterable[Node]) -> None:
        """Drop the current node, and queue these."""
        self.node = Node(EMPTY_CONTRADICTION)
        self.enqueue(nodes)

    def enqueue(self, nodes: Iterable[Node]) -> None:
        for node in nodes:
            if node.leaf.bound > self.cutoff:
                self.queue.push(node)

    def step(self) -> None:
        """One step of a long search, whose cut pool must not grow without end."""
        self.process_node()
        if self.pool.terms_of_cuts > self._ages_cuts_at:
            self._age_cuts()

    def _age_cuts(self) -> None:
        """Retire the older half of the idle cuts, but no costly one and no lazy constraint."""
        pool = self.pool
        has_lazy = any(each.when == When.ALWAYS for each in self.separation.separators.values())
        kept = (SubMipProof, Unproved, KnownRow) if has_lazy else (SubMipProof, Unproved)
        is_idle = np.diff(pool.matrix.indptr) > 0
        is_idle[: pool.model_rows] = is_idle[self.lp.rows] = is_idle[self.root.leaf.rows] = False
        idle = np.flatnonzero(is_idle).tolist()
        rows = [row for row in idle if not isinstance(pool.origins[row], kept)]
        pool.retire(np.array(rows[: len(rows) // 2], np.int64))
        self._ages_cuts_at = pool.terms_of_cuts + TREE.max_idle_terms // 2

    def process_node(self) -> None:
        """Work on the current node, or else on the next open one."""
        node, cutoff = self.node, self.cutoff
        while node.leaf.bound <= cutoff:
            if not self.queue:
                return
            node = self.queue.pop()
        if node is not self.node:
            self.move_to(node)
        self._process()

    def _process(self) -> None:
        """Solve one LP, and then prune its node, add cuts or branch."""
        self.limits.work += TREE.node_work
        if (solved := self._solve_lp()) is None:
            return
        point, duals, safe = solved
        self.relaxed = point
        if np.abs(point - np.rint(point)).max() <= FRACTIONAL:
            self._handle_integral(np.rint(point), duals, safe is not None)
        elif not self._separate(point, duals):
            if safe is None:
                self._proves_at = 0
            else:
                self._branch(point, safe)

    def move_to(self, node: Node) -> None:
        """Make this the current node."""
        domain = domain_of(node, self.node, self.lp.domain) or domain_of(
            node, self.root, self._root_domain
        )
        assert domain is not None
        self.lp.move_to(domain)
        self.node = node
        self._rounds = self._failures = 0

    @property
    def _lp_cutoff(self) -> float:
        """An LP value below this prunes a node, with room to round its duals."""
        return float(self.cutoff) + 1 - max(1e-3, 1e-5 * self.lp.scale)

    def _solve_lp(self) -> tuple[Array, Duals, SafeBound | None] | None:
        """The LP's optimum if the node stays open; with no bound if it uses unproved cuts."""
        lp, node = self.lp, self.node
        if isinstance(lp, Highs) and self.incumbent.point is not None:
            lp.prefer(self.incumbent.point)
        status = lp.solve(-math.inf if self._failures else self._lp_cutoff)
        point, duals = lp.solution()
        if status == LpStatus.INFEASIBLE:
            duals = lp.ray()
        if unproved := self.separation.unproved(duals):
            # Most early user cuts are slack by the root's last round, and then need no proof.
            may_wait = node is self.root and self.limits.work < self._proves_at
            if may_wait and status == LpStatus.OPTIMAL and lp.objective > self._lp_cutoff:
                return point, duals, None
            if status == LpStatus.STOPPED or not self.separation.prove(unproved):
                return None
            if self._proves_at:
                self._proves_at = self.limits.work + TREE.unproved_work
        safe = None
        if status == LpStatus.INFEASIBLE:
            self._keep(safe_bounds.contradiction(self.pool, lp.domain, duals))
        elif status != LpStatus.FAILED and math.isfinite(lp.objective):
            level = max(math.floor(lp.objective + 1e-6), self.cutoff)
            slack = min(max(level + 1 - lp.objective, 1e-4), 1.0)
            safe = safe_bounds.safe_bound(self.pool, lp.domain, duals, slack)
            self._keep(safe.leaf)
            if status == LpStatus.OPTIMAL and (refined := self._refined()):
                point, safe = refined
        if status != LpStatus.STOPPED:
            is_solved = status in (LpStatus.OPTIMAL, LpStatus.BELOW_CUTOFF)
            self._update_statistics(lp.objective if is_solved else self._lp_cutoff)
        if node.leaf.bound <= self.cutoff or status == LpStatus.STOPPED:
            return None
        if status == LpStatus.OPTIMAL:
            return point, duals, safe
        self._failures += 1
        if self._failures > 1 and status == LpStatus.FAILED and not isinstance(lp, Highs):
            self._switch_to_highs()
        elif self._failures > 1:
            self._branch_on_any(lp.domain.lower)  # enumeration needs no LP
        elif status != LpStatus.BELOW_CUTOFF:
            lp.reset_basis()
        return None

    def _refined(self) -> tuple[Array, SafeBound] | None:
        """A finer optimum and bound, if only rounding errors may keep the node open."""
        lp = self.lp
        error = (LP.refined_gap + LP.tie_break * self.system.variables) * lp.scale
        is_near = lp.objective - self.cutoff < 0.5 + error
        if not isinstance(lp, Highs) or not is_near or self.node.leaf.bound <= self.cutoff:
            return None
        if (found := lp.refine()) is None or self.separation.unproved(found[1]):
            return None
        safe = safe_bounds.exact_bound(self.pool, lp.domain, found[1], LP.refined_denominator)
        self._keep(safe.leaf)
        return found[0], safe

    def _switch_to_highs(self) -> None:
        """Our simplex method has failed numerically twice. HiGHS is more robust."""
        highs = Highs(self.pool, self.limits)
        highs.drop_rows(np.ones(len(highs.rows), bool))
        highs.add_rows(self.lp.rows)
        highs.move_to(self.lp.domain)
        self.lp = self.separation.lp = self.branching.lp = highs
        self._failures = 0

    def _keep(self, leaf: DualBound | None) -> None:
        if leaf is not None and leaf.bound <= self.node.leaf.bound:
            self.node.leaf = leaf

    def _update_statistics(self, objective: float) -> None:
        node, parent, work = self.node, self.node.parent, self.limits.work
        objective = max(objective, self._lp_cutoff)
        self._work_before += self._node_schedule.note_cuts(objective, work)
        if parent and parent.branch and node.objective == math.inf:
            degradation = parent.objective - objective
            if parent.branch.column >= 0 and math.isfinite(degradation):
                moved = abs(parent.branch.at + node.side - parent.value)
                self.branching.record(parent.branch.column, node.side, moved, degradation)
                self._node_schedule.note_node(degradation, work - self._work_before)
                self._work_before = work
        node.objective = objective

    def _handle_integral(self, point: Array, duals: Duals, has_bound: bool) -> None:
        """Check the lazy constraints, and else take the LP solution as an incumbent."""
        if self.separation.separate(point, duals, When.ALWAYS):
            return
        cutoff = self.cutoff
        self.incumbent.submit(point[: self.system.cells])
        if not has_bound:
            self._proves_at = 0
            return
        if self.node.leaf.bound > self.cutoff == cutoff:  # a new incumbent gets a new LP
            self._branch_on_any(point)

    def _separate(self, point: Array, duals: Duals) -> bool:
        """Run a round of separation if the schedule allows one. True if it added a row."""
        objective, separation = self.lp.objective, self.separation
        unknown_gap = SEPARATION.unknown_gap * self.system.objective_scale
        gap = objective - self._lp_cutoff if self.cutoff > NO_PLACEMENT else unknown_gap
        if self.node is self.root:
            rounds = self._root_schedule
            rounds.note(objective, gap)
            while rounds.when is not None:
                if separation.separate(point, duals, rounds.when):
                    return True
                rounds.give_up()
            return separation.separate(point, duals, When.ALWAYS)
        self._rounds += 1
        is_first = self._rounds == 1
        when = (
            self._node_schedule.when(objective, gap, self.limits.work) if is_first else When.ALWAYS
        )
        looks = is_first or (self._rounds < TREE.max_node_rounds and separation.lacks_model_rows)
        if looks and separation.separate(point, duals, when):
            return True
        self._work_before += self._node_schedule.note_cuts(objective, self.limits.work)
        return False

    def _may_branch(self) -> bool:
        self.is_out_of_nodes = self.limits.nodes + 2 > self.limits.max_nodes
        return not self.is_out_of_nodes

    def _branch(self, point: Array, safe: SafeBound) -> None:
        if not self._may_branch():
            return
        objective = self.lp.objective
        if self.node is self.root:
            self._work_before = self.limits.work
        if self.cutoff > NO_PLACEMENT:
            self._fix_by_reduced_costs(safe)
        column = self.branching.choose(point, objective, self._lp_cutoff)
        if column is None:
            self._branch_on_any(point)
        else:
            self._branch_on(column, point[column])

    def _fix_by_reduced_costs(self, safe: SafeBound) -> None:
        """As one branching, whose up child is pruned by this node's own duals."""
        domain, variables = self.lp.domain, self.system.variables
        group, proof = safe.fixable(domain, int(self.cutoff))
        free = np.count_nonzero(domain.lower[:variables] < domain.upper[:variables])
        if len(group) > 1 + TREE.min_fixed_share * free:
            none, some = self.node.split(Branch(group, 0), 0.0)
            some.leaf = proof
            none.objective = self.node.objective
            self.terms += self.pool.terms_of(proof.rows)
            self.move_to(none)

    def _branch_on_any(self, point: Array) -> None:
        domain, variables = self.lp.domain, self.system.variables
        free = np.flatnonzero(domain.lower[:variables] < domain.upper[:variables])
        if len(free):
            if self._may_branch():
                self._branch_on(int(free[point[free].argmax()]), 0.5)
            return
        point = self.system.with_sums(domain.lower[:variables])
        if self.separation.separate(point, self.lp.solution()[1], When.ALWAYS):
            return
        self.incumbent.submit(point[: self.system.cells])
        self._keep(safe_bounds.safe_bound(self.pool, domain, NO_DUALS, 1).leaf)
        if self.node.leaf.bound > self.cutoff:
            raise RuntimeError("the LP solver fails on a node where every variable is fixed")

    def _branch_on(self, column: int, value: float) -> None:
        system, node = self.system, self.node
        self.limits.nodes += 2
        self.terms += self.pool.terms_of(node.leaf.rows)
        variables = np.array([column])
        if column >= system.variables:
            variables = entries(system.blocks, column - system.variables)
        lower, upper = node.split(Branch(variables, math.floor(value), column), value)
        self.queue.push(lower)
        self.move_to(upper)
