"""The best placement known for a system, and the local search that improves it."""

import time
from functools import cached_property

import numpy as np

from placebots.algorithms.annealing import Annealer
from placebots.algorithms.greedy import greedy_watchers
from placebots.algorithms.weighting import Weighting
from placebots.prover.request import NO_PLACEMENT, Bound
from placebots.reduction.arrays import Array
from placebots.reduction.system import System

# In units of the mean gain: where a cooling starts and ends.
HOT, COLD = 0.18, 0.07
HOT_WATCHING, COLD_WATCHING = 0.4, 0.1
STAGES = 16
# Work is counted in annealing steps that only evict. One that looks along lines counts more.
WORK_AT_ONCE = 200_000  # between two looks at the clock


class _Idle(Annealer):
    """The annealer knows no sensors, demands or sites, which it leaves to the tree."""

    def __init__(self, system: System) -> None:
        self.everywhere = np.zeros(system.cells, bool)

    def restart(self, robots: Array | None = None) -> None: ...
    def _run(self, *_: object) -> None: ...

    def anneal(self, steps: int, temperature: float) -> bool:
        return False

    def present(self) -> Array:
        return self.everywhere

    def best(self) -> None: ...


def annealer_for(system: System, seed: int) -> Annealer:
    rules = system.program.problem.rules
    if rules.is_sensor or rules.demand is not None or rules.sites is not None:
        return _Idle(system)
    return Annealer(system, seed)


class Incumbent:
    def __init__(self, system: System, seed: int) -> None:
        self.system = system
        self.point: Array | None = None
        self.value: Bound = NO_PLACEMENT
        self.seed = seed
        self._problem = problem = system.program.problem
        # Weighting is far better at watching every cell, but it knows no region and no clue.
        has_side_rows = problem.rules.regions is not None or bool(problem.board.clues)
        self._by_weighting = problem.goal.watches_every_cell and not has_side_rows
        if isinstance(self._annealer, _Idle):
            self._by_weighting = False
        self._work_per_step = 1
        if problem.goal.needs_watchers:
            pairs = (np.diff(system.blocks.indptr) ** 2.0).sum()
            self._work_per_step = 8 + int(pairs / (4 * system.cells + 1))

    @cached_property
    def _annealer(self) -> Annealer:
        return annealer_for(self.system, self.seed)

    @cached_property
    def _weighting(self) -> Weighting:
        robots = self._greedy_watchers() if self.point is None else np.flatnonzero(self.point)
        return Weighting(self.system, robots, self.seed)

    def offer(self, robots: Array | None) -> None:
        """Keep these robots if they are legal and better."""
        if robots is None or (point := self.system.completed(robots)) is None:
            return
        if (value := self.system.value(point)) > self.value:
            self.point = point
            self.value = value

    def _greedy_watchers(self) -> Array:
        goal = self._problem.goal
        budget = None if goal.watches_every_cell else self._problem.rules.budget
        return greedy_watchers(self._annealer.layout, budget, goal.forbids_hits)

    def start_greedily(self) -> None:
        annealer = self._annealer
        if isinstance(annealer, _Idle):
            return
        if self._problem.goal.needs_watchers:
            annealer.restart(self._greedy_watchers())
        else:
            cells_seen = np.diff(self.system.blocks.indptr) @ self.system.blocks
            annealer.restart()
            annealer.offer(np.argsort(-annealer.layout.gain / cells_seen))
        self.finish()

    def start_from_best(self) -> None:
        cells = self.system.cells
        self._annealer.restart(None if self.point is None else np.flatnonzero(self.point[:cells]))

    def search_near(self, relaxed: Array, work: int, enough: Bound, deadline: float) -> None:
        """Round an LP point and search from there, until the value is `enough`."""
        robots = relaxed[: self.system.cells]
        order = np.argsort(-robots, kind="stable")
        self._annealer.restart(order[: np.count_nonzero(robots > 0.5)])
        self._annealer.offer(order)
        self.offer(self._annealer.best())
        stages = max(STAGES, work // WORK_AT_ONCE)
        for stage in range(stages):
            if self.value >= enough or time.monotonic() > deadline:
                break
            self.search(work // stages, stage / (stages - 1))
        self.finish()

    def search(self, work: int, progress: float) -> None:
        """One stage of a search, at a share of the way through it."""
        steps = work // self._work_per_step + 1
        if self._by_weighting:
            self.offer(self._weighting.search(steps))
            return
        annealer = self._annealer
        hot, cold = HOT, COLD
        if self._problem.goal.needs_watchers:
            hot, cold = HOT_WATCHING, COLD_WATCHING
        temperature = hot * (cold / hot) ** progress
        if annealer.anneal(steps, temperature):
            self.offer(annealer.best())

    def finish(self) -> None:
        """Mend what the annealer's present placement lacks, and keep the best that it met."""
        self._annealer.offer(self._annealer.everywhere)
        self.offer(self._annealer.best())
