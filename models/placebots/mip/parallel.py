"""Parallel tree search: send the best-bound open nodes to workers, and merge their subtrees.

An open leaf is a task. A helper works on a few for a moment, and sends back the subtrees that it
grew. Their leaves that are still open wait here again, so a hard leaf spreads over many helpers.
"""

import math
import os
import pickle
import sys
import threading
import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import CancelledError, Future
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache, partial
from queue import Empty, SimpleQueue
from typing import Any, NamedTuple

import numpy as np

from placebots.arrays import Array, Matrix
from placebots.limits import Limits, Tally
from placebots.mip.cutpool import CutPool, Cuts
from placebots.mip.incumbent import Incumbent
from placebots.mip.nodes import Node, Waiting, steps_of
from placebots.mip.parameters import Parameters
from placebots.mip.proof import (
    CONTRADICTION,
    Argued,
    Branch,
    Given,
    HalfOf,
    Origin,
    Priced,
    Proposed,
    Searched,
    State,
)
from placebots.mip.separation import Lazy, Missing, Separator, When
from placebots.mip.system import NO_PLACEMENT, Bound, System
from placebots.mip.tree import Tree

MOST_FAILURES = 3  # in a row, after which the search goes on alone
PATIENCE = 10.0  # seconds; a search with nothing else to do then takes a task back
ALONE = "note: the search goes on alone, as its helpers fail"

# Called in the search's own thread with a task's result, or with None if the task was lost.
Receiver = Callable[[Any], None]


class Crew:
    """`slots` says how many tasks can run at once just now. A task should take about `seconds`."""

    def __init__(
        self, submit: Callable[..., Future[Any]], slots: Callable[[], int], seconds: float
    ) -> None:
        self.seconds = seconds
        self._submit = submit
        self._slots = slots
        self._running: set[Future[Any]] = set()
        self._awaited: dict[Future[Any], tuple[Receiver, float]] = {}  # with when it was sent
        self._ended: SimpleQueue[Future[Any]] = SimpleQueue()
        self._failures = 0

    @property
    def slots(self) -> int:
        return self._slots() if self._failures < MOST_FAILURES else 0

    @property
    def idle(self) -> int:
        return max(self.slots - len(self._running), 0)

    def start(self, task: Callable[..., Any], argument: object, receiver: Receiver) -> None:
        try:
            future = self._submit(task, argument)
        except (RuntimeError, OSError) as error:  # the pool is broken, or the scheduler has gone
            future = Future()
            future.set_exception(error)
        self._running.add(future)
        self._awaited[future] = receiver, time.monotonic()
        future.add_done_callback(self._ended.put)

    def collect(self, seconds: float = 0) -> None:
        """Hand over the results that are in, and wait so long for the first."""
        if seconds or not self.slots:
            self._give_up(time.monotonic() - (PATIENCE if self.slots else 0))
        while self._running and (seconds or not self._ended.empty()):
            try:
                future = self._ended.get(timeout=seconds)
            except Empty:
                return
            seconds = 0
            self._running.remove(future)
            if future in self._awaited:
                receiver, _ = self._awaited.pop(future)
                receiver(self._result(future))

    def _give_up(self, sent_before: float) -> None:
        for future, (receiver, sent) in list(self._awaited.items()):
            if sent <= sent_before:
                del self._awaited[future]
                receiver(None)

    def _result(self, future: Future[Any]) -> Any:
        try:
            result = future.result()
        except (Exception, CancelledError) as error:
            self._failures += 1
            if self._failures == MOST_FAILURES:
                print(f"{ALONE}: {type(error).__name__}: {error}", file=sys.stderr)
            return None
        if self._failures < MOST_FAILURES:
            self._failures = 0
        return result


Path = list[tuple[Branch, int]]  # from the root: each split, and the side of it


class Shoot(NamedTuple):
    """A node without its links. In a list, a fork is followed by its two subtrees."""

    leaf: Priced
    fork: Branch | None = None
    value: float = 0.0
    objective: float = np.inf


def path_to(node: Node) -> Path:
    path = []
    while node.parent is not None and node.parent.fork is not None:
        path.append((node.parent.fork, node.side))
        node = node.parent
    return path[::-1]


def end_of(root: Node, path: Path) -> Node:
    """The node at the path's end. The splits on the way are made if the tree lacks them."""
    node = root
    for fork, side in path:
        node = (node.children or node.split(fork, 0.0))[side]
    return node


def shoots_of(top: Node) -> Iterator[Shoot]:
    stack = [top]
    while stack:
        node = stack.pop()
        yield Shoot(node.leaf, node.fork, node.value, node.objective)
        stack += reversed(node.children)


def graft(top: Node, shoots: Iterable[Shoot]) -> list[Node]:
    """Grow the subtree on a leaf, and give its own leaves."""
    leaves = []
    stack = [top]
    for shoot in shoots:
        node = stack.pop()
        node.leaf, node.objective = shoot.leaf, shoot.objective
        if shoot.fork is None:
            leaves.append(node)
        else:
            stack += reversed(node.split(shoot.fork, shoot.value))
    return leaves


class Parcel(NamedTuple):
    """Some cuts of a pool, with the numbers that they have there."""

    rows: Array
    matrix: Matrix
    rhs: Array
    origins: Sequence[Origin]


def cited_cuts(pool: CutPool, leaves: Iterable[Priced], first: int) -> Parcel:
    """The cuts from `first` on that the leaves rest on, directly or through others."""
    cited = np.concatenate([np.zeros(0, np.int64), *(leaf.rows for leaf in leaves)])
    unread = np.unique(cited[cited >= first]).tolist()
    origins: dict[int, Origin] = {}
    while unread:
        if (row := unread.pop()) >= first and row not in origins:
            origins[row] = origin = pool.origins[row]
            if isinstance(origin, HalfOf):
                unread += origin.rows.tolist()
            elif isinstance(origin, Searched):
                unread += origin.piece.rows.tolist()
            elif isinstance(origin, Argued):  # its steps, so that the system need not travel too
                origins[row] = Argued(origin.family, partial(list, origin.steps()), origin.terms)
    rows = np.array(sorted(origins), np.int64)
    return Parcel(rows, pool.matrix[rows], pool.rhs[rows], [origins[row] for row in rows.tolist()])


def unpack(parcel: Parcel, pool: CutPool, known: Array) -> Array:
    """Add the cuts. `known` has our numbers for the sender's first rows; the result has all."""
    numbers = np.zeros(max(len(known), parcel.rows.max(initial=-1) + 1), np.int64)
    numbers[: len(known)] = known
    # Several helpers may find one row of the problem.
    named = {origin: row for row, origin in pool.origins.items() if isinstance(origin, Given)}
    held = [named.get(each, -1) if isinstance(each, Given) else -1 for each in parcel.origins]
    numbers[parcel.rows] = held
    new = np.flatnonzero(numbers[parcel.rows] < 0)
    numbers[parcel.rows[new]] = len(pool.rhs) + np.arange(len(new))

    def origin(place: int) -> Origin:
        match sent := parcel.origins[place]:
            case HalfOf(rows, uppers):
                return HalfOf(numbers[rows], uppers)
            case Searched(piece=piece):
                return replace(sent, piece=piece._replace(rows=numbers[piece.rows]))
        return sent

    if len(new):
        pool.add(Cuts(parcel.matrix, parcel.rhs, origin).only(new))
    return numbers


def renumbered(leaf: Priced, numbers: Array) -> Priced:
    return leaf._replace(rows=numbers[leaf.rows]) if len(leaf.rows) else leaf


BYTES_PER_SECOND = 2e6  # a task takes so long that sending its system costs little
MOST_SCOUTS = 16  # more would find the same, and not be free when there are leaves to lend


class Kit(NamedTuple):
    """How a helper is to search a system."""

    parameters: Parameters
    families: Mapping[str, Separator]
    plant: Callable[..., "SharedTree"]
    missing: Callable[[Limits], Missing] | None = None


@dataclass(frozen=True)
class Shipment:
    """A system and its kit. They go with each task, so that a worker may join at any time."""

    key: bytes
    packed: bytes = field(compare=False, repr=False)

    @classmethod
    def of(cls, system: System, kit: Kit) -> "Shipment":
        return cls(os.urandom(16), pickle.dumps((system, kit)))

    @property
    def least_seconds(self) -> float:
        return len(self.packed) / BYTES_PER_SECOND

    def opened(self, point: Array | None, seconds: float) -> tuple[Incumbent, Kit, Limits]:
        """The local searches go on from task to task, and the effort counts this task alone."""
        incumbent, kit, limits = _unpacked(self, threading.get_ident())
        limits.work, limits.nodes, limits.tallies = 0.0, 0, defaultdict(Tally)
        limits.deadline = time.monotonic() + seconds
        if point is not None:
            incumbent.offer(point[: incumbent.system.cells])
        return incumbent, kit, limits


@lru_cache(16)
def _unpacked(shipment: Shipment, thread: int) -> tuple[Incumbent, Kit, Limits]:
    system, kit = pickle.loads(shipment.packed)
    limits, lazy = Limits(), None
    if kit.missing is not None:
        lazy = Lazy(system, kit.missing(limits))
        kit = kit._replace(families={lazy.missing.name: lazy.family, **kit.families})
    seed = int.from_bytes(os.urandom(4))
    return Incumbent(system, kit.parameters, limits, seed, lazy), kit, limits


class Scouts:
    """Sends helpers that have nothing else to do on local searches of their own."""

    def __init__(self, crew: Crew, incumbent: Incumbent, limits: Limits, kit: Kit) -> None:
        self._crew = crew
        self._incumbent = incumbent
        self._effort = limits
        self._shipment = Shipment.of(incumbent.system, kit)
        self._out = 0

    def send(self, enough: Bound) -> None:
        seconds = max(self._crew.seconds / 2, self._shipment.least_seconds)
        seconds = min(seconds, self._effort.seconds_left / 4)
        for _ in range(min(self._crew.idle, MOST_SCOUTS - self._out)):
            self._out += 1
            task = self._shipment, self._incumbent.point, seconds, enough
            self._crew.start(_scout, task, self._receive)

    def _receive(self, report: tuple[Array | None, Limits] | None) -> None:
        self._out -= 1
        if report is not None:
            point, limits = report
            self._effort.include(limits)
            if point is not None:
                self._incumbent.offer(point[: self._incumbent.system.cells])


def _scout(task: tuple[Shipment, Array | None, float, Bound]) -> tuple[Array | None, Limits]:
    shipment, point, seconds, enough = task
    incumbent, _, limits = shipment.opened(point, seconds)
    incumbent.improve(seconds, enough)
    return incumbent.point, limits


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
    max_nodes: float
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
    limits: Limits


class SharedTree(Tree):
    """With no crew and nothing grafted, it takes exactly the steps of a `Tree`."""

    def __init__(
        self,
        incumbent: Incumbent,
        families: Mapping[str, Separator],
        limits: Limits,
        seed: int = 0,
        floor: Bound = NO_PLACEMENT,
    ) -> None:
        super().__init__(incumbent, families, limits, seed, floor)
        self._crew: Crew | None = None
        self.size = 0  # about how many terms its steps have
        self._measures_at = 0.0
        self._retires_at = MOST_IDLE_TERMS
        self._lent: dict[int, list[Node]] = {}  # by the task's seed
        self._seed = seed
        self._shares_at = limits.work + FIRST_SHARED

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
        leaves = graft(self.root, shoots)
        self._measure()
        if self.root.fork is not None:
            self._seek(leaves)
            self._shares_at = 0

    def _measure(self) -> None:
        sizes = [
            len(shoot.fork.variables)
            if shoot.fork
            else len(shoot.leaf.rows) + len(shoot.leaf.assumed)
            for shoot in shoots_of(self.root)
        ]
        self.size = sum(sizes) + TERMS_OF_STEP * len(sizes)
        self._measures_at = self.limits.nodes + GROWTH * len(sizes)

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
            if self._waiting and crew.idle and self.limits.work > self._shares_at:
                self._lend(crew)
            if self._lent and not self.has_work:
                crew.collect(PAUSE if self._is_idle() else 0)
                self.limits.work += PAUSE
        super().step()
        if self.limits.nodes >= self._measures_at:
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
        stretch = 1 / 4 if is_scarce else min(1 + STRETCH_PER_WORK * self.limits.work, MOST_STRETCH)
        seconds = crew.seconds * stretch
        seconds = max(seconds, self._shipment.least_seconds)
        for first in range(tasks):
            self._send(crew, [nodes[place] for place in sorted(lent[first::tasks])], seconds)

    def _send(self, crew: Crew, nodes: list[Node], seconds: float) -> None:
        pool, limits = self.pool, self.limits
        self._seed += 1
        self._lent[self._seed] = nodes
        cited = np.concatenate([node.leaf.rows for node in (self.root, *nodes)])
        rows = np.unique(cited[cited >= pool.own_rows])
        cuts = Parcel(rows, pool.matrix[rows], pool.rhs[rows], [Given(None)] * len(rows))
        task = Task(
            self._shipment,
            self._seed,
            seconds,
            min(MOST_OVERRUN * seconds, limits.seconds_left / 2),
            (limits.max_nodes - limits.nodes) / (crew.slots + 1),
            self.enough,
            self.incumbent.point,
            cuts,
            [(path_to(node), node.leaf) for node in nodes],
            self.branching.pseudocosts.copy(),
        )
        known = np.concatenate([np.arange(pool.own_rows), rows])
        crew.start(grow, task, partial(self._receive, self._seed, known))

    def _receive(self, number: int, known: Array, report: Report | None) -> None:
        nodes = self._lent.pop(number)
        if report is None:
            self._wait(nodes)
            return
        numbers = unpack(report.cuts, self.pool, known)
        if report.point is not None:
            self.incumbent.offer(report.point[: self.system.cells])
        for node, shoots in zip(nodes, report.subtrees, strict=True):
            own = [shoot._replace(leaf=renumbered(shoot.leaf, numbers)) for shoot in shoots]
            self._wait(graft(node, own))
        self._accept([(found, renumbered(leaf, numbers)) for found, leaf in report.findings])
        self.branching.pseudocosts += report.pseudocosts
        self.terms += report.terms
        self.limits.include(report.limits)
        self._is_out_of_nodes |= self.limits.nodes + 2 * len(nodes) > self.limits.max_nodes

    # A kind of tree that finds more than leaves and a best point overrides these two.

    def _findings(self) -> list[Finding]:
        return []

    def _accept(self, findings: list[Finding]) -> None: ...

    def _perform(self, task: Task, until: float) -> Report:
        pool, limits = self.pool, self.limits
        numbers = unpack(task.cuts, pool, np.arange(pool.own_rows))
        first = len(pool.rhs)
        tops = [end_of(self.root, path) for path, _ in task.leaves]
        for top, (_, leaf) in zip(tops, task.leaves, strict=True):
            top.leaf = renumbered(leaf, numbers)
        self._seek(tops)
        self.branching.pseudocosts[:] = task.pseudocosts
        self.incumbent.start()
        improved_at = limits.work
        while self.can_go_on and (time.monotonic() < until or not limits.nodes):
            super().step()
            if (work := limits.work - improved_at) > LOCAL_PERIOD:
                self.incumbent.improve(LOCAL_SHARE * work, self.bound, self.relaxed)
                improved_at = limits.work
        subtrees = [list(shoots_of(top)) for top in tops]
        findings = self._findings()
        leaves = [shoot.leaf for shoots in subtrees for shoot in shoots]
        cuts = cited_cuts(pool, [*leaves, *(leaf for _, leaf in findings)], first)
        learnt = self.branching.pseudocosts - task.pseudocosts
        return Report(subtrees, cuts, self.incumbent.point, findings, learnt, self.terms, limits)


def grow(task: Task) -> Report:
    """In a helper."""
    incumbent, kit, limits = task.shipment.opened(task.point, task.most_seconds)
    limits.max_nodes = task.max_nodes
    tree = kit.plant(incumbent, kit.families, limits, task.seed, task.floor)
    return tree._perform(task, time.monotonic() + task.seconds)
