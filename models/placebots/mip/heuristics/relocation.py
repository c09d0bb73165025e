"""Simulated annealing for rewards: a robot leaves, and takes a cell that promises much."""

import numpy as np

from placebots.mip.heuristics.greedy import greedy_state
from placebots.mip.heuristics.layout import Layout
from placebots.mip.heuristics.state import (
    NOBODY,
    State,
    Task,
    Turns,
    any_of,
    bearable_loss,
    below,
    best_watcher,
    flip,
    inner,
    keep_if_best,
    length,
    loop,
    move_to,
)

HOT, COLD = 0.8, 0.15  # in units of the mean reward
FIRST_SWEEPS = 200


def relocation(task: Task) -> Turns:
    layout = task.layout
    state = task.new_state(task.fine, penalty=task.fine)
    for _, cooling in task.coolings(FIRST_SWEEPS * layout.cells):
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
        near = (
            leaver
            if leaver != NOBODY and below(totals, 4)
            else below(totals, len(layout.is_pinned))
        )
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
    lists, number = layout.needs_of, cell
    if length(layout.groups_of, cell) and below(state.totals, 4):
        group = any_of(state.totals, layout.groups_of, cell)
        if length(layout.needs_in, group):
            lists, number = layout.needs_in, group
    if length(lists, number) == 0:
        return NOBODY
    return best_watcher(layout, state, any_of(state.totals, lists, number), 1.0, False)
