"""Checkpoints and warm starts: the best result so far, in a file."""

import json
import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from placebots.api.check import claim_in, opened, recheck_record
from placebots.api.result import Result, as_result
from placebots.errors import CaseError, InputError, warn
from placebots.io.drawings import Drawing, parse_drawing
from placebots.io.files import StrPath, name_of, save
from placebots.io.given import read_starts
from placebots.io.solutions import Solution
from placebots.limits import Pace
from placebots.model.board import Board, Cell
from placebots.model.claim import Claim, Status
from placebots.model.count import Count
from placebots.model.settings import Settings
from placebots.problem import Problem
from placebots.run.plan import Case
from placebots.run.runner import Best, spare
from placebots.verifier import Rejected, Verdict, verify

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
    is_kept = checkpoint is not None and os.path.realpath(resume) == os.path.realpath(checkpoint)
    if is_kept and not os.path.exists(resume):
        warn(f"{name_of(resume)} is not there yet, so the search starts from nothing")
        return {}
    return read_starts(resume, [problem.board for problem in problems], case, only=is_kept)


def warm_start(number: int, case: Case, answers: Sequence[Any]) -> Verdict:
    """The best placement and the best bound in these answers, such as those of `compare`."""
    verdicts = [_verdict_on(case, opened(case.board, answer)) for answer in answers]
    if all(verdict.failed for verdict in verdicts):
        raise CaseError(number, f"cannot resume: {verdicts[0].reason}")
    best = Best(case.board, case.rules)
    for verdict in reversed(verdicts):
        best.add(verdict)
    (method,) = case.runs
    if not method.searches and not best.verdict.proved:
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
    return verify(case.board, case.rules, claim)


# Of the cores' time. With the search's certificates and their checks, all stays under 5%.
WRITING_SHARE = 0.007


class Checkpoint:
    """A file as `solve --json` prints it, with a line for every case, even one not yet begun."""

    def __init__(
        self,
        path: StrPath,
        problems: Sequence[Problem],
        answers: Mapping[int, list[Any]],
        settings: Settings,
    ) -> None:
        name = name_of(path)
        folder = os.path.dirname(os.path.realpath(name))
        if path == "-" or (os.path.exists(name) and not os.path.isfile(name)):
            raise InputError(f"{name}: a checkpoint must be an ordinary file")
        if not os.path.isdir(folder) or not os.access(folder, os.W_OK):
            raise InputError(f"{name}: there is no folder {folder} that can be written")
        self._path = path
        self._pace = Pace(spare(settings, WRITING_SHARE))
        self._has_failed = False
        self._latest: Result | None = None
        self._news: dict[int, Result] = {}
        self._lines: dict[int, str] = {}
        for number, problem in enumerate(problems, 1):
            saved = [each for each in answers.get(number, ()) if isinstance(each, dict)]
            self._lines[number] = _lines(saved or [_not_begun(problem).to_dict()], number)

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
        self._lines |= {case: _lines([each.to_dict()], case) for case, each in self._news.items()}
        try:
            save(self._path, "".join(self._lines.values()).encode())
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


def _lines(records: Sequence[dict[str, Any]], case: int) -> str:
    return "".join(json.dumps(record | {"case": case}) + "\n" for record in records)


def _not_begun(problem: Problem) -> Result:
    return as_result(problem, "none", Claim(), Verdict(Status.UNKNOWN, "not begun"))
