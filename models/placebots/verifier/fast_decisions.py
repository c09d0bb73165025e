"""A compiled copy of `Replay.run` in decisions.py. Tests hold the two equal.

A set is a row of 64-bit words here. All numbers are so small that no sum overflows.
"""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from placebots.verifier.decisions import ASSUME, COUNT, GOAL, MAP, MIRROR, PACK, ROW, Replay, Table
from placebots.verifier.jit import cached_jit
from placebots.verifier.refusals import Rejected, check_time

Array = Any
AT_ONCE = 50_000  # steps between two looks at the clock
NOT_ALLOWED = -1


class _Table(NamedTuple):
    start: Array  # of each row's terms
    coefficients: Array
    variables: Array  # of each term
    limits: Array
    groups: Array
    conflicts: Array
    meets: Array
    in_needs: Array
    symmetry_at: Array  # for each row, its place in `symmetries` or -1
    symmetries: Array


class _Cases(NamedTuple):
    assumed: Array
    free: Array
    ones: Array
    unmet: Array
    images: Array
    numbers: Array  # scratch: two numbers for each variable
    bits: Array  # scratch: a set


def _words(sets: Sequence[int], size: int, rows: int = 0) -> Array:
    width = size // 64 + 1
    data = b"".join(each.to_bytes(8 * width, "little") for each in sets)
    words = np.frombuffer(data.ljust(8 * width * rows, b"\0"), "<i8")
    return words.astype(np.int64).reshape(-1, width)


@lru_cache(1)
def _as_arrays(table: Table) -> _Table | None:
    """None if a number is too large."""
    size, rows = len(table.variables), table.rows
    coefficients = [each for row in rows for each in row.terms]
    if max(map(abs, [*coefficients, *(row.limit for row in rows)])) >= 2**48:
        return None
    symmetry_at = np.full(len(rows), -1)
    symmetry_at[list(table.symmetries)] = range(len(table.symmetries))
    return _Table(
        np.cumsum([0, *(len(row.terms) for row in rows)]),
        np.array(coefficients, np.int64),
        _words([variables for row in rows for variables in row.terms.values()], size),
        np.array([row.limit for row in rows], np.int64),
        np.array(table.groups),
        _words(table.conflicts, size),
        _words(table.meets, table.groups[1]),
        _words([table.in_needs], size)[0],
        symmetry_at,
        np.array(list(table.symmetries.values()), np.uint32).reshape(len(table.symmetries), size),
    )


def run(replay: Replay, steps: bytes, deadline: float | None) -> None:
    table, size = _as_arrays(replay.table), len(replay.table.variables)
    if table is None or abs(replay.goal.limit) >= 2**60:
        return replay.run(steps, deadline)
    table = table._replace(limits=np.append(replay.goal.limit, table.limits[1:]))
    if not replay.goal.terms:
        table = table._replace(start=np.append(table.start[1], table.start[1:]))
    own = level = len(replay.cases) - 1
    most = own + size + 1  # each further case takes a free variable
    cases = _Cases(
        np.array([case.assumed for case in replay.cases] + [0] * size, np.int64),
        _words([case.free for case in replay.cases], size, most),
        _words([case.ones for case in replay.cases], size, most),
        _words([case.unmet for case in replay.cases], table.groups[1], most),
        np.arange(size, dtype=np.uint32),
        np.zeros((2, size), np.int64),
        np.zeros_like(table.in_needs),
    )
    words = np.frombuffer(steps, "<u4")
    for first in range(0, len(words), AT_ONCE):
        check_time(deadline)
        some = words[first : first + AT_ONCE].astype(np.int64)
        done, level = _run(table, cases, some, own, level, replay.may_mirror)
        if done < len(some):
            raise Rejected(f"step {first + done} of some decisions is not allowed")
    if level >= own:
        raise Rejected("some decisions do not exhaust all cases")


def _compiled(function: Any) -> Any:
    is_inner = function.__name__ != "_run"
    return cached_jit(function, _nrt=False, forceinline=is_inner, no_cpython_wrapper=is_inner)


@_compiled
def _size(word: int) -> int:
    """The number of bits that are set."""
    word = word - ((word >> 1) & 0x5555555555555555)
    word = (word & 0x3333333333333333) + ((word >> 2) & 0x3333333333333333)
    return ((word + (word >> 4)) & 0x0F0F0F0F0F0F0F0F) * 0x0101010101010101 >> 56 & 127


@_compiled
def _shared(one: Array, other: Array) -> int:
    total = 0
    for place in range(len(one)):
        total += _size(one[place] & other[place])
        if total < 0:  # never, but it keeps LLVM from vectorising so short a loop
            break
    return total


@_compiled
def _has(bits: Array, member: int) -> bool:
    return bool(bits[member >> 6] >> (member & 63) & 1)


@_compiled
def _remove(bits: Array, member: int) -> None:
    bits[member >> 6] &= ~(1 << (member & 63))


@_compiled
def _slack(table: _Table, cases: _Cases, level: int, row: int) -> int:
    slack: int = table.limits[row]
    for term in range(table.start[row], table.start[row + 1]):
        each, variables = table.coefficients[term], table.variables[term]
        slack -= each * _shared(variables, cases.ones[level])
        slack -= min(each, 0) * _shared(variables, cases.free[level])
    return slack


@_compiled
def _with_sign(table: _Table, row: int, sign: int, variables: Array) -> int:
    least = 0
    variables[:] = 0
    for term in range(table.start[row], table.start[row + 1]):
        size = sign * table.coefficients[term]
        if size > 0:
            least = min(least, size) if least else size
            for place in range(len(variables)):
                variables[place] |= table.variables[term, place]
    return least


@_compiled
def _propagate(table: _Table, cases: _Cases, level: int, row: int) -> int:
    slack = _slack(table, cases, level, row)
    for term in range(table.start[row], table.start[row + 1]):
        for place in range(len(cases.bits) if table.coefficients[term] > slack else 0):
            cases.free[level, place] &= ~table.variables[term, place]
    return int(slack < 0)


@_compiled
def _count(table: _Table, cases: _Cases, level: int, row: int) -> int:
    free, unmet, counted = cases.free[level], cases.unmet[level], cases.bits
    least = _with_sign(table, row, np.int64(1), counted)
    if least == 0 or _shared(table.in_needs, counted) < _shared(table.in_needs, table.in_needs):
        return NOT_ALLOWED
    room = max(_slack(table, cases, level, row) // least, 0)
    gains, largest = cases.numbers[0], cases.numbers[1]
    kept = min(room, _shared(free, free))
    largest[:kept] = 0
    for place in range(len(free) if kept else 0):
        word = free[place]
        while word:
            number = np.uint64(64 * place + _size((word - 1) & ~word))
            word &= word - 1
            gains[number] = gain = _shared(table.meets[number], unmet)
            at = kept - 1
            if gain > largest[at]:
                while at and gain > largest[at - 1]:
                    largest[at] = largest[at - 1]
                    at -= 1
                largest[at] = gain
    surplus = -_shared(unmet, unmet)
    for gain in largest[:kept]:
        surplus += gain
    for place in range(len(free) if 0 < room == kept and surplus >= 0 else 0):
        word = free[place] & counted[place]
        while word:
            gain = gains[np.uint64(64 * place + _size((word - 1) & ~word))]
            free[place] &= ~(word & -word if largest[kept - 1] - gain > surplus else 0)
            word &= word - 1
    return int(surplus < 0)


@_compiled
def _pack(table: _Table, cases: _Cases, level: int, group: int) -> int:
    wanted, lost = cases.bits, 0
    least = _with_sign(table, np.int64(GOAL), np.int64(-1), wanted)
    for place in range(len(wanted)):
        wanted[place] &= cases.free[level, place]
    for term in range(table.start[table.groups[group]], table.start[table.groups[group + 1]]):
        lost += max(_shared(table.variables[term], wanted) - 1, 0)
        for place in range(len(wanted)):
            wanted[place] &= ~table.variables[term, place]
    return int(lost * least > _slack(table, cases, level, np.int64(GOAL)))


@_compiled
def _mirror(cases: _Cases, level: int, above: int) -> int:
    images, zeros, is_refuted = cases.images, cases.bits, False
    for each in range(1, above + 1):
        if not _has(cases.ones[level], np.int64(images[cases.assumed[each]])):
            return NOT_ALLOWED
    for place in range(len(zeros)):
        zeros[place] = ~cases.free[above, place] & ~cases.ones[above, place]
    for number in range(len(images)):
        if _has(zeros, number):
            _remove(cases.free[level], np.int64(images[number]))
            is_refuted |= _has(cases.ones[level], np.int64(images[number]))
        images[number] = number
    return int(is_refuted)


@_compiled
def _assume(table: _Table, cases: _Cases, level: int, number: int) -> None:
    cases.assumed[level + 1] = number
    for place in range(len(cases.bits)):
        cases.free[level + 1, place] = cases.free[level, place] & ~table.conflicts[number, place]
        cases.ones[level + 1, place] = cases.ones[level, place]
    cases.ones[level + 1, number >> 6] |= 1 << (number & 63)
    for place in range(cases.unmet.shape[1]):
        cases.unmet[level + 1, place] = cases.unmet[level, place] & ~table.meets[number, place]


@_compiled
def _run(
    table: _Table, cases: _Cases, steps: Array, own: int, level: int, may_mirror: bool
) -> tuple[int, int]:
    """How many steps were allowed, and the level after them."""
    rows, images = len(table.limits), cases.images
    for place in range(len(steps)):
        kind, number = steps[place] % 8, steps[place] // 8
        is_refuted = NOT_ALLOWED
        if level < own:
            return place, level
        if kind == ASSUME and number < len(images) and _has(cases.free[level], number):
            _assume(table, cases, level, number)
            level, is_refuted = level + 1, 0
        elif kind == ROW and number < rows:
            is_refuted = _propagate(table, cases, level, number)
        elif kind == COUNT and number < rows:
            is_refuted = _count(table, cases, level, number)
        elif kind == PACK and 0 < number < len(table.groups) - 2:
            is_refuted = _pack(table, cases, level, number)
        elif kind == MAP and number < rows and table.symmetry_at[number] >= 0:
            symmetry, is_refuted = table.symmetries[table.symmetry_at[number]], 0
            for at in range(len(images)):
                images[at] = symmetry[images[at]]
        elif kind == MIRROR and number <= level and may_mirror:
            is_refuted = _mirror(cases, level, number)
        if is_refuted == NOT_ALLOWED:
            return place, level
        if is_refuted:
            if level:
                _remove(cases.free[level - 1], cases.assumed[level])
            level -= 1
    return len(steps), level
