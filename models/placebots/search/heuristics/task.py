"""What a heuristic is given."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from placebots.reduction.arrays import Array
from placebots.search.effort import Effort
from placebots.search.heuristics.layout import Layout, Rows, layout_of
from placebots.search.heuristics.state import TOLERANCE, State, new_state

# A heuristic is a generator. After each turn it yields robots that may be the best so far, or None.
Turns = Iterator[Array | None]

SECONDS_PER_WORK = 4e-9  # a state counts the entries that its loops read
GROWTH = 2  # of one cooling's length over the last


@dataclass
class Task:
    rows: Rows
    effort: Effort
    random: np.random.Generator
    robots: Array | None = None  # the best placement
    gain: float = -math.inf  # its gain, in the layout's unit
    relaxed: Array | None = None  # the robots of the latest LP point
    work: int = 0  # of all heuristics so far

    @cached_property
    def layout(self) -> Layout:
        return layout_of(self.rows)

    @cached_property
    def turn(self) -> int:
        """The work of one turn: short, but long beside checking what it found."""
        layout = self.layout
        return 80_000 + 10 * (len(layout.groups_of.item) + len(layout.needs_of.item))

    @cached_property
    def fine(self) -> float:
        """More than any one robot gains."""
        layout = self.layout
        in_groups = layout.needs_in.sums(layout.reward)
        rewards = layout.needs_of.sums(layout.reward) + layout.groups_of.sums(in_groups)
        return float(2 * np.abs(layout.gain).max(initial=1) + rewards.max())

    def new_state(self, hard_weight: float, penalty: float) -> State:
        layout = self.layout
        weight = np.where(layout.reward > 0, layout.reward / layout.demand, hard_weight)
        return new_state(layout, weight, penalty, int(self.random.integers(2**48)))

    def count(self, work: int) -> None:
        self.work += work
        self.effort.work += SECONDS_PER_WORK * work

    def harvest(self, state: State) -> Array | None:
        """Count the state's work, and give its best placement if that is the best of all."""
        self.count(state.totals.work)
        state.totals.work = 0
        return state.best if state.totals.best > self.gain + TOLERANCE else None

    def coolings(self, first: float) -> Iterator[tuple[float, Iterator[float]]]:
        """Ever longer ones: the work of each, and for each turn how far it has come, up to 1."""
        turns = max(first / self.turn, 4)
        while True:
            left = self.effort.seconds_left
            fitting = left / 2 / (self.turn * SECONDS_PER_WORK)
            taken = max(4, fitting) if turns > fitting / 4 else turns
            yield taken * self.turn, self._cooling(taken, left)
            turns *= GROWTH

    def _cooling(self, turns: float, seconds: float) -> Iterator[float]:
        """It hurries where it would otherwise still be warm at the deadline."""
        progress = 0.0
        while progress < 1:
            yield progress
            progress += 1 / turns
            if 0 < seconds < math.inf:
                progress = max(progress, (1 - self.effort.seconds_left / seconds) / 0.8)
