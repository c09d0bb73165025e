"""Local search for the cheapest robots that watch every cell, by weighting the cells.

It keeps the cost just below the best known, and moves robots to watch a cell that is left out.
Each step makes the unwatched cells weigh more, which pushes the search out of a dead end.

A robot watches through *groups* of cells: its blocks or, where those overlap, all that it sees.
"""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from placebots.algorithms.annealing import as_lists
from placebots.compiled import hot_kernel
from placebots.reduction.arrays import Array
from placebots.reduction.system import System

SAMPLE = 50  # robots that are looked at to find one to remove
TABU = 3  # steps for which a cell stays as it was just made
COUNT, UNWATCHED, BEST, RANDOM, STEP = range(5)  # the places in `counts`
COST, BEST_COST, PRICE = range(3)  # the places in `totals`


class Groups(NamedTuple):
    """What never changes. Each `start` delimits one cell's or group's entries in the next array."""

    cost: Array
    pinned: Array
    forbids_hits: bool
    filled_start: Array  # the groups that a robot on a cell fills
    filled: Array
    filler_start: Array  # the cells from which a robot fills a group
    filler: Array
    member_start: Array  # the cells that a group watches once it is filled
    member: Array
    around_start: Array  # the groups that a cell is a member of
    around: Array


class State(NamedTuple):
    robots: Array
    place: Array  # each cell's place in `robots`, or -1
    load: Array  # robots that fill each group
    owner: Array  # the sum of their cells
    watchers: Array  # filled groups around each cell
    watcher: Array  # the sum of their numbers
    weight: Array
    to_gain: Array  # each group's weight of unwatched cells
    to_lose: Array  # each group's weight of cells that it alone watches
    unwatched: Array
    unwatched_place: Array
    changed_at: Array
    best: Array
    counts: Array
    totals: Array


class Weighting:
    """It knows pins and hits, and no side constraint."""

    def __init__(self, system: System, robots: Array, seed: int) -> None:
        """`robots` are cells whose robots watch every cell."""
        self.groups = groups = _groups(system)
        self.cells = cells = system.cells
        count = len(groups.member_start) - 1
        self.state = State(
            robots=np.zeros(cells + 1, np.int32),
            place=np.full(cells, -1, np.int32),
            load=np.zeros(count, np.int32),
            owner=np.zeros(count, np.int64),
            watchers=np.zeros(cells, np.int32),
            watcher=np.zeros(cells, np.int64),
            weight=np.ones(cells, np.int64),
            to_gain=np.diff(groups.member_start).astype(np.int64),
            to_lose=np.zeros(count, np.int64),
            unwatched=np.arange(cells, dtype=np.int32),
            unwatched_place=np.arange(cells, dtype=np.int32),
            changed_at=np.full(cells, -TABU, np.int64),
            best=np.zeros(cells + 1, np.int32),
            counts=np.array([0, cells, -1, np.random.default_rng(seed).integers(2**48), 0]),
            totals=np.array([0, np.inf, 1]),
        )
        _search(*self.groups, *self.state, robots.astype(np.int32), 0)

    def search(self, steps: int) -> Array | None:
        """Which cells hold a robot in the best placement, if these steps improved it."""
        before = self.state.totals[BEST_COST]
        _search(*self.groups, *self.state, np.zeros(0, np.int32), steps)
        if self.state.totals[BEST_COST] == before:
            return None
        robots = np.zeros(self.cells, bool)
        robots[self.state.best[: self.state.counts[BEST]]] = True
        return robots


def _groups(system: System) -> Groups:
    if system.sums:
        members = system.blocks
        filled = members.T.tocsr()
    else:
        members = system.matrix[system.is_goal_row]
        filled = sparse.eye_array(system.cells, format="csr")
    cost = -system.gains.astype(float)
    return Groups(
        (cost / (np.abs(cost).mean() or 1)).clip(1e-3),
        np.ascontiguousarray(system.pinned),
        system.program.problem.goal.forbids_hits,
        *as_lists(filled),
        *as_lists(filled.T.tocsr()),
        *as_lists(members),
        *as_lists(members.T.tocsr()),
    )


@hot_kernel
def _search(
    cost: Array,
    pinned: Array,
    forbids_hits: bool,
    filled_start: Array,
    filled: Array,
    filler_start: Array,
    filler: Array,
    member_start: Array,
    member: Array,
    around_start: Array,
    around: Array,
    robots: Array,
    place: Array,
    load: Array,
    owner: Array,
    watchers: Array,
    watcher: Array,
    weight: Array,
    to_gain: Array,
    to_lose: Array,
    unwatched: Array,
    unwatched_place: Array,
    changed_at: Array,
    best: Array,
    counts: Array,
    totals: Array,
    given: Array,
    steps: int,
) -> None:
    """Each turn adds or removes one robot. The `given` ones are added first."""
    count = int(counts[COUNT])
    left_out = int(counts[UNWATCHED])
    random = int(counts[RANDOM])
    step = int(counts[STEP])
    last_step = step + steps
    placed = 0
    newcomer = -1  # who waits for those that it would hit to leave
    while placed < len(given) or newcomer >= 0 or step < last_step:
        cell = -1
        if placed < len(given):
            cell = given[placed]
            placed += 1
        elif newcomer >= 0:
            cell = newcomer
            for entry in range(around_start[newcomer], around_start[newcomer + 1]):
                if forbids_hits and load[around[entry]]:
                    cell = owner[around[entry]]
            if cell == newcomer:
                newcomer = -1
        elif left_out == 0 or totals[COST] > totals[BEST_COST] - 1e-9:
            if left_out == 0 and totals[COST] < totals[BEST_COST] - 1e-9:
                totals[BEST_COST] = totals[COST]
                counts[BEST] = count
                for at in range(count):
                    best[at] = robots[at]
            # Remove the robot that watches the least alone, for its cost.
            least = np.inf
            for turn in range(min(SAMPLE, count)):
                random = (random * 0x5DEECE66D + 11) & 0xFFFFFFFFFFFF
                robot = robots[turn if count <= SAMPLE else (random >> 16) * count >> 32]
                loss = 0
                lines = filled_start[robot + 1] - filled_start[robot]
                shares_a_line = False
                for entry in range(filled_start[robot], filled_start[robot + 1]):
                    if load[filled[entry]] == 1:
                        loss += to_lose[filled[entry]]
                    else:
                        shares_a_line = True
                if lines > 1 and not shares_a_line:
                    loss += weight[robot]
                rank = loss / cost[robot] + 1e-10 * changed_at[robot]
                if changed_at[robot] == step and loss > 0:
                    rank += 1e12
                if rank < least and not pinned[robot]:
                    least = rank
                    cell = robot
            if cell < 0:
                step += 1
                continue
            if least < 1e12:
                totals[PRICE] = least
        else:
            step += 1
            for at in range(left_out):
                dark = unwatched[at]
                weight[dark] += 1
                for entry in range(around_start[dark], around_start[dark + 1]):
                    to_gain[around[entry]] += 1
            # Choose the best watcher for one cell that is left out.
            random = (random * 0x5DEECE66D + 11) & 0xFFFFFFFFFFFF
            dark = unwatched[(random >> 16) * left_out >> 32]
            most = -np.inf
            for way in range(around_start[dark], around_start[dark + 1]):
                for spot in range(filler_start[around[way]], filler_start[around[way] + 1]):
                    other = filler[spot]
                    score = -totals[PRICE] * cost[other] - 1e-10 * changed_at[other]
                    if step - changed_at[other] < TABU:
                        score -= 1e12
                    for entry in range(filled_start[other], filled_start[other + 1]):
                        score += to_gain[filled[entry]]
                    lines = filled_start[other + 1] - filled_start[other]
                    if lines > 1 and watchers[other] == 0:
                        score -= weight[other] * (lines - 1)
                    if forbids_hits:
                        for entry in range(around_start[other], around_start[other + 1]):
                            if not load[around[entry]]:
                                continue
                            robot = owner[around[entry]]
                            score += totals[PRICE] * cost[robot]
                            if step - changed_at[robot] < TABU:
                                score -= 1e12
                            if pinned[robot]:
                                score = -np.inf
                            # A line that the two share stays filled.
                            lines = filled_start[robot + 1] - filled_start[robot]
                            for held in range(filled_start[robot], filled_start[robot + 1]):
                                if filled[held] != around[entry] or lines == 1:
                                    score -= to_lose[filled[held]]
                    if score > most:
                        most = score
                        newcomer = other
            continue

        sign = 1 if place[cell] < 0 else -1
        changed_at[cell] = step
        totals[COST] += sign * cost[cell]
        if sign > 0:
            robots[count] = cell
            place[cell] = count
        else:
            robots[place[cell]] = robots[count - 1]
            place[robots[count - 1]] = place[cell]
            place[cell] = -1
        count += sign
        for entry in range(filled_start[cell], filled_start[cell + 1]):
            group = filled[entry]
            load[group] += sign
            owner[group] += sign * cell
            if load[group] != max(sign, 0):
                continue
            for inside in range(member_start[group], member_start[group + 1]):
                seen = member[inside]
                others = watchers[seen] + min(sign, 0)
                if others == 1:
                    to_lose[watcher[seen] + min(sign, 0) * group] -= sign * weight[seen]
                watchers[seen] += sign
                watcher[seen] += sign * group
                if others > 0:
                    continue
                to_lose[group] += sign * weight[seen]
                for way in range(around_start[seen], around_start[seen + 1]):
                    to_gain[around[way]] -= sign * weight[seen]
                if sign > 0:
                    unwatched[unwatched_place[seen]] = unwatched[left_out - 1]
                    unwatched_place[unwatched[left_out - 1]] = unwatched_place[seen]
                else:
                    unwatched[left_out] = seen
                    unwatched_place[seen] = left_out
                left_out -= sign
    counts[COUNT] = count
    counts[UNWATCHED] = left_out
    counts[RANDOM] = random
    counts[STEP] = step
