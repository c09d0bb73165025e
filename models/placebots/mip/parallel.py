"""Parallel tree search: send the best-bound open nodes to workers, and merge their subtrees.

A worker searches a few nodes for a moment, and returns their subtrees. The leaves that are still
open join the queue again, so a hard node spreads over many workers. Workers are processes, here or
on a Dask cluster, since a tree holds Python's lock for most of its time.

This module wraps `Tree` and `Solver`. A search on one thread does not import it.
"""

import math
import os
import pickle
import sys
import threading
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import CancelledError, Future, ProcessPoolExecutor
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from dataclasses import dataclass, field, replace
from functools import cache, cached_property, lru_cache, partial
from multiprocessing import get_context
from queue import Empty, SimpleQueue
from typing import Any, NamedTuple

import highspy
import numpy as np

from placebots.arrays import Array, Matrix
from placebots.limits import Limits, Tally, now
from placebots.mip.cutpool import (
    CutPool,
    Cuts,
    DualBound,
    ExplicitProof,
    KnownRow,
    Leaf,
    Origin,
    SubMipProof,
    ZeroHalfCut,
)
from placebots.mip.incumbent import Incumbent
from placebots.mip.nodes import (
    Node,
    NodeQueue,
    NodeRecord,
    Path,
    attach_subtree,
    path_to,
    subtree_records,
)
from placebots.mip.parameters import PARALLEL, Parameters
from placebots.mip.separation import LazyConstraints, LazyPool, Separator
from placebots.mip.solver import ComponentSearch, Solver, separators_for
from placebots.mip.system import Bound, System
from placebots.mip.tree import Tree
from placebots.process import connect

ALONE = "note: the search goes on alone, as its workers fail"
SILENT = "note: the search goes on alone, as the scheduler does not answer"
NO_WORKERS = "note: the cluster has no workers yet, so the search begins alone"

# Called in the search's own thread with a task's result, or with None if the task was lost.
Receiver = Callable[[Any], None]


class Workers:
    """An executor that survives lost tasks. `slots` says how many tasks can run just now."""

    def __init__(
        self, submit: Callable[..., Future[Any]], slots: Callable[[], int], seconds: float
    ) -> None:
        self.seconds = seconds  # that a task should take
        self._submit = submit
        self._slots = slots
        self._running: set[Future[Any]] = set()
        self._awaited: dict[Future[Any], tuple[Receiver, float]] = {}  # with when it was sent
        self._ended: SimpleQueue[Future[Any]] = SimpleQueue()
        self._failures = 0

    @property
    def slots(self) -> int:
        return self._slots() if self._failures < PARALLEL.max_failures else 0

    @property
    def idle(self) -> int:
        return max(self.slots - len(self._running), 0)

    def start(self, function: Callable[..., Any], task: object, receiver: Receiver) -> None:
        try:
            future = self._submit(function, task)
        except (RuntimeError, OSError) as error:  # the pool is broken, or the scheduler has gone
            future = Future()
            future.set_exception(error)
        self._running.add(future)
        self._awaited[future] = receiver, now()
        future.add_done_callback(self._ended.put)

    def collect(self, seconds: float = 0) -> None:
        """Pass finished results to their receivers, and wait so long for the first."""
        if seconds or not self.slots:
            self._give_up(now() - (PARALLEL.patience if self.slots else 0))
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
            if self._failures == PARALLEL.max_failures:
                print(f"{ALONE}: {type(error).__name__}: {error}", file=sys.stderr)
            return None
        if self._failures < PARALLEL.max_failures:
            self._failures = 0
        return result


def start_workers(threads: int, scheduler: str | None) -> AbstractContextManager[Workers]:
    """On a Dask cluster, or else in forks. The search's own process is one of `threads`."""
    return _in_forks(threads - 1) if scheduler is None else _on_cluster(scheduler)


@contextmanager
def _in_forks(count: int) -> Iterator[Workers]:
    """They start with the first task, so they inherit the loaded kernels."""

    @cache
    def pool() -> ProcessPoolExecutor:
        highspy.Highs.resetGlobalScheduler(True)  # its threads would be missing in a fork
        forks = ProcessPoolExecutor(count, get_context("fork"))
        stack.callback(forks.shutdown, wait=False, cancel_futures=True)
        return forks

    with ExitStack() as stack:
        yield Workers(lambda *task: pool().submit(*task), lambda: count, PARALLEL.local_seconds)


@contextmanager
def _on_cluster(address: str) -> Iterator[Workers]:
    """A thread asks the scheduler for its slots, so one that hangs holds nothing up."""
    client, is_over = connect(address), threading.Event()

    def asked() -> int | None:
        with suppress(OSError, RuntimeError, CancelledError):
            return sum(client.nthreads(callback_timeout=PARALLEL.scheduler_patience).values())
        return None

    slots = asked()

    def watch() -> None:
        nonlocal slots
        while not is_over.wait(1):
            before, slots = slots, asked()
            if slots is None and before is not None and not is_over.is_set():
                print(SILENT, file=sys.stderr)

    if not slots:
        print(NO_WORKERS, file=sys.stderr)
    threading.Thread(target=watch, daemon=True).start()
    try:
        submit = client.get_executor(pure=False).submit
        yield Workers(submit, lambda: slots or 0, PARALLEL.cluster_seconds)
    finally:
        is_over.set()
        with suppress(TimeoutError):
            client.close(timeout=0.5)


class WorkerSetup(NamedTuple):
    """How a worker builds its own search of a system."""

    parameters: Parameters
    lazy_constraints: Callable[[Limits], LazyConstraints] | None = None
    separators: Mapping[str, Separator] | None = None  # by default those of `parameters`
    new_tree: Callable[..., Tree] = Tree


@dataclass(frozen=True)
class PackedSystem:
    """A system and its setup. They go with each task, so that a worker may join at any time."""

    key: bytes
    data: bytes = field(compare=False, repr=False)

    @classmethod
    def of(cls, system: System, setup: WorkerSetup) -> "PackedSystem":
        return cls(os.urandom(16), pickle.dumps((system, setup)))

    @property
    def min_seconds(self) -> float:
        return len(self.data) / PARALLEL.bytes_per_second

    def load(self, point: Array | None, seconds: float) -> tuple[Incumbent, WorkerSetup, Limits]:
        """The heuristics keep their state from task to task. The limits count this task alone."""
        incumbent, setup, limits = _unpickled(self, threading.get_ident())
        limits.work, limits.nodes, limits.tallies = 0.0, 0, defaultdict(Tally)
        limits.deadline = now() + seconds
        if point is not None:
            incumbent.submit(point[: incumbent.system.cells])
        return incumbent, setup, limits


@lru_cache(16)
def _unpickled(packed: PackedSystem, thread: int) -> tuple[Incumbent, WorkerSetup, Limits]:
    system, setup = pickle.loads(packed.data)
    limits = Limits()
    lazy = setup.lazy_constraints and LazyPool(system, setup.lazy_constraints(limits))
    setup = setup._replace(separators=setup.separators or separators_for(setup.parameters, lazy))
    seed = int.from_bytes(os.urandom(4))
    return Incumbent(system, setup.parameters, limits, seed, lazy), setup, limits


class PackedCuts(NamedTuple):
    """Some cuts of a pool, with the row numbers that they have there."""

    rows: Array
    matrix: Matrix
    rhs: Array
    origins: Sequence[Origin]


class Task(NamedTuple):
    """Open nodes for a worker to search."""

    system: PackedSystem
    seed: int
    seconds: float
    max_seconds: float
    max_nodes: float
    cutoff: Bound
    point: Array | None
    cuts: PackedCuts
    leaves: Sequence[tuple[Path, Leaf]]
    backtracks: bool
    pseudocosts: Array


class TaskResult(NamedTuple):
    subtrees: list[list[NodeRecord]]  # one for each of the task's nodes
    cuts: PackedCuts
    point: Array | None
    solutions: list[Array]
    pseudocosts: Array  # what the task has added to them
    terms: int
    limits: Limits


class ParallelSolver:
    """Gives idle workers open nodes, or else unvisited components, or else heuristics to run."""

    def __init__(self, solver: Solver, workers: Workers, setup: WorkerSetup) -> None:
        self._solver = solver
        self._workers = workers
        self._setup = setup
        self._system = PackedSystem.of(solver.system, setup)
        self._trees: dict[Tree, ParallelTree] = {}
        self._heuristic_tasks = 0
        solver.on_start = self._wrap

    def steps(self) -> Iterator[None]:
        """As `Solver.steps`."""
        solver = self._solver
        for _ in solver.steps():
            if self._has_idle_worker() and sum(tree.open_leaves for tree in solver.trees) < 2:
                self._send_heuristics()
            yield

    def _wrap(self, search: ComponentSearch) -> None:
        self._trees[search.tree] = parallel = ParallelTree(search.tree, self._workers, self._setup)
        search.step = partial(self._step, parallel)

    def _step(self, parallel: "ParallelTree") -> None:
        for labels in self._solver.unvisited:
            while labels and self._has_idle_worker():  # workers begin with the largest
                self._trees[self._solver.search_of(labels.pop()).tree].delegate_all()
        parallel.step(may_wait=lambda: not any(tree.has_work for tree in self._trees))

    def _has_idle_worker(self) -> bool:
        if self._solver.limits.work < PARALLEL.ramp_up_work:
            return False
        self._workers.collect()
        return self._workers.idle > 0

    def _send_heuristics(self) -> None:
        solver, workers = self._solver, self._workers
        seconds = max(workers.seconds / 2, self._system.min_seconds)
        seconds = min(seconds, solver.limits.seconds_left / 4)
        for _ in range(min(workers.idle, PARALLEL.max_heuristic_tasks - self._heuristic_tasks)):
            self._heuristic_tasks += 1
            task = self._system, solver.incumbent.point, seconds, solver.bound
            workers.start(_run_heuristics, task, self._receive)

    def _receive(self, result: tuple[Array | None, Limits] | None) -> None:
        self._heuristic_tasks -= 1
        if result is not None:
            point, limits = result
            self._solver.limits.include(limits)
            if point is not None:
                self._solver.incumbent.submit(point[: self._solver.system.cells])


def _run_heuristics(
    task: tuple[PackedSystem, Array | None, float, Bound],
) -> tuple[Array | None, Limits]:
    system, point, seconds, bound = task
    incumbent, _, limits = system.load(point, seconds)
    incumbent.improve(seconds, bound)
    return incumbent.point, limits


class ParallelTree:
    """Steps a tree, and between its steps exchanges nodes and subtrees with the workers."""

    def __init__(self, tree: Tree, workers: Workers, setup: WorkerSetup) -> None:
        self._tree = tree
        self._workers = workers
        self._setup = setup
        self._tasks = 0
        self._waited = 0.0
        self._ramps_up_at = tree.limits.work + PARALLEL.ramp_up_work

    @cached_property
    def _system(self) -> PackedSystem:
        return PackedSystem.of(self._tree.system, self._setup)

    def step(self, may_wait: Callable[[], bool] = lambda: True) -> None:
        """`may_wait` says that no other tree has work for this thread."""
        tree, workers = self._tree, self._workers
        workers.collect()
        is_ramped_up = tree.is_warm_started or tree.limits.work > self._ramps_up_at
        if tree.queue and workers.idle and is_ramped_up:
            self._delegate(own_share=1)
        if tree.delegated and not tree.has_work:
            waits = may_wait()
            if waits and self._waited > PARALLEL.waiting_share * workers.slots * tree.limits.work:
                tree.enqueue(tree.delegated.popitem()[1])  # its own LP is warm, and so is faster
            else:
                workers.collect(PARALLEL.pause * waits)
                self._waited += PARALLEL.pause * waits
                tree.limits.work += PARALLEL.pause
        tree.step()

    def delegate_all(self) -> None:
        """Send the current node too, which may be the root, while another tree is searched here."""
        self._tree.continue_at([self._tree.node])
        if self._tree.has_work:
            self._delegate(own_share=0)

    def _delegate(self, own_share: int) -> None:
        """Send the best-bound nodes, the oldest first, since those tend to hold the most work."""
        tree, idle = self._tree, self._workers.idle
        nodes = [node for node in tree.queue if node.leaf.bound > tree.cutoff]
        order = sorted(range(len(nodes)), key=lambda place: -nodes[place].leaf.bound)
        each = min(math.ceil(len(nodes) / (idle + own_share)), PARALLEL.max_task_nodes)
        tasks = min(idle, len(nodes))
        sent = order[: tasks * each]
        tree.queue = NodeQueue(tree.system.objective_scale)
        tree.enqueue(nodes[place] for place in sorted(order[len(sent) :]))
        stretch = min(1 + PARALLEL.stretch_per_work * tree.limits.work, PARALLEL.max_stretch)
        if own_share and len(nodes) <= 2 * tasks:  # scarce nodes should come back soon
            stretch = 1 / 4
        seconds = max(self._workers.seconds * stretch, self._system.min_seconds)
        for first in range(tasks):
            self._send([nodes[place] for place in sorted(sent[first::tasks])], seconds)

    def _send(self, nodes: list[Node], seconds: float) -> None:
        tree, pool, limits = self._tree, self._tree.pool, self._tree.limits
        self._tasks += 1
        tree.delegated[self._tasks] = nodes
        cited = np.concatenate([node.leaf.rows for node in (tree.root, *nodes)])
        rows = np.unique(cited[cited >= pool.model_rows])
        task = Task(
            self._system,
            tree.seed + self._tasks,
            seconds,
            min(PARALLEL.max_overrun * seconds, limits.seconds_left / 2),
            (limits.max_nodes - limits.nodes) / (self._workers.slots + 1),
            tree.cutoff,
            tree.incumbent.point,
            PackedCuts(rows, pool.matrix[rows], pool.rhs[rows], [KnownRow(None)] * len(rows)),
            [(path_to(node), node.leaf) for node in nodes],
            tree.backtracks,
            tree.branching.pseudocosts.copy(),
        )
        known = np.concatenate([np.arange(pool.model_rows), rows])
        self._workers.start(run_task, task, partial(self._merge, self._tasks, known))

    def _merge(self, number: int, known: Array, result: TaskResult | None) -> None:
        tree = self._tree
        nodes = tree.delegated.pop(number, [])  # none if they were taken back
        if result is not None and result.point is not None:
            tree.incumbent.submit(result.point[: tree.system.cells])
        if result is None or not nodes:
            tree.enqueue(nodes)
            return
        numbers = _unpack_cuts(result.cuts, tree.pool, known)
        for node, records in zip(nodes, result.subtrees, strict=True):
            own = [record._replace(leaf=_renumbered(record.leaf, numbers)) for record in records]
            tree.enqueue(attach_subtree(node, own))
        tree.branching.pseudocosts += result.pseudocosts
        tree.solutions += result.solutions
        tree.terms += result.terms
        tree.limits.include(result.limits)
        tree.is_out_of_nodes |= tree.limits.nodes + 2 * len(nodes) > tree.limits.max_nodes


def run_task(task: Task) -> TaskResult:
    """In a worker: rebuild the paths to the task's nodes, and search below them."""
    incumbent, setup, limits = task.system.load(task.point, task.max_seconds)
    limits.max_nodes = task.max_nodes
    tree = setup.new_tree(incumbent, setup.separators, limits, task.seed, task.cutoff)
    until, pool = now() + task.seconds, tree.pool
    numbers = _unpack_cuts(task.cuts, pool, np.arange(pool.model_rows))
    first_new_row = len(pool.rhs)
    tops = [_node_at(tree.root, path) for path, _ in task.leaves]
    for top, (_, leaf) in zip(tops, task.leaves, strict=True):
        top.leaf = _renumbered(leaf, numbers)
    tree.continue_at(tops)
    tree.backtracks = task.backtracks
    tree.branching.pseudocosts[:] = task.pseudocosts
    incumbent.start()
    improved_at = limits.work
    while tree.can_continue and (now() < until or not limits.nodes):
        tree.process_node()
        if (work := limits.work - improved_at) > PARALLEL.heuristic_period:
            incumbent.improve(PARALLEL.heuristic_share * work, tree.bound, tree.relaxed)
            improved_at = limits.work
    subtrees = [list(subtree_records(top)) for top in tops]
    leaves = [record.leaf for records in subtrees for record in records]
    cuts = _pack_cuts(pool, leaves, first_new_row)
    learnt = tree.branching.pseudocosts - task.pseudocosts
    return TaskResult(subtrees, cuts, incumbent.point, tree.solutions, learnt, tree.terms, limits)


def _node_at(root: Node, path: Path) -> Node:
    """The branchings on the way are made if the tree lacks them."""
    node = root
    for branch, side in path:
        node = (node.children or node.split(branch, 0.0))[side]
    return node


def _pack_cuts(pool: CutPool, leaves: Iterable[Leaf], first: int) -> PackedCuts:
    """The cuts from row `first` on that the leaves cite, directly or through other cuts."""
    cited = np.concatenate([np.zeros(0, np.int64), *(leaf.rows for leaf in leaves)])
    unread = np.unique(cited[cited >= first]).tolist()
    origins: dict[int, Origin] = {}
    while unread:
        if (row := unread.pop()) >= first and row not in origins:
            origins[row] = origin = pool.origins[row]
            if isinstance(origin, ZeroHalfCut):
                unread += origin.rows.tolist()
            elif isinstance(origin, SubMipProof):
                unread += origin.sub.rows.tolist()
            elif isinstance(origin, ExplicitProof):  # write it now, or its system would be pickled
                origins[row] = replace(origin, steps=partial(list, origin.steps()))
    rows = np.array(sorted(origins), np.int64)
    return PackedCuts(rows, pool.matrix[rows], pool.rhs[rows], [origins[row] for row in rows])


def _unpack_cuts(cuts: PackedCuts, pool: CutPool, known: Array) -> Array:
    """Add the cuts, and map the sender's row numbers to ours. `known` maps its first rows."""
    numbers = np.zeros(max(len(known), cuts.rows.max(initial=-1) + 1), np.int64)
    numbers[: len(known)] = known
    # Several workers may find the same lazy constraint.
    named = {origin: row for row, origin in pool.origins.items() if isinstance(origin, KnownRow)}
    held = [named.get(each, -1) if isinstance(each, KnownRow) else -1 for each in cuts.origins]
    numbers[cuts.rows] = held
    new = np.flatnonzero(numbers[cuts.rows] < 0)
    numbers[cuts.rows[new]] = len(pool.rhs) + np.arange(len(new))

    def origin(place: int) -> Origin:
        match sent := cuts.origins[place]:
            case ZeroHalfCut(rows, uppers):
                return ZeroHalfCut(numbers[rows], uppers)
            case SubMipProof(sub=sub):
                return replace(sent, sub=sub._replace(rows=numbers[sub.rows]))
        return sent

    if len(new):
        pool.add(Cuts(cuts.matrix, cuts.rhs, origin).only(new))
    return numbers


def _renumbered(leaf: Leaf, numbers: Array) -> Leaf:
    return leaf._replace(rows=numbers[leaf.rows]) if isinstance(leaf, DualBound) else leaf
