from typing import Annotated

from typer import Argument, Option

import placebots
from placebots import Status, defaults
from placebots_cli.output import PROVED, UNDECIDED, WRONG, say


def report(
    folder: Annotated[str, Argument(metavar="DIR", help="Where bench wrote its runs.")],
    shift: Annotated[
        float, Option(metavar="SECONDS", help="Added to each time in a geometric mean.")
    ] = defaults.SHIFT,
    time: Annotated[
        str | None,
        Option(metavar="proved|solver", help="Whose time counts: proved runs, or claimed too."),
    ] = None,
    baseline: Annotated[
        str | None, Option(metavar="METHOD", help="Test the other methods against this one.")
    ] = None,
) -> int:
    """Write the report of a study again, from its stored runs.

    \b
    Example: placebots report quick
    """
    say(placebots.report(folder, shift=shift, time=time, baseline=baseline))
    runs = placebots.load_runs(folder)
    statuses = set(runs["status"])
    if Status.INVALID in statuses or runs["refuted"].any():
        return WRONG
    return UNDECIDED if Status.ERROR in statuses else PROVED  # a time-out is ordinary
