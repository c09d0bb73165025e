"""The solver. `build_solver` assembles it, and `Solver` schedules trees, PDHG and heuristics."""

import math
from collections import deque
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from typing import NamedTuple

import numpy as np

from placebots.arrays import Array
from placebots.limits import Limits, now
from placebots.mip import presolve
from placebots.mip.cutpool import (
    CONTRADICTION,
    CutPool,
    DualBound,
    SearchProof,
    SubMipProof,
    Subproblem,
)
from placebots.mip.hybrid import HybridTree
from placebots.mip.incumbent import Incumbent
from placebots.mip.lp import safe_bounds
from placebots.mip.lp.pdhg import Pdhg
from placebots.mip.lp.safe_bounds import NO_DUALS, Duals
from placebots.mip.parameters import PDHG, SCHEDULE, SEPARATION, Parameters
from placebots.mip.presolve import Components
from placebots.mip.separation import LazyConstraints, LazyPool, SeparationLoop, Separator, When
from placebots.mip.separators import SEPARATORS
from placebots.mip.system import NO_PLACEMENT, Bound, System
from placebots.mip.tree import Tree

MAX_EXACT_SUM = 2**44  # a larger sum of doubles may be off by 1 or more


def build_solver(
    system: System,
    parameters: Parameters,
    limits: Limits,
    seed: int = 0,
    lazy_constraints: LazyConstraints | None = None,
    user_cuts: Callable[[Subproblem], Mapping[str, Separator]] | None = None,
) -> "Solver":
    """Assemble the solver. `user_cuts` gives further separators for the tree of a component."""
    lazy = None if lazy_constraints is None else LazyPool(system, lazy_constraints)
    separators = separators_for(parameters, lazy)
    # A lazy constraint may link any variables, so such a system is not decomposed.
    components = Components(CutPool(system), splits=lazy is None)

    def new_tree(component: Subproblem) -> Tree:
        incumbent = Incumbent(component.system, parameters, limits, seed, lazy)
        own = user_cuts(component) if user_cuts else {}
        return tree_for(parameters, lazy is not None)(
            incumbent, {**own, **separators}, limits, seed
        )

    incumbent = Incumbent(system, parameters, limits, seed, lazy)
    is_default = lazy is None and not parameters.bare
    return Solver(components, incumbent, separators, new_tree, limits, seed, is_default)


def tree_for(parameters: Parameters, is_lazy: bool) -> Callable[..., Tree]:
    """Symmetry and backtracking need all rows."""
    return Tree if is_lazy else partial(HybridTree, parameters=parameters)


def separators_for(parameters: Parameters, lazy: LazyPool | None) -> dict[str, Separator]:
    """The lazy constraints, if any, and then the chosen separators."""
    chosen = {name: each for name, each in SEPARATORS.items() if parameters.uses_separator(name)}
    return chosen if lazy is None else {lazy.constraints.name: lazy.separator, **chosen}


class ComponentSearch:
    """The tree of one component. A small component runs its own heuristics between nodes."""

    def __init__(self, sub: Subproblem, tree: Tree) -> None:
        self.sub = sub
        self.tree = tree
        self.step: Callable[[], None] = tree.step  # another search may wrap it
        is_small = len(sub.columns) <= SCHEDULE.small
        self._credit = SCHEDULE.first_heuristic_work * sub.system.cells if is_small else -math.inf
        self._next_heuristics = self._credit
        self._patience = SCHEDULE.heuristic_patience * sub.system.cells**3

    def advance(self, work: float) -> None:
        tree, limits = self.tree, self.tree.limits
        until = limits.work + work
        while tree.can_continue and limits.work < until:
            before = limits.work
            self.step()
            is_late = tree.backtracks or self._patience < 0
            share = SCHEDULE.late_heuristic_share if is_late else SCHEDULE.heuristic_share
            self._credit += share * (limits.work - before)
            if self._credit >= self._next_heuristics > 0 and tree.can_continue:
                tree.incumbent.improve(self._credit, tree.bound, tree.relaxed)
                self._patience -= self._credit
                self._credit = 0
                self._next_heuristics = min(1.25 * self._next_heuristics, SCHEDULE.time_slice)


class Solver:
    """The best solution and the best bound of a system, from the searches on its components."""

    def __init__(
        self,
        components: Components,
        incumbent: Incumbent,
        separators: Mapping[str, Separator],
        new_tree: Callable[[Subproblem], Tree],
        limits: Limits,
        seed: int,
        takes_shortcuts: bool,
    ) -> None:
        self.components = components
        self.pool = components.pool
        self.system = system = incumbent.system
        self.incumbent = incumbent
        self.limits = limits
        self.known_bound: Bound = math.inf  # one that the caller has proved
        self.searches: dict[int, ComponentSearch] = {}  # by label, once started
        self.unvisited: list[deque[int]] = []  # the components that await a slice in this round
        self.on_start: Callable[[ComponentSearch], None] = lambda search: None
        self._separators = separators
        self._new_tree = new_tree
        self._seed = seed
        self._takes_shortcuts = takes_shortcuts  # a minimum cut, or PDHG where a tree would do
        self._infeasibility: DualBound | None = None
        if (row := system.impossible_row) is not None:
            one = np.ones(1, np.int64)
            self._infeasibility = DualBound(row * one, one, [], CONTRADICTION, NO_PLACEMENT)
        self._set_duals(NO_DUALS)
        self._relaxed = np.zeros(system.variables)  # guides the heuristics
        self._improved_at = 0.0
        self._deadline = math.inf  # for the check; the one in `limits` leaves time for that

    @property
    def value(self) -> Bound:
        return self.incumbent.value

    @property
    def bound(self) -> Bound:
        """The dual bound, up to floating-point error. `proof` has the exact one."""
        leading = self._leading_trees()
        bounds = [search.tree.bound for search in leading.values()]
        if NO_PLACEMENT in bounds or self._infeasibility is not None:
            return NO_PLACEMENT
        rest = np.delete(self._component_bounds, list(leading)).sum()
        margin = 1e-3 if abs(rest) < MAX_EXACT_SUM else 1e-9 * abs(rest)
        return min(self.known_bound, sum(bounds) + math.floor(rest + margin))

    @property
    def trees(self) -> list[Tree]:
        return [search.tree for search in self.searches.values()]

    def gets_tree(self, label: int) -> bool:
        return bool(0 < self.components.sizes[label] <= SCHEDULE.max_tree_variables)

    def search_of(self, label: int) -> ComponentSearch:
        """Start the component's search if need be, and give it the incumbent."""
        if label not in self.searches:
            sub = self.components.subproblem(label)
            self.searches[label] = ComponentSearch(sub, self._new_tree(sub))
            self.on_start(self.searches[label])
        search = self.searches[label]
        if (point := self.incumbent.point) is not None:
            search.tree.incumbent.submit(point[search.sub.columns[: search.sub.system.cells]])
        return search

    def steps(self) -> Iterator[None]:
        """Solve until the gap is closed or a limit is reached, and yield after each time slice."""
        limits = self.limits
        self._deadline = limits.deadline
        for _ in self._solve():
            self._merge_incumbents()
            yield
            bound = self.bound
            terms = self._terms() if bound < self.known_bound else 0
            limits.deadline = self._deadline - SCHEDULE.seconds_per_term * terms
            if bound <= self.value or limits.is_out_of_time:
                return

    def _solve(self) -> Iterator[None]:
        if self._infeasibility is not None:
            return
        if self._takes_shortcuts and (sides := presolve.bipartition(self.system)) is not None:
            robots, duals = presolve.solve_by_min_cut(self.system, sides)
            self.incumbent.submit(robots)
            self._set_duals(duals)
            return
        self.incumbent.start()
        yield
        small_trees = self._run_trees(0, SCHEDULE.small)
        if self.system.variables <= SCHEDULE.small:
            yield from small_trees
            return
        large_trees = self._run_trees(SCHEDULE.small, SCHEDULE.max_tree_variables)
        jobs = [
            Job(small_trees, lambda used: 1),
            Job(self._run_pdhg(large_trees), lambda used: 1),
            Job(large_trees, self._share_of_large_trees),
            Job(self._run_heuristics(), self._share_of_heuristics, is_needed=False),
        ]
        yield from interleave(jobs, self.limits)

    @property
    def _trees_lead(self) -> bool:
        """Each large component has a tree whose bound is as good as PDHG's."""
        large = np.flatnonzero(self.components.sizes > SCHEDULE.small).tolist()
        return bool(large) and self._leading_trees().keys() >= set(large)

    def _share_of_large_trees(self, used: float) -> float:
        """The simplex method is either far quicker than PDHG, or far slower."""
        return 1 if self._trees_lead or used < SCHEDULE.tree_trial else SCHEDULE.minor_share

    def _share_of_heuristics(self, used: float) -> float:
        if used > SCHEDULE.heuristic_seconds:
            return SCHEDULE.minor_share
        if not self._trees_lead:
            return 1
        if self.bound - self.value <= 2 * self.system.objective_scale:  # the trees are nearly done
            return SCHEDULE.minor_share / 2
        recency = (self._improved_at + SCHEDULE.time_slice) / self.limits.work
        return min(max(recency, SCHEDULE.minor_share / 2), 1)

    def _run_heuristics(self) -> Iterator[None]:
        limits = self.limits
        while True:
            before, value = limits.work, self.value
            relaxed = self._relaxed
            for search in self._leading_trees().values():
                if search.tree.relaxed is not None and not search.tree.finished:
                    relaxed[search.sub.columns] = search.tree.relaxed[: len(search.sub.columns)]
            guide = relaxed if relaxed.any() else None
            self.incumbent.improve(SCHEDULE.time_slice, self.bound, guide)
            if self.value > value:
                self._improved_at = limits.work
            if limits.work == before:  # no heuristic is left
                return
            yield

    def _run_pdhg(self, large_trees: Iterator[None]) -> Iterator[None]:
        largest = self.components.sizes.max()
        if not self._takes_shortcuts and largest <= SCHEDULE.max_tree_variables:
            return
        lp = Pdhg(self.pool, self.limits)
        due = 0.0
        for _ in self._pdhg_with_cuts(lp, large_trees):
            if self.limits.work > due or lp.has_converged:
                due = self.limits.work + SCHEDULE.time_slice
                if now() + SCHEDULE.seconds_per_term * self._terms_of(lp.best) > self._deadline:
                    return  # no time is left to check such a proof
                self._set_duals(lp.best)
                self._relaxed = lp.point[: self.system.variables].copy()
                if lp.is_infeasible:
                    ray = lp.best._replace(values=lp.best.values / lp.best.values.max())
                    domain = safe_bounds.root_domain(self.system)
                    self._infeasibility = safe_bounds.contradiction(self.pool, domain, ray)
                yield
                if self._trees_lead and lp.iterations > SCHEDULE.min_pdhg_iterations:
                    return

    def _pdhg_with_cuts(self, lp: Pdhg, large_trees: Iterator[None]) -> Iterator[None]:
        """Alternate PDHG with rounds of separation, unless all components are small."""
        suitable = {name: each for name, each in self._separators.items() if not each.needs_vertex}
        separation = SeparationLoop(lp, suitable, self.limits, self._seed)
        yield from _advance(lp, PDHG.advances_per_round)
        without_cuts, largest = lp.bound, self.components.sizes.max()
        for when in (When.ROOT, When.STALLED) if largest > SCHEDULE.small else ():
            is_close = lp.bound - self.value <= SCHEDULE.close_gap * abs(lp.bound)
            is_early = lp.iterations <= SCHEDULE.min_pdhg_iterations
            has_trees = largest <= SCHEDULE.max_tree_variables
            if when == When.STALLED and is_close and is_early and has_trees:
                # Costly cuts take seconds, so first see whether the trees take the lead.
                yield from _advance(lp, PDHG.advances_per_round)
                until = self.limits.work + SCHEDULE.trial_before_costly_cuts
                while self.limits.work < until and next(large_trees, "ended") != "ended":
                    yield
            bounds = [lp.bound]
            while not lp.is_infeasible and separation.separate(lp.point, lp.duals, when):
                yield from _advance(lp, PDHG.advances_per_round)
                bounds.append(lp.bound)
                if len(bounds) > SEPARATION.stall_rounds:
                    progress = bounds[-1 - SEPARATION.stall_rounds] - lp.bound
                    if progress <= PDHG.stall_share * (without_cuts - lp.bound):
                        break
        yield from _advance(lp, np.inf)

    def _run_trees(self, above: int, most: int) -> Iterator[None]:
        """Round robin over the components of these sizes, the smallest first."""
        sizes = self.components.sizes
        labels = np.argsort(sizes, kind="stable")
        unfinished = labels[(above < sizes[labels]) & (sizes[labels] <= most)].tolist()
        due = self.limits.work + SCHEDULE.time_slice
        self.unvisited.append(unvisited := deque[int]())
        while unfinished:
            unvisited.extend(unfinished)
            while unvisited:
                search = self.search_of(unvisited.popleft())
                search.advance(SCHEDULE.time_slice)
                is_over = search.tree.bound == NO_PLACEMENT or self.limits.is_out_of_time
                if self.limits.work > due or is_over:
                    yield
                    due = self.limits.work + SCHEDULE.time_slice
            unfinished = [label for label in unfinished if self.searches[label].tree.can_continue]
        yield

    def _merge_incumbents(self) -> None:
        """Combine the best solutions of the components."""
        known = self.incumbent.point
        point = np.zeros(self.system.variables, np.int64) if known is None else known.copy()
        is_new = False
        for search in self.searches.values():
            own, columns = search.tree.incumbent, search.sub.columns
            known_value = NO_PLACEMENT if known is None else own.system.value(known[columns])
            if own.point is not None and own.value > known_value:
                point[columns] = own.point
                is_new = True
        if is_new or known is None:
            self.incumbent.submit(point[: self.system.cells])

    def _set_duals(self, duals: Duals) -> None:
        """Store duals for the entire system, and the bound that they give for each component."""
        system, components = self.system, self.components
        rows, values, _ = self._duals = duals
        reduced = system.objective.astype(float) - self.pool.combine(rows, values)
        reduced = np.where(system.pinned, reduced, reduced.clip(0))
        count = components.count
        of_rows = np.bincount(components.of_rows(rows), values * self.pool.rhs[rows], count)
        of_variables = np.bincount(components.of_variable, reduced, count)
        self._component_bounds: Array = of_rows + of_variables
        self._terms_of_duals = self._terms_of(duals)

    def _terms_of(self, duals: Duals) -> int:
        used = duals.rows[duals.values > 0]
        return SCHEDULE.terms_per_row * len(used) + self.pool.terms_of_lemmas(used)

    def _leading_trees(self) -> dict[int, ComponentSearch]:
        """The components whose bound comes from their tree, and not from the system's duals."""
        return {
            label: search
            for label, search in self.searches.items()
            if search.tree.finished or search.tree.bound <= self._component_bounds[label]
        }

    def _terms(self) -> int:
        """About how many terms the verifier adds up for the current proof."""
        in_lemmas = sum(tree.pool.terms_of_lemmas(tree.root.leaf.rows) for tree in self.trees)
        return self._terms_of_duals + in_lemmas + sum(tree.terms for tree in self.trees)

    def proof(self, resumable: bool = False) -> SearchProof:
        """Each tree is a lemma about its component. One leaf adds them up and bounds the rest."""
        point = self.incumbent.point
        if self._infeasibility is not None:
            return SearchProof(point, self.pool, [self._infeasibility], NO_PLACEMENT)
        leading = self._leading_trees()
        lemmas = [
            SubMipProof("", each.sub, each.tree.proof(resumable)) for each in leading.values()
        ]
        rest = self._bound_without(list(leading))
        bound = rest.bound + sum(lemma.proof.bound for lemma in lemmas)
        return SearchProof(point, self.pool, [rest], bound, lemmas)

    def _bound_without(self, labels: list[int]) -> DualBound:
        """The bound that the system's duals give for all other components."""
        rows, values, _ = self._duals
        values = np.where(np.isin(self.components.of_rows(rows), labels), 0, values)
        domain = safe_bounds.root_domain(self.system)
        left_out = np.flatnonzero(np.isin(self.components.of_variable, labels))
        domain.lower[left_out] = domain.upper[left_out] = 0
        slack = math.inf if (values == np.rint(values)).all() else 0.01
        return safe_bounds.safe_bound(self.pool, domain, Duals(rows, values), slack).leaf


class Job(NamedTuple):
    """A generator that the scheduler runs in time slices."""

    steps: Iterator[None]
    share: Callable[[float], float]  # as a function of the time that it has used
    is_needed: bool = True  # or else, under a node limit, it ends with the others


def interleave(jobs: list[Job], limits: Limits) -> Iterator[None]:
    """Weighted fair scheduling: by the clock, or by work under a node limit, which must repeat."""
    is_limited = limits.max_nodes < math.inf
    used = dict.fromkeys(jobs, 0.0)
    weighted = used.copy()  # the same, divided by the share
    while any(job.is_needed or not is_limited for job in weighted):
        job = min(weighted, key=weighted.__getitem__)
        work, began = limits.work, now()
        if next(job.steps, "ended") == "ended":
            del weighted[job]
        else:
            taken = limits.work - work if is_limited else now() - began
            used[job] += taken
            weighted[job] += taken / job.share(used[job])
        yield


def _advance(lp: Pdhg, most: float) -> Iterator[None]:
    while most > 0 and not lp.has_converged:
        lp.advance()
        most -= 1
        yield
