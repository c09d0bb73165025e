"""Read and write a study's folder. A writer that is killed loses no finished run.

runs.jsonl only grows, by one flushed line per run. Other files are replaced atomically.
"""

import hashlib
import json
import os
import textwrap
from collections.abc import Iterator
from contextlib import contextmanager
from io import FileIO
from pathlib import Path

from placebots.errors import InputError
from placebots.grids.reader import Line
from placebots.io.files import load, save
from placebots.io.maps import read
from placebots.io.saved import check_schema
from placebots.model.board import Board
from placebots.model.claim import SCHEMA
from placebots.study.records import Manifest, Record, Run, validated

RUNS = "runs.jsonl"
MANIFEST = "study.json"
README = "README.md"
REPORT = "report.html"
PAGES = "report-pages"
WRITTEN = (MANIFEST, REPORT, PAGES, "boards", "proofs", "earlier", "tables", "figures")
RESUMABLE = "Finished runs are kept, and the same command resumes"

# All that can change a run's outcome, apart from the machine.
IDENTITY = (
    *("method", "source", "board", "rules", "profile", "seed", "time_limit", "memory_limit"),
    *("versions", "threads", "params"),
)


def digest(data: object) -> str:
    return hashlib.sha256(json.dumps(data, sort_keys=True).encode()).hexdigest()


def key_of(run: Record) -> str:
    """Older runs lack the last fields, and so do their keys."""
    return digest({name: run[name] for name in IDENTITY if name in run})[:32]


def board_file(digest: str) -> str:
    return f"boards/{digest}.txt"


def proof_file(key: str) -> str:
    return f"proofs/{key}.json"


def read_board(folder: Path, digest: str) -> Board:
    return read(folder / board_file(digest))[0]


def read_result(folder: Path, key: str) -> Record:
    result: Record = json.loads(load(folder / proof_file(key)).content)
    return result


def parse_run(line: Line) -> Record:
    record: Record = json.loads(line.text)
    check_schema(record)
    validated(Run, record)
    return record


def read_runs(folder: Path) -> tuple[list[Record], Line | None]:
    """The runs, and the last line if it was only partly written."""
    text = load(folder / RUNS)
    lines = list(text.lines(""))
    runs: list[Record] = []
    remedy = "If you delete the line, bench does that run again"
    for line in lines:
        try:
            record = parse_run(line)
        except json.JSONDecodeError as error:
            # After a power cut, a file may end in zero bytes.
            if line is lines[-1] and line.text.lstrip().startswith(("{", "\0")):
                return runs, line
            raise text.error(line, f"broken JSON: {error.msg}. {remedy}") from None
        except (ValueError, RecursionError) as error:
            raise text.error(line, f"{error}. {remedy}") from None
        runs.append(record)
    return runs, None


def read_manifest(folder: Path) -> Manifest:
    if not (folder / MANIFEST).is_file():
        raise InputError(f"{folder} has no {MANIFEST}: it is not a folder that bench wrote")
    text = load(folder / MANIFEST)
    try:
        record = json.loads(text.content)
        check_schema(record)
        return validated(Manifest, record)
    except ValueError as error:
        raise InputError(f"{text.name}: {error}; running bench again rewrites it") from None


def add_readme(folder: Path, manifest: Manifest) -> None:
    """An existing README may be the user's, so it is never replaced."""
    if not os.path.lexists(folder / README):
        text = (Path(__file__).parent / "templates" / README).read_text(encoding="utf-8")
        command = textwrap.indent(manifest.command, "    ")
        save(folder / README, text.replace("{command}", command).encode(errors="replace"))


class Store:
    """The only writer of a folder, while it holds the lock on `runs.jsonl`."""

    def __init__(self, folder: Path, log: FileIO) -> None:
        self.folder = folder
        self._log = log
        runs, torn = read_runs(folder)
        self.runs = {run["key"]: run for run in runs}  # as it was opened; a later line wins
        log.seek(0)
        data = log.readall()
        if torn:
            log.truncate(data.rindex(torn.text.encode()))
        elif data and not data.endswith(b"\n"):
            log.write(b"\n")

    def has(self, name: str) -> bool:
        """An empty file counts as missing."""
        path = self.folder / name
        return path.is_file() and path.stat().st_size > 0

    def put(self, name: str, content: str) -> None:
        path = self.folder / name
        path.parent.mkdir(exist_ok=True)
        try:
            save(path, content.encode())
        except InputError as error:
            raise InputError(f"{error}. {RESUMABLE}") from None

    def put_manifest(self, manifest: Manifest) -> None:
        """The old manifest moves to `earlier/`, since its runs stay in the folder."""
        content = json.dumps({"schema": SCHEMA} | manifest.model_dump(), indent=1) + "\n"
        if self.has(MANIFEST):
            old = load(self.folder / MANIFEST).content
            if old != content:
                self.put(f"earlier/{hashlib.sha256(old.encode()).hexdigest()[:16]}.json", old)
        self.put(MANIFEST, content)

    def put_run(self, line: Record, result: Record) -> None:
        """The proof is written first, so that every line has one."""
        self.put(proof_file(line["key"]), json.dumps(result) + "\n")
        unwritten = (json.dumps(line) + "\n").encode()
        while unwritten:
            written = self._log.write(unwritten)
            unwritten = unwritten[written:]
        os.fsync(self._log.fileno())


@contextmanager
def open_store(folder: Path) -> Iterator[Store]:
    with _locked_log(folder) as log:
        try:
            yield Store(folder, log)
        except OSError as error:
            raise InputError(f"{error.filename or folder}: {error.strerror}. {RESUMABLE}") from None


def _locked_log(folder: Path) -> FileIO:
    """Open `runs.jsonl`, locked until it is closed or the process ends."""
    import fcntl  # reading a study needs no POSIX

    if os.path.lexists(folder) and not os.path.isdir(folder):
        raise InputError(f"{folder} is a file, and a study needs a folder; choose another --out")
    taken = [name for name in WRITTEN if os.path.exists(folder / name)]
    if taken and not os.path.exists(folder / RUNS):
        raise InputError(f"{folder} holds no study, and bench would write over its {taken[0]}")
    try:
        folder.mkdir(parents=True, exist_ok=True)
        log = FileIO(folder / RUNS, "a+")
    except OSError as error:
        raise InputError(f"{error.filename}: {error.strerror}; choose another --out") from None
    try:
        fcntl.flock(log, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        log.close()
        raise InputError(f"{folder}: another bench is running in this folder") from None
    return log
