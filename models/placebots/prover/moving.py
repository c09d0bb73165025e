"""Local search under `cover`, for sensors whose rows are too many to list. It looks instead.

A cell is `row * cols + col` here.
"""

from collections.abc import Iterator
from itertools import product

import numpy as np

from placebots.reduction.arrays import Array
from placebots.reduction.watching import Watching

MOST_LIFTED = 3
VOTERS = 48  # unwatched cells, each of which names the sites that see it
STRIDES = (8, 4, 2, 1)


class Mover:
    def __init__(self, watching: Watching, worth: Array) -> None:
        self._watching = watching
        self._worth = worth.astype(float)
        self._random = np.random.default_rng(0)

    def moved(self, robots: Array, movable: Array) -> list[int]:
        """Lift a few robots, put each where it gains the most, and let some others adapt."""
        budget = self._watching.problem.rules.budget or 0
        self._robots = set(robots.tolist())
        self._lacking = self._watching.demand.copy()
        for robot in robots:
            self._lacking[self._watching.seen_from(robot)] -= 1
        chosen = self._random.permutation(movable).tolist()
        lifted = int(self._random.integers(MOST_LIFTED + 1))
        for robot in chosen[:lifted]:
            self._lift(robot)
        placed = []
        for _ in range(min(budget - len(self._robots), lifted + 1)):
            if len(sites := self._most_wanted_sites()):
                placed.append(self._place_near(int(self._random.choice(sites))))
        for robot in [*chosen[lifted : lifted + MOST_LIFTED], *placed[:-1]]:
            self._lift(robot)
            self._place_near(robot)
        return list(self._robots)

    def _lift(self, robot: int) -> None:
        self._robots.remove(robot)
        self._lacking[self._watching.seen_from(robot)] += 1

    def _most_wanted_sites(self) -> Array:
        weights = self._worth * (self._lacking > 0)
        votes = np.zeros(len(weights))
        if weights.any():
            for cell in self._random.choice(len(weights), VOTERS, p=weights / weights.sum()):
                votes[self._watching.watchers_of(cell)] += 1
        votes[list(self._robots)] = 0
        return np.flatnonzero(votes >= max(votes.max(), 1))

    def _place_near(self, site: int) -> int:
        """Climb from the site, in ever shorter strides."""
        seen_from = self._watching.seen_from
        share = np.where(self._lacking > 0, self._worth / self._lacking.clip(1), 0)
        gains = {site: share[seen_from(site)].sum()}
        for stride in STRIDES:
            while untried := [near for near in self._around(site, stride) if near not in gains]:
                gains |= {near: share[seen_from(near)].sum() for near in untried}
                site = max(gains, key=gains.__getitem__)
        self._robots.add(site)
        self._lacking[seen_from(site)] -= 1
        return site

    def _around(self, site: int, stride: int) -> Iterator[int]:
        """The free sites that are one stride away, in the eight directions."""
        board = self._watching.problem.board
        lines = ((at - stride, at, at + stride) for at in divmod(site, board.cols))
        for row, col in product(*lines):
            near = row * board.cols + col
            is_inside = 0 <= row < board.rows and 0 <= col < board.cols
            if is_inside and self._watching.is_site[near] and near not in self._robots:
                yield near
