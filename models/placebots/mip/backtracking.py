"""Backtracking: a search with no LP, which is thousands of times faster for each node.

It wins where robots are few and see much. This module lays a system out for the kernel in
`propagation.py`, and turns what that records into leaves of a tree.
"""

import zlib
from functools import cache
from threading import get_ident
from typing import Any

import numpy as np

from placebots.arrays import Array, Matrix, entries
from placebots.jit import is_interpreting
from placebots.limits import Limits
from placebots.mip import propagation
from placebots.mip.cutpool import Branch, Decisions, Layout
from placebots.mip.nodes import Path
from placebots.mip.parameters import BACKTRACKING
from placebots.mip.propagation import GOAL, NONE, Stack, Tables
from placebots.mip.symmetry import Group, plain_rows, trivial_group
from placebots.mip.system import NO_PLACEMENT, Bound, System

OPERATION = 1e-9  # the work of what the kernel counts as one


def fits(system: System) -> bool:
    size = max(system.variables, len(system.rhs) // 10)
    if size > BACKTRACKING.max_variables or is_interpreting():
        return False
    matrix, allows_one = system.once(plain_rows)
    numbers = system.objective, system.rhs, matrix.data
    is_small = max(np.abs(each).max(initial=0) for each in numbers) < 2**40
    is_named = (system.objective != 0) | (np.bincount(matrix.indices, None, system.variables) > 0)
    # The kernel reads no row that is empty, or that allows one variable.
    pins_fit = (matrix[allows_one] @ system.pinned <= 1).all() and system.impossible_row is None
    return bool(is_small and is_named.all() and pins_fit)


class Backtracker:
    """With `robots` it lists all solutions above the cutoff, which differ in so many variables."""

    def __init__(self, system: System, group: Group, limits: Limits, robots: int | None) -> None:
        self._system = system
        self._limits = limits
        self._tables, self.layout = _tables(system, group, robots or 0)
        self._stack = _stack(self._tables)
        self._stack.totals.listed = NONE if robots is None else self._tables.groups[-1]
        needs = np.bitwise_or.reduce(self._tables.negative[1 : self._tables.groups[1]])
        limiting = 1 + np.flatnonzero(np.isin(self.layout.rows, system.budget_rows))
        counting = [r for r in (GOAL, *limiting) if not (needs & ~self._tables.positive[r]).any()]
        self._counting = counting if needs.any() else []
        self.solutions = np.zeros((0, system.variables), bool)  # of the last search
        limits.work += 2e-3 + 4e-9 * len(system.rhs) * system.variables

    def refute(self, path: Path, cutoff: Bound, work: float) -> Decisions | None:
        """None if the work or the nodes run out, or if it stops at a solution."""
        limits, stack = self._limits, self._stack
        nodes = int(min((limits.max_nodes - limits.nodes) / 2, 2**60))
        if self._search(path, cutoff, propagation.ALL_CHILDREN, work, nodes) != propagation.REFUTED:
            return None
        limits.nodes += 2 * int(stack.totals.nodes)
        steps = zlib.compress(stack.steps[: stack.totals.steps].astype("<u4").tobytes(), 1)
        taken = OPERATION * stack.totals.work
        return Decisions(steps, self.layout, cutoff, self.solutions, taken)

    def branchings(self, path: Path, cutoff: Bound) -> list[int]:
        """The variables that a search would try in turn. Once all are 0, it needs no branching."""
        stack = self._stack
        if self._search(path, cutoff, propagation.NO_CHILD, 1, 0) != propagation.REFUTED:
            return []
        zeros = {v for branch, side in path if _is_fixing(branch, side) for v in branch.variables}
        tried = stack.refuted[: stack.levels[stack.totals.level].refuted].tolist()
        return [variable for variable in tried if variable not in zeros]

    def probe(self, path: Path, cutoff: Bound) -> tuple[float, float]:
        """Knuth's estimate of a search's work and nodes, from one random descent."""
        self._search(path, cutoff, propagation.RANDOM_CHILD, 1, 2**60)
        totals = self._stack.totals
        return OPERATION * totals.estimate, 2 * totals.estimate * totals.nodes / max(totals.work, 1)

    def _search(self, path: Path, cutoff: Bound, children: int, work: float, nodes: int) -> int:
        tables, stack = self._tables, self._stack
        tables.rhs[GOAL] = 2**58 if cutoff == NO_PLACEMENT else -cutoff - 1
        counting = [row for row in self._counting if row != GOAL or cutoff > NO_PLACEMENT]
        stack.totals.counted = counting[0] if counting else NONE
        if any(side and not _is_fixing(branch, side) for branch, side in path):
            tables = tables._replace(images=trivial_group(self._system.variables).images)
        fixed = [2 * b.variables + side for b, side in path if _is_fixing(b, side)]
        steps = np.concatenate([np.zeros(0, np.int64), *fixed])
        end = propagation.search(tables, stack, steps, children, int(work / OPERATION), nodes)
        self._limits.work += 5e-5 + OPERATION * stack.totals.work
        found = stack.solutions[: stack.totals.solutions].astype("<i8").view(np.uint8)
        self.solutions = np.unpackbits(found, 1, self._system.variables, "little") > 0
        return end


def _is_fixing(branch: Branch, side: int) -> bool:
    return branch.at == 0 and (side == 0 or len(branch.variables) == 1)


def _bits(sets: Array) -> Array:
    """Rows of truth values as rows of words."""
    padded = np.pad(sets, [(0, 0), (0, -sets.shape[1] % 64 if sets.shape[1] else 64)])
    packed = np.ascontiguousarray(np.packbits(padded, 1, "little"))
    return packed.view("<i8").astype(np.int64)


def _packings(matrix: Matrix, rows: Array) -> list[list[int]]:
    """Sets of these rows that share no variable, such as the lines of one direction."""
    packings: list[list[int]] = [[] for _ in range(BACKTRACKING.max_packings)]
    is_taken = np.zeros((len(packings), matrix.shape[1]), bool)
    for row in rows.tolist():
        if len(fitting := np.flatnonzero(~is_taken[:, entries(matrix, row)].any(axis=1))):
            packings[fitting[0]].append(row)
            is_taken[fitting[0], entries(matrix, row)] = True
    return [packing for packing in packings if packing]


def _tables(system: System, group: Group, robots: int) -> tuple[Tables, Layout]:
    (matrix, allows_one), count = system.once(plain_rows), system.variables
    dense, lengths = matrix.toarray(), np.diff(matrix.indptr)
    is_need = (system.rhs < 0) & ((dense == -1).sum(axis=1) == lengths)
    # Counting bounds the needs that only costly variables meet.
    is_costly = is_need & ~dense[:, system.objective >= 0].any(axis=1)
    needs = np.flatnonzero(is_costly if is_costly.any() else is_need)
    is_packed = allows_one & dense[:, system.objective > 0].any(axis=1)
    grouped: list[Any] = [needs, *_packings(matrix, np.flatnonzero(is_packed))]
    for rest in (np.flatnonzero(allows_one), np.arange(len(dense))):
        grouped.append(np.setdiff1d(rest, np.concatenate(grouped)))
    order, groups = np.concatenate(grouped), np.cumsum([0, *map(len, grouped)])
    is_simple = allows_one | (np.isin(np.arange(len(dense)), needs) & (system.rhs == -1))
    rows = np.vstack([-system.objective.astype(np.int64), dense[order]])
    row, column = np.nonzero(rows)
    values, ranks = np.unique(rows[row, column], return_inverse=True)
    terms, term = np.unique(row * len(values) + ranks, return_inverse=True)
    variables = np.zeros((len(terms), count), bool)
    variables[term, column] = True
    conflicts = (matrix[allows_one].T @ matrix[allows_one]).toarray() + np.eye(count) > 0
    meets = dense[needs].T != 0
    tables = Tables(
        np.searchsorted(terms, np.arange(len(rows) + 1) * len(values)),
        values[terms % len(values)],
        _bits(variables),
        _bits(rows > 0),
        _bits(rows < 0),
        np.append(0, system.rhs[order]).astype(np.int64),
        np.delete(groups, -2) + 1,
        np.flatnonzero(np.append(True, ~is_simple[order])),
        _bits(conflicts),
        _bits(meets),
        _bits(np.array([~conflicts[system.pinned].any(axis=0), system.pinned])),
        _bits(~meets[system.pinned].any(axis=0)[None])[0],
        _bits(np.arange(count)[None] < robots)[0],
        *group[1:4],
    )
    return tables, Layout(order, groups.tolist(), group.generators)


@cache
def _steps(thread: int) -> Array:
    """All searches of a thread record their steps in one buffer."""
    return np.empty(BACKTRACKING.max_steps, np.int32)


def _stack(tables: Tables) -> Stack:
    (count, elements), width = tables.images.shape, len(tables.robots)
    widths = width, width, len(tables.unmet), width, len(tables.general) // 64 + 1
    free, ones, unmet, seen, broken = (np.zeros((count + 1, each), np.int64) for each in widths)
    return Stack(
        np.zeros(count + 1, np.dtype(propagation.LEVEL, align=True)).view(np.recarray),
        free,
        ones,
        unmet,
        seen,
        broken,
        queue=np.empty((count + 1, count), np.uint16),
        refuted=np.zeros(count, np.uint16),
        gains=np.zeros(count, np.int64),
        largest=np.zeros(tables.groups[1] + 1, np.int64),
        scratch=np.zeros(width, np.int64),
        head=np.zeros(count, np.int64),
        following=np.zeros(elements, np.int64),
        steps=_steps(get_ident()),
        solutions=np.empty((BACKTRACKING.max_solutions, width), np.int64),
        totals=np.zeros(1, propagation.TOTALS).view(np.recarray)[0],
    )
