"""What the local searches share: the rows as adjacency lists, and incremental move evaluation.

A *group* is a packing row: a set of cells with room for so many robots. A *need* is a covering row:
it asks for so many robots, its *watchers*. It is hard, or else an implied variable rewards it. Rows
of any other shape are left to `System.complete`.

A state may violate rows. Its *infeasibility* is each hard need's weight for each watcher that it
lacks, plus each group's penalty for each robot too many. A cell's *score* is what the rows would
win by a robot there, and a robot's *loss* what they would lose without it.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from placebots.arrays import Array, Matrix
from placebots.jit import compiled_in_place, inlined
from placebots.limits import Limits
from placebots.mip.parameters import HEURISTIC
from placebots.mip.system import System


class Rows(NamedTuple):
    """`groups · robots ≤ room`, and `(through · groups + direct) · robots ≥ demand`."""

    objective: Array
    is_pinned: Array
    groups: Matrix
    room: Array
    through: Matrix
    direct: Matrix
    demand: Array
    reward: Array

    def restricted_to(self, staying: Array, freed: Array) -> tuple[Array, "Rows"]:
        """The LNS subproblem: the cells where a robot may join those that stay, and their rows."""
        load = self.groups @ staying
        lack = self.demand - self.through @ load - self.direct @ staying
        is_lacking = lack > 0
        through, direct = self.through[is_lacking], self.direct[is_lacking]
        watched = through.sum(axis=0) @ self.groups + direct.sum(axis=0)
        is_open = ((watched > 0) | (self.objective > 0)) & ((load >= self.room) @ self.groups == 0)
        is_open[freed] = True
        cells = np.flatnonzero(is_open & ~staying)
        groups = self.groups[:, cells]
        is_met = np.diff(groups.indptr) > 0
        return cells, Rows(
            self.objective[cells],
            self.is_pinned[cells],
            groups[is_met],
            (self.room - load)[is_met],
            through[:, is_met],
            direct[:, cells],
            lack[is_lacking],
            self.reward[is_lacking],
        )


class Lists(NamedTuple):
    """List i is `item[start[i]:start[i + 1]]`. Unsigned items spare numba a test for i < 0."""

    start: Array
    item: Array

    def sums(self, values: Array) -> Array:
        """For each list, the total of its items' values."""
        return np.diff(np.concatenate([[0], np.cumsum(values[self.item])])[self.start])


class Layout(NamedTuple):
    """`Rows` as adjacency lists, for the kernels."""

    objective: Array  # of each cell, in units of the objective scale; and a 0 for NOBODY
    is_pinned: Array
    room: Array  # of each group
    demand: Array  # of each need
    reward: Array  # of each need; 0 if it is hard
    groups_of: Lists  # each cell
    cells_in: Lists  # each group
    # A need is watched from the cells in some groups, and from single cells.
    groups_at: Lists  # each need
    needs_in: Lists  # each group
    cells_at: Lists  # each need
    needs_of: Lists  # each cell
    factor: Array  # for each item of `cells_at`; below 0 for a cell that several groups count

    @property
    def cells(self) -> int:
        return len(self.is_pinned)

    @property
    def has_hard_needs(self) -> bool:
        return bool((self.reward == 0).any())

    @property
    def has_rewards(self) -> bool:
        return bool(self.reward.any())

    @property
    def is_packing(self) -> bool:
        return bool((self.objective > 0).any())


def rows_of(system: System) -> Rows:
    cells = system.cells
    objective = system.objective.astype(float) / system.objective_scale
    groups, room = _groups(system)
    needs, demand, reward = _needs(system, objective)
    needs.resize(len(demand), cells + len(room))
    is_pinned = system.pinned[:cells].astype(bool)
    through, direct = -needs[:, cells:], -needs[:, :cells]
    return Rows(objective[:cells], is_pinned, groups, room, through, direct, demand, reward)


def layout_of(rows: Rows) -> Layout:
    return Layout(
        np.append(rows.objective, 0),
        rows.is_pinned,
        rows.room.astype(np.int32),
        rows.demand.astype(np.int32),
        rows.reward,
        _lists(rows.groups.T.tocsr()),
        _lists(rows.groups),
        _lists(rows.through),
        _lists(rows.through.T.tocsr()),
        _lists(rows.direct),
        _lists(rows.direct.T.tocsr()),
        rows.direct.data.astype(np.int8),
    )


def _groups(system: System) -> tuple[Matrix, Array]:
    """The blocks, if needs are written through them, and all else that can hold too many robots."""
    matrix, rhs, cells = system.matrix, system.rhs, system.cells
    others = (matrix.data != 1) | (matrix.indices >= cells)
    is_limiting = (_in_each_row(matrix, others) == 0) & (np.diff(matrix.indptr) > rhs.clip(0))
    if not (matrix.indices >= system.variables).any():
        return matrix[is_limiting][:, :cells], rhs[is_limiting].clip(0)
    has_row = system.block_row >= 0
    is_limiting[system.block_row[has_row]] = False
    room = np.where(has_row, rhs[system.block_row], cells + 1)
    groups = sparse.vstack([system.blocks, matrix[is_limiting][:, : system.variables]], "csr")
    return groups[:, :cells], np.concatenate([room, rhs[is_limiting].clip(0)])


def _needs(system: System, objective: Array) -> tuple[Matrix, Array, Array]:
    """Rows `−watchers ≤ −demand` and `demand · implied − watchers ≤ 0`, over cells and sums."""
    matrix, rhs, cells = system.matrix, system.rhs, system.cells
    is_implied = (cells <= matrix.indices) & (matrix.indices < system.variables)
    implied_count = _in_each_row(matrix, is_implied)
    implied = matrix[:, cells : system.variables]
    demand = implied.sum(axis=1) - rhs
    reward = implied.sign() @ objective[cells:]
    sums = _in_each_row(matrix, matrix.indices >= system.variables)
    others = _in_each_row(matrix, (matrix.data != -1) & ~is_implied)
    is_need = (demand > 0) & ((others == 0) | (sums > 0))
    is_need &= (implied_count == 0) | ((implied_count == 1) & (reward > 0))
    sources = np.r_[:cells, system.variables : matrix.shape[1]]
    needs = matrix[is_need][:, sources]
    needs.eliminate_zeros()
    return needs, demand[is_need].clip(max=cells + 1), reward[is_need].astype(float)


def _in_each_row(matrix: Matrix, is_counted: Array) -> Array:
    running: Array = np.concatenate([[0], np.cumsum(is_counted)])[matrix.indptr]
    return np.diff(running)


def _lists(matrix: Matrix) -> Lists:
    return Lists(matrix.indptr.astype(np.uint32), matrix.indices.astype(np.uint32))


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
    ("score", "f8"),  # what the rows would win by one more robot here
    ("kept", "f8"),  # what they would lose by one fewer, and the penalty if it is full
]
TOTALS = [
    *(
        (name, "i8")
        for name in ("robots", "violations", "unsaved", "eased", "step", "work", "random")
    ),
    *((name, "f8") for name in ("objective", "infeasibility", "best", "cost_weight")),
    ("flip", "i4"),
    ("trial", "i4"),
]


class State(NamedTuple):
    cells: Array
    needs: Array
    groups: Array
    totals: Any
    score: Array  # of each cell, besides that of its groups
    holders: Array  # each group's robots, laid out as its cells are
    # Lists, whose lengths are in `totals`.
    robots: Array
    violations: Array  # needs, and groups numbered after them
    violation_place: Array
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
        score=np.zeros(cells),
        holders=np.zeros_like(layout.cells_in.item),
        robots=np.zeros(cells, np.uint32),
        violations=np.zeros(needs + groups, np.uint32),
        violation_place=np.zeros(needs + groups, np.uint32),
        unsaved=np.zeros(cells, np.uint32),
        eased=np.zeros(EASED, np.uint32),
    )
    state.cells["place"], state.cells["loss"], state.cells["changed_at"] = NOBODY, np.inf, -100
    state.needs["lack"], state.needs["weight"] = layout.demand, weight
    state.groups["room"], state.groups["penalty"] = layout.room, penalty
    state.groups["holder"], state.groups["score"] = cells, -penalty * (layout.room == 0)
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


@inlined
def span(lists: Lists, number: int) -> range:
    return range(lists.start[number], lists.start[number + 1])


@inlined
def length(lists: Lists, number: int) -> int:
    return int(np.int64(lists.start[number + 1] - lists.start[number]))


@inlined
def below(totals: Any, count: int) -> int:
    """A random integer below `count`, by the linear congruential generator of POSIX's drand48."""
    totals.random = (int(totals.random) * 0x5DEECE66D + 11) & 0xFFFFFFFFFFFF
    return int((totals.random >> 17) * count >> 31)


@inlined
def any_of(totals: Any, lists: Lists, number: int) -> int:
    return int(lists.item[lists.start[number] + below(totals, length(lists, number))])


@inlined
def accepted_loss(totals: Any, temperature: float) -> float:
    """The Metropolis criterion: a random threshold for the loss that a move may have."""
    return float(TOLERANCE - temperature * np.log((below(totals, np.int64(2**31)) + 1) / 2**31))


@inlined
def score_of(layout: Layout, state: State, cell: int) -> float:
    """What the rows would win by a robot on this empty cell."""
    score: float = state.score[cell]
    for entry in span(layout.groups_of, cell):
        score += state.groups[layout.groups_of.item[entry]].score
    return score


@inlined
def raise_scores(layout: Layout, state: State, need: int, amount: float) -> None:
    """Add to the score of each cell that could watch the need."""
    for entry in span(layout.groups_at, need):
        state.groups[layout.groups_at.item[entry]].score += amount
    for entry in span(layout.cells_at, need):
        state.score[layout.cells_at.item[entry]] += amount * layout.factor[entry]
    state.totals.work += 4 + (length(layout.cells_at, need) >> 2)


@inlined
def raise_losses(layout: Layout, state: State, need: int, amount: float) -> None:
    """Add to the loss of each robot that watches the need."""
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


@inlined
def raise_losses_in(layout: Layout, state: State, group: int, amount: float) -> None:
    for seat in range(state.groups[group].load):
        state.cells[state.holders[layout.cells_in.start[group] + seat]].loss += amount


@inlined
def _note_violation(state: State, violation: int, sign: int) -> None:
    totals = state.totals
    if sign > 0:
        state.violations[totals.violations] = violation
        state.violation_place[violation] = totals.violations
    else:
        last = state.violations[totals.violations - 1]
        state.violations[state.violation_place[violation]] = last
        state.violation_place[last] = state.violation_place[violation]
    totals.violations += sign


@inlined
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
            totals.infeasibility -= sign * weight
        if need.lack == 1:
            raise_scores(layout, state, number, -sign * weight)
            totals.objective += sign * reward
            if reward == 0:
                _note_violation(state, np.int64(number), -sign)
    if sign > 0:
        need.lack -= 1
        need.watcher ^= cell
    return weight


@inlined
def _seat(layout: Layout, state: State, cell: int, number: int, sign: int) -> float:
    """Add a robot to a group or remove it, and return the penalty that it causes there."""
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
        group.score -= sign * group.penalty
        group.kept += sign * group.penalty
    elif room == 0:
        raise_losses_in(layout, state, number, -sign * group.penalty)
        _note_violation(state, len(layout.demand) + number, sign)
    if sign > 0:
        state.holders[first + group.load] = cell
        group.load += 1
    group.holder = state.holders[first] if group.load else len(layout.is_pinned)
    if room > 0:
        return 0.0
    state.totals.infeasibility += sign * group.penalty
    return float(group.penalty)


@inlined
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
    totals.objective += sign * layout.objective[number]
    if not cell.is_unsaved:
        cell.is_unsaved = True
        state.unsaved[totals.unsaved] = number
        totals.unsaved += 1


@inlined
def keep_if_best(state: State) -> None:
    """Save a feasible state that is as good as the best, so that the search drifts on plateaus."""
    totals = state.totals
    if totals.violations == 0 and totals.objective > totals.best - TOLERANCE:
        totals.best = max(totals.best, totals.objective)
        for place in range(totals.unsaved):
            cell = state.cells[state.unsaved[place]]
            cell.is_in_best = cell.place != NOBODY
            cell.is_unsaved = False
        totals.unsaved = 0


@compiled_in_place
def _begin(layout: Layout, state: State) -> None:
    for need in range(len(layout.demand)):
        raise_scores(layout, state, np.uint32(need), np.float64(state.needs[need].weight))
        if layout.reward[need] == 0:
            _note_violation(state, need, np.int64(1))


@compiled_in_place
def _flip_each(layout: Layout, state: State, cells: Array) -> None:
    for cell in cells:
        flip(layout, state, cell)
    keep_if_best(state)


@inlined
def _merit(
    layout: Layout, state: State, cell: int, cost_weight: float, may_swap: bool, highest: float
) -> float:
    """A cell's score, plus what is saved if a robot of one of its groups leaves in its place."""
    merit, saving = state.score[cell] + cost_weight * layout.objective[cell], 0.0
    for entry in span(layout.groups_of, cell):
        group = state.groups[layout.groups_of.item[entry]]
        merit += group.score
        loss = state.cells[group.holder].loss + cost_weight * layout.objective[group.holder]
        saving = max(saving, group.kept - loss)
    if may_swap and length(layout.needs_of, cell) > 1 and merit + cost_weight >= highest:
        saving = max(saving, _saving_by_needs(layout, state, cell, cost_weight))
    return float(merit + saving * may_swap)


@inlined
def _saving_by_needs(layout: Layout, state: State, cell: int, cost_weight: float) -> float:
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
            saving = max(
                saving, robot.relief - robot.loss - cost_weight * layout.objective[need.watcher]
            )
    state.totals.work += length(layout.needs_of, cell)
    return saving


@inlined
def best_watcher(
    layout: Layout, state: State, need: int, cost_weight: float, may_swap: bool
) -> int:
    """The best cell that is not tabu from which to watch a need, or NOBODY.

    The objective counts `cost_weight` times. Ties go to the cell that was flipped longest ago.
    """
    chosen, highest, oldest = NOBODY, -np.inf, 0
    since = state.totals.step - may_swap * (1 + below(state.totals, np.int64(3)))
    groups = length(layout.groups_at, need)
    for way in range(groups + 1):
        lists, number = layout.cells_at, need
        if way < groups:
            lists = layout.cells_in
            number = layout.groups_at.item[layout.groups_at.start[need] + way]
        state.totals.work += length(lists, number) * (1 + groups // 2)
        for entry in span(lists, number):
            merit = _merit(layout, state, lists.item[entry], cost_weight, may_swap, highest)
            if merit < highest:
                continue
            cell = state.cells[lists.item[entry]]
            is_free = cell.place == NOBODY and cell.changed_at < since
            if is_free and (merit > highest or cell.changed_at < oldest):
                chosen = np.int64(lists.item[entry])  # type: ignore[assignment]
                highest, oldest = merit, cell.changed_at
    return chosen


# A heuristic is a generator. After each round it yields a candidate solution, or None.
Rounds = Iterator[Array | None]


@dataclass
class Context:
    """What the heuristics of one system share."""

    rows: Rows
    limits: Limits
    random: np.random.Generator
    robots: Array | None = None  # the best placement
    objective: float = -math.inf  # its objective, in the layout's unit
    relaxed: Array | None = None  # the robots of the latest LP point
    work: int = 0  # of all heuristics so far

    @cached_property
    def layout(self) -> Layout:
        return layout_of(self.rows)

    @cached_property
    def round_work(self) -> int:
        """The steps of one round: few, but many beside checking its result."""
        layout = self.layout
        return 80_000 + 10 * (len(layout.groups_of.item) + len(layout.needs_of.item))

    @cached_property
    def big_penalty(self) -> float:
        """More than any one robot can add to the objective."""
        layout = self.layout
        in_groups = layout.needs_in.sums(layout.reward)
        rewards = layout.needs_of.sums(layout.reward) + layout.groups_of.sums(in_groups)
        return float(2 * np.abs(layout.objective).max(initial=1) + rewards.max())

    def new_state(self, hard_weight: float, penalty: float) -> State:
        layout = self.layout
        weight = np.where(layout.reward > 0, layout.reward / layout.demand, hard_weight)
        return new_state(layout, weight, penalty, int(self.random.integers(2**48)))

    def count(self, work: int) -> None:
        self.work += work
        self.limits.work += HEURISTIC.work_per_step * work

    def collect_best(self, state: State) -> Array | None:
        """Count the state's work, and return its best placement if that beats the incumbent."""
        self.count(state.totals.work)
        state.totals.work = 0
        return state.best if state.totals.best > self.objective + TOLERANCE else None

    def coolings(self, first: float) -> Iterator[tuple[float, Iterator[float]]]:
        """Ever longer cooling schedules: the steps of each, and its progress from 0 to 1."""
        rounds = max(first / self.round_work, 4)
        while True:
            left = self.limits.seconds_left
            fitting = left / 2 / (self.round_work * HEURISTIC.work_per_step)
            taken = max(4, fitting) if rounds > fitting / 4 else rounds
            yield taken * self.round_work, self._cooling(taken, left)
            rounds *= HEURISTIC.cooling_growth

    def _cooling(self, rounds: float, seconds: float) -> Iterator[float]:
        """It speeds up if it would not end before the deadline."""
        progress = 0.0
        while progress < 1:
            yield progress
            progress += 1 / rounds
            if 0 < seconds < math.inf:
                progress = max(progress, (1 - self.limits.seconds_left / seconds) / 0.8)
