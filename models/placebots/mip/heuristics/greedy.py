"""The greedy rule: again and again the cell that is worth the most for what it uses up."""

import numpy as np

from placebots.arrays import Array
from placebots.mip.heuristics.layout import Layout
from placebots.mip.heuristics.state import (
    NOBODY,
    State,
    Task,
    Turns,
    flip,
    keep_if_best,
    loop,
    promise_of,
)

# One sweep takes every cell that comes this close to the best.
CLOSE_ENOUGH, CLOSE_ENOUGH_FOR_REWARDS = 0.95, 0.995
DOUBT = 0.01  # what rounding adds to each value of the LP


def greedy(task: Task) -> Turns:
    yield task.harvest(greedy_state(task))


def rounding(task: Task) -> Turns:
    """The greedy rule, with the cells that the LP uses first."""
    while True:
        assert task.relaxed is not None
        yield task.harvest(greedy_state(task, (task.relaxed.clip(0) + DOUBT) ** 3))


def greedy_state(task: Task, liking: Array | float = 1.0) -> State:
    layout = task.layout
    state = task.new_state(task.fine, penalty=task.fine * (len(layout.demand) + 1))
    cost = 1e-3 - layout.gain[:-1].clip(max=0)
    if layout.robots_gain:  # a robot uses up its share of the cells in its groups
        cost += layout.groups_of.sums(np.diff(layout.cells_in.start) / layout.room.clip(1))
    share = CLOSE_ENOUGH_FOR_REWARDS if layout.has_rewards else CLOSE_ENOUGH
    _fill(layout, state, cost / liking, share, np.arange(len(cost), dtype=np.uint32))
    return state


@loop
def _fill(layout: Layout, state: State, cost: Array, share: float, cells: Array) -> None:
    """Sweep again and again, each time for the best merit that the sweep before it passed over."""
    left, wanted = len(cells), np.inf
    while left:
        highest, kept = 0.0, 0
        state.totals.work += left
        for cell in cells[:left]:
            merit = (layout.gain[cell] + promise_of(layout, state, cell)) / cost[cell]
            if merit * cost[cell] < 1e-6 or state.cells[cell].place != NOBODY:
                continue
            if merit >= wanted:
                flip(layout, state, cell)
            else:
                highest = max(highest, merit)
                cells[kept] = cell
                kept += 1
        left, wanted = kept, share * highest
    for place in range(state.totals.robots - 1, -1, -1):  # later robots may have made it idle
        cell = state.robots[place]
        if layout.gain[cell] + state.cells[cell].loss < 0:
            flip(layout, state, cell)
    keep_if_best(state)
