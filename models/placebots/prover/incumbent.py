"""The best placement known for a system, and the local search that improves it."""

import time

import numpy as np

from placebots.algorithms.annealing import Annealer
from placebots.algorithms.greedy import greedy_watchers
from placebots.prover.request import NO_PLACEMENT, Bound
from placebots.reduction.arrays import Array
from placebots.reduction.system import System

# In units of the mean gain: where a cooling starts and ends.
HOT, COLD = 0.2, 0.09
HOT_WATCHING, COLD_WATCHING = 0.25, 0.1
STAGES = 16
STEPS_AT_ONCE = 200_000  # between two looks at the clock


class Incumbent:
    def __init__(self, system: System, seed: int) -> None:
        self.system = system
        self.point: Array | None = None
        self.value: Bound = NO_PLACEMENT
        self._seed = seed
        self._made: Annealer | None = None

    @property
    def annealer(self) -> Annealer:
        if self._made is None:
            self._made = Annealer(self.system, self._seed)
        return self._made

    def offer(self, robots: Array | None) -> None:
        """Keep these robots if they are legal and better."""
        if robots is None or (point := self.system.completed(robots)) is None:
            return
        if (value := self.system.value(point)) > self.value:
            self.point = point
            self.value = value

    def start_greedily(self) -> None:
        annealer, problem = self.annealer, self.system.program.problem
        if problem.goal.needs_watchers:
            budget = None if problem.goal.watches_every_cell else problem.rules.budget
            annealer.restart(greedy_watchers(annealer.layout, budget, problem.goal.forbids_hits))
        else:
            lengths = np.diff(self.system.blocks.indptr)
            annealer.restart()
            annealer.offer(np.argsort(-annealer.layout.gain / (lengths @ self.system.blocks)))
        self.finish()

    def start_from_best(self) -> None:
        cells = self.system.cells
        self.annealer.restart(None if self.point is None else np.flatnonzero(self.point[:cells]))

    def start_from(self, relaxed: Array) -> None:
        """Round an LP point, in its order of preference."""
        robots = relaxed[: self.system.cells]
        order = np.argsort(-robots, kind="stable")
        self.annealer.restart(order[: np.count_nonzero(robots > 0.5)])
        self.annealer.offer(order)
        self.offer(self.annealer.best())

    def temperature(self, progress: float) -> float:
        """At a share of the way through a cooling."""
        hot, cold = HOT, COLD
        if self.system.program.problem.goal.needs_watchers:
            hot, cold = HOT_WATCHING, COLD_WATCHING
        return float(hot * (cold / hot) ** progress)

    def cool(self, steps: int, cells: Array, enough: Bound, deadline: float) -> None:
        """Anneal from the present placement, among these cells, unless the value is `enough`."""
        stages = max(STAGES, steps // STEPS_AT_ONCE)
        best_score = self.annealer.state.scores[1]
        for stage in range(stages):
            if self.value >= enough or time.monotonic() > deadline:
                break
            self.annealer.anneal(steps // stages, self.temperature(stage / (stages - 1)), cells)
            if self.annealer.state.scores[1] > best_score:
                best_score = self.annealer.state.scores[1]
                self.offer(self.annealer.best())
        self.finish()

    def finish(self) -> None:
        """Mend what the present placement lacks, and keep the best that was met."""
        self.annealer.offer(self.annealer.everywhere)
        self.offer(self.annealer.best())
