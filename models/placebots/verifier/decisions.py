"""Replay a subtree that is stored as its decisions. docs/certificates.md defines each step.

A set is an integer here, with a bit for each member. `fast_decisions.py` is a compiled copy of
`Replay.run` for long proofs.
"""

import struct
import zlib
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import reduce
from itertools import pairwise
from operator import or_
from typing import NamedTuple

from placebots.verifier.facts import Facts, Inequality, Terms
from placebots.verifier.refusals import Rejected, check_time
from placebots.verifier.symmetry import check_form

ASSUME, ROW, COUNT, PACK, MAP, MIRROR = range(6)  # a step is 8 · its number + one of these
GOAL = 0  # the number of the row that asks for more than the bound
MAX_VARIABLES = 2_048
MAX_STEPS = 2**24  # of one leaf


def members(bits: int) -> Iterator[int]:
    while bits:
        yield (bits & -bits).bit_length() - 1
        bits &= bits - 1


class BitRow(NamedTuple):
    terms: dict[int, int]  # for each coefficient, the variables that have it
    limit: int

    def with_sign(self, sign: int) -> tuple[int, int]:
        """The variables whose coefficients have this sign, and the least size of those."""
        sizes = [sign * each for each in self.terms if sign * each > 0]
        return sum(self.terms[sign * size] for size in sizes), min(sizes, default=0)


class Table:
    """The goal and a run of lemmas, in groups. Variables are numbered in ascending order.

    The first group are *needs*: at least one variable of each is 1. The last may hold any lemmas,
    and each of the others holds rows that allow one of their variables.
    """

    def __init__(
        self,
        facts: Facts,
        known: Sequence[Inequality],
        form: Terms,
        groups: Sequence[int],
        deadline: float | None,
    ) -> None:
        if len(groups) < 3 or any(a > b for a, b in pairwise([0, *groups, len(known)])):
            raise Rejected("the groups of some decisions are no runs of known lemmas")
        goal = Inequality({variable: -each for variable, each in form.items()}, 0)
        lemmas = [goal, *known[groups[0] : groups[-1]]]
        named = {v for row in facts.spelled_out(lemmas, deadline) for v in row.terms}
        if len(named) > MAX_VARIABLES:
            raise Rejected(f"some decisions pass the limit of {MAX_VARIABLES:,} variables")
        self.variables = sorted(named)
        self.number = {variable: number for number, variable in enumerate(self.variables)}
        self.rows = []
        for row in facts.spelled_out(lemmas, deadline):
            terms: dict[int, int] = defaultdict(int)
            for variable, coefficient in row.terms.items():
                terms[coefficient] |= 1 << self.number[variable]
            facts.hold((1 + len(terms)) * (1 + len(named) // 256))
            self.rows.append(BitRow(dict(terms), row.limit))
        facts.hold(len(named) * (1 + len(named) // 256))
        self.groups = [1 + first - groups[0] for first in groups]
        self.conflicts = [1 << number for number in range(len(self.variables))]
        self.meets = [0] * len(self.variables)  # the needs, counted from 0, that each is in
        for need, (terms, limit) in enumerate(self.rows[1 : self.groups[1]]):
            if terms.keys() - {-1} or limit >= 0:
                raise Rejected("a need of some decisions does not fit its group")
            for number in members(terms.get(-1, 0)):
                self.meets[number] |= 1 << need
        for terms, limit in self.rows[self.groups[1] : self.groups[-2]]:
            if terms.keys() - {1} or limit != 1:
                raise Rejected("a row of some decisions does not fit its group")
            for number in members(terms.get(1, 0)):
                self.conflicts[number] |= terms[1]
        self.in_needs = self.bits(v for v in self.variables if self.meets[self.number[v]])
        self.symmetries: dict[int, list[int]] = {}
        for at, images in facts.symmetries.items():
            if groups[0] <= at < groups[-1]:
                check_form(form, images)
                numbers = [self.number.get(images.get(v, v), -1) for v in self.variables]
                if -1 in numbers:
                    raise Rejected("a symmetry leaves the variables of its decisions")
                self.symmetries[1 + at - groups[0]] = numbers

    def bits(self, variables: Iterable[int]) -> int:
        return reduce(or_, (1 << self.number[v] for v in variables if v in self.number), 0)


@dataclass
class Case:
    """What is known of a point that passes the bound, under the assumptions so far."""

    assumed: int  # the variable that is assumed to be 1 here, and not in the case above
    free: int
    ones: int
    unmet: int  # needs


class Replay:
    """The nested cases. Each step narrows the innermost, and says if it refutes that."""

    def __init__(self, table: Table, bound: int | None, fixed: dict[int, int]) -> None:
        self.table = table
        self.goal = BitRow({}, 0) if bound is None else table.rows[GOAL]._replace(limit=-bound - 1)
        self.all = (1 << len(table.variables)) - 1
        self.cases = [Case(-1, self.all & ~table.bits(fixed), 0, (1 << table.groups[1] - 1) - 1)]
        for number in members(table.bits(v for v in fixed if fixed[v])):
            self.cases = [self._with_one(number)]
        self.may_mirror = True  # the cases hold all upper sides of the splits above
        self._images: Sequence[int] = range(len(table.variables))

    def _with_one(self, number: int) -> Case:
        case, table = self.cases[-1], self.table
        free, unmet = case.free & ~table.conflicts[number], case.unmet & ~table.meets[number]
        return Case(number, free, case.ones | 1 << number, unmet)

    def follow(self, terms: Terms, at: int, on_upper_side: bool) -> None:
        """Take over what a split above the leaf fixes."""
        variables = self.table.bits(terms) if at == 0 and set(terms.values()) == {1} else 0
        if not on_upper_side:
            self.cases[-1].free &= ~variables
        elif variables and len(terms) == 1:
            self.cases.append(self._with_one(variables.bit_length() - 1))
        else:
            self.may_mirror = False

    def run(self, steps: bytes, deadline: float | None) -> None:
        """The last step, and none before it, must refute the leaf's own case."""
        own = len(self.cases)
        for place, (step,) in enumerate(struct.iter_unpack("<I", steps)):
            check_time(deadline)
            if len(self.cases) < own or (is_refuted := self.step(step % 8, step // 8)) is None:
                raise Rejected(f"step {place} of some decisions is not allowed")
            if is_refuted:
                self.close()
        if len(self.cases) >= own:
            raise Rejected("some decisions do not exhaust all cases")

    def close(self) -> None:
        """The innermost case is refuted, so its variable is 0."""
        assumed = self.cases.pop().assumed
        if self.cases:
            self.cases[-1].free &= ~(1 << assumed)

    def step(self, kind: int, number: int) -> bool | None:
        """None if the step is not allowed."""
        case, table = self.cases[-1], self.table
        if kind == ASSUME and case.free >> number & 1:
            self.cases.append(self._with_one(number))
            return False
        if kind == ROW and number < len(table.rows):
            return self._propagate(case, self.row(number))
        if kind == COUNT and number < len(table.rows):
            return self._count(case, self.row(number))
        if kind == PACK and 0 < number < len(table.groups) - 2:
            return self._pack(case, table.rows[table.groups[number] : table.groups[number + 1]])
        if kind == MAP and number in table.symmetries:
            self._images = list(map(table.symmetries[number].__getitem__, self._images))
            return False
        if kind == MIRROR and number < len(self.cases) and self.may_mirror:
            return self._mirror(case, self.cases[: number + 1])
        return None

    def row(self, number: int) -> BitRow:
        return self.goal if number == GOAL else self.table.rows[number]

    def slack(self, row: BitRow) -> int:
        """By how much the row holds if each free variable is at its best."""
        case = self.cases[-1]
        return row.limit - sum(
            each * (variables & (case.ones if each > 0 else case.ones | case.free)).bit_count()
            for each, variables in row.terms.items()
        )

    def _propagate(self, case: Case, row: BitRow) -> bool:
        """A variable that would take more than the slack is 0."""
        slack = self.slack(row)
        case.free &= ~sum(variables for each, variables in row.terms.items() if each > slack)
        return slack < 0

    def gains(self) -> dict[int, int]:
        """How many unmet needs each free variable is in."""
        case, meets = self.cases[-1], self.table.meets
        return {number: (meets[number] & case.unmet).bit_count() for number in members(case.free)}

    def _count(self, case: Case, row: BitRow) -> bool | None:
        """The row has room for so many more 1s, and these must meet all needs."""
        counted, least = row.with_sign(1)
        if not counted or self.table.in_needs & ~counted:
            return None
        room, gains = max(self.slack(row) // least, 0), self.gains()
        largest = sorted(gains.values(), reverse=True)[:room]
        surplus = sum(largest) - case.unmet.bit_count()
        if 0 < room == len(largest):  # a variable that is 1 takes the place of the last of those
            useless = sum(1 << at for at, gain in gains.items() if largest[-1] - gain > surplus)
            case.free &= ~(useless & counted)
        return surplus < 0

    def _pack(self, case: Case, group: Sequence[BitRow]) -> bool:
        """Of the free variables that the goal wants, each row of the group allows only one."""
        wanted, least = self.goal.with_sign(-1)
        wanted &= case.free
        lost = 0
        for row in group:
            lost += max((row.terms.get(1, 0) & wanted).bit_count() - 1, 0)
            wanted &= ~row.terms.get(1, 0)
        return lost * least > self.slack(self.goal)

    def _mirror(self, case: Case, above: Sequence[Case]) -> bool | None:
        """If the images of a case's assumptions are 1, then those of its 0s are 0."""
        images, self._images = self._images, range(len(self._images))
        if not all(case.ones >> images[each.assumed] & 1 for each in above[1:]):
            return None
        zeros = self.all & ~above[-1].free & ~above[-1].ones
        mirrored = sum(1 << images[number] for number in members(zeros))
        case.free &= ~mirrored
        return mirrored & case.ones != 0


def inflated(steps: bytes) -> bytes:
    """The steps, in four bytes each."""
    reader = zlib.decompressobj()
    try:
        words = reader.decompress(steps, 4 * MAX_STEPS + 1)
    except zlib.error:
        raise Rejected("some decisions are not compressed by zlib") from None
    if len(words) % 4 or not reader.eof or reader.unused_data:
        raise Rejected(f"some decisions are damaged, or pass the limit of {MAX_STEPS:,} steps")
    return words
