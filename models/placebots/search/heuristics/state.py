"""A placement under change, which may break rows, and what each change would be worth.

A *fault* is a hard need that lacks watchers, or a group that holds too many robots. The *fine* is
the need's weight for each watcher that it lacks, and the group's penalty for each robot too many.
"""

from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar

import numpy as np

from placebots.reduction.arrays import Array
from placebots.search.heuristics.layout import Layout, Lists
from placebots.verifier.jit import cached_jit

T = TypeVar("T")
NOBODY = -1
TOLERANCE = 1e-9
EASED = 64
FLIP_WORK = 20

CELL = [
    ("loss", "f8"),  # what the rows would lose with its robot
    ("changed_at", "i8"),
    ("place", "i4"),  # in `robots`, or NOBODY
    ("is_in_best", "?"),
    ("is_unsaved", "?"),
]
NEED = [
    ("lack", "i4"),
    ("watcher", "u4"),  # the XOR of them all
    ("weight", "f4"),
    ("flip", "i4"),  # the last that counted here
]
GROUP = [("load", "i4"), ("room", "i4"), ("penalty", "f8")]
TOTALS = [
    *((name, "i8") for name in ("robots", "faults", "unsaved", "eased", "step", "work", "random")),
    ("flip", "i4"),
    *((name, "f8") for name in ("gain", "fine", "best")),
]


class State(NamedTuple):
    cells: Array
    needs: Array
    groups: Array
    totals: Any
    promise: Array  # for each source, what the rows would win by one more robot there
    holders: Array  # each group's robots, laid out as its cells are
    # Lists, whose lengths are in `totals`.
    robots: Array
    faults: Array  # needs, and groups numbered after them
    fault_place: Array
    unsaved: Array  # the cells that changed since the best placement
    eased: Array  # robots whose loss fell with the last newcomer

    @property
    def present(self) -> Array:
        return np.asarray(self.cells["place"] != NOBODY)

    @property
    def best(self) -> Array:
        return np.array(self.cells["is_in_best"])


def new_state(layout: Layout, weight: Array | float, penalty: float, seed: int) -> State:
    """The pinned robots alone."""
    cells, needs, groups = len(layout.gain), len(layout.demand), len(layout.room)
    state = State(
        cells=_records(cells, CELL),
        needs=_records(needs, NEED),
        groups=_records(groups, GROUP),
        totals=_records(1, TOTALS)[0],
        promise=np.zeros(cells + groups),
        holders=np.zeros_like(layout.cells_in.item),
        robots=np.zeros(cells, np.uint32),
        faults=np.zeros(needs + groups, np.uint32),
        fault_place=np.zeros(needs + groups, np.uint32),
        unsaved=np.zeros(cells, np.uint32),
        eased=np.zeros(EASED, np.uint32),
    )
    state.cells["place"] = NOBODY
    state.needs["lack"], state.needs["weight"] = layout.demand, weight
    state.groups["room"], state.groups["penalty"] = layout.room, penalty
    state.promise[cells:] = -penalty * (layout.room == 0)
    state.totals["step"] = 100  # so that no cell counts as just changed
    state.totals["best"], state.totals["random"] = -np.inf, seed
    _begin(layout, state)
    move_to(layout, state, layout.is_pinned)
    return state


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
def below(totals: Any, count: int) -> int:
    """A random whole number. This is the linear congruential generator of POSIX's drand48."""
    totals.random = (int(totals.random) * 0x5DEECE66D + 11) & 0xFFFFFFFFFFFF
    return int((totals.random >> 17) * np.int64(count) >> 31)


@inner
def any_of(totals: Any, lists: Lists, number: int) -> int:
    first = np.int64(lists.start[number])
    return int(lists.item[first + below(totals, lists.start[number + 1] - first)])


@inner
def bearable_loss(totals: Any, temperature: float) -> float:
    """A loss is borne with a chance that falls exponentially."""
    return float(TOLERANCE - temperature * np.log((below(totals, 2**31) + 1) / 2**31))


@inner
def promise_of(layout: Layout, state: State, cell: int) -> float:
    """What the rows would win by a robot on this empty cell."""
    promise: float = state.promise[cell]
    for entry in span(layout.groups_of, cell):
        promise += state.promise[np.uint64(len(layout.gain) + layout.groups_of.item[entry])]
    return promise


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
def raise_promises(layout: Layout, state: State, need: int, amount: float) -> None:
    """For all that could watch the need."""
    for entry in span(layout.sources_of, need):
        state.promise[layout.sources_of.item[entry]] += amount * layout.factor[entry]
        state.totals.work += 1


@inner
def raise_losses(layout: Layout, state: State, need: int, amount: float) -> None:
    """For all that do watch the need."""
    watchers = layout.demand[need] - state.needs[need].lack
    if watchers == 1:
        watcher = state.needs[need].watcher
        state.cells[watcher].loss += amount
        if amount < 0:
            state.eased[state.totals.eased & (EASED - 1)] = watcher
            state.totals.eased += 1
    elif watchers > 1:
        for entry in span(layout.sources_of, need):
            source = layout.sources_of.item[entry]
            if source >= len(layout.gain):
                raise_losses_in(layout, state, source - len(layout.gain), amount)
            else:
                state.cells[source].loss += amount * layout.factor[entry]
            state.totals.work += 1


@inner
def raise_losses_in(layout: Layout, state: State, group: int, amount: float) -> None:
    for seat in range(state.groups[group].load):
        state.cells[state.holders[layout.cells_in.start[group] + seat]].loss += amount


@inner
def _watch(layout: Layout, state: State, cell: int, number: int, sign: int) -> float:
    """Add or take one watcher of a need, and return the weight that rests on it."""
    need = state.needs[number]
    if need.flip == state.totals.flip:
        return 0.0
    need.flip = state.totals.flip
    state.totals.work += 1
    if sign < 0:
        need.lack += 1
        need.watcher ^= cell
    lack = need.lack  # without this watcher
    if lack == 0:
        raise_losses(layout, state, number, -sign * np.float64(need.weight))
    elif lack == 1:
        raise_promises(layout, state, number, -sign * np.float64(need.weight))
        state.totals.gain += sign * layout.reward[number]
        if layout.reward[number] == 0:
            _note_fault(state, number, -sign)
    if sign > 0:
        need.lack -= 1
        need.watcher ^= cell
    if lack <= 0:
        return 0.0
    if layout.reward[number] == 0:
        state.totals.fine -= sign * need.weight
    return float(np.float64(need.weight))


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
        state.promise[len(layout.gain) + number] -= sign * group.penalty
    elif room == 0:
        raise_losses_in(layout, state, number, -sign * group.penalty)
        _note_fault(state, len(layout.demand) + number, sign)
    if sign > 0:
        state.holders[first + group.load] = cell
        group.load += 1
    if room > 0:
        return 0.0
    state.totals.fine += sign * group.penalty
    return float(group.penalty)


@loop
def flip(layout: Layout, state: State, number: int) -> None:
    """Put a robot on an empty cell, or take it away."""
    cell, totals = state.cells[number], state.totals
    sign = 1 if cell.place == NOBODY else -1
    if sign < 0:
        last = state.robots[cell.place] = state.robots[totals.robots - 1]
        state.cells[last].place = cell.place
        cell.place = NOBODY
    worth = 0.0
    totals.flip += 1
    for entry in span(layout.needs_of, number):
        worth += _watch(layout, state, number, layout.needs_of.item[entry], sign)
    for entry in span(layout.groups_of, number):
        group = layout.groups_of.item[entry]
        for inside in span(layout.needs_of, len(layout.gain) + group):
            worth += _watch(layout, state, number, layout.needs_of.item[inside], sign)
        worth -= _seat(layout, state, number, group, sign)
    if sign > 0:
        state.robots[totals.robots] = number
        cell.place = totals.robots
    cell.loss = worth
    cell.changed_at = totals.step
    totals.robots += sign
    totals.gain += sign * layout.gain[number]
    totals.work += FLIP_WORK
    if not cell.is_unsaved:
        cell.is_unsaved = True
        state.unsaved[totals.unsaved] = number
        totals.unsaved += 1


@inner
def keep_if_best(state: State) -> None:
    totals = state.totals
    if totals.faults == 0 and totals.gain > totals.best + TOLERANCE:
        totals.best = totals.gain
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
            _note_fault(state, np.uint32(need), 1)


@loop
def _flip_each(layout: Layout, state: State, cells: Array) -> None:
    for cell in cells:
        flip(layout, state, cell)
    keep_if_best(state)


def move_to(layout: Layout, state: State, robots: Array) -> None:
    present = state.present
    for changes in (present > robots, present < robots):
        _flip_each(layout, state, np.flatnonzero(changes).astype(np.uint32))


@inner
def best_watcher(layout: Layout, state: State, need: int, price: float, tabu: int) -> int:
    """The most promising cell from which to watch a need, or NOBODY. A gain counts `price` times.

    Of equals it is the one that has been left alone the longest, for `tabu` steps at least.
    """
    cells = len(layout.gain)
    chosen, highest, oldest = NOBODY, -np.inf, 0
    for entry in span(layout.sources_of, need):
        source = layout.sources_of.item[entry]
        places = span(layout.cells_in, source - cells) if source >= cells else range(np.uint32(1))
        for place in places:
            number = layout.cells_in.item[place] if source >= cells else source
            merit = promise_of(layout, state, number) + price * layout.gain[number]
            state.totals.work += 1
            if merit < highest:
                continue
            cell = state.cells[number]
            is_free = cell.place == NOBODY and cell.changed_at + tabu <= state.totals.step
            if is_free and (merit > highest or cell.changed_at < oldest):
                chosen, highest, oldest = np.int64(number), merit, cell.changed_at
    return chosen
