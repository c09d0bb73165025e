"""An image that marks some cells of a board, such as a copy of its plan with parts painted out."""

import numpy as np

from placebots.formats.arrays import Mask
from placebots.formats.images import HALF_LIGHT
from placebots.formats.pixels import Page, on_paper, read_pages
from placebots.formats.text import StrPath, name_of, warn
from placebots.values.board import Board
from placebots.values.errors import InputError
from placebots.values.frame import Frame


def read_mask(path: StrPath, board: Board, case: int = 1) -> list[list[int]]:
    """1 for each cell whose centre is light. A mask of several pages has one for each case."""
    frame = board.frame or Frame(board.rows, board.cols, cell=1)

    def light_centres(page: Page) -> Mask | tuple[int, int]:
        """Or the page's size, if it does not fit."""
        if (page.height, page.width) == (frame.height, frame.width):
            return _light_centres(page, frame.cell)
        if (page.height, page.width) == (board.rows, board.cols):
            return _light_centres(page, 1)
        return page.width, page.height

    name = name_of(path)
    pages = read_pages(path, frame.cell, light_centres)
    if 1 < len(pages) < case:
        raise InputError(f"{name}: it has {len(pages)} pages, and so none for case {case}")
    light = pages[min(case, len(pages)) - 1]
    if isinstance(light, tuple):
        sizes = dict.fromkeys([f"{frame.width}×{frame.height}", f"{board.cols}×{board.rows}"])
        raise InputError(
            f"{name}: it has {light[0]}×{light[1]} pixels, "
            f"and a mask of this map needs {' or '.join(sizes)}"
        )
    walls, grass = board.to_arrays()
    if len(shades := np.unique(light[~walls & ~grass])) == 1:
        shade = "light" if shades[0] else "dark"
        warn(f"{name}: the mask is {shade} at the centre of every open cell")
    rows: list[list[int]] = light.astype(np.uint8).tolist()
    return rows


def _light_centres(page: Page, cell: int) -> Mask:
    """A cell that the image's edge cuts may have its centre outside, and takes the last pixel."""
    rows, cols = (
        np.minimum(np.arange(0, length, cell) + cell // 2, length - 1)
        for length in (page.height, page.width)
    )
    columns = [np.asarray(on_paper(strip, "L"))[:, cols] for strip in page.strips]
    return np.concatenate(columns)[rows] >= HALF_LIGHT
