"""Simulated annealing, where robots gain. A newcomer evicts a robot from each full group."""

import math

import numpy as np

from placebots.arrays import Array
from placebots.mip.heuristics.layout import Layout
from placebots.mip.heuristics.state import (
    NOBODY,
    State,
    Task,
    Turns,
    bearable_loss,
    below,
    flip,
    inner,
    keep_if_best,
    length,
    loop,
    move_to,
    span,
)

# In units of the mean gain. Melting pays only if there is time to freeze again, so a cooling
# starts warmer for each doubling of its work for a cell.
COLD, WARM, HOT, WARMER = 0.07, 0.14, 0.25, 0.02
FIRST_SWEEPS = 600
TRIES = 32  # cells of one group
PICKS = 8  # groups for each draw of a bearable loss


def annealing(task: Task) -> Turns:
    layout = task.layout
    state = task.new_state(task.fine, penalty=0)
    for work, cooling in task.coolings(FIRST_SWEEPS * layout.cells):
        if task.robots is not None:
            move_to(layout, state, task.robots)
        for progress in cooling:
            anneal(layout, state, temperature_at(progress, work / layout.cells), task.turn)
            yield task.harvest(state)


def temperature_at(progress: float, sweeps: float) -> float:
    first = min(HOT, WARM + WARMER * math.log2(max(1, sweeps / FIRST_SWEEPS)))
    return float(first * (COLD / first) ** progress)


def anneal(layout: Layout, state: State, temperature: float, work: int) -> None:
    moved = np.zeros(np.diff(layout.groups_of.start).max() + 1, np.uint32)
    _anneal(layout, state, moved, temperature, work)


@loop
def _anneal(layout: Layout, state: State, moved: Array, temperature: float, work: int) -> None:
    totals = state.totals
    while totals.work < work:
        bearable = bearable_loss(totals, temperature)
        for _ in range(PICKS):
            count = _propose(layout, state, moved, bearable)
            if count == 0:
                continue
            before = totals.gain - totals.fine
            for turn in range(2 * count):  # the move; and then back, if it loses too much
                if turn == count and totals.gain - totals.fine >= before - bearable:
                    break
                flip(layout, state, moved[max(count - 1 - turn, turn - count)])
            keep_if_best(state)


@inner
def _propose(layout: Layout, state: State, moved: Array, bearable: float) -> int:
    """Most hopeful cells lie in a group that has room. Try those of one, or else any cell."""
    totals, groups = state.totals, len(layout.room)
    totals.work += 10
    number = np.uint32(below(totals, groups + groups // 2 + 1))
    if number >= groups:
        cell = np.uint32(below(totals, len(layout.is_pinned)))
        return _plan(layout, state, cell, moved, bearable)
    if state.groups[number].load >= state.groups[number].room:
        return 0
    first, cells = layout.cells_in.start[number], length(layout.cells_in, number)
    place = below(totals, cells)
    for _ in range(min(cells, TRIES)):
        count = _plan(
            layout, state, layout.cells_in.item[np.uint32(first + place)], moved, bearable
        )
        if count:
            return count
        place = place + 1 if place + 1 < cells else 0
    return 0


@inner
def _plan(layout: Layout, state: State, cell: int, moved: Array, bearable: float) -> int:
    """List the cell and those that it evicts. Count them, or give 0 for a move without hope."""
    state.totals.work += 3 + length(layout.groups_of, cell)
    hope = bearable + layout.gain[cell] + state.promise[cell]
    lowest, highest = np.uint32(len(layout.is_pinned)), np.uint32(0)
    for entry in span(layout.groups_of, cell):
        group = state.groups[layout.groups_of.item[entry]]
        is_full = (group.room == 1) & (group.load == 1)
        lowest = min(lowest, group.holder if is_full else lowest)
        highest = max(highest, group.holder if is_full else highest)
    if (lowest < highest) & (hope < layout.gain[lowest] + layout.gain[highest]):
        return 0
    moved[0] = cell
    if state.cells[cell].place != NOBODY:
        return int(layout.gain[cell] <= bearable and not layout.is_pinned[cell])
    count = 1
    for entry in span(layout.groups_of, cell):
        number = layout.groups_of.item[entry]
        group = state.groups[number]
        if group.load < group.room:
            continue
        first = np.int64(layout.cells_in.start[number])
        has_room = False
        for place in range(1, count):
            for seat in range(first, first + group.load):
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
