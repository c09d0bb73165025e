"""Long runs: going on from a saved answer, and keeping the best one so far in a file."""

import json
import os
import time
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from placebots.formats.text import StrPath, name_of, save, warn
from placebots.reduction.problem import Problem
from placebots.solving.following import Follower, Pace, Watcher
from placebots.solving.planning import Case
from placebots.solving.resuming import Resume, answers_in, start_from
from placebots.solving.running import as_result, run
from placebots.values.claim import Claim
from placebots.values.errors import InputError
from placebots.values.result import Result
from placebots.values.status import PROVED_STATUSES, Status
from placebots.verifier import Verdict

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
