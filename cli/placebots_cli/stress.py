from dataclasses import fields
from textwrap import indent
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

import placebots
from placebots.formats.dialects import Dialect
from placebots.formats.text import save
from placebots.formats.writing import draw
from placebots.solving.options import STRESS_BUDGET, STRESS_LIMIT
from placebots.values.errors import counted
from placebots.values.result import SCHEMA
from placebots_cli.options import Format, Json
from placebots_cli.output import PROVED, WRONG, note, say, say_json
from placebots_cli.progress import Progress

if TYPE_CHECKING:
    from placebots.stresstest.search import Failure


def stress(
    command: Annotated[list[str], Argument(metavar="-- COMMAND...", help="Run with no shell.")],
    written: Format,
    seed: Annotated[int, Option(metavar="S", help="Picks the random maps.")] = 0,
    out: Annotated[str | None, Option(metavar="FILE", help="Save the failing input.")] = None,
    budget: Annotated[
        float, Option(metavar="SECONDS", help="For the search, and again for shrinking.")
    ] = STRESS_BUDGET,
    time_limit: Annotated[
        float, Option(metavar="SECONDS", help="For each run of the program.")
    ] = STRESS_LIMIT,
    json: Json = False,
) -> int:
    """Test a program that reads maps and prints the judge's output.

    \b
    Example: placebots stress --out failing.txt -- python mine.py
    """
    with Progress() as progress:
        found = placebots.stress(
            command,
            format=written.format,
            symbols=written.symbols,
            seed=seed,
            budget=budget,
            time_limit=time_limit,
            progress=lambda doing: setattr(progress, "doing", doing),
        )
    failure = found.failure
    stages = ", ".join(f"{count} {stage}" for stage, count in found.cases.items())
    cases = counted(sum(found.cases.values()), "case")
    tried = f"{counted(found.inputs, 'input')} with {cases} ({stages}), seed {seed}"
    if json:
        parts = failure and {f.name: getattr(failure, f.name) for f in fields(failure) if f.repr}
        say_json({"schema": SCHEMA, "seed": seed, **vars(found), "failure": parts})
    elif failure:
        say(f"{failure.kind}: {failure.reason}\nFound after {tried}.")
        say(_evidence(failure, written.dialect))
    else:
        early = f" The budget of {budget:g} s ended the search early; --budget gives it more."
        say(f"Passed {tried}." + early * (not found.complete))
    if failure and out is not None:
        save(out, failure.input.encode())
        note(f"wrote {out}")
    return WRONG if failure else PROVED


def _evidence(failure: "Failure", dialect: Dialect) -> str:
    drawings = (draw(r.board, dialect, r.placement or ()) for r in failure.results)
    parts = {
        "Smallest input" + " found within the budget" * (not failure.minimal): failure.input,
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
    lines = text.rstrip().splitlines()
    shown = [line[:200] if line.isprintable() else ascii(line[:200]) for line in lines[:40]]
    return "\n".join(shown + [f"... and {len(lines) - 40:,} more lines"] * (len(lines) > 40))
