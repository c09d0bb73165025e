"""Read the maps in a file of any kind: text, image or ROS map."""

import os
from dataclasses import replace

from placebots.errors import InputError, warn
from placebots.grids import MOVING_AI_HEADER, parse
from placebots.grids.dialects import DEFAULT, Dialect, dialect_for
from placebots.grids.reader import Text
from placebots.io.files import StrPath, load, name_of
from placebots.model.board import Board
from placebots.model.frame import Frame, Reading

IMAGES = (".png", ".pgm", ".pbm", ".ppm", ".jpg", ".jpeg", ".bmp", ".tif", ".tiff", ".gif", ".webp")
ROS_MAPS = (".yaml", ".yml")
VECTOR_DRAWINGS = (".pdf", ".svg", ".dxf", ".dwg")


def read(
    path: StrPath,
    format: str = DEFAULT,
    symbols: str | None = None,
    *,
    cell: int = 1,
    threshold: int | None = None,
    scale: float | None = None,
    main_area: bool = False,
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
    threshold
        A pixel darker than this grey is a wall, from 0 (black) to 255 (white). By default 128,
        or what a ROS map's `free_thresh` says.
    scale
        Metres per pixel, or per cell of a text map, before `cell` merges them. A ROS map has
        its own.
    main_area
        Keep only the largest connected area, and make walls of the pockets that are sealed off.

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
    reading = Reading(format, symbols, cell, threshold, scale, main_area)
    name = name_of(path)
    # NumPy, Pillow and YAML are imported when used: a judge-sized `solve` has no room for them.
    if is_image(path):
        from placebots.io.images import read_image

        boards = read_image(path, reading)
    elif _suffix(path) in ROS_MAPS:
        from placebots.io.ros import read_ros

        boards = read_ros(path, reading)
    elif _suffix(path) in VECTOR_DRAWINGS:
        raise InputError(f"{name}: a drawing of this kind has no pixels; export it as PNG")
    else:
        boards = _read_text(load(path), dialect, reading)
    if len(boards) == 1:
        return [_postprocess(name, boards[0], reading)]
    return [_postprocess(f"{name}, case {n}", board, reading) for n, board in enumerate(boards, 1)]


def is_image(path: StrPath) -> bool:
    return _suffix(path) in IMAGES


def _suffix(path: StrPath) -> str:
    return os.path.splitext(name_of(path))[1].lower()


def _read_text(text: Text, dialect: Dialect, reading: Reading) -> list[Board]:
    boards = [Board(*grid) for grid in parse(text, dialect)]
    if reading.threshold is not None:
        warn(f"{text.name}: --threshold is not used, as a text map has no greys")
    if boards[0].edges is not None and (reading.cell > 1 or reading.scale or reading.main_area):
        raise InputError(f"{text.name}: a graph takes no --cell, --scale or --main-area")
    is_moving_ai = MOVING_AI_HEADER.match(text.content)
    if reading.cell == 1 and reading.scale is None and not is_moving_ai:
        return boards
    frames = [Frame(board.rows, board.cols, reading.cell, reading.scale) for board in boards]
    if reading.cell > 1:
        from placebots.io.arrays import coarsened

        if any(board.pins or board.clues for board in boards):
            raise InputError(
                f"{text.name}: cells cannot be merged on a map with pinned robots or clues"
            )
        boards = [coarsened(board, reading.cell) for board in boards]
    return [replace(board, frame=frame) for board, frame in zip(boards, frames, strict=True)]


def _postprocess(name: str, board: Board, reading: Reading) -> Board:
    """Record the reading, and apply --main-area or, on a real map, warn of sealed pockets."""
    if board.reading != reading:
        board = replace(board, reading=reading)
    if not reading.main_area and board.frame is None:
        return board
    from placebots.io.arrays import main_area, warn_of_pockets

    if reading.main_area:
        return main_area(name, board)
    warn_of_pockets(name, board)
    return board
