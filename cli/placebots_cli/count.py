from typing import Annotated

from typer import Option

import placebots
from placebots import Count, InputError, defaults
from placebots_cli.control import Scheduler
from placebots_cli.options import File, Json, OnlyCase, Source, Threads, TimeLimit, selected
from placebots_cli.output import PROVED, UNDECIDED, counted, plain, say, say_json
from placebots_cli.progress import Progress


def count(
    file: File,
    source: Source,
    case: OnlyCase = None,
    limit: Annotated[
        int, Option(metavar="N", help="Stop after this many placements.")
    ] = defaults.COUNT_LIMIT,
    listing: Annotated[bool, Option("--list", help="Draw each placement.")] = False,
    distinct: Annotated[
        bool, Option("--distinct", help="Draw one of each, up to rotation and reflection.")
    ] = False,
    json: Json = False,
    time_limit: TimeLimit = None,
    threads: Threads = 1,
    scheduler: Scheduler = None,
) -> int:
    """Count the optimal placements, and prove that there is no other.

    For a Light Up puzzle, it also says whether the solution is unique.

    \b
    Example: placebots count instances/teaching/open-8.txt --piece queen
    """
    cases = selected(source.cases(file), case)
    code = PROVED
    with Progress(len(cases)) as progress:
        for chosen in cases:
            progress.doing = f"counting case {chosen.number}"
            try:
                found = placebots.count(
                    chosen.board,
                    rules=chosen.rules,
                    time_limit=time_limit,
                    limit=limit,
                    puzzle=source.is_puzzle,
                    threads=threads,
                    scheduler=scheduler,
                    progress=progress.watch,
                )
            except InputError as error:
                raise chosen.named(error) from None
            if json:
                say_json(found.to_dict(chosen.number))
            else:
                say(f"case {chosen.number}: {_in_words(found)}")
            if (listing or distinct) and not json:
                for placement in sorted(found.representatives if distinct else found.placements):
                    say(f"\n{source.writer.drawing(chosen.board, placement)}")
            if not found.proved:
                code = UNDECIDED
            progress.done += 1
    return code


def _in_words(found: Count) -> str:
    if found.count == 0:
        return (
            "0 placements: it is proved that none is legal" if found.proved else str(found.reason)
        )
    words = f"{counted(found.count, 'optimal placement')} of value {plain(found.value)}"
    words = f"{words}, and no other" if found.proved else f"at least {words}: {found.reason}"
    if found.proved and found.distinct < found.count:
        words += f"; {found.distinct:,} distinct up to rotation and reflection"
    return words + uniqueness(found)


def uniqueness(found: Count) -> str:
    if found.unique is None:
        return ""
    return f"; the puzzle has {'one solution' if found.unique else 'several solutions'}"
