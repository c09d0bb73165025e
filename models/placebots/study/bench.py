"""Running a study, or what is left of it."""

import json
import os
import shlex
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from placebots.errors import InputError, whole
from placebots.formats.dialects import DEFAULT, DIALECTS
from placebots.formats.text import StrPath
from placebots.formats.writing import write
from placebots.result import SCHEMA
from placebots.study.runners import Runner, cluster, local
from placebots.study.spec import read_study
from placebots.study.store import MANIFEST, Store, open_store
from placebots.study.tasks import Record, Task, plan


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


def bench(study: StrPath, out: StrPath, *, jobs: int = 1, scheduler: str | None = None) -> int:
    """Do the runs that `out` lacks, and return how many. `report` and `load_runs` read them."""
    with open_study(study, out, jobs, scheduler) as campaign:
        return sum(1 for _ in campaign.runs())


@contextmanager
def open_study(path: StrPath, out: StrPath, jobs: int, scheduler: str | None) -> Iterator[Campaign]:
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
            manifest = {
                "schema": SCHEMA,
                "command": shlex.join(command),
                "study": study.text,
                "methods": {m.name: m.plugin and m.plugin.payload for m in study.methods},
                "runs": [task.key for task in tasks],
            }
            store.put(MANIFEST, json.dumps(manifest, indent=1) + "\n")
            todo = [task for task in tasks if task.key not in store.keys]
            yield Campaign(store, runner, len(tasks), todo, notes)
