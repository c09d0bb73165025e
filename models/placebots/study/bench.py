"""`bench`: do a study's missing runs, one at a time, in threads or on a Dask cluster."""

import logging
import os
import shlex
from collections import defaultdict, deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager, suppress
from copy import copy
from functools import cache, partial
from itertools import groupby
from multiprocessing.pool import ThreadPool
from pathlib import Path
from queue import SimpleQueue
from typing import Any, NamedTuple

from placebots.api.check import recheck_record
from placebots.errors import InputError, whole
from placebots.io.answers import stored
from placebots.io.files import StrPath
from placebots.model.claim import Status
from placebots.problem import Shape
from placebots.process import connect
from placebots.run.methods import Method
from placebots.run.runner import Best
from placebots.study import environment
from placebots.study.records import Manifest
from placebots.study.spec import Instance, Study, read_study
from placebots.study.store import Store, add_readme, board_file, open_store, proof_file, read_result
from placebots.study.tasks import Finished, Task, perform, plan
from placebots.text import counted

CLUSTER_SLOTS = 2000  # Dask queues what its workers cannot take yet


def _silent(*_: object) -> None:
    pass


def bench(
    study: StrPath,
    out: StrPath,
    *,
    jobs: int = 1,
    scheduler: str | None = None,
    retry: bool = False,
    note: Callable[[str], object] = _silent,
    progress: Callable[[int, int, str], object] = _silent,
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
    if whole("jobs", jobs, 1, 1024) > 1 and scheduler:
        raise InputError("choose one of --jobs and --scheduler: a cluster's workers set its pace")
    design = read_study(study)
    if scheduler:
        note(f"waiting for a worker at {scheduler}")
    with _executor(jobs, scheduler) as executor:
        tasks, left_out = plan(design, executor.versions)
        for each in left_out:
            note(str(each))
        manifest = Manifest(
            command=_command(study, out, jobs, scheduler),
            study=design.text,
            methods=_sources(design.methods),
            runs=[task.key for task in tasks],
            title=design.keys.title,
            time=design.keys.time,
            baseline=design.keys.baseline,
            labels=design.keys.labels,
            left_out=left_out,
        )
        with open_store(Path(out)) as store:
            _store_boards(store, design)
            store.put_manifest(manifest)
            add_readme(store.folder, manifest)
            todo = _still_to_do(store, tasks, retry, note)
            done = len(tasks) - len(todo)
            progress(done, len(tasks), "running")
            for line, result, _ in _perform_all(_queues(store, tasks, todo), executor):
                store.put_run(line, result)
                done += 1
                progress(done, len(tasks), f"last {line['method']} on {line['name']}")
    return len(todo)


def _command(study: StrPath, out: StrPath, jobs: int, scheduler: str | None) -> str:
    words = ["placebots", "bench", os.fspath(study), "--out", os.fspath(out)]
    if scheduler:
        words += ["--scheduler", scheduler]
    if jobs > 1:
        words += ["--jobs", str(jobs)]
    return shlex.join(words)


def _sources(methods: Iterable[Method]) -> dict[str, str | None]:
    """The text of each user's method, and of the modules that it imports from its folder."""
    sources: dict[str, str | None] = {}
    for method in methods:
        if method.plugin is None:
            sources[method.name] = None
            continue
        sources[method.name] = str(method.plugin.payload)
        for path, text in method.plugin.neighbours:
            inside = os.path.relpath(path, os.path.dirname(method.plugin.filename))
            sources[os.path.join(os.path.dirname(method.name), inside)] = text
    return sources


def _store_boards(store: Store, study: Study) -> None:
    for instance in study.instances:
        name = board_file(instance.board.sha256)
        if not store.has(name):
            store.put(name, stored(instance.board))


def _still_to_do(
    store: Store, tasks: list[Task], retry: bool, note: Callable[[str], object]
) -> list[Task]:
    todo = []
    lost_proofs = 0
    for task in tasks:
        earlier = store.runs.get(task.key)
        if earlier is None or (retry and earlier["status"] == Status.ERROR):
            todo.append(task)
        elif not store.has(proof_file(task.key)):  # only that file held the placement
            todo.append(task)
            lost_proofs += 1
    if others := store.runs.keys() - {task.key for task in tasks}:
        note(f"kept, but no longer in the study or its report: {counted(len(others), 'run')}")
    if lost_proofs:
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
    """A queue for each instance, with what its stored runs have proved."""
    stored_keys = defaultdict(list)
    for task in tasks:
        if task.key in store.runs:
            stored_keys[task.instance].append(task.key)
    for instance, own in groupby(todo, key=lambda task: task.instance):
        queue = _Queue(instance, own)
        if queue.shares_proof:
            _recall(store, stored_keys[instance], queue.known)
        yield queue


def _recall(store: Store, keys: list[str], known: Best) -> None:
    """Verify stored results into `known`, so that a resumed study does not search again."""
    seen = set()
    for key in keys:
        run = store.runs[key]
        figures = run["status"], run["value"], run["bound"], run.get("better_value")
        if known.verdict.proved or figures in seen:  # most runs of a board share one proof
            continue
        with suppress(ValueError, TypeError, LookupError):  # a lost or damaged file
            record = read_result(store.folder, key)
            _, verdict = recheck_record(known.board, record, known.rules)
            known.add_run(verdict, record["claimed"])
            if not verdict.failed:
                seen.add(figures)


# Called in the main thread. Gives a run's result, or None if it has started the run again.
Collect = Callable[[], Finished | None]
Notify = Callable[[Collect], None]


class _Executor(NamedTuple):
    """`submit(task, known, notify)` calls `notify` once the run can be collected."""

    submit: Callable[[Task, Best, Notify], None]
    slots: int  # how many runs may be submitted and not yet collected
    versions: dict[str, str]  # where the runs happen


def _perform_all(queues: Iterator[_Queue], executor: _Executor) -> Iterator[Finished]:
    """Keep the executor's slots filled, and yield each run as it ends."""
    opened: list[_Queue] = []  # those with waiting runs
    running: dict[str, _Queue] = {}  # by the task's key
    ready: SimpleQueue[Collect] = SimpleQueue()
    while True:
        while len(running) < executor.slots:
            queue = next((each for each in opened if each.may_start), None)
            if queue is None:
                if (queue := next(queues, None)) is None:
                    break
                opened.append(queue)
            task = queue.waiting.popleft()
            queue.running += 1
            if not queue.waiting:
                opened.remove(queue)
            running[task.key] = queue
            executor.submit(task, copy(queue.known), ready.put)
        if not running:
            return
        collect = ready.get()
        if finished := collect():
            yield finished
            running.pop(finished.line["key"]).end(finished)


@contextmanager
def _executor(jobs: int, scheduler: str | None) -> Iterator[_Executor]:
    if scheduler:
        with _connected(scheduler) as client:
            versions = client.submit(_versions_there, pure=False).result()
            yield _Executor(partial(_on_cluster, client), CLUSTER_SLOTS, versions)
    elif jobs > 1:
        with ThreadPool(jobs) as pool:  # unlike a ThreadPoolExecutor, it does not wait on Ctrl-C
            yield _Executor(partial(_in_thread, pool), jobs, environment.versions())
    else:
        yield _Executor(_in_main_thread, 1, environment.versions())


def _in_main_thread(task: Task, known: Best, notify: Notify) -> None:
    """Nothing else runs meanwhile, and Ctrl-C ends the run."""
    notify(partial(perform, task, known))


def _in_thread(pool: ThreadPool, task: Task, known: Best, notify: Notify) -> None:
    """The thread only supervises a worker process."""

    def done(_: object) -> None:
        notify(lambda: pending.get())

    pending = pool.apply_async(perform, (task, known), callback=done, error_callback=done)


def _on_cluster(client: Any, task: Task, known: Best, notify: Notify, retry: bool = True) -> None:
    """A run that is lost with its Dask worker gets a second try."""
    from distributed import KilledWorker

    def collect(future: Any) -> Finished | None:
        try:
            finished: Finished = future.result()
            if not (retry and _was_signalled(finished)):
                return finished
        except KilledWorker:
            if not retry:
                name = f"{task.method.name}, {task.instance.name}"
                raise InputError(f"workers keep dying on {name}") from None
        finally:
            future.release()
        _on_cluster(client, task, known, notify, retry=False)
        return None

    submitted = client.submit(_perform_there, task, known, pure=False)
    submitted.add_done_callback(lambda future: notify(partial(collect, future)))


@contextmanager
def _connected(address: str) -> Iterator[Any]:
    client = connect(address)
    log = logging.getLogger("distributed.client")
    try:
        yield client
    except CancelledError:
        raise InputError("the scheduler is lost; the same command resumes the study") from None
    except (ImportError, RuntimeError) as error:
        raise InputError(f"is placebots installed on the scheduler and workers? {error}") from None
    finally:
        # Dask logs a traceback if the client is closed while it tries to reconnect.
        was_disabled, log.disabled = log.disabled, True
        client.close()
        log.disabled = was_disabled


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
