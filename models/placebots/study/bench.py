"""Running a study, or what is left of it."""

import json
import os
import shlex
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from placebots.formats.dialects import DEFAULT, DIALECTS
from placebots.formats.text import StrPath
from placebots.formats.writing import write
from placebots.solving.catalog import Method
from placebots.study.runners import Runner, cluster, local
from placebots.study.spec import read_study
from placebots.study.store import Store, open_store
from placebots.study.tasks import Record, Task, plan
from placebots.values.errors import InputError, counted, whole
from placebots.values.result import SCHEMA


@dataclass(frozen=True)
class Campaign:
    store: Store
    runner: Runner
    total: int
    todo: list[Task]
    notes: list[str]

    def runs(self) -> Iterator[Record]:
        """Each run, once it is safely stored."""
        for line, result in self.runner.perform_all(self.todo):
            self.store.put(f"proofs/{line['key']}.json", json.dumps(result) + "\n")
            self.store.append(line)
            yield line


def bench(
    study: StrPath,
    out: StrPath,
    *,
    jobs: int = 1,
    scheduler: str | None = None,
    retry: bool = False,
) -> int:
    """Do the runs that `out` lacks, and return how many. `report` and `load_runs` read them."""
    with open_study(study, out, jobs, scheduler, retry) as campaign:
        return sum(1 for _ in campaign.runs())


@contextmanager
def open_study(
    path: StrPath, out: StrPath, jobs: int, scheduler: str | None, retry: bool
) -> Iterator[Campaign]:
    if whole("jobs", jobs, 1, 1024) > 1 and scheduler:
        raise InputError("choose one of --jobs and --scheduler: a cluster's workers set its pace")
    study = read_study(path)
    with cluster(scheduler) if scheduler else local(jobs) as runner:
        tasks, notes = plan(study, runner.versions)
        with open_store(Path(out)) as store:
            for board in {instance.board for instance in study.instances}:
                if not (store.folder / (name := f"boards/{board.sha256}.txt")).exists():
                    store.put(name, write([board], DIALECTS[DEFAULT]))
            where = ["--scheduler", scheduler] if scheduler else ["--jobs", str(jobs)] * (jobs > 1)
            command = ["placebots", "bench", os.fspath(path), "--out", os.fspath(out), *where]
            manifest: Record = {
                "schema": SCHEMA,
                "command": shlex.join(command),
                "study": study.text,
                "methods": dict(pair for method in study.methods for pair in _sources(method)),
                "runs": [task.key for task in tasks],
            }
            store.put_manifest(manifest)
            if others := len(store.statuses.keys() - set(manifest["runs"])):
                notes.append(
                    f"kept, but no longer in the study or its report: {counted(others, 'run')}"
                )
            again = (None, "error") if retry else (None,)
            todo = [task for task in tasks if store.statuses.get(task.key) in again]
            yield Campaign(store, runner, len(tasks), todo, notes)


def _sources(method: Method) -> Iterator[tuple[str, object]]:
    """The text of a user's method, and of the neighbours that it imports."""
    yield method.name, method.plugin and method.plugin.payload
    if method.plugin:
        for path, text in method.plugin.neighbours:
            inside = os.path.relpath(path, os.path.dirname(method.plugin.filename))
            yield os.path.join(os.path.dirname(method.name), inside), text
