"""Search by weights, for the cheapest robots that meet every need.

It keeps the cost just below the best known, and mends one fault in each step. The faults that
remain then weigh more, which pushes the search out of a dead end.
"""

import numpy as np

from placebots.search.heuristics.greedy import greedy_state
from placebots.search.heuristics.layout import Layout
from placebots.search.heuristics.state import (
    EASED,
    NOBODY,
    TOLERANCE,
    State,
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
from placebots.search.heuristics.task import Task, Turns

SAMPLE = 50  # robots that are looked at to find one to remove
TABU = 3  # steps for which a cell stays empty


def weighting(task: Task) -> Turns:
    layout = task.layout
    state = task.new_state(1, penalty=1)
    move_to(layout, state, greedy_state(task).present if task.robots is None else task.robots)
    while task.robots is None or not (layout.robots_gain or layout.has_rewards):
        if task.robots is not None and task.gain > state.totals.best + TOLERANCE:
            move_to(layout, state, task.robots)
        _search(layout, state, task.turn)
        yield task.harvest(state)


@loop
def _search(layout: Layout, state: State, work: int) -> None:
    totals = state.totals
    price = 0.0  # the weight that a unit of cost is worth, as the last removal showed
    while totals.work < work:
        totals.work += 1
        keep_if_best(state)
        if totals.gain <= totals.best + TOLERANCE or totals.faults == 0:
            cell = _most_idle(layout, state)
            if cell != NOBODY:
                price = state.cells[cell].loss / _cost(layout, cell)
        else:
            totals.step += 1
            totals.eased = 0
            _weigh_faults(layout, state)
            fault = state.faults[below(totals, totals.faults)]
            if fault < len(layout.demand):
                cell = best_watcher(layout, state, fault, price, TABU)
            else:
                cell = _most_idle_in(layout, state, fault - len(layout.demand))
        if cell == NOBODY:
            totals.step += 1
        else:
            flip(layout, state, np.uint32(cell))


@inner
def _weigh_faults(layout: Layout, state: State) -> None:
    for fault in state.faults[: state.totals.faults]:
        if fault < len(layout.demand):
            state.needs[fault].weight += 1
            raise_promises(layout, state, fault, 1.0)
            raise_losses(layout, state, fault, 1.0)
        else:
            group = fault - len(layout.demand)
            state.groups[group].penalty += 1
            state.promise[len(layout.gain) + group] -= 1
            raise_losses_in(layout, state, group, -1.0)


@inner
def _cost(layout: Layout, cell: int) -> float:
    return float(max(-layout.gain[cell], 1e-6))


@inner
def _rank(layout: Layout, state: State, number: int) -> float:
    """Lowest for the robot that does the least for its cost, and then for the oldest."""
    cell = state.cells[number]
    if layout.is_pinned[number]:
        return np.inf
    if cell.changed_at == state.totals.step and cell.loss > 0:
        return 1e300
    return float(cell.loss / _cost(layout, number) + 1e-10 * cell.changed_at)


@inner
def _most_idle(layout: Layout, state: State) -> int:
    """Among a sample of the robots, and those that the last newcomer relieved."""
    totals = state.totals
    chosen, least = NOBODY, np.inf
    sample = min(SAMPLE, totals.robots)
    for turn in range(sample + min(totals.eased, EASED)):
        if turn < sample:
            robot = state.robots[turn if sample < SAMPLE else below(totals, totals.robots)]
        else:
            robot = state.eased[turn - sample]
        rank = _rank(layout, state, robot)
        if rank < least and state.cells[robot].place != NOBODY:
            chosen, least = np.int64(robot), rank
        totals.work += 1
    return chosen


@inner
def _most_idle_in(layout: Layout, state: State, group: int) -> int:
    chosen, least = NOBODY, np.inf
    for seat in range(state.groups[group].load):
        robot = state.holders[layout.cells_in.start[group] + seat]
        rank = _rank(layout, state, robot)
        if rank < least:
            chosen, least = np.int64(robot), rank
    return chosen
