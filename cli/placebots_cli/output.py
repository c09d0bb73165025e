"""Print results to standard output, and notes and progress to standard error. Exit codes."""

import json
import os
import sys
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from typing import Any, TextIO

import placebots
from placebots import Result, Status, Writer
from placebots.text import plain

PROVED_STATUSES = {Status.OPTIMAL, Status.INFEASIBLE}
PROVED, WRONG, BAD_INPUT, UNDECIDED = range(4)
MAX_DRAWN = 10_000  # cells; a larger map is drawn only on request
QUIET_SECONDS, LINE_SECONDS = 1.0, 5.0  # before a progress bar, and between progress lines


def _print(text: str, stream: TextIO) -> None:
    try:
        print(text, file=stream, flush=True)
    except BrokenPipeError:  # carry on silently, so that the exit code still means something
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


def say(text: str) -> None:
    _print(text, sys.stdout)


def say_json(data: object) -> None:
    say(json.dumps(data, default=float))


def say_either(found: Any, json: bool, *case: int) -> None:
    """Print what the API returned, as JSON or as its own text."""
    if json:
        say_json(found.to_dict(*case))
    else:
        say(str(found))


def save(write: Callable[[str], object], name: str | None) -> None:
    """Write the file of `--out`, if one was named, and say so."""
    if name is not None:
        write(name)
        note(f"wrote {name}")


def note(text: str) -> None:
    _print(text, sys.stderr)


def exit_code(statuses: Iterable[str]) -> int:
    found = set(statuses)
    if Status.INVALID in found:
        return WRONG
    return PROVED if found <= PROVED_STATUSES else UNDECIDED


def why_unproved(result: Result, writer: Writer) -> str:
    """Why a result is not proved, with the better placement if there is one."""
    verb = "ended in" if result.status == Status.ERROR else "is"
    text = f"{result.method} {verb} {result.status}: {result.reason}"
    if result.status in (Status.FEASIBLE, Status.UNKNOWN):
        text += "".join(f"\n  {line}" for line in _bounds_in_words(result))
    if result.better is not None and len(result.board.cells) <= MAX_DRAWN:
        text += f"\n{writer.drawing(result.board, result.better)}"
    return text


def own_rows(result: Result) -> list[str]:
    """Report on a formulation's rows. For another solver, only if one was used or failed."""
    rows = result.own_rows
    formulation, _, solver = result.method.rpartition(":")
    if rows is None or not (
        solver == "branch-and-cut" or rows.used or rows.refuted or rows.failure
    ):
        return []
    return [f"rows of {formulation}: {rows.text(result.board)}"]


def _bounds_in_words(result: Result) -> Iterator[str]:
    if result.claimed in PROVED_STATUSES:
        yield f"Its own claim is {result.claimed}."
    if result.value is not None and result.bound is not None:
        low, high = sorted([result.value, result.bound])
        between = f"between {plain(low)} and {plain(high)}"
        yield f"It found {plain(result.value)}, and the optimum is {between}."
    elif result.value is not None:
        yield f"It found {plain(result.value)}, and no bound is proved."
    elif result.bound is not None:
        yield f"No placement beats {plain(result.bound)}."


class Progress:
    """Set `done`, `total` and `doing`; a thread shows them once the work has taken a while."""

    def __init__(self, total: int | None = None) -> None:
        self.done = 0
        self.total = total
        self.doing = "starting"
        self._over = threading.Event()
        self._thread = threading.Thread(target=self._bar if sys.stderr.isatty() else self._lines)

    def __enter__(self) -> "Progress":
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._over.set()
        self._thread.join()

    def update(self, search: placebots.Progress) -> None:
        gap = "-" if search.gap is None else f"{search.gap:.1%}"
        words = f"value {plain(search.value)}, bound {plain(search.bound)}, gap {gap}"
        if search.open_leaves is not None and search.proof_size is not None:
            words += f", open leaves {search.open_leaves:,}, proof {search.proof_size:,} terms"
        self.doing = "compiling the inner loops" if search.compiling else words

    def _lines(self) -> None:
        began = time.monotonic()
        pause = LINE_SECONDS
        while not self._over.wait(pause):
            spent = time.monotonic() - began
            count = f"{self.done} of {self.total} done, " if self.total else ""
            note(f"{spent:.0f} s: {count}{self.doing}")
            pause = max(LINE_SECONDS, spent / 10)

    def _bar(self) -> None:
        if self._over.wait(QUIET_SECONDS):
            return
        from rich import console, progress

        columns = [progress.TextColumn("{task.description}", markup=False), progress.BarColumn()]
        if self.total:
            columns += [progress.MofNCompleteColumn(), progress.TimeRemainingColumn()]
        screen = console.Console(stderr=True, soft_wrap=True)
        with progress.Progress(
            *columns, console=screen, transient=True, redirect_stdout=sys.stdout.isatty()
        ) as bar:
            task = bar.add_task(self.doing, total=self.total, completed=self.done)
            while not self._over.wait(0.1):
                bar.update(task, description=self.doing, completed=self.done, total=self.total)
