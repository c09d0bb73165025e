"""The best placement known for a system, and the heuristics that take turns to improve it."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np

from placebots.arrays import Array
from placebots.limits import Limits
from placebots.mip.heuristics import HEURISTICS
from placebots.mip.heuristics.annealing import anneal
from placebots.mip.heuristics.layout import rows_of
from placebots.mip.heuristics.relocation import relocate
from placebots.mip.heuristics.state import Task, Turns, move_to
from placebots.mip.parameters import Parameters
from placebots.mip.separation import Lazy
from placebots.mip.system import NO_PLACEMENT, Bound, System

TURN_WORK = 2e-5  # of any turn, besides what it counts
WANDER_WORK = 10_000  # between two looks at the placement
SHAKE = 0.3  # a temperature


class Incumbent:
    def __init__(
        self,
        system: System,
        parameters: Parameters,
        limits: Limits,
        seed: int,
        lazy: Lazy | None = None,
    ) -> None:
        self.system = system
        self._lazy = lazy
        self.point: Array | None = None
        self.value: Bound = NO_PLACEMENT
        self._effort = limits
        self._seed = seed
        # The heuristics that have not ended, and each one's work over its share.
        self._spent = {name: 0.0 for name in HEURISTICS if parameters.uses_heuristic(name)}
        self._turns: dict[str, Turns] = {}

    @cached_property
    def _task(self) -> Task:
        return Task(rows_of(self._known), self._effort, np.random.default_rng(self._seed))

    @property
    def _known(self) -> System:
        return self.system if self._lazy is None else self._lazy.system

    def offer(self, robots: Array) -> bool:
        """Keep these robots if they are legal and better."""
        point = self.system.completed(robots)
        if point is not None and self._lazy is not None and self.system.value(point) > self.value:
            point = self._lazy.missing.completed(robots)
        if point is None or (value := self.system.value(point)) <= self.value:
            return False
        self.point, self.value = point, value
        return True

    def start(self) -> None:
        """Find a first placement quickly, where that is easy."""
        if self.system.cells == 0 and self._spent:
            self.offer(np.zeros(0, bool))
            self._spent.clear()
        if "greedy" in self._spent and "greedy" not in self._turns:
            self._take_turn("greedy")

    def improve(self, work: float, enough: Bound, relaxed: Array | None = None) -> None:
        """Go on for about this much work, or until the value is `enough`.

        `relaxed` is a point of the LP. It guides this call and later ones.
        """
        limits = self._effort
        until = limits.work + work
        self.start()
        if relaxed is not None and self._spent:
            self._task.relaxed = relaxed[: self.system.cells].copy()
        while self.value < enough and limits.work < until and not limits.is_out_of_time:
            if self._move_without_rows():
                continue
            names = [name for name in self._spent if HEURISTICS[name].suits(self._task)]
            if not names:
                return
            self._take_turn(min(names, key=self._spent.__getitem__))

    def _move_without_rows(self) -> bool:
        """Where missing rows hold the rewards, no search on the known ones can judge a robot."""
        system, point = self.system, self.point
        is_blind = system.variables > system.cells and "relocation" in self._spent
        if self._lazy is None or point is None or not is_blind:
            return False
        with self._effort.call("relocation") as tally:
            tally.successes += self.offer(self._lazy.missing.moved(point[: system.cells]))
        return True

    def _take_turn(self, name: str) -> None:
        task, limits = self._task, self._effort
        if self.point is not None and task.gain < (gain := self.value / self.system.mean_gain):
            task.robots, task.gain = self.point[: self.system.cells] > 0, gain
        if name not in self._turns:
            self._turns[name] = HEURISTICS[name].turns(task)
        before = limits.work
        limits.work += TURN_WORK
        with limits.call(name) as tally:
            try:
                robots = next(self._turns[name])
            except StopIteration:
                tally.calls -= 1
                del self._spent[name]
                return
            tally.successes += robots is not None and self.offer(robots)
        if robots is not None and self._lazy is not None:
            self._learn_from(robots, self._lazy)
        self._spent[name] += (limits.work - before) / HEURISTICS[name].share

    def _learn_from(self, robots: Array, lazy: Lazy) -> None:
        """If they break rows that the heuristics did not know, those start again with more."""
        point = lazy.system.completed(robots)
        if point is not None and not len(lazy.violated_by(point).rhs):
            return
        if (mended := lazy.missing.mended(robots)) is not None:
            self.offer(mended)
        task = self._task
        self._task = Task(rows_of(lazy.system), self._effort, task.random, relaxed=task.relaxed)
        self._task.robots = robots
        self._task.gain = self.value / self.system.mean_gain
        self._turns = {name: turns for name, turns in self._turns.items() if name == "greedy"}
        self._effort.work += 2e-3 + 6e-8 * lazy.system.matrix.nnz

    def wander(self) -> Iterator[Array | None]:
        """Endless small moves from the best placement, which must exist.

        After each few it yields the robots if they are legal and gain as much, and else None.
        """
        assert self.point is not None
        while self.system.cells == 0:
            yield None
        task, layout = self._task, self._task.layout
        watches = len(layout.demand) > 0 and not layout.robots_gain
        move = relocate if watches else anneal
        state = task.new_state(task.fine, penalty=task.fine * watches)
        robots = self.point[: self.system.cells] > 0
        move_to(layout, state, robots)
        while True:
            for temperature in (SHAKE * (task.random.random() < 0.5), 0.0, 0.0):
                state.totals.work = 0
                move(layout, state, temperature, WANDER_WORK)
            point = self.system.completed(state.present)
            if point is not None and self.system.value(point) == self.value:
                robots = state.present
                yield robots
            else:
                move_to(layout, state, robots)
                yield None
