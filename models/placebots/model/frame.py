"""How a board's file was read, and the map from its cells to world coordinates."""

import re
from dataclasses import dataclass, field, fields
from fractions import Fraction
from functools import partial
from math import cos, sin
from typing import Any, NamedTuple

from placebots.errors import InputError, positive, whole

DIGITS = 6  # after the point, of a position or a reach


@dataclass(frozen=True)
class Reading:
    """The arguments of `read`, which turn one file into one board."""

    format: str = "zoj1654"
    symbols: str | None = None
    cell: int | None = None
    threshold: int | None = None
    scale: float | None = None
    main_area: bool = False
    floor: bool = False
    clearance: str | float | None = None
    unknown: str = "wall"
    fills: str | None = None
    pins: tuple[tuple[int, int], ...] = ()
    legacy: bool = field(default=False, compare=False)

    def __post_init__(self) -> None:
        store = partial(object.__setattr__, self)
        if self.cell is not None:
            cell = whole("cell", self.cell, 1)
            store("cell", cell if cell > 1 or self.floor else None)
        if self.threshold is not None:
            store("threshold", whole("threshold", self.threshold, 1, 255))
        if self.scale is not None:
            store("scale", positive("scale", self.scale))
        if self.clearance is not None:
            _number_and_unit("clearance", self.clearance)
        store("pins", tuple((whole("a pin", r, 0), whole("a pin", c, 0)) for r, c in self.pins))
        for name in ("main_area", "floor", "legacy"):
            if not isinstance(value := getattr(self, name), bool):
                raise InputError(f"{name} must be true or false, not {value!r}")
        if self.unknown not in ("wall", "open"):
            raise InputError(f"unknown must be wall or open, not {self.unknown!r}")
        if self.fills not in (None, "wall", "floor"):
            raise InputError(f"fills must be wall or floor, not {self.fills!r}")

    @property
    def merged(self) -> int:
        """How many pixels make a cell's side. On a floor, `cell` only spaces the sites."""
        return 1 if self.floor else self.cell or 1

    def to_dict(self) -> dict[str, Any]:
        """What differs from the default, ready for JSON."""
        given = ((each, getattr(self, each.name)) for each in fields(self))
        stored = {each.name: value for each, value in given if value != each.default}
        return stored | ({"pins": list(map(list, self.pins))} if self.pins else {})

    def __str__(self) -> str:
        """As options of the command line, as far as there are any."""
        others = {
            "floor": "--piece sensor",
            "pins": f"--pins ({len(self.pins):,} of them)",
            "legacy": "by the defaults of schema 1",
        }
        options = (
            others.get(name, f"--{name.replace('_', '-')}{'' if value is True else f' {value}'}")
            for name, value in self.to_dict().items()
        )
        return " ".join(options) or "no option"


class Original(NamedTuple):
    """The image that a board was read from."""

    path: str
    page: int
    modified: int  # mtime in nanoseconds, to detect a changed file


@dataclass(frozen=True)
class Frame:
    """A board's coordinate frame, and its file's size in pixels. In text, a symbol is a pixel."""

    height: int
    width: int
    cell: int
    scale: float | None = None  # metres per pixel
    origin: tuple[float, float, float] | None = None  # of ROS: x, y and yaw of the lower left
    original: Original | None = None
    unknown: bytes = field(default=b"", repr=False)  # a bit for each pixel that a scan never saw
    # Once a sensor's floor is found: the pixels between sites, and those left out, by the cause.
    spacing: int | None = None
    left_out: tuple[tuple[str, int], ...] = ()

    @property
    def unit(self) -> str:
        return "px" if self.scale is None else "m"

    @property
    def cell_size(self) -> float:
        """The side of a cell, in the `unit`."""
        return self.cell * (self.scale or 1)

    def position(self, row: float, col: float) -> tuple[float, float]:
        """The x and y of a cell's centre."""
        x, y = (col + 0.5) * self.cell_size, (row + 0.5) * self.cell_size
        if self.origin is not None:
            left, bottom, yaw = self.origin
            up = self.height * (self.scale or 1) - y
            x, y = left + x * cos(yaw) - up * sin(yaw), bottom + x * sin(yaw) + up * cos(yaw)
        return round(x, DIGITS) + 0.0, round(y, DIGITS) + 0.0  # the sum turns -0.0 into 0.0

    def locate(self, x: float, y: float) -> tuple[float, float]:
        """The inverse of `position`: a row and a column, with their fractions."""
        if self.origin is not None:
            left, bottom, yaw = self.origin
            x, y = x - left, y - bottom
            x, up = x * cos(yaw) + y * sin(yaw), y * cos(yaw) - x * sin(yaw)
            y = self.height * (self.scale or 1) - up
        return y / self.cell_size - 0.5, x / self.cell_size - 0.5

    def length(self, cells: float) -> str:
        return f"{cells * self.cell_size:.4g} {self.unit}"

    def area(self, cells: float) -> str:
        area = cells * self.cell_size**2
        return (
            f"{area:,.0f} pixels"
            if self.scale is None
            else f"{area:,.{1 if area >= 0.1 else 3}f} m²"
        )


def _number_and_unit(name: str, length: object) -> tuple[float, str | None]:
    if not (found := re.fullmatch(r"\s*([0-9]{0,20}\.?[0-9]{1,20})\s*(m|cm|px)?\s*", str(length))):
        raise InputError(f"{name} takes a length such as 8, 6.5m, 40cm or 80px, not {length!r}")
    return float(found[1]), found[2]


def length_in_cells(name: str, length: object, frame: Frame | None, needs_unit: bool) -> float:
    """A length as a user types it. A bare number counts cells, unless that would be a guess."""
    number, unit = _number_and_unit(name, length)
    if unit is None and needs_unit and number:
        raise InputError(f"{name} {length} needs its unit here: write {length}m or {length}px")
    if unit is None or not number:
        return number
    if unit == "px":
        return number / (frame.cell if frame else 1)
    return in_cells(number if unit == "m" else number / 100, frame)


def in_cells(metres: float, frame: Frame | None) -> float:
    """Convert metres to cells, in fractions so that 0.3 m are exactly three cells of 0.1 m."""
    length = Fraction(repr(positive("a length in metres", metres)))
    if frame is None or frame.scale is None:
        raise InputError("metres need a scale: give --scale, the metres per pixel, or a ROS map")
    return float(round(length / (Fraction(repr(frame.scale)) * frame.cell), DIGITS))
