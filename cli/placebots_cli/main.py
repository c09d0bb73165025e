"""Register the commands, lay out their help, and turn errors into exit codes."""

import io
import os
import signal
import sys
import warnings
from collections import Counter
from collections.abc import Callable
from dataclasses import fields
from functools import wraps
from typing import Annotated, Any

import typer
from typer.core import TyperCommand, TyperGroup

from placebots import InputError, InputWarning, Rules, __version__, defaults, writing
from placebots_cli.compare import bench, compare, generate, methods, report
from placebots_cli.explore import audit, export, relax
from placebots_cli.options import READING, expand_groups
from placebots_cli.output import BAD_INPUT, UNDECIDED, note, say
from placebots_cli.solve import count, explain, solve
from placebots_cli.validate import check, stress, verify

SUBJECTS = {
    "Reading the map": set(READING),
    "Rules": {"rules", *(field.name for field in fields(Rules))},
}
HEADINGS = ("Arguments", "Options", *SUBJECTS)


class CommandsByUse(TyperGroup):
    def format_commands(self, ctx: Any, formatter: Any) -> None:
        sections: dict[str, list[tuple[str, str]]] = {}
        width = max(map(len, self.commands))
        for name, command in self.commands.items():
            assert isinstance(command, TyperCommand)
            row = (name.ljust(width), command.get_short_help_str(formatter.width))
            sections.setdefault(str(command.rich_help_panel), []).append(row)
        _write(formatter, sections)


class OptionsBySubject(TyperCommand):
    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        """Refuse an option that is given twice, as only its last value would count."""
        *_, given = self.make_parser(ctx).parse_args(list(args))
        for option, times in Counter(given).items():
            is_plain_flag = getattr(option, "is_flag", False) and not option.secondary_opts
            if times > 1 and not option.multiple and not is_plain_flag:
                ctx.fail(f"{'/'.join(option.opts + option.secondary_opts)} is given twice")
        return super().parse_args(ctx, args)

    def format_options(self, ctx: Any, formatter: Any) -> None:
        sections: dict[str, list[tuple[str, str]]] = {heading: [] for heading in HEADINGS}
        for parameter in self.get_params(ctx):
            if row := parameter.get_help_record(ctx):
                sections[self._heading(parameter)].append(row)
        _write(formatter, sections)

    def _heading(self, parameter: Any) -> str:
        if parameter.param_type_name == "argument":
            return "Arguments"
        if not any(each.name == "rules" for each in self.params):  # its --format reads no map
            return "Options"
        return next((s for s, names in SUBJECTS.items() if parameter.name in names), "Options")


def _write(formatter: Any, sections: dict[str, list[tuple[str, str]]]) -> None:
    for heading, rows in sections.items():
        if rows:
            with formatter.section(heading):
                formatter.write_dl(rows)


USES: dict[str, tuple[Callable[..., int], ...]] = {
    "Solve a map": (solve, count, explain),
    "Validate an answer or a program": (verify, check, stress),
    "Explore formulations": (relax, audit, export),
    "Compare methods": (compare, bench, report, generate, methods),
}
COMMANDS = {command: use for use, commands in USES.items() for command in commands}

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
    """Print a warning as a note, without its source line."""
    note(f"note: {message}")


def _with_exit_code(command: Callable[..., int]) -> Callable[..., None]:
    @wraps(command)
    def run(**arguments: Any) -> None:
        out = None if "study" in arguments else arguments.get("out")  # bench locks its folder
        try:
            with (
                warnings.catch_warnings(action="always", category=InputWarning),
                writing(*[out] if isinstance(out, str) else out or ()),
            ):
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


for command, use in COMMANDS.items():
    # What follows the tested program's name is its own, with or without `--`.
    settings = {"allow_interspersed_args": command is not stress}
    register = app.command(
        command.__name__, cls=OptionsBySubject, context_settings=settings, rich_help_panel=use
    )
    register(_with_exit_code(expand_groups(command)))


def main() -> None:
    received: list[int] = []

    def interrupt(number: int, _: object) -> None:
        """Raise as Ctrl-C does, but only once: a batch system may send its signal twice."""
        received.append(number)
        if len(received) == 1:
            raise KeyboardInterrupt

    for stop in signal.Signals:
        if stop.name in defaults.STOP_SIGNALS and signal.getsignal(stop) != signal.SIG_IGN:
            signal.signal(stop, interrupt)
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # BLAS is unused, and idle threads spin
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        app(prog_name="placebots")
    finally:
        if received:
            sys.exit(128 + received[0])
