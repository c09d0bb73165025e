from typing import Annotated

from typer import Argument, Option

import placebots
from placebots.solving.options import SHIFT
from placebots_cli.output import exit_code, say


def report(
    folder: Annotated[str, Argument(metavar="DIR", help="Where bench wrote its runs.")],
    shift: Annotated[
        float, Option(metavar="SECONDS", help="The shift of the geometric mean of time.")
    ] = SHIFT,
) -> int:
    """Summarise a study, and write report.html, tables and figures.

    \b
    Example: placebots report quick
    """
    say(placebots.report(folder, shift=shift))
    return exit_code(set(placebots.load_runs(folder)["status"]) & {"invalid", "error"})
