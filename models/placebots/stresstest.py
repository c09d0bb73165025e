"""Stress-test a user's program: generate inputs, run it on them, and shrink a failing one."""

import os
import random
import signal
import subprocess
import sys
import time
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass, field, replace
from itertools import cycle, islice, product
from tempfile import TemporaryFile
from typing import IO

import numpy as np
import psutil

from placebots.api.check import fault
from placebots.api.result import Result
from placebots.api.solve import solve
from placebots.errors import Crashed, InputError, positive, whole
from placebots.grids.dialects import DEFAULT, Dialect, JudgeLimits, dialect_for
from placebots.grids.reader import Text
from placebots.io.answers import Writer, parse_answers, respelled
from placebots.io.arrays import Grid, as_board, as_grid
from placebots.io.files import StrPath, save
from placebots.lab.generate import STRUCTURED, generate
from placebots.model.board import GRASS, OPEN, WALL, Board
from placebots.model.claim import SCHEMA
from placebots.model.defaults import STRESS_BUDGET, STRESS_LIMIT
from placebots.process import Worker, ending

SMALL_MAPS = 80
RANDOM_MAPS = 300
MIB = 1 << 20
MAX_OUTPUT = 4 * MIB
MAX_ERRORS = 64 * MIB  # debugging output is no fault until it threatens the disk
ERRORS_KEPT = 2000  # bytes, from the end
MAXRSS_UNIT = 1 if sys.platform == "darwin" else 1024

Cases = tuple[Board, ...]  # the maps of one input


def limits_of(dialect: Dialect) -> JudgeLimits:
    if dialect.limits is None:
        raise InputError(
            f"{dialect.name} is no online judge's format, so stress has no input in it"
        )
    return dialect.limits


def is_allowed(board: Board, dialect: Dialect) -> bool:
    """Whether the map has as many open cells as the judge promises."""
    return board.cells.count(OPEN) >= limits_of(dialect).min_open


def inputs(dialect: Dialect, seed: int) -> Iterator[tuple[str, list[Board]]]:
    """Generate the test inputs, each as the name of its stage and its cases."""
    rng = random.Random(seed)
    for stage, grids in STAGES.items():
        boards = (_board_for_judge(grid, dialect, rng) for grid in grids(dialect, rng))
        allowed = (board for board in boards if is_allowed(board, dialect))
        while cases := list(islice(allowed, limits_of(dialect).max_cases)):
            yield stage, cases


def _board_for_judge(grid: Grid, dialect: Dialect, rng: random.Random) -> Board:
    """The grid in the judge's shape and symbols, and with no more open cells than it allows."""
    if dialect.is_square:
        padding = [(0, max(grid.shape) - length) for length in grid.shape]
        grid = np.pad(grid, padding, constant_values=WALL)
    max_open = limits_of(dialect).max_open
    open_cells = np.flatnonzero(grid == OPEN)
    if max_open is not None and len(open_cells) > max_open:
        grid = np.full_like(grid, GRASS)
        grid.flat[rng.sample(open_cells.tolist(), max_open)] = OPEN
    return respelled(as_board(grid), dialect)


def _random_grid(dialect: Dialect, rng: random.Random, least: int, most: int) -> Grid:
    """A map whose sides lie between `least` and `most`, as far as the judge allows."""
    max_side = limits_of(dialect).max_side
    rows = rng.randint(min(least, max_side), min(most, max_side))
    cols = rng.randint(min(least, max_side), min(most, max_side))
    if dialect.wall:
        walls = rng.choice([0, 0.05, 0.1, 0.2, 0.4])
        grass = rng.choice([0, 0.2, 0.4, 0.6])
    else:  # without walls, only a sparse map has an optimum below its side
        walls = 0
        grass = rng.choice([0.5, 1 - 1 / rows])
    if not dialect.grass:
        grass = 0
    if dialect.is_square:
        cols = rows
    (board,) = generate("random", rows, cols, seed=rng.getrandbits(32), walls=walls, grass=grass)
    return as_grid(board)


def _small(dialect: Dialect, rng: random.Random) -> Iterator[Grid]:
    one_run_per_map = limits_of(dialect).max_cases == 1
    for number in range(SMALL_MAPS // 2 if one_run_per_map else SMALL_MAPS):
        yield _random_grid(dialect, rng, 2, 3 + number // 12)


def _edge(dialect: Dialect, rng: random.Random) -> Iterator[Grid]:
    side = limits_of(dialect).max_side
    for shape in ((1, 1), (side, side), (1, side), (side, 1)):
        for symbol in (OPEN, GRASS, WALL):
            yield np.full(shape, symbol, np.uint8)
    line = np.resize(np.array([OPEN, WALL, OPEN, GRASS], np.uint8), (1, side))
    yield line
    yield line.T


def _structured(dialect: Dialect, rng: random.Random) -> Iterator[Grid]:
    """Each family in all eight orientations, as a program may scan in any order."""
    max_side = limits_of(dialect).max_side
    seen = set()
    for quarter_turns, mirrored in product(range(4), (False, True)):
        for side, family in product(sorted({min(14, max_side), max_side}), STRUCTURED):
            grid = as_grid(generate(family, side, seed=rng.getrandbits(32))[0])
            grid = np.rot90(grid.T if mirrored else grid, quarter_turns)
            if (board := as_board(grid)) not in seen:
                seen.add(board)
                yield grid


def _random(dialect: Dialect, rng: random.Random) -> Iterator[Grid]:
    for most in islice(cycle((8, 20, limits_of(dialect).max_side)), RANDOM_MAPS):
        yield _random_grid(dialect, rng, most // 2, most)


STAGES = {"small": _small, "edge": _edge, "structured": _structured, "random": _random}


@dataclass(frozen=True)
class Program:
    command: Sequence[str]
    time_limit: float
    memory_limit: float | None  # MiB


@dataclass(frozen=True)
class Run:
    code: int | None  # None if we stopped it
    output: str
    errors: str
    flooded: bool
    out_of_memory: bool
    seconds: float


def execute(program: Program, text: str) -> Iterator[Run]:
    """The worker's task: run the program on one input, under its limits."""
    # Files, not pipes: nothing blocks if the program reads no input or its child holds the output.
    with TemporaryFile() as stdin, TemporaryFile() as output, TemporaryFile() as errors:
        stdin.write(text.encode())
        stdin.seek(0)
        began = time.monotonic()
        try:
            process = subprocess.Popen(
                program.command, stdin=stdin, stdout=output, stderr=errors, start_new_session=True
            )
        except OSError as error:
            raise InputError(f"cannot run {program.command[0]}: {error.strerror}") from None

        while True:
            out_of_memory = _poll(process, program.memory_limit)
            flooded = _length(output) > MAX_OUTPUT or _length(errors) > MAX_ERRORS
            seconds = time.monotonic() - began
            code = process.returncode
            if code is not None or out_of_memory or flooded or seconds >= program.time_limit:
                break
            time.sleep(0.001)
        with suppress(OSError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()

        stdout = _text(output, start=0)
        last_errors = _text(errors, start=max(0, _length(errors) - ERRORS_KEPT))
        yield Run(code, stdout, last_errors, flooded, out_of_memory, seconds)


def _poll(process: subprocess.Popen[bytes], memory_limit: float | None) -> bool:
    """Set the return code if the process has ended, and say whether it passed the memory limit."""
    ended, status, usage = os.wait4(process.pid, os.WNOHANG)
    if ended:
        process.returncode = os.waitstatus_to_exitcode(status)
    if memory_limit is None:
        return False
    if not ended:
        return _resident(process.pid) > memory_limit * MIB
    import resource  # Windows has none

    # ru_maxrss catches a peak between two polls. But a forked child inherits our own peak, so
    # only a higher value is the program's.
    is_its_own = usage.ru_maxrss > resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return is_its_own and usage.ru_maxrss * MAXRSS_UNIT > memory_limit * MIB


def _resident(pid: int) -> int:
    """The bytes in memory of a process and of all that it started."""
    try:
        process = psutil.Process(pid)
        return sum(each.memory_info().rss for each in [process, *process.children(recursive=True)])
    except psutil.Error:  # one of them has just ended
        return 0


def _length(file: IO[bytes]) -> int:
    return os.fstat(file.fileno()).st_size


def _text(file: IO[bytes], start: int) -> str:
    file.seek(start)
    return file.read(MAX_OUTPUT).decode(errors="replace")


def shrink(cases: Cases, dialect: Dialect, fails: Callable[[Cases], bool]) -> Iterator[Cases]:
    """Delta debugging. Yield the smallest failing input after each trial, so callers can stop."""
    tried = {cases}
    before = None
    while cases != before:
        before = cases
        for move in (_fewer_cases, _fewer_lines, _transposed, _simpler_cells):
            for step in _steps(cases, by_cells=move is _simpler_cells):
                candidates = move(cases, step, dialect)
                while candidate := next(candidates, None):
                    if candidate in tried or not all(is_allowed(b, dialect) for b in candidate):
                        continue
                    tried.add(candidate)
                    if fails(candidate):  # a step is kept for as long as it helps
                        cases = candidate
                        candidates = move(cases, step, dialect)
                    yield cases


def _steps(cases: Cases, by_cells: bool) -> Iterator[int]:
    """How many cases, lines or cells a move takes at once: half of them, a quarter, and so on."""
    side = max(max(board.rows, board.cols) for board in cases)
    step = max(len(cases), side * side if by_cells else side)
    while step := step // 2:
        yield step


def _spans(length: int, step: int) -> list[range]:
    """Chunks of `step` indices, last first, so that removing one renumbers none of the rest."""
    return [range(max(0, end - step), end) for end in range(length, 0, -step)]


def _removable(length: int, step: int) -> list[range]:
    """The chunks whose removal leaves something."""
    return _spans(length, step) if step < length else []


def _with_board(cases: Cases, at: int, board: Board) -> Cases:
    return (*cases[:at], board, *cases[at + 1 :])


def _fewer_cases(cases: Cases, step: int, dialect: Dialect) -> Iterator[Cases]:
    for span in _removable(len(cases), step):
        yield cases[: span.start] + cases[span.stop :]


def _fewer_lines(cases: Cases, step: int, dialect: Dialect) -> Iterator[Cases]:
    for at, board in enumerate(cases):
        for rows, cols in _cuts(board, step, dialect):
            grid = np.delete(np.delete(as_grid(board), rows, axis=0), cols, axis=1)
            yield _with_board(cases, at, as_board(grid))


def _cuts(board: Board, step: int, dialect: Dialect) -> list[tuple[Sequence[int], Sequence[int]]]:
    """The board rows and columns to take out together."""
    row_spans = _removable(board.rows, step)
    col_spans = _removable(board.cols, step)
    if dialect.is_square:
        return [(rows, cols) for rows in row_spans for cols in col_spans if len(rows) == len(cols)]
    return [(rows, []) for rows in row_spans] + [([], cols) for cols in col_spans]


def _transposed(cases: Cases, step: int, dialect: Dialect) -> Iterator[Cases]:
    """Transpose tall maps, since a wide one is easier to read."""
    for at, board in enumerate(cases):
        if board.rows > board.cols:
            yield _with_board(cases, at, as_board(as_grid(board).T))


def _simpler_cells(cases: Cases, step: int, dialect: Dialect) -> Iterator[Cases]:
    """Replace open cells and walls by grass, or by walls if the format has no grass."""
    for at, board in enumerate(cases):
        for symbol in (OPEN, WALL):
            spots = np.flatnonzero(as_grid(board) == symbol)
            for span in _spans(len(spots), step):
                grid = as_grid(board).copy()
                grid.flat[spots[span]] = GRASS
                yield _with_board(cases, at, respelled(as_board(grid), dialect))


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
    """Runs the program on inputs, and compares its output with proved answers."""

    worker: Worker
    program: Program
    dialect: Dialect
    writer: Writer
    slowest: float = 0.0  # seconds, of the runs that passed

    def trial(self, cases: Cases, time_limit: float | None = None) -> Failure | None:
        """Run the program on these cases, under its own time limit unless one is given."""
        text = self.writer.input(cases)
        program = replace(self.program, time_limit=time_limit or self.program.time_limit)
        try:
            (run,) = self.worker.stream(execute, program, text)
        except Crashed as error:
            raise InputError(f"the program could not be supervised: {error}") from None
        results = tuple(map(solve, cases))
        found = self._fault(run, results)
        if found is None:
            self.slowest = max(self.slowest, run.seconds)
            return None
        kind, reason = found
        answers = [self.writer.output(each, case) for case, each in enumerate(results, 1)]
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
        """The smallest failure of the same kind that can be found within `seconds`."""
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
    budget_seconds: float = STRESS_BUDGET,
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
    budget_seconds
        Seconds for the search. Shrinking gets as many again.
    time_limit
        Seconds for each run of the program.
    memory_limit
        MiB of resident memory for each run.
    progress
        Called with a few words on what is being tried.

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
    deadline = time.monotonic() + positive("the budget", budget_seconds)
    planned = inputs(dialect, whole("the seed", seed, 0, 2**64))
    tried = 0
    cases = Counter[str]()
    with closing(Worker()) as worker:
        tester = Tester(worker, program, dialect, Writer(format, symbols))
        for stage, boards in planned:
            if tried and time.monotonic() > deadline:
                return Stressed(None, tried, dict(cases), complete=False, seed=seed)
            progress(f"{stage} maps")
            tried += 1
            cases[stage] += len(boards)
            if failure := tester.trial(tuple(boards)):
                progress(f"shrinking the input ({failure.kind})")
                smallest = tester.shrunk(failure, budget_seconds)
                return Stressed(smallest, tried, dict(cases), complete=True, seed=seed)
    return Stressed(None, tried, dict(cases), complete=True, seed=seed)
