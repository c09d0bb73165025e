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
from functools import partial
from itertools import cycle, islice, product
from tempfile import TemporaryFile
from typing import IO, NamedTuple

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
from placebots.io.files import StrPath, protect, save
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
Move = Callable[[Grid, int, Dialect], Iterator[Grid]]  # simpler maps, by so many lines or cells


def limits_of(dialect: Dialect) -> JudgeLimits:
    if dialect.limits is None:
        raise InputError(f"{dialect.name} is no online judge's format, which stress needs")
    return dialect.limits


def inputs(dialect: Dialect, seed: int) -> Iterator[tuple[str, list[Board]]]:
    """Generate the test inputs, each as the name of its stage and its cases."""
    rng, limits = random.Random(seed), limits_of(dialect)
    for stage, grids in STAGES.items():
        boards = (_board_for_judge(grid, dialect, rng) for grid in grids(dialect, rng))
        allowed = (board for board in boards if board.cells.count(OPEN) >= limits.min_open)
        while cases := list(islice(allowed, limits.max_cases)):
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


class Program(NamedTuple):
    command: Sequence[str]
    time_limit: float
    memory_limit: float | None  # MiB


class Run(NamedTuple):
    fault: tuple[str, str] | None  # its kind and reason
    output: str
    errors: str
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
            fault = None
            memory = _poll(process, program.memory_limit is not None)
            seconds = time.monotonic() - began
            if _length(output) > MAX_OUTPUT or _length(errors) > MAX_ERRORS:
                fault = "too much output", f"it passed the cap of {MAX_OUTPUT // MIB} MiB"
            elif program.memory_limit and memory > program.memory_limit * MIB:
                fault = "too much memory", f"it passed the limit of {program.memory_limit:g} MiB"
            elif process.returncode:
                fault = "crash", f"it {ending(process.returncode)}"
            elif process.returncode is None and seconds >= program.time_limit:
                fault = "time-out", f"it did not end within {program.time_limit:g} s"
            if fault or process.returncode is not None:
                break
            time.sleep(0.001)
        with suppress(OSError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()
        yield Run(fault, _last(output, MAX_OUTPUT), _last(errors, ERRORS_KEPT), seconds)


def _poll(process: subprocess.Popen[bytes], measures: bool) -> int:
    """Set the return code if the process has ended. Returns its bytes in memory, or else 0."""
    import resource  # Windows has none

    ended, status, usage = os.wait4(process.pid, os.WNOHANG)
    if ended:
        process.returncode = os.waitstatus_to_exitcode(status)
        # ru_maxrss catches a peak between two polls. But a forked child inherits our own peak, so
        # only a higher value is the program's.
        is_its_own = usage.ru_maxrss > resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
        return usage.ru_maxrss * MAXRSS_UNIT if is_its_own else 0
    if measures:
        with suppress(psutil.Error):  # one of them has just ended
            root = psutil.Process(process.pid)
            return sum(each.memory_info().rss for each in [root, *root.children(recursive=True)])
    return 0


def _length(file: IO[bytes]) -> int:
    return os.fstat(file.fileno()).st_size


def _last(file: IO[bytes], size: int) -> str:
    file.seek(max(0, _length(file) - size))
    return file.read(size).decode(errors="replace")


def shrink(cases: Cases, dialect: Dialect, fails: Callable[[Cases], bool]) -> Iterator[Cases]:
    """Delta debugging. Yield the smallest failing input after each trial, so callers can stop."""
    tried = {cases}
    before = None
    while cases != before:
        before = cases
        for move in (None, _fewer_lines, _simpler_cells):
            side = max(max(board.rows, board.cols) for board in cases)
            step = max(len(cases), side * side if move is _simpler_cells else side, 2)
            while step := step // 2:
                candidates = _candidates(cases, move, step, dialect)
                while candidate := next(candidates, None):
                    if candidate not in tried:
                        tried.add(candidate)
                        if fails(candidate):  # a step is kept for as long as it helps
                            cases = candidate
                            candidates = _candidates(cases, move, step, dialect)
                        yield cases


def _candidates(cases: Cases, move: Move | None, step: int, dialect: Dialect) -> Iterator[Cases]:
    """The inputs with one map changed by the move or, with no move, with `step` cases fewer."""
    if move is None:
        yield from (cases[: span.start] + cases[span.stop :] for span in _cuts(len(cases), step))
        return
    for at, board in enumerate(cases):
        for grid in move(as_grid(board), step, dialect):
            smaller = respelled(as_board(grid), dialect)
            if smaller.cells.count(OPEN) >= limits_of(dialect).min_open:
                yield (*cases[:at], smaller, *cases[at + 1 :])


def _cuts(length: int, step: int, keep: int = 1) -> list[range]:
    """Chunks of `step` indices that leave `keep`. Last first, so that removing renumbers none."""
    spans = (range(max(0, end - step), end) for end in range(length, 0, -step))
    return [span for span in spans if length - len(span) >= keep]


def _fewer_lines(grid: Grid, step: int, dialect: Dialect) -> Iterator[Grid]:
    row_cuts, col_cuts = (_cuts(length, step) for length in grid.shape)
    if dialect.is_square:
        for rows, cols in product(row_cuts, col_cuts):
            if len(rows) == len(cols):
                yield np.delete(np.delete(grid, rows, axis=0), cols, axis=1)
        return
    yield from (np.delete(grid, rows, axis=0) for rows in row_cuts)
    yield from (np.delete(grid, cols, axis=1) for cols in col_cuts)
    if len(grid) > len(grid.T):  # a wide map is easier to read
        yield grid.T


def _simpler_cells(grid: Grid, step: int, dialect: Dialect) -> Iterator[Grid]:
    """Replace open cells and walls by grass, which a format with no grass spells as walls."""
    for symbol in (OPEN, WALL):
        spots = np.flatnonzero(grid == symbol)
        for span in _cuts(len(spots), step, keep=0):
            simpler = grid.copy()
            simpler.flat[spots[span]] = GRASS
            yield simpler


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
        program = self.program._replace(time_limit=time_limit or self.program.time_limit)
        try:
            (run,) = self.worker.stream(execute, program, text)
        except Crashed as error:
            raise InputError(f"the program could not be supervised: {error}") from None
        results = tuple(map(solve, cases))
        found = run.fault or self._wrong(run, results)
        if found is None:
            self.slowest = max(self.slowest, run.seconds)
            return None
        kind, reason = found
        answers = [self.writer.output(each, case) for case, each in enumerate(results, 1)]
        expected = "\n".join(answers) + "\n"
        return Failure(kind, reason, text, expected, run.output, run.errors, results)

    def _wrong(self, run: Run, results: Sequence[Result]) -> tuple[str, str] | None:
        output = Text("its output", run.output)
        try:
            answers = parse_answers(output, self.dialect, [r.board for r in results], strict=True)
        except InputError as error:
            return "wrong output format", str(error)
        for case, (answer, result) in enumerate(zip(answers, results, strict=True), 1):
            if reason := fault(answer, result):
                return "wrong answer", f"case {case}: {reason}"
        return None

    def shrunk(self, given: Cases, first: Failure, seconds: float) -> Failure:
        """The smallest failure of the same kind that can be found within `seconds`."""
        deadline = time.monotonic() + seconds
        smallest = first
        short_limit = None
        if first.kind == "time-out":  # waiting out the whole limit each time would take too long
            short_limit = min(self.program.time_limit, max(0.5, 3 * self.slowest))

        def fails(cases: Cases, limit: float | None = None) -> bool:
            nonlocal smallest
            failure = self.trial(cases, limit)
            if failure is None or failure.kind != first.kind:
                return False
            smallest = failure
            return True

        trials = shrink(given, self.dialect, partial(fails, limit=short_limit))
        minimal = all(time.monotonic() < deadline for _ in trials)
        if (
            short_limit
            and smallest is not first
            and not fails(tuple(result.board for result in smallest.results))
        ):
            return first  # it was only slow
        return replace(smallest, minimal=minimal)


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
    for word in filter(os.path.isfile, command):
        protect(word)
    dialect = dialect_for(format, symbols)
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
                smallest = tester.shrunk(tuple(boards), failure, budget_seconds)
                return Stressed(smallest, tried, dict(cases), complete=True, seed=seed)
    return Stressed(None, tried, dict(cases), complete=True, seed=seed)
