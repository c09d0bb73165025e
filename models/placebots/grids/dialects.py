"""The table of text formats that `--format` names."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

from placebots.errors import InputError, unknown

DEFAULT = "zoj1654"
SEPARATORS = ",;\t "
BLANK = SEPARATORS + '"'  # all that a spreadsheet saves of an empty row
CELL_NAMES = {"o": "open", "*": "grass", "#": "wall", "R": "robot"}

Layout = Literal[
    "counted",  # the number of cases, then `rows cols` and a map for each
    "single",  # `rows cols` and one map
    "squares",  # `n` and an n×n map, repeated
    "squares-0",  # the same, ended by 0
    "points",  # `n k`, then k open cells as `row col`, from 1
    "puzzles",  # grids with or without `rows cols`, game ids, URLs and saved games
]


@dataclass(frozen=True)
class JudgeLimits:
    """A judge's bounds on its input, which `stress` respects."""

    max_side: int
    max_cases: int = 1
    min_open: int = 0
    max_open: int | None = None


@dataclass(frozen=True)
class Dialect:
    """A text format: its symbols, the layout of its input, and the shape of its output."""

    name: str
    open: str
    grass: str | None
    wall: str | None
    layout: Layout
    limits: JudgeLimits | None = None  # None where there is no judge
    heading: str | None = None  # a line of output before each answer
    lists_robots: bool = False  # the output has a line for each robot
    draws_robots: bool = False  # the output has the map with its robots
    has_clues: bool = False  # the digits 0 to 4 are numbered walls
    goal: str | None = None  # on the command line, unless another is given
    gap: str = ""  # written between cells
    aliases: tuple[tuple[str, str], ...] = ()  # symbols that are read but never written
    is_answer: bool = False  # the robots in a saved game are kept

    @property
    def is_square(self) -> bool:
        return self.layout in ("squares", "squares-0", "points")

    @cached_property
    def robot(self) -> str:
        taken = f"{self.open}{self.grass or ''}{self.wall or ''}".upper()
        return next(symbol for symbol in "R@&!" if symbol not in taken)

    @cached_property
    def meaning(self) -> dict[str, str]:
        """Map each symbol of this format to the board's own symbol."""
        symbols = (self.open, self.grass, self.wall, self.robot)
        return {symbol: cell for symbol, cell in zip(symbols, CELL_NAMES, strict=True) if symbol}

    @cached_property
    def decoding(self) -> dict[int, str]:
        """For str.translate. A letter counts in either case unless both cases are symbols."""
        table = dict.fromkeys(CELL_NAMES, "?")  # the board's own symbols may mean nothing here
        for symbol, cell in self.meaning.items():
            if len(symbol.swapcase()) == 1:
                table[symbol.swapcase()] = cell
        return str.maketrans(table | self.meaning | dict(self.aliases))

    @cached_property
    def separators(self) -> str:
        return "".join(mark for mark in SEPARATORS if mark not in self.meaning)

    @cached_property
    def blank(self) -> str:
        return "".join(mark for mark in BLANK if mark not in self.meaning)


DIALECTS = {
    dialect.name: dialect
    for dialect in [
        Dialect("zoj1654", "o", "*", "#", "counted", JudgeLimits(50, 11), heading="Case :{}"),
        Dialect("hdu5093", "*", "o", "#", "counted", JudgeLimits(50, 11)),
        Dialect("heoi2016", "*", "x", "#", "single", JudgeLimits(50)),
        Dialect("ceoi2002", "0", "1", "2", "single", JudgeLimits(200), lists_robots=True, gap=" "),
        Dialect("firenet", ".", None, "X", "squares-0", JudgeLimits(4, 10)),
        Dialect("uva12668", ".", None, "X", "squares", JudgeLimits(100, 10)),
        Dialect("poj2226", "*", None, ".", "single", JudgeLimits(50)),
        Dialect("abc274g", ".", None, "#", "single", JudgeLimits(300)),
        Dialect("poj3041", "o", "*", None, "points", JudgeLimits(500, min_open=1, max_open=10_000)),
        Dialect(
            "akari",
            open="-",
            grass=None,
            wall="x",
            layout="puzzles",
            draws_robots=True,
            has_clues=True,
            goal="guard",
            aliases=((".", "o"), ("#", "#")),
        ),
    ]
}

# No format above has both clues and grass. So a board with clues is stored under this first line.
CLUED = Dialect("map with clues", "o", "*", "#", "single", has_clues=True)
# Ground and swamp are open. Water is grass, as it blocks no view. Trees are walls.
MOVING_AI = Dialect(
    "Moving AI", ".", "W", "@", "single", aliases=tuple(zip("GSOT", "oo##", strict=True))
)


def dialect_for(name: str, symbols: str | None = None) -> Dialect:
    if name not in DIALECTS:
        raise unknown("format", name, DIALECTS)
    dialect = DIALECTS[name]
    if symbols is None:
        return dialect
    if dialect.layout == "points":
        raise InputError(f"{name} lists its open cells, so it has no symbols to replace")
    if dialect.has_clues:
        raise InputError(f"the symbols of {name} cannot be replaced")
    if (
        not isinstance(symbols, str)
        or len(symbols) != 3
        or len(set(symbols)) != 3
        or symbols.split() != [symbols]
    ):
        raise InputError(
            f"symbols must be three different visible characters, for open, grass and wall, "
            f"such as 'o*#', not {symbols!r}"
        )
    return replace(dialect, open=symbols[0], grass=symbols[1], wall=symbols[2])
