from typing import Annotated

from typer import Argument, Option

import placebots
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
    rows: Annotated[int, Option(metavar="R", help="The height of each map.")] = 10,
    cols: Annotated[
        int | None, Option(metavar="C", help="The width; by default the height.")
    ] = None,
    count: Annotated[int, Option(metavar="N", help="How many maps.")] = 1,
    seed: Annotated[int, Option(metavar="S", help="Picks the maps of random and rooms.")] = 0,
    walls: Annotated[
        float | None, Option(metavar="SHARE", help="The share of walls in a random map.")
    ] = None,
    grass: Annotated[
        float | None,
        Option(metavar="SHARE", help="That of grass. Both are 0.2, or 0 if the other is given."),
    ] = None,
) -> int:
    """Make random or structured maps.

    A seed gives the same maps on any machine.

    \b
    Example: placebots generate random --rows 20 --walls 0.1 --grass 0.3 --count 5
    """
    boards = placebots.generate(
        family,
        rows,
        cols,
        count=count,
        seed=seed,
        walls=walls,
        grass=grass,
        format=written.format,
        symbols=written.symbols,
    )
    say(written.writer.input(boards).removesuffix("\n"))
    return PROVED
