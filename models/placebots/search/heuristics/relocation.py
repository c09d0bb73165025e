"""Simulated annealing for rewards: a robot leaves, and takes a cell that promises much."""

import numpy as np

from placebots.search.heuristics.greedy import greedy_state
from placebots.search.heuristics.layout import Layout
from placebots.search.heuristics.state import (
    NOBODY,
    State,
    any_of,
    bearable_loss,
    below,
    best_watcher,
    flip,
    inner,
    keep_if_best,
    loop,
    move_to,
)
from placebots.search.heuristics.task import Task, Turns

HOT, COLD = 0.8, 0.15  # in units of the mean reward
FIRST_SWEEPS = 200


def relocation(task: Task) -> Turns:
    layout = task.layout
    state = task.new_state(task.fine, penalty=task.fine)
    for cooling in task.coolings(FIRST_SWEEPS * len(layout.gain)):
        move_to(layout, state, greedy_state(task).present if task.robots is None else task.robots)
        for progress in cooling:
            relocate(layout, state, HOT * (COLD / HOT) ** progress, task.turn)
            yield task.harvest(state)


@loop
def relocate(layout: Layout, state: State, temperature: float, work: int) -> None:
    totals = state.totals
    while totals.work < work:
        totals.step += 1
        totals.work += 5
        before = totals.gain - totals.fine
        place = below(totals, totals.robots + 1)  # the last stands for one more robot
        leaver = np.int64(state.robots[place]) if place < totals.robots else NOBODY
        if leaver != NOBODY:
            if layout.is_pinned[leaver]:
                continue
            flip(layout, state, np.uint32(leaver))
        near = leaver if leaver != NOBODY and below(totals, 4) else below(totals, len(layout.gain))
        newcomer = _promising(layout, state, np.uint32(near))
        if newcomer != NOBODY:
            flip(layout, state, np.uint32(newcomer))
        if totals.gain - totals.fine < before - bearable_loss(totals, temperature):
            for cell in (newcomer, leaver):
                if cell != NOBODY:
                    flip(layout, state, np.uint32(cell))
        keep_if_best(state)


@inner
def _promising(layout: Layout, state: State, cell: int) -> int:
    """The best other watcher of a random need that this cell watches."""
    source = np.int64(cell)
    groups = np.int64(layout.groups_of.start[cell + 1] - layout.groups_of.start[cell])
    way = below(state.totals, groups + 1)
    if way < groups:
        group = len(layout.gain) + layout.groups_of.item[layout.groups_of.start[cell] + way]
        if layout.needs_of.start[group] < layout.needs_of.start[group + 1]:
            source = group
    if layout.needs_of.start[source] == layout.needs_of.start[source + 1]:
        return NOBODY
    need = np.uint32(any_of(state.totals, layout.needs_of, source))
    return best_watcher(layout, state, need, 1.0, 1)
