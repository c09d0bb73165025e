"""The search for an input on which a program fails."""

import os
import time
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace

from placebots.formats.answers import answer_text, parse_answers
from placebots.formats.dialects import DEFAULT, Dialect, dialect_for
from placebots.formats.text import StrPath, Text
from placebots.formats.writing import write
from placebots.solving.expected import fault
from placebots.solving.options import STRESS_BUDGET, STRESS_LIMIT
from placebots.solving.solve import solve
from placebots.stresstest.inputs import inputs
from placebots.stresstest.program import MAX_OUTPUT, Run, execute
from placebots.stresstest.shrink import Cases, shrink
from placebots.values.board import Board
from placebots.values.errors import InputError, positive, whole
from placebots.values.result import Result
from placebots.worker import Crashed, Limits, Worker, ending


@dataclass(frozen=True)
class Failure:
    """`kind` is wrong answer, wrong output format, crash, time-out or too much output."""

    kind: str
    reason: str
    input: str
    expected: str
    actual: str
    stderr: str
    results: tuple[Result, ...] = field(repr=False)  # proved, one per case
    minimal: bool = False  # shrinking ended because no step helped, and not for lack of time


@dataclass(frozen=True)
class Stressed:
    """How much was tried, and the smallest failure found, if any."""

    failure: Failure | None
    inputs: int
    cases: Mapping[str, int]  # by stage
    complete: bool  # the budget did not end the search


@dataclass
class Tester:
    worker: Worker
    command: list[str]
    dialect: Dialect
    limit: float
    slowest: float = 0.0

    def trial(self, cases: Sequence[Board], limit: float | None = None) -> Failure | None:
        text = write(cases, self.dialect)
        try:
            task = self.command, text, limit or self.limit
            (run,) = self.worker.stream(execute, *task, limits=Limits())
        except Crashed as error:
            raise InputError(f"the program could not be supervised: {error}") from None
        results = tuple(map(solve, cases))
        if (found := self._fault(run, results)) is None:
            self.slowest = max(self.slowest, run.seconds)
            return None
        answers = (answer_text(n, result, self.dialect) for n, result in enumerate(results, 1))
        return Failure(*found, text, "\n".join(answers) + "\n", run.output, run.errors, results)

    def _fault(self, run: Run, results: Sequence[Result]) -> tuple[str, str] | None:
        if run.flooded:
            return "too much output", f"it passed the cap of {MAX_OUTPUT >> 20} MiB"
        if run.code is None:
            return "time-out", f"it did not end within {self.limit:g} s"
        if run.code:
            return "crash", f"it {ending(run.code)}"
        try:
            answers = parse_answers(
                Text("its output", run.output), self.dialect, len(results), True
            )
        except InputError as error:
            return "wrong output format", str(error)
        for case, (answer, result) in enumerate(zip(answers, results, strict=True), 1):
            if reason := fault(answer, result):
                return "wrong answer", f"case {case}: {reason}"
        return None

    def shrunk(self, first: Failure, seconds: float) -> Failure:
        """Keeps to the kind of failure. A hang is probed with a short limit, and then confirmed."""
        deadline, best, minimal = time.monotonic() + seconds, first, True
        probe = min(self.limit, max(0.5, 3 * self.slowest)) if first.kind == "time-out" else None

        def fails(cases: Cases) -> bool:
            nonlocal best
            if (failure := self.trial(cases, probe)) is None or failure.kind != first.kind:
                return False
            best = failure
            return True

        for _ in shrink(tuple(result.board for result in first.results), self.dialect, fails):
            if time.monotonic() > deadline:
                minimal = False
                break
        if probe and best is not first:
            again = self.trial([result.board for result in best.results])
            if again is None or again.kind != first.kind:
                return first
        return replace(best, minimal=minimal)


def stress(
    command: Sequence[StrPath],
    *,
    format: str = DEFAULT,
    symbols: str | None = None,
    seed: int = 0,
    budget: float = STRESS_BUDGET,
    time_limit: float = STRESS_LIMIT,
    progress: Callable[[str], object] = lambda _: None,
) -> Stressed:
    """Search for `budget` seconds, then shrink for as long. `time_limit` is for each run."""
    if isinstance(command, str | os.PathLike) or not command:
        raise InputError("the command must be a list of words, such as ['python', 'mine.py']")
    dialect, limit = dialect_for(format, symbols), positive("the time limit", time_limit)
    deadline = time.monotonic() + positive("the budget", budget)
    planned = inputs(dialect, whole("the seed", seed, 0, 2**64))
    tester = Tester(Worker(), [os.fspath(word) for word in command], dialect, limit)
    tried, cases = 0, Counter[str]()
    try:
        for stage, boards in planned:
            if tried and time.monotonic() > deadline:
                return Stressed(None, tried, dict(cases), complete=False)
            progress(f"{stage} maps")
            tried += 1
            cases[stage] += len(boards)
            if failure := tester.trial(boards):
                progress(f"shrinking a {failure.kind}")
                return Stressed(tester.shrunk(failure, budget), tried, dict(cases), complete=True)
        return Stressed(None, tried, dict(cases), complete=True)
    finally:
        tester.worker.close()
