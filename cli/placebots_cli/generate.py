from typing import Annotated

from typer import Argument, Option

from placebots.formats.writing import write
from placebots_cli.options import Format
from placebots_cli.output import PROVED, say


def generate(
    family: Annotated[
        str,
        Argument(
            metavar="FAMILY",
            help="random, open, checkerboard, rooms, triangle, staircase, chain or decoy.",
        ),
    ],
    written: Format,
    rows: Annotated[int, Option(metavar="R")] = 10,
    cols: Annotated[int | None, Option(metavar="C", help="By default as many as rows.")] = None,
    count: Annotated[int, Option(metavar="N", help="How many maps.")] = 1,
    seed: Annotated[int, Option(metavar="S")] = 0,
    walls: Annotated[float | None, Option(metavar="SHARE", help="For random: 0 to 1.")] = None,
    grass: Annotated[
        float | None,
        Option(metavar="SHARE", help="Likewise. Both are 0.2, unless one is given: then 0."),
    ] = None,
) -> int:
    """Write maps of a family.

    A seed gives the same maps on any machine.

    \b
    Example: placebots generate random --rows 20 --walls 0.1 --grass 0.3 --count 5
    """
    from placebots.families import generate_for

    boards = generate_for(
        written.dialect, family, rows, cols, count=count, seed=seed, walls=walls, grass=grass
    )
    say(write(boards, written.dialect).removesuffix("\n"))
    return PROVED
