"""Checkpoints and warm starts: the best result so far, in a file."""

import json
import os
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from placebots.api.check import fault_in_drawing, fault_in_solution
from placebots.api.result import Result
from placebots.errors import CaseError, InputError
from placebots.io.drawings import Drawing, parse_drawing
from placebots.io.files import StrPath, name_of, save, warn
from placebots.io.given import read_starts
from placebots.io.saved import check_schema
from placebots.io.solutions import Solution
from placebots.model.board import Board, Cell
from placebots.model.claim import PROVED_STATUSES, Claim, Proof, Status
from placebots.model.count import Count
from placebots.problem import Problem
from placebots.run.attempt import plain_cells
from placebots.run.plan import Case
from placebots.run.runner import Follower, Pace, Watcher, as_result, best_of, run
from placebots.verifier import Verdict, decide, recheck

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


def start_from(number: int, case: Case, answers: Sequence[Any]) -> Verdict:
    """The best placement and the best bound in these answers, such as those of `compare`."""
    problem, (method,) = case.problem(), case.methods
    verdicts = [_verdict_on(problem, answer) for answer in answers]
    sound = [verdict for verdict in verdicts if verdict.status != Status.INVALID]
    if not sound:
        raise CaseError(number, f"cannot resume: {verdicts[0].reason}")
    sound += [_verdict_on(problem, each.better) for each in sound if each.better is not None]
    start = best_of(problem, sound)
    if not method.searches and start.status not in PROVED_STATUSES:
        warn(f"{method.name} starts from nothing; what it resumes is kept only if that is better")
    return start


def _verdict_on(problem: Problem, answer: Any) -> Verdict:
    if isinstance(answer, Result | Count):
        answer = answer.to_dict()
    if isinstance(answer, Mapping):
        check_schema(record := dict(answer))
        return recheck(problem.board, record, problem.rules, None)[1]
    fault = None
    if isinstance(answer, Board):
        answer = Drawing(answer)
    if isinstance(answer, Drawing):
        fault = answer.board and fault_in_drawing(problem.board, answer.board)
        answer = answer.board and answer.board.pins
    elif isinstance(answer, Solution):
        fault = fault_in_solution(problem.board, answer)
        answer = answer.robots if answer.claimed in (Status.OPTIMAL, Status.FEASIBLE) else None
    if fault or answer is None:
        return Verdict(Status.INVALID, fault or "the answer holds no placement")
    claim = Claim(Status.FEASIBLE, plain_cells(answer))
    return decide(problem.board, problem.rules, claim, lambda _: Proof())


# Of the cores' time. With the search's own 2% for its certificates, all stays under 5%.
CHECKING_SHARE, WRITING_SHARE = 0.02, 0.007
SPARE_SHARE = 0.3


def kept_runs(
    problems: Sequence[Problem],
    cases: Sequence[Case],
    picked: int | None,
    watcher: Watcher | None,
    resume: Resume | None,
    checkpoint: StrPath | None,
) -> Iterator[Result]:
    """The runs of `cases`, which are all the problems or the one that is picked."""
    numbered = dict(enumerate(cases, picked or 1))
    answers = answers_in(resume, problems, picked, checkpoint)
    file = None
    if checkpoint is not None:
        file = Checkpoint(checkpoint, problems, answers, _pace(cases[0], WRITING_SHARE))
    starts = {n: start_from(n, case, answers[n]) for n, case in numbered.items() if n in answers}

    def result_of(number: int, case: Case) -> Result:
        problem, (method,), start = case.problem(), case.methods, starts.pop(number, None)
        if start is not None and start.status in PROVED_STATUSES:
            return as_result(problem, method.name, Claim(start.status), start, 0.0)

        def keep(claim: Claim, verdict: Verdict) -> None:
            if file is not None:
                file.keep(number, as_result(problem, method.name, claim, verdict, 0.0))

        options = replace(case.options, start=start, keeps=file is not None)
        follower = Follower(
            problem, watcher, keep if file else None, start, _pace(case, CHECKING_SHARE)
        )
        return run(problem, method, options, follower=follower)

    def results() -> Iterator[Result]:
        for number, case in numbered.items():
            try:
                result = result_of(number, case)
            except KeyboardInterrupt as stop:
                if file is not None:
                    file.keep(number, getattr(stop, "result", None), at_once=True)
                raise
            if file is not None:
                file.keep(number, result, at_once=case is cases[-1])
            yield result

    return results()


def _pace(case: Case, share: float) -> Pace:
    """The search has a process of its own, and loses nothing by what is done on a spare core."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    threads = case.options.threads
    return Pace(SPARE_SHARE if (cores or 1) > threads else min(share * (cores or 1), SPARE_SHARE))


class Checkpoint:
    """A file as `solve --json` prints it, with a line for every case, even one not yet begun."""

    def __init__(
        self,
        path: StrPath,
        problems: Sequence[Problem],
        answers: Mapping[int, list[Any]],
        pace: Pace,
    ) -> None:
        name = name_of(path)
        folder = os.path.dirname(os.path.realpath(name))
        if path == "-" or (os.path.exists(name) and not os.path.isfile(name)):
            raise InputError(f"{name}: a checkpoint must be an ordinary file")
        if not os.path.isdir(folder) or not os.access(folder, os.W_OK):
            raise InputError(f"{name}: there is no folder {folder} that can be written")
        self._path = path
        self._pace = pace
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
        began = time.monotonic()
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
        self._pace.spent_since(began)


def _says_the_same(one: Result | None, other: Result) -> bool:
    if one is None or other.proved or one.board is not other.board:
        return False
    return one.value == other.value and one._certificate is other._certificate


def _lines(records: Sequence[dict[str, Any]], case: int) -> str:
    return "".join(json.dumps(record | {"case": case}) + "\n" for record in records)


def _not_begun(problem: Problem) -> Result:
    return as_result(problem, "none", Claim(), Verdict(Status.UNKNOWN, "not begun"), 0.0)
