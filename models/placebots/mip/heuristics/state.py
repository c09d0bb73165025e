"""A placement under change, which may break rows, and what each change would be worth.

A *fault* is a hard need that lacks watchers, or a group that holds too many robots. The *fine* is
the need's weight for each watcher that it lacks, and the group's penalty for each robot too many.
"""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, TypeVar

import numpy as np

from placebots.arrays import Array
from placebots.limits import Limits
from placebots.mip.heuristics.layout import Layout, Lists, Rows, layout_of
from placebots.verifier.jit import cached_jit

T = TypeVar("T")
NOBODY = -1
TOLERANCE = 1e-9
EASED = 64  # robots that are remembered; a power of 2
FLIP_WORK = 8  # besides the entries that a flip reads

CELL = [
    ("loss", "f8"),  # what the rows would lose with its robot; infinite for a pin
    ("changed_at", "i8"),
    ("relief", "f4"),  # how much of that loss a newcomer would spare
    ("relieved_by", "i4"),  # the trial in which that was added up
    ("place", "i4"),  # in `robots`, or NOBODY
    ("is_in_best", "?"),
    ("is_unsaved", "?"),
]
NEED = [
    ("lack", "i4"),  # below 0 for a surplus
    ("watcher", "u4"),  # the XOR of them all
    ("weight", "f4"),
    ("flip", "i4"),  # the last that counted here
]
GROUP = [
    ("load", "i4"),
    ("room", "i4"),
    ("holder", "u4"),  # one of its robots; if it has none, a pinned cell after the last
    ("penalty", "f8"),
    ("promise", "f8"),  # what the rows would win by one more robot here
    ("kept", "f8"),  # what they would lose by one fewer, and the penalty if it is full
]
TOTALS = [
    *((name, "i8") for name in ("robots", "faults", "unsaved", "eased", "step", "work", "random")),
    *((name, "f8") for name in ("gain", "fine", "best", "price")),
    ("flip", "i4"),
    ("trial", "i4"),
]


class State(NamedTuple):
    cells: Array
    needs: Array
    groups: Array
    totals: Any
    promise: Array  # of each cell, besides that of its groups
    holders: Array  # each group's robots, laid out as its cells are
    # Lists, whose lengths are in `totals`.
    robots: Array
    faults: Array  # needs, and groups numbered after them
    fault_place: Array
    unsaved: Array  # the cells that changed since the best placement
    eased: Array  # the last robots whose loss fell

    @property
    def present(self) -> Array:
        return np.asarray(self.cells["place"][:-1] != NOBODY)

    @property
    def best(self) -> Array:
        return np.array(self.cells["is_in_best"][:-1])


def new_state(layout: Layout, weight: Array | float, penalty: float, seed: int) -> State:
    """The pinned robots alone."""
    cells, needs, groups = len(layout.is_pinned), len(layout.demand), len(layout.room)
    state = State(
        cells=_records(cells + 1, CELL),
        needs=_records(needs, NEED),
        groups=_records(groups, GROUP),
        totals=_records(1, TOTALS)[0],
        promise=np.zeros(cells),
        holders=np.zeros_like(layout.cells_in.item),
        robots=np.zeros(cells, np.uint32),
        faults=np.zeros(needs + groups, np.uint32),
        fault_place=np.zeros(needs + groups, np.uint32),
        unsaved=np.zeros(cells, np.uint32),
        eased=np.zeros(EASED, np.uint32),
    )
    state.cells["place"], state.cells["loss"], state.cells["changed_at"] = NOBODY, np.inf, -100
    state.needs["lack"], state.needs["weight"] = layout.demand, weight
    state.groups["room"], state.groups["penalty"] = layout.room, penalty
    state.groups["holder"], state.groups["promise"] = cells, -penalty * (layout.room == 0)
    state.totals["best"], state.totals["random"] = -np.inf, seed
    _begin(layout, state)
    move_to(layout, state, layout.is_pinned)
    return state


def move_to(layout: Layout, state: State, robots: Array) -> None:
    present = state.present
    changes = np.concatenate([np.flatnonzero(present > robots), np.flatnonzero(present < robots)])
    _flip_each(layout, state, changes.astype(np.uint32))


def _records(length: int, fields: list[tuple[str, str]]) -> Array:
    return np.zeros(length, np.dtype(fields, align=True)).view(np.recarray)


def loop(function: Callable[..., T]) -> Callable[..., T]:
    """Compiled. It allocates nothing, so numba need not count references to the state's arrays."""
    return cached_jit(function, _nrt=False, error_model="numpy", no_cfunc_wrapper=True)


def inner(function: Callable[..., T]) -> Callable[..., T]:
    """Compiled into the loops that call it."""
    options = {"no_cpython_wrapper": True, "no_cfunc_wrapper": True, "forceinline": True}
    return cached_jit(function, _nrt=False, error_model="numpy", **options)


@inner
def span(lists: Lists, number: int) -> range:
    return range(lists.start[number], lists.start[number + 1])


@inner
def length(lists: Lists, number: int) -> int:
    return int(np.int64(lists.start[number + 1] - lists.start[number]))


@inner
def below(totals: Any, count: int) -> int:
    """A random whole number. This is the linear congruential generator of POSIX's drand48."""
    totals.random = (int(totals.random) * 0x5DEECE66D + 11) & 0xFFFFFFFFFFFF
    return int((totals.random >> 17) * np.int64(count) >> 31)


@inner
def any_of(totals: Any, lists: Lists, number: int) -> int:
    return int(lists.item[lists.start[number] + below(totals, length(lists, number))])


@inner
def bearable_loss(totals: Any, temperature: float) -> float:
    """A loss is borne with a chance that falls exponentially."""
    return float(TOLERANCE - temperature * np.log((below(totals, 2**31) + 1) / 2**31))


@inner
def promise_of(layout: Layout, state: State, cell: int) -> float:
    """What the rows would win by a robot on this empty cell."""
    promise: float = state.promise[cell]
    for entry in span(layout.groups_of, cell):
        promise += state.groups[layout.groups_of.item[entry]].promise
    return promise


@inner
def raise_promises(layout: Layout, state: State, need: int, amount: float) -> None:
    """For all that could watch the need."""
    for entry in span(layout.groups_at, need):
        state.groups[layout.groups_at.item[entry]].promise += amount
    for entry in span(layout.cells_at, need):
        state.promise[layout.cells_at.item[entry]] += amount * layout.factor[entry]
    state.totals.work += 4 + (length(layout.cells_at, need) >> 2)


@inner
def raise_losses(layout: Layout, state: State, need: int, amount: float) -> None:
    """For all that do watch the need."""
    watchers = layout.demand[need] - state.needs[need].lack
    for entry in span(layout.groups_at, need):
        state.groups[layout.groups_at.item[entry]].kept += amount
        if watchers > 1:
            raise_losses_in(layout, state, layout.groups_at.item[entry], amount)
    if watchers > 1:
        for entry in span(layout.cells_at, need):
            state.cells[layout.cells_at.item[entry]].loss += amount * layout.factor[entry]
        state.totals.work += length(layout.cells_at, need) >> 2
    elif watchers == 1:
        state.cells[state.needs[need].watcher].loss += amount
        state.eased[state.totals.eased & (EASED - 1)] = state.needs[need].watcher
        state.totals.eased += amount < 0
    state.totals.work += 4


@inner
def raise_losses_in(layout: Layout, state: State, group: int, amount: float) -> None:
    for seat in range(state.groups[group].load):
        state.cells[state.holders[layout.cells_in.start[group] + seat]].loss += amount


@inner
def _note_fault(state: State, fault: int, sign: int) -> None:
    totals = state.totals
    if sign > 0:
        state.faults[totals.faults] = fault
        state.fault_place[fault] = totals.faults
    else:
        last = state.faults[totals.faults - 1]
        state.faults[state.fault_place[fault]] = last
        state.fault_place[last] = state.fault_place[fault]
    totals.faults += sign


@inner
def _watch(layout: Layout, state: State, cell: int, number: int, sign: int) -> float:
    """Add or take one watcher of a need, and return the weight that rests on it."""
    need, totals = state.needs[number], state.totals
    if need.flip == totals.flip:  # a robot that is in several of its groups counts once
        return 0.0
    need.flip = totals.flip
    if sign < 0:
        need.lack += 1
        need.watcher ^= cell
    weight = 0.0
    if need.lack == 0:  # without this watcher
        raise_losses(layout, state, number, -sign * np.float64(need.weight))
    elif need.lack > 0:
        weight = np.float64(need.weight)
        reward = layout.reward[number]
        if reward == 0:
            totals.fine -= sign * weight
        if need.lack == 1:
            raise_promises(layout, state, number, -sign * weight)
            totals.gain += sign * reward
            if reward == 0:
                _note_fault(state, np.int64(number), -sign)
    if sign > 0:
        need.lack -= 1
        need.watcher ^= cell
    return weight


@inner
def _seat(layout: Layout, state: State, cell: int, number: int, sign: int) -> float:
    """Let a robot into a group or out of it, and return the penalty that it causes there."""
    group = state.groups[number]
    first = np.int64(layout.cells_in.start[number])
    if sign < 0:
        group.load -= 1
        seat = first
        while state.holders[seat] != cell:
            seat += 1
        state.holders[seat] = state.holders[first + group.load]
    room = group.room - group.load  # without this robot
    if room == 1:
        group.promise -= sign * group.penalty
        group.kept += sign * group.penalty
    elif room == 0:
        raise_losses_in(layout, state, number, -sign * group.penalty)
        _note_fault(state, len(layout.demand) + number, sign)
    if sign > 0:
        state.holders[first + group.load] = cell
        group.load += 1
    group.holder = state.holders[first] if group.load else len(layout.is_pinned)
    if room > 0:
        return 0.0
    state.totals.fine += sign * group.penalty
    return float(group.penalty)


@inner
def flip(layout: Layout, state: State, number: int) -> None:
    """Put a robot on an empty cell, or take it away."""
    cell, totals = state.cells[number], state.totals
    sign = 1 if cell.place == NOBODY else -1
    totals.flip += 1
    worth = 0.0
    for entry in span(layout.groups_of, number):
        group = layout.groups_of.item[entry]
        for inside in span(layout.needs_in, group):
            worth += _watch(layout, state, number, layout.needs_in.item[inside], sign)
        worth -= _seat(layout, state, number, group, sign)
        totals.work += 3 + length(layout.needs_in, group)
    for entry in span(layout.needs_of, number):
        worth += _watch(layout, state, number, layout.needs_of.item[entry], sign)
    totals.work += FLIP_WORK + length(layout.needs_of, number)
    if sign > 0:
        state.robots[totals.robots] = number
        cell.place = totals.robots
    else:
        last = state.robots[cell.place] = state.robots[totals.robots - 1]
        state.cells[last].place = cell.place
        cell.place = NOBODY
    cell.loss = np.inf if layout.is_pinned[number] else worth
    cell.changed_at = totals.step
    totals.robots += sign
    totals.gain += sign * layout.gain[number]
    if not cell.is_unsaved:
        cell.is_unsaved = True
        state.unsaved[totals.unsaved] = number
        totals.unsaved += 1


@inner
def keep_if_best(state: State) -> None:
    """Of equals it keeps the last, so that a search which finds no better one still drifts."""
    totals = state.totals
    if totals.faults == 0 and totals.gain > totals.best - TOLERANCE:
        totals.best = max(totals.best, totals.gain)
        for place in range(totals.unsaved):
            cell = state.cells[state.unsaved[place]]
            cell.is_in_best = cell.place != NOBODY
            cell.is_unsaved = False
        totals.unsaved = 0


@loop
def _begin(layout: Layout, state: State) -> None:
    for need in range(len(layout.demand)):
        raise_promises(layout, state, np.uint32(need), np.float64(state.needs[need].weight))
        if layout.reward[need] == 0:
            _note_fault(state, need, 1)


@loop
def _flip_each(layout: Layout, state: State, cells: Array) -> None:
    for cell in cells:
        flip(layout, state, cell)
    keep_if_best(state)


@inner
def _merit(
    layout: Layout, state: State, cell: int, price: float, may_swap: bool, highest: float
) -> float:
    """A cell's promise, and what is saved if a robot that shares a group leaves in its place."""
    merit, saving = state.promise[cell] + price * layout.gain[cell], 0.0
    for entry in span(layout.groups_of, cell):
        group = state.groups[layout.groups_of.item[entry]]
        merit += group.promise
        loss = state.cells[group.holder].loss + price * layout.gain[group.holder]
        saving = max(saving, group.kept - loss)
    if may_swap and length(layout.needs_of, cell) > 1 and merit + price >= highest:
        saving = max(saving, _saving_by_needs(layout, state, cell, price))
    return float(merit + saving * may_swap)


@inner
def _saving_by_needs(layout: Layout, state: State, cell: int, price: float) -> float:
    """The same without groups: add up, for each robot, what it would no longer watch alone."""
    saving = 0.0
    state.totals.trial += 1
    for entry in span(layout.needs_of, cell):
        number = layout.needs_of.item[entry]
        need = state.needs[number]
        if need.lack == 0 and layout.demand[number] == 1:
            robot = state.cells[need.watcher]
            if robot.relieved_by != state.totals.trial:
                robot.relieved_by, robot.relief = state.totals.trial, 0
            robot.relief += need.weight
            saving = max(saving, robot.relief - robot.loss - price * layout.gain[need.watcher])
    state.totals.work += length(layout.needs_of, cell)
    return saving


@inner
def best_watcher(layout: Layout, state: State, need: int, price: float, may_swap: bool) -> int:
    """The best cell from which to watch a need, or NOBODY. A gain counts `price` times.

    Of equals it is the one that has been left alone the longest. None was left just now.
    """
    chosen, highest, oldest = NOBODY, -np.inf, 0
    since = state.totals.step - may_swap * (1 + below(state.totals, 3))
    groups = length(layout.groups_at, need)
    for way in range(groups + 1):
        lists, number = layout.cells_at, need
        if way < groups:
            lists, number = (
                layout.cells_in,
                layout.groups_at.item[layout.groups_at.start[need] + way],
            )
        state.totals.work += length(lists, number) * (1 + groups // 2)
        for entry in span(lists, number):
            merit = _merit(layout, state, lists.item[entry], price, may_swap, highest)
            if merit < highest:
                continue
            cell = state.cells[lists.item[entry]]
            is_free = cell.place == NOBODY and cell.changed_at < since
            if is_free and (merit > highest or cell.changed_at < oldest):
                chosen = np.int64(lists.item[entry])  # type: ignore[assignment]
                highest, oldest = merit, cell.changed_at
    return chosen


# A heuristic is a generator. After each turn it yields robots that may be the best so far, or None.
Turns = Iterator[Array | None]

SECONDS_PER_WORK = 4e-9  # a state counts the entries that its loops read
GROWTH = 2  # of one cooling's length over the last


@dataclass
class Task:
    rows: Rows
    limits: Limits
    random: np.random.Generator
    robots: Array | None = None  # the best placement
    gain: float = -math.inf  # its gain, in the layout's unit
    relaxed: Array | None = None  # the robots of the latest LP point
    work: int = 0  # of all heuristics so far

    @cached_property
    def layout(self) -> Layout:
        return layout_of(self.rows)

    @cached_property
    def turn(self) -> int:
        """The work of one turn: short, but long beside checking what it found."""
        layout = self.layout
        return 80_000 + 10 * (len(layout.groups_of.item) + len(layout.needs_of.item))

    @cached_property
    def fine(self) -> float:
        """More than any one robot gains."""
        layout = self.layout
        in_groups = layout.needs_in.sums(layout.reward)
        rewards = layout.needs_of.sums(layout.reward) + layout.groups_of.sums(in_groups)
        return float(2 * np.abs(layout.gain).max(initial=1) + rewards.max())

    def new_state(self, hard_weight: float, penalty: float) -> State:
        layout = self.layout
        weight = np.where(layout.reward > 0, layout.reward / layout.demand, hard_weight)
        return new_state(layout, weight, penalty, int(self.random.integers(2**48)))

    def count(self, work: int) -> None:
        self.work += work
        self.limits.work += SECONDS_PER_WORK * work

    def harvest(self, state: State) -> Array | None:
        """Count the state's work, and give its best placement if that is the best of all."""
        self.count(state.totals.work)
        state.totals.work = 0
        return state.best if state.totals.best > self.gain + TOLERANCE else None

    def coolings(self, first: float) -> Iterator[tuple[float, Iterator[float]]]:
        """Ever longer ones: the work of each, and for each turn how far it has come, up to 1."""
        turns = max(first / self.turn, 4)
        while True:
            left = self.limits.seconds_left
            fitting = left / 2 / (self.turn * SECONDS_PER_WORK)
            taken = max(4, fitting) if turns > fitting / 4 else turns
            yield taken * self.turn, self._cooling(taken, left)
            turns *= GROWTH

    def _cooling(self, turns: float, seconds: float) -> Iterator[float]:
        """It hurries where it would otherwise still be warm at the deadline."""
        progress = 0.0
        while progress < 1:
            yield progress
            progress += 1 / turns
            if 0 < seconds < math.inf:
                progress = max(progress, (1 - self.limits.seconds_left / seconds) / 0.8)
