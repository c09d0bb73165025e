"""Local search for placements: simulated annealing on a system's rows.

A row that limits robots is never broken: a newcomer evicts one. A row that needs robots, and a
cell that must be watched, cost a penalty while they go without.
"""

import math
from typing import NamedTuple

import numpy as np

from placebots.compiled import hot_kernel
from placebots.reduction.arrays import Array, Matrix
from placebots.reduction.system import System

UNWATCHED_PENALTY = 1.02  # times the cost of a robot on that very cell, which would mend it
NEED_PENALTY = 2.0  # times the largest gain
ANNEAL, IN_ORDER = range(2)  # how newcomers are picked
COUNT, FAULTS, BEST, RANDOM = range(4)  # the places in `counts`
SCORE, BEST_SCORE = range(2)  # the places in `scores`


class Layout(NamedTuple):
    """What never changes. Each `start` delimits a cell's or a block's entries in the next array."""

    gain: Array
    reward: Array  # for each cell, what its being watched is worth; empty if nothing
    must_watch: bool
    pinned: Array
    limit_start: Array
    limit: Array
    slot_start: Array  # a limiting row has a slot for each robot that it may hold
    need_start: Array
    need: Array
    need_penalty: float
    block_start: Array
    block: Array
    member_start: Array
    member: Array


class State(NamedTuple):
    robots: Array  # the first `counts[COUNT]` entries
    place: Array  # each cell's place in `robots`, or -1
    slots: Array
    load: Array  # of each limiting row
    missing: Array  # robots that each needing row lacks; negative for a surplus
    block_load: Array
    watchers: Array  # for each cell, its blocks that hold a robot
    counts: Array  # robots; faults; robots in `best`, or -1; the random generator's state
    scores: Array  # the present one, and the best without a fault
    best: Array
    leaving: Array


class Annealer:
    """Holds a present placement, which may have faults, and the best one that had none."""

    def __init__(self, system: System, seed: int) -> None:
        self.cells = cells = system.cells
        self.layout, self._needed = _layout(system)
        self._random = np.random.default_rng(seed)
        self.everywhere = np.arange(cells, dtype=np.int32)
        self._pins = np.flatnonzero(self.layout.pinned).astype(np.int32)
        self.restart()

    def restart(self, robots: Array | None = None) -> None:
        """Forget all, and put robots on the pins and on those of these cells that have room."""
        layout, cells = self.layout, self.cells
        faults = self._needed.clip(0).sum() + (cells if layout.must_watch else 0)
        self.state = State(
            robots=np.zeros(cells + 1, np.int32),
            place=np.full(cells, -1, np.int32),
            slots=np.zeros(layout.slot_start[-1] + 1, np.int32),
            load=np.zeros(len(layout.slot_start) - 1, np.int32),
            missing=self._needed.astype(np.int32),
            block_load=np.zeros(len(layout.member_start) - 1, np.int32),
            watchers=np.zeros(cells, np.int32),
            counts=np.array([0, faults, -1, self._random.integers(2**48)], np.int64),
            scores=np.array([0, -math.inf]),
            best=np.zeros(cells + 1, np.int32),
            leaving=np.zeros(np.diff(layout.limit_start).max(initial=0) + 2, np.int32),
        )
        given = self._pins if robots is None else np.concatenate([self._pins, robots])
        self._run(IN_ORDER, given, len(given), math.inf)

    def offer(self, cells: Array) -> None:
        """Put a robot on each of these cells in turn, where it has room and gains."""
        self._run(IN_ORDER, cells, len(cells), 0.0)

    def anneal(self, steps: int, temperature: float) -> bool:
        """Try random moves. True if the best placement improved."""
        before = self.state.scores[BEST_SCORE]
        self._run(ANNEAL, self.everywhere, steps, temperature)
        return bool(self.state.scores[BEST_SCORE] > before)

    def _run(self, mode: int, cells: Array, steps: int, temperature: float) -> None:
        cells = np.ascontiguousarray(cells, np.int32)
        _move(*self.layout, *self.state, mode, cells, steps, float(temperature))

    def present(self) -> Array:
        """Which cells hold a robot now."""
        robots: Array = self.state.place >= 0
        return robots

    def best(self) -> Array | None:
        """Which cells hold a robot in the best placement since the last restart."""
        if (count := self.state.counts[BEST]) < 0:
            return None
        robots = np.zeros(self.cells, bool)
        robots[self.state.best[:count]] = True
        return robots


def _layout(system: System) -> tuple[Layout, Array]:
    cells = system.cells
    gains = system.gains.astype(float) / system.mean_gain
    must_watch = system.program.problem.goal.watches_every_cell
    reward = gains[cells:]
    if must_watch:
        reward = UNWATCHED_PENALTY * (-gains).clip(0.05)
    others = np.flatnonzero(~system.is_goal_row)
    rows, limits = system.matrix[others][:, :cells], system.limits[others]
    robots_in_row = rows.sum(axis=1)
    limiting = robots_in_row > limits.clip(0)
    needing = limits < 0
    room = limits[limiting]
    layout = Layout(
        np.ascontiguousarray(gains[:cells]),
        np.ascontiguousarray(reward),
        must_watch,
        np.ascontiguousarray(system.pinned[:cells]),
        *as_lists(rows[limiting].T.tocsr()),
        np.concatenate([[0], np.cumsum(room)]).astype(np.int32),
        *as_lists(rows[needing].T.tocsr()),
        NEED_PENALTY * float(np.abs(gains).max(initial=1)),
        *as_lists(system.blocks.T.tocsr()),
        *as_lists(system.blocks),
    )
    return layout, -limits[needing]


def as_lists(matrix: Matrix) -> tuple[Array, Array]:
    return matrix.indptr.astype(np.int32), matrix.indices.astype(np.int32)


@hot_kernel
def _move(
    gain: Array,
    reward: Array,
    must_watch: bool,
    pinned: Array,
    limit_start: Array,
    limit: Array,
    slot_start: Array,
    need_start: Array,
    need: Array,
    need_penalty: float,
    block_start: Array,
    block: Array,
    member_start: Array,
    member: Array,
    robots: Array,
    place: Array,
    slots: Array,
    load: Array,
    missing: Array,
    block_load: Array,
    watchers: Array,
    counts: Array,
    scores: Array,
    best: Array,
    leaving: Array,
    mode: int,
    cells: Array,
    steps: int,
    temperature: float,
) -> None:
    """A move adds a robot, removes one, or does both. Whoever lacks room for the newcomer goes."""
    count = int(counts[COUNT])
    faults = int(counts[FAULTS])
    random = int(counts[RANDOM])
    score = scores[SCORE]
    has_penalties = len(reward) > 0 or len(need) > 0
    saved_at = -len(gain)
    for step in range(steps + 1):
        # Copying the best placement at every improvement would cost more than finding it.
        if (
            faults == 0
            and score > scores[BEST_SCORE] + 1e-9
            and (step - saved_at > count or step == steps)
        ):
            for at in range(count):
                best[at] = robots[at]
            counts[BEST] = count
            scores[BEST_SCORE] = score
            saved_at = step
        if step == steps:
            break

        # Choose the newcomer, or -1, and who leaves of its own accord.
        random = (random * 0x5DEECE66D + 11) & 0xFFFFFFFFFFFF
        leavers = 0
        newcomer = cells[step if mode == IN_ORDER else (random >> 16) * len(cells) >> 32]
        kind = random >> 12 & 7
        if mode == ANNEAL and has_penalties and count > 0 and kind >= 3:
            random = (random * 0x5DEECE66D + 11) & 0xFFFFFFFFFFFF
            newcomer = leaving[0] = robots[(random >> 16) * count >> 32]
            leavers = 1
            if pinned[newcomer]:
                continue
            for _ in range(1 + (kind & 1)):  # along one of its lines, or two
                random = (random * 0x5DEECE66D + 11) & 0xFFFFFFFFFFFF
                lines = int(block_start[newcomer + 1] - block_start[newcomer])
                line = block[block_start[newcomer] + ((random >> 36) * lines >> 12)]
                length = int(member_start[line + 1] - member_start[line])
                newcomer = member[member_start[line] + ((random >> 12 & 0xFFFFFF) * length >> 24)]
            if kind == 3:
                newcomer = -1
        if newcomer >= 0 and place[newcomer] >= 0:
            continue

        # Evict a robot from each full row, unless one that leaves makes room there.
        change = 0.0
        is_stuck = False
        if newcomer >= 0:
            change = gain[newcomer]
            for entry in range(limit_start[newcomer], limit_start[newcomer + 1]):
                row = limit[entry]
                first = slot_start[row]
                room = int(slot_start[row + 1] - first)
                if load[row] < room:
                    continue
                if room == 1:  # the usual case, in fewer steps
                    victim = leaving[leavers] = slots[first]
                    is_new = True
                    for at in range(leavers):
                        is_new &= leaving[at] != victim
                    leavers += is_new
                    is_stuck |= pinned[victim]
                    continue
                makes_room = False
                for at in range(leavers):
                    for slot in range(first, first + room):
                        makes_room |= slots[slot] == leaving[at]
                if makes_room:
                    continue
                victim = slots[first + ((random >> 4 & 0xFFFFFF) * room >> 24)]
                is_stuck |= room == 0 or pinned[victim]
                leaving[leavers] = victim
                leavers += 1
        for at in range(leavers):
            change -= gain[leaving[at]]
        # A loss is borne with a chance that falls exponentially. Most draws need no logarithm.
        random = (random * 0x5DEECE66D + 11) & 0xFFFFFFFFFFFF
        chance = ((random >> 16) + 0.5) / 2**32
        is_hopeless = change < -4 * temperature and chance > 0.02 and not has_penalties
        if is_stuck or is_hopeless or (leavers and mode == IN_ORDER):
            continue

        # Make the move in the penalties, and take it back if it is refused.
        accepted = True
        for way in (1, -1):
            for turn in range(int(newcomer < 0), (leavers + 1) if has_penalties else 0):
                cell = newcomer if turn == 0 else leaving[turn - 1]
                sign = way if turn == 0 else -way
                for entry in range(need_start[cell], need_start[cell + 1]):
                    row = need[entry]
                    if missing[row] - min(sign, 0) > 0:
                        faults -= sign
                        change += sign * need_penalty
                    missing[row] -= sign
                for entry in range(block_start[cell], block_start[cell + 1] if len(reward) else 0):
                    line = block[entry]
                    block_load[line] += sign
                    if block_load[line] != max(sign, 0):
                        continue
                    for inside in range(member_start[line], member_start[line + 1]):
                        seen = member[inside]
                        watchers[seen] += sign
                        if watchers[seen] == max(sign, 0):
                            change += sign * reward[seen]
                            faults -= sign * must_watch
            if way > 0 and change <= 0 and (change < 0 or temperature == 0):
                accepted = change > temperature * math.log(chance)
            if accepted:
                break
        if not accepted:
            continue

        score += change
        for at in range(leavers):
            cell = leaving[at]
            count -= 1
            robots[place[cell]] = robots[count]
            place[robots[count]] = place[cell]
            place[cell] = -1
            for entry in range(limit_start[cell], limit_start[cell + 1]):
                row = limit[entry]
                load[row] -= 1
                slot = slot_start[row]
                while slots[slot] != cell:
                    slot += 1
                slots[slot] = slots[slot_start[row] + load[row]]
        if newcomer >= 0:
            robots[count] = newcomer
            place[newcomer] = count
            count += 1
            for entry in range(limit_start[newcomer], limit_start[newcomer + 1]):
                row = limit[entry]
                slots[slot_start[row] + load[row]] = newcomer
                load[row] += 1
    counts[COUNT] = count
    counts[FAULTS] = faults
    counts[RANDOM] = random
    scores[SCORE] = score
