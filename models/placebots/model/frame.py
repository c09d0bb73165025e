"""How a board's file was read, and the map from its cells to world coordinates."""

from dataclasses import dataclass, fields
from fractions import Fraction
from math import cos, sin
from typing import Any, NamedTuple

from placebots.errors import InputError, positive, whole

DIGITS = 6  # after the point, of a position or a reach


@dataclass(frozen=True)
class Reading:
    """The arguments of `read`, which turn one file into one board."""

    format: str = "zoj1654"
    symbols: str | None = None
    cell: int = 1
    threshold: int | None = None
    scale: float | None = None
    main_area: bool = False

    def __post_init__(self) -> None:
        object.__setattr__(self, "cell", whole("cell", self.cell, 1))
        if self.threshold is not None:
            object.__setattr__(self, "threshold", whole("threshold", self.threshold, 1, 255))
        if self.scale is not None:
            object.__setattr__(self, "scale", positive("scale", self.scale))
        if not isinstance(self.main_area, bool):
            raise InputError(f"main_area must be true or false, not {self.main_area!r}")

    def to_dict(self) -> dict[str, Any]:
        """What differs from the default, ready for JSON."""
        given = ((field, getattr(self, field.name)) for field in fields(self))
        return {field.name: value for field, value in given if value != field.default}

    def __str__(self) -> str:
        """As options of the command line."""
        options = (
            f"--{name.replace('_', '-')}{'' if value is True else f' {value}'}"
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


def in_cells(metres: float, frame: Frame | None) -> float:
    """Convert metres to cells, in fractions so that 0.3 m are exactly three cells of 0.1 m."""
    length = Fraction(repr(positive("a length in metres", metres)))
    if frame is None or frame.scale is None:
        raise InputError("metres need a scale: give --scale, the metres per pixel, or a ROS map")
    return float(round(length / (Fraction(repr(frame.scale)) * frame.cell), DIGITS))
