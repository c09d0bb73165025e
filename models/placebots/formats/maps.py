"""The one way in for maps: which reader a file or a text goes to."""

import os

from placebots.formats import judges, lightup, movingai
from placebots.formats.dialects import CLUED, DEFAULT, DIALECTS, Dialect, dialect_for
from placebots.formats.reader import Reader
from placebots.formats.text import StrPath, Text, load, name_of, warn
from placebots.values.board import Board
from placebots.values.errors import InputError, whole

IMAGES = (".png", ".pgm", ".pbm", ".ppm", ".jpg", ".jpeg", ".bmp", ".tif", ".tiff", ".gif", ".webp")
ROS_MAPS = (".yaml", ".yml")
VECTOR_DRAWINGS = (".pdf", ".svg", ".dxf", ".dwg")

# Trying every other dialect on a larger file would make its refusal slow.
SUGGEST_UP_TO = 1_000_000


def read(
    path: StrPath, format: str = DEFAULT, symbols: str | None = None, *, cell: int = 1
) -> list[Board]:
    """Read all the maps in a file.

    Images and ROS maps are known by the ending of the name, and Moving AI maps by their header.
    Any other file is text in the given format.

    Parameters
    ----------
    path
        The file, or ``"-"`` for standard input.
    format
        An online judge's format, or ``"akari"`` for Light Up puzzles.
    symbols
        Three characters to use for open cells, grass and walls.
    cell
        Make one cell of each square of `cell` × `cell` pixels, or cells of a text map. It is a
        wall if any of them is.

    Returns
    -------
    list of Board
        One board for each case, puzzle or page.

    Raises
    ------
    InputError
        If the file cannot be read. The message names the cause and, in a text, the line.

    Warns
    -----
    InputWarning
        If the file was read, but perhaps not as it was meant.

    Examples
    --------
    >>> _ = pathlib.Path("map.txt").write_text("ooo#\\noooo\\n")
    >>> placebots.read("map.txt")
    [Board.parse('ooo#\\noooo')]
    >>> placebots.read("map.txt", cell=2)
    [Board.parse('o#')]
    """
    dialect = dialect_for(format, symbols)
    cell = whole("cell", cell, 1)
    name = name_of(path)
    ending = os.path.splitext(name)[1].lower()
    # NumPy, Pillow and YAML are imported when used: a judge-sized `solve` has no room for them.
    if ending in IMAGES:
        from placebots.formats.images import read_image

        return read_image(path, cell)
    if ending in ROS_MAPS:
        from placebots.formats.ros import read_ros

        return read_ros(path, cell)
    if ending in VECTOR_DRAWINGS:
        raise InputError(f"{name}: a drawing of this kind has no pixels; export it as PNG")
    boards = parse(load(path), dialect)
    if cell == 1:
        return boards
    from placebots.formats.arrays import coarsened

    if any(board.pins or board.clues for board in boards):
        raise InputError(f"{name}: cells cannot be merged on a map with pinned robots or clues")
    return [coarsened(board, cell) for board in boards]


def parse_one(content: str, format: str, symbols: str | None) -> Board:
    if not isinstance(content, str):
        raise InputError(f"expected a map's text, not {type(content).__name__}; see placebots.read")
    text = Text("the text", content.removeprefix("\ufeff"))
    boards = parse(text, dialect_for(format, symbols))
    if len(boards) > 1:
        raise InputError(f"the text holds {len(boards)} maps; placebots.read returns several")
    return boards[0]


def parse(text: Text, dialect: Dialect) -> list[Board]:
    """All the maps in a text."""
    if movingai.FIRST_LINE.match(text.content):
        return Reader(text, movingai.MOVING_AI).run(movingai.read_map)
    if text.content.startswith(CLUED.name):
        return Reader(text, CLUED).run(_boards)
    reader = Reader(text, dialect)
    try:
        boards = reader.run(_boards)
    except InputError as error:
        if options := [f"--format {name}" for name in _formats_that_fit(text)]:
            raise InputError(f"{error}. The file would read as {' or '.join(options)}") from None
        raise
    for doubt in reader.doubts:
        warn(doubt)
    return boards


def _boards(reader: Reader) -> list[Board]:
    if not reader.lines:
        raise InputError("there is no map: the file is empty")
    if reader.dialect.layout == "puzzles":
        return lightup.read_puzzles(reader)
    return judges.read_cases(reader)


def _formats_that_fit(text: Text) -> list[str]:
    if len(text.content) > SUGGEST_UP_TO:
        return []
    return [name for name, dialect in DIALECTS.items() if _fits(text, dialect)]


def _fits(text: Text, dialect: Dialect) -> bool:
    reader = Reader(text, dialect)
    if dialect.layout == "points" and reader.lines:
        reader.skip_title()
        if judges.is_bare(reader):  # in this format, only ever the drawing of an answer
            return False
    try:
        return bool(_boards(reader))
    except InputError:
        return False
