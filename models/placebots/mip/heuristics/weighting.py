"""Row-weighting local search, for the cheapest robots that satisfy every covering row.

It keeps the cost just below the incumbent's, and repairs one violated row in each step. The rows
that stay violated get more weight, which drives the search out of local optima.
"""

import numpy as np

from placebots.arrays import Array
from placebots.jit import compiled_in_place, inlined
from placebots.mip.heuristics.greedy import best_or_greedy
from placebots.mip.heuristics.state import (
    EASED,
    NOBODY,
    TOLERANCE,
    Context,
    Layout,
    Rounds,
    State,
    below,
    best_watcher,
    flip,
    keep_if_best,
    move_to,
    raise_losses,
    raise_losses_in,
    raise_scores,
)

SAMPLE = 30  # robots that are looked at to find one to remove
# `cost_weight` is a little above the running mean of loss per cost of the removed robots.
MARKUP, MEMORY = 1.2, 20


def weighting(context: Context) -> Rounds:
    layout = context.layout
    state = context.new_state(1, penalty=1)
    move_to(layout, state, best_or_greedy(context))
    while context.robots is None or not (layout.is_packing or layout.has_rewards):
        if context.robots is not None and context.objective > state.totals.best + TOLERANCE:
            move_to(layout, state, context.robots)
        weighted_search(layout, state, context.round_work)
        yield context.collect_best(state)


@compiled_in_place
def weighted_search(layout: Layout, state: State, work: int) -> None:
    totals = state.totals
    while totals.work < work:
        keep_if_best(state)
        if totals.objective <= totals.best + TOLERANCE or totals.violations == 0:
            cell = _removal_move(layout, state)
        else:
            totals.step += 1
            totals.eased = 0
            cell = _repair_move(layout, state)
        totals.work += 10
        if cell == NOBODY:
            totals.step += 1
        else:
            flip(layout, state, np.uint32(cell))


@inlined
def _removal_move(layout: Layout, state: State) -> int:
    """The robot to remove, most likely one that the last move relieved."""
    totals = state.totals
    eased = state.eased[: min(totals.eased, EASED)]
    cell = _most_idle(layout, state, eased, _most_idle_of_sample(layout, state))
    if cell != NOBODY:
        cost_weight = MARKUP * max(0, state.cells[cell].loss) / _cost(layout, np.uint32(cell))
        totals.cost_weight += (cost_weight - totals.cost_weight) / MEMORY
    return cell


@inlined
def _repair_move(layout: Layout, state: State) -> int:
    """Raise the weights of all violated rows, and choose the cell to flip for one of them."""
    for place in range(state.totals.violations):
        _weigh(layout, state, state.violations[place])
    violation = state.violations[below(state.totals, state.totals.violations)]
    if violation < len(layout.demand):
        return best_watcher(layout, state, violation, state.totals.cost_weight, np.bool_(True))
    group = violation - len(layout.demand)
    holders = state.holders[layout.cells_in.start[group] :][: state.groups[group].load]
    return _most_idle(layout, state, holders, np.int64(NOBODY))


@inlined
def _weigh(layout: Layout, state: State, violation: int) -> None:
    if violation < len(layout.demand):
        state.needs[violation].weight += 1
        raise_scores(layout, state, violation, 1.0)
        raise_losses(layout, state, violation, 1.0)
    else:
        number = violation - len(layout.demand)
        group = state.groups[number]
        group.penalty += 1
        group.kept += 1
        group.score -= 1
        raise_losses_in(layout, state, np.uint32(number), -1.0)


@inlined
def _cost(layout: Layout, cell: int) -> float:
    return float(max(-layout.objective[cell], 1e-6))


@inlined
def _rank(layout: Layout, state: State, number: int) -> float:
    """Lowest for the robot that does the least for its cost, and then for the oldest."""
    cell = state.cells[number]
    if cell.place == NOBODY or (cell.changed_at == state.totals.step and cell.loss > 0):
        return np.inf
    return float(cell.loss / _cost(layout, number) + 1e-10 * cell.changed_at)


@inlined
def _most_idle(layout: Layout, state: State, robots: Array, best: int) -> int:
    least = _rank(layout, state, np.uint32(best)) if best != NOBODY else np.inf
    for robot in robots:
        rank = _rank(layout, state, robot)
        if rank < least:
            best, least = np.int64(robot), rank  # type: ignore[assignment]
    state.totals.work += len(robots)
    return best


@inlined
def _most_idle_of_sample(layout: Layout, state: State) -> int:
    totals = state.totals
    chosen, least = NOBODY, np.inf
    for turn in range(min(SAMPLE, totals.robots)):
        robot = state.robots[turn if totals.robots <= SAMPLE else below(totals, totals.robots)]
        rank = _rank(layout, state, robot)
        if rank < least:
            chosen, least = np.int64(robot), rank  # type: ignore[assignment]
    totals.work += 2 * SAMPLE
    return chosen
