"""Occupancy maps of ROS: a YAML file that names an image and says which greys are free."""

from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import yaml
from PIL import Image

from placebots.formats.arrays import Mask
from placebots.formats.images import read_image
from placebots.formats.text import Line, StrPath, Text, load
from placebots.values.board import Board
from placebots.values.errors import InputError

NEEDED = ("image", "negate", "free_thresh")  # the other keys change no cell
TRUTH = {"0": False, "false": False, "1": True, "true": True}
MAX_LENGTH = 100_000  # characters; a real one has about 150
WHITE = 3 * 255  # the sum of red, green and blue


def read_ros(path: StrPath, cell: int) -> list[Board]:
    text = load(path)
    settings = _settings(text)
    try:
        walls_of = partial(_not_free, negate=_negate(settings), free_below=_threshold(settings))
        if settings.get("mode", "trinary").lower() not in ("trinary", "scale"):
            raise InputError(f"mode must be trinary or scale, not {settings['mode']!r}")
        return read_image(Path(path).parent / settings["image"], cell, walls_of)
    except InputError as error:
        raise InputError(f"{text.name}: {error}") from None


def _settings(text: Text) -> dict[str, str]:
    """The keys that have a single value, as text."""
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
    for key in NEEDED:
        if key not in document:
            raise InputError(f"{text.name}: the key {key!r} of a ROS map is missing")
        if not (isinstance(document[key], str) and document[key] and document[key].isprintable()):
            raise InputError(f"{text.name}: the key {key!r} needs one plain value")
    return {key: value for key, value in document.items() if isinstance(value, str)}


def _negate(settings: dict[str, str]) -> bool:
    if settings["negate"].lower() not in TRUTH:
        raise InputError(f"negate must be 0 or 1, not {settings['negate']!r}")
    return TRUTH[settings["negate"].lower()]


def _threshold(settings: dict[str, str]) -> float:
    refusal = InputError(f"free_thresh must be from 0 to 1, not {settings['free_thresh']!r}")
    try:
        threshold = float(settings["free_thresh"])
    except ValueError:
        raise refusal from None
    if not 0 <= threshold <= 1:
        raise refusal
    return threshold


def _not_free(image: Image.Image, negate: bool, free_below: float) -> Mask:
    """The pixels that are occupied or unknown. One that is not opaque is unknown."""
    levels = np.arange(WHITE + 1)
    occupancy = (levels if negate else WHITE - levels) / WHITE
    pixels = np.asarray(image.convert("RGBA"))
    brightness = pixels[..., :3].sum(axis=2, dtype=np.uint16)
    walls: Mask = (occupancy >= free_below)[brightness] | (pixels[..., 3] < 255)
    return walls
