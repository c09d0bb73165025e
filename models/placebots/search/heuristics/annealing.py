"""Simulated annealing, where robots gain. A newcomer evicts a robot from each full group."""

import numpy as np

from placebots.reduction.arrays import Array
from placebots.search.heuristics.layout import Layout
from placebots.search.heuristics.state import (
    NOBODY,
    State,
    bearable_loss,
    below,
    flip,
    inner,
    keep_if_best,
    loop,
    move_to,
    span,
)
from placebots.search.heuristics.task import Task, Turns

HOT, COLD = 0.18, 0.07  # in units of the mean gain
FIRST_SWEEPS = 200
TRIES = 16  # cells for each draw of a bearable loss


def annealing(task: Task) -> Turns:
    layout = task.layout
    state = task.new_state(task.fine, penalty=0)
    for cooling in task.coolings(FIRST_SWEEPS * len(layout.gain)):
        if task.robots is not None:
            move_to(layout, state, task.robots)
        for progress in cooling:
            anneal(layout, state, HOT * (COLD / HOT) ** progress, task.turn)
            yield task.harvest(state)


def anneal(layout: Layout, state: State, temperature: float, work: int) -> None:
    moved = np.zeros(np.diff(layout.groups_of.start).max() + 1, np.uint32)
    _anneal(layout, state, moved, temperature, work)


@loop
def _anneal(layout: Layout, state: State, moved: Array, temperature: float, work: int) -> None:
    totals = state.totals
    while totals.work < work:
        bearable = bearable_loss(totals, temperature)
        totals.work += 3 * TRIES
        for _ in range(TRIES):
            cell = np.uint32(below(totals, len(layout.gain)))
            count = _plan(layout, state, cell, moved, bearable)
            if count == 0:
                continue
            before = totals.gain - totals.fine
            for place in range(count - 1, -1, -1):
                flip(layout, state, moved[place])
            if totals.gain - totals.fine < before - bearable:
                for place in range(count):
                    flip(layout, state, moved[place])
            keep_if_best(state)


@inner
def _plan(layout: Layout, state: State, cell: int, moved: Array, bearable: float) -> int:
    """List the cell and those that it evicts. Count them, or give 0 for a move without hope."""
    moved[0] = cell
    if state.cells[cell].place != NOBODY:
        return int(layout.gain[cell] <= bearable and not layout.is_pinned[cell])
    count = 1
    hope = bearable + layout.gain[cell] + state.promise[cell]
    for entry in span(layout.groups_of, cell):
        number = layout.groups_of.item[entry]
        group = state.groups[number]
        if group.load < group.room:
            continue
        first = np.int64(layout.cells_in.start[number])
        has_room = False
        for seat in range(first, first + group.load):
            for place in range(1, count):
                has_room |= state.holders[seat] == moved[place]
        if has_room:
            continue
        if group.room == 0:
            return 0
        evicted = state.holders[first + (below(state.totals, group.room) if group.room > 1 else 0)]
        hope -= layout.gain[evicted]
        if hope < 0 or layout.is_pinned[evicted]:
            return 0
        moved[count] = evicted
        count += 1
    return count
