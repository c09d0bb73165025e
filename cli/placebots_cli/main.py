"""The entry point, and the one place where failures become exit codes."""

import io
import os
import signal
import sys
import warnings
from collections.abc import Callable
from functools import wraps
from typing import Annotated, Any

import typer

from placebots import InputError, InputWarning, __version__
from placebots_cli import (
    audit,
    bench,
    check,
    compare,
    count,
    explain,
    export,
    generate,
    methods,
    relax,
    report,
    solve,
    stress,
    verify,
)
from placebots_cli.help import CommandsByUse, OptionsBySubject
from placebots_cli.options import spread
from placebots_cli.output import BAD_INPUT, UNDECIDED, note, say

USES = {
    "Solve a map": (solve, count, explain),
    "Validate an answer or a program": (verify, check, stress),
    "Explore formulations": (relax, audit, export),
    "Compare methods": (compare, bench, report, generate, methods),
}
COMMANDS = {module: use for use, modules in USES.items() for module in modules}

app = typer.Typer(
    cls=CommandsByUse,
    add_completion=False,
    no_args_is_help=True,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)


def _version(asked: bool) -> None:
    if asked:
        say(f"placebots {__version__}")
        raise typer.Exit


@app.callback()
def placebots(
    version: Annotated[
        bool, typer.Option("--version", callback=_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    """Put robots on a map so that no laser hits another, and prove that the answer is the best.

    A map is rows of o (open), * (grass, which lasers cross) and # (wall). This is Place the
    Robots, ZOJ 1654. `placebots COMMAND --help` lists a command's options, with other rules.

    \b
    Exit codes: 0 proved, 1 something is wrong, 2 bad input, 3 undecided.
    Example: placebots verify instances/zoj1654-sample.txt
    """


def _show_warning(message: Warning | str, *_: object, **__: object) -> None:
    """As a note, without the line of Python that gave it."""
    note(f"note: {message}")


def _exiting(command: Callable[..., int]) -> Callable[..., None]:
    @wraps(command)
    def run(**arguments: Any) -> None:
        try:
            with warnings.catch_warnings(action="always", category=InputWarning):
                warnings.showwarning = _show_warning
                code = command(**arguments)
        except (InputError, OSError) as error:
            note(f"error: {error}")
            code = BAD_INPUT
        except MemoryError:
            note("error: out of memory")
            code = UNDECIDED
        raise typer.Exit(code)

    return run


for module, use in COMMANDS.items():
    name = module.__name__.rpartition(".")[2]
    # What follows the tested program's name is its own, with or without `--`.
    settings = {"allow_interspersed_args": module is not stress}
    register = app.command(
        name, cls=OptionsBySubject, context_settings=settings, rich_help_panel=use
    )
    register(_exiting(spread(getattr(module, name))))


def main() -> None:
    received: list[int] = []

    def interrupt(number: int, _: object) -> None:
        """As Ctrl-C does, but only once: a batch system may send its signal twice."""
        received.append(number)
        if len(received) == 1:
            raise KeyboardInterrupt

    for stop in {signal.SIGTERM, getattr(signal, "SIGHUP", signal.SIGTERM)}:  # Windows has one
        if signal.getsignal(stop) != signal.SIG_IGN:
            signal.signal(stop, interrupt)
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # we use none, and idle ones spin
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        app(prog_name="placebots")
    finally:
        if received:
            sys.exit(128 + received[0])
