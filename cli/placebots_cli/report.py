from typing import Annotated

from typer import Argument, Option

import placebots
from placebots.solving.options import SHIFT
from placebots.values.status import Status
from placebots_cli.output import PROVED, UNDECIDED, WRONG, say


def report(
    folder: Annotated[str, Argument(metavar="DIR", help="Where bench wrote its runs.")],
    shift: Annotated[
        float, Option(metavar="SECONDS", help="The shift of the geometric mean of time.")
    ] = SHIFT,
    time: Annotated[
        str | None,
        Option(metavar="proved|solver", help="Count proved runs only, or unrefuted claims too."),
    ] = None,
    baseline: Annotated[
        str | None, Option(metavar="METHOD", help="Test the other methods against this one.")
    ] = None,
) -> int:
    """Summarise a study, and write report.html, tables and figures.

    \b
    Example: placebots report quick
    """
    say(placebots.report(folder, shift=shift, time=time, baseline=baseline))
    runs = placebots.load_runs(folder)
    statuses = set(runs["status"])
    if Status.INVALID in statuses or runs["refuted"].any():
        return WRONG
    return UNDECIDED if Status.ERROR in statuses else PROVED  # a time-out is ordinary
