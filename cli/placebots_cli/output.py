"""Results to standard output, notes to standard error, and exit codes."""

import json
import os
import sys
from collections.abc import Iterable
from typing import TextIO

from placebots import Result
from placebots.formats.answers import plain
from placebots.formats.dialects import Dialect
from placebots.formats.writing import draw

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
    say(json.dumps(data))


def note(text: str) -> None:
    _print(text, sys.stderr)


def exit_code(statuses: Iterable[str]) -> int:
    found = set(statuses)
    return WRONG if "invalid" in found else PROVED if found <= {"optimal"} else UNDECIDED


def trouble(result: Result, dialect: Dialect) -> str:
    """Why a result is not optimal, with the better placement if there is one."""
    verb = "ended in" if result.status == "error" else "is"
    text = f"{result.method} {verb} {result.status}: {result.reason}"
    if result.status == "feasible":
        bound = "no bound is" if result.bound is None else f"the bound {plain(result.bound)} is"
        text += f" (value {plain(result.value)}; {bound} proved; the claim is {result.claimed})"
    if result.better is not None and len(result.board.cells) <= MAX_DRAWN:
        text += f"\n{draw(result.board, dialect, result.better)}"
    return text
