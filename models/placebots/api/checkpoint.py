"""Checkpoints and warm starts: the best result so far, in a file."""

import json
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

from placebots.api.check import claim_in, opened, recheck_record
from placebots.api.result import Result, as_result
from placebots.errors import CaseError, InputError, warn
from placebots.io.drawings import Drawing, parse_drawing
from placebots.io.files import StrPath, check_writable, is_output, load, name_of, overwrite
from placebots.io.given import read_starts
from placebots.io.saved import json_values
from placebots.io.solutions import Solution
from placebots.limits import Pace
from placebots.model.board import Board, Cell
from placebots.model.claim import Claim, Status
from placebots.model.count import Count
from placebots.model.settings import Settings
from placebots.problem import Problem
from placebots.process import require_posix
from placebots.run.completion import completed
from placebots.run.plan import Case
from placebots.run.runner import Best, spare
from placebots.verifier import NOTHING, Rejected, Verdict, verify

Resume = StrPath | Result | Count | Mapping[str, Any] | Drawing | Solution | Board | Iterable[Cell]


def answers_in(
    resume: Resume | None, problems: Sequence[Problem], case: int | None, checkpoint: StrPath | None
) -> dict[int, list[Any]]:
    """What there is to go on from, by the number of the case."""
    if resume is None:
        return {}
    if isinstance(resume, str) and "\n" in resume:
        resume = parse_drawing(resume, problems[(case or 1) - 1].board)
    if not isinstance(resume, str | os.PathLike):
        if case is None and len(problems) > 1:
            raise InputError("several problems resume from a file, with an answer for each")
        return {case or 1: [resume]}
    if checkpoint is not None and os.path.realpath(resume) == os.path.realpath(checkpoint):
        return {}  # a checkpoint is resumed anyway
    return read_starts(resume, [problem.board for problem in problems], case)


def warm_start(number: int, case: Case, *sources: Mapping[int, Sequence[Any]]) -> Verdict:
    """The best placement and bound in the case's answers. Each source must have a true one."""
    best = Best(case.board, case.rules)
    for answers in [source[number] for source in sources if number in source]:
        verdicts = [_verdict_on(case, opened(case.board, answer)) for answer in answers]
        if all(verdict.failed for verdict in verdicts):
            raise CaseError(number, f"cannot resume: {verdicts[0].reason}")
        for verdict in reversed(verdicts):
            best.add(verdict)
    if best.verdict is NOTHING:
        return NOTHING
    (method,) = case.runs
    if not method.searches and best.verdict.status == Status.FEASIBLE:
        warn(f"{method.name} starts from nothing; what it resumes is kept only if that is better")
    return replace(best.verdict, better=None)


def _verdict_on(case: Case, answer: Any) -> Verdict:
    if isinstance(answer, dict):
        return recheck_record(case.board, answer, case.rules)[1]
    try:
        placement = claim_in(case.board, answer, Status.FEASIBLE).placement
    except Rejected as error:
        return Verdict(Status.INVALID, str(error))
    claim = Claim(Status.FEASIBLE, placement, reason="the answer holds no placement")
    return verify(case.board, case.rules, completed(case.problem(), claim))


# Of the cores' time. With the search's certificates and their checks, all stays under 5%.
WRITING_SHARE = 0.007
OF_OTHER_COMMANDS = {"placements", "nodes", "blocks"}  # fields of count, compare and explain


class Checkpoint:
    """A file as `solve --json` prints it, with a line for every case, even one not yet begun.

    `saved` is what it held, by case. No other run can take the file until `close`.
    """

    def __init__(self, path: StrPath, problems: Sequence[Problem], settings: Settings) -> None:
        name = name_of(path)
        if path == "-" or (os.path.exists(name) and not os.path.isfile(name)):
            raise InputError(f"{name}: a checkpoint must be an ordinary file")
        if is_output(path):
            raise InputError(f"{name}: the checkpoint and another output have the same file")
        check_writable(path)
        self._path = path
        self._pace = Pace(spare(settings, WRITING_SHARE))
        self._has_failed = False
        self._latest: Result | None = None
        self._news: dict[int, Result] = {}
        with ExitStack() as stack:
            stack.enter_context(_locked(name))
            self.saved = _saved_in(name, [problem.board for problem in problems])
            self.close = stack.pop_all().close
        self._lines = {
            number: _line(self.saved.get(number, [_not_begun(problem).to_dict()])[0], number)
            for number, problem in enumerate(problems, 1)
        }

    def keep(self, number: int, result: Result | None, *, at_once: bool = False) -> None:
        """Write the file if that is due. A failed run leaves the last good result in it."""
        is_good = result is not None and result.status not in (Status.INVALID, Status.ERROR)
        if result and is_good and (at_once or not _says_the_same(self._latest, result)):
            self._news[number] = self._latest = result
        if not self._news or not (at_once or self._pace.is_due):
            return
        with self._pace.timed():
            self._write()

    def _write(self) -> None:
        self._lines |= {case: _line(each.to_dict(), case) for case, each in self._news.items()}
        try:
            overwrite(self._path, "".join(self._lines.values()).encode())
        except InputError as error:
            if not self._has_failed:
                warn(f"the checkpoint stays as it was, and the run goes on: {error}")
            self._has_failed = True
        else:
            self._news.clear()
            self._has_failed = False


def _says_the_same(one: Result | None, other: Result) -> bool:
    if one is None or other.proved or one.board is not other.board:
        return False
    return one.value == other.value and one._certificate is other._certificate


def _line(record: dict[str, Any], case: int) -> str:
    return json.dumps(record | {"case": case}) + "\n"


def _saved_in(name: str, boards: Sequence[Board]) -> dict[int, list[Any]]:
    """The results in a checkpoint. Any other file is refused, since writing would lose it."""
    if not os.path.exists(name) or os.path.getsize(name) == 0:
        return {}
    refusal = InputError(f"{name} is no checkpoint of these maps; give the checkpoint another name")
    try:
        records = [record for _, record in json_values(load(name))]
    except InputError:
        raise refusal from None
    saved: dict[int, list[Any]] = {}
    digests = {number: board.sha256 for number, board in enumerate(boards, 1)}
    for record in records:
        match record:
            case {"case": int(number), "board": str(digest), "status": _} if (
                digests.get(number) == digest
                and number not in saved
                and not OF_OTHER_COMMANDS & record.keys()
            ):
                saved[number] = [record]
            case _:
                raise refusal
    return saved


@contextmanager
def _locked(name: str) -> Iterator[None]:
    """By a file beside it, since each write replaces the checkpoint itself."""
    require_posix()
    import fcntl

    folder, file = os.path.split(os.path.realpath(name))
    with open(os.path.join(folder, f".{file}.lock"), "ab") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise InputError(f"{name} is another run's checkpoint; give each run its own") from None
        if os.fstat(lock.fileno()).st_nlink == 0:  # its holder has removed it since we opened it
            raise InputError(f"{name} was another run's checkpoint a moment ago; try again")
        try:
            yield
        finally:
            Path(lock.name).unlink(missing_ok=True)


def _not_begun(problem: Problem) -> Result:
    return as_result(problem, "none", Claim(), Verdict(Status.UNKNOWN, "not begun"))
