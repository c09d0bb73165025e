from contextlib import ExitStack
from typing import Annotated

from typer import Argument, Option

import placebots
from placebots_cli.output import note
from placebots_cli.progress import Progress
from placebots_cli.report import report


def bench(
    study: Annotated[
        str, Argument(metavar="STUDY.toml", help="The study: methods, maps and seeds.")
    ],
    out: Annotated[str, Option(metavar="DIR", help="The folder for the runs and the report.")],
    jobs: Annotated[int, Option(metavar="N", help="Runs at a time; 1 gives clean timings.")] = 1,
    scheduler: Annotated[
        str | None, Option(metavar="ADDRESS", help="Run on this Dask cluster.")
    ] = None,
    retry: Annotated[bool, Option("--retry", help="Do the runs that crashed again.")] = False,
) -> int:
    """Run many methods on many maps, and write a report.

    The same command resumes a study that was interrupted.

    \b
    Example: placebots bench instances/studies/quick.toml --out quick
    """
    bar = Progress()
    with ExitStack() as stack:

        def advance(done: int, total: int, doing: str) -> None:
            bar.done = done
            bar.doing = doing
            if bar.total is None:  # the notes are out, and the runs begin
                bar.total = total
                stack.enter_context(bar)

        placebots.bench(
            study, out, jobs=jobs, scheduler=scheduler, retry=retry, note=note, progress=advance
        )
    return report(out)
