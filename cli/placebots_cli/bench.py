from typing import Annotated

from typer import Argument, Option

from placebots_cli.output import note
from placebots_cli.progress import Progress
from placebots_cli.report import report


def bench(
    study: Annotated[str, Argument(metavar="STUDY.toml", help="Methods, boards and seeds.")],
    out: Annotated[str, Option(metavar="DIR", help="For the runs, boards, proofs and report.")],
    jobs: Annotated[int, Option(metavar="N", help="Runs at a time; 1 gives clean timings.")] = 1,
    scheduler: Annotated[
        str | None, Option(metavar="ADDRESS", help="Run on this Dask cluster.")
    ] = None,
    retry: Annotated[bool, Option("--retry", help="Do the runs that crashed again.")] = False,
) -> int:
    """Run a study, or resume it, and write its report.

    \b
    Example: placebots bench instances/studies/quick.toml --out quick
    """
    from placebots.study.bench import open_study

    if scheduler:
        note(f"waiting for a worker at {scheduler}")
    with open_study(study, out, jobs, scheduler, retry) as campaign:
        for text in campaign.notes:
            note(text)
        note(f"{len(campaign.todo)} of {campaign.total} runs to do")
        with Progress(campaign.total) as progress:
            progress.done, progress.doing = campaign.total - len(campaign.todo), "running"
            for record in campaign.runs():
                progress.done += 1
                progress.doing = f"last {record['method']} on {record['name']}"
        return report(out)
