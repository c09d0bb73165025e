from textwrap import indent
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

import placebots
from placebots import Writer, defaults
from placebots_cli.options import Format, Json
from placebots_cli.output import PROVED, WRONG, counted, note, say, say_json
from placebots_cli.progress import Progress

if TYPE_CHECKING:
    from placebots import Failure, Stressed

SHOWN_LINES = 40
SHOWN_WIDTH = 200


def stress(
    command: Annotated[
        list[str], Argument(metavar="-- COMMAND...", help="Your program and its arguments.")
    ],
    written: Format,
    seed: Annotated[int, Option(metavar="S", help="Picks the random maps.")] = 0,
    out: Annotated[str | None, Option(metavar="FILE", help="Save the failing input.")] = None,
    budget_seconds: Annotated[
        float,
        Option(
            "--budget-seconds",
            "--budget",
            metavar="S",
            help="How long to search, and then to shrink.",
        ),
    ] = defaults.STRESS_BUDGET,
    time_limit: Annotated[
        float, Option(metavar="SECONDS", help="How long one run of the program may take.")
    ] = defaults.STRESS_LIMIT,
    memory_limit: Annotated[
        float | None, Option(metavar="MIB", help="The most memory that the program may use.")
    ] = None,
    json: Json = False,
) -> int:
    """Test your own program on many maps, and shrink one that it fails.

    The program reads maps on standard input, and prints the online judge's output.

    \b
    Example: placebots stress --out failing.txt -- python mine.py
    """
    with Progress() as progress:
        found = placebots.stress(
            command,
            format=written.format,
            symbols=written.symbols,
            seed=seed,
            budget_seconds=budget_seconds,
            time_limit=time_limit,
            memory_limit=memory_limit,
            progress=lambda doing: setattr(progress, "doing", doing),
        )
    if json:
        say_json(found.to_dict())
    elif found.failure:
        say(f"{found.failure.kind}: {found.failure.reason}")
        say(f"Found after {_tried(found)}.")
        say(_evidence(found.failure, written.writer))
    elif found.complete:
        say(f"Passed {_tried(found)}.")
    else:
        early = f"The budget of {budget_seconds:g} s ended the search early"
        say(f"Passed {_tried(found)}. {early}; --budget-seconds gives it more.")
    if found.failure and out is not None:
        found.failure.save(out)
        note(f"wrote {out}")
    return WRONG if found.failure else PROVED


def _tried(found: "Stressed") -> str:
    stages = ", ".join(f"{count} {stage}" for stage, count in found.cases.items())
    cases = counted(sum(found.cases.values()), "case")
    return f"{counted(found.inputs, 'input')} with {cases} ({stages}), seed {found.seed}"


def _evidence(failure: "Failure", writer: Writer) -> str:
    drawings = [writer.drawing(result.board, result.placement or ()) for result in failure.results]
    smallest = "Smallest input" if failure.minimal else "Smallest input found within the budget"
    parts = {
        smallest: failure.input,
        "Expected output": _clipped(failure.expected),
        "Actual output": _clipped(failure.actual) or "(none)",
        "Its standard error": _clipped(failure.stderr),
        "An optimal placement": "\n\n".join(drawings),
    }
    return "\n".join(
        f"\n{name}:\n{indent(text.rstrip(), '  ')}" for name, text in parts.items() if text
    )


def _clipped(text: str) -> str:
    """Short, and without the control characters that would command a terminal."""
    lines = [line[:SHOWN_WIDTH] for line in text.rstrip().splitlines()]
    shown = [line if line.isprintable() else ascii(line) for line in lines[:SHOWN_LINES]]
    if len(lines) > SHOWN_LINES:
        shown.append(f"... and {len(lines) - SHOWN_LINES:,} more lines")
    return "\n".join(shown)
