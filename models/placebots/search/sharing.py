"""A tree for long searches: it goes on from an earlier one, and lends open leaves to helpers.

An open leaf is a task. A helper works on a few for a moment, and sends back the subtrees that it
grew. Their leaves that are still open wait here again, so a hard leaf spreads over many helpers.
"""

import math
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any, NamedTuple

import numpy as np

from placebots.reduction.arrays import Array
from placebots.search import grafting
from placebots.search.crew import Crew
from placebots.search.effort import Effort
from placebots.search.grafting import Parcel, Path, Shoot, renumbered
from placebots.search.helping import Kit, Shipment
from placebots.search.incumbent import Incumbent
from placebots.search.nodes import Node, Waiting, steps_of
from placebots.search.proof import CONTRADICTION, Given, Priced, Proposed, Searched, State
from placebots.search.separation import Family, When
from placebots.search.system import NO_PLACEMENT, Bound
from placebots.search.tree import Tree

MOST_LEAVES = 24  # in one task
FIRST_SHARED = 0.3  # work of a tree, before which helpers would cost more than they bring
LOCAL_SHARE = 0.05  # of a task's work, for local search
LOCAL_PERIOD = 0.2  # work between two local searches
MOST_STRETCH, STRETCH_PER_WORK = 4, 0.2  # of a task, as its tree grows older
MOST_OVERRUN = 6  # a task goes on until its first split, for up to so many times its seconds
PAUSE = 0.02  # seconds, while all of a tree's open leaves are lent
TERMS_OF_STEP = 3  # in a certificate, besides its prices or its variables
GROWTH = 0.05  # of a tree, before its size is taken again
MOST_IDLE_TERMS = 500_000  # in the pool's cuts, which each round of cuts goes through
_NOTHING = np.zeros(0, np.int64)
_CLOSED = Priced(_NOTHING, _NOTHING, [], CONTRADICTION, NO_PLACEMENT)

Finding = tuple[Any, Priced]  # anything else that a helper reports, with a leaf that it concerns


@dataclass(frozen=True)
class Task:
    shipment: Shipment
    seed: int
    seconds: float
    most_seconds: float
    most_nodes: float
    floor: Bound
    point: Array | None
    cuts: Parcel
    leaves: Sequence[tuple[Path, Priced]]
    pseudocosts: Array


class Report(NamedTuple):
    subtrees: list[list[Shoot]]
    cuts: Parcel
    point: Array | None
    findings: list[Finding]
    pseudocosts: Array  # what the task has added to them
    terms: int
    effort: Effort


class SharedTree(Tree):
    """With no crew and nothing grafted, it takes exactly the steps of a `Tree`."""

    def __init__(
        self,
        incumbent: Incumbent,
        families: Mapping[str, Family],
        effort: Effort,
        seed: int = 0,
        floor: Bound = NO_PLACEMENT,
    ) -> None:
        super().__init__(incumbent, families, effort, seed, floor)
        self._crew: Crew | None = None
        self.size = 0  # about how many terms its steps have
        self._measures_at = 0.0
        self._retires_at = MOST_IDLE_TERMS
        self._lent: dict[int, list[Node]] = {}  # by the task's seed
        self._seed = seed
        self._shares_at = effort.work + FIRST_SHARED

    @property
    def bound(self) -> Bound:
        lent = (node.leaf.bound for nodes in self._lent.values() for node in nodes)
        return max([super().bound, *lent])

    @property
    def has_work(self) -> bool:
        return super().bound > self.enough

    @property
    def open_leaves(self) -> int:
        nodes = [self._node, *self._waiting, *(n for each in self._lent.values() for n in each)]
        return sum(node.leaf.bound > self.enough for node in nodes)

    def share(self, crew: Crew, kit: Kit, is_idle: Callable[[], bool]) -> None:
        """`is_idle` says that no other tree has work for this thread, which may then wait."""
        self._crew = crew
        self._kit = kit
        self._is_idle = is_idle

    @cached_property
    def _shipment(self) -> Shipment:
        return Shipment.of(self.system, self._kit)

    def state(self, is_whole: bool = False) -> State:
        steps = steps_of(self.root, self.enough if is_whole else self.bound)
        return State(self.incumbent.point, self.pool, steps, self.bound)

    def restore(self, shoots: Sequence[Shoot]) -> None:
        """Go on from an earlier tree, whose rows are in the pool. This one must be new."""
        leaves = grafting.graft(self.root, shoots)
        self._measure()
        if self.root.fork is not None:
            self._seek(leaves)
            self._shares_at = 0

    def _measure(self) -> None:
        sizes = [
            len(shoot.fork.variables)
            if shoot.fork
            else len(shoot.leaf.rows) + len(shoot.leaf.assumed)
            for shoot in grafting.shoots_of(self.root)
        ]
        self.size = sum(sizes) + TERMS_OF_STEP * len(sizes)
        self._measures_at = self.effort.nodes + GROWTH * len(sizes)

    def _retire_cuts(self) -> None:
        """The older half of the idle ones, but none that was dear, or that the problem may need."""
        pool = self.pool
        needs_given = any(each.when == When.ALWAYS for each in self.separator.families.values())
        kept = (Searched, Proposed, Given) if needs_given else (Searched, Proposed)
        is_idle = np.diff(pool.matrix.indptr) > 0
        is_idle[: pool.own_rows] = is_idle[self.lp.rows] = is_idle[self.root.leaf.rows] = False
        idle = np.flatnonzero(is_idle).tolist()
        rows = [row for row in idle if not isinstance(pool.origins[row], kept)]
        pool.retire(np.array(rows[: len(rows) // 2], np.int64))
        self._retires_at = pool.terms_of_cuts + MOST_IDLE_TERMS // 2

    def _seek(self, nodes: Sequence[Node]) -> None:
        """Work below these nodes, and not at the root."""
        self._node = Node(_CLOSED)
        self._wait(nodes)

    def _wait(self, nodes: Sequence[Node]) -> None:
        for node in nodes:
            if node.leaf.bound > self.enough:
                self._waiting.push(node)

    def step(self) -> None:
        if (crew := self._crew) is not None:
            crew.collect()
            if self._waiting and crew.idle and self.effort.work > self._shares_at:
                self._lend(crew)
            if self._lent and not self.has_work:
                crew.collect(PAUSE if self._is_idle() else 0)
                self.effort.work += PAUSE
        super().step()
        if self.effort.nodes >= self._measures_at:
            self._measure()
        if self.pool.terms_of_cuts > self._retires_at:
            self._retire_cuts()

    def hand_over(self, crew: Crew) -> None:
        """Lend the present leaf too, which may be the root, while another tree has its turn."""
        self._seek([self._node])
        if self.has_work:
            self._lend(crew, own_share=0)

    def _lend(self, crew: Crew, own_share: int = 1) -> None:
        """Deal out the oldest of the weakest leaves, which tend to hold the most work."""
        nodes = [node for node in self._waiting if node.leaf.bound > self.enough]
        order = sorted(range(len(nodes)), key=lambda place: -nodes[place].leaf.bound)
        each = min(math.ceil(len(nodes) / (crew.idle + own_share)), MOST_LEAVES)
        tasks = min(crew.idle, len(nodes))
        lent = order[: tasks * each]
        self._waiting = Waiting(self.system.mean_gain)
        self._wait([nodes[place] for place in sorted(order[len(lent) :])])
        # While leaves are scarce, they should come back soon, to be dealt out again.
        is_scarce = own_share and len(nodes) <= 2 * tasks
        stretch = 1 / 4 if is_scarce else min(1 + STRETCH_PER_WORK * self.effort.work, MOST_STRETCH)
        seconds = crew.seconds * stretch
        seconds = max(seconds, self._shipment.least_seconds)
        for first in range(tasks):
            self._send(crew, [nodes[place] for place in sorted(lent[first::tasks])], seconds)

    def _send(self, crew: Crew, nodes: list[Node], seconds: float) -> None:
        pool, effort = self.pool, self.effort
        self._seed += 1
        self._lent[self._seed] = nodes
        cited = np.concatenate([node.leaf.rows for node in (self.root, *nodes)])
        rows = np.unique(cited[cited >= pool.own_rows])
        cuts = Parcel(rows, pool.matrix[rows], pool.limits[rows], [Given(None)] * len(rows))
        task = Task(
            self._shipment,
            self._seed,
            seconds,
            min(MOST_OVERRUN * seconds, effort.seconds_left / 2),
            (effort.most_nodes - effort.nodes) / (crew.slots + 1),
            self.enough,
            self.incumbent.point,
            cuts,
            [(grafting.path_to(node), node.leaf) for node in nodes],
            self.branching.pseudocosts.copy(),
        )
        known = np.concatenate([np.arange(pool.own_rows), rows])
        crew.start(grow, task, partial(self._receive, self._seed, known))

    def _receive(self, number: int, known: Array, report: Report | None) -> None:
        nodes = self._lent.pop(number)
        if report is None:
            self._wait(nodes)
            return
        numbers = grafting.unpack(report.cuts, self.pool, known)
        if report.point is not None:
            self.incumbent.offer(report.point[: self.system.cells])
        for node, shoots in zip(nodes, report.subtrees, strict=True):
            own = [shoot._replace(leaf=renumbered(shoot.leaf, numbers)) for shoot in shoots]
            self._wait(grafting.graft(node, own))
        self._accept([(found, renumbered(leaf, numbers)) for found, leaf in report.findings])
        self.branching.pseudocosts += report.pseudocosts
        self.terms += report.terms
        self.effort.include(report.effort)
        self._is_out_of_nodes |= self.effort.nodes + 2 * len(nodes) > self.effort.most_nodes

    # A kind of tree that finds more than leaves and a best point overrides these two.

    def _findings(self) -> list[Finding]:
        return []

    def _accept(self, findings: list[Finding]) -> None: ...

    def _perform(self, task: Task, until: float) -> Report:
        pool, effort = self.pool, self.effort
        numbers = grafting.unpack(task.cuts, pool, np.arange(pool.own_rows))
        first = len(pool.limits)
        tops = [grafting.end_of(self.root, path) for path, _ in task.leaves]
        for top, (_, leaf) in zip(tops, task.leaves, strict=True):
            top.leaf = renumbered(leaf, numbers)
        self._seek(tops)
        self.branching.pseudocosts[:] = task.pseudocosts
        self.incumbent.start()
        improved_at = effort.work
        while self.can_go_on and (time.monotonic() < until or not effort.nodes):
            super().step()
            if (work := effort.work - improved_at) > LOCAL_PERIOD:
                self.incumbent.improve(LOCAL_SHARE * work, self.bound, self.relaxed)
                improved_at = effort.work
        subtrees = [list(grafting.shoots_of(top)) for top in tops]
        findings = self._findings()
        leaves = [shoot.leaf for shoots in subtrees for shoot in shoots]
        cuts = grafting.cited_cuts(pool, [*leaves, *(leaf for _, leaf in findings)], first)
        learnt = self.branching.pseudocosts - task.pseudocosts
        return Report(subtrees, cuts, self.incumbent.point, findings, learnt, self.terms, effort)


def grow(task: Task) -> Report:
    """In a helper."""
    incumbent, kit, effort = task.shipment.opened(task.point, task.most_seconds)
    effort.most_nodes = task.most_nodes
    tree = kit.plant(incumbent, kit.families, effort, task.seed, task.floor)
    return tree._perform(task, time.monotonic() + task.seconds)
