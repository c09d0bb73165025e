"""Read the maps in a file of any kind: text, image or ROS map."""

import os
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from placebots.errors import InputError, warn
from placebots.grids import MOVING_AI_HEADER, parse
from placebots.grids.dialects import DEFAULT, Dialect, dialect_for
from placebots.grids.reader import Text
from placebots.io.files import StrPath, load, name_of
from placebots.model.board import PIN, WALL, Board, repaint
from placebots.model.frame import Frame, Reading

IMAGES = (".png", ".pgm", ".pbm", ".ppm", ".jpg", ".jpeg", ".bmp", ".tif", ".tiff", ".gif", ".webp")
ROS_MAPS = (".yaml", ".yml")
VECTOR_DRAWINGS = (".pdf", ".svg", ".dxf", ".dwg")


def read(
    path: StrPath,
    format: str = DEFAULT,
    symbols: str | None = None,
    *,
    cell: int | None = None,
    threshold: int | None = None,
    scale: float | None = None,
    main_area: bool = False,
    floor: bool = False,
    clearance: str | float | None = None,
    unknown: str = "wall",
    fills: str | None = None,
    pins: StrPath | Sequence[Sequence[int]] = (),
    legacy: bool = False,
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
        wall if any of them is. With `floor` it merges nothing, and spaces the sensors' sites.
    threshold
        A pixel darker than this grey is a wall, from 0 (black) to 255 (white). By default a wall
        is what clearly differs from the paper, or what a ROS map's `free_thresh` says.
    scale
        Metres per pixel, or per cell of a text map, before `cell` merges them. A ROS map has
        its own.
    main_area
        Keep only the largest connected area, and make walls of the pockets that are sealed off.
    floor
        Find the floor of an image or a ROS map now. For a sensor, `solve` does it otherwise.
    clearance
        The narrowest gap that is floor, such as ``"0.6m"``. By default 0.4 m, or 4 pixels.
    unknown
        What a ROS map's unknown space is: ``"wall"`` or ``"open"``.
    fills
        What the areas are that a drawing fills with colour: ``"floor"`` or ``"wall"``.
    pins
        Robots that stand already: their cells, or a CSV file with `x` and `y` or `row` and `col`.
    legacy
        Read an image as results of schema 1 mean it. `read_with_answers` sets it for those.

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
    has_pixels = is_image(path) or _suffix(path) in ROS_MAPS
    floor, legacy = has_pixels and not legacy and floor, has_pixels and legacy
    reading = Reading(
        format, symbols, cell, threshold, scale, main_area, floor, clearance, unknown, fills
    )
    reading = replace(reading, legacy=legacy)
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
    if pins and len(boards) > 1:
        raise InputError(f"{name}: pins are for one map, and the file holds {len(boards)}")
    for number, board in enumerate(boards):
        case = f"{name}, case {number + 1}" if len(boards) > 1 else name
        boards[number] = _postprocess(case, board, reading)
    return [_pinned(boards[0], pins)] if pins else boards


def is_image(path: StrPath) -> bool:
    return _suffix(path) in IMAGES


def _suffix(path: StrPath) -> str:
    return os.path.splitext(name_of(path))[1].lower()


def _read_text(text: Text, dialect: Dialect, reading: Reading) -> list[Board]:
    boards = [Board(*grid) for grid in parse(text, dialect)]
    for name in sorted(reading.to_dict().keys() & {"threshold", "clearance", "unknown", "fills"}):
        warn(f"{text.name}: --{name} is not used, as a text map has no pixels")
    if boards[0].edges is not None and (reading.merged > 1 or reading.scale or reading.main_area):
        raise InputError(f"{text.name}: a graph takes no --cell, --scale or --main-area")
    is_moving_ai = MOVING_AI_HEADER.match(text.content)
    if reading.merged == 1 and reading.scale is None and not is_moving_ai:
        return boards
    frames = [Frame(board.rows, board.cols, reading.merged, reading.scale) for board in boards]
    if reading.merged > 1:
        from placebots.io.arrays import coarsened

        if any(board.pins or board.clues for board in boards):
            raise InputError(
                f"{text.name}: cells cannot be merged on a map with pinned robots or clues"
            )
        boards = [coarsened(board, reading.merged) for board in boards]
    return [replace(board, frame=frame) for board, frame in zip(boards, frames, strict=True)]


def _postprocess(name: str, board: Board, reading: Reading) -> Board:
    """Record the reading, and find the floor, or the main area, or else the sealed pockets."""
    if board.reading != reading or reading.legacy:
        board = replace(board, reading=reading)
    if not reading.main_area and board.frame is None:
        return board
    if reading.floor:
        from placebots.io.floor import with_floor

        try:
            return with_floor(board)
        except InputError as error:
            raise InputError(f"{name}: {error}") from None
    from placebots.io.arrays import main_area, warn_of_pockets

    has_pixels = board.frame is not None and board.frame.original is not None
    if reading.main_area and (reading.legacy or not has_pixels):  # else it was chosen on pixels
        return main_area(name, board)
    if not reading.legacy and (reading.merged > 1 or not has_pixels):
        warn_of_pockets(name, board)
    return board


def _pinned(board: Board, pins: StrPath | Sequence[Sequence[int]]) -> Board:
    cells: Any = pins
    if isinstance(pins, str | os.PathLike):
        from placebots.io.positions import read_positions

        cells = sorted(read_positions(pins, board))
    reading = replace(board.reading, pins=cells)
    for row, col in reading.pins:
        if row >= board.rows or col >= board.cols or board.cells[row * board.cols + col] == WALL:
            raise InputError(f"the pin at {(row, col)} is on a wall or outside the map")
    return replace(board, cells=repaint(board, reading.pins, PIN).cells, reading=reading)
