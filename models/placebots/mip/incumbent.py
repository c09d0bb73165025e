"""The incumbent of a system, and the scheduler of the primal heuristics that improve it."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np

from placebots.arrays import Array
from placebots.jit import is_interpreting
from placebots.limits import Limits
from placebots.mip.heuristics import HEURISTICS
from placebots.mip.heuristics.annealing import anneal, relocate
from placebots.mip.heuristics.state import Context, Rounds, move_to, rows_of
from placebots.mip.parameters import HEURISTIC, Parameters
from placebots.mip.separation import LazyPool
from placebots.mip.system import NO_PLACEMENT, Bound, System


class Incumbent:
    """`point` is the best solution known, and `value` its objective."""

    def __init__(
        self,
        system: System,
        parameters: Parameters,
        limits: Limits,
        seed: int,
        lazy: LazyPool | None = None,
    ) -> None:
        self.system = system
        self._lazy = lazy
        self.point: Array | None = None
        self.value: Bound = NO_PLACEMENT
        self._limits = limits
        self._seed = seed
        names = ["greedy"] if is_interpreting() else HEURISTICS  # the others would be too slow
        # The heuristics that have not ended, and each one's work over its share.
        self._spent = {name: 0.0 for name in names if parameters.uses_heuristic(name)}
        self._rounds: dict[str, Rounds] = {}

    @cached_property
    def _context(self) -> Context:
        return Context(rows_of(self._known), self._limits, np.random.default_rng(self._seed))

    @property
    def _known(self) -> System:
        return self.system if self._lazy is None else self._lazy.system

    def submit(self, robots: Array) -> bool:
        """Take these robots as the incumbent if they are feasible and better."""
        point = self.system.complete(robots)
        if point is not None and self._lazy is not None and self.system.value(point) > self.value:
            point = self._lazy.constraints.complete(robots)
        if point is None or (value := self.system.value(point)) <= self.value:
            return False
        self.point, self.value = point, value
        return True

    def start(self) -> None:
        """Run the construction heuristic, once."""
        if self.system.cells == 0 and self._spent:
            self.submit(np.zeros(0, bool))
            self._spent.clear()
        if "greedy" in self._spent and "greedy" not in self._rounds:
            self._run_round("greedy")

    def improve(self, work: float, target: Bound, relaxed: Array | None = None) -> None:
        """Run heuristics for about this much work, or until the value reaches `target`.

        `relaxed` is an LP solution. It guides this call and later ones.
        """
        limits = self._limits
        until = limits.work + work
        self.start()
        if relaxed is not None and self._spent:
            self._context.relaxed = relaxed[: self.system.cells].copy()
        while self.value < target and limits.work < until and not limits.is_out_of_time:
            if self._move_without_rows():
                continue
            names = [name for name in self._spent if HEURISTICS[name].suits(self._context)]
            if not names:
                return
            self._run_round(min(names, key=self._spent.__getitem__))

    def _move_without_rows(self) -> bool:
        """Where the objective rests on lazy constraints, only their owner can rate a move."""
        system, point = self.system, self.point
        is_blind = system.variables > system.cells and "relocation" in self._spent
        if self._lazy is None or point is None or not is_blind:
            return False
        with self._limits.call("relocation") as tally:
            tally.successes += self.submit(self._lazy.constraints.moved(point[: system.cells]))
        return True

    def _run_round(self, name: str) -> None:
        context, limits = self._context, self._limits
        objective = self.value / self.system.objective_scale
        if self.point is not None and context.objective < objective:
            context.robots, context.objective = self.point[: self.system.cells] > 0, objective
        if name not in self._rounds:
            self._rounds[name] = HEURISTICS[name].rounds(context)
        before = limits.work
        limits.work += HEURISTIC.round_work
        with limits.call(name) as tally:
            try:
                robots = next(self._rounds[name])
            except StopIteration:
                tally.calls -= 1
                del self._spent[name]
                return
            tally.successes += robots is not None and self.submit(robots)
        if robots is not None and self._lazy is not None:
            self._add_lazy_rows(robots, self._lazy)
        self._spent[name] += (limits.work - before) / HEURISTICS[name].share

    def _add_lazy_rows(self, robots: Array, lazy: LazyPool) -> None:
        """If the robots violate lazy constraints, restart the heuristics with those added."""
        point = lazy.system.complete(robots)
        if point is not None and not len(lazy.violated_by(point).rhs):
            return
        if (repair := lazy.constraints.repair(robots)) is not None:
            self.submit(repair)
        context = self._context
        self._context = Context(
            rows_of(lazy.system), self._limits, context.random, relaxed=context.relaxed
        )
        self._context.robots = robots
        self._context.objective = self.value / self.system.objective_scale
        self._rounds = {name: rounds for name, rounds in self._rounds.items() if name == "greedy"}
        self._limits.work += 2e-3 + 6e-8 * lazy.system.matrix.nnz

    def random_walk(self) -> Iterator[Array | None]:
        """Endless small moves from the incumbent, which must exist.

        After every few it yields the robots if they are feasible and as good, and else None.
        """
        assert self.point is not None
        while self.system.cells == 0:
            yield None
        context, layout = self._context, self._context.layout
        watches = len(layout.demand) > 0 and not layout.is_packing
        move = relocate if watches else anneal
        state = context.new_state(context.big_penalty, penalty=context.big_penalty * watches)
        robots = self.point[: self.system.cells] > 0
        move_to(layout, state, robots)
        while True:
            heat = HEURISTIC.walk_temperature * (context.random.random() < 0.5)
            for temperature in (heat, 0.0, 0.0):
                state.totals.work = 0
                move(layout, state, temperature, HEURISTIC.walk_steps)
            point = self.system.complete(state.present)
            if point is not None and self.system.value(point) == self.value:
                robots = state.present
                yield robots
            else:
                move_to(layout, state, robots)
                yield None
