"""Read and write a study's folder. A writer that is killed loses no finished run.

runs.jsonl only grows, by one flushed line per run. Other files are replaced atomically.
"""

import hashlib
import json
import os
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import replace
from io import FileIO
from pathlib import Path
from typing import Annotated, Any, Literal, TypeVar

from pydantic import (
    BaseModel,
    Field,
    ValidationError,
    field_validator,
)

from placebots.errors import InputError
from placebots.grids.reader import Line
from placebots.io.files import load, overwrite, save
from placebots.io.maps import read
from placebots.io.saved import check_schema
from placebots.model.board import Board
from placebots.model.claim import SCHEMA
from placebots.model.rules import TABLES, Rules
from placebots.study.publishing import INPUTS, anonymous, copy_of

RUNS = "runs.jsonl"
MANIFEST = "study.json"
README = "README.md"
REPORT = "report.html"
PAGES = "report-pages"
WRITTEN = (MANIFEST, REPORT, PAGES, INPUTS, "boards", "proofs", "earlier", "tables", "figures")
RESUMABLE = "Finished runs are kept, and the same command resumes"

# All that can change a run's outcome, apart from the machine.
IDENTITY = (
    *("method", "source", "board", "rules", "profile", "seed", "time_limit", "memory_limit"),
    *("versions", "threads", "params"),
)

Record = dict[str, Any]  # a run or a result, as JSON holds it

# Whose runs count their own time: those that are proved, or those that the solver finished.
Timing = Literal["proved", "solver"]
Digest = Annotated[str, Field(pattern=r"^[\w-]+$")]  # it becomes part of a file's name
Seconds = Annotated[float, Field(ge=0, allow_inf_nan=False)]
Value = Annotated[float, Field(allow_inf_nan=False)]
Model = TypeVar("Model", bound=BaseModel)


class LeftOut(BaseModel):
    """A method that cannot honour a set of rules."""

    method: str
    rules: str
    reason: str

    def __str__(self) -> str:
        return f"{self.method} does not apply under {self.rules}: {self.reason}"


class Manifest(BaseModel):
    """The study as `bench` last saw it."""

    command: str
    study: str  # the text of the study file
    methods: dict[str, str | None]  # the text of each file of a user's method
    runs: list[str]  # their keys
    inputs: list[str] = []  # the copies of the files that the study reads
    title: str | None = None
    time: Timing = "proved"
    baseline: str | None = None
    labels: dict[str, str] = {}
    left_out: list[LeftOut] = []


class Phases(BaseModel, extra="allow"):
    build: Seconds
    solve: Seconds
    verify: Seconds = 0


class Run(BaseModel):
    """The fields of a line that a report relies on. A line may hold others."""

    key: Digest
    method: str
    profile: str | None
    seed: int
    time_limit: Annotated[Seconds, Field(gt=0)]
    threads: int = 1
    params: dict[str, Any] = {}

    board: Digest
    name: str
    family: str
    rows: Annotated[int, Field(ge=0)]
    cols: Annotated[int, Field(ge=0)]
    rules: dict[str, Any]
    weights_file: str | None
    demand_file: str | None = None
    sites_file: str | None = None
    constraints_file: str | None = None

    status: str
    claimed: str
    value: Value | None
    bound: Value | None
    better_value: Value | None = None  # of a placement with which the prover beat this one
    reason: str | None
    timed_out: bool
    tolerance: Value = 0  # how far from the optimum the claim allows itself to be
    seconds: Phases

    variables: int | None
    constraints: int | None
    nonzeros: int | None
    lp_bound: float | None
    solver_bound: float | None
    nodes: float | None

    versions: dict[str, str]
    machine: dict[str, Any]
    ended: str

    @field_validator("rules")
    @classmethod
    def _are_rules(cls, stored: Record) -> Record:
        try:
            without_tables(stored)
        except TypeError:
            raise ValueError("this placebots does not know these rules") from None
        return stored


def without_tables(stored: Record) -> Rules:
    """Stored rules with tables and constraints emptied, as they differ from board to board."""
    emptied: Record = {name: [] for name in TABLES if isinstance(stored.get(name), list | dict)}
    emptied["goal"] = stored.get("goal", "most")  # as a sensor's was under schema 1
    if isinstance(stated := stored.get("constraints"), dict):
        emptied["constraints"] = {"rows": [], "objective": stated.get("objective")}
    return Rules(**stored | emptied)


def rules_name(run: Record) -> str:
    """Runs whose rules have the same name are compared with each other."""
    stored = run["rules"]
    files = (run.get(f"{rule}_file") for rule in ("demand", "sites", "weights", "constraints"))
    name = " ".join([str(replace(without_tables(stored), constraints=None)), *filter(None, files)])
    if "regions" in stored:  # the words only count them
        name += f" [{hashlib.sha256(json.dumps(stored['regions']).encode()).hexdigest()[:6]}]"
    return name


def validated(model: type[Model], data: object) -> Model:
    """Raises an `InputError` with pydantic's first message, after the key that it is about."""
    try:
        return model.model_validate(data, strict=True)
    except ValidationError as error:
        fault = error.errors()[0]
    message = re.sub(
        r"^Value error, |^Input | or instance of \w+| after validation", "", fault["msg"]
    )
    if fault["msg"].startswith("Input"):
        message += f", not {fault['input']!r:.60}"
    key = ".".join(step for step in fault["loc"] if isinstance(step, str))
    raise InputError(f"{key}: {message}" if key else message)


def digest(data: object) -> str:
    return hashlib.sha256(json.dumps(data, sort_keys=True).encode()).hexdigest()


def sealed(record: Record) -> Record:
    """The record with a digest of all its fields, which shows a later edit of any of them."""
    fields = {name: value for name, value in record.items() if name != "seal"}
    return fields | {"seal": digest(fields)[:16]}


def is_edited(record: Record) -> bool:
    """Records of schema 1 have no seal."""
    return (record["schema"] > 1 or "seal" in record) and record != sealed(record)


def key_of(run: Record) -> str:
    """Older runs lack the last fields, and so do their keys."""
    return digest({name: run[name] for name in IDENTITY if name in run})[:32]


def board_file(digest: str) -> str:
    return f"boards/{digest}.txt"


def proof_file(key: str) -> str:
    return f"proofs/{key}.json"


def read_board(path: Path) -> Board:
    if (board := read(path)[0]).sha256 != path.stem:
        raise InputError("it holds another map")
    return board


def read_result(path: Path) -> Record:
    result: Record = json.loads(load(path).content)
    check_schema(result)
    return result


def read_lines(folder: Path) -> Iterator[tuple[Line, Record | Exception]]:
    """Each line of `runs.jsonl`, with its run or with what is wrong."""
    for line in load(folder / RUNS).lines(""):
        try:
            yield line, _parsed(Run, line.text)
        except (ValueError, RecursionError) as error:
            yield line, error


def _parsed(model: type[BaseModel], text: str) -> Record:
    record: Record = json.loads(text)
    check_schema(record)
    validated(model, record)
    return record


def read_runs(folder: Path) -> tuple[list[Record], Line | None]:
    """The runs, and the last line if it was only partly written."""
    lines = list(read_lines(folder))
    runs = [run for _, run in lines if isinstance(run, dict)]
    for line, error in lines:
        if isinstance(error, json.JSONDecodeError):
            # After a power cut, a file may end in zero bytes.
            if line is lines[-1][0] and line.text.lstrip().startswith(("{", "\0")):
                return runs, line
            error = InputError(f"broken JSON: {error.msg}")
        if isinstance(error, Exception):
            remedy = "If you delete the line, bench does that run again"
            raise InputError(f"{folder / RUNS}, line {line.number}: {error}. {remedy}")
    return runs, None


def read_manifest(folder: Path) -> Manifest:
    if not (folder / MANIFEST).is_file():
        raise InputError(f"{folder} has no {MANIFEST}: it is not a folder that bench wrote")
    text = load(folder / MANIFEST)
    try:
        return Manifest(**_parsed(Manifest, text.content))
    except ValueError as error:
        raise InputError(f"{text.name}: {error}; running bench again rewrites it") from None


def add_readme(folder: Path) -> None:
    """An existing README may be the user's, so it is never replaced."""
    if not os.path.lexists(folder / README):
        save(folder / README, (Path(__file__).parent / "templates" / README).read_bytes())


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

    def put(self, name: str, content: bytes) -> None:
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            overwrite(path, content)
        except InputError as error:
            raise InputError(f"{error}. {RESUMABLE}") from None

    def put_manifest(self, manifest: Manifest, inputs: Mapping[str, Path]) -> None:
        """The old manifest moves to `earlier/`, since its runs stay in the folder."""
        record = sealed({"schema": SCHEMA} | anonymous(manifest.model_dump()))
        content = json.dumps(record, indent=1).encode() + b"\n"
        old: Record = {}
        if self.has(MANIFEST) and (text := (self.folder / MANIFEST).read_bytes()) != content:
            self.put(f"earlier/{hashlib.sha256(text).hexdigest()[:16]}.json", text)
            with suppress(InputError):
                old = read_manifest(self.folder).model_dump()
        self.put(MANIFEST, content)
        add_readme(self.folder)

        copies = (self.folder / INPUTS).resolve()
        if next(iter(inputs.values())).resolve().is_relative_to(copies):
            return  # the study is run from its copies, which the user may have edited
        for name in set(old.get("inputs", ())) - inputs.keys():
            if (stale := (self.folder / name).resolve()).is_relative_to(copies):
                stale.unlink(missing_ok=True)
        for name, path in inputs.items():
            if not path.resolve().is_relative_to(copies):
                self.put(name, copy_of(name, path))

    def put_run(self, line: Record, result: Record) -> None:
        """The proof is written first, so that every line has one."""
        self.put(proof_file(line["key"]), json.dumps(result).encode() + b"\n")
        unwritten = (json.dumps(sealed(line)) + "\n").encode()
        while unwritten:
            written = self._log.write(unwritten)
            unwritten = unwritten[written:]
        os.fsync(self._log.fileno())


@contextmanager
def open_store(folder: Path) -> Iterator[Store]:
    """`runs.jsonl` is locked until the store is closed or the process ends."""
    import fcntl  # reading a study needs no POSIX

    taken = [name for name in WRITTEN if os.path.exists(folder / name)]
    if taken and not os.path.exists(folder / RUNS):
        raise InputError(f"{folder} holds no study, and bench would write over its {taken[0]}")
    remedy = "; choose another --out"
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with FileIO(folder / RUNS, "a+") as log:
            fcntl.flock(log, fcntl.LOCK_EX | fcntl.LOCK_NB)
            remedy = f". {RESUMABLE}"
            yield Store(folder, log)
    except BlockingIOError:
        raise InputError(f"{folder}: another bench is running in this folder") from None
    except OSError as error:
        raise InputError(f"{error.filename or folder}: {error.strerror}{remedy}") from None
