"""A study's folder. Whenever the writer dies, what it had finished is there, once.

runs.jsonl only grows, by one flushed line per run. Other files appear whole, by a rename.
"""

import fcntl
import hashlib
import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from io import FileIO
from pathlib import Path
from typing import Any

from placebots.formats.saved import check_schema
from placebots.formats.text import Line, load
from placebots.values.errors import InputError

RUNS, MANIFEST = "runs.jsonl", "study.json"
WRITTEN = (MANIFEST, "report.html", "boards", "proofs", "earlier", "tables", "figures")
NEEDED = {
    *("key", "method", "board", "rules", "profile", "seed", "time_limit", "status", "claimed"),
    *("value", "reason", "timed_out", "seconds", "nodes", "lp_bound", "versions", "machine"),
    *("name", "family", "weights_file", "rows", "cols"),
}


def read_runs(folder: Path) -> tuple[list[dict[str, Any]], Line | None]:
    """The runs, and the last line if it is torn."""
    text = load(folder / RUNS)
    lines, runs = list(text.lines("")), list[dict[str, Any]]()
    for line in lines:
        try:
            record = json.loads(line.text)
            check_schema(record)
            if missing := NEEDED - record.keys():
                raise InputError(f"the run has no {min(missing)!r}")
        except json.JSONDecodeError as error:
            if line is lines[-1] and line.text.lstrip()[0] in "{\0":
                return runs, line
            raise text.error(line, f"broken JSON: {error.msg}") from None
        except InputError as error:
            raise text.error(line, str(error)) from None
        runs.append(record)
    return runs, None


def read_manifest(folder: Path) -> dict[str, Any]:
    text = load(folder / MANIFEST)
    try:
        manifest: dict[str, Any] = json.loads(text.content)
        check_schema(manifest)
        if missing := {"command", "study", "methods", "runs"} - manifest.keys():
            raise InputError(f"it has no {min(missing)!r}")
    except ValueError as error:
        raise InputError(f"{text.name}: {error}; running bench again rewrites it") from None
    return manifest


class Store:
    """The one writer of a folder."""

    def __init__(self, folder: Path, log: FileIO) -> None:
        self.folder, self._log = folder, log
        runs, torn = read_runs(folder)
        self.statuses = {run["key"]: run["status"] for run in runs}
        log.seek(0)
        data = log.readall()
        if torn:
            log.truncate(data.rindex(torn.text.encode()))
        elif data and not data.endswith(b"\n"):
            log.write(b"\n")

    def put(self, name: str, content: str) -> None:
        path = self.folder / name
        path.parent.mkdir(exist_ok=True)
        draft = path.with_name(f"{path.name}.part")
        with open(draft, "wb") as file:
            file.write(content.encode())
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)

    def put_manifest(self, manifest: dict[str, Any]) -> None:
        """One that it replaces is kept, since the runs that it describes are."""
        content = json.dumps(manifest, indent=1) + "\n"
        if (path := self.folder / MANIFEST).exists() and (old := load(path).content) != content:
            self.put(f"earlier/{hashlib.sha256(old.encode()).hexdigest()[:16]}.json", old)
        self.put(MANIFEST, content)

    def append(self, run: dict[str, Any]) -> None:
        data = (json.dumps(run) + "\n").encode()
        while data:
            data = data[self._log.write(data) :]
        os.fsync(self._log.fileno())


@contextmanager
def open_store(folder: Path) -> Iterator[Store]:
    taken = [name for name in WRITTEN if os.path.exists(folder / name)]
    if taken and not os.path.exists(folder / RUNS):
        raise InputError(f"{folder} holds no study, and bench would write over its {taken[0]}")
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with open(folder / RUNS, "a+b", buffering=0) as log:
            try:
                fcntl.flock(log, fcntl.LOCK_EX | fcntl.LOCK_NB)  # it ends with its holder
            except BlockingIOError:
                raise InputError(f"{folder}: another bench is running in this folder") from None
            yield Store(folder, log)
    except OSError as error:
        raise InputError(
            f"{error.filename or folder}: {error.strerror}. "
            "Finished runs are kept, and the same command resumes"
        ) from None
