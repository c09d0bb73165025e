"""Regions: sets of cells that must hold so many robots."""

import reprlib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from placebots.values.board import MAX_CELLS, Board, Cell
from placebots.values.errors import InputError, unknown, whole

KEYS = ("cells", "min", "max")


@dataclass(frozen=True)
class Region:
    """A cell that is listed twice counts once. A limit that is None does not apply."""

    cells: tuple[Cell, ...]
    min: int | None = None
    max: int | None = None

    def to_dict(self) -> dict[str, Any]:
        stored = {"cells": [list(cell) for cell in self.cells], "min": self.min, "max": self.max}
        return {key: value for key, value in stored.items() if value is not None}


def as_regions(regions: object) -> tuple[Region, ...]:
    if not isinstance(regions, list | tuple):
        raise InputError('regions must be a list, such as [{"cells": [[0, 1]], "max": 1}]')
    found = []
    for number, region in enumerate(regions, 1):
        try:
            found.append(_as_region(region))
        except InputError as error:
            raise InputError(f"region {number}: {error}") from None
    return tuple(found)


def _as_region(region: object) -> Region:
    if isinstance(region, Region):
        region = region.to_dict()
    if not isinstance(region, Mapping) or "cells" not in region:
        raise InputError("it must have the key 'cells', and may have 'min' and 'max'")
    for key in region:
        if key not in KEYS:
            raise unknown("key", key, KEYS)
    limits = {key: whole(key, region[key], 0) for key in KEYS[1:] if region.get(key) is not None}
    return Region(as_pairs("cells", region["cells"], 0, MAX_CELLS), **limits)


def as_pairs(name: str, pairs: Any, least: int, most: int) -> tuple[tuple[int, int], ...]:
    try:
        unchecked = [(first, second) for first, second in pairs]
    except (TypeError, ValueError):
        raise InputError(
            f"{name} must be a list of pairs, such as [[1, 2]], not {reprlib.repr(pairs)}"
        ) from None
    each = f"each number in {name}"
    return tuple((whole(each, a, least, most), whole(each, b, least, most)) for a, b in unchecked)


def check_regions(regions: Iterable[Region], board: Board) -> None:
    for number, region in enumerate(regions, 1):
        for row, col in region.cells:
            if row >= board.rows or col >= board.cols:
                raise InputError(
                    f"region {number}: the cell {(row, col)} is outside the "
                    f"{board.rows}×{board.cols} map, whose cells count from 0"
                )
