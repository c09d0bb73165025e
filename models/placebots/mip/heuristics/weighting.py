"""Search by weights, for the cheapest robots that meet every need.

It keeps the cost just below the best known, and mends one fault in each step. The faults that
remain then weigh more, which pushes the search out of a dead end.
"""

import numpy as np

from placebots.arrays import Array
from placebots.mip.heuristics.greedy import greedy_state
from placebots.mip.heuristics.layout import Layout
from placebots.mip.heuristics.state import (
    EASED,
    NOBODY,
    TOLERANCE,
    State,
    Task,
    Turns,
    below,
    best_watcher,
    flip,
    inner,
    keep_if_best,
    loop,
    move_to,
    raise_losses,
    raise_losses_in,
    raise_promises,
)

SAMPLE = 30  # robots that are looked at to find one to remove
# The price of a unit of cost, in weight, is a little above the mean of the last who left.
MARKUP, MEMORY = 1.2, 20


def weighting(task: Task) -> Turns:
    layout = task.layout
    state = task.new_state(1, penalty=1)
    move_to(layout, state, greedy_state(task).present if task.robots is None else task.robots)
    while task.robots is None or not (layout.robots_gain or layout.has_rewards):
        if task.robots is not None and task.gain > state.totals.best + TOLERANCE:
            move_to(layout, state, task.robots)
        weigh_and_mend(layout, state, task.turn)
        yield task.harvest(state)


@loop
def weigh_and_mend(layout: Layout, state: State, work: int) -> None:
    totals = state.totals
    while totals.work < work:
        keep_if_best(state)
        if totals.gain <= totals.best + TOLERANCE or totals.faults == 0:
            cell = _leaver(layout, state)
        else:
            totals.step += 1
            totals.eased = 0
            cell = _remedy(layout, state)
        totals.work += 10
        if cell == NOBODY:
            totals.step += 1
        else:
            flip(layout, state, np.uint32(cell))


@inner
def _leaver(layout: Layout, state: State) -> int:
    """An idle robot, most likely one that the last newcomer relieved. Its loss sets the price."""
    totals = state.totals
    eased = state.eased[: min(totals.eased, EASED)]
    cell = _most_idle(layout, state, eased, _most_idle_of_sample(layout, state))
    if cell != NOBODY:
        price = MARKUP * max(0, state.cells[cell].loss) / _cost(layout, cell)
        totals.price += (price - totals.price) / MEMORY
    return cell


@inner
def _remedy(layout: Layout, state: State) -> int:
    """Make every fault weigh more, and choose the cell to flip for one of them."""
    for place in range(state.totals.faults):
        _weigh(layout, state, state.faults[place])
    fault = state.faults[below(state.totals, state.totals.faults)]
    if fault < len(layout.demand):
        return best_watcher(layout, state, fault, state.totals.price, True)
    group = fault - len(layout.demand)
    holders = state.holders[layout.cells_in.start[group] :][: state.groups[group].load]
    return _most_idle(layout, state, holders, NOBODY)


@inner
def _weigh(layout: Layout, state: State, fault: int) -> None:
    if fault < len(layout.demand):
        state.needs[fault].weight += 1
        raise_promises(layout, state, fault, 1.0)
        raise_losses(layout, state, fault, 1.0)
    else:
        number = fault - len(layout.demand)
        group = state.groups[number]
        group.penalty += 1
        group.kept += 1
        group.promise -= 1
        raise_losses_in(layout, state, np.uint32(number), -1.0)


@inner
def _cost(layout: Layout, cell: int) -> float:
    return float(max(-layout.gain[cell], 1e-6))


@inner
def _rank(layout: Layout, state: State, number: int) -> float:
    """Lowest for the robot that does the least for its cost, and then for the oldest."""
    cell = state.cells[number]
    if cell.place == NOBODY or (cell.changed_at == state.totals.step and cell.loss > 0):
        return np.inf
    return float(cell.loss / _cost(layout, number) + 1e-10 * cell.changed_at)


@inner
def _most_idle(layout: Layout, state: State, robots: Array, rival: int) -> int:
    least = _rank(layout, state, np.uint32(rival)) if rival != NOBODY else np.inf
    for robot in robots:
        rank = _rank(layout, state, robot)
        if rank < least:
            rival, least = np.int64(robot), rank  # type: ignore[assignment]
    state.totals.work += len(robots)
    return rival


@inner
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
