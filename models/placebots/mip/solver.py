"""The solver: it schedules trees, PDHG and heuristics, and joins their points and proofs."""

import math
import time
from collections import deque
from collections.abc import Callable, Iterator, Mapping
from typing import NamedTuple

import numpy as np

from placebots.arrays import Array
from placebots.limits import Limits
from placebots.mip import mincut
from placebots.mip.components import Parts
from placebots.mip.cutpool import CutPool
from placebots.mip.incumbent import Incumbent
from placebots.mip.lp import safe_bounds
from placebots.mip.lp.pdhg import Pdhg
from placebots.mip.lp.safe_bounds import NO_MULTIPLIERS, Multipliers
from placebots.mip.parallel import FIRST_SHARED, Crew, Kit, Scouts, SharedTree
from placebots.mip.parameters import Parameters
from placebots.mip.proof import CONTRADICTION, Piece, Priced, Searched, State
from placebots.mip.separation import STALL_ROUNDS, Lazy, Missing, SeparationLoop, Separator, When
from placebots.mip.separators import SEPARATORS
from placebots.mip.system import NO_PLACEMENT, Bound, System


class Activity(NamedTuple):
    steps: Iterator[None]
    share: Callable[[float], float]  # by the time that it has had
    is_needed: bool = True  # or else, under a node limit, it ends with the others


def by_turns(activities: list[Activity], limits: Limits) -> Iterator[None]:
    """Turns are measured by the clock, but by counted work under a node limit, which repeats."""
    is_limited = limits.max_nodes < math.inf
    had = dict.fromkeys(activities, 0.0)
    spent = had.copy()  # the same, over the share
    while any(activity.is_needed or not is_limited for activity in spent):
        activity = min(spent, key=spent.__getitem__)
        work, began = limits.work, time.perf_counter()
        if next(activity.steps, "ended") == "ended":
            del spent[activity]
        else:
            taken = limits.work - work if is_limited else time.perf_counter() - began
            had[activity] += taken
            spent[activity] += taken / activity.share(had[activity])
        yield


ADVANCES = 6  # of the method, between two rounds of cuts
STALL_SHARE = 0.02  # of all that cuts have gained, which some rounds must gain together


def approximate(
    lp: Pdhg, families: Mapping[str, Separator], limits: Limits, seed: int, last: When
) -> Iterator[None]:
    """Improve `lp.best`, and pause now and then. No family later than `last` is asked."""
    suitable = {name: each for name, each in families.items() if not each.needs_vertex}
    separator = SeparationLoop(lp, suitable, limits, seed)
    yield from _advance(lp, ADVANCES)
    without_cuts = lp.bound
    for when in [each for each in (When.ROOT, When.STALLED) if each <= last]:
        bounds = [lp.bound]
        while not lp.is_infeasible and separator.cut_off(lp.point, lp.multipliers, when):
            yield from _advance(lp, ADVANCES)
            bounds.append(lp.bound)
            if len(bounds) > STALL_ROUNDS:
                progress = bounds[-1 - STALL_ROUNDS] - lp.bound
                if progress <= STALL_SHARE * (without_cuts - lp.bound):
                    break
    yield from _advance(lp, np.inf)


def _advance(lp: Pdhg, most: float) -> Iterator[None]:
    while most > 0 and not lp.has_converged:
        lp.advance()
        most -= 1
        yield


SMALL = 2_000  # variables; a larger system first gets approximate multipliers
MAX_SIMPLEX = 25_000  # variables of a part that gets a tree
TURN = 0.1  # work between two pauses
TRIAL = 1.5  # seconds, for which a large tree has a full share even if it is behind
FAIR_ITERATIONS = 300  # of the first-order method, before it gives way to trees that lead
FRUITFUL = 8.0  # seconds, in which local search brings nearly all that it will
MINOR_SHARE = 0.2
FIRST_LOOK = 2e-5  # work of the first local search in a small part, for each cell
SMALL_SHARE = 0.25  # of such a part's work, for local search
SECONDS_PER_TERM = 1.2e-6  # to write, send and check a certificate, and a third to spare
TERMS_OF_ROW = 30  # to cite a row costs about as much as so many terms
MAX_SHARP = 2**44  # a larger sum of doubles may be off by whole gains


class _Part:
    """A tree, and for a small part the local search that goes with it."""

    def __init__(self, piece: Piece, tree: SharedTree, searches: bool) -> None:
        self.piece = piece
        self.tree = tree
        self._credit = FIRST_LOOK * piece.system.cells if searches else -math.inf
        self._next_search = self._credit

    def advance(self, work: float) -> None:
        tree, limits = self.tree, self.tree.limits
        until = limits.work + work
        while tree.can_go_on and limits.work < until:
            before = limits.work
            tree.step()
            self._credit += SMALL_SHARE * (limits.work - before)
            if self._credit >= self._next_search > 0 and tree.can_go_on:
                tree.incumbent.improve(self._credit, tree.bound, tree.relaxed)
                self._credit = 0
                self._next_search = min(1.25 * self._next_search, TURN)


class Solver:
    """`own_families` are the caller's. They speak of the whole system, so it stays in one part.
    So does a system with `missing` rows.

    Set `families_of_part` to give further ones to the tree of each part.
    """

    def __init__(
        self,
        system: System,
        parameters: Parameters,
        limits: Limits,
        seed: int = 0,
        own_families: Mapping[str, Separator] | None = None,
        known_bound: Bound = math.inf,
        missing: Missing | None = None,
    ) -> None:
        self.system = system
        self.parameters = parameters
        self.limits = limits
        self.seed = seed
        self.families = dict(own_families or {})
        self._lazy = None
        if missing is not None:
            self._lazy = Lazy(system, missing)
            self.families[missing.name] = self._lazy.family
        self._is_plain = not self.families and not parameters.bare
        self.pool = CutPool(system)
        self.parts = Parts(self.pool, splits=not self.families)
        self.families |= {
            name: SEPARATORS[name] for name in SEPARATORS if parameters.uses_family(name)
        }
        self.incumbent = Incumbent(system, parameters, limits, seed, self._lazy)
        self.started: dict[int, _Part] = {}
        self._crew: Crew | None = None
        self._scouts: Scouts | None = None
        self._known_bound = known_bound
        self.families_of_part: Callable[[Piece], Mapping[str, Separator]] = lambda part: {}
        self._refutation: Priced | None = None  # a leaf which shows that nothing is legal
        if (row := system.impossible_row) is not None:
            one = np.ones(1, np.int64)
            self._refutation = Priced(row * one, one, [], CONTRADICTION, NO_PLACEMENT)
        self._take(NO_MULTIPLIERS)
        self._relaxed = np.zeros(system.variables)  # a guide for the local search
        self._improved_at = 0.0
        self._deadline = math.inf  # for the check; the effort's leaves time for that

    @property
    def value(self) -> Bound:
        return self.incumbent.value

    @property
    def bound(self) -> Bound:
        """What the search can prove, as nearly as floating point tells."""
        parts = self._parts_in_proof()
        bounds = [part.tree.bound for part in parts.values()]
        if NO_PLACEMENT in bounds or self._refutation is not None:
            return NO_PLACEMENT
        rest = np.delete(self._part_bounds, list(parts)).sum()
        margin = 1e-3 if abs(rest) < MAX_SHARP else 1e-9 * abs(rest)
        return min(self._known_bound, sum(bounds) + math.floor(rest + margin))

    @property
    def trees(self) -> list[SharedTree]:
        return [part.tree for part in self.started.values()]

    def gets_tree(self, label: int) -> bool:
        return bool(0 < self.parts.sizes[label] <= MAX_SIMPLEX)

    def tree_of(self, label: int) -> SharedTree:
        """The part's tree, which knows the best placement."""
        part = self.started.get(label) or self._start(label)
        if (point := self.incumbent.point) is not None:
            part.tree.incumbent.offer(point[part.piece.columns[: part.piece.system.cells]])
        return part.tree

    def share(self, crew: Crew, missing: Callable[[Limits], Missing] | None = None) -> None:
        """Before any tree starts. Helpers make their own `missing`, and get no caller's family."""
        self._crew = crew
        families = {name: each for name, each in self.families.items() if name in SEPARATORS}
        self._kit = Kit(self.parameters, families, SharedTree, missing)
        self._scouts = Scouts(crew, self.incumbent, self.limits, self._kit)

    def _idle_crew(self) -> Crew | None:
        """Take what the helpers have sent. None unless one of them can start on a task now."""
        if self._crew is None or self.limits.work < FIRST_SHARED:
            return None
        self._crew.collect()
        return self._crew if self._crew.idle else None

    def _is_idle(self) -> bool:
        return not any(tree.has_work for tree in self.trees)

    def _employ(self) -> None:
        """Helpers search locally while no tree has a leaf to lend."""
        if self._scouts and self._idle_crew() and sum(tree.open_leaves for tree in self.trees) < 2:
            self._scouts.send(self.bound)

    def steps(self) -> Iterator[None]:
        """Work until all is proved or the effort is spent, and pause now and then."""
        limits = self.limits
        self._deadline = limits.deadline
        for _ in self._work():
            self._employ()
            self._join()
            yield
            bound = self.bound
            terms = self._terms() if bound < self._known_bound else 0
            limits.deadline = self._deadline - SECONDS_PER_TERM * terms
            if bound <= self.value or limits.is_out_of_time:
                return

    def _work(self) -> Iterator[None]:
        if self._refutation is not None:
            return
        if self._is_plain and (sides := mincut.two_sides(self.system)) is not None:
            robots, multipliers = mincut.solve_by_cut(self.system, sides)
            self.incumbent.offer(robots)
            self._take(multipliers)
            return
        self.incumbent.start()
        yield
        if self.system.variables <= SMALL:
            yield from self._grow_trees(0, SMALL)
            return
        activities = [
            Activity(self._grow_trees(0, SMALL), lambda had: 1),
            Activity(self._approximate(), lambda had: 1),
            Activity(self._grow_trees(SMALL, MAX_SIMPLEX), self._share_of_large_trees),
            Activity(self._improve(), self._share_of_local_search, is_needed=False),
        ]
        yield from by_turns(activities, self.limits)

    @property
    def _trees_lead(self) -> bool:
        """Each large part has a tree that proves as much as the first-order method."""
        large = np.flatnonzero(self.parts.sizes > SMALL).tolist()
        return bool(large) and self._parts_in_proof().keys() >= set(large)

    def _share_of_large_trees(self, had: float) -> float:
        """The simplex method is either far quicker than the first-order one, or far slower."""
        return 1 if self._trees_lead or had < TRIAL else MINOR_SHARE

    def _share_of_local_search(self, had: float) -> float:
        if had > FRUITFUL:
            return MINOR_SHARE
        if not self._trees_lead:
            return 1
        return min(max((self._improved_at + TURN) / self.limits.work, MINOR_SHARE / 2), 1)

    def _improve(self) -> Iterator[None]:
        limits = self.limits
        while True:
            before, value = limits.work, self.value
            relaxed = self._relaxed
            for part in self._parts_in_proof().values():
                if part.tree.relaxed is not None and not part.tree.finished:
                    relaxed[part.piece.columns] = part.tree.relaxed[: len(part.piece.columns)]
            self.incumbent.improve(TURN, self.bound, relaxed if relaxed.any() else None)
            if self.value > value:
                self._improved_at = limits.work
            if limits.work == before:  # no heuristic is left
                return
            yield

    def _approximate(self) -> Iterator[None]:
        largest = self.parts.sizes.max()
        if not self._is_plain and largest <= MAX_SIMPLEX:
            return
        lp = Pdhg(self.pool, self.limits)
        last = When.STALLED if largest > SMALL else When.ALWAYS
        due = 0.0
        for _ in approximate(lp, self.families, self.limits, self.seed, last):
            if self.limits.work > due or lp.has_converged:
                due = self.limits.work + TURN
                if time.monotonic() + SECONDS_PER_TERM * self._terms_of(lp.best) > self._deadline:
                    return  # no time is left to check such a proof
                self._take(lp.best)
                self._relaxed = lp.point[: self.system.variables].copy()
                if lp.is_infeasible:
                    ray = lp.best._replace(values=lp.best.values / lp.best.values.max())
                    box = safe_bounds.root_domain(self.system)
                    self._refutation = safe_bounds.contradiction(self.pool, box, ray)
                yield
                if self._trees_lead and lp.iterations > FAIR_ITERATIONS:
                    return

    def _grow_trees(self, above: int, most: int) -> Iterator[None]:
        """Give turns to the parts of such sizes, the smallest first, until all are finished."""
        sizes = self.parts.sizes
        labels = np.argsort(sizes, kind="stable")
        waiting = labels[(above < sizes[labels]) & (sizes[labels] <= most)].tolist()
        due = self.limits.work + TURN
        while waiting:
            turns = deque(waiting)
            while turns:
                label = turns.popleft()
                while turns and (crew := self._idle_crew()):  # helpers begin with the largest
                    self.tree_of(turns.pop()).hand_over(crew)
                self.tree_of(label)
                part = self.started[label]
                part.advance(TURN)
                is_over = part.tree.bound == NO_PLACEMENT or self.limits.is_out_of_time
                if self.limits.work > due or is_over:
                    yield
                    due = self.limits.work + TURN
            waiting = [label for label in waiting if self.started[label].tree.can_go_on]
        yield

    def _start(self, label: int) -> _Part:
        piece = self.parts.part(label)
        incumbent = Incumbent(piece.system, self.parameters, self.limits, self.seed, self._lazy)
        families = {**self.families_of_part(piece), **self.families}
        tree = SharedTree(incumbent, families, self.limits, self.seed)
        if self._crew is not None:
            tree.share(self._crew, self._kit, self._is_idle)
        self.started[label] = _Part(piece, tree, searches=len(piece.columns) <= SMALL)
        return self.started[label]

    def _join(self) -> None:
        """Take the best placement of each part."""
        known = self.incumbent.point
        point = np.zeros(self.system.variables, np.int64) if known is None else known.copy()
        is_new = False
        for part in self.started.values():
            own, columns = part.tree.incumbent, part.piece.columns
            known_value = NO_PLACEMENT if known is None else own.system.value(known[columns])
            if own.point is not None and own.value > known_value:
                point[columns] = own.point
                is_new = True
        if is_new or known is None:
            self.incumbent.offer(point[: self.system.cells])

    def _take(self, multipliers: Multipliers) -> None:
        """Keep these multipliers of the whole system, and what they prove for each part."""
        system, parts = self.system, self.parts
        rows, values, _ = self._multipliers = multipliers
        left = system.gains.astype(float) - self.pool.charge(rows, values)
        kept = np.where(system.pinned, left, left.clip(0))
        paid = np.bincount(parts.of_rows(rows), values * self.pool.rhs[rows], parts.count)
        self._part_bounds: Array = paid + np.bincount(parts.of_variable, kept, parts.count)
        self._terms_of_rest = self._terms_of(multipliers)

    def _terms_of(self, multipliers: Multipliers) -> int:
        used = multipliers.rows[multipliers.values > 0]
        return TERMS_OF_ROW * len(used) + self.pool.terms_of_lemmas(used)

    def _parts_in_proof(self) -> dict[int, _Part]:
        return {
            label: part
            for label, part in self.started.items()
            if part.tree.finished or part.tree.bound <= self._part_bounds[label]
        }

    def _terms(self) -> int:
        trees = [part.tree for part in self.started.values()]
        in_lemmas = sum(tree.pool.terms_of_lemmas(tree.root.leaf.rows) for tree in trees)
        return self._terms_of_rest + in_lemmas + sum(tree.terms for tree in trees)

    def state(self, is_whole: bool = False) -> State:
        """Each tree is a lemma about its part. One leaf adds them up, and prices the rest.

        A whole state also has the closed subtrees that its bound does not need, to go on from.
        """
        point = self.incumbent.point
        if self._refutation is not None:
            return State(point, self.pool, [self._refutation], NO_PLACEMENT)
        parts = self._parts_in_proof()
        lemmas = [Searched("", part.piece, part.tree.state(is_whole)) for part in parts.values()]
        rest = self._leaf_without(list(parts))
        bound = rest.bound + sum(lemma.state.bound for lemma in lemmas)
        return State(point, self.pool, [rest], bound, lemmas)

    def _leaf_without(self, labels: list[int]) -> Priced:
        """The multipliers' bound on all other parts."""
        rows, values, _ = self._multipliers
        values = np.where(np.isin(self.parts.of_rows(rows), labels), 0, values)
        box = safe_bounds.root_domain(self.system)
        left_out = np.flatnonzero(np.isin(self.parts.of_variable, labels))
        box.lower[left_out] = box.upper[left_out] = 0
        slack = math.inf if (values == np.rint(values)).all() else 0.01
        return safe_bounds.priced(self.pool, box, Multipliers(rows, values), slack).leaf
