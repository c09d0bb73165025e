from typing import Annotated

from typer import Argument, Option

import placebots
from placebots.solving.options import SHIFT
from placebots_cli.output import WRONG, exit_code, say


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
    if runs["refuted"].any():
        return WRONG
    return exit_code(set(runs["status"]) & {"invalid", "error"})  # a time-out is ordinary
