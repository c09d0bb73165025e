"""Read a ROS occupancy map: a YAML file with an image's name, thresholds and origin."""

import math
import os
from dataclasses import replace
from pathlib import Path, PureWindowsPath
from typing import Any

import numpy as np
import yaml
from PIL import Image

from placebots.errors import InputError
from placebots.grids.reader import Line, Text
from placebots.io.arrays import Grid
from placebots.io.files import StrPath, load
from placebots.io.images import Page, board_of, read_pages
from placebots.io.walls import UNKNOWN
from placebots.model.board import Board
from placebots.model.frame import Reading

REQUIRED_KEYS = ("image", "negate", "free_thresh")
BOOLEANS = {
    **dict.fromkeys(["0", "false", "no", "n", "off"], False),
    **dict.fromkeys(["1", "true", "yes", "y", "on"], True),
}
MAX_LENGTH = 100_000  # characters; a real one has about 150
WHITE = 3 * 255  # the sum of red, green and blue

Settings = dict[str, Any]  # of strings, and lists of them


def read_ros(path: StrPath, reading: Reading) -> list[Board]:
    text = load(path)
    settings = _settings(text)
    try:
        return _boards(settings, _image_path(Path(path).parent, settings["image"]), reading)
    except InputError as error:
        raise InputError(f"{text.name}: {error}") from None


def _boards(settings: Settings, image: Path, reading: Reading) -> list[Board]:
    negate = _negate(settings)
    least_free = _least_free(settings) if reading.threshold is None else 3 * reading.threshold
    if str(settings.get("mode", "trinary")).lower() not in ("trinary", "scale"):
        raise InputError(f"mode must be trinary or scale, not {settings['mode']!r}")
    place = _scale_and_origin(settings, reading)

    most_occupied = WHITE * (1 - _number(settings.get("occupied_thresh", 0.65)))

    def board(page: Page) -> Board:
        light = _lightness(page.image, negate, reading.legacy)
        walls = light < least_free
        is_unknown = (light < 0) | (light == 3 * UNKNOWN) | (walls & (light > most_occupied))
        if not reading.legacy:
            walls = walls & ~is_unknown if reading.unknown == "open" else walls | is_unknown
        board = board_of(image, page, walls, is_unknown, reading)
        return replace(board, frame=board.frame and replace(board.frame, **place))

    return read_pages(image, reading.merged, board, raw=not reading.legacy)


def _settings(text: Text) -> Settings:
    if len(text.content) > MAX_LENGTH:
        raise InputError(f"{text.name}: too long for the YAML file of a ROS map")
    try:
        # The base loader is the safest: it builds only strings, lists and dicts.
        document: Any = yaml.load(text.content, yaml.BaseLoader)
    except yaml.MarkedYAMLError as error:
        line = Line(error.problem_mark.line + 1, "") if error.problem_mark else None
        raise text.error(line, f"broken YAML: {error.problem}") from None
    except (yaml.YAMLError, RecursionError):
        raise InputError(f"{text.name}: broken YAML") from None
    if not isinstance(document, dict):
        raise InputError(f"{text.name}: expected a ROS map, with lines such as 'image: map.pgm'")
    for key in REQUIRED_KEYS:
        if key not in document:
            raise InputError(f"{text.name}: the key {key!r} of a ROS map is missing")
        if not (isinstance(document[key], str) and document[key] and document[key].isprintable()):
            raise InputError(f"{text.name}: the key {key!r} needs one plain value")
    return {key: value for key, value in document.items() if key == "origin" or type(value) is str}


def _image_path(folder: Path, named: str) -> Path:
    """A map that was copied from a robot may still name the folder that it had there."""
    bare = PureWindowsPath(named).name  # which knows both kinds of slash
    if not os.path.exists(folder / named) and os.path.isfile(folder / bare):
        raise InputError(
            f"the image {named} does not exist, but {bare} lies beside this file; "
            f"if that is the one, write 'image: {bare}'"
        )
    return folder / named


def _negate(settings: Settings) -> bool:
    if settings["negate"].lower() not in BOOLEANS:
        raise InputError(f"negate must be 0 or 1, not {settings['negate']!r}")
    return BOOLEANS[settings["negate"].lower()]


def _least_free(settings: Settings) -> int:
    """The least lightness of a free pixel. As in nav2, one at exactly `free_thresh` is free."""
    threshold = _number(settings["free_thresh"])
    if not 0 <= threshold <= 1:
        raise InputError(f"free_thresh must be from 0 to 1, not {settings['free_thresh']!r}")
    return next(light for light in range(WHITE + 1) if (WHITE - light) / WHITE <= threshold)


def _scale_and_origin(settings: Settings, reading: Reading) -> dict[str, Any]:
    """The scale and the origin, as fields of `Frame`."""
    scale = _number(settings.get("resolution"))
    if not 0 < scale <= 1e6:
        if reading.scale is None and reading.legacy:
            return {}
        if reading.scale is None:
            raise InputError("'resolution' is no number above 0; write it as 0.05, or give --scale")
        scale = reading.scale
    elif reading.scale not in (None, scale) and not reading.legacy:
        raise InputError(f"its resolution is {scale:g}, so leave out --scale {reading.scale:g}")
    given = settings.get("origin")
    origin = tuple(map(_number, given)) if isinstance(given, list) else ()
    if len(origin) != 3 or not all(map(math.isfinite, origin)):
        if not reading.legacy:
            raise InputError("'origin' must be [x, y, yaw], such as [0, 0, 0]")
        origin = (0.0, 0.0, 0.0)
    return {"scale": scale, "origin": origin}


def _number(value: Any) -> float:
    try:
        return float(value)
    except (TypeError, ValueError):
        return math.nan


def _lightness(image: Image.Image, negate: bool, by_mean: bool) -> Grid:
    """From 0, occupied, to `WHITE`, free. A pixel that is not opaque is unknown, and gets -1."""
    pixels = np.asarray(image := image.convert("RGBA"))
    luma = np.asarray(image.convert("L"), np.int16)
    light = pixels[..., :3].sum(2, np.int16) if by_mean else 3 * luma
    return np.where(pixels[..., 3] < 255, -1, WHITE - light if negate else light)
