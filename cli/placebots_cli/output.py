"""Results to standard output, notes to standard error, and exit codes."""

import json
import os
import sys
from collections.abc import Iterable, Iterator
from typing import TextIO

from placebots import Result, Status, Writer

# The library's wording of numbers and tables is all that the commands take from inside it.
from placebots.formats.answers import plain as plain
from placebots.formats.tables import aligned as aligned
from placebots.formats.tables import duration as duration
from placebots.values.errors import counted as counted

PROVED_STATUSES = {Status.OPTIMAL, Status.INFEASIBLE}
PROVED, WRONG, BAD_INPUT, UNDECIDED = range(4)
MAX_DRAWN = 10_000  # cells of a map that nobody asked to see


def _print(text: str, stream: TextIO) -> None:
    try:
        print(text, file=stream, flush=True)
    except BrokenPipeError:  # go on unheard, since exit 0 would say that all is proved
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


def say(text: str) -> None:
    _print(text, sys.stdout)


def say_json(data: object) -> None:
    say(json.dumps(data, default=float))


def note(text: str) -> None:
    _print(text, sys.stderr)


def exit_code(statuses: Iterable[str]) -> int:
    found = set(statuses)
    if Status.INVALID in found:
        return WRONG
    return PROVED if found <= PROVED_STATUSES else UNDECIDED


def trouble(result: Result, writer: Writer) -> str:
    """Why a result is not proved, with the better placement if there is one."""
    verb = "ended in" if result.status == Status.ERROR else "is"
    text = f"{result.method} {verb} {result.status}: {result.reason}"
    if result.status in (Status.FEASIBLE, Status.UNKNOWN):
        text += "".join(f"\n  {line}" for line in _what_is_known(result))
    if result.better is not None and len(result.board.cells) <= MAX_DRAWN:
        text += f"\n{writer.drawing(result.board, result.better)}"
    return text


def own_rows(result: Result) -> list[str]:
    """What became of a formulation's rows. After another solver, only if that is any news."""
    rows = result.own_rows
    formulation, _, solver = result.method.rpartition(":")
    if rows is None or not (
        solver == "branch-and-cut" or rows.used or rows.refuted or rows.failure
    ):
        return []
    return [f"rows of {formulation}: {rows}"]


def _what_is_known(result: Result) -> Iterator[str]:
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
