"""The search for an input on which a program fails."""

import os
import time
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, field, replace

from placebots.formats.answers import answer_text, parse_answers
from placebots.formats.dialects import DEFAULT, Dialect, dialect_for
from placebots.formats.text import StrPath, Text, save
from placebots.formats.writing import write
from placebots.solving.expected import fault
from placebots.solving.solve import solve
from placebots.stresstest.inputs import inputs, limits_of
from placebots.stresstest.program import MAX_OUTPUT, MIB, Program, Run, execute
from placebots.stresstest.shrink import Cases, shrink
from placebots.values.defaults import STRESS_BUDGET, STRESS_LIMIT
from placebots.values.errors import InputError, positive, whole
from placebots.values.result import SCHEMA, Result
from placebots.worker.endings import Crashed
from placebots.worker.owner import Limits, Worker, ending


@dataclass(frozen=True)
class Failure:
    """An input on which the program fails.

    Attributes
    ----------
    kind
        "wrong answer", "wrong output format", "crash", "time-out", "too much memory" or
        "too much output".
    reason
        What went wrong, in a sentence.
    input, expected, actual, stderr
        The program's input, a right output, its own output, and the end of its standard error.
    results
        The proved answer to each case of the input.
    minimal
        Whether shrinking ended because no step helped, and not for lack of time.

    Examples
    --------
    >>> failure = placebots.stress(["false"], progress=lambda stage: None).failure
    >>> failure.kind
    'crash'
    """

    kind: str
    reason: str
    input: str
    expected: str
    actual: str
    stderr: str
    results: tuple[Result, ...] = field(repr=False)
    minimal: bool = False

    def save(self, path: StrPath) -> None:
        """Write the input to a file."""
        save(path, self.input.encode())


@dataclass(frozen=True)
class Stressed:
    """What `stress` tried and found.

    Attributes
    ----------
    failure
        The smallest failure found, if any.
    inputs
        How many inputs the search gave the program.
    cases
        How many cases they held, by stage of the search.
    complete
        False if the budget ended the search early.
    seed
        It picked the random maps.

    Examples
    --------
    >>> placebots.stress(["false"], progress=lambda stage: None).inputs
    1
    """

    failure: Failure | None
    inputs: int
    cases: Mapping[str, int]
    complete: bool
    seed: int = 0

    def to_dict(self) -> dict[str, object]:
        """As `stress --json` prints it."""
        record = {"schema": SCHEMA, **vars(self)}
        if self.failure:
            parts = vars(self.failure).items()
            record["failure"] = {name: part for name, part in parts if name != "results"}
        return record


@dataclass
class Tester:
    worker: Worker
    program: Program
    dialect: Dialect
    slowest: float = 0.0  # seconds, of the runs that passed

    def trial(self, cases: Cases, time_limit: float | None = None) -> Failure | None:
        """Run the program on these cases, under its own time limit unless one is given."""
        text = write(cases, self.dialect)
        program = replace(self.program, time_limit=time_limit or self.program.time_limit)
        try:
            (run,) = self.worker.stream(execute, program, text, limits=Limits())
        except Crashed as error:
            raise InputError(f"the program could not be supervised: {error}") from None
        results = tuple(map(solve, cases))
        found = self._fault(run, results)
        if found is None:
            self.slowest = max(self.slowest, run.seconds)
            return None
        kind, reason = found
        answers = [answer_text(case, each, self.dialect) for case, each in enumerate(results, 1)]
        expected = "\n".join(answers) + "\n"
        return Failure(kind, reason, text, expected, run.output, run.errors, results)

    def _fault(self, run: Run, results: Sequence[Result]) -> tuple[str, str] | None:
        """The kind of failure and its reason."""
        if run.flooded:
            return "too much output", f"it passed the cap of {MAX_OUTPUT // MIB} MiB"
        if run.out_of_memory:
            return "too much memory", f"it passed the limit of {self.program.memory_limit:g} MiB"
        if run.code is None:
            return "time-out", f"it did not end within {self.program.time_limit:g} s"
        if run.code != 0:
            return "crash", f"it {ending(run.code)}"
        output = Text("its output", run.output)
        try:
            answers = parse_answers(output, self.dialect, [r.board for r in results], strict=True)
        except InputError as error:
            return "wrong output format", str(error)
        for case, (answer, result) in enumerate(zip(answers, results, strict=True), 1):
            if reason := fault(answer, result):
                return "wrong answer", f"case {case}: {reason}"
        return None

    def shrunk(self, first: Failure, seconds: float) -> Failure:
        """The smallest failure of the same kind that can be found in so many seconds."""
        deadline = time.monotonic() + seconds
        smallest = first
        short_limit = None
        if first.kind == "time-out":  # waiting out the whole limit each time would take too long
            short_limit = min(self.program.time_limit, max(0.5, 3 * self.slowest))

        def fails(cases: Cases) -> bool:
            nonlocal smallest
            failure = self.trial(cases, short_limit)
            if failure is None or failure.kind != first.kind:
                return False
            smallest = failure
            return True

        minimal = True
        for _ in shrink(_cases(first), self.dialect, fails):
            if time.monotonic() > deadline:
                minimal = False
                break
        if short_limit and smallest is not first:
            confirmed = self.trial(_cases(smallest))
            if confirmed is None or confirmed.kind != first.kind:
                return first
        return replace(smallest, minimal=minimal)


def _cases(failure: Failure) -> Cases:
    return tuple(result.board for result in failure.results)


def stress(
    command: Sequence[StrPath],
    *,
    format: str = DEFAULT,
    symbols: str | None = None,
    seed: int = 0,
    budget_seconds: float | None = None,
    budget: float = STRESS_BUDGET,
    time_limit: float = STRESS_LIMIT,
    memory_limit: float | None = None,
    progress: Callable[[str], object] = lambda _: None,
) -> Stressed:
    """Test a program against proved answers, and shrink the first input on which it fails.

    Parameters
    ----------
    command
        The program and its arguments, which are run without a shell. It must read maps on
        standard input and print the judge's output.
    format
        The online judge whose input, output and limits apply.
    symbols
        Three characters to use for open cells, grass and walls.
    seed
        Picks the random maps.
    budget_seconds, budget
        Two names for the seconds of the search. Shrinking gets as many again.
    time_limit
        Seconds for each run of the program.
    memory_limit
        MiB of resident memory for each run.
    progress
        Is told in a few words what is being tried.

    Returns
    -------
    Stressed
        How much was tried, and the smallest failure found.

    Raises
    ------
    InputError
        If an argument is out of range, or the program cannot be started.

    Examples
    --------
    >>> failure = placebots.stress(["echo", "0"], format="abc274g").failure
    >>> failure.reason, failure.input
    ('case 1: it says 0, but the optimum is 1', '1 1\\n.\\n')
    """
    if isinstance(command, str | os.PathLike) or not command:
        raise InputError("the command must be a list of words, such as ['python', 'mine.py']")
    dialect = dialect_for(format, symbols)
    limits_of(dialect)  # refuses a format that has no judge
    program = Program(
        [os.fspath(word) for word in command],
        positive("the time limit", time_limit),
        None if memory_limit is None else positive("the memory limit", memory_limit),
    )
    deadline = time.monotonic() + positive(
        "the budget", budget if budget_seconds is None else budget_seconds
    )
    planned = inputs(dialect, whole("the seed", seed, 0, 2**64))
    tried = 0
    cases = Counter[str]()
    with closing(Worker()) as worker:
        tester = Tester(worker, program, dialect)
        for stage, boards in planned:
            if tried and time.monotonic() > deadline:
                return Stressed(None, tried, dict(cases), complete=False, seed=seed)
            progress(f"{stage} maps")
            tried += 1
            cases[stage] += len(boards)
            if failure := tester.trial(tuple(boards)):
                progress(f"shrinking the input ({failure.kind})")
                return Stressed(
                    tester.shrunk(failure, budget), tried, dict(cases), complete=True, seed=seed
                )
    return Stressed(None, tried, dict(cases), complete=True, seed=seed)
