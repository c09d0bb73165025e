"""`check_study`: verify a study's stored runs from its files alone, with no solver."""

import json
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any, TypeVar

from placebots.api.check import false_statement, recheck_record
from placebots.api.result import as_result
from placebots.errors import positive
from placebots.io.files import StrPath, load
from placebots.model.board import Board
from placebots.model.claim import PROVED_STATUSES, SCHEMA, Claim, Status
from placebots.model.rules import Rules
from placebots.model.tables import exact, to_json
from placebots.problem import Problem
from placebots.study.store import (
    MANIFEST,
    RUNS,
    Record,
    board_file,
    is_edited,
    key_of,
    proof_file,
    read_board,
    read_lines,
    read_manifest,
    read_result,
)
from placebots.verifier import OutOfTime, Rejected, Verdict, placement_value
from placebots.verifier.refusals import brief

T = TypeVar("T")


@dataclass(frozen=True)
class RunFault:
    r"""A run of a study that `check_study` could not confirm.

    Attributes
    ----------
    kind
        `differs`, `missing` or `damaged`; or `undecided`, if the time limit ended its check.
    key
        The run's key. None if its line cannot be read.
    run
        Its method, board and seed, as far as they are known.
    reason
        What is the matter.

    Examples
    --------
    >>> text = 'methods = ["matching"]\ngenerate = {family = "open", sizes = [2]}'
    >>> _ = pathlib.Path("study.toml").write_text(text)
    >>> _ = placebots.bench("study.toml", "results")
    >>> next(pathlib.Path("results/proofs").iterdir()).unlink()
    >>> [fault.kind for fault in placebots.check_study("results").faults]
    ['missing']
    """

    kind: str
    key: str | None
    run: str
    reason: str

    def __str__(self) -> str:
        return f"{self.kind}: {self.run}: {self.reason}"


@dataclass(frozen=True)
class CheckedStudy:
    """What `check_study` found. It is true if there is no fault.

    Attributes
    ----------
    confirmed
        How many runs state just what their proofs show. A wrong answer that is recorded as wrong
        is among them.
    proved
        How many of those are proved optimal or infeasible.
    superseded
        How many runs are in the folder but no longer in the study. They are checked too.
    faults
        One for each run that is not confirmed.

    Examples
    --------
    >>> bool(placebots.CheckedStudy(confirmed=2, proved=2, superseded=0, faults=()))
    True
    """

    confirmed: int
    proved: int
    superseded: int
    faults: tuple[RunFault, ...]

    def __bool__(self) -> bool:
        return not self.faults

    def to_dict(self) -> dict[str, Any]:
        """As `check --json` prints it."""
        return {"schema": SCHEMA, **vars(self), "faults": [vars(each) for each in self.faults]}


class _Unconfirmed(Exception):
    """Its arguments are a `RunFault`'s kind and reason."""


def check_study(
    folder: StrPath,
    *,
    time_limit: float | None = None,
    progress: Callable[[int, int], object] = lambda *_: None,
) -> CheckedStudy:
    r"""Replay every proof of a study, and confirm that `runs.jsonl` states what they show.

    No solver is used. No proof covers times, nodes or LP bounds: those are only compared between
    a run's line and its stored result.

    Parameters
    ----------
    folder : path
        The folder that `bench` wrote. Nothing in it is changed.
    time_limit : float, optional
        Seconds for each proof.
    progress : callable, optional
        Called as ``progress(done, total)`` before each run is checked.

    Returns
    -------
    CheckedStudy

    Raises
    ------
    InputError
        If the folder holds no study.

    Examples
    --------
    >>> text = 'methods = ["matching"]\ngenerate = {family = "open", sizes = [2, 3]}'
    >>> _ = pathlib.Path("study.toml").write_text(text)
    >>> _ = placebots.bench("study.toml", "results")
    >>> placebots.check_study("results")
    CheckedStudy(confirmed=2, proved=2, superseded=0, faults=())
    """
    folder = Path(folder)
    if time_limit is not None:
        time_limit = positive("the time limit", time_limit)
    planned = read_manifest(folder).runs
    runs, faults = {}, []
    for line, run in read_lines(folder):
        if isinstance(run, Exception):
            faults.append(RunFault("damaged", None, f"{RUNS}, line {line.number}", str(run)))
        else:
            runs[run["key"]] = run  # of a run that was done again, the last line has the proof
    for key in planned:
        if key not in runs:
            faults.append(RunFault("missing", key, f"run {brief(key)}", f"{RUNS} lacks it"))
    faults += _cut_runs(folder, {*runs, *planned})
    if is_edited(json.loads(load(folder / MANIFEST).content)):
        faults.append(RunFault("differs", None, MANIFEST, "it was changed after bench wrote it"))

    board_of = lru_cache(1)(read_board)  # a board's runs stand together
    statuses = []
    for done, (key, run) in enumerate(runs.items()):
        progress(done, len(runs))
        try:
            board = _stored(folder, board_file(run["board"]), board_of)
            _confirm(run, board, _stored(folder, proof_file(key), read_result), time_limit)
        except _Unconfirmed as error:
            kind, reason = error.args
            name = f"{run['method']!r} on {run['name']!r} with seed {run['seed']} ({key})"
            faults.append(RunFault(kind, key, name, reason))
        else:
            statuses.append(run["status"])
    proved = sum(status in PROVED_STATUSES for status in statuses)
    return CheckedStudy(len(statuses), proved, len(runs.keys() - set(planned)), tuple(faults))


def _cut_runs(folder: Path, listed: set[str]) -> Iterator[RunFault]:
    """The runs that have a proof, and that no version of the study knows."""
    earlier = b"".join(path.read_bytes() for path in folder.glob("earlier/*.json"))
    for path in sorted(folder.glob(proof_file("*"))):
        if path.stem not in listed and path.stem.encode() not in earlier:
            reason = f"it has a proof, but {RUNS} and {MANIFEST} both lack it"
            yield RunFault("missing", path.stem, f"run {brief(path.stem)}", reason)


def _stored(folder: Path, name: str, read: Callable[[Path], T]) -> T:
    if not (folder / name).exists():
        raise _Unconfirmed("missing", f"there is no {name}")
    try:
        return read(folder / name)
    except (ValueError, RecursionError) as error:
        raise _Unconfirmed("damaged", f"{name} cannot be read: {error}") from None


def _confirm(run: Record, board: Board, result: Record, time_limit: float | None) -> None:
    try:
        rules, verdict = _replayed(board, result, time_limit)
        if (better := result.get("better")) is not None:
            better = to_json(exact(placement_value(board, rules, better)))
    except Rejected as error:
        raise _Unconfirmed("damaged", f"its proof does not hold: {error}") from None
    except OutOfTime:
        raise _Unconfirmed("undecided", "the time limit ended the check of its proof") from None

    shown = result | {"rows": board.rows, "cols": board.cols, "better_value": better}
    shown |= {name: result.get(name) for name in ("rules", "claimed", "value", "bound")}
    # That a run crashed cannot be replayed. It claims nothing, unless it has a bound.
    is_crash = result.get("status") == Status.ERROR and verdict.certificate is None
    shown["status"] = Status.ERROR.value if is_crash else verdict.status.value
    for name in sorted(run.keys() & shown.keys() - {"params"}, key=list(run).index):
        if run[name] != shown[name]:
            difference = f"{name} {brief(run[name])}, but its proof shows {brief(shown[name])}"
            raise _Unconfirmed("differs", f"{RUNS} states the {difference}")
    if key_of(run) != run["key"]:
        raise _Unconfirmed("differs", "its settings and versions are not those of its key")
    if is_edited(run):
        raise _Unconfirmed("differs", "its line was changed after bench wrote it")


def _replayed(board: Board, result: Record, time_limit: float | None) -> tuple[Rules, Verdict]:
    """The verdict is `invalid` if the method was wrong. If the record is, this raises Rejected."""
    if "placements" in result:
        raise Rejected("it is a count")
    is_illegal = result.get("status") == Status.INVALID and result.get("value") is None
    rest = result | {"placement": None} if is_illegal else result
    rules, verdict = recheck_record(board, rest, None, time_limit)
    if verdict.status == Status.INVALID and verdict.better is None:
        raise Rejected(verdict.reason)
    if result.get("certificate") is not None and verdict.certificate is None:
        raise OutOfTime
    if reason := false_statement(rest, as_result(Problem(board, rules), "", Claim(), verdict)):
        raise Rejected(reason)
    if not is_illegal:
        return rules, verdict
    try:
        placement_value(board, rules, result.get("placement"))
    except Rejected:
        return rules, Verdict(Status.INVALID)
    raise Rejected("the placement that it calls illegal is legal")
