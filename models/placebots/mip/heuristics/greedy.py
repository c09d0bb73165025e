"""Greedy construction, by the best ratio of score to cost, and LP rounding on top of it."""

import numpy as np

from placebots.arrays import Array
from placebots.jit import compiled_in_place
from placebots.mip.heuristics.state import (
    NOBODY,
    Context,
    Layout,
    Rounds,
    State,
    flip,
    keep_if_best,
    score_of,
)
from placebots.mip.parameters import HEURISTIC


def greedy(context: Context) -> Rounds:
    yield context.collect_best(greedy_state(context))


def rounding(context: Context) -> Rounds:
    """Greedy construction that prefers the cells with high LP values."""
    while True:
        assert context.relaxed is not None
        preference = (context.relaxed.clip(0) + HEURISTIC.rounding_offset) ** 3
        yield context.collect_best(greedy_state(context, preference))


def best_or_greedy(context: Context) -> Array:
    """Where a local search starts. The greedy robots may be infeasible."""
    return greedy_state(context).present if context.robots is None else context.robots


def greedy_state(context: Context, preference: Array | float = 1.0) -> State:
    layout = context.layout
    state = context.new_state(
        context.big_penalty, penalty=context.big_penalty * (len(layout.demand) + 1)
    )
    cost = 1e-3 - layout.objective[:-1].clip(max=0)
    if layout.is_packing:  # a robot uses up its share of the cells in its groups
        cost += layout.groups_of.sums(np.diff(layout.cells_in.start) / layout.room.clip(1))
    share = HEURISTIC.greedy_reward_share if layout.has_rewards else HEURISTIC.greedy_share
    _fill(layout, state, cost / preference, share, np.arange(len(cost), dtype=np.uint32))
    return state


@compiled_in_place
def _fill(layout: Layout, state: State, cost: Array, share: float, cells: Array) -> None:
    """Sweep repeatedly, each time taking the cells near the best ratio of the sweep before."""
    left, wanted = len(cells), np.inf
    while left:
        highest, kept = 0.0, 0
        state.totals.work += left
        for cell in cells[:left]:
            merit = (layout.objective[cell] + score_of(layout, state, cell)) / cost[cell]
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
        if layout.objective[cell] + state.cells[cell].loss < 0:
            flip(layout, state, cell)
    keep_if_best(state)
