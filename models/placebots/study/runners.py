"""Where runs happen, on this machine or on a Dask cluster, and in which order."""

from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager
from copy import copy
from functools import cache
from itertools import groupby
from multiprocessing.pool import ThreadPool
from queue import SimpleQueue
from typing import Any, Protocol

from placebots.errors import InputError
from placebots.problem import Shape
from placebots.process import connect
from placebots.run.runner import Best
from placebots.study import environment
from placebots.study.spec import Instance
from placebots.study.tasks import Finished, Task, perform


class Runner(Protocol):
    versions: dict[str, str]  # where the runs happen
    slots: int  # how many runs may have started and not yet finished

    def start(self, task: Task, known: Best) -> None: ...

    def next_finished(self) -> Finished: ...


@contextmanager
def open_runner(jobs: int, scheduler: str | None) -> Iterator[Runner]:
    if scheduler:
        with _connected(scheduler) as client:
            yield _Cluster(client)
    elif jobs > 1:
        with ThreadPool(jobs) as pool:
            yield _Threads(pool, jobs)
    else:
        yield _OneAtATime()


class _OneAtATime:
    """In the caller's thread, so that nothing else runs meanwhile and Ctrl-C ends the run."""

    def __init__(self) -> None:
        self.versions = environment.versions()
        self.slots = 1

    def start(self, task: Task, known: Best) -> None:
        self._finished = perform(task, known)

    def next_finished(self) -> Finished:
        return self._finished


class _Threads:
    """Each thread only supervises a process."""

    def __init__(self, pool: ThreadPool, jobs: int) -> None:
        self.versions = environment.versions()
        self.slots = jobs
        self._pool = pool
        self._ended: SimpleQueue[Finished | BaseException] = SimpleQueue()

    def start(self, task: Task, known: Best) -> None:
        report = self._ended.put
        self._pool.apply_async(perform, (task, known), callback=report, error_callback=report)

    def next_finished(self) -> Finished:
        ended = self._ended.get()
        if isinstance(ended, BaseException):
            raise ended
        return ended


@contextmanager
def _connected(address: str) -> Iterator[Any]:
    client = connect(address)
    try:
        yield client
    except CancelledError:
        raise InputError("the scheduler is lost; the same command resumes the study") from None
    except (ImportError, RuntimeError) as error:
        raise InputError(f"is placebots installed on the scheduler and workers? {error}") from None
    finally:
        client.close()


class _Cluster:
    """A task carries its board and the text of a user's method, so no disk need be shared."""

    def __init__(self, client: Any) -> None:
        from distributed import as_completed

        self.versions = client.submit(_versions_there, pure=False).result()
        self.slots = 2000  # Dask queues what its workers cannot take yet
        self._client = client
        self._futures = as_completed(loop=client.loop)
        self._started: dict[Any, tuple[Task, Best]] = {}  # by future
        self._repeated: set[str] = set()

    def start(self, task: Task, known: Best) -> None:
        future = self._client.submit(_perform_there, task, known, pure=False)
        self._started[future] = task, known
        self._futures.add(future)

    def next_finished(self) -> Finished:
        """A run that was lost with its worker gets a second try."""
        from distributed import KilledWorker

        while True:
            future = next(self._futures)
            task, known = self._started.pop(future)
            is_last_try = task.key in self._repeated
            try:
                finished: Finished = future.result()
                if is_last_try or not _was_signalled(finished):
                    return finished
            except KilledWorker:
                if is_last_try:
                    raise InputError(
                        f"workers keep dying on {task.method.name}, {task.instance.name}"
                    ) from None
            finally:
                future.release()
            self._repeated.add(task.key)
            self.start(task, known)


def _was_signalled(finished: Finished) -> bool:
    """A batch system ends a worker by signalling all its processes, the run's included."""
    reason: str = finished.line["reason"] or ""
    return reason.endswith(("by SIGTERM", "by SIGKILL"))


@cache
def _versions_there() -> dict[str, str]:
    return environment.versions()


def _perform_there(task: Task, known: Best) -> Finished:
    for name, version in environment.relevant(_versions_there(), task.method).items():
        if version != task.versions[name]:
            raise InputError(f"the workers differ in {name}: {version} and {task.versions[name]}")
    return perform(task, known)


Recall = Callable[[Instance, Best], None]  # adds what the stored runs found


class _Turn:
    """The runs on one board, from the start of the first to the end of the last."""

    def __init__(self, instance: Instance, tasks: Iterator[Task], recall: Recall) -> None:
        self.problem = instance.problem()
        self.waiting = deque(tasks)
        self.running = 0
        self.ended = 0
        # The proof of a matching or a flow takes no search, so there each run has its own.
        self.shares_proof = Shape.FLOW not in self.problem.structure
        self.known = Best(instance.board, instance.rules)
        if self.shares_proof:
            recall(instance, self.known)

    @property
    def may_start(self) -> bool:
        if not self.waiting:
            return False
        if self.known.searched or not self.shares_proof:
            return True
        # The first run goes alone. Each that ends with no answer lets one more go beside the next.
        return self.running <= self.ended

    def start(self) -> Task:
        self.running += 1
        return self.waiting.popleft()

    def end(self, finished: Finished) -> None:
        self.running -= 1
        self.ended += 1
        if self.shares_proof and self.waiting:
            self.known.add(finished.best.verdict)
            self.known.searched |= finished.best.searched


def perform_all(tasks: list[Task], runner: Runner, recall: Recall) -> Iterator[Finished]:
    """Each run as it ends. Those on one board must stand together in `tasks`."""
    boards = groupby(tasks, key=lambda task: task.instance)
    unopened = (_Turn(instance, own, recall) for instance, own in boards)
    opened: list[_Turn] = []
    running: dict[str, _Turn] = {}  # by the task's key
    while True:
        while len(running) < runner.slots:
            turn = next((turn for turn in opened if turn.may_start), None)
            if turn is None:
                if (turn := next(unopened, None)) is None:
                    break
                opened.append(turn)
            task = turn.start()
            if not turn.waiting:
                opened.remove(turn)
            running[task.key] = turn
            runner.start(task, copy(turn.known))
        if not running:
            return
        finished = runner.next_finished()
        yield finished
        running.pop(finished.line["key"]).end(finished)
