"""A first placement and a first bound from the views of a few cells, with no table of all views.

This serves sensors, and any piece under a demand or sites. A cell is `row * cols + col` here.
"""

from collections.abc import Sequence

import numpy as np

from placebots.arrays import Array, whole_numbers
from placebots.mip.system import NO_PLACEMENT, Bound
from placebots.model.board import Cells
from placebots.model.certificate import NO_PRICES, Contradiction, Leaf, Lemmas, Row
from placebots.problem import Problem
from placebots.problem.watching import Watching

TRIES = 16  # sites that are compared for each robot
TRIES_IN_ALL = 400  # and at least so many, shared among the robots of a budget


class FirstWatchers:
    def __init__(self, problem: Problem, watching: Watching | None = None) -> None:
        self.problem = problem
        self.watching = watching or Watching(problem)
        amounts = whole_numbers(problem.gains.amounts)
        self.gain = np.zeros(len(problem.board.cells), amounts.dtype)
        self.gain[problem.indexes] = amounts
        if problem.goal.counts_watched_cells:
            self.gain[self.watching.demand == 0] = 0
        self.pins = list(Cells.of(problem.board.pins, problem.board.cols).indexes)
        self.random = np.random.default_rng(0)
        self.witnesses: list[int] = []  # the cells for whose sake a robot was placed

    def _place(self, robot: int) -> None:
        seen = self.watching.seen_from(robot)
        self.robots.append(robot)
        self.lacking[seen] -= 1
        self.is_free[seen if self.problem.goal.forbids_hits else robot] = False

    def _lift(self, robot: int) -> None:
        self.robots.remove(robot)
        self.lacking[self.watching.seen_from(robot)] += 1
        self.is_free[robot] = True

    def placement(self, start: Sequence[int] = ()) -> Cells | None:
        """The pins, those of `start` that fit, and more by the greedy rule. None if that fails."""
        goal, rules = self.problem.goal, self.problem.rules
        self.robots: list[int] = []
        self.lacking = self.watching.demand.copy()  # watchers; negative for a surplus
        self.is_free = self.watching.is_site.copy()
        self.witnesses = []
        for robot in [*self.pins, *start]:
            if self.is_free[robot]:
                self._place(robot)
        if goal.watches_every_cell:
            self._watch_all()
        elif goal.counts_watched_cells:
            self._watch_most(rules.budget or 0)
        else:
            self._pack()
        is_dark = goal.watches_every_cell and (self.lacking > 0).any()
        is_too_many = rules.budget is not None and len(self.robots) > rules.budget
        if is_dark or is_too_many or rules.regions or self.problem.board.clues:
            return None
        return Cells.at(sorted(self.robots), self.problem.board.cols)

    def _pack(self) -> None:
        for cell in np.argsort(-self.gain, kind="stable").tolist():
            if self.gain[cell] <= 0 or len(self.robots) == self.problem.rules.budget:
                break
            if self.is_free[cell]:
                self._place(cell)

    def _watch_all(self) -> None:
        """Give each cell that lacks a watcher the one that serves most others for its cost."""
        for cell in np.flatnonzero(self.lacking > 0).tolist():
            if self.lacking[cell] <= 0:
                continue
            self.witnesses.append(cell)
            sites = self.watching.watchers_of(cell)
            while self.lacking[cell] > 0 and len(sites := sites[self.is_free[sites]]):
                self._place(max(self._some(sites, TRIES), key=self._served_for_cost))
        for robot in self.robots[len(self.pins) :]:
            if self.gain[robot] < 0 and (self.lacking[self.watching.seen_from(robot)] < 0).all():
                self._lift(robot)

    def _served_for_cost(self, site: int) -> float:
        served = np.count_nonzero(self.lacking[self.watching.seen_from(site)] > 0)
        return float(served / max(-float(self.gain[site]), 1e-9))

    def _watch_most(self, budget: int) -> None:
        worth = self.gain.astype(float)

        def progress(site: int) -> float:
            seen = self.watching.seen_from(site)
            seen = seen[self.lacking[seen] > 0]
            return float((worth[seen] / self.lacking[seen]).sum())

        sites = np.flatnonzero(self.is_free)
        while len(self.robots) < budget and len(sites := sites[self.is_free[sites]]):
            if not (self.lacking > 0).any():
                break
            self._place(max(self._some(sites, TRIES + TRIES_IN_ALL // budget), key=progress))

    def _some(self, sites: Array, count: int) -> list[int]:
        if len(sites) > count:
            sites = sites[self.random.integers(len(sites), size=count)]
        chosen: list[int] = sites.tolist()
        return chosen

    def value(self, robots: Cells) -> int:
        if not self.problem.goal.counts_watched_cells:
            return int(self.gain[list(robots.indexes)].sum())
        lacking = self.watching.demand.copy()
        for robot in robots.indexes:
            lacking[self.watching.seen_from(robot)] -= 1
        return int(self.gain[lacking <= 0].sum())

    def bound(self) -> tuple[Bound, Lemmas]:
        """Each witness in turn gets the least cost that earlier ones have left on its watchers."""
        goal, watching = self.problem.goal, self.watching
        if goal.counts_watched_cells:
            return int(self.gain.sum()), NO_PRICES
        left = np.where(watching.is_site, self.gain, 0)
        if not goal.watches_every_cell:
            return self._most(left), NO_PRICES
        if not self.witnesses:
            self.placement()
        if (self.lacking > 0).any() and (cell := next(watching.unmeetable(), None)) is not None:
            return NO_PLACEMENT, Lemmas([self._row(cell)], [Contradiction([(0, 1)], [])])
        rows, prices, paid = [], [], 0
        views = [(watching.watchers_of(cell), cell) for cell in self.witnesses]
        for sites, cell in sorted(views, key=lambda view: len(view[0])):
            if (price := -int(left[sites].max())) > 0:
                left[sites] += price
                paid += price * int(watching.demand[cell])
                rows.append(self._row(cell))
                prices.append(price)
        return self._most(left) - paid, Lemmas(rows, [Leaf(list(enumerate(prices)), [], 1)])

    def _row(self, cell: int) -> Row:
        return Row("guard", divmod(cell, self.problem.board.cols))

    def _most(self, left: Array) -> int:
        return int(left[left > 0].sum()) + sum(min(0, int(left[pin])) for pin in self.pins)
