"""The separation loop: how a cut or a lazy constraint enters the LP, and when to look for more."""

from collections.abc import Callable, Container, Mapping
from dataclasses import dataclass, replace
from enum import IntEnum
from typing import NamedTuple, Protocol

import numpy as np
from scipy import sparse

from placebots.arrays import Array
from placebots.jit import is_interpreting
from placebots.limits import Limits
from placebots.mip.cutpool import CutPool, Cuts, KnownRow, Origin, SubMipProof, Unproved
from placebots.mip.lp import RowHolder, has_many_rows
from placebots.mip.lp.safe_bounds import Duals
from placebots.mip.parameters import SCHEDULE, SEPARATION
from placebots.mip.system import System


class When(IntEnum):
    """When a separator runs. It also runs on all later occasions of this list."""

    ALWAYS = 0  # at every LP solution, integral ones too: lazy constraints
    SOME_NODES = 1
    ROOT = 2
    STALLED = 3  # at the root, once the others have stopped helping


@dataclass(frozen=True)
class Query:
    """An LP solution to separate."""

    pool: CutPool
    point: Array  # the variables, then the sums
    duals: Duals
    limits: Limits
    random: np.random.Generator
    found: int  # cuts from the separators before this one, in this round

    @property
    def system(self) -> System:
        return self.pool.system


class Separator(NamedTuple):
    """A function that finds violated cuts, and when to call it."""

    find: Callable[[Query], Cuts | None]  # None if it does not apply to this system
    when: When = When.SOME_NODES
    needs_vertex: bool = True  # or else it also works with PDHG
    is_removable: bool = False  # its rows leave the pool when they leave the LP
    has_kernel: bool = False  # and so gets only a few rounds while kernels are interpreted


class SeparationLoop:
    """Adds violated rows to an LP, from the pool or from separators, and ages out idle ones."""

    def __init__(
        self, lp: RowHolder, separators: Mapping[str, Separator], limits: Limits, seed: int
    ) -> None:
        self.lp = lp
        self.pool = lp.pool
        self.separators = dict(separators)
        self._limits = limits
        self._random = np.random.default_rng(seed)
        self._removable: set[int] = set()
        # No-good rows move the point only a little, so an enumeration needs all model rows.
        self.is_enumerating = any(each.is_removable for each in separators.values())
        drops_model_rows = has_many_rows(self.pool.system) and not self.is_enumerating
        self._kept = 0 if drops_model_rows else self.pool.model_rows
        self._idle = np.zeros(len(lp.rows), np.int64)

    @property
    def lacks_model_rows(self) -> bool:
        """The LP may lack rows of the model: lazy constraints, or rows that aged out."""
        return not self._kept or any(each.when == When.ALWAYS for each in self.separators.values())

    def separate(self, point: Array, duals: Duals, when: When) -> bool:
        """One round of separation. True if it added a violated row."""
        pool = self.pool
        rows = [np.zeros(0, np.int64)]
        slack = None
        if len(pool.rhs) > self._kept:
            slack = (pool.rhs - pool.matrix @ point) / pool.sizes
            is_integral = np.abs(point - np.rint(point)).max() < 1e-6
            is_violated = slack < (-1e-6 if is_integral else -SEPARATION.pool_violation)
            is_violated[self.lp.rows] = False
            violated = is_violated.nonzero()[0]
            if len(violated) > (most := SEPARATION.pool_rows_per_round + pool.system.sums // 2):
                urgency = slack[violated] * self._random.uniform(1, 2, len(violated))
                violated = violated[np.argsort(urgency)[:most]]
            rows.append(violated)
            if len(violated) == most:  # such a point is not worth a new cut
                when = When.ALWAYS
            self._limits.work += 2e-5 + 2e-9 * pool.matrix.nnz
        found = 0
        for name, separator in list(self.separators.items()):
            if separator.when <= when:
                query = Query(pool, point, duals, self._limits, self._random, found)
                rows.append(self._ask(name, separator, query))
                found += len(rows[-1])
        added = np.concatenate(rows)
        if len(added):
            if slack is not None:
                self._drop_idle(slack[self.lp.rows])
            self.lp.add_rows(added)
            self._idle = np.concatenate([self._idle, np.zeros(len(added), np.int64)])
        return len(added) > 0

    def _ask(self, name: str, separator: Separator, query: Query) -> Array:
        with self._limits.call(name) as tally:
            cuts = separator.find(query)
        if cuts is None:
            tally.calls -= 1
        is_slow = separator.has_kernel and is_interpreting()
        if cuts is None or (is_slow and tally.calls >= SEPARATION.interpreted_rounds):
            del self.separators[name]
        if cuts is None or not len(cuts.rhs):
            return np.zeros(0, np.int64)
        tally.successes += 1
        rows = self.pool.add(cuts)
        self._limits.work += 5e-4 + 1e-8 * self.pool.matrix.nnz
        if separator.is_removable:
            self._removable.update(rows.tolist())
        return rows

    def _drop_idle(self, slack: Array) -> None:
        is_idle = self.lp.basic_rows() & (self.lp.rows >= self._kept)
        self._idle = np.where(
            is_idle, self._idle + np.where(slack > 1e-6, 1, SEPARATION.tight_aging), 0
        )
        if (is_dropped := self._idle >= SEPARATION.max_age).sum() > SEPARATION.min_dropped:
            self.drop(is_dropped)

    def drop(self, is_dropped: Array) -> None:
        """Remove these of the LP's rows from it."""
        removable = self._removable.intersection(self.lp.rows[is_dropped].tolist())
        self.lp.drop_rows(is_dropped)
        self._idle = self._idle[~is_dropped]
        if removable:
            self.pool.forget(np.array(sorted(removable)))
            self._removable -= removable

    def unproved(self, duals: Duals) -> list[int]:
        """The unproved user cuts that have a positive dual."""
        if not self.pool.unproved:
            return []
        used = duals.rows[duals.values > 0].tolist()
        return sorted(self.pool.unproved.intersection(used))

    def prove(self, rows: list[int]) -> bool:
        """Prove these user cuts, and drop those for which that fails. True if none failed."""
        failed = []
        for row in rows:
            proposed = self.pool.origins[row]
            assert isinstance(proposed, Unproved)
            lemma: SubMipProof | None = None if self._limits.is_out_of_time else proposed.prove()
            if lemma is None:
                failed.append(row)
            else:
                self.pool.origins[row] = lemma
                self.pool.unproved.remove(row)
        if failed:
            self._removable.update(failed)
            self.drop(np.isin(self.lp.rows, failed))
        return not failed


class RootSchedule:
    """At the root: cheap separators until they stall, then costly ones until those do."""

    def __init__(self, system: System) -> None:
        self._objectives: list[float] = []
        self._narrow = SEPARATION.narrow_gap * system.objective_scale
        self._is_large = system.variables > SCHEDULE.small
        self._gap = 0.0
        self.when: When | None = When.ROOT

    def note(self, objective: float, gap: float) -> None:
        objectives = self._objectives
        objectives.append(objective)
        self._gap = gap
        is_patient = self._is_large and gap <= self._narrow
        rounds = SEPARATION.large_stall_rounds if is_patient else SEPARATION.stall_rounds
        if self.when == When.STALLED:
            rounds = 1
        if len(objectives) > rounds:
            progress = objectives[-1 - rounds] - objective
            least = SEPARATION.stall_share * gap
            if self.when == When.STALLED:
                least = max(least, SEPARATION.costly_share * (objectives[0] - objective))
            has_stalled = progress <= least and (
                gap > SEPARATION.tiny_gap or self.when == When.STALLED
            )
            if len(objectives) > SEPARATION.max_root_rounds or has_stalled:
                self.give_up()

    def give_up(self) -> None:
        goes_on = self.when == When.ROOT and self._gap > self._narrow
        self.when = When.STALLED if goes_on else None
        del self._objectives[:-1]


class _Mean:
    """A running mean that favours the latest observations."""

    def __init__(self) -> None:
        self.value = 0.0
        self.count = 0

    def add(self, observed: float) -> None:
        self.count += 1
        self.value += (observed - self.value) / min(self.count, SEPARATION.memory)


class NodeSchedule:
    """Below the root: separate where that should save more work than it takes.

    If each branching degrades the LP by d, a node with the gap g has 2^(g / d) nodes below it.
    """

    def __init__(self) -> None:
        self._branch_degradation, self._work_of_node = _Mean(), _Mean()
        self._cut_degradation, self._work_of_cuts = _Mean(), _Mean()
        self._began: tuple[float, float] | None = None  # the objective and the work, at a round

    def note_node(self, degradation: float, work: float) -> None:
        self._branch_degradation.add(degradation)
        self._work_of_node.add(work)

    @property
    def node_work(self) -> float:
        return self._work_of_node.value

    def _degradation(self, gap: float) -> float:
        return max(self._branch_degradation.value, 1e-3 * gap, 1e-9)

    def work_below(self, gap: float, max_levels: float) -> float:
        return float(self.node_work * 2 ** min(gap / self._degradation(gap), max_levels))

    def when(self, objective: float, gap: float, work: float) -> When:
        if self._cut_degradation.count >= SEPARATION.trial_rounds and gap > SEPARATION.tiny_gap:
            below = self.work_below(gap, SEPARATION.max_levels)
            saved = below * (1 - 2 ** (-self._cut_degradation.value / self._degradation(gap)))
            if saved < self._work_of_cuts.value:
                return When.ALWAYS
        self._began = objective, work
        return When.SOME_NODES

    def note_cuts(self, objective: float, work: float) -> float:
        """Returns the work of the round, if one has just ended."""
        if self._began is None:
            return 0.0
        (before, began), self._began = self._began, None
        self._cut_degradation.add(max(before - objective, 0))
        self._work_of_cuts.add(work - began)
        return work - began


class LazyConstraints(Protocol):
    """The rows that a system lacks. They have `KnownRow` origins, and no sums."""

    name: str

    def violated_by(self, point: Array) -> Cuts:
        """Some violated rows: at least one if the point is integral and infeasible."""

    def complete(self, robots: Array) -> Array | None:
        """As `System.complete`, for the lazy constraints."""

    def repair(self, robots: Array) -> Array | None:
        """Nearby robots that satisfy all lazy constraints, if they are easy to find."""

    def moved(self, robots: Array) -> Array:
        """A local move that may improve an objective on implied variables."""


class LazyPool:
    """The lazy constraints found so far: a separator for LPs, and a system for heuristics."""

    def __init__(self, system: System, constraints: LazyConstraints) -> None:
        self.constraints = constraints
        self.separator = Separator(self._find, When.ALWAYS, needs_vertex=False)
        self._system = system
        self._found: set[Origin] = set()
        self._waiting: list[Cuts] = []

    def violated_by(self, point: Array) -> Cuts:
        cuts = self.constraints.violated_by(point)
        if len((new := _without(cuts, self._found)).rhs):
            self._found.update(map(new.origin, range(len(new.rhs))))
            self._waiting.append(new)
        return cuts

    def _find(self, query: Query) -> Cuts:
        if not len((cuts := self.violated_by(query.point)).rhs):
            return cuts
        origins = query.pool.origins.values()
        return _without(cuts, {each for each in origins if isinstance(each, KnownRow)})

    @property
    def system(self) -> System:
        """With all rows that were found so far."""
        if self._waiting:
            known, found = self._system, sparse.vstack([cuts.matrix for cuts in self._waiting])
            found.resize(found.shape[0], known.matrix.shape[1])
            matrix = sparse.vstack([known.matrix, found], format="csr")
            rhs = np.concatenate([known.rhs, *(cuts.rhs for cuts in self._waiting)])
            self._system = replace(self._system, matrix=matrix, rhs=rhs)
            self._waiting = []
        return self._system


def _without(cuts: Cuts, known: Container[Origin]) -> Cuts:
    new = [number for number in range(len(cuts.rhs)) if cuts.origin(number) not in known]
    return cuts if len(new) == len(cuts.rhs) else cuts.only(np.array(new, np.int64))
