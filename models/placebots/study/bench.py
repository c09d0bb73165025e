"""`bench`: do a study's missing runs, one at a time, in threads or on a Dask cluster."""

import logging
from collections import Counter, defaultdict, deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager, nullcontext, suppress
from copy import copy
from functools import cache, partial
from itertools import groupby
from pathlib import Path
from queue import SimpleQueue
from threading import Thread
from typing import Any

from placebots.api.check import recheck_record
from placebots.errors import InputError, whole
from placebots.io.answers import stored
from placebots.io.files import StrPath, load
from placebots.model.claim import Status
from placebots.problem import Shape
from placebots.process import connect
from placebots.run.plugins import is_file
from placebots.run.runner import Best
from placebots.study import environment, publishing
from placebots.study.spec import Instance, read_study
from placebots.study.store import (
    Manifest,
    Record,
    Store,
    board_file,
    open_store,
    proof_file,
    read_result,
)
from placebots.study.tasks import Finished, Task, perform, plan
from placebots.text import counted

MAX_JOBS = 1024  # on a cluster too, where Dask queues what its workers cannot take yet

Perform = Callable[[Task, Best], Finished]


def bench(
    study: StrPath,
    out: StrPath,
    *,
    jobs: int = 1,
    scheduler: str | None = None,
    retry: bool = False,
    note: Callable[[str], object] = lambda *_: None,
    progress: Callable[[int, int, str], object] = lambda *_: None,
) -> int:
    r"""Do the runs of a study that a folder still lacks, and store each as it ends.

    Parameters
    ----------
    study : path
        The study file, in TOML.
    out : path
        The folder for runs, boards and proofs. `report` and `load_runs` read it.
    jobs : int
        How many runs go on at once. More than one disturbs timings.
    scheduler : str, optional
        The address of a Dask scheduler, whose workers then do the runs.
    retry : bool
        Whether runs that crashed are done again.
    note : callable, optional
        Called with each remark, such as that a method does not apply under some rules.
    progress : callable, optional
        Called as ``progress(done, total, doing)`` before the first run and after each one.

    Returns
    -------
    int
        The number of runs that this call did.

    Raises
    ------
    InputError
        If the study file is wrong, or the folder is in use, damaged or cannot be written.

    Examples
    --------
    >>> import pathlib, placebots
    >>> text = 'methods = ["matching"]\ngenerate = {family = "open", sizes = [2, 3]}'
    >>> _ = pathlib.Path("study.toml").write_text(text)
    >>> placebots.bench("study.toml", "results", note=print)
    2 of 2 runs to do
    2
    >>> placebots.bench("study.toml", "results")
    0
    """
    if whole("jobs", jobs, 1, MAX_JOBS) > 1 and scheduler:
        raise InputError("choose one of --jobs and --scheduler: a cluster's workers set its pace")
    design = read_study(study)
    if scheduler:
        note(f"waiting for a worker at {scheduler}")
    where = (
        _cluster(scheduler) if scheduler else nullcontext((perform, environment.versions(), jobs))
    )
    with where as (run, versions, at_once):
        tasks, left_out = plan(design, versions)
        for each in left_out:
            note(str(each))
        inputs = publishing.inputs(Path(study), design.keys.patterns)
        again = f"placebots bench {next(iter(inputs))} --out again"
        manifest = Manifest(
            command=f"{again} --jobs {jobs}" if jobs > 1 else again,
            study=design.text,
            methods={name: load(path).content for name, path in inputs.items() if is_file(name)},
            inputs=list(inputs),
            runs=[task.key for task in tasks],
            left_out=left_out,
            **design.keys.model_dump(include={"title", "time", "baseline", "labels"}),
        )
        with open_store(Path(out)) as store:
            for board in dict.fromkeys(each.board for each in design.instances):
                if not store.has(name := board_file(board.sha256)):
                    store.put(name, stored(board).encode())
            store.put_manifest(manifest, inputs)
            todo = _still_to_do(store, tasks, retry, note)
            done = len(tasks) - len(todo)
            progress(done, len(tasks), "running")
            slots = MAX_JOBS if scheduler else jobs
            for line, result, _ in _perform_all(_queues(store, tasks, todo), run, slots):
                store.put_run(line | {"jobs": at_once}, result)
                done += 1
                progress(done, len(tasks), f"last {line['method']} on {line['name']}")
    return len(todo)


def _still_to_do(
    store: Store, tasks: list[Task], retry: bool, note: Callable[[str], object]
) -> list[Task]:
    done = {key for key, run in store.runs.items() if not (retry and run["status"] == Status.ERROR)}
    todo = [task for task in tasks if task.key not in done or not store.has(proof_file(task.key))]
    if others := store.runs.keys() - {task.key for task in tasks}:
        note(f"kept, but no longer in the study or its report: {counted(len(others), 'run')}")
    if lost_proofs := sum(task.key in done for task in todo):
        note(f"to be done again, since the proof is missing: {counted(lost_proofs, 'run')}")
    note(f"{len(todo)} of {len(tasks)} runs to do")
    return todo


class _Queue:
    """The runs on one instance. The first goes alone, so that the others can use its proof."""

    def __init__(self, instance: Instance, tasks: Iterable[Task]) -> None:
        self.waiting = deque(tasks)
        self.running = 0
        self.ended = 0
        # The proof of a matching or a flow takes no search, so there each run has its own.
        self.shares_proof = Shape.FLOW not in instance.problem().structure
        self.known = Best(instance.board, instance.rules)

    @property
    def may_start(self) -> bool:
        # Each run that ends with no answer lets one more go beside the next.
        return self.known.searched or not self.shares_proof or self.running <= self.ended

    def end(self, finished: Finished) -> None:
        self.running -= 1
        self.ended += 1
        if self.shares_proof and self.waiting:
            self.known.add(finished.best.verdict)
            self.known.searched |= finished.best.searched


def _queues(store: Store, tasks: list[Task], todo: list[Task]) -> Iterator[_Queue]:
    """A queue for each instance. It knows what stored runs prove, so no search is done again."""
    earlier: defaultdict[Instance, list[Record]] = defaultdict(list)
    for task in tasks:
        if task.key in store.runs:
            earlier[task.instance].append(store.runs[task.key])
    for instance, own in groupby(todo, key=lambda task: task.instance):
        queue, seen = _Queue(instance, own), set()
        for run in earlier[instance] if queue.shares_proof else ():
            figures = run["status"], run["value"], run["bound"], run.get("better_value")
            if queue.known.verdict.proved or figures in seen:  # most runs share one proof
                continue
            with suppress(ValueError, TypeError, LookupError):  # a lost or damaged file
                record = read_result(store.folder / proof_file(run["key"]))
                _, verdict = recheck_record(instance.board, record, instance.rules)
                queue.known.add_run(verdict, record["claimed"])
                if not verdict.failed:
                    seen.add(figures)
        yield queue


def _perform_all(queues: Iterator[_Queue], run: Perform, slots: int) -> Iterator[Finished]:
    """Keep so many runs going, and yield each as it ends."""
    opened: list[_Queue] = []  # those with waiting runs
    ended: SimpleQueue[tuple[_Queue, Finished | BaseException]] = SimpleQueue()

    def work(queue: _Queue, task: Task, known: Best) -> None:
        try:
            ended.put((queue, run(task, known)))
        except BaseException as error:
            ended.put((queue, error))

    running = 0
    while True:
        while running < slots:
            queue = next((each for each in opened if each.may_start), None)
            if queue is None:
                if (queue := next(queues, None)) is None:
                    break
                opened.append(queue)
            # The thread only waits for another process. A lone run stays where Ctrl-C ends it.
            arguments = queue, queue.waiting.popleft(), copy(queue.known)
            thread = Thread(target=work, args=arguments, daemon=True)
            thread.start() if slots > 1 else thread.run()
            running += 1
            queue.running += 1
            if not queue.waiting:
                opened.remove(queue)
        if not running:
            return
        queue, outcome = ended.get()
        if isinstance(outcome, BaseException):
            raise outcome
        yield outcome
        running -= 1
        queue.end(outcome)


@contextmanager
def _cluster(address: str) -> Iterator[tuple[Perform, dict[str, str], int]]:
    """How to do a run on a Dask cluster, its versions, and the most runs that share a host."""
    client = connect(address)
    log = logging.getLogger("distributed.client")
    try:
        versions = client.submit(_versions_there, pure=False).result()
        hosts = Counter[str]()
        for worker, threads in client.nthreads().items():
            hosts[worker.rpartition(":")[0]] += threads
        yield partial(_on_cluster, client), versions, max(hosts.values(), default=1)
    except CancelledError:
        raise InputError("the scheduler is lost; the same command resumes the study") from None
    except (ImportError, RuntimeError) as error:
        raise InputError(f"is placebots installed on the scheduler and workers? {error}") from None
    finally:
        # Dask logs a traceback if the client is closed while it tries to reconnect.
        was_disabled, log.disabled = log.disabled, True
        client.close()
        log.disabled = was_disabled


def _on_cluster(client: Any, task: Task, known: Best) -> Finished:
    """A run that is lost with its Dask worker gets a second try."""
    from distributed import KilledWorker

    for is_last in (False, True):
        with suppress(KilledWorker):
            finished: Finished = client.submit(_perform_there, task, known, pure=False).result()
            # A batch system ends a worker by signalling all its processes, the run's included.
            if is_last or not str(finished.line["reason"]).endswith(("by SIGTERM", "by SIGKILL")):
                return finished
    raise InputError(f"workers keep dying on {task.method.name}, {task.instance.name}")


@cache
def _versions_there() -> dict[str, str]:
    return environment.versions()


def _perform_there(task: Task, known: Best) -> Finished:
    for name, version in environment.relevant(_versions_there(), task.method).items():
        if version != task.versions[name]:
            raise InputError(f"the workers differ in {name}: {version} and {task.versions[name]}")
    return perform(task, known)
