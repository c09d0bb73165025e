"""Simulated annealing, with one move for packing and one for maximum coverage."""

import math

import numpy as np

from placebots.arrays import Array
from placebots.jit import compiled_in_place, inlined
from placebots.mip.heuristics.greedy import best_or_greedy
from placebots.mip.heuristics.state import (
    NOBODY,
    Context,
    Layout,
    Rounds,
    State,
    accepted_loss,
    any_of,
    below,
    best_watcher,
    flip,
    keep_if_best,
    length,
    move_to,
    span,
)
from placebots.mip.parameters import HEURISTIC

TRIES = 32  # cells of one group
PICKS = 8  # groups for each draw of an accepted loss


def annealing(context: Context) -> Rounds:
    """For packing: a new robot evicts one from each of its full groups."""
    layout = context.layout
    state = context.new_state(context.big_penalty, penalty=0)
    for work, cooling in context.coolings(HEURISTIC.annealing_steps * layout.cells):
        if context.robots is not None:
            move_to(layout, state, context.robots)
        for progress in cooling:
            anneal(layout, state, temperature_at(progress, work / layout.cells), context.round_work)
            yield context.collect_best(state)


def temperature_at(progress: float, sweeps: float) -> float:
    doublings = math.log2(max(1, sweeps / HEURISTIC.annealing_steps))
    first = min(HEURISTIC.hot, HEURISTIC.warm + HEURISTIC.warmer_per_doubling * doublings)
    return float(first * (HEURISTIC.cold / first) ** progress)


def anneal(layout: Layout, state: State, temperature: float, work: int) -> None:
    moved = np.zeros(np.diff(layout.groups_of.start).max() + 1, np.uint32)
    _anneal(layout, state, moved, temperature, work)


@compiled_in_place
def _anneal(layout: Layout, state: State, moved: Array, temperature: float, work: int) -> None:
    totals = state.totals
    while totals.work < work:
        accepted = accepted_loss(totals, temperature)
        for _ in range(PICKS):
            count = _propose(layout, state, moved, accepted)
            if count == 0:
                continue
            before = totals.objective - totals.infeasibility
            for turn in range(2 * count):  # the move; and then back, if it loses too much
                if turn == count and totals.objective - totals.infeasibility >= before - accepted:
                    break
                flip(layout, state, moved[max(count - 1 - turn, turn - count)])
            keep_if_best(state)


@inlined
def _propose(layout: Layout, state: State, moved: Array, accepted: float) -> int:
    """Most good moves lie in a group that has room. Try the cells of one, or else any cell."""
    totals, groups = state.totals, len(layout.room)
    totals.work += 10
    number = np.uint32(below(totals, groups + groups // 2 + 1))
    if number >= groups:
        cell = np.uint32(below(totals, len(layout.is_pinned)))
        return _plan(layout, state, cell, moved, accepted)
    if state.groups[number].load >= state.groups[number].room:
        return 0
    first, cells = layout.cells_in.start[number], length(layout.cells_in, number)
    place = below(totals, cells)
    for _ in range(min(cells, TRIES)):
        count = _plan(
            layout, state, layout.cells_in.item[np.uint32(first + place)], moved, accepted
        )
        if count:
            return count
        place = place + 1 if place + 1 < cells else 0
    return 0


@inlined
def _plan(layout: Layout, state: State, cell: int, moved: Array, accepted: float) -> int:
    """List the cell and the robots that it evicts, and count them. 0 for a hopeless move."""
    state.totals.work += 3 + length(layout.groups_of, cell)
    slack = accepted + layout.objective[cell] + state.score[cell]
    lowest, highest = np.uint32(len(layout.is_pinned)), np.uint32(0)
    for entry in span(layout.groups_of, cell):
        group = state.groups[layout.groups_of.item[entry]]
        is_full = (group.room == 1) & (group.load == 1)
        lowest = min(lowest, group.holder if is_full else lowest)
        highest = max(highest, group.holder if is_full else highest)
    if (lowest < highest) & (slack < layout.objective[lowest] + layout.objective[highest]):
        return 0
    moved[0] = cell
    if state.cells[cell].place != NOBODY:
        return int(layout.objective[cell] <= accepted and not layout.is_pinned[cell])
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
        evicted = state.holders[
            first + (below(state.totals, np.int64(group.room)) if group.room > 1 else 0)
        ]
        slack -= layout.objective[evicted]
        if slack < 0 or layout.is_pinned[evicted]:
            return 0
        moved[count] = evicted
        count += 1
    return count


def relocation(context: Context) -> Rounds:
    """For maximum coverage: a robot moves to a cell with a high score."""
    layout, hot, cold = context.layout, HEURISTIC.relocation_hot, HEURISTIC.relocation_cold
    state = context.new_state(context.big_penalty, penalty=context.big_penalty)
    for _, cooling in context.coolings(HEURISTIC.relocation_steps * layout.cells):
        move_to(layout, state, best_or_greedy(context))
        for progress in cooling:
            relocate(layout, state, hot * (cold / hot) ** progress, context.round_work)
            yield context.collect_best(state)


@compiled_in_place
def relocate(layout: Layout, state: State, temperature: float, work: int) -> None:
    totals = state.totals
    while totals.work < work:
        totals.step += 1
        totals.work += 5
        before = totals.objective - totals.infeasibility
        place = below(totals, totals.robots + 1)  # the last stands for one more robot
        leaver = np.int64(state.robots[place]) if place < totals.robots else NOBODY
        if leaver != NOBODY:
            if layout.is_pinned[leaver]:
                continue
            flip(layout, state, np.uint32(leaver))
        near = (
            leaver
            if leaver != NOBODY and below(totals, np.int64(4))
            else below(totals, len(layout.is_pinned))
        )
        newcomer = _best_neighbour(layout, state, np.uint32(near))
        if newcomer != NOBODY:
            flip(layout, state, np.uint32(newcomer))
        if totals.objective - totals.infeasibility < before - accepted_loss(totals, temperature):
            for cell in (newcomer, leaver):
                if cell != NOBODY:
                    flip(layout, state, np.uint32(cell))
        keep_if_best(state)


@inlined
def _best_neighbour(layout: Layout, state: State, cell: int) -> int:
    """The best other watcher of a random need that this cell watches."""
    lists, number = layout.needs_of, cell
    if length(layout.groups_of, cell) and below(state.totals, np.int64(4)):
        group = any_of(state.totals, layout.groups_of, cell)
        if length(layout.needs_in, group):
            lists, number = layout.needs_in, group
    if length(lists, number) == 0:
        return NOBODY
    return best_watcher(layout, state, any_of(state.totals, lists, number), 1.0, np.bool_(False))
