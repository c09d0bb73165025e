"""The maps of the Moving AI Lab's benchmarks for path finding."""

import re

from placebots.formats.dialects import Dialect
from placebots.formats.reader import Reader
from placebots.values.board import Board
from placebots.values.errors import InputError

FIRST_LINE = re.compile(r'[\s,;"]*type[ \t,;"]+octile\b', re.IGNORECASE)

# Ground and swamp can be walked on. Water cannot, but it hides nothing. Trees do.
MOVING_AI = Dialect(
    "Moving AI",
    open=".",
    grass="W",
    wall="@",
    layout="single",
    aliases=(("G", "o"), ("S", "o"), ("O", "#"), ("T", "#")),
)


def read_map(reader: Reader) -> list[Board]:
    reader.take("'type octile'")
    size = _header(reader)
    board = reader.grid(size["height"], size["width"])
    if reader.lines:
        line = reader.take("a line")
        if reader.is_row(line):
            raise InputError(f"too many rows: the header says height {board.rows}")
        raise InputError(f"unexpected text: {line.quoted()} follows the map")
    return [board]


def _header(reader: Reader) -> dict[str, int]:
    """The height and the width, which come in either order before the line `map`."""
    size: dict[str, int] = {}
    while missing := [key for key in ("height", "width") if key not in size]:
        expected = f"'{missing[0]}' and a number"
        line = reader.take(expected)
        found = re.fullmatch(r'([a-z]+)[\s,;"]+([0-9]{1,100})', line.trimmed().lower())
        if not found or found[1] not in missing:
            raise InputError(f"expected {expected}, found {line.quoted()}")
        size[found[1]] = int(found[2])
    line = reader.take("the line 'map'")
    if line.trimmed().lower() != "map":
        raise InputError(f"expected the line 'map', found {line.quoted()}")
    return size
