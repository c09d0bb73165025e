"""Running a study, or what is left of it."""

import os
import shlex
from collections import defaultdict
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path

from placebots.api.check import recheck_record
from placebots.errors import InputError, whole
from placebots.io.answers import stored
from placebots.io.files import StrPath
from placebots.model.claim import Status
from placebots.run.methods import Method
from placebots.run.runner import Best
from placebots.study.records import Manifest
from placebots.study.runners import Recall, open_runner, perform_all
from placebots.study.spec import Instance, Study, read_study
from placebots.study.store import Store, add_readme, board_file, open_store, proof_file, read_result
from placebots.study.tasks import Task, plan
from placebots.text import counted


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
    with open_runner(jobs, scheduler) as runner:
        tasks, left_out = plan(design, runner.versions)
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
            for line, result, _ in perform_all(todo, runner, _recaller(store, tasks)):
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


def _recaller(store: Store, tasks: list[Task]) -> Recall:
    """So that a resumed or extended study does not search again for the proofs that it has."""
    stored_keys = defaultdict(list)
    for task in tasks:
        if task.key in store.runs:
            stored_keys[task.instance].append(task.key)

    def recall(instance: Instance, known: Best) -> None:
        seen = set()
        for key in stored_keys[instance]:
            run = store.runs[key]
            figures = run["status"], run["value"], run["bound"], run.get("better_value")
            if known.verdict.proved or figures in seen:  # most runs of a board share one proof
                continue
            with suppress(ValueError, TypeError, LookupError):  # a lost or damaged file
                record = read_result(store.folder, key)
                _, verdict = recheck_record(instance.board, record, instance.rules)
                known.add_run(verdict, record["claimed"])
                if not verdict.failed:
                    seen.add(figures)

    return recall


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
